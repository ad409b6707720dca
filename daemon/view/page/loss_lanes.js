// Lanes for what was not recorded: gaps, and muted functions.
import { count, counted, duration, instant, printable } from "view/format.js";
import { toneOf } from "view/palette.js";
import { pack, spansOf } from "view/spans.js";

/** @import { Data } from "view/data.js" */
/** @import { Lane, Subject } from "view/contracts.js" */

const FOLDED_ROWS = 3;

/**
 * A lane of things that need only their times and a subject.
 * @param {string} title @param {string} note
 * @param {{start: number, end: number, subject: Subject}[]} items
 * @returns {Lane}
 */
export function listLane(title, note, items) {
	const boxes = items.map((item) => ({ ...item, height: 1, row: 0 }));
	pack(boxes);
	return {
		spans: spansOf(boxes),
		title,
		note,
		foldedRows: FOLDED_ROWS,
		tone: (span) => toneOf(boxes[span].subject.family),
		label: (span) => boxes[span].subject.title,
		figure: (span) => boxes[span].subject.brief,
		kin: () => 0,
		matches: (span, search) => search.test(boxes[span].subject.title),
		subject: (span) => boxes[span].subject,
	};
}

/** @param {Data} data */
export function gapLane({ gaps, lost_events, processes }) {
	const tids = new Map(processes.flatMap(({ threads }) => threads.map((t) => [t.number, t.tid])));
	const items = gaps.map((gap) => {
		/** @type {Subject} */
		const subject = {
			kind: "Gap",
			title: `${counted(gap.lost_events, "event")} lost`,
			family: "lost",
			text: `They were lost because ${gap.cause}.`,
			brief: gap.cause,
			facts: [
				["Lasted", duration(gap.duration_ns)],
				["Started at", instant(gap.start_ns, 1)],
				["Thread", String(tids.get(gap.thread ?? -1) ?? "unknown")],
				["Process", String(gap.pid ?? "unknown")],
			],
		};
		return { start: gap.start_ns, end: gap.start_ns + gap.duration_ns, subject };
	});
	return listLane("Lost events", count(lost_events), items);
}

/** @param {Data} data */
export function mutedLane({ muted = [], duration_ns }) {
	const items = muted.map(({ name, pid, from_ns }) => {
		/** @type {Subject} */
		const subject = {
			kind: "Muted function",
			title: printable(name),
			family: "unknown",
			text: "Its later calls count as its caller's time.",
			brief: `muted from ${duration(from_ns)}`,
			facts: [
				["Muted from", duration(from_ns)],
				["Process", String(pid)],
			],
		};
		return { start: from_ns, end: Math.max(duration_ns, from_ns), subject };
	});
	return listLane("Muted functions", count(muted.length), items);
}
