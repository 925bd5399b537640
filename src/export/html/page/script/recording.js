// The samples of a recording, each with its thread and time.

import { scopeOfStacks } from "./scope.js";

/** @import { Graph } from "./graph.js" */
/** @import { Data, Part, RecordingData } from "./types.js" */

const KINDS = ["thread", "interrupts", "idle"];

export class Recording {
  #data;
  #graph;
  #isHandler;

  /** @param {Data} data @param {RecordingData} recording @param {Graph} graph */
  constructor(data, { threads, handlers, samples }, graph) {
    this.#data = data;
    this.#graph = graph;
    this.#isHandler = new Uint8Array(graph.totals.length);
    for (const node of handlers) this.#isHandler[node] = 1;
    this.threads = threads;
    this.samples = samples;
    this.interrupts = threads.findIndex(({ kind }) => kind === "interrupts");
    const [first = 0, last = 0] = [samples.time[0], samples.time.at(-1)];
    this.hasTime = last > first;
    /** About how many seconds lie between two samples of a busy thread. */
    this.interval = data.unit === "seconds" ? 1 / data.rate : (last - first) / samples.time.length;
    this.extent = [first, last + this.interval / 100];

    const weights = this.samplesByRow("");
    const rank = (/** @type {number} */ thread) => KINDS.indexOf(threads[thread].kind);
    /** The threads that have samples, busiest first, then interrupts, then idle time. */
    this.order = [...threads.keys()]
      .filter((thread) => weights[thread] > 0)
      .sort((a, b) => rank(a) - rank(b) || weights[b] - weights[a]);
  }

  /** Whether `span` is one of seconds that this recording has. @param {string} span */
  holds(span) {
    const [from, to] = span.split(",").map(Number);
    return from < to && from < this.extent[1] && to > this.extent[0] && Number.isFinite(to - from);
  }

  /** @param {string} span Empty for all. */
  bounds(span) {
    return span ? span.split(",").map(Number) : this.extent;
  }

  /** The first sample at `seconds` or later. @param {number} seconds */
  indexAt(seconds) {
    const { time } = this.samples;
    let [low, high] = [0, time.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (time[middle] < seconds) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The row that a sample is drawn in: its thread's, unless it interrupts that. @param {number} at */
  rowAt(at) {
    return this.#isHandler[this.samples.node[at]] ? this.interrupts : this.samples.thread[at];
  }

  /** As for `--thread`, a thread keeps what interrupts it. @param {number} at @param {number | null} thread */
  isOf(at, thread) {
    return thread === null || this.samples.thread[at] === thread || this.rowAt(at) === thread;
  }

  /** @param {number} at */
  functionAt(at) {
    return this.#graph.data.ids[this.samples.node[at]];
  }

  /** @param {string} span */
  samplesByRow(span) {
    const sums = this.threads.map(() => 0);
    const [start, end] = this.#indices(span);
    for (let at = start; at < end; at++) sums[this.rowAt(at)] += this.samples.weight[at];
    return sums;
  }

  /** @param {Part} part */
  scope({ thread, span }) {
    const { node, spot, weight } = this.samples;
    const [start, end] = this.#indices(span);
    const own = new Float64Array(this.#graph.totals.length);
    /** @type {Map<number, number>} */
    const spots = new Map();
    for (let at = start; at < end; at++) {
      if (!this.isOf(at, thread)) continue;
      own[node[at]] += weight[at];
      spots.set(spot[at], (spots.get(spot[at]) ?? 0) + weight[at]);
    }
    return Object.assign(scopeOfStacks(this.#data, this.#graph.reweighed(own)), { spots });
  }

  /** @param {string} span */
  #indices(span) {
    return span ? this.bounds(span).map((it) => this.indexAt(it)) : [0, this.samples.time.length];
  }
}
