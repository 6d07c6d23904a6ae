// The timeline's answers to pointer and keyboard. A choice of stretch goes to every other pane.
import { byId, element } from './dom.js';
import { TIME, amountText } from './format.js';
import { metricNames, report, stacks, wholeOf } from './stacks.js';
import { follow, onChange, state, subset, update } from './state.js';
import { WHOLE, betweenText, slices } from './stretch.js';
import {
  LANE_HEIGHT,
  columnCount,
  kindsOf,
  measure,
  paintHead,
  paintLanes,
  timeText,
  xOf,
} from './timeline_picture.js';
import { describeSlice, sliceAt } from './timeline_tip.js';
import { placeTip } from './tip.js';
import { otherSideOf, pathByLane } from './waits.js';
/** @import { Scene } from './timeline_picture.js' */

const LEAST_DRAG = 3;
const GRIP = 4; // So near an end of the stretch, a drag moves that end.
const STEPS_IN_SIGHT = 20;
const LEAST_SIGHT = 8;

export class TimelineView {
  #host = byId('timeline', HTMLElement);
  #scroller = byId('timeline-lanes', HTMLElement);
  #head = byId('timeline-head', HTMLCanvasElement);
  #canvas = byId('timeline-canvas', HTMLCanvasElement);
  #tip = byId('timeline-tip', HTMLElement);
  #picker = byId('episodes', HTMLSelectElement);
  /** @type {Scene} */
  #scene;
  #laneHeight;
  /** @type {Float32Array | null} */
  #sums = null;
  /** @type {{anchor: number, x: number, hasMoved: boolean} | null} */
  #drag = null;

  /** @param {TimelineData} timeline */
  constructor(timeline) {
    this.#scene = {
      timeline,
      sight: [0, WHOLE],
      stretch: null,
      labelWidth: 0,
      width: 0,
      kinds: new Uint8Array(),
      counts: () => true,
    };
    this.#laneHeight = timeline.lanes.length === 1 ? 2 * LANE_HEIGHT : LANE_HEIGHT;
    byId('timeline-extent', HTMLElement).style.height =
      `${timeline.lanes.length * this.#laneHeight}px`;
    byId('timeline-pane', HTMLElement).hidden = false;
    byId('path-legend', HTMLElement).hidden = !pathByLane.length;
    this.#connectPointer();
    this.#connectTools();
    this.#host.addEventListener('keydown', (event) => this.#press(event));
    this.#scroller.addEventListener('scroll', () => this.#paintLanes());
    new ResizeObserver(() => this.paint()).observe(this.#scroller);
    onChange((change) => {
      if (change.subset || change.selection) this.#follow();
    });
  }

  #connectPointer() {
    for (const canvas of [this.#head, this.#canvas]) {
      canvas.addEventListener('pointerdown', (event) => this.#grab(event));
      canvas.addEventListener('pointermove', (event) => this.#move(event));
      canvas.addEventListener('pointerup', (event) => this.#release(event));
      canvas.addEventListener('pointercancel', () => this.#follow());
      canvas.addEventListener('pointerleave', () => (this.#tip.hidden = true));
      canvas.addEventListener('wheel', (event) => this.#turn(event), { passive: false });
    }
  }

  #connectTools() {
    const { episodes, grainNs } = this.#scene.timeline;
    this.#picker.hidden = !episodes.length;
    this.#picker.add(new Option(`What stands out (${episodes.length})`));
    for (const { start, end, what, place } of episodes) {
      this.#picker.add(
        new Option(`${amountText((end - start) * grainNs, TIME)} ${what}: ${place}`),
      );
    }
    this.#picker.addEventListener('change', () => this.#open(this.#picker.selectedIndex - 1));
    byId('timeline-zoom', HTMLElement).addEventListener('click', () => this.#zoomToStretch());
    byId('timeline-reset', HTMLElement).addEventListener('click', () => {
      this.#reset();
      this.#host.focus();
    });
  }

  #follow() {
    const { functions, lines } = report.frames;
    const isWanted = functions.map(
      (fn, frame) =>
        wholeOf(fn) === wholeOf(state.fn) && (!state.line || lines[frame] === state.line),
    );
    const threads = subset.view.threads && new Set(subset.view.threads);
    this.#drag = null;
    this.#scene.stretch = state.stretch;
    this.#scene.counts = (lane) => !threads || lane.threads.some((it) => threads.has(it));
    this.#scene.kinds = kindsOf(this.#scene.timeline, (stack) => {
      let at = stacks.starts[stack];
      while (at < stacks.starts[stack + 1] && !isWanted[stacks.frames[at]]) at++;
      return at < stacks.starts[stack + 1];
    });
    const [from, to] = state.stretch ?? [NaN, NaN];
    const { episodes } = this.#scene.timeline;
    /** @param {Episode | undefined} it */
    const isChosen = (it) => it && Math.abs(it.start - from) < 1 && Math.abs(it.end - to) < 1;
    if (!isChosen(episodes[this.#picker.selectedIndex - 1])) {
      this.#picker.selectedIndex = 1 + episodes.findIndex(isChosen);
    }
    this.paint();
  }

  paint() {
    const scene = this.#scene;
    const whole = this.#scroller.clientWidth;
    scene.labelWidth = Math.min(170, Math.floor(whole / 4));
    scene.width = whole - scene.labelWidth;
    const { lanes } = scene.timeline;
    if (scene.width <= 0 || !scene.kinds.length) return;
    this.#sums =
      lanes.length > 1 ? measure(scene, lanes.filter(scene.counts), columnCount(scene)) : null;
    this.#paintStretch();
  }

  #paintLanes() {
    const { scrollTop: top, clientHeight: height } = this.#scroller;
    paintLanes(this.#canvas, this.#scene, { top, height, laneHeight: this.#laneHeight });
  }

  #paintStretch() {
    const { timeline, stretch, sight } = this.#scene;
    paintHead(this.#head, this.#scene, this.#sums);
    this.#paintLanes();
    const status = byId('timeline-status', HTMLElement);
    if (stretch) {
      const [from, to] = stretch.map((time) => timeText(timeline, time, timeline.grainNs / 1e9));
      const length = amountText((stretch[1] - stretch[0]) * timeline.grainNs, TIME);
      status.replaceChildren(element('b', '', length), `, from ${from} to ${to}`);
    } else {
      status.replaceChildren('Drag to choose a stretch');
    }
    status.title = stretch ? `--between ${betweenText(stretch)}` : '';
    byId('timeline-zoom', HTMLButtonElement).disabled = !stretch;
    byId('timeline-reset', HTMLButtonElement).disabled = !stretch && sight[1] - sight[0] >= WHOLE;
  }

  /** @param {number} x */
  #timeAt(x) {
    const { sight, labelWidth, width } = this.#scene;
    const share = Math.min(Math.max((x - labelWidth) / width, 0), 1);
    return sight[0] + share * (sight[1] - sight[0]);
  }

  /** @param {MouseEvent} event */
  #laneAt(event) {
    const index = Math.floor((event.offsetY + this.#scroller.scrollTop) / this.#laneHeight);
    return event.target === this.#canvas ? this.#scene.timeline.lanes[index] : undefined;
  }

  /** @param {MouseEvent} event */
  #sliceUnder(event) {
    const lane = this.#laneAt(event);
    const x = event.offsetX;
    return lane ? sliceAt(lane, [this.#timeAt(x), this.#timeAt(x + 1)]) : -1;
  }

  /** @param {number} x The end of the stretch that is there, or -1. */
  #endAt(x) {
    const scene = this.#scene;
    return scene.stretch?.findIndex((time) => Math.abs(xOf(scene, time) - x) <= GRIP) ?? -1;
  }

  /** @param {PointerEvent} event */
  #grab(event) {
    const x = event.offsetX;
    if (event.button || x < this.#scene.labelWidth - GRIP) return;
    const anchor = this.#scene.stretch?.[1 - this.#endAt(x)] ?? Math.round(this.#timeAt(x));
    this.#drag = { anchor, x, hasMoved: false };
    if (event.target instanceof Element) event.target.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const drag = this.#drag;
    if (drag) drag.hasMoved ||= Math.abs(event.offsetX - drag.x) >= LEAST_DRAG;
    if (!drag?.hasMoved) {
      this.#hover(event);
      return;
    }
    this.#tip.hidden = true;
    const time = Math.round(this.#timeAt(event.offsetX));
    this.#scene.stretch = within(Math.min(time, drag.anchor), Math.max(time, drag.anchor));
    this.#paintStretch();
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const lane = this.#laneAt(event);
    const isOnLabel = event.offsetX < this.#scene.labelWidth;
    const slice = this.#sliceUnder(event);
    const cursor = isOnLabel
      ? 'pointer'
      : this.#endAt(event.offsetX) < 0
        ? 'crosshair'
        : 'ew-resize';
    this.#head.style.cursor = isOnLabel ? '' : cursor;
    this.#canvas.style.cursor = cursor;
    this.#tip.hidden = !lane || (slice < 0 && !isOnLabel);
    if (!lane || this.#tip.hidden) return;
    this.#tip.replaceChildren(
      ...(isOnLabel
        ? [element('b', '', lane.label), element('div', 'place', lane.command)]
        : describeSlice(this.#scene.timeline, lane, slice)),
    );
    placeTip(this.#tip, event);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const hasMoved = this.#drag?.hasMoved;
    this.#drag = null;
    const lane = this.#laneAt(event);
    if (hasMoved) follow({ stretch: this.#scene.stretch });
    else if (event.button) return;
    else if (event.offsetX >= this.#scene.labelWidth) this.#click(event);
    else if (lane)
      follow({ scope: scopeOf(lane) === state.scope ? 0 : scopeOf(lane), metric: ownTime() });
  }

  /**
   * Goes to the other side of the wait that is there; or chooses the stall or the long slice that
   * is there, or else nothing.
   * @param {MouseEvent} event
   */
  #click(event) {
    const scene = this.#scene;
    const { episodes, lanes } = scene.timeline;
    const x = event.offsetX;
    const episode = episodes.findIndex(
      ({ lane, start, end, isPhase }) =>
        !isPhase &&
        lanes[lane] === this.#laneAt(event) &&
        x >= xOf(scene, start) - 1 &&
        x <= xOf(scene, end) + 2,
    );
    const slice = this.#sliceUnder(event);
    const [start, end] = [slices.starts[slice], slices.ends[slice]];
    const isWide = slice >= 0 && xOf(scene, end) - xOf(scene, start) > 2 * GRIP;
    const other = otherSideOf(slice);
    if (other !== undefined) this.#crossTo(other, [start, end]);
    else if (episode >= 0) this.#open(episode);
    else if (state.stretch) follow({ stretch: null });
    else if (isWide && end - start < WHOLE) follow({ stretch: [start, end] });
  }

  /**
   * @param {number} lane
   * @param {Stretch} stretch
   */
  #crossTo(lane, stretch) {
    this.#scrollTo(lane);
    follow({
      stretch,
      scope: scopeOf(this.#scene.timeline.lanes[lane]),
      metric: ownTime(),
      fn: -1,
    });
  }

  /** @param {number} lane */
  #scrollTo(lane) {
    const top = lane * this.#laneHeight;
    const lowest = top + this.#laneHeight - this.#scroller.clientHeight;
    this.#scroller.scrollTop = Math.min(Math.max(this.#scroller.scrollTop, lowest), top);
  }

  /** @param {number} index Of an episode; or -1 for the whole. */
  #open(index) {
    const { episodes, lanes } = this.#scene.timeline;
    const episode = episodes[index];
    if (!episode) {
      follow({ stretch: null, scope: 0 });
      return;
    }
    this.#scrollTo(episode.lane);
    this.#picker.selectedIndex = index + 1;
    this.#bringIntoSight([episode.start, episode.end]);
    follow({
      stretch: within(episode.start, episode.end),
      scope: scopeOf(lanes[episode.lane]),
      metric: ownTime(),
      fn: -1,
    });
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  #look(from, length) {
    length = Math.min(Math.max(length, LEAST_SIGHT), WHOLE);
    from = Math.min(Math.max(from, 0), WHOLE - length);
    this.#scene.sight = [from, from + length];
    this.paint();
  }

  /** @param {Stretch} stretch */
  #bringIntoSight([start, end]) {
    const [from, to] = this.#scene.sight;
    if (start < from || end > to) this.#look((start + end - (to - from)) / 2, to - from);
  }

  #zoomToStretch() {
    const [start, end] = state.stretch ?? this.#scene.sight;
    this.#look(start - (end - start) / 8, 1.25 * (end - start));
  }

  /**
   * @param {number} factor
   * @param {number} [time] It stays in place.
   */
  #zoom(factor, time) {
    const [from, to] = this.#scene.sight;
    const [start, end] = state.stretch ?? this.#scene.sight;
    time ??= (start + end) / 2;
    this.#look(time - (time - from) * factor, (to - from) * factor);
  }

  /** @param {WheelEvent} event */
  #turn(event) {
    const [from, to] = this.#scene.sight;
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey) this.#zoom(1.003 ** event.deltaY, this.#timeAt(event.offsetX));
    else if (isSideways)
      this.#look(from + (event.deltaX / this.#scene.width) * (to - from), to - from);
    else return;
    event.preventDefault();
  }

  #reset() {
    this.#look(0, WHOLE);
    if (state.stretch) follow({ stretch: null });
  }

  /**
   * Moves the stretch by its own length, or only its end by a step.
   * @param {number} direction
   * @param {boolean} movesEnd
   */
  #step(direction, movesEnd) {
    const [from, to] = this.#scene.sight;
    const step = Math.max(Math.round((to - from) / STEPS_IN_SIGHT), 1);
    const first = Math.round(direction > 0 ? from : to - step);
    let [start, end] = state.stretch ?? [first, first + step];
    if (state.stretch && movesEnd) {
      end = Math.max(end + direction * step, start + Math.min(step, end - start));
    } else if (state.stretch) {
      const shift = Math.min(Math.max(direction * (end - start), -start), WHOLE - end);
      [start, end] = [start + shift, end + shift];
    }
    this.#bringIntoSight([start, end]);
    update({ stretch: within(start, end) });
  }

  /** @param {number} direction */
  nextEpisode(direction) {
    const count = this.#picker.length;
    if (count > 1) this.#open(((this.#picker.selectedIndex + direction + count) % count) - 1);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const canReset = !byId('timeline-reset', HTMLButtonElement).disabled;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.#step(-1, event.shiftKey),
      ArrowRight: () => this.#step(1, event.shiftKey),
      ArrowUp: () => (this.#scroller.scrollTop -= this.#laneHeight),
      ArrowDown: () => (this.#scroller.scrollTop += this.#laneHeight),
      Enter: () => this.#zoomToStretch(),
      '+': () => this.#zoom(0.5),
      '-': () => this.#zoom(2),
      Escape: canReset ? () => this.#reset() : undefined,
    };
    const { ArrowUp: k, ArrowDown: j, ArrowLeft: h, ArrowRight: l } = actions;
    const others = { h, j, k, l, H: h, L: l, Backspace: actions['-'] };
    const action = Object.assign(actions, others)[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

/**
 * @param {number} start
 * @param {number} end
 * @returns {Stretch | null}
 */
function within(start, end) {
  [start, end] = [Math.max(start, 0), Math.min(end, WHOLE)];
  return start < end ? [start, end] : null;
}

/** The metric for looking at one thread, of whose time a derived one has only a part. */
function ownTime() {
  return report.metrics[state.metric].counts === undefined
    ? state.metric
    : metricNames.indexOf('wall');
}

/** @param {Lane} lane */
function scopeOf(lane) {
  return Math.max(
    0,
    report.scopes.findIndex(({ label }) => label === lane.label),
  );
}
