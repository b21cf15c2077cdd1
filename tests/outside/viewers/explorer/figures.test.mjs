// The page has the figures of the other outputs. Run in an empty folder by ../browser.rs.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { after, test } from "node:test";

import { boxesOf, choose, explore, launch, numberIn, rowsOf, symconv } from "./driver.mjs";
import { assertFunctions, assertRelatives, foldedBoxes } from "./expected.mjs";

const SAMPLES = `${process.env.PROJECT}/samples`;
const WORDFREQ = `${SAMPLES}/callgrind/callgrind.out.wordfreq`;

const THREADS = `#include <pthread.h>
static long odd(int n);
static long even(int n) { return n ? odd(n - 1) + 1 : 0; }
static long odd(int n) { return n ? even(n - 1) + 2 : 0; }
static long fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static void *work(void *depth) {
    long sum = fib((long)depth);
    sum += even(50 * (long)depth);
    return (void *)sum;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)15);
    work((void *)10);
    return pthread_join(thread, 0);
}
`;

const browser = await launch();
after(() => browser.close());

/**
 * `perf script` of two processes, one with two threads, for a second. Stacks recurse.
 * @returns {{ millisecond: number, text: string }[]}
 */
function perfSamples() {
  let seed = 7;
  const random = (/** @type {number} */ below) => (seed = (seed * 48271) % 2147483647) % below;
  return Array.from({ length: 1001 }, (_, millisecond) => {
    const thread = ["shop 10/10", "indexer 10/11", "backup 20/20"][random(3)];
    const names = millisecond < 500 ? ["load", "parse"] : ["parse", "sort", "save"];
    const stack = ["main", ...Array.from({ length: random(4) }, () => names[random(names.length)])];
    const frames = stack.reverse().map((name) => {
      const line = 1 + random(3);
      return `\t${name.charCodeAt(0)}${line} ${name}+0x${line} (/opt/shop)\n  ${name}.c:${line}\n`;
    });
    const time = (100 + millisecond / 1000).toFixed(6);
    return { millisecond, text: `${thread} ${time}: ${1000000 + random(999)} cpu-clock:\n${frames.join("")}\n` };
  });
}

test("a call graph has its own figures in each event and thread", async () => {
  writeFileSync("app.c", THREADS);
  execSync(`gcc -g -pthread app.c -o app && valgrind -q --tool=callgrind --cache-sim=yes --separate-threads=yes \
    --toggle-collect=work --callgrind-out-file=threads ./app`, { stdio: "ignore" });
  const files = ["threads-01", "threads-02"];
  await explore(browser, [...files, "--with-source"], async (page) => {
    await assertFunctions(page, files);
    await assertRelatives(page, files, ["work", "fib", "even"]);
    await page.selectOption("#thread", { index: 1 });
    await assertFunctions(page, [...files, "--thread", "2"]);
    await page.selectOption("#event", "Dw");
    await page.selectOption("#thread", { index: 2 });
    await assertFunctions(page, [...files, "--thread", "1"], "Dw");
    await assertRelatives(page, [...files, "--thread", "1"], ["work", "odd"], "Dw");

    await choose(page, "work");
    const listing = symconv(...files, "--thread", "1", "--event", "Dw", "--to", "source");
    const lines = (await rowsOf(page, "lines")).filter(({ line }) => ["7", "8"].includes(line.text));
    assert.equal(lines.length, 2);
    for (const { own, inclusive, line, source } of lines) {
      const row = listing.split("\n").find((it) => it.endsWith(source.text)).trim().split(/ +/);
      const [self, , calls] = row.map((text) => numberIn({ text, title: "" }));
      assert.deepEqual([numberIn(own), numberIn(inclusive), line.text], [self, self + calls, row[3]]);
    }

    // Each call of even runs inside the one before it, so the graph's sum is far above the total.
    await choose(page, "odd");
    const [nested] = await rowsOf(page, "callees");
    assert.match(nested.inclusive.text, /^~/);
    assert.ok(numberIn({ text: nested.inclusive.text, title: "" }) < numberIn(nested.inclusive) / 10);
  });
});

test("inferred boxes are as wide as in folded output, and hatched as in the SVG", async () => {
  const least = 500_000;
  await explore(browser, [WORDFREQ], async (page) => {
    await assertFunctions(page, [WORDFREQ]);
    await assertRelatives(page, [WORDFREQ], ["core::fmt::write"]);
    for (const isInverted of [false, true]) {
      await page.click(isInverted ? "#bottom-up" : "#top-down");
      const shown = await boxesOf(page, least);
      const expected = [...foldedBoxes([WORDFREQ], isInverted)].filter(([, cost]) => cost >= least);
      assert.deepEqual(new Map([...shown].map(([stack, { total }]) => [stack, total])), new Map(expected));

      const svg = symconv(WORDFREQ, "--to", "svg", ...(isInverted ? ["--inverted"] : []));
      const hatched = [...svg.matchAll(/<g class="uncertain".* data-at="\d+ \d+ (\d+)"/g)].map((box) => Number(box[1]));
      const inferred = [...shown.values()].filter(({ text }) => text.includes("never have happened"));
      assert.ok(inferred.length > 0);
      assert.deepEqual(inferred.map(({ total }) => total).sort(), hatched.filter((cost) => cost >= least).sort());
      assert.ok(inferred.every(({ text }) => text.includes("Total ~")));
    }
  });
});

test("samples add up by process, thread and time", async () => {
  const samples = perfSamples();
  const write = (/** @type {string} */ file, /** @type {typeof samples} */ some) => {
    writeFileSync(file, some.map(({ text }) => text).join(""));
    return [file];
  };
  const all = write("all.script", samples);
  await explore(browser, all, async (page) => {
    for (const isInverted of [true, false]) {
      await page.click(isInverted ? "#bottom-up" : "#top-down");
      const shown = [...(await boxesOf(page, 1e7))].map(([stack, { total }]) => [stack, total]);
      assert.deepEqual(new Map(shown), new Map([...foldedBoxes(all, isInverted)].filter(([, cost]) => cost >= 1e7)));
    }
    await page.click("#table");
    await assertFunctions(page, all);
    await assertRelatives(page, all, ["main", "parse"]);
    await page.selectOption("#process", "shop (pid 10)");
    await assertFunctions(page, [...all, "--process", "10"]);
    await page.selectOption("#thread", "indexer (thread 11)");
    await assertFunctions(page, [...all, "--thread", "11"]);

    const { x, y, width } = await page.locator("#strip").boundingBox();
    await page.mouse.move(x + 0.7 * width, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + 0.3 * width, y + 20, { steps: 3 });
    await page.mouse.up();
    assert.equal(await page.textContent("#range-text"), "0.296 – 0.704 s");
    const chosen = samples.filter((it) => it.millisecond >= 296 && it.millisecond < 704 && it.text.startsWith("indexer"));
    await assertFunctions(page, write("part.script", chosen));
    await assertRelatives(page, [...all, "--thread", "11", "--time", "0.296..0.704"], ["parse"]);

    await choose(page, "parse");
    const costOf = (/** @type {RegExp} */ pattern) => {
      return chosen.reduce((sum, { text }) => sum + (pattern.test(text) ? Number(text.split(" ")[3]) : 0), 0);
    };
    const lines = (await rowsOf(page, "lines")).slice(1);
    assert.deepEqual(
      lines.map(({ line, own, inclusive }) => [Number(line.text), numberIn(own), numberIn(inclusive)]),
      [1, 2, 3].map((line) => [line, costOf(RegExp(`clock:\n.*\n  parse.c:${line}`)), costOf(RegExp(`parse.c:${line}`))]),
    );
  });
});

test("a difference has both sides in every view", async () => {
  const args = [`${WORDFREQ}-btree`, "--base", WORDFREQ];
  const json = JSON.parse(symconv(...args, "--to", "json"));
  const sumOf = (side, name, member) => side.functions.reduce((sum, it) => sum + (it.name === name ? it[member][0] : 0), 0);
  const change = (name, member) => sumOf(json, name, member) - sumOf(json.base, name, member);
  await explore(browser, args, async (page) => {
    const rows = await rowsOf(page, "functions");
    const names = new Set([...json.functions, ...json.base.functions].map(({ name }) => name));
    assert.deepEqual(new Set(rows.map(({ name }) => name.text)), names);
    for (const name of names) {
      const shown = ["own", "own-before", "own-after", "inclusive"].map((column) => {
        return rows.reduce((sum, row) => sum + (row.name.text === name ? numberIn(row[column]) : 0), 0);
      });
      const sides = [sumOf(json.base, name, "self"), sumOf(json, name, "self")];
      assert.deepEqual(shown, [change(name, "self"), ...sides, change(name, "inclusive")], name);
    }

    await choose(page, "wordfreq::count");
    const [caller] = await rowsOf(page, "callers");
    assert.equal(caller.name.text, "wordfreq::main");
    assert.equal(numberIn(caller.inclusive), change("wordfreq::count", "inclusive"));
    const lines = await rowsOf(page, "lines");
    assert.equal(lines.reduce((sum, { own }) => sum + numberIn(own), 0), change("wordfreq::count", "self"));
  });

  writeFileSync("before.folded", "main;gone 30\nmain;kept 10\n");
  writeFileSync("after.folded", "main;kept 25\nmain;new 5\n");
  await explore(browser, ["after.folded", "--base", "before.folded"], async (page) => {
    const totals = async () => [...(await boxesOf(page))].map(([stack, { total }]) => `${stack} ${total}`);
    assert.deepEqual(await totals(), ["main -10", "main;gone -30", "main;kept 15", "main;new 5"]);
    await page.click("#bottom-up");
    assert.deepEqual(await totals(), ["gone -30", "gone;main -30", "kept 15", "kept;main 15", "new 5", "new;main 5"]);
  });
});

test("changes within sampling noise are marked as in top", async () => {
  const write = (/** @type {string} */ file, /** @type {Record<string, number>} */ counts) => {
    const sample = (/** @type {string} */ name) => `app 1/1 1.0: 1000 cycles:\n\t10 ${name} (/opt/app)\n\n`;
    writeFileSync(file, Object.entries(counts).map(([name, count]) => sample(name).repeat(count)).join(""));
  };
  write("before.script", { steady: 100, slower: 100 });
  write("after.script", { steady: 130, slower: 131 });
  const args = ["after.script", "--base", "before.script"];
  await explore(browser, args, async (page) => {
    const rows = await rowsOf(page, "functions");
    assert.deepEqual(rows.map(({ own }) => own.text), ["+31,000", "≈+30,000"]);
    const marked = symconv(...args).split("\n").filter((line) => line.includes("≈") && line.includes(" app"));
    assert.deepEqual(marked.map((line) => line.includes("steady")), [true]);
  });
});

test("Xdebug's stacks, filtered stacks and data have the figures of JSON", async () => {
  const fields = [`${SAMPLES}/data/lackey.txt.gz`, "--by", "data", "--symbols", `${SAMPLES}/data/fields`];
  for (const args of [[`${SAMPLES}/callgrind/cachegrind.out.xdebug.gz`], [WORDFREQ, "--focus", "report"], fields]) {
    await explore(browser, args, async (page) => {
      await assertFunctions(page, args, await page.inputValue("#event"));
      assert.equal(await page.isVisible("#inferred-key"), args.includes("--focus"));
      await page.click("#functions .body .row");
      assert.equal(await page.isVisible("#callers >> text=Member of"), args === fields);
      assert.equal(await page.textContent("#table"), args === fields ? "Fields" : "Functions");
    });
  }
});

test("costs that a browser rounds are marked, and negative or no costs are shown", async () => {
  writeFileSync("huge.folded", "main;big 9007199254740993\nmain;small 3\n");
  await explore(browser, ["huge.folded"], async (page) => {
    const rows = await rowsOf(page, "functions");
    assert.deepEqual(rows.map(({ own }) => own.text), ["~9.007199255e+15", "~3", "~0"]);
    assert.match(await page.textContent("#first-note"), /2\^53/);
  });
  writeFileSync("negative.folded", "main;up 5\nmain;down -5\nother -2\n");
  await explore(browser, ["negative.folded"], async (page) => {
    await assertFunctions(page, ["negative.folded"]);
    assert.deepEqual([...(await boxesOf(page)).keys()], ["main", "main;down", "main;up", "other"]);
  });
  await explore(browser, ["negative.folded", "--ignore", "."], async (page) => {
    assert.ok(await page.isVisible("#flame-empty"));
    assert.equal(await page.innerText("#functions"), "Nothing here has a cost.");
  });
});
