// The flame graph's answers to pointer and keyboard.
import { makeTree } from './call_tree.js';
import { byId, element } from './dom.js';
import { BOX_HEIGHT, layOut, nameOfNode, paintFlame } from './flame_picture.js';
import { amountText, callsText, changeText, shareText } from './format.js';
import { placeText, report, wholeOf } from './stacks.js';
import { matches, onChange, subset, state, update } from './state.js';
import { placeTip } from './tip.js';
import { placeOfNode } from './tree_view.js';
/** @import { CallNode } from './call_tree.js' */
/** @import { Box } from './flame_picture.js' */

/** @param {CallNode} node */
function weightText(node) {
  const { total, self, old } = node;
  const { metric, view } = subset;
  const amount = amountText(total, metric);
  if (report.isDiff) {
    return `${changeText(total - old, metric)}, from ${amountText(old, metric)} to ${amount}`;
  }
  const own = self ? `, self ${shareText(self, view.total)}` : '';
  return `${shareText(total, view.total)}, ${amount} ${metric.name}${own}${callsText(node, metric)}`;
}

export class FlameView {
  #host = byId('flame', HTMLElement);
  #canvas = byId('flame-canvas', HTMLCanvasElement);
  #extent = byId('flame-extent', HTMLElement);
  #tip = byId('flame-tip', HTMLElement);
  #status = byId('flame-status', HTMLElement);
  #reset = byId('flame-reset', HTMLButtonElement);
  #hasOldWidths = false;
  #zoomed = makeTree(subset, false);
  /** @type {CallNode | null} */
  #cursor = null;
  /** @type {CallNode | undefined} */
  #hovered;
  /** @type {Box[][]} */
  #rows = [];

  constructor() {
    const canvas = this.#canvas;
    canvas.addEventListener('mousemove', (event) => this.#hover(event));
    canvas.addEventListener('mouseleave', () => this.#hideTip());
    canvas.addEventListener('click', (event) => {
      const node = this.#nodeAt(event);
      if (!node) return;
      this.#zoom(node);
      this.#choose(node);
    });
    this.#host.addEventListener('keydown', (event) => this.#press(event));
    this.#host.addEventListener('scroll', () => {
      this.#hideTip();
      this.paint();
    });
    this.#reset.addEventListener('click', () => {
      this.#zoom(this.#root);
      this.#host.focus();
    });
    new ResizeObserver(() => this.#layOut(this.#zoomed)).observe(this.#host);
    onChange((change) => {
      this.#follow(change.subset);
      // The graph opens at its root, whatever is selected.
      if (change.selection && !change.subset && change.origin !== this)
        this.#goToWidest((fn) => fn === wholeOf(state.fn));
      else if (change.matches && matches)
        this.#goToWidest((fn) => Boolean(matches?.byFunction[fn]));
      this.paint();
    });
  }

  get #root() {
    return this.#zoomed.path()[0];
  }

  paint() {
    const { clientWidth: width, clientHeight: height, scrollTop: top } = this.#host;
    const marks = { zoomed: this.#zoomed, cursor: this.#cursor };
    paintFlame(this.#canvas, this.#rows, { width, height, top }, marks);
  }

  /**
   * Brings the tree and its zoom into step with the state.
   * @param {boolean} isNewSubset
   */
  #follow(isNewSubset) {
    const isInverted = state.switches.includes('flame-inverted');
    const hasOldWidths = state.switches.includes('flame-old');
    let node = this.#root;
    if (isNewSubset || node.tree.isInverted !== isInverted) {
      node = makeTree(subset, isInverted);
      this.#point(null);
      this.#host.scrollTop = 0;
    }
    for (const fn of state.zoom) {
      const child = node.children.find((it) => it.fn === wholeOf(fn));
      if (!child) break;
      node = child;
    }
    if (node === this.#zoomed && hasOldWidths === this.#hasOldWidths) return;
    this.#hasOldWidths = hasOldWidths;
    this.#layOut(node);
  }

  /** @param {CallNode} node */
  #zoom(node) {
    const [, ...path] = node.path();
    update({ zoom: path.map(({ fn }) => fn) }, this);
  }

  /** @param {CallNode} node */
  #layOut(node) {
    const isOld = this.#hasOldWidths;
    this.#zoomed = node;
    this.#rows = layOut(node, this.#host.clientWidth, (it) => (isOld ? it.old : it.size));
    this.#extent.style.height = `${this.#rows.length * BOX_HEIGHT}px`;
    this.#reset.disabled = !node.parent;
    this.#hideTip();
    this.paint();
  }

  /** @param {(fn: number) => boolean} isWanted */
  #goToWidest(isWanted) {
    /** @type {Box | undefined} */
    let widest;
    for (const box of this.#rows.flat()) {
      if (isWanted(box.node.fn) && box.width > (widest?.width ?? 0)) widest = box;
    }
    this.#point(widest?.node ?? null);
  }

  /** @param {CallNode | null} node */
  #point(node) {
    this.#cursor = node;
    this.#status.textContent = node ? `${nameOfNode(node)}: ${weightText(node)}` : '';
    if (!node) return;
    const host = this.#host;
    const top = node.depth * BOX_HEIGHT;
    const lowest = top + 3 * BOX_HEIGHT - host.clientHeight;
    host.scrollTop = Math.min(Math.max(host.scrollTop, lowest), top - BOX_HEIGHT);
  }

  /** @param {CallNode} node */
  #choose(node) {
    this.#point(node);
    if (node.parent) update(placeOfNode(node), this);
    else this.paint();
  }

  /** @param {MouseEvent} event */
  #nodeAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#host.scrollTop) / BOX_HEIGHT)];
    return row?.find((box) => offsetX >= box.x && offsetX < box.x + box.width)?.node;
  }

  #hideTip() {
    this.#hovered = undefined;
    this.#tip.hidden = true;
  }

  /** @param {MouseEvent} event */
  #hover(event) {
    const node = this.#nodeAt(event);
    const tip = this.#tip;
    this.#canvas.style.cursor = node ? 'pointer' : '';
    if (node && node !== this.#hovered) {
      const place = placeOfNode(node);
      tip.replaceChildren(
        element('div', 'name', nameOfNode(node)),
        element('div', 'place', node.parent ? placeText(place.fn, place.line) : ''),
        element('div', '', weightText(node)),
      );
    }
    this.#hovered = node;
    tip.hidden = !node;
    placeTip(tip, event);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const node = this.#cursor ?? this.#zoomed;
    const row = this.#rows[node.depth] ?? [];
    const at = row.findIndex((box) => box.node === node);
    const below = this.#rows[node.depth + 1]?.find((box) => box.node.parent === node);
    /** @param {CallNode | null | undefined} next */
    const go = (next) => this.#choose(next ?? node);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => go(node.parent),
      ArrowDown: () => go(below?.node),
      ArrowLeft: () => go(row[at - 1]?.node),
      ArrowRight: () => go(row[at + 1]?.node),
      Enter: () => this.#zoom(node),
      Backspace: () => this.#zoom(this.#zoomed.parent ?? this.#zoomed),
      Escape: this.#zoomed.parent ? () => this.#zoom(this.#root) : undefined,
    };
    const { ArrowUp: k, ArrowDown: j, ArrowLeft: h, ArrowRight: l } = actions;
    const action = Object.assign(actions, { h, j, k, l })[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
