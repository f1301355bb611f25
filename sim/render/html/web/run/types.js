// What the program writes. Time is in ticks: 0 is the start state, and n + 1 is just after event n.

/** @typedef {"requested" | "rounding" | "pending" | "stranded" | "idle"} Part */
/** @typedef {Record<Part | "footprint", number>} Breakdown */
/** @typedef {"parameters" | "gradients" | "optimizer" | "activations" | "temporaries" | "other"} Category */
/** @typedef {Record<Category, number>} Categories */
/** @typedef {{verdict: string, details: string[], advice: string[], isBad: boolean}} Answer */

/**
 * The blocks of one origin that strand memory, as in the report's JSON.
 * @typedef {object} Pin
 * @property {string} site
 * @property {string | null} via
 * @property {number} pinned
 * @property {number} bytes
 * @property {number} blocks
 * @property {string} id Of the one that pins most.
 * @property {number | null} allocated_at
 * @property {number | null} freed_at
 */

/** @typedef {{via: string, bytes: number, blocks: number}} ViaShare */
/** @typedef {{site: string, bytes: number, blocks: number, parts: ViaShare[]}} SiteShare */
/**
 * @typedef {Breakdown & {largest_free: number, sites: SiteShare[], site_count: number, pins: Pin[],
 *   categories: Categories | null}} Heap
 */
/** @typedef {Heap & {kind: "peak" | "failure" | "asked", tick: number, request?: number}} ExplainedMoment */

/**
 * @typedef {object} RunReport
 * @property {string} name
 * @property {number} rank 0 for none.
 * @property {"recording" | "cold" | "alternative" | "other"} role
 * @property {Answer} answer
 * @property {{footprint: number, requested: number, efficiency: number, driverCalls: number, failed: number,
 *   stalls: number, violations: number | null, corrupted: number | null, lowest: number, highest: number}} figures
 *   Null where it was not checked. The last two are the ends of the footprint's spread.
 * @property {boolean} isOwn It is the user's allocator, whose settings are all that the user can choose.
 * @property {number} capacity
 * @property {boolean} isFixedRange
 * @property {boolean} hasSegments Without them, nothing is known of the memory between the blocks.
 * @property {ExplainedMoment[]} moments The failure that matters, if any, the peak, and those of --at.
 * @property {{tick: number, name: string, text: string}[]} violations The first hundred.
 * @property {{tick: number, size: number, cause: string, why: string, site: string} | null} failure
 * @property {string} text
 * @property {string} picture A packed `StoredPicture`.
 */

/** @typedef {{name: string, worst: number, median: number}} RankGap */

/**
 * @typedef {object} RankRow
 * @property {string} name
 * @property {number} footprint
 * @property {number} requested
 * @property {Categories | null} categories When it asks for most.
 * @property {string} outcome Empty if all is well.
 * @property {boolean} isBad
 */

/**
 * The ranks of a job. The rest of the page is of the first, which is the worst.
 * @typedef {object} Ranks
 * @property {string[]} summary
 * @property {RankRow[]} rows
 * @property {{name: string, error: string}[]} unreadable
 * @property {number} median A position in `rows`.
 * @property {RankGap[]} categoryGaps
 * @property {RankGap[]} siteGaps
 */

/**
 * @typedef {object} PageData
 * @property {Ranks | null} ranks
 * @property {string} leak The verdict, in words.
 * @property {boolean} hasCategories
 * @property {string[]} headline
 * @property {string[]} warnings
 * @property {number} lowerBound
 * @property {Answer & {text: string} | null} comparison
 * @property {{name: Part, meaning: string}[]} parts
 * @property {RunReport[]} runs
 * @property {string} labels A packed `StoredLabels`.
 * @property {string} trace A packed `StoredTrace`.
 */

/** @typedef {number[] | {steps: number[]}} Column The values, or each one's difference from the one before. */
/** @typedef {{kind: "oom" | "rejected" | "stall", tick: number, count: number, amount: number}} Incident */

/**
 * Spans of bytes, each there for some ticks.
 * @typedef {object} StoredLayer
 * @property {number} total With those that were left out.
 * @property {Column} from
 * @property {number[]} ticks
 * @property {number[]} segment
 * @property {number[]} offset
 * @property {number[]} length
 * @property {number[] | null} place On the address axis; null where that is the offset.
 * @property {number[]} haze How densely those that were left out cover each cell of the map; empty if none was.
 */

/** @typedef {{size: number[], life: number[], label: number[], id: string[]}} BlockColumns */

/**
 * @typedef {object} StoredPicture
 * @property {Record<Part | "footprint" | "tick", Column> & {stride: number, settled: number[],
 *   categories: Column[]}} timeline It has a column for each category, or none.
 * @property {Incident[]} incidents
 * @property {number} height
 * @property {{rows: number, densest: number}} haze It has twice as many columns as rows.
 * @property {number[] | null} wholeTicks If spans were left out: where none of those was there.
 * @property {StoredLayer & BlockColumns} blocks
 * @property {StoredLayer} pending
 * @property {StoredLayer} held
 */

/** @typedef {{texts: string[], stacks: number[][], labels: number[][], savings: number[][]}} StoredLabels */
/** @typedef {{count: number, bytes: number, largest: number}} Tally */

/**
 * @typedef {object} StoredTrace
 * @property {number} end The tick after the last.
 * @property {{tick: number, name: string}[]} marks
 * @property {number} markCount With those that were left out.
 * @property {{stride: number, times: Column} | null} clock
 * @property {Tally[]} sizes By the number of bits.
 * @property {(Tally & {site: string})[]} sites
 * @property {number} siteCount
 */

/** @type {Part[]} From the bottom of a stack. */
export const PARTS = ["requested", "rounding", "pending", "stranded", "idle"];

/** @type {Category[]} The same. */
export const CATEGORIES = ["parameters", "gradients", "optimizer", "activations", "temporaries", "other"];
