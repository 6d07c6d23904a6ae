// The tree of functions behind the flame graph and the tree view. It grows only where someone
// looks, which keeps a large profile quick.
import { firstOldStack, stacks } from './stacks.js';
import { heaviestFirst } from './totals.js';

export class CallNode {
  total = 0;
  self = 0;
  old = 0;
  calls = 0;
  oldCalls = 0;
  /** Like `total`, but negative values, which some profiles hold, add to it. */
  size = 0;
  /** @type {CallNode[] | undefined} */
  #children;

  /**
   * @param {{subset: Subset, isInverted: boolean}} tree
   * @param {CallNode | null} parent
   * @param {number} fn -1 for the root.
   * @param {Uint32Array} members The stacks that pass through. Children share and reorder it.
   */
  constructor(tree, parent, fn, members) {
    this.tree = tree;
    this.parent = parent;
    this.fn = fn;
    this.members = members;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    const { weights, calls } = tree.subset;
    for (const stack of members) {
      const leafDepth = tree.isInverted ? 1 : stacks.starts[stack + 1] - stacks.starts[stack];
      // Upside down, every node is about the leaf's time, and so about the leaf's calls.
      if (calls && (tree.isInverted || this.depth === leafDepth)) {
        this[stack < firstOldStack ? 'calls' : 'oldCalls'] += calls[stack];
      }
      if (stack >= firstOldStack) {
        this.old += weights[stack];
        continue;
      }
      this.total += weights[stack];
      this.size += Math.abs(weights[stack]);
      if (this.depth === leafDepth) this.self += weights[stack];
    }
  }

  /**
   * Where a stack's frame for a depth of the tree is in `stacks`, or -1 past its end.
   * @param {number} stack
   * @param {number} depth
   */
  #position(stack, depth) {
    const start = stacks.starts[stack];
    const end = stacks.starts[stack + 1];
    if (depth > end - start) return -1;
    return this.tree.isInverted ? end - depth : start + depth - 1;
  }

  /** Heaviest first. */
  get children() {
    return (this.#children ??= this.#split());
  }

  #split() {
    /** @type {Map<number, number[]>} */
    const groups = new Map();
    for (const stack of this.members) {
      const at = this.#position(stack, this.depth + 1);
      const fn = at < 0 ? -1 : stacks.functions[at];
      const group = groups.get(fn);
      if (group) group.push(stack);
      else groups.set(fn, [stack]);
    }
    const children = [];
    let end = 0;
    for (const [fn, group] of groups) {
      const members = this.members.subarray(end, (end += group.length));
      members.set(group);
      if (fn >= 0) children.push(new CallNode(this.tree, this, fn, members));
    }
    return children.sort((a, b) => heaviestFirst(a, b) || a.fn - b.fn);
  }

  /**
   * The weight of each frame, that is each line, which this node stands for.
   * @returns {Map<number, number>}
   */
  weightByFrame() {
    const weights = new Map();
    for (const stack of this.parent ? this.members : []) {
      if (stack >= firstOldStack) continue;
      const frame = stacks.frames[this.#position(stack, this.depth)];
      weights.set(frame, (weights.get(frame) ?? 0) + this.tree.subset.weights[stack]);
    }
    return weights;
  }

  /**
   * The node of a function on the path that brings it the most weight.
   * @param {number} fn
   */
  find(fn) {
    const { weights } = this.tree.subset;
    const { starts, functions } = stacks;
    const held = new Float64Array(weights.length);
    for (const stack of this.members) {
      for (let at = starts[stack]; at < starts[stack + 1]; at++) {
        if (functions[at] === fn) held[stack] = Math.abs(weights[stack]);
      }
    }
    /** @param {CallNode} node */
    const heldIn = (node) => {
      let sum = 0;
      for (const stack of node.members) sum += held[stack];
      return sum;
    };

    /** @type {CallNode | undefined} */
    let node = heldIn(this) ? this : undefined;
    while (node && node.fn !== fn) node = largest(node.children, heldIn);
    return node;
  }

  /** From the root to this node. */
  path() {
    const path = [];
    for (let node = /** @type {CallNode | null} */ (this); node; node = node.parent)
      path.push(node);
    return path.reverse();
  }
}

/**
 * @template Item
 * @param {Iterable<Item>} items
 * @param {(item: Item) => number} sizeOf
 */
export function largest(items, sizeOf) {
  let best;
  let bestSize = -Infinity;
  for (const item of items) {
    const size = sizeOf(item);
    if (size > bestSize) [best, bestSize] = [item, size];
  }
  return best;
}

/**
 * @param {Subset} subset
 * @param {boolean} isInverted
 */
export function makeTree(subset, isInverted) {
  return new CallNode({ subset, isInverted }, null, -1, subset.members.slice());
}
