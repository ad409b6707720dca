// The merged call tree, laid out as the one lane of the flame graph.
import { isPartial, nsOf } from "view/data.js";
import { callCount, counted, estimate, percent } from "view/format.js";
import { toneOf } from "view/palette.js";
import { bisect } from "view/spans.js";

/** @import { Fact, Lane, Link, Subject } from "view/contracts.js" */
/** @import { Fn, Functions } from "view/functions.js" */
/** @import { Search } from "view/search.js" */

const MOST_CALLEES = 6;

/** @implements {Lane} */
export class CallTree {
	title = "";
	note = "";
	foldedRows = Infinity;
	leastPixels = 0.2;

	/** @param {import("view/data.js").TreeColumns} nodes @param {Functions} functions */
	constructor(nodes, functions) {
		this.nodes = nodes;
		this.functions = functions;
		this.size = nodes.parent.length;
		const start = new Float64Array(this.size);
		const end = new Float64Array(this.size);
		const rows = [0];
		this.totalNs = end[0] = nsOf(nodes.total[0]);
		for (let node = 1; node < this.size; node++) {
			const parent = nodes.parent[node];
			if (parent >= rows[rows.length - 1]) rows.push(node);
			const hasElder = node > 1 && nodes.parent[node - 1] === parent;
			start[node] = hasElder ? end[node - 1] : start[parent];
			end[node] = start[node] + nsOf(nodes.total[node]);
		}
		this.spans = { start, end, rows: [...rows, this.size], parent: nodes.parent };
	}

	/** @param {number} node */
	kin(node) {
		return this.nodes.callee[node] >> 1;
	}

	/** @param {number} node */
	fnOf(node) {
		return node && !this.nodes.folded[node] ? this.functions.all[this.kin(node)] : null;
	}

	/** @param {number} node */
	tone(node) {
		return this.fnOf(node)?.tone ?? toneOf("unknown");
	}

	/** @param {number} node @param {number} room */
	label(node, room) {
		if (!node) return "all";
		return this.fnOf(node)?.label(room) ?? counted(this.nodes.folded[node], "smaller path");
	}

	/** @param {number} node */
	figure(node) {
		return estimate(this.nodes.total[node]);
	}

	/** @param {number} node @param {Search} search */
	matches(node, search) {
		return this.fnOf(node) !== null && search.functions[this.kin(node)];
	}

	/** The time with a match on the stack. @param {Search} search */
	matchedNs(search) {
		const isCovered = new Uint8Array(this.size);
		let sum = 0;
		for (let node = 1; node < this.size; node++) {
			isCovered[node] = isCovered[this.nodes.parent[node]];
			if (isCovered[node] || !this.matches(node, search)) continue;
			isCovered[node] = 1;
			sum += nsOf(this.nodes.total[node]);
		}
		return sum;
	}

	/** Heaviest first. @param {number} node */
	*children(node) {
		const { parent } = this.nodes;
		let child = bisect(1, this.size, (other) => parent[other] < node);
		for (; parent[child] === node; child++) yield child;
	}

	/** The function's heaviest node, or -1. @param {Fn} fn */
	heaviestOf(fn) {
		const { total } = this.nodes;
		let best = -1;
		for (let node = 1; node < this.size; node++) {
			if (this.fnOf(node) === fn && (best < 0 || nsOf(total[node]) > nsOf(total[best])))
				best = node;
		}
		return best;
	}

	/** @param {number} node @returns {Link[]} */
	calleeLinks(node) {
		return [...this.children(node)].slice(0, MOST_CALLEES).map((child) => ({
			subject: this.subject(child),
			label: this.label(child, Infinity),
			note: estimate(this.nodes.total[child]),
		}));
	}

	/** @param {number} node @returns {Subject} */
	subject(node) {
		const { total, self, calls, callee } = this.nodes;
		const fn = this.fnOf(node);
		/** @param {number} figure */
		const share = (figure) => `${estimate(figure)} · ${percent(nsOf(figure), this.totalNs)}`;
		const callsText = callCount(calls[node], fn?.isMuted ?? false);
		/** @type {Fact[]} */
		const facts = node ? [["Calls", callsText]] : [];
		facts.push(["Total", share(total[node])]);
		if (fn) facts.push(["Self", share(self[node])]);
		const marks = [
			fn?.isMuted && "[muted]",
			isPartial(total[node]) && "[untimed]",
			callee[node] & 1 && "[inlined]",
		];
		if (marks.some(Boolean)) facts.push(["Marks", marks.filter(Boolean).join(" ")]);
		const title = this.label(node, Infinity);
		return {
			...(fn?.about("Call path") ?? { kind: "Call paths", title, family: "unknown" }),
			brief: share(total[node]) + (node ? ` · calls: ${callsText}` : ""),
			facts,
			path: node,
			related: () => [{ title: "Heaviest callees", links: this.calleeLinks(node) }],
		};
	}
}
