/** @import { SweepHistory, Trend } from "./history.js" */
import { byId, control, embeddedData, fill, make } from "../common/dom.js";
import { startTheme } from "../common/theme.js";
import { unpack } from "../common/unpack.js";
import { MEASURES } from "./history.js";
import { TrendChart } from "./trend-chart.js";
import { TrendTable } from "./trend-table.js";
import { lastingGrowthOf, listRegressions, regressionsOf, showVerdict } from "./verdict.js";

async function main() {
  startTheme(() => {});
  const data = /** @type {Omit<SweepHistory, "trends"> & {trends: string}} */ (embeddedData());
  const history = { ...data, trends: /** @type {Trend[]} */ (await unpack(data.trends)) };
  const measures = control("measure", HTMLSelectElement);
  fill(
    measures,
    MEASURES.map(({ name }) => make("option", {}, name)),
  );
  const measure = () => MEASURES[measures.selectedIndex];

  const regressions = regressionsOf(history);
  const newest = regressions.filter(({ point }) => point.sweep === history.sweeps.length - 1);
  let chosen = [...newest, ...lastingGrowthOf(history), ...regressions].at(0)?.trend ?? history.trends.at(0);
  const choose = (/** @type {Trend} */ trend) => {
    chosen = trend;
    draw();
    byId("detail").scrollIntoView({ block: "nearest" });
  };
  const chart = new TrendChart(history.sweeps);
  const table = new TrendTable(history, measure, choose);
  const draw = () => {
    if (chosen) {
      chart.show(chosen, measure());
      table.mark(chosen);
    }
  };
  measures.addEventListener("change", () => {
    table.refill();
    draw();
  });
  addEventListener("resize", draw);

  showVerdict(history);
  listRegressions(history, choose);
  draw();
  document.body.dataset.drawn = "true";
}

await main();
