// Draws a flame graph, top down, and lets the mouse and the keyboard move over it. The canvas is
// no taller than the window and sticks to it, so a deep graph costs no more than a shallow one.

import {ROOT} from 'data/profile.js';
import {neutralColour, themeValue} from 'ui/colours.js';
import {html} from 'ui/dom.js';
import {fitName} from 'ui/format.js';

/** @typedef {import('analyze/outline.js').Frame} Frame */
/** @typedef {{frame: Frame | null, x: number, width: number}} Box null: frames too thin to draw */

/**
 * @typedef {object} FlameOptions
 * @property {import('analyze/outline.js').Outline} outline
 * @property {Frame} zoomed the frame that fills the width
 * @property {boolean} folds squeezes a long trunk of frames that nearly all stacks share
 * @property {string} ink
 * @property {(frame: Frame) => string} colourOf
 * @property {(frame: Frame) => string} valueOf
 * @property {(frame: Frame | null, pointer?: MouseEvent) => void} onPoint
 * @property {(frame: Frame) => void} onZoom
 * @property {(frame: Frame) => void} onOpen
 * @property {() => void} onUnfold
 */

const ROW_HEIGHT = 19;
const NARROWEST = 2.5;
const PADDING = 5;
const [TRUNK_SHARE, TRUNK_ROWS_KEPT, FEWEST_FOLDED, SHALLOWEST_FOLDED] = [0.95, 2, 4, 18];

/** @type {Record<string, HTMLCanvasElement>} by id; a new bitmap for each zoom would slow it down */
const canvases = {};

export class FlameCanvas {
  /** @type {Box[][]} by depth */
  rows = [];

  /** How many rows below the first share one line. */
  folded = 0;

  /** The part of the graph that is above the canvas, as it was last drawn. */
  top = -1;

  /** @type {Frame | null} */
  pointed = null;

  /**
   * @param {string} id
   * @param {FlameOptions} options
   */
  constructor(id, options) {
    this.options = options;
    this.cursor = html('div', {class: 'flame-cursor', hidden: true});
    this.canvas = canvases[id] ??= html('canvas');
    /** @type {HTMLElement} */
    this.element = html('div', {
      id,
      class: 'flame',
      tabindex: 0,
      role: 'application',
      'aria-label': 'Flame graph. Arrows move, Enter zooms, Escape zooms out, C shows the calls.',
      onmousemove: (event) => this.point(this.frameAt(event), event),
      onmouseleave: () => this.point(null),
      onblur: () => this.point(null),
      onclick: (event) => this.onClick(event),
      onkeydown: (event) => this.onKey(event),
      // The page sends these two, and the second after each of the first.
      onlayout: () => this.layOut(),
      onreveal: () => this.draw(),
    }, this.canvas, this.cursor);
  }

  layOut() {
    const {outline, zoomed} = this.options;
    const fullWidth = this.element.clientWidth;
    const scale = fullWidth / zoomed.width;
    this.rows = zoomed.path().map((frame) => [{frame, x: 0, width: fullWidth}]);
    for (;;) {
      /** @type {Box[]} */
      const row = [];
      for (const box of this.rows[this.rows.length - 1]) {
        let {x} = box;
        let thin = 0;
        for (const frame of box.frame ? outline.children(box.frame) : []) {
          const width = frame.width * scale;
          if (width < NARROWEST) {
            thin += width;
          } else {
            row.push({frame, x, width});
            x += width;
          }
        }
        if (thin >= 1) row.push({frame: null, x, width: thin});
      }
      if (row.length === 0) break;
      this.rows.push(row);
    }
    const forks = this.rows.findIndex((row) => row[0].width < TRUNK_SHARE * fullWidth);
    const trunk = zoomed.parent ? zoomed.path().length : forks < 0 ? this.rows.length : forks;
    const foldable = this.options.folds && this.rows.length >= SHALLOWEST_FOLDED ?
      trunk - 1 - TRUNK_ROWS_KEPT : 0;
    this.folded = foldable >= FEWEST_FOLDED ? foldable : 0;

    const height = (this.lineOf(this.rows.length - 1) + 1) * ROW_HEIGHT;
    const shown = Math.min(height, innerHeight);
    this.element.style.height = `${height}px`;
    this.canvas.style.height = `${shown}px`;
    const [across, down] = [fullWidth, shown].map((length) => Math.round(length * devicePixelRatio));
    if (this.canvas.width !== across) this.canvas.width = across;
    if (this.canvas.height !== down) this.canvas.height = down;
    this.top = -1;
  }

  /** @param {number} depth */
  lineOf(depth) {
    return this.folded ? Math.max(depth - this.folded + 1, Math.min(depth, 1)) : depth;
  }

  /**
   * The row on a line; the folded ones have none.
   * @param {number} line
   */
  rowOn(line) {
    if (!this.folded || line === 0) return this.rows[line];
    return line === 1 ? undefined : this.rows[line + this.folded - 1];
  }

  draw() {
    const {outline, zoomed, colourOf, valueOf, ink} = this.options;
    const {names} = outline.weights.profile;
    const bounds = this.element.getBoundingClientRect();
    const top = Math.round(this.canvas.getBoundingClientRect().top - bounds.top);
    if (top === this.top) return;
    this.top = top;
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
    pen.resetTransform();
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, -top * devicePixelRatio);
    pen.font = `11px ${themeValue('--mono')}`;
    const letter = pen.measureText('0').width;
    const thinColour = neutralColour(0.1);
    const zoomLine = this.lineOf(zoomed.path().length - 1);

    /** @type {(box: Omit<Box, 'frame'>, y: number, colour: string) => void} */
    const fill = ({x, width}, y, colour) => {
      pen.fillStyle = colour;
      const left = Math.round(x);
      pen.fillRect(left, y, Math.max(Math.round(x + width) - left - 1, 1), ROW_HEIGHT - 1);
    };
    /** @type {(box: Omit<Box, 'frame'>, y: number, colour: string, name: string, value: string) => void} */
    const label = ({x, width}, y, colour, name, value) => {
      const room = Math.floor((width - 2 * PADDING) / letter);
      pen.fillStyle = colour;
      pen.fillText(fitName(name, room), x + PADDING, y + 13);
      if (name.length + value.length + 2 <= room) {
        pen.fillText(value, x + width - PADDING - value.length * letter, y + 13);
      }
    };

    for (let line = Math.floor(top / ROW_HEIGHT); line * ROW_HEIGHT < top + innerHeight; line++) {
      const y = line * ROW_HEIGHT;
      pen.globalAlpha = line < zoomLine ? 0.6 : 1;
      for (const box of this.rowOn(line) ?? []) {
        const {frame, width} = box;
        fill(box, y, frame ? colourOf(frame) : thinColour);
        if (frame && width >= 2 * PADDING + 3 * letter) label(box, y, ink, names[frame.fn], valueOf(frame));
      }
    }
    if (this.folded) {
      const trunk = this.rows.slice(1, 1 + this.folded).map(([{frame}]) => names[frame?.fn ?? ROOT]);
      const box = {x: 0, width: bounds.width};
      pen.globalAlpha = 1;
      fill(box, ROW_HEIGHT, thinColour);
      label(box, ROW_HEIGHT, themeValue('--faint'), `▸ ${trunk.length} frames: ${trunk.join(' › ')}`, '');
    }
  }

  /** @param {MouseEvent} event */
  lineAt(event) {
    return Math.floor((event.clientY - this.element.getBoundingClientRect().top) / ROW_HEIGHT);
  }

  /** @param {MouseEvent} event */
  frameAt(event) {
    const x = event.clientX - this.element.getBoundingClientRect().left;
    const row = this.rowOn(this.lineAt(event));
    return row?.find((box) => x >= box.x && x < box.x + box.width)?.frame ?? null;
  }

  /**
   * @param {Frame | null} frame
   * @param {MouseEvent} [pointer]
   */
  point(frame, pointer) {
    this.pointed = frame;
    const depth = frame ? frame.path().length - 1 : -1;
    const box = this.rows[depth]?.find((other) => other.frame === frame);
    this.cursor.hidden = !box;
    if (box) {
      this.cursor.style.cssText = `left: ${Math.round(box.x)}px; top: ${this.lineOf(depth) * ROW_HEIGHT}px;` +
        `width: ${Math.round(box.width) - 1}px; height: ${ROW_HEIGHT - 1}px`;
    }
    this.options.onPoint(frame, pointer);
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    if (this.folded && this.lineAt(event) === 1) return this.options.onUnfold();
    const frame = this.frameAt(event);
    if (!frame) return;
    const opens = event.shiftKey && frame.fn !== ROOT;
    this.options[opens ? 'onOpen' : 'onZoom'](frame);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const {outline, zoomed, onZoom, onOpen} = this.options;
    const frame = this.pointed ?? zoomed;
    const depth = frame.path().length - 1;
    /** @param {number} row */
    const framesAt = (row) => (this.rows[row] ?? []).flatMap((box) => box.frame ?? []);
    const beside = framesAt(depth);
    /** @param {Frame | null | undefined} other */
    const move = (other) => {
      this.point(other ?? frame);
      this.cursor.scrollIntoView({block: 'nearest'});
    };
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => move(frame.parent),
      ArrowDown: () => move(framesAt(depth + 1).find((other) => other.parent === frame)),
      ArrowLeft: () => move(beside[beside.indexOf(frame) - 1]),
      ArrowRight: () => move(beside[beside.indexOf(frame) + 1]),
      Enter: () => onZoom(frame),
      Escape: () => onZoom(outline.root),
      c: () => frame.fn !== ROOT && onOpen(frame),
    };
    if (!actions[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}
