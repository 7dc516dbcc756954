// What is compared with what, and that the page says so.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertVerdict, button, chooseFiles, editor, linkTo, open, panelText, paste, pastePair, textOf, until,
} from "./support/browser.js";
import { CORRECT, INCORRECT, asModule } from "./support/pairs.js";

const head = (page, name) => page.locator(".pane-head", { has: page.getByRole("heading", { name }) });
const fileNames = async (page) => (await page.locator(".pane-head .file").allTextContents()).join(" ");
const status = (page) => page.locator(".status").innerText();
const [BEFORE, AFTER] = [INCORRECT.source.replace("@src", "@f"), INCORRECT.target.replace("@tgt", "@f")];

test("two files take the sides that their names say, in either order, and the names are shown", async (t) => {
  const page = await open(t);
  for (const [source, target] of [
    ["before-opt.ll", "after-opt.ll"],
    ["unoptimized.ll", "optimized.ll"],
    ["newton.ll", "newton.opt.ll"],
    ["no-opt.ll", "opt.ll"],
    ["a.O0.ll", "a.O2.ll"],
  ]) {
    for (const files of [[[source, BEFORE], [target, AFTER]], [[target, AFTER], [source, BEFORE]]]) {
      await button(page, "New").click();
      await chooseFiles(page, ...files);
      await until(async () => (await textOf(page, "Source")) !== "");
      await assertVerdict(page, "incorrect");
      assert.equal(await fileNames(page), `${source} ${target}`);
      assert.equal(await page.getByRole("alert").count(), 0);
    }
  }
  await page.reload();
  await until(async () => (await fileNames(page)) === "a.O0.ll a.O2.ll");
  await paste(page, "Target", BEFORE);
  await until(async () => (await fileNames(page)) === "a.O0.ll ");
});

test("names that do not say which is the source are announced, and Swap changes the sides", async (t) => {
  const page = await open(t);
  await chooseFiles(page, ["options.ll", AFTER], ["renewal.ll", BEFORE]);
  assert.match(await page.getByRole("alert").innerText(), /do not say.*options\.ll/);
  await assertVerdict(page, "correct");
  await button(page, "Swap them").click();
  await assertVerdict(page, "incorrect");
  assert.equal(await fileNames(page), "renewal.ll options.ll");
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("Swap also reverses @src and @tgt, in two editors or in one", async (t) => {
  for (const code of [INCORRECT, { source: asModule(INCORRECT) }]) {
    const page = await open(t, linkTo(code));
    await assertVerdict(page, "incorrect");
    await button(page, "Swap").click();
    await assertVerdict(page, "correct");
    await button(page, "Swap").click();
    await assertVerdict(page, "incorrect");
    assert.equal(await textOf(page, "Source"), code.source);
  }
});

test("a module with a misspelt @tgt is never checked against what is left of an example", async (t) => {
  const page = await open(t, "#example=drop-nsw");
  const leftover = await textOf(page, "Target");
  await paste(page, "Source", `${leftover.replace("@tgt", "@src")}\n${leftover}`);
  await assertVerdict(page, "correct");
  await editor(page, "Source").getByText("@tgt").click();
  await page.keyboard.type("x");
  await assertVerdict(page, "error");
  await page.reload();
  await assertVerdict(page, "error");
  assert.match(await panelText(page), /no definition of @tgt/);
  const remark = head(page, "Target").getByText("Not used");
  assert.ok(await remark.evaluate((it) => it.offsetWidth > 40 && it.scrollWidth <= it.offsetWidth));

  await button(page, "Use it").click();
  await assertVerdict(page, "unknown");
  assert.deepEqual(await page.locator(".functions .badge").allInnerTexts(), ["Unknown", "Correct"]);

  const fresh = await open(t, "#example=drop-nsw");
  await paste(fresh, "Source", `${leftover.replace("@tgt", "@src")}\n${leftover.replace("@tgt", "@tg")}`);
  await assertVerdict(fresh, "error");
});

test("a pair in both editors is checked as a pair", async (t) => {
  const module = asModule(INCORRECT);
  const page = await open(t, linkTo({ source: module, target: module }));
  await assertVerdict(page, "incorrect");
  await pastePair(page, { source: asModule(CORRECT), target: module });
  await assertVerdict(page, "incorrect");
  assert.match(await head(page, "Source").innerText(), /Not used/);
});

test("two modules that each hold a pair are compared by name, and the page says what that leaves out", async (t) => {
  const module = asModule(INCORRECT);
  const page = await open(t, linkTo({ source: module, target: module.replaceAll("%r", "%s") }));
  await assertVerdict(page, "correct");
  assert.match(await head(page, "Source").innerText(), /own pair is not checked/);
  await head(page, "Source").getByRole("button", { name: "Check that pair" }).click();
  await assertVerdict(page, "incorrect");
});

test("identical sides are called so", async (t) => {
  const same = { source: CORRECT.source, target: CORRECT.source.replace("@src", "@tgt") };
  const page = await open(t, linkTo(same));
  await assertVerdict(page, "correct");
  assert.match(await status(page), /The two sides are identical\./);
  await pastePair(page, { source: same.source + BEFORE, target: CORRECT.target + BEFORE });
  await assertVerdict(page, "correct");
  assert.match(await status(page), /identical in 1 of 2 functions/);
  await pastePair(page, CORRECT);
  await assertVerdict(page, "correct");
  assert.doesNotMatch(await status(page), /identical/);
});
