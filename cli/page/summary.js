// The header's facts and notes, the search's tally, and the selected function's title.
import { directionOf } from './columns.js';
import { byId, clipped, element } from './dom.js';
import { amountText, changeText, countText, shareText } from './format.js';
import { report } from './stacks.js';
import { matches, onChange, scene, state } from './state.js';
import { functionTotal } from './totals.js';

function showFacts() {
  const { facts, notes, footnote } = scene.view;
  byId('facts', HTMLElement).replaceChildren(
    ...facts.map(([value, meaning]) => element('li', '', element('b', '', value), ` ${meaning}`)),
  );
  byId('notes', HTMLElement).replaceChildren(...notes.map((note) => element('li', '', note)));
  byId('footnote', HTMLElement).textContent = footnote;
}

function tallyText() {
  if (!matches) return '';
  if (!matches.count) return 'no function matches';
  const functions = `${countText(matches.count)} function${matches.count > 1 ? 's' : ''}`;
  return `${functions}, ${shareText(matches.total, scene.view.total)}`;
}

function showSelected() {
  const title = byId('selected', HTMLElement);
  if (state.fn < 0) {
    title.replaceChildren();
    return;
  }
  const { total, self, old } = functionTotal(scene, state.fn);
  const { metric, view } = scene;
  const weight = report.isDiff
    ? element('span', directionOf(total - old), changeText(total - old, metric))
    : `${shareText(total, view.total)} (${amountText(total, metric)})` +
      (self ? `, self ${shareText(self, view.total)}` : '');
  title.replaceChildren(
    clipped('name', report.functions[state.fn].name),
    element('span', 'weight', total || old ? weight : 'not in these threads'),
  );
}

export function connectSummary() {
  document.title = `${report.title} – Sleepy`;
  byId('title', HTMLElement).append(clipped('', report.title));
  onChange((change) => {
    if (change.scene) showFacts();
    if (change.matches) byId('tally', HTMLElement).textContent = tallyText();
    if (change.scene || change.selection) showSelected();
  });
}
