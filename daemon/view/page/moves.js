// Where the keys lead from a span of a chart.
import { firstReaching, lengthOf, nearest, rowCount, rowOf } from "view/spans.js";

/** @import { Place } from "view/contracts.js" */
/** @import { Viewport } from "view/viewport.js" */

/** @param {Viewport} viewport */
const filledLanes = (viewport) =>
	viewport.allBands.map((band) => band.lane).filter((lane) => rowCount(lane.spans));

/**
 * Where the keys start: at the top of the screen.
 * @param {Viewport} viewport
 * @returns {Place | null}
 */
export function firstPlace(viewport) {
	const band = viewport.bands
		.slice(viewport.bandAt(viewport.rulerHeight))
		.find(({ rows }) => rows);
	return band ? { lane: band.lane, span: nearest(band.lane.spans, 0, viewport.from) } : null;
}

/** @param {Place} place @param {1 | -1} step @returns {Place | null} */
export function beside({ lane, span }, step) {
	const isInRow = rowOf(lane.spans, span + step) === rowOf(lane.spans, span);
	return isInRow ? { lane, span: span + step } : null;
}

/** @param {Viewport} viewport @param {Place} place @param {1 | -1} step @returns {Place | null} */
export function inNextLane(viewport, place, step) {
	const lanes = filledLanes(viewport);
	const lane = lanes[lanes.indexOf(place.lane) + step];
	return lane ? { lane, span: nearest(lane.spans, 0, viewport.middleOf(place)) } : null;
}

/** @param {Viewport} viewport @param {Place} place @returns {Place | null} */
export function above(viewport, place) {
	const { lane, span } = place;
	const row = rowOf(lane.spans, span);
	if (!row) return inNextLane(viewport, place, -1);
	const middle = (lane.spans.start[span] + lane.spans.end[span]) / 2;
	return { lane, span: lane.spans.parent?.[span] ?? nearest(lane.spans, row - 1, middle) };
}

/**
 * The longest span right under it.
 * @param {Viewport} viewport
 * @param {Place} place
 * @returns {Place | null}
 */
export function below(viewport, place) {
	const { lane, span } = place;
	const { start, end, rows, parent } = lane.spans;
	const row = rowOf(lane.spans, span) + 1;
	let best = -1;
	if (row < rowCount(lane.spans)) {
		let other = firstReaching(lane.spans, row, start[span]);
		for (; other < rows[row + 1] && start[other] <= end[span]; other++) {
			const isLonger = best < 0 || lengthOf(lane.spans, other) > lengthOf(lane.spans, best);
			const isUnder = parent
				? parent[other] === span
				: end[other] > start[span] && start[other] < end[span];
			if (isLonger && isUnder) best = other;
		}
	}
	return best < 0 ? inNextLane(viewport, place, 1) : { lane, span: best };
}

/**
 * In the order of the lanes.
 * @param {Viewport} viewport
 * @param {import("view/search.js").Search} search
 */
export function matchesOf(viewport, search) {
	/** @type {Place[]} */
	const matches = [];
	for (const lane of filledLanes(viewport)) {
		const { rows } = lane.spans;
		for (let span = rows[0]; span < rows[rows.length - 1]; span++) {
			if (lane.matches(span, search)) matches.push({ lane, span });
		}
	}
	return matches;
}
