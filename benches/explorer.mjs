// usage: NODE_PATH=$(npm root -g) node benches/explorer.mjs PAGE.html
// Prints how long Chromium takes to draw a page and to answer clicks, as a row of a Markdown table.

import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";

import { launch } from "../tests/outside/viewers/explorer/driver.mjs";

const RUNS = 5;
/** Milliseconds before each click, about the least that a person takes. */
const PAUSE = 300;

/** Runs in the page. Notes when the first frame after the opening, and after each click, is done. */
function watch() {
  const afterFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  globalThis.drawn = new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (document.getElementById("explorer")?.hidden !== false) return;
      observer.disconnect();
      done(afterFrame());
    });
    observer.observe(document, { subtree: true, attributeFilter: ["hidden"] });
  });
  const time = ({ timeStamp }) => (globalThis.answered = afterFrame().then((end) => end - timeStamp));
  for (const type of ["click", "change", "keydown"]) addEventListener(type, time, true);
}

/** @type {Record<string, (page: import("playwright-core").Page) => Promise<unknown>>} */
const CLICKS = {
  "a row": (page) => page.click("#functions .body .row"),
  "a caller": (page) => page.click("#callers .body .row"),
  "a box": (page) => page.click("#flame", { position: { x: 30, y: 90 } }),
  "bottom up": (page) => page.click("#bottom-up"),
  "a leaf": (page) => page.click("#flame", { position: { x: 5, y: 30 } }),
  "the table": (page) => page.click("#table"),
  "a heading": (page) => page.click("#functions .head .name button"),
  "top down": (page) => page.click("#top-down"),
  "a range": async (page) => (await page.isVisible("#strip")) && page.press("#strip", "ArrowRight"),
  "a thread": (page) => page.press("#flame", "t"),
  "an event": (page) => page.press("#flame", "e"),
};

/**
 * @param {number[]} times
 * @returns {number}
 */
function median(times) {
  return Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);
}

const file = resolve(process.argv[2]);
const browser = await launch();
const openings = [];
const answers = new Map(Object.keys(CLICKS).map((name) => [name, []]));
for (let run = 0; run < RUNS; run++) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watch);
  await page.goto(pathToFileURL(file).href);
  openings.push(await page.evaluate(() => globalThis.drawn));
  for (const [name, click] of Object.entries(CLICKS)) {
    await page.waitForTimeout(PAUSE);
    await page.evaluate(() => (globalThis.answered = 0));
    await click(page);
    answers.get(name).push(await page.evaluate(() => globalThis.answered));
  }
  await page.close();
}
await browser.close();

const clicks = [...answers].map(([name, times]) => ({ name, time: median(times) })).sort((a, b) => b.time - a.time);
const slowest = clicks.slice(0, 3).map(({ name, time }) => `${time} ms (${name})`);
const size = (statSync(file).size / 1e6).toFixed(2);
console.log(`| ${basename(file)} | ${size} MB | ${median(openings)} ms | ${slowest.join(", ")} |`);
