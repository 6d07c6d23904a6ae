// Sums over a subset's stacks. Each counts a stack once, however often something recurs in it.
import { firstOldStack, report, stacks, wholeOf } from './stacks.js';

/**
 * Adds up the stacks by a key that each frame of some functions is given.
 * @param {Subset} subset
 * @param {(fn: number) => boolean} isWanted
 * @param {(at: number, root: number, leaf: number) => number} keyAt Takes positions in `stacks`.
 *   A negative key leaves the frame out.
 * @param {number} [callLevel] How far above its leaf the frame is that gets a stack's calls.
 */
function sumByKey(subset, isWanted, keyAt, callLevel = 0) {
  const { starts, functions } = stacks;
  const wanted = new Uint8Array(report.functions.length).map((_, fn) => Number(isWanted(fn)));
  /** @type {Map<number, Required<Sum> & {lastStack: number}>} */
  const sums = new Map();
  for (const stack of subset.members) {
    const root = starts[stack];
    const leaf = starts[stack + 1] - 1;
    const weight = subset.weights[stack];
    for (let at = leaf; at >= root; at--) {
      const key = wanted[functions[at]] ? keyAt(at, root, leaf) : -1;
      if (key < 0) continue;
      let sum = sums.get(key);
      if (!sum)
        sums.set(key, (sum = { total: 0, self: 0, old: 0, calls: 0, oldCalls: 0, lastStack: -1 }));
      if (subset.calls && at === leaf - callLevel)
        sum[stack < firstOldStack ? 'calls' : 'oldCalls'] += subset.calls[stack];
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
 * @param {Subset} subset
 * @returns {(Place & Sum)[]}
 */
export function functionTotals(subset) {
  const sums = sumByKey(
    subset,
    () => true,
    (at) => stacks.functions[at],
  );
  return Array.from(sums, ([fn, sum]) => ({ fn, line: 0, ...sum })).sort(heaviestFirst);
}

/**
 * By line, for the new profile of a diff: the old one's lines are numbered differently.
 * @param {Subset} subset
 * @param {(fn: number) => boolean} isWanted
 */
export function lineTotals(subset, isWanted) {
  const { functions, lines } = report.frames;
  const wholes = new Set(functions.filter(isWanted).map(wholeOf));
  /** @param {number} fn */
  const holdsWanted = (fn) => wholes.has(fn);
  const end = stacks.starts[firstOldStack];
  /** @param {number} at */
  const lineAt = (at) =>
    at < end && isWanted(functions[stacks.frames[at]]) ? lines[stacks.frames[at]] : -1;
  const sums = sumByKey(subset, holdsWanted, lineAt);
  // A line on which no function starts stands for the calls that it makes.
  const callers = subset.calls && sumByKey(subset, holdsWanted, lineAt, 1);
  for (const [line, sum] of sums) sum.calls ||= callers?.get(line)?.calls ?? 0;
  return sums;
}

/**
 * An exact profile may not know the lines in the outer levels of a recursion. Those would only
 * repeat the rows that have its calls.
 * @param {(Place & Sum)[]} rows
 */
function withoutOuterLevels(rows) {
  const counted = new Set(rows.filter((row) => row.calls).map((row) => row.fn));
  return rows.filter((row) => row.line || row.calls || !counted.has(row.fn));
}

/**
 * Who calls `fn` from which line, and whom it calls from which of its own. A diff leaves the
 * lines out.
 * @param {Subset} subset
 * @param {number} fn
 */
export function callTotals(subset, fn) {
  const { functions, frames } = stacks;
  const count = report.functions.length;
  /** @param {number} at */
  const lineAt = (at) => (report.isDiff ? 0 : report.frames.lines[frames[at]]);
  /**
   * @param {Map<number, Sum>} sums
   * @returns {(Place & Sum)[]}
   */
  const rowsOf = (sums) =>
    withoutOuterLevels(
      Array.from(sums, ([key, sum]) => ({
        fn: key % count,
        line: Math.floor(key / count),
        ...sum,
      })),
    ).sort(heaviestFirst);

  /** @param {number} other */
  const isIt = (other) => other === wholeOf(fn);
  const callers = sumByKey(subset, isIt, (at, root) =>
    at > root ? lineAt(at - 1) * count + report.frames.functions[frames[at - 1]] : -1,
  );
  const callees = sumByKey(
    subset,
    isIt,
    (at, _root, leaf) => (at < leaf ? lineAt(at) * count + functions[at + 1] : -1),
    1,
  );
  return { callers: rowsOf(callers), callees: rowsOf(callees) };
}

/**
 * @param {Subset} subset
 * @param {number} fn
 * @returns {Sum}
 */
export function functionTotal(subset, fn) {
  const sums = sumByKey(
    subset,
    (other) => other === wholeOf(fn),
    () => 0,
  );
  return sums.get(0) ?? { total: 0, self: 0, old: 0, calls: 0 };
}
