// The call graph of the functions that matter most.

/* global dagre */

import {callGraph} from 'analyze/callgraph.js';
import {isNoise} from 'analyze/weights.js';
import {heatColour, neutralColour} from 'ui/colours.js';
import {emptyNotice, html, picker, remark, section, svg} from 'ui/dom.js';
import {counted, fitName, formatAmount, formatFully, formatShare} from 'ui/format.js';
import {go, linkTo} from 'ui/state.js';

/** @typedef {import('ui/scene.js').Scene} Scene */
/** @typedef {import('analyze/rows.js').Row} Row */
/** @typedef {import('analyze/rows.js').Call} Call */
/** @typedef {{x: number, y: number}} Point */

const NODE_COUNTS = ['15', '30', '50', '80'];
const LETTER_WIDTH = 0.61; // of a monospaced font, over its size
const SMALL_FONT = 10.5;
const LONGEST_NAME = 34;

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
 * A B-spline that follows the points, from the first to the last.
 * @param {Point[]} points
 */
function curve(points) {
  const padded = [points[0], ...points, ...points.slice(-1), ...points.slice(-1)];
  return `M${points[0].x},${points[0].y}` + points.map((_, i) => {
    const [a, b, c] = padded.slice(i + 1);
    /** @type {(p: number, q: number, r: number) => string} */
    const mix = (p, q, r) =>
      `${(p * a.x + q * b.x + r * c.x) / 6},${(p * a.y + q * b.y + r * c.y) / 6}`;
    return c ? `C${mix(4, 2, 0)} ${mix(2, 4, 0)} ${mix(1, 4, 1)}` : '';
  }).join('');
}

/**
 * @param {Scene} scene
 * @param {Call} call
 * @param {Point[]} points
 */
function drawCall({profile, weights}, call, points) {
  const share = call.sum.width / weights.total.width;
  const thickness = 1 + 4.5 * Math.sqrt(share);
  const [before, tip] = points.slice(-2);
  const scale = (5 + thickness) / Math.hypot(tip.x - before.x, tip.y - before.y);
  const [dx, dy] = [(tip.x - before.x) * scale, (tip.y - before.y) * scale];
  const neck = {x: tip.x - dx, y: tip.y - dy};
  const tone = share < 0.05 || isNoise(call.sum) ? '' : call.sum.value < 0 ? 'shrinkage' : 'growth';
  return svg('g', {class: `edge ${tone}`, 'aria-hidden': true},
    svg('title', {}, `${profile.names[call.caller]} → ${profile.names[call.callee]}\n` +
      formatFully(weights, call.sum)),
    svg('path', {d: curve([...points.slice(0, -1), neck]), 'stroke-width': thickness,
      'stroke-dasharray': call.indirect && '7 3', class: 'line'}),
    svg('path', {d: `M${tip.x},${tip.y}L${neck.x - 0.6 * dy},${neck.y + 0.6 * dx}` +
      `L${neck.x + 0.6 * dy},${neck.y - 0.6 * dx}z`}));
}

/**
 * @param {Scene} scene
 * @param {ReturnType<typeof callGraph>} graph
 */
function layOut(scene, {rows, calls}) {
  const {weights} = scene;
  const largest = Math.max(...rows.map((row) => row.flat.width));
  const layout = new dagre.graphlib.Graph();
  layout.setGraph({nodesep: 18, edgesep: 10, ranksep: 44, marginx: 16, marginy: 16});
  // dagre breaks cycles by searching from the first node, which should be near the root.
  const nodes = [...rows].sort((a, b) => b.cum.width - a.cum.width).map((row, i) => {
    const node = {row, key: `n${i}`, x: 0, y: 0, ...measureNode(scene, row, largest)};
    layout.setNode(node.key, node);
    return node;
  });
  const keys = new Map(nodes.map(({row, key}) => [row.id, key]));
  const edges = calls.map((call) => {
    const label = formatAmount(weights, call.sum);
    const edge = {call, label, x: 0, y: 0, points: /** @type {Point[]} */ ([]), labelpos: 'c',
      width: 6 + label.length * SMALL_FONT * LETTER_WIDTH, height: 14,
      weight: Math.ceil(8 * call.sum.width / weights.total.width)};
    layout.setEdge(keys.get(call.caller), keys.get(call.callee), edge);
    return edge;
  });
  dagre.layout(layout);

  // dagre aims at the centre of a box, through its neighbours. These ends stay upright beside them.
  const byFunction = new Map(nodes.map((node) => [node.row.id, node]));
  /** @type {(fn: number, toward: Point) => Point[]} */
  const port = (fn, toward) => {
    const {x, y, width, height} = byFunction.get(fn) ?? nodes[0];
    const rankHeight = Math.max(...nodes.filter((node) => node.y === y).map((node) => node.height));
    const side = width / 2 - 10;
    return [height / 2, rankHeight / 2 + 13].map((reach) =>
      ({x: x + side * Math.tanh((toward.x - x) / (2 * side)), y: y + Math.sign(toward.y - y) * reach}));
  };
  for (const edge of edges) {
    const route = edge.points.slice(1, -1);
    edge.points = [...port(edge.call.caller, route[0]), ...route,
      ...port(edge.call.callee, route[route.length - 1]).reverse()];
  }
  return {...layout.graph(), nodes, edges};
}

/**
 * @param {Scene} scene
 * @param {ReturnType<typeof layOut>} layout
 */
function drawGraph(scene, {width, height, nodes, edges}) {
  const {profile, weights, matches} = scene;
  const whole = weights.total.width;
  const drawnEdges = edges.map(({call, points}) => drawCall(scene, call, points));
  const drawnLabels = edges.map(({label, x, y, width}) =>
    svg('g', {class: 'edge-label', 'aria-hidden': true},
      svg('rect', {x: x - width / 2, y: y - 7, width, height: 14, rx: 4}),
      svg('text', {x, y: y + 4}, label)));
  const drawnNodes = nodes.map(({row: {id, cum}, name, font, lines, x, y, width, height}) => {
    const top = y - height / 2;
    const heat = Math.sign(cum.value) * Math.sqrt(Math.abs(cum.value) / whole);
    const fill = matches?.[id] ? 'var(--match)' :
      matches || (weights.isChange && isNoise(cum)) ? neutralColour(0.1) : heatColour(0.9 * heat);
    return svg('a', {class: 'node', href: linkTo({view: 'calls', fn: profile.names[id]})},
      svg('title', {}, `${profile.names[id]}\n${formatFully(weights, cum)}`),
      svg('rect', {x: x - width / 2, y: top, width, height, rx: 6, style: `fill: ${fill}`}),
      svg('text', {x, y: top + 6 + font, 'font-size': font, class: 'title'}, name),
      lines.map((line, row) => svg('text', {x, y: top + font + 21 + 14 * row}, line)));
  });
  return svg('svg', {viewBox: `0 0 ${width} ${height}`, width, 'font-size': SMALL_FONT},
    drawnEdges, drawnLabels, drawnNodes);
}

/** @param {Scene} scene */
export function graphView(scene) {
  const count = NODE_COUNTS.includes(scene.state.nodes) ? scene.state.nodes : '30';
  const graph = scene.remember(`graph ${count}`,
    () => callGraph(scene.weights, scene.rows, Number(count)));
  if (graph.rows.length === 0) {
    return section('graph', 'Call graph', null, emptyNotice('No function has 0.5% of the total.'));
  }
  const picture = drawGraph(scene, scene.remember(`layout ${count}`, () => layOut(scene, graph)));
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
