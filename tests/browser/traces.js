// Records programs in a scratch directory, and asks ringtrace about them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inflateSync } from "node:zlib";

export const RINGTRACE = process.env.RT_RINGTRACE;
export const scratch = mkdtempSync(join(tmpdir(), "ringtrace view "));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const inCheckout = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const attempt = (command, ...words) =>
	spawnSync(command, words, { cwd: scratch, encoding: "utf8", maxBuffer: 1 << 28 });

export function run(command, ...words) {
	const result = attempt(command, ...words);
	assert.equal(result.status, 0, `${command} ${words.join(" ")}: ${result.stderr}`);
	return result;
}

export const ringtrace = (...words) => run(RINGTRACE, ...words);
export const ask = (...words) => JSON.parse(ringtrace(...words, "--json").stdout);

export function compile(source, output, ...flags) {
	const hooks = ["-finstrument-functions", "-D_GNU_SOURCE", `-I${inCheckout("")}`];
	run("gcc", ...hooks, ...flags, inCheckout(source), "-o", output);
	return `./${output}`;
}

/** Gives the command that runs it. */
export function compileManaged(source) {
	const assembly = `${basename(source, ".cs")}.dll`;
	const files = [join(scratch, assembly), inCheckout(source)];
	return [run(inCheckout("deploy/compile-csharp"), "10", ...files).stdout.trim(), assembly];
}

export function record(name, ...words) {
	ringtrace("record", "-o", name, ...words);
	return name;
}

let pages = 0;

/** Gives the page's path. */
export function view(...words) {
	const path = join(scratch, `${++pages}.html`);
	ringtrace("view", ...words, "-o", path);
	return path;
}

export function dataIn(page) {
	const [, packed] = readFileSync(page, "utf8").match(/id="data">([^<]*)<\/script>\n$/);
	return JSON.parse(inflateSync(Buffer.from(packed, "base64")));
}
