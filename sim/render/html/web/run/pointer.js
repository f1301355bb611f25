// What the mouse does on a chart.

/** @import { Explorer } from "./explorer.js" */
/** @import { MapChart } from "./map.js" */
/** @import { Plot } from "./plot.js" */
/** @import { TimelineChart } from "./timeline.js" */
import { hideTooltip, showTooltip } from "../common/tooltip.js";
import { scaled, shifted } from "./explorer.js";

/** In pixels: how far a press must move to be a drag, and how near a click snaps to a moment that has every block. */
const LEAST_DRAG = 4;
const SNAP_REACH = 8;

/**
 * @param {number} a
 * @param {number} b
 */
function intervalOf(a, b) {
  return { from: Math.min(a, b), to: Math.max(a, b) };
}

/**
 * @param {Explorer} explorer
 * @param {Plot} plot
 * @param {number} x
 */
function pickNear(explorer, plot, x) {
  const distance = (/** @type {number} */ tick) => Math.abs(plot.x(tick + 0.5) - x);
  const [whole] = (explorer.run.wholeTicks ?? [])
    .filter((tick) => distance(tick) <= SNAP_REACH)
    .sort((a, b) => distance(a) - distance(b));
  explorer.pick(whole ?? plot.tickAt(x));
}

/**
 * @param {Explorer} explorer
 * @param {TimelineChart | MapChart} chart
 */
export function followPointer(explorer, chart) {
  const { canvas, hasAddresses } = chart;
  /** @type {{x: number, y: number, plot: Plot, isBox: boolean, hasMoved: boolean} | null} */
  let press = null;

  const leave = () => {
    hideTooltip();
    explorer.point(null);
  };
  const hover = (/** @type {PointerEvent} */ { offsetX, offsetY, clientX, clientY }) => {
    const plot = chart.plot();
    const content =
      offsetX >= plot.left && offsetX < plot.right && offsetY <= plot.bottom ? chart.describe(offsetX, offsetY) : [];
    if (content.length > 0) {
      showTooltip(clientX, clientY, content);
    } else {
      leave();
    }
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button === 0) {
      canvas.setPointerCapture(event.pointerId);
      press = { x: event.offsetX, y: event.offsetY, plot: chart.plot(), isBox: event.shiftKey, hasMoved: false };
    }
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press) {
      hover(event);
      return;
    }
    const { x, y, plot } = press;
    press.hasMoved ||= Math.hypot(event.offsetX - x, event.offsetY - y) >= LEAST_DRAG;
    if (!press.hasMoved) {
      return;
    }
    leave();
    if (press.isBox) {
      const places = hasAddresses ? intervalOf(plot.bytesAt(y), plot.bytesAt(event.offsetY)) : null;
      explorer.box = { ticks: intervalOf(plot.tickAt(x), plot.tickAt(event.offsetX)), places };
      explorer.tell("window");
    } else {
      const places = hasAddresses ? shifted(plot.bytes, (event.offsetY - y) / plot.height) : explorer.places;
      explorer.show(shifted(plot.ticks, (x - event.offsetX) / plot.width), places);
    }
  });
  canvas.addEventListener("pointerup", () => {
    if (explorer.box) {
      explorer.show(explorer.box.ticks, explorer.box.places ?? explorer.places);
    } else if (press && !press.hasMoved) {
      pickNear(explorer, press.plot, press.x);
      if (hasAddresses && chart.describe(press.x, press.y).length > 0) {
        explorer.pin(explorer.block);
      }
    }
  });
  canvas.addEventListener("lostpointercapture", () => {
    press = null;
    explorer.box = null;
    explorer.tell("window");
  });
  canvas.addEventListener("pointerleave", leave);
  canvas.addEventListener("blur", leave);
  canvas.addEventListener("dblclick", () => explorer.showAll());
  canvas.addEventListener(
    "wheel",
    (event) => {
      // Otherwise the wheel is the page's, or a reader could not scroll past the chart.
      if (event.ctrlKey || event.metaKey || document.activeElement === canvas) {
        event.preventDefault();
        leave();
        const plot = chart.plot();
        const factor = 2 ** Math.min(Math.max(event.deltaY / (event.deltaMode === 0 ? 200 : 6), -1), 1);
        const places = hasAddresses ? scaled(plot.bytes, factor, plot.bytesAt(event.offsetY)) : explorer.places;
        explorer.show(scaled(plot.ticks, factor, plot.tickAt(event.offsetX)), places);
      }
    },
    { passive: false },
  );
}
