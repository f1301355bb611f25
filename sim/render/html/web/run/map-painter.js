// Paints the held memory, and the blocks on it.

/** @import { Colouring } from "./colouring.js" */
/** @import { Layer, Run } from "./model.js" */
/** @import { Plot } from "./plot.js" */
/** @import { Raster, Rgb } from "./raster.js" */
import { themeColour } from "../common/theme.js";
import { rgbOf } from "./raster.js";

/** A span of at least so many pixels each way gives one up, to stand apart from its neighbours. */
const LEAST_FRAMED = 5;
/** The share of a pixel that a thin span is widened to, so that the small blocks that pin memory do not vanish. */
const LEAST_THICKNESS = 0.25;

/**
 * @param {Raster} raster
 * @param {Plot} plot
 * @param {Layer} layer
 * @param {(span: number) => Rgb} colourOf
 * @param {{across: boolean, along: boolean}} seams Between spans that follow each other, and that lie side by side.
 */
function paintLayer(raster, plot, { from, ticks, place, length }, colourOf, seams) {
  const xScale = raster.width / (plot.ticks.to - plot.ticks.from);
  const yScale = raster.height / (plot.bytes.to - plot.bytes.from);
  const least = LEAST_FRAMED * devicePixelRatio;
  // Less so where there are many, which would together paint the free memory over.
  const leastWide = Math.min(LEAST_THICKNESS, raster.width / from.length);
  for (let span = 0; span < from.length; span += 1) {
    const left = (from[span] - plot.ticks.from) * xScale;
    const wide = ticks[span] * xScale;
    const bottom = (plot.bytes.to - place[span]) * yScale;
    const tall = length[span] * yScale;
    if (left < raster.width && left + wide >= 0 && bottom > 0 && bottom - tall < raster.height) {
      const right = left + (seams.across && wide >= least && tall >= least ? wide - 0.7 : Math.max(wide, leastWide));
      const top =
        bottom - (seams.along && tall >= least ? tall - 0.7 : Math.max(tall, wide >= 4 * least ? LEAST_THICKNESS : 0));
      raster.add(left, top, right, bottom, colourOf(span));
    }
  }
}

/**
 * @param {Raster} raster
 * @param {Plot} plot
 * @param {Run} run
 * @param {number} end
 * @param {Layer} layer
 * @param {Rgb} colour
 */
function paintHaze(raster, plot, run, end, { haze }, colour) {
  const { rows, densest } = run.haze;
  const columns = 2 * rows;
  const x = (/** @type {number} */ column) =>
    ((plot.x((column * end) / columns) - plot.left) * raster.width) / plot.width;
  const y = (/** @type {number} */ row) =>
    ((plot.y((row * run.height) / rows) - plot.top) * raster.height) / plot.height;
  haze.forEach((level, cell) => {
    if (level > 0) {
      const [row, column] = [Math.floor(cell / columns), cell % columns];
      raster.add(x(column), y(row + 1), x(column + 1), y(row), colour, level / densest);
    }
  });
}

/**
 * @param {Raster} raster
 * @param {Plot} plot
 * @param {Run} run
 * @param {number} end The trace's.
 * @param {Colouring} colouring
 */
export function paintMap(raster, plot, run, end, { legend, entryOf }) {
  const [card, held, pending, haze] = ["card", "held", "pending", "haze"].map((name) => rgbOf(themeColour(name)));
  const colours = legend.map(({ colour }) => rgbOf(colour));
  raster.clear(card);
  if (run.hasSegments) {
    paintLayer(raster, plot, run.held, () => held, { across: false, along: !run.isFixedRange });
    paintHaze(raster, plot, run, end, run.held, held);
    raster.dry();
  }
  paintLayer(raster, plot, run.pending, () => pending, { across: true, along: true });
  paintHaze(raster, plot, run, end, run.pending, pending);
  paintLayer(raster, plot, run.blocks, (block) => colours[entryOf(block)], { across: true, along: true });
  paintHaze(raster, plot, run, end, run.blocks, haze);
  raster.dry();
}
