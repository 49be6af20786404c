// Builds elements. Strings only ever become text nodes and attribute values, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | ((event: any) => void)>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes functions are listeners, and false or null leaves one out
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') {
      element.addEventListener(name.slice('on'.length), value);
    } else if (value !== false && value !== null) {
      element.setAttribute(name, String(value));
    }
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/**
 * A titled part of a view.
 * @param {string} id
 * @param {Child | Child[]} title
 * @param {Child | Child[]} aside remarks and controls that share the title's line
 * @param {...(Child | Child[])} children
 */
export function section(id, title, aside, ...children) {
  return html('section', {id, class: 'card'},
    html('div', {class: 'card-head'}, html('h2', {}, title), aside), ...children);
}

/** @param {...Child} words */
export const remark = (...words) => html('p', {class: 'remark'}, words);

/** @param {...Child} words */
export const emptyNotice = (...words) => html('p', {class: 'empty'}, words);

/** @param {string} colour */
export const swatch = (colour) => html('span', {class: 'swatch', style: `background: ${colour}`});

/**
 * @param {string} id
 * @param {string} label
 * @param {[string, string][]} options values and their texts
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function picker(id, label, options, chosen, onChoose) {
  const select = html('select', {id, onchange: () => onChoose(select.value)},
    options.map(([value, text]) => html('option', {value, selected: value === chosen}, text)));
  return html('label', {class: 'picker'}, html('span', {}, label), select);
}

/**
 * @param {Element} parent
 * @param {...Child} children
 */
export function replace(parent, ...children) {
  parent.replaceChildren();
  fill(parent, {}, children);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
