// The state as the page's address holds it. That is by name, since the same address may lead to a
// newer profile, in which everything has another number.
import { hasSources, metricNames, report } from './stacks.js';
import { betweenText, stretchFromText } from './stretch.js';

/** @type {State} */
const INITIAL = {
  metric: report.metric,
  scope: 0,
  stretch: null,
  list: report.isDiff ? 'changes' : 'sites',
  detail: hasSources ? 'source' : 'calls',
  search: '',
  fn: -1,
  line: 0,
  zoom: [],
  switches: [],
  sorts: {},
};
const SORT_PREFIX = 'sort-';

/** @type {string[]} */
let absences = [];

/** Notes on what the address names and the profile lacks. Each is given once. */
export function takeAbsences() {
  return absences.splice(0);
}

/**
 * Two functions may share a name. The file follows it after a line break, which neither holds.
 * @param {ProgramFunction} fn
 */
function keyOf({ name, file }) {
  return `${name}\n${report.files[file].path}`;
}

/** @param {string} key */
function functionOf(key) {
  return report.functions.findIndex((fn) => keyOf(fn) === key);
}

/** @returns {State} */
export function stateFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  absences = [];
  /**
   * @param {'metric' | 'scope' | 'fn'} key
   * @param {string[]} names
   */
  const position = (key, names) => {
    const name = given.get(key);
    const found = name === null ? INITIAL[key] : names.indexOf(name);
    if (name !== null && found < 0) absences.push(`${name.split('\n')[0]} is not in this profile.`);
    return found < 0 ? INITIAL[key] : found;
  };
  /**
   * @param {'list' | 'detail'} key
   * @param {string[]} others
   */
  const word = (key, others) => others.find((it) => it === given.get(key)) ?? INITIAL[key];
  const fn = position('fn', report.functions.map(keyOf));
  const sorts = [...given].filter(([key]) => key.startsWith(SORT_PREFIX));
  const between = given.get('between');
  const stretch = between === null ? null : stretchFromText(between);
  if (between !== null && !stretch) absences.push(`The stretch ${between} is not in this profile.`);
  return {
    stretch,
    metric: position('metric', metricNames),
    scope: position(
      'scope',
      report.scopes.map(({ label }) => label),
    ),
    list: word('list', ['functions', 'tree']),
    detail: word('detail', ['source', 'calls']),
    search: given.get('search') ?? '',
    fn,
    line: fn < 0 ? 0 : Number.parseInt(given.get('line') ?? '') || 0,
    zoom: given.getAll('zoom').map(functionOf),
    switches: given.getAll('on'),
    sorts: Object.fromEntries(sorts.map(([key, title]) => [key.slice(SORT_PREFIX.length), title])),
  };
}

/** @param {State} state */
export function addressOf(state) {
  const address = new URLSearchParams();
  /**
   * @param {keyof State} key
   * @param {() => string} [nameOf]
   */
  const add = (key, nameOf = () => String(state[key])) => {
    if (state[key] !== INITIAL[key]) address.append(key, nameOf());
  };
  add('metric', () => report.metrics[state.metric].name);
  add('scope', () => report.scopes[state.scope].label);
  if (state.stretch) address.append('between', betweenText(state.stretch));
  add('list');
  add('detail');
  add('search');
  add('fn', () => keyOf(report.functions[state.fn]));
  add('line');
  for (const fn of state.zoom) if (fn >= 0) address.append('zoom', keyOf(report.functions[fn]));
  for (const id of state.switches) address.append('on', id);
  for (const [id, title] of Object.entries(state.sorts)) {
    if (title) address.append(SORT_PREFIX + id, title);
  }
  return `#${address}`;
}
