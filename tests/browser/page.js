// A report in a browser's tab: what a reader can do to it, and what it shows.

import assert from "node:assert/strict";

export class Page {
  /** @param tab Puppeteer's page. */
  constructor(tab, url) {
    this.tab = tab;
    this.url = url;
  }

  /** Loads the file afresh, as whoever is sent a link does. */
  async open(fragment = "") {
    await this.tab.goto("about:blank");
    await this.tab.goto(this.url + fragment);
    await this.tab.waitForSelector(".trail li");
    await this.settle();
  }

  /** Goes to a fragment without loading the file again. */
  go(fragment) {
    return this.tab.evaluate(
      (fragment) =>
        new Promise((done) => {
          addEventListener("hashchange", () => done(), { once: true });
          location.hash = `${fragment}&${performance.now()}`;
        }),
      fragment,
    );
  }

  /** The texts of the cells of each element on show. */
  cells(selector) {
    return this.tab.$$eval(selector, (all) =>
      all
        .filter((it) => it.checkVisibility())
        .map((row) => [...row.children].map((it) => it.textContent)),
    );
  }

  /** Opens the address that the page has now, once it has recorded its last small change. */
  async reopen() {
    await new Promise((done) => setTimeout(done, 500));
    await this.open(await this.tab.evaluate(() => location.hash));
  }

  async back() {
    await this.tab.evaluate(
      () =>
        new Promise((done) => {
          addEventListener("popstate", () => done(), { once: true });
          history.back();
        }),
    );
    await this.settle();
  }

  settle() {
    return this.tab.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done()))),
    );
  }

  async resize(width, height) {
    await this.tab.setViewport({ width, height });
    await this.settle();
  }

  /** The box of the first element on show that holds `text`, scrolled into sight. */
  async box(selector, text = "") {
    const box = await this.tab.$$eval(
      selector,
      (all, text) => {
        const found = all.find((it) => it.checkVisibility() && it.textContent.includes(text));
        found?.scrollIntoView({ block: "nearest" });
        return found?.getBoundingClientRect().toJSON();
      },
      text,
    );
    assert.ok(box, `nothing on show is ${selector} with "${text}"`);
    return box;
  }

  /** With the mouse, at a fraction of the element's width. */
  async click(selector, text, { count = 1, at = 0.5 } = {}) {
    const { x, y, width, height } = await this.box(selector, text);
    await this.tab.mouse.click(x + at * width, y + height / 2, { count });
    await this.settle();
  }

  async drag(selector, from, to) {
    const { x, y, width, height } = await this.box(selector);
    await this.tab.mouse.move(x + from * width, y + height / 2);
    await this.tab.mouse.down();
    await this.tab.mouse.move(x + to * width, y + height / 2, { steps: 3 });
    await this.tab.mouse.up();
    await this.settle();
  }

  async press(...keys) {
    for (const key of keys) await this.tab.keyboard.press(key);
    await this.settle();
  }

  async search(text) {
    await this.tab.evaluate(() => document.activeElement.blur());
    await this.press("/", "Backspace");
    await this.tab.keyboard.type(text);
    await this.settle();
  }

  visit(view) {
    return this.click("[role=tab]", view);
  }

  /** Selects a function by its whole name, in Functions. */
  async choose(name) {
    await this.visit("Functions");
    await this.search(name.split(" ")[0]);
    const index = (await this.rows("functions")).findIndex((row) => row.name === name);
    await this.click(`#functions-${index} .label`);
    await this.press("Escape");
  }

  async visitEveryView(check) {
    for (const view of await this.texts("[role=tab]")) {
      await this.visit(view);
      await check(view);
    }
  }

  /** Of the elements on show. */
  texts(selector) {
    return this.tab.$$eval(selector, (all) =>
      all.filter((it) => it.checkVisibility()).map((it) => it.textContent),
    );
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** The texts of the elements that are too small for them. */
  clipped(selector) {
    return this.tab.$$eval(selector, (all) =>
      all
        .filter(
          (it) => it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 4,
        )
        .map((it) => it.textContent),
    );
  }

  view() {
    return this.text("[role=tab][aria-selected=true]");
  }

  trail() {
    return this.texts(".trail li");
  }

  /** The rows that a grid has drawn: each cell's text by its heading, and the row's `level`. */
  rows(grid, which = "") {
    return this.tab.$$eval(`#${grid} .rows > .row${which}`, (rows) =>
      rows.map((row) => {
        const headings = row.closest(".grid").querySelector(".heading").children;
        const cells = [...row.children].map((it, at) => [headings[at].textContent, it.textContent]);
        return {
          ...Object.fromEntries(cells),
          name: row.querySelector(".label")?.textContent,
          tags: [...row.querySelectorAll(".tag")].map((tag) => tag.textContent),
          level: Number(row.getAttribute("aria-level")),
        };
      }),
    );
  }

  async selected(grid) {
    return (await this.rows(grid, "[aria-selected=true]"))[0];
  }

  /** Whether the middle of the element is what a reader sees there. */
  isInSight(selector) {
    return this.tab.evaluate((selector) => {
      const element = document.querySelector(selector);
      const box = element?.getBoundingClientRect();
      if (!box) return false;
      const x = (box.left + Math.min(box.right, innerWidth)) / 2;
      return element.contains(document.elementFromPoint(x, box.top + box.height / 2));
    }, selector);
  }
}
