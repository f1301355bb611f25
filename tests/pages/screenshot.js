// Usage: node tests/pages/screenshot.js PAGE
// Prints a PNG of a run's page, down to the end of its charts.

import { launchBrowser, withPage } from "./browser.js";

const browser = await launchBrowser();
try {
  await withPage(browser, process.argv[2], async (page) => {
    const { y, height } = await page.locator("#moment").boundingBox();
    const clip = { x: 0, y: 0, width: page.viewportSize().width, height: y + height + 10 };
    process.stdout.write(await page.screenshot({ clip, fullPage: true }));
  });
} finally {
  await browser.close();
}
