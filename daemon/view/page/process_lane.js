// Every process, with or without hooks, each under the one that started it.
import { rangeOf } from "view/data.js";
import {
	baseName,
	commandLine,
	count,
	counted,
	duration,
	instant,
	printable,
} from "view/format.js";
import { toneOf } from "view/palette.js";
import { pack, spansOf } from "view/spans.js";

/** @import { Data, Process } from "view/data.js" */
/** @import { Lane, Subject } from "view/contracts.js" */

/**
 * @typedef {import("view/spans.js").Box & {parent: Job | null, children: Job[]}} Job
 * A PID through all its execs. Its box also holds its descendants.
 */

const FOLDED_ROWS = 20;
const MOST_CHILDREN = 6;

/** @param {Process} process */
export const commandOf = (process) =>
	commandLine(process.arguments.length ? process.arguments : [process.executable]) +
	(process.more_arguments ? ` … and ${counted(process.more_arguments, "more argument")}` : "");

/**
 * The program and the files that it was given, which tell one compiler from the next.
 * @param {Process} process
 */
function labelOf({ name, arguments: words }) {
	// gcc's temporary files say nothing.
	const isOperand = (/** @type {string} */ word) => !/^-|\/cc\w{6}\.\w+$/.test(word);
	const operands = words.slice(1).filter(isOperand).map(baseName);
	const files = operands.filter((word) => /^[^ ]+\.[a-z+]+$/i.test(word));
	const program = baseName(words[0] ?? "") || name;
	return printable([program, ...new Set(files.length ? files : operands)].join(" "));
}

/** @param {{cpu_ns: number | null, cpu_sampled: boolean}} process */
export const cpuTime = ({ cpu_ns, cpu_sampled }) =>
	cpu_ns === null ? "unknown" : (cpu_sampled ? "at least " : "") + duration(cpu_ns);

/** A parent comes before its children. @param {Data} data */
function layOut(data) {
	const range = rangeOf(data);
	/** @type {Job[]} */
	const jobs = [];
	/** @type {Job[]} */
	const roots = [];
	/** @type {Map<number, {process: Process, job: Job, start: number, end: number}>} */
	const bars = new Map();
	for (const process of data.processes) {
		const [start, end] = [
			process.start_ns,
			Math.max(process.end_ns ?? data.duration_ns, process.start_ns),
		];
		if (end < range.from || start > range.until) continue;
		const parent = bars.get(process.parent_id);
		let job = parent?.process.pid === process.pid ? parent.job : null;
		if (!job) {
			job = { start, end, height: 1, row: 0, parent: parent?.job ?? null, children: [] };
			jobs.push(job);
			(job.parent?.children ?? roots).push(job);
		}
		job.end = Math.max(job.end, end);
		bars.set(process.id, { process, job, start, end });
	}
	for (const job of [...jobs].reverse()) {
		job.height += pack(job.children);
		if (job.parent) job.parent.end = Math.max(job.parent.end, job.end);
	}
	pack(roots);
	for (const job of jobs) job.row += job.parent ? job.parent.row + 1 : 0;
	return [...bars.values()].map((bar) => ({ ...bar, row: bar.job.row }));
}

/** @implements {Lane} */
export class ProcessLane {
	title = "Processes";

	/** @param {Data} data @param {import("view/calls.js").Calls} calls */
	constructor(data, calls) {
		this.calls = calls;
		this.bars = layOut(data);
		/** @type {Map<string, number>} From 1, in the order in which they first ran. */
		this.programs = new Map();
		for (const { process } of this.bars) {
			if (!this.programs.has(process.executable))
				this.programs.set(process.executable, this.programs.size + 1);
		}
		this.spans = spansOf(this.bars);
		this.note = count(this.bars.length);
		this.foldedRows = calls.size ? FOLDED_ROWS : Infinity;
	}

	/** @param {number} span */
	kin(span) {
		return this.programs.get(this.bars[span].process.executable) ?? 0;
	}

	/** @param {number} span */
	tone(span) {
		return toneOf("process", this.kin(span) - 1);
	}

	/** @param {number} span */
	label(span) {
		return labelOf(this.bars[span].process);
	}

	/** @param {number} span @param {import("view/search.js").Search} search */
	matches(span, search) {
		const { process } = this.bars[span];
		return search.test(`${process.name} ${process.arguments.join(" ")}`);
	}

	/** @param {number} span */
	lengthOf(span) {
		return this.bars[span].end - this.bars[span].start;
	}

	/** @param {number} span */
	figure(span) {
		return duration(this.lengthOf(span));
	}

	/** Links to the longest of some processes. @param {(process: Process) => boolean} isWanted */
	longest(isWanted) {
		return this.bars
			.flatMap(({ process }, span) => (isWanted(process) ? [span] : []))
			.sort((a, b) => this.lengthOf(b) - this.lengthOf(a))
			.slice(0, MOST_CHILDREN)
			.map((span) => ({
				subject: this.subject(span),
				label: this.label(span),
				note: this.figure(span),
			}));
	}

	/** @param {number} span @returns {Subject} */
	subject(span) {
		const { process } = this.bars[span];
		const ran = (process.ended_by ? "" : "at least ") + duration(this.lengthOf(span));
		return {
			kind: "Process",
			title: printable(process.name),
			family: "process",
			text: commandOf(process),
			brief: `${ran} · ${this.label(span)}`,
			facts: [
				["PID", String(process.pid)],
				["Ran for", ran],
				["CPU time", cpuTime(process)],
				["Started at", instant(process.start_ns, 1000)],
				["Ended by", process.ended_by ?? "no end in the trace"],
			],
			process,
			related: () => [
				{
					title: "Longest that it started",
					links: this.longest((other) => other.parent_id === process.id),
				},
				{ title: "Its threads", links: this.calls.threadLinks(process) },
			],
		};
	}
}
