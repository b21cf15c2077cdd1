// The page answers the pointer and the keys. Run in an empty folder by ../browser.rs.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { boxesOf, choose, explore, launch, rowsOf } from "./driver.mjs";
import { assertFunctions, assertRelatives } from "./expected.mjs";

/** @typedef {import("./driver.mjs").Page} Page */

const browser = await launch();
after(() => browser.close());
writeFileSync("small.folded", "main;load;read 50\nmain;load 10\nmain;save;write 25\nmain;read 15\n");

/**
 * Points at a box of the flame graph, and returns its tooltip.
 * @param {Page} page
 * @param {number} row
 * @param {number} share How far to the right.
 * @returns {Promise<string>}
 */
async function pointAt(page, row, share) {
  const { x, y, width } = await page.locator("#canvas").boundingBox();
  await page.mouse.move(x + share * width, y + 20 * row + 10);
  return (await page.innerText("#tooltip")).replace(/\s+/g, " ");
}

/**
 * @param {Page} page
 * @param {string} id
 * @returns {Promise<string>}
 */
async function namesIn(page, id) {
  return (await rowsOf(page, id)).map(({ name }) => name.text).join(" ");
}

test("a click zooms and chooses, and the address holds the view", async () => {
  await explore(browser, ["small.folded"], async (page) => {
    assert.equal(await pointAt(page, 2, 0.3), "load Total 60 60.00% Self 10 10.00%");
    assert.equal(await pointAt(page, 2, 0.7), "save Total 25 25.00%");
    await page.mouse.down();
    await page.mouse.up();
    assert.equal(await pointAt(page, 3, 0.1), "write Total 25 25.00% Self 25 25.00%");
    assert.deepEqual([await namesIn(page, "callers"), await namesIn(page, "callees")], ["main", "write"]);
    assert.equal(await page.innerText("#place"), "no lines recorded");
    await page.click("#callers .body .row");
    assert.equal(await namesIn(page, "callees"), "load save read");

    await page.reload();
    await page.waitForSelector("#subject:text-is('main')");
    assert.match(await pointAt(page, 2, 0.1), /^save/);
    await page.goBack();
    await page.waitForSelector("#subject:text-is('save')");
    await page.goBack();
    await page.waitForSelector("#functions");
    assert.match(await pointAt(page, 2, 0.1), /^load/);

    await page.goto(`${page.url().split("#")[0]}#view=x&event=y&thread=z&slots=9-1&function=w&zoom=zz.!&sort=-`);
    await assertFunctions(page, ["small.folded"]);
  });
});

test("the table sorts, and a search counts each stack once", async () => {
  await explore(browser, ["small.folded"], async (page) => {
    assert.equal(await namesIn(page, "functions"), "read write load main save");
    await page.click("#functions .head >> text=Inclusive");
    assert.equal(await namesIn(page, "functions"), "main read load save write");
    await page.click("#functions .head >> text=Function");
    await page.click("#functions .head >> text=Function");
    assert.equal(await namesIn(page, "functions"), "write save read main load");
    await page.keyboard.type("/^(load|read)");
    assert.equal(await page.textContent("#matched"), "2 functions, 75.00%");
    assert.equal(await namesIn(page, "functions"), "read load");
    await page.goBack();
    await page.waitForSelector("#matched:empty", { state: "attached" });
  });
});

test("keys reach every view", async () => {
  await explore(browser, ["small.folded"], async (page) => {
    const press = async (/** @type {string} */ keys) => {
      for (const key of keys.split(" ")) await page.keyboard.press(key);
      // `page.url()` may lag behind the page.
      return decodeURIComponent(await page.evaluate(() => location.hash)).replace(/zoom=[\w.]+/, "zoom");
    };
    assert.equal(await press("ArrowDown ArrowDown ArrowRight"), "#function=save");
    assert.equal(await press("Enter"), "#function=save&zoom");
    assert.equal(await press("Escape"), "#zoom");
    assert.equal(await press("Escape 2 ArrowDown"), "#view=bottom-up&function=read");
    assert.equal(await press("3 ArrowDown Enter"), "#view=table&function=write");
    assert.equal(await press("Escape 1 / l o Enter Enter"), "#view=top-down&function=load&search=lo");
    assert.equal(await press("Enter Escape"), "#view=top-down&function=main");
    await press("?");
    assert.ok(await page.isVisible("#help"));
    assert.equal(await press("Escape"), "#view=top-down&function=main");
  });
});

test("it follows the system's theme, and fits a narrow window", async () => {
  const options = { viewport: { width: 360, height: 640 }, colorScheme: "dark" };
  const use = async (/** @type {Page} */ page) => {
    const isDark = () => page.evaluate(() => parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128);
    assert.equal(await isDark(), true);
    await page.keyboard.press("d");
    assert.equal(await isDark(), false);
    const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
    assert.equal(await overflows(), false);
    assert.ok((await page.locator("#functions .body .name").first().boundingBox()).width > 140);
    await page.click("#functions .body .row");
    assert.equal(await overflows(), false);
  };
  await explore(browser, [`${process.env.PROJECT}/samples/callgrind/cachegrind.out.xdebug.gz`], use, options);
});

test("names, paths, titles and source stay text", async () => {
  const markup = "</script><img src=x onerror='injected=1'><!--";
  const names = [markup, "__proto__", "all", "a&b=c#d%20 \"e\" 'f'", "operator()(int) const", "名前😀"];
  const source = `int x; /* ${markup} */`;
  writeFileSync("<b>.c", `${source}\n`);
  const calls = names.map((name) => `cfn=${name}\ncalls=1 1\n1 5\n`).join("");
  const costs = names.map((name) => `fn=${name}\n1 5\n`).join("");
  writeFileSync("hostile.callgrind", `cmd: </title>${markup}\nevents: <i>\nfl=<b>.c\nfn=main\n${calls}${costs}`);
  const args = ["hostile.callgrind", "--raw"];
  await explore(browser, [...args, "--with-source"], async (page) => {
    assert.equal(await page.title(), `</title>${markup}`);
    assert.deepEqual(new Set((await boxesOf(page)).keys()), new Set(["main", ...names.map((name) => `main;${name}`)]));
    await page.click("#table");
    await assertFunctions(page, args);
    await assertRelatives(page, args, ["main", ...names]);
    await choose(page, names[3]);
    await page.reload();
    assert.equal(await page.locator("#subject:not(:empty)").textContent(), names[3]);
    assert.deepEqual((await rowsOf(page, "lines")).map((row) => row.source.text), ["<b>.c", source]);
    assert.equal(await page.isVisible("#source-hint"), false);
    assert.deepEqual(await page.evaluate(() => [document.querySelector("img, b"), "injected" in window]), [null, false]);
  });
  await explore(browser, args, async (page) => {
    await choose(page, markup);
    assert.deepEqual((await rowsOf(page, "lines")).map((row) => row.source.text), ["<b>.c", ""]);
    assert.match(await page.innerText("#source-hint"), /--with-source/);
  });
});
