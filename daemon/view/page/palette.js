// Colours. A tone is a family, and one of its shades. Native code is warm, and .NET is blue.

/** @typedef {keyof typeof FAMILIES} Family */

const FAMILIES = {
	native: { name: "native", saturation: 88, hues: [30, 20, 38, 25, 43, 16, 34, 23] },
	clr: { name: ".NET", saturation: 80, hues: [222, 245, 210, 256, 232, 215, 250, 238] },
	process: { name: "process", saturation: 42, hues: [150, 188, 95, 320, 170, 285, 120, 70] },
	unknown: { name: "other", saturation: 8, hues: [220] },
	lost: { name: "lost", saturation: 85, hues: [352] },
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

/** @param {number} lightness @param {number} vividness */
const fills = (lightness, vividness) =>
	Object.values(FAMILIES).flatMap(({ hues, saturation }) =>
		Array.from({ length: SHADES }, (_, shade) => {
			const hue = hues[shade % hues.length];
			// At one lightness, blue looks darker than orange.
			const lift = hue > 200 && hue < 300 ? 6 : 0;
			return `hsl(${hue} ${saturation * vividness}% ${lightness + (lift * vividness)}%)`;
		}),
	);

/** What a canvas needs of the theme. @param {boolean} isDark */
function read(isDark) {
	const style = getComputedStyle(document.documentElement);
	/** @param {string} name */
	const variable = (name) => style.getPropertyValue(`--${name}`);
	return {
		plain: isDark ? fills(35, 0.66) : fills(74, 1),
		lit: isDark ? fills(41, 1) : fills(60, 1.1),
		dim: isDark ? fills(17, 0.16) : fills(93, 0.25),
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
	for (const family of ORDER) root.style.setProperty(`--${family}`, palette.lit[toneOf(family)]);
}
