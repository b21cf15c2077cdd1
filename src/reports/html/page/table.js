// The sortable table of functions.

import { Columns, compareTexts } from "./columns.js";
import { part } from "./dom.js";
import { Grid } from "./grid.js";
import { netOf } from "./scope.js";

/** @import { Catalog } from "./catalog.js" */
/** @import { Row, Scope } from "./scope.js" */
/** @import { Navigate, State } from "./state.js" */

const DEFAULT_ORDER = "own";

export class FunctionTable {
  /** @type {Grid<Row>} */
  #grid;
  #order = DEFAULT_ORDER;
  /** @type {{ key: string, content: import("./grid.js").Content<Row> } | undefined} */
  #shown;
  /** The function that was chosen last, which keeps the cursor after its details are closed. */
  #lastChosen = -1;

  /**
   * @param {Catalog} catalog
   * @param {Navigate} navigate
   */
  constructor(catalog, navigate) {
    this.catalog = catalog;
    this.#grid = new Grid(part("functions"), 24, {
      choose: (row) => navigate({ function: catalog.keyOf((this.#lastChosen = row.key)) }),
      sort: (key) => navigate({ sort: key === this.#order ? `-${key}` : key }),
    });
  }

  /**
   * @param {Scope} scope
   * @param {State} state
   */
  show(scope, state) {
    const key = JSON.stringify([scope.key, state.search, state.sort]);
    const chosen = this.catalog.find(state.function);
    if (key !== this.#shown?.key) {
      this.#shown = { key, content: this.#arrange(scope, state) };
      this.#lastChosen = -1;
    }
    if (chosen >= 0) this.#lastChosen = chosen;
    const { content } = this.#shown;
    const classOf = (/** @type {Row} */ row) => (row.key === chosen ? "chosen" : "");
    this.#grid.show({ ...content, classOf }, content.rows.findIndex((row) => row.key === this.#lastChosen));
  }

  /**
   * @param {Scope} scope
   * @param {State} state
   * @returns {import("./grid.js").Content<Row>}
   */
  #arrange(scope, { search, sort }) {
    const { catalog } = this;
    const make = new Columns(scope, scope.functions());
    const sides = scope.isDifference ? [make.side("own", "base"), make.side("own", "cost")] : [];
    const columns = [
      make.cost("own", "Self"),
      make.share("own"),
      ...sides,
      make.cost("inclusive", "Inclusive"),
      make.share("inclusive"),
      ...make.calls(),
      make.name(catalog, scope.payload.isData ? "Field" : "Function"),
      ...make.location(catalog),
    ];
    const isReversed = sort.startsWith("-");
    const column = columns.find(({ key, compare }) => compare && key === sort.replace(/^-/, "")) ?? columns[0];
    this.#order = isReversed ? "" : column.key;

    const matches = catalog.matching(search);
    const rows = scope.functions().filter(({ key }) => !matches || matches[key]);
    rows.sort((a, b) => {
      return (
        (isReversed ? -1 : 1) * (column.compare?.(a, b) ?? 0) ||
        Math.abs(netOf(b.inclusive)) - Math.abs(netOf(a.inclusive)) ||
        compareTexts(catalog.functions[a.key].name, catalog.functions[b.key].name)
      );
    });
    const isNumeric = column.className?.includes("number") ?? false;
    const whenEmpty = matches ? `No ${catalog.noun} matches the search.` : "Nothing here has a cost.";
    return { columns, rows, whenEmpty, order: { key: column.key, isDescending: isNumeric !== isReversed } };
  }
}
