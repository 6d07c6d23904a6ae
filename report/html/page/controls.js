// The pickers, tabs and buttons around the views, and the keys that work anywhere.
import { byId, recall, remember } from './dom.js';
import { metricNames, report } from './stacks.js';
import { onChange, state, update } from './state.js';

/** @param {string} selector */
function all(selector) {
  return [...document.querySelectorAll(selector)].filter((it) => it instanceof HTMLElement);
}

/**
 * @param {'metric' | 'scope'} name
 * @param {string[]} choices
 */
function connectPicker(name, choices) {
  const picker = byId(name, HTMLSelectElement);
  for (const choice of choices) picker.add(new Option(choice));
  picker.disabled = choices.length < 2;
  picker.addEventListener('change', () => update({ [name]: picker.selectedIndex }));
  onChange(() => (picker.selectedIndex = state[name]));
}

/** @param {'list' | 'detail'} name */
function connectTabs(name) {
  const tabs = all(`#${name}-pane [role=tab]`);
  tabs.forEach((tab, index) => {
    tab.addEventListener('click', () => update({ [name]: tab.dataset.tab }));
    tab.addEventListener('keydown', ({ key }) => {
      const step = key === 'ArrowRight' ? 1 : key === 'ArrowLeft' ? -1 : 0;
      const next = step ? tabs.at((index + step) % tabs.length) : undefined;
      next?.click();
      next?.focus();
    });
  });
  onChange(() => {
    for (const tab of tabs) {
      const isOpen = tab.dataset.tab === state[name];
      tab.ariaSelected = String(isOpen);
      tab.tabIndex = isOpen ? 0 : -1;
    }
    for (const part of all(`#${name}-pane [data-for]`)) {
      part.hidden = part.dataset.for !== state[name];
    }
  });
}

/** @param {string} id */
function connectSwitch(id) {
  const box = byId(id, HTMLInputElement);
  box.addEventListener('change', () => {
    const others = state.switches.filter((other) => other !== id);
    const zoom = id.startsWith('flame') ? [] : state.zoom;
    update({ switches: box.checked ? [...others, id] : others, zoom });
  });
  onChange(() => (box.checked = state.switches.includes(id)));
}

/** @param {Element | null} pane The one to fill the window; none if it already does. */
function enlarge(pane) {
  for (const other of all('.pane')) {
    const isLarge = other.classList.toggle('large', other === pane && !other.matches('.large'));
    other.querySelector('.enlarge')?.setAttribute('aria-pressed', String(isLarge));
  }
}

/** @param {string} id */
function focusOn(id) {
  const view = byId(id, HTMLElement);
  if (!view.closest('.large')) enlarge(null);
  view.focus();
}

function connectSearch() {
  const search = byId('search', HTMLInputElement);
  search.addEventListener('input', () => update({ search: search.value }));
  search.addEventListener('keydown', (event) => {
    if (event.key === 'Escape') update({ search: '' });
    else if (event.key !== 'Enter' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    focusOn(state.list);
  });
  onChange(() => {
    if (search.value !== state.search) search.value = state.search;
  });
}

/** @param {() => void} onSwitched */
export function connectTheme(onSwitched) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const { dataset } = document.documentElement;
  const systemTheme = () => (system.matches ? 'dark' : 'light');
  /** @param {string | null} theme */
  const apply = (theme) => {
    dataset.theme = theme || systemTheme();
    onSwitched();
  };
  byId('theme', HTMLElement).addEventListener('click', () => {
    apply(dataset.theme === 'dark' ? 'light' : 'dark');
    // Switching back to the system's theme means following the system again.
    remember('theme', dataset.theme === systemTheme() ? '' : (dataset.theme ?? ''));
  });
  system.addEventListener('change', () => apply(recall('theme')));
  apply(recall('theme'));
}

/**
 * @param {KeyboardEvent} event
 * @param {(direction: number) => void} nextEpisode
 */
function pressAnywhere(event, nextEpisode) {
  const isTyping = event.target instanceof Element && event.target.matches('input.typed, select');
  const isTaken = event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey;
  if (isTyping || isTaken || byId('help', HTMLDialogElement).open) return;
  /**
   * @param {Partial<State>} tab
   * @param {string} id
   */
  const open = (tab, id) => () => {
    update(tab);
    focusOn(id);
  };
  /** @param {string} id */
  const click = (id) => () => byId(id, HTMLElement).click();
  const ranked = report.isDiff ? 'changes' : 'sites';
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    0: () => report.timeline && focusOn('timeline'),
    1: open({ list: ranked }, ranked),
    2: open({ list: 'functions' }, 'functions'),
    3: open({ list: 'tree' }, 'tree'),
    4: open({ detail: 'source' }, 'source'),
    5: open({ detail: 'calls' }, 'callers'),
    6: () => focusOn('flame'),
    '/': () => byId('search', HTMLInputElement).select(),
    m: () => update({ metric: (state.metric + 1) % metricNames.length }),
    t: () => update({ scope: (state.scope + 1) % report.scopes.length }),
    T: () => update({ scope: (state.scope || report.scopes.length) - 1 }),
    n: () => nextEpisode(1),
    N: () => nextEpisode(-1),
    f: () => enlarge(document.activeElement?.closest('.pane') ?? null),
    e: click('open-editor'),
    d: click('theme'),
    '?': click('show-help'),
    Escape: () =>
      document.querySelector('.large')
        ? enlarge(null)
        : update(state.search ? { search: '' } : { stretch: null }),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** @param {(direction: number) => void} nextEpisode */
export function connectControls(nextEpisode) {
  for (const part of all(report.isDiff ? '.profile-only' : '.diff-only')) part.remove();
  connectPicker('metric', metricNames);
  connectPicker(
    'scope',
    report.scopes.map((scope) => scope.label),
  );
  connectTabs('list');
  connectTabs('detail');
  connectSearch();
  ['tree-inverted', 'flame-inverted', 'flame-old'].forEach(connectSwitch);
  byId('flame-old-label', HTMLElement).hidden = !report.isDiff;
  for (const button of all('.enlarge')) {
    button.addEventListener('click', () => enlarge(button.closest('.pane')));
  }
  byId('show-help', HTMLElement).addEventListener('click', () =>
    byId('help', HTMLDialogElement).showModal(),
  );
  addEventListener('keydown', (event) => pressAnywhere(event, nextEpisode));
}
