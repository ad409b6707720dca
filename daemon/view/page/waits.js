// What the time of a call or a function went to, and the lane of garbage collections.
import { count, duration, instant } from "view/format.js";
import { listLane } from "view/loss_lanes.js";

/**
 * @typedef {object} Waits A split is its owner's number, and then pairs of a part and its time,
 * largest first. Only those that waited have one.
 * @property {string[]} parts
 * @property {number[][]} calls
 * @property {number[][]} functions
 * @property {[pid: number, start_ns: number, pause_ns: number, name: string][]} collections
 * @property {number} collection_count
 */

export class Splits {
	/** @param {string[]} parts @param {number[][]} splits */
	constructor(parts, splits) {
		this.parts = parts;
		this.splits = new Map(splits.map((split) => [split[0], split]));
	}

	/** As "preempted 50.1 ms · on CPU 3.20 ms", or empty. @param {number} owner */
	of(owner) {
		const split = this.splits.get(owner) ?? [];
		const said = [];
		for (let at = 1; at < split.length; at += 2)
			said.push(`${this.parts[split[at]]} ${duration(split[at + 1])}`);
		return said.join(" · ");
	}

	/** @param {number} owner @returns {import("view/contracts.js").Fact[]} */
	facts(owner) {
		return this.splits.has(owner) ? [["Spent", this.of(owner)]] : [];
	}
}

/** @param {import("view/data.js").Data} data */
export function collectionLane({ waits: { collections, collection_count } }) {
	const items = collections.map(([pid, start, pause, name]) => {
		/** @type {import("view/contracts.js").Subject} */
		const subject = {
			kind: "Garbage collection",
			title: name,
			family: "clr",
			text: "No managed code of its process ran meanwhile.",
			brief: duration(pause),
			facts: [
				["Paused for", duration(pause)],
				["Started at", instant(start, 1)],
				["Process", String(pid)],
			],
		};
		return { start, end: start + pause, subject };
	});
	const part = items.length < collection_count ? `the first ${count(items.length)} of ` : "";
	return listLane("GC pauses", part + count(collection_count), items);
}
