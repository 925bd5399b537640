// Holds a view of the page against what the terminal prints for the same `words`.

import assert from "node:assert/strict";
import { spelt, table, tree } from "./terminal.js";

/** So tall that a grid draws all its rows. */
export const TALL = [1440, 5000];

/** The terminal leaves out a column that has nothing in it. */
const cellsOf = (row, titles) => Object.fromEntries(titles.map((it) => [it, row[it] ?? ""]));

export async function assertFunctions(page, folder, words) {
  await page.visit("Functions");
  const titles = ["Self", "Time", "Total", "Calls", "Per call"];
  const printed = table(folder, `${words} --top=1000 --min-percent 0`).map((row) => [
    row.Function.replace(/ <cycle \d+>$/, ""),
    cellsOf({ ...row, Total: row.Range || row.Total }, titles),
  ]);
  const shown = (await page.rows("functions")).map((row) => [spelt(row), cellsOf(row, titles)]);
  assert.ok(shown.length > 1);
  assert.deepEqual(new Map(shown), new Map(printed));
}

/** Opens every node, and gives each by the names from the root to it. */
export async function unfoldedTree(page) {
  await page.tab.evaluate(() => {
    const closed = () =>
      document.querySelector("#paths [aria-expanded=false]:not(.remainder) .twisty");
    while (closed()) closed().click();
  });
  const way = [];
  const rows = (await page.rows("paths")).filter(({ tags }) => !tags.includes("own caller"));
  return new Map(
    rows.map((row) => {
      way.length = row.level - 1;
      way.push(spelt(row));
      return [way.join(" > "), row];
    }),
  );
}

/** Node by node, each with its parents and in its place among its siblings. */
export async function assertTree(page, folder, words) {
  const titles = ["Total", "Range", "Of parent", "Time", "Calls"];
  if (!words.includes("--callers")) titles.push("Self");
  const listed = (nodes) => [...nodes].map(([way, row]) => ({ way, ...cellsOf(row, titles) }));
  const shown = listed(await unfoldedTree(page));
  assert.ok(shown.length > 0);
  assert.deepEqual(shown, listed(tree(folder, words)), words);
}

/** The lines and the instructions that have samples, of the function that Code shows. */
export async function assertCode(page, folder, words) {
  const printed = table(folder, `${words} --min-percent 0`);
  const lines = (rows) => rows.filter((it) => it.Share && it.Line).map((it) => [it.Line, it.Share]);
  assert.deepEqual(lines(await page.rows("source")), lines(printed));
  const instructions = printed.flatMap(({ Code }) => {
    const [, share, address] = Code.match(/^[│ ]*(~?<?[\d.]+%) +([\da-f]+) /) ?? [];
    return share ? [[address, share.replace("~", "≈")]] : [];
  });
  const shown = (await page.rows("disassembly")).filter(({ Share }) => Share);
  assert.ok(shown.length > 0);
  assert.deepEqual(new Map(shown.map((it) => [it.Address, it.Share])), new Map(instructions));
}

export async function assertSummary(page, folder, words) {
  await page.visit("Summary");
  const rows = (section) =>
    page.tab.$$eval(`${section} a.row`, (all) =>
      all.map((row) => [...row.children].map((cell) => cell.textContent)),
    );
  const functions = table(folder, `${words} --top=8`).filter((row) => row.Self && row.Time);
  assert.deepEqual(
    (await rows(".sheet > .hottest")).map(([, share, time]) => [share, time]),
    functions.map(({ Self, Time }) => [Self, Time]),
  );
  const lines = table(folder, `${words} --top=20 --by line`);
  const [[, place, share]] = await rows(".sheet > .lines");
  assert.equal(share, lines[0].Self.replace("~", ""));
  assert.ok(
    lines.some((it) => it.Self.endsWith(share) && place.startsWith(`${it.Location} `)),
    place,
  );
}
