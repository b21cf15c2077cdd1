// The keys that work anywhere on the page. The help in `page.html` lists them.

import { byId, part } from "./dom.js";

/** @import { Router } from "./state.js" */

/**
 * Takes back one thing: the search, the chosen function, the zoom, or else the range of time.
 * @param {Router} router
 */
function stepOut({ state, navigate }) {
  const member = /** @type {const} */ (["search", "function", "zoom", "slots"]).find((key) => state[key] !== "");
  if (member) navigate({ [member]: "" });
}

/**
 * @param {string} id A switch.
 * @param {number} step
 */
function turnSwitch(id, step) {
  const select = byId(id, HTMLSelectElement);
  select.selectedIndex = (select.selectedIndex + step + select.length) % select.length;
  select.dispatchEvent(new Event("change"));
}

/**
 * @param {Router} router
 * @param {() => HTMLElement} mainView The flame graph or the table, whichever is on top.
 */
export function setUpKeys(router, mainView) {
  const search = byId("search", HTMLInputElement);
  const openView = (/** @type {string} */ view) => {
    part(view).click();
    mainView().focus();
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    1: () => openView("top-down"),
    2: () => openView("bottom-up"),
    3: () => openView("table"),
    e: () => turnSwitch("event", 1),
    E: () => turnSwitch("event", -1),
    p: () => turnSwitch("process", 1),
    P: () => turnSwitch("process", -1),
    t: () => turnSwitch("thread", 1),
    T: () => turnSwitch("thread", -1),
    d: () => part("theme").click(),
    "?": () => part("show-help").click(),
    "/": () => search.select(),
    Escape: () => {
      stepOut(router);
      if (document.activeElement === search || !document.activeElement?.checkVisibility()) mainView().focus();
    },
  };
  addEventListener("keydown", (event) => {
    if (byId("help", HTMLDialogElement).open) return;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    // The browser's own search cannot see a canvas, or rows that are out of sight.
    const key = event.key === "f" && (event.ctrlKey || event.metaKey) ? "/" : event.key;
    if (hasModifier && key === event.key) return;
    if (event.target === search && (key === "Enter" || key === "ArrowDown")) {
      event.preventDefault();
      return (part("functions").hidden ? mainView() : part("functions")).focus();
    }
    const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
    if ((isTyping && !hasModifier && key !== "Escape") || !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    if (key === "/") search.focus();
    actions[key]();
  });
}
