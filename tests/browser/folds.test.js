// Rules, widths and suggestions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible } from "./support/axe.js";
import {
  assertVerdict, button, editor, linkTo, newPage, open, openMenu, paste, site, textOf, until,
} from "./support/browser.js";
import { CORRECT, INCORRECT, pair } from "./support/pairs.js";

const headline = (page) => page.locator("[data-verdict]").innerText();
const cells = (page, kind) => page.locator(`.widths .${kind}`).count();
const suggestion = (page, words) => page.locator(".suggestion", { hasText: words }).first().getByRole("button");

test("a pasted rule is detected, highlighted and proved for every width", async (t) => {
  const page = await open(t);
  await paste(page, "Source", "Pre: isSignBit(C)\n%r = add %x, C\n=>\n%r = xor %x, C\n");
  await assertVerdict(page, "correct");
  assert.equal(await headline(page), "Correct for every width");
  assert.equal(await cells(page, "holds"), 65);
  assert.equal(await page.getByLabel("Language").locator(":checked").innerText(), "Detect: rules");
  assert.deepEqual(await editor(page, "Source").locator(".token-keyword").allInnerTexts(), ["Pre:", "add", "=>", "xor"]);
  await assertAccessible(page);
});

test("the strip shows where a rule fails", async (t) => {
  const page = await open(t, "#example=rule-one-bit");
  await assertVerdict(page, "incorrect");
  assert.equal(await page.locator(".widths .fails").first().getAttribute("title"), "i1: fails");
  assert.match(await page.locator(".widths").getAttribute("aria-label"), /fails at width 1/);
});

test("the strip fills in during the check, and some widths do not look like a proof", async (t) => {
  const slow = "%q = udiv %x, %y\n%r = udiv %q, %z\n=>\n%p = udiv %x, %z\n%r = udiv %p, %y\n";
  const page = await open(t, linkTo({ source: slow }, { solver: "builtin", timeout: 600, disableUndefInput: true }));
  await until(async () => (await cells(page, "holds")) >= 3);
  await button(page, "Cancel").click();
  await assertVerdict(page, "correct");
  assert.match(await headline(page), /^Correct at widths 1 to \d+$/);
  assert.equal(await page.locator(".status.bounded").count(), 1);
});

test("an IR pair can be checked at every width", async (t) => {
  const page = await open(t, linkTo(CORRECT));
  await openMenu(page, "Options");
  await page.getByLabel("Check at every integer width").check();
  assert.equal(await headline(page), "Correct for every width");
});

test("a wrong fold becomes a proved, general one by clicks alone, and a click is undone", async (t) => {
  const source = ["%a = add i16 %x, 3", "%r = icmp ult i16 %a, 10", "ret i1 %r"];
  const fold = pair("i1(i16 %x)", source, ["%r = icmp ult i16 %x, 7", "ret i1 %r"]);
  const page = await open(t, linkTo(fold));
  await assertVerdict(page, "incorrect");
  const repair = () => suggestion(page, "%a = add nuw i16 %x, 3").click();
  await repair();
  await assertVerdict(page, "correct");
  await button(page, "Undo").click();
  await assertVerdict(page, "incorrect");
  assert.equal(await textOf(page, "Source"), fold.source);

  await repair();
  await button(page, "Generalise").waitFor();
  await assertAccessible(page);
  await button(page, "Generalise").click();
  assert.equal(await headline(page), "Correct for every width");
  assert.match(await textOf(page, "Source"), /Pre: [^]*C1[^]*C2[^]*=>/);
});

test("a repair of a pasted diff fills both editors, and the diff stays in its draft", async (t) => {
  const page = await open(t);
  await paste(page, "Target", " define i8 @f(i8 %x) {\n-  %r = add i8 %x, 1\n+  %r = add nsw i8 %x, 1\n   ret i8 %r\n }\n");
  await assertVerdict(page, "incorrect");
  await suggestion(page, "In the target, drop").click();
  await assertVerdict(page, "correct");
  for (const name of ["Source", "Target"]) assert.match(await textOf(page, name), /@f\(i8 %x\) \{\s*%r = add i8 %x, 1\s*ret/);
  assert.match(await page.evaluate(() => JSON.stringify(localStorage)), /\+ {2}%r = add nsw/);
});

test("a first visit downloads none of this until it is asked to", async (t) => {
  site.served.length = 0;
  const page = await open(t);
  await button(page, "Look for improvements").waitFor();
  const isFetched = () => site.served.some(({ name }) => name.includes("full"));
  assert.equal(isFetched(), false);
  await button(page, "Look for improvements").click();
  await until(isFetched);
});

test("lockstep.js gives suggestions when it is asked to", async (t) => {
  site.replaced.set("own.html", "<!doctype html>");
  const page = await newPage(t);
  await page.goto(`${site.url}own.html`);
  const report = await page.evaluate(async (code) => (await import("./lockstep.js")).verify({ ...code, options: { suggest: true } }), INCORRECT);
  assert.ok(report.functions[0].suggestions.some(({ kind, target }) => kind === "drop-flags" && !target.includes("nsw")));
});
