import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { launchBrowser, settled, withPage } from "./browser.js";
import { momentsAt, pageOf, root, sample } from "./program.js";
import * as reader from "./reader.js";

const browser = await launchBrowser();
after(() => browser.close());

test("a comparison ranks as its JSON does, on one scale, and each row can be explored", async () => {
  const trace = sample("gpt_small.kineto.json.gz");
  const { file, report } = pageOf(["compare", trace]);
  const footprints = report.results.map((result) => result.peak_footprint);
  const largest = Math.max(...footprints);
  await withPage(browser, file, async (page) => {
    assert.match(await page.textContent("h1"), /^Best: /);
    assert.deepEqual(await reader.bytesIn(page, "#ranking"), footprints);
    assert.ok((await page.locator("#ranking .beyond").count()) > 0);
    await page.check("#fit-all");
    await settled(page);
    assert.equal(await page.locator("#ranking .beyond").count(), 0);
    const bars = await page.$$eval("#ranking .meter", (meters) =>
      meters.map(
        (meter) =>
          [...meter.children].reduce((sum, part) => sum + part.getBoundingClientRect().width, 0) / meter.clientWidth,
      ),
    );
    bars.forEach((share, at) => assert.ok(Math.abs(share / Math.max(...bars) - footprints[at] / largest) < 0.01));

    const tops = [];
    for (const [at, result] of report.results.entries()) {
      tops.push(await reader.topOfPart(page, `#multiples button:nth-child(${at + 1}) canvas`, "requested"));
      await page.locator("#ranking button").nth(at).press("Enter");
      await settled(page);
      await reader.assertFigures(page, result);
      await page.click("#moment-choices >> text=Peak");
      await settled(page);
      await reader.assertBreakdown(page, reader.peakOf(result));
      await reader.typeEvent(page, 1500);
      await reader.assertMoment(page, momentsAt(["replay", trace, "-s", result.strategy], [1500])[0]);
    }
    // All serve the same requests, which on one scale reach the same height.
    assert.notEqual(tops[0], null);
    assert.equal(new Set(tops).size, 1);

    await page.click("#zoom button >> nth=0");
    await page.click("#multiples button >> nth=0");
    await settled(page);
    const [first, last] = await reader.shownRange(page);
    assert.ok(last - first < 0.6 * report.results[0].trace.events);
    await page.selectOption("#timeline-by", "part");
    const hovered = await reader.timelineAt(page, 0.5);
    const [expected] = momentsAt(["replay", trace, "-s", report.results[0].strategy], [hovered.event]);
    assert.equal(hovered.stranded, expected.stranded);
  });
});

test("a snapshot's comparison opens the settings that it recommends, and else the recording", async () => {
  const snapshot = (name) => path.join(root, "tests/data/h200", `${name}.pickle.zst`);
  const opened = (page) => page.textContent("#ranking [aria-current=true] button");
  await withPage(browser, pageOf(["compare", snapshot("default")]).file, async (page) => {
    const [, key] = /^Save .*CONF=(\w+):/.exec(await page.textContent("h1"));
    assert.ok((await opened(page)).startsWith(`caching:${key}=`));
    assert.equal(await page.locator("#ranking .apart").count(), 1);
    assert.doesNotMatch(await page.textContent("#ranking .apart button"), /caching|recording/);
  });
  await withPage(browser, pageOf(["compare", snapshot("oom"), "--capacity", "600MiB"]).file, async (page) =>
    assert.equal(await opened(page), "the recording"),
  );
});

test("two layouts stand side by side at one moment, which stays when the strategy changes", async () => {
  const trace = sample("gpt_small.kineto.json.gz");
  const at = (strategy) => momentsAt(["replay", trace, "-s", strategy], [1500])[0];
  const { file } = pageOf(["compare", trace, "-s", "tlsf", "-s", "caching", "-s", "bfc"]);
  await withPage(browser, file, async (page) => {
    const held = async () =>
      [await reader.bytesIn(page, "#left-layout"), await reader.bytesIn(page, "#right-layout")].flat();
    await reader.typeEvent(page, 1500);
    await page.selectOption("#left-run", "caching");
    await page.selectOption("#right-run", "bfc");
    await settled(page);
    await reader.assertMoment(page, at("caching"));
    assert.deepEqual(await held(), [at("caching").footprint, at("bfc").footprint]);
    assert.match(await page.textContent("#layouts-title"), /after event 1,500/);
    assert.notEqual(
      await reader.pictureOf(page, "#left-layout canvas"),
      await reader.pictureOf(page, "#right-layout canvas"),
    );
    await page.click("#ranking >> text=bfc");
    await settled(page);
    await reader.assertMoment(page, at("bfc"));
    assert.deepEqual(await held(), [at("bfc").footprint, at("caching").footprint]);
  });
});

test("a comparison names who fails, where and why, and leads there", async () => {
  const { file, report } = pageOf([
    "compare",
    sample("gpt_train_varlen.jsonl.zst"),
    "--capacity",
    "350MiB",
    "-s",
    "best-fit",
    "-s",
    "bump",
    "-s",
    "tlsf",
  ]);
  const failed = report.results.filter(({ first_oom: failure }) => failure);
  assert.equal(failed.length, 2);
  await withPage(browser, file, async (page) => {
    const items = await page.locator("#failures li").allTextContents();
    assert.equal(items.length, failed.length);
    for (const [at, { strategy, first_oom: failure }] of failed.entries()) {
      assert.match(
        items[at],
        new RegExp(
          `^${strategy.split(":")[0]}, at event ${failure.event.toLocaleString("en")}: .*Cause: ${failure.cause};`,
        ),
      );
      await page.locator("#failures button").nth(at).click();
      await settled(page);
      assert.equal(await reader.pickedEvent(page), failure.event);
      assert.deepEqual(await reader.bytesIn(page, "#request"), [failure.size]);
    }
  });
});
