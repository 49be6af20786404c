// The call tree and its values at every dump.
//
// A node stands at a place: a function or, in a page with source, one of its lines. Nodes are in
// depth-first order, so a subtree is a range of them. A cell is a node with one tag (a thread and
// a label); cells hold the values, and are in the order of their nodes.

import {Reader} from 'data/payload.js';

/** @typedef {import('data/payload.js').Facts} Facts */

export const ROOT = 0;

export class Profile {
  /**
   * @param {Facts} facts
   * @param {Uint8Array} numbers
   */
  constructor(facts, numbers) {
    const reader = new Reader(numbers, 0);
    this.facts = facts;
    this.numbers = numbers;
    this.names = facts.functions;
    this.functionByName = new Map(this.names.map((name, fn) => [name, fn]));
    this.functionModule = reader.counts(this.names.length);
    this.functionFile = reader.counts(this.names.length);

    const placeCount = reader.count();
    this.placeFunction = reader.counts(placeCount);
    this.placeFile = reader.counts(placeCount);
    this.placeLine = reader.counts(placeCount);

    this.nodeCount = reader.count();
    const climbs = reader.counts(this.nodeCount);
    this.place = reader.counts(this.nodeCount);
    this.fn = new Int32Array(this.nodeCount);
    this.parent = new Int32Array(this.nodeCount);
    /** The first node past each subtree. */
    this.end = new Int32Array(this.nodeCount).fill(this.nodeCount);
    for (let node = 1; node < this.nodeCount; node++) {
      let above = node - 1;
      for (let i = climbs[node]; i > 0; i--) {
        this.end[above] = node;
        above = this.parent[above];
      }
      this.parent[node] = above;
      this.fn[node] = this.placeFunction[this.place[node]];
    }

    this.firstCell = new Int32Array(this.nodeCount + 1);
    for (let node = 0; node < this.nodeCount; node++) {
      this.firstCell[node + 1] = this.firstCell[node] + reader.count();
    }
    this.cellCount = this.firstCell[this.nodeCount];
    this.cellTag = reader.counts(this.cellCount);
    this.cellNode = new Int32Array(this.cellCount);
    for (let node = 0, cell = 0; cell < this.cellCount; cell++) {
      while (this.firstCell[node + 1] <= cell) node++;
      this.cellNode[cell] = node;
    }
    this.openingDump = this.findOpeningDump();
  }

  /** The last, unless a series has let most of its memory go by then, as at exit: then the peak. */
  findOpeningDump() {
    const {mode, dumps, columns, value} = this.facts;
    const column = columns.find(({name}) => name === value);
    const last = dumps.length - 1;
    if (mode !== 'series' || !column?.live) return last;
    let [total, peak, highest] = [0, 0, 0];
    this.replay(column.values, last, (_, change) => (total += change), (dump) => {
      if (total >= highest) [peak, highest] = [dump, total];
    });
    return total < highest / 2 ? peak : last;
  }

  /**
   * Goes through the changes of a track, from nothing to the dump `last`.
   * @param {number} track
   * @param {number} last
   * @param {(cell: number, change: number, birth: number) => void} onChange
   * @param {(dump: number) => void} [afterDump]
   */
  replay(track, last, onChange, afterDump) {
    const reader = new Reader(this.numbers, track);
    for (let dump = 0; dump <= last; dump++) {
      for (let changes; (changes = reader.count()) > 0;) {
        const birth = reader.count();
        for (let cell = -1; changes > 0; changes--) {
          cell += reader.count() + 1;
          onChange(cell, reader.number(), birth);
        }
      }
      afterDump?.(dump);
    }
  }

  /**
   * A track's value for each cell at one dump.
   * @param {number} track
   * @param {number} dump
   * @param {number} [bornBy] counts only the blocks of this generation or an earlier one
   */
  cellsAt(track, dump, bornBy = Infinity) {
    const cells = new Float64Array(this.cellCount);
    this.replay(track, dump, (cell, change, birth) => {
      if (birth <= bornBy) cells[cell] += change;
    });
    return cells;
  }

  /**
   * The functions of a node's stack, leaf first.
   * @param {number} node
   */
  stack(node) {
    const frames = [];
    for (; node !== ROOT; node = this.parent[node]) frames.push(this.fn[node]);
    return frames;
  }

  /** @param {number} fn */
  moduleName(fn) {
    return baseName(this.facts.paths[this.functionModule[fn]]);
  }
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}
