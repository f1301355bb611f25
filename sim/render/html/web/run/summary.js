// The answer in words, the main figures, and what the pictures leave out.

/** @import { Model, Run } from "./model.js" */
/** @import { Answer, PageData } from "./types.js" */
import { byId, fill, make, tile } from "../common/dom.js";
import { formatCount, formatShare, sizeElement } from "../common/format.js";
import { withoutFolders } from "./words.js";

/**
 * @param {Answer} answer
 * @param {"h1" | "h2"} heading
 */
function answerElements({ verdict, details, isBad }, heading) {
  return [make(heading, { class: isBad ? "bad" : "" }, verdict), ...details.map((detail) => make("p", {}, detail))];
}

/** @param {PageData} data */
export function showAnswer({ headline, warnings, comparison, ranks, runs }) {
  const ofRanks = ranks && {
    verdict: ranks.summary[0],
    details: ranks.summary.slice(1),
    advice: [],
    isBad: ranks.rows[0].isBad || ranks.unreadable.length > 0,
  };
  fill(
    byId("headline"),
    headline.map((line) => make("div", {}, line)),
  );
  fill(byId("answer"), [
    ...answerElements(ofRanks ?? comparison ?? runs[0].answer, "h1"),
    ...warnings.map((warning) => make("p", { class: "note" }, `Warning: ${warning}`)),
  ]);
}

/**
 * @param {Model} model
 * @param {Run} run
 */
function caveatsOf({ trace }, { timeline, blocks, wholeTicks, isExact, hasSegments, violations, figures }) {
  const drawn = blocks.from.length;
  const omitted =
    drawn < blocks.total
      ? `shows ${formatCount(drawn)} of ${formatCount(blocks.total)} blocks, the largest in bytes times events, and the rest`
      : "shows the shortest-lived segments and pending ranges";
  return [
    timeline.stride > 1 &&
      `The timeline is thinned: of every ${formatCount(timeline.stride)} events it has both peaks and the last, each exactly, so no peak is lost.`,
    wholeTicks &&
      `The map is thinned: it ${omitted} as a haze.${wholeTicks.length > 0 ? " At each ▴ it has every block." : ""}`,
    trace.marks.length < trace.markCount &&
      `The timeline shows ${formatCount(trace.marks.length)} of ${formatCount(trace.markCount)} marks.`,
    violations.length < (figures.violations ?? 0) &&
      `The timeline shows only the first ${formatCount(violations.length)} of ${formatCount(figures.violations ?? 0)} violations.`,
    !isExact && "This run has sizes or offsets beyond 8 PiB, which the page rounds. --json has them exactly.",
    !hasSegments && "The driver does not say which memory it holds, so only live and pending blocks are drawn.",
    violations.some(({ name }) => name !== "hazard" && name !== "misaligned") &&
      "Some blocks overlap or lie out of place, so the parts need not add up, and the timeline may understate the stranded one.",
  ];
}

/**
 * @param {Model} model
 * @param {Run} run
 */
export function showRunSummary(model, run) {
  const { footprint, requested, efficiency, driverCalls, failed, stalls, violations, corrupted } = run.figures;
  const { lowest, highest } = run.figures;
  const verdict = model.ranks ? `${model.ranks.rows[0].name}: ${run.answer.verdict}` : run.answer.verdict;
  fill(byId("run-answer"), model.comparison || model.ranks ? answerElements({ ...run.answer, verdict }, "h2") : []);
  fill(byId("advice"), [
    make("ul", {}, ...run.answer.advice.map((tip) => make("li", { title: tip }, withoutFolders(tip)))),
    run.answer.advice.length === 0 && make("p", { class: "faint" }, "Nothing in this trace stands out."),
    make("p", { id: "leak" }, make("b", {}, "Leak: "), `${model.leak.replace(": ", "; ")}.`),
  ]);
  fill(byId("figures"), [
    tile("peak footprint", sizeElement(footprint)),
    lowest < highest && tile("over all runs", make("span", {}, sizeElement(lowest), " to ", sizeElement(highest))),
    tile("peak requested", sizeElement(requested)),
    requested !== model.lowerBound && tile("to serve every request", sizeElement(model.lowerBound)),
    tile("efficiency", formatShare(efficiency, 1)),
    tile("driver calls", formatCount(driverCalls)),
    stalls > 0 && tile("stalls", formatCount(stalls)),
    failed > 0 && tile("failed requests", formatCount(failed), true),
    violations !== 0 &&
      tile("violations", violations === null ? "not checked" : formatCount(violations), Boolean(violations)),
    corrupted !== null && tile("corrupted blocks", formatCount(corrupted), corrupted > 0),
  ]);
  fill(
    byId("caveats"),
    caveatsOf(model, run).map((caveat) => caveat && make("p", {}, caveat)),
  );
  byId("text").textContent = model.comparison ? `${model.comparison.text}\n${run.text}` : run.text;
}
