// A module with many functions: its list, and its Markdown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertVerdict, button, copiedMarkdown, linkTo, open, until } from "./support/browser.js";
import { CORRECT, ENDLESS, INCORRECT, asModule, pair } from "./support/pairs.js";

const named = (code, suffix) => ({
  source: code.source.replace(/@src\w*/, `@src_${suffix}`),
  target: code.target.replace(/@tgt\w*/, `@tgt_${suffix}`),
});
const many = (count, code, stem) => Array.from({ length: count }, (_, index) => named(code, `${stem}${index}`));
const LONG_NAME = "a_name_as_long_as_those_that_a_compiler_of_templates_makes_of_a_short_one_and_then_longer_still";

const selectedIsInView = (page) =>
  page.locator(".functions [aria-pressed=true]").evaluate((row) => {
    const [inner, outer] = [row, row.closest("ul")].map((it) => it.getBoundingClientRect());
    return inner.top >= outer.top && inner.bottom <= outer.bottom;
  });

test("the selected row is in view, failures come first, and no name is cut", async (t) => {
  const source = asModule(...many(40, CORRECT, "good"), named(INCORRECT, LONG_NAME), ENDLESS);
  const page = await open(t, linkTo({ source }, { solver: "builtin", timeout: 600 }));
  await page.locator(".functions [aria-pressed=true]", { hasText: LONG_NAME }).waitFor();
  await until(() => selectedIsInView(page));
  await button(page, "Cancel").click();
  await assertVerdict(page, "incorrect");
  assert.deepEqual((await page.locator(".functions .badge").allInnerTexts()).slice(0, 3), ["Incorrect", "Unknown", "Correct"]);
  await until(() => selectedIsInView(page));
  assert.ok(await page.locator(".functions code").first().evaluate((it) => it.scrollWidth <= it.clientWidth));
});

test("the time shown is the time that passed, though functions are checked side by side", async (t) => {
  const page = await open(t, linkTo({ source: asModule(...many(2, ENDLESS, "")) }, { solver: "builtin", timeout: 2 }));
  await assertVerdict(page, "unknown");
  const start = Date.now();
  await button(page, "Check").click();
  await button(page, "Cancel").waitFor();
  await assertVerdict(page, "unknown");
  const shown = 1000 * parseFloat(await page.locator(".status .effort").innerText());
  assert.ok(shown >= 1900 && shown <= Date.now() - start, `${shown} ms`);
});

test("Markdown of a large module fits a comment on GitHub, and leads with what failed", async (t) => {
  const padded = { ...CORRECT, source: CORRECT.source.replace("{\n", `{\n${"  ; a remark of some length\n".repeat(90)}`) };
  const source = asModule(...many(35, padded, "good"), named(INCORRECT, "bad"));
  const page = await open(t, linkTo({ source }, { disableUndefInput: true }));
  await assertVerdict(page, "incorrect");
  const markdown = await copiedMarkdown(page);
  assert.ok(source.length > 65_536 && markdown.length < 65_536, `${markdown.length} characters`);
  assert.match(markdown, /^\*\*Incorrect: 1 of 36 functions\*\*\n\n#### `@src_bad`/);
  const line = source.split("\n").findIndex((it) => it.includes("add nsw")) + 1;
  assert.ok(markdown.includes(`(target line ${line})`));
  assert.ok(markdown.includes(`lines ${line - 1} to ${line + 2}:`) && markdown.includes(named(INCORRECT, "bad").target));
  assert.match(markdown, /\*\*Correct:\*\* `@src_good0`,.*`@src_good34`/);
});

test("Markdown says how many failures it has no room for", async (t) => {
  const page = await open(t, linkTo({ source: asModule(...many(150, INCORRECT, "bad")) }, { solver: "builtin" }));
  await assertVerdict(page, "incorrect");
  const markdown = await copiedMarkdown(page);
  assert.ok(markdown.length < 65_536, `${markdown.length} characters`);
  const leftOut = Number(/Left out for length: (\d+) of the explanations/.exec(markdown)[1]);
  assert.equal(markdown.match(/^#### /gm).length + leftOut, 150);
});

test("Markdown keeps the input memory, and the note on a reversed result", async (t) => {
  const load = "%v = load i8, ptr %p, !noundef !{}";
  const code = pair("i8(ptr noundef %p)", [load, "%r = add nsw i8 %v, 1", "ret i8 %r"], [load, "%r = add i8 %v, 1", "ret i8 %r"]);
  const page = await open(t, linkTo(code, { bidirectional: true }));
  await assertVerdict(page, "incorrect");
  const markdown = await copiedMarkdown(page);
  assert.match(markdown, /reverse direction/);
  assert.match(markdown, /- Memory: `block1`.*at first `\+0: 7f`/);
  assert.match(markdown, /- Poison is born: .*\(source line 3\)/);
});
