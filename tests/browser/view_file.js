// The file that `ringtrace view` writes, and what it keeps of a trace.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
	RINGTRACE,
	ask,
	attempt,
	compile,
	compileManaged,
	dataIn,
	record,
	ringtrace,
	scratch,
	view,
} from "./traces.js";

const many = record("many.trace", compile("tests/programs/viewed.c", "viewed"), "many");
const nameOf = ({ functions }, callee) => functions.name[(callee >> 1) - 1];
const lineOf = (...fields) => fields.join(" ");

/** Each call as its thread, depth, name, start, length and caller's start. */
function keptCalls(data) {
	const { rows, callee, step_ns, duration_ns, caller_step } = data.calls;
	const tids = new Map(data.processes[0].threads.map(({ number, tid }) => [number, tid]));
	const [starts, lines] = [[], []];
	for (let at = 0, depth = 0; at < rows.length; at += 2) {
		depth = rows[at] === rows[at - 2] ? depth + 1 : 0;
		let [start, caller] = [0, depth ? rows[at - 1] : -1];
		for (let call = rows[at + 1]; call < (rows[at + 3] ?? callee.length); call++) {
			starts.push((start += step_ns[call]));
			const [tid, name] = [tids.get(rows[at]), nameOf(data, callee[call])];
			lines.push(
				lineOf(
					tid,
					depth,
					name,
					start,
					duration_ns[call],
					starts[(caller += caller_step[call])],
				),
			);
		}
	}
	return lines.sort();
}

function replayedCalls(calls, leastNs) {
	const open = new Map();
	return calls
		.flatMap(({ tid, depth, name, start_ns, duration_ns }) => {
			open.set(`${tid} ${depth}`, start_ns);
			const line = lineOf(
				tid,
				depth,
				name,
				start_ns,
				duration_ns,
				open.get(`${tid} ${depth - 1}`),
			);
			return duration_ns >= leastNs ? [line] : [];
		})
		.sort();
}

test("the timeline holds just the longest of replay's calls, under any filter", () => {
	const parses = ask("replay", many, "--only", "parse").calls;
	const range = [
		"--from",
		`${parses[7001].start_ns + 1}ns`,
		"--until",
		`${parses[17003].start_ns + 1}ns`,
	];
	const filters = [[], range, ["--skip", "handle", "--depth", "3"], ["--longer-than", "200ns"]];
	for (const filter of filters) {
		const { calls } = ask("replay", many, ...filter);
		const lengths = calls.map((call) => call.duration_ns).sort((a, b) => b - a);
		for (const most of [1, 3000, 100000]) {
			const data = dataIn(view(many, ...filter, "--calls", String(most)));
			const expected = replayedCalls(calls, (lengths[most] ?? -1) + 1);
			assert.deepEqual(keptCalls(data), expected);
			assert.equal(data.calls.left_out, calls.length - expected.length);
			assert.equal(data.calls.cutoff_ns, (lengths[most] ?? -1) + 1);
		}
	}
});

test("the flame graph holds tree's heaviest paths, and folds the rest with their time", () => {
	const { roots } = ask("tree", many);
	const totalsIn = (nodes) =>
		nodes.flatMap((node) => [node.total_ns, ...totalsIn(node.children)]);
	const totals = totalsIn(roots).sort((a, b) => b - a);
	for (const most of ["1", "5", "100"]) {
		const data = dataIn(view(many, "--paths", most));
		const { parent, callee, folded, calls, total, cutoff_ns } = data.tree;
		const shown = (node) =>
			[...parent.keys()]
				.filter((child) => child && parent[child] === node)
				.map((child) => [
					folded[child] || nameOf(data, callee[child]),
					calls[child],
					Math.floor(total[child] / 4),
					shown(child),
				]);
		const sum = (nodes, field) => nodes.reduce((all, node) => all + node[field], 0);
		const expected = (nodes) => {
			const rest = nodes.filter((node) => node.total_ns < cutoff_ns);
			return [
				...nodes
					.filter((node) => !rest.includes(node))
					.map((node) => [node.name, node.calls, node.total_ns, expected(node.children)]),
				...(rest.length
					? [[rest.length, sum(rest, "calls"), sum(rest, "total_ns"), []]]
					: []),
			];
		};
		assert.deepEqual(shown(0), expected(roots));
		assert.equal(cutoff_ns, (totals[Number(most)] ?? -1) + 1);
		assert.equal(data.tree.left_out, totals.filter((ns) => ns < cutoff_ns).length);
	}
});

test("without -o the page is named after the newest trace, and - is stdout", () => {
	assert.equal(
		ringtrace("view").stderr,
		"ringtrace: wrote many.trace.html; open it in a browser\n",
	);
	assert.equal(
		ringtrace("view", "-o", "-").stdout,
		readFileSync(join(scratch, "many.trace.html"), "utf8"),
	);
});

test("a failed write leaves the old file and no other", () => {
	writeFileSync(join(scratch, "old.html"), "old");
	const before = readdirSync(scratch);
	const { status, stderr } = attempt(
		"sh",
		"-c",
		'ulimit -f 300; exec "$0" view -o old.html',
		RINGTRACE,
	);
	assert.deepEqual([status, stderr], [1, "ringtrace: cannot write old.html: File too large\n"]);
	assert.deepEqual(readdirSync(scratch), before);
	assert.equal(readFileSync(join(scratch, "old.html"), "utf8"), "old");
});

test("a mistake is named with its way out", () => {
	const mistakes = [
		[
			["--calls", "3000001"],
			2,
			"--calls can be at most 3,000,000; to see more, choose a part of the trace with a filter",
		],
		[["--json", "-o", "-"], 2, "--json needs stdout to itself; send the page to a file"],
		[["--only", "prase"], 1, "no function in the trace matches 'prase'; did you mean 'parse'?"],
	];
	for (const [words, expected, message] of mistakes) {
		const { status, stdout, stderr } = attempt(RINGTRACE, "view", ...words);
		assert.deepEqual(
			[status, stdout, stderr.split("\n")[0]],
			[expected, "", `ringtrace: ${message}`],
		);
	}
});

test("past its limits it keeps the longest async calls, and the first pauses", () => {
	const limits = compileManaged("tests/programs/dotnet/Limits.cs");
	const awaits = record("awaits", "--only", "Limits.Await", "--", ...limits, "paths", "2100");
	const { async } = dataIn(view(awaits));
	assert.deepEqual([async.longest.length, async.count], [2000, 2100]);

	const command = ["sh", "-c", '"$@" </dev/null', "sh", ...limits, "pauses", "100100"];
	const { waits } = dataIn(view(record("pauses", "--", ...command)));
	assert.equal(waits.collections.length, 100000);
	assert.ok(waits.collection_count > 100000);
});

test("past its limit it keeps the values of the longest calls", () => {
	const program = compile("tests/programs/viewed.c", "valued", "-g");
	const { calls } = dataIn(view(record("values", "--args", "*", program, "many")));
	const cutoff = [...calls.duration_ns].sort((a, b) => b - a)[50000];
	assert.deepEqual(
		calls.values.map(([place]) => place),
		[...calls.duration_ns.keys()].filter((place) => calls.duration_ns[place] > cutoff),
	);
});
