// The strategies of a comparison, side by side on one scale.

/** @import { Explorer } from "./explorer.js" */
/** @import { Run } from "./model.js" */
import { meterCell, numberCell, titleRow } from "../common/cells.js";
import { button, byId, control, fill, keyed, make } from "../common/dom.js";
import { formatCount, formatShare, formatSize, sizeElement } from "../common/format.js";
import { freshContext, Plot } from "./plot.js";
import { drawLevel, drawStack } from "./stack.js";
import { PARTS } from "./types.js";

/** A footprint of more than so many times the least is left off the scale, where it would flatten the others. */
const OUTLIER_FACTOR = 4;

/**
 * The run that the answer speaks of: other settings if they beat the recorded ones, else the recording, else the best.
 * @param {Run[]} runs By role, and then by rank.
 */
export function firstRun(runs) {
  const [cold, alternative] = ["cold", "alternative"].map((wanted) => runs.find(({ role }) => role === wanted));
  if (!cold || !alternative) {
    return runs.find(({ isOwn }) => isOwn) ?? runs.find(({ rank }) => rank === 1) ?? runs[0];
  }
  const [before, after] = [cold.figures, alternative.figures];
  return !alternative.answer.isBad && (cold.answer.isBad || after.highest < before.lowest) ? alternative : runs[0];
}

/** @param {Run[]} runs */
function isTouched(runs) {
  return runs.some(({ figures }) => figures.corrupted !== null);
}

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
 */
function rankingRow(explorer, run) {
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
    meterCell([]),
    numberCell(formatShare(efficiency, 1)),
    count(driverCalls),
    count(stalls),
    count(failed, "bad"),
    count(violations, "bad"),
    isTouched(explorer.model.runs) && count(corrupted, "bad"),
  );
}

/** @param {Explorer} explorer */
export function startRanking(explorer) {
  const { runs, lowerBound, trace } = explorer.model;
  const footprints = runs.map(({ figures }) => figures.footprint);
  const ceiling = OUTLIER_FACTOR * Math.max(Math.min(...footprints), lowerBound);
  const fitsAll = control("fit-all", HTMLInputElement);
  const titles = [
    ">",
    "strategy",
    ">footprint",
    "its parts at the peak",
    ">efficiency",
    ">driver calls",
    ">stalls",
    ">failed",
    ">violations",
  ];
  const rows = runs.map((run) => rankingRow(explorer, run));
  // Other allocators rank below the recorded one's settings, which looks out of order without a line between them.
  const firstOther = runs.findIndex(({ role }) => role === "other");
  rows[firstOther]?.classList.toggle("apart", firstOther > 0);
  const canvases = runs.map(() => make("canvas"));
  const remarks = runs.map(() => make("i", { class: "faint" }, " (off the scale)"));
  const multiples = runs.map((run, at) => {
    const caption = make(
      "span",
      { class: run.answer.isBad ? "bad" : "" },
      make("b", {}, formatSize(footprints[at])),
      remarks[at],
      ` ${run.name}`,
    );
    const element = button(caption, () => explorer.choose(run), { title: run.answer.verdict });
    element.append(canvases[at]);
    return element;
  });

  byId("comparison").hidden = false;
  byId("fit").hidden = footprints.every((footprint) => footprint <= ceiling);
  fitsAll.addEventListener("change", () => explorer.tell("look"));
  fill(byId("comparison-legend"), [
    ...PARTS.map((part) => keyed(`var(--${part})`, part)),
    make("span", {}, "╌ lower bound, ", sizeElement(lowerBound)),
  ]);
  fill(byId("ranking"), [titleRow(isTouched(runs) ? [...titles, ">corrupted"] : titles), ...rows]);
  fill(byId("multiples"), multiples);

  explorer.on(["look"], () => {
    const scale =
      1.08 * Math.max(...footprints.filter((footprint) => fitsAll.checked || footprint <= ceiling), lowerBound, 1);
    runs.forEach((run, at) => {
      const isBeyond = footprints[at] > scale;
      rows[at].setAttribute("aria-current", String(run === explorer.run));
      rows[at].classList.toggle("beyond", isBeyond);
      rows[at].querySelector(".wide")?.replaceWith(peakBar(run, scale));
      multiples[at].setAttribute("aria-pressed", String(run === explorer.run));
      remarks[at].hidden = !isBeyond;
      const context = freshContext(canvases[at]);
      const plot = new Plot(
        canvases[at],
        { left: 54, top: 0, right: 0, bottom: 6 },
        { from: 0, to: trace.end },
        { from: 0, to: scale },
      );
      plot.drawByteAxis(context, true);
      drawStack(context, plot, run);
      drawLevel(context, plot, lowerBound, "", "ink");
    });
  });
}
