/** @import { Child } from "../common/dom.js" */
/** @import { Explorer } from "./explorer.js" */
/** @import { Run } from "./model.js" */
import { byId, control, fill, keyed, make } from "../common/dom.js";
import { countOf, formatDuration, formatSize, sizeElement } from "../common/format.js";
import { themeColour } from "../common/theme.js";
import { factList } from "../common/tooltip.js";
import { breakdownOf, lastAtMost } from "./model.js";
import { freshContext, Plot, SIDE_MARGINS } from "./plot.js";
import { bandsOf, drawLevel, drawStack } from "./stack.js";
import { tickName, timeBetween } from "./words.js";

/** Each differs in shape as well as in colour. */
const SIGNS = {
  stall: { name: "stall", glyph: "●", colour: "faint" },
  rejected: { name: "rejected", glyph: "■", colour: "bad" },
  violation: { name: "violation", glyph: "◆", colour: "bad" },
  oom: { name: "out of memory", glyph: "▼", colour: "bad" },
};
/** In pixels. */
const SIGN_REACH = 4;
const MOST_NOTICES = 6;

/** @param {Run} run */
function signsOf(run) {
  const incidents = run.incidents.map(({ kind, tick, count, amount }) => {
    const text =
      kind === "stall"
        ? `${countOf(count, "stall")}, lasting ${formatDuration(amount)}`
        : `${SIGNS[kind].name}: ${countOf(count, "request")} for ${formatSize(amount)}`;
    return { sign: SIGNS[kind], tick, text };
  });
  const violations = run.violations.map(({ tick, name, text }) => ({
    sign: SIGNS.violation,
    tick,
    text: `${name}: ${text}`,
  }));
  const all = [...incidents, ...violations];
  return Object.values(SIGNS).flatMap((sign) => all.filter((entry) => entry.sign === sign));
}

export class TimelineChart {
  canvas = control("timeline", HTMLCanvasElement);
  hasAddresses = false;
  /** @type {ReturnType<typeof signsOf>} */
  #signs = [];
  #way = control("timeline-by", HTMLSelectElement);

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    byId("timeline-choice").hidden = !explorer.model.hasCategories;
    this.#way.value = explorer.model.hasCategories ? "category" : "part";
    this.#way.addEventListener("change", () => explorer.tell("look"));
    explorer.on(["look"], () => this.#showRun());
    explorer.on(["window", "moment", "look"], () => this.#draw());
  }

  plot() {
    const { run, ticks } = this.explorer;
    const { footprint } = run.figures;
    const highest = run.capacity <= 1.5 * footprint ? Math.max(run.capacity, footprint) : footprint;
    const margins = { ...SIDE_MARGINS, top: this.#signs.length > 0 ? 28 : 16, bottom: 20 };
    return new Plot(this.canvas, margins, ticks, { from: 0, to: Math.max(highest, 1) * 1.1 });
  }

  /**
   * @param {number} x
   * @returns {Child[]}
   */
  describe(x) {
    const { run, model } = this.explorer;
    const plot = this.plot();
    const tick = Math.floor(plot.tickAt(x));
    const sample = Math.max(lastAtMost(run.timeline.tick, tick), 0);
    const shown = run.timeline.stride === 1 ? tick : run.timeline.tick[sample];
    const breakdown = breakdownOf(run.timeline, sample);
    const isNear = (/** @type {{tick: number}} */ at) =>
      at.tick === tick || Math.abs(plot.x(at.tick + 0.5) - x) <= SIGN_REACH;
    const notices = this.#signs.filter(isNear).reverse();
    const { marks, markCount } = model.trace;
    const time = timeBetween(model, 0, shown);
    /** @type {[Child, Child][]} */
    const parts = this.#bands().map(({ name, colour, bytesAt }) => [
      keyed(`var(--${colour})`, name),
      sizeElement(bytesAt(sample)),
    ]);
    return [
      make("b", {}, `${shown === 0 ? "At" : run.timeline.settled[sample] ? "After" : "During"} ${tickName(shown)}`),
      time && make("span", { class: "faint" }, `, ${time} in`),
      factList([
        ["footprint", run.hasSegments && sizeElement(breakdown.footprint)],
        ...parts.reverse(),
        ["last mark", marks.length === markCount && (marks.findLast((mark) => mark.tick <= tick)?.name ?? null)],
      ]),
      ...notices
        .slice(0, MOST_NOTICES)
        .map(({ sign, text, tick: at }) =>
          make(
            "p",
            { class: sign.colour },
            `${sign.glyph} ${text}, ${run.timeline.stride > 1 ? "from" : "at"} ${tickName(at)}`,
          ),
        ),
      notices.length > MOST_NOTICES &&
        make("p", { class: "faint" }, `and ${notices.length - MOST_NOTICES} more near here`),
    ];
  }

  #bands() {
    return bandsOf(this.explorer.run, this.#way.value === "category");
  }

  #showRun() {
    const { run, model } = this.explorer;
    this.#signs = signsOf(run);
    const meaningOf = (/** @type {string} */ name) => model.parts.find((part) => part.name === name)?.meaning ?? "";
    fill(byId("timeline-legend"), [
      ...this.#bands().map(({ name, colour }) =>
        make("span", { title: meaningOf(name) }, keyed(`var(--${colour})`, name)),
      ),
      ...[...new Set(this.#signs.map(({ sign }) => sign))].map(({ name, glyph, colour }) =>
        make("span", {}, make("span", { class: colour }, glyph), ` ${name}`),
      ),
    ]);
  }

  #draw() {
    const { run, moment, box } = this.explorer;
    const [context, plot] = [freshContext(this.canvas), this.plot()];
    plot.drawByteAxis(context, true);
    plot.drawEventAxis(context);
    drawStack(context, plot, run, this.#bands());
    this.#drawMarks(context, plot);
    const { footprint } = run.figures;
    const showsCapacity = run.capacity <= plot.bytes.to;
    if (showsCapacity) {
      drawLevel(context, plot, run.capacity, `capacity ${formatSize(run.capacity)}`, "bad");
    }
    if (!showsCapacity || plot.y(footprint) - plot.y(run.capacity) > 14) {
      drawLevel(context, plot, footprint, `peak ${formatSize(footprint)}`, "faint");
    }
    this.#drawSigns(context, plot);
    plot.drawMoment(context, moment.tick);
    if (box) {
      plot.outline(context, box.ticks, plot.bytes);
    }
  }

  /**
   * Names as many as there is room for.
   * @param {CanvasRenderingContext2D} context
   * @param {Plot} plot
   */
  #drawMarks(context, plot) {
    const faint = themeColour("faint");
    let free = 0;
    context.textAlign = "left";
    for (const { tick, name } of this.explorer.model.trace.marks.filter((mark) => plot.shows(mark.tick))) {
      const x = Math.floor(plot.x(tick + 0.5));
      context.fillStyle = faint;
      context.fillRect(x, 13, 1, 3);
      if (x >= free && !name.startsWith("end of ")) {
        const label = name.length > 28 ? `${name.slice(0, 27)}…` : name;
        free = x + context.measureText(label).width + 12;
        if (free - 12 <= plot.right) {
          context.fillText(label, x + 3, 6);
          context.fillStyle = `${faint}55`;
          context.fillRect(x, 1, 1, plot.bottom - 1);
        }
      }
    }
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Plot} plot
   */
  #drawSigns(context, plot) {
    const drawn = new Set();
    context.textAlign = "center";
    for (const { sign, tick } of this.#signs) {
      const x = plot.x(tick + 0.5);
      const spot = `${sign.name} ${Math.floor(x / SIGN_REACH)}`;
      if (plot.shows(tick) && !drawn.has(spot)) {
        drawn.add(spot);
        context.fillStyle = themeColour(sign.colour);
        context.fillText(sign.glyph, x, 23);
      }
    }
  }
}
