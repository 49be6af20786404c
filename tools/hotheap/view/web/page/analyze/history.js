// The chosen value at every dump, split among the functions that matter most.

import {chosenCells} from 'analyze/weights.js';

/**
 * @param {import('data/profile.js').Profile} profile
 * @param {import('analyze/weights.js').Choice} choice
 * @param {number} count how many functions get a band of their own
 * @returns {{functions: number[], bands: number[][]}} one more band holds all the others
 */
export function history(profile, choice, count) {
  const chosen = chosenCells(profile, choice);
  const {dumps, leaks} = profile.facts;
  const leaf = profile.cellNode.map((node) => profile.fn[node]);
  const last = dumps.length - 1;

  // The area that each function would cover: a change lasts from its dump to the end.
  const areas = new Float64Array(profile.names.length);
  let dumpsLeft = dumps.length;
  profile.replay(choice.column.values, last, (cell, change) => {
    areas[leaf[cell]] += chosen[cell] * change * dumpsLeft;
  }, () => dumpsLeft--);

  const largest = [...areas.keys()].filter((fn) => areas[fn] >= 0.5)
    .sort((a, b) => areas[b] - areas[a]);
  const leaking = choice.column.live && leaks ? leaks.found.slice(0, 3).map(({fn}) => fn) : [];
  const functions =
    [...new Set([...leaking.filter((fn) => areas[fn] >= 0.5), ...largest])].slice(0, count);

  const bandOf = new Int32Array(profile.names.length).fill(functions.length);
  functions.forEach((fn, band) => (bandOf[fn] = band));
  const levels = new Float64Array(functions.length + 1);
  const bands = Array.from(levels, () => /** @type {number[]} */ ([]));
  profile.replay(choice.column.values, last, (cell, change) => {
    levels[bandOf[leaf[cell]]] += chosen[cell] * change;
  }, () => bands.forEach((band, i) => band.push(levels[i])));
  return {functions, bands};
}
