// Lanes of spans that can be zoomed, searched and selected: the flame graph, or the timeline.
import { button, element, onKeys, swatch } from "view/dom.js";
import { above, below, beside, firstPlace, inNextLane, matchesOf } from "view/moves.js";
import { paint } from "view/paint.js";
import { familyName } from "view/palette.js";
import { followPointer } from "view/pointer.js";
import { lengthOf } from "view/spans.js";

/** @import { Host, Place, Subject, View } from "view/contracts.js" */
/** @import { Search } from "view/search.js" */
/** @import { Viewport } from "view/viewport.js" */

/**
 * @typedef {object} Content
 * @property {string} name
 * @property {Viewport} viewport
 * @property {import("view/palette.js").Family[]} families For the legend.
 * @property {number} margin Left on each side of a span that is zoomed to, as a part of its length.
 * @property {(subject: Subject) => Place | null} locate
 * @property {(search: Search, matches: number) => string} describeMatches
 * @property {() => string} describeRange
 * @property {() => (Node | string)[]} footnotes
 */

const ZOOM_STEP = 1.6;
/** A span that one is sent to is zoomed to if it is narrower than this. */
const READABLE_PIXELS = 60;

/** @implements {View} */
export class Chart {
	/** @type {Place | null} */
	selection = null;
	/** @type {Search | null} */
	query = null;
	/** @type {[number, number] | null} */
	sweep = null;
	/** @type {Place[]} */
	#matches = [];
	/** The match that was last gone to. Until then they are not sorted. @type {number | null} */
	#match = null;
	#frame = 0;

	/** @param {Host} host @param {Content} content */
	constructor(host, content) {
		this.host = host;
		this.content = content;
		this.viewport = content.viewport;
		this.canvas = element("canvas");
		this.spacer = element("div", {}, this.canvas);
		const label = `${content.name}. The arrow keys select, and Enter zooms.`;
		const attributes = {
			class: "scroller",
			tabindex: "0",
			role: "application",
			"aria-label": label,
		};
		this.scroller = element("div", attributes, this.spacer);
		this.range = element("span", { class: "range" });
		this.footer = element("div", { class: "bar bottom" });
		this.element = element("section", {}, this.#toolbar(), this.scroller, this.footer);

		new ResizeObserver(() => this.refresh()).observe(this.scroller);
		this.scroller.addEventListener("scroll", () => {
			if (this.element.hidden || this.viewport.scrollTop === this.scroller.scrollTop) return;
			this.viewport.scrollTop = this.scroller.scrollTop;
			this.update();
		});
		followPointer(this);
		this.#followKeys();
	}

	#toolbar() {
		const legend = this.content.families.map((family) =>
			element("span", {}, swatch(family), familyName(family)),
		);
		return element(
			"div",
			{ class: "bar top" },
			button({ "aria-label": "Zoom out", title: "s" }, () => this.#zoom(1 / ZOOM_STEP), "−"),
			button({ "aria-label": "Zoom in", title: "w" }, () => this.#zoom(ZOOM_STEP), "+"),
			button({ title: "0" }, () => this.zoomTo(null), "All"),
			this.range,
			element("span", { class: "cut" }, "· double click or Ctrl and wheel to zoom"),
			element("span", { class: "legend" }, ...legend),
		);
	}

	#followKeys() {
		const { viewport } = this;
		/** @param {(place: Place) => Place | null} move */
		const moving = (move) => () => {
			const place = this.selection ? move(this.selection) : firstPlace(viewport);
			if (!place) return;
			viewport.reveal(place);
			this.select(place);
		};
		/** @param {number} part */
		const panning = (part) => () => {
			viewport.pan(part * viewport.length);
			this.update();
		};
		const zoomIn = () => this.#zoom(ZOOM_STEP);
		const zoomOut = () => this.#zoom(1 / ZOOM_STEP);
		onKeys(this.element, {
			ArrowLeft: moving((place) => beside(place, -1)),
			ArrowRight: moving((place) => beside(place, 1)),
			ArrowUp: moving((place) => above(viewport, place)),
			ArrowDown: moving((place) => below(viewport, place)),
			PageUp: moving((place) => inNextLane(viewport, place, -1)),
			PageDown: moving((place) => inNextLane(viewport, place, 1)),
			Enter: () => this.zoomTo(this.selection),
			0: () => this.zoomTo(null),
			w: zoomIn,
			"+": zoomIn,
			"=": zoomIn,
			s: zoomOut,
			"-": zoomOut,
			a: panning(-0.2),
			d: panning(0.2),
			x: () => {
				const place = this.selection ?? firstPlace(viewport);
				if (place?.lane.title) viewport.toggle(viewport.bandOf(place.lane));
				this.update();
			},
		});
	}

	/** @param {number} factor */
	#zoom(factor) {
		const { viewport, selection } = this;
		const middle = (viewport.from + viewport.until) / 2;
		const pivot = selection ? viewport.middleOf(selection) : middle;
		viewport.zoom(factor, pivot > viewport.from && pivot < viewport.until ? pivot : middle);
		this.update();
	}

	/** @param {Place | null} place Null for everything. */
	zoomTo(place) {
		const { viewport } = this;
		if (place) {
			const { spans } = place.lane;
			const margin = lengthOf(spans, place.span) * this.content.margin;
			viewport.setRange(spans.start[place.span] - margin, spans.end[place.span] + margin);
		} else {
			viewport.setRange(viewport.whole.from, viewport.whole.until);
		}
		this.update();
	}

	/** @param {Place} place */
	select(place) {
		this.selection = place;
		this.update();
		this.host.selected(place.lane.subject(place.span));
	}

	/** @param {Place} place */
	#goTo(place) {
		const { viewport } = this;
		const { spans } = place.lane;
		const [start, end] = [spans.start[place.span], spans.end[place.span]];
		const isReadable = (end - start) * viewport.pixelsPerNs >= READABLE_PIXELS;
		if (!isReadable || start < viewport.from || end > viewport.until)
			viewport.setRange(start - (end - start) / 2, end + (end - start) / 2);
		viewport.reveal(place);
		this.select(place);
	}

	/** Brings the page in line with the viewport. The canvas follows at the next frame. */
	update() {
		const { viewport, scroller } = this;
		this.spacer.style.height = `${Math.max(viewport.contentHeight, viewport.height)}px`;
		scroller.scrollTop = viewport.scrollTop;
		if (!this.element.hidden) viewport.scrollTop = scroller.scrollTop;
		const range = this.content.describeRange();
		// Left alone while the range stands, so that its text can be selected.
		if (range !== this.range.textContent)
			this.footer.replaceChildren(...this.content.footnotes());
		this.range.textContent = range;
		cancelAnimationFrame(this.#frame);
		this.#frame = requestAnimationFrame(() => paint(this.canvas, this));
	}

	refresh() {
		if (this.element.hidden) return;
		this.viewport.width = this.scroller.clientWidth;
		this.viewport.height = Math.floor(this.scroller.getBoundingClientRect().height);
		this.update();
	}

	focus() {
		this.scroller.focus();
	}

	/** @param {Subject} subject */
	has(subject) {
		return this.content.locate(subject) !== null;
	}

	/** @param {Subject} subject */
	show(subject) {
		const place = this.content.locate(subject);
		if (place) this.#goTo(place);
	}

	deselect() {
		this.selection = null;
		this.update();
	}

	/** @param {Search | null} search */
	search(search) {
		if (search !== this.query) {
			this.query = search;
			this.#matches = search ? matchesOf(this.viewport, search) : [];
			this.#match = null;
			this.update();
		}
		return search ? this.content.describeMatches(search, this.#matches.length) : "";
	}

	/** @param {1 | -1} step */
	nextMatch(step) {
		const matches = this.#matches;
		if (!matches.length) return;
		if (this.#match === null)
			matches.sort((a, b) => lengthOf(b.lane.spans, b.span) - lengthOf(a.lane.spans, a.span));
		this.#match =
			((this.#match ?? (step > 0 ? -1 : 0)) + step + matches.length) % matches.length;
		this.#goTo(matches[this.#match]);
	}
}
