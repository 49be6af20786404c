// A state resolved against the profile: what every view draws from. Whatever the state names that
// the profile lacks falls back to the default.

import {Outline} from 'analyze/outline.js';
import {sumRows} from 'analyze/rows.js';
import {Weights} from 'analyze/weights.js';
import {ROOT} from 'data/profile.js';

/** @typedef {import('data/profile.js').Profile} Profile */
/** @typedef {import('ui/state.js').State} State */

/**
 * By function, whether its name has the text in it or matches it as a regular expression.
 * @param {string[]} names
 * @param {string} search
 */
function matchNames(names, search) {
  const text = search.toLowerCase();
  /** @type {RegExp | undefined} */
  let pattern;
  try {
    pattern = new RegExp(search, 'i');
  } catch {
    // Such as "operator[": the text alone decides.
  }
  return names.map((name, fn) =>
    fn !== ROOT && (name.toLowerCase().includes(text) || Boolean(pattern?.test(name))));
}

export class Scene {
  /**
   * @param {Profile} profile
   * @param {State} state
   * @param {Scene} [previous] hands on its results if the choice of values is the same
   */
  constructor(profile, state, previous) {
    const {columns, dumps, tags, mode, value} = profile.facts;
    /** @type {(text: string, otherwise: number) => number} */
    const dump = (text, otherwise) => (dumps[Number(text) - 1] ? Number(text) - 1 : otherwise);
    const at = dump(state.at, profile.openingDump);
    const base = dump(state.base, mode === 'diff' && state.base !== 'none' ? 0 : -1);
    /** @param {string} name */
    const column = (name) => columns.find((other) => other.name === name);

    this.profile = profile;
    this.state = state;
    /** @type {import('analyze/weights.js').Choice} */
    this.choice = {
      column: column(state.value) ?? column(value) ?? columns[0],
      at,
      base: base === at ? -1 : base,
      thread: tags.some((tag) => tag.thread === state.thread) ? state.thread : '',
      label: tags.some((tag) => tag.label === state.label) ? state.label : '',
      focus: profile.functionByName.get(state.focus) ?? ROOT,
    };
    const same = JSON.stringify(previous?.choice) === JSON.stringify(this.choice);
    /** @type {Map<string, unknown>} */
    this.results = previous && same ? previous.results : new Map();
    /** @type {boolean[] | null} by function; null without a search */
    this.matches = state.search ? matchNames(profile.names, state.search) : null;
  }

  /**
   * Keeps a result for as long as the choice of values stays.
   * @template T
   * @param {string} key
   * @param {() => T} compute
   */
  remember(key, compute) {
    if (!this.results.has(key)) this.results.set(key, compute());
    return /** @type {T} */ (this.results.get(key));
  }

  get weights() {
    return this.remember('weights', () => new Weights(this.profile, this.choice));
  }

  /** By function, largest flat value first. */
  get rows() {
    const {fn, names} = this.profile;
    return this.remember('rows', () => sumRows(this.weights, fn, names.length));
  }

  /** The rows that the search lets through. */
  get matchingRows() {
    const {matches} = this;
    return matches ? this.rows.filter((row) => matches[row.id]) : this.rows;
  }

  /** The function that the reader chose, or else the hottest. */
  get fn() {
    return this.profile.functionByName.get(this.state.fn) ?? this.matchingRows[0]?.id ?? ROOT;
  }

  /**
   * @param {boolean} inverted
   * @param {number} start
   */
  outline(inverted, start) {
    return this.remember(`outline ${inverted} ${start}`,
      () => new Outline(this.weights, inverted, start));
  }
}
