// Takes the README's picture from dist/: `node tests/browser/screenshot.js`.

import { join } from "node:path";
import { test } from "node:test";
import { assertVerdict, open, openTab } from "./support/browser.js";
import { ROOT } from "./support/server.js";

test("docs/screenshot.png", async (t) => {
  const page = await open(t, "#example=add-nsw", { viewport: { width: 1280, height: 720 }, colorScheme: "light" });
  await assertVerdict(page, "incorrect");
  await openTab(page, "Counterexample");
  await page.screenshot({ path: join(ROOT, "docs/screenshot.png"), fullPage: true });
});
