// Playwright needs a Firefox of its own making, so Puppeteer drives the ordinary one.

import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { serve } from "./support/server.js";

const timeout = 120_000;

test("Firefox checks the first example, and finds a counterexample with each solver", async (t) => {
  const site = await serve();
  t.after(site.close);
  // Firefox's own services get no further than the test's server. Loopback addresses bypass a proxy.
  const port = Number(new URL(site.origin).port);
  const extraPrefsFirefox = { "network.proxy.type": 1 };
  for (const scheme of ["http", "ssl"]) {
    Object.assign(extraPrefsFirefox, { [`network.proxy.${scheme}`]: "127.0.0.1", [`network.proxy.${scheme}_port`]: port });
  }
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX, extraPrefsFirefox, timeout });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(timeout);
  const status = async () => {
    await page.waitForSelector("[data-verdict]");
    return page.$eval(".status", (bar) => bar.innerText);
  };

  await page.goto(site.url);
  assert.match(await status(), /^Correct/);
  await page.select("#example", "add-nsw");
  assert.match(await status(), /^Incorrect[^]*built-in/);
  await page.select("#solver", "z3");
  assert.match(await status(), /^Incorrect[^]*Z3/);
  assert.match(await page.$eval(".remark-fault", (remark) => remark.textContent), /overflows/);
});
