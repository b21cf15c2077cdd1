// Placing the boxes of a flame graph, and painting them on a canvas.

import { isNoise } from "./scope.js";

/** @import { Box, Boxes } from "./boxes.js" */
/** @import { ProfileEvent, ProfileFunction } from "./payload.js" */
/** @import { Amount } from "./scope.js" */

/**
 * A box in pixels. One with no `box` stands for all that are too narrow to draw.
 * @typedef {{ box: Box | null, x: number, width: number }} Placed
 */

/**
 * @typedef {object} Emphasis
 * @property {Box} focus The box that is zoomed to.
 * @property {Box | null} cursor
 * @property {number} chosen A function, or -1.
 * @property {Uint8Array | null} matches
 */

export const BOX_HEIGHT = 20;
const NARROWEST_BOX = 1.5;
const LABEL_PADDING = 5;

/**
 * The boxes in each row, as far down as `lastRow`.
 * @param {Boxes} boxes
 * @param {Box} focus
 * @param {number} width
 * @param {number} lastRow
 * @returns {Placed[][]}
 */
export function placeBoxes(boxes, focus, width, lastRow) {
  /** @type {Placed[][]} */
  const rows = [];
  for (let /** @type {Box | null} */ box = focus; box; box = box.parent) rows.push([{ box, x: 0, width }]);
  rows.reverse();
  const scale = width / focus.width;
  while (rows.length <= lastRow) {
    /** @type {Placed[]} */
    const row = [];
    for (let { box, x } of rows[rows.length - 1]) {
      let rest = 0;
      for (const child of box ? boxes.children(box) : []) {
        const pixels = child.width * scale;
        if (pixels < NARROWEST_BOX) {
          rest += pixels;
        } else {
          row.push({ box: child, x, width: pixels });
          x += pixels;
        }
      }
      if (rest >= NARROWEST_BOX) row.push({ box: null, x, width: rest });
    }
    if (row.length === 0) break;
    rows.push(row);
  }
  return rows;
}

/**
 * A function's colour as in the SVG. A library's is paler, so that the program's own code stands out.
 * @param {ProfileFunction} subject
 * @param {boolean} isDark
 * @param {boolean} isInlined
 * @returns {string}
 */
export function functionColor({ color: [hue, saturation, lightness], isLibrary }, isDark, isInlined = false) {
  const strength = (isDark ? 0.66 : 0.98) * (isLibrary ? 0.58 : 1);
  const level = isDark ? Math.min(lightness, 73) - 5 : lightness + (isLibrary ? 12 : 2);
  return `hsl(${hue} ${saturation * strength}% ${level + (isInlined ? 5 : 0)}%)`;
}

/**
 * Red for growth and blue for shrinkage, deepest for what is new or gone. Noise is grey.
 * @param {Amount} amount
 * @param {ProfileEvent} event
 * @param {boolean} isDark
 * @returns {string}
 */
function changeColor(amount, event, isDark) {
  const { cost, base } = amount;
  const change = isNoise(amount, event) ? 0 : (cost - base) / Math.max(Math.abs(cost), Math.abs(base), 1);
  const depth = Math.sqrt(Math.min(Math.abs(change), 1));
  const hue = change > 0 ? 4 : 215;
  if (isDark) return `hsl(${hue} ${62 * depth}% ${24 + 20 * depth}%)`;
  return `hsl(${hue} ${88 * Math.min(1, 4 * depth)}% ${91 - 22 * depth}%)`;
}

export class Painter {
  /**
   * The widths of labels in pixels.
   * @type {Map<string, number>}
   */
  #widths = new Map();

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  }

  /**
   * @param {Boxes} boxes
   * @param {Placed[][]} rows
   * @param {{ top: number, width: number, height: number }} view The part of the graph that is in sight.
   * @param {Emphasis} emphasis
   */
  paint({ scope }, rows, view, { focus, cursor, chosen, matches }) {
    const { canvas, context } = this;
    const density = devicePixelRatio;
    const snapped = (/** @type {number} */ x) => Math.round(x * density) / density;
    canvas.width = Math.round(view.width * density);
    canvas.height = Math.round(view.height * density);
    canvas.style.height = `${view.height}px`;
    context.scale(density, density);
    context.textBaseline = "middle";

    const style = getComputedStyle(canvas);
    const [ink, faint, muted] = ["--ink", "--rule", "--muted"].map((name) => style.getPropertyValue(name));
    const isDark = document.documentElement.dataset.theme === "dark";
    const labelInk = scope.isDifference ? ink : "#1b1d24";
    const outerAlpha = isDark ? 0.22 : 0.42;
    const font = `12px ${style.fontFamily}`;
    const hatch = this.#hatch(isDark);
    const height = BOX_HEIGHT - 1;
    const firstRow = Math.floor(view.top / BOX_HEIGHT);
    context.font = font;
    context.strokeStyle = ink;

    rows.slice(firstRow, Math.ceil((view.top + view.height) / BOX_HEIGHT)).forEach((row, offset) => {
      const y = (firstRow + offset) * BOX_HEIGHT - view.top;
      for (const placed of row) {
        const x = snapped(placed.x);
        const width = snapped(placed.x + placed.width) - x - (placed.width > 3 ? 1 : 0.5);
        const { box } = placed;
        if (!box) {
          context.fillStyle = faint;
          context.fillRect(x, y, width, height);
          continue;
        }
        const subject = scope.payload.functions[box.function];
        const isMuted = matches !== null && !matches[box.function];
        context.globalAlpha = box.depth < focus.depth ? outerAlpha : 1;
        if (isMuted) context.fillStyle = faint;
        else if (scope.isDifference) context.fillStyle = changeColor(box.total, scope.event, isDark);
        else context.fillStyle = functionColor(subject, isDark, box.isInlined);
        this.#fill(x, y, width, height);
        if (box.isUncertain) {
          context.fillStyle = hatch;
          this.#fill(x, y, width, height);
        }
        context.globalAlpha = 1;
        if (box === cursor || box.function === chosen) {
          context.lineWidth = Math.min(box === cursor ? 2 : 1, width / 2);
          const inset = context.lineWidth / 2;
          context.beginPath();
          context.roundRect(x + inset, y + inset, width - 2 * inset, height - 2 * inset, 2);
          context.stroke();
        }
        if (width < 26) continue;
        const label = this.#label(subject, width - 2 * LABEL_PADDING);
        if (box.isInlined) context.font = `italic ${font}`;
        context.fillStyle = isMuted || box.depth < focus.depth ? muted : labelInk;
        context.fillText(label, x + LABEL_PADDING, y + height / 2 + 0.5, width - LABEL_PADDING);
        if (box.isInlined) context.font = font;
      }
    });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  #fill(x, y, width, height) {
    if (width < 8) return this.context.fillRect(x, y, width, height);
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, 3);
    this.context.fill();
  }

  /**
   * @param {boolean} isDark
   * @returns {CanvasPattern}
   */
  #hatch(isDark) {
    const tile = new OffscreenCanvas(7, 7);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.strokeStyle = isDark ? "rgb(0 0 0 / 20%)" : "rgb(255 255 255 / 55%)";
    pen.lineWidth = 2;
    pen.stroke(new Path2D("M-7 7 7-7M-1 8 8-1M0 14 14 0"));
    return /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
  }

  /**
   * As much of a name as fits: whole, without its lists and outer scopes, or else cut.
   * @param {ProfileFunction} subject
   * @param {number} room
   * @returns {string}
   */
  #label({ name, parts = [name] }, room) {
    const own = parts[parts.length - 1];
    // No character is narrower than this, so longer labels need no measuring.
    const fits = (/** @type {string} */ label) => label.length * 2 < room && this.#widthOf(label) <= room;
    if (fits(name)) return name;
    for (let dropped = 0; dropped < parts.length; dropped++) {
      const label = (dropped > 0 ? "…" : "") + parts.slice(dropped).join("");
      if (fits(label)) return label;
    }
    if (fits(own)) return own;
    const start = own.slice(0, room / 2);
    const kept = Math.floor(((room - this.#widthOf("…")) / this.#widthOf(start)) * start.length);
    return kept < 2 ? "" : `${start.slice(0, kept)}…`;
  }

  /**
   * @param {string} label
   * @returns {number}
   */
  #widthOf(label) {
    const width = this.#widths.get(label) ?? this.context.measureText(label).width;
    this.#widths.set(label, width);
    return width;
  }
}
