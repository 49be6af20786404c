// Sums by function, by line and by call. A stack counts once however often it repeats one of them:
// a node is counted unless it lies in the subtree of the last one that was.

import {Sum, isZero} from 'analyze/weights.js';
import {ROOT} from 'data/profile.js';

/** @typedef {import('analyze/weights.js').Weights} Weights */

/**
 * @typedef {object} Row
 * @property {number} id a function or a place
 * @property {Sum} flat
 * @property {Sum} cum
 * @property {number} heaviest the node of the largest stack that ends in it, or ROOT
 */

/** @typedef {{caller: number, callee: number, sum: Sum, indirect: boolean}} Call */

/**
 * Orders by magnitude, largest first, and growth before an equal shrinkage.
 * @param {{value: number}} a
 * @param {{value: number}} b
 */
export const byMagnitude = (a, b) => Math.abs(b.value) - Math.abs(a.value) || b.value - a.value;

/**
 * @param {Weights} weights
 * @param {Int32Array} ids by node
 * @param {number} idCount
 * @returns {Row[]} largest flat value first
 */
export function sumRows(weights, ids, idCount) {
  /** @type {Row[]} */
  const rows = new Array(idCount);
  const countedUntil = new Int32Array(idCount);
  weights.forEachNode((node) => {
    const id = ids[node];
    const row = rows[id] ??= {id, flat: new Sum(), cum: new Sum(), heaviest: ROOT};
    weights.addSelf(row.flat, node);
    if (weights.selfWidth(node) > weights.selfWidth(row.heaviest)) row.heaviest = node;
    if (node < countedUntil[id]) return;
    countedUntil[id] = weights.profile.end[node];
    weights.addTotal(row.cum, node);
  });
  return rows.filter((row) => row.cum.width > 0)
    .sort((a, b) => byMagnitude(a.flat, b.flat) || byMagnitude(a.cum, b.cum));
}

/** @param {Row} row */
export const hasValue = (row) => !isZero(row.flat) || !isZero(row.cum);

/**
 * The calls between the functions that are kept. Direct recursion is no call.
 * @param {Weights} weights
 * @param {(fn: number) => boolean} isKept
 * @param {number} [touching] leaves out the calls that neither start nor end in this function
 * @returns {Call[]} largest first
 */
export function sumCalls(weights, isKept, touching) {
  const {fn, parent, end, nodeCount, names} = weights.profile;
  /** @type {Map<number, Call & {countedUntil: number}>} */
  const calls = new Map();
  const nearestKept = new Int32Array(nodeCount);
  weights.forEachNode((node) => {
    const above = nearestKept[parent[node]];
    const caller = fn[above];
    const callee = fn[node];
    nearestKept[node] = isKept(callee) ? node : above;
    if (nearestKept[node] !== node || above === ROOT || caller === callee) return;
    if (touching !== undefined && caller !== touching && callee !== touching) return;
    const key = caller * names.length + callee;
    let call = calls.get(key);
    if (!call) {
      call = {caller, callee, sum: new Sum(), indirect: false, countedUntil: 0};
      calls.set(key, call);
    }
    call.indirect ||= above !== parent[node];
    if (node < call.countedUntil) return;
    call.countedUntil = end[node];
    weights.addTotal(call.sum, node);
  });
  return [...calls.values()].filter((call) => call.sum.width > 0)
    .sort((a, b) => byMagnitude(a.sum, b.sum));
}

/**
 * The outermost nodes of the functions that match.
 * @param {Weights} weights
 * @param {(fn: number) => boolean} matches
 */
export function outermostNodes({profile}, matches) {
  const nodes = [];
  for (let node = 0; node < profile.nodeCount; node++) {
    if (!matches(profile.fn[node])) continue;
    nodes.push(node);
    node = profile.end[node] - 1;
  }
  return nodes;
}
