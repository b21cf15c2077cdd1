// Trees as arrays in depth-first order, and the costs on them.

/** @typedef {{ own: Float64Array, total: Float64Array }} Weights */

/** Node 0 is the root. The nodes below `node` are those from `node + 1` to before `end[node]`. */
export class Tree {
  /** @param {number[]} rise For each node, how many levels its parent is above the node before it. */
  constructor(rise) {
    this.size = rise.length;
    this.parent = new Int32Array(this.size);
    this.end = new Int32Array(this.size).fill(this.size);
    for (let node = 1; node < this.size; node++) {
      let parent = node - 1;
      for (let level = 0; level < rise[node]; level++) {
        this.end[parent] = node;
        parent = this.parent[parent];
      }
      this.parent[node] = parent;
    }
  }

  /**
   * @param {number} node
   * @returns {number[]}
   */
  children(node) {
    const children = [];
    for (let child = node + 1; child < this.end[node]; child = this.end[child]) children.push(child);
    return children;
  }

  /**
   * @param {Float64Array} own
   * @returns {Float64Array} Each node's value with those of all the nodes below it.
   */
  accumulate(own) {
    const total = own.slice();
    for (let node = this.size - 1; node > 0; node--) total[this.parent[node]] += total[node];
    return total;
  }

  /**
   * @param {ArrayLike<number>} nodes The node of each sample.
   * @param {ArrayLike<number>} costs The cost of each sample.
   * @returns {Weights}
   */
  weigh(nodes, costs) {
    const own = new Float64Array(this.size);
    for (let sample = 0; sample < nodes.length; sample++) own[nodes[sample]] += costs[sample];
    return { own, total: this.accumulate(own) };
  }

  /**
   * Which nodes are, or are below, one that is marked.
   * @param {(node: number) => boolean} isMarked
   * @returns {Uint8Array}
   */
  covered(isMarked) {
    const covered = new Uint8Array(this.size);
    for (let node = 1; node < this.size; node++) {
      if (!isMarked(node)) continue;
      covered.fill(1, node, this.end[node]);
      node = this.end[node] - 1;
    }
    return covered;
  }
}

/**
 * Adds up inclusive costs by key, so that a stack counts once however often a key is on it.
 * Nodes must come in their order.
 * @template Key
 */
export class InclusiveSums {
  /** @type {Map<Key, { cost: number, countedUntil: number }>} */
  sums = new Map();

  /**
   * @param {Tree} tree
   * @param {Float64Array} totals
   */
  constructor(tree, totals) {
    this.tree = tree;
    this.totals = totals;
  }

  /**
   * @param {Key} key
   * @param {number} node
   */
  add(key, node) {
    let sum = this.sums.get(key);
    if (!sum) this.sums.set(key, (sum = { cost: 0, countedUntil: 0 }));
    if (node < sum.countedUntil) return;
    sum.cost += this.totals[node];
    sum.countedUntil = this.tree.end[node];
  }
}

/**
 * Remembers what `derive` makes of each object.
 * @template {object} Source
 * @template Result
 * @param {(source: Source) => Result} derive
 * @returns {(source: Source) => Result}
 */
export function remembered(derive) {
  /** @type {WeakMap<Source, Result>} */
  const results = new WeakMap();
  return (source) => {
    if (!results.has(source)) results.set(source, derive(source));
    return /** @type {Result} */ (results.get(source));
  };
}

export const treeOf = remembered((/** @type {{ rise: number[] }} */ { rise }) => new Tree(rise));
