// The page prints what the terminal prints.

import assert from "node:assert/strict";
import { cpSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { TALL, assertCode, assertFunctions, assertSummary, assertTree } from "./comparisons.js";
import { DUMPS, fixture, invent, rgprof, scratch, withPage } from "./support.js";
import { table, tree } from "./terminal.js";

const CASES = [
  ["firmware", "image gmon.out", "fir_filter", "sensor_poll"],
  ["firmware", `${DUMPS} --hide-profiler`, "fir_filter", "sample_task"],
  ["firmware", "image gmon.1", "fir_filter", "saturate"],
  ["cycles", "image gmon.out", "parse_sum", "spin"],
  ["cycles", "image gmon.out --focus spin", "spin", "run_line"],
  ["inlined", "image gmon.out", "sensor_block", "isqrt"],
  ["recorded", "image rgprof.pb.gz", "crc32", "log_flush"],
];

for (const [folder, words, hot, other] of CASES) {
  test(`every view of ${folder} has the terminal's numbers for ${words}`, () =>
    withPage(folder, words, async (page) => {
      await page.resize(...TALL);
      await assertSummary(page, folder, words);
      await assertFunctions(page, folder, words);
      await page.visit("Call paths");
      await assertTree(page, folder, `${words} --call-paths --min-percent 0`);

      await page.choose(hot);
      await page.visit("Code");
      await assertCode(page, folder, `${words} --code=${hot}`);
      for (const name of [hot, other]) {
        await page.choose(name);
        await page.visit("Call paths");
        await page.click("button", "Start at the selection");
        await assertTree(page, folder, `${words} --call-paths=${name} --min-percent 0`);
        await page.choose(name);
        await page.visit("Call paths");
        await page.click("button", "Start at the selection");
        await page.click("button", "Bottom up");
        await assertTree(page, folder, `${words} --callers=${name} --min-percent 0`);
        await page.click("button", "Top down");
      }
    }));
}

test("a tie rounds to the even digit, as in the terminal", () => {
  const stacks = [...Array(15).fill(["main", "most"]), ["main", "least"]];
  const file = invent(
    ["only"],
    stacks.map((stack) => ({ stack })),
  );
  return withPage(scratch, file, async (page) => {
    await assertFunctions(page, scratch, file);
    assert.equal((await page.rows("functions"))[1].Self, "6.2%");
  });
});

test("bottom up, the members of a cycle are found, with their own callers", () =>
  withPage("cycles", "image gmon.out", async (page) => {
    await page.choose("is_odd");
    await page.visit("Call paths");
    await page.press("u", "ArrowRight");
    const roots = await page.rows("paths", "[aria-level='1']");
    for (const { Function: name, Self } of table("cycles", "image gmon.out --top=5").slice(0, 5))
      assert.equal(roots.find((row) => row.name === name.split(" <")[0]).Total, Self);
    const printed = table("cycles", "image gmon.out --callers=is_odd");
    const { Calls } = printed.find((row) => row.Function.endsWith("↻ is_even"));
    const [caller] = await page.rows("paths", ".faint");
    assert.deepEqual([caller.name, caller.Calls], ["is_even", Calls]);
  }));

test("--min-percent folds small branches into a row that unfolds, and spares the start", () => {
  const words = "image gmon.out --min-percent 5";
  return withPage("firmware", words, async (page) => {
    await page.resize(...TALL);
    await page.visit("Call paths");
    const printed = table("firmware", `${words} --call-paths`).findLast((it) =>
      /more\)$/.test(it.Function),
    );
    const folded = await page.rows("paths", ".remainder");
    assert.ok(
      folded.some((it) => printed.Function.endsWith(it.name) && it.Total === printed.Total),
    );
    await page.click(".remainder .label");
    assert.ok(parseFloat((await page.selected("paths")).Total || "0") < 5);

    const small = table("firmware", "image gmon.out --top=100").findLast(
      (it) => it.Time && parseFloat(it.Total) < 5,
    );
    await page.choose(small.Function);
    await page.visit("Call paths");
    await page.click("button", "Start at the selection");
    const [root] = await page.rows("paths");
    assert.deepEqual([root.name, root.Total], [small.Function, small.Total]);
  });
});

test("the flame graph's search counts the frames that are too narrow to draw", () => {
  const callers = Array.from({ length: 400 }, (_, at) => ["main", `caller${at}`]);
  const stacks = callers.flatMap((stack) => [
    stack,
    [...stack, "leaf"],
    [...stack, "leaf", "leaf"],
  ]);
  const file = invent(
    ["only"],
    stacks.map((stack) => ({ stack })),
  );
  return withPage(scratch, file, async (page) => {
    await page.visit("Flame graph");
    await page.search("leaf");
    for (const width of [1440, 390]) {
      await page.resize(width, 800);
      assert.equal(await page.text("[role=status]"), "66.7% in or under 1 function");
    }
  });
});

test("the flame graph zooms, and says what is estimated and what matches by its file", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    const { Total, Range } = table("firmware", "image gmon.out --top=100").find(
      (it) => it.Function === "sensor_poll",
    );
    await page.visit("Flame graph");
    assert.match(await page.text(".footnote"), /is an estimate/);
    await page.search("sensor.c");
    assert.match(await page.text("[role=status]"), /\d matched by file name$/);
    await page.search("sensor_poll");
    assert.equal(await page.text("[role=status]"), `≈${Total} (${Range}) in or under 1 function`);

    const share = async () =>
      (await page.box(".frame", "sensor_poll")).width / (await page.box(".frames")).width;
    assert.ok(Math.abs((await share()) - parseFloat(Total) / 100) < 0.005);
    await page.click(".frame", "sensor_poll");
    assert.ok((await share()) > 0.995);
    await page.press("ArrowDown");
    assert.deepEqual(await page.trail(), ["fir_filter"]);
  }));

test("the summary headlines a path only as far as it is certain", async () => {
  const steps = (page) => page.texts(".sheet > .path .label");
  await withPage("cycles", "image gmon.out", async (page) => {
    assert.deepEqual(await steps(page), ["main", "run_line", "hash_text"]);
  });
  await withPage("firmware", "image gmon.out", async (page) => {
    const printed = tree("firmware", "image gmon.out --call-paths");
    const way = await steps(page);
    const shares = await page.texts(".sheet > .path a.row > :nth-child(2)");
    assert.equal(way.at(-1), "fir_filter");
    const nodes = way.map((_, at) => printed.get(way.slice(0, at + 1).join(" > ")));
    assert.deepEqual(
      shares,
      nodes.map((node) => node.Range || node.Total),
    );
  });
  await withPage("cycles", "image gmon.out --hide hash_text|power", async (page) => {
    assert.deepEqual(await steps(page), ["main", "run_line"]);
    assert.match(await page.text(".sheet > .path"), /no path is certain/);
  });
});

test("the summary marks a line whose file was edited after the build", async () => {
  const folder = join(scratch, "edited");
  cpSync(fixture("firmware"), folder, { recursive: true });
  const later = new Date(Date.now() + 3600e3);
  utimesSync(join(folder, "sensor.c"), later, later);
  assert.match(rgprof(folder, "image gmon.out --top=1"), /sensor\.c/);
  await withPage(folder, "image gmon.out", async (page) => {
    for (const row of await page.texts(".sheet > .lines .row"))
      assert.equal(row.startsWith("edited"), row.includes("sensor.c:"), row);
  });
});
