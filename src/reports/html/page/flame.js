// The flame graph: what the pointer and the keys do to it.

import { Boxes, pathTo } from "./boxes.js";
import { describeBox } from "./describe.js";
import { byId, element, hideTooltip, part, showTooltip } from "./dom.js";
import { BOX_HEIGHT, Painter, placeBoxes } from "./paint.js";

/** @import { Box } from "./boxes.js" */
/** @import { Catalog } from "./catalog.js" */
/** @import { Emphasis, Placed } from "./paint.js" */
/** @import { Scope } from "./scope.js" */
/** @import { Navigate, State } from "./state.js" */

/** Rows that stay in sight above and below a box that is moved to. */
const CONTEXT_ROWS = 3;

export class FlameGraph {
  #scroller = part("flame");
  #painter = new Painter(byId("canvas", HTMLCanvasElement));
  /** @type {{ boxes: Boxes, emphasis: Emphasis } | undefined} */
  #shown;
  /** @type {Placed[][]} */
  #rows = [];

  /**
   * @param {Catalog} catalog
   * @param {Navigate} navigate
   */
  constructor(catalog, navigate) {
    this.catalog = catalog;
    this.navigate = navigate;
    const { canvas } = this.#painter;
    canvas.addEventListener("pointermove", (event) => this.#hover(event));
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("click", (event) => {
      const box = this.#placedAt(event)?.box;
      if (box) this.#zoomTo(box);
    });
    this.#scroller.addEventListener("keydown", (event) => this.#press(event));
    this.#scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.#scroller);
  }

  /**
   * @param {Scope} scope
   * @param {boolean} isInverted
   * @param {State} state
   */
  show(scope, isInverted, state) {
    const before = this.#shown;
    const isSameWayUp = before?.boxes.isInverted === isInverted;
    const boxes = isSameWayUp && before.boxes.scope === scope ? before.boxes : new Boxes(scope, isInverted);
    const focus = boxes.find(state.zoom);
    const chosen = this.catalog.find(state.function);
    const hasMoved = !isSameWayUp || pathTo(before.emphasis.focus) !== pathTo(focus);
    const kept = !hasMoved && before.boxes === boxes ? before.emphasis.cursor : null;
    const cursor = kept?.function === chosen || this.catalog.keyOf(kept?.function ?? chosen) === "" ? kept : null;
    this.#shown = { boxes, emphasis: { focus, cursor, chosen, matches: this.catalog.matching(state.search) } };
    part("reset-zoom").hidden = focus === boxes.root;
    part("flame-empty").hidden = boxes.root.width > 0;
    if (hasMoved) this.#reveal(focus);
    this.draw();
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.#scroller;
    if (!this.#shown || width === 0 || height === 0) return;
    const { boxes, emphasis } = this.#shown;
    // Rows are placed only a little beyond those in sight, so the graph grows as it is scrolled.
    const lastRow = Math.ceil((this.#scroller.scrollTop + 2 * height) / BOX_HEIGHT);
    this.#rows = boxes.root.width > 0 ? placeBoxes(boxes, emphasis.focus, width, lastRow) : [];
    part("flame-extent").style.height = `${Math.max(this.#rows.length * BOX_HEIGHT, height)}px`;
    this.#painter.paint(boxes, this.#rows, { top: this.#scroller.scrollTop, width, height }, emphasis);
    hideTooltip();
  }

  /** @param {Box} box */
  #reveal({ depth }) {
    const { scrollTop, clientHeight } = this.#scroller;
    const top = Math.max(0, depth - CONTEXT_ROWS) * BOX_HEIGHT;
    const bottom = (depth + 1 + CONTEXT_ROWS) * BOX_HEIGHT;
    if (top >= scrollTop && bottom <= scrollTop + clientHeight) return;
    part("flame-extent").style.height = `${top + clientHeight}px`;
    this.#scroller.scrollTop = top;
  }

  /**
   * @param {MouseEvent} event
   * @returns {Placed | undefined}
   */
  #placedAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / BOX_HEIGHT)];
    return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width);
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const placed = this.#placedAt(event);
    this.#painter.canvas.style.cursor = placed?.box ? "pointer" : "";
    if (!placed || !this.#shown) return hideTooltip();
    if (placed.box) showTooltip(event, describeBox(placed.box, this.#shown.boxes.scope, this.catalog));
    else showTooltip(event, [element("div", "aside", "Boxes too narrow to draw. Zoom in to see them.")]);
  }

  /** @param {Box} box */
  #zoomTo(box) {
    this.navigate({ zoom: pathTo(box), function: this.catalog.keyOf(box.function) });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#shown || event.ctrlKey || event.metaKey || event.altKey) return;
    const { boxes, emphasis } = this.#shown;
    const from = emphasis.cursor ?? emphasis.focus;
    const siblings = from.parent && from.depth > emphasis.focus.depth ? boxes.children(from.parent) : [from];
    /** @type {Record<string, Box | null | undefined>} */
    const targets = {
      ArrowUp: from.parent,
      ArrowDown: boxes.children(from)[0],
      ArrowLeft: siblings[siblings.indexOf(from) - 1],
      ArrowRight: siblings[siblings.indexOf(from) + 1],
      Enter: from,
    };
    if (!Object.hasOwn(targets, event.key)) return;
    event.preventDefault();
    const box = targets[event.key];
    if (!box) return;
    part("announcer").replaceChildren(...describeBox(box, boxes.scope, this.catalog));
    if (event.key === "Enter" || box.depth < emphasis.focus.depth) return this.#zoomTo(box);
    emphasis.cursor = box;
    this.#reveal(box);
    this.navigate({ function: this.catalog.keyOf(box.function) }, "arrows");
    this.draw();
  }
}
