// A table that makes elements only for the rows in sight, and has a cursor for the keyboard.
import { element } from './dom.js';
import { onChange, state, update } from './state.js';

const SPARE_ROWS = 8;
const HEADING_HEIGHT = 26; // As in table.css.

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {number} rowHeight
 * @property {string} [role]
 * @property {(row: Row) => void} [onCursor] The reader moved the cursor.
 * @property {(row: Row) => void} [onOpen] Enter, or a double click.
 * @property {boolean} [opensOnClick] For rows that are links.
 * @property {(row: Row, key: string) => boolean} [onKey] Returns whether it used the key.
 * @property {(row: Row, shown: HTMLElement) => void} [decorate]
 * @property {(rows: Row[]) => void} [onSight] Tells which rows are in sight.
 */

/** @template Row */
export class Table {
  /** @type {Row[]} */
  rows = [];
  cursor = -1;
  /** @type {Row[]} */
  #unsorted = [];
  /** @type {Column<Row>[]} */
  #columns = [];
  /** @type {Map<number, HTMLElement>} */
  #shown = new Map();
  #sortedBy = '';
  #heading = element('div', 'row heading');
  #body = element('div', 'rows');
  #empty = element('p', 'empty');

  /**
   * @param {HTMLElement} host
   * @param {TableOptions<Row>} options
   */
  constructor(host, options) {
    this.host = host;
    this.options = options;
    host.classList.add('table');
    host.tabIndex = 0;
    host.role = options.role ?? 'grid';
    host.ariaLabel = options.label;
    host.style.setProperty('--row-height', `${options.rowHeight}px`);
    this.#heading.role = 'row';
    this.#body.role = 'rowgroup';
    host.append(this.#heading, this.#body, this.#empty);
    host.addEventListener('scroll', () => this.#draw());
    host.addEventListener('keydown', (event) => this.#press(event));
    new ResizeObserver(() => this.#draw()).observe(host);
    onChange(() => {
      if (this.#sortedBy === (state.sorts[host.id] ?? '')) return;
      host.scrollTop = 0;
      this.#arrange();
    });
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} whenEmpty
   */
  show(columns, rows, whenEmpty) {
    this.#columns = columns;
    this.#unsorted = rows;
    this.#empty.textContent = whenEmpty;
    this.#empty.hidden = rows.length > 0;
    this.#heading.hidden = rows.length === 0;
    this.host.ariaRowCount = String(rows.length + 1);
    this.#body.style.height = `${rows.length * this.options.rowHeight}px`;
    this.cursor = -1;
    this.#arrange();
  }

  /**
   * Moves the cursor without telling anyone; -1 takes it away.
   * @param {number} index
   * @param {'nearest' | 'middle'} [where] Where a row that is out of sight is scrolled to.
   */
  point(index, where = 'middle') {
    this.cursor = index;
    const { host } = this;
    const { rowHeight } = this.options;
    const top = index * rowHeight;
    const slack = host.clientHeight - HEADING_HEIGHT - rowHeight;
    if (index >= 0 && (top < host.scrollTop || top > host.scrollTop + slack)) {
      const nearest = top < host.scrollTop ? top : top - slack;
      host.scrollTop =
        where === 'middle' ? top - Math.floor(slack / 2 / rowHeight) * rowHeight : nearest;
    }
    this.#draw();
  }

  /** @param {number} index */
  choose(index) {
    if (!this.rows.length) return;
    this.point(Math.max(0, Math.min(index, this.rows.length - 1)), 'nearest');
    this.options.onCursor?.(this.rows[this.cursor]);
  }

  #arrange() {
    const current = this.rows[this.cursor];
    this.#sortedBy = state.sorts[this.host.id] ?? '';
    const key = this.#columns.find((column) => column.title === this.#sortedBy)?.sortKey;
    this.rows = key ? [...this.#unsorted].sort((a, b) => key(b) - key(a)) : this.#unsorted;
    this.cursor = this.cursor < 0 ? -1 : this.rows.indexOf(current);
    this.#heading.replaceChildren(...this.#columns.map((column) => this.#makeHeading(column)));
    this.#shown.clear();
    this.#body.replaceChildren();
    this.#draw();
  }

  /** @param {Column<Row>} column */
  #makeHeading(column) {
    const cell = element('div', `cell ${column.className}`, column.title);
    cell.role = 'columnheader';
    cell.title = column.hint ?? '';
    if (!column.sortKey) return cell;
    const isSorted = this.#sortedBy === column.title;
    if (isSorted) cell.ariaSort = 'descending';
    const button = element('button', 'plain', column.title);
    button.addEventListener('click', () => {
      update({ sorts: { ...state.sorts, [this.host.id]: isSorted ? '' : column.title } }, this);
      this.host.focus();
    });
    cell.replaceChildren(button);
    return cell;
  }

  /** @param {number} index */
  #makeRow(index) {
    const row = this.rows[index];
    const shown = element('div', 'row');
    for (const column of this.#columns) {
      shown.appendChild(element('div', `cell ${column.className}`, column.cell(row))).role =
        'gridcell';
    }
    shown.id = `${this.host.id}-row-${index}`;
    shown.role = 'row';
    shown.ariaRowIndex = String(index + 2);
    shown.style.top = `${index * this.options.rowHeight}px`;
    shown.addEventListener('click', (event) => {
      this.choose(index);
      if (event.detail === (this.options.opensOnClick ? 1 : 2)) this.options.onOpen?.(row);
    });
    this.options.decorate?.(row, shown);
    return shown;
  }

  #draw() {
    const { scrollTop, clientHeight } = this.host;
    const { rowHeight } = this.options;
    const first = Math.max(0, Math.floor(scrollTop / rowHeight) - SPARE_ROWS);
    const end = Math.min(this.rows.length, (scrollTop + clientHeight) / rowHeight + SPARE_ROWS);
    for (const [index, shown] of this.#shown) {
      if (index >= first && index < end) continue;
      shown.remove();
      this.#shown.delete(index);
    }
    // The document keeps the rows in order, for screen readers and for copying.
    let next = this.#body.firstChild;
    for (let index = first; index < end; index++) {
      const shown = this.#shown.get(index) ?? this.#body.insertBefore(this.#makeRow(index), next);
      this.#shown.set(index, shown);
      shown.ariaSelected = String(index === this.cursor);
      next = shown.nextSibling;
    }
    this.options.onSight?.(
      this.rows.slice(scrollTop / rowHeight, (scrollTop + clientHeight) / rowHeight),
    );
    this.host.setAttribute('aria-activedescendant', this.#shown.get(this.cursor)?.id ?? '');
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.host || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.max(1, Math.floor(this.host.clientHeight / this.options.rowHeight) - 2);
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    const row = this.rows[this.cursor];
    if (step) this.choose(this.cursor + step);
    else if (row && event.key === 'Enter') this.options.onOpen?.(row);
    else if (!row || !this.options.onKey?.(row, event.key)) return;
    event.preventDefault();
  }
}
