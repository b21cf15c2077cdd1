// The part of the profile that is chosen: an event, some threads and a stretch of time.

import { clamp } from "./dom.js";
import { figuresInSamples, figuresInTables, sampleNodes } from "./figures.js";
import { treeOf } from "./tree.js";

/** @import { Entry, Figures, Relation } from "./figures.js" */
/** @import { Payload, Side } from "./payload.js" */
/** @import { State } from "./state.js" */

/**
 * A cost, and the same in the base. That is 0 unless the profile is a difference.
 * @typedef {{ cost: number, base: number, isEstimate: boolean }} Amount
 */

/**
 * An `Entry` with both sides.
 * @typedef {{ key: number, own: Amount, inclusive: Amount, calls: Amount, isInlined: boolean, recorded?: number }} Row
 */

/** @typedef {{ from: number, to: number }} SlotRange */

/**
 * @param {string} text
 * @param {number} slots
 * @returns {SlotRange | null}
 */
function parseSlots(text, slots) {
  const match = /^(\d+)-(\d+)$/.exec(text);
  if (!match || slots === 0) return null;
  const from = clamp(Number(match[1]), 0, slots - 1);
  return { from, to: clamp(Number(match[2]), from + 1, slots) };
}

export class Scope {
  /** @type {Row[] | undefined} */
  #functions;

  /**
   * Equal for states that have the same scope.
   * @param {State} state
   * @returns {string}
   */
  static keyOf({ event, process, thread, slots }) {
    return JSON.stringify([event, process, thread, slots]);
  }

  /**
   * @param {Payload} payload
   * @param {State} state
   */
  constructor(payload, state) {
    const named = payload.events.findIndex(({ name }) => name === state.event);
    this.key = Scope.keyOf(state);
    this.payload = payload;
    this.eventIndex = named < 0 ? payload.mainEvent : named;
    this.event = payload.events[this.eventIndex];
    this.process = payload.processes.find(({ label }) => label === state.process);
    this.thread = payload.threads.find(({ label }) => label === state.thread);
    this.choice = this.thread ?? this.process;
    this.range = parseSlots(state.slots, payload.timeline?.slots ?? 0);
    this.dataset = payload.datasets[this.choice?.dataset ?? 0];
    this.tree = treeOf(this.dataset.tree);
    this.sides = this.dataset.sides.map((side) => {
      const costs = this.sampleCosts(side, this.range);
      const weights = this.tree.weigh(sampleNodes(side.samples), costs);
      const figures = side.tables
        ? figuresInTables(side.tables, this.eventIndex)
        : figuresInSamples(this.dataset.tree, side, costs, weights);
      return { side, costs, weights, figures };
    });
    this.isDifference = this.sides.length > 1;
    this.areStacksInferred = this.dataset.sides.some(({ estimated }) => estimated.stacks);
    /** Whether even self costs and totals are not exact. */
    this.isEstimate = this.event.isRounded || this.dataset.sides.some(({ estimated }) => estimated.own);
    this.total = this.amount(({ weights }) => weights.total[0]);
  }

  /**
   * The cost of each sample, or 0 if it is of another thread or time.
   * @param {Side} side
   * @param {SlotRange | null} range
   * @returns {ArrayLike<number>}
   */
  sampleCosts({ samples }, range) {
    const all = samples.costs[this.eventIndex];
    const threads = this.choice && samples.thread.length > 0 ? new Set(this.choice.threads) : null;
    if (!threads && !range) return all;
    const chosen = new Float64Array(all.length);
    for (let sample = 0; sample < all.length; sample++) {
      const isInTime = !range || (samples.slot[sample] >= range.from && samples.slot[sample] < range.to);
      if (isInTime && (!threads || threads.has(samples.thread[sample]))) chosen[sample] = all[sample];
    }
    return chosen;
  }

  /**
   * @param {(side: Scope["sides"][0]) => number} costOf
   * @param {boolean} isEstimate
   * @returns {Amount}
   */
  amount(costOf, isEstimate = false) {
    const base = this.isDifference ? costOf(this.sides[1]) : 0;
    return { cost: costOf(this.sides[0]), base, isEstimate: isEstimate || this.isEstimate };
  }

  /** @returns {Row[]} */
  functions() {
    this.#functions ??= this.#withoutHeadings(this.#rows((figures) => figures.functions()));
    return this.#functions;
  }

  /**
   * @param {number} subject
   * @param {Relation} relation
   * @returns {Row[]}
   */
  relatives(subject, relation) {
    return this.#withoutHeadings(this.#rows((figures) => figures.relatives(subject, relation)));
  }

  /**
   * @param {number} subject
   * @returns {Row[]}
   */
  lines(subject) {
    return this.#rows((figures) => figures.lines(subject));
  }

  /**
   * The cost of the stacks that hold any of some functions.
   * @param {Uint8Array} isWanted For each function.
   * @returns {Amount}
   */
  costUnder(isWanted) {
    const covered = this.tree.covered((node) => isWanted[this.dataset.tree.function[node]] === 1);
    const sum = (/** @type {Float64Array} */ own) => own.reduce((all, cost, node) => all + cost * covered[node], 0);
    return this.amount(({ weights }) => sum(weights.own), this.areStacksInferred);
  }

  /**
   * @param {Row[]} rows
   * @returns {Row[]}
   */
  #withoutHeadings(rows) {
    return rows.filter(({ key }) => !this.payload.functions[key].isHeading);
  }

  /**
   * Joins the entries of the two sides, and drops those that have no cost.
   * @param {(figures: Figures) => Entry[]} entriesOf
   * @returns {Row[]}
   */
  #rows(entriesOf) {
    /** @type {Map<number, Row>} */
    const rows = new Map();
    const none = (isEstimate = this.isEstimate) => ({ cost: 0, base: 0, isEstimate });
    this.sides.forEach(({ figures }, position) => {
      const member = position === 0 ? "cost" : "base";
      for (const { key, own, inclusive, calls, isEstimate, isInlined, recorded } of entriesOf(figures)) {
        if (own === 0 && inclusive === 0 && !recorded) continue;
        const row = rows.get(key) ?? { key, own: none(), inclusive: none(), calls: none(false), isInlined: true };
        rows.set(key, row);
        row.own[member] = own;
        row.inclusive[member] = inclusive;
        row.calls[member] = calls;
        row.inclusive.isEstimate ||= isEstimate;
        if (!this.isDifference) row.recorded = recorded;
        row.isInlined &&= isInlined === true;
      }
    });
    return [...rows.values()];
  }
}

/**
 * The cost, or in a difference its change.
 * @param {Amount} amount
 * @returns {number}
 */
export function netOf({ cost, base }) {
  return cost - base;
}

/**
 * Whether chance alone would explain a change.
 * @param {Amount} amount
 * @param {import("./payload.js").ProfileEvent} event
 * @returns {boolean}
 */
export function isNoise({ cost, base }, { noise }) {
  if (!noise || cost === base) return false;
  return (cost - base) ** 2 <= Math.abs(base) * noise[0] + Math.abs(cost) * noise[1];
}
