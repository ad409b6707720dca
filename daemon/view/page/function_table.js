// The table of functions: `report`, with a histogram in each row.
import { element, swatch } from "view/dom.js";
import { ESTIMATE_LEGEND, callCount, count, duration } from "view/format.js";
import { BinScale, histogram } from "view/histogram.js";
import { Table, shareCell } from "view/table.js";

/** @import { Fn, Functions } from "view/functions.js" */
/** @import { Column } from "view/table.js" */

const HISTOGRAM_BARS = 36;

/** @param {import("view/data.js").Measure} measure @returns {Column<Fn>} */
const timeColumn = (measure) => ({
	title: measure,
	width: "76px",
	key: (fn) => fn.ns(measure),
	cell(fn) {
		const figure = fn.figure(measure);
		const title = figure === "-" ? "not measured" : `${count(fn.ns(measure))} ns`;
		return element("div", { title, class: /^[~-]/.test(figure) ? "faint" : "" }, figure);
	},
});

/** @param {Fn} fn */
const nameCell = (fn) =>
	element(
		"div",
		{ class: "cut", title: fn.title },
		swatch(fn.family),
		element("code", {}, fn.title),
		element("span", { class: "faint" }, fn.marks && ` ${fn.marks}`),
	);

/** @param {import("view/contracts.js").Host} host @param {Functions} functions */
export function functionTable(host, functions) {
	const scale = new BinScale(functions.rows, functions.binsPerOctave, HISTOGRAM_BARS);
	/** @type {Column<Fn>[]} */
	const columns = [
		{ title: "function", width: "minmax(170px, 1fr)", key: (fn) => fn.name, cell: nameCell },
		{ title: "self%", width: "62px", cell: (fn) => shareCell(fn.ns("self"), functions.selfNs) },
		timeColumn("self"),
		timeColumn("total"),
		{
			title: "calls",
			width: "98px",
			key: (fn) => fn.calls,
			cell: (fn) => element("div", {}, callCount(fn.calls, fn.isMuted)),
		},
		.../** @type {const} */ (["min", "p50", "p99", "max"]).map(timeColumn),
		{
			title: "latency",
			width: "minmax(100px, 140px)",
			cell: (fn) => element("div", {}, histogram(fn, scale)),
		},
	];
	return new Table(host, {
		noun: "function",
		rows: [...functions.rows].sort((a, b) => b.calls - a.calls || (a.name < b.name ? -1 : 1)),
		columns,
		sortedBy: "self",
		matches: (fn, search) => search.functions[fn.number],
		subject: (fn) => functions.subject(fn),
		locate: ({ fn }) => (fn?.hasRow ? fn : undefined),
		footnotes(rows) {
			const calls = rows.reduce((sum, fn) => sum + fn.calls, 0);
			return [
				`${callCount(
					calls,
					rows.some((fn) => fn.isMuted),
				)} calls`,
				`${duration(rows.reduce((sum, fn) => sum + fn.ns("self"), 0))} self`,
				ESTIMATE_LEGEND,
			];
		},
	});
}
