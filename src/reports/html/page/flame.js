// The flame graph: what the pointer and the keys do to it.

import { Boxes, pathTo } from "./boxes.js";
import { describeBox } from "./describe.js";
import { byId, element, hideTooltip, part, showTooltip } from "./dom.js";
import { counted } from "./format.js";
import { BOX_HEIGHT, Painter, placeBoxes } from "./paint.js";
import { remembered } from "./tree.js";

/** @import { Box } from "./boxes.js" */
/** @import { Catalog } from "./catalog.js" */
/** @import { Emphasis, Placed } from "./paint.js" */
/** @import { Scope } from "./scope.js" */
/** @import { Navigate, State } from "./state.js" */

/** Rows that stay in sight above and below a box that is moved to. */
const CONTEXT_ROWS = 2;
/** A box with this much of the width is part of the trunk, which says little. */
const TRUNK_SHARE = 0.95;
/** Milliseconds in which the first screen is painted. */
const PAUSE = 100;

const boxesFromRoots = remembered((/** @type {Scope} */ scope) => new Boxes(scope, false));
const boxesFromLeaves = remembered((/** @type {Scope} */ scope) => new Boxes(scope, true));

/**
 * @param {Boxes} boxes
 * @returns {Box} The last that nearly all stacks pass through.
 */
function endOfTrunk(boxes) {
  let box = boxes.root;
  while (boxes.children(box)[0]?.width >= TRUNK_SHARE * boxes.root.width) box = boxes.children(box)[0];
  return box;
}

export class FlameGraph {
  #scroller = part("flame");
  #painter = new Painter(byId("canvas", HTMLCanvasElement));
  /** @type {{ boxes: Boxes, emphasis: Emphasis } | undefined} */
  #shown;
  /** @type {Placed[][]} */
  #rows = [];
  #lastTop = 0;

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
      // The graph may have moved since the first click of a double one.
      if (box && event.detail < 2) this.#zoomTo(box);
    });
    part("rows-above").addEventListener("click", () => this.#scroller.scrollTo(0, 0));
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
    const boxes = (isInverted ? boxesFromLeaves : boxesFromRoots)(scope);
    const focus = boxes.find(state.zoom);
    const chosen = this.catalog.find(state.function);
    const hasMoved = !isSameWayUp || pathTo(before.emphasis.focus) !== pathTo(focus);
    const kept = !hasMoved && before.boxes === boxes ? before.emphasis.cursor : null;
    const cursor = kept?.function === chosen || this.catalog.keyOf(kept?.function ?? chosen) === "" ? kept : null;
    this.#shown = { boxes, emphasis: { focus, cursor, chosen, matches: this.catalog.matching(state.search) } };
    part("reset-zoom").hidden = focus === boxes.root;
    part("flame-empty").hidden = boxes.root.width > 0;
    const isOfOtherThreads = before?.boxes.scope.choice !== scope.choice;
    if (focus === boxes.root && (hasMoved || isOfOtherThreads)) this.#scrollTo(boxes, endOfTrunk(boxes));
    else if (hasMoved && !this.#isInSight(focus, 0.6)) this.#scrollTo(boxes, focus);
    this.draw();
    if (!before) setTimeout(() => this.#prepare((isInverted ? boxesFromRoots : boxesFromLeaves)(scope)), PAUSE);
  }

  /**
   * Works out the first screen of the other view while the reader looks at this one.
   * @param {Boxes} boxes
   */
  #prepare(boxes) {
    placeBoxes(boxes, boxes.root, this.#scroller.clientWidth, this.#scroller.clientHeight / BOX_HEIGHT);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.#scroller;
    if (!this.#shown || width === 0 || height === 0) return;
    const { boxes, emphasis } = this.#shown;
    const lastRow = Math.ceil((this.#scroller.scrollTop + height) / BOX_HEIGHT);
    this.#rows = boxes.root.width > 0 ? placeBoxes(boxes, emphasis.focus, width, lastRow) : [];
    const goesOn = this.#rows.length > lastRow;
    // Only the rows in sight are placed. If there are more, there is always a screen to scroll on to.
    const rowsHeight = goesOn ? this.#scroller.scrollTop + 2 * height : this.#rows.length * BOX_HEIGHT;
    // A zoom that shortens the graph does not move it, but scrolling stops at its end.
    const keptTop = Math.min(this.#lastTop, this.#scroller.scrollTop);
    const extent = Math.max(rowsHeight, height + (keptTop < rowsHeight - BOX_HEIGHT ? keptTop : 0));
    part("flame-extent").style.height = `${extent}px`;
    this.#lastTop = this.#scroller.scrollTop;
    this.#painter.paint(boxes, this.#rows, { top: this.#scroller.scrollTop, width, height }, emphasis);
    const above = Math.round(this.#scroller.scrollTop / BOX_HEIGHT);
    part("rows-above").hidden = above === 0;
    part("rows-above").textContent = `↑ ${counted(above, "more row")}`;
    hideTooltip();
  }

  /**
   * @param {Box} box
   * @param {number} share How much of the height counts, from the top.
   * @returns {boolean}
   */
  #isInSight({ depth }, share) {
    const top = depth * BOX_HEIGHT - this.#scroller.scrollTop;
    return top >= 0 && top + BOX_HEIGHT <= share * this.#scroller.clientHeight;
  }

  /**
   * Brings a box to the top, or as near to that as the graph's height allows.
   * @param {Boxes} boxes
   * @param {Box} box
   */
  #scrollTo(boxes, box) {
    const { clientWidth, clientHeight } = this.#scroller;
    const top = Math.max(0, box.depth - CONTEXT_ROWS) * BOX_HEIGHT;
    const focus = this.#shown?.emphasis.focus ?? boxes.root;
    const rows = placeBoxes(boxes, focus, clientWidth, (top + clientHeight) / BOX_HEIGHT).length;
    part("flame-extent").style.height = `${top + clientHeight}px`;
    this.#scroller.scrollTop = Math.min(top, (rows - Math.floor(clientHeight / BOX_HEIGHT)) * BOX_HEIGHT);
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
    if (!this.#isInSight(box, 1)) this.#scrollTo(boxes, box);
    this.navigate({ function: this.catalog.keyOf(box.function) }, "arrows");
    this.draw();
  }
}
