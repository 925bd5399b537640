import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertShare,
  cells,
  fixture,
  openTab,
  rgprof,
  scratch,
  selectedCells,
  withPage,
} from "./support.js";

const DUMPS = "image gmon.1 gmon.2 gmon.3 gmon.4 gmon.5 gmon.6";

const json = (folder, words) => JSON.parse(rgprof(folder, `${words} --export json`));
const trail = (page) => page.locator(".trail li").allTextContents();
const openView = (page) => page.getByRole("tab", { selected: true }).textContent();

async function assertFunctionsAre(page, { functions, total_samples }) {
  const rows = await cells(page, "functions");
  assert.equal(rows.length, functions.length);
  functions.forEach((expected, at) => {
    const [name, self, , total, calls] = rows[at];
    assert.equal(name, expected.name);
    assertShare(self, expected.self_samples, total_samples);
    assertShare(total, expected.total_samples, total_samples);
    assert.equal(calls, expected.calls?.toLocaleString("en-US") ?? "");
  });
}

async function visitEveryView(page, check = () => {}) {
  for (const name of await page.getByRole("tab").allTextContents()) {
    await openTab(page, name);
    await page.getByRole("tabpanel", { name }).waitFor();
    await check(name);
  }
}

test("the walk leads from a hot cell to the hot instruction, and Back retraces it", () =>
  withPage("firmware", DUMPS, async (page) => {
    const dumps = DUMPS.split(" ")
      .slice(1)
      .map((file) => ({ file, ...json("firmware", `image ${file}`) }));
    const own = (dump) =>
      dump.functions.find(({ name }) => name === "fir_filter")?.self_samples ?? 0;
    const dump = dumps.toSorted((a, b) => own(b) - own(a))[0];

    await openTab(page, "Timeline");
    const boxes = page.locator("#timeline .row", { hasText: "fir_filter" }).locator(".box");
    const titles = await boxes.evaluateAll((all) => all.map((box) => box.title));
    dumps.forEach((each, at) =>
      assert.ok(
        Math.abs(parseFloat(titles[at].split(": ")[1].replace(",", "")) - own(each)) <= 0.05,
        titles[at],
      ),
    );
    await boxes.nth(dumps.indexOf(dump)).click();
    assert.deepEqual(await trail(page), [dump.file, "fir_filter"]);

    await page.getByRole("button", { name: "Call path" }).click();
    const [name, ofWhole] = await selectedCells(page, "paths");
    assert.equal(name, "fir_filter");
    assertShare(ofWhole, own(dump), dump.total_samples);

    await page.keyboard.press("Enter");
    await assertFunctionsAre(page, dump);
    assert.match(await page.getByRole("region", { name: "Callers" }).textContent(), /sensor_poll/);

    await page.keyboard.press("Enter");
    const [lineShare, number, text] = await selectedCells(page, "source");
    assert.match(text, /sum \+= taps\[k\] \* history\[i \+ k\];/);
    const terminal = rgprof("firmware", `${DUMPS} --code=fir_filter`).split("\n");
    assert.ok(terminal.find((line) => line.includes("sum += taps")).includes(lineShare));
    const related = await cells(page, "disassembly", ".related");
    assert.ok(related.length > 1 && related.length < (await cells(page, "disassembly")).length);

    await page.keyboard.press("Enter");
    const [share, address] = await selectedCells(page, "disassembly");
    const value = (text) => parseFloat(text.replace("≈", "")) || 0;
    assert.equal(value(share), Math.max(...related.map(([share]) => value(share))));
    assert.ok(
      terminal.some((line) => line.includes(address) && line.includes(share.replace("≈", ""))),
    );
    const end = [dump.file, "fir_filter", `sensor.c:${number}`, `0x${address}`];
    assert.deepEqual(await trail(page), end);

    await page.reload();
    await page.locator(".trail li").first().waitFor();
    assert.deepEqual(await trail(page), end);
    for (const view of ["Code", "Functions", "Call paths", "Timeline"]) {
      await page.goBack();
      assert.equal(await openView(page), view);
    }
    assert.deepEqual(await trail(page), [dump.file, "fir_filter"]);
  }));

test("an instruction selects its line", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    await openTab(page, "Code");
    await page.locator("#disassembly-0").click();
    assert.equal((await selectedCells(page, "source"))[2].trim(), "{");
  }));

test("functions have the JSON's numbers, and sort and search", () =>
  withPage("firmware", DUMPS, async (page) => {
    const expected = json("firmware", DUMPS);
    const names = async () => (await cells(page, "functions")).map(([name]) => name);
    assert.ok(
      (await page.locator(".figures").textContent()).includes(
        `Samples${expected.total_samples.toLocaleString("en-US")}Rate`,
      ),
    );
    await openTab(page, "Functions");
    await assertFunctionsAre(page, expected);

    await page.getByRole("button", { name: "Calls" }).click();
    assert.deepEqual(
      await names(),
      expected.functions
        .toSorted((a, b) => (b.calls ?? -1) - (a.calls ?? -1))
        .map(({ name }) => name),
    );
    await page.keyboard.press("/");
    await page.keyboard.type("FIR sensor.c");
    assert.deepEqual(await names(), ["fir_filter"]);
    await page.keyboard.press("Escape");
    assert.equal((await names()).length, expected.functions.length);
  }));

for (const folder of ["firmware", "cycles"]) {
  test(`the call paths of ${folder} are the terminal's`, () =>
    withPage(folder, "image gmon.out", async (page) => {
      await page.setViewportSize({ width: 1440, height: 6000 });
      await openTab(page, "Call paths");
      const closed = page.locator("#paths [aria-expanded=false] .twisty");
      while (await closed.count()) await closed.first().dispatchEvent("click");
      const rows = await cells(page, "paths");
      const terminal = rgprof(folder, "image gmon.out --call-paths --min-percent 0").split("\n");
      const timed = rows.filter(([, ofWhole]) => ofWhole);
      assert.ok(timed.length > 5);
      for (const [name, ofWhole] of timed) {
        const word = name.replace(/self$| \(.*/, "");
        assert.ok(
          terminal.some((line) => line.includes(word) && line.includes(ofWhole)),
          `${name} ${ofWhole}`,
        );
      }

      await page.getByRole("button", { name: "Bottom up" }).click();
      const roots = await cells(page, "paths", "[aria-level='1']");
      const { functions, total_samples } = json(folder, "image gmon.out");
      const plain = functions.find(({ name }) => roots.some((root) => root[0] === name));
      assertShare(
        roots.find(([name]) => name === plain.name)[1],
        plain.self_samples,
        total_samples,
      );
    }));
}

test("the flame graph searches, zooms and says that it is an estimate", () =>
  withPage("firmware", "image gmon.out", async (page) => {
    const { functions, total_samples } = json("firmware", "image gmon.out");
    const samples = functions.find(({ name }) => name === "sensor_poll").total_samples;
    await openTab(page, "Flame graph");
    await page.getByText("An estimate.").waitFor();
    await page.getByRole("searchbox").fill("sensor_poll");
    assertShare(
      (await page.getByRole("status").textContent()).split(" ")[0],
      samples,
      total_samples,
    );

    const frame = page.getByRole("treeitem", { name: "sensor_poll" });
    const share = async () =>
      (await frame.boundingBox()).width / (await page.getByRole("tree").boundingBox()).width;
    assert.ok(Math.abs((await share()) - samples / total_samples) < 0.005);
    await frame.click();
    assert.ok((await share()) > 0.995);
    await page.keyboard.press("ArrowDown");
    assert.deepEqual(await trail(page), ["fir_filter"]);
  }));

test("the diff puts a planted slowdown first", () =>
  withPage(
    "cycles",
    "slow/image slow/gmon.out --diff gmon.out --diff-image image",
    async (page) => {
      await openTab(page, "Diff");
      const [first] = await cells(page, "diff");
      assert.equal(first[0], "hash_text");
      assert.match(first[6], /slower/);
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("Enter");
      assert.equal((await selectedCells(page, "functions"))[0], "hash_text");
    },
  ));

test("markup in names and source stays text", () => {
  const image = readFileSync(join(fixture("firmware"), "image"), "latin1");
  writeFileSync(join(scratch, "image"), image.replaceAll("fir_filter", "</script>x"), "latin1");
  const markup = '</script><img src="x" onerror="console.log(1)">';
  writeFileSync(join(scratch, "sensor.c"), `${markup}\n`.repeat(80));
  writeFileSync(join(scratch, "gmon.out"), readFileSync(join(fixture("firmware"), "gmon.out")));
  return withPage(scratch, "image gmon.out gmon.out", async (page) => {
    await visitEveryView(page, async (name) => {
      assert.ok((await page.getByRole("tabpanel").textContent()).includes("</script>x"), name);
      assert.equal(await page.locator("img").count(), 0);
    });
    assert.equal((await selectedCells(page, "source"))[2], markup);
  });
});

test("a profile without samples or calls explains itself in every view", () => {
  const bytes = readFileSync(join(fixture("cycles"), "gmon.out"));
  // A 64-bit file's header and histogram record, whose bins start at byte 61.
  const histogram = bytes.subarray(0, 61 + 2 * bytes.readUInt32LE(37)).fill(0, 61);
  writeFileSync(join(scratch, "empty.out"), histogram);
  writeFileSync(join(scratch, "cycles"), readFileSync(join(fixture("cycles"), "image")));
  return withPage(scratch, "cycles empty.out", async (page) => {
    assert.match(await page.locator(".finding.warning").textContent(), /no-samples/);
    await visitEveryView(page, () => page.locator(".empty:visible").waitFor());
  });
});

test("no view overflows a narrow window, and a link from another report does no harm", () =>
  withPage("cpp", "image gmon.out gmon.out --diff gmon.out --full-names", async (page) => {
    await page.setViewportSize({ width: 390, height: 760 });
    await page.goto(
      `${page.url().split("#")[0]}#view=gone&fn=9999&profile=7&line=x&path=1.-9&zoom=z&root=9999`,
    );
    await visitEveryView(page, async (name) => {
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, name);
    });
  }));
