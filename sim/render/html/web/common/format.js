// Amounts read as they do in the text reports.

import { make } from "./dom.js";

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const TIME_UNITS = ["ns", "us", "ms", "s"];
const DECIMALS = [0, 1, 2].map(
  (digits) =>
    new Intl.NumberFormat("en-US", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
      useGrouping: digits === 0,
    }),
);

/**
 * @param {number} amount
 * @param {number} base
 * @param {string[]} units
 */
function withUnit(amount, base, units) {
  let unit = 0;
  while (unit + 1 < units.length && amount >= base ** (unit + 1)) {
    unit += 1;
  }
  const scaled = amount / base ** unit;
  return `${unit === 0 ? Math.round(amount) : DECIMALS[scaled < 10 ? 2 : 1].format(scaled)} ${units[unit]}`;
}

/** @param {number} bytes */
export function formatSize(bytes) {
  return withUnit(bytes, 1024, SIZE_UNITS);
}

/**
 * For an axis: without needless zeros.
 * @param {number} bytes
 */
export function formatRoundSize(bytes) {
  return formatSize(bytes).replace(/\.0+ |(\.\d)0 /, "$1 ");
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
  return withUnit(nanoseconds, 1000, TIME_UNITS);
}

/** @param {number} count */
export function formatCount(count) {
  return DECIMALS[0].format(count);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
  return `${DECIMALS[1].format(whole === 0 ? 0 : (100 * part) / whole)}%`;
}

/**
 * JavaScript rounds what is beyond 2^53, so such a size is not given to the byte.
 * @param {number} bytes
 */
export function exactSize(bytes) {
  return Number.isSafeInteger(bytes) ? countOf(bytes, "byte") : "rounded; --json has it exactly";
}

/**
 * A size, with its bytes on hover.
 * @param {number} bytes
 */
export function sizeElement(bytes) {
  const element = make("data", { title: exactSize(bytes) }, formatSize(bytes));
  if (Number.isSafeInteger(bytes)) {
    element.value = String(bytes);
  }
  return element;
}
