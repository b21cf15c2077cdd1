// What the page shows, kept in the URL's fragment so that Back and links work.

/**
 * Each member is empty unless the user has chosen something.
 * @typedef {object} State
 * @property {string} view `top-down`, `bottom-up` or `table`.
 * @property {string} event
 * @property {string} process
 * @property {string} thread
 * @property {string} slots The first slot of time and the one after the last, as `3-17`.
 * @property {string} function
 * @property {string} zoom The functions on the way to a box, as `1.a.2f` in base 36.
 * @property {string} search
 * @property {string} sort A column of the table. After a `-`, its order is reversed.
 */

/**
 * Changes the state. A run of changes with one `gesture`, such as typing, is one step for Back.
 * @typedef {(change: Partial<State>, gesture?: string) => void} Navigate
 */

/** @returns {State} */
function stateInUrl() {
  const members = new URLSearchParams(location.hash.slice(1));
  const get = (/** @type {keyof State} */ key) => members.get(key) ?? "";
  return {
    view: get("view"),
    event: get("event"),
    process: get("process"),
    thread: get("thread"),
    slots: get("slots"),
    function: get("function"),
    zoom: get("zoom"),
    search: get("search"),
    sort: get("sort"),
  };
}

/**
 * @param {State} state
 * @returns {string}
 */
function fragmentOf(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== ""))}`;
}

export class Router {
  state = stateInUrl();
  /** @type {string | undefined} */
  #gesture;
  #show;

  /** @param {() => void} show Called after each change. */
  constructor(show) {
    this.#show = show;
    addEventListener("hashchange", () => {
      this.state = stateInUrl();
      this.#gesture = undefined;
      show();
    });
  }

  /** @type {Navigate} */
  navigate = (change, gesture) => {
    const next = { ...this.state, ...change };
    if (fragmentOf(next) === fragmentOf(this.state)) return;
    const continues = gesture !== undefined && gesture === this.#gesture;
    this.state = next;
    this.#gesture = gesture;
    try {
      history[continues ? "replaceState" : "pushState"](null, "", fragmentOf(next));
    } catch {
      // A sandboxed frame has no history of its own, and the page works without.
    }
    this.#show();
  };
}
