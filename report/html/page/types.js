// The types that the page shares. cli/html*.c write the ReportData.

/**
 * @typedef {object} ReportData
 * @property {string} title
 * @property {boolean} isExact Whether the metric `calls` has the calls of each stack's leaf.
 * @property {boolean} isDiff
 * @property {boolean} isByLine Whether this is a diff whose rows are lines.
 * @property {{old: number, new: number}} runs What each side's values are divided by in a diff.
 * @property {Metric[]} metrics
 * @property {number} metric The one to show first.
 * @property {SourceFile[]} files
 * @property {ProgramFunction[]} functions
 * @property {{functions: number[], lines: number[]}} frames A frame is a line of a function.
 * @property {{frames: number[], threads: number[], values: number[][], firstOld: number}} stacks
 *   `values` has a list for each metric; stacks.js unpacks `frames`.
 * @property {{label: string, views: View[]}[]} scopes What the thread picker offers, each with a
 *   view for each metric.
 */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {number} nanoseconds In one unit; 0 if it is no time.
 */

/**
 * @typedef {object} SourceFile
 * @property {string} name
 * @property {string} path
 * @property {string} link Its absolute path, encoded for a URL; empty if not known.
 * @property {string} warning
 * @property {Record<number, string | undefined>} lines The text around the sampled lines.
 * @property {Record<number, number | undefined>} [moved] In a changed file, where they are now.
 */

/**
 * @typedef {object} ProgramFunction
 * @property {string} name
 * @property {string} brief For where there is little room.
 * @property {number} file
 * @property {string} module
 * @property {number} whole Itself, or the first part of a function that lies in several files.
 * @property {number} owner As in analysis/select/ownership.h: the higher, the more the user's. -1 for a marker.
 */

/**
 * @typedef {object} View
 * @property {number[] | null} threads Those that count; null for all.
 * @property {number} total What shares are of.
 * @property {number} oldTotal
 * @property {[label: string, value: string][]} facts
 * @property {string[]} notes
 * @property {string} footnote
 * @property {number[]} columns The metrics that a site's `amounts` are of.
 * @property {Site[]} sites
 * @property {Difference[]} changes
 */

/** @typedef {{fn: number, line: number}} Place */
/** @typedef {{total: number, self: number, old: number, calls: number, oldCalls?: number}} Sum */

/**
 * @typedef {object} SiteDetails
 * @property {number | null} margin
 * @property {number[]} amounts
 * @property {number | null} speedUp Of the run without it; null where that does not follow.
 * @property {string} [where] For a site without a line.
 * @property {string} [into] The library function in which most of its time goes.
 * @property {string} [via] The outermost of the functions that only lead here.
 * @property {number} folded How many lines those have.
 */
/** @typedef {Place & Sum & SiteDetails} Site */

/**
 * @typedef {object} Verdict
 * @property {number | null} margin
 * @property {boolean} isSignificant
 * @property {boolean} isEcho Another row tells the same better.
 * @property {string} [where] The old and the new line, and how they belong together.
 */
/** @typedef {Place & Sum & Verdict} Difference */

/**
 * @typedef {object} Subset
 * @property {View} view
 * @property {Metric} metric
 * @property {Uint32Array} members The stacks that count.
 * @property {Float64Array} weights By stack.
 * @property {Float64Array | null} calls By stack, of its leaf; null unless the profile is exact.
 */

/**
 * @typedef {object} Matches
 * @property {Uint8Array} byFunction
 * @property {Uint8Array} byStack
 * @property {(text: string) => boolean} isMatch
 * @property {number} count Of functions.
 * @property {number} total
 */

/**
 * @typedef {object} State
 * @property {number} metric
 * @property {number} scope
 * @property {string} list The left pane's tab.
 * @property {string} detail The right pane's tab.
 * @property {string} search
 * @property {number} fn The selected function, or -1.
 * @property {number} line Its selected line, or 0. Negative for one that only the old side has.
 * @property {number[]} zoom The functions that lead to the flame graph's widest box.
 * @property {string[]} switches The ids of the check boxes that are on.
 * @property {Record<string, string>} sorts By a table's id, the title of its sorted column.
 */

/** @typedef {{subset: boolean, matches: boolean, selection: boolean, origin?: object}} Change */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [hint]
 * @property {string} className
 * @property {(row: Row) => Node | string} cell
 * @property {(row: Row) => number} [sortKey]
 */
