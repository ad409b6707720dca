// The flame graph: the call tree, with its roots on top and corrected time across.
import { Chart } from "view/chart.js";
import { element } from "view/dom.js";
import { count, counted, duration, percent } from "view/format.js";
import { Viewport } from "view/viewport.js";

/** @param {import("view/contracts.js").Host} host @param {import("view/calls.js").Calls} calls */
export function flameGraph(host, calls) {
	const { tree } = calls;
	const { left_out, paths, cutoff_ns } = tree.nodes;
	const viewport = new Viewport([tree], { from: 0, until: Math.max(tree.totalNs, 1) }, 0);
	const folded =
		`${count(left_out)} of ${counted(paths, "call path")} took less than ` +
		`${duration(cutoff_ns)} each, and are folded into the grey bars. Every total is exact.`;
	return new Chart(host, {
		name: "Flame graph",
		viewport,
		families: [...new Set(tree.functions.rows.map((fn) => fn.family))],
		margin: 0,
		locate({ path, call, fn }) {
			let span = path ?? (call === undefined ? -1 : calls.paths[call]);
			if (span < 0 && fn && call === undefined) span = tree.heaviestOf(fn);
			return span < 0 ? null : { lane: tree, span };
		},
		describeMatches: (search, matches) =>
			`${counted(matches, "path")}, ${percent(tree.matchedNs(search), tree.totalNs)} of the time`,
		describeRange: () =>
			viewport.isWhole
				? `${duration(tree.totalNs)} of corrected time`
				: `${duration(viewport.length)} of ${duration(tree.totalNs)}`,
		footnotes: () => (left_out ? [element("span", {}, folded)] : []),
	});
}
