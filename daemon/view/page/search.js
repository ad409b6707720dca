// What the search box matches: a part of a name in any case, where * stands for anything.

export class Search {
	/** @param {string} query @param {import("view/functions.js").Functions} functions */
	constructor(query, functions) {
		this.pieces = query.toLowerCase().split("*");
		/** By the function's number. */
		this.functions = functions.all.map((fn) => this.test(fn.name));
	}

	/** @param {string} text */
	test(text) {
		const lower = text.toLowerCase();
		let at = 0;
		return this.pieces.every((piece) => {
			const found = lower.indexOf(piece, at);
			at = found + piece.length;
			return found >= 0;
		});
	}
}
