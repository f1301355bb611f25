// What `allocsim dashboard --json` prints, and how it is spoken of.

import { formatCount, formatDuration, formatShare, formatSize } from "../common/format.js";

/**
 * @typedef {object} Figures
 * @property {number} peak_footprint
 * @property {number} lower_bound
 * @property {number} efficiency
 * @property {number} failed_requests
 * @property {number} violation_count
 * @property {number} stalls
 * @property {number} driver_time_ns
 */

/**
 * @typedef {object} Point
 * @property {number} sweep
 * @property {string} status
 * @property {boolean} regression
 * @property {string[]} reasons
 * @property {string | null} error
 * @property {Figures | null} figures Null if the row could not run, or has vanished.
 */

/** @typedef {{trace: string, conditions: string, points: Point[]}} Trend */
/** @typedef {{file: string, label: string | null, date: string | null, time: number | null, regressions: number}} Sweep */
/** @typedef {{sweeps: Sweep[], skipped: {file: string, reason: string}[], trends: Trend[]}} SweepHistory */
/** @typedef {{key: keyof Figures, name: string, format: (value: number) => string, base: 2 | 10, finest: number}} Measure */

/** @type {Measure[]} An axis steps by round numbers of the `base`, and by no less than `finest`. */
export const MEASURES = [
  { key: "peak_footprint", name: "peak footprint", format: formatSize, base: 2, finest: 1 },
  { key: "lower_bound", name: "lower bound", format: formatSize, base: 2, finest: 1 },
  { key: "efficiency", name: "efficiency", format: (share) => formatShare(share, 1), base: 10, finest: 0.001 },
  { key: "failed_requests", name: "failed requests", format: formatCount, base: 10, finest: 1 },
  { key: "violation_count", name: "violations", format: formatCount, base: 10, finest: 1 },
  { key: "stalls", name: "stalls", format: formatCount, base: 10, finest: 1 },
  { key: "driver_time_ns", name: "driver time", format: formatDuration, base: 10, finest: 1 },
];

/**
 * With whole commit hashes cut short.
 * @param {Sweep} sweep
 */
export function sweepName({ label, file }) {
  return (label ?? file).replace(/\b([0-9a-f]{8})[0-9a-f]{32,}\b/g, "$1");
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
