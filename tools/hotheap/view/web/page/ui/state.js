// What the reader has chosen. It lives in the URL's fragment, so Back and links work.

const BLANK = {
  view: '', // a tab
  value: '', // a column's name
  thread: '',
  label: '',
  at: '', // a dump, counted from 1
  base: '', // the dump to compare with, or "none"
  fn: '', // the name of the function whose calls and source are shown
  focus: '', // the name of the function that every stack must pass through
  search: '',
  zoom: '', // functions from the flame graph's top down, with dots between
  invert: '',
  unfold: '', // shows the flame graph's trunk at full height
  sort: '', // a column of the table, after a minus sign to reverse it
  nodes: '', // how many the call graph has
};

/** @typedef {typeof BLANK} State */

/** @returns {State} */
export function readState() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const state = {...BLANK};
  for (const key of /** @type {(keyof State)[]} */ (Object.keys(BLANK))) {
    state[key] = parameters.get(key) ?? '';
  }
  return state;
}

/**
 * The link to a state that differs from this one by `changes`.
 * @param {Partial<State>} changes
 */
export function linkTo(changes) {
  const entries = Object.entries({...readState(), ...changes}).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} [amend] leaves no step for Back
 */
export function go(changes, amend = false) {
  const link = linkTo(changes);
  if (link === linkTo({})) return;
  history[amend ? 'replaceState' : 'pushState'](null, '', link);
  dispatchEvent(new PopStateEvent('popstate'));
}

/**
 * Follows the page's own links without a navigation, which would scroll and drop the focus.
 * @param {MouseEvent} event
 */
export function followLink(event) {
  const link = /** @type {Element} */ (event.target).closest('a')?.getAttribute('href');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.defaultPrevented) return;
  event.preventDefault();
  go({...BLANK, ...Object.fromEntries(new URLSearchParams(link.slice(1)))});
}
