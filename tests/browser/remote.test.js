import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { SAYS_CORRECT, SAYS_INCORRECT, TIMES_OUT, mockAlive2 } from "./support/alive2.js";
import { assertAccessible } from "./support/axe.js";
import {
  assertVerdict, button, linkTo, newPage, open, openMenu, openTab, panelText, paste, site, textOf, until,
} from "./support/browser.js";
import { CORRECT, ENDLESS, GIVE_UP, INCORRECT, asModule } from "./support/pairs.js";

/** Longer than the page waits before it asks by itself. A test that nothing happens has to wait for something. */
const QUIET_MILLIS = 2500;

async function setServer(page, url) {
  await openMenu(page, "Settings");
  await page.getByLabel("Alive2 server").fill(url);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

async function undecided(t, mock, code = ENDLESS, options = {}) {
  const page = await open(t, linkTo(code, { ...GIVE_UP, ...options }));
  await setServer(page, mock.url);
  await assertVerdict(page, "unknown");
  return page;
}

const answered = (page) => page.getByRole("heading", { name: "Alive2's answer" }).waitFor();

for (const generation of ["old", "new"]) {
  test(`${generation} server: an unknown is offered, sent on a click, and labelled as Alive2's`, async (t) => {
    const mock = await mockAlive2(t, generation, SAYS_INCORRECT, TIMES_OUT);
    const page = await undecided(t, mock, ENDLESS, { disableUndefInput: true });
    assert.ok((await panelText(page)).includes(`Your code goes to a public server: ${mock.url}`));
    await assertAccessible(page);
    await button(page, "Ask Alive2").click();
    await answered(page);
    await assertVerdict(page, "incorrect");
    assert.match(await page.locator("[data-verdict]").innerText(), /says Alive2/);
    await openTab(page, "Counterexample");
    assert.match(await panelText(page), /i96 %<b>a = #x07/);

    const [{ method, flags, body, headers }, ...others] = mock.requests;
    assert.deepEqual([method, flags, others, headers.referer], ["POST", "--disable-undef-input", [], undefined]);
    assert.match(body, /define i1 @src\([^]*define i1 @tgt\(/);

    await openTab(page, "Verdict");
    await button(page, "Check").click();
    await button(page, "Ask Alive2").click();
    await answered(page);
    await assertVerdict(page, "unknown");
    assert.match(await panelText(page), /time limit/);
  });

  test(`${generation} server: a pasted link loads its IR and flags, and one with passes offers to run them`, async (t) => {
    const mock = await mockAlive2(t, generation, SAYS_CORRECT);
    const session = (source, options) => [{ id: 1, language: "llvm", source, compilers: [{ id: "opt" }, { id: "alive", options }] }];
    const lone = CORRECT.source.replace("@src", "@f");
    mock.links = { "-a_B12": session(asModule(INCORRECT), "-disable-undef-input"), passes: session(lone, "-passes=instcombine") };
    const page = await open(t);
    await setServer(page, mock.url);

    await paste(page, "Source", "https://alive2.llvm.org/ce/z/-a_B12");
    await until(async () => (await textOf(page, "Source")) === asModule(INCORRECT));
    await assertVerdict(page, "incorrect");
    assert.equal(await page.locator(".flags").innerText(), "--disable-undef-input");

    await paste(page, "Source", "https://alive2.llvm.org/ce/z/nothing");
    await page.getByRole("alert").filter({ hasText: "There is no link" }).waitFor();
    assert.equal(await textOf(page, "Source"), asModule(INCORRECT));

    await paste(page, "Target", "alive2.llvm.org/ce/z/passes");
    await button(page, "Run the passes on Alive2").waitFor();
    assert.ok(mock.requests.every(({ method }) => method === "GET"));
    await button(page, "Run the passes on Alive2").click();
    await answered(page);
    assert.match(mock.requests.at(-1).flags, /--passes=instcombine/);
    assert.equal(await page.locator(".offer .badge").innerText(), "correct");
  });
}

test("a refusal with no CORS headers is retried, and a server that stays down gets a clear message", async (t) => {
  const mock = await mockAlive2(t, "new", 502, 502, 502, 429, SAYS_CORRECT);
  const page = await undecided(t, mock);
  await button(page, "Ask Alive2").click();
  assert.match(await page.getByRole("alert").innerText(), /could not be reached/);
  await assertVerdict(page, "unknown");
  assert.equal(mock.requests.length, 3);
  await button(page, "Ask Alive2").click();
  await answered(page);
  await assertVerdict(page, "correct");
  assert.equal(mock.requests.length, 5);
});

test("a question to a server that hangs can be cancelled, ends with its text, and is sent once", async (t) => {
  const mock = await mockAlive2(t, "new", SAYS_CORRECT);
  mock.gate = new Promise(() => {});
  const page = await newPage(t);
  await page.clock.install();
  await page.goto(site.url + linkTo(ENDLESS, GIVE_UP));
  await setServer(page, mock.url);
  const endings = [
    () => button(page, "Cancel").click(),
    () => paste(page, "Target", `${ENDLESS.target}; changed`),
    () => page.clock.fastForward(151_000),
  ];
  for (const [index, end] of endings.entries()) {
    await button(page, "Ask Alive2").click();
    await until(() => mock.requests.length > index);
    await end();
    await until(() => mock.requests[index].isClosed);
  }
  assert.match(await page.getByRole("alert").innerText(), /did not answer in 150 s/);
  mock.gate = null;
  await button(page, "Ask Alive2").click();
  await answered(page);
  assert.equal(mock.requests.length, 4);
});

test("a rejected address does not stay in Settings, and ends 'always'", async (t) => {
  const mock = await mockAlive2(t, "new", SAYS_CORRECT);
  const page = await open(t);
  await setServer(page, mock.url);
  await openMenu(page, "Settings");
  await page.getByLabel("Always ask it").check();
  await page.getByLabel("Alive2 server").fill("my-own-server/ce");
  await page.keyboard.press("Enter");
  assert.ok((await page.getByRole("alert").innerText()).includes(`The server is still ${mock.url}`));
  assert.equal(await page.getByLabel("Alive2 server").inputValue(), mock.url);
  assert.equal(await page.getByLabel("Always ask it").isChecked(), false);
});

test("a pasted link shows that it is on its way, and does not replace what is typed meanwhile", async (t) => {
  const mock = await mockAlive2(t, "new", SAYS_CORRECT);
  mock.links.slow = [{ id: 1, language: "llvm", source: asModule(INCORRECT), compilers: [{ id: "alive", options: "" }] }];
  let release;
  mock.gate = new Promise((resolve) => (release = resolve));
  const page = await open(t);
  await setServer(page, mock.url);
  await paste(page, "Source", "https://alive2.llvm.org/ce/z/slow");
  await page.getByText(`Fetching ${mock.url}/z/slow`).waitFor();
  await page.keyboard.type("; mine");
  release();
  await button(page, "Open it").waitFor();
  assert.equal(await textOf(page, "Source"), "; mine");
  await button(page, "Open it").click();
  await until(async () => (await textOf(page, "Source")) === asModule(INCORRECT));
});

test("with 'always' it asks by itself, one pair a request, until the server is changed", async (t) => {
  const mock = await mockAlive2(t, "new", SAYS_CORRECT);
  const page = await undecided(t, mock);
  await button(page, "Always ask").click();
  await answered(page);

  await page.addInitScript(() => {
    const send = fetch;
    window.starts = [];
    window.fetch = (request) => (request.method === "POST" && window.starts.push(Date.now()), send(request));
  });
  const twice = asModule(ENDLESS) + asModule(ENDLESS).replaceAll("_endless", "_again");
  await page.goto("about:blank");
  await page.goto(site.url + linkTo({ source: twice }, GIVE_UP));
  await page.locator("[data-verdict=correct]").waitFor();
  assert.deepEqual(mock.requests.map(({ body }) => body.match(/define/g).length), [2, 2, 2]);
  const [first, second] = await page.evaluate(() => window.starts);
  assert.ok(second - first >= 450, "the site takes two requests a second");

  await setServer(page, `${mock.origin}/another`);
  assert.equal(await page.getByLabel("Always ask it").isChecked(), false);
});

test("no request leaves the origin without consent, whatever a link or an embedding page says", async (t) => {
  const mock = await mockAlive2(t, "new", SAYS_CORRECT);
  const page = await open(t, "", { serviceWorkers: "allow" });
  const foreign = [];
  page.context().on("request", (request) => new URL(request.url()).origin === site.origin || foreign.push(request.url()));
  const settings = { server: mock.url, alwaysAsk: true, remote: "always" };
  const request = { source: { text: asModule(ENDLESS) }, options: { timeout: 2, ...settings }, ...settings, settings };
  await page.goto(`${site.url}?${new URLSearchParams(settings)}#s1=${deflateSync(JSON.stringify(request)).toString("base64url")}`);
  await assertVerdict(page, "unknown");
  assert.match(await panelText(page), /public server: https:\/\/alive2\.llvm\.org\/ce/);
  await page.waitForTimeout(QUIET_MILLIS);

  // Even the user's own "always" is not for a page that embeds a widget.
  await page.goto(site.url + linkTo(CORRECT));
  await setServer(page, mock.url);
  await openMenu(page, "Settings");
  await page.getByLabel("Always ask it").check();
  const attributes = `server="${mock.url}" always-ask flags="--solver=builtin --timeout=0.2 --remote"`;
  site.replaced.set("docs.html", `<script src="embed.js"></script><lockstep-check ${attributes}>${asModule(ENDLESS)}</lockstep-check>`);
  await page.goto(`${site.url}docs.html`);
  await assertVerdict(page.frameLocator("iframe"), "unknown");
  assert.equal(await button(page.frameLocator("iframe"), "Ask Alive2").count(), 0);
  await page.waitForTimeout(QUIET_MILLIS);

  // Nor may the full page be framed, where a button could be covered with something else.
  site.replaced.set("framing.html", `<iframe src="./${linkTo(ENDLESS, GIVE_UP)}"></iframe>`);
  await page.goto(`${site.url}framing.html`);
  await page.frameLocator("iframe").getByRole("link", { name: "Open Lockstep" }).waitFor();

  assert.deepEqual([foreign, mock.requests], [[], []]);
});

test("Open in Alive2 carries the pair and its flags in the address", async (t) => {
  const mock = await mockAlive2(t, "old", SAYS_CORRECT);
  const page = await open(t, linkTo(INCORRECT, { disableUndefInput: true }));
  await setServer(page, mock.url);
  await assertVerdict(page, "incorrect");
  await openMenu(page, "Export");
  await button(page, "Open in Alive2").click();
  await until(() => mock.requests.length > 0);
  const [session] = JSON.parse(Buffer.from(mock.requests[0].path.replace("/ce/clientstate/", ""), "base64url")).sessions;
  assert.match(session.source, /@src[^]*@tgt[^]*add nsw/);
  assert.deepEqual(session.compilers, [{ id: "alive", options: "--disable-undef-input" }]);
});
