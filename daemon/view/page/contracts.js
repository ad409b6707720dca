// The types by which views, lanes and the details panel know each other.

/**
 * @typedef {[label: string, value: string]} Fact
 *
 * @typedef {object} Link A line of the details that leads to something else.
 * @property {Subject} subject
 * @property {string} label
 * @property {string} note
 *
 * @typedef {object} Subject Whatever can be selected. The details panel shows any of them.
 * @property {string} kind
 * @property {string} title
 * @property {import("view/palette.js").Family} family
 * @property {string} brief For a tooltip.
 * @property {Fact[]} facts
 * @property {string} [text] Goes under the title.
 * @property {() => {title: string, links: Link[]}[]} [related]
 * @property {import("view/functions.js").Fn} [fn]
 * @property {number} [path] Its node of the call tree.
 * @property {number} [call]
 * @property {import("view/data.js").Process} [process]
 *
 * @typedef {object} Spans Rows of spans. Those of a row are in order, and do not overlap.
 * @property {ArrayLike<number>} start
 * @property {ArrayLike<number>} end
 * @property {ArrayLike<number>} [parent] For each below the first row, a span of the row above.
 * @property {number[]} rows The first span of each row, and then the one after the last.
 *
 * @typedef {object} Lane A band of a chart. It knows its spans by their number.
 * @property {Spans} spans
 * @property {string} title If empty, the lane has no heading.
 * @property {string} note
 * @property {number} foldedRows How many rows it shows at first.
 * @property {number} [leastPixels] Narrower spans are drawn only while they are lit.
 * @property {(span: number) => number} tone
 * @property {(span: number, room: number) => string} label `room` is in characters.
 * @property {(span: number) => string} figure Follows the label, where there is room.
 * @property {(span: number) => number} kin Spans with the same, if above 0, light up together.
 * @property {(span: number, search: import("view/search.js").Search) => boolean} matches
 * @property {(span: number) => Subject} subject
 *
 * @typedef {{lane: Lane, span: number}} Place
 *
 * @typedef {object} View A tab.
 * @property {HTMLElement} element
 * @property {() => void} focus
 * @property {() => void} refresh
 * @property {(subject: Subject) => boolean} has
 * @property {(subject: Subject) => void} show Selects it, or the nearest thing that the view has.
 * @property {() => void} deselect
 * @property {(search: import("view/search.js").Search | null) => string} search Says what matched.
 * @property {(step: 1 | -1) => void} nextMatch
 *
 * @typedef {object} Host What a view may ask of the page.
 * @property {(subject: Subject) => void} selected
 * @property {(subject: Subject) => void} go Shows it in the view that it belongs to.
 */
export {};
