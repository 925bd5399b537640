// A list of any length that draws only the rows in sight, and is one stop for the Tab key.

import { assign, clamp, h, onKeys } from "./dom.js";

/** @typedef {{title: string, classes?: string, hint?: string, width?: string}} Column */

const SPARE_ROWS = 8;

/**
 * @typedef {object} GridOptions
 * @property {string} id
 * @property {string} label
 * @property {"grid" | "treegrid"} [role]
 * @property {HTMLElement} heading
 * @property {(index: number) => HTMLElement} draw
 * @property {(index: number, click?: MouseEvent) => void} pick By a click, or by a key.
 */

export class Grid {
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  #rows = h("div", { class: "rows", role: "rowgroup" });
  #options;
  /** The style sheets set it, by the window's width. */
  #rowHeight = 1;
  #revealed = -1;
  length = 0;
  /** The selected row, or -1. */
  cursor = -1;

  /** @param {GridOptions} options */
  constructor(options) {
    const { id, label, role = "grid", heading } = options;
    this.#options = options;
    const attributes = { id, role, "aria-label": label };
    this.element = h("div", { class: "grid", tabindex: 0, ...attributes }, heading, this.#rows);

    this.element.addEventListener("scroll", () => this.#paint(), { passive: true });
    new ResizeObserver(() => {
      if (this.#rowHeight === this.#styledHeight()) this.reveal(this.#revealed);
      else requestAnimationFrame(() => this.show(this.length, this.cursor, this.#revealed));
    }).observe(this.element);
    this.#rows.addEventListener("click", (event) => this.#click(event));
    onKeys(this.element, {
      ArrowDown: () => this.#move(1),
      ArrowUp: () => this.#move(-1),
      PageDown: () => this.#move(this.#rowsInSight()),
      PageUp: () => this.#move(-this.#rowsInSight()),
      End: () => this.#move(Infinity),
      Home: () => this.#move(-Infinity),
    });
  }

  /** For a grid whose columns depend on what it shows. @param {Column[]} columns */
  setColumns(columns) {
    this.#options.heading.replaceChildren(...headingRow(columns).children);
    setWidths(this.element, columns);
  }

  /** Draws the rows anew. @param {number} length @param {number} cursor @param {number} [inSight] A row, or -1. */
  show(length, cursor, inSight = cursor) {
    this.#rowHeight = this.#styledHeight();
    this.length = length;
    this.cursor = cursor;
    this.#rows.style.height = `${length * this.#rowHeight}px`;
    this.#rows.replaceChildren();
    this.#drawn.clear();
    assign(this.element, { "aria-rowcount": length + 1 });
    this.reveal(inSight);
  }

  /** Scrolls a row into sight: by a little if it is near, else to the middle. @param {number} index */
  reveal(index, centre = false) {
    this.#revealed = index;
    const room = this.#room() - this.#rowHeight;
    if (index >= 0 && room >= 0) {
      const top = index * this.#rowHeight;
      const nearest = clamp(this.element.scrollTop, top - room, top);
      const isNear = !centre && Math.abs(nearest - this.element.scrollTop) <= this.#rowHeight;
      this.element.scrollTop = isNear ? nearest : top - room / 2;
    }
    this.#paint();
  }

  #styledHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row-height"));
  }

  #room() {
    return this.element.clientHeight - this.#options.heading.offsetHeight;
  }

  #rowsInSight() {
    return Math.ceil(this.#room() / this.#rowHeight);
  }

  /** @param {number} rows */
  #move(rows) {
    if (this.length > 0) this.#options.pick(clamp(this.cursor + rows, 0, this.length - 1));
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const target = /** @type {Element} */ (event.target);
    const isCopying = event.detail === 1 && !getSelection()?.isCollapsed;
    if (isCopying || target.closest("a, button")) return;
    const index = [...this.#drawn].find(([, row]) => row.contains(target))?.[0];
    if (index !== undefined) this.#options.pick(index, event);
  }

  #paint() {
    const top = Math.floor(this.element.scrollTop / this.#rowHeight);
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.length, top + this.#rowsInSight() + SPARE_ROWS);
    const wanted = Array.from({ length: Math.max(0, end - first) }, (_, at) => first + at);
    // A cursor that was not scrolled to waits at the lower edge, until its place comes in sight.
    const isDocked = this.cursor >= 0 && this.#revealed !== this.cursor;
    if (isDocked && this.cursor >= end) wanted.push(this.cursor);
    for (const [index, row] of this.#drawn) {
      if (wanted.includes(index)) continue;
      row.remove();
      this.#drawn.delete(index);
    }
    // From the end, so that each row goes before the next and the document keeps their order.
    /** @type {HTMLElement | null} */
    let next = null;
    for (const index of wanted.reverse()) {
      next = this.#drawn.get(index) ?? this.#rows.insertBefore(this.#draw(index), next);
    }
    const cursor = this.#drawn.get(this.cursor);
    if (cursor && isDocked) {
      const edge = this.element.scrollTop + this.#room() - this.#rowHeight;
      cursor.style.top = `${Math.min(this.cursor * this.#rowHeight, edge)}px`;
    }
    assign(this.element, { "aria-activedescendant": cursor?.id });
  }

  /** @param {number} index */
  #draw(index) {
    const row = this.#options.draw(index);
    assign(row, {
      id: `${this.#options.id}-${index}`,
      role: "row",
      "aria-rowindex": index + 2,
      "aria-selected": index === this.cursor,
    });
    row.style.top = `${index * this.#rowHeight}px`;
    this.#drawn.set(index, row);
    return row;
  }
}

/** @param {string} classes @param {import("./dom.js").Child[]} children */
export function cell(classes, ...children) {
  return h("div", { role: "gridcell", class: classes }, ...children);
}

/** Sets the widths of a grid's columns. A narrow window leaves the optional ones out. @param {HTMLElement} grid @param {Column[]} columns */
export function setWidths(grid, columns) {
  const widths = (/** @type {Column[]} */ shown) => shown.map(({ width }) => width).join(" ");
  const essential = columns.filter(({ classes }) => !classes?.includes("optional"));
  assign(grid, { "--all-columns": widths(columns), "--few-columns": widths(essential) });
}

/** @param {Column[]} columns */
export function headingRow(columns) {
  const cells = columns.map(({ title, classes, hint }) =>
    h("div", { role: "columnheader", class: classes, title: hint }, title),
  );
  return h("div", { class: "row heading", role: "row", "aria-rowindex": 1 }, ...cells);
}
