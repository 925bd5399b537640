// Moving about without losing one's place.

import assert from "node:assert/strict";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DUMPS, fixture, invent, scratch, withPage } from "./support.js";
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

test("sorting shows the top of the new order", () => {
  const samples = Array.from({ length: 300 }, (_, at) => ({ stack: ["main", `step${at}`] }));
  return withPage(scratch, invent(["only"], [...samples, samples[250]]), async (page) => {
    await page.open("#view=functions&fn=0");
    await page.click("#functions .heading button", "Function");
    assert.ok(await page.isInSight("#functions-0"));
    assert.equal((await page.rows("functions"))[0].name, "main");
    assert.equal((await page.selected("functions")).name, "step250");
  });
});

for (const [folder, words, parts] of [
  ["cycles", "image gmon.out --hide hash_text|power|spin", [""]],
  ["recorded", "image rgprof.pb.gz", ["", "span=0,0.1", "span=0,0.05&thread=2"]],
]) {
  test(`every step that the bar offers in ${folder} leads somewhere`, () =>
    withPage(folder, words, async (page) => {
      await page.visit("Functions");
      const selections = ["", ...(await page.rows("functions")).map((_, fn) => `fn=${fn}`)];
      const starts = parts.flatMap((part) =>
        ["timeline", "paths", "flame"].flatMap((view) =>
          selections.map((it) => `${part}&view=${view}&${it}`),
        ),
      );
      const deadEnds = await page.tab.evaluate(
        async (starts) => {
          const isShown = (selector) =>
            [...document.querySelectorAll(selector)].some((it) => it.checkVisibility());
          const ends = [];
          // Browsers limit how fast the history may change.
          history.pushState = history.replaceState = () => {};
          for (const start of starts) {
            await new Promise((done) => {
              addEventListener("hashchange", done, { once: true });
              location.hash = start;
            });
            for (
              let step = 0, button;
              step < 4 && (button = document.querySelector(".onward"));
              step++
            ) {
              button.click();
              if (isShown("main .empty")) ends.push(`${start}: ${button.textContent}`);
            }
          }
          return ends;
        },
        starts.filter((_, at) => at % Math.ceil(starts.length / 60) === 0),
      );
      assert.deepEqual(deadEnds, []);
    }));
}

test("Hottest function leads to the one with most self time", () => {
  const many = Array.from({ length: 60 }, (_, at) => ({
    stack: ["main", "walk", `visit${at % 30}`, "copy"],
  }));
  const file = invent(["only"], [...many, ...Array(40).fill({ stack: ["main", "sum"] })]);
  return withPage(scratch, file, async (page) => {
    await page.visit("Call paths");
    await page.click(".onward", "Hottest function");
    assert.equal((await page.selected("functions")).name, "copy");
  });
});

test("Back returns to a span, and a drag drops a function that did not run in it", () => {
  const phases = ["early", "late"].flatMap((name) => Array(500).fill({ stack: ["main", name] }));
  return withPage(scratch, invent(["only"], phases), async (page) => {
    await page.visit("Timeline");
    await page.drag(".ruler", 0.1, 0.3);
    const [span] = await page.trail();
    for (const act of [
      () => page.click(".ruler"),
      () => page.press("ArrowRight"),
      () => page.click("#timeline .label", "early"),
      () => page.click("#timeline .strip", "", { at: 0.4 }),
    ]) {
      await act();
      await page.back();
      assert.deepEqual(await page.trail(), [span, "No function selected"]);
    }
    await page.click("#timeline .label", "early");
    await page.drag(".ruler", 0.2, 0.7);
    assert.equal((await page.trail())[1], "early");
    await page.drag(".ruler", 0.6, 0.9);
    assert.equal((await page.trail())[1], "No function selected");
  });
});

test("a search of Call paths opens the ways to its matches, the heaviest first", () => {
  const stacks = [
    [70, "main draw"],
    [1, "main draw text alloc"],
    [5, "main load read alloc"],
    [24, "main idle"],
  ];
  const samples = stacks.flatMap(([count, stack]) =>
    Array(count).fill({ stack: stack.split(" ") }),
  );
  return withPage(scratch, invent(["only"], samples), async (page) => {
    await page.visit("Call paths");
    await page.search("alloc");
    const rows = (await page.rows("paths")).map(({ name }) => name);
    assert.deepEqual(rows, ["main", "load", "read", "alloc", "draw", "text", "alloc", "(1 more)"]);
    await page.press("Enter");
    assert.equal((await page.selected("paths")).Total, "5.0%");
    await page.press("Escape");
    assert.ok((await page.rows("paths")).some(({ name }) => name === "idle"));
  });
});

test("Functions can be searched by the main module", () => {
  // Under its own name, the program would also match by its source file.
  copyFileSync(join(fixture("perf"), "mill"), join(scratch, "program"));
  return withPage("perf", `${join(scratch, "program")} chains.data`, async (page) => {
    await page.visit("Functions");
    const all = await page.rows("functions");
    await page.search("program");
    const expected = all.filter(({ Module }) => Module === "program");
    assert.ok(0 < expected.length && expected.length < all.length);
    assert.deepEqual(await page.rows("functions"), expected);
  });
});
