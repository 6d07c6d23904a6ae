// The timeline's slices, and each stack's part in a stretch of it, as formats/profile/placement.h
// has it. Times are grains from the timeline's start.
import { report } from './stacks.js';

/**
 * @param {PackedPlacement[]} parts Each one's slices follow those of the one before.
 * @param {number} stackCount
 * @returns {Placement}
 */
function unpack(parts, stackCount) {
  /** @type {number[][]} */
  const lists = parts.map((part) => JSON.parse(`[${part.slices}]`));
  const count = lists.reduce((sum, list) => sum + list.length / 3, 0);
  const placement = {
    stacks: new Uint32Array(count),
    starts: new Float64Array(count),
    ends: new Float64Array(count),
    isCoarse: new Uint8Array(count),
    lengths: new Float64Array(stackCount),
    followers: parts.flatMap((part) => part.followers),
    firsts: [0],
  };
  let slice = 0;
  for (const numbers of lists) {
    for (let at = 0, end = 0; at < numbers.length; at += 3, slice++) {
      const stack = numbers[at];
      const start = end + numbers[at + 1];
      end = start + Math.floor(numbers[at + 2] / 2);
      placement.stacks[slice] = stack;
      placement.starts[slice] = start;
      placement.ends[slice] = Math.max(Math.min(end, WHOLE), start + 1e-3);
      placement.isCoarse[slice] = numbers[at + 2] % 2;
      placement.lengths[stack] += placement.ends[slice] - start;
    }
    placement.firsts.push(slice);
  }
  return placement;
}

const { timeline } = report;
/** The timeline's length. */
export const WHOLE = timeline ? timeline.lengthNs / timeline.grainNs : 0;

export const slices = unpack(
  timeline ? [timeline.placement, ...timeline.layers] : [],
  report.stacks.threads.length,
);
export const baseSlices = timeline?.base
  ? unpack([timeline.base.placement], timeline.base.threads.length)
  : slices;

/**
 * @param {Placement} placement
 * @param {number} time
 */
function sharesBefore({ stacks, starts, ends, lengths, followers }, time) {
  const shares = new Float64Array(lengths.length);
  if (time <= 0 || time >= WHOLE) return shares.fill(Number(time > 0));
  for (let slice = 0; slice < stacks.length; slice++) {
    if (starts[slice] < time) shares[stacks[slice]] += Math.min(time, ends[slice]) - starts[slice];
  }
  lengths.forEach((length, stack) => (shares[stack] /= length || 1));
  for (let at = 0; at < followers.length; at += 4) {
    const [stack, guide, start, end] = followers.slice(at, at + 4);
    const within = guide < 0 ? (time - start) / (end - start) : shares[guide];
    shares[stack] = time <= start ? 0 : time >= end ? 1 : within;
  }
  return shares;
}

/**
 * @param {Placement} placement
 * @param {number[][]} values For each metric, by stack.
 * @param {Stretch | null} stretch
 * @returns {Float64Array[]}
 */
export function valuesIn(placement, values, stretch) {
  if (!stretch) return values.map((list) => Float64Array.from(list));
  const [from, to] = stretch.map((time) => sharesBefore(placement, time));
  return values.map((list) =>
    new Float64Array(list.length).map(
      (_, stack) => Math.round(list[stack] * to[stack]) - Math.round(list[stack] * from[stack]),
    ),
  );
}

/**
 * How many observations each one that a coarse timeline has kept stands for; at least 1.
 * @param {Stretch | null} stretch
 */
export function thinningIn(stretch) {
  if (!stretch || !timeline?.stepNs) return 1;
  const step = timeline.stepNs / timeline.grainNs;
  const { starts, ends, isCoarse, firsts } = baseSlices;
  let time = 0;
  let spacings = 0;
  for (let slice = 0; slice < firsts[1]; slice++) {
    const length = Math.min(ends[slice], stretch[1]) - Math.max(starts[slice], stretch[0]);
    if (length <= 0 || (!isCoarse[slice] && length >= step)) continue;
    time += length;
    if (isCoarse[slice]) spacings += length * Math.min(length, step);
  }
  return Math.max(1, ((spacings / (time || 1)) * timeline.grainNs) / timeline.periodNs);
}

/**
 * From the start of the recording.
 * @param {number} time
 */
export function secondsAt(time) {
  return timeline ? (timeline.offsetNs + time * timeline.grainNs) / 1e9 : 0;
}

/**
 * What --between takes. A service's recording has no lasting start, so it goes by the clock.
 * @param {Stretch} stretch
 */
export function betweenText(stretch) {
  if (!timeline) return '';
  const { unixMs, grainNs } = timeline;
  /** @param {number} time */
  const text = (time) =>
    unixMs
      ? new Date(unixMs + Math.round((time * grainNs) / 1e6)).toISOString()
      : String(Number(secondsAt(time).toFixed(6)));
  return stretch.map(text).join(',');
}

/**
 * The reverse. Null unless some of it lies in the timeline.
 * @param {string} text
 * @returns {Stretch | null}
 */
export function stretchFromText(text) {
  const parts = text.split(',');
  if (!timeline || parts.length !== 2) return null;
  const { unixMs, grainNs, offsetNs } = timeline;
  const [from, to] = parts.map((part, index) => {
    if (!part.trim()) return index * WHOLE;
    const seconds = Number(part);
    if (!Number.isNaN(seconds)) return Math.round(seconds * 1e9 - offsetNs) / grainNs;
    return unixMs ? ((Date.parse(part) - unixMs) * 1e6) / grainNs : NaN;
  });
  const [start, end] = [Math.max(from, 0), Math.min(to, WHOLE)];
  return start < end ? [start, end] : null;
}
