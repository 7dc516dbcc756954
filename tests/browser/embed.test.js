import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { assertAccessible } from "./support/axe.js";
import { assertVerdict, button, newPage, paste, site, textOf, until, verdictOf } from "./support/browser.js";
import { CORRECT, ENDLESS, INCORRECT, asModule } from "./support/pairs.js";
import { BINARIES, DIST, ROOT, serve } from "./support/server.js";

const escape = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const pre = (text) => `<pre>${escape(text)}</pre>`;
const widget = (code, attributes = "") => `<lockstep-check ${attributes}>${pre(asModule(code))}</lockstep-check>`;

/** A docs page on another origin, whose CSP allows the site's script and frame and nothing else. */
async function docs(t, body, options) {
  const host = await serve(tmpdir());
  t.after(host.close);
  host.headers["content-security-policy"] = `default-src 'none'; script-src ${site.origin}; frame-src ${site.origin}`;
  host.replaced.set("index.html", `<!doctype html><script src="${site.url}embed.js"></script><h1>Docs</h1>${body}`);
  const page = await newPage(t, options);
  await page.addInitScript(() => {
    window.verdicts = [];
    window.violations = [];
    document.addEventListener("verdict", (event) => window.verdicts.push(event.detail.verdict));
    document.addEventListener("securitypolicyviolation", (event) => window.violations.push(event.violatedDirective));
  });
  return { page, go: () => page.goto(host.url) };
}

async function openDocs(t, body, options) {
  const { page, go } = await docs(t, body, options);
  await go();
  return page;
}

const frameOf = (page, index = 0) => page.locator("lockstep-check").nth(index).locator("iframe").contentFrame();
const verdicts = (page, count) =>
  until(() => page.evaluate((count) => window.verdicts.length >= count, count)).then(() => page.evaluate(() => window.verdicts));

test("an element becomes an editable checker across origins, under a strict CSP", async (t) => {
  const page = await openDocs(t, `<lockstep-check expect="incorrect">${pre(INCORRECT.source)}${pre(INCORRECT.target)}</lockstep-check>`);
  const frame = frameOf(page);
  await assertVerdict(frame, "incorrect");
  assert.deepEqual(await verdicts(page, 1), ["incorrect"]);
  assert.equal(await page.locator("pre").first().isVisible(), false);
  assert.equal(await page.locator("lockstep-check").evaluate((it) => it.report.functions[0].reason), "target-more-poisonous");
  await assertAccessible(page.frames()[1]);

  const height = async () => (await page.locator("iframe").boundingBox()).height;
  const fits = async () => (await height()) === (await frame.locator("body").evaluate((it) => Math.ceil(it.getBoundingClientRect().height)));
  await until(fits);
  const before = await height();
  await frame.getByText("Both runs, step by step").click();
  await until(async () => (await fits()) && (await height()) > before);

  await paste(frame, "Target", INCORRECT.target.replace("nsw ", ""));
  assert.deepEqual(await verdicts(page, 2), ["incorrect", "correct"]);
  await button(frame, "Undo my changes").click();
  await assertVerdict(frame, "incorrect");
  assert.deepEqual(await page.evaluate(() => window.violations), []);

  const [full] = await Promise.all([page.context().waitForEvent("page"), frame.getByRole("link", { name: "Open in Lockstep" }).click()]);
  await full.getByLabel("Solver").waitFor();
  assert.equal(await textOf(full, "Target"), INCORRECT.target.trimEnd());
});

test("embed.js also works as a module", async (t) => {
  for (const script of [`<script type="module" src="embed.js"></script>`, `<script type="module">import "./embed.js";</script>`]) {
    site.replaced.set("module.html", `<!doctype html>${script}${widget(INCORRECT)}`);
    const page = await newPage(t);
    await page.goto(`${site.url}module.html`);
    await assertVerdict(frameOf(page), "incorrect");
  }
});

test("classes mark existing blocks, as Sphinx writes them, and a wrong expectation shows", async (t) => {
  const numbered = asModule(INCORRECT).replaceAll(/^/gm, `<span class="linenos">1</span>`);
  const sphinx = `<div class="lockstep expect-correct highlight-llvm"><div class="highlight"><pre>${numbered}</pre></div></div>`;
  const page = await openDocs(t, sphinx);
  await assertVerdict(frameOf(page), "incorrect");
  await frameOf(page).getByText("The author expected this to be correct.").waitFor();
});

test("it loads only when scrolled into view, and follows the host's theme", async (t) => {
  const page = await openDocs(t, widget(CORRECT) + "<br>".repeat(200) + widget(INCORRECT));
  await assertVerdict(frameOf(page), "correct");
  assert.equal(await page.locator("iframe").count(), 1);

  const theme = (name) => frameOf(page).locator(`html[data-theme=${name}]`).waitFor();
  await theme("light");
  await page.evaluate(() => (document.documentElement.style.color = "oklch(0.9 0 0)"));
  await theme("dark");
  await page.locator("lockstep-check").first().evaluate((it) => it.setAttribute("theme", "light"));
  await theme("light");

  await page.locator("lockstep-check").last().scrollIntoViewIfNeeded();
  await assertVerdict(frameOf(page, 1), "incorrect");
});

test("without JavaScript the code still shows", async (t) => {
  const page = await openDocs(t, widget(CORRECT), { javaScriptEnabled: false });
  assert.equal((await page.locator("pre").innerText()).trim(), asModule(CORRECT).trim());
  assert.ok(await page.locator("pre").isVisible());
});

test("ten widgets never hold more than one Z3", async (t) => {
  const { page, go } = await docs(t, widget(CORRECT, `flags="--solver=z3"`).repeat(10), { viewport: { width: 900, height: 6000 } });
  await page.addInitScript(() => {
    window.z3Spans = [];
    window.Worker = class extends Worker {
      constructor(script, options) {
        super(script, options);
        if (options.name === "lockstep-z3") window.z3Spans.push((this.span = { from: Date.now(), to: Number.MAX_VALUE }));
      }
      terminate() {
        super.terminate();
        if (this.span) this.span.to = Math.min(this.span.to, Date.now());
      }
    };
  });
  await go();
  assert.deepEqual(await verdicts(page, 10), Array(10).fill("correct"));
  const spans = (await Promise.all(page.frames().map((frame) => frame.evaluate(() => window.z3Spans)))).flat();
  spans.sort((a, b) => a.from - b.from);
  assert.equal(spans.length, 10);
  for (let index = 1; index < spans.length; index++) assert.ok(spans[index - 1].to <= spans[index].from);
});

test("a real mdBook build gets working widgets, and verify-docs checks it", async (t) => {
  const output = mkdtempSync(join(tmpdir(), "lockstep-book-"));
  t.after(() => rmSync(output, { recursive: true }));
  const book = join(ROOT, "tests/browser/book");
  execFileSync("mdbook", ["build", book, "--dest-dir", output], { stdio: "pipe" });
  const lockstep = join(BINARIES, "lockstep");
  assert.match(execFileSync(lockstep, ["verify-docs", join(book, "src")], { encoding: "utf8" }), /2 as expected, 0 not/);

  symlinkSync(DIST, join(output, "lockstep"));
  const host = await serve(output);
  t.after(host.close);
  const page = await newPage(t, { viewport: { width: 1200, height: 2000 }, colorScheme: "light" });
  await page.goto(`${host.url}passes/shifts.html`);
  assert.deepEqual([await verdictOf(frameOf(page, 0)), await verdictOf(frameOf(page, 1))], ["correct", "incorrect"]);
  await page.getByLabel("Change theme").click();
  await page.getByRole("menuitem", { name: "Navy" }).click();
  await frameOf(page).locator("html[data-theme=dark]").waitFor();
});

test("the ES module verifies, reports progress, rejects a bad request and aborts", async (t) => {
  const host = await serve();
  t.after(host.close);
  host.replaced.set("own.html", "<!doctype html><title>A page with its own interface</title>");
  const page = await newPage(t);
  await page.goto(`${host.url}own.html`);
  const results = await page.evaluate(
    async ({ correct, incorrect, endless }) => {
      const { verify } = await import("./lockstep.js");
      const heard = [];
      const reports = await Promise.all([
        verify({ source: incorrect }, { onFunction: (report) => heard.push(report.function) }),
        verify({ ...correct, options: { solver: "z3" } }),
        verify({ source: { name: "mine.ll", text: "define" } }),
      ]);
      const reasonOf = (promise) => promise.catch((error) => `${error.name}: ${error.message}`);
      const aborted = await reasonOf(verify({ ...endless, options: { timeout: 600 } }, { signal: AbortSignal.timeout(300) }));
      const malformed = [{}, { source: {} }, { ...correct, options: { solver: "oracle" } }, { ...correct, options: { timeOut: 1 } }, { source: incorrect, taget: "" }];
      return { reports, heard, aborted, refused: await Promise.all(malformed.map((request) => reasonOf(verify(request)))) };
    },
    { correct: CORRECT, incorrect: asModule(INCORRECT), endless: ENDLESS },
  );
  assert.deepEqual(results.reports.map((report) => report.verdict), ["incorrect", "correct", "error"]);
  assert.equal(results.reports[1].functions[0].solver, "z3");
  assert.equal(results.reports[2].errors[0].file, "mine.ll");
  assert.deepEqual(results.heard, ["src"]);
  assert.match(results.aborted, /^TimeoutError/);
  for (const [index, word] of ["source", "source", "oracle", "options.timeOut", "taget"].entries()) {
    assert.match(results.refused[index], new RegExp(`malformed request.*${word}`));
  }

  // The published types must describe what really comes back.
  const types = readFileSync(join(DIST, "lockstep.d.ts"), "utf8");
  const [report] = results.reports;
  const samples = { Report: report, FunctionReport: report.functions[0], Diagnostic: results.reports[2].errors[0] };
  Object.assign(samples, { Counterexample: report.functions[0].counterexample, Run: report.functions[0].counterexample.source });
  for (const [name, sample] of Object.entries(samples)) {
    const fields = new RegExp(`type ${name} = \\{([^]*?)\\n\\}`).exec(types)[1].match(/(?<=^ {2})\w+(?=:)/gm);
    assert.deepEqual(fields.filter((field) => !(field in sample)), [], name);
  }
});
