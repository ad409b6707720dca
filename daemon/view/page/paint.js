// Draws a chart's lanes. The work follows the pixels on screen, and not the number of spans.
import { counted } from "view/format.js";
import { baseTone, palette } from "view/palette.js";
import { paintGrid, paintRuler } from "view/ruler.js";
import { bisect, firstReaching, rowCount, rowOf } from "view/spans.js";
import { HEADING_HEIGHT, ROW_HEIGHT } from "view/viewport.js";

/** @import { Lane, Place } from "view/contracts.js" */
/** @import { Band, Viewport } from "view/viewport.js" */

/**
 * @typedef {object} Scene
 * @property {Viewport} viewport
 * @property {Place | null} selection
 * @property {import("view/search.js").Search | null} query
 * @property {[number, number] | null} sweep A range that is being dragged out, in pixels.
 */

const BAR_HEIGHT = ROW_HEIGHT - 1;
const PADDING = 4;
const LEAST_LABEL = 4;
/** Spans below this many pixels run together, in their family's colour. */
const THIN = 2;
/** Such a run is paler than a bar, so that it is not taken for one long span. */
const RUN_ALPHA = 0.6;

class Painter {
	/** @param {CanvasRenderingContext2D} pen @param {Scene} scene */
	constructor(pen, { viewport, selection, query }) {
		this.pen = pen;
		this.viewport = viewport;
		this.query = query;
		this.kin = selection?.lane.kin(selection.span) ?? 0;
		this.kinTone = selection?.lane.tone(selection.span);
		this.labelFont = pen.font = `11px ${palette.mono}`;
		this.letterWidth = pen.measureText("m").width;
	}

	/**
	 * The fills for the spans from `first` up to `last`.
	 * @param {Lane} lane
	 * @param {number} first
	 * @param {number} last
	 */
	fillsOf(lane, first, last) {
		if (!this.query) {
			const isKin =
				this.kin && lane.kin(first) === this.kin && lane.tone(first) === this.kinTone;
			return isKin ? palette.lit : palette.plain;
		}
		for (let span = first; span < last; span++) {
			if (lane.matches(span, this.query)) return palette.lit;
		}
		return palette.dim;
	}

	/**
	 * @param {Lane} lane
	 * @param {number} span
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 */
	bar(lane, span, x, y, width) {
		const { pen } = this;
		const fills = this.fillsOf(lane, span, span + 1);
		pen.fillStyle = fills[lane.tone(span)];
		pen.fillRect(x, y, width - (width > 3 ? 1 : 0), BAR_HEIGHT);
		const room = Math.floor((width - 2 * PADDING) / this.letterWidth);
		if (room < LEAST_LABEL) return;
		const label = lane.label(span, room);
		pen.fillStyle = fills === palette.dim ? palette.faint : palette.onBar;
		const fitted =
			label.length > room ? `${label.replace(/^…/, "").slice(0, room - 1)}…` : label;
		pen.fillText(fitted, x + PADDING, y + 13, width - PADDING);
		const figure = lane.figure(span);
		if (label.length + 2 + figure.length > room) return;
		pen.globalAlpha = 0.72;
		pen.fillText(figure, x + PADDING + pen.measureText(`${label}  `).width, y + 13);
		pen.globalAlpha = 1;
	}

	/** @param {Lane} lane @param {number} row @param {number} y */
	row(lane, row, y) {
		const { pen, viewport } = this;
		const { start, end, rows } = lane.spans;
		const last = rows[row + 1];
		let run = { fill: "", left: 0, right: 0 };
		const endRun = () => {
			pen.fillStyle = run.fill;
			pen.globalAlpha = this.query ? 1 : RUN_ALPHA;
			pen.fillRect(run.left, y, run.right - run.left, BAR_HEIGHT);
			pen.globalAlpha = 1;
		};
		for (let span = firstReaching(lane.spans, row, viewport.timeAt(0)); span < last; ) {
			const left = Math.max(Math.floor(viewport.x(start[span])), 0);
			const right = Math.min(Math.floor(viewport.x(end[span])), viewport.width + 1);
			if (left > viewport.width) break;
			if (right - left >= THIN) {
				this.bar(lane, span++, left, y, right - left);
				continue;
			}
			const edge = viewport.timeAt(left + 1);
			const next = bisect(span + 1, last, (other) => end[other] < edge);
			const fills = this.fillsOf(lane, span, next);
			const pixels = (end[next - 1] - start[span]) * viewport.pixelsPerNs;
			if (pixels < (lane.leastPixels ?? 0) && fills !== palette.lit) {
				span = next;
				continue;
			}
			const fill = fills[baseTone(lane.tone(span))];
			if (fill !== run.fill || left > run.right) {
				endRun();
				run = { fill, left, right };
			}
			run.right = Math.max(Math.ceil(viewport.x(end[next - 1])), left + 1);
			span = next;
		}
		endRun();
	}

	/** @param {Band} band */
	rows(band) {
		const top = band.rowsTop - this.viewport.scrollTop;
		const last = Math.min(band.rows, (this.viewport.height - top) / ROW_HEIGHT);
		this.pen.font = this.labelFont;
		for (let row = Math.max(Math.floor(-top / ROW_HEIGHT), 0); row < last; row++)
			this.row(band.lane, row, top + row * ROW_HEIGHT);
	}

	/** @param {Band} band */
	heading(band) {
		const { pen, viewport } = this;
		const y = viewport.headingY(band);
		const hidden = rowCount(band.lane.spans) - band.rows;
		pen.fillStyle = palette.panel;
		pen.fillRect(0, y, viewport.width, HEADING_HEIGHT);
		pen.fillStyle = palette.line;
		pen.fillRect(0, y - 1, viewport.width, 1);
		pen.font = "600 12px system-ui, sans-serif";
		pen.fillStyle = palette.ink;
		if (band.rows + hidden > 1) pen.fillText(hidden ? "▸" : "▾", 10, y + 16);
		pen.fillText(band.lane.title, 24, y + 16);
		const x = 34 + pen.measureText(band.lane.title).width;
		pen.font = "12px system-ui, sans-serif";
		pen.fillStyle = palette.faint;
		const folded = hidden ? ` · ${counted(hidden, "more row")}` : "";
		pen.fillText(band.lane.note + folded, x, y + 16);
	}

	/** @param {Place} place */
	outline({ lane, span }) {
		const { pen, viewport } = this;
		const band = viewport.bandOf(lane);
		const row = rowOf(lane.spans, span);
		const left = Math.max(Math.floor(viewport.x(lane.spans.start[span])), -4);
		const right = Math.min(Math.floor(viewport.x(lane.spans.end[span])), viewport.width + 4);
		if (row >= band.rows || right < left || !viewport.bands.includes(band)) return;
		const y = band.rowsTop + row * ROW_HEIGHT - viewport.scrollTop;
		pen.strokeStyle = palette.ink;
		pen.lineWidth = 2;
		pen.strokeRect(left, y, Math.max(right - left - 1, 2), BAR_HEIGHT);
	}
}

/** @param {HTMLCanvasElement} canvas @param {Scene} scene */
export function paint(canvas, scene) {
	const { viewport, selection, sweep } = scene;
	canvas.width = Math.round(viewport.width * devicePixelRatio);
	canvas.height = Math.round(viewport.height * devicePixelRatio);
	canvas.style.width = `${viewport.width}px`;
	canvas.style.height = `${viewport.height}px`;
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.fillStyle = palette.paper;
	pen.fillRect(0, 0, viewport.width, viewport.height);

	if (viewport.rulerHeight) paintGrid(pen, viewport);
	const painter = new Painter(pen, scene);
	const bands = viewport.bands.slice(viewport.bandAt(0), viewport.bandAt(viewport.height) + 1);
	for (const band of bands) painter.rows(band);
	if (selection) painter.outline(selection);
	for (const band of bands) if (band.lane.title) painter.heading(band);
	if (viewport.rulerHeight) paintRuler(pen, viewport);
	if (!sweep) return;
	pen.globalAlpha = 0.2;
	pen.fillStyle = palette.accent;
	pen.fillRect(sweep[0], 0, sweep[1] - sweep[0], viewport.height);
}
