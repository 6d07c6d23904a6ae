// Who waited for whom, on the timeline: each wait's other side, and the critical path.
import { report } from './stacks.js';
import { slices } from './stretch.js';

const { timeline } = report;

/** @type {Map<number, number>} By slice, the lane. */
const otherSides = new Map();
/** @type {number[]} */
const packed = JSON.parse(`[${timeline?.otherSides ?? ''}]`);
for (let at = 0, slice = 0; at < packed.length; at += 2) {
  otherSides.set((slice += packed[at]), packed[at + 1]);
}

/**
 * The number of the lane that a slice waited for, if that is known.
 * @param {number} slice
 */
export function otherSideOf(slice) {
  return otherSides.get(slice);
}

/** @returns {Stretch[][]} By lane, the stretches in which the path ran through it. */
function findPath() {
  const layer = timeline?.layers.findIndex(({ isPath }) => isPath) ?? -1;
  if (!timeline || layer < 0) return [];
  /** @type {Stretch[][]} */
  const byLane = timeline.lanes.map(() => []);
  const laneOf = new Map(timeline.lanes.flatMap((it, lane) => it.threads.map((id) => [id, lane])));
  for (let slice = slices.firsts[layer + 1]; slice < slices.firsts[layer + 2]; slice++) {
    const parts = byLane[laneOf.get(report.stacks.threads[slices.stacks[slice]]) ?? -1];
    const last = parts?.at(-1);
    if (last && last[1] >= slices.starts[slice]) last[1] = slices.ends[slice];
    else parts?.push([slices.starts[slice], slices.ends[slice]]);
  }
  return byLane;
}

export const pathByLane = findPath();
