// Numbers as people read them, worded as in the text report.

const SEPARATED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** @type {Metric} */
export const TIME = { name: 'time', unit: 'nanoseconds', nanoseconds: 1 };

/**
 * Three digits, in the largest of the units that leaves at least 1.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; unit + 1 < units.length && Math.round(Math.abs(value)) >= step; unit++) value /= step;
  const size = Math.abs(value);
  const decimals = unit === 0 ? 0 : Number(size < 99.95) + Number(size < 9.995);
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} value */
export function countText(value) {
  return SEPARATED.format(value);
}

/**
 * @param {number} value
 * @param {Metric} metric
 */
export function amountText(value, metric) {
  if (!value) return '–';
  if (metric.nanoseconds) return scaled(value * metric.nanoseconds, 1000, ['ns', 'µs', 'ms', 's']);
  if (metric.unit === 'bytes') return scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return countText(value);
}

/**
 * @param {number} value
 * @param {Metric} metric
 */
export function changeText(value, metric) {
  return (value > 0 ? '+' : value < 0 ? '−' : '') + amountText(Math.abs(value), metric);
}

/**
 * One decimal, but never rounded to 0 or 100 from anything else.
 * @param {number} part
 * @param {number} whole
 */
export function shareText(part, whole) {
  if (!part || !whole) return '–';
  const percent = (100 * part) / whole;
  if (percent > 0 && percent < 0.05) return '<0.1%';
  return `${(percent > 99.9 && percent < 100 - 1e-9 ? 99.9 : percent).toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {number} calls
 * @param {Metric} metric
 */
export function perCallText(value, calls, metric) {
  if (!calls) return '–';
  const isBrief = metric.nanoseconds && (value / calls) * metric.nanoseconds < 0.5;
  return isBrief ? '<1 ns' : amountText(value / calls, metric);
}

/**
 * Such as ", 5,000 calls of 1.20 µs", to follow a weight; empty without calls.
 * @param {Sum} sum
 * @param {Metric} metric
 */
export function callsText({ total, calls }, metric) {
  if (!calls) return '';
  if (calls === 1) return ', 1 call';
  const each = metric.name === 'calls' ? '' : ` of ${perCallText(total, calls, metric)}`;
  return `, ${countText(calls)} calls${each}`;
}
