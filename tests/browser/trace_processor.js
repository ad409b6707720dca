// Loads a file into Perfetto's trace processor, and asks it questions in SQL. It is the build that
// Perfetto's UI runs in a worker, so this gives it what little it needs of a worker's globals.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";

const RPC = { request: 2, fatalError: 5, data: 101, query: 103, appended: 201, result: 203 };
const METHOD = { append: 1, finalize: 2, query: 3, reset: 11 };
const CELL = { null: 1, integer: 2, real: 3, text: 4 };
const CHUNK_BYTES = 1 << 24;

/** @typedef {Record<string, string | number | null>} Row */

/** @param {number} value @returns {number[]} */
function varint(value) {
	return value < 128 ? [value] : [(value % 128) | 128, ...varint(Math.floor(value / 128))];
}

/** @param {number} field @param {Uint8Array} bytes @returns {Buffer} */
function delimited(field, bytes) {
	return Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);
}

/** @param {Buffer} bytes @param {{at: number}} place @returns {number} */
function readVarint(bytes, place) {
	let value = 0n;
	for (let shift = 0n; ; shift += 7n) {
		const byte = bytes.readUInt8(place.at++);
		value |= BigInt(byte & 127) << shift;
		if (byte < 128) return Number(BigInt.asIntN(64, value));
	}
}

/** A message's delimited fields of one number. @param {Buffer} bytes @param {number} wanted */
function fields(bytes, wanted) {
	/** @type {Buffer[]} */
	const found = [];
	for (const place = { at: 0 }; place.at < bytes.length; ) {
		const tag = readVarint(bytes, place);
		const value = readVarint(bytes, place);
		if (tag % 8 !== 2) continue;
		if (tag >> 3 === wanted) found.push(bytes.subarray(place.at, place.at + value));
		place.at += value;
	}
	return found;
}

/** @param {Buffer} batch @returns {Row[string][]} */
function cellsOf(batch) {
	const [types, integers, reals, , texts] = [1, 2, 3, 4, 5].map((field) =>
		Buffer.concat(fields(batch, field)),
	);
	const strings = texts.toString().split("\0");
	const integer = { at: 0 };
	let real = 0;
	let text = 0;
	return [...types].map((type) => {
		if (type === CELL.integer) return readVarint(integers, integer);
		if (type === CELL.real) return reals.readDoubleLE(8 * real++);
		return type === CELL.text ? strings[text++] : null;
	});
}

export class TraceProcessor {
	/** @type {{onmessage?: (event: {data: Uint8Array}) => void, postMessage: (bytes: Uint8Array) => void}} */
	#port = { postMessage: (bytes) => this.#replies.push(bytes) };
	/** @type {Uint8Array[]} */
	#replies = [];

	/** @param {string} folder What deploy/find-perfetto prints. */
	static async start(folder) {
		const processor = new TraceProcessor();
		/** @type {{location: {href: string}, onmessage?: (event: {data: unknown}) => void}} */
		const worker = { location: { href: "" } };
		class Request {
			response = readFileSync(join(folder, "trace_processor.wasm"));
			open() {}
			send() {}
		}
		const source = readFileSync(join(folder, "engine_bundle.js"), "utf8");
		const run = runInThisContext(`(self, importScripts, XMLHttpRequest, console) => {${source}\n}`);
		run(worker, () => {}, Request, { ...console, warn() {} });
		// Its start ends in a promise's reaction.
		await new Promise(setImmediate);
		worker.onmessage?.({ data: processor.#port });
		return processor;
	}

	/** @param {number} method @param {Buffer} argument @returns {Buffer[]} */
	#call(method, argument = Buffer.alloc(0)) {
		const request = Buffer.concat([Buffer.from([RPC.request * 8, method]), argument]);
		this.#port.onmessage?.({ data: delimited(1, request) });
		const replies = fields(Buffer.concat(this.#replies.splice(0)), 1);
		const errors = replies.flatMap((reply) => [
			...fields(reply, RPC.fatalError),
			...[RPC.appended, RPC.result].flatMap((field) =>
				fields(reply, field).flatMap((result) => fields(result, 2)),
			),
		]);
		if (errors.length) throw new Error(errors.join("\n"));
		return replies;
	}

	/** Replaces the trace that was loaded before. @param {string} path */
	load(path) {
		const bytes = readFileSync(path);
		this.#call(METHOD.reset);
		for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
			this.#call(METHOD.append, delimited(RPC.data, bytes.subarray(at, at + CHUNK_BYTES)));
		this.#call(METHOD.finalize);
	}

	/** @param {string} sql @returns {Row[]} */
	query(sql) {
		const argument = delimited(RPC.query, delimited(1, Buffer.from(sql)));
		const results = this.#call(METHOD.query, argument).flatMap((reply) => fields(reply, RPC.result));
		const names = results.flatMap((result) => fields(result, 1)).map(String);
		const cells = results.flatMap((result) => fields(result, 3)).flatMap(cellsOf);
		return Array.from({ length: cells.length / names.length }, (_, row) =>
			Object.fromEntries(names.map((name, column) => [name, cells[row * names.length + column]])),
		);
	}
}
