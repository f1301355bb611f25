// Opens pages in Chromium, and notes whatever a self-contained page must never do.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const LAPTOP = { width: 1366, height: 800 };

export function launchBrowser() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH; install it, or name a browser in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Until the page has drawn what it was just asked to. */
export function settled(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}

/** Runs `use(page)`, and fails on any request, dialog, error or console message. */
export async function withPage(browser, file, use, options = {}) {
  const page = await browser.newPage({ viewport: LAPTOP, offline: true, ...options });
  const url = pathToFileURL(file).href;
  const faults = [];
  page.on("request", (request) => request.url() !== url && faults.push(`request for ${request.url()}`));
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    return dialog.dismiss();
  });
  try {
    await page.goto(url);
    await page.waitForSelector("body[data-drawn]");
    await use(page);
    await settled(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}
