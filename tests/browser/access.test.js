import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "./support/axe.js";
import {
  assertVerdict, button, chooseExample, editor, linkTo, open, openMenu, openTab, paste, pastePair, textOf,
} from "./support/browser.js";
import { INCORRECT, MALFORMED, asModule } from "./support/pairs.js";

const SCREENS = [
  ["light, on a desktop", { colorScheme: "light" }],
  ["dark, on a phone", { colorScheme: "dark", viewport: { width: 375, height: 740 } }],
];

for (const [name, options] of SCREENS) {
  test(`${name}: axe finds nothing, and nothing is wider than the screen`, async (t) => {
    const page = await open(t, "#example=many-pairs", options);
    const inspect = async () => {
      await assertAccessible(page);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
    };
    await assertVerdict(page, "incorrect");
    for (const menu of ["Options", "Settings"]) {
      await openMenu(page, menu);
      await inspect();
      await page.keyboard.press("Escape");
    }
    await openTab(page, "SMT2");
    await editor(page, "SMT2 script").waitFor();
    await inspect();
    await chooseExample(page, "merge-stores");
    await assertVerdict(page, "incorrect");
    await openTab(page, "Counterexample");
    await inspect();
    await pastePair(page, MALFORMED);
    await assertVerdict(page, "error");
    await openTab(page, "Verdict");
    await inspect();
    await page.getByRole("link", { name: "Usage" }).click();
    await page.getByRole("heading", { name: "What to paste" }).waitFor();
    await inspect();
    await page.getByRole("link", { name: "Checker" }).click();
    assert.equal(await textOf(page, "Target"), MALFORMED.target);
  });
}

test("on a small phone the verdict is in view, and no menu or button runs off the edge", async (t) => {
  const page = await open(t, "#example=strength-reduction", { viewport: { width: 320, height: 640 } });
  await assertVerdict(page, "correct");
  const { y, height } = await page.locator("[data-verdict]").boundingBox();
  assert.ok(y + height <= 640, `the verdict is at ${y}`);
  const outside = () =>
    page.locator(":is(button, .button, .popup, textarea):not([role=tab]):visible").evaluateAll((all) => {
      const isOutside = ({ left, right }) => left < 0 || right > innerWidth;
      const overflows = (it) => isOutside(it.getBoundingClientRect()) || it.scrollWidth > it.clientWidth + 1;
      return all.filter(overflows).map((it) => it.textContent);
    });
  for (const menu of ["Patterns", "Options", "Export", "From the source", "Settings", "Which should"]) {
    await openMenu(page, menu);
    assert.deepEqual(await outside(), [], menu);
    await page.keyboard.press("Escape");
  }
  await paste(page, "Source", asModule(INCORRECT));
  await assertVerdict(page, "incorrect");
  await openTab(page, "Counterexample");
  await button(page, "Run both sides").click();
  await button(page, "Back to the counterexample").waitFor();
  assert.deepEqual(await outside(), []);
});

test("the keyboard reaches everything, and no editor traps it", async (t) => {
  const page = await open(t, linkTo(INCORRECT));
  await assertVerdict(page, "incorrect");
  const focused = () =>
    page.evaluate(({ activeElement: it } = document) => it.ariaLabel ?? it.labels?.[0]?.textContent ?? it.textContent);
  const visited = [];
  while (visited.at(-1) !== "Verdict" && visited.length < 40) {
    await page.keyboard.press("Tab");
    visited.push(await focused());
  }
  const expected = ["Usage", "Settings", "Example", "Solver", "Options", "Share", "Export", "Source", "Target", "Check", "Verdict"];
  assert.deepEqual(visited.filter((name) => expected.includes(name)), expected);

  await page.keyboard.press("ArrowRight");
  assert.equal(await focused(), "Counterexample");
  await page.getByLabel("Value of %x").waitFor();

  await page.locator("summary", { hasText: "Which should I choose?" }).press("Enter");
  await page.getByText("the first answer wins").waitFor();
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("details[open]").count(), 0);

  await page.locator(".headline").evaluate((it) => new MutationObserver(() => (window.rechecked = true)).observe(it, { attributes: true }));
  await editor(page, "Source").press("ControlOrMeta+Enter");
  await page.waitForFunction(() => window.rechecked);
  assert.equal(await textOf(page, "Source"), INCORRECT.source);
});

test("the chosen theme overrides the system's, and is remembered", async (t) => {
  const page = await open(t, "", { colorScheme: "light" });
  const background = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await openMenu(page, "Settings");
  const light = await background();
  await page.getByLabel("Theme").selectOption("dark");
  await page.reload();
  await assertVerdict(page, "correct");
  assert.notEqual(await background(), light);
});
