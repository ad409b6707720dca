// The panel beside the views. A section is a method, and a line in `show`.
import { button, element, swatch } from "view/dom.js";
import { ESTIMATE_LEGEND, duration, instant } from "view/format.js";
import { BinScale, histogram } from "view/histogram.js";

/** @import { Fact, Host, Link, Subject } from "view/contracts.js" */
/** @typedef {{title: string, key: string, act: () => void}} Action */

const MOST_CALLS = 5;
const HISTOGRAM_BARS = 80;

/** @param {string} title @param {import("view/dom.js").Child[]} children */
const section = (title, ...children) =>
	element("section", { "aria-label": title }, element("h3", {}, title), ...children);

/** @param {Fact[]} facts */
const factList = (facts) =>
	element(
		"dl",
		{},
		...facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]),
	);

export class Details {
	/**
	 * @param {HTMLElement} panel
	 * @param {Host} host
	 * @param {import("view/calls.js").Calls} calls
	 */
	constructor(panel, host, calls) {
		this.panel = panel;
		this.host = host;
		this.calls = calls;
		this.functions = calls.tree.functions;
	}

	/** @param {Subject} subject @param {Action[]} actions */
	show(subject, actions) {
		const sections = [
			this.#head(subject, actions),
			subject.facts.length
				? element("section", { id: "own-facts" }, factList(subject.facts))
				: null,
			...(subject.related?.() ?? []).map(({ title, links }) => this.#links(title, links)),
			this.#wholeFunction(subject),
			this.#longestCalls(subject),
		];
		this.panel.replaceChildren(...sections.filter((each) => each !== null));
		if (
			[...this.panel.querySelectorAll("dd, .link > :last-child")].some((each) =>
				each.textContent?.startsWith("~"),
			)
		)
			this.panel.append(element("p", { class: "faint" }, ESTIMATE_LEGEND));
		this.panel.scrollTop = 0;
	}

	/** @param {Subject} subject @param {Action[]} actions */
	#head({ kind, title, family, text }, actions) {
		const buttons = actions.map(({ title, key, act }) =>
			button({ "aria-label": `Show in ${title}` }, act, title, element("kbd", {}, key)),
		);
		return section(
			kind,
			element("h2", {}, kind === "Trace" ? null : swatch(family), title),
			text ? element("p", { class: "faint" }, text) : null,
			buttons.length ? element("div", { class: "actions" }, ...buttons) : null,
		);
	}

	/** @param {string} title @param {Link[]} links */
	#links(title, links) {
		const lines = links.map(({ subject, label, note }) =>
			button(
				{ class: "link", title: label },
				() => this.host.go(subject),
				swatch(subject.family),
				element("code", { class: "cut" }, label),
				element("span", {}, note),
			),
		);
		return lines.length ? section(title, ...lines) : null;
	}

	/** @param {Subject} subject */
	#wholeFunction({ fn }) {
		if (!fn?.hasRow) return null;
		const facts = [...this.functions.sums(fn), ...this.calls.functionSplits.facts(fn.number)];
		const title = "All its calls, corrected";
		if (!fn.histogram.length) return section(title, factList(facts));
		const scale = new BinScale([fn], this.functions.binsPerOctave, HISTOGRAM_BARS);
		facts.push(
			["Min · p50", `${fn.figure("min")} · ${fn.figure("p50")}`],
			["p99 · max", `${fn.figure("p99")} · ${fn.figure("max")}`],
		);
		return section(title, histogram(fn, scale), scale.axis(), factList(facts));
	}

	/** @param {Subject} subject */
	#longestCalls(subject) {
		if (!subject.fn || !this.calls.size) return null;
		const { calls } = this;
		const title = `Longest calls${subject.path === undefined ? "" : " on this path"}, raw`;
		const links = calls.longestOf(subject, MOST_CALLS).map((call) => ({
			subject: calls.subject(call),
			label: `at ${instant(calls.start[call], 1000)}`,
			note: duration(calls.length[call]),
		}));
		const none = element("p", { class: "faint" }, "None is long enough to be in the timeline.");
		return this.#links(title, links) ?? section(title, none);
	}
}
