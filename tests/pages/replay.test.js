import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { launchBrowser, settled, withPage } from "./browser.js";
import { generate, momentsAt, pageOf, root, sample, scratch, writeTrace } from "./program.js";
import * as reader from "./reader.js";

const browser = await launchBrowser();
after(() => browser.close());

const TRAINING = ["replay", sample("gpt_train_varlen.jsonl.zst"), "-s", "caching"];

/** Picks so many events, evenly spread, and holds each against `--at`. */
async function assertSpreadMoments(page, args, report, count) {
  const events = Array.from({ length: count }, (_, at) => Math.floor(((at + 1) * (report.trace.events - 1)) / count));
  for (const moment of momentsAt(args, events)) {
    await reader.typeEvent(page, moment.event);
    await reader.assertMoment(page, moment);
  }
}

/** Zooms, hovers and clicks on the timeline. */
async function assertExploring(page, args, report) {
  if (report.explanation.peak.categories) {
    await page.selectOption("#timeline-by", "part");
  }
  await page.mouse.click(...(await reader.spot(page, "#timeline", 0.6)));
  await page.mouse.wheel(0, -200);
  await page.waitForFunction(() => !document.getElementById("range").textContent.startsWith("events 0 "));
  const [first, last] = await reader.shownRange(page);
  assert.ok(Math.abs(last - first - report.trace.events / 2) < 3);
  const hovered = await reader.timelineAt(page, 0.25);
  assert.ok(Math.abs(hovered.event - (first + (last - first) / 4)) <= 2 + (last - first) / 400);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
  const [expected] = momentsAt(args, [hovered.event]);
  for (const key of ["footprint", ...reader.PARTS]) {
    assert.equal(hovered[key], expected[key], key);
  }
  await reader.assertMoment(page, expected);
}

test("a sample's page gives the report's answer, and any moment as --at does", async () => {
  const { file, report } = pageOf(TRAINING);
  await withPage(browser, file, async (page) => {
    assert.match(await page.textContent("h1"), /416\.0 MiB for 322\.0 MiB of requests: 77\.4% efficient/);
    await reader.assertFigures(page, report);
    await reader.assertMoment(page, reader.peakOf(report));
    assert.equal(await page.textContent("#caveats"), "");
    const counts = await page.locator("#sizes td:nth-child(2)").allTextContents();
    assert.equal(
      counts.flatMap(reader.numbersIn).reduce((a, b) => a + b),
      report.trace.allocs,
    );
    await assertExploring(page, TRAINING, report);
    await assertSpreadMoments(page, TRAINING, report, 4);
    await page.click("#moment-choices button");
    await settled(page);
    await reader.assertMoment(page, reader.peakOf(report));
  });
});

for (const name of ["default", "record_stream_expandable", "limit_split", "oom"]) {
  test(`the page of the real snapshot ${name} agrees with --at, and shows stacks`, async () => {
    const args = ["replay", path.join(root, `tests/data/h200/${name}.pickle.zst`)];
    const { file, report } = pageOf(args);
    await withPage(browser, file, async (page) => {
      await reader.assertFigures(page, report);
      await assertExploring(page, args, report);
      await assertSpreadMoments(page, args, report, 2);
      await page.click("#moment-choices >> text=Peak");
      await page.focus("#map");
      let frames = 0;
      for (let visits = 0; visits < 20 && frames === 0; visits += 1) {
        await reader.press(page, "ArrowUp");
        frames = await page.locator("#tooltip .stack div").count();
      }
      assert.ok(frames > 0);
    });
  });
}

test("a failing run opens at its failure, and marks it", async () => {
  const args = [...TRAINING, "--capacity", "340MiB"];
  const { file, report } = pageOf(args);
  const failure = report.first_oom;
  await withPage(browser, file, async (page) => {
    assert.match(
      await page.textContent("h1.bad"),
      new RegExp(`event ${failure.event.toLocaleString("en")}. Cause: ${failure.cause}`),
    );
    await reader.assertFigures(page, report);
    const footprint = reader.PARTS.reduce((sum, part) => sum + failure[part], 0);
    await reader.assertMoment(page, { ...failure, footprint, ...report.explanation.first_oom });
    await reader.hover(page, "#timeline", (failure.event + 1.5) / (report.trace.events + 1), 0.5);
    assert.match(await page.textContent("#tooltip"), /out of memory: 1 request/);
    await assertExploring(page, args, report);
  });
});

const pipeline = generate("pipeline", 3000);
for (const options of [
  ["-s", "tlsf", "--capacity", "100MiB"],
  ["-s", "best-fit", "--retire-lag", "1ms"],
  ["-s", "caching:expandable_segments=True", "--capacity", "160MiB"],
  ["-s", "rmm-pool", "--page-size", "2MiB"],
  ["-s", "lds", "--reuse", "immediate"],
]) {
  test(`pending memory, stalls and pins agree with --at under ${options.join(" ")}`, async () => {
    const args = ["replay", pipeline, ...options];
    const { file, report } = pageOf(args);
    await withPage(browser, file, async (page) => {
      await reader.assertFigures(page, report);
      const legend = await page.textContent("#timeline-legend");
      assert.equal(legend.includes("stall"), report.stalls > 0);
      assert.equal(legend.includes("violation"), report.violation_count > 0);
      await assertSpreadMoments(page, args, report, 5);
    });
  });
}

test("a page leads to the first violation, and says when it marks only some", async () => {
  const { file, report } = pageOf(["replay", generate("pipeline", 600), "-s", "best-fit", "--reuse", "immediate"]);
  await withPage(browser, file, async (page) => {
    assert.match(await page.textContent("#caveats"), new RegExp(`first 100 of ${report.violation_count} violations`));
    await page.click("text=First violation");
    await settled(page);
    const { event, id, other_id: other } = report.violations[0];
    assert.equal(await page.inputValue("#event"), String(event));
    assert.match(await page.textContent("h1"), new RegExp(`id ${id} got bytes of id ${other},`));
    await reader.timelineAt(page, event / report.trace.events);
    assert.match(await page.textContent("#tooltip"), new RegExp(`hazard: id ${id} got bytes of id ${other},`));
  });
});

test("the heap at a failure shows the request that failed", async () => {
  const trace = writeTrace("short.jsonl", [
    { op: "alloc", id: 1, size: 3000 },
    { op: "alloc", id: 2, size: 2000 },
  ]);
  await withPage(browser, pageOf(["replay", trace, "-s", "best-fit", "--capacity", 4096]).file, async (page) => {
    assert.deepEqual(await reader.bytesIn(page, "#request"), [2000]);
    await page.click("#moment-choices >> text=Peak");
    await settled(page);
    assert.equal(await page.locator("#request").count(), 0);
  });
});

test("the answer says so when the footprint peaks apart from the requests", async () => {
  const trace = writeTrace("apart.jsonl", [
    { op: "alloc", id: 1, size: 500 },
    { op: "alloc", id: 2, size: 100 },
    { op: "alloc", id: 3, size: 400 },
    { op: "free", id: 1 },
    { op: "free", id: 3 },
    { op: "alloc", id: 4, size: 600 },
  ]);
  await withPage(browser, pageOf(["replay", trace, "-s", "best-fit"]).file, async (page) =>
    assert.match(await page.textContent("#answer"), /for 1000 B of requests.*when only 700 B is requested, is 500 B/),
  );
});

const QUARTERS = writeTrace("quarters.jsonl", [
  { op: "alloc", id: "low", size: 3000, tag: "weights", stack: ["model.py:7", "train.py:3"], t: 0 },
  { op: "alloc", id: "high", size: 1000, queue: 9, tag: "scratch", t: 1000 },
  ...Array.from({ length: 20 }, () => ({ op: "mark", name: "step" })),
  { op: "free", id: "high", t: 5000 },
  ...Array.from({ length: 20 }, () => ({ op: "mark", name: "step" })),
]);

test("the map tells of the block under the pointer, also after a zoom and a pan", async () => {
  const { file } = pageOf(["replay", QUARTERS, "-s", "best-fit", "--placements", scratch("placements.csv")]);
  assert.match(readFileSync(scratch("placements.csv"), "utf8"), /high,ok,0,3000,1000/);
  await withPage(browser, file, async (page) => {
    const blockAt = async (across, up) => {
      await reader.hover(page, "#map", across, up);
      return (await page.isVisible("#tooltip")) ? page.textContent("#tooltip b") : null;
    };
    assert.equal(await blockAt(0.3, 0.8), "id high");
    assert.deepEqual(await reader.definitions(page, "#tooltip"), {
      size: "1000 B (1,000 bytes)",
      live: "from event 1 to event 22: 21 events, 4.00 us",
      place: "segment 0, offset 3,000",
      queue: "9",
      tag: "scratch",
      site: "scratch",
    });
    assert.equal(await blockAt(0.7, 0.8), null);
    assert.equal(await blockAt(0.7, 0.7), "id low");
    assert.deepEqual(await page.locator("#tooltip .stack div").allTextContents(), ["model.py:7", "train.py:3"]);

    const drag = async (from, to) => {
      await page.mouse.move(...(await reader.spot(page, "#map", ...from)));
      await page.mouse.down();
      await page.mouse.move(...(await reader.spot(page, "#map", ...to)), { steps: 2 });
      await page.mouse.up();
      await settled(page);
    };
    await page.keyboard.down("Shift");
    await drag([0.2, 0.8], [0.4, 0.95]);
    await page.keyboard.up("Shift");
    assert.deepEqual(await reader.shownRange(page), [7, 16]);
    assert.equal(await blockAt(0.9, 0.1), "id high");
    await drag([0.5, 0.1], [0.5, 0.9]);
    assert.equal(await blockAt(0.9, 0.1), "id low");
    await page.dblclick("#map");
    await settled(page);
    assert.deepEqual(await reader.shownRange(page), [0, 42]);
  });
});

test("the map is coloured by site, lifetime, tag or queue, in light and dark", async () => {
  await withPage(browser, pageOf(["replay", QUARTERS, "-s", "best-fit"]).file, async (page) => {
    const colourAt = (across, up) => reader.colourAt(page, "#map", across, up);
    for (const [way, name] of [
      ["tag", "scratch"],
      ["queue", "queue 9"],
      ["site", "scratch"],
      ["lifetime", "longer"],
    ]) {
      await page.selectOption("#colour-by", way);
      await settled(page);
      const key = page.locator(`#map-legend [title="${name}"] i`);
      assert.equal(await colourAt(0.3, 0.9), await key.evaluate((swatch) => swatch.style.backgroundColor), way);
    }
    const light = await colourAt(0.8, 0.9);
    await page.emulateMedia({ colorScheme: "dark" });
    await page.waitForSelector("[data-theme=dark]");
    await settled(page);
    assert.notEqual(await colourAt(0.8, 0.9), light);
    await page.click("#theme");
    await settled(page);
    assert.equal(await colourAt(0.8, 0.9), light);
  });
});

test("the keys alone move the moment, zoom, pan and visit blocks, and nothing overflows a small laptop", async () => {
  const { file, report } = pageOf(TRAINING);
  const use = async (page) => {
    await reader.press(page, "Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowLeft");
    await reader.assertMoment(page, momentsAt(TRAINING, [report.at_peak.event + 1])[0]);
    const whole = await reader.pictureOf(page, "#map");
    await reader.press(page, "+", "+");
    const [first, last] = await reader.shownRange(page);
    assert.ok(first < report.at_peak.event && report.at_peak.event < last && last - first < report.trace.events / 3);
    assert.notEqual(await reader.pictureOf(page, "#map"), whole);
    await reader.press(page, "a");
    assert.ok((await reader.shownRange(page))[0] < first);
    await reader.press(page, "0");
    assert.equal(await reader.pictureOf(page, "#map"), whole);
    await reader.press(page, "ArrowUp");
    const lowest = await page.textContent("#tooltip b");
    await reader.press(page, "ArrowUp");
    assert.notEqual(await page.textContent("#tooltip b"), lowest);
    await reader.press(page, "End");
    assert.equal(await reader.pickedEvent(page), report.trace.events - 1);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 1024);
  };
  await withPage(browser, file, use, { viewport: { width: 1024, height: 640 }, deviceScaleFactor: 1.5 });
});
