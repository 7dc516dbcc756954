// The forms in which people paste a pair, each over the example that a first visit shows.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertVerdict, button, chooseExample, open, panelText, paste } from "./support/browser.js";

const BEFORE = "sub i8 0, %n";
const AFTER = { correct: "mul i8 %n, -1", incorrect: "mul nsw i8 %n, -1" };

const define = (name, body, checks = "") => `define i8 @${name}(i8 %n) {\n${checks}  %neg = ${body}\n  ret i8 %neg\n}\n`;
const pair = (after) => define("src", BEFORE) + define("tgt", after);
const alive = (name, body) => `define i8 @${name}(i8 %#0) {\n#1:\n  %#2 = ${body.replace("%n", "%#0")}\n  ret i8 %#2\n}\n`;
const dump = (pass, body) => `*** IR Dump After ${pass} on negate ***\n${define("negate", body)}`;

const FORMS = {
  "a diff": (after) => ` define i8 @negate(i8 %n) {\n-  %neg = ${BEFORE}\n+  %neg = ${after}\n   ret i8 %neg\n }\n`,
  "a pair with + before every line": (after) => pair(after).replace(/^(?=.)/gm, "+"),
  "a pair with colour codes": (after) => pair(after).replaceAll("define", "\x1b[1;32mdefine\x1b[0m"),
  "one name defined twice": (after) => define("negate", BEFORE) + define("negate", after),
  "Alive2's output": (after) => `${"-".repeat(40)}\n${alive("src", BEFORE)}=>\n${alive("tgt", after)}Transformation seems to be correct!\n`,
  "calls with no declare": (after) => pair(after).replaceAll("  ret", "  call void @keep(i8 %neg)\n  ret"),
  "dumps": (after) => `*** IR Dump At Start ***\n${define("negate", BEFORE)}${dump("Folder", after)}`,
  "CHECK lines": (after) =>
    define("negate", BEFORE, `; CHECK-LABEL: @negate(\n; CHECK-NEXT:    [[NEG:%.*]] = ${after.replace("%n", "[[N:%.*]]")}\n; CHECK-NEXT:    ret i8 [[NEG]]\n;\n`),
};

test("each form gives the verdict of the clean pair", async (t) => {
  const page = await open(t);
  for (const [name, form] of Object.entries(FORMS)) {
    await t.test(name, async () => {
      for (const [verdict, editor] of [["correct", "Source"], ["incorrect", "Target"]]) {
        await chooseExample(page, "range-check");
        await paste(page, editor, form(AFTER[verdict]));
        await assertVerdict(page, verdict);
        assert.doesNotMatch(await page.locator(".status").innerText(), /identical/);
      }
    });
  }
});

test("the IR that a text was read as is shown, and Swap does not pretend to reverse a diff", async (t) => {
  const page = await open(t);
  await paste(page, "Source", FORMS["a diff"](AFTER.incorrect));
  await assertVerdict(page, "incorrect");
  assert.match(await panelText(page), /the source was read as this IR[^]*sub i8 0[^]*the target was read as this IR[^]*mul nsw/i);
  await button(page, "Swap").click();
  assert.match(await page.getByRole("alert").innerText(), /cannot be swapped/);
});

test("each step of a dump has its own row, with its pass", async (t) => {
  const page = await open(t);
  await paste(page, "Source", FORMS.dumps(AFTER.correct) + dump("Flagger", AFTER.incorrect));
  await assertVerdict(page, "incorrect");
  assert.match(await page.locator(".subject").innerText(), /Flagger.*Incorrect/);
  await page.locator(".functions").getByRole("button", { name: "Folder" }).click();
  assert.match(await page.locator(".subject").innerText(), /Folder.*Correct/);
});
