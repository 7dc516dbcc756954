// One Chromium and one site for each test file, and a fresh profile for each test.

import assert from "node:assert/strict";
import { after } from "node:test";
import { deflateSync } from "node:zlib";
import { chromium } from "playwright-core";
import { serve } from "./server.js";

/** Generous, as no test is about speed: it only ends a test that would hang. */
export const PATIENCE_MILLIS = Number(process.env.LOCKSTEP_PATIENCE_MILLIS ?? 120_000);

export const site = await serve();
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(async () => {
  await browser.close();
  site.close();
});

/** An empty tab. An exception in any page of its profile fails the test. */
export async function newPage(t, options = {}) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const context = await browser.newContext({ serviceWorkers: "block", permissions, ...options });
  context.setDefaultTimeout(PATIENCE_MILLIS);
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error().stack));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return context.newPage();
}

export async function open(t, fragment = "", options = {}) {
  const page = await newPage(t, options);
  await page.goto(site.url + fragment);
  return page;
}

/** The fragment of a version 1 share link. */
export function linkTo({ source, target, language = "llvm" }, options = {}) {
  const input = (name, text) => (text === undefined ? null : { name, text });
  const request = { language, source: input("source", source), target: input("target", target), options };
  return `#s1=${deflateSync(JSON.stringify(request)).toString("base64url")}`;
}

/** Waits for the verdict on what is now in the editors. `page` may be a frame. */
export function verdictOf(page) {
  return page.locator("[data-verdict]").getAttribute("data-verdict");
}

export async function assertVerdict(page, expected) {
  const verdict = await verdictOf(page);
  assert.equal(verdict, expected, `${verdict} is not ${expected}:\n${await page.locator(".details").innerText()}`);
}

export const editor = (page, name) => page.getByRole("textbox", { name, exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const panelText = (page) => page.getByRole("tabpanel").innerText();
export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());
export const openTab = (page, name) => page.getByRole("tab", { name }).click();
export const openMenu = (page, name) => page.locator("summary", { hasText: name }).click();
export const chooseExample = (page, id) => page.getByLabel("Example", { exact: true }).selectOption(id);

/** The code in an editor, without the remarks beside it. */
export function textOf(page, name) {
  return editor(page, name).evaluate((content) => {
    const copy = content.cloneNode(true);
    for (const remark of copy.querySelectorAll(".remark, .cm-placeholder")) remark.remove();
    return [...copy.querySelectorAll(".cm-line")].map((line) => line.textContent).join("\n");
  });
}

/** Replaces an editor's text by pasting. */
export async function paste(page, name, text) {
  await editor(page, name).press("ControlOrMeta+a");
  await editor(page, name).evaluate((content, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    content.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }, text);
}

export async function pastePair(page, { source, target }) {
  await paste(page, "Source", source);
  await paste(page, "Target", target);
}

/** Each file is a name, and a text or a buffer. */
export async function chooseFiles(page, ...files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Open source file").click()]);
  await chooser.setFiles(files.map(([name, content]) => ({ name, buffer: Buffer.from(content), mimeType: "application/octet-stream" })));
}

export async function copiedMarkdown(page) {
  await openMenu(page, "Export");
  await button(page, "Copy as Markdown").click();
  await page.getByText("Markdown copied.").waitFor();
  return clipboard(page);
}

export async function downloadOf(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return Buffer.concat(await (await download.createReadStream()).toArray()).toString();
}

/** Waits until `holds` gives something truthy. */
export async function until(holds) {
  const deadline = Date.now() + PATIENCE_MILLIS;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `this never held: ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
}
