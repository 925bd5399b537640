// The bar that names the selection, from the profile down to the instruction, and offers the next step.

import { button, fill, h } from "./dom.js";
import { partName } from "./narrowing.js";
import { link } from "./parts.js";

/** @param {import("./report.js").Report} report @param {import("./state.js").Store} store */
export function trail(report, store) {
  const element = h("nav", { class: "trail", "aria-label": "Selection" });

  /** @param {import("./types.js").View} view */
  function update(view) {
    const { fn, line, instruction } = store.state;
    const listing = report.data.code.listings[fn ?? -1];
    const place = report.place(listing?.lines[line ?? -1]?.place ?? null);
    const address = listing?.instructions[instruction ?? -1]?.address;
    const part = partName(report, store.state);
    const steps = [
      part && link(store, { view: "timeline" }, "clip", part),
      fn === null
        ? h("span", "faint", "No function selected")
        : link(store, { view: "functions" }, "", report.label(fn)),
      place && link(store, { view: "code", instruction: null }, "name", place),
      address && link(store, { view: "code" }, "name", address),
    ];
    const onward = view.onward(store.state);
    fill(
      element,
      h("ol", {}, ...steps.map((step) => step && h("li", {}, step))),
      onward &&
        button(`${onward.label} →`, () => store.follow(onward.to), {
          class: "onward",
          title: "Enter",
        }),
    );
  }
  return { element, update };
}
