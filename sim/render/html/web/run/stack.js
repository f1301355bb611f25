// The parts of the footprint, stacked over time.

/** @import { Run } from "./model.js" */
/** @import { Plot } from "./plot.js" */
import { themeColour } from "../common/theme.js";
import { lastAtMost } from "./model.js";
import { CATEGORIES } from "./types.js";
import { categoryColour, categoryName, partsOf } from "./words.js";

/** @typedef {{name: string, colour: string, bytesAt: (sample: number) => number}} Band */

/**
 * The bands of a run's stack, from the bottom.
 * @param {Run} run
 * @param {boolean} byCategory
 * @returns {Band[]}
 */
export function bandsOf(run, byCategory) {
  const { timeline } = run;
  const parts = partsOf(run).map((part) => ({
    name: part,
    colour: part,
    bytesAt: (/** @type {number} */ sample) => timeline[part][sample],
  }));
  if (!byCategory) {
    return parts;
  }
  return [
    ...CATEGORIES.map((category, at) => ({
      name: categoryName(category),
      colour: categoryColour(category),
      bytesAt: (/** @type {number} */ sample) => timeline.categories[at][sample],
    })),
    {
      name: "not requested",
      colour: "held",
      bytesAt: (sample) => parts.slice(1).reduce((sum, { bytesAt }) => sum + bytesAt(sample), 0),
    },
  ];
}

/**
 * For each part and column, the highest that its top reaches there. So a peak shows, however many samples share a pixel.
 * @param {Run} run
 * @param {Plot} plot
 * @param {number} columns
 * @param {Band[]} parts
 */
function stackTops(run, plot, columns, parts) {
  const { tick, settled, footprint } = run.timeline;
  const tops = parts.map(() => new Float64Array(columns));
  const scale = columns / (plot.ticks.to - plot.ticks.from);
  let sample = Math.max(lastAtMost(tick, Math.floor(plot.ticks.from) - 1), 0);
  for (; sample < tick.length && tick[sample] < plot.ticks.to; sample += 1) {
    // An instant inside an event takes the first half of its tick.
    const until = settled[sample] ? (tick[sample + 1] ?? Infinity) : tick[sample] + 0.5;
    const first = Math.max(Math.floor((tick[sample] - plot.ticks.from) * scale), 0);
    const end = Math.min(Math.ceil((until - plot.ticks.from) * scale), columns);
    let height = 0;
    for (let part = 0; part < parts.length; part += 1) {
      // Blocks that overlap add up to more than the footprint.
      height = Math.min(height + parts[part].bytesAt(sample), run.hasSegments ? footprint[sample] : Infinity);
      for (let column = first; column < end; column += 1) {
        tops[part][column] = Math.max(tops[part][column], height);
      }
    }
  }
  return tops;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {Run} run
 * @param {Band[]} bands
 */
export function drawStack(context, plot, run, bands = bandsOf(run, false)) {
  const columns = Math.round(plot.width * devicePixelRatio);
  const width = plot.width / columns;
  const tops = stackTops(run, plot, columns, bands);
  for (const [at, { colour }] of [...bands.entries()].reverse()) {
    context.beginPath();
    context.moveTo(plot.left, plot.bottom);
    tops[at].forEach((bytes, column) => {
      const y = Math.round(Math.max(plot.y(bytes), 0) * devicePixelRatio) / devicePixelRatio;
      context.lineTo(plot.left + column * width, y);
      context.lineTo(plot.left + (column + 1) * width, y);
    });
    context.lineTo(plot.right, plot.bottom);
    context.fillStyle = themeColour(colour);
    context.fill();
  }
}

/**
 * A dashed level, with its name.
 * @param {CanvasRenderingContext2D} context
 * @param {Plot} plot
 * @param {number} bytes
 * @param {string} name
 * @param {string} colour
 */
export function drawLevel(context, plot, bytes, name, colour) {
  const y = Math.round(plot.y(bytes));
  context.fillStyle = themeColour(colour);
  for (let x = plot.left; x < plot.right; x += 7) {
    context.fillRect(x, y - 1, Math.min(4, plot.right - x), 1);
  }
  context.textAlign = "left";
  context.lineWidth = 3;
  context.strokeStyle = themeColour("card");
  context.strokeText(name, plot.left + 4, y - 8);
  context.fillText(name, plot.left + 4, y - 8);
}
