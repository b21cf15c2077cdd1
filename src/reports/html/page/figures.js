// The figures of one side in one event. Those of a call graph come ready in its tables. Those of
// samples are added up here, since they depend on the threads and the time that are chosen.

import { InclusiveSums, remembered, treeOf } from "./tree.js";

/** @import { Dataset, LineTree, Samples, Side, Tables } from "./payload.js" */

/**
 * A function, a caller or callee, or a line.
 * @typedef {object} Entry
 * @property {number} key The function, or the `lineKey`.
 * @property {number} own
 * @property {number} inclusive
 * @property {number} calls 0 if they were not counted.
 * @property {boolean} isEstimate Whether `inclusive` is one.
 * @property {boolean} [isInlined]
 * @property {number} [recorded] The sum in the call graph, where that counts nested calls again.
 */

/** @typedef {"callers" | "callees"} Relation */

/**
 * @typedef {object} Figures
 * @property {() => Entry[]} functions
 * @property {(subject: number, relation: Relation) => Entry[]} relatives
 * @property {(subject: number) => Entry[]} lines
 */

const LINES_PER_FILE = 2 ** 32;

/**
 * @param {number} file
 * @param {number} line
 * @returns {number}
 */
function lineKey(file, line) {
  return file * LINES_PER_FILE + line;
}

/**
 * @param {number} key
 * @returns {{ file: number, line: number }}
 */
export function lineOfKey(key) {
  return { file: Math.floor(key / LINES_PER_FILE), line: key % LINES_PER_FILE };
}

/** The node of each sample in the dataset's tree. */
export const sampleNodes = remembered((/** @type {Samples} */ { step }) => {
  let node = 0;
  return Int32Array.from(step, (distance) => (node += distance));
});

/** For each node, whether it is the first on its stack to be in its function. */
const firstEntries = remembered((/** @type {{ rise: number[], function: number[] }} */ nodes) => {
  const { size, end } = treeOf(nodes);
  const runsUntil = new Int32Array(nodes.function.reduce((most, next) => Math.max(most, next), 0) + 1);
  const isFirst = new Uint8Array(size);
  for (let node = 1; node < size; node++) {
    if (node < runsUntil[nodes.function[node]]) continue;
    isFirst[node] = 1;
    runsUntil[nodes.function[node]] = end[node];
  }
  return isFirst;
});

/**
 * @param {number[]} column
 * @param {number} value
 * @returns {number[]} The rows that have the value.
 */
function rowsWith(column, value) {
  const rows = [];
  for (let row = column.indexOf(value); row >= 0; row = column.indexOf(value, row + 1)) rows.push(row);
  return rows;
}

/**
 * @param {Tables} tables
 * @param {number} event
 * @returns {Figures}
 */
export function figuresInTables({ functions, edges, lines }, event) {
  return {
    functions() {
      const [estimates, inlined] = [new Set(functions.estimated), new Set(functions.inlined)];
      return functions.function.map((key, row) => ({
        key,
        own: functions.own[event][row],
        inclusive: functions.inclusive[event][row],
        calls: functions.calls[row],
        isEstimate: estimates.has(row),
        isInlined: inlined.has(row),
      }));
    },
    relatives(subject, relation) {
      const [near, far] = relation === "callers" ? [edges.callee, edges.caller] : [edges.caller, edges.callee];
      const estimates = new Set(edges.estimated[event]);
      return rowsWith(near, subject).map((row) => ({
        key: far[row],
        own: 0,
        inclusive: edges.inclusive[event][row],
        calls: edges.calls[row],
        isEstimate: estimates.has(row),
        recorded: edges.recorded[event][row],
      }));
    },
    lines(subject) {
      const estimates = new Set(lines.estimated[event]);
      return rowsWith(lines.function, subject).map((row) => ({
        key: lineKey(lines.file[row], lines.line[row]),
        own: lines.own[event][row],
        inclusive: lines.inclusive[event][row],
        calls: 0,
        isEstimate: estimates.has(row),
      }));
    },
  };
}

/**
 * @param {Dataset["tree"]} nodes
 * @param {Side} side
 * @param {ArrayLike<number>} costs Of each sample, and 0 for those that are not chosen.
 * @param {import("./tree.js").Weights} weights Of those costs on the nodes.
 * @returns {Figures}
 */
export function figuresInSamples(nodes, side, costs, { own, total }) {
  const tree = treeOf(nodes);
  const { estimated, lineTree } = side;
  return {
    functions() {
      const isFirst = firstEntries(nodes);
      const isInlined = flagsOf(nodes).isInlined;
      /** @type {Entry[]} */
      const entries = [];
      for (let node = 1; node < tree.size; node++) {
        if (total[node] === 0 && own[node] === 0) continue;
        const key = nodes.function[node];
        entries[key] ??= { key, own: 0, inclusive: 0, calls: 0, isEstimate: estimated.inclusive, isInlined: true };
        entries[key].own += own[node];
        if (isFirst[node]) entries[key].inclusive += total[node];
        if (!isInlined[node]) entries[key].isInlined = false;
      }
      return Object.values(entries);
    },
    relatives(subject, relation) {
      /** @type {InclusiveSums<number>} */
      const inclusive = new InclusiveSums(tree, total);
      for (let node = 1; node < tree.size; node++) {
        const callee = nodes.function[node];
        const caller = nodes.function[tree.parent[node]];
        if (relation === "callers" && callee === subject) inclusive.add(caller, node);
        if (relation === "callees" && caller === subject) inclusive.add(callee, node);
      }
      const isEstimate = estimated.stacks;
      return [...inclusive.sums].map(([key, { cost }]) => ({ key, own: 0, inclusive: cost, calls: 0, isEstimate }));
    },
    lines: (subject) => (lineTree ? linesInSamples(lineTree, costs, subject, estimated.stacks) : []),
  };
}

/**
 * @param {LineTree} nodes
 * @param {ArrayLike<number>} costs
 * @param {number} subject
 * @param {boolean} isEstimate
 * @returns {Entry[]}
 */
function linesInSamples(nodes, costs, subject, isEstimate) {
  const tree = treeOf(nodes);
  const { own, total } = tree.weigh(nodes.ofSample, costs);
  /** @type {InclusiveSums<number>} */
  const inclusive = new InclusiveSums(tree, total);
  /** @type {Map<number, number>} */
  const ownCosts = new Map();
  for (const node of rowsWith(nodes.function, subject)) {
    const key = lineKey(nodes.file[node], nodes.line[node]);
    ownCosts.set(key, (ownCosts.get(key) ?? 0) + own[node]);
    inclusive.add(key, node);
  }
  return [...inclusive.sums].map(([key, { cost }]) => {
    return { key, own: ownCosts.get(key) ?? 0, inclusive: cost, calls: 0, isEstimate };
  });
}

/** The lists of marked nodes as a flag for each node. */
export const flagsOf = remembered((/** @type {Dataset["tree"]} */ nodes) => {
  const flags = (/** @type {number[]} */ marked) => {
    const all = new Uint8Array(nodes.rise.length);
    for (const node of marked) all[node] = 1;
    return all;
  };
  return { isInlined: flags(nodes.inlined), isUncertain: flags(nodes.uncertain) };
});
