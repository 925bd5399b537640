// Times a report: node tests/browser/measure.js report.html
// Each figure runs from the action to the end of the next frame.

import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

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

/** From the release of the button, and then in each view that the span narrows. */
async function timeDrags(page) {
  const times = [];
  const timeOf = (event) =>
    page.evaluate((event) => {
      window.timing = new Promise((done) => {
        const stop = (start) =>
          requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
        addEventListener(event, () => stop(performance.now()), { capture: true, once: true });
      });
    }, event);
  for (const [from, to] of [
    [0.02, 0.98],
    [0.1, 0.2],
    [0.4, 0.9],
  ]) {
    await page.click("#tab-timeline");
    const { x, y, width } = await (await page.$(".ruler")).boundingBox();
    await page.mouse.move(x + from * width, y + 10);
    await page.mouse.down();
    await page.mouse.move(x + to * width, y + 10, { steps: 5 });
    await timeOf("pointerup");
    await page.mouse.up();
    times.push(["answer a drag", await page.evaluate("timing")]);
    for (const view of ["summary", "paths", "flame", "functions", "code"]) {
      await timeOf("click");
      await page.click(`#tab-${view}`);
      times.push(["open a view of a span", await page.evaluate("timing")]);
    }
  }
  return times;
}

const browser = await launch();
const all = {};
for (let run = 0; run < 5; run++) {
  const page = await browser.newPage();
  // A new window keeps a browser busy for a while, whatever it is about to show.
  await sleep(2000);
  await page.goto(pathToFileURL(process.argv[2]).href);
  const times = await page.evaluate(timeActions);
  await (await page.$("#tab-timeline"))?.click();
  if (await page.$(".recording")) times.push(...(await timeDrags(page)));
  for (const [name, time] of times) (all[name] ??= []).push(Math.round(time));
  await page.close();
}
await browser.close();
for (const [name, times] of Object.entries(all)) {
  times.sort((a, b) => a - b);
  console.log(`${name}: median ${times[times.length >> 1]} ms, slowest ${times.at(-1)} ms`);
}
