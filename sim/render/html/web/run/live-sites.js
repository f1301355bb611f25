/** @import { Moment } from "./explorer.js" */
import { meterCell, numberCell, titleRow } from "../common/cells.js";
import { byId, fill, make } from "../common/dom.js";
import { countOf, formatCount, formatShare, sizeElement } from "../common/format.js";
import { momentName, originName } from "./words.js";

/** A via below this share of the live bytes is not worth a row. */
const LEAST_VIA_SHARE = 0.01;

/**
 * Who holds the memory at the picked moment.
 * @param {Moment} moment
 * @param {Map<string, number>} savings By site.
 */
export function showLiveSites(moment, savings) {
  const { sites, site_count: count, requested } = moment.heap ?? { sites: [], site_count: 0, requested: 0 };
  const row = (
    /** @type {string} */ name,
    /** @type {{bytes: number, blocks: number, site?: string}} */ { bytes, blocks, site },
    isVia = false,
  ) =>
    make(
      "tr",
      { class: isVia ? "via faint" : "site" },
      make("td", {}, name),
      numberCell(formatCount(blocks)),
      numberCell(sizeElement(bytes)),
      numberCell(formatShare(bytes, requested)),
      numberCell(site !== undefined && sizeElement(savings.get(site) ?? 0)),
      meterCell([{ colour: isVia ? "idle" : "requested", share: bytes / Math.max(sites[0].bytes, 1) }]),
    );
  const rows = sites.flatMap((share) => {
    const { site, parts, blocks } = share;
    if (parts[0]?.blocks === blocks) {
      return [row(originName({ site, via: parts[0].via }), share)];
    }
    const large = parts.filter(({ bytes }) => bytes >= LEAST_VIA_SHARE * requested);
    return [row(site, share), ...large.map((part) => row(part.via, part, true))];
  });
  const remark = (/** @type {string} */ text) => make("tr", {}, make("td", { class: "faint" }, text));
  byId("sites-title").textContent = `Live memory by site, ${momentName(moment)}`;
  fill(byId("sites"), [
    titleRow(["site", ">blocks", ">requested", ">", ">peak falls without it", ""]),
    ...rows,
    count > sites.length && remark(`and ${countOf(count - sites.length, "other site")}`),
    count === 0 && remark(moment.heap ? "Nothing is live." : "The page cannot list this moment's blocks."),
  ]);
}
