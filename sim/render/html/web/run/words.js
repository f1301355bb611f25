/** @import { Moment } from "./explorer.js" */
/** @import { Model, Run } from "./model.js" */
/** @import { Part } from "./types.js" */
import { formatCount, formatDuration } from "../common/format.js";
import { PARTS } from "./types.js";

/** @param {number} tick */
export function tickName(tick) {
  return tick === 0 ? "the start" : `event ${formatCount(tick - 1)}`;
}

/** @param {Moment} moment */
export function momentName({ tick, explained }) {
  if (explained && explained.kind !== "asked") {
    return `at ${explained.kind === "peak" ? "the peak" : "the first failure"}, ${tickName(tick)}`;
  }
  return `${tick === 0 ? "at" : "after"} ${tickName(tick)}`;
}

/**
 * Where room is short, a frame is told by its file's name, its line and its function.
 * @param {string} name
 */
export function withoutFolders(name) {
  return name.replace(/(?<!\S)\S*[/\\](?=[^/\\\s]+:\d)/g, "");
}

/** @param {{site: string, via: string | null}} origin */
export function originName({ site, via }) {
  return via ? `${site}: ${via}` : site;
}

/**
 * The time between two ticks; empty if the page's clock cannot tell.
 * @param {Model} model
 * @param {number} from
 * @param {number} to
 */
export function timeBetween({ trace: { clock } }, from, to) {
  if (!clock || clock.times.length === 0 || (clock.stride > 1 && to - from < 10 * clock.stride)) {
    return "";
  }
  const timeOf = (/** @type {number} */ tick) =>
    clock.times[Math.min(Math.round(Math.max(tick - 1, 0) / clock.stride), clock.times.length - 1)];
  return (clock.stride > 1 ? "about " : "") + formatDuration(timeOf(to) - timeOf(from));
}

/**
 * The parts that are known of a run.
 * @param {Run} run
 * @returns {Part[]}
 */
export function partsOf(run) {
  return run.hasSegments ? PARTS : ["requested", "pending"];
}

/** @param {string} category */
export function categoryName(category) {
  return category === "optimizer" ? "optimizer state" : category;
}

/**
 * The name of its colour in the style sheet.
 * @param {string} category
 */
export function categoryColour(category) {
  return `category-${category}`;
}
