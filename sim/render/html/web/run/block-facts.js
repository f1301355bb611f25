/** @import { Child } from "../common/dom.js" */
/** @import { Model, Run } from "./model.js" */
import { make } from "../common/dom.js";
import { countOf, exactSize, formatCount, formatSize } from "../common/format.js";
import { factList } from "../common/tooltip.js";
import { categoryName, originName, tickName, timeBetween } from "./words.js";

const FRAMES_SHOWN = 16;

/**
 * What a tooltip says of a block.
 * @param {Model} model
 * @param {Run} run
 * @param {number} block
 * @param {number} mostFrames
 * @returns {Child[]}
 */
export function blockFacts(model, { blocks, hasSegments }, block, mostFrames = FRAMES_SHOWN) {
  const label = model.labels[blocks.label[block]];
  const [size, length, offset] = [blocks.size[block], blocks.length[block], blocks.offset[block]];
  const [from, to] = [blocks.from[block], blocks.from[block] + blocks.ticks[block]];
  const until = to < model.trace.end ? tickName(to) : "the end";
  const time = timeBetween(model, from, to);
  const place = Number.isSafeInteger(offset) ? formatCount(offset) : `about ${formatSize(offset)}`;
  const frames = label.stack.length > mostFrames ? [...label.stack.slice(0, mostFrames), "..."] : label.stack;
  return [
    make("b", {}, `id ${blocks.id[block]}`),
    factList([
      ["size", `${formatSize(size)} (${exactSize(size)})`],
      ["granted", length !== size && `${formatSize(length)} (${exactSize(length)})`],
      ["live", `from ${tickName(from)} to ${until}: ${countOf(to - from, "event")}${time && `, ${time}`}`],
      ["place", hasSegments && `segment ${blocks.segment[block]}, offset ${place}`],
      ["queue", label.queue],
      ["tag", label.tag],
      ["category", categoryName(label.category)],
      ["site", originName(label)],
    ]),
    frames.length > 0 && make("div", { class: "stack" }, ...frames.map((frame) => make("div", {}, frame))),
  ];
}
