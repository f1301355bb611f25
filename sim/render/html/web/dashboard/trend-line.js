// A trend as SVG, for the large chart and for the table.

/** @import { Child } from "../common/dom.js" */
/** @import { Figures, Trend } from "./history.js" */
import { furnish } from "../common/dom.js";
import { signOf } from "./history.js";

/** @typedef {{x: (sweep: number) => number, y: (value: number) => number, bottom: number}} Scales */

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Child} children
 */
export function shape(tag, attributes, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * The lowest and the highest of some figures; both 0 if the row never ran.
 * @param {Trend} trend
 * @param {(keyof Figures)[]} keys
 */
export function rangeOf({ points }, keys) {
  const values = points.flatMap(({ figures }) => (figures ? keys.map((key) => figures[key]) : []));
  return {
    low: values.reduce((a, b) => Math.min(a, b), values[0] ?? 0),
    high: values.reduce((a, b) => Math.max(a, b), 0),
  };
}

/**
 * @param {{left: number, right: number, top: number, bottom: number}} box
 * @param {number} sweeps
 * @param {{low: number, high: number}} range
 * @returns {Scales}
 */
export function scalesFor({ left, right, top, bottom }, sweeps, { low, high }) {
  return {
    x: (sweep) => left + (right - left) * (sweeps > 1 ? sweep / (sweeps - 1) : 0.5),
    y: (value) => bottom - (bottom - top) * (high > low ? (value - low) / (high - low) : 0.5),
    bottom,
  };
}

/**
 * It breaks where the row could not run or was not there, and between sweeps whose order is not known.
 * @param {Trend} trend
 * @param {keyof Figures} key
 * @param {Scales} scales
 * @param {string} style
 */
export function lineOf({ points }, key, { x, y }, style) {
  const steps = points.map(({ sweep, figures, against }, at) => {
    const place = figures && `${x(sweep).toFixed(1)} ${y(figures[key]).toFixed(1)}`;
    const continues = points[at - 1]?.figures && points[at - 1].sweep === against;
    return place ? (continues ? `L${place}` : `M${place}h0`) : "";
  });
  return shape("path", { class: style, d: steps.join("") });
}

/**
 * @param {Trend} trend
 * @param {keyof Figures} key
 * @param {Scales} scales
 * @param {number} size
 */
export function signsAlong({ points }, key, { x, y, bottom }, size) {
  return points.map((point) => {
    const sign = signOf(point);
    const place = { x: x(point.sweep), y: point.figures ? y(point.figures[key]) : bottom };
    const look = { style: `font-size: ${size}px`, "text-anchor": "middle", "dominant-baseline": "central" };
    return sign && shape("text", { ...place, ...look, class: `sign ${sign.tone}` }, sign.glyph);
  });
}

/**
 * @param {Trend} trend
 * @param {keyof Figures} key
 * @param {number} sweeps
 */
export function sparkline(trend, key, sweeps) {
  const scales = scalesFor({ left: 5, right: 195, top: 4, bottom: 22 }, sweeps, rangeOf(trend, [key]));
  return shape(
    "svg",
    { width: 200, height: 26, "aria-hidden": "true" },
    lineOf(trend, key, scales, "line"),
    ...signsAlong(trend, key, scales, 10),
  );
}
