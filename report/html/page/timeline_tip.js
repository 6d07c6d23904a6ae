// What a thread was doing under the pointer.
import { element } from './dom.js';
import { TIME, amountText } from './format.js';
import { placeText, report, stacks } from './stacks.js';
import { slices } from './stretch.js';
import { sliceAfter, timeText } from './timeline_picture.js';
import { otherSideOf } from './waits.js';

const MOST_FRAMES = 12;
const ACTIVITY_WORDS = ['computing', 'waiting for a CPU', 'blocked in'];

/**
 * Of the slices that one pixel covers, the longest; or -1.
 * @param {Lane} lane
 * @param {Stretch} pixel
 */
export function sliceAt(lane, [from, to]) {
  let [best, most] = [-1, 0];
  for (let at = sliceAfter(lane, from); at < lane.end && slices.starts[at] < to; at++) {
    const length = Math.min(slices.ends[at], to) - Math.max(slices.starts[at], from);
    if (length > most) [best, most] = [at, length];
  }
  return best;
}

/** @param {number} stack */
function frameLines(stack) {
  const frames = [...stacks.frames.subarray(stacks.starts[stack], stacks.starts[stack + 1])];
  const lines = frames.reverse().map((frame) => {
    const fn = report.frames.functions[frame];
    const place = report.frames.places[frame] ?? placeText(fn, report.frames.lines[frame]);
    const name = element('span', 'clipped name', report.functions[fn].brief);
    return element('div', 'frame', name, element('span', 'place', place));
  });
  const excess = lines.length - MOST_FRAMES;
  if (excess > 1) lines.splice(MOST_FRAMES - 4, excess, element('div', 'place', `${excess} more`));
  return lines;
}

/**
 * @param {TimelineData} timeline
 * @param {Lane} lane
 * @param {number} slice
 */
export function describeSlice(timeline, lane, slice) {
  const stack = slices.stacks[slice];
  const { name, activity } = timeline.states[timeline.stateOf[stack]];
  const words = ACTIVITY_WORDS[activity];
  const state = words.endsWith(' in') ? `${words} ${name}` : words;
  const length = amountText((slices.ends[slice] - slices.starts[slice]) * timeline.grainNs, TIME);
  const when = timeText(timeline, slices.starts[slice], timeline.grainNs / 1e9);
  const among = slices.isCoarse[slice] ? ', among other things' : '';
  const other = timeline.lanes[otherSideOf(slice) ?? -1];
  return [
    element('div', '', element('b', '', lane.label), ` at ${when}: ${length} ${state}${among}`),
    ...(other
      ? [element('div', '', 'for ', element('b', '', other.label), '; click to see what that did')]
      : []),
    ...frameLines(stack),
  ];
}
