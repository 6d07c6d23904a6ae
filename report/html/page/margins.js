// How certain a share is, as analysis/select/metric.c has it.
import { report, stacks } from './stacks.js';

const Z = 1.959964;
const RUNNABLE = 1;

/** @param {string} name */
function metricNamed(name) {
  return report.metrics.findIndex((metric) => metric.name === name);
}

/**
 * The one to show beside it, or -1.
 * @param {number} metric
 */
export function companionOf(metric) {
  const { name, companion } = report.metrics[metric];
  return companion ?? metricNamed(name === 'cpu' ? 'wall' : holdsWaits(metric) ? 'cpu' : '');
}

/**
 * The one that has its numbers of samples, or -1.
 * @param {number} metric
 */
export function countsOf(metric) {
  return report.metrics[metric].counts ?? metricNamed('samples');
}

/** @param {number} metric */
function holdsWaits(metric) {
  return ['wall', 'elapsed', 'work'].includes(report.metrics[metric].name);
}

/**
 * What the waits for a CPU add to each observation, and the part of them that followed a sleep.
 * @param {Uint32Array} members
 * @param {Float64Array[]} values
 * @param {number} metric
 */
function waitsForCpu(members, values, metric) {
  const cpu = values[companionOf(metric)];
  if (!holdsWaits(metric) || !cpu) return { stretch: 1, woken: 0 };
  const [wall, counts] = [values[metric], values[countsOf(metric)]];
  /** @param {number} stack */
  const leafOf = (stack) => stacks.frames[stacks.starts[stack + 1] - 1];
  const sleepsAt = new Set();
  let [running, runnable, woken] = [0, 0, 0];
  for (const stack of members) {
    if (counts[stack] > 0 && cpu[stack]) running += wall[stack];
    else if (counts[stack] > 0) sleepsAt.add(leafOf(stack));
  }
  const { states = [], stateOf = [] } = report.timeline ?? {};
  for (const stack of members) {
    if (counts[stack] > 0 || states[stateOf[stack]]?.activity !== RUNNABLE) continue;
    runnable += wall[stack];
    if (sleepsAt.has(leafOf(stack))) woken += wall[stack];
  }
  return { stretch: running > 0 ? 1 + (runnable - woken) / running : 1, woken };
}

/**
 * @param {Uint32Array} members
 * @param {Float64Array[]} values By metric and stack.
 * @param {number} metric
 * @param {number} total What shares are of, which filters may make more than the members have.
 * @param {number} thinning
 * @returns {Margins}
 */
export function marginsOf(members, values, metric, total, thinning) {
  const squares = new Float64Array(values[metric].length);
  if (countsOf(metric) < 0) return { squares, of: () => null };
  const { stretch, woken } = waitsForCpu(members, values, metric);
  let [allSquares, shown] = [0, 0];
  for (const stack of members) {
    const count = values[countsOf(metric)][stack];
    const value = values[metric][stack] * (values[companionOf(metric)]?.[stack] ? stretch : 1);
    squares[stack] = count > 0 ? ((value * value) / count) * thinning : 0;
    allSquares += squares[stack];
    shown += values[metric][stack];
  }
  allSquares *= total / (shown || 1);
  /** @type {Margins['of']} */
  const of = (value, own) => {
    const share = value / total;
    if (!allSquares || !(share >= 0 && share <= 1)) return null;
    const weight = allSquares / total;
    const variance = own * (1 - share) ** 2 + Math.max(allSquares - own, 0) * share ** 2;
    const chance = (Z * Math.sqrt(variance + (Z * weight) ** 2 / 4)) / (total + Z * Z * weight);
    const misplaced = (woken / total) * Math.min(0.5, 2 * Math.sqrt(share * (1 - share)));
    return 100 * Math.hypot(chance, misplaced);
  };
  return { squares, of };
}
