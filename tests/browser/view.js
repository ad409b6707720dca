// The viewer in Chromium, against what the text commands say of the same traces.
import assert from "node:assert/strict";
import { cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { launchChromium } from "./chromium.js";
import { ask, compile, compileManaged, record, ringtrace, scratch, view } from "./traces.js";
import { Viewer } from "./viewer.js";

const program = compile("tests/programs/viewed.c", "viewed");
const few = record("few", program, "few");
const many = record("many", program, "many");
const fewPage = view(few);
const fewCalls = ask("replay", few).calls;
const grouped = (number) => number.toLocaleString("en-US");
const squeezed = (text) => text.trim().replace(/\s+/g, " ");
const nsIn = (text) => Number(text.match(/([\d,]+) ns$/)[1].replaceAll(",", ""));
/** The middle of a row of the flame graph, which starts with "all". */
const flameRow = (row) => 17 + 19 * row;

const browser = await launchChromium();
const viewer = new Viewer(await browser.newPage({ viewport: { width: 1280, height: 720 } }));

async function using(page, steps, colorScheme) {
	await viewer.open(page, colorScheme);
	await steps();
	await viewer.drawn();
	assert.deepEqual(viewer.faults.splice(0), []);
}

/** The table and the notes must read as `report` does. */
async function expectReport(...words) {
	const { stdout, stderr } = ringtrace("report", ...words);
	await viewer.page.getByRole("tab", { name: "Functions" }).click();
	const rows = (await viewer.rows()).map(([name, ...cells]) =>
		squeezed([...cells, name].join(" ")),
	);
	// A row's waits are in its details.
	const lines = stdout
		.replace(/ {2}\[[^\]]* [mu]?s\]$/gm, "")
		.split("\n\n")[0]
		.trim();
	assert.deepEqual(rows, lines.split("\n").slice(1).map(squeezed));
	const notes = await viewer.page.locator("#notes li").allTextContents();
	assert.equal(notes.map((note) => `ringtrace: ${note}\n`).join(""), stderr);
	return stdout + stderr;
}

describe("view", () => {
	after(() => browser.close());

	test("the table is the report, however few calls are kept, and sorts as it does", () =>
		using(view(many, "--calls", "50", "--paths", "3"), async () => {
			assert.match(
				await viewer.inView(".bottom").textContent(),
				/^\d+ of 12 call paths took less/,
			);
			await expectReport(many);
			for (const [column, sort] of [["calls"], ["total"], ["function", "name"]]) {
				await viewer.page.getByRole("button", { name: column }).press("Enter");
				await expectReport(many, "--sort", sort ?? column);
			}
			const bars = await viewer
				.inView(".row:has-text('handle') rect title")
				.allTextContents();
			assert.equal(
				bars.reduce((sum, bar) => sum + parseInt(bar.replace(",", "")), 0),
				21000,
			);
		}));

	test("the arrow keys walk the timeline through the calls of replay", () =>
		using(fewPage, async () => {
			await viewer.press("2", "ArrowDown");
			assert.equal((await viewer.details()).kind, "Process");
			await viewer.press(
				"ArrowDown",
				"ArrowDown",
				"ArrowDown",
				...Array(5).fill("ArrowLeft"),
			);
			for (const call of fewCalls.filter(({ depth }) => depth === 2)) {
				const { title, Took } = await viewer.details();
				assert.deepEqual([title, nsIn(Took)], [call.name, call.duration_ns]);
				await viewer.press("ArrowRight");
			}
			await viewer.press("ArrowUp");
			assert.equal((await viewer.details()).title, "serve");
		}));

	test("keys lead from a row to its path, to its slowest call and to the cause", () =>
		using(fewPage, async () => {
			await viewer.press("3");
			assert.equal(await viewer.search("HAN*le"), "1 of 6 functions");
			await viewer.press("Enter", "Enter");
			const path = await viewer.details();
			assert.deepEqual(
				[await viewer.tab(), path.title, path.Calls],
				["Flame graph", "handle", "6"],
			);
			await viewer.press("t", "ArrowDown");
			const longest = (calls) =>
				calls.reduce((a, b) => (b.duration_ns > a.duration_ns ? b : a));
			const slow = longest(fewCalls.filter(({ name }) => name === "handle"));
			const end = slow.start_ns + slow.duration_ns;
			const cause = longest(
				fewCalls.filter(
					(call) =>
						call.depth === 3 && call.start_ns >= slow.start_ns && call.start_ns < end,
				),
			);
			const { title, Took } = await viewer.details();
			assert.deepEqual([title, nsIn(Took)], [cause.name, cause.duration_ns]);
			await viewer.press("r");
			assert.equal(
				await viewer.inView("[aria-selected=true] code").textContent(),
				cause.name,
			);
			await viewer.page.goBack();
			await viewer.page.waitForSelector("[role=tab][aria-selected=true]:text('Timeline')");
			await viewer.press("?");
			assert.ok(await viewer.page.isVisible("#keys"));
		}));

	test("the mouse selects, zooms, and follows the links of the details", () =>
		using(fewPage, async () => {
			const { page } = viewer;
			const whole = await viewer.range();
			await viewer.inView("canvas").click({ position: { x: 12, y: flameRow(3) } });
			assert.equal((await viewer.details()).title, "handle");
			await page.click("[aria-label='Heaviest callees'] .link:has-text('parse')");
			assert.equal((await viewer.details()).title, "parse");
			await page.getByRole("button", { name: "All", exact: true }).click();
			await viewer.inView("canvas").dblclick({ position: { x: 12, y: flameRow(4) } });
			assert.match(await viewer.range(), /s of [\d.]+ m?s$/);
			await page.getByRole("button", { name: "All", exact: true }).click();
			await viewer.inView("canvas").click({ position: { x: 12, y: flameRow(3) } });
			await page.click("[aria-label='Heaviest callees'] .link:has-text('parse')");
			await page.getByRole("button", { name: "All", exact: true }).click();
			assert.equal(await viewer.range(), whole);

			await page.click("[aria-label^='Longest calls'] .link");
			const lengths = fewCalls
				.filter(({ name }) => name === "parse")
				.map((call) => call.duration_ns);
			assert.equal(nsIn((await viewer.details()).Took), Math.max(...lengths));

			await viewer.press("0");
			const all = parseFloat(await viewer.range());
			const box = await viewer.inView("canvas").boundingBox();
			const scale = (box.width - 16) / 4;
			await page.mouse.move(box.x + scale, box.y + 10);
			await page.mouse.down();
			await page.mouse.move(box.x + 3 * scale, box.y + 10);
			await page.mouse.up();
			assert.ok(Math.abs(parseFloat(await viewer.range()) / all - 0.5) < 0.02);
			const half = await viewer.range();
			await page.keyboard.down("Control");
			await page.mouse.wheel(0, -120);
			await page.keyboard.up("Control");
			await viewer.inView(`.range:not(:text-is("${half}"))`).waitFor();
			assert.ok(Math.abs(parseFloat(await viewer.range()) / all - 0.25) < 0.02);
		}));

	test("a search lights its matches, and goes through them longest first", () =>
		using(fewPage, async () => {
			const plain = await viewer.colourAt(300, flameRow(1));
			assert.match(await viewer.search("stall"), /^1 path, [\d.]+% of the time$/);
			assert.ok((await viewer.colourAt(300, flameRow(1)))[2] > plain[2]);
			await viewer.press("Escape");
			assert.deepEqual(await viewer.colourAt(300, flameRow(1)), plain);

			await viewer.press("2");
			assert.equal(await viewer.search("step"), "10 matches");
			await viewer.press("Enter");
			const steps = fewCalls
				.filter(({ name }) => name === "step")
				.map((call) => call.duration_ns);
			for (const length of steps.sort((a, b) => b - a)) {
				assert.equal(nsIn((await viewer.details()).Took), length);
				await viewer.press("n");
			}
		}));

	test("a call shows its arguments and its result, as text", () => {
		const typed = compile("tests/programs/values/types.c", "typed", "-g");
		return using(view(record("values", "--args", "take_*", typed)), async () => {
			await viewer.press("2");
			await viewer.search("take_strings");
			await viewer.press("Enter");
			const details = await viewer.details();
			assert.deepEqual(
				[details["plain ="], details["none ="], details.Result],
				['"héllo"', "null", '"éllo"'],
			);
			assert.equal(details["odd ="], String.raw`"a\"\n\\\x1b[0m${"\ufffd"}"`);
		});
	});

	test("what is left out is said, with a command that brings it back", () =>
		using(view(many, "--calls", "10000", "--skip", "stall"), async () => {
			const counts = ask(
				"view",
				many,
				"--calls",
				"10000",
				"--skip",
				"stall",
				"-o",
				"/dev/null",
			);
			await viewer.press("2");
			const said = await viewer.inView(".bottom").textContent();
			assert.ok(
				said.startsWith(`Left out: ${grouped(counts.calls_left_out)} of 84,005 calls`),
				said,
			);
			await viewer.search("parse");
			await viewer.press("Enter", "Enter");
			const { Took } = await viewer.details();
			const command = await viewer.inView(".bottom code").textContent();
			assert.match(
				command,
				/^ringtrace view many --skip stall --from \S+ --until \S+ -o part/,
			);
			ringtrace(...command.split(" ").slice(1));
			await viewer.open(join(scratch, "part.trace.html"));
			await viewer.press("2");
			assert.equal(await viewer.inView(".bottom").textContent(), "");
			await viewer.search("parse");
			await viewer.press("Enter");
			assert.equal((await viewer.details()).Took, Took);
		}));

	test("lost events are shown as the text commands show them, and in a lane", async () => {
		cpSync(join(scratch, many), join(scratch, "damaged"), { recursive: true });
		const segment = join(
			scratch,
			"damaged",
			readdirSync(join(scratch, many)).find((name) => name.startsWith("1.")),
		);
		const whole = readFileSync(segment);
		let gap;
		// Damage between blocks would cut the file short instead.
		for (let at = whole.length >> 2; gap?.cause !== "damaged"; at += 100) {
			writeFileSync(
				segment,
				whole.map((byte, i) => (i === at ? ~byte : byte)),
			);
			[gap] = ask("replay", "damaged", "--depth", "1").gaps;
			assert.ok(at < whole.length);
		}
		await using(view("damaged"), async () => {
			assert.match(await expectReport("damaged"), /events were lost because/);
			await viewer.press("2", "ArrowDown", "PageDown");
			const { kind, title } = await viewer.details();
			assert.deepEqual([kind, title], ["Gap", `${grouped(gap.lost_events)} events lost`]);
		});
	});

	test("muted and untimed functions and summaries read as in the report", async () => {
		const costly = compile("tests/programs/costly.c", "costly", "-rdynamic");
		const cases = [
			[record("muted", "--budget", "10%", costly, "nests"), />[\d,]+ .*\[muted\]/],
			[record("fast", "--fast", costly, "nests"), /\[sampled: /],
			[record("summary", "--summary", program, "many"), /21,000/],
		];
		for (const [trace, expected] of cases) {
			await using(view(trace, "--calls", "1000"), async () => {
				assert.match(await expectReport(trace), expected);
				assert.equal(
					await viewer.page.getByRole("tab").count(),
					trace === "summary" ? 2 : 3,
				);
				await viewer.press("ArrowDown", "f", "t");
			});
		}
	});

	test("hostile names stay text", () => {
		const markup = "</script><b><img src=x onerror=alert(1)>";
		const bytes = readFileSync(join(scratch, program));
		const name = Buffer.concat([
			Buffer.from(`${markup}";\n\x1b\u202e`),
			Buffer.from([0xff, 0]),
		]);
		name.copy(bytes, bytes.indexOf("a_name_that_is_long"));
		writeFileSync(join(scratch, "<b>"), bytes, { mode: 0o755 });
		return using(view(record("hostile", "./<b>", markup, "<b>\n")), async () => {
			const shown = `${markup}";\\x0a\\x1b\\xe2\\x80\\xae\ufffd`;
			assert.equal(await viewer.text("#command"), `'./<b>' '${markup}' '<b>\\x0a'`);
			await viewer.search("<img");
			await viewer.press("Enter");
			for (const key of ["t", "r", "f"]) {
				await viewer.press(key);
				assert.equal((await viewer.details()).title, shown);
			}
			await viewer.press("Enter");
			await viewer.inView("canvas").hover({ position: { x: 450, y: flameRow(2) } });
			assert.equal(await viewer.inView(".tip code").textContent(), shown);
			assert.equal(await viewer.page.locator("img, b").count(), 1);
		});
	});

	test("native frames are warm and .NET's are blue, in light and in dark", () => {
		compile("deploy/demo/sort.c", "libsort.so", "-shared", "-fPIC");
		const shop = compileManaged("deploy/demo/Shop.cs");
		const page = view(record("shop", ...shop), "--only", "*[sS]ort*");
		const steps = async () => {
			await viewer.search("sort_items");
			await viewer.press("Enter", "Enter", "Escape", "Escape");
			for (const isDark of [true, false]) {
				const [managed, native, paper] = [
					await viewer.colourAt(700, flameRow(1)),
					await viewer.colourAt(700, flameRow(2)),
					await viewer.colourAt(700, flameRow(9)),
				];
				assert.ok(managed[2] > managed[0] + 40 && native[0] > native[2] + 40);
				assert.equal(paper[0] < 128, isDark);
				await viewer.page.click("#theme");
			}
		};
		return using(page, steps, "dark");
	});

	test("a build without hooks shows each process under its parent, and sums by program", () => {
		const rules = "all: a b\na:\n\tsleep 0.2; true\nb:\n\tsleep 0.01\n";
		writeFileSync(join(scratch, "Makefile"), rules);
		const trace = record("build", "make", "-s", "-j2");
		const { processes } = ask("info", trace);
		const slow = processes.find((process) => process.arguments.join(" ") === "sleep 0.2");
		return using(view(trace), async () => {
			assert.equal(await viewer.tab(), "Timeline");
			await viewer.search("sleep 0.01");
			await viewer.press("Enter", "p");
			const counts = (await viewer.rows()).map(([name, , , count]) => [
				name.split(" ")[1],
				Number(count),
			]);
			assert.deepEqual(counts, [[slow.executable, 2]]);
			await viewer.press("Escape", "Enter");
			assert.equal((await viewer.details()).PID, String(slow.pid));
			await viewer.press("ArrowUp");
			assert.equal((await viewer.details()).PID, String(slow.parent_pid));
		});
	});

	test("of many threads, a range shows those that ran in it", () =>
		using(view(record("threads", program, "threads")), async () => {
			await viewer.press("2");
			assert.equal(await viewer.search("serve"), "41 matches");
			await viewer.press("Enter", "n", "Enter", "w");
			assert.match(await viewer.range(), /, 3 of 42 lanes$/);
			await viewer.press("0");
			assert.doesNotMatch(await viewer.range(), /lanes/);
		}));

	test("a call says what it waited for, and collections have a lane", () => {
		const command = [
			"sh",
			"-c",
			'echo | "$0" "$1"',
			...compileManaged("tests/programs/dotnet/Pauses.cs"),
		];
		return using(view(record("pauses", "--only", "Planted.*", "--", ...command)), async () => {
			await viewer.press("2");
			await viewer.search("Planted.Locking");
			await viewer.press("Enter");
			assert.match((await viewer.details()).Spent, /\block [\d.]+ m?s/);
			await viewer.search("gen 2 collection (induced)");
			await viewer.press("Enter");
			assert.equal((await viewer.details()).kind, "Garbage collection");
		});
	});

	test("an async call is one bar, from its start to its completion", () => {
		const shapes = compileManaged("tests/programs/dotnet/Async.cs");
		const trace = record("async", "--only", "Shapes.Never", "--", ...shapes, "Abandoned", "1");
		return using(view(trace), async () => {
			await viewer.press("2");
			assert.equal(await viewer.search("Shapes.Never"), "2 matches");
			await viewer.press("Enter");
			const first = await viewer.details();
			await viewer.press("n");
			const bar = [first, await viewer.details()].find(({ kind }) => kind === "Async call");
			assert.equal(bar.Slices, "1");
			assert.match(bar["Wall time"], /^at least /);
		});
	});

	test("the bottom of a recursion 100,000 deep can be reached", () =>
		using(view(record("deep", program, "deep")), async () => {
			await viewer.press("2");
			assert.equal(await viewer.search("descend"), "100,001 matches");
			await viewer.press("Enter", "N");
			const top = await viewer.inView(".scroller").evaluate((scroller) => scroller.scrollTop);
			assert.ok(top > 99000 * 19, `${top}`);
			await viewer.press("f");
			assert.equal((await viewer.details()).Calls, "1");
		}));
});
