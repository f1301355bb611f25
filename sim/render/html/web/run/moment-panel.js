// The heap at the picked moment: its parts, and what pins it.

/** @import { Child } from "../common/dom.js" */
/** @import { Explorer } from "./explorer.js" */
/** @import { MapChart } from "./map.js" */
/** @import { ExplainedMoment, Pin } from "./types.js" */
import { numberCell } from "../common/cells.js";
import { button, byId, control, fill, keyed, make } from "../common/dom.js";
import { countOf, formatCount, formatShare, formatSize, sizeElement } from "../common/format.js";
import { scaled } from "./explorer.js";
import { drawHeapStrip } from "./heap-strip.js";
import { visitBlock } from "./keyboard.js";
import { CATEGORIES } from "./types.js";
import { categoryColour, categoryName, momentName, originName, partsOf, tickName, withoutFolders } from "./words.js";

/** How many times its own size a pin's surroundings are, when the map goes to it. */
const PIN_SURROUNDINGS = 6;

/** @param {ExplainedMoment} moment */
function choiceName({ kind, tick }) {
  return { peak: "Peak", failure: "First failure", asked: `Event ${formatCount(tick - 1)}` }[kind];
}

/** @param {Explorer} explorer */
function breakdownTable({ model, run, moment: { breakdown, categories, heap, explained } }) {
  const row = (
    /** @type {string} */ key,
    /** @type {Child} */ name,
    /** @type {number} */ bytes,
    share = "",
    title = "",
  ) =>
    make(
      "tr",
      { "data-figure": key, class: bytes === 0 ? "faint" : "", title },
      make("td", {}, name),
      numberCell(sizeElement(bytes)),
      numberCell(share),
    );
  const parts = model.parts
    .filter(({ name }) => partsOf(run).includes(name))
    .map(({ name, meaning }) =>
      row(
        name,
        keyed(`var(--${name})`, name),
        breakdown[name],
        run.hasSegments ? formatShare(breakdown[name], breakdown.footprint) : "",
        meaning,
      ),
    );
  const kinds = CATEGORIES.filter((category) => categories?.[category]).map((category) => {
    const bytes = categories?.[category] ?? 0;
    const element = row(
      category,
      keyed(`var(--${categoryColour(category)})`, categoryName(category)),
      bytes,
      formatShare(bytes, breakdown.footprint),
    );
    element.classList.add("category");
    return element;
  });
  return make(
    "table",
    { id: "breakdown" },
    run.hasSegments &&
      row("footprint", make("b", {}, explained?.kind === "failure" ? "held" : "footprint"), breakdown.footprint),
    parts[0],
    ...kinds,
    ...parts.slice(1),
    run.hasSegments && heap && row("largest_free", "largest free range", heap.largest_free),
  );
}

/**
 * @param {Explorer} explorer
 * @param {MapChart} map
 * @param {Pin} pin
 * @param {number} at
 */
function pinRow(explorer, map, pin, at) {
  const { blocks } = explorer.run;
  const block = explorer.moment.live.find((live) => blocks.id[live] === pin.id);
  const goThere = (/** @type {number} */ target) => {
    const [place, reach] = [blocks.place[target], Math.max(blocks.length[target], pin.pinned / pin.blocks)];
    map.canvas.focus();
    explorer.show(explorer.ticks, scaled({ from: place - reach / 2, to: place + reach / 2 }, PIN_SURROUNDINGS, place));
    visitBlock(explorer, map, target);
  };
  const from = pin.allocated_at === null ? "the start" : `event ${formatCount(pin.allocated_at)}`;
  const to = pin.freed_at === null ? "the end" : formatCount(pin.freed_at);
  return make(
    "tr",
    {},
    make("td", { class: "number" }, make("span", { class: "pin-number" }, String(at + 1))),
    make(
      "td",
      {},
      make(
        "div",
        { title: originName(pin) },
        make("b", {}, sizeElement(pin.pinned)),
        " ",
        withoutFolders(originName(pin)),
      ),
      make(
        "div",
        { class: "note" },
        `pinned by ${formatSize(pin.bytes)} in ${countOf(pin.blocks, "block")}; ${pin.blocks > 1 ? "most by " : ""}`,
        block === undefined
          ? `id ${pin.id}`
          : button(`id ${pin.id}`, () => goThere(block), { class: "link", title: "Show it on the map" }),
        `, live from ${from} to ${to}`,
      ),
    ),
  );
}

/** @param {Explorer} explorer */
function missingBlocksNote(explorer) {
  const { run, moment } = explorer;
  const distance = (/** @type {number} */ tick) => Math.abs(tick - moment.tick);
  const [nearest] = run.isExact ? [...(run.wholeTicks ?? [])].sort((a, b) => distance(a) - distance(b)) : [];
  return [
    make("h3", {}, "Sites and pins"),
    make(
      "p",
      { class: "faint" },
      "The figures above are exact, but the page cannot list this moment's blocks. For those, replay with ",
      make("code", {}, `--at ${Math.max(moment.tick - 1, 0)}`),
      ".",
    ),
    nearest !== undefined &&
      button(`Go to ${tickName(nearest)}, which has them all`, () => explorer.pick(nearest), { id: "nearest-whole" }),
  ];
}

/**
 * @param {Explorer} explorer
 * @param {MapChart} map
 */
function showMoment(explorer, map) {
  const { moment, run } = explorer;
  const { heap, pieces } = moment;
  const request = moment.explained?.request;
  const strip =
    run.hasSegments &&
    pieces.length > 0 &&
    make("canvas", { id: "strip", role: "img", "aria-label": "The heap, segment after segment" });
  byId("moment-title").textContent = `The heap ${momentName(moment)}`;
  control("event", HTMLInputElement).value = moment.tick > 0 ? String(moment.tick - 1) : "";
  [...byId("moment-choices").children].forEach((choice, at) =>
    choice.setAttribute("aria-pressed", String(run.moments[at] === moment.explained)),
  );
  const lists = heap && [
    heap.stranded > 0 && make("h3", {}, "Stranded memory, by the blocks that pin it"),
    heap.stranded > 0 &&
      heap.pins.length === 0 &&
      make("p", { class: "faint" }, "No small live block is to blame for it."),
    make("table", { id: "pins" }, ...heap.pins.map((pin, at) => pinRow(explorer, map, pin, at))),
  ];
  fill(byId("heap"), [
    breakdownTable(explorer),
    request !== undefined &&
      make("p", { id: "request", class: "bad" }, "The request that failed: ", sizeElement(request)),
    strip && make("h3", {}, `Its segments ${moment.tick > 0 ? "after that event" : "then"}, end to end`),
    strip,
    ...(lists ?? missingBlocksNote(explorer)),
  ]);
  if (strip) {
    drawHeapStrip(strip, pieces);
  }
}

/**
 * @param {Explorer} explorer
 * @param {MapChart} map
 */
export function startMomentPanel(explorer, map) {
  const input = control("event", HTMLInputElement);
  input.max = String(explorer.model.trace.end - 2);
  input.disabled = explorer.model.trace.end === 1;
  input.addEventListener(
    "change",
    () => Number.isFinite(input.valueAsNumber) && explorer.pick(input.valueAsNumber + 1),
  );
  explorer.on([], () => {
    const { moments, violations } = explorer.run;
    fill(byId("moment-choices"), [
      ...moments.map((moment) => button(choiceName(moment), () => explorer.pick(moment.tick, moment))),
      violations.length > 0 && button("First violation", () => explorer.pick(violations[0].tick)),
    ]);
  });
  explorer.on(["moment", "look"], () => showMoment(explorer, map));
}
