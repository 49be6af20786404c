// A stacked area chart over the dumps of a series. A click chooses a dump, and a drag two.

import {html, svg, swatch} from 'ui/dom.js';
import {dumpTitle, formatAmount, formatDuration, formatValue} from 'ui/format.js';
import {go} from 'ui/state.js';

/** @typedef {import('data/payload.js').Dump} Dump */
/** @typedef {{label: Node | string, colour: string, values: number[]}} Band */

/**
 * @typedef {object} ChartOptions
 * @property {string} id
 * @property {string} title
 * @property {string} [hint]
 * @property {string} unit
 * @property {Dump[]} dumps
 * @property {Band[]} bands from the bottom up
 * @property {number[]} totals
 * @property {{at: number, base: number}} chosen
 */

/**
 * Where each dump stands, from 0 to 100: by time if the dumps say, and evenly otherwise.
 * @param {Dump[]} dumps
 */
function placeDumps(dumps) {
  const seconds = dumps.map((dump) => dump.seconds ?? NaN);
  const timed = seconds.every((time, i) => i === 0 || time > seconds[i - 1]);
  const keys = timed ? seconds : [...dumps.keys()];
  return {timed, xs: keys.map((key) => 100 * (key - keys[0]) / (keys[keys.length - 1] - keys[0]))};
}

/**
 * Round values up to the top.
 * @param {number} top
 * @param {string} unit
 */
function ticks(top, unit) {
  const base = unit === 'bytes' ? 1024 ** Math.floor(Math.log(top) / Math.log(1024)) : 1;
  const decade = base * 10 ** Math.floor(Math.log10(top / base / 4));
  const step = Math.max(1, decade * ([1, 2, 5].find((size) => top / (decade * size) < 5) ?? 10));
  return Array.from({length: Math.floor(top / step) + 1}, (_, i) => i * step);
}

/**
 * @param {number} a
 * @param {number} b
 */
function choose(a, b) {
  go({at: String(Math.max(a, b) + 1), base: a === b ? '' : String(Math.min(a, b) + 1), zoom: ''});
}

/** @param {ChartOptions} options */
export function chart({id, title, hint, unit, dumps, bands, totals, chosen}) {
  const {timed, xs} = placeDumps(dumps);
  let floor = dumps.map(() => 0);
  const top = 1.06 * Math.max(1, ...dumps.map(
    (_, i) => Math.max(totals[i], bands.reduce((sum, band) => sum + band.values[i], 0))));
  /** @param {number[]} levels */
  const points = (levels) => levels.map((level, i) => `${xs[i]},${100 - 100 * level / top}`);
  const areas = bands.map(({colour, values}) => {
    const below = points(floor).reverse();
    floor = floor.map((level, i) => level + values[i]);
    return svg('polygon', {points: [...points(floor), ...below].join(' '), style: `fill: ${colour}`});
  });

  const figures = bands.map(() => html('span', {class: 'figure'}));
  const readout = html('span', {class: 'remark'});
  const [range, hairline] = [html('div', {class: 'range'}), html('div', {class: 'hairline'})];
  /** @param {number} dump */
  const when = (dump) => (timed ? formatDuration(dumps[dump].seconds ?? 0) : dumpTitle(dumps[dump]));
  /** @type {(from: number, to: number) => void} */
  const mark = (from, to) => {
    range.classList.toggle('span', from !== to);
    range.style.cssText = `left: ${Math.min(xs[from], xs[to])}%; width: ${Math.abs(xs[to] - xs[from])}%`;
  };
  /** @param {number} dump */
  const read = (dump) => {
    hairline.style.left = `${xs[dump]}%`;
    readout.textContent = `${formatValue(totals[dump], unit)} at ${when(dump)}`;
    figures.forEach((figure, i) => (figure.textContent = formatValue(bands[i].values[dump], unit)));
  };
  const readChosen = () => {
    const {at, base} = chosen;
    read(at);
    if (base < 0) return;
    /** @param {number[]} values */
    const change = (values) =>
      formatAmount({column: {unit}, isChange: true}, {value: values[at] - values[base]});
    readout.textContent = `${change(totals)} from ${when(base)} to ${when(at)}`;
    figures.forEach((figure, i) => (figure.textContent = change(bands[i].values)));
  };
  /** @param {PointerEvent} event */
  const dumpAt = (event) => {
    const {left, width} = plot.getBoundingClientRect();
    const distances = xs.map((x) => Math.abs(x - 100 * (event.clientX - left) / width));
    return distances.indexOf(Math.min(...distances));
  };

  let pressed = -1;
  const plot = html('div', {
    class: 'plot',
    role: 'img',
    'aria-label': `${title}: from ${formatValue(totals[0], unit)} to ` +
      formatValue(totals[dumps.length - 1], unit),
    onpointerdown: (event) => {
      if (event.button !== 0) return;
      plot.setPointerCapture(event.pointerId);
      pressed = event.shiftKey ? chosen.at : dumpAt(event);
    },
    onpointermove: (event) => {
      read(dumpAt(event));
      if (pressed >= 0) mark(pressed, dumpAt(event));
    },
    onpointerup: (event) => {
      if (pressed >= 0) choose(pressed, dumpAt(event));
      pressed = -1;
    },
    onpointerleave: readChosen,
  },
  ticks(top, unit).map((value) => html('div', {class: 'tick', style: `bottom: ${100 * value / top}%`},
    html('span', {}, formatValue(value, unit).replace(/\.0+ /, ' ')))),
  svg('svg', {viewBox: '0 0 100 100', preserveAspectRatio: 'none'}, areas,
    svg('polyline', {points: points(totals).join(' ')})),
  html('div', {class: 'marks'}, range), hairline,
  html('div', {class: 'axis'}, html('span', {}, when(0)), hint && html('span', {}, hint),
    html('span', {}, when(dumps.length - 1))));
  mark(chosen.base < 0 ? chosen.at : chosen.base, chosen.at);
  readChosen();

  return html('figure', {id, class: 'chart'},
    html('figcaption', {}, html('h3', {}, title), readout), plot,
    html('ul', {class: 'legend'},
      bands.map(({label, colour}, i) => html('li', {}, swatch(colour), label, figures[i])).reverse()));
}
