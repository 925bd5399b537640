// Times a report: node tests/browser/measure.js report.html
// Each figure runs from the action to the end of the next frame.

import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

async function timeActions() {
  const find = (selector) => document.querySelector(selector);
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const times = [];
  async function time(name, act) {
    const start = performance.now();
    act();
    await frame();
    times.push([name, performance.now() - start]);
  }

  while (!find(".figures")) await frame();
  await frame();
  times.push(["first view", performance.now()]);
  for (const view of ["paths", "flame", "code", "functions"]) {
    await time("open a view", () => find(`#tab-${view}`).click());
  }
  for (const button of document.querySelectorAll("#functions .heading button")) {
    await time("sort", () => button.click());
  }
  for (const value of ["c", "co", "core", "core fmt", ""]) {
    await time("search", () =>
      Object.assign(find(".functions input"), { value }).dispatchEvent(new Event("input")),
    );
  }
  for (let page = 0; page < 10; page++) {
    await time("scroll a page", () => find("#functions").scrollBy(0, innerHeight));
  }
  return times;
}

const browser = await launch();
const all = {};
for (let run = 0; run < 5; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  // A new window keeps Chromium busy for a while, whatever it is about to show.
  await page.waitForTimeout(2000);
  await page.goto(pathToFileURL(process.argv[2]).href);
  for (const [name, time] of await page.evaluate(timeActions))
    (all[name] ??= []).push(Math.round(time));
  await page.close();
}
await browser.close();
for (const [name, times] of Object.entries(all)) {
  times.sort((a, b) => a - b);
  console.log(`${name}: median ${times[times.length >> 1]} ms, slowest ${times.at(-1)} ms`);
}
