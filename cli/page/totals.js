// Sums over a scene's stacks. Each counts a stack once, however often something recurs in it.
import { firstOldStack, report, stacks } from './stacks.js';

/**
 * Adds up the stacks by a key that each frame is given.
 * @param {Scene} scene
 * @param {(at: number, root: number, leaf: number) => number} keyAt Takes positions in `stacks`.
 *   A negative key leaves the frame out.
 */
function sumByKey(scene, keyAt) {
  /** @type {Map<number, Sum & {lastStack: number}>} */
  const sums = new Map();
  for (const stack of scene.members) {
    const root = stacks.starts[stack];
    const leaf = stacks.starts[stack + 1] - 1;
    const weight = scene.weights[stack];
    for (let at = leaf; at >= root; at--) {
      const key = keyAt(at, root, leaf);
      if (key < 0) continue;
      let sum = sums.get(key);
      if (!sum) sums.set(key, (sum = { total: 0, self: 0, old: 0, lastStack: -1 }));
      if (sum.lastStack === stack) continue;
      sum.lastStack = stack;
      if (stack >= firstOldStack) {
        sum.old += weight;
      } else {
        sum.total += weight;
        if (at === leaf) sum.self += weight;
      }
    }
  }
  return sums;
}

/**
 * @param {Sum} a
 * @param {Sum} b
 */
export function heaviestFirst(a, b) {
  return b.total - a.total || b.old - a.old || b.self - a.self;
}

/**
 * @param {Scene} scene
 * @returns {(Place & Sum)[]}
 */
export function functionTotals(scene) {
  const sums = sumByKey(scene, (at) => stacks.functions[at]);
  return Array.from(sums, ([fn, sum]) => ({ fn, line: 0, ...sum })).sort(heaviestFirst);
}

/**
 * By line, for the new profile of a diff: the old one's lines are numbered differently.
 * @param {Scene} scene
 * @param {(fn: number) => boolean} isWanted
 */
export function lineTotals(scene, isWanted) {
  const { functions, lines } = report.frames;
  const keys = functions.map((fn, frame) => (isWanted(fn) ? lines[frame] : -1));
  const end = stacks.starts[firstOldStack];
  return sumByKey(scene, (at) => (at < end ? keys[stacks.frames[at]] : -1));
}

/**
 * Who calls `fn` from which line, and whom it calls from which of its own. A diff leaves the
 * lines out.
 * @param {Scene} scene
 * @param {number} fn
 */
export function callTotals(scene, fn) {
  const { functions, frames } = stacks;
  const count = report.functions.length;
  /** @param {number} at */
  const lineAt = (at) => (report.isDiff ? 0 : report.frames.lines[frames[at]]);
  /**
   * @param {Map<number, Sum>} sums
   * @returns {(Place & Sum)[]}
   */
  const rowsOf = (sums) =>
    Array.from(sums, ([key, sum]) => ({
      fn: key % count,
      line: Math.floor(key / count),
      ...sum,
    })).sort(heaviestFirst);

  const callers = sumByKey(scene, (at, root) =>
    functions[at] === fn && at > root ? lineAt(at - 1) * count + functions[at - 1] : -1,
  );
  const callees = sumByKey(scene, (at, _root, leaf) =>
    functions[at] === fn && at < leaf ? lineAt(at) * count + functions[at + 1] : -1,
  );
  return { callers: rowsOf(callers), callees: rowsOf(callees) };
}

/**
 * @param {Scene} scene
 * @param {number} fn
 * @returns {Sum}
 */
export function functionTotal(scene, fn) {
  const sums = sumByKey(scene, (at) => (stacks.functions[at] === fn ? 0 : -1));
  return sums.get(0) ?? { total: 0, self: 0, old: 0 };
}
