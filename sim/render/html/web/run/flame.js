// The live blocks of the picked moment, by their stacks: callers above, and each as wide as what it holds.

/** @import { Explorer } from "./explorer.js" */
/** @import { Label } from "./model.js" */
import { button, byId, fill, make } from "../common/dom.js";
import { countOf, formatShare, formatSize } from "../common/format.js";
import { categoryColour, categoryName, momentName, withoutFolders } from "./words.js";

/**
 * @typedef {object} Flame
 * @property {string} name
 * @property {number} bytes
 * @property {number} blocks
 * @property {Map<string, number>} categories
 * @property {Map<string, Flame>} callees
 */

/** A frame narrower than this share of the graph is left out. */
const LEAST_FLAME_SHARE = 0.004;
/** A frame has a category's colour if that holds this share of it. */
const LEAST_COLOURING_SHARE = 0.8;

/**
 * @param {string} name
 * @returns {Flame}
 */
function emptyFlame(name) {
  return { name, bytes: 0, blocks: 0, categories: new Map(), callees: new Map() };
}

/**
 * Outermost first.
 * @param {Label} label
 */
function pathOf({ stack, site, via, tag }) {
  if (stack.length === 0) {
    return via ? [site, via] : [site];
  }
  const path = [...stack].reverse();
  return [...(site === "the backward pass" ? [site] : []), ...path, ...(tag ? [tag] : [])];
}

/** @param {Explorer} explorer */
function flameOf({ model, run, moment }) {
  /** @type {Map<number, {bytes: number, blocks: number}>} */
  const byLabel = new Map();
  for (const block of moment.live) {
    const { bytes, blocks } = byLabel.get(run.blocks.label[block]) ?? { bytes: 0, blocks: 0 };
    byLabel.set(run.blocks.label[block], { bytes: bytes + run.blocks.size[block], blocks: blocks + 1 });
  }
  const root = emptyFlame("all live blocks");
  for (const [number, { bytes, blocks }] of byLabel) {
    const label = model.labels[number];
    const add = (/** @type {Flame} */ flame) => {
      flame.bytes += bytes;
      flame.blocks += blocks;
      flame.categories.set(label.category, (flame.categories.get(label.category) ?? 0) + bytes);
      return flame;
    };
    pathOf(label).reduce((caller, name) => {
      const callee = caller.callees.get(name) ?? emptyFlame(name);
      caller.callees.set(name, callee);
      return add(callee);
    }, add(root));
  }
  return root;
}

/**
 * Frames that only pass everything on share one row, under the innermost's name.
 * @param {Flame} first
 */
function chainFrom(first) {
  const chain = [first];
  for (let last = first; last.callees.size === 1;) {
    const [only] = last.callees.values();
    if (only.bytes < last.bytes) {
      break;
    }
    chain.push((last = only));
  }
  return chain;
}

/**
 * @param {Flame[]} chain
 * @param {string[]} path The names from the root to the chain's last frame.
 * @param {{whole: number, shown: number, zoom: (path: string[]) => void}} view
 * @returns {HTMLElement}
 */
function flameElement(chain, path, view) {
  const flame = chain[chain.length - 1];
  const [category, most] = [...flame.categories].sort(([, a], [, b]) => b - a)[0];
  const isColoured = category !== "" && most >= LEAST_COLOURING_SHARE * flame.bytes;
  const kinds = [...flame.categories]
    .filter(([name]) => name)
    .map(([name, bytes]) => `${categoryName(name)} ${formatSize(bytes)}`);
  const facts = `${formatSize(flame.bytes)} (${formatShare(flame.bytes, view.whole)}) in ${countOf(flame.blocks, "block")}`;
  const names = chain.map(({ name }) => withoutFolders(name));
  const frame = button(
    `${names.length > 2 ? `${names[0]} … ${names.at(-1)}` : names.join(" › ")}, ${formatSize(flame.bytes)}`,
    () => view.zoom(path),
    {
      title: [...chain.map(({ name }) => name), facts, ...kinds].join("\n"),
      style: `--flame: var(--${isColoured ? categoryColour(category) : "haze"})`,
      "data-bytes": String(flame.bytes),
    },
  );
  const callees = [...flame.callees.values()]
    .filter(({ bytes }) => bytes > 0 && bytes >= LEAST_FLAME_SHARE * view.shown)
    .sort((a, b) => b.bytes - a.bytes)
    .map((callee) => {
      const inner = chainFrom(callee);
      const element = flameElement(inner, [...path, ...inner.map(({ name }) => name)], view);
      element.style.width = `${(100 * callee.bytes) / flame.bytes}%`;
      return element;
    });
  return make("div", {}, frame, make("div", { class: "callees" }, ...callees));
}

/** @param {Explorer} explorer */
export function startFlameGraph(explorer) {
  /** @type {string[]} */
  let zoomed = [];
  const zoom = (/** @type {string[]} */ path) => {
    zoomed = path;
    draw();
    byId("flame").querySelector("button")?.focus();
  };
  const draw = () => {
    const root = flameOf(explorer);
    /** @type {Flame | undefined} */
    let top = root;
    for (const name of zoomed) {
      top = top?.callees.get(name);
    }
    zoomed = top ? zoomed : [];
    const shown = top ?? root;
    const remark = explorer.moment.isWhole ? "Nothing is live." : "The page cannot list this moment's blocks.";
    byId("flame-title").textContent = `Live memory by stack, ${momentName(explorer.moment)}`;
    byId("flame-all").hidden = zoomed.length === 0;
    fill(byId("flame"), [
      explorer.moment.isWhole && shown.bytes > 0
        ? flameElement([shown], zoomed, { whole: root.bytes, shown: shown.bytes, zoom })
        : make("p", { class: "faint" }, remark),
    ]);
  };
  byId("flame-all").addEventListener("click", () => zoom([]));
  explorer.on(["moment"], draw);
}
