// Pieces that several views show.

import {isNoise, isZero} from 'analyze/weights.js';
import {html} from 'ui/dom.js';
import {formatAmount, formatError, formatShare, formatValue} from 'ui/format.js';
import {linkTo} from 'ui/state.js';

/** @typedef {import('data/profile.js').Profile} Profile */
/** @typedef {import('data/payload.js').Amount} Amount */
/** @typedef {import('ui/format.js').Measure} Measure */

/**
 * A function's name, which leads to its callers and callees.
 * @param {Profile} profile
 * @param {number} fn
 * @param {Partial<import('ui/state.js').State>} [changes] what else following it changes
 */
export function functionLink(profile, fn, changes) {
  const name = profile.names[fn];
  return html('a', {class: 'name', title: name, href: linkTo({view: 'calls', fn: name, ...changes})},
    name);
}

/**
 * The class that colours a change.
 * @param {Measure} measure
 * @param {Amount} amount
 */
export function toneOf({isChange}, amount) {
  if (isZero(amount)) return 'zero';
  if (!isChange) return '';
  return isNoise(amount) ? 'noise' : amount.value > 0 ? 'growth' : 'shrinkage';
}

/**
 * Cells for an amount, its error and its share, which has a bar.
 * @param {Measure} measure
 * @param {Amount} amount
 * @param {number} fullBar the magnitude that fills the bar
 */
export function amountCells(measure, amount, fullBar) {
  const tone = toneOf(measure, amount);
  const exact = `${formatValue(amount.value, 'count')} ${measure.column.unit}`;
  const length = Math.min(100, 100 * Math.abs(amount.value) / (fullBar || 1));
  return [
    html('td', {
      class: `amount ${tone}`,
      title: tone === 'noise' ? `${exact}, within the sampling error` : exact,
      'data-value': amount.value,
    }, formatAmount(measure, amount)),
    html('td', {class: 'error'}, formatError(measure, amount)),
    html('td', {class: `share ${tone}`, style: `--length: ${length}%`},
      formatShare(measure, amount)),
  ];
}

/**
 * The heading over amountCells.
 * @param {import('ui/dom.js').Child} title
 * @param {import('ui/dom.js').Attributes} [attributes]
 */
export const amountHeadings = (title, attributes) => [
  html('th', {scope: 'col', class: 'amount', ...attributes}, title),
  html('th', {scope: 'col', class: 'error', title: 'Sampling error: the 95% interval'},
    html('span', {}, 'Error')),
  html('th', {scope: 'col', class: 'share'}, 'Share'),
];

/**
 * @param {import('ui/dom.js').Child} title
 * @param {import('ui/dom.js').Attributes} [attributes]
 */
export const heading = (title, attributes) => html('th', {scope: 'col', ...attributes}, title);

/** @param {Amount[]} amounts */
export const largestOf = (amounts) =>
  amounts.reduce((most, {value}) => Math.max(most, Math.abs(value)), 0);

/**
 * A table that shows its first rows and adds more on request.
 * @template T
 * @param {HTMLElement[]} headings
 * @param {T[]} items
 * @param {number} firstCount
 * @param {(item: T) => HTMLElement[]} cellsOf
 */
export function table(headings, items, firstCount, cellsOf) {
  const body = html('tbody');
  const more = html('button', {class: 'more', onclick: () => show(Math.max(firstCount, 50) * 4)});
  /** @param {number} count */
  function show(count) {
    const shown = body.rows.length;
    body.append(...items.slice(shown, shown + count).map((item) => html('tr', {}, cellsOf(item))));
    more.hidden = body.rows.length === items.length;
    more.textContent = `Show more (${formatValue(items.length - body.rows.length, 'count')} left)`;
  }
  show(firstCount);
  return html('div', {class: 'table'},
    html('table', {}, html('thead', {}, html('tr', {}, headings)), body), more);
}
