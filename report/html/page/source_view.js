// The selected function's source, with the weight of each line.
import { largest } from './call_tree.js';
import { SELF_COLUMN, SHARE_COLUMN, callColumns, directionOf, weightColumns } from './columns.js';
import { byId, element } from './dom.js';
import { connectEditorPicker, editorLink } from './editor.js';
import { report } from './stacks.js';
import { onChange, subset, state, update } from './state.js';
import { Table } from './table.js';
import { lineTotals } from './totals.js';

/** @typedef {Sum & {line: number, isNoise?: boolean}} SourceLine A gap has the line 0. */

const NOTHING = { total: 0, self: 0, old: 0, calls: 0 };

/**
 * @param {number} file
 * @returns {Map<number, Sum & {isNoise?: boolean}>}
 */
function weightsOfFile(file) {
  /** @param {number} fn */
  const isInFile = (fn) => report.functions[fn].file === file;
  if (!report.isByLine) return lineTotals(subset, isInFile);
  const sums = new Map();
  // A line that two functions share, as by inlining, shows the larger change.
  for (const row of [...subset.view.changes].reverse()) {
    if (row.line > 0 && isInFile(row.fn))
      sums.set(row.line, { ...row, isNoise: !row.isSignificant });
  }
  return sums;
}

/**
 * @param {number} file
 * @returns {SourceLine[]}
 */
function linesOfFile(file) {
  const weights = weightsOfFile(file);
  const withText = Object.keys(report.files[file].lines).map(Number);
  const numbers = new Set([...withText, ...weights.keys()]);
  numbers.delete(0);
  const rows = [];
  let previous = 0;
  for (const line of [...numbers].sort((a, b) => a - b)) {
    if (withText.length && previous && line > previous + 1) rows.push({ ...NOTHING, line: 0 });
    rows.push({ ...(weights.get(line) ?? NOTHING), line });
    previous = line;
  }
  return rows;
}

/**
 * The function that a line's samples are in: `preferred` if it has any, or else any that does.
 * @param {number} preferred
 * @param {number} line
 */
function functionAtLine(preferred, line) {
  const { file } = report.functions[preferred];
  const { functions, lines } = report.frames;
  const found = functions.filter(
    (fn, frame) => lines[frame] === line && report.functions[fn].file === file,
  );
  return found.length && !found.includes(preferred) ? found[0] : preferred;
}

export class SourceView {
  #file = -1;
  #notice = byId('source-notice', HTMLElement);
  #open = byId('open-editor', HTMLAnchorElement);
  /** @type {SourceLine[]} */
  #rows = [];
  #peak = 1;
  /** @type {Table<SourceLine>} */
  #table = new Table(byId('source', HTMLElement), {
    label: 'source',
    rowHeight: 20,
    onCursor: ({ line }) => line && update({ fn: functionAtLine(state.fn, line), line }, this),
    onOpen: () => this.#open.click(),
    decorate: (row, shown) => {
      const heat = Math.abs(this.#heatOf(row)) / this.#peak;
      shown.style.setProperty('--heat', String(heat && 0.12 + 0.88 * heat));
      if (heat && report.isByLine) shown.classList.add(directionOf(this.#heatOf(row)));
      shown.classList.toggle('noise', Boolean(row.isNoise));
    },
  });

  constructor() {
    connectEditorPicker(() => {
      this.#list();
      this.#follow();
    });
    onChange((change) => {
      const file = report.functions[state.fn]?.file ?? -1;
      const isNewFile = change.subset || file !== this.#file;
      if (isNewFile) {
        this.#file = file;
        this.#rows = file < 0 ? [] : linesOfFile(file);
        this.#list();
      }
      if (change.origin !== this) this.#follow();
      else this.#link(state.line);
    });
  }

  /** @param {Sum} row */
  #heatOf(row) {
    return row.total - row.old;
  }

  #list() {
    const file = report.files[this.#file];
    this.#peak = this.#rows.reduce((most, row) => Math.max(most, Math.abs(this.#heatOf(row))), 0);
    this.#peak ||= 1;
    /** @type {Column<Sum>[]} */
    const weights = report.isByLine
      ? weightColumns({ hasSelf: false })
      : [SHARE_COLUMN, SELF_COLUMN, ...(report.isDiff ? [] : callColumns())];
    this.#table.show(
      [
        ...weights.map((column) => ({
          ...column,
          sortKey: undefined,
          cell: (/** @type {Sum} */ row) =>
            row.total || row.old || row.calls ? column.cell(row) : '',
        })),
        { title: 'line', className: 'number line', cell: (row) => this.#lineCell(row.line) },
        {
          title: file?.name ?? '',
          className: 'text',
          cell: ({ line }) => file.lines[line] ?? this.#standIn(line),
        },
      ],
      this.#rows,
      file
        ? 'The profile has no source lines for this function. Build with -g, or install its ' +
            'debug information, and record again.'
        : 'Nothing is selected.',
    );
  }

  /**
   * For a line whose text is not known: the function that it is in.
   * @param {number} line
   */
  #standIn(line) {
    return line
      ? element('i', 'quiet', `in ${report.functions[functionAtLine(state.fn, line)].brief}`)
      : '';
  }

  /** @param {number} line */
  #lineCell(line) {
    if (!line) return '⋯';
    const address = editorLink(report.files[this.#file], line);
    if (!address) return String(line);
    const link = element('a', '', String(line));
    Object.assign(link, { href: address, tabIndex: -1, title: 'Open this line in the editor' });
    return link;
  }

  /** Goes to the selected line, or else to the function's heaviest. */
  #follow() {
    const own = state.line || !this.#rows.length ? [] : lineTotals(subset, (fn) => fn === state.fn);
    const line = state.line || (largest(own, ([, sum]) => sum.total)?.[0] ?? 0);
    const index = line ? this.#rows.findIndex((row) => row.line === line) : -1;
    this.#table.point(index);
    this.#link(Math.max(line, 0));
  }

  /** @param {number} line */
  #link(line) {
    const removal = `Line ${-state.line} of the old version has no counterpart in this one.`;
    this.#notice.textContent = state.line < 0 ? removal : (report.files[this.#file]?.warning ?? '');
    this.#notice.hidden = !this.#notice.textContent;
    const address = this.#file < 0 ? null : editorLink(report.files[this.#file], line);
    if (address) this.#open.href = address;
    else this.#open.removeAttribute('href');
    this.#open.ariaDisabled = String(!address);
  }
}
