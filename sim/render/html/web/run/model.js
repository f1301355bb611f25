// Turns what the program wrote into what the views read.

/** @import { BlockColumns, Breakdown, Categories, Category, Column, PageData, Part, RunReport } from "./types.js" */
/** @import { StoredLabels, StoredLayer, StoredPicture, StoredTrace } from "./types.js" */
import { unpack } from "../common/unpack.js";
import { CATEGORIES } from "./types.js";

/** @typedef {Omit<StoredLayer, "from" | "place"> & {from: number[], place: number[]}} Layer */
/** @typedef {Layer & BlockColumns} Blocks */
/** @typedef {Record<Part | "footprint" | "tick" | "settled", number[]> & {stride: number, categories: number[][]}} Timeline */
/** @typedef {{site: string, via: string, tag: string, queue: string, category: Category | "", stack: string[]}} Label */
/** @typedef {Awaited<ReturnType<typeof loadRun>>} Run */
/** @typedef {Awaited<ReturnType<typeof loadModel>>} Model */

/** @param {Column} column */
function valuesOf(column) {
  let sum = 0;
  return Array.isArray(column) ? column : column.steps.map((step) => (sum += step));
}

/**
 * @param {StoredLayer} stored
 * @returns {Layer}
 */
function loadLayer(stored) {
  return { ...stored, from: valuesOf(stored.from), place: stored.place ?? stored.offset };
}

/** @param {RunReport} report */
async function loadRun(report) {
  const stored = /** @type {StoredPicture} */ (await unpack(report.picture));
  const samples = stored.timeline;
  /** @type {Timeline} */
  const timeline = {
    stride: samples.stride,
    settled: samples.settled,
    tick: valuesOf(samples.tick),
    footprint: valuesOf(samples.footprint),
    requested: valuesOf(samples.requested),
    rounding: valuesOf(samples.rounding),
    pending: valuesOf(samples.pending),
    stranded: valuesOf(samples.stranded),
    idle: valuesOf(samples.idle),
    categories: samples.categories.map(valuesOf),
  };
  /** @type {Blocks} */
  const blocks = { ...stored.blocks, ...loadLayer(stored.blocks) };
  const held = loadLayer(stored.held);
  const isExact =
    Number.isSafeInteger(report.figures.footprint) &&
    [blocks, held].every((layer) =>
      layer.offset.every((offset, at) => Number.isSafeInteger(offset + layer.length[at])),
    );
  return { ...report, ...stored, timeline, blocks, held, pending: loadLayer(stored.pending), isExact };
}

/**
 * @param {StoredLabels} stored
 * @returns {Label[]}
 */
function loadLabels({ texts, stacks, labels }) {
  const frames = stacks.map((stack) => stack.map((frame) => texts[frame]));
  return labels.map(([site, via, tag, queue, category, stack]) => ({
    site: texts[site],
    via: texts[via],
    tag: texts[tag],
    queue: texts[queue],
    category: /** @type {Category | ""} */ (texts[category]),
    stack: frames[stack],
  }));
}

/** @param {PageData} data */
export async function loadModel(data) {
  const [runs, labels, overview] = await Promise.all([
    Promise.all(data.runs.map(loadRun)),
    unpack(data.labels),
    unpack(data.trace),
  ]);
  const trace = /** @type {StoredTrace} */ (overview);
  const clock = trace.clock && { stride: trace.clock.stride, times: valuesOf(trace.clock.times) };
  const stored = /** @type {StoredLabels} */ (labels);
  const savings = new Map(stored.savings.map(([site, saves]) => [stored.texts[site], saves]));
  return { ...data, runs, labels: loadLabels(stored), savings, trace: { ...trace, clock } };
}

/**
 * The position of the last of the rising numbers that is at most `limit`; -1 if there is none.
 * @param {number[]} rising
 * @param {number} limit
 */
export function lastAtMost(rising, limit) {
  let [low, high] = [0, rising.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    [low, high] = rising[middle] <= limit ? [middle + 1, high] : [low, middle];
  }
  return low - 1;
}

/**
 * @param {Timeline} timeline
 * @param {number} sample
 * @returns {Breakdown}
 */
export function breakdownOf({ footprint, requested, rounding, pending, stranded, idle }, sample) {
  return {
    footprint: footprint[sample],
    requested: requested[sample],
    rounding: rounding[sample],
    pending: pending[sample],
    stranded: stranded[sample],
    idle: idle[sample],
  };
}

/**
 * @param {(category: Category, at: number) => number} bytesOf
 * @returns {Categories}
 */
export function categoriesBy(bytesOf) {
  return /** @type {Categories} */ (
    Object.fromEntries(CATEGORIES.map((category, at) => [category, bytesOf(category, at)]))
  );
}

/**
 * @param {Timeline} timeline
 * @param {number} sample
 */
export function categoriesOf({ categories }, sample) {
  return categories.length > 0 ? categoriesBy((_, at) => categories[at][sample]) : null;
}

/**
 * The positions of the spans that are there at a tick.
 * @param {Layer} layer
 * @param {number} tick
 */
export function spansAt({ from, ticks }, tick) {
  const found = [];
  for (let at = 0; at < from.length; at += 1) {
    if (from[at] <= tick && tick < from[at] + ticks[at]) {
      found.push(at);
    }
  }
  return found;
}

/**
 * Whether the page has every span of that tick, exactly.
 * @param {Run} run
 * @param {number} tick
 */
export function isWholeAt(run, tick) {
  return run.isExact && (run.wholeTicks?.includes(tick) ?? true);
}

/**
 * The ticks whose figures the page has, rising; null if it has them all.
 * @param {Run} run
 */
export function knownTicks({ timeline, wholeTicks, isExact, moments }) {
  if (timeline.stride === 1 || (isExact && !wholeTicks)) {
    return null;
  }
  const sampled = timeline.tick.filter((_, sample) => timeline.settled[sample]);
  const asked = moments.filter(({ kind }) => kind === "asked").map(({ tick }) => tick);
  return [...new Set([...sampled, ...asked, ...((isExact && wholeTicks) || [])])].sort((a, b) => a - b);
}

/**
 * The nearest of those before this tick, or itself.
 * @param {Run} run
 * @param {number} tick
 */
export function knownTick(run, tick) {
  const known = knownTicks(run);
  return known ? known[Math.max(lastAtMost(known, tick), 0)] : tick;
}
