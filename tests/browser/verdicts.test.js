import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { readExamples } from "../../web/bundle/examples.js";
import {
  assertVerdict, button, chooseExample, downloadOf, editor, linkTo, newPage, open, openTab, panelText, paste,
  pastePair, site, textOf, until, verdictOf,
} from "./support/browser.js";
import { CORRECT, ENDLESS, INCORRECT, MALFORMED, asModule, pair } from "./support/pairs.js";
import { serve } from "./support/server.js";

test("the first example is checked on load, with under 1.3 MB of gzip and no Z3", async (t) => {
  site.served.length = 0;
  const page = await open(t);
  await assertVerdict(page, "correct");
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  const sizes = site.served.map(({ name, body }) => [name, gzipSync(body).length]);
  const total = sizes.reduce((sum, [, size]) => sum + size, 0);
  t.diagnostic(`${total} bytes of gzip: ${sizes.map((entry) => entry.join(" ")).join(", ")}`);
  assert.deepEqual(sizes.filter(([name]) => name.includes("z3")), []);
  assert.ok(total < 1_300_000, `${total} bytes`);
});

for (const [solver, credit] of [["builtin", /built-in/], ["z3", /Z3/], ["race", /built-in|Z3/]]) {
  test(`${solver}: correct, incorrect, a parse error and a cancel`, async (t) => {
    const page = await open(t, linkTo(CORRECT, { timeout: 600 }));
    await page.getByLabel("Solver").selectOption(solver);
    await assertVerdict(page, "correct");
    assert.match(await page.locator(".status").innerText(), credit);

    await pastePair(page, INCORRECT);
    await assertVerdict(page, "incorrect");
    assert.match(await page.locator(".status").innerText(), credit);
    assert.match(await panelText(page), /%x = 2147483647/);

    await pastePair(page, MALFORMED);
    await assertVerdict(page, "error");
    assert.match(await panelText(page), /target:2:8 .*addd/);
    assert.equal(await page.locator(".cm-lintRange-error").innerText(), "addd");

    await pastePair(page, ENDLESS);
    await page.locator(".status", { hasText: solver === "builtin" ? "solver:" : "Z3:" }).waitFor();
    await page.locator("[aria-current=step]", { hasText: "Solve" }).waitFor();
    assert.equal(await page.locator("[data-verdict]").count(), 0);
    await button(page, "Cancel").click();
    await assertVerdict(page, "unknown");
    assert.equal(await page.locator("[data-verdict]").innerText(), "Unknown: cancelled");

    await pastePair(page, CORRECT);
    await assertVerdict(page, "correct");
  });
}

test("the time limit ends a Z3 that cannot end itself", async (t) => {
  const page = await open(t, linkTo(ENDLESS, { solver: "z3", timeout: 0.5 }));
  await assertVerdict(page, "unknown");
  assert.match(await page.locator("[data-verdict]").innerText(), /time ran out/);
});

test("where Z3 cannot start, the page says so and the race goes on", async (t) => {
  const broken = await serve();
  t.after(broken.close);
  broken.missing = /z3/;
  const page = await newPage(t);
  await page.goto(broken.url + linkTo(CORRECT, { solver: "z3" }));
  await assertVerdict(page, "unknown");
  assert.match(await panelText(page), /Z3 could not start/);
  await page.getByLabel("Solver").selectOption("race");
  await assertVerdict(page, "correct");
});

test("one module with both sides can be pasted into either editor, and the other's text stays", async (t) => {
  for (const [used, other] of [["Source", "Target"], ["Target", "Source"]]) {
    const page = await open(t, linkTo(CORRECT));
    await paste(page, used, asModule(INCORRECT));
    await assertVerdict(page, "incorrect");
    assert.match(await editor(page, used).locator(".line-fault").first().innerText(), /add nsw/);
    assert.equal(await textOf(page, other), CORRECT[other.toLowerCase()]);
  }
});

test("a verdict is withdrawn by the keystroke that makes it stale", async (t) => {
  const page = await open(t, linkTo(INCORRECT));
  await assertVerdict(page, "incorrect");
  await editor(page, "Target").evaluate((content) => {
    const look = () => ["[data-verdict]", ".remark", ".stale"].map((it) => document.querySelectorAll(it).length);
    new MutationObserver(() => setTimeout(() => (window.afterEdit ??= look()))).observe(content, {
      subtree: true,
      childList: true,
      characterData: true,
    });
  });
  await paste(page, "Target", INCORRECT.target.replace("nsw ", ""));
  await assertVerdict(page, "correct");
  assert.deepEqual(await page.evaluate(() => window.afterEdit), [0, 0, 1]);
});

test("many pairs are listed as they finish, while one is still being solved", async (t) => {
  const good = pair("i8(i8 %x)", ["%r = mul i8 %x, 4", "ret i8 %r"], ["%r = shl i8 %x, 2", "ret i8 %r"], "_good");
  const page = await open(t, linkTo({ source: asModule(ENDLESS, good, INCORRECT) }, { solver: "builtin", timeout: 600 }));
  const list = page.getByRole("list", { name: "Functions" });
  const shown = async () => (await list.locator(".badge").allInnerTexts()).join();
  await until(async () => (await shown()) === "Checking…,Correct,Incorrect");
  assert.match(await panelText(page), /2147483647/);
  await list.getByRole("button", { name: "@src_good" }).click();
  assert.match(await panelText(page), /refines/);
  await button(page, "Cancel").click();
  await assertVerdict(page, "incorrect");
  assert.equal(await shown(), "Incorrect,Unknown,Correct");
});

test("native z3 answers the SMT2 scripts the same way, and the IR tab shows both sides", async (t) => {
  for (const [code, isCorrect] of [[CORRECT, true], [INCORRECT, false]]) {
    const page = await open(t, linkTo(code));
    await verdictOf(page);
    await openTab(page, "SMT2");
    await page.getByLabel("Query").waitFor();
    const answers = [];
    for (let index = 0; index < (await page.getByLabel("Query").locator("option").count()); index++) {
      await page.getByLabel("Query").selectOption({ index });
      const input = await downloadOf(page, "Download SMT2");
      answers.push(execFileSync("z3", ["-in"], { input, encoding: "utf8" }).split("\n")[0]);
    }
    assert.ok(answers.length > 0 && answers.every((answer) => /^(un)?sat$/.test(answer)), answers.join());
    assert.equal(answers.includes("sat"), !isCorrect);
    await openTab(page, "LLVM IR");
    assert.match(await textOf(page, "Source as parsed"), /define .*@src/);
    assert.match(await textOf(page, "Target as parsed"), /define .*@tgt[^]*%r = add/);
  }
});

test("every example gives the verdict that it states", async (t) => {
  const examples = readExamples();
  assert.ok(examples.length >= 24);
  const page = await open(t);
  for (const { id, group, title, teaches, expect } of examples) {
    await t.test(id, async () => {
      const label = await page.locator(`optgroup[label="${group}"] > option[value="${id}"]`).textContent();
      assert.equal(label, title + (expect === "incorrect" ? "!" : ""));
      await chooseExample(page, id);
      await assertVerdict(page, expect);
      assert.ok((await page.locator(".caption").innerText()).includes(teaches));
    });
  }
});
