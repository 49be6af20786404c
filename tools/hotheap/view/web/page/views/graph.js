// The call graph of the functions that matter most.

import {sumCalls} from 'analyze/rows.js';
import {isNoise} from 'analyze/weights.js';
import {heatColour, neutralColour} from 'ui/colours.js';
import {emptyNotice, html, picker, remark, section, svg} from 'ui/dom.js';
import {counted, fitName, formatAmount, formatFully, formatShare} from 'ui/format.js';
import {go, linkTo} from 'ui/state.js';
import {layOutGraph} from 'views/graph_layout.js';

/** @typedef {import('ui/scene.js').Scene} Scene */
/** @typedef {import('analyze/rows.js').Row} Row */
/** @typedef {import('analyze/rows.js').Call} Call */
/** @typedef {import('views/graph_layout.js').Point} Point */

const NODE_COUNTS = ['15', '30', '50', '80'];
const LETTER_WIDTH = 0.61; // of a monospaced font, over its size
const SMALL_FONT = 10.5;
const LONGEST_NAME = 34;
const SMALL_GRAPH = 12;

/**
 * By function, the widest call into it and out of it.
 * @param {Call[]} calls
 */
function widestCalls(calls) {
  /** @type {Record<'caller' | 'callee', Map<number, Call>>} */
  const widest = {caller: new Map(), callee: new Map()};
  for (const call of [...calls].sort((a, b) => a.sum.width - b.sum.width)) {
    widest.caller.set(call.caller, call);
    widest.callee.set(call.callee, call);
  }
  return widest;
}

/**
 * Prefers the functions where a value ends, splits or gathers, and those next to such a place.
 * A mere link in a chain is drawn only in a small graph.
 * @param {Scene} scene
 * @param {number} count
 */
function choose(scene, count) {
  const {weights} = scene;
  const least = 0.005 * weights.total.width;
  const candidates = scene.rows.filter((row) => row.cum.width >= least);
  const direct = scene.remember('widest calls', () => widestCalls(sumCalls(weights, () => true)));
  const widths = new Map(candidates.map(({id, cum}) => [id, cum.width]));
  /** @param {Row} row */
  function interest({id, flat, cum: {width}}) {
    const [out, into] = [direct.caller.get(id), direct.callee.get(id)];
    /** @type {(call: Call | undefined, end: 'caller' | 'callee') => number} */
    const branch = (call, end) =>
      (call ? Math.min(call.sum.width, (widths.get(call[end]) ?? 0) - call.sum.width) : 0);
    return flat.width + (width - (out?.sum.width ?? 0)) + (width - (into?.sum.width ?? 0)) / 2 +
      Math.max(0, branch(out, 'callee'), branch(into, 'caller')) / 3;
  }
  const rows = candidates.sort((a, b) => interest(b) - interest(a) || b.cum.width - a.cum.width)
    .filter((row, i) => i < SMALL_GRAPH || interest(row) >= least).slice(0, count);

  const kept = new Set(rows.map((row) => row.id));
  const calls = sumCalls(weights, (fn) => kept.has(fn));
  const widest = widestCalls(calls);
  return {rows, calls: calls.filter((call, i) =>
    widest.caller.get(call.caller) === call || widest.callee.get(call.callee) === call ||
    (i < 1.2 * rows.length && call.sum.width >= 0.005 * weights.total.width))};
}

/**
 * A node's text and size. The type grows with the function's own value.
 * @param {Scene} scene
 * @param {Row} row
 * @param {number} largest
 */
function measureNode({profile, weights}, {id, flat, cum}, largest) {
  const name = fitName(profile.names[id], LONGEST_NAME);
  const font = 11.5 + 6 * Math.sqrt(flat.width / (largest || 1));
  /** @param {import('analyze/weights.js').Sum} sum */
  const figure = (sum) => `${formatAmount(weights, sum)} ${formatShare(weights, sum)}`;
  const lines = flat.width > 0 ? [`self ${figure(flat)}`] : [];
  if (cum.width > flat.width) lines.push(`total ${figure(cum)}`);
  const textWidth = Math.max(name.length * font, ...lines.map((line) => line.length * SMALL_FONT));
  return {name, font, lines, width: textWidth * LETTER_WIDTH + 20, height: font + 14 * lines.length + 16};
}

/**
 * A smooth curve down through the points. It stays upright beside nodes, and never swings past a
 * point, because its slope there is the harmonic mean of the slopes on either side.
 * @param {Point[]} points an end, then alternately in a layer of labels and in one of nodes
 */
function curve(points) {
  const knots = points.flatMap(({x, y, reach}, i) => {
    const [before, after] = [points[i - 1], points[i + 1]];
    if (i % 2 === 0) {
      return [{x, y: before ? y - reach : y, slope: 0}, {x, y: after ? y + reach : y, slope: 0}];
    }
    const above = (x - before.x) / (y - before.y - before.reach);
    const below = (after.x - x) / (after.y - after.reach - y);
    return {x, y, slope: above * below > 0 ? 2 * above * below / (above + below) : 0};
  });
  return knots.map(({x, y, slope}, i) => {
    const before = knots[i - 1];
    if (!before) return `M${x},${y}`;
    const step = (y - before.y) * 0.45;
    return `C${before.x + before.slope * step},${before.y + step} ${x - slope * step},${y - step} ${x},${y}`;
  }).join('');
}

/**
 * @param {Scene} scene
 * @param {{rows: Row[], calls: Call[]}} graph
 */
function drawGraph(scene, {rows, calls}) {
  const {profile, weights, matches} = scene;
  const whole = weights.total.width;
  const largest = Math.max(...rows.map((row) => row.flat.width));
  const nodes = rows.map((row) => measureNode(scene, row, largest));
  const index = new Map(rows.map((row, i) => [row.id, i]));
  const edges = calls.map(({caller, callee, sum}) => {
    const [from, to] = [index.get(caller) ?? 0, index.get(callee) ?? 0];
    const label = formatAmount(weights, sum);
    return {from, to, label, weight: sum.width / whole,
      narrows: rows[from].cum.width >= rows[to].cum.width,
      labelWidth: 6 + label.length * SMALL_FONT * LETTER_WIDTH};
  });
  const {width, height, centres, routes} = layOutGraph(nodes, edges);

  /** @type {(node: number, toward: Point) => Point} where an edge meets the node's border */
  const port = (node, toward) => {
    const {x, y, reach} = centres[node];
    const [side, half] = [nodes[node].width / 2 - 10, nodes[node].height / 2];
    return {x: x + side * Math.tanh((toward.x - x) / (2 * side)),
      y: y + Math.sign(toward.y - y) * half, reach: reach - half};
  };
  const drawnEdges = calls.map((call, i) => {
    const {from, to, weight} = edges[i];
    const route = routes[i];
    const upwards = centres[from].y > centres[to].y;
    const ends = [port(upwards ? to : from, route[0]), port(upwards ? from : to, route[route.length - 1])];
    const thickness = 1 + 4.5 * Math.sqrt(weight);
    const arrow = (upwards ? -1 : 1) * (5 + thickness);
    const tip = ends[upwards ? 0 : 1];
    const head = `M${tip.x},${tip.y}l${arrow * 0.6},${-arrow}h${-arrow * 1.2}z`;
    tip.y -= arrow * 0.8;
    tip.reach = Math.max(0, tip.reach - Math.abs(arrow));
    const tone = weight < 0.05 || isNoise(call.sum) ? '' : call.sum.value < 0 ? 'shrinkage' : 'growth';
    return svg('g', {class: `edge ${tone}`, 'aria-hidden': true},
      svg('title', {}, `${profile.names[call.caller]} → ${profile.names[call.callee]}\n` +
        formatFully(weights, call.sum)),
      svg('path', {d: curve([ends[0], ...route, ends[1]]), 'stroke-width': thickness,
        'stroke-dasharray': call.indirect && '7 3', class: 'line'}),
      svg('path', {d: head}));
  });
  const drawnLabels = edges.map(({label, labelWidth}, i) => {
    const [{x, y}] = routes[i];
    return svg('g', {class: 'edge-label', 'aria-hidden': true},
      svg('rect', {x: x - labelWidth / 2, y: y - 7, width: labelWidth, height: 14, rx: 4}),
      svg('text', {x, y: y + 4}, label));
  });
  const drawnNodes = rows.map(({id, cum}, i) => {
    const {name, font, lines, ...size} = nodes[i];
    const {x} = centres[i];
    const top = centres[i].y - size.height / 2;
    const heat = Math.sign(cum.value) * Math.sqrt(Math.abs(cum.value) / whole);
    const fill = matches?.[id] ? 'var(--match)' :
      matches || (weights.isChange && isNoise(cum)) ? neutralColour(0.1) : heatColour(0.9 * heat);
    return svg('a', {class: 'node', href: linkTo({view: 'calls', fn: profile.names[id]})},
      svg('title', {}, `${profile.names[id]}\n${formatFully(weights, cum)}`),
      svg('rect', {x: x - size.width / 2, y: top, ...size, rx: 6, style: `fill: ${fill}`}),
      svg('text', {x, y: top + 6 + font, 'font-size': font, class: 'title'}, name),
      lines.map((line, row) => svg('text', {x, y: top + font + 21 + 14 * row}, line)));
  });
  return svg('svg', {viewBox: `0 0 ${width} ${height}`, width, 'font-size': SMALL_FONT},
    drawnEdges, drawnLabels, drawnNodes);
}

/** @param {Scene} scene */
export function graphView(scene) {
  const count = NODE_COUNTS.includes(scene.state.nodes) ? scene.state.nodes : '30';
  const graph = scene.remember(`graph ${count}`, () => choose(scene, Number(count)));
  if (graph.rows.length === 0) {
    return section('graph', 'Call graph', null, emptyNotice('No function has 0.5% of the total.'));
  }
  const picture = drawGraph(scene, graph);
  /** @param {number} width */
  const resize = (width) => (picture.style.width = `${width}px`);
  const pane = html('div', {
    class: 'graph-pane',
    tabindex: 0,
    onlayout: () => {
      const natural = picture.viewBox.baseVal.width;
      resize(Math.max(0.7 * natural, Math.min(natural, pane.clientWidth)));
      pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
    },
    onmousemove: (event) => {
      if (event.buttons !== 1) return;
      pane.scrollLeft -= event.movementX;
      scrollBy(0, -event.movementY);
    },
  }, picture);
  /** @type {(text: string, label: string, factor: number) => HTMLElement} */
  const zoom = (text, label, factor) => html('button',
    {'aria-label': label, title: label, onclick: () => resize(picture.clientWidth * factor)}, text);

  return section('graph', 'Call graph', [
    picker('nodes', 'Functions', NODE_COUNTS.map((text) => [text, text]), count, (nodes) => go({nodes})),
    html('div', {class: 'switch'}, zoom('−', 'Zoom out', 0.8), zoom('+', 'Zoom in', 1.25)),
    remark(`${graph.rows.length} of ${counted(scene.rows.length, 'function')}. `,
      'Dashed calls pass through functions that are left out.'),
  ], pane);
}
