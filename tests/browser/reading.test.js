// What is on the page can be read, and is only ever text.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fixture, invent, scratch, withPage } from "./support.js";

test("at a laptop's width every column shows, and names have most of the room", () =>
  withPage("cpp", "image gmon.out --full-names", async (page) => {
    await page.visit("Functions");
    await page.press("ArrowDown");
    for (const width of [1024, 1366, 1440]) {
      await page.resize(width, 768);
      const titles = await page.texts("#functions [role=columnheader]");
      assert.deepEqual(titles, [
        "Function",
        "Self",
        "Time",
        "Total",
        "Calls",
        "Per call",
        "Source",
      ]);
      assert.ok((await page.box("#functions-0 > .named")).width > 350, `${width}`);
    }
  }));

test("in a narrow window, every view shows each name's own word and what tells it from its like", () => {
  const types = ["double", "float", "short"];
  const name = (type) =>
    `numerics::detail::Matrix<std::vector<std::complex<${type}>, std::allocator<char> >, 64>::multiply_transposed`;
  const run = (length) =>
    invent(
      ["only"],
      types.flatMap((type) => Array(length).fill({ stack: ["main", "solve", name(type)] })),
    );
  return withPage(scratch, `${run(300)} --diff ${run(100)}`, async (page) => {
    await page.resize(390, 1400);
    await page.open("#search=multiply");
    for (const [view, rows] of [
      ["Summary", ".hottest"],
      ["Timeline", "#timeline"],
      ["Call paths", "#paths [data-match]"],
      ["Functions", "#functions"],
      ["Diff", "#diff"],
      ["Diff", "[data-subject=Path]"],
    ]) {
      await page.visit(view);
      const shown = await page.texts(`${rows} .words`);
      assert.deepEqual(
        shown.map((it) => it.match(/(double|float|short).*multiply_transposed$/)?.[1]).sort(),
        types,
        view,
      );
      assert.deepEqual(await page.clipped(`${rows} .words`), [], view);
    }
  });
});

test("a path of a diff keeps where it forks and where it ends, and opens to every function", () => {
  const way = (fork) =>
    Array.from({ length: 30 }, (_, at) => (at === 9 ? fork : `app::layers::Stage::step${at}`));
  const run = (length) =>
    invent(
      ["only"],
      ["load", "save"].flatMap((fork) => Array(length).fill({ stack: way(fork) })),
    );
  return withPage(scratch, `${run(300)} --diff ${run(100)}`, async (page) => {
    await page.visit("Diff");
    for (const width of [1280, 390]) {
      await page.resize(width, 800);
      const shown = await page.texts("[data-subject=Path] .words");
      assert.deepEqual(shown.map((it) => it.match(/→ (load|save) →.*step29$/)?.[1]).sort(), [
        "load",
        "save",
      ]);
      assert.ok(
        shown.every((it) => it.length <= 120),
        `${shown}`,
      );
    }
    await page.click("[data-subject=Path] summary", "load");
    assert.deepEqual(await page.texts("[data-subject=Path] li"), way("load"));
  });
});

test("Source sorts by file, then by the line's number", () =>
  withPage("cycles", "image gmon.out", async (page) => {
    await page.visit("Functions");
    await page.click("#functions .heading button", "Source");
    const places = (await page.rows("functions")).map(({ Source }) => Source).filter(Boolean);
    assert.ok(places.includes("parser.c:9") && places.includes("parser.c:13"));
    assert.deepEqual(places, places.toSorted(new Intl.Collator("en", { numeric: true }).compare));
  }));

test("a deep path shows its root and its leaf, and says what is left out", () => {
  const stack = Array.from({ length: 100 }, (_, depth) => `level${depth}`);
  return withPage(scratch, invent(["only"], [{ stack }]), async (page) => {
    const steps = await page.texts(".sheet > .path .indented");
    assert.deepEqual(steps, [...stack.slice(0, 2), "⋮ 93 more calls", ...stack.slice(-5)]);
    await page.click(".sheet > .path a", "level99");
    assert.ok(await page.isInSight("#paths [aria-selected=true] .label"));
    assert.deepEqual((await page.selected("paths")).tags, ["level 100"]);
  });
});

for (const [folder, words] of [
  ["cpp", "image gmon.out gmon.out --diff gmon.out --full-names"],
  ["recorded", "image rgprof.pb.gz"],
]) {
  test(`nothing of ${folder} overflows or overprints in a narrow window`, () =>
    withPage(folder, words, async (page) => {
      await page.resize(390, 760);
      await page.open("#fn=0");
      await page.visitEveryView(async (view) => {
        assert.equal(
          await page.tab.evaluate(() => document.documentElement.scrollWidth),
          390,
          view,
        );
        assert.deepEqual(await page.clipped(".row > .number, .toolbar > *"), [], view);
      });
    }));

  test(`a link from another report does ${folder} no harm`, () =>
    withPage(folder, words, async (page) => {
      await page.open(
        "#view=gone&fn=9999&profile=7&thread=99&span=9,1&period=x&path=1.-9&zoom=z&root=9999",
      );
      assert.equal(await page.view(), "Summary");
      await page.visitEveryView(async () => assert.match((await page.trail())[0], /^All \w+$/));
    }));
}

test("the label of inlined code is in sight", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    await page.visit("Code");
    for (const width of [1024, 390]) {
      await page.resize(width, 900);
      const { right } = await page.box("#source .caption a", "saturate");
      assert.ok(right < (await page.box("#source")).right);
    }
  }));

test("markup in names and source stays text", () => {
  const image = readFileSync(join(fixture("firmware"), "image"), "latin1");
  writeFileSync(join(scratch, "image"), image.replaceAll("fir_filter", "</script>x"), "latin1");
  const markup = '</script><img src="x" onerror="console.log(1)">';
  writeFileSync(join(scratch, "sensor.c"), `${markup}\n`.repeat(80));
  copyFileSync(join(fixture("firmware"), "gmon.out"), join(scratch, "gmon.out"));
  return withPage(scratch, "image gmon.out gmon.out", async (page) => {
    await page.visitEveryView(async (view) => {
      assert.ok((await page.text("[role=tabpanel]")).includes("</script>x"), view);
      assert.equal(await page.tab.$("img"), null);
    });
    assert.equal((await page.selected("source")).Source, markup);
  });
});

test("a profile without samples or calls explains itself in every view", () => {
  const bytes = readFileSync(join(fixture("cycles"), "gmon.out"));
  // A 64-bit file's header and histogram record, whose bins start at byte 61.
  const histogram = bytes.subarray(0, 61 + 2 * bytes.readUInt32LE(37)).fill(0, 61);
  writeFileSync(join(scratch, "empty.out"), histogram);
  return withPage("cycles", `image ${join(scratch, "empty.out")}`, async (page) => {
    assert.match(await page.text(".finding.warning"), /no-samples/);
    await page.visitEveryView(async (view) => assert.ok(await page.text(".empty"), view));
  });
});
