// What the reader is looking at: a run, a window on it, and a moment.

/** @import { Model, Run } from "./model.js" */
/** @import { Piece } from "./heap.js" */
/** @import { Breakdown, ExplainedMoment, Heap } from "./types.js" */
import { heapAt } from "./heap.js";
import { breakdownOf, isWholeAt, knownTick, lastAtMost, spansAt } from "./model.js";

/** @typedef {{from: number, to: number}} Interval */
/** @typedef {"run" | "window" | "moment" | "look"} Change */

/**
 * @typedef {object} Moment
 * @property {number} tick
 * @property {ExplainedMoment | null} explained If it is one that the report explains.
 * @property {Breakdown} breakdown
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
    this.moment = this.#firstMoment();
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
    this.run = run;
    this.block = null;
    this.moment = this.#firstMoment();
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
    this.moment = this.#momentAt(asked ? wanted : knownTick(this.run, wanted), asked ?? null);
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

  #firstMoment() {
    const [first] = this.run.moments;
    return this.#momentAt(first.tick, first);
  }

  /**
   * @param {number} tick
   * @param {ExplainedMoment | null} explained
   * @returns {Moment}
   */
  #momentAt(tick, explained) {
    const { run, model } = this;
    const whole = isWholeAt(run, tick) ? heapAt(run, model.labels, tick, model.trace.end) : null;
    const heap = explained ?? whole?.heap ?? null;
    return {
      tick,
      explained,
      heap,
      breakdown: heap ?? breakdownOf(run.timeline, lastAtMost(run.timeline.tick, tick)),
      pieces: whole?.pieces ?? [],
      live: spansAt(run.blocks, tick).sort((a, b) => run.blocks.place[a] - run.blocks.place[b]),
    };
  }
}
