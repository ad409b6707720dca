// The timeline: processes, losses and each thread's calls, in raw time.
// A new kind of lane joins `lanes`.
import { asyncLane } from "view/async_lane.js";
import { Chart } from "view/chart.js";
import { rangeOf } from "view/data.js";
import { element } from "view/dom.js";
import { commandLine, count, counted, duration, filterOptions, instant } from "view/format.js";
import { gapLane, mutedLane } from "view/loss_lanes.js";
import { RULER_HEIGHT } from "view/ruler.js";
import { rowCount } from "view/spans.js";
import { threadLanes } from "view/thread_lanes.js";
import { Viewport } from "view/viewport.js";
import { collectionLane } from "view/waits.js";

/** @import { Data } from "view/data.js" */

/**
 * Says which calls are missing, and how to get those on screen.
 * @param {Data} data
 * @param {Viewport} viewport
 */
function leftOut({ calls, filter, trace, source }, viewport) {
	if (!calls.left_out) return [];
	const all = counted(calls.left_out + calls.callee.length, "call");
	const said =
		`Left out: ${count(calls.left_out)} of ${all}, ` +
		`those shorter than ${duration(calls.cutoff_ns)}.`;
	if (viewport.isWhole)
		return [element("span", {}, `${said} Zoom in for a command that brings them back.`)];
	const range = { from_ns: Math.floor(viewport.from), until_ns: Math.ceil(viewport.until) };
	const path = trace.startsWith("-") ? `./${trace}` : trace;
	const command = [
		"ringtrace",
		"view",
		path,
		...(source ? ["--host", source] : []),
		...filterOptions({ ...filter, ...range }),
		"-o",
		"part.trace.html",
	];
	return [
		element("span", {}, `${said} For this range: `, element("code", {}, commandLine(command))),
	];
}

/**
 * @param {import("view/contracts.js").Host} host
 * @param {Data} data
 * @param {import("view/calls.js").Calls} calls
 * @param {import("view/process_lane.js").ProcessLane} processes
 */
export function timeline(host, data, calls, processes) {
	const threads = threadLanes(calls);
	const rank = calls.threads.map(
		({ process, thread }) => 2 * process.id + Number(thread.tid !== process.pid),
	);
	// By process, with its main thread first.
	const order = [...threads.keys()].sort((a, b) => rank[a] - rank[b]);
	const lanes = [
		...[
			processes,
			gapLane(data),
			mutedLane(data),
			collectionLane(data),
			asyncLane(data),
		].filter((lane) => rowCount(lane.spans)),
		...order.filter((i) => calls.threads[i].thread.calls).map((i) => threads[i]),
	];
	const viewport = new Viewport(lanes, rangeOf(data), RULER_HEIGHT);
	/** @type {Set<import("view/palette.js").Family>} */
	const families = new Set(calls.tree.functions.rows.map((fn) => fn.family));
	families.add("process");
	if (data.gaps.length) families.add("lost");
	return new Chart(host, {
		name: "Timeline",
		viewport,
		families: [...families],
		margin: 0.05,
		locate(subject) {
			const call = subject.call ?? calls.longestOf(subject, 1).at(0);
			if (call !== undefined) return { lane: threads[calls.threadOf(call)], span: call };
			const span = processes.bars.findIndex(({ process }) => process === subject.process);
			return span < 0 ? null : { lane: processes, span };
		},
		describeMatches: (_, matches) => counted(matches, "match", "matches"),
		describeRange: () =>
			`${duration(viewport.length)} of raw time` +
			(viewport.from ? `, from ${instant(viewport.from, viewport.length / 1000)}` : "") +
			(viewport.bands.length < lanes.length
				? `, ${count(viewport.bands.length)} of ${count(lanes.length)} lanes`
				: ""),
		footnotes: () => leftOut(data, viewport),
	});
}
