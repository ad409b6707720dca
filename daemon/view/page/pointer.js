// What a mouse or a finger does to a chart.
import { element, swatch } from "view/dom.js";

/** @import { Chart } from "view/chart.js" */

/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4;
const WHEEL_PIXELS_PER_DOUBLING = 120;

/**
 * @param {HTMLElement} tip
 * @param {import("view/contracts.js").Subject} subject
 * @param {MouseEvent} event
 */
function showTip(tip, subject, event) {
	tip.replaceChildren(
		element("div", { class: "faint" }, subject.brief),
		swatch(subject.family),
		element("code", {}, subject.title),
	);
	tip.hidden = false;
	const isLow = event.clientY + tip.offsetHeight + 24 > innerHeight;
	const left = Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8);
	tip.style.left = `${Math.max(left, 0)}px`;
	tip.style.top = `${event.clientY + (isLow ? -tip.offsetHeight - 8 : 18)}px`;
}

/** @param {Chart} chart */
export function followPointer(chart) {
	const { canvas, viewport } = chart;
	const tip = element("div", { class: "tip", hidden: "" });
	chart.element.append(tip);
	/**
	 * @type {{x: number, y: number, time: number, scrollTop: number,
	 *   sweeps: boolean, moved: boolean} | null}
	 */
	let press = null;

	/** @param {PointerEvent} event */
	function hover(event) {
		const place = viewport.placeAt(event.offsetX, event.offsetY);
		const isOnRuler = event.offsetY < viewport.rulerHeight;
		const isActive = place || viewport.headingAt(event.offsetY);
		canvas.style.cursor = isOnRuler ? "col-resize" : isActive ? "pointer" : "default";
		if (place) showTip(tip, place.lane.subject(place.span), event);
		else tip.hidden = true;
	}

	/** @param {PointerEvent} event */
	function click({ offsetX, offsetY }) {
		const band = viewport.headingAt(offsetY);
		const place = viewport.placeAt(offsetX, offsetY);
		if (band) viewport.toggle(band);
		else if (place) chart.select(place);
	}

	canvas.addEventListener("pointerdown", (event) => {
		if (event.button) return;
		const { offsetX: x, offsetY: y } = event;
		const sweeps = event.shiftKey || y < viewport.rulerHeight;
		press = {
			x,
			y,
			time: viewport.timeAt(x),
			scrollTop: viewport.scrollTop,
			sweeps,
			moved: false,
		};
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", (event) => {
		if (!press) return hover(event);
		const { offsetX: x, offsetY: y } = event;
		press.moved ||= Math.hypot(x - press.x, y - press.y) >= CLICK_PIXELS;
		if (!press.moved) return;
		tip.hidden = true;
		if (press.sweeps) {
			chart.sweep = [Math.min(press.x, x), Math.max(press.x, x)];
		} else {
			viewport.pan(press.time - viewport.timeAt(x));
			viewport.scrollTop = press.scrollTop + press.y - y;
		}
		chart.update();
	});
	canvas.addEventListener("pointerup", (event) => {
		if (chart.sweep)
			viewport.setRange(viewport.timeAt(chart.sweep[0]), viewport.timeAt(chart.sweep[1]));
		else if (press && !press.moved) click(event);
	});
	canvas.addEventListener("lostpointercapture", () => {
		press = chart.sweep = null;
		chart.update();
	});
	canvas.addEventListener("dblclick", (event) => {
		if (!viewport.headingAt(event.offsetY))
			chart.zoomTo(viewport.placeAt(event.offsetX, event.offsetY));
	});
	canvas.addEventListener(
		"wheel",
		(event) => {
			const across = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
			if (event.ctrlKey || event.metaKey)
				viewport.zoom(
					2 ** (-event.deltaY / WHEEL_PIXELS_PER_DOUBLING),
					viewport.timeAt(event.offsetX),
				);
			else if (Math.abs(across) >= Math.abs(event.deltaY))
				viewport.pan(across / viewport.pixelsPerNs);
			else return;
			event.preventDefault();
			chart.update();
		},
		{ passive: false },
	);
	for (const type of ["pointerleave", "wheel", "keydown", "focusout", "dblclick"])
		chart.scroller.addEventListener(type, () => (tip.hidden = true), {
			capture: true,
			passive: true,
		});
}
