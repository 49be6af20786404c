// One function: who calls it and what it calls, as tables and as flame graphs.

import {sumCalls} from 'analyze/rows.js';
import {Sum} from 'analyze/weights.js';
import {ROOT} from 'data/profile.js';
import {emptyNotice, html, remark, section} from 'ui/dom.js';
import {formatFully} from 'ui/format.js';
import {amountCells, amountHeadings, functionLink, heading, table} from 'ui/parts.js';
import {go, linkTo} from 'ui/state.js';
import {flameGraph} from 'views/flame.js';

/** @typedef {import('ui/scene.js').Scene} Scene */

/** @param {Scene} scene */
function chosenRow(scene) {
  const {fn} = scene;
  return scene.rows.find((row) => row.id === fn) ?? {flat: new Sum(), cum: new Sum()};
}

/**
 * The chosen function's name and values.
 * @param {Scene} scene
 */
export function functionCard(scene) {
  const {profile, weights, fn, state} = scene;
  const {flat, cum} = chosenRow(scene);
  const name = profile.names[fn];
  const origin = [profile.moduleName(fn), profile.facts.paths[profile.functionFile[fn]]];
  /** @type {(title: string, sum: Sum) => HTMLElement} */
  const figure = (title, sum) =>
    html('div', {}, html('dt', {}, title), html('dd', {}, formatFully(weights, sum)));
  return html('section', {id: 'function', class: 'card'},
    html('div', {}, html('h2', {class: 'name'}, name), remark(origin.filter(Boolean).join(' · '))),
    html('dl', {}, figure('Self', flat), figure('Total', cum)),
    state.focus !== name && html('a', {
      id: 'focus',
      class: 'button',
      href: linkTo({fn: name, focus: name, zoom: ''}),
      title: 'Keep only the stacks through this function, in every view',
    }, 'Focus'));
}

/** @param {Scene} scene */
export function callsView(scene) {
  const {profile, weights, fn} = scene;
  if (fn === ROOT) return section('calls', 'Callers and callees', null, emptyNotice('No function to show.'));
  const calls = sumCalls(weights, () => true, fn);
  const hasCallers = calls.some((call) => call.callee === fn);
  const hasCallees = calls.some((call) => call.caller === fn);

  /** @param {'caller' | 'callee'} other */
  function side(other) {
    const own = calls.filter((call) => call[other] !== fn);
    const outline = scene.outline(other === 'caller', fn);
    const [title, none] = other === 'caller' ? ['Callers', 'Its stacks start here.'] :
      ['Callees', 'Its stacks end here.'];
    if (own.length === 0) return section(`${other}s`, title, remark(none));
    return section(`${other}s`, title, null,
      table([...amountHeadings('Total'), heading('Function')], own, 8, (call) => [
        ...amountCells(weights, call.sum, chosenRow(scene).cum.width),
        html('th', {scope: 'row'}, functionLink(profile, call[other])),
      ]),
      flameGraph(scene, `${other}-flame`, outline, outline.root,
        (frame) => go({fn: profile.names[frame.fn]})));
  }
  return html('div', {}, functionCard(scene),
    html('div', {class: hasCallers && hasCallees ? 'pair' : 'pair one-sided'},
      hasCallers ? [side('caller'), side('callee')] : [side('callee'), side('caller')]));
}
