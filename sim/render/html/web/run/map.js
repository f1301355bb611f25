/** @import { Child } from "../common/dom.js" */
/** @import { Colouring } from "./colouring.js" */
/** @import { Explorer } from "./explorer.js" */
import { byId, control, fill, keyed, make } from "../common/dom.js";
import { formatCount } from "../common/format.js";
import { themeColour } from "../common/theme.js";
import { blockFacts } from "./block-facts.js";
import { colouringBy, coloursOffered, firstColouring } from "./colouring.js";
import { paintMap } from "./map-painter.js";
import { freshContext, Plot, SIDE_MARGINS } from "./plot.js";
import { Raster } from "./raster.js";
import { withoutFolders } from "./words.js";

/** How many pixels from a block the pointer may be. */
const BLOCK_REACH = 2;
const PIN_RADIUS = 8;

export class MapChart {
  canvas = control("map", HTMLCanvasElement);
  hasAddresses = true;
  #way = control("colour-by", HTMLSelectElement);
  #raster = new Raster(1, 1);
  /** What the raster shows. */
  #painted = "";
  /** @type {Colouring} */
  #colouring = { legend: [], entryOf: () => 0 };

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    fill(
      this.#way,
      coloursOffered(explorer.model).map((way) => make("option", {}, way)),
    );
    this.#way.value = firstColouring(explorer.model);
    this.#way.addEventListener("change", () => explorer.tell("look"));
    explorer.on(["look"], () => this.#recolour());
    explorer.on(["window", "moment", "look", "pinned"], () => this.#draw());
  }

  plot() {
    return new Plot(this.canvas, { ...SIDE_MARGINS, top: 4, bottom: 20 }, this.explorer.ticks, this.explorer.places);
  }

  /**
   * Points at the block under a pixel, or the nearest within reach, and tells of it.
   * @param {number} x
   * @param {number} y
   * @returns {Child[]}
   */
  describe(x, y) {
    const { model, run } = this.explorer;
    const { from, ticks, place, length } = run.blocks;
    const plot = this.plot();
    const [tick, bytes] = [plot.tickAt(x), plot.bytesAt(y)];
    let [nearest, least] = [-1, BLOCK_REACH];
    for (let block = 0; block < from.length; block += 1) {
      const across = Math.max(from[block] - tick, tick - from[block] - ticks[block], 0) / plot.ticksPerPixel;
      const up = Math.max(place[block] - bytes, bytes - place[block] - length[block], 0) / plot.bytesPerPixel;
      if (across + up < least) {
        [nearest, least] = [block, across + up];
      }
    }
    this.explorer.point(nearest < 0 ? null : nearest);
    return nearest < 0 ? [] : blockFacts(model, run, nearest);
  }

  #recolour() {
    const { model, run } = this.explorer;
    this.#colouring = colouringBy(this.#way.value, model, run);
    this.#painted = "";
    fill(byId("map-legend"), [
      ...this.#colouring.legend.map(({ colour, name }) =>
        make("span", { title: name, class: "keyed" }, keyed(colour, withoutFolders(name))),
      ),
      run.blocks.haze.length > 0 && keyed("var(--haze)", "blocks left out"),
      run.pending.total > 0 && keyed("var(--pending)", "pending"),
      run.hasSegments && keyed("var(--held)", "held, but free"),
    ]);
  }

  #draw() {
    const { run, model, moment, ticks, block, pinned, box } = this.explorer;
    const [context, plot] = [freshContext(this.canvas), this.plot()];
    const [width, height] = [plot.width, plot.height].map((length) => Math.ceil(length * devicePixelRatio));
    if (width !== this.#raster.width || height !== this.#raster.height) {
      this.#raster = new Raster(width, height);
    }
    const wanted = JSON.stringify([width, height, plot.ticks, plot.bytes]);
    if (wanted !== this.#painted) {
      paintMap(this.#raster, plot, run, model.trace.end, this.#colouring);
      this.#painted = wanted;
    }
    context.putImageData(
      this.#raster.image,
      Math.round(plot.left * devicePixelRatio),
      Math.round(plot.top * devicePixelRatio),
    );
    plot.drawByteAxis(context, false);
    plot.drawEventAxis(context);
    this.#drawWholeTicks(context, plot);
    plot.drawMoment(context, moment.tick);
    this.#drawPins(context, plot);
    for (const marked of [block, pinned]) {
      if (marked !== null) {
        this.#outline(context, plot, marked);
      }
    }
    if (box) {
      plot.outline(context, box.ticks, box.places ?? plot.bytes);
    }
    const [first, last] = [Math.floor(ticks.from), Math.ceil(ticks.to) - 1].map((tick) =>
      formatCount(Math.max(tick - 1, 0)),
    );
    byId("range").textContent = model.trace.end > 1 ? `events ${first} to ${last}` : "no events";
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Plot} plot
   * @param {number} block
   */
  #outline(context, plot, block) {
    const { from, ticks, place, length } = this.explorer.run.blocks;
    plot.outline(
      context,
      { from: from[block], to: from[block] + ticks[block] },
      { from: place[block], to: place[block] + length[block] },
    );
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Plot} plot
   */
  #drawWholeTicks(context, plot) {
    context.fillStyle = themeColour("ink");
    context.textAlign = "center";
    for (const tick of this.explorer.run.wholeTicks?.filter((whole) => plot.shows(whole)) ?? []) {
      context.fillText("▴", plot.x(tick + 0.5), plot.bottom + 3);
    }
  }

  /**
   * Outlines the worst block of each pin, and numbers it as the list of pins does.
   * @param {CanvasRenderingContext2D} context
   * @param {Plot} plot
   */
  #drawPins(context, plot) {
    const { run, moment } = this.explorer;
    const { id, place, length } = run.blocks;
    /** @type {number[]} */
    const taken = [];
    const middle = plot.x(moment.tick + 0.5);
    const side = middle > (plot.left + plot.right) / 2 ? -1 : 1;
    const pins = (moment.heap?.pins ?? []).map((pin) => moment.live.find((live) => id[live] === pin.id));
    pins.forEach((block) => block !== undefined && this.#outline(context, plot, block));
    context.textAlign = "center";
    for (const [at, block] of pins.entries()) {
      const y = block === undefined ? NaN : plot.y(place[block] + length[block] / 2);
      if (plot.shows(moment.tick) && y >= plot.top && y <= plot.bottom) {
        const crowd = taken.filter((other) => Math.abs(other - y) < 2 * PIN_RADIUS).length;
        const [x, centre] = [middle + side * (2 * crowd + 1.4) * (PIN_RADIUS + 1), Math.max(y, PIN_RADIUS)];
        taken.push(y);
        context.beginPath();
        context.arc(x, centre, PIN_RADIUS, 0, 2 * Math.PI);
        context.fillStyle = themeColour("ink");
        context.fill();
        context.fillStyle = themeColour("card");
        context.fillText(String(at + 1), x, centre + 0.5);
      }
    }
  }
}
