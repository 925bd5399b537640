// The summary's ranking for fast memory.

import assert from "node:assert/strict";
import { test } from "node:test";
import { rgprof, withPage } from "./support.js";

test("the ranking for fast memory is the JSON's, with what the budget chooses", () => {
  const words = "image rgprof.pb.gz --budget 256";
  const json = JSON.parse(rgprof("fast_memory", `${words} --export json`));
  const share = (samples) => `${((100 * samples) / json.fast_memory.busy_samples).toFixed(1)}%`;
  const expected = json.fast_memory_ranking.map((it) => [
    it.name + (it.chosen ? "chosen" : ""),
    share(it.samples),
    `${it.bytes}`,
    share(it.running_samples),
    `${it.running_bytes}`,
  ]);
  return withPage("fast_memory", words, async (page) => {
    const rows = await page.tab.$$eval(".memory [open] .candidate", (all) =>
      all.map((row) => [...row.children].map((it) => it.textContent)),
    );
    assert.deepEqual(rows, expected);
    assert.match(await page.text(".memory summary"), /of 256 bytes/);
    assert.match((await page.texts(".memory p")).join(), /legacy_sum.*-ffunction-sections/);
  });
});
