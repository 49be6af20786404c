// A series over time: the chosen value by site, and what resident memory is made of.

import {history} from 'analyze/history.js';
import {BAND_COLOURS} from 'ui/colours.js';
import {html} from 'ui/dom.js';
import {capitalized} from 'ui/format.js';
import {functionLink} from 'ui/parts.js';
import {chart} from 'views/chart.js';

/** @typedef {import('ui/scene.js').Scene} Scene */

/** From the bottom up: each part's key, name, meaning and colour. */
const MEMORY_PARTS = [
  ['files', 'mapped files', 'Code and other mapped files', 'var(--rest)'],
  ['anonymous', 'not malloc', 'Stacks, static data and direct mmap', '#5d4a9c'],
  ['profiler', 'profiler', 'The tables of the profilers', '#cc79a7'],
  ['metadata', 'metadata', 'The bookkeeping of the allocator', '#009e73'],
  ['live', 'live', 'Requested and not freed', '#0072b2'],
  ['rounding', 'rounding', 'Lost to size classes', '#56b4e9'],
  ['fragmented', 'fragmented', 'Free, in pages that hold live blocks', '#e69f00'],
  ['cached', 'cached', 'Free pages kept for reuse', '#f3dd86'],
];

/** @type {{key: string, result: ReturnType<typeof history>} | undefined} outlives a choice of dumps */
let latest;

/** @param {Scene} scene */
function valueChart({profile, choice}) {
  const key = JSON.stringify({...choice, at: 0, base: 0});
  if (latest?.key !== key) latest = {key, result: history(profile, choice, BAND_COLOURS.length - 1)};
  const {sites, bands} = latest.result;
  /** @param {number[]} site */
  const label = ([fn, wrapper]) => html('span', {class: 'name'}, functionLink(profile, fn),
    wrapper !== undefined && html('span', {class: 'remark', title: profile.names[wrapper]},
      ` → ${profile.names[wrapper]}`));
  const {dumps} = profile.facts;
  return chart({
    id: 'value-chart',
    title: `${capitalized(choice.column.title)} by site`,
    hint: 'Drag to compare two dumps',
    unit: choice.column.unit,
    dumps,
    // The first is on top, where its slope cannot tilt the others.
    bands: bands.map((values, i) => (i < sites.length ?
      {label: label(sites[i]), colour: BAND_COLOURS[i], values} :
      {label: html('span', {}, 'all others'), colour: 'var(--rest)', values}))
      .filter(({values}) => values.some((value) => value >= 0.5)).reverse(),
    totals: dumps.map((_, dump) => bands.reduce((sum, band) => sum + band[dump], 0)),
    chosen: choice,
  });
}

/** @param {Scene} scene */
function memoryChart({profile: {facts: {dumps}}, choice}) {
  /** @param {string} part */
  const valuesOf = (part) => dumps.map((dump) => dump.memory?.[part] ?? 0);
  return chart({
    id: 'memory-chart',
    title: 'Resident memory',
    unit: 'bytes',
    dumps,
    bands: MEMORY_PARTS.map(([part, name, title, colour]) =>
      ({label: html('span', {title}, name), colour, values: valuesOf(part)})),
    totals: valuesOf('rss'),
    chosen: choice,
  });
}

/** @param {Scene} scene */
export function timeline(scene) {
  return html('section', {id: 'timeline', class: 'card', 'aria-label': 'Timeline'}, valueChart(scene),
    scene.profile.facts.dumps.some((dump) => dump.memory) && memoryChart(scene));
}
