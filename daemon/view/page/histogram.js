// Draws how long a function's calls took, on a logarithmic scale of time.
import { element } from "view/dom.js";
import { counted, duration, instant } from "view/format.js";

/** @import { Fn } from "view/functions.js" */

const SVG = "http://www.w3.org/2000/svg";
const HEIGHT = 100;

/** The bins from `first` to `last`, and where times lie among them. */
export class BinScale {
	/**
	 * Wide enough for all the functions.
	 * @param {Fn[]} functions
	 * @param {number} perOctave
	 * @param {number} mostBars
	 */
	constructor(functions, perOctave, mostBars) {
		this.perOctave = perOctave;
		this.first = Infinity;
		this.last = 0;
		for (const { histogram } of functions) {
			this.first = Math.min(this.first, histogram[0] ?? Infinity);
			this.last = Math.max(this.last, histogram.at(-2) ?? 0);
		}
		// At least a power of ten, so that the axis has a label.
		const lacking = Math.max(6 * perOctave - (this.last - this.first), 0);
		this.first = Math.max(Math.min(this.first, this.last) - (lacking >> 1), 0);
		this.last = Math.max(this.last + 1, this.first + 6 * perOctave);
		this.binsPerBar = Math.ceil((this.last - this.first + 1) / mostBars);
		this.count = Math.ceil((this.last - this.first + 1) / this.binsPerBar) * this.binsPerBar;
	}

	/** @param {number} bin */
	startOf(bin) {
		return bin ? 2 ** ((bin - 1) / this.perOctave) : 0;
	}

	/** From 0 to 1. @param {number} ns */
	placeOf(ns) {
		return (1 + this.perOctave * Math.log2(ns) - this.first) / this.count;
	}

	/** Labels at powers of ten. */
	axis() {
		const powers = Array.from({ length: 16 }, (_, power) => 10 ** power);
		const inside = powers.filter((ns) => this.placeOf(ns) >= 0 && this.placeOf(ns) < 0.87);
		const labels = inside
			.filter((_, i) => i % Math.ceil(inside.length / 5) === 0)
			.map((ns) =>
				element("span", { style: `left: ${100 * this.placeOf(ns)}%` }, instant(ns, ns)),
			);
		return element("div", { class: "axis" }, ...labels);
	}
}

/**
 * A bar's height is the root of its calls, so that one slow call among many still shows.
 * @param {Fn} fn
 * @param {BinScale} scale
 */
export function histogram({ histogram: pairs, family }, scale) {
	const svg = document.createElementNS(SVG, "svg");
	svg.setAttribute("viewBox", `${scale.first} 0 ${scale.count} ${HEIGHT}`);
	svg.setAttribute("preserveAspectRatio", "none");
	svg.setAttribute("class", family);
	svg.setAttribute("role", "img");
	svg.setAttribute("aria-label", "Histogram of the lengths of its calls");
	/** @type {Map<number, number>} */
	const bars = new Map();
	for (let i = 0; i < pairs.length; i += 2) {
		const bin = pairs[i] - ((pairs[i] - scale.first) % scale.binsPerBar);
		bars.set(bin, (bars.get(bin) ?? 0) + pairs[i + 1]);
	}
	const most = Math.max(...bars.values());
	const width = 0.85 * scale.binsPerBar;
	for (const [bin, calls] of bars) {
		const height = HEIGHT * (0.08 + 0.92 * Math.sqrt(calls / most));
		const bar = svg.appendChild(document.createElementNS(SVG, "rect"));
		for (const [name, value] of Object.entries({ x: bin, y: HEIGHT - height, width, height }))
			bar.setAttribute(name, String(value));
		const range = [bin, bin + scale.binsPerBar]
			.map((edge) => duration(scale.startOf(edge)))
			.join(" to ");
		bar.appendChild(document.createElementNS(SVG, "title")).append(
			`${counted(calls, "call")}, ${range}`,
		);
	}
	return svg;
}
