/** @import { Sweep } from "./history.js" */
import { fill, make } from "../common/dom.js";
import { sweepDay, sweepName } from "./history.js";

/** In pixels. */
const LEAST_LABEL_GAP = 16;

/**
 * Names as many sweeps under the chart as fit side by side, from the latest back. No name is cut.
 * @param {HTMLElement} strip
 * @param {Sweep[]} sweeps
 * @param {(sweep: number) => number} x
 */
export function labelSweeps(strip, sweeps, x) {
  const labels = sweeps.map((sweep) => {
    const [name, day] = [sweepName(sweep), sweepDay(sweep)];
    return make("span", {}, name.includes(day) ? name : `${name}\n${day}`);
  });
  fill(strip, labels);
  const room = strip.clientWidth;
  const widths = labels.map((label) => label.getBoundingClientRect().width);
  /** @type {HTMLElement[]} */
  const shown = [];
  for (let [at, free] = [sweeps.length - 1, room]; at >= 0; at -= 1) {
    const left = Math.max(Math.min(x(at) - widths[at] / 2, room - widths[at]), 0);
    if (shown.length === 0 || left + widths[at] <= free) {
      labels[at].style.left = `${left}px`;
      shown.unshift(make("i", { style: `left: ${x(at)}px` }), labels[at]);
      free = left - LEAST_LABEL_GAP;
    }
  }
  fill(strip, shown);
}
