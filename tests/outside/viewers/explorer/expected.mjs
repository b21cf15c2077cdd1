// Comparing the page with symconv's other outputs.

import assert from "node:assert/strict";

import { choose, numberIn, rowsOf, symconv } from "./driver.mjs";

/** @typedef {import("./driver.mjs").Page} Page */

/**
 * @param {unknown[]} rows
 * @returns {string[]}
 */
function inAnyOrder(rows) {
  return rows.map((row) => JSON.stringify(row)).sort();
}

/**
 * The table and the total are those of `--to json`.
 * @param {Page} page
 * @param {string[]} args
 * @param {string} [event]
 */
export async function assertFunctions(page, args, event) {
  const json = JSON.parse(symconv(...args, "--to", "json"));
  const at = Math.max(0, json.events.findIndex(({ name }) => name === event));
  const costly = json.functions.filter((it) => it.self[at] !== 0 || it.inclusive[at] !== 0);
  assert.ok(costly.length > 0);
  const shown = (await rowsOf(page, "functions")).map(({ name, own, inclusive, calls }) => {
    return [name.text, numberIn(own), numberIn(inclusive), numberIn(calls), inclusive.text.startsWith("~")];
  });
  const expected = costly.map((it) => [it.name, it.self[at], it.inclusive[at], it.calls ?? 0, it.estimate ?? false]);
  assert.deepEqual(inAnyOrder(shown), inAnyOrder(expected));
  const total = await page.locator("#total > .figure").evaluate(({ textContent, title }) => ({ text: textContent, title }));
  assert.equal(numberIn(total), json.totals[at]);
}

/**
 * The callers and callees of some functions are the edges of `--to json`.
 * @param {Page} page
 * @param {string[]} args
 * @param {string[]} names
 * @param {string} [event]
 */
export async function assertRelatives(page, args, names, event) {
  const { events, functions, edges } = JSON.parse(symconv(...args, "--to", "json"));
  const at = Math.max(0, events.findIndex(({ name }) => name === event));
  for (const name of names) {
    await choose(page, name);
    for (const [id, near, far] of [["callers", "callee", "caller"], ["callees", "caller", "callee"]]) {
      const wanted = edges.filter((edge) => functions[edge[near]].name === name && edge.inclusive[at] !== 0);
      const expected = wanted.map((edge) => [functions[edge[far]].name, edge.inclusive[at], edge.calls ?? 0]);
      const shown = (await rowsOf(page, id)).map((row) => [row.name.text, numberIn(row.inclusive), numberIn(row.calls)]);
      assert.deepEqual(inAnyOrder(shown), inAnyOrder(expected), `${id} of ${name}`);
    }
  }
  await page.click("#close");
}

/**
 * The cost of each box, from `--to folded`.
 * @param {string[]} args
 * @param {boolean} isInverted
 * @returns {Map<string, number>}
 */
export function foldedBoxes(args, isInverted) {
  const boxes = new Map();
  for (const line of symconv(...args, "--to", "folded").trimEnd().split("\n")) {
    const frames = line.slice(0, line.lastIndexOf(" ")).split(";");
    if (isInverted) frames.reverse();
    frames.forEach((_, last) => {
      const stack = frames.slice(0, last + 1).join(";");
      boxes.set(stack, (boxes.get(stack) ?? 0) + Number(line.slice(line.lastIndexOf(" "))));
    });
  }
  return boxes;
}
