// What release 6e62638 gave its users must open whole. Its page wrote the JSON file beside this one: never edit that.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { inflateSync } from "node:zlib";
import { mockAlive2 } from "./support/alive2.js";
import { assertVerdict, button, clipboard, newPage, open, openMenu, site, textOf } from "./support/browser.js";

const [IR, C] = JSON.parse(readFileSync(new URL("released-6e62638.json", import.meta.url), "utf8"));

async function withStored(t, key, value) {
  const page = await newPage(t);
  await page.addInitScript(([key, value]) => localStorage.setItem(key, value), [key, value]);
  await page.goto(site.url);
  return page;
}

async function sharedRequest(page) {
  await button(page, "Share").click();
  await page.getByText("Link copied.").waitFor();
  return JSON.parse(inflateSync(Buffer.from((await clipboard(page)).split("#s1=")[1], "base64url")));
}

for (const [language, { link, key, draft }] of [["llvm", IR], ["c", C]]) {
  const { source, target, options } = JSON.parse(draft).document;
  for (const [kind, openIt] of [["share link", (t) => open(t, link)], ["draft", (t) => withStored(t, key, draft)]]) {
    test(`a ${kind} in ${language} has its texts and every option`, async (t) => {
      const page = await openIt(t);
      assert.deepEqual([await textOf(page, "Source"), await textOf(page, "Target")], [source, target]);
      const request = await sharedRequest(page);
      assert.equal(request.language, language);
      for (const [name, value] of Object.entries(options)) assert.deepEqual(request.options[name] ?? null, value, name);
      if (language === "llvm") await assertVerdict(page, "incorrect");
    });
  }
}

test("the settings keep the theme, the server and the consent", async (t) => {
  const mock = await mockAlive2(t, "new");
  const page = await withStored(t, "lockstep.settings.1", `{"theme":"dark","server":"${mock.url}","alwaysAsk":true}`);
  await openMenu(page, "Settings");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  assert.equal(await page.getByLabel("Alive2 server").inputValue(), mock.url);
  assert.ok(await page.getByLabel("Always ask it").isChecked());
});
