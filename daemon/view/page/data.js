// Unpacks the trace's data, which cli/reading/view_data.c wrote into the page.

/**
 * @typedef {number} Estimate Four times a corrected time in ns, plus 1 if it is below its error,
 * plus 2 if it is only the part that was measured.
 * @typedef {number} Callee Twice a function's number, plus 1 for an inlined copy.
 * @typedef {"self" | "total" | "min" | "p50" | "p99" | "max"} Measure
 *
 * @typedef {object} FunctionColumns The columns start at function 1.
 * @property {string[]} stand_ins Names that have no row: function 0, and then those after the rows.
 * @property {string[]} name
 * @property {string[]} signature
 * @property {number[]} has_namesakes
 * @property {number[]} module
 * @property {string[]} file
 * @property {number[]} line
 * @property {number[]} calls
 * @property {number[]} inlined_calls
 * @property {number[]} thrown_calls
 * @property {number[]} wall Of an async method; else 0.
 * @property {number[]} untimed_calls
 * @property {number[]} is_muted
 * @property {number} bins_per_octave Bin 0 holds 0 ns, and bin 1 starts at 1 ns.
 * @property {number[][]} histogram Pairs of a bin and its calls.
 *
 * @typedef {object} TreeColumns Level by level. Node 0 is above the roots.
 * @property {number} paths
 * @property {number} left_out
 * @property {number} cutoff_ns
 * @property {number[]} parent
 * @property {Callee[]} callee
 * @property {number[]} folded If not 0, the node stands for this many that were left out.
 * @property {number[]} calls
 * @property {Estimate[]} total
 * @property {Estimate[]} self
 *
 * @typedef {object} CallColumns By thread, then by depth, then in order.
 * @property {number} left_out
 * @property {number} cutoff_ns
 * @property {number[]} rows Pairs of a thread and the first call of one of its depths.
 * @property {Callee[]} callee
 * @property {number[]} step_ns Since the start of the call before it in its row.
 * @property {number[]} duration_ns
 * @property {number[]} untimed If 1, its times only keep its place among the others.
 * @property {number[]} caller_step How far its caller is beyond that of the call before it.
 * @property {[call: number, origin: string, end: string, exception: string | null][]} marked
 * @property {[call: number, ...namesAndValues: string[]][]} values A result has no name.
 * @property {number[]} valued The functions that have values. Only their longest calls do here.
 *
 * @typedef {{number: number, tid: number, name: string, calls: number}} Thread
 *
 * @typedef {object} Process
 * @property {number} id
 * @property {number} parent_id
 * @property {number} pid
 * @property {string} name
 * @property {string} executable
 * @property {string[]} arguments
 * @property {number} more_arguments
 * @property {number} start_ns
 * @property {number | null} end_ns
 * @property {string | null} ended_by
 * @property {number | null} cpu_ns
 * @property {boolean} cpu_sampled
 * @property {Thread[]} threads
 *
 * @typedef {object} Gap
 * @property {number} [pid]
 * @property {number} [thread]
 * @property {number} start_ns
 * @property {number} duration_ns
 * @property {number} lost_events
 * @property {string} cause
 *
 * @typedef {object} Filter
 * @property {string[]} only
 * @property {string[]} skip
 * @property {number[]} pids
 * @property {number[]} tids
 * @property {number} from_ns
 * @property {number} until_ns
 * @property {number} longer_than_ns
 * @property {number} depth
 * @property {boolean} no_inlined
 *
 * @typedef {object} Data
 * @property {{longest: import("view/async_lane.js").AsyncCall[], count: number}} async
 * @property {string} trace
 * @property {string | null} source The --host that it came from.
 * @property {string[]} command
 * @property {string} host
 * @property {number} start_unix_ns
 * @property {number} duration_ns
 * @property {boolean} is_summary It has sums, and no calls.
 * @property {number} events
 * @property {number} lost_events
 * @property {{name: string, pid: number, from_ns: number}[]} [muted]
 * @property {string} notes
 * @property {Filter} filter
 * @property {{name: string[], runtime: ("native" | "clr" | "unknown")[]}} modules
 * @property {FunctionColumns & Record<Measure, Estimate[]>} functions
 * @property {TreeColumns} tree
 * @property {CallColumns} calls
 * @property {Process[]} processes
 * @property {Gap[]} gaps
 * @property {import("view/waits.js").Waits} waits
 */

/** @param {HTMLElement} holder @returns {Promise<Data>} */
export function unpack(holder) {
	const text = atob(holder.textContent ?? "");
	holder.remove();
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Response(inflated).json();
}

/** @param {Estimate} estimate */
export const nsOf = (estimate) => Math.floor(estimate / 4);

/** @param {Estimate} estimate */
export const isPartial = (estimate) => estimate % 4 >= 2;

/** The part of the trace that the filter leaves. @param {Data} data */
export function rangeOf({ filter, duration_ns }) {
	const until = Math.min(filter.until_ns || Infinity, duration_ns);
	return { from: filter.from_ns, until: Math.max(until, filter.from_ns + 1) };
}
