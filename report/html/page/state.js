// What the reader has chosen. The address holds it too, so reloading and going back keep it.
import { addressOf, stateFromAddress } from './address.js';
import { findMatches } from './search.js';
import { makeSubset } from './subset.js';
import { functionTotal } from './totals.js';

/** A site that holds this much, such as a main loop, is the whole program and tells nothing. */
export const TRUNK_SHARE = 0.99;
const ADDRESS_DELAY_MS = 150; // Browsers limit how often a page may change its address.

/** @type {State} */
export const state = stateFromAddress();
export let subset = makeSubset(state.scope, state.metric, state.stretch);
export let matches = findMatches(subset, state.search);

/** @type {((change: Change) => void)[]} */
const listeners = [];
let addressTimer = 0;

function saveAddress() {
  clearTimeout(addressTimer);
  history.replaceState(null, '', addressOf(state));
}

/** @param {(change: Change) => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/** @param {Change} change */
function announce(change) {
  for (const listener of listeners) listener(change);
}

/**
 * @param {Partial<State>} wanted
 * @param {object} [origin] The view that asks, which need not go looking for its own selection.
 */
export function update(wanted, origin) {
  const before = { ...state };
  Object.assign(state, wanted);
  const isNewSubset =
    state.metric !== before.metric ||
    state.scope !== before.scope ||
    String(state.stretch) !== String(before.stretch);
  const isNewSearch = isNewSubset || state.search !== before.search;
  if (isNewSubset && !wanted.zoom) state.zoom = [];
  if (isNewSubset) subset = makeSubset(state.scope, state.metric, state.stretch);
  if (isNewSearch) matches = findMatches(subset, state.search);
  if (isNewSubset || state.fn < 0) keepSomethingSelected();
  announce({
    subset: isNewSubset,
    matches: isNewSearch,
    selection: state.fn !== before.fn || state.line !== before.line,
    origin,
  });
  clearTimeout(addressTimer);
  addressTimer = setTimeout(saveAddress, ADDRESS_DELAY_MS);
}

/**
 * Like update(), but the browser's Back button undoes it.
 * @param {Partial<State>} wanted
 */
export function follow(wanted) {
  saveAddress();
  history.pushState(null, '');
  update(wanted);
}

function keepSomethingSelected() {
  const { total: own, old, calls } = functionTotal(subset, state.fn);
  if (own || old || calls) return;
  const { sites, changes, total } = subset.view;
  /** @param {Site} site */
  const isTelling = (site) =>
    Math.max(site.total, total - site.total) < TRUNK_SHARE * total || 2 * site.self > total;
  const first = changes.find((row) => !row.isEcho) ?? sites.find(isTelling) ?? sites[0];
  Object.assign(state, { fn: first?.fn ?? -1, line: first?.line ?? 0 });
}

/** Shows the first state, once every view listens. */
export function start() {
  keepSomethingSelected();
  announce({ subset: true, matches: true, selection: true });
  addEventListener('popstate', () => update(stateFromAddress()));
}
