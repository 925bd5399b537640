// Runs rgprof, and opens its pages in a Chromium that reports every complaint and request.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = process.env.RGPROF ? resolve(process.env.RGPROF) : build();
const browser = await launch();
export const scratch = mkdtempSync(join(tmpdir(), "rgprof-browser-"));
let pages = 0;

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

function build() {
  const options = {
    cwd: root,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Infinity,
  };
  const messages = execFileSync(
    "cargo",
    ["build", "--bin", "rgprof", "--message-format=json"],
    options,
  );
  return messages
    .trim()
    .split("\n")
    .map(JSON.parse)
    .findLast((message) => message.executable).executable;
}

/** A fixture's folder, or any absolute one. */
export function fixture(name) {
  return resolve(root, "testdata", name);
}

export function rgprof(folder, words, ...more) {
  return execFileSync(binary, ["--quiet", ...words.split(" "), ...more], {
    cwd: fixture(folder),
    encoding: "utf8",
  });
}

/** Exports a page and hands it to `use`. Any console message, error or request fails the test. */
export async function withPage(folder, words, use) {
  const file = join(scratch, `${pages++}.html`);
  rgprof(folder, `${words} --export html -o`, file);
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on(
    "request",
    (request) => request.url().split("#")[0] === url || faults.push(request.url()),
  );
  try {
    await page.goto(url);
    await page.locator(".figures").waitFor();
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

export function openTab(page, name) {
  return page.getByRole("tab", { name }).click();
}

/** The text of each cell of the rows that a grid has drawn. */
export function cells(page, grid, which = "") {
  return page
    .locator(`#${grid} .rows > .row${which}`)
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent)));
}

export async function selectedCells(page, grid) {
  return (await cells(page, grid, "[aria-selected=true]"))[0];
}

/** Holds a percentage on the page against the true one. */
export function assertShare(text, part, whole) {
  const shown = text.startsWith("<") ? 0 : Number(text.replace(/[≈%]/g, ""));
  assert.ok(Math.abs(shown - (100 * part) / whole) <= 0.0501, `${text} for ${part} of ${whole}`);
}
