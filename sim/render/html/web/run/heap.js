// The heap at any tick, by the rules of sim/analysis/breakdown.cpp and sim/analysis/explain/heap.cpp.

/** @import { Label, Layer, Run } from "./model.js" */
/** @import { Heap, Part, Pin, SiteShare, ViaShare } from "./types.js" */
import { categoriesBy, spansAt } from "./model.js";

/** @typedef {{segment: number, start: number, end: number}} Extent */
/** @typedef {Extent & {block: number}} BlockExtent */
/** @typedef {Extent & {part: Part}} Piece */
/** @typedef {BlockExtent & {pinned: number}} Island Live blocks that touch. `block` lives longest. */

const MOST_SITES = 10;
const MOST_PARTS = 3;
const MOST_PINS = 5;

/**
 * @param {Extent} a
 * @param {Extent} b
 */
function byPlace(a, b) {
  return a.segment - b.segment || a.start - b.start;
}

/**
 * @param {Layer} layer
 * @param {number} tick
 * @returns {BlockExtent[]} In order of place.
 */
function extentsAt(layer, tick) {
  const { segment, offset, length } = layer;
  return spansAt(layer, tick)
    .map((at) => ({ segment: segment[at], start: offset[at], end: offset[at] + length[at], block: at }))
    .sort(byPlace);
}

/**
 * Joins the extents that touch or overlap.
 * @template {Extent} Joined
 * @param {Joined[]} sorted
 * @param {(into: Joined, next: Joined) => void} absorb
 */
function joined(sorted, absorb = () => {}) {
  /** @type {Joined[]} */
  const runs = [];
  for (const extent of sorted) {
    const last = runs.at(-1);
    if (last?.segment === extent.segment && extent.start <= last.end) {
      last.end = Math.max(last.end, extent.end);
      absorb(last, extent);
    } else {
      runs.push({ ...extent });
    }
  }
  return runs;
}

/**
 * @param {Extent[]} from
 * @param {Extent[]} taken Both are joined.
 */
function without(from, taken) {
  /** @type {Extent[]} */
  const left = [];
  let next = 0;
  for (const { segment, start, end } of from) {
    let rest = start;
    for (; next < taken.length && byPlace(taken[next], { segment, start: end, end }) < 0; next += 1) {
      const cut = taken[next];
      if (cut.segment === segment && cut.end > Math.max(rest, cut.start)) {
        if (cut.start > rest) {
          left.push({ segment, start: rest, end: cut.start });
        }
        rest = cut.end;
        if (rest >= end) {
          break; // It may reach into the next one too.
        }
      }
    }
    if (rest < end) {
      left.push({ segment, start: rest, end });
    }
  }
  return left;
}

/** @param {Extent[]} extents */
function totalOf(extents) {
  return extents.reduce((sum, { start, end }) => sum + (end - start), 0);
}

/**
 * The largest first, and equals by name.
 * @template Item
 * @param {Map<string, Item>} byName
 * @param {(item: Item) => number} sizeOf
 */
function largestFirst(byName, sizeOf) {
  return [...byName].sort(([a, x], [b, y]) => sizeOf(y) - sizeOf(x) || (a < b ? -1 : 1)).map(([, item]) => item);
}

/**
 * @param {Run} run
 * @param {Label[]} labels
 * @param {BlockExtent[]} live
 * @returns {SiteShare[]}
 */
function sitesOf({ blocks }, labels, live) {
  /** @type {Map<string, {site: string, bytes: number, blocks: number, vias: Map<string, ViaShare>}>} */
  const sites = new Map();
  for (const { block } of live) {
    const { site, via } = labels[blocks.label[block]];
    const share = sites.get(site) ?? { site, bytes: 0, blocks: 0, vias: new Map() };
    sites.set(site, share);
    share.bytes += blocks.size[block];
    share.blocks += 1;
    if (via) {
      const part = share.vias.get(via) ?? { via, bytes: 0, blocks: 0 };
      share.vias.set(via, { via, bytes: part.bytes + blocks.size[block], blocks: part.blocks + 1 });
    }
  }
  const sizeOf = (/** @type {{bytes: number}} */ share) => share.bytes;
  return largestFirst(sites, sizeOf).map((share) => ({
    ...share,
    parts: largestFirst(share.vias, sizeOf).slice(0, MOST_PARTS),
  }));
}

/**
 * Charges each stranded range to the longer-lived of the islands beside it that are smaller than it is.
 * @param {Run} run
 * @param {BlockExtent[]} live
 * @param {Extent[]} stranded
 * @returns {Island[]} Those that pin something, the worst first.
 */
function pinningIslands({ blocks: { life }, isFixedRange }, live, stranded) {
  const islands = joined(
    live.map((extent) => ({ ...extent, pinned: 0 })),
    (island, { block }) => {
      island.block = life[block] > life[island.block] ? block : island.block;
    },
  );
  let above = 0;
  for (const { segment, start, end } of stranded) {
    while (above < islands.length && byPlace(islands[above], { segment, start: end, end }) < 0) {
      above += 1;
    }
    const beside = [islands[above - 1], islands[above]].filter(
      (island) => island?.segment === segment && (island.end === start || island.start === end),
    );
    const [culprit] = beside
      .filter((island) => island.end - island.start < end - start)
      .sort((a, b) => life[b.block] - life[a.block]);
    // The two ends of a fixed range are there whatever is live.
    if (culprit && (!isFixedRange || beside.length === 2)) {
      culprit.pinned += end - start;
    }
  }
  return islands.filter(({ pinned }) => pinned > 0).sort((a, b) => b.pinned - a.pinned);
}

/**
 * @param {Run} run
 * @param {Label[]} labels
 * @param {Island[]} islands
 * @param {number} end
 * @returns {Pin[]}
 */
function pinsOf({ blocks }, labels, islands, end) {
  /** @type {Map<string, Pin>} */
  const pins = new Map();
  for (const { block, pinned } of islands) {
    const { site, via } = labels[blocks.label[block]];
    const [from, to] = [blocks.from[block], blocks.from[block] + blocks.ticks[block]];
    const life = { id: blocks.id[block], allocated_at: from > 0 ? from - 1 : null, freed_at: to < end ? to - 1 : null };
    const pin = pins.get(`${site}\0${via}`) ?? { site, via, pinned: 0, bytes: 0, blocks: 0, ...life };
    pins.set(`${site}\0${via}`, pin);
    pin.pinned += pinned;
    pin.bytes += blocks.size[block];
    pin.blocks += 1;
  }
  return largestFirst(pins, (pin) => pin.pinned);
}

/**
 * The page must have all spans of the tick.
 * @param {Run} run
 * @param {Label[]} labels
 * @param {number} tick
 * @param {number} end The trace's.
 * @returns {{heap: Heap, pieces: Piece[]}} The pieces tile the footprint, in order.
 */
export function heapAt(run, labels, tick, end) {
  const live = extentsAt(run.blocks, tick);
  const busy = joined(extentsAt(run.pending, tick));
  const scope = joined(run.hasSegments ? extentsAt(run.held, tick) : [...live, ...busy].sort(byPlace));
  const notLive = without(scope, joined(live));
  const free = without(notLive, busy);
  const used = new Set([...live, ...busy].map(({ segment }) => segment));
  /** @type {Record<Part, Extent[]>} */
  const parts = {
    requested: live.map((extent) => ({ ...extent, end: extent.start + run.blocks.size[extent.block] })),
    rounding: live.map((extent) => ({
      ...extent,
      start: Math.min(extent.end, extent.start + run.blocks.size[extent.block]),
    })),
    pending: without(notLive, free),
    stranded: free.filter(({ segment }) => used.has(segment)),
    idle: free.filter(({ segment }) => !used.has(segment)),
  };
  const sites = sitesOf(run, labels, live);
  const heap = {
    footprint: totalOf(scope),
    requested: totalOf(parts.requested),
    rounding: totalOf(parts.rounding),
    pending: totalOf(parts.pending),
    stranded: totalOf(parts.stranded),
    idle: totalOf(parts.idle),
    largest_free: free.reduce((largest, extent) => Math.max(largest, extent.end - extent.start), 0),
    sites: sites.slice(0, MOST_SITES),
    site_count: sites.length,
    pins: pinsOf(run, labels, pinningIslands(run, live, parts.stranded), end).slice(0, MOST_PINS),
    categories:
      run.timeline.categories.length === 0
        ? null
        : categoriesBy((category) =>
            live.reduce(
              (sum, { block }) =>
                sum + (labels[run.blocks.label[block]].category === category ? run.blocks.size[block] : 0),
              0,
            ),
          ),
  };
  const pieces = Object.entries(parts).flatMap(([part, extents]) =>
    extents
      .filter((extent) => extent.end > extent.start)
      .map((extent) => ({ ...extent, part: /** @type {Part} */ (part) })),
  );
  return { heap, pieces: pieces.sort(byPlace) };
}
