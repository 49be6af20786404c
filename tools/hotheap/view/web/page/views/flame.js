// The flame graph with its colours, legend, tooltip and controls.

import {outermostNodes} from 'analyze/rows.js';
import {Sum} from 'analyze/weights.js';
import {ROOT, baseName} from 'data/profile.js';
import {COLOURED_MODULES, changeColour, heatColour, moduleColour, neutralColour, themeValue}
  from 'ui/colours.js';
import {byId, emptyNotice, html, remark, replace, section, swatch} from 'ui/dom.js';
import {formatAmount, formatFully, formatValue} from 'ui/format.js';
import {go, linkTo} from 'ui/state.js';
import {FlameCanvas} from 'views/flame_canvas.js';

/** @typedef {import('ui/scene.js').Scene} Scene */
/** @typedef {import('analyze/outline.js').Frame} Frame */

/** @type {number[] | undefined} chosen once, so that a module keeps its colour */
let heaviestModules;

/** @param {Scene} scene */
function colouredModules({profile: {functionModule, facts}, rows}) {
  if (!heaviestModules) {
    const widths = new Float64Array(facts.paths.length);
    for (const {id, cum} of rows) widths[functionModule[id]] += cum.width;
    heaviestModules = [...new Set(functionModule)].filter(Boolean)
      .sort((a, b) => widths[b] - widths[a]).slice(0, COLOURED_MODULES);
  }
  return heaviestModules;
}

/** @param {Scene} scene */
function frameColours(scene) {
  const {profile, matches, weights} = scene;
  const modules = colouredModules(scene);
  const highlight = themeValue('--match');
  /** @type {string[]} */
  const byFunction = [moduleColour(-1)];
  /** @param {Frame} frame */
  return (frame) => {
    const {fn} = frame;
    if (matches) return matches[fn] ? highlight : neutralColour(0.1);
    if (weights.isChange) return changeColour(frame);
    return byFunction[fn] ??=
      moduleColour(modules.length ? modules.indexOf(profile.functionModule[fn]) : 0, fn);
  };
}

/** @param {Scene} scene */
function legend(scene) {
  const {profile, matches, weights} = scene;
  /** @type {[string, string][]} */
  let entries = colouredModules(scene).map(
    (module, rank) => [moduleColour(rank), baseName(profile.facts.paths[module])]);
  if (matches) {
    const sum = new Sum();
    for (const node of outermostNodes(weights, (fn) => matches[fn])) weights.addTotal(sum, node);
    entries = [[themeValue('--match'), `Matches: ${formatFully(weights, sum)}`]];
  } else if (weights.isChange) {
    entries = [[heatColour(1), 'grew'], [heatColour(-1), 'shrank'],
      [neutralColour(0.2), 'no clear change']];
  }
  return html('ul', {class: 'legend inline'},
    entries.map(([colour, text]) => html('li', {}, swatch(colour), text)));
}

/**
 * @param {Scene} scene
 * @param {Frame | null} frame
 * @param {MouseEvent} [pointer] without one, the keyboard moved
 */
function showTooltip({profile, weights}, frame, pointer) {
  const tooltip = byId('tooltip');
  tooltip.hidden = !frame;
  if (!frame) return;
  const {unit} = weights.column;
  const origin = [profile.moduleName(frame.fn), profile.facts.paths[profile.functionFile[frame.fn]]];
  replace(tooltip,
    html('div', {class: 'name'}, profile.names[frame.fn]),
    html('strong', {}, formatFully(weights, frame)),
    weights.isChange &&
      html('div', {}, `${formatValue(frame.base, unit)} → ${formatValue(frame.base + frame.value, unit)}`),
    remark(origin.filter(Boolean).map(baseName).join(' · ')));
  const x = pointer ? pointer.clientX + 14 : innerWidth;
  const y = pointer ? pointer.clientY + 18 : innerHeight;
  const above = y + tooltip.offsetHeight > innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(x, innerWidth - tooltip.offsetWidth - 24))}px`;
  tooltip.style.top = `${above ? y - tooltip.offsetHeight - 30 : y}px`;
}

/**
 * @param {Scene} scene
 * @param {string} id
 * @param {import('analyze/outline.js').Outline} outline
 * @param {Frame} zoomed
 * @param {(frame: Frame) => void} onZoom
 */
export function flameGraph(scene, id, outline, zoomed, onZoom) {
  if (outline.root.width === 0) {
    return emptyNotice(scene.weights.isChange ? 'Nothing changed.' : 'No samples.');
  }
  return new FlameCanvas(id, {
    outline,
    zoomed,
    folds: !scene.state.unfold,
    ink: themeValue(scene.matches || scene.weights.isChange ? '--ink' : '--dark-ink'),
    colourOf: frameColours(scene),
    valueOf: (frame) => formatAmount(scene.weights, frame),
    onPoint: (frame, pointer) => showTooltip(scene, frame, pointer),
    onZoom,
    onUnfold: () => go({unfold: '1'}),
    onOpen: (frame) => go({view: 'calls', fn: scene.profile.names[frame.fn]}),
  }).element;
}

/** @param {Scene} scene */
export function flameView(scene) {
  const {state, profile, weights} = scene;
  const inverted = Boolean(state.invert);
  const outline = scene.outline(inverted, ROOT);
  const zoomed = outline.find(state.zoom ? state.zoom.split('.').map(Number) : []);
  /** @param {Frame} frame */
  const zoomTo = (frame) => go({zoom: frame.path().slice(1).map(({fn}) => fn).join('.')});
  /** @type {(id: string, text: string, invert: string) => HTMLElement} */
  const direction = (id, text, invert) => html('a',
    {id, href: linkTo({invert, zoom: ''}), 'aria-current': Boolean(invert) === inverted}, text);

  return section('flame-view', 'Flame graph', [
    html('div', {class: 'switch'},
      direction('top-down', 'Top down', ''), direction('inverted', 'Inverted', '1')),
    Boolean(state.unfold) &&
      html('a', {class: 'unfold', href: linkTo({unfold: ''})}, 'Fold the outer frames'),
    zoomed !== outline.root && html('p', {id: 'zoomed', class: 'chip'},
      html('a', {class: 'name', href: linkTo({view: 'calls', fn: profile.names[zoomed.fn]})},
        profile.names[zoomed.fn]),
      html('span', {}, formatFully(weights, zoomed)),
      html('a', {href: linkTo({zoom: ''}), 'aria-label': 'Zoom out', title: 'Zoom out'}, '×')),
    legend(scene),
  ], flameGraph(scene, 'flame', outline, zoomed, zoomTo));
}
