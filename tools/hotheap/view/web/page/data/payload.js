// Unpacks what view/web/page.c embedded: facts as JSON, and the numbers that view/web/pack.h lays out.

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {string} unit
 * @property {boolean} live counts blocks that are live, rather than a running total
 * @property {number} values where its track of values starts among the numbers
 * @property {number} variances the same for its variances
 */

/**
 * @typedef {object} Dump
 * @property {string} name
 * @property {number} generation its place among all dumps of its run; 0 if unknown
 * @property {string} run equal in dumps that share samples; empty if unknown
 * @property {number | null} seconds since profiling began
 * @property {string} reason
 * @property {Record<string, number> | null} memory resident bytes and their parts
 */

/** @typedef {{value: number, variance: number, base: number}} Amount */

/**
 * @typedef {object} Leak
 * @property {number} fn
 * @property {number} file a path; with `line`, where its largest stack allocates
 * @property {number} line
 * @property {Amount} growth
 * @property {number[]} points
 * @property {number} stackCount
 * @property {{growth: Amount, frames: number[]}[]} stacks the largest few, leaf first
 */

/** @typedef {{file: string, notes: string[], lines: [number, string][]}} Excerpt */

/**
 * @typedef {object} Facts
 * @property {string} title
 * @property {'profile' | 'diff' | 'series'} mode
 * @property {string} value the column to open on
 * @property {boolean} normalize
 * @property {[string, string][]} about
 * @property {string[]} notes
 * @property {Column[]} columns
 * @property {Dump[]} dumps
 * @property {{thread: string, label: string}[]} tags
 * @property {string[]} functions their names; 0 is the root
 * @property {string[]} paths of modules and source files; 0 is none
 * @property {{seconds: number, count: number, growth: Amount, found: Leak[]} | null} leaks
 * @property {(Excerpt[] | null)[] | null} sources by function
 */

/**
 * @param {string} id of the element that holds compressed bytes in base 64
 * @returns {Promise<Response>}
 */
async function inflate(id) {
  const element = /** @type {HTMLElement} */ (document.getElementById(id));
  const text = atob(element.textContent ?? '');
  element.remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')));
}

/** @returns {Promise<{facts: Facts, numbers: Uint8Array}>} */
export async function loadPayload() {
  const [facts, numbers] = await Promise.all([
    inflate('facts').then((response) => response.json()),
    inflate('numbers').then((response) => response.arrayBuffer()),
  ]);
  return {facts, numbers: new Uint8Array(numbers)};
}

export class Reader {
  /**
   * @param {Uint8Array} bytes
   * @param {number} at
   */
  constructor(bytes, at) {
    this.bytes = bytes;
    this.at = at;
  }

  /** A whole number, seven bits to a byte. Shifts would stop at 32 bits. */
  count() {
    let result = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = this.bytes[this.at++];
      result += (byte & 127) * weight;
      if (byte < 128) return result;
    }
  }

  /** Any number: twice its magnitude plus its sign, or a minus zero and then a double. */
  number() {
    const code = this.count();
    if (code !== 1) return code % 2 ? (1 - code) / 2 : code / 2;
    this.at += 8;
    return new DataView(this.bytes.buffer).getFloat64(this.at - 8, true);
  }

  /** @param {number} length */
  counts(length) {
    const result = new Int32Array(length);
    for (let i = 0; i < length; i++) result[i] = this.count();
    return result;
  }
}
