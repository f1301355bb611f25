/** @import { Child } from "../common/dom.js" */
/** @import { Figures, Measure, Sweep, SweepHistory, Trend } from "./history.js" */
import { button, control, fill, make } from "../common/dom.js";
import { formatCount, formatShare, sizeElement } from "../common/format.js";
import { footprintGrowth, signOf, trendName } from "./history.js";
import { sparkline } from "./trend-line.js";

/**
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(trend: Trend) => Child} cell
 * @property {(trend: Trend) => number | string | null} [order] Null sorts last either way.
 * @property {boolean} [isNumber] These sort the largest first.
 */

/** Worst first. */
const STANDINGS = ["worse", "broken", "vanished", "still-broken", "new", "tolerated", "better", "same", "gone"];
const TEXT_ORDER = new Intl.Collator("en", { numeric: true });

/** @param {number} share */
function formatChange(share) {
  const size = Math.abs(share) < 0.0005 ? "<0.1%" : formatShare(Math.abs(share), 1);
  return share === 0 ? "–" : `${share > 0 ? "+" : "−"}${size}`;
}

/**
 * @param {string} title
 * @param {(trend: Trend) => number | null} order
 * @param {(value: number) => Child} show
 * @returns {TableColumn}
 */
function numberColumn(title, order, show) {
  const cell = (/** @type {Trend} */ trend) => {
    const value = order(trend);
    return value !== null && show(value);
  };
  return { title, order, cell, isNumber: true };
}

/**
 * @param {Sweep[]} sweeps
 * @returns {TableColumn[]}
 */
function figureColumns(sweeps) {
  const latest = sweeps.length - 1;
  const { from, to } = sweeps[latest].follows;
  const pointAt = (/** @type {Trend} */ { points }) => points.findLast(({ sweep }) => sweep === latest);
  const figure = (/** @type {keyof Figures} */ key) => (/** @type {Trend} */ trend) =>
    pointAt(trend)?.figures?.[key] ?? null;
  const firstOf = (/** @type {Trend} */ { points }) =>
    points.find(({ sweep, figures }) => figures && from <= sweep && sweep < to)?.sweep;
  const count = (/** @type {number} */ value) => (value > 0 ? make("span", { class: "bad" }, formatCount(value)) : "–");
  const standing = (/** @type {Trend} */ trend) => {
    const point = pointAt(trend);
    const sign = point && signOf(point);
    return make(
      "span",
      { class: `standing ${sign?.tone ?? "faint"}` },
      `${sign ? `${sign.glyph} ` : ""}${point?.status ?? "gone"}`,
    );
  };
  return [
    { title: "latest", cell: standing, order: (trend) => STANDINGS.indexOf(pointAt(trend)?.status ?? "gone") },
    numberColumn("footprint", figure("peak_footprint"), sizeElement),
    numberColumn("last step", (trend) => footprintGrowth(trend, pointAt(trend)?.against, latest), formatChange),
    numberColumn("since first", (trend) => footprintGrowth(trend, firstOf(trend), latest), formatChange),
    numberColumn("efficiency", figure("efficiency"), (share) => formatShare(share, 1)),
    numberColumn("failed", figure("failed_requests"), count),
    numberColumn("violations", figure("violation_count"), count),
    numberColumn("regressions", ({ points }) => points.filter(({ regression }) => regression).length, count),
  ];
}

export class TrendTable {
  #table = control("trends", HTMLTableElement);
  #filter = control("filter", HTMLInputElement);
  /** @type {Map<Trend, HTMLTableRowElement>} In the order shown. */
  #rows = new Map();
  /** @type {HTMLElement[]} */
  #titles = [];

  /**
   * @param {SweepHistory} history
   * @param {() => Measure} measure
   * @param {(trend: Trend) => void} choose
   */
  constructor(history, measure, choose) {
    /** @type {TableColumn[]} */
    this.columns = [
      { title: "trace", cell: ({ trace }) => trace, order: ({ trace }) => trace },
      {
        title: "strategy",
        cell: (trend) => button(trend.conditions, () => choose(trend), { class: "link" }),
        order: ({ conditions }) => conditions,
      },
      { title: "trend", cell: (trend) => sparkline(trend, measure().key, history.sweeps.length) },
      ...figureColumns(history.sweeps),
    ];
    this.#titles = this.columns.map(({ title, order, isNumber }, at) =>
      make(
        "th",
        { class: isNumber ? "number" : "" },
        order ? button(title, () => this.#sort(at), { class: "link" }) : title,
      ),
    );
    this.#table.tHead?.append(make("tr", {}, ...this.#titles));
    this.#rows = new Map(history.trends.map((trend) => [trend, make("tr")]));
    this.#filter.addEventListener("input", () => this.#list());
    this.refill();
    this.#sort(this.columns.findIndex(({ title }) => title === "latest"));
  }

  refill() {
    for (const [trend, row] of this.#rows) {
      fill(
        row,
        this.columns.map(({ cell, isNumber }) => make("td", { class: isNumber ? "number" : "" }, cell(trend))),
      );
    }
  }

  /** @param {Trend} chosen */
  mark(chosen) {
    this.#rows.forEach((row, trend) => row.setAttribute("aria-current", String(trend === chosen)));
  }

  /** @param {number} column Sorting by it again turns the order round. */
  #sort(column) {
    const { order = () => null, isNumber } = this.columns[column];
    const before = this.#titles[column].getAttribute("aria-sort");
    const falls = before ? before === "ascending" : Boolean(isNumber);
    this.#titles.forEach((title) => title.removeAttribute("aria-sort"));
    this.#titles[column].setAttribute("aria-sort", falls ? "descending" : "ascending");
    const entries = [...this.#rows].map((entry) => ({ entry, key: order(entry[0]) }));
    entries.sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) {
        return Number(a === null) - Number(b === null);
      }
      return (falls ? -1 : 1) * (typeof a === "string" ? TEXT_ORDER.compare(a, String(b)) : a - Number(b));
    });
    this.#rows = new Map(entries.map(({ entry }) => entry));
    this.#list();
  }

  #list() {
    const wanted = this.#filter.value.toLowerCase();
    fill(
      this.#table.tBodies[0],
      [...this.#rows].map(([trend, row]) => trendName(trend).toLowerCase().includes(wanted) && row),
    );
  }
}
