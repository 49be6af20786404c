// Every function, in a table that sorts.

import {byMagnitude, hasValue} from 'analyze/rows.js';
import {emptyNotice, html, remark, section} from 'ui/dom.js';
import {counted} from 'ui/format.js';
import {amountCells, amountHeadings, functionLink, heading, largestOf, table} from 'ui/parts.js';
import {linkTo} from 'ui/state.js';

/** @typedef {import('analyze/rows.js').Row} Row */

/** @param {import('ui/scene.js').Scene} scene */
export function functionsView(scene) {
  const {profile, weights, state} = scene;
  const {compare} = new Intl.Collator();
  /** @type {Map<string, (a: Row, b: Row) => number>} */
  const orders = new Map([
    ['self', (a, b) => byMagnitude(a.flat, b.flat)],
    ['total', (a, b) => byMagnitude(a.cum, b.cum)],
    ['name', (a, b) => compare(profile.names[a.id], profile.names[b.id])],
    ['module', (a, b) => compare(profile.moduleName(a.id), profile.moduleName(b.id))],
  ]);
  const reversed = state.sort.startsWith('-');
  const asked = state.sort.slice(Number(reversed));
  const sort = orders.has(asked) ? asked : 'self';
  const rows = scene.matchingRows.filter(hasValue).sort(orders.get(sort));
  if (reversed) rows.reverse();

  /** @type {(key: string, title: string) => [HTMLElement, Record<string, string | null>]} */
  const sorter = (key, title) => {
    const descending = (key === 'self' || key === 'total') !== reversed;
    const href = linkTo({sort: key === sort && !reversed ? `-${key}` : key});
    return [html('a', {id: `sort-${key}`, href}, title),
      {'aria-sort': key === sort ? (descending ? 'descending' : 'ascending') : null}];
  };
  const [moduleTitle, moduleOrder] = sorter('module', 'Module');
  const flatBar = largestOf(rows.map((row) => row.flat));
  const cumBar = largestOf(rows.map((row) => row.cum));

  return section('functions', 'Functions',
    remark(`${counted(rows.length, 'function')}. Total includes all that a function calls.`),
    rows.length === 0 ? emptyNotice('No function to show.') : table([
      ...amountHeadings(...sorter('self', 'Self')), ...amountHeadings(...sorter('total', 'Total')),
      heading(...sorter('name', 'Function')), heading(moduleTitle, {class: 'module', ...moduleOrder}),
    ], rows, 100, (row) => [
      ...amountCells(weights, row.flat, flatBar), ...amountCells(weights, row.cum, cumBar),
      html('th', {scope: 'row'}, functionLink(profile, row.id)),
      html('td', {class: 'module'}, profile.moduleName(row.id)),
    ]));
}
