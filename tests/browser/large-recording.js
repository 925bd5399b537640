// Invents 100,000 samples in 20 threads, for measure.js:
//   nm IMAGE | node tests/browser/large-recording.js > large.pb.gz

import { readFileSync } from "node:fs";
import { recording } from "./invented.js";

const [SAMPLES, THREADS, SECONDS] = [100_000, 20, 10];
const [FUNCTIONS, CALLEES, DEEPEST] = [5000, 6, 30];

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
/** Most often the first. */
const skewed = (count) => Math.floor(count * random() ** 6);

const symbols = readFileSync(0, "utf8").matchAll(/^([\da-f]+) [Tt] /gm);
const addresses = [...symbols].map(([, address]) => parseInt(address, 16));
const anyOf = (list) => list[Math.floor(random() * list.length)];
const functions = Array.from({ length: FUNCTIONS }, () => ({ address: anyOf(addresses) }));
for (const caller of functions)
  caller.callees = Array.from({ length: CALLEES }, () => anyOf(functions));

const samples = Array.from({ length: SAMPLES }, (_, at) => {
  const [thread, time] = [Math.floor(THREADS * random() ** 2), (at * SECONDS) / SAMPLES];
  const way = [functions[thread]];
  // Each second has work of its own.
  way.push(way[0].callees[Math.floor(time) % CALLEES]);
  while (way.length < DEEPEST && random() > 0.08) way.push(way.at(-1).callees[skewed(CALLEES)]);
  const stack = way.map(({ address }) => address);
  stack.push(stack.pop() + 4 * skewed(4));
  return { stack, thread, time };
});
const threads = Array.from({ length: THREADS }, (_, at) => `worker ${at + 1}`);
process.stdout.write(recording(threads, samples));
