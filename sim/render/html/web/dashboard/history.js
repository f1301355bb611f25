// What `allocsim dashboard --json` prints, and how it is spoken of.

import { embeddedData } from "../common/dom.js";
import { formatCount, formatDuration, formatShare, formatSize } from "../common/format.js";

/** @typedef {Record<string, number>} Figures By the keys of the measures. */

/**
 * @typedef {object} Point
 * @property {number} sweep
 * @property {string} status
 * @property {boolean} regression
 * @property {number | null} against The sweep that it is judged against.
 * @property {string[]} reasons
 * @property {string | null} error
 * @property {Figures | null} figures Null if the row could not run, or has vanished.
 */

/** @typedef {{trace: string, conditions: string, points: Point[], lasting_growth: Point | null}} Trend */

/**
 * @typedef {object} Sweep
 * @property {string} file
 * @property {string | null} label
 * @property {string | null} date
 * @property {number | null} time
 * @property {boolean} in_order Whether its position is more than a guess.
 * @property {{from: number, to: number}} follows The sweeps that are known to be earlier; `to` is not among them.
 * @property {number} regressions
 */

/** @typedef {{sweeps: Sweep[], skipped: {file: string, reason: string}[], trends: Trend[]}} SweepHistory */
/** @typedef {{key: string, name: string, format: (value: number) => string, base: 2 | 10, finest: number}} Measure */

/** @type {Record<string, Omit<Measure, "key" | "name">>} An axis steps by round numbers of the `base`, and by no less than `finest`. */
const UNITS = {
  size: { format: formatSize, base: 2, finest: 1 },
  count: { format: formatCount, base: 10, finest: 1 },
  time: { format: formatDuration, base: 10, finest: 1 },
  share: { format: (share) => formatShare(share, 1), base: 10, finest: 0.001 },
};

const declared = /** @type {{measures: {key: string, name: string, unit: string}[]}} */ (embeddedData());
/** @type {Measure[]} */
export const MEASURES = declared.measures.map(({ key, name, unit }) => ({ key, name, ...UNITS[unit] }));

/** @param {Sweep} sweep */
export function sweepName({ label, file }) {
  return label ?? file;
}

/**
 * As it was written, and so in the commit's own time zone. Empty if there is none.
 * @param {Sweep} sweep
 */
export function sweepDay({ date, label, time }) {
  return time === null ? "" : (/\d{4}-\d\d-\d\d/.exec(date ?? label ?? "")?.[0] ?? "");
}

/** @param {Sweep} sweep */
export function sweepTitle(sweep) {
  const [name, day] = [sweepName(sweep), sweepDay(sweep)];
  return name.includes(day) ? name : `${name} (${day})`;
}

/**
 * By what share the footprint rose from one sweep to another. Null if either has none.
 * @param {Trend} trend
 * @param {number | null | undefined} from
 * @param {number} to
 */
export function footprintGrowth({ points }, from, to) {
  const [old, now] = [from, to].map((at) => points.findLast(({ sweep }) => sweep === at)?.figures?.peak_footprint);
  return now === undefined || !old ? null : now / old - 1;
}

/** @param {Trend} trend */
export function trendName({ trace, conditions }) {
  return `${trace}, ${conditions}`;
}

/**
 * A point's sign differs in shape as well as in colour.
 * @param {Point} point
 */
export function signOf({ regression, status, figures }) {
  if (!figures) {
    return { glyph: "✕", tone: regression ? "bad" : "faint" };
  }
  if (regression) {
    return { glyph: "▲", tone: "bad" };
  }
  return status === "better" ? { glyph: "▼", tone: "good" } : null;
}
