// The lane of async calls, each from its start to its completion.
import { count, duration, instant, printable } from "view/format.js";
import { listLane } from "view/loss_lanes.js";

/**
 * @typedef {object} AsyncCall
 * @property {string} name
 * @property {number} id
 * @property {number} parent An id, or 0.
 * @property {number} start
 * @property {number} end
 * @property {boolean} is_whole
 * @property {number} running
 * @property {number} slices
 * @property {string} await That of its longest wait, or "".
 */

/** @param {import("view/data.js").Data} data */
export function asyncLane({ async: calls }) {
	const items = calls.longest.map((call) => {
		const wall = `${call.is_whole ? "" : "at least "}${duration(call.end - call.start)}`;
		/** @type {import("view/contracts.js").Subject} */
		const subject = {
			kind: "Async call",
			title: printable(call.name),
			family: "clr",
			text: call.await && `Its longest wait was in ${printable(call.await)}.`,
			brief: wall,
			facts: [
				["Wall time", wall],
				["Running", duration(call.running)],
				["Slices", count(call.slices)],
				["Started at", instant(call.start, 1)],
				["Call", call.parent ? `${call.id}, begun in ${call.parent}` : String(call.id)],
			],
		};
		return { start: call.start, end: call.end, subject };
	});
	const part = items.length < calls.count ? `the longest ${count(items.length)} of ` : "";
	return listLane("Async calls", part + count(calls.count), items);
}
