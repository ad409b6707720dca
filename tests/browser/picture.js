// usage: node picture.js PAGE.html OUTPUT.png
// Takes the README's picture, of a page of the Duktape demo.
import { launchChromium } from "./chromium.js";
import { Viewer } from "./viewer.js";

const browser = await launchChromium();
const viewer = new Viewer(await browser.newPage({ viewport: { width: 1180, height: 640 } }));
await viewer.open(process.argv[2]);
await viewer.search("duk__executor_handle_call");
await viewer.press("Enter", "Enter", "Escape");
await viewer.search("duk__match_regexp");
await viewer.press("Enter", "Escape");
await viewer.drawn();
await viewer.page.screenshot({ path: process.argv[3] });
await browser.close();
