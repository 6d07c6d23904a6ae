// The header's facts and notes, the search's count, and the selected function's title.
import { takeAbsences } from './address.js';
import { directionOf, functionName } from './columns.js';
import { byId, clipped, element } from './dom.js';
import { amountText, callsText, changeText, countText, shareText } from './format.js';
import { placeText, report } from './stacks.js';
import { TRUNK_SHARE, matches, onChange, subset, state } from './state.js';
import { functionTotal } from './totals.js';

/** @param {string[]} absences */
function showFacts(absences) {
  const { facts } = subset.view;
  const notes = [...absences, ...subset.view.notes];
  byId('facts', HTMLElement).replaceChildren(
    ...facts.map(([label, value]) => element('li', '', `${label} `, element('b', '', value))),
  );
  byId('notes', HTMLElement).replaceChildren(...notes.map((note) => element('li', '', note)));
}

/** Who waited for the selected site, and what it is worth at the very most. */
function siteText() {
  const { view, metric } = subset;
  const site = view.sites.find(({ fn, line }) => line && fn === state.fn && line === state.line);
  const waiters = site?.waiters?.length ? `Waited for ${site.waiters.join('; ')}. ` : '';
  const isTrunk = site && site.total > TRUNK_SHARE * view.total && site.self < site.total / 2;
  if (!site?.gain || site.gain < 0 || isTrunk) return waiters;
  const factor = site.speedUp;
  const speed = factor ? `: ${factor.toFixed(site.gain < 0.1 * view.total ? 2 : 1)}× as fast` : '';
  const saving = amountText(site.gain, metric);
  return `${waiters}Removing ${placeText(site.fn, site.line)} would save at most ${saving}${speed}.`;
}

function showFootnote() {
  const isRanking = state.list === 'sites' || state.list === 'changes';
  const text = isRanking ? `${siteText()} ${subset.view.footnote}`.trim() : '';
  const footnote = byId('footnote', HTMLElement);
  footnote.textContent = text;
  footnote.hidden = !isRanking;
}

function matchCountText() {
  if (!matches) return '';
  if (!matches.count) return 'no function matches';
  const functions = `${countText(matches.count)} function${matches.count > 1 ? 's' : ''}`;
  return `${functions}, ${shareText(matches.total, subset.view.total)}`;
}

function showSelected() {
  const title = byId('selected', HTMLElement);
  if (state.fn < 0) {
    title.replaceChildren();
    return;
  }
  const sum = functionTotal(subset, state.fn);
  const { total, self, old } = sum;
  const { metric, view } = subset;
  const weight = report.isDiff
    ? element('span', directionOf(total - old), changeText(total - old, metric))
    : `${shareText(total, view.total)} (${amountText(total, metric)})` +
      (self ? `, self ${shareText(self, view.total)}` : '') +
      callsText(sum, metric);
  title.replaceChildren(functionName(state.fn), element('span', 'weight', weight));
}

/** A report that sleepyd serves leads back to its service's list. */
function showWayBack() {
  const query = new URLSearchParams(location.search);
  if (!location.pathname.endsWith('/report') || !query.has('service')) return;
  query.delete('window');
  Object.assign(byId('back', HTMLAnchorElement), { href: `./?${query}`, hidden: false });
}

export function connectSummary() {
  showWayBack();
  document.title = report.title ? `${report.title} – Sleepy` : 'Sleepy';
  byId('title', HTMLElement).append(clipped('', report.title));
  onChange((change) => {
    const absences = takeAbsences();
    if (change.subset || absences.length) showFacts(absences);
    showFootnote();
    if (change.matches) byId('match-count', HTMLElement).textContent = matchCountText();
    if (change.subset || change.selection) showSelected();
  });
}
