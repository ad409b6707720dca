// Uses a page of `ringtrace view` as a person would, and reads what it shows.
import { pathToFileURL } from "node:url";

export class Viewer {
	/** Errors on the console, and requests for anything but the page. */
	faults = [];

	/** @param {import("playwright-core").Page} page */
	constructor(page) {
		this.page = page;
		page.on("console", (message) => this.faults.push(message.text()));
		page.on("pageerror", (error) => this.faults.push(error.stack));
		page.on("request", (request) => {
			if (request.url() !== this.address && !request.url().startsWith("data:"))
				this.faults.push(request.url());
		});
	}

	async open(path, colorScheme = "light") {
		this.address = pathToFileURL(path).href;
		await this.page.emulateMedia({ colorScheme });
		await this.page.goto(this.address);
		await this.page.waitForSelector("body:not([aria-busy])");
	}

	async press(...keys) {
		for (const key of keys) await this.page.keyboard.press(key);
	}

	async search(query) {
		await this.press("/");
		await this.page.keyboard.insertText(query);
		return this.text("#matches");
	}

	/** Inside the view that is open. */
	inView(selector) {
		return this.page.locator(`[role=tabpanel]:visible ${selector}`);
	}

	text(selector) {
		return this.page.textContent(selector);
	}

	tab() {
		return this.text("[role=tab][aria-selected=true]");
	}

	range() {
		return this.inView(".range").textContent();
	}

	/** The kind, title and facts of the selection. */
	details() {
		return this.page.$eval("#details", (panel) => {
			const terms = [...panel.querySelectorAll("#own-facts dt")];
			return {
				kind: panel.querySelector("h3").textContent,
				title: panel.querySelector("h2").textContent,
				...Object.fromEntries(
					terms.map((dt) => [dt.textContent, dt.nextSibling.textContent]),
				),
			};
		});
	}

	/** The cells of the rows on screen. */
	rows() {
		return this.inView(".rows .row").evaluateAll((rows) =>
			rows.map((row) => [...row.children].map((cell) => cell.innerText)),
		);
	}

	drawn() {
		return this.page.evaluate(() => new Promise(requestAnimationFrame));
	}

	/** Red, green and blue at a point of the chart. */
	async colourAt(x, y) {
		await this.drawn();
		return this.inView("canvas").evaluate(
			(canvas, [x, y]) => {
				const pen = new OffscreenCanvas(1, 1).getContext("2d");
				pen.drawImage(canvas, -x, -y);
				return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
			},
			[x, y],
		);
	}
}
