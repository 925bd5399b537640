// The code view tells through which call the time went, and leads into the callee.

import assert from "node:assert/strict";
import { test } from "node:test";
import { TALL, assertCode, plain } from "./comparisons.js";
import { DUMPS, invent, scratch, withPage } from "./support.js";
import { table } from "./terminal.js";

async function assertCodeOf(page, folder, words, names) {
  for (const name of names) {
    await page.choose(name);
    await page.visit("Code");
    await assertCode(page, folder, `${words} --code=${name}`);
  }
}

/** An address within the first instruction of a function of `cycles` that has `text` in it. */
function addressIn(name, text) {
  const rows = table("cycles", `image gmon.out --code=${name} --min-percent 0`);
  const { Code } = rows.find((row) => !row.Line && row.Code.includes(text));
  return parseInt(Code.match(/ ([\da-f]+) {2}/)[1], 16) + 1;
}

test("calls have the terminal's totals, ranges and counts, and Enter walks down from main", () => {
  const words = "image gmon.out";
  return withPage("cycles", words, async (page) => {
    await page.resize(...TALL);
    await assertCodeOf(page, "cycles", words, ["run_line", "is_even", "main"]);
    for (const callee of ["run_line", "hash_text"]) {
      await page.press("Enter");
      assert.equal((await page.trail())[0], callee);
    }
    await page.back();
    assert.match((await page.selected("source")).Source, /hash_text/);
  });
});

test("a call through a pointer lists its callees, and leads to each", () =>
  withPage("cycles", "image gmon.out", async (page) => {
    await page.resize(...TALL);
    await page.choose("parse_sum");
    await page.visit("Code");
    await page.click("#source .text", "operators[minus]");
    const printed = table("cycles", "image gmon.out --code=parse_sum --min-percent 0")
      .filter(({ Code }) => Code.includes("→"))
      .map((it) => it.Total + it.Range + it.Calls + it.Code.replaceAll(" ", ""));
    assert.equal(printed.length, 2);
    // The line also makes a plain call, which is the first.
    assert.deepEqual((await page.texts(".callees a")).slice(1).map(plain), printed);
    await page.click(".callees a", "subtract");
    assert.equal((await page.trail())[0], "subtract");
  }));

test("a profile's column has its own calls", () =>
  withPage("firmware", DUMPS, async (page) => {
    await page.resize(...TALL);
    await page.open("#profile=3");
    await assertCodeOf(page, "firmware", "image gmon.4", ["run_tasks", "sensor_poll"]);
  }));

test("in a span or a thread too, a sample of a recursion goes through one call of each function", () => {
  const [main, start, even, odd] = [
    addressIn("main", "<run_line>"),
    addressIn("run_line", "<is_even>"),
    addressIn("is_even", "<is_odd>"),
    addressIn("is_odd", "<is_even>"),
  ];
  const hash = [addressIn("run_line", "<hash_text>"), addressIn("hash_text", "movq")];
  const samples = Array.from({ length: 300 }, (_, at) => {
    const recursion = [even, odd, even, odd, even].slice(0, 1 + ((at * at) % 7));
    return { stack: [main, ...(at % 11 < at / 40 ? hash : [start, ...recursion])], thread: at % 2 };
  });
  const words = `image ${scratch}/${invent(["one", "two"], samples)}`;
  return withPage("cycles", words, async (page) => {
    await page.resize(...TALL);
    await assertCodeOf(page, "cycles", words, ["is_even"]);
    await page.open("#span=0.05,0.2&thread=1");
    const narrowed = `${words} --between 0.05,0.2 --thread two`;
    await assertCodeOf(page, "cycles", narrowed, ["run_line", "is_even", "is_odd"]);
  });
});

test("main has its code in the page, though a thousand functions are hotter", () => {
  const samples = Array.from({ length: 1100 }, (_, at) => ({ stack: ["main", `leaf${at}`] }));
  return withPage(scratch, invent(["only"], samples), async (page) => {
    await page.visit("Code");
    const options = await page.tab.$$eval(".code option", (all) => all.map((it) => it.textContent));
    assert.ok(options.includes("0%  main"));
  });
});

test("calls that the profiler counted together are marked as in the terminal", () =>
  withPage("sites", "image gmon.out", async (page) => {
    await page.resize(...TALL);
    await assertCodeOf(page, "sites", "image gmon.out", ["frame"]);
  }));
