// Two strategies' layouts at one moment, on one scale.

/** @import { Explorer, Moment } from "./explorer.js" */
/** @import { Run } from "./model.js" */
import { byId, control, fill, keyed, make } from "../common/dom.js";
import { formatSize, sizeElement } from "../common/format.js";
import { momentNear } from "./explorer.js";
import { drawHeapStrip } from "./heap-strip.js";
import { momentName, partsOf, tickName } from "./words.js";

/**
 * @param {HTMLElement} side
 * @param {Run} run
 * @param {Moment} moment
 * @param {number} tick The one that is wanted.
 * @param {number} scale
 */
function showLayout(side, run, moment, tick, scale) {
  const { breakdown, heap, pieces } = moment;
  const strip =
    run.hasSegments &&
    pieces.length > 0 &&
    make("canvas", { role: "img", "aria-label": `The heap of ${run.name}, segment after segment` });
  const parts = partsOf(run).filter((part) => breakdown[part] > 0);
  side.dataset.tick = String(moment.tick);
  fill(side, [
    run.hasSegments &&
      make(
        "p",
        {},
        make("b", { class: "held" }, sizeElement(breakdown.footprint)),
        " held",
        heap && `; the largest free range has ${formatSize(heap.largest_free)}`,
      ),
    strip,
    make(
      "div",
      { class: "legend" },
      ...parts.map((part) => keyed(`var(--${part})`, `${part} ${formatSize(breakdown[part])}`)),
    ),
    moment.tick !== tick &&
      make("p", { class: "note" }, `This is ${tickName(moment.tick)}, the nearest that the page has of this run.`),
    !moment.isWhole &&
      make("p", { class: "note" }, "The page lacks this moment's blocks. Pick a ▴ on the map, or the run's peak."),
  ]);
  if (strip) {
    drawHeapStrip(strip, pieces, scale);
  }
}

/** @param {Explorer} explorer */
export function startSideBySide(explorer) {
  const { model } = explorer;
  const { runs } = model;
  if (runs.length < 2) {
    return;
  }
  const [left, right] = ["left-run", "right-run"].map((id) => control(id, HTMLSelectElement));
  for (const select of [left, right]) {
    fill(
      select,
      runs.map(({ name }) => make("option", {}, name)),
    );
  }
  let previous = runs.indexOf(explorer.run);
  right.selectedIndex = previous === 0 ? 1 : 0;
  left.addEventListener("change", () => explorer.choose(runs[left.selectedIndex]));
  right.addEventListener("change", () => explorer.tell("moment"));
  byId("layouts").hidden = false;
  explorer.on([], () => {
    left.selectedIndex = runs.indexOf(explorer.run);
    // A run beside itself would show nothing.
    right.selectedIndex =
      right.selectedIndex === left.selectedIndex && previous !== left.selectedIndex ? previous : right.selectedIndex;
    previous = left.selectedIndex;
  });
  explorer.on(["moment", "look"], () => {
    const { run, moment, wantedTick } = explorer;
    const other = runs[right.selectedIndex];
    const beside = momentNear(model, other, wantedTick);
    const scale = Math.max(moment.breakdown.footprint, beside.breakdown.footprint);
    byId("layouts-title").textContent = `Two layouts ${momentName({ ...moment, tick: wantedTick, explained: null })}`;
    showLayout(byId("left-layout"), run, moment, wantedTick, scale);
    showLayout(byId("right-layout"), other, beside, wantedTick, scale);
  });
}
