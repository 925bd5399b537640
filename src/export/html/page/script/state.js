// What is shown and selected. It lives in the URL's fragment, so Back and shared links work.

/** @import { State } from "./types.js" */

/** Browsers refuse changes of the URL that come as fast as a held key repeats. */
const SETTLE_MS = 300;

/** Its defaults tell each field's type: null stands for an index. @type {State} */
const START = {
  view: "summary",
  profile: null,
  fn: null,
  path: "",
  zoom: "",
  root: null,
  up: false,
  line: null,
  instruction: null,
  search: "",
  sort: "",
};

/** Selects a function, and drops what was selected within the last one. @param {number | null} fn */
export function selecting(fn) {
  return { fn, path: "", zoom: "", root: null, line: null, instruction: null };
}

/** @param {State} state */
function encode(state) {
  const changed = Object.entries(state).filter(
    ([key, value]) => value !== START[/** @type {keyof State} */ (key)],
  );
  return `#${new URLSearchParams(changed.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {string} fragment @returns {State} */
function decode(fragment) {
  const given = new URLSearchParams(fragment.slice(1));
  const fields = Object.entries(START).map(([key, initial]) => {
    const text = given.get(key);
    if (text === null) return [key, initial];
    if (initial === null) return [key, /^\d+$/.test(text) ? Number(text) : null];
    return [key, initial === false ? text === "true" : text];
  });
  return Object.fromEntries(fields);
}

export class Store {
  #timer = 0;
  #mend;
  #show;

  /**
   * @param {(state: State) => State} mend Drops what a link names but the report lacks.
   * @param {() => void} show
   */
  constructor(mend, show) {
    this.#mend = mend;
    this.#show = show;
    this.state = mend(decode(location.hash));
    addEventListener("popstate", () => {
      clearTimeout(this.#timer);
      this.state = mend(decode(location.hash));
      show();
    });
  }

  /** A step that Back undoes. @param {Partial<State>} changes */
  go(changes) {
    this.#record();
    const next = this.#after(changes);
    if (encode(next) !== encode(this.state)) history.pushState(null, "", encode(next));
    this.state = next;
    this.#show();
  }

  /** A change too small for the history. @param {Partial<State>} changes */
  adjust(changes) {
    this.state = this.#after(changes);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#record(), SETTLE_MS);
    this.#show();
  }

  /** @param {Partial<State>} changes */
  href(changes) {
    return encode(this.#after(changes));
  }

  /** A search and an order belong to their view. @param {Partial<State>} changes */
  #after(changes) {
    const leaves = changes.view !== undefined && changes.view !== this.state.view;
    return this.#mend({ ...this.state, ...(leaves && { search: "", sort: "" }), ...changes });
  }

  #record() {
    clearTimeout(this.#timer);
    history.replaceState(null, "", encode(this.state));
  }
}
