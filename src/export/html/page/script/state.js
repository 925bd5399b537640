// What is shown and selected. It lives in the URL's fragment, so Back and shared links work.

/** @import { State } from "./types.js" */

/** Browsers refuse changes of the URL that come as fast as a held key repeats. */
const SETTLE_MS = 300;

/** Its defaults tell each field's type: null stands for an index. @type {State} */
const START = {
  view: "summary",
  profile: null,
  thread: null,
  span: "",
  period: "",
  fn: null,
  path: "",
  zoom: "",
  root: null,
  up: false,
  line: null,
  instruction: null,
  search: "",
  sort: "",
  diffSort: "",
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
  #nudged = -Infinity;
  #mend;
  #show;
  #isHidden;
  /** How many times `go` has moved. */
  steps = 0;

  /**
   * @param {(state: State) => State} mend Drops what a link names but the report lacks.
   * @param {() => void} show
   * @param {(state: State) => boolean} isHidden Whether the search hides the selection.
   */
  constructor(mend, show, isHidden) {
    this.#isHidden = isHidden;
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
    this.#nudged = -Infinity;
    this.#record();
    const next = this.#after(changes);
    if (encode(next) !== encode(this.state)) {
      history.pushState(null, "", encode(next));
      this.steps++;
    }
    this.state = next;
    this.#show();
  }

  /** Goes to a selection, and gives up a search that would hide it. @param {Partial<State>} changes */
  follow(changes) {
    this.go(this.#revealing(changes));
  }

  /** A step, unless it follows one of its kind as fast as a held key repeats. @param {Partial<State>} changes */
  nudge(changes) {
    const isRepeat = performance.now() - this.#nudged < SETTLE_MS;
    if (isRepeat) this.adjust(changes);
    else this.go(changes);
    this.#nudged = performance.now();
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
    return encode(this.#after(this.#revealing(changes)));
  }

  /** @param {Partial<State>} changes */
  #revealing(changes) {
    return this.#isHidden(this.#after(changes)) ? { ...changes, search: "" } : changes;
  }

  /** @param {Partial<State>} changes */
  #after(changes) {
    return this.#mend({ ...this.state, ...changes });
  }

  #record() {
    clearTimeout(this.#timer);
    history.replaceState(null, "", encode(this.state));
  }
}
