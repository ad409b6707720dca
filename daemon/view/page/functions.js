// The trace's functions, with their rows of `report`.
import { nsOf } from "view/data.js";
import { baseName, callCount, count, duration, estimate, percent, printable } from "view/format.js";
import { shadeOf, toneOf } from "view/palette.js";

/** @import { Callee, Data, Measure } from "view/data.js" */
/** @import { Fact, Subject } from "view/contracts.js" */

export class Fn {
	/** @param {Data} data @param {number} number */
	constructor({ functions: columns, modules }, number) {
		const row = number - 1;
		this.columns = columns;
		this.number = number;
		this.name = printable(
			columns.name[row] ?? columns.stand_ins[number && number - columns.name.length],
		);
		this.hasRow = row in columns.name;
		this.module = modules.name[columns.module[row]] ?? "";
		this.family = modules.runtime[columns.module[row]] ?? "unknown";
		this.tone = toneOf(this.family, shadeOf(this.name));
		this.calls = columns.calls[row] ?? 0;
		this.isMuted = Boolean(columns.is_muted[row]);
		this.histogram = columns.histogram[row] ?? [];
	}

	/** Null if it was not measured. @param {Measure} measure */
	measure(measure) {
		const isSum = measure === "self" || measure === "total";
		return isSum || this.histogram.length ? this.columns[measure][this.number - 1] : null;
	}

	/** @param {Measure} measure */
	ns(measure) {
		return nsOf(this.measure(measure) ?? -1);
	}

	/** @param {Measure} measure */
	figure(measure) {
		const figure = this.measure(measure);
		return figure === null ? "-" : estimate(figure);
	}

	/** Its signature, if another function has its name. */
	get title() {
		return printable(this.columns.signature[this.number - 1] ?? "") || this.name;
	}

	get source() {
		const { file, line } = this.columns;
		const row = this.number - 1;
		const at = file[row] ? `${baseName(file[row])}:${line[row]}` : "";
		return printable([this.module, at].filter(Boolean).join(", "));
	}

	/** What `report` prints after the title. */
	get marks() {
		const row = this.number - 1;
		const inlined = this.columns.inlined_calls[row];
		const thrown = this.columns.thrown_calls[row];
		const wall = this.columns.wall[row];
		const samples = this.histogram.reduce((sum, each, i) => sum + (i % 2) * each, 0);
		const marks = [
			this.columns.has_namesakes[row] && `(${this.source})`,
			inlined && (inlined === this.calls ? "[inlined]" : `[${count(inlined)} inlined]`),
			wall && `[async: ${duration(wall)} wall]`,
			thrown && `[${count(thrown)} threw]`,
			this.isMuted && "[muted]",
			this.columns.untimed_calls[row] &&
				(samples ? `[sampled: ${count(samples)} timed]` : "[untimed]"),
		];
		return marks.filter(Boolean).join(" ");
	}

	/**
	 * Without templates, scopes, and then a library's prefix, until it fits.
	 * @param {number} room
	 */
	label(room) {
		let label = this.name;
		for (let before = ""; label.length > room && label !== before; ) {
			before = label;
			label = label.replace(/(?<=\w)<[^<>]*>/g, "");
			if (label === before) label = label.replace(/^[\w+`]+(::|\.)(?=.)/, "");
		}
		return label.length > room ? label.replace(/^[a-z]{2,5}_+(?=\w{4})/, "…") : label;
	}

	/** The fields of a subject that is this function, or a part of it. @param {string} kind */
	about(kind) {
		return { kind, title: this.title, family: this.family, text: this.source, fn: this };
	}
}

export class Functions {
	/** @param {Data} data */
	constructor(data) {
		const length = data.functions.name.length + data.functions.stand_ins.length;
		/** By number. */
		this.all = Array.from({ length }, (_, number) => new Fn(data, number));
		/** Those that `report` lists. */
		this.rows = this.all.filter((fn) => fn.hasRow);
		this.selfNs = this.rows.reduce((sum, fn) => sum + fn.ns("self"), 0);
		this.binsPerOctave = data.functions.bins_per_octave;
	}

	/** @param {Callee} callee */
	of(callee) {
		return this.all[callee >> 1];
	}

	/** @param {Fn} fn @returns {Fact[]} */
	sums(fn) {
		const marks = fn.marks.replace(`(${fn.source})`, "").trim();
		return [
			["Calls", `${callCount(fn.calls, fn.isMuted)} ${marks}`.trim()],
			["Total", `${fn.figure("total")} · ${percent(fn.ns("total"), this.selfNs)}`],
			["Self", `${fn.figure("self")} · ${percent(fn.ns("self"), this.selfNs)}`],
		];
	}

	/** @param {Fn} fn @returns {Subject} */
	subject(fn) {
		return { ...fn.about("Function"), brief: `self ${fn.figure("self")}`, facts: [] };
	}
}
