// The answer in words, and the list of regressions.

/** @import { SweepHistory, Trend } from "./history.js" */
import { button, byId, fill, make, tile } from "../common/dom.js";
import { countOf, formatCount } from "../common/format.js";
import { sweepTitle, trendName } from "./history.js";

const MOST_REGRESSIONS_LISTED = 200;

/** @param {SweepHistory} history */
export function regressionsOf({ trends }) {
  return trends
    .flatMap((trend) => trend.points.filter(({ regression }) => regression).map((point) => ({ trend, point })))
    .sort((a, b) => b.point.sweep - a.point.sweep);
}

/** @param {SweepHistory} history */
export function showVerdict({ sweeps, skipped, trends }) {
  const [latest, previous] = [sweeps[sweeps.length - 1], sweeps.at(-2)];
  const points = trends.flatMap((trend) => trend.points.filter(({ sweep }) => sweep === sweeps.length - 1));
  const verdict = previous
    ? `${sweepTitle(latest)} has ${latest.regressions > 0 ? countOf(latest.regressions, "regression") : "no regression"} against ${sweepTitle(previous)}.`
    : `${sweepTitle(latest)} is the only sweep so far, so there is nothing to judge it by.`;
  const undated = sweeps.filter(({ time }) => time === null).length;
  const broken = points.filter(({ error }) => error !== null).length;
  const failing = points.filter(
    ({ figures }) => figures && figures.failed_requests + figures.violation_count > 0,
  ).length;

  byId("headline").textContent =
    `${countOf(trends.length, "trend")} over ${countOf(sweeps.length, "sweep")}, from ${sweepTitle(sweeps[0])}`;
  fill(byId("answer"), [
    make("h1", { class: latest.regressions > 0 ? "bad" : "" }, verdict),
    undated > 0 &&
      sweeps.length > 1 &&
      make(
        "p",
        { class: "note" },
        `There is no date in ${countOf(undated, "sweep")}. Those come first, by the names of their files.`,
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
  const all = regressionsOf(history);
  const entries = all.slice(0, MOST_REGRESSIONS_LISTED).flatMap(({ trend, point }, at) => [
    point.sweep !== all[at - 1]?.point.sweep && make("h3", {}, sweepTitle(history.sweeps[point.sweep])),
    make(
      "p",
      {},
      button(trendName(trend), () => choose(trend), { class: "link" }),
      ...point.reasons.map((reason) => make("span", { class: "note" }, reason)),
    ),
  ]);
  const more = all.length - MOST_REGRESSIONS_LISTED;
  fill(byId("regression-list"), [
    ...entries,
    all.length === 0 && make("p", { class: "faint" }, "None so far."),
    more > 0 && make("p", { class: "faint" }, `and ${formatCount(more)} more, which the trends mark`),
  ]);
}
