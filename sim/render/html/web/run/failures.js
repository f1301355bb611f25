// Which strategies of a comparison fail, where and why.

/** @import { Explorer } from "./explorer.js" */
/** @import { Run } from "./model.js" */
import { button, byId, fill, make } from "../common/dom.js";
import { formatSize } from "../common/format.js";
import { tickName, withoutFolders } from "./words.js";

/**
 * @param {Run} run
 * @returns {{tick: number, text: string} | null}
 */
function troubleOf({ failure, violations, incidents, answer, moments }) {
  if (failure) {
    const { tick, size, cause, why, site } = failure;
    const from = site === "no stack or tag" ? "" : ` (${withoutFolders(site)})`;
    return { tick, text: `cannot serve ${formatSize(size)}${from}. Cause: ${cause}; ${why}.` };
  }
  if (violations.length > 0) {
    return { tick: violations[0].tick, text: `has a violation, ${violations[0].name}: ${violations[0].text}.` };
  }
  const rejected = incidents.find(({ kind }) => kind === "rejected");
  if (rejected) {
    return { tick: rejected.tick, text: "rejects a request for its size or alignment." };
  }
  return answer.isBad ? { tick: moments[0].tick, text: answer.verdict } : null;
}

/** @param {Explorer} explorer */
export function showFailures(explorer) {
  const items = explorer.model.runs.map((run) => {
    const trouble = troubleOf(run);
    const goThere = () => {
      explorer.choose(run);
      explorer.pick(trouble?.tick ?? 0, run.moments.find(({ tick }) => tick === trouble?.tick) ?? null);
      byId("chosen").scrollIntoView();
    };
    return (
      trouble &&
      make(
        "li",
        {},
        button(`${run.name}, at ${tickName(trouble.tick)}`, goThere, { class: "link" }),
        `: ${trouble.text}`,
      )
    );
  });
  fill(
    byId("failures"),
    items.some(Boolean) ? [make("h3", { class: "bad" }, "Who fails"), make("ul", {}, ...items)] : [],
  );
}
