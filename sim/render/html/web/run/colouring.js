// The ways to colour the map's blocks.

/** @import { Label, Model, Run } from "./model.js" */
import { formatCount } from "../common/format.js";
import { themeColour } from "../common/theme.js";
import { CATEGORIES } from "./types.js";
import { categoryColour, categoryName } from "./words.js";

/** @typedef {{legend: {colour: string, name: string}[], entryOf: (block: number) => number}} Colouring */

/** Okabe and Ito's, without their purple, which is too near that of pending memory. */
const NAME_COLOURS = ["#0f77b8", "#e69f00", "#009e73", "#6cbfee", "#d55e00", "#e3d63b"];
/** After viridis, whose lightness falls evenly. */
const RAMP_COLOURS = ["#f5e339", "#8ccf5f", "#26a585", "#2d7596", "#4350a8", "#5a2a82"];

/** @param {Model} model */
export function coloursOffered({ hasCategories }) {
  return ["site", ...(hasCategories ? ["category"] : []), "lifetime", "tag", "queue"];
}

/**
 * The names that cover most of the map get a colour each.
 * @param {Run} run
 * @param {string[]} names By label.
 * @returns {Colouring}
 */
function byName({ blocks }, names) {
  /** @type {Map<string, number>} */
  const areas = new Map();
  blocks.label.forEach((label, block) => {
    areas.set(names[label], (areas.get(names[label]) ?? 0) + blocks.length[block] * blocks.ticks[block]);
  });
  const ranked = [...areas].sort(([, a], [, b]) => b - a).map(([name]) => name);
  const named = ranked.slice(0, NAME_COLOURS.length);
  const legend = named.map((name, at) => ({ name, colour: NAME_COLOURS[at] }));
  if (ranked.length > named.length) {
    legend.push({ name: `${formatCount(ranked.length - named.length)} more`, colour: themeColour("other") });
  }
  const entries = names.map((name) => (named.includes(name) ? named.indexOf(name) : named.length));
  return { legend, entryOf: (block) => entries[blocks.label[block]] };
}

/**
 * By powers of ten, of which the last reaches the trace's length.
 * @param {Run} run
 * @param {number} end
 * @returns {Colouring}
 */
function byLifetime({ blocks }, end) {
  const last = Math.max(Math.floor(Math.log10(end)), 1);
  const first = Math.max(last - RAMP_COLOURS.length + 2, 1);
  const limits = Array.from({ length: last - first + 1 }, (_, at) => 10 ** (first + at));
  const names = [...limits.map((limit, at) => `under ${formatCount(limit)}${at === 0 ? " events" : ""}`), "longer"];
  return {
    legend: names.map((name, at) => ({
      name,
      colour: RAMP_COLOURS[Math.round((at * (RAMP_COLOURS.length - 1)) / limits.length)],
    })),
    entryOf: (block) => Math.min(Math.max(Math.floor(Math.log10(blocks.ticks[block])) - first + 1, 0), limits.length),
  };
}

/**
 * @param {string} way One of those offered.
 * @param {Model} model
 * @param {Run} run
 */
export function colouringBy(way, model, run) {
  if (way === "category") {
    const entries = model.labels.map((label) => CATEGORIES.findIndex((category) => category === label.category));
    return {
      legend: CATEGORIES.map((category) => ({
        name: categoryName(category),
        colour: themeColour(categoryColour(category)),
      })),
      entryOf: (/** @type {number} */ block) => entries[run.blocks.label[block]],
    };
  }
  /** @type {Record<string, (label: Label) => string>} */
  const namers = {
    site: ({ site }) => site,
    tag: ({ tag }) => tag || "no tag",
    queue: ({ queue }) => `queue ${queue}`,
  };
  return way in namers ? byName(run, model.labels.map(namers[way])) : byLifetime(run, model.trace.end);
}

/**
 * Sites say most, where the trace has stacks or tags.
 * @param {Model} model
 */
export function firstColouring({ labels }) {
  const sites = new Set(labels.filter(({ stack, tag }) => stack.length > 0 || tag).map(({ site }) => site));
  return sites.size > 1 ? "site" : "lifetime";
}
