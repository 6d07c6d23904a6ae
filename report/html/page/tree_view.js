// The call tree as rows that open and close.
import { largest, makeTree } from './call_tree.js';
import { ROW_HEIGHT, nameAndPlace, weightColumns } from './columns.js';
import { byId, element } from './dom.js';
import { report, wholeOf } from './stacks.js';
import { matches, onChange, subset, state, update } from './state.js';
import { Table } from './table.js';
/** @import { CallNode } from './call_tree.js' */

const OPEN_SHARE = 0.1; // Lighter branches start closed.
const OPEN_ROWS = 300;
const INDENT = 14;
const INDENT_ROOM = 0.3; // Of the table's width.

/**
 * The line of a node that holds the most weight.
 * @param {CallNode} node
 * @returns {Place}
 */
export function placeOfNode(node) {
  const heaviest = largest(node.weightByFrame(), ([, weight]) => weight);
  if (!heaviest) return { fn: node.fn, line: 0 };
  return { fn: report.frames.functions[heaviest[0]], line: report.frames.lines[heaviest[0]] };
}

/**
 * The weight of a node's stacks that the search matches.
 * @param {CallNode} node
 */
function matchedWeight(node) {
  let sum = 0;
  for (const stack of node.members) {
    if (!matches || matches.byStack[stack]) sum += Math.abs(subset.weights[stack]);
  }
  return sum;
}

const isInverted = () => state.switches.includes('tree-inverted');

export class TreeView {
  /** @type {CallNode | null} */
  #root = null;
  /** @type {Set<CallNode>} */
  #open = new Set();
  /** @type {Table<CallNode>} */
  #table = new Table(byId('tree', HTMLElement), {
    label: 'call tree',
    role: 'treegrid',
    rowHeight: ROW_HEIGHT,
    onCursor: (node) => update(placeOfNode(node), this),
    onOpen: (node) => this.#toggle(node),
    onKey: (node, key) => this.#press(node, key),
    onSight: (nodes) => this.#fitIndent(nodes),
    decorate: (node, shown) => {
      shown.ariaLevel = String(node.depth);
      if (node.children.length) shown.ariaExpanded = String(this.#open.has(node));
      shown.classList.toggle('match', Boolean(matches?.byFunction[node.fn]));
    },
  });

  constructor() {
    onChange((change) => {
      if (change.matches || this.#root?.tree.isInverted !== isInverted()) this.#root = null;
      if (state.list !== 'tree' || change.origin === this) return;
      if (!this.#root) this.#plant();
      if (!matches || change.selection) this.#reveal(wholeOf(state.fn));
    });
  }

  /** Opens the heavy branches; in a search, as far as what it matches. */
  #plant() {
    const root = (this.#root = makeTree(subset, isInverted()));
    const least = OPEN_SHARE * matchedWeight(root);
    this.#open = new Set([root]);
    let rows = 0;
    for (const node of this.#open) {
      if ((root.tree.isInverted && !matches) || (rows += node.children.length) > OPEN_ROWS) break;
      for (const child of node.children) {
        if (!matches?.byFunction[child.fn] && matchedWeight(child) >= least) this.#open.add(child);
      }
    }
    this.#table.host.scrollTop = 0;
    this.#list();
    if (matches)
      this.#table.point(this.#table.rows.findIndex((node) => matches?.byFunction[node.fn]));
  }

  /** @param {number} fn */
  #reveal(fn) {
    if (this.#table.rows[this.#table.cursor]?.fn === fn) return;
    const node = this.#root?.find(fn);
    for (const above of node?.parent?.path() ?? []) this.#open.add(above);
    this.#list(node);
  }

  /** @param {CallNode} [current] */
  #list(current) {
    const rows = [];
    const pending = this.#root ? [this.#root] : [];
    for (let node; (node = pending.pop()); ) {
      if (node.parent) rows.push(node);
      if (!this.#open.has(node)) continue;
      for (const child of [...node.children].reverse()) {
        if (!matches || matchedWeight(child)) pending.push(child);
      }
    }
    // Sorting by a column would tear children from their parents.
    const weights = weightColumns({ hasSelf: true }).map((it) => ({ ...it, sortKey: undefined }));
    const title = isInverted() ? 'function, then its callers' : 'function';
    this.#table.show(
      [...weights, { title, className: 'wide branch', cell: (node) => this.#branchCell(node) }],
      rows,
      matches ? 'Nothing here matches the search.' : 'Nothing was measured.',
    );
    this.#table.point(current ? rows.indexOf(current) : -1);
  }

  /**
   * Indents from the shallowest row in sight, so that deep branches do not run off the edge.
   * @param {CallNode[]} nodes
   */
  #fitIndent(nodes) {
    if (!nodes.length) return;
    const { style, clientWidth } = this.#table.host;
    const depths = nodes.map((node) => node.depth);
    const room = INDENT_ROOM * clientWidth;
    const deepest = Math.max(...depths);
    const base = Math.max(1, Math.min(...depths, Math.ceil(deepest - room / INDENT)));
    style.setProperty('--base-depth', String(base));
    style.setProperty('--indent', `${Math.min(INDENT, room / (deepest - base))}px`);
  }

  /** @param {CallNode} node */
  #branchCell(node) {
    const sign = !node.children.length ? '' : this.#open.has(node) ? 'open' : 'closed';
    const toggle = element('span', `toggle ${sign}`);
    toggle.addEventListener('click', (event) => {
      event.stopPropagation();
      this.#toggle(node);
    });
    const cell = nameAndPlace({ fn: node.fn, line: 0 });
    cell.prepend(toggle);
    cell.style.setProperty('--depth', String(node.depth));
    return cell;
  }

  /** @param {CallNode} node */
  #toggle(node) {
    if (!this.#open.delete(node)) {
      // A chain of only children has nothing to choose between.
      for (let next = node; this.#open.add(next) && next.children.length === 1; ) {
        next = next.children[0];
      }
    }
    this.#list(node);
    this.#table.choose(this.#table.cursor);
  }

  /**
   * @param {CallNode} node
   * @param {string} key
   */
  #press(node, key) {
    const table = this.#table;
    const isOpen = this.#open.has(node) && node.children.length > 0;
    if (key === 'ArrowRight' || key === 'l') {
      if (isOpen) table.choose(table.cursor + 1);
      else this.#toggle(node);
    } else if (key === 'ArrowLeft' || key === 'h') {
      if (isOpen) this.#toggle(node);
      else if (node.parent?.parent) table.choose(table.rows.indexOf(node.parent));
    } else {
      return false;
    }
    return true;
  }
}
