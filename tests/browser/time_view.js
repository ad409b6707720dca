// usage: node time_view.js PAGE.html
// For the benchmark: how long the page takes to be drawn, and then to show each other view.
import { launchChromium } from "./chromium.js";
import { Viewer } from "./viewer.js";

const browser = await launchChromium();
const viewer = new Viewer(await browser.newPage({ viewport: { width: 1920, height: 1080 } }));
const now = async () => {
	await viewer.drawn();
	return viewer.page.evaluate(() => performance.now());
};
await viewer.open(process.argv[2]);
let time = await now();
console.log(`drawn_ms ${Math.round(time)}`);
let slowest = 0;
for (const key of ["2", "w", "ArrowDown", "ArrowDown", "3"]) {
	await viewer.press(key);
	const before = time;
	time = await now();
	slowest = Math.max(slowest, time - before);
}
console.log(`slowest_key_ms ${Math.round(slowest)}`);
await browser.close();
if (viewer.faults.length) throw new Error(viewer.faults.join("\n"));
