// A grid of items that can be sorted by its columns and searched.

import { assign, button, fill, h } from "./dom.js";
import { count, counted } from "./format.js";
import { Grid, cell, headingRow, setWidths } from "./grid.js";
import { NOTHING, empty, searchBox } from "./parts.js";

/** @import { State } from "./types.js" */
/**
 * @template Item
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {string} [hint]
 * @property {string} classes
 * @property {string} width
 * @property {(item: Item) => import("./dom.js").Child[]} draw
 * @property {(item: Item) => number | string} key Numbers sort from the largest, text from A.
 */

/** @template Item */
export class Table {
  /** @type {Item[]} */
  items = [];
  status = h("span", { class: "aside", role: "status" });
  /** @type {{all?: Item[], sort?: string, search?: string, sorted: Item[]}} */
  #last = { sorted: [] };
  #nothing = h("div");
  #options;
  #heading;

  /**
   * @param {import("./state.js").Store} store
   * @param {{id: string, label: string, columns: TableColumn<Item>[], sortedBy: string,
   *   order: "sort" | "diffSort", placeholder?: string, pick(item: Item): void}} options
   */
  constructor(store, options) {
    const { id, label, columns, order, sortedBy } = options;
    this.#options = options;
    this.#heading = headingRow(columns);
    columns.forEach(({ title }, at) => {
      const sort = () =>
        store.adjust({ [order]: (store.state[order] || sortedBy) === title ? `-${title}` : title });
      fill(this.#heading.children[at], button(title, sort));
    });
    this.grid = new Grid({
      id,
      label,
      heading: this.#heading,
      draw: (index) =>
        h("div", "row", ...columns.map((it) => cell(it.classes, ...it.draw(this.items[index])))),
      pick: (index) => options.pick(this.items[index]),
    });
    setWidths(this.grid.element, columns);
    const enter = () => {
      this.grid.element.focus();
      if (this.items.length > 0 && this.grid.cursor < 0) options.pick(this.items[0]);
    };
    this.search = searchBox(store, enter, options.placeholder);
    this.element = h("div", "table", this.grid.element, this.#nothing);
  }

  /** @param {Item[]} all @param {State} state @param {(item: Item) => boolean} matches @param {(item: Item) => boolean} isSelected */
  update(all, state, matches, isSelected) {
    const [search, sort] = [state.search, state[this.#options.order]];
    const last = this.#last;
    const isReordered = all !== last.all || sort !== last.sort;
    const sorted = isReordered ? this.#sort(all, sort || this.#options.sortedBy) : last.sorted;
    const isChanged = isReordered || search !== last.search;
    if (isChanged) this.items = sorted.filter(matches);
    this.#last = { all, sort, search, sorted };

    this.search.value = search;
    const shown = this.items.length;
    fill(this.status, `${search ? `${count(shown)} of ` : ""}${counted(all.length, "function")}`);
    const reason =
      all.length > 0
        ? empty("No function matches", "It must match every word of the search.")
        : empty("No functions", NOTHING);
    fill(this.#nothing, shown === 0 && reason);
    if (isChanged) this.grid.element.scrollTop = 0;
    // Whoever sorts wants to see what comes first, wherever the selection has gone.
    const isSorted = last.all === all && sort !== last.sort;
    const cursor = this.items.findIndex(isSelected);
    this.grid.show(shown, cursor, isSorted ? -1 : cursor);
  }

  /** @param {Item[]} all @param {string} sort A column's title; after a minus, reversed. */
  #sort(all, sort) {
    const { columns } = this.#options;
    const column = columns.find(({ title }) => title === sort.replace(/^-/, ""));
    const keys = column ? all.map(column.key) : [];
    const ascends = (typeof keys[0] === "string") !== sort.startsWith("-");
    columns.forEach((it, at) => {
      const order = ascends ? "ascending" : "descending";
      assign(/** @type {HTMLElement} */ (this.#heading.children[at]), {
        "aria-sort": it === column ? order : null,
      });
    });
    const sign = ascends ? 1 : -1;
    const order = [...all.keys()].sort(
      (a, b) => sign * (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])),
    );
    return order.map((index) => all[index]);
  }
}
