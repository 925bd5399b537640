// The samples of a recording, each with its thread and time.

import { outgoingOf } from "./calls.js";
import { scopeOfStacks } from "./scope.js";

/** @import { Graph } from "./graph.js" */
/** @import { Data, Part, RecordingData } from "./types.js" */

const STATES = ["running", "interrupt", "idle"];

export class Recording {
  #data;
  #graph;
  #sites;
  #isOnlyWaiting;

  /** @param {Data} data @param {RecordingData} recording @param {Graph} graph */
  constructor(data, { threads, samples, sites, isOnlyWaiting }, graph) {
    this.#data = data;
    this.#graph = graph;
    this.#sites = sites;
    this.#isOnlyWaiting = isOnlyWaiting;
    this.threads = threads;
    this.samples = samples;
    const [first = 0, last = 0] = [samples.time[0], samples.time.at(-1)];
    this.hasTime = last > first;
    /** About how many seconds lie between two samples of a busy thread. */
    this.interval = data.unit === "seconds" ? 1 / data.rate : (last - first) / samples.time.length;
    this.extent = [first, last + this.interval / 100];

    const weights = this.samplesByThread("").all;
    const rank = (/** @type {number} */ thread) => STATES.indexOf(threads[thread].state);
    /** The threads that have samples, busiest first, then handlers, then idle time. */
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

  /** @param {number} at @param {number | null} thread */
  isOf(at, thread) {
    return thread === null || this.samples.thread[at] === thread;
  }

  /** @param {number} at */
  stateAt(at) {
    return this.samples.waits[at] ? "waiting" : this.threads[this.samples.thread[at]].state;
  }

  /** @param {number} at */
  functionAt(at) {
    return this.#graph.data.ids[this.samples.node[at]];
  }

  /** All the samples of each thread, and those of them that wait. @param {string} span */
  samplesByThread(span) {
    const { thread, weight } = this.samples;
    const [all, waiting] = [0, 1].map(() => this.threads.map(() => 0));
    const [start, end] = this.#indices(span);
    for (let at = start; at < end; at++) {
      all[thread[at]] += weight[at];
      if (this.stateAt(at) === "waiting") waiting[thread[at]] += weight[at];
    }
    return { all, waiting };
  }

  /** The states that have samples, in the terminal's order. @param {Part} part */
  samplesByState({ thread, span }) {
    /** @type {Map<string, number>} */
    const sums = new Map();
    const [start, end] = this.#indices(span);
    for (let at = start; at < end; at++) {
      const state = this.stateAt(at);
      if (this.isOf(at, thread)) sums.set(state, (sums.get(state) ?? 0) + this.samples.weight[at]);
    }
    return [...sums].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
  }

  /** What the terminal adds to the amount of a part in which threads wait. @param {Part} part */
  waitingIn({ thread, span }) {
    if (this.samples.waits.length === 0) return "";
    const { waiting } = this.samplesByThread(span);
    if (!waiting.some((it, at) => it > 0 && (thread ?? at) === at)) return "";
    return this.#isOnlyWaiting ? "of waiting" : "with waiting";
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
    const graph = this.#graph.reweighed(own);
    const findOutgoing = () => outgoingOf(this.#data, graph, this.#sites);
    return Object.assign(scopeOfStacks(this.#data, graph), { spots, findOutgoing });
  }

  /** @param {string} span */
  #indices(span) {
    return span ? this.bounds(span).map((it) => this.indexAt(it)) : [0, this.samples.time.length];
  }
}
