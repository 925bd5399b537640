// Moving about without losing one's place.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DUMPS, invent, scratch, withPage } from "./support.js";
import { table } from "./terminal.js";

test("the walk leads from a hot cell to that profile's hot instruction, and Back retraces it", () =>
  withPage("firmware", DUMPS, async (page) => {
    const dumps = DUMPS.split(" ").slice(1);
    const tops = dumps.map((file) => table("firmware", `image ${file} --top=1`)[0]);
    const column = tops.findIndex((row) => row.Function === "fir_filter");
    const [line] = table("firmware", `image ${dumps[column]} --top=1 --by line`);

    await page.visit("Timeline");
    const index = (await page.rows("timeline")).findIndex(({ name }) => name === "fir_filter");
    await page.click(`#timeline-${index} .strip`, "", { at: (column + 0.5) / dumps.length });
    assert.deepEqual(await page.trail(), [dumps[column], "fir_filter"]);
    await page.click(".onward", "Call path");
    assert.equal((await page.selected("paths")).Self, tops[column].Self);
    await page.press("Enter");
    assert.match(await page.text("[aria-label=Callers]"), /sensor_poll/);
    await page.press("Enter");
    assert.equal((await page.trail())[2], line.Location);

    const share = ({ Share }) => parseFloat(Share.replace("≈", "")) || 0;
    const related = await page.rows("disassembly", ".related");
    await page.press("Enter");
    const instruction = await page.selected("disassembly");
    assert.equal(share(instruction), Math.max(...related.map(share)));

    const end = [dumps[column], "fir_filter", line.Location, `0x${instruction.Address}`];
    await page.tab.reload();
    await page.tab.waitForSelector(".trail li");
    assert.deepEqual(await page.trail(), end);
    for (const view of ["Code", "Functions", "Call paths", "Timeline"]) {
      await page.back();
      assert.equal(await page.view(), view);
    }
  }));

test("the selected row stays in sight through a sort, a search, Code and a fresh start", () => {
  const names = Array.from({ length: 300 }, (_, at) => `step${at}`);
  const file = invent(
    ["only"],
    names.map((name) => ({ stack: ["main", name] })),
  );
  return withPage(scratch, file, async (page) => {
    const isInSight = (grid) => page.isInSight(`#${grid} [aria-selected=true]`);
    await page.choose("step250");
    assert.ok(await isInSight("functions"));
    await page.click("#functions .heading button", "Function");
    assert.ok(await isInSight("functions"));
    await page.search("step2");
    assert.ok(await isInSight("functions"));

    const before = await page.rows("functions");
    await page.press("Enter", "Enter");
    assert.equal(await page.view(), "Code");
    await page.visit("Functions");
    assert.deepEqual(await page.rows("functions"), before);
    await page.reopen();
    assert.ok(await isInSight("functions"));
    for (const [view, grid] of [
      ["Call paths", "paths"],
      ["Timeline", "timeline"],
    ]) {
      await page.visit(view);
      await page.reopen();
      assert.ok(await isInSight(grid), view);
    }
  });
});

test("Back from a clicked call returns to the call", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    await page.resize(1440, 2000);
    await page.choose("sensor_poll");
    await page.visit("Code");
    await page.click("#disassembly a", "<fir_filter>", { count: 2 });
    assert.equal((await page.trail())[0], "fir_filter");
    await page.back();
    assert.match((await page.selected("disassembly")).Instruction, /<fir_filter>/);
    await page.press("Enter");
    assert.equal((await page.trail())[0], "fir_filter");
  }));

test("the keys still work after a click on any control", () =>
  withPage("firmware", DUMPS, async (page) => {
    for (const [view, control, text] of [
      ["Functions", ".heading button", "Calls"],
      ["Call paths", "button", "Bottom up"],
      ["Flame graph", "button", "Top down"],
      ["Timeline", "button", "Theme"],
      ["Code", "button", "Next hot line"],
    ]) {
      await page.choose("sensor_poll");
      await page.visit(view);
      await page.click(control, text);
      const before = await page.trail();
      await page.press("ArrowDown");
      assert.notDeepEqual(await page.trail(), before, view);
    }
  }));

test("Enter takes the step that the bar offers, wherever the focus is", () =>
  withPage("firmware", `${DUMPS} --diff gmon.out`, async (page) => {
    const place = async () => [await page.view(), await page.trail()];
    for (const view of ["Timeline", "Call paths", "Flame graph", "Functions", "Code", "Diff"]) {
      await page.choose("fir_filter");
      await page.visit(view);
      await page.click(".onward");
      const expected = await place();
      await page.back();
      await page.click(".masthead h1");
      await page.press("Enter");
      assert.deepEqual(await place(), expected, view);
    }
  }));

test("a double click is one step", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    const twice = { count: 2 };
    await page.click(".hottest a.row", "fir_filter", twice);
    assert.equal(await page.view(), "Functions");
    await page.click("[aria-label=Callers] a", "", twice);
    assert.deepEqual([await page.view(), await page.trail()], ["Functions", ["sensor_poll"]]);
    await page.click("#functions .label", "fir_filter", twice);
    assert.deepEqual([await page.view(), (await page.trail())[0]], ["Code", "fir_filter"]);
  }));

test("an instruction selects its line, and an inlined function's caption leads to it", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    await page.visit("Code");
    await page.click("#disassembly-0 .share");
    assert.equal((await page.selected("source")).Source.trim(), "{");
    await page.click("#source .caption a", "saturate");
    assert.equal((await page.trail())[0], "saturate");
  }));
