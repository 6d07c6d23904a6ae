// Where the flame graph's boxes go, and how they are painted. The root is at the top.
import { report } from './stacks.js';
import { matches, state } from './state.js';
/** @import { CallNode } from './call_tree.js' */

export const BOX_HEIGHT = 19;
const NARROWEST_BOX = 0.75;
const TEXT_MARGIN = 4;
// A namespace or class; in Go, a part of the import path or a receiver.
const OUTER_SCOPE = /^(\w+(<[^<>]*>)?|\(anonymous namespace\))::|^[\w.-]+\/|^[\w-]+\.\(\*\w+\)\./;

/** Without any code of the user's, an installed program stands out from its runtime. */
const PROGRAM_OWNER = report.functions.reduce((most, fn) => Math.max(most, fn.owner), 0);

/** @typedef {{node: CallNode, x: number, width: number}} Box */

/**
 * The boxes that are wide enough to see, by depth and then from the left.
 * @param {CallNode} zoomed Fills the width, as do those above it.
 * @param {number} width
 * @param {(node: CallNode) => number} sizeOf
 * @returns {Box[][]}
 */
export function layOut(zoomed, width, sizeOf) {
  const rows = zoomed.path().map((node) => [{ node, x: 0, width }]);
  const scale = width / (sizeOf(zoomed) || Infinity);
  for (let above = rows[zoomed.depth]; ; ) {
    const row = [];
    for (const box of above) {
      let x = box.x;
      for (const node of box.node.children) {
        const size = sizeOf(node) * scale;
        if (size >= NARROWEST_BOX) row.push({ node, x, width: size });
        x += size;
      }
    }
    if (!row.length) return rows;
    rows.push((above = row));
  }
}

/** @param {CallNode} node */
export function nameOfNode(node) {
  return node.parent ? report.functions[node.fn].brief : 'all';
}

/**
 * From 0 to 1, and always the same for a name.
 * @param {string} name
 */
function scatter(name) {
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 64); i++) {
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  }
  return (hash >>> 8) / 2 ** 24;
}

/**
 * A diff's colour is faint where the change is small beside the box, or the box beside the whole.
 * @param {CallNode} node
 * @param {CallNode} root
 * @returns {[hue: number, strength: number]}
 */
function tintOf(node, root) {
  if (report.isDiff) {
    const floor = 0.05 * Math.max(root.total, root.old);
    const change = (node.total - node.old) / (Math.max(node.total, node.old, floor) || 1);
    return [change > 0 ? 6 : 208, Math.min(1, 1.6 * Math.abs(change))];
  }
  const fn = report.functions[node.fn];
  if (!fn || fn.owner < 0) return [0, 0];
  const spread = scatter(fn.name);
  return fn.owner === PROGRAM_OWNER ? [16 + 26 * spread, 0.9] : [192 + 30 * spread, 0.42];
}

/**
 * @param {CallNode} node
 * @param {CallNode} root
 * @param {boolean} isDark
 */
function colourOf(node, root, isDark) {
  /** @type {[number, number]} */
  const found = matches?.byFunction[node.fn] ? [282, 1] : [0, 0];
  const [hue, strength] = matches ? found : tintOf(node, root);
  return isDark
    ? `hsl(${hue} ${60 * strength}% ${24 + 12 * strength}%)`
    : `hsl(${hue} ${98 * strength}% ${88 - 15 * strength}%)`;
}

/**
 * Scopes go first, from the outside in: `app::Frame::Sort` says more as `Sort` than as `app:…`.
 * @param {string} name
 * @param {number} room In letters.
 */
function fitName(name, room) {
  while (name.length > room && OUTER_SCOPE.test(name)) name = name.replace(OUTER_SCOPE, '');
  return name.length > room ? `${name.slice(0, room - 1)}…` : name;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {number} y
 * @param {number} letterWidth
 */
function paintName(pen, box, y, letterWidth) {
  const room = Math.floor((box.width - 2 * TEXT_MARGIN) / letterWidth);
  if (room < 3) return;
  const text = fitName(nameOfNode(box.node), room);
  pen.fillText(text, box.x + TEXT_MARGIN, y + BOX_HEIGHT / 2, box.width - TEXT_MARGIN);
}

/**
 * Paints the rows in sight.
 * @param {HTMLCanvasElement} canvas
 * @param {Box[][]} rows
 * @param {{width: number, height: number, top: number}} sight
 * @param {{zoomed: CallNode, cursor: CallNode | null}} marks
 */
export function paintFlame(canvas, rows, { width, height, top }, { zoomed, cursor }) {
  const pen = canvas.getContext('2d');
  if (!pen || !rows.length) return;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const { color, font } = getComputedStyle(canvas);
  Object.assign(pen, { font, textBaseline: 'middle', strokeStyle: color });
  const letterWidth = pen.measureText('m').width;
  const isDark = document.documentElement.dataset.theme === 'dark';
  const root = rows[0][0].node;

  const end = Math.min(rows.length, (top + height) / BOX_HEIGHT);
  for (let depth = Math.max(0, Math.floor(top / BOX_HEIGHT)); depth < end; depth++) {
    const y = depth * BOX_HEIGHT - top;
    pen.globalAlpha = depth < zoomed.depth ? 0.55 : 1;
    for (const box of rows[depth]) {
      const drawn = box.width > 3 ? box.width - 1 : box.width;
      pen.fillStyle = colourOf(box.node, root, isDark);
      pen.fillRect(box.x, y, drawn, BOX_HEIGHT - 1);
      pen.fillStyle = color;
      paintName(pen, box, y, letterWidth);
      if (box.node === cursor || (box.node.fn === state.fn && box.node.parent && drawn > 3)) {
        const edge = (pen.lineWidth = box.node === cursor ? 2 : 1);
        pen.strokeRect(box.x + edge / 2, y + edge / 2, drawn - edge, BOX_HEIGHT - 1 - edge);
      }
    }
  }
}
