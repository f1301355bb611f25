import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { launchBrowser, settled, withPage } from "./browser.js";
import { generate, HOSTILE, momentsAt, pageOf, program, sample, writeTrace } from "./program.js";
import * as reader from "./reader.js";

const browser = await launchBrowser();
after(() => browser.close());

test("a long trace is thinned, says so, and shows only exact figures", async () => {
  const args = ["replay", generate("churn:live=3000", "400k"), "-s", "caching"];
  const { file, report } = pageOf([...args, "--at", 123457]);
  await withPage(browser, file, async (page) => {
    assert.match(await page.textContent("#caveats"), /timeline is thinned.*map is thinned/);
    await reader.assertMoment(page, reader.peakOf(report));
    await page.click("text=Event 123,457");
    await settled(page);
    await reader.assertMoment(page, report.explanation.at[0]);

    await reader.typeEvent(page, 333333);
    const near = await reader.pickedEvent(page);
    assert.ok(near <= 333333 && near > 333333 - 100);
    await reader.assertBreakdown(page, momentsAt(args, [near])[0]);
    assert.equal(await page.locator("#pins tr, #sites .site").count(), 0);
    await page.focus("#map");
    await reader.press(page, "ArrowRight");
    assert.ok((await reader.pickedEvent(page)) > near);
    await page.click("#nearest-whole");
    await settled(page);
    await reader.assertMoment(page, momentsAt(args, [await reader.pickedEvent(page)])[0]);
  });
});

test("a spike of one event is drawn as high in a thinned trace as in a short one", async () => {
  const topOf = async (pairs) => {
    const calm = (count) => Array(count).fill('{"op":"alloc","id":1,"size":8}\n{"op":"free","id":1}').join("\n");
    // Off the centre, which is the edge of a pixel.
    const trace = writeTrace("spike.jsonl", [
      calm(pairs + 40),
      { op: "alloc", id: 2, size: 2 ** 20 },
      { op: "free", id: 2 },
      calm(pairs - 9),
    ]);
    let top = null;
    await withPage(browser, pageOf(["replay", trace, "-s", "direct"]).file, async (page) => {
      await reader.typeEvent(page, pairs);
      top = await reader.topOfPart(page, "#timeline", "requested");
      assert.equal((await page.textContent("#caveats")).includes("timeline is thinned"), pairs > 1000);
    });
    return top;
  };
  const short = await topOf(10);
  assert.ok(short !== null && short < 50);
  assert.equal(await topOf(40001), short);
});

test("names, tags, frames and marks stay text", async () => {
  const name = `${HOSTILE.replaceAll("/", "")}.jsonl`;
  const trace = writeTrace(name, [
    { op: "mark", name: HOSTILE },
    { op: "alloc", id: "gap", size: 4096 },
    {
      op: "alloc",
      id: "</script>",
      size: 4096,
      tag: HOSTILE,
      stack: [HOSTILE, { filename: "a.py", line: 1, name: HOSTILE }],
    },
    { op: "alloc", id: 3, size: 2 ** 30, tag: HOSTILE },
  ]);
  for (const command of ["replay", "compare"]) {
    await withPage(browser, pageOf([command, trace, "-s", "best-fit", "--capacity", "1MiB"]).file, async (page) => {
      assert.equal(await page.title(), `${name} - allocsim`);
      assert.equal(await page.locator("script").count(), 2);
      for (const selector of ["#sites", "#busiest", "#text", "header, #run-answer"]) {
        assert.ok((await page.locator(selector).allTextContents()).join().includes(HOSTILE), selector);
      }
      assert.equal((await reader.timelineAt(page, 0.9))["last mark"], HOSTILE);
      await reader.hover(page, "#map", 0.9, 0.9);
      assert.equal(await page.textContent("#tooltip b"), "id </script>");
      assert.equal((await reader.definitions(page, "#tooltip")).tag, HOSTILE);
      assert.ok((await page.textContent("#tooltip .stack")).includes(HOSTILE));
      assert.equal(await page.locator("img").count(), 0);
    });
  }
});

test("an id beyond 2^53 is exact, and such a size says that it is rounded", async () => {
  const trace = writeTrace("huge.jsonl", [
    '{"op":"alloc","id":18446744073709551615,"size":9007199254740993}',
    '{"op":"alloc","id":1,"size":3}',
    '{"op":"free","id":18446744073709551615}',
    '{"op":"alloc","id":2,"size":18446744073709551615}',
  ]);
  await withPage(browser, pageOf(["replay", trace, "-s", "best-fit", "--capacity", 2 ** 55]).file, async (page) => {
    assert.match(await page.textContent("#caveats"), /beyond 8 PiB/);
    await reader.hover(page, "#map", 0.4, 0.5);
    assert.equal(await page.textContent("#tooltip b"), "id 18446744073709551615");
    assert.match((await reader.definitions(page, "#tooltip")).size, /^8\.00 PiB \(rounded/);
    await reader.typeEvent(page, 2);
    assert.equal((await reader.shownBreakdown(page)).requested, 3);
    assert.equal(await page.getAttribute("[data-figure=stranded] data", "value"), null);
  });
});

test("a trace in which nothing is ever granted still draws", async () => {
  for (const event of [
    { op: "mark", name: "alone" },
    { op: "alloc", id: 1, size: 0 },
  ]) {
    const { file, report } = pageOf(["compare", writeTrace("empty.jsonl", [event])]);
    await withPage(browser, file, async (page) => {
      await reader.assertFigures(page, report.results[0]);
      await page.focus("#map");
      await reader.press(page, "+", "ArrowUp", "End", "Home", "w");
      assert.equal((await reader.timelineAt(page, 0.9)).requested, 0);
      assert.doesNotMatch(await page.innerText("body"), /NaN|undefined|Infinity/);
    });
  }
});

const standIn = path.join(path.dirname(program), "stand_ins/cuda");
const skip = !existsSync(path.join(standIn, "libcuda.so.1")) && "skipped, because the CUDA stand-in is not built";

test("a driver's pool, on the stand-in, shows no figure that the driver does not tell", { skip }, async () => {
  const args = ["compare", sample("two_queues.jsonl"), "-s", "driver-pool", "--backend", "cuda", "--touch"];
  const { file, report } = pageOf(args, { LD_LIBRARY_PATH: standIn });
  await withPage(browser, file, async (page) => {
    await reader.assertFigures(page, report.results[0]);
    assert.equal((await reader.definitions(page, "#figures"))["corrupted blocks"], "0");
    await reader.typeEvent(page, 4);
    assert.deepEqual(await reader.shownBreakdown(page), { requested: 2 ** 20, pending: 4 * 2 ** 20 });
    const hovered = await reader.timelineAt(page, 0.5);
    assert.ok("requested" in hovered && !("footprint" in hovered) && !("stranded" in hovered));
    assert.equal(await page.locator("#ranking .meter i").count(), 1);
    assert.equal(await page.locator("#pins tr").count(), 0);
  });
});
