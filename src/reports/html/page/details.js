// The chosen function: its costs, its callers, its callees and its lines.

import { Columns } from "./columns.js";
import { amountInWords, fact } from "./describe.js";
import { element, part } from "./dom.js";
import { grouped } from "./format.js";
import { Grid } from "./grid.js";
import { LineListing } from "./lines.js";
import { netOf } from "./scope.js";

/** @import { Catalog } from "./catalog.js" */
/** @import { Relation } from "./figures.js" */
/** @import { Row, Scope } from "./scope.js" */
/** @import { Navigate } from "./state.js" */

const RELATION_WORDS = {
  function: {
    callers: { title: "Callers", whenEmpty: "No callers" },
    callees: { title: "Callees", whenEmpty: "No callees" },
  },
  field: {
    callers: { title: "Member of", whenEmpty: "A member of nothing" },
    callees: { title: "Members", whenEmpty: "No members" },
  },
};

/**
 * Where calls run inside each other, a tooltip has the figure that other tools show.
 * @param {import("./grid.js").Column<Row>} column
 * @param {Scope} scope
 * @returns {import("./grid.js").Column<Row>}
 */
function withRecordedSum(column, { event }) {
  const cell = (/** @type {Row} */ row) => {
    if (row.recorded === undefined) return column.cell(row);
    const shown = element("span", "nested", row.inclusive.cost === 0 ? "–" : "", ...column.cell(row));
    for (const inner of shown.children) inner.removeAttribute("title");
    shown.title = `${grouped(row.recorded)} ${event.label} in the call graph, which counts nested calls again`;
    return [shown];
  };
  return { ...column, cell };
}

export class Details {
  #lines = new LineListing();
  /** @type {Record<Relation, Grid<Row>>} */
  #relatives;
  #shown = "";

  /**
   * @param {Catalog} catalog
   * @param {Navigate} navigate
   */
  constructor(catalog, navigate) {
    this.catalog = catalog;
    const choose = (/** @type {Row} */ { key }) => navigate({ function: catalog.keyOf(key) });
    this.#relatives = {
      callers: new Grid(part("callers"), 24, { choose }),
      callees: new Grid(part("callees"), 24, { choose }),
    };
    part("close").addEventListener("click", () => navigate({ function: "" }));
  }

  /**
   * @param {Scope} scope
   * @param {number} subject -1 if none is chosen.
   */
  show(scope, subject) {
    const key = `${subject} ${scope.key}`;
    if (key === this.#shown) return;
    this.#shown = key;
    if (subject < 0) return;
    const row = scope.functions().find(({ key }) => key === subject);
    this.#showHeading(scope, subject, row);
    const hasLines = this.#lines.show(scope, subject);
    if (row && !hasLines && !scope.payload.isData) {
      part("place").append(part("place").textContent ? " · " : "", "no lines recorded");
    }
    this.#showRelatives(scope, subject, "callers");
    this.#showRelatives(scope, subject, "callees");
  }

  /**
   * @param {Scope} scope
   * @param {number} subject
   * @param {Row | undefined} row
   */
  #showHeading(scope, subject, row) {
    const { name, object } = this.catalog.functions[subject];
    const places = new Set([this.catalog.location(subject), object, row?.isInlined ? "inlined" : ""]);
    part("subject").textContent = name;
    part("place").textContent = [...places].filter(Boolean).join(" · ");
    part("place").title = this.catalog.location(subject, "path");
    if (!row) return part("facts").replaceChildren(element("span", "aside", "No cost in what is chosen"));

    const facts = [fact("Self", amountInWords(row.own, scope)), fact("Inclusive", amountInWords(row.inclusive, scope))];
    const { cost, base } = row.calls;
    if (cost > 0 || base > 0) {
      const calls = scope.isDifference ? `${grouped(base)} → ${grouped(cost)}` : grouped(cost);
      facts.push(fact("Calls", [element("span", "figure", calls)]));
    }
    part("facts").replaceChildren(...facts);
  }

  /**
   * @param {Scope} scope
   * @param {number} subject
   * @param {Relation} relation
   */
  #showRelatives(scope, subject, relation) {
    const { title, whenEmpty } = RELATION_WORDS[scope.payload.isData ? "field" : "function"][relation];
    const rows = scope.relatives(subject, relation);
    rows.sort((a, b) => {
      return (
        Number(a.key === subject) - Number(b.key === subject) ||
        Math.abs(netOf(b.inclusive)) - Math.abs(netOf(a.inclusive)) ||
        b.inclusive.cost - a.inclusive.cost
      );
    });
    const make = new Columns(scope, rows, true);
    const columns = [
      make.name(this.catalog, `${title} (${grouped(rows.length)})`, subject),
      ...make.calls(),
      withRecordedSum(make.cost("inclusive", "Cost"), scope),
      make.share("inclusive"),
    ];
    this.#relatives[relation].show({ columns, rows, whenEmpty });
  }
}
