// What is said of the whole trace: in the page's head, and in the details until a selection.
import { byId, element } from "view/dom.js";
import { commandLine, count, counted, duration, filterOptions, printable } from "view/format.js";

/** @import { Data } from "view/data.js" */
/** @import { Fact, Subject } from "view/contracts.js" */

const MOST_FUNCTIONS = 10;

/** @param {Data} data */
export function fillHead(data) {
	const command = data.command.length ? commandLine(data.command) : printable(data.trace);
	const filter = commandLine(filterOptions(data.filter));
	document.title = `${command} · ringtrace`;
	byId("command").textContent = byId("command").title = command;
	const facts = [
		data.is_summary && "a summary, with no single calls",
		filter && "filtered",
		duration(data.duration_ns),
		counted(data.events, "event"),
		data.lost_events && `${count(data.lost_events)} lost`,
	];
	byId("facts").textContent = facts.filter(Boolean).join(" · ");
	const notes = data.notes.split("\n").filter(Boolean);
	byId("notes").append(
		...notes.map((note) => element("li", {}, note.replace(/^ringtrace: /, ""))),
	);
}

/**
 * @param {Data} data
 * @param {import("view/functions.js").Functions} functions
 * @param {import("view/process_lane.js").ProcessLane} processes
 * @returns {Subject}
 */
export function traceSubject(data, functions, processes) {
	const recorded = data.start_unix_ns ? new Date(data.start_unix_ns / 1e6).toISOString() : "";
	const threads = data.processes.flatMap((each) => each.threads).filter((each) => each.calls);
	/** @type {Fact[]} */
	const facts = [
		["Recorded", recorded.replace("T", " ").replace(/\..*/, " UTC")],
		["Host", printable(data.host)],
		["Filter", commandLine(filterOptions(data.filter))],
		["Processes", count(processes.bars.length)],
		["Threads with calls", threads.length ? count(threads.length) : ""],
		["Functions", functions.rows.length ? count(functions.rows.length) : ""],
		["Events", count(data.events)],
		["Lost events", count(data.lost_events)],
	];
	const links = [...functions.rows]
		.sort((a, b) => b.ns("self") - a.ns("self"))
		.slice(0, MOST_FUNCTIONS)
		.map((fn) => ({ subject: functions.subject(fn), label: fn.name, note: fn.figure("self") }));
	return {
		kind: "Trace",
		title: printable(data.trace),
		family: "unknown",
		brief: "",
		facts: facts.filter(([, value]) => value),
		related: () => [
			{ title: "Most self time", links },
			{
				title: "Longest processes",
				links: processes.bars.length > 1 ? processes.longest(() => true) : [],
			},
		],
	};
}
