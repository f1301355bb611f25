// The answer in words, and the list of regressions.

/** @import { Point, Sweep, SweepHistory, Trend } from "./history.js" */
import { button, byId, fill, make, tile } from "../common/dom.js";
import { countOf, formatCount, formatShare } from "../common/format.js";
import { footprintGrowth, sweepTitle, trendName } from "./history.js";

const MOST_REGRESSIONS_LISTED = 200;

/** @param {SweepHistory} history */
export function regressionsOf({ trends }) {
  return trends
    .flatMap((trend) => trend.points.filter(({ regression }) => regression).map((point) => ({ trend, point })))
    .sort((a, b) => b.point.sweep - a.point.sweep);
}

/**
 * The trends that are still worse than they once were, with the footprint that rose most first.
 * @param {SweepHistory} history
 */
export function lastingGrowthOf({ trends, sweeps }) {
  return trends
    .flatMap((trend) => {
      const point = trend.lasting_growth;
      const share = point && footprintGrowth(trend, point.against, point.sweep);
      return point ? [{ trend, point, share: share ?? 0, since: sweepTitle(sweeps[point.against ?? 0]) }] : [];
    })
    .sort((a, b) => b.share - a.share);
}

/** @param {Sweep[]} sweeps */
function lastStepText(sweeps) {
  const latest = sweeps[sweeps.length - 1];
  const { from, to } = latest.follows;
  if (sweeps.length === 1) {
    return `${sweepTitle(latest)} is the only sweep so far, so there is nothing to judge it by.`;
  }
  if (from === to) {
    return `No sweep is known to be earlier than ${sweepTitle(latest)}, so it is not judged.`;
  }
  const found = latest.regressions > 0 ? countOf(latest.regressions, "regression") : "no regression";
  const previous = sweeps[to - 1].in_order ? sweepTitle(sweeps[to - 1]) : "the sweeps just before it";
  return `${sweepTitle(latest)} has ${found} against ${previous}.`;
}

/** @param {ReturnType<typeof lastingGrowthOf>} grown */
function lastingGrowthText(grown) {
  if (grown.length === 0) {
    return "";
  }
  const { share, since } = grown[0];
  const extent = share > 0 ? `: ${grown.length > 1 ? "up to " : ""}+${formatShare(share, 1)} since ${since}` : "";
  return ` Earlier growth still stands in ${countOf(grown.length, "trend")}${extent}.`;
}

/** @param {SweepHistory} history */
export function showVerdict(history) {
  const { sweeps, skipped, trends } = history;
  const latest = sweeps[sweeps.length - 1];
  const points = trends.flatMap((trend) => trend.points.filter(({ sweep }) => sweep === sweeps.length - 1));
  const grown = lastingGrowthOf(history);
  const unordered = sweeps.filter((sweep) => !sweep.in_order).length;
  const broken = points.filter(({ error }) => error !== null).length;
  const failing = points.filter(
    ({ figures }) => figures && figures.failed_requests + figures.violation_count > 0,
  ).length;

  byId("headline").textContent =
    `${countOf(trends.length, "trend")} over ${countOf(sweeps.length, "sweep")}${sweeps[0].in_order ? `, from ${sweepTitle(sweeps[0])}` : ""}`;
  fill(byId("answer"), [
    make(
      "h1",
      { class: latest.regressions + grown.length > 0 ? "bad" : "" },
      lastStepText(sweeps) + lastingGrowthText(grown),
    ),
    unordered > 0 &&
      make(
        "p",
        { class: "note" },
        `The order is not known for ${countOf(unordered, "sweep")}, whose date is missing or shared. ` +
          "They stand by the names of their files, and a sweep is judged only against those that are known to be earlier.",
      ),
    skipped.length > 0 &&
      make(
        "details",
        { class: "note" },
        make("summary", {}, `Left out: ${countOf(skipped.length, "file")}`),
        ...skipped.map(({ file, reason }) => make("p", {}, `${file}: ${reason}`)),
      ),
  ]);
  fill(byId("figures"), [
    tile("regressions in the latest", formatCount(latest.regressions), latest.regressions > 0),
    tile("with earlier growth", formatCount(grown.length), grown.length > 0),
    tile("better", formatCount(points.filter(({ status }) => status === "better").length)),
    tile("with failures or violations", formatCount(failing), failing > 0),
    tile("could not run", formatCount(broken), broken > 0),
    tile("regressions in all sweeps", formatCount(sweeps.reduce((sum, { regressions }) => sum + regressions, 0))),
  ]);
}

/**
 * @param {SweepHistory} history
 * @param {(trend: Trend) => void} choose
 */
export function listRegressions(history, choose) {
  /**
   * @param {HTMLElement} list
   * @param {{trend: Trend, point: Point, title: string}[]} all
   */
  const show = (list, all) => {
    const entries = all.slice(0, MOST_REGRESSIONS_LISTED).flatMap(({ trend, point, title }, at) => [
      title !== all[at - 1]?.title && make("h3", {}, title),
      make(
        "p",
        {},
        button(trendName(trend), () => choose(trend), { class: "link" }),
        ...point.reasons.map((reason) => make("span", { class: "note" }, reason)),
      ),
    ]);
    const more = all.length - MOST_REGRESSIONS_LISTED;
    fill(list, [
      ...entries,
      all.length === 0 && make("p", { class: "faint" }, "None so far."),
      more > 0 && make("p", { class: "faint" }, `and ${formatCount(more)} more, which --json lists`),
    ]);
  };
  const grown = lastingGrowthOf(history).map((entry) => ({ ...entry, title: `Since ${entry.since}` }));
  byId("growth").hidden = grown.length === 0;
  show(byId("growth-list"), grown);
  show(
    byId("regression-list"),
    regressionsOf(history).map((entry) => ({ ...entry, title: sweepTitle(history.sweeps[entry.point.sweep]) })),
  );
}
