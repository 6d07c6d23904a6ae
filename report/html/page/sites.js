// Ranks the sites of a part that the report has no ranking for, such as a stretch. The rules, and
// their reasons, are those of analysis/sites.c. A frame is a line.
import { report, stacks } from './stacks.js';

const PASSED = 0.95;
const KEPT = 0.02;
const OWED = 0.99;
const LEFT = 0.9;
const NONE = -1;

const EVALUATOR = 0; // As in analysis/select/ownership.h.
const ownerOf = Int8Array.from(report.frames.functions, (fn) => report.functions[fn].owner);
const isUnnamed = Int8Array.from(
  report.frames.functions,
  (fn) => +!!report.functions[fn].isUnnamed,
);

/** Boyer and Moore's vote, and then the weight that the winner has. */
class Vote {
  candidate = 0;
  lead = 0;
  weight = 0;

  /**
   * @param {number} candidate
   * @param {number} weight
   * @param {boolean} isCounting
   */
  cast(candidate, weight, isCounting) {
    const agrees = candidate === this.candidate;
    if (isCounting) this.weight += agrees ? weight : 0;
    else this.lead += agrees ? weight : -weight;
    if (this.lead < 0) [this.candidate, this.lead] = [candidate, -this.lead];
  }
}

class Line {
  total = 0;
  self = 0;
  beside = 0;
  squares = 0;
  shown = 0;
  ownSelf = 0;
  callee = new Vote();
  library = new Vote();
  countedIn = -1;
  shownIn = -1;
  isPassedTo = false;
  isListed = true;
  folded = 0;
  via = NONE;

  /** @param {number} frame */
  constructor(frame) {
    this.frame = frame;
  }
}

class Folder {
  /** @type {(Line | undefined)[]} */
  byFrame = new Array(ownerOf.length);
  /** @type {Line[]} */
  lines = [];
  #visit = 0;

  /** @param {number} frame */
  #lineOf(frame) {
    let line = this.byFrame[frame];
    if (!line) this.lines.push((line = this.byFrame[frame] = new Line(frame)));
    return line;
  }

  /**
   * @param {number} stack
   * @param {number} weight
   * @param {boolean} isCounting
   */
  vote(stack, weight, isCounting) {
    const { starts, frames } = stacks;
    const [root, leaf] = [starts[stack], starts[stack + 1] - 1];
    const visit = ++this.#visit;
    let best = 0;
    for (let at = root; at <= leaf; at++) best = Math.max(best, ownerOf[frames[at]]);
    /** @type {Line | undefined} */
    let previous;
    let [last, deepest] = [leaf, leaf];
    while (deepest > root && ownerOf[frames[deepest]] >= 0 && ownerOf[frames[deepest]] < best)
      deepest--;
    for (let at = root; at <= leaf; at++) {
      const owner = ownerOf[frames[at]];
      if (owner < 0 ? at < leaf : owner < best) continue;
      if (isUnnamed[frames[at]] && (previous || at !== deepest)) continue;
      last = at;
      const line = this.#lineOf(frames[at]);
      if (line.shownIn === visit) continue;
      line.shownIn = visit;
      if (!isCounting) line.shown += weight;
      previous?.callee.cast(line.frame, weight, isCounting);
      previous = line;
    }
    previous?.callee.cast(NONE, weight, isCounting);
    const innermost = this.#lineOf(frames[last]);
    const library =
      last < leaf && ownerOf[frames[last + 1]] !== EVALUATOR
        ? report.frames.functions[frames[last + 1]]
        : NONE;
    innermost.library.cast(library, weight, isCounting);
    if (!isCounting) innermost.self = innermost.ownSelf += weight;
  }

  /**
   * @param {number} stack
   * @param {number} weight
   * @param {number} beside
   * @param {number} squares
   */
  add(stack, weight, beside, squares) {
    for (let at = stacks.starts[stack]; at < stacks.starts[stack + 1]; at++) {
      const line = this.#lineOf(stacks.frames[at]);
      const hasGivenWay = isUnnamed[line.frame] && line.shownIn !== this.#visit;
      if (hasGivenWay || line.countedIn === stack) continue;
      line.countedIn = stack;
      line.total += weight;
      line.beside += beside;
      line.squares += squares;
    }
  }

  /** @param {Line} line */
  #nextInChain({ callee, ownSelf, total }) {
    const next = this.byFrame[callee.candidate];
    const shared = callee.weight;
    const isSame = shared > 0 && ownSelf <= KEPT * total && shared >= PASSED * total;
    return next && isSame && shared >= OWED * next.total ? next : undefined;
  }

  /**
   * Returns the line that starts the next chain, if any does.
   * @param {Line} first
   */
  #foldChain(first) {
    const chain = [first];
    let end = this.#nextInChain(first);
    for (; end && end.total >= LEFT * first.total; end = this.#nextInChain(end)) chain.push(end);
    const named = chain.reduce((a, b) => (tellingRank(b) >= tellingRank(a) ? b : a));
    named.folded = chain.length - 1;
    named.via = named === first ? NONE : report.frames.functions[first.frame];
    for (const line of chain.slice(chain.indexOf(named) + 1)) {
      if (line.isListed) named.self = Math.min(named.self + line.self, named.total);
    }
    for (const line of chain) line.isListed &&= line === named;
    return end;
  }

  fold() {
    for (const line of this.lines) {
      line.isListed = 2 * line.shown >= line.total;
      const next = this.#nextInChain(line);
      if (next) next.isPassedTo = true;
    }
    for (const line of this.lines.filter(({ isPassedTo }) => !isPassedTo)) {
      for (let first = /** @type {Line | undefined} */ (line); first; )
        first = this.#foldChain(first);
    }
  }
}

/** @param {Line} line */
function tellingRank({ frame }) {
  return report.frames.lines[frame] ? 2 : Number(ownerOf[frame] >= 0 && !isUnnamed[frame]);
}

/**
 * @param {Site} a
 * @param {Site} b
 */
function heaviestFirst(a, b) {
  const [first, second] = [a, b].map(({ fn }) => report.functions[fn].name);
  const byName = Number(first > second) - Number(first < second);
  return b.total - a.total || b.self - a.self || byName || a.line - b.line;
}

/**
 * @param {Uint32Array} members
 * @param {Float64Array} weights By stack, as is the next.
 * @param {Float64Array | undefined} beside
 * @param {Margins} margins
 * @returns {Site[]}
 */
export function rankSites(members, weights, beside, margins) {
  const folder = new Folder();
  const withFrames = members.filter((stack) => stacks.starts[stack + 1] > stacks.starts[stack]);
  for (const stack of withFrames) {
    folder.vote(stack, weights[stack], false);
    folder.add(stack, weights[stack], beside?.[stack] ?? 0, margins.squares[stack]);
  }
  for (const stack of withFrames) folder.vote(stack, weights[stack], true);
  folder.fold();
  /** @param {number} fn */
  const nameOf = (fn) => report.functions[fn]?.brief;
  return folder.lines
    .filter(({ isListed, total }) => isListed && total)
    .map(({ frame, total, self, squares, library, folded, via, ...line }) => ({
      fn: report.frames.functions[frame],
      line: report.frames.lines[frame],
      where: report.frames.places[frame],
      total,
      self,
      old: 0,
      calls: 0,
      margin: margins.of(total, squares),
      amounts: beside ? [total, line.beside] : [total],
      into: 2 * library.weight > total ? nameOf(library.candidate) : undefined,
      via: nameOf(via),
      folded,
    }))
    .sort(heaviestFirst);
}
