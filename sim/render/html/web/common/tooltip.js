/** @import { Child } from "./dom.js" */
import { byId, fill, make } from "./dom.js";

const TOOLTIP_GAP = 14;

/**
 * Beside a point of the window, on whichever side has room.
 * @param {number} x
 * @param {number} y
 * @param {Child[]} content
 */
export function showTooltip(x, y, content) {
  const tooltip = byId("tooltip");
  fill(tooltip, content);
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const room = document.documentElement;
  const left = x + TOOLTIP_GAP + width < room.clientWidth ? x + TOOLTIP_GAP : x - TOOLTIP_GAP - width;
  const top = Math.min(y + TOOLTIP_GAP, room.clientHeight - height - 4);
  tooltip.style.translate = `${Math.max(4, left)}px ${Math.max(4, top)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/** @param {[Child, Child][]} facts Those without a value are left out. */
export function factList(facts) {
  const known = facts.filter(([, value]) => value);
  return make(
    "dl",
    { class: "facts" },
    ...known.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]),
  );
}
