// The ranked lists: sites, functions and, for a diff, changes.
import {
  BAR_COLUMN,
  ROW_HEIGHT,
  SELF_COLUMN,
  SHARE_COLUMN,
  SITE_HEIGHT,
  amountColumn,
  amountTitle,
  callColumns,
  directionOf,
  nameAndPlace,
  siteCell,
  weightColumns,
} from './columns.js';
import { byId, element } from './dom.js';
import { changeText } from './format.js';
import { lineText, report, wholeOf } from './stacks.js';
import { matches, onChange, subset, state, update } from './state.js';
import { Table } from './table.js';
import { functionTotals } from './totals.js';

/**
 * Keeps a list, while its tab is open, in step with the state.
 * @template {Place} Row
 * @param {string} name
 * @param {number} rowHeight
 * @param {() => Row[]} makeRows
 * @param {() => Column<Row>[]} makeColumns
 * @param {(row: Row, shown: HTMLElement) => void} [decorate]
 */
function connectList(name, rowHeight, makeRows, makeColumns, decorate) {
  /** @type {Table<Row>} */
  const table = new Table(byId(name, HTMLElement), {
    label: name,
    rowHeight,
    decorate,
    onCursor: ({ fn, line }) => update({ fn, line }, table),
    onOpen: () => byId(state.detail === 'calls' ? 'callers' : 'source', HTMLElement).focus(),
  });
  /** @type {Row[] | null} */
  let rows = null;
  let isFiltered = false;

  /** @param {Row} row */
  const isMatch = ({ fn, line }) =>
    !matches || matches.byFunction[fn] || (line && matches.isMatch(lineText(fn, line)));

  onChange((change) => {
    if (change.subset) rows = null;
    if (change.matches) isFiltered = false;
    if (state.list !== name || change.origin === table) return;
    rows ??= makeRows();
    if (!isFiltered) {
      table.host.scrollTop = 0;
      const whenEmpty = rows.length ? 'Nothing here matches the search.' : 'Nothing was measured.';
      table.show(makeColumns(), rows.filter(isMatch), whenEmpty);
      isFiltered = true;
    }
    /** @param {Row | undefined} row */
    const isSelected = (row) =>
      row?.line
        ? row.fn === state.fn && row.line === state.line
        : row && wholeOf(row.fn) === wholeOf(state.fn);
    if (!isSelected(table.rows[table.cursor])) table.point(table.rows.findIndex(isSelected));
  });
}

/** @param {Site} site */
function chainText({ into, via, folded }) {
  const others = folded > 1 ? ` and ${folded - 1} more` : '';
  return [into && `in ${into}`, via && `via ${via}${others}`].filter(Boolean).join(', ');
}

/** @returns {Column<Site>[]} */
function siteColumns() {
  /** @type {Column<Site>} */
  const margin = {
    title: '±',
    hint: 'Half the width of the 95% interval, in points',
    className: 'number margin quiet',
    cell: (row) => (row.margin === null ? '' : `±${row.margin.toFixed(1)}`),
  };
  const amounts = subset.view.columns.map((index, column) => {
    const metric = report.metrics[index];
    return amountColumn(
      amountTitle(metric),
      metric,
      (/** @type {Site} */ row) => row.amounts[column],
    );
  });
  return [
    SHARE_COLUMN,
    ...(subset.view.sites.some((site) => site.margin !== null) ? [margin] : []),
    BAR_COLUMN,
    ...amounts,
    { ...SELF_COLUMN, className: `${SELF_COLUMN.className} optional` },
    ...callColumns(),
    {
      title: 'site',
      className: 'wide',
      cell: (row) => siteCell(row, { where: row.where, note: chainText(row) }),
    },
  ];
}

/** @returns {Column<Place & Sum>[]} */
function functionColumns() {
  return [
    ...weightColumns({ hasSelf: true }),
    { title: 'function', className: 'wide', cell: (row) => nameAndPlace(row) },
  ];
}

/** @param {Difference} row */
function changeBar(row) {
  const { total, oldTotal } = subset.view;
  const bar = element('span', `bar change ${directionOf(row.total - row.old)}`);
  const size = Math.abs(row.total - row.old) / (Math.max(total, oldTotal) || 1);
  bar.style.setProperty('--total', `${100 * size}%`);
  return bar;
}

/** @returns {Column<Difference>[]} */
function changeColumns() {
  const [change, ...amounts] = weightColumns({ hasSelf: false });
  return [
    change,
    { title: '', className: 'bars', cell: changeBar },
    {
      title: 'noise',
      hint: 'The largest change that noise explains',
      className: 'number amount quiet',
      cell: (row) =>
        row.isSignificant
          ? element('span', `badge ${directionOf(row.total - row.old)}`, 'exceeds')
          : changeText(row.margin ?? 0, subset.metric).replace('+', '±'),
    },
    ...amounts,
    {
      title: 'site',
      className: 'wide',
      cell: (row) => siteCell(row, { where: row.where }),
    },
  ];
}

export function connectLists() {
  connectList('functions', ROW_HEIGHT, () => functionTotals(subset), functionColumns);
  if (!report.isDiff) {
    connectList('sites', SITE_HEIGHT, () => subset.view.sites, siteColumns);
    return;
  }
  connectList(
    'changes',
    SITE_HEIGHT,
    () => subset.view.changes.filter((row) => !row.isEcho),
    changeColumns,
    (row, shown) => shown.classList.toggle('noise', !row.isSignificant),
  );
}
