// Runs rgprof, and opens its pages from disk in a browser that reports every complaint and request.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./browser.js";
import { counted } from "./counted.js";
import { recording } from "./invented.js";
import { Page } from "./page.js";

export const DUMPS = "image gmon.1 gmon.2 gmon.3 gmon.4 gmon.5 gmon.6";

const root = fileURLToPath(new URL("../..", import.meta.url));
const binary = process.env.RGPROF ? resolve(process.env.RGPROF) : build();
const browser = await launch();
export const scratch = mkdtempSync(join(tmpdir(), "rgprof-browser-"));
let files = 0;

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

function build() {
  const messages = execFileSync("cargo", ["build", "--bin", "rgprof", "--message-format=json"], {
    cwd: root,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Infinity,
  });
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

/** Its standard output, for a terminal so wide that nothing is cut. */
export function rgprof(folder, words, ...more) {
  const { status, stdout, stderr } = run(folder, words, ...more);
  // A gate that fails has still given its answer.
  assert.ok(status === 0 || (status === 2 && words.includes("--fail-above")), stderr);
  return stdout;
}

export function run(folder, words, ...more) {
  return spawnSync(binary, ["--quiet", ...words.split(" "), ...more], {
    cwd: fixture(folder),
    encoding: "utf8",
    env: { ...process.env, COLUMNS: "1000" },
    maxBuffer: Infinity,
  });
}

/** Writes an invented recording, and gives its name in the scratch folder. */
export function invent(threads, samples, options) {
  const name = `${files++}.pb.gz`;
  writeFileSync(join(scratch, name), recording(threads, samples, options));
  return name;
}

/** Writes an image and the `gmon.out` of some true stacks, and gives the words that name them. */
export function inventCounted(samples, calls) {
  const names = ["image", "out"].map((ending) => `${files++}.${ending}`);
  counted(samples, calls).forEach((bytes, at) => writeFileSync(join(scratch, names[at]), bytes));
  return names.join(" ");
}

/** Exports a page and hands it to `use`. Any console message, error or request fails the test. */
export async function withPage(folder, words, use) {
  const file = join(scratch, `${files++}.html`);
  rgprof(folder, `${words} --export html -o`, file);
  const url = pathToFileURL(file).href;
  const tab = await browser.newPage();
  const faults = [];
  tab.on("console", (message) => faults.push(message.text()));
  tab.on("pageerror", (error) => faults.push(error.stack));
  tab.on("request", (request) => {
    const [address] = request.url().split("#");
    // Firefox has a font of its own for the marker of <details>.
    const isOwn =
      [url, "about:blank", "data:,"].includes(address) || address.startsWith("data:font/");
    if (!isOwn) faults.push(address);
  });
  try {
    const page = new Page(tab, url);
    await page.open();
    await use(page);
  } finally {
    await tab.close();
    assert.deepEqual(faults, []);
  }
}
