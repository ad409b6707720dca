// The timeline's scale, and above it where the range lies in the whole trace.
import { instant } from "view/format.js";
import { palette } from "view/palette.js";

/** @import { Viewport } from "view/viewport.js" */

export const RULER_HEIGHT = 26;
const LEAST_SPACING = 110;

/** Round times, 1, 2 or 5 times a power of ten apart. @param {Viewport} viewport */
function ticksOf(viewport) {
	const least = Math.max(LEAST_SPACING / viewport.pixelsPerNs, 1);
	const power = 10 ** Math.floor(Math.log10(least));
	const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
	const first = Math.ceil(viewport.from / step);
	const length = Math.floor(viewport.until / step) - first + 1;
	return { step, times: Array.from({ length }, (_, i) => (first + i) * step) };
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport */
export function paintGrid(pen, viewport) {
	pen.fillStyle = palette.panel;
	for (const time of ticksOf(viewport).times)
		pen.fillRect(Math.floor(viewport.x(time)), 0, 1, viewport.height);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport */
export function paintRuler(pen, viewport) {
	const { whole, width } = viewport;
	pen.fillStyle = palette.paper;
	pen.fillRect(0, 0, width, RULER_HEIGHT);
	pen.fillStyle = palette.line;
	pen.fillRect(0, RULER_HEIGHT - 1, width, 1);
	pen.font = "11px system-ui, sans-serif";
	pen.fillStyle = palette.faint;
	const { step, times } = ticksOf(viewport);
	for (const time of times) {
		const x = Math.floor(viewport.x(time));
		pen.fillRect(x, RULER_HEIGHT - 8, 1, 7);
		pen.fillText(time ? instant(time, step) : "0", x + 4, RULER_HEIGHT - 8);
	}
	if (viewport.isWhole) return;
	const scale = (width - 4) / (whole.until - whole.from);
	pen.fillStyle = palette.accent;
	pen.fillRect((viewport.from - whole.from) * scale, 0, viewport.length * scale + 4, 3);
}
