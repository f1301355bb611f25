// What the reader is looking at: a run, a window on it, and a moment.

/** @import { Model, Run } from "./model.js" */
/** @import { Piece } from "./heap.js" */
/** @import { Breakdown, Categories, ExplainedMoment, Heap } from "./types.js" */
import { heapAt } from "./heap.js";
import { breakdownOf, categoriesOf, isWholeAt, knownTick, lastAtMost, spansAt } from "./model.js";

/** @typedef {{from: number, to: number}} Interval */
/** @typedef {"run" | "window" | "moment" | "look" | "pinned"} Change */

/**
 * @typedef {object} Moment
 * @property {number} tick
 * @property {ExplainedMoment | null} explained If it is one that the report explains.
 * @property {Breakdown} breakdown
 * @property {Categories | null} categories
 * @property {boolean} isWhole The page has every block of it.
 * @property {Heap | null} heap Null where the page lacks some of its blocks.
 * @property {Piece[]} pieces
 * @property {number[]} live The page's blocks of that tick, by address.
 */

const FEWEST_TICKS = 4;
const FEWEST_BYTES = 64;

/**
 * Moves and widens an interval as little as it takes to lie within `[0, limit]` and be `least` long.
 * @param {Interval} interval
 * @param {number} least
 * @param {number} limit
 */
function fitted({ from, to }, least, limit) {
  const length = Math.min(Math.max(to - from, least), limit);
  const start = Math.min(Math.max((from + to - length) / 2, 0), limit - length);
  return { from: start, to: start + length };
}

/**
 * @param {Interval} interval
 * @param {number} factor Below 1 to come closer.
 * @param {number} fixed The point that stays where it is.
 */
export function scaled({ from, to }, factor, fixed) {
  return { from: fixed + (from - fixed) * factor, to: fixed + (to - fixed) * factor };
}

/**
 * @param {Interval} interval
 * @param {number} share Of its length.
 */
export function shifted({ from, to }, share) {
  return { from: from + (to - from) * share, to: to + (to - from) * share };
}

/**
 * @param {Model} model
 * @param {Run} run
 * @param {number} tick One whose figures the page has.
 * @param {ExplainedMoment | null} explained
 * @returns {Moment}
 */
function momentAt(model, run, tick, explained) {
  const whole = isWholeAt(run, tick) ? heapAt(run, model.labels, tick, model.trace.end) : null;
  const heap = explained ?? whole?.heap ?? null;
  const sample = lastAtMost(run.timeline.tick, tick);
  return {
    tick,
    explained,
    heap,
    breakdown: heap ?? breakdownOf(run.timeline, sample),
    categories: heap ? heap.categories : categoriesOf(run.timeline, sample),
    isWhole: whole !== null,
    pieces: whole?.pieces ?? [],
    live: spansAt(run.blocks, tick).sort((a, b) => run.blocks.place[a] - run.blocks.place[b]),
  };
}

/**
 * A run at that tick, or at the nearest whose figures the page has.
 * @param {Model} model
 * @param {Run} run
 * @param {number} tick
 */
export function momentNear(model, run, tick) {
  const explained = run.moments.find((moment) => moment.tick === tick);
  return momentAt(model, run, explained ? tick : knownTick(run, tick), explained ?? null);
}

export class Explorer {
  /** @type {Set<Change>} */
  #changes = new Set();
  /** @type {{causes: Change[], draw: () => void}[]} */
  #views = [];

  /**
   * @param {Model} model
   * @param {Run} run
   */
  constructor(model, run) {
    this.model = model;
    this.run = run;
    this.ticks = { from: 0, to: model.trace.end };
    this.places = { from: 0, to: Math.max(run.height, 1) };
    this.moment = momentNear(model, run, run.moments[0].tick);
    /** What the reader chose, which another run may lack. */
    this.wantedTick = this.moment.tick;
    /** @type {number | null} The block whose facts stay on the page. */
    this.pinned = null;
    /** @type {number | null} The block under the pointer, or the one that the keys have reached. */
    this.block = null;
    /** @type {{ticks: Interval, places: Interval | null} | null} What is being dragged out to zoom to. */
    this.box = null;
  }

  /**
   * Has `draw` called once a frame in which the run, or one of these, has changed.
   * @param {Change[]} causes
   * @param {() => void} draw
   */
  on(causes, draw) {
    this.#views.push({ causes: ["run", ...causes], draw });
  }

  /** @param {Change} change */
  tell(change) {
    if (this.#changes.size === 0) {
      requestAnimationFrame(() => this.draw());
    }
    this.#changes.add(change);
  }

  draw() {
    const changes = this.#changes;
    this.#changes = new Set();
    for (const { causes, draw } of this.#views) {
      if (causes.some((cause) => changes.has(cause))) {
        draw();
      }
    }
  }

  /** @param {Run} run */
  choose(run) {
    const [{ id, from }, pinned] = [this.run.blocks, this.pinned];
    // An id may be used again, but not in the same event.
    const twin =
      pinned === null
        ? -1
        : run.blocks.id.findIndex((other, at) => other === id[pinned] && run.blocks.from[at] === from[pinned]);
    this.pinned = twin < 0 ? null : twin;
    this.run = run;
    this.block = null;
    this.moment = momentNear(this.model, run, this.wantedTick);
    this.show(this.ticks, { from: 0, to: run.height });
    this.tell("run");
  }

  /**
   * @param {Interval} ticks
   * @param {Interval} places
   */
  show(ticks, places = this.places) {
    this.ticks = fitted(ticks, FEWEST_TICKS, this.model.trace.end);
    this.places = fitted(places, Math.max(FEWEST_BYTES, this.run.height / 2 ** 40), Math.max(this.run.height, 1));
    this.tell("window");
  }

  showAll() {
    this.show({ from: 0, to: this.model.trace.end }, { from: 0, to: this.run.height });
  }

  /**
   * Picks that tick, or the nearest whose figures the page has, and brings it into view.
   * @param {number} tick
   * @param {ExplainedMoment | null} explained
   */
  pick(tick, explained = null) {
    const wanted = Math.min(Math.max(Math.floor(tick), 0), this.model.trace.end - 1);
    const asked = explained ?? this.run.moments.find((moment) => moment.kind === "asked" && moment.tick === wanted);
    this.moment = momentAt(this.model, this.run, asked ? wanted : knownTick(this.run, wanted), asked ?? null);
    this.wantedTick = this.moment.tick;
    const { from, to } = this.ticks;
    if (this.moment.tick + 1 <= from || this.moment.tick >= to) {
      this.show(shifted(this.ticks, (this.moment.tick - from) / (to - from) - 0.5));
    }
    this.tell("moment");
  }

  /** @param {number | null} block */
  point(block) {
    if (block !== this.block) {
      this.block = block;
      this.tell("window");
    }
  }

  /** @param {number | null} block */
  pin(block) {
    this.pinned = block;
    this.tell("pinned");
  }
}
