// The stacks that count under a choice of threads, metric and stretch. The report has views of the
// whole time for the usual choices; the others are made here.
import { TIME, amountText, countText } from './format.js';
import { companionOf, countsOf, marginsOf } from './margins.js';
import { rankSites } from './sites.js';
import { firstOldStack, report } from './stacks.js';
import { WHOLE, baseSlices, slices, thinningIn, valuesIn } from './stretch.js';

const FEW_SAMPLES = 100;
const TRUNK = 0.98;
const USER = 3;
const callsMetric = report.isExact ? report.metrics.findIndex(({ name }) => name === 'calls') : -1;

/**
 * Each stack's value, as a mean over the runs.
 * @param {number} metric
 */
function meansOf(metric) {
  return Float64Array.from(
    report.stacks.values[metric],
    (value, stack) => value / (stack < firstOldStack ? report.runs.new : report.runs.old),
  );
}

/**
 * @param {number[] | null} threads
 * @param {number[]} threadOf
 * @param {(stack: number) => unknown} hasWeight
 */
function membersAmong(threads, threadOf, hasWeight) {
  const wanted = threads && new Set(threads);
  const members = [];
  for (let stack = 0; stack < threadOf.length; stack++) {
    if (hasWeight(stack) && (!wanted || wanted.has(threadOf[stack]))) members.push(stack);
  }
  return Uint32Array.from(members);
}

/**
 * By metric, with the samples that filters have left out.
 * @param {number[] | null} threads
 * @param {number} metric
 * @param {Float64Array[]} shown
 * @param {Stretch | null} stretch
 */
function totalsOf(threads, metric, shown, stretch) {
  const base = report.timeline?.base;
  const values = base ? valuesIn(baseSlices, base.values, stretch) : shown;
  const members = membersAmong(threads, (base ?? report.stacks).threads, () => true);
  return values.map((list, index) =>
    members.reduce(
      (sum, stack) => sum + (index !== countsOf(metric) || values[metric][stack] ? list[stack] : 0),
      0,
    ),
  );
}

/**
 * @param {number[]} totals
 * @param {number} metric
 */
function totalText(totals, metric) {
  /** @param {number} index */
  const text = (index) =>
    `${totals[index] ? amountText(totals[index], report.metrics[index]) : 0} ${report.metrics[index].name}`;
  const parts = [metric, companionOf(metric)].filter((index) => index >= 0).map(text);
  const count = totals[countsOf(metric)];
  if (countsOf(metric) >= 0 && countsOf(metric) !== metric) {
    parts.push(`from ${countText(count)} sample${count === 1 ? '' : 's'}`);
  }
  return parts.join(', ');
}

/**
 * @param {number[] | null} threads
 * @param {number} metric
 * @param {Stretch | null} stretch
 * @returns {Subset}
 */
function computeSubset(threads, metric, stretch) {
  const values = valuesIn(slices, report.stacks.values, stretch);
  const weights = values[metric];
  const members = membersAmong(threads, report.stacks.threads, (stack) => weights[stack]);
  const totals = totalsOf(threads, metric, values, stretch);
  const total = totals[metric];
  const lengthNs = (stretch ? stretch[1] - stretch[0] : WHOLE) * (report.timeline?.grainNs ?? 0);
  const { nanoseconds } = report.metrics[metric];
  const isRunTime =
    report.timeline?.lanes.length === 1 && Math.abs((total * nanoseconds) / lengthNs - 1) < 0.1;
  const thinning = thinningIn(stretch);
  const margins = marginsOf(members, values, metric, total, thinning);
  const beside = companionOf(metric);
  const notes = report.scopes[0].views[metric].notes.filter((it) => it.startsWith('Warning'));
  const isRough = totals[countsOf(metric)] / thinning < FEW_SAMPLES;
  /** @type {View} */
  const view = {
    threads,
    total,
    oldTotal: 0,
    facts: [
      ['Duration', amountText(lengthNs, TIME)],
      ['Total', totalText(totals, metric) + (isRough ? '; so few make rough shares' : '')],
    ],
    notes,
    footnote: '',
    columns: beside < 0 ? [metric] : [metric, beside],
    sites: rankSites(members, weights, values[beside], margins),
    changes: [],
  };
  // With several threads, the gain takes more than the page knows.
  for (const site of isRunTime ? view.sites : []) {
    if (report.functions[site.fn].owner !== USER) continue;
    site.gain = site.total;
    site.speedUp = site.total < TRUNK * total ? total / (total - site.total) : null;
  }
  if (thinning > 1) {
    view.facts.push(['Timeline', `has kept one observation in ${Math.ceil(thinning)} here`]);
  }
  return { view, metric: report.metrics[metric], members, weights, calls: null };
}

/**
 * @param {number} scope
 * @param {number} metric
 * @param {Stretch | null} stretch
 * @returns {Subset}
 */
export function makeSubset(scope, metric, stretch) {
  if (stretch && report.metrics[metric].isOfHeap) {
    const whole = makeSubset(scope, metric, null);
    const notes = [...whole.view.notes, "A heap's lines are known only for the whole recording."];
    return { ...whole, view: { ...whole.view, notes } };
  }
  const { views, threads: own = views[0]?.threads ?? null } = report.scopes[scope];
  const view = views[metric];
  const threads = view ? view.threads : own;
  if (stretch || !view) return computeSubset(threads, metric, stretch);
  const weights = meansOf(metric);
  const calls = callsMetric < 0 ? null : meansOf(callsMetric);
  const members = membersAmong(threads, report.stacks.threads, (it) => weights[it] || calls?.[it]);
  return { view, metric: report.metrics[metric], members, weights, calls };
}
