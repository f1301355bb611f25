// What the keys do on a chart, and the buttons that do the same.

/** @import { Explorer } from "./explorer.js" */
/** @import { MapChart } from "./map.js" */
/** @import { TimelineChart } from "./timeline.js" */
import { button, byId, fill } from "../common/dom.js";
import { hideTooltip, showTooltip } from "../common/tooltip.js";
import { blockFacts } from "./block-facts.js";
import { scaled, shifted } from "./explorer.js";
import { knownTicks, lastAtMost } from "./model.js";

/** Shares of the window. */
const PAN_STEP = 0.2;
const LONG_STEP = 0.02;

/**
 * About the moment and the block, where they are in view.
 * @param {Explorer} explorer
 * @param {number} factor
 * @param {boolean} hasAddresses
 */
function zoomBy(explorer, factor, hasAddresses) {
  const { ticks, places, moment, block, run } = explorer;
  const centre = (/** @type {{from: number, to: number}} */ { from, to }, /** @type {number} */ wanted) =>
    wanted >= from && wanted <= to ? wanted : (from + to) / 2;
  const place = block === null ? NaN : run.blocks.place[block] + run.blocks.length[block] / 2;
  explorer.show(
    scaled(ticks, factor, centre(ticks, moment.tick + 0.5)),
    scaled(places, hasAddresses ? factor : 1, centre(places, place)),
  );
}

/**
 * The first and the last whole tick in the window.
 * @param {Explorer} explorer
 */
function ticksInView({ ticks }) {
  return [Math.ceil(ticks.from - 0.5), Math.floor(ticks.to - 0.5)];
}

/**
 * Picks the tick in the window that is nearest to this one, among those whose figures the page has. If it has to go
 * by a neighbour, that is the one in the given direction.
 * @param {Explorer} explorer
 * @param {number} tick
 * @param {number} direction
 */
function pickInView(explorer, tick, direction) {
  const [first, last] = ticksInView(explorer);
  const wanted = Math.min(Math.max(tick, first), last);
  const known = knownTicks(explorer.run)?.filter((one) => one >= first && one <= last) ?? [wanted];
  const before = lastAtMost(known, wanted);
  const at = direction > 0 && known[before] !== wanted ? before + 1 : before;
  explorer.point(null);
  if (known.length > 0) {
    explorer.pick(known[Math.min(Math.max(at, 0), known.length - 1)]);
  }
}

/**
 * @param {Explorer} explorer
 * @param {number} direction
 * @param {boolean} isLong
 */
function stepMoment(explorer, direction, isLong) {
  const { ticks, moment } = explorer;
  pickInView(
    explorer,
    moment.tick + direction * (isLong ? Math.ceil((ticks.to - ticks.from) * LONG_STEP) : 1),
    direction,
  );
}

/**
 * Brings a block into view, and tells of it as if the pointer were on it.
 * @param {Explorer} explorer
 * @param {MapChart} map
 * @param {number} block
 */
export function visitBlock(explorer, map, block) {
  const { run, model, moment, places } = explorer;
  const [low, high] = [run.blocks.place[block], run.blocks.place[block] + run.blocks.length[block]];
  if (high < places.from || low > places.to) {
    explorer.show(explorer.ticks, shifted(places, ((low + high) / 2 - places.from) / (places.to - places.from) - 0.5));
  }
  const place = (Math.max(low, explorer.places.from) + Math.min(high, explorer.places.to)) / 2;
  explorer.point(block);
  const [plot, corner] = [map.plot(), map.canvas.getBoundingClientRect()];
  const x = Math.min(Math.max(plot.x(moment.tick + 0.5), plot.left), plot.right);
  showTooltip(corner.left + x, corner.top + plot.y(place), blockFacts(model, run, block));
}

/**
 * @param {Explorer} explorer
 * @param {MapChart} map
 * @param {number} direction
 */
function stepBlock(explorer, map, direction) {
  const [first, last] = ticksInView(explorer);
  if (explorer.moment.tick < first || explorer.moment.tick > last) {
    pickInView(explorer, Math.round((first + last) / 2), 1);
  }
  const { place, length } = explorer.run.blocks;
  const { from, to } = explorer.places;
  const live = explorer.moment.live.filter((block) => place[block] < to && place[block] + length[block] >= from);
  const at = explorer.block === null ? -1 : live.indexOf(explorer.block);
  if (live.length > 0) {
    visitBlock(explorer, map, live[(Math.max(at, direction > 0 ? -1 : 0) + direction + live.length) % live.length]);
  }
}

/**
 * @param {Explorer} explorer
 * @param {TimelineChart | MapChart} chart
 * @param {MapChart} map
 */
export function followKeys(explorer, { canvas, hasAddresses }, map) {
  canvas.addEventListener("keydown", (event) => {
    /** @type {Record<string, () => void>} */
    const actions = {
      arrowleft: () => stepMoment(explorer, -1, event.shiftKey),
      arrowright: () => stepMoment(explorer, 1, event.shiftKey),
      arrowup: () => stepBlock(explorer, map, 1),
      arrowdown: () => stepBlock(explorer, map, -1),
      home: () => pickInView(explorer, 0, 1),
      end: () => pickInView(explorer, Infinity, -1),
      enter: () => explorer.pin(explorer.block),
      "+": () => zoomBy(explorer, 0.5, hasAddresses),
      "=": () => zoomBy(explorer, 0.5, hasAddresses),
      "-": () => zoomBy(explorer, 2, hasAddresses),
      0: () => explorer.showAll(),
      a: () => explorer.show(shifted(explorer.ticks, -PAN_STEP)),
      d: () => explorer.show(shifted(explorer.ticks, PAN_STEP)),
      w: () => explorer.show(explorer.ticks, shifted(explorer.places, PAN_STEP)),
      s: () => explorer.show(explorer.ticks, shifted(explorer.places, -PAN_STEP)),
      escape: () => explorer.point(null),
    };
    const action = actions[event.key.toLowerCase()];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      hideTooltip();
      action();
    }
  });
}

/** @param {Explorer} explorer */
export function addZoomButtons(explorer) {
  fill(byId("zoom"), [
    button("+", () => zoomBy(explorer, 0.5, false), { "aria-label": "Zoom in on the moment" }),
    button("−", () => zoomBy(explorer, 2, true), { "aria-label": "Zoom out" }),
    button("All", () => explorer.showAll(), { "aria-label": "Show all" }),
  ]);
}
