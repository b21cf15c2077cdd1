// The strip of cost over time, on which a range can be dragged.

import { fact, figure } from "./describe.js";
import { byId, clamp, element, hideTooltip, part, showTooltip } from "./dom.js";
import { sampleNodes } from "./figures.js";

/** @import { TimeSlots } from "./payload.js" */
/** @import { Scope, SlotRange } from "./scope.js" */
/** @import { Navigate } from "./state.js" */

/** Pixels between the marks on the axis, at least. */
const TICK_DISTANCE = 80;

export class TimeStrip {
  #strip = part("strip");
  /** @type {Scope | undefined} */
  #scope;
  /**
   * For each side, the cost in each slot.
   * @type {Float64Array[]}
   */
  #costs = [];
  /**
   * A drag either spans a new range from a slot, or moves the range that it started in.
   * @type {{ slot: number, moved: SlotRange | null, x: number, hasBegun: boolean, gesture: string } | null}
   */
  #drag = null;

  /**
   * @param {TimeSlots} times
   * @param {Navigate} navigate
   */
  constructor(times, navigate) {
    this.times = times;
    this.navigate = navigate;
    part("timeline").hidden = false;
    byId("bars", SVGSVGElement).setAttribute("viewBox", `0 0 ${times.slots} 1`);
    this.#strip.addEventListener("pointerdown", (event) => this.#startDrag(event));
    this.#strip.addEventListener("pointermove", (event) => (this.#drag ? this.#dragTo(event) : this.#hover(event)));
    this.#strip.addEventListener("pointerup", () => this.#endDrag());
    this.#strip.addEventListener("pointercancel", () => (this.#drag = null));
    this.#strip.addEventListener("pointerleave", hideTooltip);
    this.#strip.addEventListener("keydown", (event) => this.#press(event));
    part("reset-time").addEventListener("click", () => navigate({ slots: "" }));
    new ResizeObserver(() => this.#drawAxis()).observe(this.#strip);
  }

  /**
   * @param {Scope} scope
   * @param {Uint8Array | null} isMarked The functions whose part of the cost stands out.
   */
  show(scope, isMarked) {
    const { range, dataset, tree } = scope;
    const { slots } = this.times;
    const covered = isMarked && tree.covered((node) => isMarked[dataset.tree.function[node]] === 1);
    const marked = new Float64Array(slots);
    this.#scope = scope;
    this.#costs = dataset.sides.map((side, position) => {
      const [costs, nodes] = [scope.sampleCosts(side, null), sampleNodes(side.samples)];
      const sums = new Float64Array(slots);
      side.samples.slot.forEach((slot, sample) => {
        if (slot < 0) return;
        sums[slot] += costs[sample];
        if (position === 0 && covered?.[nodes[sample]]) marked[slot] += costs[sample];
      });
      return sums;
    });

    const peak = Math.max(1, ...this.#costs.flatMap((sums) => [...sums].map(Math.abs)));
    const top = (/** @type {number} */ cost) => 1 - (cost === 0 ? 0 : Math.max(0.03, (0.96 * Math.abs(cost)) / peak));
    const bars = (/** @type {Float64Array} */ sums) => {
      return [...sums].map((cost, slot) => `M${slot + 0.06} 1V${top(cost)}h.88V1z`).join("");
    };
    const outline = [...(this.#costs[1] ?? [])].map((cost, slot) => `${slot ? "V" : "M0 "}${top(cost)}h1`);
    byId("all-bars", SVGPathElement).setAttribute("d", bars(this.#costs[0]));
    byId("marked-bars", SVGPathElement).setAttribute("d", bars(marked));
    byId("base-line", SVGPathElement).setAttribute("d", outline.join(""));

    part("range").hidden = part("reset-time").hidden = !range;
    if (!range) return;
    part("range").style.left = `${(100 * range.from) / slots}%`;
    part("range").style.width = `${(100 * (range.to - range.from)) / slots}%`;
    part("range-text").textContent = this.#describe(range);
  }

  /**
   * Whole slots, so that `--time` can be given the same range.
   * @param {SlotRange} range
   * @returns {string}
   */
  #describe({ from, to }) {
    const { start, width, duration } = this.times;
    const seconds = (/** @type {number} */ slot) => (start + Math.min(slot * width, duration)) / 1e9;
    const decimals = width < 1e6 ? 6 : 3;
    return `${seconds(from).toFixed(decimals)} – ${seconds(to).toFixed(decimals)} s`;
  }

  #drawAxis() {
    const { start, width, slots } = this.times;
    const span = width * slots;
    const least = (span * TICK_DISTANCE) / Math.max(this.#strip.clientWidth, TICK_DISTANCE);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const [unit, name] = start + span < 1e9 ? [1e6, "ms"] : [1e9, "s"];
    const ticks = [];
    for (let time = Math.ceil(start / step) * step; time < start + span - least / 2; time += step) {
      const tick = element("span", "", `${time / unit} ${name}`);
      tick.style.left = `${(100 * (time - start)) / span}%`;
      ticks.push(tick);
    }
    part("axis").replaceChildren(...ticks);
  }

  /**
   * @param {PointerEvent} event
   * @returns {number}
   */
  #slotAt({ clientX }) {
    const { left, width } = this.#strip.getBoundingClientRect();
    return clamp(Math.floor(((clientX - left) / width) * this.times.slots), 0, this.times.slots - 1);
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const scope = this.#scope;
    if (!scope) return;
    const slot = this.#slotAt(event);
    const labels = scope.isDifference ? ["After", "Before"] : ["Cost"];
    showTooltip(event, [
      element("div", "name", this.#describe({ from: slot, to: slot + 1 })),
      ...this.#costs.map((sums, side) => fact(labels[side], [figure(sums[slot], scope.event, scope)])),
      element("div", "aside", scope.range ? "Click outside the range for the whole run." : "Drag to choose a range."),
    ]);
  }

  /** @param {PointerEvent} event */
  #startDrag(event) {
    if (event.button !== 0) return;
    const range = this.#scope?.range;
    const grip = event.target instanceof Element ? event.target.id : "";
    let slot = this.#slotAt(event);
    if (range && grip === "range-start") slot = range.to - 1;
    if (range && grip === "range-end") slot = range.from;
    const moved = range && grip === "range" ? range : null;
    this.#drag = { slot, moved, x: event.clientX, hasBegun: false, gesture: `drag ${event.timeStamp}` };
    this.#strip.setPointerCapture(event.pointerId);
    hideTooltip();
  }

  /** @param {PointerEvent} event */
  #dragTo(event) {
    const drag = this.#drag;
    if (!drag || (!drag.hasBegun && Math.abs(event.clientX - drag.x) < 3)) return;
    drag.hasBegun = true;
    const slot = this.#slotAt(event);
    const spanned = { from: Math.min(slot, drag.slot), to: Math.max(slot, drag.slot) + 1 };
    this.#choose(drag.moved ? this.#shifted(drag.moved, slot - drag.slot) : spanned, drag.gesture);
  }

  #endDrag() {
    if (this.#drag && !this.#drag.hasBegun && !this.#drag.moved) this.navigate({ slots: "" });
    this.#drag = null;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!["ArrowLeft", "ArrowRight"].includes(event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const { slots } = this.times;
    const step = event.key === "ArrowLeft" ? -1 : 1;
    const range = this.#scope?.range;
    if (!range) this.#choose({ from: 0, to: Math.ceil(slots / 8) }, "time keys");
    else if (event.shiftKey) this.#choose({ ...range, to: clamp(range.to + step, range.from + 1, slots) }, "time keys");
    else this.#choose(this.#shifted(range, step), "time keys");
  }

  /**
   * @param {SlotRange} range
   * @param {number} distance
   * @returns {SlotRange}
   */
  #shifted({ from, to }, distance) {
    const step = clamp(distance, -from, this.times.slots - to);
    return { from: from + step, to: to + step };
  }

  /**
   * @param {SlotRange} range
   * @param {string} gesture
   */
  #choose({ from, to }, gesture) {
    this.navigate({ slots: `${from}-${to}` }, gesture);
  }
}
