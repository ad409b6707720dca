// A sortable table of any length. Only the rows on screen are in the document.
import { button, element, onKeys } from "view/dom.js";
import { count, counted, percent } from "view/format.js";

/** @import { Host, Subject, View } from "view/contracts.js" */
/** @import { Search } from "view/search.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width
 * @property {(row: Row) => HTMLElement} cell
 * @property {(row: Row) => number | string} [key] Numbers sort greatest first.
 */

/**
 * @template Row
 * @typedef {object} Content
 * @property {string} noun
 * @property {Row[]} rows In the order that settles ties.
 * @property {Column<Row>[]} columns
 * @property {string} sortedBy
 * @property {(row: Row, search: Search) => boolean} matches
 * @property {(row: Row) => Subject} subject
 * @property {(subject: Subject) => Row | undefined} locate
 * @property {(rows: Row[]) => string[]} footnotes
 */

const ROW_HEIGHT = 26;
const HEAD_HEIGHT = 32;

/**
 * A percentage over a bar of that length.
 * @param {number} part
 * @param {number} whole
 */
export const shareCell = (part, whole) =>
	element(
		"div",
		{ class: "share", style: `--share: ${percent(part, whole)}` },
		percent(part, whole),
	);

/** @template Row @implements {View} */
export class Table {
	/** @type {Row | undefined} */
	#selection;
	/** @type {Search | null} */
	#search = null;
	/** @type {Row[]} */
	#sorted = [];
	/** @type {Row[]} */
	#shown = [];
	/**
	 * The rows in the document, which stay for as long as they are on screen.
	 * @type {Map<Row, HTMLElement>}
	 */
	#drawn = new Map();

	/** @param {Host} host @param {Content<Row>} content */
	constructor(host, content) {
		this.host = host;
		this.content = content;
		this.heads = content.columns.map(({ title, key }, i) =>
			element(
				"div",
				{ role: "columnheader" },
				key ? button({}, () => this.#sort(i), title) : title,
			),
		);
		this.body = element("div", { class: "rows", role: "rowgroup" });
		const style = `--columns: ${content.columns.map((column) => column.width).join(" ")}`;
		const head = element("div", { class: "row", role: "row" }, ...this.heads);
		const attributes = {
			class: "grid",
			role: "grid",
			tabindex: "0",
			"aria-label": `${content.noun}s`,
		};
		this.grid = element("div", { ...attributes, style }, head, this.body);
		this.footer = element("div", { class: "bar bottom" });
		this.element = element("section", {}, this.grid, this.footer);

		this.grid.addEventListener("scroll", () => this.refresh());
		new ResizeObserver(() => this.refresh()).observe(this.grid);
		const page = () => Math.floor((this.grid.clientHeight - HEAD_HEIGHT) / ROW_HEIGHT);
		onKeys(this.element, {
			ArrowDown: () => this.#move(1),
			ArrowUp: () => this.#move(-1),
			PageDown: () => this.#move(page()),
			PageUp: () => this.#move(-page()),
			Home: () => this.#move(-Infinity),
			End: () => this.#move(Infinity),
			Enter: () => this.#selection && host.go(content.subject(this.#selection)),
		});
		this.#sort(content.columns.findIndex(({ title }) => title === content.sortedBy));
	}

	/** By the same column again, it turns the order round. @param {number} column */
	#sort(column) {
		const { rows, columns } = this.content;
		const keys = rows.map((row) => columns[column].key?.(row) ?? 0);
		const before = this.heads[column].getAttribute("aria-sort");
		const ascends = before ? before === "descending" : typeof keys[0] === "string";
		for (const head of this.heads) head.removeAttribute("aria-sort");
		this.heads[column].setAttribute("aria-sort", ascends ? "ascending" : "descending");
		const sign = ascends ? 1 : -1;
		this.#sorted = [...keys.keys()]
			.sort((a, b) => sign * (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])))
			.map((i) => rows[i]);
		this.#filter();
	}

	#filter() {
		const search = this.#search;
		this.#shown = this.#sorted.filter(
			(row) => !search || row === this.#selection || this.content.matches(row, search),
		);
		this.grid.setAttribute("aria-rowcount", String(this.#shown.length + 1));
		this.body.style.height = `${this.#shown.length * ROW_HEIGHT}px`;
		const notes = [
			counted(this.#shown.length, this.content.noun),
			...this.content.footnotes(this.#shown),
		];
		this.footer.replaceChildren(...notes.map((note) => element("span", {}, note)));
		this.grid.scrollTop = 0;
		this.refresh();
	}

	/** @param {Row} row */
	#draw(row) {
		const cells = this.content.columns.map((column) => column.cell(row));
		for (const cell of cells) cell.setAttribute("role", "gridcell");
		const line = element("div", { class: "row", role: "row" }, ...cells);
		line.addEventListener("click", () => this.#select(row));
		line.addEventListener("dblclick", () => this.host.go(this.content.subject(row)));
		return line;
	}

	refresh() {
		const first = Math.floor(this.grid.scrollTop / ROW_HEIGHT);
		const rows = this.#shown.slice(
			first,
			first + Math.ceil(this.grid.clientHeight / ROW_HEIGHT),
		);
		const lines = rows.map((row) => this.#drawn.get(row) ?? this.#draw(row));
		this.#drawn = new Map(rows.map((row, i) => [row, lines[i]]));
		lines.forEach((line, i) => {
			line.setAttribute("aria-rowindex", String(first + i + 2));
			line.setAttribute("aria-selected", String(rows[i] === this.#selection));
		});
		this.body.style.paddingTop = `${first * ROW_HEIGHT}px`;
		const old = this.body.children;
		if (old.length !== lines.length || lines.some((line, i) => line !== old[i]))
			this.body.replaceChildren(...lines);
	}

	/** @param {Row} row */
	#select(row) {
		this.#selection = row;
		if (!this.#shown.includes(row)) this.#filter();
		const top = this.#shown.indexOf(row) * ROW_HEIGHT;
		const lowest = top + ROW_HEIGHT + HEAD_HEIGHT - this.grid.clientHeight;
		this.grid.scrollTop = Math.min(Math.max(this.grid.scrollTop, lowest), top);
		this.refresh();
		this.host.selected(this.content.subject(row));
	}

	/** @param {number} step */
	#move(step) {
		const at = this.#selection ? this.#shown.indexOf(this.#selection) : -1;
		const row = this.#shown[Math.min(Math.max(at + step, 0), this.#shown.length - 1)];
		if (row) this.#select(row);
	}

	focus() {
		this.grid.focus();
	}

	/** @param {Subject} subject */
	has(subject) {
		return this.content.locate(subject) !== undefined;
	}

	/** @param {Subject} subject */
	show(subject) {
		const row = this.content.locate(subject);
		if (row) this.#select(row);
	}

	deselect() {
		this.#selection = undefined;
		this.refresh();
	}

	/** @param {Search | null} search */
	search(search) {
		if (search !== this.#search) {
			this.#search = search;
			if (search && this.#selection && !this.content.matches(this.#selection, search))
				this.#selection = undefined;
			this.#filter();
		}
		return search
			? `${count(this.#shown.length)} of ${counted(this.#sorted.length, this.content.noun)}`
			: "";
	}

	/** @param {1 | -1} step */
	nextMatch(step) {
		this.#move(step);
	}
}
