/** @import { Piece } from "./heap.js" */
import { themeColour } from "../common/theme.js";
import { freshContext } from "./plot.js";
import { Raster, rgbOf } from "./raster.js";
import { PARTS } from "./types.js";

const STRIP_ROWS = 6;
/** In pixels. */
const ROW_GAP = 2;
const LEAST_SEGMENT = 6;

/**
 * The footprint of one moment, segment after segment, wrapped like text.
 * @param {HTMLCanvasElement} canvas
 * @param {Piece[]} pieces
 * @param {number} leastBytes What the canvas stands for, if that is more than the pieces.
 */
export function drawHeapStrip(canvas, pieces, leastBytes = 0) {
  const context = freshContext(canvas);
  const width = Math.max(canvas.width, 1);
  const line = new Raster(width * STRIP_ROWS, 1);
  const scale =
    line.width /
    Math.max(
      pieces.reduce((sum, { start, end }) => sum + (end - start), 0),
      leastBytes,
    );
  const colours = Object.fromEntries(PARTS.map((part) => [part, rgbOf(themeColour(part))]));
  const card = rgbOf(themeColour("card"));
  const seams = [0];
  let at = 0;
  line.clear(card);
  for (const [index, { segment, start, end, part }] of pieces.entries()) {
    if (index > 0 && segment !== pieces[index - 1].segment) {
      seams.push(at);
    }
    line.add(at, 0, at + (end - start) * scale, 1, colours[part]);
    at += (end - start) * scale;
  }
  line.dry();
  for (const [index, seam] of seams.entries()) {
    if (
      index > 0 &&
      Math.max(seam - seams[index - 1], (seams[index + 1] ?? at) - seam) >= LEAST_SEGMENT * devicePixelRatio
    ) {
      line.add(Math.round(seam), 0, Math.round(seam) + 1, 1, card);
    }
  }
  line.dry();

  const pitch = Math.floor(canvas.height / STRIP_ROWS);
  for (let row = 0; row < STRIP_ROWS; row += 1) {
    for (let y = 0; y < pitch - ROW_GAP * devicePixelRatio; y += 1) {
      context.putImageData(line.image, -row * width, row * pitch + y, row * width, 0, width, 1);
    }
  }
}
