// Holds a view of the page against what the terminal prints for the same `words`.

import assert from "node:assert/strict";
import { paragraphs, rowsOf, spelt, table, tree } from "./terminal.js";

/** So tall that a grid draws all its rows. */
export const TALL = [1440, 5000];

/** The terminal leaves out a column that has nothing in it. */
const cellsOf = (row, titles) => Object.fromEntries(titles.map((it) => [it, row[it] ?? ""]));

export async function assertFunctions(page, folder, words) {
  await page.visit("Functions");
  const titles = ["Self", "Time", "Amount", "Total", "Calls", "Per call"];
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

/** The page has its own signs for an estimate and for a minus. */
export const plain = (text = "") => text.replace("≈", "~").replaceAll("−", "-");

/** The lines and the instructions that have samples or calls, of the function that Code shows. */
export async function assertCode(page, folder, words) {
  const printed = table(folder, `${words} --min-percent 0`).map((row) => {
    const [, share, Address] = row.Code.match(/^[│ ]*(~?<?[\d.]+%|~)? +([\da-f]{2,}) {2}/) ?? [];
    return row.Line ? row : { ...row, Address, Share: share?.replace(/^~$/, "") };
  });
  const costs = (rows, key) =>
    rows
      .map((row) => [row[key], ...["Total", "Range", "Share", "Calls"].map((it) => plain(row[it]))])
      .filter(([place, ...numbers]) => place && numbers.some(Boolean));
  assert.deepEqual(costs(await page.rows("source"), "Line"), costs(printed, "Line"), words);
  const shown = costs(await page.rows("disassembly"), "Address");
  assert.ok(shown.length > 0, words);
  assert.deepEqual(shown.sort(), costs(printed, "Address").sort(), words);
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

/** Every title, table and note. The page has more rows of self time, and other signs for a verdict. */
export async function assertDiff(page, folder, words) {
  await page.resize(...TALL);
  await page.visit("Diff");
  const [title, first, notes, ...rest] = paragraphs(folder, words).views;
  assert.equal(await page.text(".preamble > h2"), title);
  assert.equal(await page.text(".notes"), notes.replaceAll("\n", " "));
  const shown = await page.rows("diff");
  for (const row of rowsOf(first).filter((it) => !/^[(├└]/.test(it.Function))) {
    const own = shown.find(
      (it) => [it.name, ...it.tags.map((tag) => `(${tag})`)].join(" ") === row.Function,
    );
    const titles = ["Change", "Base", "Now", "Noise", "Calls"];
    assert.deepEqual(
      titles.map((it) => plain(own[it])),
      titles.map((it) => plain(row[it])),
    );
    assert.ok(own.Verdict.endsWith(row.Verdict.trim().replace("same", "")), row.Function);
  }

  await page.tab.$$eval(".lesser button", (all) => all.forEach((it) => it.click()));
  const tables = await page.tab.$$eval(".lesser section", (all) =>
    all.map((it) => [
      it.querySelector("h2").textContent,
      ...[...it.querySelectorAll("tr")].map((row) =>
        [...row.cells].map((cell) => cell.textContent),
      ),
    ]),
  );
  const printed = rest.flatMap((text, at) => {
    if (!/^ *Change {2}/.test(text)) return [];
    const rows = rowsOf(text);
    return [[rest[at - 1], Object.keys(rows[0]), ...rows.map(Object.values)]];
  });
  assert.ok(printed.length > 0);
  assert.deepEqual(JSON.parse(plain(JSON.stringify(tables))), printed);
}
