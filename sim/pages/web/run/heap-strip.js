/** @import { Piece } from "./heap.js" */
import { themeColour } from "../common/theme.js";
import { freshContext } from "./plot.js";
import { PARTS } from "./types.js";

const STRIP_ROWS = 6;
/** In pixels. */
const ROW_GAP = 2;
const LEAST_SEGMENT = 6;

/**
 * The footprint of one moment, segment after segment, wrapped like text.
 * @param {HTMLCanvasElement} canvas
 * @param {Piece[]} pieces
 */
export function drawHeapStrip(canvas, pieces) {
  const context = freshContext(canvas);
  const [width, pitch] = [canvas.clientWidth, canvas.clientHeight / STRIP_ROWS];
  const scale = (width * STRIP_ROWS) / pieces.reduce((sum, { start, end }) => sum + end - start, 0);
  const colours = Object.fromEntries(PARTS.map((part) => [part, themeColour(part)]));
  const seams = [0];
  let at = 0;
  // Pieces that share a pixel add up to a whole one.
  context.globalCompositeOperation = "lighter";
  for (const [index, { segment, start, end, part }] of pieces.entries()) {
    if (index > 0 && segment !== pieces[index - 1].segment) {
      seams.push(at);
    }
    const length = (end - start) * scale;
    context.fillStyle = colours[part];
    for (let row = Math.floor(at / width); row * width < at + length; row += 1) {
      context.fillRect(at - row * width, row * pitch, length, pitch - ROW_GAP);
    }
    at += length;
  }
  for (const [index, seam] of seams.entries()) {
    if (index > 0 && Math.max(seam - seams[index - 1], (seams[index + 1] ?? at) - seam) >= LEAST_SEGMENT) {
      context.clearRect(Math.round(seam % width), Math.floor(seam / width) * pitch, 1, pitch);
    }
  }
}
