// usage: node read_speedscope.js FILE...
// Opens FILE, and FILE.calls with the other weight, in speedscope. Prints a line of JSON for each:
// the functions and profiles in the file that speedscope then saves from its own call trees.
import { readFileSync } from "node:fs";
import { launchChromium } from "./chromium.js";

const PAGE = new URL("node_modules/speedscope/dist/release/index.html", import.meta.url).href;

/**
 * @typedef {{type: "O" | "C", frame: number, at: number}} Step
 * @typedef {{shared: {frames: {name: string}[]}, profiles: {name: string, events: Step[]}[]}} Saved
 */

/** @param {import("playwright-core").Page} page @param {string} path @returns {Promise<Saved>} */
async function openAndSave(page, path) {
	await page.goto(PAGE);
	await page.setInputFiles("#file", path);
	await page.waitForFunction(() => document.title !== "speedscope");
	const [download] = await Promise.all([
		page.waitForEvent("download"),
		page.keyboard.press("Control+s"),
	]);
	return JSON.parse(readFileSync(await download.path(), "utf8"));
}

/** @param {Saved} saved @returns {Map<string, {self: number, total: number}>} */
function weigh({ shared, profiles }) {
	const weights = new Map(shared.frames.map(({ name }) => [name, { self: 0, total: 0 }]));
	for (const { events } of profiles) {
		/** @type {{self: number, total: number}[]} */
		const stack = [];
		let last = 0;
		for (const { type, frame, at } of events) {
			if (stack.length) stack[stack.length - 1].self += at - last;
			for (const each of new Set(stack)) each.total += at - last;
			last = at;
			const weight = weights.get(shared.frames[frame].name);
			if (type === "O" && weight) stack.push(weight);
			else stack.pop();
		}
	}
	return weights;
}

const browser = await launchChromium();
try {
	// It draws in software, so a small window is much quicker.
	const page = await browser.newPage({ viewport: { width: 200, height: 100 } });
	page.on("pageerror", (error) => {
		throw error;
	});
	page.on("dialog", (dialog) => {
		throw new Error(dialog.message());
	});
	for (const path of process.argv.slice(2)) {
		const timed = await openAndSave(page, path);
		const calls = weigh(await openAndSave(page, `${path}.calls`));
		const rows = [...weigh(timed)].map(([name, { self, total }]) => ({
			name,
			calls: calls.get(name)?.self ?? 0,
			self_ns: self,
			total_ns: total,
		}));
		console.log(JSON.stringify({ rows, profiles: timed.profiles.map(({ name }) => ({ name })) }));
	}
} finally {
	await browser.close();
}
