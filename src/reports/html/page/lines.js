// A function's lines with their costs, and with their text if the page has it.

import { Columns } from "./columns.js";
import { element, part } from "./dom.js";
import { lineOfKey } from "./figures.js";
import { Grid } from "./grid.js";
import { netOf } from "./scope.js";

/** @import { Column } from "./grid.js" */
/** @import { Payload } from "./payload.js" */
/** @import { Row, Scope } from "./scope.js" */

/** @typedef {{ kind: "file" | "gap" | "line", file: number, line: number, costs?: Row }} Listed */

/** Lines of text before and after each one with a cost. `../catalog.rs` puts them in the page. */
const CONTEXT_LINES = 3;
/** The longest stretch with no cost that is shown whole. */
const LONGEST_GAP = 24;

/**
 * @param {Row | undefined} row
 * @returns {number} How much a line stands out.
 */
function weightOf(row) {
  return row ? Math.max(Math.abs(netOf(row.own)), Math.abs(netOf(row.inclusive))) : 0;
}

/**
 * The function's own file comes first, and then those of code that was inlined into it.
 * @param {Payload} payload
 * @param {number} subject
 * @param {Row[]} rows
 * @returns {Listed[]}
 */
function listLines({ files, functions }, subject, rows) {
  const home = functions[subject];
  /** @type {Map<number, { size: number, lines: Map<number, Row | undefined> }>} */
  const byFile = new Map();
  for (const row of rows) {
    const { file, line } = lineOfKey(row.key);
    const group = byFile.get(file) ?? { size: file === home.file ? Infinity : 0, lines: new Map() };
    byFile.set(file, group);
    group.lines.set(line, row);
    group.size += weightOf(row);
  }

  /** @type {Listed[]} */
  const listed = [];
  for (const [file, { lines }] of [...byFile].sort((a, b) => b[1].size - a[1].size)) {
    const { text } = files[file];
    const marked = [...lines.keys(), file === home.file ? home.line : 0].filter((line) => line > 0);
    marked.sort((a, b) => a - b);
    marked.forEach((centre, position) => {
      const next = marked[position + 1] ?? Infinity;
      const last = next - centre <= LONGEST_GAP ? next : centre + CONTEXT_LINES;
      for (let line = centre - CONTEXT_LINES; line <= last; line++) {
        if (text?.[line] !== undefined && !lines.has(line)) lines.set(line, undefined);
      }
    });
    listed.push({ kind: "file", file, line: 0 });
    let previous = 0;
    for (const line of [...lines.keys()].sort((a, b) => a - b)) {
      if (text && previous > 0 && line > previous + 1) listed.push({ kind: "gap", file, line: 0 });
      listed.push({ kind: "line", file, line, costs: lines.get(line) });
      previous = line;
    }
  }
  return listed;
}

/**
 * @param {Payload} payload
 * @param {Listed} listed
 * @returns {(Node | string)[]}
 */
function sourceCell({ files }, { kind, file, line }) {
  const { path, short, text, note } = files[file];
  if (kind === "gap") return [];
  if (kind === "line") return line > 0 ? [text?.[line] ?? ""] : [element("span", "aside", "line unknown")];
  const heading = element("span", "path", element("bdi", "", short || "File unknown"));
  heading.title = path;
  return note ? [heading, element("span", "tag", note)] : [heading];
}

export class LineListing {
  /** @type {Grid<Listed>} */
  #grid = new Grid(part("lines"), 20, {});

  /**
   * @param {Scope} scope
   * @param {number} subject
   * @returns {boolean} Whether the function has lines.
   */
  show(scope, subject) {
    const { payload } = scope;
    const rows = scope.lines(subject);
    part("listing").hidden = rows.every(({ key }) => lineOfKey(key).line === 0);
    if (part("listing").hidden) return false;
    const make = new Columns(scope, rows, true);
    const ofCosts = (/** @type {Column<Row>} */ { cell, ...column }) => ({
      ...column,
      compare: undefined,
      cell: (/** @type {Listed} */ { costs }) => (costs ? cell(costs) : []),
    });
    const heaviest = rows.reduce((most, row) => Math.max(most, weightOf(row)), 0);
    /** @type {Column<Listed>[]} */
    const columns = [
      ofCosts(make.cost("own", "Self")),
      ofCosts(make.cost("inclusive", "Inclusive")),
      ofCosts(make.share("inclusive")),
      {
        key: "line",
        title: "Line",
        className: "number quiet",
        characters: 5,
        cell: ({ kind, line }) => [{ file: "", gap: "⋮", line: line > 0 ? String(line) : "?" }[kind]],
      },
      { key: "source", title: "Source", cell: (listed) => sourceCell(payload, listed) },
    ];
    const classOf = (/** @type {Listed} */ { kind, costs }) => {
      const heat = heaviest > 0 ? weightOf(costs) / heaviest : 0;
      if (heat < 0.1) return `is-${kind}`;
      return heat < 0.5 ? "is-line warm" : "is-line hot";
    };
    const listed = listLines(payload, subject, rows);
    const ofFirstFile = listed.filter(({ file }) => file === listed[0].file);
    const hottest = ofFirstFile.reduce((best, { costs }, at) => {
      return weightOf(costs) > weightOf(listed[best].costs) ? at : best;
    }, 0);
    this.#grid.scroller.scrollTop = 0;
    this.#grid.show({ columns, rows: listed, classOf, whenEmpty: "" }, hottest);
    part("source-hint").hidden = payload.hasSource;
    return true;
  }
}
