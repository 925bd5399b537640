// The pointer on the timeline's strips: which column it is over, and dragging over several.

import { clamp } from "../dom.js";

/** A shorter move is a click by an unsteady hand. */
const DRAG_PIXELS = 4;

/** The strip that an event is on, if any. @param {Event} [event] */
export function stripOf(event) {
  return event?.target instanceof Element ? event.target.closest(".strip") : null;
}

/** @param {Element} strip @param {MouseEvent} event @param {number} columns */
export function columnUnder(strip, { clientX }, columns) {
  const { left, width } = strip.getBoundingClientRect();
  return clamp(Math.floor(((clientX - left) / width) * columns), 0, columns - 1);
}

/**
 * Reports the first column of a drag and the one after its last.
 * @param {HTMLElement} element
 * @param {{columns(): number, show(start: number, end: number): void,
 *   finish(start: number, end: number): void, cancel(): void}} drag
 */
export function listenToDrags(element, { columns, show, finish, cancel }) {
  element.addEventListener("pointerdown", (down) => {
    // The ruler is as wide as every strip, and unlike a row it outlasts scrolling.
    const ruler = element.querySelector(".strip.ruler");
    if (!ruler || !stripOf(down) || down.button !== 0) return;
    const listening = new AbortController();
    /** @type {[number, number] | undefined} */
    let range;

    /** @param {PointerEvent} event */
    const move = (event) => {
      if (!range && Math.abs(event.clientX - down.clientX) < DRAG_PIXELS) return;
      element.setPointerCapture(event.pointerId);
      const ends = [down, event].map((it) => columnUnder(ruler, it, columns()));
      range = [Math.min(...ends), Math.max(...ends) + 1];
      show(...range);
    };
    /** @param {PointerEvent} event */
    const end = (event) => {
      listening.abort();
      if (range && event.type === "pointerup") finish(...range);
      else if (range) cancel();
    };
    addEventListener("pointermove", move, { signal: listening.signal });
    addEventListener("pointerup", end, { signal: listening.signal });
    addEventListener("pointercancel", end, { signal: listening.signal });
  });
}
