// Holds a view of the page against what the terminal prints for the same `words`.

import assert from "node:assert/strict";
import { paragraphs, rowsOf, spelt, table, tree } from "./terminal.js";

/** So tall that a grid draws all its rows. */
export const TALL = [1440, 5000];

const REPEAT = " (expanded elsewhere)";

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
  // Where a filter has estimated a self time, the page has its range.
  for (const [name, cells] of shown.filter(([, { Self }]) => Self.includes("–"))) {
    const { Self } = new Map(printed).get(name);
    assertWithin(parseFloat(Self.replace("<0.1", "0")) || 0, cells.Self);
    Object.assign(cells, {
      Self,
      Time: cells.Time.slice(1),
      "Per call": cells["Per call"].slice(1),
    });
  }
  assert.deepEqual(new Map(shown), new Map(printed), words);
}

/** `text` is a share, a range of shares, or empty for none. */
export function assertWithin(percent, text, message = "") {
  const [least = 0, most = least] = (text.match(/[\d.]+/g) ?? []).map(Number);
  assert.ok(
    least - 0.11 < percent && percent < most + 0.11,
    `${percent} is not ${text} ${message}`,
  );
}

/** The callers and callees of the function that Functions shows are the first level of its trees. `rows` are those of Functions. */
export async function assertNeighbours(page, folder, words, name, rows) {
  const cycleOf = (name) =>
    rows.find((it) => it.name === name)?.tags.find((it) => /^cycle/.test(it));
  const cycle = cycleOf(name);
  // The tree of a cycle's member starts at the cycle, and its callers have only their counts.
  const isNeighbour = (way) =>
    way.at(-2) === name && (cycle ? cycleOf(way.at(-1)) !== cycle : way.length === 2);
  const lists = { Callees: "--call-paths", ...(!cycle && { Callers: "--callers" }) };
  for (const [title, flag] of Object.entries(lists)) {
    const printed = [...tree(folder, `${words} ${flag}=${name} --min-percent 0`)]
      .map(([way, row]) => [way.replaceAll(REPEAT, "").split(" > "), row])
      .filter(([way]) => isNeighbour(way))
      .map(([way, row]) => [
        way.at(-1),
        row.Calls ?? "",
        row.Range || row.Total || "",
        row["Of parent"] ?? "",
      ]);
    const shown = (await page.cells(`[aria-label=${title}] a.row`))
      .filter((cells) => cells.at(-1) !== "recursive")
      .map(([name, calls, total, share]) => [
        name.replace(/.*(cycle \d+)$/, "<$1>"),
        calls,
        total,
        share.replace("≈", ""),
      ]);
    assert.deepEqual(shown, printed, `${words} ${flag}=${name}`);
  }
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
  // The terminal unfolds a cycle only once, and the page wherever it is opened.
  const printed = listed(tree(folder, words));
  const repeats = printed.filter(({ way }) => way.endsWith(REPEAT));
  for (const it of repeats) it.way = it.way.slice(0, -REPEAT.length);
  const isPrinted = ({ way }) => !repeats.some((it) => way.startsWith(`${it.way} > `));
  const shown = listed(await unfoldedTree(page)).filter(isPrinted);
  assert.ok(shown.length > 0);
  assert.deepEqual(shown, printed, words);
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
        [...row.cells].map((cell) => {
          const mark = cell.querySelector(".tag")?.textContent;
          return (cell.querySelector(".label") ?? cell).textContent + (mark ? ` (${mark})` : "");
        }),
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
