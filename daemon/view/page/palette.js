// Colours. A tone is a family, and one of its shades. Native code is warm, and .NET is blue.

/** @typedef {keyof typeof FAMILIES} Family */

/** Hues are OKLCH's, in which one lightness looks the same for all. */
const FAMILIES = {
	native: { name: "native", chroma: 1, hues: [60, 45, 72, 52, 80, 38, 66, 49] },
	clr: { name: ".NET", chroma: 0.85, hues: [258, 278, 245, 290, 266, 238, 284, 252] },
	process: { name: "process", chroma: 0.65, hues: [160, 210, 130, 335, 185, 305, 145, 110] },
	unknown: { name: "other", chroma: 0.1, hues: [260] },
	lost: { name: "lost", chroma: 1.4, hues: [15] },
};
const SHADES = 8;
const ORDER = /** @type {Family[]} */ (Object.keys(FAMILIES));

/** @param {Family} family @param {number} [shade] */
export const toneOf = (family, shade = 0) => ORDER.indexOf(family) * SHADES + (shade % SHADES);

/** The family's first shade. @param {number} tone */
export const baseTone = (tone) => tone - (tone % SHADES);

/** @param {Family} family */
export const familyName = (family) => FAMILIES[family].name;

/** @param {string} name */
export function shadeOf(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
	return hash >>> 29;
}

/**
 * For each tone.
 * @param {number} lightness
 * @param {number} vividness
 */
const fills = (lightness, vividness) =>
	Object.values(FAMILIES).flatMap(({ hues, chroma }) =>
		Array.from(
			{ length: SHADES },
			(_, shade) => `oklch(${lightness} ${chroma * vividness} ${hues[shade % hues.length]})`,
		),
	);

/** What a canvas needs of the theme. @param {boolean} isDark */
function read(isDark) {
	const style = getComputedStyle(document.documentElement);
	/** @param {string} name */
	const variable = (name) => style.getPropertyValue(`--${name}`);
	return {
		plain: isDark ? fills(0.7, 0.095) : fills(0.845, 0.1),
		lit: isDark ? fills(0.82, 0.165) : fills(0.74, 0.165),
		dim: isDark ? fills(0.27, 0.015) : fills(0.95, 0.012),
		onBar: "#15181e",
		paper: variable("paper"),
		panel: variable("panel"),
		line: variable("line"),
		ink: variable("ink"),
		faint: variable("faint"),
		accent: variable("accent"),
		mono: variable("mono"),
	};
}

/** @type {ReturnType<typeof read>} */
export let palette;

/** @param {boolean} isDark */
export function setTheme(isDark) {
	const root = document.documentElement;
	root.dataset.theme = isDark ? "dark" : "light";
	palette = read(isDark);
	for (const family of ORDER)
		root.style.setProperty(`--${family}`, fills(0.72, 0.15)[toneOf(family)]);
}
