/** @import { Child } from "../common/dom.js" */
/** @import { Measure, Sweep, Trend } from "./history.js" */
import { byId, fill, make } from "../common/dom.js";
import { factList, hideTooltip, showTooltip } from "../common/tooltip.js";
import { MEASURES, sweepTitle, trendName } from "./history.js";
import { labelSweeps } from "./sweep-labels.js";
import { lineOf, rangeOf, scalesFor, shape, signsAlong } from "./trend-line.js";

/** In pixels. */
const LEAST_DOT_GAP = 10;

/**
 * Round values that enclose a range, far enough apart to read differently.
 * @param {{low: number, high: number}} range
 * @param {Measure} measure
 */
function levelsAround({ low, high }, { base, finest }) {
  const least = Math.max((high - low) / 5, high / 100, finest);
  const power = base ** Math.floor(Math.log(least) / Math.log(base));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, at) => (first + at) * step);
}

/**
 * @param {Trend} trend
 * @param {Sweep[]} sweeps
 * @param {number} sweep
 * @returns {Child[]}
 */
function pointFacts({ points }, sweeps, sweep) {
  const point = points.find((candidate) => candidate.sweep === sweep);
  const figures = point?.figures;
  const reasons = !point
    ? ["not in this sweep"]
    : point.reasons.length === 0 && point.error
      ? [point.error]
      : point.reasons;
  return [
    make("b", {}, sweepTitle(sweeps[sweep])),
    factList(figures ? MEASURES.map(({ key, name, format }) => [name, format(figures[key])]) : []),
    ...reasons.map((reason) => make("p", { class: point?.regression ? "bad" : "faint" }, reason)),
  ];
}

export class TrendChart {
  #frame = byId("trend");
  #cursor = shape("line", { class: "cursor" });
  #scales = scalesFor({ left: 0, right: 1, top: 0, bottom: 1 }, 1, { low: 0, high: 0 });
  /** @type {Trend | null} */
  #trend = null;
  #sweep = 0;

  /** @param {Sweep[]} sweeps */
  constructor(sweeps) {
    this.sweeps = sweeps;
    const last = sweeps.length - 1;
    const leave = () => {
      this.#cursor.remove();
      hideTooltip();
    };
    this.#frame.addEventListener("pointermove", ({ clientX }) => {
      const { x } = this.#scales;
      const across = clientX - this.#frame.getBoundingClientRect().left;
      this.#visit(last > 0 ? Math.round((last * (across - x(0))) / (x(last) - x(0))) : 0);
    });
    this.#frame.addEventListener("keydown", (event) => {
      const sweep = { ArrowLeft: this.#sweep - 1, ArrowRight: this.#sweep + 1, Home: 0, End: last }[event.key];
      if (sweep !== undefined) {
        event.preventDefault();
        this.#visit(sweep);
      } else if (event.key === "Escape") {
        leave();
      }
    });
    this.#frame.addEventListener("pointerleave", leave);
    this.#frame.addEventListener("blur", leave);
  }

  /**
   * @param {Trend} trend
   * @param {Measure} measure
   */
  show(trend, measure) {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const box = { left: 84, right: width - 40, top: 12, bottom: height - 12 };
    const hasFloor = measure.key === "peak_footprint";
    const levels = levelsAround(rangeOf(trend, hasFloor ? [measure.key, "lower_bound"] : [measure.key]), measure);
    const scales = scalesFor(box, this.sweeps.length, { low: levels[0], high: levels[levels.length - 1] });
    const { x, y } = scales;
    const gap = (box.right - box.left) / Math.max(this.sweeps.length - 1, 1);
    [this.#trend, this.#scales, this.#sweep] = [trend, scales, this.sweeps.length - 1];

    const grid = levels.flatMap((level) => [
      shape("line", { class: "grid", x1: box.left - 10, x2: box.right + 10, y1: y(level), y2: y(level) }),
      shape("text", { x: box.left - 14, y: y(level) + 4, "text-anchor": "end" }, measure.format(level)),
    ]);
    const dots = trend.points.map(
      ({ sweep, figures }) =>
        figures &&
        gap >= LEAST_DOT_GAP &&
        shape("circle", { class: "dot", cx: x(sweep), cy: y(figures[measure.key]), r: 2.5 }),
    );
    const lines = [
      hasFloor && lineOf(trend, "lower_bound", scales, "floor"),
      lineOf(trend, measure.key, scales, "line"),
    ];
    fill(this.#frame, [
      shape("svg", { width, height }, ...grid, ...lines, ...dots, ...signsAlong(trend, measure.key, scales, 15)),
    ]);
    labelSweeps(byId("trend-labels"), this.sweeps, x);
    byId("trend-title").textContent = trendName(trend);
    fill(byId("trend-legend"), [
      make("span", {}, make("span", { class: "bad" }, "▲"), " regression"),
      make("span", {}, make("span", { class: "bad" }, "✕"), " could not run, or vanished"),
      make("span", {}, make("span", { class: "good" }, "▼"), " better"),
      hasFloor && make("span", {}, "╌ lower bound: what the program itself asks for"),
    ]);
  }

  /** @param {number} sweep */
  #visit(sweep) {
    if (this.#trend) {
      this.#sweep = Math.min(Math.max(sweep, 0), this.sweeps.length - 1);
      const x = this.#scales.x(this.#sweep);
      this.#cursor.remove();
      this.#cursor = shape("line", { class: "cursor", x1: x, x2: x, y1: 4, y2: this.#scales.bottom });
      this.#frame.firstElementChild?.append(this.#cursor);
      const { left, top } = this.#frame.getBoundingClientRect();
      showTooltip(left + x, top, pointFacts(this.#trend, this.sweeps, this.#sweep));
    }
  }
}
