// Writes recordings of stacks that no fixture has. `docs/imports.md` describes the format.

import { gzipSync } from "node:zlib";

const PERIOD_NANOS = 1e6;

function varint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push(128 + (value % 128));
  return [...bytes, value];
}

/** A protocol buffer, from its fields by number. An array repeats a field. */
function encode(message) {
  const fields = Object.entries(message).flatMap(([number, values]) =>
    [values].flat().map((value) => {
      if (value instanceof Float64Array)
        return Buffer.from([...varint(8 * number + 1), ...new Uint8Array(value.buffer)]);
      if (typeof value === "number") return Buffer.from([...varint(8 * number), ...varint(value)]);
      const bytes = typeof value === "string" ? Buffer.from(value) : encode(value);
      return Buffer.concat([
        Buffer.from([...varint(8 * number + 2), ...varint(bytes.length)]),
        bytes,
      ]);
    }),
  );
  return Buffer.concat(fields);
}

/** Gives each new key the next number. */
function numbering(first) {
  const numbers = new Map();
  const of = (key) => numbers.get(key) ?? numbers.set(key, first + numbers.size).get(key);
  return Object.assign(of, { keys: () => [...numbers.keys()] });
}

/**
 * Samples of a millisecond each. A frame is an address in the image, or a function's name. `f#2` is
 * another place in `f`.
 * @param {(string | {name: string, state: string})[]} threads
 * @param {{stack: (string | number)[], thread?: number, time?: number, waits?: boolean}[]} samples Outermost first.
 * @param {{events?: string[][], comment?: string, isTarget?: boolean, jobs?: number}} options
 *   Each event is a name and a unit. `jobs` are the steps of a target's counter.
 */
export function recording(threads, samples, options = {}) {
  const { events = [["cpu", "nanoseconds"]], comment, isTarget, jobs } = options;
  const [text, location] = [numbering(0), numbering(1)];
  text("");
  const encoded = samples.map(({ stack, thread = 0, time, waits }, at) => ({
    1: stack.map((frame) => location(frame)).reverse(),
    2: [1, ...events.map(() => PERIOD_NANOS)],
    3: [
      { 1: text("thread_number"), 3: thread + 1 },
      { 1: text("time"), 3: time === undefined ? at * PERIOD_NANOS : Math.round(time * 1e9) },
      ...(waits ? [{ 1: text("state"), 2: text("waiting") }] : []),
      ...(isTarget ? [{ 1: text("core_number"), 3: 1 }] : []),
    ],
  }));
  const frames = location.keys().map((frame) => ({ frame, id: location(frame) }));
  const named = frames.filter(({ frame }) => typeof frame === "string");
  const tables = {
    1: [
      { 1: text("samples"), 2: text("count") },
      ...events.map(([name, unit]) => ({ 1: text(name), 2: text(unit) })),
    ],
    3: { 1: 1, 3: 2 ** 48, 5: text("invented") },
    4: frames.map(({ frame, id }) =>
      typeof frame === "string"
        ? { 1: id, 2: 1, 3: 16 * id, 4: { 1: id } }
        : { 1: id, 2: 1, 3: frame },
    ),
    5: named.map(({ frame, id }) => ({ 1: id, 2: text(frame.split("#")[0]) })),
    13: comment ? [text(comment)] : [],
    6: text.keys(),
  };
  const header = {
    1: 2,
    2: isTarget ? "rgprof --record" : "invented",
    3: threads.map((it) => ({
      1: it.name ?? it,
      5: Number(it.state === "idle"),
      6: Number(it.state === "interrupt"),
    })),
    6: samples.length,
    8: jobs ? [{ 1: "jobs", 2: jobs, 3: Float64Array.of(samples.length / 1e3) }] : [],
  };
  const parts = [{ 1000: "rgprof recording", 1001: header }, tables, { 2: encoded }];
  return gzipSync(Buffer.concat(parts.map(encode)));
}
