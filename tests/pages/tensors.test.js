// What a page says in the program's terms: categories, stacks and ranks; and the keys that explore it.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { launchBrowser, settled, withPage } from "./browser.js";
import { generate, HOSTILE, momentsAt, pageOf, root, run, sample, scratch, writeTrace } from "./program.js";
import * as reader from "./reader.js";

const browser = await launchBrowser();
after(() => browser.close());

const H200 = ["replay", sample("h200_train.pickle.zst")];
const h200 = pageOf(H200);
const flameBytes = (page, selector) =>
  page.$$eval(selector, (frames) => frames.map((frame) => Number(frame.dataset.bytes)));

test("the timeline shows the categories of any event as --at does", async () => {
  await withPage(browser, h200.file, async (page) => {
    for (const across of [0.12, 0.4, 0.77]) {
      const hovered = await reader.timelineAt(page, across);
      const [{ categories, footprint, requested }] = momentsAt(H200, [hovered.event]);
      for (const [name, bytes] of Object.entries(categories)) {
        assert.equal(hovered[name === "optimizer" ? "optimizer state" : name], bytes, name);
      }
      assert.equal(hovered["not requested"], footprint - requested);
    }
    assert.ok(
      (await reader.topOfPart(page, "#timeline", "category-activations")) <
        (await reader.topOfPart(page, "#timeline", "category-parameters")),
    );
    assert.equal(await page.locator("#advice li").count(), h200.report.explanation.advice.length);
    assert.match(await page.textContent("#leak"), /steady over 8 steps/);
  });
});

test("the flame graph splits any moment by its stacks, and widens a frame", async () => {
  await withPage(browser, h200.file, async (page) => {
    for (const moment of momentsAt(H200, [700, 2265])) {
      await reader.typeEvent(page, moment.event);
      const bytes = await flameBytes(page, "#flame button");
      assert.equal(bytes[0], moment.requested);
      for (const site of moment.sites.filter((one) => one.bytes > moment.requested / 100)) {
        assert.ok(bytes.includes(site.bytes), site.site);
      }
    }
    const backward = page.locator("#flame button", { hasText: "the backward pass" });
    const [part, whole] = [await backward.boundingBox(), await page.locator("#flame").boundingBox()];
    assert.ok(Math.abs(part.width / whole.width - (352 * 2 ** 20) / h200.report.peak_requested) < 0.005);
    await backward.click();
    assert.equal((await flameBytes(page, "#flame button"))[0], 352 * 2 ** 20);
    await page.click("#flame-all");
    assert.equal((await flameBytes(page, "#flame button"))[0], h200.report.peak_requested);
  });
});

test("a block can be pinned, by the mouse or the keys, and its whole stack copied as text", async () => {
  const stack = Array.from({ length: 30 }, (_, at) => (at === 1 ? `${HOSTILE}.py:1` : `model.py:${at} (layer)`));
  const trace = writeTrace("pinned.jsonl", [
    { op: "alloc", id: "low", size: 4096, stack },
    { op: "alloc", id: "high", size: 4096, tag: "second" },
    { op: "mark", name: "end" },
  ]);
  const use = async (page) => {
    await page.mouse.click(...(await reader.spot(page, "#map", 0.8, 0.25)));
    await page.mouse.move(0, 0);
    await settled(page);
    assert.match(await page.textContent("#pinned"), /id low/);
    await page.click("text=Copy stack");
    await page.waitForSelector("text=Copied.");
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), stack.join("\n"));
    await page.click("#ranking >> text=lds");
    await settled(page);
    assert.match(await page.textContent("#pinned"), /id low/);
    await page.focus("#map");
    await reader.press(page, "ArrowDown", "Enter");
    assert.match(await page.textContent("#pinned"), /id high/);
    await page.click("text=Unpin");
    await settled(page);
    assert.ok(await page.isHidden("#pinned"));
  };
  await withPage(browser, pageOf(["compare", trace, "-s", "best-fit", "-s", "lds"]).file, use, {
    permissions: ["clipboard-read", "clipboard-write"],
  });
});

test("the keys stay inside a zoom", async () => {
  await withPage(browser, h200.file, async (page) => {
    await page.focus("#map");
    await reader.press(page, "+", "+", "+", "a", "a", "a", "a", "a", "a");
    const range = await reader.shownRange(page);
    assert.ok((await reader.pickedEvent(page)) > range[1]);
    const axis = () =>
      page.$eval("#map", (canvas) => {
        const copy = new OffscreenCanvas(60, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        return copy.getImageData(0, 0, 60, canvas.height).data.join();
      });
    const addresses = await axis();
    for (const key of [
      "ArrowLeft",
      "End",
      "ArrowRight",
      "Home",
      "ArrowLeft",
      "Shift+ArrowLeft",
      ...Array(40).fill("ArrowUp"),
    ]) {
      await reader.press(page, key);
      const event = await reader.pickedEvent(page);
      assert.ok(event >= range[0] && event <= range[1], `${key} went to ${event}`);
      assert.deepEqual(await reader.shownRange(page), range);
    }
    assert.equal(await axis(), addresses);
  });
});

test("on a thinned page the keys step back through the same moments as forward", async () => {
  await withPage(browser, pageOf(["replay", generate("churn", 400000)]).file, async (page) => {
    assert.match(await page.textContent("#caveats"), /timeline is thinned/);
    await reader.typeEvent(page, 199950);
    await page.focus("#timeline");
    const walk = async (key) => {
      const events = [await reader.pickedEvent(page)];
      while (events.length < 12) {
        await reader.press(page, key);
        events.push(await reader.pickedEvent(page));
      }
      return events;
    };
    const forward = await walk("ArrowRight");
    assert.equal(new Set(forward).size, 12);
    assert.deepEqual(await walk("ArrowLeft"), forward.reverse());
  });
});

test("the page of many ranks lists them as the JSON does, and explains the worst", async () => {
  mkdirSync(scratch("private-job"));
  for (const name of ["default", "oom", "max_split", "expandable"]) {
    copyFileSync(path.join(root, `tests/data/h200/${name}.pickle.zst`), scratch("private-job", `${name}.pickle.zst`));
  }
  writeFileSync(scratch("private-job", "<b>lost.pickle"), "");
  const { status, stdout } = run(["replay", scratch("private-job"), "--json", "--html", scratch("ranks.html")]);
  const report = JSON.parse(stdout);
  assert.equal(status, 2);
  assert.ok(!readFileSync(scratch("ranks.html"), "utf8").includes("private-job"));
  await withPage(browser, scratch("ranks.html"), async (page) => {
    assert.match(await page.textContent("h1.bad"), /^1 of 4 ranks fails. The worst is oom.pickle.zst/);
    assert.deepEqual(
      await reader.bytesIn(page, "#rank-rows"),
      report.ranks.flatMap((rank) => [rank.peak_footprint, rank.lower_bound]),
    );
    assert.match(await page.textContent("#rank-rows"), /<b>lost.pickle\s*unreadable/);
    const { categories, sites } = report.against_median;
    assert.deepEqual(
      await reader.bytesIn(page, "#gaps"),
      [...categories, ...sites].flatMap(({ worst, median }) => [worst, median]),
    );
    await reader.assertFigures(page, report);
  });
});
