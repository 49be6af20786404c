// Draws the page from the state in its URL, again whenever that changes.

import {loadPayload} from 'data/payload.js';
import {Profile} from 'data/profile.js';
import {isDark} from 'ui/colours.js';
import {byId, html, replace} from 'ui/dom.js';
import {Scene} from 'ui/scene.js';
import {followLink, go, linkTo, readState} from 'ui/state.js';
import {callsView} from 'views/calls.js';
import {flameView} from 'views/flame.js';
import {functionsView} from 'views/functions.js';
import {graphView} from 'views/graph.js';
import {about, overview} from 'views/header.js';
import {sourceView} from 'views/source.js';
import {summaryView} from 'views/summary.js';
import {timeline} from 'views/timeline.js';

const VIEWS = [
  {key: '', title: 'Summary', draw: summaryView},
  {key: 'flame', title: 'Flame graph', draw: flameView},
  {key: 'functions', title: 'Functions', draw: functionsView},
  {key: 'calls', title: 'Callers and callees', draw: callsView},
  {key: 'graph', title: 'Call graph', draw: graphView},
  {key: 'source', title: 'Source', draw: sourceView},
];

const {facts, numbers} = await loadPayload();
const profile = new Profile(facts, numbers);
const search = /** @type {HTMLInputElement} */ (byId('search'));
const help = /** @type {HTMLDialogElement} */ (byId('help'));
const prefersDark = matchMedia('(prefers-color-scheme: dark)');
let scene = new Scene(profile, readState());

/**
 * Tells the pictures that their size ("layout") or their place in the window ("reveal") changed.
 * @param {'layout' | 'reveal'} type
 */
function notifyPictures(type) {
  for (const picture of document.querySelectorAll('.flame, .graph-pane')) {
    picture.dispatchEvent(new Event(type));
  }
}

function render() {
  const previous = scene.state;
  scene = new Scene(profile, readState(), scene);
  const {state, weights} = scene;
  const view = VIEWS.find(({key}) => key === state.view) ?? VIEWS[0];
  const moved = state.view !== previous.view || state.fn !== previous.fn;
  const focused = document.activeElement;
  const scrolled = scrollY;

  document.body.classList.toggle('exact', weights.total.variance === 0);
  byId('tooltip').hidden = true;
  if (search.value !== state.search) search.value = state.search;
  replace(byId('overview'), overview(scene), facts.mode === 'series' && timeline(scene));
  replace(byId('tabs'), ...VIEWS.map((tab) => html('a', {
    id: `tab-${tab.key || 'summary'}`, href: linkTo({view: tab.key}), 'aria-current': tab === view && 'page',
  }, tab.title)));
  replace(byId('view'), view.draw(scene));
  replace(byId('about'), about(scene));
  notifyPictures('layout');

  // A folded flame graph starts again just above the frame that it is zoomed to.
  const zoomed = state.zoom !== previous.zoom && !state.unfold;
  const start = moved ? byId('tabs') : zoomed ? document.getElementById('flame-view') : null;
  scrollTo(0, Math.min(scrolled, start?.offsetTop ?? scrolled));
  notifyPictures('reveal');
  if (focused && !focused.isConnected) {
    (document.getElementById(focused.id) ?? byId('view')).focus({preventScroll: true});
  }
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  render();
}

/** @param {number} step */
function stepDump(step) {
  const at = scene.choice.at + step;
  if (facts.dumps[at]) go({at: String(at + 1)});
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  ...Object.fromEntries(VIEWS.map(({key}, i) => [i + 1, () => go({view: key})])),
  '/': () => search.select(),
  '?': () => help.showModal(),
  '[': () => stepDump(-1),
  ']': () => stepDump(1),
  i: () => go({invert: scene.state.invert ? '' : '1', zoom: ''}),
  t: () => setTheme(!isDark()),
};

addEventListener('keydown', (event) => {
  const typing = event.target === search || event.target instanceof HTMLSelectElement;
  if (typing || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!SHORTCUTS[event.key]) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});
addEventListener('click', followLink);
addEventListener('popstate', render);
addEventListener('resize', () => {
  notifyPictures('layout');
  notifyPictures('reveal');
});
addEventListener('scroll', () => notifyPictures('reveal'));
// All the keystrokes of one search are one step back.
search.addEventListener('input', () => go({search: search.value}, scene.state.search !== ''));
prefersDark.addEventListener('change', () => setTheme(prefersDark.matches));
byId('theme').addEventListener('click', SHORTCUTS.t);
byId('open-help').addEventListener('click', SHORTCUTS['?']);

document.title = `${facts.title} · hotheap`;
replace(byId('title'), facts.title);
replace(byId('notes'), ...facts.notes.map((note) => html('li', {}, note)));
setTheme(prefersDark.matches);
