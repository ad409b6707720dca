// Figures and names, written as the text commands write them.
import { isPartial, nsOf } from "view/data.js";

const UNITS = ["ns", "us", "ms", "s"];
const grouped = new Intl.NumberFormat("en-US");

export const ESTIMATE_LEGEND = "~ is smaller than the error of taking out the tracer's own cost.";

/** @param {number} number */
export const count = (number) => grouped.format(number);

/** @param {number} number @param {string} one @param {string} [many] */
export const counted = (number, one, many = `${one}s`) =>
	`${count(number)} ${number === 1 ? one : many}`;

/** @param {number} calls @param {boolean} isMuted */
export const callCount = (calls, isMuted) => (isMuted ? ">" : "") + count(calls);

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/** Three significant digits. @param {number} ns */
export function duration(ns) {
	let unit = 0;
	for (; ns >= 999.5 && unit < UNITS.length - 1; unit++) ns /= 1000;
	const decimals = unit ? Number(ns < 9.995) + Number(ns < 99.95) : 0;
	const scaled = ns * 10 ** decimals;
	// A half goes to the even neighbour, as in C.
	const digits = scaled % 1 === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
	return `${(digits / 10 ** decimals).toFixed(decimals)} ${UNITS[unit]}`;
}

/** @param {import("view/data.js").Estimate} figure */
export function estimate(figure) {
	const [ns, isBelowError] = [nsOf(figure), figure % 2];
	if (isPartial(figure)) return isBelowError || !ns ? "-" : `>${duration(ns)}`;
	return (isBelowError ? "~" : "") + duration(ns);
}

/**
 * With the digits that tell it from one `step` later.
 * @param {number} ns
 * @param {number} step
 */
export function instant(ns, step) {
	const unit = Math.min(Math.floor(Math.log10(Math.max(ns, 1)) / 3), UNITS.length - 1);
	const decimals = Math.max(3 * unit - Math.floor(Math.log10(Math.max(step, 1))), 0);
	return `${(ns / 1000 ** unit).toFixed(decimals)} ${UNITS[unit]}`;
}

const UNPRINTABLE = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Control characters and marks that reorder text become \xNN. @param {string} text */
export const printable = (text) =>
	text.replace(UNPRINTABLE, (character) =>
		[...new TextEncoder().encode(character)]
			.map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`)
			.join(""),
	);

/** @param {string} word */
const quoted = (word) =>
	/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** As a shell would read it. @param {string[]} words */
export const commandLine = (words) => printable(words.map(quoted).join(" "));

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** The options that ask for a filter. @param {import("view/data.js").Filter} filter */
export function filterOptions(filter) {
	/** @param {number} ns */
	const time = (ns) => (ns ? [instant(ns, 1).replace(/\.0+ |(\.\d*?[1-9])0* | /, "$1")] : []);
	/** @type {Record<string, (string | number)[]>} */
	const values = {
		only: filter.only,
		skip: filter.skip,
		pid: filter.pids,
		tid: filter.tids,
		"longer-than": time(filter.longer_than_ns),
		depth: filter.depth ? [filter.depth] : [],
		from: time(filter.from_ns),
		until: time(filter.until_ns),
	};
	const options = Object.entries(values).flatMap(([name, each]) =>
		each.flatMap((value) => [`--${name}`, String(value)]),
	);
	return filter.no_inlined ? ["--no-inlined", ...options] : options;
}
