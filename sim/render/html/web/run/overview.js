// What the trace asks for, whatever the strategy.

/** @import { Model } from "./model.js" */
import { meterCell, numberCell, titleRow } from "../common/cells.js";
import { byId, fill, make } from "../common/dom.js";
import { countOf, formatCount, formatRoundSize, sizeElement } from "../common/format.js";

/** @param {Model} model */
export function showOverview({ trace: { sizes, sites, siteCount } }) {
  const [mostCount, mostBytes] = [
    Math.max(...sizes.map(({ count }) => count), 1),
    Math.max(...sizes.map(({ bytes }) => bytes), 1),
  ];
  const [first, last] = [sizes.findIndex(({ count }) => count > 0), sizes.findLastIndex(({ count }) => count > 0)];
  const sizeRows = sizes.map(
    ({ count, bytes }, bits) =>
      bits >= first &&
      bits <= last &&
      make(
        "tr",
        { class: count === 0 ? "faint" : "" },
        numberCell(formatRoundSize(Math.floor(2 ** (bits - 1)))),
        numberCell(formatCount(count)),
        meterCell([{ colour: "other", share: count / mostCount }]),
        numberCell(sizeElement(bytes)),
        meterCell([{ colour: "requested", share: bytes / mostBytes }]),
      ),
  );
  fill(byId("sizes"), [titleRow([">from", ">requests", "", ">in all", ""]), ...sizeRows]);

  const siteRows = sites.map(({ site, count, bytes, largest }) =>
    make(
      "tr",
      {},
      make("td", {}, site),
      numberCell(formatCount(count)),
      numberCell(sizeElement(largest)),
      numberCell(sizeElement(bytes)),
    ),
  );
  fill(byId("busiest"), [
    titleRow(["site", ">requests", ">largest", ">in all"]),
    ...siteRows,
    siteCount > sites.length &&
      make("tr", {}, make("td", { class: "faint" }, `and ${countOf(siteCount - sites.length, "other site")}`)),
  ]);
}
