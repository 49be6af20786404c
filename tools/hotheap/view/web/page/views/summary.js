// The answer first: suspected leaks, the largest changes or the hottest functions.

import {Sum, isZero} from 'analyze/weights.js';
import {baseName} from 'data/profile.js';
import {emptyNotice, html, remark, section, svg} from 'ui/dom.js';
import {counted, formatAmount, formatDuration, formatFully, formatValue} from 'ui/format.js';
import {amountCells, amountHeadings, functionLink, heading, largestOf, table} from 'ui/parts.js';
import {flameView} from 'views/flame.js';

/** @typedef {import('ui/scene.js').Scene} Scene */
/** @typedef {import('data/profile.js').Profile} Profile */

const FINDINGS = 6;
const FEW_DUMPS = 4;
const CALLERS_IN_LINE = 12;

/**
 * The callers of the first stack on one line, which opens into all the stacks.
 * @param {Profile} profile
 * @param {{title: string, frames: number[]}[]} stacks leaf first
 */
function stacksCell(profile, stacks) {
  const callers = stacks[0].frames.slice(1, CALLERS_IN_LINE).map((fn) => profile.names[fn]);
  if (callers.includes('main')) callers.length = callers.indexOf('main') + 1;
  const details = html('details', {}, html('summary', {}, callers.join(' ← ') || 'no callers'));
  details.addEventListener('toggle', () => details.append(...stacks.flatMap(({title, frames}) => [
    remark(title),
    html('ol', {}, frames.map((fn) => html('li', {}, functionLink(profile, fn)))),
  ])), {once: true});
  return html('td', {class: 'stack'}, details);
}

/** @param {number[]} points */
function sparkline(points) {
  const top = Math.max(...points) || 1;
  const line = points.map((value, i) => `${i},${(1 - value / top).toFixed(3)}`).join(' ');
  const last = points.length - 1;
  return svg('svg', {viewBox: `0 0 ${last} 1`, preserveAspectRatio: 'none', 'aria-hidden': true},
    svg('polygon', {points: `0,1 ${line} ${last},1`}), svg('polyline', {points: line}));
}

/**
 * @param {Scene} scene
 * @param {NonNullable<Profile['facts']['leaks']>} leaks
 */
function leakFindings({profile, matches, choice}, {found, count, seconds, growth}) {
  const {dumps} = profile.facts;
  const span = counted(dumps.length, 'dump') + (seconds ? ` in ${formatDuration(seconds)}` : '');
  if (count === 0) {
    return section('leaks', 'No suspected leaks', remark(`Nothing keeps growing over ${span}.`));
  }
  const measure = {column: {unit: 'bytes'}, isChange: true, total: {...growth, base: growth.value}};
  const fullBar = largestOf(found.map((leak) => leak.growth));
  const wholeSeries = {value: 'inuse_space', base: '1', at: String(dumps.length)};
  const narrowed = choice.thread || choice.label || choice.focus;

  return section('leaks', 'Suspected leaks',
    remark(`${formatAmount(measure, growth)} over ${span}, from ${counted(count, 'function')}`,
      count > found.length && `; the largest ${found.length} are listed`,
      Boolean(narrowed) && ', of all threads, labels and stacks',
      dumps.length < FEW_DUMPS && '. In so few dumps, a cache that is filling looks the same.'),
    table([...amountHeadings('Growth'), heading('Per hour', {class: 'amount', hidden: !seconds}),
      heading('Trend', {class: 'trend'}), heading('Function'), heading('Called from', {class: 'stack'})],
    found.filter((leak) => !matches || matches[leak.fn]), FINDINGS, (leak) => {
      const [amount, error, share] = amountCells(measure, leak.growth, fullBar);
      share.textContent = share.textContent?.replace('+', '') ?? '';
      return [amount, error, share,
        html('td', {class: 'amount', hidden: !seconds},
          seconds > 0 && formatValue(leak.growth.value * 3600 / seconds, 'bytes')),
        html('td', {class: 'trend'}, sparkline(leak.points)),
        html('th', {scope: 'row'}, functionLink(profile, leak.fn, wholeSeries), leak.line > 0 &&
          html('span', {class: 'where'}, `${baseName(profile.facts.paths[leak.file])}:${leak.line}`)),
        stacksCell(profile, leak.stacks.map(({growth: part, frames}, i) => ({
          title: `Stack ${i + 1} of ${leak.stackCount}: ${formatAmount(measure, part)}`,
          frames,
        })))];
    }));
}

/** @param {Scene} scene */
function topFindings(scene) {
  const {profile, weights} = scene;
  const rows = scene.matchingRows.filter((row) => !isZero(row.flat));
  const fullBar = largestOf(rows.map((row) => row.flat));
  const title = weights.isChange ? 'Largest changes' : 'Hottest functions';
  if (rows.length === 0) {
    const idle = weights.isChange ? 'No function changed.' : 'No samples.';
    return section('findings', title, null,
      emptyNotice(scene.matches ? 'No function that matches has a value of its own.' : idle));
  }
  return section('findings', title,
    remark(`By ${weights.column.title} in the function itself`,
      weights.isChange && '; shares are of the old total'),
    table([...amountHeadings(weights.isChange ? 'Change' : 'Self'), heading('Function'),
      heading('Heaviest stack', {class: 'stack'})], rows, FINDINGS, (row) => [
      ...amountCells(weights, row.flat, fullBar),
      html('th', {scope: 'row'}, functionLink(profile, row.id)),
      stacksCell(profile, [{
        title: formatFully(weights, weights.addSelf(new Sum(), row.heaviest)),
        frames: profile.stack(row.heaviest),
      }]),
    ]));
}

/** @param {Scene} scene */
export function summaryView(scene) {
  const {leaks} = scene.profile.facts;
  const {column, base} = scene.choice;
  const showsLeaks = leaks && base < 0 && column.name === 'inuse_space';
  const pointChosen = scene.state.at !== '';
  return html('div', {},
    showsLeaks && leakFindings(scene, leaks),
    (!showsLeaks || leaks.count === 0 || pointChosen) && topFindings(scene),
    flameView(scene));
}
