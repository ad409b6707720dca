// The calls that the page holds: where each lies, who called it, and which path it is on.
import { count, counted, duration, instant, printable } from "view/format.js";
import { bisect } from "view/spans.js";
import { Splits } from "view/waits.js";

/** @import { Data, Process, Thread } from "view/data.js" */
/** @import { Fact, Link, Subject } from "view/contracts.js" */

const MOST_LINKS = 6;

export class Calls {
	/** @param {Data} data @param {import("view/call_tree.js").CallTree} tree */
	constructor({ calls: columns, processes, waits }, tree) {
		this.tree = tree;
		this.splits = new Splits(waits.parts, waits.calls);
		this.functionSplits = new Splits(waits.parts, waits.functions);
		this.callee = columns.callee;
		this.length = columns.duration_ns;
		this.untimed = columns.untimed;
		this.size = this.callee.length;
		this.start = new Float64Array(this.size);
		this.end = new Float64Array(this.size);
		/** -1 for an outermost call. */
		this.caller = new Int32Array(this.size);
		this.marks = new Map(columns.marked.map(([call, ...marks]) => [call, marks]));
		this.values = new Map(columns.values.map(([call, ...texts]) => [call, texts]));
		this.valued = new Set(columns.valued);
		/** In the order of their calls, each with the `rows` of its spans. */
		this.threads = processes.flatMap((process) =>
			process.threads.map((thread) => ({ process, thread, rows: [this.size] })),
		);
		this.#unpackRows(columns);
	}

	/** @param {import("view/data.js").CallColumns} columns */
	#unpackRows({ rows, step_ns, caller_step }) {
		let at = 0;
		for (const each of this.threads) {
			each.rows = [rows[at + 1] ?? this.size];
			for (; rows[at] === each.thread.number; at += 2) {
				const [first, last] = [rows[at + 1], rows[at + 3] ?? this.size];
				let caller = each.rows.at(-2) ?? -1;
				for (let call = first, time = 0; call < last; call++) {
					this.start[call] = time += step_ns[call];
					this.end[call] = time + this.length[call];
					this.caller[call] = caller += caller_step[call];
				}
				each.rows.push(last);
			}
		}
	}

	/** @param {number} call */
	fnOf(call) {
		return this.tree.functions.of(this.callee[call]);
	}

	/** @param {number} call */
	took(call) {
		return this.untimed[call] ? "untimed" : duration(this.length[call]);
	}

	/** Its thread's place in `threads`. @param {number} call */
	threadOf(call) {
		return bisect(0, this.threads.length, (i) => this.threads[i].rows[0] <= call) - 1;
	}

	/** @type {Int32Array | undefined} */
	#paths;

	/** For each call, its node of the tree, or -1 if that was folded. */
	get paths() {
		if (this.#paths) return this.#paths;
		const { nodes, size, functions } = this.tree;
		/** @param {number} parent @param {number} callee */
		const key = (parent, callee) => parent * 2 * functions.all.length + callee;
		/** @type {Map<number, number>} */
		const known = new Map();
		for (let node = 1; node < size; node++) {
			if (!nodes.folded[node]) known.set(key(nodes.parent[node], nodes.callee[node]), node);
		}
		const paths = new Int32Array(this.size);
		for (let call = 0; call < this.size; call++) {
			const parent = this.caller[call] < 0 ? 0 : paths[this.caller[call]];
			paths[call] = known.get(key(parent, this.callee[call])) ?? -1;
		}
		return (this.#paths = paths);
	}

	/**
	 * The longest calls on a subject's path, or else to its function.
	 * @param {Subject} subject @param {number} most
	 */
	longestOf({ fn, path }, most) {
		/** @type {number[]} */
		const best = [];
		const paths = path === undefined ? null : this.paths;
		for (let call = 0; fn && call < this.size; call++) {
			if (paths ? paths[call] !== path : this.callee[call] >> 1 !== fn.number) continue;
			if (this.untimed[call]) continue;
			let at = best.length;
			while (at && this.length[best[at - 1]] < this.length[call]) at--;
			if (at === most) continue;
			best.splice(at, 0, call);
			best.length = Math.min(best.length, most);
		}
		return best;
	}

	/** @param {number} call @returns {Link[]} */
	callerLinks(call) {
		const links = [];
		while ((call = this.caller[call]) >= 0 && links.length < MOST_LINKS) {
			const note = this.took(call);
			links.push({ subject: this.subject(call), label: this.fnOf(call).name, note });
		}
		return links;
	}

	/**
	 * To the first call of each.
	 * @param {Process} process
	 * @returns {Link[]}
	 */
	threadLinks(process) {
		return this.threads
			.filter((each) => each.process === process && each.rows.length > 1)
			.slice(0, MOST_LINKS)
			.map(({ thread, rows }) => ({
				subject: this.subject(rows[0]),
				label: threadName(thread),
				note: counted(thread.calls, "call"),
			}));
	}

	/** As `replay` has them. @param {number} call */
	marksOf(call) {
		const [origin, end, exception] = this.marks.get(call) ?? [];
		const marks = [
			this.callee[call] & 1 ? "[inlined]" : "",
			origin,
			exception ? `[threw ${printable(exception)}]` : end,
		];
		return marks.flatMap((mark) => (mark ? [mark.trim()] : [])).join(" ");
	}

	/** Its arguments and its result, under --args. @param {number} call @returns {Fact[]} */
	valuesOf(call) {
		const texts = this.values.get(call)?.map(printable);
		if (!texts)
			return this.valued.has(this.callee[call] >> 1)
				? [["Values", "not in this page: see `ringtrace replay`"]]
				: [];
		return texts.flatMap((name, at) =>
			at % 2 ? [] : [/** @type {Fact} */ ([name ? `${name} =` : "Result", texts[at + 1]])],
		);
	}

	/** @param {number} call @returns {Subject} */
	subject(call) {
		const { process, thread } = this.threads[this.threadOf(call)];
		const [took, marks] = [this.length[call], this.marksOf(call)];
		/** @type {Fact[]} */
		const facts = [
			[
				"Took",
				this.took(call) + (took < 1000 || this.untimed[call] ? "" : ` · ${count(took)} ns`),
			],
			...this.splits.facts(call),
			[this.untimed[call] ? "Started after" : "Started at", instant(this.start[call], 1)],
			["Thread", threadName(thread)],
			["Process", `${printable(process.name)} ${process.pid}`],
		];
		if (marks) facts.push(["Marks", marks]);
		facts.push(...this.valuesOf(call));
		return {
			...this.fnOf(call).about("Call"),
			brief: [this.took(call), marks, this.splits.of(call)].filter(Boolean).join("  "),
			facts,
			call,
			related: () => [{ title: "Called from", links: this.callerLinks(call) }],
		};
	}
}

/** @param {Thread} thread */
export const threadName = (thread) => `${printable(thread.name) || "thread"} ${thread.tid}`;
