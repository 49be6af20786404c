// The chosen value at every dump, split among the sites that matter most.

import {chosenCells} from 'analyze/weights.js';
import {ROOT} from 'data/profile.js';

/** @typedef {import('data/profile.js').Profile} Profile */

const [VISIBLE_SHARE, WRAPPER_SHARE, ONE_WAY_SHARE, MOST_CLIMBS] = [0.002, 0.5, 0.9, 3];

/**
 * @param {Int32Array} sites by cell
 * @param {Float64Array} areas by cell
 * @returns {[number, number][]} sites and their areas, largest first
 */
function rankSites(sites, areas) {
  const sums = new Map();
  areas.forEach((area, cell) => area && sums.set(sites[cell], (sums.get(sites[cell]) ?? 0) + area));
  return [...sums].sort((a, b) => b[1] - a[1]);
}

/**
 * By cell, its function. One that holds most of the value is likely to wrap malloc, and would fill
 * the chart with one colour; its cells get the nearest callers that tell them apart, negated.
 * @param {Profile} profile
 * @param {Float64Array} areas by cell
 * @param {number} whole
 */
function findSites({cellNode, fn, parent}, areas, whole) {
  const leaves = cellNode.map((node) => fn[node]);
  const [wrapper, wrapped] = rankSites(leaves, areas)[0] ?? [ROOT, 0];
  let nodes = cellNode;
  for (let climb = 0; climb < MOST_CLIMBS && wrapped > WRAPPER_SHARE * whole; climb++) {
    nodes = nodes.map((node) => parent[node]);
    const sites = leaves.map((leaf, cell) =>
      (leaf === wrapper && nodes[cell] !== ROOT ? -fn[nodes[cell]] : leaf));
    const widest = rankSites(sites, areas).find(([site]) => site < 0 || site === wrapper);
    if (widest && widest[1] < ONE_WAY_SHARE * wrapped) return {sites, wrapper};
  }
  return {sites: leaves, wrapper};
}

/**
 * @param {Profile} profile
 * @param {import('analyze/weights.js').Choice} choice
 * @param {number} count how many sites may get a band of their own
 * @returns {{sites: number[][], bands: number[][]}} a site is a function, after its caller if that
 *   matters; one more band holds all the others
 */
export function history(profile, choice, count) {
  const chosen = chosenCells(profile, choice);
  const {dumps, leaks} = profile.facts;
  const last = dumps.length - 1;

  // The area that each cell would cover: a change lasts from its dump to the end.
  const areas = new Float64Array(profile.cellCount);
  let dumpsLeft = dumps.length;
  profile.replay(choice.column.values, last, (cell, change) => {
    areas[cell] += chosen[cell] * change * dumpsLeft;
  }, () => dumpsLeft--);
  const whole = areas.reduce((sum, area) => sum + area, 0);
  const {sites, wrapper} = findSites(profile, areas, whole);

  const ranked = new Map(rankSites(sites, areas));
  const leaking = choice.column.live && leaks ? leaks.found.slice(0, 3).map(({fn}) => fn) : [];
  const shown = [...new Set([
    ...leaking.flatMap((fn) =>
      [...ranked.keys()].find((site) => (site < 0 ? wrapper : site) === fn) ?? []),
    ...[...ranked].filter(([, area]) => area >= VISIBLE_SHARE * whole).map(([site]) => site),
  ])].slice(0, count);

  const bandOf = sites.map((site) => (shown.includes(site) ? shown.indexOf(site) : shown.length));
  const levels = new Float64Array(shown.length + 1);
  const bands = Array.from(levels, () => /** @type {number[]} */ ([]));
  profile.replay(choice.column.values, last, (cell, change) => {
    levels[bandOf[cell]] += chosen[cell] * change;
  }, () => bands.forEach((band, i) => band.push(levels[i])));
  return {sites: shown.map((site) => (site < 0 ? [-site, wrapper] : [site])), bands};
}
