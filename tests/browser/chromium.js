// Starts the Chromium that is on PATH, with none of its own traffic.
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** @returns {Promise<import("playwright-core").Browser>} */
export function launchChromium() {
	return chromium.launch({
		executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
		args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"],
	});
}
