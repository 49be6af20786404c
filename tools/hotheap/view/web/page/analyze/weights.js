// Lays the chosen value, or its change between two dumps, on the tree. The reader can choose any
// pair of dumps, so this repeats the arithmetic of analyze/measure.c; tests compare the two.

import {ROOT} from 'data/profile.js';

/** @typedef {import('data/profile.js').Profile} Profile */
/** @typedef {import('data/payload.js').Column} Column */

/**
 * @typedef {object} Choice
 * @property {Column} column
 * @property {number} at a dump's index
 * @property {number} base another's, or -1
 * @property {string} thread empty for all
 * @property {string} label empty for all
 * @property {number} focus keeps only the stacks through this function, unless it is ROOT
 */

/** A sum over stacks. Its width adds their magnitudes, so growth and shrinkage do not cancel. */
export class Sum {
  value = 0;
  variance = 0;
  base = 0;
  width = 0;
}

/** @param {{value: number}} amount */
export const isZero = ({value}) => Math.abs(value) < 0.5;

/**
 * Half the width of the 95% interval.
 * @param {{variance: number}} amount
 */
export const errorOf = ({variance}) => 1.96 * Math.sqrt(Math.max(variance, 0));

/** @param {{value: number, variance: number}} amount */
export const isNoise = (amount) => Math.abs(amount.value) <= errorOf(amount);

/**
 * Whether each cell belongs to the chosen thread, label and focus.
 * @param {Profile} profile
 * @param {Choice} choice
 */
export function chosenCells(profile, {thread, label, focus}) {
  const {firstCell, end, fn, cellTag} = profile;
  const tags = profile.facts.tags.map(
    (tag) => (!thread || tag.thread === thread) && (!label || tag.label === label));
  const chosen = new Uint8Array(profile.cellCount);
  for (let node = 0; node < profile.nodeCount; node = fn[node] === focus ? end[node] : node + 1) {
    if (fn[node] !== focus) continue;
    for (let cell = firstCell[node]; cell < firstCell[end[node]]; cell++) {
      chosen[cell] = Number(tags[cellTag[cell]]);
    }
  }
  return chosen;
}

/**
 * By cell, the variance of the samples that both dumps hold; null if they share none.
 * @param {Profile} profile
 * @param {Choice} choice
 * @param {Float64Array} now
 * @param {Float64Array} old
 */
function sharedVariances(profile, {column, at, base}, now, old) {
  const [a, b] = [profile.facts.dumps[at], profile.facts.dumps[base]];
  if (!a.run || a.run !== b.run) return null;
  if (!column.live) return now.map((variance, cell) => Math.min(variance, old[cell]));
  if (!a.generation || !b.generation) return null;
  const inherited = profile.cellsAt(column.variances, a.generation > b.generation ? at : base,
    Math.min(a.generation, b.generation));
  return inherited.map((variance, cell) => Math.min(variance, now[cell], old[cell]));
}

/** Running sums over the cells make any subtree's total two look-ups. */
export class Weights {
  /**
   * @param {Profile} profile
   * @param {Choice} choice
   */
  constructor(profile, choice) {
    const {column, at, base} = choice;
    const {cellCount, cellNode, firstCell} = profile;
    this.profile = profile;
    this.column = column;
    this.isChange = base >= 0;

    const chosen = chosenCells(profile, choice);
    const values = profile.cellsAt(column.values, at);
    const variances = profile.cellsAt(column.variances, at);
    const oldValues = profile.cellsAt(column.values, base);
    const oldVariances = profile.cellsAt(column.variances, base);
    const shared = this.isChange ? sharedVariances(profile, choice, variances, oldVariances) : null;

    /** @param {Float64Array} cells */
    const total = (cells) => cells.reduce((sum, value, cell) => sum + value * chosen[cell], 0);
    const newTotal = this.isChange && profile.facts.normalize ? total(values) : 0;
    const scale = newTotal ? total(oldValues) / newTotal : 1;
    /** What the newer profile was multiplied by. */
    this.scale = scale;

    this.values = new Float64Array(cellCount + 1);
    this.variances = new Float64Array(cellCount + 1);
    this.bases = new Float64Array(cellCount + 1);
    this.widths = new Float64Array(cellCount + 1);
    for (let cell = 0; cell < cellCount; cell++) {
      const next = cell + 1;
      const variance = scale * scale * variances[cell] + oldVariances[cell] -
        (shared ? 2 * scale * shared[cell] : 0);
      this.values[next] =
        this.values[cell] + chosen[cell] * (scale * values[cell] - oldValues[cell]);
      this.variances[next] = this.variances[cell] + chosen[cell] * Math.max(variance, 0);
      this.bases[next] = this.bases[cell] + chosen[cell] * oldValues[cell];
      const node = cellNode[cell];
      const own = next === firstCell[node + 1] ? this.values[next] - this.values[firstCell[node]] : 0;
      this.widths[next] = this.widths[cell] + (Math.abs(own) < 0.5 ? 0 : Math.abs(own));
    }
    this.total = this.addTotal(new Sum(), ROOT);
  }

  /**
   * Adds the stacks that end at the nodes from `first` up to `limit`.
   * @template {Sum} T
   * @param {T} sum
   * @param {number} first
   * @param {number} limit
   */
  addNodes(sum, first, limit) {
    const from = this.profile.firstCell[first];
    const to = this.profile.firstCell[limit];
    sum.value += this.values[to] - this.values[from];
    sum.variance += this.variances[to] - this.variances[from];
    sum.base += this.bases[to] - this.bases[from];
    sum.width += this.widths[to] - this.widths[from];
    return sum;
  }

  /**
   * @template {Sum} T
   * @param {T} sum
   * @param {number} node
   */
  addSelf(sum, node) {
    return this.addNodes(sum, node, node + 1);
  }

  /**
   * @template {Sum} T
   * @param {T} sum
   * @param {number} node
   */
  addTotal(sum, node) {
    return this.addNodes(sum, node, this.profile.end[node]);
  }

  /** @param {number} node */
  selfWidth(node) {
    const {firstCell} = this.profile;
    return this.widths[firstCell[node + 1]] - this.widths[firstCell[node]];
  }

  /** @param {number} node */
  width(node) {
    const {firstCell, end} = this.profile;
    return this.widths[firstCell[end[node]]] - this.widths[firstCell[node]];
  }

  /**
   * Visits the nodes below the root that have something to show, parents first.
   * @param {(node: number) => void} visit
   */
  forEachNode(visit) {
    const {firstCell, end, nodeCount} = this.profile;
    for (let node = 1; node < nodeCount;) {
      if (this.width(node) > 0 || this.bases[firstCell[end[node]]] > this.bases[firstCell[node]]) {
        visit(node++);
      } else {
        node = end[node];
      }
    }
  }
}
