// A lane of calls for each thread.
import { threadName } from "view/calls.js";
import { count, counted, printable } from "view/format.js";
import { toneOf } from "view/palette.js";

/** The lanes share about a screen of rows until they are unfolded. */
const SCREEN_ROWS = 30;
const LEAST_ROWS = 2;

/**
 * In step with `calls.threads`.
 * @param {import("view/calls.js").Calls} calls
 * @returns {import("view/contracts.js").Lane[]}
 */
export function threadLanes(calls) {
	const busy = calls.threads.filter(({ rows }) => rows.length > 1).length;
	const foldedRows = busy > 1 ? Math.max(Math.floor(SCREEN_ROWS / busy), LEAST_ROWS) : Infinity;
	return calls.threads.map(({ process, thread, rows }) => {
		const kept = rows[rows.length - 1] - rows[0];
		const part = kept < thread.calls ? `the longest ${count(kept)} of ` : "";
		const owner =
			thread.tid === process.pid ? "" : `in ${printable(process.name)} ${process.pid} · `;
		return {
			spans: { start: calls.start, end: calls.end, parent: calls.caller, rows },
			title: threadName(thread),
			note: owner + part + counted(thread.calls, "call"),
			foldedRows,
			tone: (call) => (calls.untimed[call] ? toneOf("unknown") : calls.fnOf(call).tone),
			label: (call, room) => calls.fnOf(call).label(room),
			figure: (call) => calls.took(call),
			kin: (call) => calls.callee[call] >> 1,
			matches: (call, search) => search.functions[calls.callee[call] >> 1],
			subject: (call) => calls.subject(call),
		};
	});
}
