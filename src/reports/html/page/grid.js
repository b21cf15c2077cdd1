// A table of any length. Only the rows in sight exist as elements.

import { clamp, element } from "./dom.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key Also its class.
 * @property {string} title
 * @property {string} [hint]
 * @property {string} [className]
 * @property {number} [characters] Its width. Without one, the style sheet decides.
 * @property {(row: Row) => (Node | string)[]} cell
 * @property {(a: Row, b: Row) => number} [compare] Its natural order.
 */

/**
 * @template Row
 * @typedef {object} Content
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} whenEmpty
 * @property {(row: Row) => string} [classOf]
 * @property {{ key: string, isDescending: boolean }} [order]
 */

/**
 * @template Row
 * @typedef {{ choose?: (row: Row) => void, sort?: (key: string) => void }} Actions
 */

const SPARE_ROWS = 3;

/** @template Row */
export class Grid {
  #head = element("div", "head row");
  #body = element("div", "body");
  #empty = element("p", "empty");
  /** @type {Content<Row>} */
  #content = { columns: [], rows: [], whenEmpty: "" };
  #cursor = -1;
  /** Tells which rows exist as elements. */
  #drawn = "";

  /**
   * @param {HTMLElement} scroller
   * @param {number} rowHeight
   * @param {Actions<Row>} actions
   */
  constructor(scroller, rowHeight, actions) {
    this.scroller = scroller;
    this.rowHeight = rowHeight;
    this.actions = actions;
    scroller.append(this.#head, this.#body, this.#empty);
    scroller.style.setProperty("--row-height", `${rowHeight}px`);
    scroller.classList.toggle("choosable", actions.choose !== undefined);
    scroller.role = "grid";
    scroller.tabIndex = 0;
    this.#head.role = "row";
    this.#body.role = "rowgroup";
    scroller.addEventListener("scroll", () => this.#draw());
    scroller.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(scroller);
  }

  /**
   * @param {Content<Row>} content
   * @param {number} position The row to put the cursor on and bring into sight, or -1 for the start.
   */
  show(content, position = -1) {
    const { columns, rows, whenEmpty } = content;
    this.#content = content;
    this.#cursor = position;
    this.#head.replaceChildren(...columns.map((column) => this.#heading(column)));
    this.#head.hidden = rows.length === 0;
    this.#body.style.height = `${rows.length * this.rowHeight}px`;
    this.#empty.textContent = whenEmpty;
    this.#empty.hidden = rows.length > 0;
    this.scroller.ariaRowCount = String(rows.length + 1);
    this.#body.replaceChildren();
    this.#drawn = "";
    if (position < 0) this.scroller.scrollTop = 0;
    else if (this.#distanceToSight(position) !== 0) {
      const halfPage = Math.round(this.scroller.clientHeight / this.rowHeight / 2);
      this.scroller.scrollTop = (position + 1 - halfPage) * this.rowHeight;
    }
    this.#draw();
  }

  /**
   * @param {number} position
   * @returns {number} How far to scroll for a row to be in sight.
   */
  #distanceToSight(position) {
    const top = position * this.rowHeight - this.scroller.scrollTop;
    const room = this.scroller.clientHeight - this.#head.offsetHeight - this.rowHeight;
    return top - clamp(top, 0, room);
  }

  /**
   * @param {Column<Row>} column
   * @returns {HTMLElement}
   */
  #heading(column) {
    const { sort } = this.actions;
    const { order } = this.#content;
    const button = sort && column.compare ? element("button", "", column.title) : null;
    button?.addEventListener("click", () => {
      sort?.(column.key);
      this.scroller.focus();
    });
    const cell = this.#cell(column, [button ?? column.title]);
    cell.role = "columnheader";
    cell.title = column.hint ?? "";
    if (order?.key === column.key) cell.ariaSort = order.isDescending ? "descending" : "ascending";
    return cell;
  }

  /**
   * @param {Column<Row>} column
   * @param {(Node | string)[]} children
   * @returns {HTMLElement}
   */
  #cell({ key, className = "", characters }, children) {
    const cell = element("div", `cell ${key} ${className}`, ...children);
    cell.role = "gridcell";
    if (characters) cell.style.width = `calc(${characters} * var(--digit) + 16px)`;
    return cell;
  }

  #draw() {
    const { columns, rows, classOf } = this.#content;
    const { scrollTop, clientHeight } = this.scroller;
    if (clientHeight === 0) return;
    const first = Math.max(0, Math.floor(scrollTop / this.rowHeight) - SPARE_ROWS);
    const end = Math.ceil((scrollTop + clientHeight) / this.rowHeight) + SPARE_ROWS;
    if (this.#drawn === `${first} ${end} ${this.#cursor}`) return;
    this.#drawn = `${first} ${end} ${this.#cursor}`;
    const made = rows.slice(first, end).map((row, offset) => {
      const cells = columns.map((column) => this.#cell(column, column.cell(row)));
      const line = element("div", `row ${classOf?.(row) ?? ""}`, ...cells);
      line.role = "row";
      line.ariaRowIndex = String(first + offset + 2);
      line.classList.toggle("cursor", first + offset === this.#cursor);
      line.addEventListener("click", () => this.actions.choose?.(row));
      return line;
    });
    this.#body.style.paddingTop = `${first * this.rowHeight}px`;
    this.#body.replaceChildren(...made);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { rows } = this.#content;
    const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (!this.actions.choose || event.target !== this.scroller || !isPlain || rows.length === 0) return;
    const page = Math.floor(this.scroller.clientHeight / this.rowHeight) - 1;
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key === "Enter") {
      this.actions.choose(rows[Math.max(0, this.#cursor)]);
    } else if (Object.hasOwn(steps, event.key)) {
      event.preventDefault();
      this.#cursor = clamp(this.#cursor + steps[event.key], 0, rows.length - 1);
      this.scroller.scrollTop += this.#distanceToSight(this.#cursor);
      this.#draw();
    }
  }
}
