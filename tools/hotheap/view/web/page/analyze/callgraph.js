// Which functions and calls a picture has room for. The choice depends on the values that the reader
// picks, so this repeats the rule of analyze/callgraph.c, which explains it; tests compare the two.

import {sumCalls} from 'analyze/rows.js';

/** @typedef {import('analyze/rows.js').Row} Row */
/** @typedef {import('analyze/rows.js').Call} Call */

const [NODE_FRACTION, EDGE_FRACTION] = [0.005, 0.005];
const [EDGES_PER_NODE, SMALL_GRAPH_EDGES] = [1.6, 20];
const [PASSING_CREDIT, ENTRY_CREDIT, LONG_CHAIN, CHAIN_TAIL] = [0.01, 2, 6, 2];
const [INDIRECT_FACTOR, INDIRECT_PART] = [10, 0.5];

/**
 * By function, the width of the widest call into it and out of it, and who is at their other ends.
 * @param {Call[]} calls
 * @param {number} functionCount
 */
function widestCalls(calls, functionCount) {
  const [into, out] = [new Float64Array(functionCount), new Float64Array(functionCount)];
  const [callers, callees] = [new Int32Array(functionCount), new Int32Array(functionCount)];
  for (const {caller, callee, sum} of calls) {
    if (sum.width > into[callee]) [into[callee], callers[callee]] = [sum.width, caller];
    if (sum.width > out[caller]) [out[caller], callees[caller]] = [sum.width, callee];
  }
  return {into, out, callers, callees};
}

/**
 * The rows that are not inside a long chain, the most interesting first.
 * @param {import('analyze/weights.js').Weights} weights
 * @param {Row[]} allRows
 */
function rankRows(weights, allRows) {
  const {names, functionModule} = weights.profile;
  const {into, out, callers, callees} = widestCalls(sumCalls(weights, () => true), names.length);
  const [interest, isLink] = [new Float64Array(names.length), new Uint8Array(names.length)];
  for (const {id, flat, cum: {width}} of allRows) {
    const isEntry = names[id] === 'main' ||
      (callers[id] > 0 && functionModule[callers[id]] !== functionModule[id]);
    interest[id] = Math.abs(flat.value) + (width - out[id]) + (width - into[id]) / 2 +
      (isEntry ? ENTRY_CREDIT : PASSING_CREDIT) * width;
    isLink[id] = Number(interest[id] < 2 * PASSING_CREDIT * width);
  }
  /** @type {(fn: number, next: Int32Array) => number} */
  const countLinks = (fn, next) => {
    let count = 0;
    for (; count < LONG_CHAIN && isLink[next[fn]]; fn = next[fn]) count++;
    return count;
  };
  return allRows.filter(({id}) => {
    const [above, below] = [countLinks(id, callers), countLinks(id, callees)];
    return !(isLink[id] && above > 0 && below >= CHAIN_TAIL && above + 1 + below >= LONG_CHAIN);
  }).sort((a, b) => interest[b.id] - interest[a.id]);
}

/**
 * @param {import('analyze/weights.js').Weights} weights
 * @param {Row[]} allRows
 * @param {number} count
 */
export function callGraph(weights, allRows, count) {
  const {names} = weights.profile;
  const rows = rankRows(weights, allRows)
    .filter((row) => row.cum.width >= NODE_FRACTION * weights.total.width).slice(0, count);
  const kept = new Set(rows.map((row) => row.id));
  const calls = sumCalls(weights, (fn) => kept.has(fn));
  const {into, out} = widestCalls(calls, names.length);
  const least = EDGE_FRACTION * weights.total.width;
  return {rows, calls: calls.filter(({caller, callee, indirect, sum: {width}}, i) => {
    const wide = width >= least &&
      (!indirect || width >= INDIRECT_FACTOR * least || width >= INDIRECT_PART * into[callee]);
    const fits = i < SMALL_GRAPH_EDGES + EDGES_PER_NODE * rows.length;
    return (wide && fits) || width === into[callee] || width === out[caller];
  })};
}
