// Writing a page with symconv, opening it in Chromium, and reading it as a person would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

// Unlike `import`, this looks in NODE_PATH.
const { chromium } = createRequire(import.meta.url)("playwright-core");

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {Record<string, { text: string, title: string }>} Cells A row's cells, by their columns. */

/** @returns {Promise<import("playwright-core").Browser>} */
export function launch() {
  return chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
}

/**
 * @param {...string} args
 * @returns {string}
 */
export function symconv(...args) {
  return execFileSync(process.env.SYMCONV ?? "symconv", ["-q", ...args], { encoding: "utf8", maxBuffer: 1 << 28 });
}

let pagesWritten = 0;

/**
 * Uses the page of a conversion. It must raise no error and make no request.
 * @param {import("playwright-core").Browser} browser
 * @param {string[]} args
 * @param {(page: Page) => Promise<void>} use
 * @param {object} options For the browser's window.
 */
export async function explore(browser, args, use, options = {}) {
  const file = `page-${pagesWritten++}.html`;
  symconv(...args, "-o", file);
  const url = pathToFileURL(resolve(file)).href;
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true, ...options });
  page.setDefaultTimeout(15_000);
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  page.on("request", (request) => request.url().split("#")[0] !== url && complaints.push(request.url()));
  try {
    await page.goto(url);
    await page.waitForSelector("#explorer");
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/**
 * Scrolls through a table, and returns all its rows.
 * @param {Page} page
 * @param {string} id
 * @returns {Promise<Cells[]>}
 */
export function rowsOf(page, id) {
  return page.locator(`#${id}`).evaluate((grid) => {
    const rows = [];
    const start = grid.scrollTop;
    for (let top = 0; top === 0 || top < grid.scrollHeight; top += grid.clientHeight) {
      grid.scrollTop = top;
      grid.dispatchEvent(new Event("scroll"));
      for (const row of grid.querySelectorAll(".body .row")) {
        const cells = [...row.children].map((cell) => {
          const text = (cell.querySelector(".text") ?? cell).textContent;
          return [cell.classList[1], { text, title: cell.querySelector("[title]")?.title ?? "" }];
        });
        rows[Number(row.ariaRowIndex) - 2] = Object.fromEntries(cells);
      }
    }
    grid.scrollTop = start;
    grid.dispatchEvent(new Event("scroll"));
    return rows;
  });
}

/**
 * A cell's figure with every digit, which for a time or a size is in its tooltip.
 * @param {{ text: string, title: string } | undefined} cell
 * @returns {number}
 */
export function numberIn(cell) {
  return Number((cell?.title || cell?.text || "0").split(" ")[0].replace(/[,~]/g, ""));
}

/**
 * Searches for a function and clicks its row.
 * @param {Page} page
 * @param {string} name
 */
export async function choose(page, name) {
  await page.click("#table");
  await page.fill("#search", `^${name.replace(/[()[\]{}.*+?^$|\\]/g, "\\$&")}$`);
  await page.click("#functions .body .row");
  assert.equal(await page.textContent("#subject"), name);
  await page.fill("#search", "");
}

/**
 * Walks the flame graph with the arrow keys, and returns what is said of each stack.
 * @param {Page} page
 * @param {number} least Boxes with a smaller cost are passed over.
 * @returns {Promise<Map<string, { total: number, text: string }>>}
 */
export async function boxesOf(page, least = 0) {
  const walk = (/** @type {HTMLElement} */ flame, /** @type {number} */ least) => {
    const announcer = document.getElementById("announcer");
    const press = (/** @type {string} */ key) => {
      announcer.replaceChildren();
      flame.dispatchEvent(new KeyboardEvent("keydown", { key }));
      return announcer.hasChildNodes();
    };
    const boxes = [];
    const visit = (/** @type {string[]} */ outer) => {
      if (!press("ArrowDown")) return;
      do {
        const stack = [...outer, announcer.querySelector(".name").textContent];
        const figure = announcer.querySelector(".figure");
        const total = Number((figure.title || figure.textContent).split(" ")[0].replace(/[,~]/g, ""));
        if (Math.abs(total) < least) break;
        boxes.push([stack.join(";"), { total, text: announcer.textContent }]);
        visit(stack);
      } while (press("ArrowRight"));
      press("ArrowUp");
    };
    visit([]);
    return boxes;
  };
  return new Map(await page.locator("#flame").evaluate(walk, least));
}
