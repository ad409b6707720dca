// Finds spans in their rows, and lays loose ones out.

/** @import { Spans } from "view/contracts.js" */

/**
 * The first index from `low` for which `isBefore` is false, or `high`.
 * @param {number} low @param {number} high @param {(index: number) => boolean} isBefore
 */
export function bisect(low, high, isBefore) {
	while (low < high) {
		const middle = (low + high) >>> 1;
		if (isBefore(middle)) low = middle + 1;
		else high = middle;
	}
	return low;
}

/** @param {Spans} spans */
export const rowCount = (spans) => spans.rows.length - 1;

/** @param {Spans} spans @param {number} span */
export const rowOf = ({ rows }, span) => bisect(0, rows.length, (row) => rows[row] <= span) - 1;

/** @param {Spans} spans @param {number} span */
export const lengthOf = ({ start, end }, span) => end[span] - start[span];

/**
 * The row's first span that reaches `time`.
 * @param {Spans} spans
 * @param {number} row
 * @param {number} time
 */
export const firstReaching = ({ rows, end }, row, time) =>
	bisect(rows[row], rows[row + 1], (span) => end[span] < time);

/** @param {Spans} spans @param {number} span @param {number} time */
export const distance = ({ start, end }, span, time) =>
	Math.max(start[span] - time, time - end[span], 0);

/**
 * The row must not be empty.
 * @param {Spans} spans
 * @param {number} row
 * @param {number} time
 */
export function nearest(spans, row, time) {
	const after = Math.min(firstReaching(spans, row, time), spans.rows[row + 1] - 1);
	const before = Math.max(after - 1, spans.rows[row]);
	return distance(spans, before, time) < distance(spans, after, time) ? before : after;
}

/** @typedef {{start: number, end: number, height: number, row: number}} Box */

/** Gives each box the first row where it fits, and returns the rows used. @param {Box[]} boxes */
export function pack(boxes) {
	/** @type {number[]} */
	const busyUntil = [];
	for (const box of [...boxes].sort((a, b) => a.start - b.start)) {
		box.row = 0;
		for (let row = 0; row < box.row + box.height; row++) {
			if (busyUntil[row] > box.start) box.row = row + 1;
		}
		for (let row = box.row; row < box.row + box.height; row++) busyUntil[row] = box.end;
	}
	return busyUntil.length;
}

/**
 * Sorts the items so that each is at its span's number. No row may be left empty.
 * @param {{start: number, end: number, row: number}[]} items
 * @returns {Spans}
 */
export function spansOf(items) {
	items.sort((a, b) => a.row - b.row || a.start - b.start);
	const rows = items.flatMap((item, i) => (item.row === items[i - 1]?.row ? [] : [i]));
	const end = items.map((item, i) =>
		item.row === items[i + 1]?.row ? Math.min(item.end, items[i + 1].start) : item.end,
	);
	return { start: items.map((item) => item.start), end, rows: [...rows, items.length] };
}
