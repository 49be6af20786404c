// The chosen function's source, with a value on each line.

import {sumRows} from 'analyze/rows.js';
import {ROOT} from 'data/profile.js';
import {emptyNotice, html, section} from 'ui/dom.js';
import {formatAmount, formatFully} from 'ui/format.js';
import {functionLink, heading, toneOf} from 'ui/parts.js';
import {functionCard} from 'views/calls.js';

/** @typedef {import('ui/scene.js').Scene} Scene */
/** @typedef {import('analyze/rows.js').Row} Row */

/**
 * @param {Scene} scene
 * @param {import('data/payload.js').Excerpt} excerpt
 * @param {Row[]} rows of the function's lines
 */
function listing({profile, weights}, {file, notes, lines}, rows) {
  const byLine = new Map(rows.filter(({id}) => profile.facts.paths[profile.placeFile[id]] === file)
    .map((row) => [profile.placeLine[row.id], row]));
  const widest = rows.reduce((most, row) => Math.max(most, row.cum.width), 0);
  /** @param {import('analyze/weights.js').Sum} [sum] */
  const cell = (sum) => (sum?.width ? html('td', {
    class: `amount ${toneOf(weights, sum)}`, title: formatFully(weights, sum), 'data-value': sum.value,
  }, formatAmount(weights, sum)) : html('td'));

  return html('table', {class: 'listing'}, html('caption', {}, [file, ...notes].join(' ')),
    html('thead', {}, html('tr', {}, heading('Self', {class: 'amount'}),
      heading('Total', {class: 'amount'}), heading('Line', {class: 'line'}), heading('Source'))),
    html('tbody', {}, lines.map(([line, text], i) => {
      const row = byLine.get(line);
      const heat = row ? 0.12 + 0.4 * row.cum.width / widest : 0;
      return html('tr', {
        class: i > 0 && lines[i - 1][0] !== line - 1 && 'after-gap',
        style: row ? `background: rgb(var(--${row.cum.value < 0 ? 'cold' : 'hot'}) / ${heat})` : null,
      }, cell(row?.flat), cell(row?.cum), html('th', {scope: 'row', class: 'line'}, String(line)),
      html('td', {}, html('code', {}, text)));
    })));
}

/** @param {Scene} scene */
export function sourceView(scene) {
  const {profile, weights, fn} = scene;
  const {sources} = profile.facts;
  if (!sources) {
    return section('source', 'Source', null, emptyNotice(
      'This page holds no source text, so that it is safe to pass around. Make it again with ',
      html('code', {}, '--source'), ' to see values by line.'));
  }
  const rows = scene.remember('lines', () => sumRows(weights, profile.place, profile.placeLine.length))
    .filter(({id}) => profile.placeFunction[id] === fn);
  const others = scene.matchingRows.filter(({id}) => sources[id]).slice(0, 40);
  return html('div', {}, fn !== ROOT && functionCard(scene), html('div', {class: 'with-aside'},
    section('source', 'Source', null, sources[fn]?.map((excerpt) => listing(scene, excerpt, rows)) ??
      emptyNotice('The source of this function was not found.')),
    section('with-source', 'Functions with source', null, html('ul', {}, others.map((row) =>
      html('li', {'aria-current': row.id === fn}, functionLink(profile, row.id, {view: 'source'}),
        html('span', {}, formatAmount(weights, row.flat))))))));
}
