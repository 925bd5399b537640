// The timeline of a recording: seconds along the axis, cut into columns of a round length.

import { clamp, largest } from "../dom.js";

/** @import { Chart, State } from "../types.js" */

const COLUMN_PIXELS = 4;
const TICK_PIXELS = 64;
/** With fewer, a column's heat would tell only of chance. */
const FEWEST_SAMPLES = 4;

/** The first of 1, 2, 5, 10, 20… or their fractions that reaches `least`. @param {number} least */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
}

/** Without the stray digits of binary arithmetic. @param {number} seconds */
const decimal = (seconds) => Number(seconds.toPrecision(12));

/** @param {import("../recording.js").Recording} recording @param {State} state @param {number} pixels @returns {Chart} */
export function secondsChart(recording, { period, thread }, pixels) {
  const [from, to] = recording.bounds(period);
  const step = roundStep(
    Math.max(((to - from) * COLUMN_PIXELS) / pixels, FEWEST_SAMPLES * recording.interval),
  );
  const first = Math.floor(decimal(from / step));
  const length = Math.max(1, Math.ceil(decimal(to / step)) - first);
  const secondsAt = (/** @type {number} */ column) => decimal((first + column) * step);
  const columnAt = (/** @type {number} */ seconds) => decimal(seconds / step) - first;
  const zeros = () => new Array(length).fill(0);

  const activity = zeros();
  const [threads, waiting] = [0, 1].map(() => recording.threads.map(zeros));
  /** By function: the samples on a core, and those that wait. @type {Map<number, number[]>[]} */
  const [functions, waitingFunctions] = [new Map(), new Map()];
  /** @type {Map<number, number>} */
  const sums = new Map();
  const { weight } = recording.samples;
  for (let column = 0, at = recording.indexAt(secondsAt(0)); column < length; column++) {
    for (const end = recording.indexAt(secondsAt(column + 1)); at < end; at++) {
      const [row, state] = [recording.samples.thread[at], recording.stateAt(at)];
      (state === "waiting" ? waiting : threads)[row][column] += weight[at];
      if (!recording.isOf(at, thread)) continue;
      if (state === "running" || state === "interrupt") activity[column] += weight[at];
      const id = recording.functionAt(at);
      const byFunction = state === "waiting" ? waitingFunctions : functions;
      const series = byFunction.get(id) ?? zeros();
      series[column] += weight[at];
      byFunction.set(id, series);
      sums.set(id, (sums.get(id) ?? 0) + weight[at]);
    }
  }

  const tick = roundStep(Math.max(step, (length * step * TICK_PIXELS) / pixels));
  const ticks = [];
  for (let count = Math.ceil(decimal(secondsAt(0) / tick)); ; count++) {
    const at = columnAt(count * tick);
    if (((length - at) * pixels) / length < TICK_PIXELS / 2) break;
    ticks.push({ at, text: `${decimal(count * tick)} s` });
  }

  /** @type {Chart["selection"]} */
  const selection = ({ span }) => {
    if (!span) return null;
    const [start, end] = recording.bounds(span);
    return [columnAt(start), columnAt(end)];
  };
  /** @param {number} start @param {number} end */
  const drag = (start, end) => ({ span: `${secondsAt(start)},${secondsAt(end)}` });
  return {
    advice: "Drag over a span, or select a cell or a thread, to narrow every view to it.",
    activity,
    ticks,
    hasUprightTicks: false,
    threads,
    waiting,
    functions: [...sums].sort((a, b) => b[1] - a[1] || a[0] - b[0]).map(([id]) => id),
    selfTime: (id) => functions.get(id) ?? zeros(),
    waitingTime: (id) => waitingFunctions.get(id),
    hottest: largest([...functions.values(), ...waitingFunctions.values()].map(largest)),
    name: (column) => `${secondsAt(column)} to ${secondsAt(column + 1)} s`,
    selection,
    cell: (column) => drag(column, column + 1),
    drag,
    move(state, by, stretches) {
      const stride = Math.max(1, Math.round(tick / step / 5));
      const [start, end] = selection(state) ?? [-stride, 0];
      if (stretches && start >= 0) return drag(start, clamp(end + by * stride, start + 1, length));
      const moved = clamp(start + by * stride, 0, length - (end - start));
      return drag(moved, moved + end - start);
    },
  };
}
