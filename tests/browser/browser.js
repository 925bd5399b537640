// Starts the browser that RGPROF_BROWSER asks for: `chromium`, the default, or `firefox`.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer from "puppeteer-core";

const BROWSERS = {
  chromium: {
    variable: "CHROMIUM",
    programs: ["chromium", "chromium-browser", "google-chrome"],
    // Its sandbox does not start as root.
    options: { browser: "chrome", args: process.getuid?.() === 0 ? ["--no-sandbox"] : [] },
  },
  firefox: {
    variable: "FIREFOX",
    programs: ["firefox-esr", "firefox"],
    options: { browser: "firefox" },
  },
};

export function launch() {
  const name = process.env.RGPROF_BROWSER ?? "chromium";
  assert.ok(Object.hasOwn(BROWSERS, name), "RGPROF_BROWSER must be chromium or firefox");
  const { variable, programs, options } = BROWSERS[name];
  const folders = process.env.PATH.split(delimiter);
  const candidates = programs.flatMap((program) => folders.map((folder) => join(folder, program)));
  const executablePath = process.env[variable] ?? candidates.find(existsSync);
  assert.ok(executablePath, `no ${name} on PATH: install it, or name it in ${variable}`);
  const defaultViewport = { width: 1440, height: 900 };
  return puppeteer.launch({ ...options, executablePath, defaultViewport, timeout: 120_000 });
}
