// The strategies of a comparison, side by side on one scale.

/** @import { Explorer } from "./explorer.js" */
/** @import { Run } from "./model.js" */
import { meterCell, numberCell, titleRow } from "../common/cells.js";
import { button, byId, fill, keyed, make } from "../common/dom.js";
import { formatCount, formatShare, formatSize, sizeElement } from "../common/format.js";
import { freshContext, Plot } from "./plot.js";
import { drawLevel, drawStack } from "./stack.js";
import { PARTS } from "./types.js";

/**
 * @param {Run} run
 * @param {number} scale
 */
function peakBar({ moments, figures, hasSegments }, scale) {
  const peak = hasSegments && moments.find(({ kind }) => kind === "peak");
  return meterCell(
    peak
      ? PARTS.map((part) => ({ colour: part, share: peak[part] / scale, title: `${part}: ${formatSize(peak[part])}` }))
      : [{ colour: "other", share: figures.footprint / scale, title: "the driver does not tell its parts" }],
  );
}

/**
 * @param {Explorer} explorer
 * @param {Run} run
 * @param {number} scale
 */
function rankingRow(explorer, run, scale) {
  const { footprint, efficiency, driverCalls, stalls, failed, violations, corrupted } = run.figures;
  const count = (/** @type {number | null} */ value, tone = "") =>
    numberCell(value ? make("span", { class: tone }, formatCount(value)) : "–");
  return make(
    "tr",
    {},
    numberCell(run.rank > 0 && String(run.rank)),
    make(
      "td",
      {},
      button(run.name, () => explorer.choose(run), { class: "link" }),
    ),
    numberCell(sizeElement(footprint)),
    peakBar(run, scale),
    numberCell(formatShare(efficiency, 1)),
    count(driverCalls),
    count(stalls),
    count(failed, "bad"),
    count(violations, "bad"),
    explorer.model.runs.some(({ figures }) => figures.corrupted !== null) && count(corrupted, "bad"),
  );
}

/** @param {Explorer} explorer */
export function startRanking(explorer) {
  const { runs, lowerBound, trace } = explorer.model;
  const scale = Math.max(...runs.map(({ figures }) => figures.footprint), lowerBound, 1);
  const rows = runs.map((run) => rankingRow(explorer, run, scale));
  const canvases = runs.map(() => make("canvas"));
  const multiples = runs.map((run, at) => {
    const caption = make(
      "span",
      { class: run.answer.isBad ? "bad" : "" },
      make("b", {}, formatSize(run.figures.footprint)),
      ` ${run.name}`,
    );
    const element = button(caption, () => explorer.choose(run), { title: run.answer.verdict });
    element.append(canvases[at]);
    return element;
  });

  byId("comparison").hidden = false;
  fill(byId("comparison-legend"), [
    ...PARTS.map((part) => keyed(`var(--${part})`, part)),
    make("span", {}, "╌ lower bound, ", sizeElement(lowerBound)),
  ]);
  fill(byId("ranking"), [
    titleRow([
      ">",
      "strategy",
      ">footprint",
      "its parts at the peak",
      ">efficiency",
      ">driver calls",
      ">stalls",
      ">failed",
      ">violations",
      ...(runs.some(({ figures }) => figures.corrupted !== null) ? [">corrupted"] : []),
    ]),
    ...rows,
  ]);
  fill(byId("multiples"), multiples);

  explorer.on(["look"], () => {
    runs.forEach((run, at) => {
      rows[at].setAttribute("aria-current", String(run === explorer.run));
      multiples[at].setAttribute("aria-pressed", String(run === explorer.run));
      const context = freshContext(canvases[at]);
      const plot = new Plot(
        canvases[at],
        { left: 54, top: 6, right: 0, bottom: 6 },
        { from: 0, to: trace.end },
        { from: 0, to: scale },
      );
      plot.drawByteAxis(context, true);
      drawStack(context, plot, run);
      drawLevel(context, plot, lowerBound, "", "ink");
    });
  });
}
