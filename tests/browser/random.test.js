// What the script works out by itself is held to the command, and to the truth, on random programs.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  TALL,
  assertFunctions,
  assertNeighbours,
  assertTree,
  assertWithin,
} from "./comparisons.js";
import { invent, inventCounted, scratch, withPage } from "./support.js";
import { paragraphs, table } from "./terminal.js";

/** RGPROF_SEEDS asks for a longer run. */
const SEEDS = Array.from({ length: Number(process.env.RGPROF_SEEDS ?? 3) }, (_, at) => at + 1);
const NAMES = ["main", "ax", "bx", "cy", "dy", "ex", "fy", "gz"];

/** Gives whole numbers below any limit. */
function randomFrom(seed) {
  let state = seed * 7919;
  return (limit) => (state = (state * 48271) % 2147483647) % limit;
}

/** A few stacks, each with some samples. With `recursion`, one call in so many leads back. */
function stacks(random, recursion) {
  const all = Array.from({ length: 12 }, () => {
    const way = [0];
    while (way.length < 6 && (way.length < 2 || random(5) > 0)) {
      const next =
        recursion && random(recursion) === 0
          ? 1 + random(way.at(-1) + 1)
          : way.at(-1) + 1 + random(3);
      if (next >= NAMES.length) break;
      way.push(next);
    }
    return Array(1 + random(12) ** 2).fill({ stack: way.map((at) => NAMES[at]) });
  });
  return all.flat();
}

/** The functions by their ids. */
async function namesOf(page) {
  await page.resize(...TALL);
  await page.visit("Functions");
  return (await page.rows("functions")).map(({ name }) => name);
}

/** Functions, Call paths, and the callers and callees of each function. */
async function assertViews(page, words, names, part = "") {
  await page.go(part);
  await assertFunctions(page, scratch, words);
  const rows = await page.rows("functions");
  for (const { name } of rows) {
    await page.go(`${part}&view=functions&fn=${names.indexOf(name)}`);
    await assertNeighbours(page, scratch, words, name, rows);
  }
  await page.go(`${part}&view=paths`);
  await assertTree(page, scratch, `${words} --call-paths --min-percent 0`);
}

/** The share that a search finds and its range, which both views must agree on. */
async function found(page, search, part = "") {
  const texts = [];
  for (const view of ["flame", "paths"]) {
    await page.go(`${part}&view=${view}&search=${search}`);
    texts.push(await page.text("[role=status]"));
  }
  assert.equal(texts[0], texts[1]);
  const [, share, range = share, functions] =
    texts[0].match(/^≈?(\S+)(?: \((.*)\))? in or under (\d+)/) ?? [];
  return { share, range, functions: Number(functions ?? 0) };
}

const through = (samples, text) =>
  samples.filter(({ stack }) => stack.some((it) => it.includes(text)));

/** Each step of the summary's path is truly the heaviest way on. */
async function assertHeadline(page, samples) {
  await page.go("view=summary");
  const steps = await page.texts(".sheet > .path .label");
  const cycle = steps.findIndex((it) => it.startsWith("<cycle"));
  let rest = samples.map(({ stack }) => stack.filter((it, at) => it !== stack[at - 1]));
  for (const [depth, name] of steps.slice(0, cycle < 0 ? undefined : cycle).entries()) {
    const taking = (next) => rest.filter((stack) => stack[depth] === next);
    const heaviest = Math.max(...[undefined, ...NAMES].map((it) => taking(it).length));
    rest = taking(name);
    assert.equal(rest.length, heaviest, `${steps}`);
  }
}

for (const seed of SEEDS) {
  const random = randomFrom(seed);
  const truth = stacks(random, seed % 2 ? 0 : 8);
  const counted = inventCounted(truth, () => 1 + random(20));
  const shared = truth[random(truth.length)].stack[1];

  test(`estimate ${seed} has the command's numbers, and ranges that hold the truth`, () =>
    withPage(scratch, counted, async (page) => {
      await assertViews(page, counted, await namesOf(page));
      await assertHeadline(page, truth);
      for (const search of ["x", "y", shared]) {
        const { share, range, functions } = await found(page, search);
        if (functions === 0) continue;
        assertWithin((100 * through(truth, search).length) / truth.length, range, search);
        if (functions === 1) continue;
        const [title] = paragraphs(scratch, `${counted} --top --focus ${search}`).views;
        const [, kept = "100.0%", open] =
          title.match(/the (\S+) that the filters keep(?:.*\((.*)\))?/) ?? [];
        assert.equal(share, kept, title);
        if (kept !== "100.0%") assert.equal(range, open ?? kept, title);
      }
    }));

  const leaf = truth.at(-1).stack.at(-1);
  const folded = truth.map(({ stack }) => ({ stack: stack.filter((it) => it !== leaf) }));
  for (const [filter, left] of [
    [`--focus ${shared}`, through(truth, shared)],
    [`--fold ${leaf}`, folded],
  ]) {
    const words = `${counted} ${filter}`;
    test(`estimate ${seed} with ${filter} gives a guessed self time its range`, () =>
      withPage(scratch, words, async (page) => {
        await namesOf(page);
        await assertFunctions(page, scratch, words);
        const whole = Number(
          paragraphs(scratch, `${words} --top`)
            .views[0].match(/\(([\d,]+) sample/)[1]
            .replace(",", ""),
        );
        for (const { name, Self } of await page.rows("functions")) {
          const own = left.filter(({ stack }) => stack.at(-1) === name).length;
          // The whole is printed to the nearest sample.
          const [least, most = least] = (Self.match(/[\d.]+/g) ?? [0]).map(Number);
          assert.ok(
            own >= ((least - 0.1) * (whole - 0.5)) / 100,
            `${name} has ${own} of ${whole}: ${Self}`,
          );
          assert.ok(
            most === 100 || own <= ((most + 0.1) * (whole + 0.5)) / 100,
            `${name} has ${own} of ${whole}: ${Self}`,
          );
        }
      }));
  }

  const kinds = stacks(random, 3);
  const samples = kinds.map(() => ({
    ...kinds[random(kinds.length)],
    thread: random(3),
    waits: random(6) === 0,
  }));
  const threads = ["one", "two", { name: "IDLE", state: "idle" }];
  const file = `${invent(threads, samples)} --state all`;
  const first = random(samples.length >> 1);
  const end = first + (samples.length >> 1);
  const span = [first, end]
    .map((at) => (at - 0.5) / 1e3)
    .map((it) => Math.max(0, it))
    .join();

  test(`recording ${seed} has the command's numbers in any span and thread`, () =>
    withPage(scratch, file, async (page) => {
      const names = await namesOf(page);
      for (const thread of [null, random(2)]) {
        const part = `span=${span}&thread=${thread}`;
        const words = `${file} --between ${span}${thread === null ? "" : ` --thread ${threads[thread]}`}`;
        await assertViews(page, words, names, part);
        const kept = samples.slice(first, end).filter((it) => (thread ?? it.thread) === it.thread);
        assertWithin(
          (100 * through(kept, "x").length) / kept.length,
          (await found(page, "x", part)).share ?? "",
        );
        await page.go(part);
        const states = table(scratch, `${words} --by state`).map((it) => [
          it.State,
          it.Self,
          it.Time,
        ]);
        assert.deepEqual(await page.cells(".states .row"), states);
      }
    }));
}
