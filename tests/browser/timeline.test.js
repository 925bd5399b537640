// The timeline narrows every view to a profile, a thread or a span of time.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TALL, assertCode, assertFunctions, assertSummary, assertTree } from "./comparisons.js";
import { DUMPS, fixture, scratch, withPage } from "./support.js";
import { table } from "./terminal.js";

const RECORDING = "image rgprof.pb.gz";

async function assertEveryView(page, folder, words) {
  await assertSummary(page, folder, words);
  await assertFunctions(page, folder, words);
  await page.visit("Call paths");
  await assertTree(page, folder, `${words} --call-paths --min-percent 0`);
  const [hottest] = table(folder, `${words} --top=1`);
  await page.choose(hottest.Function);
  await page.visit("Code");
  await assertCode(page, folder, `${words} --code=${hottest.Function}`);
}

/** The page's span, as `--between` takes it. */
async function span(page) {
  const [, from, to] = (await page.trail())[0].match(/, ([\d.]+) to ([\d.]+) s$/);
  return `${from},${to}`;
}

test("a span and a thread narrow every view as --between and --thread do", () =>
  withPage("recorded", RECORDING, async (page) => {
    await page.resize(...TALL);
    await page.visit("Timeline");
    await page.drag(".ruler", 0.55, 0.2);
    const between = `${RECORDING} --between ${await span(page)}`;
    await assertEveryView(page, "recorded", between);

    await page.visit("Timeline");
    await page.click("#threads .clip", "radio");
    await assertEveryView(page, "recorded", `${between} --thread radio`);
    await page.choose("radio_task");
    await page.visit("Code");
    await assertCode(page, "recorded", `${between} --thread radio --code=radio_task`);

    await page.press("Escape");
    assert.equal((await page.trail())[0], "radio");
    await assertEveryView(page, "recorded", `${RECORDING} --thread radio`);
  }));

test("a strip is hot where the terminal finds samples", () =>
  withPage("recorded", RECORDING, async (page) => {
    await page.visit("Timeline");
    const { x, y, width } = await page.box("#timeline .strip");
    const [{ Function: name }] = table("recorded", `${RECORDING} --top=1`);
    for (const at of [0.1, 0.5, 0.8]) {
      await page.tab.mouse.move(x + at * width, y + 5);
      const title = await page.tab.$eval("#timeline .strip", (strip) => strip.title);
      const [, from, to, time] = title.match(/^(\S+) to (\S+) s: ([^,]+),/);
      const rows = table("recorded", `${RECORDING} --between ${from},${to} --top=100`);
      assert.equal(time, rows.find((row) => row.Function === name)?.Time || "0");
    }
  }));

test("keys move and stretch the span, Space zooms to it, and a link keeps it", () =>
  withPage("recorded", RECORDING, async (page) => {
    const seconds = async () => (await span(page)).split(",").map(Number);
    await page.visit("Timeline");
    await page.press("ArrowRight");
    const [start, step] = await seconds();
    assert.equal(start, 0);
    await page.press("ArrowRight");
    await page.tab.keyboard.down("Shift");
    await page.press("ArrowRight");
    await page.tab.keyboard.up("Shift");
    assert.deepEqual(await seconds(), [step, Number((3 * step).toFixed(9))]);
    await page.press(" ");
    await page.reopen();
    const ticks = (await page.texts(".ticks > *")).map(parseFloat);
    assert.ok(
      ticks.length > 1 && ticks.every((tick) => tick >= step && tick <= 3 * step),
      `${ticks}`,
    );
    assert.equal((await seconds())[0], step);
  }));

test("each profile's column has its own numbers, down to the instruction", () =>
  withPage("firmware", DUMPS, async (page) => {
    await page.resize(...TALL);
    for (const dump of [2, 5]) {
      await page.visit("Timeline");
      await page.click(".ruler", "", { at: (dump - 0.5) / 6 });
      assert.equal((await page.trail())[0], `gmon.${dump}`);
      const [{ Function: name, Time }] = table("firmware", `image gmon.${dump} --top=1`);
      const index = (await page.rows("timeline")).findIndex((row) => row.name === name);
      assert.equal((await page.texts(`#timeline-${index} .boxes > *`))[dump - 1], Time);
      await assertEveryView(page, "firmware", `image gmon.${dump}`);
    }
  }));

test("the labels of many processes keep what tells them apart", () => {
  const pids = Array.from({ length: 40 }, (_, at) => String(41200 + at));
  const files = pids.map((pid) => join(scratch, `gmon.out.${pid}`));
  for (const file of files) copyFileSync(join(fixture("firmware"), "gmon.1"), file);
  return withPage("firmware", `image ${files.join(" ")}`, async (page) => {
    await page.resize(1024, 768);
    await page.visit("Timeline");
    assert.deepEqual(await page.texts(".ticks > *"), pids);
    assert.deepEqual(await page.clipped(".ticks > *"), []);
  });
});
