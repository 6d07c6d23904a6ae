// The columns that several tables share.
import { clipped, element } from './dom.js';
import { amountText, changeText, countText, perCallText, shareText } from './format.js';
import { hasSources, lineText, placeText, report } from './stacks.js';
import { subset } from './state.js';

export const ROW_HEIGHT = 26;
/** For rows with a siteCell(). */
export const SITE_HEIGHT = hasSources ? 44 : ROW_HEIGHT;

/**
 * @param {number} total
 * @param {number} self The part that is drawn darker.
 */
function shareBar(total, self) {
  const bar = element('span', 'bar');
  const whole = subset.view.total || 1;
  bar.style.setProperty('--total', `${(100 * total) / whole}%`);
  bar.style.setProperty('--self', `${(100 * self) / whole}%`);
  return bar;
}

/** @type {Column<Sum>} */
export const SHARE_COLUMN = {
  title: 'share',
  hint: 'How much of the total has this on its stack',
  className: 'number share',
  cell: (row) => shareText(row.total, subset.view.total),
  sortKey: (row) => row.total,
};

/** @type {Column<Sum>} */
export const BAR_COLUMN = {
  title: '',
  className: 'bars',
  cell: (row) => shareBar(row.total, row.self),
};

/** @type {Column<Sum>} */
export const SELF_COLUMN = {
  title: 'self',
  hint: 'Spent here, not in anything that it calls',
  className: 'number share quiet',
  cell: (row) => shareText(row.self, subset.view.total),
  sortKey: (row) => row.self,
};

/**
 * @template Row
 * @param {string} title
 * @param {Metric} metric
 * @param {(row: Row) => number} valueOf
 * @returns {Column<Row>}
 */
export function amountColumn(title, metric, valueOf) {
  return {
    title,
    hint: title,
    className: 'number amount',
    cell: (row) => amountText(valueOf(row), metric),
    sortKey: valueOf,
  };
}

/**
 * The calls and the amount per call; in a diff, the old and the new calls. None unless the profile is exact.
 * @returns {Column<Sum>[]}
 */
export function callColumns() {
  const { calls, metric } = subset;
  if (!calls) return [];
  /**
   * @param {string} title
   * @param {(row: Sum) => number} countOf
   * @returns {Column<Sum>}
   */
  const countColumn = (title, countOf) => ({
    title,
    hint: 'How often it was called; for a line that calls, how often it did',
    className: 'number calls',
    cell: (row) => (countOf(row) ? countText(countOf(row)) : '–'),
    sortKey: countOf,
  });
  if (report.isDiff) {
    return [
      countColumn('old calls', (row) => row.oldCalls ?? 0),
      countColumn('new calls', (row) => row.calls),
    ];
  }
  /** @type {Column<Sum>} */
  const perCall = {
    title: 'per call',
    hint: 'With all that it calls',
    className: 'number amount per-call',
    cell: (row) => perCallText(row.total, row.calls, metric),
    sortKey: (row) => (row.calls ? row.total / row.calls : 0),
  };
  return [countColumn('calls', (row) => row.calls), ...(metric.name === 'calls' ? [] : [perCall])];
}

/**
 * A row's own calls have their column; the metric includes those of its callees.
 * @param {Metric} metric
 */
export function amountTitle(metric) {
  return subset.calls && metric.name === 'calls' ? 'within' : metric.name;
}

/** @param {number} change */
export function directionOf(change) {
  return change > 0 ? 'rise' : change < 0 ? 'fall' : '';
}

/**
 * What a row weighs: its share, or in a diff its old and new amounts.
 * @param {{hasSelf: boolean}} options
 * @returns {Column<Sum>[]}
 */
export function weightColumns({ hasSelf }) {
  const { metric } = subset;
  if (!report.isDiff) {
    const amount = amountColumn(amountTitle(metric), metric, (/** @type {Sum} */ row) => row.total);
    return [SHARE_COLUMN, BAR_COLUMN, amount, ...(hasSelf ? [SELF_COLUMN] : []), ...callColumns()];
  }
  return [
    {
      title: 'change',
      className: 'number amount',
      cell: ({ total, old }) =>
        element('span', directionOf(total - old), changeText(total - old, metric)),
      sortKey: (row) => Math.abs(row.total - row.old),
    },
    amountColumn('old', metric, (row) => row.old),
    amountColumn('new', metric, (row) => row.total),
    ...callColumns(),
  ];
}

/**
 * A function's name. Its end says the most and is cut last, unless that is a list of parameters.
 * @param {number} fn
 */
export function functionName(fn) {
  const { name, brief } = report.functions[fn];
  const shown = clipped(/\)[ \w&]*$/.test(brief) ? 'name' : 'name cut-start', '', name);
  shown.append(element('span', '', brief));
  return shown;
}

/**
 * A function's name, with its place to the right.
 * @param {Place} place
 * @param {string} [where]
 */
export function nameAndPlace({ fn, line }, where = placeText(fn, line)) {
  const { file } = report.functions[fn];
  const place = clipped('place', where, report.files[file].path || where);
  return element('div', 'spread', functionName(fn), place);
}

/**
 * Two lines: the function and its place, then the line's own text.
 * @param {Place} place
 * @param {{where?: string, text?: string, note?: string}} [details]
 */
export function siteCell(place, { where, text = lineText(place.fn, place.line), note = '' } = {}) {
  const above = nameAndPlace(place, where);
  if (!text || !hasSources) {
    above.firstChild?.after(clipped('note beside', note));
    return above;
  }
  const below = element('div', 'spread below', clipped('code', text), clipped('note', note));
  return element('div', '', above, below);
}
