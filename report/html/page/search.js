// What a search matches: part of a function's, file's or module's name, or a /regular expression/.
import { firstOldStack, report, stacks } from './stacks.js';

/**
 * @param {string} query
 * @returns {(text: string) => boolean}
 */
function matcherFor(query) {
  const source = /^\/(.+)\/$/.exec(query)?.[1];
  if (source) {
    try {
      const pattern = new RegExp(source);
      return (text) => pattern.test(text);
    } catch {
      // Half typed, or meant as plain text.
    }
  }
  const part = query.toLowerCase();
  return (text) => text.toLowerCase().includes(part);
}

/**
 * @param {Subset} subset
 * @param {string} query
 * @returns {Matches | null} Null for no query.
 */
export function findMatches(subset, query) {
  if (!query.trim()) return null;
  const isMatch = matcherFor(query.trim());
  const wholes = new Set(
    report.functions
      .filter(({ name, file, module }) => [name, report.files[file].name, module].some(isMatch))
      .map(({ whole }) => whole),
  );
  const byFunction = Uint8Array.from(report.functions, ({ whole }) => Number(wholes.has(whole)));
  const byStack = new Uint8Array(subset.weights.length);
  const seen = new Uint8Array(byFunction.length);
  const { starts, functions } = stacks;
  let total = 0;
  for (const stack of subset.members) {
    for (let at = starts[stack]; at < starts[stack + 1]; at++) {
      if (byFunction[functions[at]]) byStack[stack] = seen[functions[at]] = 1;
    }
    if (byStack[stack] && stack < firstOldStack) total += subset.weights[stack];
  }
  const count = seen.reduce((sum, it) => sum + it, 0);
  return { byFunction, byStack, count, total, isMatch };
}
