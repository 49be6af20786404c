// Lays a directed graph out in layers, after Sugiyama. The graph changes with every choice that the
// reader makes, so a layout made beforehand by Graphviz would not do.
//
// Nodes take the even layers. Each edge has a slot of its own in every layer that it crosses, and
// its label sits in the first of them.

/** @typedef {{width: number, height: number}} Size */
/** @typedef {{from: number, to: number, weight: number, narrows: boolean, labelWidth: number}} Edge */
/** @typedef {{x: number, y: number, reach: number}} Point reach: half its layer's height */
/** @typedef {{slot: Slot, weight: number}} Link */

const [NODE_GAP, EDGE_GAP, LABEL_HEIGHT, LAYER_GAP, MARGIN] = [22, 10, 14, 19, 16];

class Slot {
  /** @type {Link[]} */ above = [];
  /** @type {Link[]} */ below = [];
  x = 0;
  y = 0;
  reach = 0;
  order = 0;

  /**
   * @param {number} layer
   * @param {number} left room that it needs on that side of x
   * @param {number} right
   * @param {number} height 0 for the slot of an edge
   */
  constructor(layer, left, right, height) {
    this.layer = layer;
    this.left = left;
    this.right = right;
    this.height = height;
  }
}

/**
 * Gives each node a rank. An edge that would close a cycle points up; those that lead to a narrower
 * node, and then the heaviest, are the first to be pointed down.
 * @param {number} count
 * @param {Edge[]} edges
 */
function rankNodes(count, edges) {
  const reaches = Array.from({length: count}, (_, node) => new Set([node]));
  const inTurn = [...edges].sort((a, b) => Number(b.narrows) - Number(a.narrows) || b.weight - a.weight);
  const downward = inTurn.map(({from, to}) => {
    const [upper, lower] = reaches[to].has(from) ? [to, from] : [from, to];
    for (const set of reaches.filter((other) => other.has(upper) && !other.has(lower))) {
      reaches[lower].forEach((node) => set.add(node));
    }
    return {upper, lower};
  });
  const topFirst = [...reaches.keys()].sort((a, b) => reaches[b].size - reaches[a].size);
  const ranks = new Array(count).fill(0);
  for (const node of topFirst) {
    for (const {upper, lower} of downward) {
      if (lower === node) ranks[node] = Math.max(ranks[node], ranks[upper] + 1);
    }
  }
  // A node with more edges below than above sinks as far as it can, which shortens them.
  for (const node of topFirst.reverse()) {
    const below = downward.filter(({upper}) => upper === node);
    if (below.length > downward.filter(({lower}) => lower === node).length) {
      ranks[node] = Math.min(...below.map(({lower}) => ranks[lower])) - 1;
    }
  }
  return ranks;
}

/**
 * How many of a's links cross b's when a is on the left.
 * @param {Slot} a
 * @param {Slot} b
 */
function crossings(a, b) {
  let count = 0;
  for (const side of /** @type {const} */ (['above', 'below'])) {
    for (const mine of a[side]) {
      for (const theirs of b[side]) count += Number(mine.slot.order > theirs.slot.order);
    }
  }
  return count;
}

/**
 * @param {Link[]} links
 * @param {'order' | 'x'} key
 * @param {number} otherwise
 */
function mean(links, key, otherwise) {
  const weight = links.reduce((sum, link) => sum + link.weight, 0);
  return weight ? links.reduce((sum, link) => sum + link.weight * link.slot[key], 0) / weight :
    otherwise;
}

/**
 * Sorts each layer towards its neighbours, then swaps pairs while that saves crossings.
 * @param {Slot[][]} layers
 */
function orderLayers(layers) {
  /** @param {Slot[]} layer */
  const number = (layer) => layer.forEach((slot, i) => (slot.order = i));
  layers.forEach(number);
  for (let sweep = 0; sweep < 9; sweep++) {
    const side = sweep % 2 ? 'below' : 'above';
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      for (const slot of layer) slot.x = mean(slot[side], 'order', slot.order);
      number(layer.sort((a, b) => a.x - b.x));
    }
  }
  for (let improved = true; improved;) {
    improved = false;
    for (const layer of layers) {
      for (let i = 1; i < layer.length; i++) {
        const [a, b] = [layer[i - 1], layer[i]];
        if (crossings(b, a) >= crossings(a, b)) continue;
        [layer[i - 1], layer[i], a.order, b.order] = [b, a, i, i - 1];
        improved = true;
      }
    }
  }
}

/**
 * Moves a layer's slots as near their neighbours as their order and sizes allow: isotonic
 * regression, by pooling slots that would overlap.
 * @param {Slot[]} layer
 */
function settle(layer) {
  /** @type {{first: number, weight: number, sum: number}[]} */
  const pools = [];
  let offset = 0;
  const offsets = layer.map((slot, i) => {
    const before = layer[i - 1];
    if (before) offset += before.right + slot.left + (before.height && slot.height ? NODE_GAP : EDGE_GAP);
    const links = [...slot.above, ...slot.below];
    const weight = links.reduce((sum, link) => sum + link.weight, 0.01);
    const pool = {first: i, weight, sum: weight * (mean(links, 'x', slot.x) - offset)};
    for (let last; (last = pools.at(-1)) && last.sum / last.weight > pool.sum / pool.weight;) {
      pools.pop();
      pool.first = last.first;
      pool.weight += last.weight;
      pool.sum += last.sum;
    }
    pools.push(pool);
    return offset;
  });
  pools.forEach(({first, weight, sum}, next) => {
    for (let i = first; i < (pools[next + 1]?.first ?? layer.length); i++) {
      layer[i].x = sum / weight + offsets[i];
    }
  });
}

/**
 * @param {Size[]} sizes of the nodes
 * @param {Edge[]} edges with weights from 0 to 1
 * @returns {Size & {centres: Point[], routes: Point[][]}} each route runs downwards, between nodes
 */
export function layOutGraph(sizes, edges) {
  const ranks = rankNodes(sizes.length, edges);
  const nodes = sizes.map(({width, height}, i) => new Slot(2 * ranks[i], width / 2, width / 2, height));
  const routes = edges.map(({from, to, weight, labelWidth}) => {
    const [upper, lower] = [nodes[from], nodes[to]].sort((a, b) => a.layer - b.layer);
    const route = Array.from({length: lower.layer - upper.layer - 1},
      (_, i) => new Slot(upper.layer + 1 + i, i ? 0 : labelWidth / 2, i ? 0 : labelWidth / 2, 0));
    [...route, lower].reduce((above, slot) => {
      // Long edges stay straight, at the price of a bend where they meet a node.
      const pull = (1 + 6 * weight) * (above.height || slot.height ? 1 : 3);
      above.below.push({slot, weight: pull});
      slot.above.push({slot: above, weight: pull});
      return slot;
    }, upper);
    return route;
  });

  const slots = [...nodes, ...routes.flat()];
  /** @type {Slot[][]} */
  const layers = Array.from({length: 2 * Math.max(...ranks) + 1}, () => []);
  for (const slot of slots) layers[slot.layer].push(slot);
  orderLayers(layers);
  for (let pass = 0; pass < 200; pass++) (pass % 2 ? [...layers].reverse() : layers).forEach(settle);

  const left = slots.reduce((least, slot) => Math.min(least, slot.x - slot.left), Infinity) - MARGIN;
  let [width, y] = [0, MARGIN];
  for (const layer of layers) {
    const reach = Math.max(LABEL_HEIGHT, ...layer.map((slot) => slot.height)) / 2;
    for (const slot of layer) {
      Object.assign(slot, {x: slot.x - left, y: y + reach, reach});
      width = Math.max(width, slot.x + slot.right + MARGIN);
    }
    y += 2 * reach + LAYER_GAP;
  }
  return {width, height: y, centres: nodes, routes};
}
