import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { launchBrowser, withPage } from "./browser.js";
import { HOSTILE, json, run, scratch, writeTrace } from "./program.js";
import { bytesIn, definitions, press } from "./reader.js";

const browser = await launchBrowser();
after(() => browser.close());

const ODD_NAME = `${HOSTILE.replace(/[/*]/g, "")}.jsonl`;
const MIB = 2 ** 20;

/** Oldest first, which is not the order of their names. A size of null is a trace that cannot be read. */
const COMMITS = [
  { file: "d.json", label: "first", sizes: { "model.jsonl": 100 * MIB, [ODD_NAME]: 8 * MIB, "old.jsonl": MIB } },
  {
    file: "b.json",
    label: "within tolerance",
    sizes: { "model.jsonl": 100 * MIB + 512, [ODD_NAME]: 8 * MIB, "old.jsonl": MIB },
  },
  { file: "c.json", label: "grows", sizes: { "model.jsonl": 150 * MIB, [ODD_NAME]: null } },
  { file: "a.json", label: HOSTILE, sizes: { "model.jsonl": 120 * MIB, [ODD_NAME]: 8 * MIB, "new.jsonl": null } },
];

mkdirSync(scratch("history"));
for (const [day, { file, label, sizes }] of COMMITS.entries()) {
  for (const [name, size] of Object.entries(sizes)) {
    writeTrace(name, [size ? { op: "alloc", id: 1, size } : { op: "free", id: 1 }]);
  }
  const suite = {
    traces: Object.keys(sizes),
    strategies: ["best-fit", "caching"],
    tolerances: { peak_footprint: "3%" },
  };
  writeFileSync(scratch("suite.json"), JSON.stringify(suite));
  json(["sweep", "suite.json", `--label=${label}`, "--date", `2026-03-0${day + 1}`, "-o", `history/${file}`]);
}
writeFileSync(scratch("history/notes.txt"), "not results");
json(["sweep", "suite.json", "--shard", "1/2", "-o", "history/shard.json"]);
const history = json(["dashboard", "history", "-o", "history/index.html"]);

test("sweeps are ordered by date, and each is judged as check judges it", () => {
  assert.deepEqual(
    history.sweeps.map(({ file }) => file),
    COMMITS.map(({ file }) => file),
  );
  assert.deepEqual(
    history.sweeps.map(({ regressions }) => regressions),
    [0, 0, 6, 2],
  );
  for (let sweep = 1; sweep < COMMITS.length; sweep += 1) {
    const check = json(["check", `history/${COMMITS[sweep].file}`, "--baseline", `history/${COMMITS[sweep - 1].file}`]);
    assert.ok(check.results.length > 0);
    for (const { trace, strategy, status } of check.results) {
      const trend = history.trends.find((row) => row.trace === trace && row.strategy === strategy);
      assert.equal(trend.points.find((point) => point.sweep === sweep).status, status);
    }
  }
});

test("a row that comes back worse than it last ran is a regression", () => {
  mkdirSync(scratch("gaps"));
  writeTrace("kept.jsonl", [{ op: "alloc", id: 1, size: 1 }]);
  // Undefined is a sweep without the trace.
  for (const [day, size] of [100, null, 200, undefined, 300, null, 300, 2000, null, 2000].entries()) {
    writeTrace("gap.jsonl", [size ? { op: "alloc", id: 1, size } : { op: "free", id: 1 }]);
    const traces = size === undefined ? ["kept.jsonl"] : ["gap.jsonl", "kept.jsonl"];
    writeFileSync(scratch("gaps.json"), JSON.stringify({ traces, strategies: ["direct"], capacities: [1000] }));
    json(["sweep", "gaps.json", "--label", `day ${day}`, "-o", `gaps/${day}.json`]);
  }
  const { points } = json(["dashboard", "gaps"]).trends[0];
  assert.deepEqual(
    points.map(({ status }) => status),
    ["new", "broken", "worse", "vanished", "worse", "broken", "better", "worse", "broken", "same"],
  );
  assert.match(points[2].reasons.join(), /rose from 100 B to 200 B.*against day 0, where it last ran/);
});

test("the dashboard shows the trends, marks the regressions, sorts, and keeps text as text", async () => {
  await withPage(browser, scratch("history/index.html"), async (page) => {
    assert.equal(
      await page.textContent("h1.bad"),
      `${HOSTILE} (2026-03-04) has 2 regressions against grows (2026-03-03). ` +
        "Earlier growth still stands in 2 trends: up to +20.0% since first (2026-03-01).",
    );
    assert.equal(await page.locator("script, img").count(), 2);
    assert.equal(await page.locator("#trends tbody tr").count(), history.trends.length);
    assert.equal(await page.locator("#trends .sign.bad").count(), 8);
    assert.equal(await page.locator("#regression-list button").count(), 8);

    const footprints = history.trends
      .flatMap(({ points }) => points.filter(({ sweep, figures }) => sweep === 3 && figures))
      .map(({ figures }) => figures.peak_footprint);
    await page.click("#trends th >> text=footprint");
    assert.deepEqual(
      await bytesIn(page, "#trends"),
      footprints.sort((a, b) => b - a),
    );
    await press(page, "Enter");
    assert.deepEqual(await bytesIn(page, "#trends"), footprints.reverse());
    await page.fill("#filter", "<script>");
    assert.deepEqual(await page.locator("#trends td:first-child").allTextContents(), [ODD_NAME, ODD_NAME]);

    await page.fill("#filter", "model");
    await page.click("#trends >> text=best-fit");
    assert.equal(await page.textContent("#trend-title"), "model.jsonl, best-fit");
    await page.locator("#trend .sign.bad").hover();
    assert.equal((await definitions(page, "#tooltip"))["peak footprint"], "150.0 MiB");
    assert.match(await page.textContent("#tooltip"), /^grows.*rose from 100\.0 MiB to 150\.0 MiB/);
    await page.focus("#trend");
    await press(page, "ArrowRight");
    assert.equal((await definitions(page, "#tooltip"))["peak footprint"], "120.0 MiB");
    await page.selectOption("#measure", "efficiency");
    assert.match(await page.textContent("#trend"), /100\.0%/);
  });
});

/**
 * The page of a history in which one block has these sizes.
 * @param {string} folder
 * @param {{file: string, size: number, options: string[]}[]} sweeps
 */
function pageOfSizes(folder, sweeps) {
  mkdirSync(scratch(folder));
  writeFileSync(scratch("one.json"), JSON.stringify({ traces: ["one.jsonl"], strategies: ["direct"] }));
  for (const { file, size, options } of sweeps) {
    writeTrace("one.jsonl", [{ op: "alloc", id: 1, size }]);
    json(["sweep", "one.json", ...options, "-o", `${folder}/${file}`]);
  }
  json(["dashboard", folder, "-o", `${folder}.html`]);
  return scratch(`${folder}.html`);
}

test("the headline shows growth that still stands, and labels are whole and apart", async () => {
  const labels = ["nightly-2026-03-01-build-41", "release-candidate-0001", "0123456789abcdef".repeat(2)];
  const sweeps = [100, 150, 150].map((size, at) => ({
    file: `${at}.json`,
    size,
    options: ["--label", labels[at], "--date", `2026-03-0${at + 1}`],
  }));
  await withPage(browser, pageOfSizes("stands", sweeps), async (page) => {
    assert.match(
      await page.textContent("h1.bad"),
      /has no regression .* Earlier growth still stands in 1 trend: \+50\.0% since nightly-2026-03-01-build-41\.$/,
    );
    assert.match(await page.textContent("#growth"), /rose from 100 B to 150 B/);
    const shown = page.locator("#trend-labels span");
    assert.deepEqual(await shown.allTextContents(), [
      labels[0],
      `${labels[1]}\n2026-03-02`,
      `${labels[2]}\n2026-03-03`,
    ]);
    for (const width of [1280, 400]) {
      await page.setViewportSize({ width, height: 900 });
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(done)));
      const strip = await page.locator("#trend-labels").boundingBox();
      const boxes = await Promise.all((await shown.all()).map((label) => label.boundingBox()));
      const edges = [strip.x, ...boxes.flatMap((box) => [box.x, box.x + box.width]), strip.x + strip.width + 1];
      assert.deepEqual(
        edges,
        edges.toSorted((a, b) => a - b),
      );
    }
  });
});

test("sweeps of unknown order are drawn as points, with no line, change or verdict", async () => {
  const sweeps = [
    { file: "1f00ba4.json", size: 100, options: [] },
    { file: "e4c0ffe.json", size: 200, options: [] },
  ];
  await withPage(browser, pageOfSizes("hashes", sweeps), async (page) => {
    assert.match(await page.textContent("h1:not(.bad)"), /not judged/);
    assert.doesNotMatch(await page.getAttribute("#trend .line", "d"), /L/);
    assert.doesNotMatch(await page.textContent("#trends tbody"), /\+/);
  });
});

test("other files are named and left out, but the page itself is not, so it has the same bytes again", () => {
  const before = readFileSync(scratch("history/index.html"));
  const { status, stderr } = run(["dashboard", scratch("history"), "-o", "history/index.html"]);
  assert.equal(status, 0);
  assert.match(stderr, /notes\.txt is left out.*\n.*shard\.json is left out: .*shard 1\/2.*\n$/);
  assert.ok(before.equals(readFileSync(scratch("history/index.html"))));
});

test("one sweep is a dashboard; none, damaged results and replacing results are errors", async () => {
  const refusal = (args, message) => {
    const { status, stderr } = run(["dashboard", ...args]);
    assert.equal(status, 2);
    assert.match(stderr, message);
  };
  refusal(["few", "-o", "few.html"], /few: No such file/);
  mkdirSync(scratch("few"));
  refusal(["few", "-o", "few.html"], /the folder is empty/);
  json(["sweep", "suite.json", "-o", "few/only.json"]);
  refusal(["few"], /give -o FILE/);
  refusal(["few", "-o", "few/only.json"], /would replace the input/);
  json(["dashboard", "few", "-o", "few.html"]);
  await withPage(browser, scratch("few.html"), async (page) =>
    assert.match(await page.textContent("h1"), /only sweep/),
  );
  writeFileSync(scratch("few/later.json"), '{"format": "allocsim-results", "version": 99}');
  refusal(["few", "-o", "few.html"], /later\.json.*version/);
});
