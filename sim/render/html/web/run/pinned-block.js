// The facts of one block, which stay on the page so that they can be read and copied.

/** @import { Explorer } from "./explorer.js" */
import { button, byId, fill, make } from "../common/dom.js";
import { blockFacts } from "./block-facts.js";
import { originName } from "./words.js";

/**
 * @param {string} text
 * @param {HTMLElement} status
 */
async function copyText(text, status) {
  try {
    await navigator.clipboard.writeText(text);
    status.textContent = "Copied.";
  } catch {
    status.textContent = "The browser does not allow that. Select the text instead.";
  }
}

/** @param {Explorer} explorer */
export function showPinnedBlock(explorer) {
  const { model, run, pinned } = explorer;
  const panel = byId("pinned");
  panel.hidden = pinned === null;
  if (pinned === null) {
    return;
  }
  const label = model.labels[run.blocks.label[pinned]];
  const hasStack = label.stack.length > 0;
  const status = make("span", { class: "note", role: "status" });
  const copy = () => copyText(hasStack ? label.stack.join("\n") : originName(label), status);
  fill(panel, [
    make(
      "div",
      { class: "bar" },
      make("h2", {}, "Pinned block"),
      status,
      button(hasStack ? "Copy stack" : "Copy site", copy),
      button("Unpin", () => explorer.pin(null)),
    ),
    ...blockFacts(model, run, pinned, Infinity),
  ]);
}
