import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertVerdict, button, chooseExample, downloadOf, editor, linkTo, open, openMenu, openTab, panelText, paste, pastePair,
  site, textOf, until,
} from "./support/browser.js";
import { C_LOOPS, CORRECT } from "./support/pairs.js";

const SLOW_MACHINE = { timeout: 600 };

test("a new pair with a loop is proved under each solver, and then broken", async (t) => {
  const page = await open(t, linkTo(CORRECT, SLOW_MACHINE));
  await pastePair(page, C_LOOPS);
  await assertVerdict(page, "correct");

  for (const [solver, credit] of [["dynamic", /dynamic inference/], ["spacer", /Spacer/]]) {
    await t.test(solver, async () => {
      await page.getByLabel("Solver").selectOption(solver);
      await assertVerdict(page, "correct");
      assert.match(await page.locator(".status").innerText(), credit);
      await openTab(page, "Invariants");
      assert.match(await panelText(page), /At line 3 of the source and line 3 of the target[^]*last₁/);
    });
  }

  await t.test("the tabs show the clauses and the IR", async () => {
    await openTab(page, "SMT2");
    assert.match(await downloadOf(page, "Download SMT2"), /set-logic HORN/);
    await openTab(page, "LLVM IR");
    assert.match(await textOf(page, "Source as parsed"), /define .*@fare/);
  });

  await t.test("a counterexample has C's names and lines", async () => {
    await page.getByLabel("Solver").selectOption("race");
    await paste(page, "Target", C_LOOPS.target.replace("last += 5", "last += left == 9 ? 6 : 5"));
    await assertVerdict(page, "incorrect");
    await openTab(page, "Verdict");
    assert.match(await panelText(page), /stops = 9\b/);
  });

  await t.test("a compile error shows in the editor", async () => {
    await paste(page, "Target", C_LOOPS.target.replace("last += 5", "least += 5"));
    await assertVerdict(page, "error");
    assert.match(await panelText(page), /target:4:5 .*least/);
    assert.equal(await editor(page, "Target").locator(".cm-lintRange-error").count(), 1);
  });

  await t.test("a malformed pattern is an error", async () => {
    await paste(page, "Target", C_LOOPS.target);
    await openMenu(page, "Patterns");
    await page.getByLabel("Candidates for invariants").fill("_ <= ;");
    await assertVerdict(page, "error");
    await page.getByLabel("Candidates for invariants").fill("_ <= _ + 1;");
    await assertVerdict(page, "correct");
  });

  await t.test("the usual headers are there", async () => {
    const headers = ["stdint", "stddef", "stdbool", "limits", "string", "stdlib", "stdio", "assert", "math"];
    const includes = headers.map((name) => `#include <${name}.h>\n`).join("");
    await pastePair(page, {
      source: `${includes}bool is_big(uint32_t x) { assert(x != 1); return x > INT_MAX; }\n`,
      target: `${includes}bool is_big(uint32_t x) { assert(x != 1); return (int32_t)x < 0; }\n`,
    });
    await assertVerdict(page, "correct");
  });
});

test("a C example needs no clang", async (t) => {
  site.served.length = 0;
  const page = await open(t);
  await chooseExample(page, "strength-reduction");
  await assertVerdict(page, "correct");
  assert.deepEqual(site.served.filter(({ name }) => name.includes("clang")), []);
});

test("clang's optimiser makes a target", async (t) => {
  const sum = CORRECT.source.replace("@src", "@sum");
  const page = await open(t, linkTo(CORRECT, SLOW_MACHINE));
  for (const [name, source] of [
    ["from IR", sum],
    ["from IR that is marked optnone", `${sum.replace(" {", " #0 {")}\nattributes #0 = { noinline nounwind optnone }\n`],
    ["from C", "unsigned sum(unsigned x, unsigned y) { return (x & y) + (x | y); }\n"],
  ]) {
    await t.test(name, async () => {
      await pastePair(page, { source, target: " " });
      await openMenu(page, "From the source");
      await button(page, "Optimise with -O2").click();
      await until(async () => (await textOf(page, "Target")).includes("@sum"));
      assert.match(await textOf(page, "Source"), /= and /);
      assert.doesNotMatch(await textOf(page, "Target"), /= and /);
      await assertVerdict(page, "correct");
    });
  }
});
