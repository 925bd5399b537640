// What keys and clicks mean in every view, wherever the focus happens to be.

import { isChord } from "./dom.js";

/** @import { View } from "./types.js" */

const MOVES = /^(Arrow(Up|Down|Left|Right)|Page(Up|Down)|Home|End)$/;

/**
 * @param {() => View} view The one on show.
 * @param {() => Record<string, () => void>} shortcuts
 */
export function listenToKeys(view, shortcuts) {
  addEventListener("keydown", (event) => {
    const { key, shiftKey } = event;
    const target = /** @type {Element} */ (event.target);
    if (event.defaultPrevented || isChord(event) || target.closest("dialog")) return;
    if (target.matches("input") && key !== "Escape") return;
    if (target.matches("select") && (MOVES.test(key) || key === " ")) return;
    if (target.matches("a, button") && (key === "Enter" || key === " ")) return;

    const { focus } = view();
    const keys = shortcuts();
    if (Object.hasOwn(keys, key)) {
      event.preventDefault();
      keys[key]();
    } else if (MOVES.test(key) && !target.closest(".grid") && target !== focus) {
      focus.focus({ preventScroll: true });
      const again = new KeyboardEvent("keydown", { key, shiftKey, cancelable: true });
      if (!focus.dispatchEvent(again)) event.preventDefault();
    }
  });
}

/** A control that the pointer has used hands the keyboard back. @param {() => View} view */
export function returnFocus(view) {
  let isPointing = false;
  addEventListener("pointerdown", () => (isPointing = true), true);
  addEventListener("keydown", () => (isPointing = false), true);
  /** @param {string} controls */
  const after = (controls) => (/** @type {Event} */ event) => {
    const isUsed = isPointing && /** @type {Element} */ (event.target).closest(controls);
    if (isUsed && !document.querySelector("dialog[open]"))
      view().focus.focus({ preventScroll: true });
  };
  addEventListener("click", after("a, button"));
  addEventListener("change", after("select"));
}

/**
 * A double click is one step: onward from what its first click selected, or the one that its first
 * click took. The browser cannot tell, since that click has changed what is under the pointer.
 * @param {import("./state.js").Store} store @param {() => void} onward
 */
export function listenToDoubleClicks(store, onward) {
  let [hasSelected, steps] = [false, 0];
  const isRepeat = (/** @type {MouseEvent} */ event) =>
    event.detail > 1 && (hasSelected || store.steps !== steps);

  addEventListener("mousedown", (event) => {
    if (isRepeat(event)) event.preventDefault();
    if (event.detail !== 1) return;
    const target = /** @type {Element} */ (event.target);
    hasSelected = !!target.closest(".rows, .frame") && !target.closest("a, .branch, .remainder");
    steps = store.steps;
  });
  /** @param {MouseEvent} event */
  const click = (event) => {
    if (!isRepeat(event)) return;
    event.preventDefault();
    event.stopPropagation();
    if (hasSelected && event.detail === 2) onward();
  };
  addEventListener("click", click, true);
}
