// The user's text is never lost, and an address shows what it showed before.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertVerdict, button, chooseExample, editor, linkTo, open, openMenu, paste, pastePair, site, textOf, until,
} from "./support/browser.js";
import { CORRECT, INCORRECT } from "./support/pairs.js";

const shows = (page, source) => until(async () => (await textOf(page, "Source")) === source);
const storedDrafts = (page) => page.evaluate(() => Object.keys(localStorage).filter((key) => key.includes("draft")).length);

test("undo stays within one document", async (t) => {
  const page = await open(t);
  await pastePair(page, INCORRECT);
  const draft = await page.getByLabel("Example", { exact: true }).inputValue();
  await chooseExample(page, "range-check");
  await chooseExample(page, draft);
  await editor(page, "Source").pressSequentially("; typed");
  for (const name of ["Source", "Source", "Source", "Target"]) await editor(page, name).press("ControlOrMeta+z");
  await page.reload();
  assert.deepEqual({ source: await textOf(page, "Source"), target: await textOf(page, "Target") }, INCORRECT);
});

test("only the user deletes drafts, and can undo that", async (t) => {
  const page = await open(t);
  await editor(page, "Source").waitFor();
  await page.evaluate(() => {
    for (let id = 1; id <= 23; id++) {
      localStorage.setItem(`lockstep.draft.1.${id}`, JSON.stringify({ revision: { id, saved: id }, document: { source: `; number ${id}` } }));
    }
  });
  await chooseExample(page, "range-check");
  await paste(page, "Source", "; the newest");
  await until(async () => (await storedDrafts(page)) >= 24);
  assert.equal(await page.locator("optgroup[label='Older drafts'] option").count(), 4);

  await button(page, "Delete older drafts (4)").click();
  assert.equal(await storedDrafts(page), 20);
  await button(page, "Undo").click();
  assert.equal(await storedDrafts(page), 24);

  await button(page, "Delete it").click();
  await shows(page, "");
  await editor(page, "Source").pressSequentially("; meanwhile");
  await button(page, "Undo").click();
  await shows(page, "; the newest");
  assert.equal(await storedDrafts(page), 25);
});

test("an option that is changed after Share is still in force after a reload", async (t) => {
  const page = await open(t, "#example=double-use");
  await button(page, "Share").click();
  await page.getByText("Link copied.").waitFor();
  await openMenu(page, "Options");
  await page.getByLabel("Inputs may be undef").uncheck();
  await assertVerdict(page, "correct");
  assert.doesNotMatch(page.url(), /#s1=/);
  await page.reload();
  await assertVerdict(page, "correct");
});

test("Back from a link, followed or pasted, shows what was there before", async (t) => {
  const page = await open(t);
  const start = await textOf(page, "Source");
  await page.goto(site.url + linkTo(CORRECT));
  await shows(page, CORRECT.source);
  await page.goBack();
  await shows(page, start);

  await pastePair(page, INCORRECT);
  await paste(page, "Source", site.url + linkTo(CORRECT));
  await shows(page, CORRECT.source);
  await page.goBack();
  await shows(page, INCORRECT.source);
  await page.goForward();
  await shows(page, CORRECT.source);
});

test("each of two tabs reloads its own draft", async (t) => {
  const first = await open(t);
  await pastePair(first, INCORRECT);
  const second = await first.context().newPage();
  await second.goto(site.url);
  await button(second, "New").click();
  await pastePair(second, CORRECT);
  for (const [page, code] of [[first, INCORRECT], [second, CORRECT]]) {
    await page.reload();
    assert.equal(await textOf(page, "Source"), code.source);
  }
});

test("a link opens with a space after it, or a line break inside", async (t) => {
  const link = linkTo(INCORRECT);
  const broken = (by) => link.slice(0, 40) + by + link.slice(40);
  for (const fragment of [`${link}%20`, broken("%0D%0A"), broken("%20")]) {
    await assertVerdict(await open(t, fragment), "incorrect");
  }
  const page = await open(t);
  await paste(page, "Source", ` ${site.url}${broken("\r\n  ")} \n`);
  await shows(page, INCORRECT.source);
});

test("a complaint goes with the next change", async (t) => {
  const page = await open(t, "#s1=AAAA");
  assert.match(await page.getByRole("alert").innerText(), /damaged/);
  await editor(page, "Source").pressSequentially(";");
  await assertVerdict(page, "error");
  assert.equal(await page.getByRole("alert").count(), 0);
});
