// The table of programs: where the time of a build went.
import { element, swatch } from "view/dom.js";
import { count, duration, printable } from "view/format.js";
import { cpuTime } from "view/process_lane.js";
import { Table, shareCell } from "view/table.js";

/** @import { ProcessLane } from "view/process_lane.js" */

/**
 * @typedef {object} Program
 * @property {string} executable
 * @property {string} name
 * @property {number} runs
 * @property {number} cpu_ns
 * @property {boolean} cpu_sampled Some of it was not measured to the end.
 * @property {number} ranNs
 * @property {number} longestNs
 * @property {import("view/data.js").Process} longest
 */

/** @param {ProcessLane} lane */
function sumByProgram(lane) {
	/** @type {Map<string, Program>} */
	const programs = new Map();
	lane.bars.forEach(({ process }, span) => {
		const { executable } = process;
		const empty = {
			runs: 0,
			cpu_ns: 0,
			cpu_sampled: false,
			ranNs: 0,
			longestNs: 0,
			longest: process,
		};
		const program = programs.get(executable) ?? {
			executable,
			name: printable(process.name),
			...empty,
		};
		const ns = lane.lengthOf(span);
		programs.set(executable, program);
		program.runs++;
		program.cpu_ns += process.cpu_ns ?? 0;
		program.cpu_sampled ||= process.cpu_sampled || process.cpu_ns === null;
		program.ranNs += ns;
		if (ns > program.longestNs) [program.longestNs, program.longest] = [ns, process];
	});
	return programs;
}

/**
 * @param {string} title
 * @param {(program: Program) => number} key
 * @param {(value: number, program: Program) => string} format
 * @returns {import("view/table.js").Column<Program>}
 */
const column = (title, key, format) => ({
	title,
	width: "120px",
	key,
	cell: (program) => element("div", {}, format(key(program), program)),
});

/** @param {Program} program */
const nameCell = ({ name, executable }) =>
	element(
		"div",
		{ class: "cut" },
		swatch("process"),
		element("code", {}, name),
		element("span", { class: "faint" }, ` ${printable(executable)}`),
	);

/** @param {import("view/contracts.js").Host} host @param {ProcessLane} lane */
export function programTable(host, lane) {
	const programs = sumByProgram(lane);
	const rows = [...programs.values()];
	const cpuNs = rows.reduce((sum, program) => sum + program.cpu_ns, 0);
	return new Table(host, {
		noun: "program",
		rows,
		columns: [
			{
				title: "program",
				width: "minmax(170px, 1fr)",
				key: ({ name }) => name,
				cell: nameCell,
			},
			{ title: "CPU%", width: "70px", cell: (program) => shareCell(program.cpu_ns, cpuNs) },
			column(
				"CPU time",
				(program) => program.cpu_ns,
				(_, program) => cpuTime(program),
			),
			column("processes", (program) => program.runs, count),
			column("ran for", (program) => program.ranNs, duration),
			column("longest", (program) => program.longestNs, duration),
		],
		sortedBy: "CPU time",
		matches: (program, search) => search.test(program.executable),
		subject: (program) => ({
			kind: "Program",
			title: program.name,
			family: "process",
			text: printable(program.executable),
			brief: `CPU time ${cpuTime(program)}`,
			facts: [
				["Processes", count(program.runs)],
				["CPU time", cpuTime(program)],
			],
			process: program.longest,
			related: () => [
				{
					title: "Longest runs",
					links: lane.longest((process) => process.executable === program.executable),
				},
			],
		}),
		locate: ({ process }) => process && programs.get(process.executable),
		footnotes: () => ["Times are of whole processes. CPU time leaves out their children."],
	});
}
