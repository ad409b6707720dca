// Makes elements. Strings become text nodes, so nothing from a trace is ever read as markup.

/** @typedef {Node | string | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
	const made = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
	made.append(...children.filter((child) => child !== null));
	return made;
}

/** @param {Record<string, string>} attributes @param {() => void} act @param {Child[]} children */
export function button(attributes, act, ...children) {
	const made = element("button", attributes, ...children);
	made.addEventListener("click", act);
	return made;
}

/** @param {import("view/palette.js").Family} family */
export const swatch = (family) => element("span", { class: `swatch ${family}` });

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Runs what `actions` has for each key that is pressed in `target`.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
export function onKeys(target, actions) {
	target.addEventListener("keydown", (event) => {
		const isTyping = event.target !== target && event.target instanceof HTMLInputElement;
		const isPress = event.key === "Enter" && event.target instanceof HTMLButtonElement;
		const isChord = event.ctrlKey || event.metaKey || event.altKey;
		if (isTyping || isPress || isChord || !Object.hasOwn(actions, event.key)) return;
		event.preventDefault();
		event.stopPropagation();
		actions[event.key]();
	});
}
