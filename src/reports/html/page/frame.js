// What belongs to the window and not to the profile: the theme, the splitter and the help.

import { byId, clamp, part } from "./dom.js";

const THEME_KEY = "symconv-theme";

/**
 * Follows the system's theme until the user picks the other.
 * @param {() => void} redraw
 */
export function setUpTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const apply = (/** @type {string} */ theme) => {
    document.documentElement.dataset.theme = theme;
    redraw();
  };
  /** @type {Pick<Storage, "getItem" | "setItem" | "removeItem"> | undefined} */
  let storage;
  try {
    storage = localStorage;
  } catch {
    // The choice then lasts until the page is closed.
  }
  apply(storage?.getItem(THEME_KEY) ?? systemTheme());
  system.addEventListener("change", () => apply(storage?.getItem(THEME_KEY) ?? systemTheme()));
  part("theme").addEventListener("click", () => {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    apply(theme);
    if (theme === systemTheme()) storage?.removeItem(THEME_KEY);
    else storage?.setItem(THEME_KEY, theme);
  });
}

export function setUpSplitter() {
  const [splitter, panes] = [part("splitter"), part("panes")];
  const moveTo = (/** @type {number} */ y) => {
    const { bottom, height } = panes.getBoundingClientRect();
    panes.style.setProperty("--lower", `${100 * clamp((bottom - y) / height, 0.02, 0.9)}%`);
  };
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) moveTo(event.clientY);
  });
  splitter.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    moveTo(splitter.getBoundingClientRect().bottom + (event.key === "ArrowUp" ? -40 : 40));
  });
}

export function setUpHelp() {
  const help = byId("help", HTMLDialogElement);
  part("show-help").addEventListener("click", () => help.showModal());
  help.addEventListener("click", () => help.close());
}
