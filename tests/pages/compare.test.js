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
