// The frames of a flame graph. A frame finds its children when they are first asked for, so the
// cost follows what is on the screen.

import {outermostNodes} from 'analyze/rows.js';
import {Sum} from 'analyze/weights.js';
import {ROOT} from 'data/profile.js';

/** @typedef {import('analyze/weights.js').Weights} Weights */

export class Frame extends Sum {
  /**
   * Top down, the nodes that it merges. Inverted, pairs: such a node and its stack's leaf.
   * @type {number[]}
   */
  members = [];

  /** @type {Frame[] | null} */
  children = null;

  /**
   * @param {number} fn
   * @param {Frame | null} parent
   */
  constructor(fn, parent) {
    super();
    this.fn = fn;
    this.parent = parent;
  }

  /** The frames from the root down to this one. */
  path() {
    const frames = [];
    for (let frame = /** @type {Frame | null} */ (this); frame; frame = frame.parent) {
      frames.push(frame);
    }
    return frames.reverse();
  }
}

export class Outline {
  /**
   * @param {Weights} weights
   * @param {boolean} inverted each frame's children are its callers
   * @param {number} start the function at the top; ROOT for all the stacks
   */
  constructor(weights, inverted, start) {
    this.weights = weights;
    this.inverted = inverted;
    this.root = new Frame(start, null);
    /** @type {(Frame | undefined)[]} scratch: the latest frame made for each function */
    this.latest = new Array(weights.profile.names.length);

    const {fn, parent, nodeCount} = weights.profile;
    if (!inverted) {
      for (const node of outermostNodes(weights, (other) => other === start)) {
        weights.addTotal(this.root, node).members.push(node);
      }
      return;
    }
    const innermost = new Int32Array(nodeCount);
    weights.forEachNode((node) => {
      innermost[node] = fn[node] === start ? node : innermost[parent[node]];
      if (weights.selfWidth(node) > 0 && (start === ROOT || innermost[node] !== ROOT)) {
        weights.addSelf(this.root, node).members.push(innermost[node], node);
      }
    });
  }

  /**
   * Widest first.
   * @param {Frame} frame
   */
  children(frame) {
    if (frame.children) return frame.children;
    const {weights, latest} = this;
    const {fn, parent, end, names} = weights.profile;
    const {members} = frame;
    /** @type {Frame[]} */
    const children = [];
    /** @param {number} node */
    const childFor = (node) => {
      let child = latest[fn[node]];
      if (child?.parent !== frame) {
        child = latest[fn[node]] = new Frame(fn[node], frame);
        children.push(child);
      }
      return child;
    };

    if (this.inverted) {
      for (let i = 0; i < members.length; i += 2) {
        const leaf = members[i + 1];
        const node = members[i] === ROOT ? leaf : parent[members[i]];
        if (node !== ROOT) weights.addSelf(childFor(node), leaf).members.push(node, leaf);
      }
    } else {
      for (const member of members) {
        for (let node = member + 1; node < end[member]; node = end[node]) {
          if (weights.width(node) > 0) weights.addTotal(childFor(node), node).members.push(node);
        }
      }
    }
    frame.members = [];
    frame.children = children.sort(
      (a, b) => b.width - a.width || (names[a.fn] < names[b.fn] ? -1 : 1));
    return frame.children;
  }

  /**
   * Follows functions down from the root, as far as they lead.
   * @param {number[]} functions
   */
  find(functions) {
    let frame = this.root;
    for (const fn of functions) {
      const child = this.children(frame).find((other) => other.fn === fn);
      if (!child) break;
      frame = child;
    }
    return frame;
  }
}
