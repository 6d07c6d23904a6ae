// The types that the page shares. report/html/*.c write the ReportData.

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
 * @property {{functions: number[], lines: number[], places: Record<number, string | undefined>}} frames
 *   A frame is a line of a function, or a place in one that has no lines.
 * @property {{frames: number[], threads: number[], values: number[][], firstOld: number}} stacks
 *   `values` has a list for each metric; stacks.js unpacks `frames`.
 * @property {{label: string, views: View[], threads?: number[]}[]} scopes What the thread picker
 *   offers, each with a view for each metric, or else with its threads.
 * @property {TimelineData} [timeline]
 * @property {MemoryData} [memory]
 */

/**
 * Bytes, in equal parts of the recording.
 * @typedef {object} MemoryData
 * @property {number[]} heap
 * @property {number[]} resident
 * @property {number} lengthNs
 */

/**
 * Times are grains from its start.
 * @typedef {object} TimelineData
 * @property {number} grainNs
 * @property {number} lengthNs
 * @property {number} offsetNs From the start of the recording to its own.
 * @property {number} unixMs Its start, if times are to be the clock's; or else 0.
 * @property {number} periodNs
 * @property {number} stepNs 0 unless it is coarse.
 * @property {PackedPlacement} placement
 * @property {{placement: PackedPlacement, threads: number[], values: number[][]} | null} base
 *   What shares are of, where filters have left stacks out.
 * @property {{name: string, activity: number}[]} states An activity is 0 for computing, 1 for
 *   waiting for a CPU, 2 for blocked.
 * @property {number[]} stateOf By stack.
 * @property {(PackedPlacement & {isPath: boolean})[]} layers Of the stacks that a derived metric adds.
 * @property {string} otherSides Two numbers for each wait that has a known one: how many slices it
 *   is after the last such wait, and that side's lane.
 * @property {Lane[]} lanes
 * @property {Episode[]} episodes The longest first.
 */

/**
 * @typedef {object} PackedPlacement
 * @property {string} slices Three numbers each: its stack, the gap since the slice before, and
 *   twice its length, plus 1 if it is coarse.
 * @property {number[]} followers Four numbers for each stack without slices: itself, its guide or
 *   -1, and its extent's ends.
 */

/**
 * @typedef {object} Placement
 * @property {Uint32Array} stacks By slice, as are the next three.
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint8Array} isCoarse
 * @property {Float64Array} lengths By stack, of all its slices.
 * @property {number[]} followers
 * @property {number[]} firsts Where each part's slices begin, and where the last one's end.
 */

/** @typedef {[start: number, end: number]} Stretch */
/** @typedef {{label: string, command: string, threads: number[], first: number, end: number}} Lane */

/**
 * @typedef {object} Episode
 * @property {string} what
 * @property {string} place
 * @property {boolean} isPhase
 * @property {number} lane
 * @property {number} start
 * @property {number} end
 */

/**
 * @typedef {object} Margins
 * @property {Float64Array} squares By stack, what it adds to a variance.
 * @property {(value: number, squares: number) => number | null} of
 */

/**
 * @typedef {object} Metric
 * @property {boolean} [isOfHeap] Then it is known only for the whole recording.
 * @property {string} name
 * @property {string} unit
 * @property {number} nanoseconds In one unit; 0 if it is no time.
 * @property {number} [counts] A derived metric has its own counts and CPU time. Those are hidden,
 *   and come last.
 * @property {number} [companion]
 * @property {boolean} [isHidden]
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
 * @property {boolean} isUnnamed Known only by its address.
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
 * @property {number} [gain] The most that removing it could save, where that can be said.
 * @property {number | null} [speedUp] Of the run without it; null where that does not follow.
 * @property {string[]} [waiters] Who waited for it.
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
 * @property {Stretch | null} stretch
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
