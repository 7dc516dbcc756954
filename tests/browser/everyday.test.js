import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertVerdict, button, chooseExample, chooseFiles, clipboard, copiedMarkdown, downloadOf, editor, linkTo, open, openMenu,
  openTab, panelText, paste, pastePair, site, textOf, until, verdictOf,
} from "./support/browser.js";
import { CORRECT, ENDLESS, INCORRECT, asModule, pair } from "./support/pairs.js";

const headline = (page) => page.locator("[data-verdict]").innerText();

test("it checks as you type, and highlights", async (t) => {
  const page = await open(t, linkTo(CORRECT));
  await assertVerdict(page, "correct");
  assert.deepEqual(await editor(page, "Target").locator(".token-keyword").allInnerTexts(), ["define", "add", "ret"]);
  await editor(page, "Target").press("ControlOrMeta+Home");
  for (const key of ["ArrowDown", "End", "Backspace", "x"]) await page.keyboard.press(key);
  await assertVerdict(page, "incorrect");
});

test("the options change the check, and show as flags", async (t) => {
  const page = await open(t, "#example=double-use");
  await assertVerdict(page, "incorrect");
  await openMenu(page, "Options");
  await page.getByLabel("Inputs may be undef").uncheck();
  await assertVerdict(page, "correct");
  assert.match(await panelText(page), /Assumptions[^]*undef/i);
  assert.equal(await page.locator(".flags").innerText(), "--disable-undef-input");

  await chooseExample(page, "select-to-and");
  await page.getByLabel("Inputs may be poison").uncheck();
  await page.getByLabel("Inputs may be undef").uncheck();
  await assertVerdict(page, "correct");

  await chooseExample(page, "drop-nsw");
  await page.getByLabel("Check both directions").check();
  await assertVerdict(page, "incorrect");

  await chooseExample(page, "closed-form");
  await page.getByLabel("Unroll source loops").fill("3");
  await page.getByLabel("Seconds for each function").fill("60");
  await page.keyboard.press("Enter");
  assert.equal(await headline(page), "Correct up to 3 iterations");
  assert.equal(await page.getByLabel("alive-tv flags").inputValue(), "--src-unroll=3 --timeout=60");

  await page.getByLabel("alive-tv flags").fill("-src-unroll=2 --nonsense");
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("alert").innerText(), /--nonsense/);
  await page.getByLabel("alive-tv flags").fill("-src-unroll=2 --require-proof");
  await page.keyboard.press("Enter");
  await assertVerdict(page, "unknown");
});

test("pasted flags leave the solver as it is, unless they name one", async (t) => {
  const page = await open(t, linkTo(CORRECT, { solver: "builtin" }));
  await openMenu(page, "Options");
  for (const [flags, solver] of [["-disable-undef-input", "builtin"], ["-disable-undef-input --solver=race", "race"]]) {
    await page.getByLabel("alive-tv flags").fill(flags);
    await page.keyboard.press("Enter");
    await assertVerdict(page, "correct");
    assert.equal(await page.getByLabel("Solver").inputValue(), solver);
    assert.equal(await page.locator(".flags").innerText(), "--disable-undef-input");
  }
});

test("a double click on Check does not cancel", async (t) => {
  const page = await open(t, linkTo(ENDLESS, { solver: "builtin", timeout: 1 }));
  await assertVerdict(page, "unknown");
  await button(page, "Check").dblclick({ delay: 20 });
  assert.equal(await headline(page), "Unknown: time ran out");
});

test("files are opened or dropped, as Windows saves them too, and bitcode is refused", async (t) => {
  const page = await open(t);
  const windows = (text, encoding) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, encoding);
  await chooseFiles(page, ["after.ll", windows(INCORRECT.target, "utf16le")], ["before.ll", windows(INCORRECT.source, "utf8")]);
  await until(async () => (await textOf(page, "Source")) === INCORRECT.source);
  await assertVerdict(page, "incorrect");

  await chooseFiles(page, ["a.bc", Buffer.from([0x42, 0x43, 0xc0, 0xde, 0x35, 0x14, 0, 0])]);
  assert.match(await page.getByRole("alert").innerText(), /a\.bc was not opened.*llvm-dis/);
  assert.equal(await textOf(page, "Source"), INCORRECT.source);

  await editor(page, "Target").evaluate((content, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "pair.ll"));
    content.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, asModule(CORRECT));
  await until(async () => (await textOf(page, "Target")) === asModule(CORRECT));
  await assertVerdict(page, "correct");
});

test("the report downloads as JSON and copies as Markdown", async (t) => {
  const page = await open(t, linkTo(INCORRECT));
  await assertVerdict(page, "incorrect");
  await openMenu(page, "Export");
  const report = JSON.parse(await downloadOf(page, "Download JSON report"));
  assert.equal(report.functions[0].reason, "target-more-poisonous");
  assert.equal(report.functions[0].counterexample.arguments[0].value, "2147483647");

  const markdown = await copiedMarkdown(page);
  assert.ok(markdown.startsWith("**Incorrect: the target is more poisonous**\n\n"));
  assert.ok(markdown.includes(`\`\`\`llvm\n${INCORRECT.source}\`\`\``));
  assert.match(markdown, /- Input: `i32 %x = 2147483647`/);
  assert.ok(markdown.includes(`[Lockstep](<${site.url}#s1=`));
});

test("a draft survives a reload, an example, a link, and edits to those", async (t) => {
  const page = await open(t);
  await pastePair(page, INCORRECT);
  await page.getByLabel("Solver").selectOption("builtin");
  await page.reload();
  assert.equal(await textOf(page, "Target"), INCORRECT.target);
  assert.equal(await page.getByLabel("Solver").inputValue(), "builtin");

  await chooseExample(page, "range-check");
  await editor(page, "Source").pressSequentially("; edited ");
  await page.goto(site.url + linkTo(CORRECT));
  await until(async () => (await textOf(page, "Source")) === CORRECT.source);
  await editor(page, "Source").pressSequentially("; edited ");
  await page.reload();
  assert.match(await textOf(page, "Source"), /; edited/);

  const drafts = page.locator("optgroup[label=Yours] option");
  assert.equal(await drafts.count(), 3);
  await chooseExample(page, await drafts.filter({ hasText: "%r = add i32 %x, 1" }).getAttribute("value"));
  assert.equal(await textOf(page, "Target"), INCORRECT.target);
  await button(page, "Delete it").click();
  await page.reload();
  await editor(page, "Source").waitFor();
  assert.equal(await drafts.count(), 2);
});

test("two tabs do not overwrite each other's draft, and a version 1 draft opens", async (t) => {
  const first = await open(t);
  const stored = JSON.stringify({ revision: { id: 5, saved: 5 }, document: { ...INCORRECT, options: {} } });
  await first.evaluate((stored) => localStorage.setItem("lockstep.draft.1.5", stored), stored);
  await first.reload();
  await assertVerdict(first, "incorrect");
  const second = await first.context().newPage();
  await second.goto(site.url);
  await verdictOf(second);
  const storage = () => second.evaluate(() => Object.values(localStorage).join());
  await paste(first, "Source", "; from the first tab");
  await until(async () => (await storage()).includes("first tab"));
  await paste(second, "Source", "; from the second tab");
  assert.match(await storage(), /first tab/);
  assert.match(await storage(), /second tab/);
});

test("a share link holds the whole state, and a damaged one says so", async (t) => {
  const page = await open(t);
  const code = { ...INCORRECT, source: `; naïve ✓\n${INCORRECT.source}` };
  await pastePair(page, code);
  await page.getByLabel("Solver").selectOption("builtin");
  await openMenu(page, "Options");
  await page.getByLabel("Check both directions").check();
  await button(page, "Share").click();
  await page.getByText("Link copied.").waitFor();
  const link = await clipboard(page);
  assert.equal(link, page.url());
  const fragment = new URL(link).hash;

  const other = await open(t, fragment);
  await assertVerdict(other, "incorrect");
  assert.deepEqual({ source: await textOf(other, "Source"), target: await textOf(other, "Target") }, code);
  assert.equal(await other.getByLabel("Solver").inputValue(), "builtin");
  assert.equal(await other.locator(".flags").innerText(), "--bidirectional");

  for (const [damaged, message] of [[fragment.slice(0, -9), "damaged"], [fragment.replace("s1", "s99"), "newer version"]]) {
    await page.goto(site.url + damaged);
    await page.getByRole("alert").filter({ hasText: message }).waitFor();
    assert.equal(await textOf(page, "Source"), code.source);
  }
});

test("markup in names stays text everywhere", async (t) => {
  const markup = "<img src=x onerror=window.ran=1></script><b>```";
  const name = `%"${markup}"`;
  const hostile = pair(`i8(i8 ${name})`, [`ret i8 ${name}`], [`%"<i>r" = add nsw i8 ${name}, 1`, `ret i8 %"<i>r"`]);
  const quoted = (text) => text.replace(/@(src|tgt)\(/, `@"$1_${markup}"(`);
  const source = asModule(CORRECT, { source: quoted(hostile.source), target: quoted(hostile.target) });
  const page = await open(t, linkTo({ source }));
  const assertText = async (where) => {
    await where.filter({ hasText: markup }).first().waitFor();
    assert.equal(await page.locator("img:not(.cm-widgetBuffer), b, i").count(), 0);
  };
  await assertVerdict(page, "incorrect");
  await assertText(page.locator(".functions"));
  await assertText(page.locator(".remark"));
  for (const tab of ["Verdict", "Counterexample", "LLVM IR"]) {
    await openTab(page, tab);
    await assertText(page.getByRole("tabpanel"));
  }
  await openTab(page, "SMT2");
  await editor(page, "SMT2 script").waitFor();
  await assertText(page.locator("main"));

  const outsideCode = (await copiedMarkdown(page)).replaceAll(/\\.|(?<!`)(`+)(?!`)[^]*?(?<!`)\1(?!`)/g, "");
  assert.doesNotMatch(outsideCode, /<img|<b>|<i>|`/);

  await openTab(page, "Verdict");
  await paste(page, "Source", source.replace("ret i8 %r", `ret i8 ${name}`));
  await assertVerdict(page, "error");
  await assertText(page.locator(".diagnostic"));
  assert.equal(await page.evaluate(() => window.ran), undefined);
});
