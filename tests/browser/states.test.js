// What kind of samples a page has: their states, the load, their event and the worth of their stacks.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertDiff, assertFunctions } from "./comparisons.js";
import { invent, rgprof, scratch, withPage } from "./support.js";
import { paragraphs, table } from "./terminal.js";

const KERNEL_ONLY =
  "The stacks have no user part, so the total of a program's function lacks what it calls.";

/** The name, the tag and the share of each row of threads. */
async function threads(page) {
  await page.visit("Timeline");
  return page.tab.$$eval("#threads .rows .named", (all) =>
    all.map((row) => [...row.children].map((it) => it.textContent)),
  );
}

/** All that a view says, in its hints and labels too. */
function wordsOf(page) {
  return page.tab.$eval("[role=tabpanel]:not([hidden])", (view) => {
    const hints = [...view.querySelectorAll("*")].flatMap((it) => [it.title, it.ariaLabel]);
    return [view.innerText, ...hints].join(" ");
  });
}

test("a page begins with the load, and handlers and idle time have rows that narrow", () => {
  const words = "image rgprof.pb.gz";
  return withPage("recorded", words, async (page) => {
    const { load } = paragraphs("recorded", `${words} --top`);
    assert.deepEqual(await page.texts(".sheet > :first-child > p"), load);
    assert.match(await page.text(".figures"), /Threads3/);

    const printed = table("recorded", `${words} --top --by thread`);
    const rows = ["running", "interrupt", "idle"].flatMap((state) =>
      printed
        .filter((it) => it.State === state)
        .map((it) => [it.Thread, ...(state === "running" ? [] : [state]), it.Self]),
    );
    assert.deepEqual(await threads(page), rows);
    await page.click("#threads .clip", "systick_handler");
    await assertFunctions(page, "recorded", `${words} --thread systick_handler`);
    await page.visit("Summary");
    const caveat = "Of the whole, not narrowed to systick_handler:";
    assert.deepEqual(await page.texts(".load > p"), [caveat, ...load]);
  });
});

test("waiting is left out unless it is asked for, and is then no activity", async () => {
  const samples = Array.from({ length: 400 }, (_, at) => [
    { stack: ["main", "spin"], time: at / 1e3 },
    { stack: ["serve", at < 100 ? "parse" : "read"], thread: 1, time: at / 1e3, waits: at >= 100 },
  ]);
  const file = invent(["worker", "server"], samples.flat(), { isTarget: true });
  await withPage(scratch, file, async (page) => {
    assert.deepEqual(await page.texts(".load > p"), paragraphs(scratch, `${file} --top`).load);
    assert.match(await page.text(".load"), /waited for 300 ms, which is left out/);
    assert.doesNotMatch(await page.text(".figures, .toolbar"), /waiting/);
  });

  const words = `${file} --state all`;
  await withPage(scratch, words, async (page) => {
    assert.deepEqual(await page.texts(".load > p"), paragraphs(scratch, `${words} --top`).load);
    assert.match(await page.text(".figures"), /800 ms with waiting/);
    await assertFunctions(page, scratch, words);
    await page.visitEveryView(async () =>
      assert.equal(await page.text(".part > .tag"), "with waiting"),
    );
    assert.deepEqual(await threads(page), [
      ["worker", "50.0%"],
      ["server", "75.0% waiting", "50.0%"],
    ]);
    const { x, y, width } = await page.box(".ruler");
    await page.tab.mouse.move(x + 0.8 * width, y + 5);
    const title = await page.tab.$eval(".ruler", (ruler) => ruler.title);
    const [, from, to, time] = title.match(/^(\S+) to (\S+) s: ([^,]+),/);
    assert.equal(time, table(scratch, `${file} --between ${from},${to} --top`)[0].Time);
    await page.click("#threads .clip", "worker");
    assert.equal(await page.text(".part > .tag"), "");
  });
});

test("the page says that folding made self time an estimate", () => {
  const words = "image gmon.out --fold crc32";
  return withPage("firmware", words, async (page) => {
    const note = paragraphs("firmware", `${words} --top`).views.at(-1).split("\n").at(-1);
    assert.match(note, /^Self is an estimate/);
    await page.visitEveryView(async (view) =>
      assert.ok((await wordsOf(page)).includes(note), view),
    );
  });
});

test("an event is never called time, has no rate, and comes with the file's other events", () => {
  const events = ["faults", "cycles"].map((name) => [name, "count"]);
  const run = (length) =>
    invent(["only"], Array(length).fill({ stack: ["main", "fill"] }), { events });
  const words = `${run(600)} --diff ${run(200)}`;
  return withPage(scratch, words, async (page) => {
    assert.match(await page.text(".remarks"), /Showing cycles, and not faults \(600 samples\)/);
    await assertDiff(page, scratch, words);
    await page.choose("fill");
    await page.visitEveryView(async (view) =>
      assert.doesNotMatch(await wordsOf(page), /\b(time|rate|slower|faster)\b/i, view),
    );
  });
});

test("stacks without a user part leave totals open, in a part too, and are not called measured", () => {
  const samples = Array.from({ length: 40 }, (_, at) => ({
    stack: at % 3 ? ["main", "work"] : ["other"],
    thread: at % 2,
  }));
  const file = invent(["one", "two"], samples, { comment: KERNEL_ONLY });
  return withPage(scratch, file, async (page) => {
    assert.equal(await page.text(".remarks"), KERNEL_ONLY);
    await assertFunctions(page, scratch, file);
    await page.visit("Timeline");
    await page.click("#threads .clip", "two");
    await assertFunctions(page, scratch, `${file} --thread two`);
    assert.match((await page.rows("functions"))[0].Total, /–100\.0%/);
    await page.choose("work");
    await page.visitEveryView(async (view) =>
      assert.doesNotMatch(await wordsOf(page), /measured/i, view),
    );
  });
});

test("nor is an estimate that was exported and read back", () => {
  const file = join(scratch, "estimate.pb.gz");
  rgprof("firmware", "image gmon.out --export pprof -o", file);
  return withPage("firmware", `image ${file}`, async (page) => {
    assert.match(await page.text(".remarks"), /are estimates/);
    await page.choose("fir_filter");
    await page.visitEveryView(async (view) =>
      assert.doesNotMatch(await wordsOf(page), /measured/i, view),
    );
  });
});
