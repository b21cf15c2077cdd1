// Finding functions by their names, and saying where they are.

/** @import { Payload } from "./payload.js" */

export class Catalog {
  /** @type {Map<string, number>} */
  #byKey = new Map();
  /** @type {string[]} */
  #keys = [];
  /** @type {{ query: string, matches: Uint8Array | null }} */
  #search = { query: "", matches: null };

  /** @param {Payload} payload */
  constructor({ functions, files, isData }) {
    this.functions = functions;
    this.files = files;
    this.noun = isData ? "field" : "function";
    /** @type {Map<string, number>} */
    const namesakes = new Map();
    functions.forEach(({ name, isHeading }, index) => {
      if (isHeading) return;
      const count = (namesakes.get(name) ?? 0) + 1;
      namesakes.set(name, count);
      // A name has no tab: symconv writes that as an escape.
      this.#keys[index] = count === 1 && name !== "" ? name : `${name}\t${count}`;
      this.#byKey.set(this.#keys[index], index);
    });
  }

  /**
   * What stands for a function in the URL. It is empty for a heading.
   * @param {number} index
   * @returns {string}
   */
  keyOf(index) {
    return this.#keys[index] ?? "";
  }

  /**
   * @param {string} key
   * @returns {number} -1 if there is none.
   */
  find(key) {
    return this.#byKey.get(key) ?? -1;
  }

  /**
   * `file:line`, or the name of the function's object.
   * @param {number} index
   * @param {"short" | "path"} form
   * @returns {string}
   */
  location(index, form = "short") {
    const { file, line, object } = this.functions[index];
    const path = this.files[file][form];
    if (path === "") return object;
    return line > 0 ? `${path}:${line}` : path;
  }

  /**
   * Which functions match. A query is taken as text and as a regular expression, so that a pasted
   * name finds itself. Case matters only if it has a capital.
   * @param {string} query
   * @returns {Uint8Array | null} Nothing if the query is empty.
   */
  matching(query) {
    if (query === this.#search.query) return this.#search.matches;
    const ignoresCase = query === query.toLowerCase();
    /** @type {RegExp | undefined} */
    let expression;
    try {
      expression = new RegExp(query, ignoresCase ? "i" : "");
    } catch {
      // It is only text.
    }
    const isMatch = (/** @type {string} */ name) =>
      (ignoresCase ? name.toLowerCase() : name).includes(query) || expression?.test(name);
    const matches = Uint8Array.from(this.functions, ({ name, isHeading }) => (!isHeading && isMatch(name) ? 1 : 0));
    this.#search = { query, matches: query === "" ? null : matches };
    return this.#search.matches;
  }
}
