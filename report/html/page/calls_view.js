// The selected function's callers and callees.
import { SITE_HEIGHT, siteCell, weightColumns } from './columns.js';
import { byId } from './dom.js';
import { lineText, placeText } from './stacks.js';
import { follow, onChange, subset, state } from './state.js';
import { Table } from './table.js';
import { callTotals } from './totals.js';

/**
 * @param {string} name
 * @param {(row: Place) => Place} target Where opening a row leads.
 * @returns {Table<Place & Sum>}
 */
function makeCallsTable(name, target) {
  return new Table(byId(name, HTMLElement), {
    label: name,
    rowHeight: SITE_HEIGHT,
    onOpen: (row) => follow(target(row)),
    opensOnClick: true,
  });
}

export function connectCalls() {
  const callers = makeCallsTable('callers', ({ fn, line }) => ({ fn, line }));
  const callees = makeCallsTable('callees', ({ fn }) => ({ fn, line: 0 }));
  let shownFunction = NaN;

  onChange((change) => {
    if (change.subset) shownFunction = NaN;
    if (state.detail !== 'calls' || shownFunction === state.fn) return;
    const fn = (shownFunction = state.fn);
    const totals = callTotals(subset, fn);
    const weights = weightColumns({ hasSelf: false }).filter((it) => it.className !== 'bars');
    /** @param {Place} row A callee, with the line that calls it. */
    const calleeCell = (row) =>
      siteCell(row, {
        where: row.line ? `from ${placeText(fn, row.line)}` : placeText(row.fn, 0),
        text: lineText(fn, row.line),
      });
    callers.show(
      [...weights, { title: 'callers', className: 'wide', cell: (row) => siteCell(row) }],
      totals.callers,
      'No callers: its stacks start here.',
    );
    callees.show(
      [...weights, { title: 'callees', className: 'wide', cell: calleeCell }],
      totals.callees,
      'No callees were seen.',
    );
  });
}
