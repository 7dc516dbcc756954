import assert from "node:assert/strict";
import { test } from "node:test";
import { assertVerdict, button, editor, linkTo, open, openTab, panelText, until } from "./support/browser.js";
import { INCORRECT, pair } from "./support/pairs.js";

async function explain(t, fragment) {
  const page = await open(t, fragment);
  await assertVerdict(page, "incorrect");
  await openTab(page, "Counterexample");
  return page;
}

const remarks = (page, name) => editor(page, name).locator(".remark").allInnerTexts();
const run = (page, name) => page.locator(".runs .section", { has: page.getByRole("heading", { name }) });

test("poison: the inputs in every form, the line where it is born and why, and values beside the lines", async (t) => {
  const page = await explain(t, linkTo(INCORRECT));
  const [x, y] = await page.locator(".inputs tbody tr").allInnerTexts();
  assert.match(x, /i32 %x\s+0x7fffffff\s+2147483647\s+2147483647/);
  assert.match(y, /does not matter/);
  assert.match(await panelText(page), /First difference\s+return value/);
  assert.match(await panelText(page), /Poison is born\s+2147483647 \+ 1 overflows.*nsw\s*target line 2/);
  assert.match(await run(page, "Source").innerText(), /%r\s+-2147483648\s+0x80000000/);
  assert.match(await run(page, "Target").locator(".fault").innerText(), /%r\s+poison/);
  assert.deepEqual((await remarks(page, "Source")).slice(0, 2), ["%x = 2147483647", "-2147483648"]);
  assert.match((await remarks(page, "Target"))[1], /^poison: .*overflows/);

  await button(page, "target line 2").click();
  await page.keyboard.type("; here");
  assert.match(await editor(page, "Target").locator(".cm-line").nth(1).innerText(), /^; here/);
});

test("both sides run again on edited inputs", async (t) => {
  const page = await explain(t, linkTo(INCORRECT));
  await page.getByLabel("Value of %x").fill("banana");
  await button(page, "Run both sides").click();
  await page.getByRole("alert").filter({ hasText: "%x" }).waitFor();

  await page.getByLabel("Value of %x").fill("41");
  await page.keyboard.press("Enter");
  await page.getByText("Poison is born").waitFor({ state: "detached" });
  assert.match(await run(page, "Target").innerText(), /returns 42/i);
  assert.equal((await remarks(page, "Target"))[1], "42");
  await assertVerdict(page, "incorrect");

  await button(page, "Back to the counterexample").click();
  assert.equal(await page.getByLabel("Value of %x").inputValue(), "2147483647");
  assert.match(await panelText(page), /Poison is born/);
});

test("after a run on the user's inputs, the Verdict tab has those inputs, and no hint about needing them", async (t) => {
  const frozen = pair("i8(i8 %x)", ["ret i8 0"], ["%r = add nsw i8 %x, 0", "ret i8 %r"]);
  const page = await explain(t, linkTo(frozen));
  await page.getByLabel("Value of %x").fill("poison");
  await page.keyboard.press("Enter");
  await button(page, "Back to the counterexample").waitFor();
  assert.doesNotMatch(await panelText(page), /needs %x to be poison/);
  await page.getByLabel("Value of %x").fill("77");
  await page.keyboard.press("Enter");
  await until(async () => (await remarks(page, "Source"))[0] === "%x = 77");
  await openTab(page, "Verdict");
  assert.match(await panelText(page), /With your inputs[^]*%x = 77/i);
  await button(page, "Show the counterexample again").click();
  await until(async () => (await remarks(page, "Source"))[0] !== "%x = 77");
  assert.ok((await panelText(page)).includes((await remarks(page, "Source"))[0]));
});

test("undefined behaviour: its line, and the path that the source took", async (t) => {
  const page = await explain(t, "#example=hoist-division");
  assert.match(await panelText(page), /Undefined behaviour\s+.*zero.*\s*target line 3/);
  assert.match(await run(page, "Source").innerText(), /Path: %?entry → %?done/);
  const taken = await editor(page, "Source").locator(".line-value").allInnerTexts();
  assert.ok(taken.some((line) => line.includes("phi")) && !taken.some((line) => line.includes("udiv")));
});

test("undef: what each use chose, and that noundef would fix it", async (t) => {
  const page = await explain(t, "#example=double-use");
  assert.equal(await page.getByLabel("Value of %x").inputValue(), "undef");
  assert.match(await run(page, "Target").innerText(), /Chose[^]*%x as operand 1[^]*%x as operand 2/);
  assert.match(await panelText(page), /Hint\s+.*noundef/);
});

test("memory: a table of bytes, with those that differ marked", async (t) => {
  const page = await explain(t, "#example=merge-stores");
  const rows = await page.locator(".bytes tr").allInnerTexts();
  assert.match(rows[2], /Source\s+01\s+02/);
  assert.match(rows[3], /Target\s+02\s*\(differs\)\s+01\s*\(differs\)/);
});

test("a counterexample to the reverse direction is marked in the source editor", async (t) => {
  const swapped = { source: INCORRECT.target.replace("@tgt", "@src"), target: INCORRECT.source.replace("@src", "@tgt") };
  const page = await explain(t, linkTo(swapped, { bidirectional: true }));
  assert.match(await page.locator("[data-verdict]").innerText(), /in reverse/);
  assert.match(await editor(page, "Source").locator(".line-fault").first().innerText(), /add nsw/);
  assert.equal(await editor(page, "Target").locator(".line-fault").count(), 0);
});
