import assert from "node:assert/strict";
import axe from "axe-core";

/** Runs all of axe's rules on a page or a frame. */
export async function assertAccessible(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  assert.deepEqual(found, []);
}
