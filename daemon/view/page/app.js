// Ties the views, the details and the search together.
import { Details } from "view/details.js";
import { button, byId, element, onKeys } from "view/dom.js";
import { Search } from "view/search.js";

/** @import { Host, Subject, View } from "view/contracts.js" */

/**
 * @typedef {object} Tab
 * @property {string} id It follows the # in the page's address.
 * @property {string} title
 * @property {string} key Shows the selection there.
 * @property {(host: Host) => View} make Called when the view is first needed.
 */

/** @implements {Host} */
export class App {
	/** @type {Map<Tab, View>} */
	#views = new Map();
	/** What each view has selected. @type {Map<Tab, Subject>} */
	#subjects = new Map();
	/** @type {Search | null} */
	#search = null;

	/**
	 * @param {Tab[]} tabs
	 * @param {import("view/calls.js").Calls} calls
	 * @param {Subject} overview
	 */
	constructor(tabs, calls, overview) {
		this.tabs = tabs;
		this.tab = tabs[0];
		this.overview = overview;
		this.functions = calls.tree.functions;
		this.details = new Details(byId("details"), this, calls);
		this.box = /** @type {HTMLInputElement} */ (byId("search"));
		this.buttons = tabs.map((tab) =>
			button({ role: "tab" }, () => this.#visit(tab), tab.title),
		);
		byId("tabs").append(...this.buttons);
		this.#followSearchBox();
		this.#followKeys();
		const openNamed = () => {
			const tab = tabs.find(({ id }) => location.hash === `#${id}`) ?? tabs[0];
			if (tab !== this.tab || !this.#views.size) this.#open(tab);
		};
		addEventListener("hashchange", openNamed);
		openNamed();
	}

	get view() {
		return this.#viewOf(this.tab);
	}

	/** @param {Tab} tab */
	#viewOf(tab) {
		let view = this.#views.get(tab);
		if (view) return view;
		this.#views.set(tab, (view = tab.make(this)));
		view.element.hidden = true;
		view.element.setAttribute("role", "tabpanel");
		view.element.setAttribute("aria-label", tab.title);
		byId("views").append(view.element);
		return view;
	}

	/** @param {Tab} tab */
	#open(tab) {
		this.tab = tab;
		const { view } = this;
		for (const other of this.#views.values()) other.element.hidden = other !== view;
		this.buttons.forEach((each, i) =>
			each.setAttribute("aria-selected", String(this.tabs[i] === tab)),
		);
		view.refresh();
		view.focus();
		this.#applySearch();
		this.#showDetails();
	}

	/**
	 * Through the address, so that the browser's Back returns.
	 * @param {Tab} tab
	 * @param {Subject} [subject]
	 */
	#visit(tab, subject) {
		if (tab !== this.tab) location.hash = tab.id;
		this.#open(tab);
		if (subject) this.view.show(subject);
	}

	/** The other views that can show it. @param {Subject} subject */
	#actionsFor(subject) {
		return this.tabs
			.filter((tab) => tab !== this.tab && this.#viewOf(tab).has(subject))
			.map((tab) => ({
				title: tab.title,
				key: tab.key,
				act: () => this.#visit(tab, subject),
			}));
	}

	#showDetails() {
		const subject = this.#subjects.get(this.tab);
		this.details.show(subject ?? this.overview, subject ? this.#actionsFor(subject) : []);
	}

	/** @param {Subject} subject */
	selected(subject) {
		this.#subjects.set(this.tab, subject);
		this.#showDetails();
		byId("spoken").replaceChildren(element("span", {}, `${subject.title}, ${subject.brief}`));
	}

	/**
	 * A call belongs in the timeline, and anything else in the first view that has it.
	 * @param {Subject} subject
	 */
	go(subject) {
		const tabs = this.tabs.filter(({ id }) => subject.call === undefined || id === "timeline");
		const tab = tabs.find((each) => this.#viewOf(each).has(subject));
		if (tab) this.#visit(tab, subject);
	}

	#applySearch() {
		byId("matches").textContent = this.view.search(this.#search);
	}

	#readSearchBox() {
		const query = this.box.value.trim();
		this.#search = query ? new Search(query, this.functions) : null;
		this.#applySearch();
	}

	#escape() {
		if (this.box.value) {
			this.box.value = "";
			this.#readSearchBox();
		} else if (document.activeElement !== this.box) {
			this.#subjects.delete(this.tab);
			this.view.deselect();
			this.#showDetails();
		}
		this.view.focus();
	}

	#followSearchBox() {
		this.box.addEventListener("input", () => this.#readSearchBox());
		const toFirstMatch = () => {
			this.view.focus();
			this.view.nextMatch(1);
		};
		onKeys(this.box, {
			Enter: toFirstMatch,
			ArrowDown: toFirstMatch,
			Escape: () => this.#escape(),
		});
	}

	#followKeys() {
		const dialog = /** @type {HTMLDialogElement} */ (byId("keys"));
		dialog.addEventListener("keydown", (event) => event.stopPropagation());
		byId("help").addEventListener("click", () => dialog.showModal());
		/** @type {Record<string, () => void>} */
		const actions = {
			"/": () => (this.box.focus(), this.box.select()),
			"?": () => dialog.showModal(),
			n: () => this.view.nextMatch(1),
			N: () => this.view.nextMatch(-1),
			Escape: () => this.#escape(),
		};
		this.tabs.forEach((tab, i) => {
			actions[i + 1] = () => this.#visit(tab);
			actions[tab.key] = () => {
				const subject = this.#subjects.get(this.tab);
				if (subject)
					this.#actionsFor(subject)
						.find(({ key }) => key === tab.key)
						?.act();
			};
		});
		onKeys(document.body, actions);
	}
}
