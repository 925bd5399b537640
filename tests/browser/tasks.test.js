// The summary's tables of a kernel's tasks and of their stacks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { rgprof, withPage } from "./support.js";

const FOLDER = "recorded/kernels";
const WORDS = "freertos freertos.pb.gz";

const cells = (page, selector) =>
  page.tab.$$eval(selector, (all) => all.map((row) => [...row.children].map((it) => it.textContent)));

test("the tasks and their stacks are the JSON's", () => {
  const json = JSON.parse(rgprof(FOLDER, `${WORDS} --export json`));
  const share = (samples) => (samples ? `${((100 * samples) / json.total_samples).toFixed(1)}%` : "");
  const bytes = (count) => count?.toLocaleString("en-US") ?? "";
  return withPage(FOLDER, WORDS, async (page) => {
    assert.deepEqual(
      await cells(page, ".tasks .row.task"),
      json.tasks.map((it) => [it.name, share(it.running), share(it.ready), share(it.blocked)]),
    );
    const held = json.waits.find((it) => it.holder);
    const rows = await cells(page, ".tasks .row");
    const at = rows.findIndex(([text]) => text === "on bus_lock, held by logger");
    assert.deepEqual(rows[at].slice(1), ["", "", share(held.samples)]);
    assert.equal(rows[at + 1][0], `in ${held.path.join(" > ")}`);

    const [inversion, ...others] = await page.texts(".tasks .finding");
    const milliseconds = Math.round((1000 * json.inversions[0].samples) / json.rate);
    assert.match(inversion, RegExp(`${milliseconds} ms, control .* bus_lock, held by logger, while radio`));
    assert.deepEqual(others, []);

    assert.deepEqual(
      (await cells(page, ".stacks .row.stack")).map((it) => it.slice(0, 4)),
      json.stack_use.map((it) => [it.name + (it.warning ?? ""), ...[it.size, it.sampled, it.marked].map(bytes)]),
    );
    assert.deepEqual(
      await cells(page, ".stacks .stack-frame"),
      json.stack_use.flatMap((it) => it.frames).map((it) => [it.name, "", bytes(it.bytes)]),
    );
  });
});
