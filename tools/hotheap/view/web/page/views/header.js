// What stands around every view: the total, the pickers, and the facts about the profile.

import {ROOT} from 'data/profile.js';
import {html, picker} from 'ui/dom.js';
import {capitalized, dumpTitle, formatAmount, formatDuration, formatError, formatShare, formatValue}
  from 'ui/format.js';
import {toneOf} from 'ui/parts.js';
import {go, linkTo} from 'ui/state.js';

/** @typedef {import('ui/scene.js').Scene} Scene */

/** @param {Scene} scene */
function headline({weights}) {
  const {total, column, isChange, scale} = weights;
  const now = formatValue((total.base + total.value) / scale, column.unit);
  const share = formatShare(weights, total);
  const remarks = scale !== 1 ? [`scaled by ${Number(scale.toPrecision(3))} to the old total`] :
    [formatError(weights, total), isChange && share && `(${share})`];
  return html('p', {id: 'headline', 'aria-live': 'polite'},
    html('span', {class: 'what'}, `${capitalized(column.title)}: `),
    html('strong', {}, isChange ? `${formatValue(total.base, column.unit)} → ${now}` : now), ' ',
    isChange && scale === 1 &&
      html('strong', {class: toneOf(weights, total)}, formatAmount(weights, total)), ' ',
    html('span', {class: 'what'}, remarks.filter(Boolean).join(' ')));
}

/**
 * @param {Scene} scene
 * @param {'thread' | 'label'} kind
 */
function tagPicker({profile, choice}, kind) {
  const names = [...new Set(profile.facts.tags.map((tag) => tag[kind]))]
    .sort(new Intl.Collator(undefined, {numeric: true}).compare);
  return names.length > 1 && picker(kind, capitalized(kind),
    [['', 'all'], ...names.map((name) => /** @type {[string, string]} */ ([name, name]))],
    choice[kind], (name) => go({[kind]: name}));
}

/** @param {Scene} scene */
function dumpPickers({profile: {facts: {dumps, mode}}, choice}) {
  /** @type {[string, string][]} */
  const options = dumps.map((dump, i) => [String(i + 1), mode === 'diff' ? dump.name :
    dumpTitle(dump) + (dump.seconds === null ? '' : ` · ${formatDuration(dump.seconds)}`)]);
  return dumps.length < 2 ? [] : [
    picker('at', 'Show', options, String(choice.at + 1), (at) => go({at})),
    picker('base', 'Compare with', [['none', 'nothing'], ...options],
      choice.base < 0 ? 'none' : String(choice.base + 1), (base) => go({base})),
  ];
}

/** @param {Scene} scene */
export function overview(scene) {
  const {profile, choice} = scene;
  const {columns} = profile.facts;
  return html('div', {class: 'overview'}, headline(scene),
    choice.focus !== ROOT && html('p', {id: 'focused', class: 'chip'}, html('span', {}, 'through'),
      html('span', {class: 'name'}, profile.names[choice.focus]),
      html('a', {href: linkTo({focus: ''}), 'aria-label': 'Show all stacks', title: 'Show all stacks'}, '×')),
    html('div', {class: 'pickers'},
      columns.length > 1 && picker('value', 'Value', columns.map(({name, title}) => [name, title]),
        choice.column.name, (value) => go({value})),
      tagPicker(scene, 'thread'), tagPicker(scene, 'label'), dumpPickers(scene)));
}

/** @param {Scene} scene */
export function about({profile: {facts}, choice}) {
  const {name, reason, memory} = facts.dumps[choice.at];
  const parts = Object.entries(memory ?? {}).map(([part, size]) => `${part} ${formatValue(size, 'bytes')}`);
  return html('dl', {},
    [['File', name], ['Reason', reason], ['Memory', parts.join(', ')], ...facts.about]
      .filter(([, text]) => text)
      .map(([title, text]) => html('div', {}, html('dt', {}, title), html('dd', {}, text))));
}
