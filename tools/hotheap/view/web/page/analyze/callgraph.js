// Which functions and calls a picture has room for. The choice depends on the values that the reader
// picks, so this repeats the rule of analyze/callgraph.c, which explains it; tests compare the two.

import {sumCalls} from 'analyze/rows.js';

/** @typedef {import('analyze/rows.js').Row} Row */
/** @typedef {import('analyze/rows.js').Call} Call */

const [NODE_FRACTION, EDGE_FRACTION] = [0.005, 0.005];
const [EDGES_PER_NODE, SMALL_GRAPH_EDGES] = [1.6, 20];
const [PASSING_CREDIT, INDIRECT_FACTOR, INDIRECT_PART] = [0.01, 10, 0.5];

/**
 * By function, the width of the widest call into it and out of it.
 * @param {Call[]} calls
 * @param {number} functionCount
 */
function widestCalls(calls, functionCount) {
  const [into, out] = [new Float64Array(functionCount), new Float64Array(functionCount)];
  for (const {caller, callee, sum} of calls) {
    into[callee] = Math.max(into[callee], sum.width);
    out[caller] = Math.max(out[caller], sum.width);
  }
  return {into, out};
}

/**
 * @param {import('analyze/weights.js').Weights} weights
 * @param {Row[]} allRows
 * @param {number} count
 */
export function callGraph(weights, allRows, count) {
  const {names} = weights.profile;
  let rows = allRows.filter((row) => row.cum.width >= NODE_FRACTION * weights.total.width);
  if (rows.length > count) {
    const {into, out} = widestCalls(sumCalls(weights, () => true), names.length);
    /** @param {Row} row */
    const interest = ({id, flat, cum: {width}}) => Math.abs(flat.value) + (width - out[id]) +
      (width - (names[id] === 'main' ? 0 : into[id])) / 2 + PASSING_CREDIT * width;
    rows = rows.sort((a, b) => interest(b) - interest(a)).slice(0, count);
  }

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
