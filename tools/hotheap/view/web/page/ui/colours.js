// Colours. They follow Okabe and Ito's palette, and a change runs from blue to orange, so that
// readers with any common colour blindness can tell them apart.

import {isNoise} from 'analyze/weights.js';

/** @typedef {import('analyze/weights.js').Sum} Sum */

export const BAND_COLOURS =
  ['#d55e00', '#0072b2', '#e69f00', '#56b4e9', '#009e73', '#f0e442', '#cc79a7', '#5d4a9c'];

/** Hue and saturation for the heaviest modules; the others are grey. */
const MODULE_TINTS = [[36, 88], [202, 72], [162, 46], [326, 48], [56, 74], [252, 52]];
const OTHER_TINT = [220, 10];
const [GROWTH_HUE, SHRINKAGE_HUE] = [22, 205];

export const isDark = () => document.documentElement.dataset.theme === 'dark';

/**
 * @param {number} hue
 * @param {number} saturation
 * @param {number} strength from 0, near the background, to 1; text stays legible on all of it
 */
function tint(hue, saturation, strength) {
  return isDark() ? `hsl(${hue} ${saturation * 0.72}% ${21 + 19 * strength}%)` :
    `hsl(${hue} ${saturation}% ${91 - 29 * strength}%)`;
}

/** @param {number} strength */
export const neutralColour = (strength) => tint(220, 10, strength);

/** @param {number} strength negative for shrinkage */
export function heatColour(strength) {
  const size = Math.abs(strength);
  return tint(strength < 0 ? SHRINKAGE_HUE : GROWTH_HUE, 35 + 55 * size, size);
}

/**
 * Full where all the stacks moved one way, and grey where sampling could explain it.
 * @param {Sum} sum
 */
export const changeColour = (sum) =>
  isNoise(sum) ? neutralColour(0.2) : heatColour(sum.value / sum.width);

/**
 * Light enough for dark text in either theme.
 * @param {number} rank of a module, by weight
 * @param {number} [fn] varies the shade, to set neighbours apart
 */
export function moduleColour(rank, fn) {
  const [hue, saturation] = MODULE_TINTS[rank] ?? OTHER_TINT;
  const shade = fn === undefined ? 0.5 : (fn * 0.618034) % 1;
  const lightness = (isDark() ? 69 : 80) - 15 * shade;
  return `hsl(${hue + 10 * (0.5 - shade)} ${saturation * (isDark() ? 0.75 : 1)}% ${lightness}%)`;
}

export const COLOURED_MODULES = MODULE_TINTS.length;

/** @param {string} name a custom property of the style sheet */
export const themeValue = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(name);
