// Which part of a chart is on screen: its range across, and its lanes down.
import { bisect, distance, nearest, rowCount, rowOf } from "view/spans.js";

/** @import { Lane, Place } from "view/contracts.js" */

export const ROW_HEIGHT = 19;
export const HEADING_HEIGHT = 24;
const LANE_PADDING = 6;
const MARGIN = 8;
const NARROWEST_NS = 10;
/** How near to a thin span a pointer must come. */
const SLACK_PIXELS = 3;
/** Of more lanes than this, only those that reach into the range are shown. */
const FEW_LANES = 12;

/**
 * @typedef {{lane: Lane, number: number, rows: number, top: number,
 *   rowsTop: number, bottom: number}} Band
 */

export class Viewport {
	width = 1;
	height = 1;
	scrollTop = 0;
	contentHeight = 0;

	/**
	 * @param {Lane[]} lanes
	 * @param {{from: number, until: number}} whole
	 * @param {number} rulerHeight
	 */
	constructor(lanes, whole, rulerHeight) {
		this.whole = whole;
		this.from = whole.from;
		this.until = whole.until;
		this.rulerHeight = rulerHeight;
		/** @type {Band[]} */
		this.allBands = lanes.map((lane, number) => {
			const rows = Math.min(lane.foldedRows, rowCount(lane.spans));
			return { lane, number, rows, top: 0, rowsTop: 0, bottom: 0 };
		});
		/** Those that are shown. */
		this.bands = this.allBands;
		this.#stack();
	}

	#stack() {
		let y = this.rulerHeight;
		for (const band of this.bands) {
			band.top = y;
			band.rowsTop = y + (band.lane.title ? HEADING_HEIGHT : LANE_PADDING) + 2;
			band.bottom = y = band.rowsTop + (band.rows && band.rows * ROW_HEIGHT + LANE_PADDING);
		}
		this.contentHeight = y;
	}

	/** @param {Band} band */
	#reachesRange({ lane: { spans } }) {
		const { start, end, rows, parent } = spans;
		// A call lies within its caller, but a process can outlive its parent.
		const outer = parent ? rows.slice(0, 2) : rows;
		return outer.some(
			(first, row) =>
				row + 1 < outer.length &&
				start[first] <= this.until &&
				end[outer[row + 1] - 1] >= this.from,
		);
	}

	/** The first lane on screen stays where it is, or the next takes its place. */
	#chooseBands() {
		const top = this.bands[this.bandAt(this.rulerHeight)];
		const offset = top ? this.scrollTop - top.top : -this.rulerHeight;
		this.bands = this.allBands.filter((band) => this.isWhole || this.#reachesRange(band));
		this.#stack();
		const next =
			this.bands.find((band) => band.number >= (top?.number ?? 0)) ?? this.bands.at(-1);
		if (next) this.scrollTop = next.top + (next === top ? offset : -this.rulerHeight);
	}

	get length() {
		return this.until - this.from;
	}

	get isWhole() {
		return this.length >= this.whole.until - this.whole.from;
	}

	get pixelsPerNs() {
		return Math.max(this.width - 2 * MARGIN, 1) / this.length;
	}

	/** @param {number} time */
	x(time) {
		return MARGIN + (time - this.from) * this.pixelsPerNs;
	}

	/** @param {number} x */
	timeAt(x) {
		return this.from + (x - MARGIN) / this.pixelsPerNs;
	}

	/** @param {number} from @param {number} until */
	setRange(from, until) {
		const { whole } = this;
		const length = Math.min(Math.max(until - from, NARROWEST_NS), whole.until - whole.from);
		this.from = Math.max(
			Math.min((from + until - length) / 2, whole.until - length),
			whole.from,
		);
		this.until = this.from + length;
		if (this.allBands.length > FEW_LANES) this.#chooseBands();
	}

	/** @param {number} factor Above 1 zooms in. @param {number} pivot The time that stays put. */
	zoom(factor, pivot) {
		const scale = Math.max(1 / factor, NARROWEST_NS / this.length);
		this.setRange(pivot - (pivot - this.from) * scale, pivot + (this.until - pivot) * scale);
	}

	/** @param {number} ns */
	pan(ns) {
		this.setRange(this.from + ns, this.until + ns);
	}

	/** The middle of the part of it that is in the range. @param {Place} place */
	middleOf({ lane: { spans }, span }) {
		/** @param {number} time */
		const clamp = (time) => Math.min(Math.max(time, this.from), this.until);
		return (clamp(spans.start[span]) + clamp(spans.end[span])) / 2;
	}

	/** @param {Lane} lane */
	bandOf(lane) {
		return /** @type {Band} */ (this.allBands.find((band) => band.lane === lane));
	}

	/** The number of the band at a height on screen. @param {number} y */
	bandAt(y) {
		return bisect(0, this.bands.length, (i) => this.bands[i].bottom <= y + this.scrollTop);
	}

	/** A heading stays on screen for as long as its lane is. @param {Band} band */
	headingY(band) {
		const pinned = Math.max(band.top - this.scrollTop, this.rulerHeight);
		return Math.min(pinned, band.bottom - this.scrollTop - HEADING_HEIGHT);
	}

	/** @param {number} y */
	headingAt(y) {
		const band = this.bands[this.bandAt(y)];
		const isOn =
			band?.lane.title && y >= this.rulerHeight && y < this.headingY(band) + HEADING_HEIGHT;
		return isOn ? band : null;
	}

	/** @param {number} x @param {number} y @returns {Place | null} */
	placeAt(x, y) {
		const band = this.bands[this.bandAt(y)];
		if (!band || y < this.rulerHeight || this.headingAt(y)) return null;
		const row = Math.floor((y + this.scrollTop - band.rowsTop) / ROW_HEIGHT);
		if (row < 0 || row >= band.rows) return null;
		const { lane } = band;
		const span = nearest(lane.spans, row, this.timeAt(x));
		const pixels = distance(lane.spans, span, this.timeAt(x)) * this.pixelsPerNs;
		return pixels <= SLACK_PIXELS ? { lane, span } : null;
	}

	/** @param {Band} band */
	toggle(band) {
		const all = rowCount(band.lane.spans);
		const folded = band.lane.foldedRows < all ? band.lane.foldedRows : Math.min(all, 1);
		band.rows = band.rows < all ? all : folded;
		this.#stack();
		this.scrollTop = Math.min(this.scrollTop, band.top - this.rulerHeight);
	}

	/** Unfolds, scrolls and pans as far as it takes to see it. @param {Place} place */
	reveal({ lane, span }) {
		const [start, end] = [lane.spans.start[span], lane.spans.end[span]];
		const inset = Math.min(end - start, this.length / 2) + this.length / 20;
		if (start >= this.until) this.pan(start + inset - this.until);
		else if (end <= this.from) this.pan(end - inset - this.from);

		const band = this.bandOf(lane);
		const row = rowOf(lane.spans, span);
		if (row >= band.rows) this.toggle(band);
		const top = band.rowsTop + row * ROW_HEIGHT;
		const lowest = top + 4 * ROW_HEIGHT - this.height;
		const highest = top - this.rulerHeight - HEADING_HEIGHT - ROW_HEIGHT;
		// After a jump it goes in the middle, where its callers and callees both show.
		if (this.scrollTop < lowest - 2 * ROW_HEIGHT || this.scrollTop > highest + 2 * ROW_HEIGHT)
			this.scrollTop = (lowest + highest) / 2;
		this.scrollTop = Math.min(Math.max(this.scrollTop, lowest), highest);
	}
}
