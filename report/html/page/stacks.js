// The report's data, with its stacks unpacked into flat arrays.
import { byId } from './dom.js';

/** @type {ReportData} */
export const report = JSON.parse(byId('data', HTMLScriptElement).text);

// Every thread that has a lane can be chosen, though the report has no views for most.
const offered = new Set(report.scopes.map(({ label }) => label));
const lanes = report.timeline?.lanes ?? [];
for (const { label, threads } of lanes.length > 1 ? lanes : []) {
  if (!offered.has(label)) report.scopes.push({ label, threads, views: [] });
  offered.add(label);
}

/**
 * What a part of a function counts for in lists and trees.
 * @param {number} fn
 */
export function wholeOf(fn) {
  return report.functions[fn]?.whole ?? -1;
}

/**
 * Each packed stack is the number of frames that it shares with the one before, the number that
 * follow, and those frames.
 * @param {number[]} packed
 * @param {number} count
 */
function unpackStacks(packed, count) {
  const starts = new Uint32Array(count + 1);
  for (let stack = 0, at = 0; stack < count; stack++, at += 2 + packed[at + 1]) {
    starts[stack + 1] = starts[stack] + packed[at] + packed[at + 1];
  }
  const frames = new Uint32Array(starts[count]);
  for (let stack = 0, at = 0; stack < count; stack++) {
    const shared = packed[at++];
    const added = packed[at++];
    let to = starts[stack];
    for (let level = 0; level < shared; level++) frames[to++] = frames[starts[stack - 1] + level];
    for (let level = 0; level < added; level++) frames[to++] = packed[at++];
  }
  const functionOf = report.frames.functions.map(wholeOf);
  const functions = new Uint32Array(frames.length);
  for (let at = 0; at < frames.length; at++) functions[at] = functionOf[frames[at]];
  return { starts, frames, functions };
}

/** Stack `s` fills `frames` and `functions` from `starts[s]` up to `starts[s + 1]`, root first. */
export const stacks = unpackStacks(report.stacks.frames, report.stacks.threads.length);

/** Whether any of the first rows has its line's text. */
export const hasSources = report.scopes.some(({ views }) =>
  views.some(({ sites, changes }) =>
    [...sites, ...changes].slice(0, 20).some(({ fn, line }) => lineText(fn, line)),
  ),
);

/** In a diff, the old profile's stacks follow the new one's. */
export const firstOldStack = report.stacks.firstOld;

/**
 * Such as `sort.c:12`, or else the module's name.
 * @param {number} fn
 * @param {number} line
 */
export function placeText(fn, line) {
  const { file, module } = report.functions[fn];
  const { name } = report.files[file];
  if (!name) return module;
  return line ? `${name}:${line}` : name;
}

/**
 * @param {number} fn
 * @param {number} line
 */
export function lineText(fn, line) {
  return report.files[report.functions[fn].file].lines[line]?.trim() ?? '';
}

/** Those that the picker offers. */
export const metricNames = report.metrics.filter((it) => !it.isHidden).map((it) => it.name);
