/** @import { Child } from "./dom.js" */
import { make } from "./dom.js";

/** @param {Child} content */
export function numberCell(content) {
  return make("td", { class: "number" }, content);
}

/**
 * A cell with a bar.
 * @param {{colour: string, share: number, title?: string}[]} pieces
 */
export function meterCell(pieces) {
  const bars = pieces.map(({ colour, share, title = "" }) =>
    make("i", { style: `width: ${100 * share}%; background: var(--${colour})`, title }),
  );
  return make("td", { class: "wide" }, make("div", { class: "meter" }, ...bars));
}

/** @param {string[]} titles One that starts with `>` is over numbers. */
export function titleRow(titles) {
  return make(
    "tr",
    {},
    ...titles.map((title) => make("th", { class: title.startsWith(">") ? "number" : "" }, title.replace(/^>/, ""))),
  );
}
