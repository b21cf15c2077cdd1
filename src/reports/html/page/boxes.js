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
 * @property {number[]} forced By side, its node among the stacks that the call graph forces, if it has one.
 * @property {number} from From the roots, its node. From the leaves, where its stacks start in `Boxes.leaves`.
 * @property {number} to Where those end.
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
    /** For each function, where its box last was among its siblings. This is quicker than a map. */
    this.positions = new Int32Array(scope.payload.functions.length);
    this.flags = flagsOf(scope.dataset.tree);
    this.#forced = scope.sides.map(({ side }) => {
      return side.forced[scope.eventIndex]?.[isInverted ? "fromLeaves" : "fromRoots"];
    });

    const [current, base] = scope.sides.map(({ weights }) => weights.own);
    this.ownWidths = new Float64Array(current.length);
    /** @type {number[]} */
    const leaves = [];
    for (let node = 1; node < current.length; node++) {
      this.ownWidths[node] = Math.max(Math.abs(current[node]), base ? Math.abs(base[node]) : 0);
      if (isInverted && this.ownWidths[node] > 0) leaves.push(node);
    }
    this.widths = scope.tree.accumulate(this.ownWidths);
    /** The last node of each stack. Those of one box are side by side. */
    this.leaves = Int32Array.from(leaves);
    /** For each of those, the node that is next to be shown. */
    this.nextNodes = this.leaves.slice();
    this.root = this.#box(null, 0, this.widths[0], scope.total);
    this.root.to = leaves.length;
    this.#forced.forEach((forced, side) => forced && (this.root.forced[side] = 0));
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
      if (box.forced.length > 0) this.#findForced(box, box.children);
      const areSelfCosts = this.isInverted && box.depth === 0;
      if (this.scope.areStacksInferred && !areSelfCosts) box.children.forEach((child) => this.#judge(child));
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
      from: 0,
      to: 0,
      children: undefined,
    };
  }

  /**
   * @param {Box} parent
   * @returns {Box[]}
   */
  #callees(parent) {
    const { scope, widths, flags } = this;
    const nodes = scope.tree.children(parent.from).filter((node) => widths[node] > 0);
    return nodes.map((node) => {
      const total = scope.amount(({ weights }) => weights.total[node]);
      const box = this.#box(parent, this.functionOf[node], widths[node], total);
      box.own = scope.amount(({ weights }) => weights.own[node], scope.areStacksInferred);
      box.isInlined = flags.isInlined[node] === 1;
      box.isUncertain = flags.isUncertain[node] === 1;
      box.from = node;
      return box;
    });
  }

  /**
   * @param {Box} parent
   * @returns {Box[]}
   */
  #callers(parent) {
    const { scope, flags, positions, functionOf, ownWidths } = this;
    const current = scope.sides[0].weights.own;
    const base = scope.isDifference ? scope.sides[1].weights.own : null;
    const leaves = this.leaves.slice(parent.from, parent.to);
    const nodes = this.nextNodes.slice(parent.from, parent.to);
    /** @type {Box[]} */
    const boxes = [];
    for (let stack = 0; stack < leaves.length; stack++) {
      const leaf = leaves[stack];
      const node = nodes[stack];
      if (node === 0) continue;
      const subject = functionOf[node];
      let box = positions[subject] < boxes.length ? boxes[positions[subject]] : undefined;
      if (box?.function !== subject) {
        box = this.#box(parent, subject, 0, { cost: 0, base: 0, isEstimate: scope.isEstimate });
        box.isInlined = true;
        box.isUncertain = parent.depth > 0;
        positions[subject] = boxes.push(box) - 1;
      }
      box.width += ownWidths[leaf];
      box.total.cost += current[leaf];
      box.total.base += base ? base[leaf] : 0;
      box.isInlined &&= flags.isInlined[node] === 1;
      box.isUncertain &&= flags.isUncertain[leaf] === 1;
      box.to++;
    }

    // So far `to` has counted each box's stacks. Now they are moved together.
    let start = parent.from;
    for (const box of boxes) {
      const count = box.to;
      box.from = box.to = start;
      start += count;
    }
    for (let stack = 0; stack < leaves.length; stack++) {
      if (nodes[stack] === 0) continue;
      const place = boxes[positions[functionOf[nodes[stack]]]].to++;
      this.leaves[place] = leaves[stack];
      this.nextNodes[place] = scope.tree.parent[nodes[stack]];
    }
    return boxes;
  }

  /**
   * Finds the boxes on another among the stacks that the call graph forces.
   * @param {Box} parent
   * @param {Box[]} children
   */
  #findForced(parent, children) {
    const nameOf = (/** @type {number} */ index) => this.scope.payload.functions[index].name;
    // Bounds are of names, and do not say how namesakes share them.
    /** @type {Map<string, Box | null>} */
    const named = new Map();
    for (const box of children) named.set(nameOf(box.function), named.has(nameOf(box.function)) ? null : box);
    parent.forced.forEach((outer, side) => {
      const forced = /** @type {Forced} */ (this.#forced[side]);
      for (const node of treeOf(forced).children(outer)) {
        const box = named.get(nameOf(forced.function[node]));
        if (box) box.forced[side] = node;
      }
    });
  }

  /**
   * Marks an inferred box as far as the call graph does not force it.
   * @param {Box} box
   */
  #judge(box) {
    const { sides } = this.scope.dataset;
    // A box that has vanished is judged in the base.
    const judge = box.total.cost === 0 ? sides.length - 1 : 0;
    for (let side = 0; side < sides.length; side++) {
      if (!sides[side].estimated.stacks) continue;
      const drawn = side === 0 ? box.total.cost : box.total.base;
      const forced = this.#forced[side];
      const node = box.forced.at(side);
      const range = forced && node !== undefined ? { least: forced.least[node], most: forced.most[node] } : null;
      if (range?.least !== drawn || range.most !== drawn) {
        box.total.isEstimate = true;
        if (side === 0) box.range = range;
      }
      if (forced && side === judge) {
        const least = range?.least ?? 0;
        box.isUncertain = box.parent?.isUncertain || least === 0 || least < Math.floor(drawn / 4);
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
