// A comparison has the terminal's tables, in the terminal's units.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertDiff } from "./comparisons.js";
import { fixture, invent, scratch, withPage } from "./support.js";

/** A target that spends so many milliseconds below each of two callers, and idles for the rest. */
function target(send, store, length, jobs) {
  const below = (caller, times) => Array(times).fill({ stack: ["main", caller, "crc"] });
  const idle = Array(length - send - store).fill({ stack: ["sleep"], thread: 1 });
  const samples = [...below("send", send), ...below("store", store), ...idle];
  return invent(["job", { name: "IDLE", state: "idle" }], samples, { isTarget: true, jobs });
}

test("the diff has the terminal's rows, and leads to what got slower", () => {
  const words = "slow/image slow/gmon.out --diff gmon.out --diff-image image";
  return withPage("cycles", words, async (page) => {
    await assertDiff(page, "cycles", words);
    await page.press("ArrowDown", "Enter");
    assert.equal((await page.selected("functions")).name, "hash_text");
  });
});

test("an estimated change has its range, and changed calls have their table", () => {
  const words = "image gmon.2 --diff gmon.4";
  return withPage("firmware", words, async (page) => {
    await assertDiff(page, "firmware", words);
    assert.match(await page.text(".lesser"), /\d to \S+%.*an estimate.*Changes in calls/s);
    await page.click(".lesser a", "sensor_poll");
    assert.equal((await page.selected("functions")).name, "sensor_poll");
  });
});

test("windows of a target are compared by load, which is never in seconds", () => {
  const words = `${target(100, 900, 2000)} --diff ${target(200, 100, 1000)}`;
  return withPage(scratch, words, async (page) => {
    await assertDiff(page, scratch, words);
    const text = await page.text("[role=tabpanel]");
    assert.match(text, /30\.0% → 50\.0% load.*load grew.*store.*load shrank.*send/s);
    assert.doesNotMatch(text, /\d [mµn]?s(?!tandard)/);
    await page.press("ArrowDown", "Enter");
    assert.equal((await page.selected("functions")).name, "crc");
  });
});

test("with a counter of work they are compared by time for each step", () => {
  const words = `${target(100, 900, 1000, 100)} --diff ${target(500, 500, 1000, 400)}`;
  return withPage(scratch, words, async (page) => {
    await assertDiff(page, scratch, words);
    assert.match(await page.text(".toolbar"), /2\.50 ms → 10\.0 ms per increment of jobs/);
  });
});

test("the page says that --force continued with a baseline of another build", () => {
  copyFileSync(join(fixture("android"), "gmon.out"), join(scratch, "foreign.out"));
  const words = `image gmon.out --diff ${join(scratch, "foreign.out")} --force`;
  return withPage("firmware", words, async (page) => {
    assert.match(await page.text(".findings"), /Warning about the baseline/);
    await page.visit("Diff");
    assert.match(await page.text(".finding"), /Warning about the baseline.*--force overrode/s);
  });
});

test("the page says that a sum was compared with one run", () =>
  withPage("firmware", "image gmon.2 gmon.3 --diff gmon.4", async (page) => {
    assert.match(await page.text(".findings"), /Warning about --diff.*the sum of 2 profiles/s);
  }));
