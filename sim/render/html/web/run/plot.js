// A canvas with axes.

/** @import { Interval } from "./explorer.js" */
import { formatCount, formatRoundSize } from "../common/format.js";
import { themeColour } from "../common/theme.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Margins */

/** The timeline and the map share these, so that their times line up. */
export const SIDE_MARGINS = { left: 66, right: 8 };

/**
 * Sizes a canvas for the screen, clears it, and lets it be drawn on in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const context = canvas.getContext("2d");
  if (!context) {
    throw new Error("this browser cannot draw on a canvas");
  }
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return context;
}

/**
 * The multiples of `step` within the interval.
 * @param {Interval} interval
 * @param {number} step
 */
function multiplesWithin({ from, to }, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.max(Math.floor(to / step) - first + 1, 0) }, (_, at) => (first + at) * step + 0);
}

/** Maps ticks and bytes to the CSS pixels of a canvas. */
export class Plot {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Margins} margins
   * @param {Interval} ticks
   * @param {Interval} bytes
   */
  constructor(canvas, margins, ticks, bytes) {
    this.ticks = ticks;
    this.bytes = bytes;
    this.left = margins.left;
    this.top = margins.top;
    this.width = Math.max(canvas.clientWidth - margins.left - margins.right, 1);
    this.height = Math.max(canvas.clientHeight - margins.top - margins.bottom, 1);
    this.right = this.left + this.width;
    this.bottom = this.top + this.height;
    this.ticksPerPixel = (ticks.to - ticks.from) / this.width;
    this.bytesPerPixel = (bytes.to - bytes.from) / this.height;
  }

  /** @param {number} tick */
  x(tick) {
    return this.left + (tick - this.ticks.from) / this.ticksPerPixel;
  }

  /** @param {number} bytes */
  y(bytes) {
    return this.bottom - (bytes - this.bytes.from) / this.bytesPerPixel;
  }

  /** @param {number} x */
  tickAt(x) {
    return this.ticks.from + (x - this.left) * this.ticksPerPixel;
  }

  /** @param {number} y */
  bytesAt(y) {
    return this.bytes.from + (this.bottom - y) * this.bytesPerPixel;
  }

  /** @param {number} tick */
  shows(tick) {
    return tick + 0.5 >= this.ticks.from && tick + 0.5 <= this.ticks.to;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {boolean} hasGrid
   */
  drawByteAxis(context, hasGrid) {
    const step = 2 ** Math.max(Math.ceil(Math.log2(this.bytesPerPixel * 28)), 0);
    const values = multiplesWithin(this.bytes, step);
    // So close up, whole sizes would all read the same.
    const base = values[0] > 32 * step ? values[0] : 0;
    const [line, ink] = [themeColour("line"), themeColour("faint")];
    context.textAlign = "right";
    for (const bytes of values) {
      const y = Math.round(this.y(bytes));
      context.fillStyle = line;
      context.fillRect(this.left - 4, y, hasGrid ? this.width + 4 : 4, 1);
      context.fillStyle = ink;
      const label = base > 0 && bytes > base ? `+${formatRoundSize(bytes - base)}` : formatRoundSize(bytes);
      context.fillText(label, this.left - 6, Math.max(y, 6));
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  drawEventAxis(context) {
    const least = Math.max(this.ticksPerPixel * 90, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    context.fillStyle = themeColour("faint");
    context.textAlign = "right";
    context.fillText("event", this.left - 24, this.bottom + 12);
    context.textAlign = "center";
    for (const event of multiplesWithin({ from: Math.max(this.ticks.from - 1.5, 0), to: this.ticks.to - 1.5 }, step)) {
      const [x, label] = [this.x(event + 1.5), formatCount(event)];
      context.fillRect(Math.floor(x), this.bottom, 1, 4);
      context.fillText(label, Math.min(x, this.right + 8 - context.measureText(label).width / 2), this.bottom + 12);
    }
  }

  /**
   * A line through a tick, which stands out on any colour.
   * @param {CanvasRenderingContext2D} context
   * @param {number} tick
   */
  drawMoment(context, tick) {
    if (this.shows(tick)) {
      const x = Math.floor(this.x(tick + 0.5));
      context.fillStyle = `${themeColour("card")}99`;
      context.fillRect(x - 1, this.top, 3, this.height);
      context.fillStyle = themeColour("ink");
      context.fillRect(x, this.top, 1, this.height);
    }
  }

  /**
   * Outlines what is in view of a rectangle.
   * @param {CanvasRenderingContext2D} context
   * @param {Interval} ticks
   * @param {Interval} bytes
   */
  outline(context, ticks, bytes) {
    const [left, right] = [Math.max(this.x(ticks.from), this.left), Math.min(this.x(ticks.to), this.right)];
    const [top, bottom] = [Math.max(this.y(bytes.to), this.top), Math.min(this.y(bytes.from), this.bottom)];
    if (left <= right && top <= bottom) {
      context.lineWidth = 1;
      context.strokeStyle = themeColour("ink");
      context.strokeRect(left, top, Math.max(right - left, 0.5), Math.max(bottom - top, 0.5));
    }
  }
}
