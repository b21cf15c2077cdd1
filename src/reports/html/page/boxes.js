// The boxes of a flame graph. Those on a box are worked out only when it is wide enough to show them.

import { flagsOf } from "./figures.js";
import { treeOf } from "./tree.js";

/** @import { Forced } from "./payload.js" */
/** @import { Amount, Scope } from "./scope.js" */

/**
 * @typedef {object} Box
 * @property {number} function
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number} width In a difference a stack is as wide as its larger side, so what vanished shows too.
 * @property {Amount} total
 * @property {Amount | null} own From the leaves, boxes have none.
 * @property {boolean} isInlined
 * @property {boolean} isUncertain It may be far smaller, or never have happened.
 * @property {{ least: number, most: number } | null} range What its cost can really be, if that is not exact.
 * @property {number[]} forced For each side, its node among the stacks that the call graph forces, or -1.
 * @property {number[]} nodes The nodes of the tree that it stands for.
 * @property {number[]} leaves From the leaves, the end of the stack that each of those is on.
 * @property {Box[]} [children] The widest first.
 */

export class Boxes {
  /** @type {(Forced | undefined)[]} */
  #forced;

  /**
   * @param {Scope} scope
   * @param {boolean} isInverted
   */
  constructor(scope, isInverted) {
    this.scope = scope;
    this.isInverted = isInverted;
    this.functionOf = scope.dataset.tree.function;
    this.flags = flagsOf(scope.dataset.tree);
    this.#forced = scope.sides.map(({ side }) => {
      return side.forced[scope.eventIndex]?.[isInverted ? "fromLeaves" : "fromRoots"];
    });

    const [current, base] = scope.sides.map(({ weights }) => weights.own);
    this.ownWidths = current.map((cost, node) => Math.max(Math.abs(cost), base ? Math.abs(base[node]) : 0));
    this.widths = scope.tree.accumulate(this.ownWidths);
    this.root = this.#box(null, 0, this.widths[0], scope.total);
    this.root.forced = scope.sides.map(() => 0);
    if (isInverted) {
      this.ownWidths.forEach((width, node) => width > 0 && this.root.leaves.push(node));
    }
    this.root.nodes = isInverted ? this.root.leaves : [0];
  }

  /**
   * @param {Box} box
   * @returns {Box[]}
   */
  children(box) {
    if (!box.children) {
      const { functions } = this.scope.payload;
      box.children = this.isInverted ? this.#callers(box) : this.#callees(box);
      box.children.sort((a, b) => {
        return b.width - a.width || (functions[a.function].name < functions[b.function].name ? -1 : 1);
      });
      if (this.scope.areStacksInferred) this.#judge(box, box.children);
    }
    return box.children;
  }

  /**
   * The box that a path of functions leads to, or the last one on the way that exists.
   * @param {string} path
   * @returns {Box}
   */
  find(path) {
    let box = this.root;
    for (const step of path.split(".").map((digits) => parseInt(digits, 36))) {
      const next = this.children(box).find((child) => child.function === step);
      if (!next) break;
      box = next;
    }
    return box;
  }

  /**
   * @param {Box | null} parent
   * @param {number} subject
   * @param {number} width
   * @param {Amount} total
   * @returns {Box}
   */
  #box(parent, subject, width, total) {
    return {
      function: subject,
      parent,
      depth: parent ? parent.depth + 1 : 0,
      width,
      total,
      own: null,
      isInlined: false,
      isUncertain: false,
      range: null,
      forced: [],
      nodes: [],
      leaves: [],
      children: undefined,
    };
  }

  /**
   * @param {Box} parent
   * @returns {Box[]}
   */
  #callees(parent) {
    const { scope, widths, flags } = this;
    const nodes = scope.tree.children(parent.nodes[0]).filter((node) => widths[node] > 0);
    return nodes.map((node) => {
      const total = scope.amount(({ weights }) => weights.total[node]);
      const box = this.#box(parent, this.functionOf[node], widths[node], total);
      box.own = scope.amount(({ weights }) => weights.own[node], scope.areStacksInferred);
      box.isInlined = flags.isInlined[node] === 1;
      box.isUncertain = flags.isUncertain[node] === 1;
      box.nodes = [node];
      return box;
    });
  }

  /**
   * @param {Box} parent
   * @returns {Box[]}
   */
  #callers(parent) {
    const { scope, flags } = this;
    const [current, base] = scope.sides.map(({ weights }) => weights.own);
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    parent.leaves.forEach((leaf, position) => {
      const node = parent.depth === 0 ? leaf : scope.tree.parent[parent.nodes[position]];
      if (node === 0) return;
      let box = boxes.get(this.functionOf[node]);
      if (!box) {
        box = this.#box(parent, this.functionOf[node], 0, scope.amount(() => 0));
        box.isInlined = true;
        box.isUncertain = parent.depth > 0;
        boxes.set(box.function, box);
      }
      box.width += this.ownWidths[leaf];
      box.total.cost += current[leaf];
      box.total.base += base ? base[leaf] : 0;
      box.isInlined &&= flags.isInlined[node] === 1;
      box.isUncertain &&= flags.isUncertain[leaf] === 1;
      box.nodes.push(node);
      box.leaves.push(leaf);
    });
    return [...boxes.values()];
  }

  /**
   * Marks the inferred boxes that the call graph does not force.
   * @param {Box} parent
   * @param {Box[]} children
   */
  #judge(parent, children) {
    const nameOf = (/** @type {number} */ index) => this.scope.payload.functions[index].name;
    const areSelfCosts = this.isInverted && parent.depth === 0;
    // Bounds are of names, and do not say how namesakes share them.
    /** @type {Map<string, Box | null>} */
    const named = new Map();
    for (const box of children) {
      named.set(nameOf(box.function), named.has(nameOf(box.function)) ? null : box);
      box.forced = this.#forced.map(() => -1);
    }
    this.#forced.forEach((forced, side) => {
      if (!forced || parent.forced[side] < 0) return;
      for (const node of treeOf(forced).children(parent.forced[side])) {
        const box = named.get(nameOf(forced.function[node]));
        if (box) box.forced[side] = node;
      }
    });
    if (areSelfCosts) return;

    for (const box of children) {
      const drawn = [box.total.cost, box.total.base];
      const ranges = this.#forced.map((forced, side) => {
        const node = box.forced[side];
        return forced && node >= 0 ? { least: forced.least[node], most: forced.most[node] } : null;
      });
      const isExact = this.scope.dataset.sides.map(({ estimated }, side) => {
        return !estimated.stacks || (ranges[side]?.least === drawn[side] && ranges[side].most === drawn[side]);
      });
      box.total.isEstimate ||= isExact.includes(false);
      box.range = isExact[0] ? null : ranges[0];
      const judge = drawn[0] === 0 ? drawn.length - 1 : 0;
      if (this.#forced[judge] && this.scope.dataset.sides[judge].estimated.stacks) {
        const least = ranges[judge]?.least ?? 0;
        box.isUncertain = parent.isUncertain || least === 0 || least < Math.floor(drawn[judge] / 4);
      }
    }
  }
}

/**
 * What `Boxes.find` takes to a box.
 * @param {Box} box
 * @returns {string}
 */
export function pathTo(box) {
  const steps = [];
  for (let at = box; at.parent; at = at.parent) steps.push(at.function.toString(36));
  return steps.reverse().join(".");
}
