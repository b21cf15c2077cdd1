// The columns that the tables of functions, callers, callees and lines are made of.

import { changeFigure, figure, trendOf } from "./describe.js";
import { element } from "./dom.js";
import { changeText, costText, grouped, growthText, percentText, shareOf } from "./format.js";
import { functionColor } from "./paint.js";
import { netOf } from "./scope.js";

/** @import { Catalog } from "./catalog.js" */
/** @import { Column } from "./grid.js" */
/** @import { Row, Scope } from "./scope.js" */

/**
 * @param {Row[]} rows
 * @param {(row: Row) => number} valueOf
 * @returns {number}
 */
function largest(rows, valueOf) {
  return rows.reduce((most, row) => Math.max(most, Math.abs(valueOf(row))), 0);
}

/**
 * @param {(row: Row) => number} valueOf
 * @returns {(a: Row, b: Row) => number}
 */
function largestFirst(valueOf) {
  return (a, b) => Math.abs(valueOf(b)) - Math.abs(valueOf(a));
}

export class Columns {
  /**
   * @param {Scope} scope
   * @param {Row[]} rows They decide the widths.
   * @param {boolean} hidesZeros
   */
  constructor(scope, rows, hidesZeros = false) {
    this.scope = scope;
    this.rows = rows;
    this.hidesZeros = hidesZeros;
  }

  /**
   * A cost, or in a difference its change.
   * @param {"own" | "inclusive"} member
   * @param {string} title
   * @returns {Column<Row>}
   */
  cost(member, title) {
    const valueOf = (/** @type {Row} */ row) => netOf(row[member]);
    return this.#figures(member, member, title, valueOf, this.scope.isDifference);
  }

  /**
   * One side of a difference.
   * @param {"own" | "inclusive"} member
   * @param {"base" | "cost"} side
   * @returns {Column<Row>}
   */
  side(member, side) {
    const title = side === "base" ? "Before" : "After";
    const column = this.#figures(`${member}-${title.toLowerCase()}`, member, title, (row) => row[member][side], false);
    return { ...column, className: "number optional quiet" };
  }

  /**
   * The share of the total, or of the base's, with a bar that is full for the largest.
   * @param {"own" | "inclusive"} member
   * @returns {Column<Row>}
   */
  share(member) {
    const fullBar = largest(this.rows, (row) => netOf(row[member]));
    const { isDifference, total } = this.scope;
    return {
      key: `${member}-share`,
      title: isDifference ? "% of base" : "%",
      hint: isDifference ? "The change as a share of the base's total" : "Share of the total",
      className: "number share",
      characters: isDifference ? 12 : 11,
      cell: (row) => {
        const value = netOf(row[member]);
        if (value === 0 && this.hidesZeros) return [];
        const bar = element("i", `bar ${isDifference ? trendOf(row[member], this.scope.event) : member}`);
        bar.style.width = `${100 * Math.min(1, Math.abs(shareOf(value, fullBar)))}%`;
        const text = isDifference ? growthText(value, total.base) : percentText(value, total.cost);
        return [element("span", "", text), element("i", "track", bar)];
      },
    };
  }

  /** @returns {Column<Row>[]} None unless calls were counted. */
  calls() {
    const { isDifference } = this.scope;
    const most = largest(this.rows, ({ calls }) => Math.max(calls.cost, calls.base));
    if (most === 0) return [];
    const valueOf = (/** @type {Row} */ { calls }) => netOf(calls);
    /** @type {Column<Row>} */
    const column = {
      key: "calls",
      title: isDifference ? "Δ Calls" : "Calls",
      className: "number optional quiet",
      characters: Math.max(7, grouped(most).length + 1),
      cell(row) {
        const value = valueOf(row);
        return value === 0 ? [] : [(isDifference && value > 0 ? "+" : "") + grouped(value)];
      },
      compare: largestFirst(valueOf),
    };
    return [column];
  }

  /**
   * @param {Catalog} catalog
   * @param {string} title
   * @param {number} [subject] The function whose callers or callees these are.
   * @returns {Column<Row>}
   */
  name(catalog, title, subject) {
    return {
      key: "name",
      title,
      cell({ key, isInlined }) {
        const { name, parts } = catalog.functions[key];
        const swatch = element("i", "swatch");
        swatch.style.setProperty("--light", functionColor(catalog.functions[key], false));
        swatch.style.setProperty("--dark", functionColor(catalog.functions[key], true));
        const text = element("span", "text", ...splitAtOwnName(name, parts));
        text.title = `${name}\n${catalog.location(key, "path")}`.trim();
        const tags = [isInlined && "inlined", key === subject && "recursive"].filter((tag) => tag !== false);
        return [swatch, text, ...tags.map((tag) => element("span", "tag", tag))];
      },
      compare: (a, b) => compareTexts(catalog.functions[a.key].name, catalog.functions[b.key].name),
    };
  }

  /**
   * @param {Catalog} catalog
   * @returns {Column<Row>[]} None if no function has one.
   */
  location(catalog) {
    if (this.rows.every(({ key }) => catalog.location(key) === "")) return [];
    /** @type {Column<Row>} */
    const column = {
      key: "location",
      title: "Location",
      className: "optional quiet",
      cell({ key }) {
        const text = element("span", "path", element("bdi", "", catalog.location(key)));
        text.title = catalog.location(key, "path");
        return [text];
      },
      compare: (a, b) => compareTexts(catalog.location(a.key), catalog.location(b.key)),
    };
    return [column];
  }

  /**
   * @param {string} key
   * @param {"own" | "inclusive"} member
   * @param {string} title
   * @param {(row: Row) => number} valueOf
   * @param {boolean} isChange
   * @returns {Column<Row>}
   */
  #figures(key, member, title, valueOf, isChange) {
    const { event } = this.scope;
    const widest = (isChange ? changeText : costText)(largest(this.rows, valueOf), event);
    const heading = isChange ? `Δ ${title}` : title;
    return {
      key,
      title: heading,
      className: "number",
      characters: Math.max(heading.length - 1, event.scale ? 8 + Number(isChange) : 0, widest.length),
      cell: (row) => {
        if (this.hidesZeros && row[member].cost === 0 && row[member].base === 0) return [];
        return [isChange ? changeFigure(row[member], event) : figure(valueOf(row), event, row[member])];
      },
      compare: largestFirst(valueOf),
    };
  }
}

/**
 * @param {string} a
 * @param {string} b
 * @returns {number}
 */
export function compareTexts(a, b) {
  return Number(a > b) - Number(a < b);
}

/**
 * A whole name in pieces, so that its scopes and lists give way before the function's own name.
 * @param {string} name
 * @param {string[] | undefined} parts
 * @returns {HTMLElement[]}
 */
function splitAtOwnName(name, parts) {
  const [own] = (parts?.at(-1) ?? name).split(/ [[(]/);
  const endsThere = (/** @type {number} */ end) => end === name.length || "(< ".includes(name[end]);
  let start = name.indexOf(own);
  while (start >= 0 && !((start === 0 || ":./".includes(name[start - 1])) && endsThere(start + own.length))) {
    start = own === "" ? -1 : name.indexOf(own, start + 1);
  }
  if (start < 0) return [element("span", "own", name)];
  const end = start + own.length;
  return [
    element("span", "scopes", element("bdi", "", name.slice(0, start))),
    element("span", "own", name.slice(start, end)),
    element("span", "lists", name.slice(end)),
  ];
}
