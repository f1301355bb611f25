/** @import { PageData } from "./types.js" */
import { embeddedData } from "../common/dom.js";
import { startTheme } from "../common/theme.js";
import { Explorer } from "./explorer.js";
import { showFailures } from "./failures.js";
import { startFlameGraph } from "./flame.js";
import { addZoomButtons, followKeys } from "./keyboard.js";
import { showLiveSites } from "./live-sites.js";
import { MapChart } from "./map.js";
import { loadModel } from "./model.js";
import { startMomentPanel } from "./moment-panel.js";
import { showOverview } from "./overview.js";
import { showPinnedBlock } from "./pinned-block.js";
import { followPointer } from "./pointer.js";
import { firstRun, startRanking } from "./ranking.js";
import { showRanks } from "./ranks.js";
import { startSideBySide } from "./side-by-side.js";
import { showAnswer, showRunSummary } from "./summary.js";
import { TimelineChart } from "./timeline.js";

async function main() {
  const data = /** @type {PageData} */ (embeddedData());
  /** @type {Explorer | null} */
  let started = null;
  startTheme(() => started?.tell("look"));
  showAnswer(data);
  if (data.ranks) {
    showRanks(data.ranks);
  }

  const model = await loadModel(data);
  const explorer = new Explorer(model, firstRun(model.runs));
  showOverview(model);
  explorer.on([], () => showRunSummary(model, explorer.run));
  if (model.comparison) {
    startRanking(explorer);
    showFailures(explorer);
    startSideBySide(explorer);
  }
  const map = new MapChart(explorer);
  for (const chart of [new TimelineChart(explorer), map]) {
    followPointer(explorer, chart);
    followKeys(explorer, chart, map);
  }
  addZoomButtons(explorer);
  startMomentPanel(explorer, map);
  explorer.on(["moment"], () => showLiveSites(explorer.moment, model.savings));
  explorer.on(["pinned"], () => showPinnedBlock(explorer));
  startFlameGraph(explorer);
  addEventListener("resize", () => explorer.tell("look"));

  started = explorer;
  explorer.tell("run");
  explorer.draw();
  document.body.dataset.drawn = "true";
}

await main();
