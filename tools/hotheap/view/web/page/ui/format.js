// Numbers in the words of view/text.c.

import {errorOf, isZero} from 'analyze/weights.js';

/** @typedef {import('data/payload.js').Amount} Amount */
/** @typedef {{column: {unit: string}, isChange: boolean, total: Amount}} Measure */

/**
 * Rounds an exact half to the even digit, as printf does and toFixed does not.
 * @param {number} value
 * @param {number} decimals
 */
function fixed(value, decimals) {
  const isHalf = Math.abs(value * 2 ** (decimals + 1)) % 2 === 1;
  const unit = 10 ** decimals;
  return (isHalf ? 2 * Math.round(value * unit / 2) / unit : value).toFixed(decimals);
}

/**
 * Three significant digits, in the largest unit that leaves a whole part.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= (unit ? 999.5 : step) && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  return `${fixed(value, !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function formatValue(value, unit) {
  if (isZero({value})) return '0';
  if (unit === 'bytes') return scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
  if (unit === 'nanoseconds') return scaled(value, 1000, ['ns', 'us', 'ms', 's']);
  return fixed(value, 0).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * @param {Omit<Measure, 'total'>} measure
 * @param {{value: number}} amount
 */
export function formatAmount({column, isChange}, {value}) {
  return (isChange && value >= 0.5 ? '+' : '') + formatValue(value, column.unit);
}

/**
 * Empty if the amount is exact.
 * @param {Measure} measure
 * @param {Amount} amount
 */
export function formatError({column}, amount) {
  return errorOf(amount) < 0.5 ? '' : `±${formatValue(errorOf(amount), column.unit)}`;
}

/**
 * Of the total or, for a change, of the old total.
 * @param {Measure} measure
 * @param {Amount} amount
 */
export function formatShare({isChange, total}, amount) {
  const whole = isChange ? total.base : total.value;
  if (whole === 0) return '';
  const percent = isZero(amount) ? 0 : 100 * amount.value / whole;
  return `${isChange && percent >= 0 ? '+' : ''}${fixed(percent, Math.abs(percent) < 999.95 ? 1 : 0)}%`;
}

/**
 * "1.50 MiB ±20 KiB (12.3%)"
 * @param {Measure} measure
 * @param {Amount} amount
 */
export function formatFully(measure, amount) {
  const share = formatShare(measure, amount);
  return [formatAmount(measure, amount), formatError(measure, amount), share && `(${share})`]
    .filter(Boolean).join(' ');
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  const [size, unit] = seconds >= 172800 ? [86400, 'd'] : seconds >= 7200 ? [3600, 'h'] :
    seconds >= 120 ? [60, 'min'] : seconds > 0 && seconds < 1 ? [0.001, 'ms'] : [1, 's'];
  return `${Number((seconds / size).toPrecision(3))} ${unit}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) =>
  `${formatValue(count, 'count')} ${noun}${count === 1 ? '' : 's'}`;

/** @param {import('data/payload.js').Dump} dump */
export const dumpTitle = ({name}) => `dump ${Number(/\.(\d+)\.heap[.a-z]*$/.exec(name)?.[1])}`;

/**
 * A name in at most `room` characters. Its outer scopes go first, as they say least.
 * @param {string} name
 * @param {number} room
 */
export function fitName(name, room) {
  for (let scope; name.length > room && (scope = /^…?\w+::/.exec(name));) {
    name = `…${name.slice(scope[0].length)}`;
  }
  return name.length > room ? `${name.slice(0, room - 1)}…` : name;
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
