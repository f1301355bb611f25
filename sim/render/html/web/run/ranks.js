// The ranks of a job, and how the worst differs from the median one.

/** @import { RankGap, RankRow, Ranks } from "./types.js" */
import { meterCell, numberCell, titleRow } from "../common/cells.js";
import { byId, fill, keyed, make } from "../common/dom.js";
import { formatSize, sizeElement } from "../common/format.js";
import { CATEGORIES } from "./types.js";
import { categoryColour, categoryName, withoutFolders } from "./words.js";

/** @param {number} bytes */
function signedSize(bytes) {
  return bytes === 0 ? "–" : `${bytes > 0 ? "+" : "−"}${formatSize(Math.abs(bytes))}`;
}

/**
 * @param {RankRow} rank
 * @param {number} scale
 */
function rankBar({ categories, requested, footprint }, scale) {
  const piece = (/** @type {string} */ colour, /** @type {string} */ name, /** @type {number} */ bytes) => ({
    colour,
    share: bytes / scale,
    title: `${name}: ${formatSize(bytes)}`,
  });
  return meterCell([
    ...(categories
      ? CATEGORIES.map((category) => piece(categoryColour(category), categoryName(category), categories[category]))
      : [piece("requested", "requested", requested)]),
    piece("idle", "not requested", Math.max(footprint - requested, 0)),
  ]);
}

/**
 * @param {RankGap} gap
 * @param {string} name
 */
function gapRow({ worst, median, name: title }, name) {
  return make(
    "tr",
    {},
    make("td", { title }, name),
    numberCell(signedSize(worst - median)),
    numberCell(sizeElement(worst)),
    numberCell(sizeElement(median)),
  );
}

/** @param {Ranks} ranks */
export function showRanks({ rows, unreadable, median, categoryGaps, siteGaps }) {
  const scale = rows.reduce((most, { footprint, requested }) => Math.max(most, footprint, requested), 1);
  byId("ranks").hidden = false;
  fill(byId("ranks-legend"), [
    ...(rows.some(({ categories }) => categories)
      ? CATEGORIES.map((category) => keyed(`var(--${categoryColour(category)})`, categoryName(category)))
      : []),
    rows.some(({ categories }) => !categories) && keyed("var(--requested)", "requested"),
    keyed("var(--idle)", "not requested"),
  ]);
  const rankRows = rows.map((rank, at) =>
    make(
      "tr",
      { class: rank.isBad ? "bad" : "" },
      make("td", {}, rank.name),
      numberCell(sizeElement(rank.footprint)),
      numberCell(sizeElement(rank.requested)),
      numberCell(at === median ? "median" : signedSize(rank.requested - rows[median].requested)),
      rankBar(rank, scale),
      make("td", {}, rank.outcome),
    ),
  );
  const lostRows = unreadable.map(({ name, error }) =>
    make("tr", { class: "bad" }, make("td", {}, name), make("td", { colspan: "5" }, `unreadable: ${error}`)),
  );
  const failed = rows.filter(({ isBad }) => isBad).length;
  fill(byId("rank-rows"), [
    titleRow(["rank", ">footprint", ">requested", ">over median", "when it asks for most", ""]),
    ...rankRows.slice(0, failed),
    ...lostRows,
    ...rankRows.slice(failed),
  ]);
  byId("gaps-title").textContent = `${rows[0].name} against the median, ${rows[median].name}`;
  fill(
    byId("gaps"),
    siteGaps.length === 0
      ? [make("tr", {}, make("td", { class: "faint" }, "They hold the same at every site."))]
      : [
          titleRow(["when each asks for most", ">difference", ">worst", ">median"]),
          ...categoryGaps.map((gap) => gapRow(gap, `all ${categoryName(gap.name)}`)),
          ...siteGaps.map((gap) => gapRow(gap, withoutFolders(gap.name))),
        ],
  );
}
