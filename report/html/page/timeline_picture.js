// Paints the timeline: an axis, all threads together, and the lanes that are in sight.
import { report } from './stacks.js';
import { secondsAt, slices } from './stretch.js';
import { pathByLane } from './waits.js';

export const LANE_HEIGHT = 18;
export const AXIS_HEIGHT = 18;
export const SUM_HEIGHT = 34;
const PATH_HEIGHT = 3;
const COLUMN_WIDTH = 4;
const TICK_DISTANCE = 90;
const CLOCK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400];
/** From the bottom up. Each activity comes twice: in the selected site, and elsewhere. */
const COLOURS = ['--hot', '--warm', '--queued-deep', '--queued', '--cool-deep', '--cool'];
const BUSY_KINDS = 4;

/**
 * @typedef {object} Scene
 * @property {TimelineData} timeline
 * @property {Stretch} sight
 * @property {Stretch | null} stretch
 * @property {number} labelWidth
 * @property {number} width Without the labels.
 * @property {Uint8Array} kinds By stack, its place in COLOURS.
 * @property {(lane: Lane) => boolean} counts Whether the choice of threads has it.
 */

/**
 * The first of a lane's slices that ends after the time.
 * @param {Lane} lane
 * @param {number} time
 */
export function sliceAfter({ first, end }, time) {
  while (first < end) {
    const middle = (first + end) >>> 1;
    if (slices.ends[middle] <= time) first = middle + 1;
    else end = middle;
  }
  return first;
}

/**
 * @param {Scene} scene
 * @param {number} time
 */
export function xOf({ sight, labelWidth, width }, time) {
  return labelWidth + ((time - sight[0]) / (sight[1] - sight[0])) * width;
}

/**
 * For each column and kind, how many of these threads were of that kind on average.
 * @param {Scene} scene
 * @param {Lane[]} lanes
 * @param {number} columns
 */
export function measure({ sight: [from, to], kinds }, lanes, columns) {
  const sums = new Float32Array((columns + 1) * COLOURS.length);
  const scale = columns / (to - from);
  const { starts, ends, stacks } = slices;
  for (const lane of lanes) {
    for (let slice = sliceAfter(lane, from); slice < lane.end && starts[slice] < to; slice++) {
      const kind = kinds[stacks[slice]];
      const right = (Math.min(ends[slice], to) - from) * scale;
      for (let x = Math.max(starts[slice] - from, 0) * scale; x < right; ) {
        const column = Math.floor(x);
        const next = Math.min(column + 1, right);
        sums[column * COLOURS.length + kind] += next - x;
        x = next;
      }
    }
  }
  return sums;
}

/**
 * Wide enough to even out single samples, unless each of those is wide itself.
 * @param {Scene} scene
 */
export function columnCount({ timeline, sight, width }) {
  const periods = ((sight[1] - sight[0]) * timeline.grainNs) / timeline.periodNs;
  return Math.ceil(periods * COLUMN_WIDTH < width ? width : width / COLUMN_WIDTH);
}

class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   * @param {number} height
   */
  constructor(canvas, scene, height) {
    const width = scene.labelWidth + scene.width;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = canvas.getContext('2d');
    if (!pen) throw new Error('this browser cannot draw');
    this.pen = pen;
    this.scene = scene;
    this.height = height;
    this.style = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = this.style.font;
    pen.textBaseline = 'middle';
  }

  /** @param {string} name */
  use(name) {
    this.pen.fillStyle = this.style.getPropertyValue(name);
  }

  /**
   * @param {Float32Array} sums
   * @param {number} kindCount
   * @param {number} bottom
   * @param {number} unit The height of one thread.
   */
  columns(sums, kindCount, bottom, unit) {
    const count = sums.length / COLOURS.length - 1;
    const { labelWidth, width } = this.scene;
    /** @param {number} column */
    const edge = (column) =>
      labelWidth + Math.round(((column * width) / count) * devicePixelRatio) / devicePixelRatio;
    const below = new Float32Array(count);
    for (let kind = 0; kind < kindCount; kind++) {
      this.use(COLOURS[kind]);
      for (let column = 0; column < count; column++) {
        const height = sums[column * COLOURS.length + kind] * unit;
        below[column] += height;
        if (height > 0.01) {
          const left = edge(column);
          this.pen.fillRect(left, bottom - below[column], edge(column + 1) - left, height);
        }
      }
    }
  }

  /**
   * @param {string} text
   * @param {number} y
   * @param {string} colour
   */
  label(text, y, colour) {
    const room = this.scene.labelWidth - 10;
    // The end has the thread's number.
    const end = / \(\d+\)$/.exec(text)?.[0] ?? '';
    let name = text.slice(0, text.length - end.length).slice(0, 64);
    while (name.length > 1 && this.pen.measureText(name + end).width > room) {
      name = `${name.slice(0, -2)}…`;
    }
    this.use(colour);
    this.pen.fillText(name + end, 2, y, room);
  }

  /**
   * @param {Stretch[]} parts
   * @param {number} top
   */
  path(parts, top) {
    const { scene, pen } = this;
    this.use('--text');
    for (const [start, end] of parts) {
      if (end < scene.sight[0] || start > scene.sight[1]) continue;
      const left = Math.max(xOf(scene, start), scene.labelWidth);
      pen.fillRect(left, top, xOf(scene, end) - left, PATH_HEIGHT);
    }
  }

  /** @param {number} top Below this, it veils what is not chosen. */
  stretch(top) {
    const { scene, pen, height } = this;
    if (!scene.stretch) return;
    const [first, last] = [scene.labelWidth, scene.labelWidth + scene.width];
    const [left, right] = scene.stretch.map((time) => xOf(scene, time));
    this.use('--pane');
    pen.globalAlpha = 0.55;
    pen.fillRect(first, top, Math.max(Math.min(left, last) - first, 0), height);
    pen.fillRect(Math.max(right, first), top, last, height);
    pen.globalAlpha = 1;
    this.use('--accent');
    for (const x of [left, right]) if (x >= first) pen.fillRect(Math.round(x) - 1, 0, 1.5, height);
  }
}

/**
 * @param {TimelineData} timeline
 * @param {number} time
 * @param {number} precision In seconds.
 */
export function timeText(timeline, time, precision) {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(precision) - 1e-9), 0), 6);
  if (!timeline.unixMs) return `${secondsAt(time).toFixed(digits)} s`;
  const text = new Date(
    timeline.unixMs + Math.round((time * timeline.grainNs) / 1e6),
  ).toISOString();
  if (precision >= 3600) return text.slice(5, 16).replace('T', ' ');
  return text.slice(11, digits ? 20 + Math.min(digits, 3) : 19);
}

/** @param {Painter} painter */
function paintAxis(painter) {
  const { scene, pen } = painter;
  const { timeline, sight, width } = scene;
  const grain = timeline.grainNs / 1e9;
  const least = ((sight[1] - sight[0]) * grain * TICK_DISTANCE) / width;
  const power = 10 ** Math.floor(Math.log10(least));
  const round = [1, 2, 5, 10].map((factor) => factor * power).find((it) => it >= least) ?? least;
  const byClock = CLOCK_STEPS.find((it) => it >= least) ?? 86400 * Math.ceil(least / 86400);
  const step = timeline.unixMs && least > 0.5 ? byClock : round;
  const zero = timeline.unixMs ? timeline.unixMs / 1000 : secondsAt(0);
  const first = Math.ceil((zero + sight[0] * grain) / step - 1e-6);
  for (let tick = first; tick <= first + width / TICK_DISTANCE; tick++) {
    const time = (tick * step - zero) / grain;
    const x = Math.round(xOf(scene, time));
    const text = timeText(timeline, time, step);
    painter.use('--edge');
    pen.fillRect(x, 3, 1, painter.height);
    painter.use('--quiet');
    if (x + 4 + pen.measureText(text).width < scene.labelWidth + width)
      pen.fillText(text, x + 4, 9);
  }
  if (timeline.unixMs) painter.label('UTC', 9, '--quiet');
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Float32Array | null} sums Of all the lanes that count; null where there is only one.
 */
export function paintHead(canvas, scene, sums) {
  const painter = new Painter(canvas, scene, AXIS_HEIGHT + (sums ? SUM_HEIGHT : 0));
  paintAxis(painter);
  if (sums) {
    let peak = 1;
    for (let at = 0; at < sums.length; at += COLOURS.length) {
      peak = Math.max(peak, sums[at] + sums[at + 1] + sums[at + 2] + sums[at + 3]);
    }
    painter.columns(sums, BUSY_KINDS, painter.height - 3, (SUM_HEIGHT - 5) / peak);
    const text = `Busy threads, up to ${Math.round(peak)}`;
    painter.label(text, AXIS_HEIGHT + SUM_HEIGHT / 2, '--quiet');
  }
  painter.stretch(AXIS_HEIGHT);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {{top: number, height: number, laneHeight: number}} window
 */
export function paintLanes(canvas, scene, { top, height, laneHeight }) {
  const painter = new Painter(canvas, scene, height);
  const { lanes, episodes } = scene.timeline;
  const last = Math.min(lanes.length, (top + height) / laneHeight);
  for (let index = Math.floor(top / laneHeight); index < last; index++) {
    const y = index * laneHeight - top;
    painter.pen.globalAlpha = scene.counts(lanes[index]) ? 1 : 0.4;
    painter.label(lanes[index].label, y + laneHeight / 2 + 1, '--text');
    const sums = measure(scene, [lanes[index]], columnCount(scene));
    painter.columns(sums, COLOURS.length, y + laneHeight - 1, laneHeight - 5);
    painter.path(pathByLane[index] ?? [], y + laneHeight - 1 - PATH_HEIGHT);
    painter.use('--match');
    for (const { lane, start, end, isPhase } of episodes) {
      if (lane !== index || isPhase || end < scene.sight[0]) continue;
      const left = Math.max(xOf(scene, start), scene.labelWidth);
      painter.pen.fillRect(left, y + 1, Math.max(xOf(scene, end) - left, 3), 2);
    }
  }
  painter.pen.globalAlpha = 1;
  painter.stretch(0);
}

/**
 * @param {TimelineData} timeline
 * @param {(stack: number) => boolean} isSelected
 */
export function kindsOf({ states, stateOf }, isSelected) {
  return new Uint8Array(report.stacks.threads.length).map(
    (_, stack) => 2 * states[stateOf[stack]].activity + Number(!isSelected(stack)),
  );
}
