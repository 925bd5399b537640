// The page says no more than the terminal does.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertNeighbours } from "./comparisons.js";
import { DUMPS, invent, inventCounted, run, scratch, withPage } from "./support.js";
import { paragraphs } from "./terminal.js";

const times = (count, stack, more) => Array(count).fill({ stack: stack.split(" "), ...more });

/** `dear` has all of `work`, but the counts give half of it to `cheap`. */
const GUESS = inventCounted([
  ...times(1, "main cheap work"),
  ...times(40, "main cheap tidy"),
  ...times(59, "main dear work"),
]);

test("a guess is no headline, and has its range in a search, in Callers and in a frame", () =>
  withPage(scratch, GUESS, async (page) => {
    assert.deepEqual(await page.texts(".sheet > .path .label"), ["main"]);
    await page.choose("work");
    assert.deepEqual(await page.cells("[aria-label=Callers] a"), [
      ["cheap", "1", "0.0–60.0%", "≈50.0%"],
      ["dear", "1", "0.0–60.0%", "≈50.0%"],
    ]);
    await page.visit("Flame graph");
    assert.ok((await page.texts(".frame")).includes("cheap40.0–100.0%"));
    await page.search("cheap");
    assert.equal(await page.text("[role=status]"), "≈70.0% (40.0–100.0%) in or under 1 function");
  }));

test("what a filter keeps by estimate has its range in every view", () => {
  const words = `${GUESS} --focus cheap`;
  const [kept] = paragraphs(scratch, `${words} --top`).views[0].match(/the \S+ that.*estimate.*/);
  return withPage(scratch, words, async (page) => {
    assert.match(await page.text(".figures"), /400 ms to 1.00 s/);
    assert.deepEqual((await page.cells(".hottest a.row"))[1], ["work", "0.0–85.8%"]);
    await page.visitEveryView(async (view) =>
      assert.ok((await page.text("[role=tabpanel]")).includes(kept), view),
    );
  });
});

test("a callee in a recursion has its share", () => {
  const file = invent(
    ["only"],
    [...times(90, "main even odd even odd leaf"), ...times(10, "main even odd leaf")],
  );
  return withPage(scratch, file, async (page) => {
    await page.choose("odd");
    assert.deepEqual((await page.cells("[aria-label=Callees] a"))[0], [
      "even",
      "",
      "90.0%",
      "90.0%",
    ]);
    await assertNeighbours(page, scratch, file, "odd", await page.rows("functions"));
  });
});

test("a function that one run of a build did not reach is neither new nor gone", () =>
  withPage("firmware", "image gmon.5 --diff gmon.1", async (page) => {
    await page.resize(1440, 3000);
    await page.visit("Diff");
    const rows = await page.rows("diff");
    assert.ok(rows.some(({ Base, Verdict }) => Base === "0" && Verdict.endsWith("slower")));
    assert.doesNotMatch(await page.text(".diff .tag"), /new|gone/);
  }));

test("a function that one build lacks is new or gone", () =>
  withPage("gate", "copied copied.1 --diff base.1 --diff-image base", async (page) => {
    await page.visit("Diff");
    const weigh = (await page.rows("diff")).filter(({ name }) => name.startsWith("weigh"));
    assert.deepEqual(weigh.flatMap(({ tags }) => tags).sort(), ["gone", "new"]);
  }));

test("a cell of the timeline leads to the path that ran then", () => {
  const file = invent(
    ["parser", "painter"],
    [...times(800, "main parse hash"), ...times(200, "start render hash", { thread: 1 })],
  );
  return withPage(scratch, file, async (page) => {
    for (const [at, caller] of [
      [0.9, "render"],
      [0.1, "parse"],
    ]) {
      await page.visit("Timeline");
      await page.click("#timeline .strip", "", { at });
      await page.click(".onward", "Call path");
      await page.press("ArrowUp");
      assert.equal((await page.selected("paths")).name, caller);
    }
  });
});

test("a function's path is the heaviest, however many call sites that has", () => {
  const sites = [1, 2, 3].flatMap((site) => times(20, `main parse#${site} hash`));
  return withPage(
    scratch,
    invent(["only"], [...sites, ...times(30, "main render hash")]),
    async (page) => {
      await page.open("#view=paths&fn=0");
      assert.equal((await page.selected("paths")).Total, "66.7%");
    },
  );
});

test("a failed gate comes first, in the terminal's words", async () => {
  const words = "slow/image slow/gmon.out --diff gmon.out --diff-image image --fail-above";
  const objections = run("cycles", `${words} 5`)
    .stderr.trimEnd()
    .replaceAll(/^\S+: /gm, "")
    .split("\n");
  assert.match(objections[0], /^--fail-above 5: hash_text grew/);
  await withPage("cycles", `${words} 5`, async (page) => {
    for (const [view, first] of [
      ["Summary", ".sheet"],
      ["Diff", ".diff"],
    ]) {
      await page.visit(view);
      assert.deepEqual(await page.texts(`${first} > :first-child > :not(.faint)`), [
        "The gate failed",
        ...objections,
      ]);
    }
    await page.visitEveryView(async () =>
      assert.match(await page.text(".masthead"), /Gate failed/),
    );
  });
  await withPage("cycles", `${words} 100`.replaceAll("slow/", ""), async (page) => {
    assert.equal(await page.text(".gate"), "The gate passed: --fail-above 100");
  });
});

test("a narrowed summary says that its findings and its tasks are of the whole", async () => {
  await withPage("firmware", DUMPS, async (page) => {
    assert.equal((await page.texts(".finding strong"))[0], "Warning");
    await page.open("#profile=0");
    assert.equal((await page.texts(".finding strong"))[0], "Warning about all profiles together");
  });
  await withPage("recorded/kernels", "freertos freertos.pb.gz", async (page) => {
    await page.open("#span=0.5,1");
    assert.match(
      await page.text(".findings"),
      /not narrowed to .*0.5 to 1 s.*the whole recording/s,
    );
    assert.match(await page.text(".tasks header"), /not narrowed to the span/);
  });
});

test("the flame graph says where it stops, and a zoom shows the rest", () => {
  const tower = (at) => ({
    stack: [`base${at}`, ...Array.from({ length: 110 }, (_, depth) => `level${depth}`)],
  });
  return withPage(
    scratch,
    invent(
      ["only"],
      Array.from({ length: 40 }, (_, at) => tower(at)),
    ),
    async (page) => {
      await page.visit("Flame graph");
      assert.match(await page.text(".limit"), /Only the first 4,000 frames/);
      await page.click(".frame");
      assert.equal(await page.text(".limit"), "");
      assert.equal((await page.texts(".frame .label")).at(-1), "level109");
    },
  );
});

test("the flame graph's search does not see the types of parameters", () =>
  withPage("cpp", "image gmon.out", async (page) => {
    await page.visit("Flame graph");
    await page.search("double");
    assert.equal(await page.text("[role=status]"), "No function with time matches");
    await page.search("shapes::area");
    assert.match(await page.text("[role=status]"), /in or under/);
  }));

test("times that differ only by rounding are the same", () => {
  const runs = (counts) =>
    counts.map((count) =>
      inventCounted([...times(count, "main steady"), ...times(50, "main other")]).split(" "),
    );
  const [[[image], ...base], now] = [runs([1, 7, 11, 29]), runs([29, 11, 7])];
  const words = `${image} ${now.map((it) => it[1]).join(" ")} --runs ${base.map((it) => `--diff ${it[1]}`).join(" ")}`;
  return withPage(scratch, words, async (page) => {
    await page.visit("Diff");
    const { Difference, Change, Verdict } = (await page.rows("diff")).find(
      ({ name }) => name === "steady",
    );
    assert.deepEqual([Difference, Change, Verdict], ["", "", ""]);
  });
});
