// Uses the page of a run as a reader does, and holds what it shows against the program's JSON.

import assert from "node:assert/strict";
import { settled } from "./browser.js";

export const PARTS = ["requested", "rounding", "pending", "stranded", "idle"];
/** Around a chart's plot, in pixels. */
const MARGINS = { left: 66, right: 8, top: 4, bottom: 20 };

export const numbersIn = (text) => (text.match(/\d[\d,]*/g) ?? []).map((digits) => Number(digits.replaceAll(",", "")));

export function bytesIn(page, selector) {
  return page.$$eval(`${selector} data`, (sizes) => sizes.map((size) => Number(size.value)));
}

/** Each `dt` with its `dd`: the bytes of a size, else the text. */
export function definitions(page, selector) {
  return page.$$eval(`${selector} dt`, (terms) =>
    Object.fromEntries(
      terms.map(({ textContent, nextElementSibling: value }) => [
        textContent,
        value.querySelector("data") ? Number(value.querySelector("data").value) : value.textContent,
      ]),
    ),
  );
}

/** The point at those shares of a chart's plot, from its lower left. */
export async function spot(page, chart, across, up = 0.5) {
  await page.locator(chart).scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator(chart).boundingBox();
  const { left, right, top, bottom } = MARGINS;
  return [x + left + across * (width - left - right), y + height - bottom - up * (height - top - bottom)];
}

export async function hover(page, chart, across, up) {
  await page.mouse.move(...(await spot(page, chart, across, up)));
  await settled(page);
}

export async function press(page, ...keys) {
  for (const key of keys) {
    await page.keyboard.press(key);
  }
  await settled(page);
}

export async function typeEvent(page, event) {
  await page.fill("#event", String(event));
  await press(page, "Enter");
}

export const pickedEvent = async (page) => Number(await page.inputValue("#event"));
export const shownRange = async (page) => numbersIn(await page.textContent("#range"));

export function shownBreakdown(page) {
  return page.$$eval("#breakdown tr", (rows) =>
    Object.fromEntries(rows.map((row) => [row.dataset.figure, Number(row.querySelector("data").value)])),
  );
}

export async function assertFigures(page, report) {
  const tiles = await definitions(page, "#figures");
  assert.equal(tiles["peak footprint"], report.peak_footprint);
  assert.equal(tiles["peak requested"], report.peak_requested);
  assert.equal(tiles.efficiency, `${(100 * report.efficiency).toFixed(1)}%`);
  assert.deepEqual(numbersIn(tiles["failed requests"] ?? "0"), [report.oom + report.rejected - report.rejected_empty]);
  assert.deepEqual(numbersIn(tiles.stalls ?? "0"), [report.stalls]);
  assert.deepEqual(numbersIn(tiles.violations ?? "0"), [report.violation_count]);
}

export async function assertBreakdown(page, expected, keys = ["footprint", ...PARTS]) {
  const shown = await shownBreakdown(page);
  assert.deepEqual(
    keys.map((key) => [key, shown[key]]),
    keys.map((key) => [key, expected[key]]),
    `at event ${expected.event}`,
  );
}

/** `expected` has the keys of an entry of `explanation.at`. */
export async function assertMoment(page, expected) {
  assert.equal(await pickedEvent(page), expected.event);
  await assertBreakdown(page, expected, ["footprint", ...PARTS, "largest_free"]);
  assert.deepEqual(
    await bytesIn(page, "#sites .site"),
    expected.sites.flatMap(({ bytes, saves }) => [bytes, saves]),
  );
  const categories = Object.keys(expected.categories ?? {}).filter((name) => expected.categories[name] > 0);
  await assertBreakdown(page, { ...expected.categories, event: expected.event }, categories);
  const sites = await page.locator("#sites .site td:first-child").allTextContents();
  expected.sites.forEach(({ site }, at) => assert.ok(sites[at].startsWith(site), `${sites[at]} is not ${site}`));
  assert.deepEqual(
    await bytesIn(page, "#pins"),
    expected.pins.map(({ pinned }) => pinned),
  );
  assert.deepEqual(
    await page.locator("#pins button").allTextContents(),
    expected.pins.map(({ id }) => `id ${id}`),
  );
  const lives = await page.locator("#pins .note").allTextContents();
  assert.deepEqual(
    lives.map((text) => numbersIn(text.slice(text.lastIndexOf("live from")))),
    expected.pins.map((pin) => [pin.allocated_at, pin.freed_at].filter((event) => event !== null)),
  );
}

export function peakOf(report) {
  return { ...report.at_peak, footprint: report.peak_footprint, ...report.explanation.peak };
}

/** Hovers over the timeline, and gives the event and the figures of the tooltip. */
export async function timelineAt(page, across) {
  await hover(page, "#timeline", across, 0.3);
  const title = await page.textContent("#tooltip b");
  return { event: numbersIn(title)[0], isSettled: title.startsWith("After"), ...(await definitions(page, "#tooltip")) };
}

/** The highest row of a canvas, in pixels from its top, that has the colour of that part. */
export function topOfPart(page, selector, part) {
  return page.$eval(
    selector,
    (canvas, name) => {
      const colour = getComputedStyle(canvas).getPropertyValue(`--${name}`).trim();
      const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
      for (let at = 0; at < data.length; at += 4) {
        if (wanted.every((value, channel) => data[at + channel] === value) && data[at + 3] === 255) {
          return Math.floor(at / 4 / canvas.width);
        }
      }
      return null;
    },
    part,
  );
}

export function pictureOf(page, chart) {
  return page.$eval(chart, (canvas) => canvas.toDataURL());
}

/** As CSS spells it. It reads a copy, since Chromium warns of a canvas that is read often. */
export function colourAt(page, chart, across, up) {
  const read = (canvas, [x, y]) => {
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -Math.round(x * canvas.width), -Math.round((1 - y) * canvas.height));
    return `rgb(${copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
  };
  return page.$eval(chart, read, [across, up]);
}
