// Starts the page.
import { App } from "view/app.js";
import { CallTree } from "view/call_tree.js";
import { Calls } from "view/calls.js";
import { unpack } from "view/data.js";
import { byId } from "view/dom.js";
import { flameGraph } from "view/flame_graph.js";
import { functionTable } from "view/function_table.js";
import { Functions } from "view/functions.js";
import { fillHead, traceSubject } from "view/overview.js";
import { setTheme } from "view/palette.js";
import { ProcessLane } from "view/process_lane.js";
import { programTable } from "view/program_table.js";
import { timeline } from "view/timeline.js";

/** @import { Tab } from "view/app.js" */

/** Only the views that have something to show. @param {import("view/data.js").Data} data */
function start(data) {
	const functions = new Functions(data);
	const calls = new Calls(data, new CallTree(data.tree, functions));
	const processes = new ProcessLane(data, calls);
	/** @type {Tab[]} */
	const tabs = [];
	if (functions.rows.length)
		tabs.push({
			id: "flame",
			title: "Flame graph",
			key: "f",
			make: (host) => flameGraph(host, calls),
		});
	if (!data.is_summary || processes.bars.length > 1 || !tabs.length)
		tabs.push({
			id: "timeline",
			title: "Timeline",
			key: "t",
			make: (host) => timeline(host, data, calls, processes),
		});
	if (functions.rows.length)
		tabs.push({
			id: "functions",
			title: "Functions",
			key: "r",
			make: (host) => functionTable(host, functions),
		});
	if (processes.bars.length > 1)
		tabs.push({
			id: "programs",
			title: "Programs",
			key: "p",
			make: (host) => programTable(host, processes),
		});
	fillHead(data);
	byId("loading").remove();
	return new App(tabs, calls, traceSubject(data, functions, processes));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);

const data = await unpack(byId("data")).catch((error) => {
	byId("loading").textContent =
		"This page cannot be read: it was cut short, or the browser is too old. " +
		"'ringtrace view' writes it again.";
	throw error;
});
const app = start(data);

/** @param {boolean} isDark */
function changeTheme(isDark) {
	setTheme(isDark);
	app.view.refresh();
}
prefersDark.addEventListener("change", () => changeTheme(prefersDark.matches));
byId("theme").addEventListener("click", () =>
	changeTheme(document.documentElement.dataset.theme !== "dark"),
);
// After the first view's own frame.
requestAnimationFrame(() => document.body.removeAttribute("aria-busy"));
