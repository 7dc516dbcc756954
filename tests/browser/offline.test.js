import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { assertVerdict, button, chooseExample, clipboard, newPage, open, openMenu, paste, textOf, until } from "./support/browser.js";
import { DIST, serve } from "./support/server.js";

async function visit(t) {
  const site = await serve();
  t.after(site.close);
  const page = await newPage(t, { serviceWorkers: "allow" });
  await page.goto(site.url);
  await openMenu(page, "Settings");
  await page.getByText("The page works offline with the built-in solver.").waitFor();
  return { site, page };
}

async function assertZ3Answers(page) {
  await page.getByLabel("Solver").selectOption("z3");
  await chooseExample(page, "signed-division");
  await assertVerdict(page, "incorrect");
  assert.match(await page.locator(".status").innerText(), /Z3/);
}

test("after one visit the page works with its server gone", async (t) => {
  const { site, page } = await visit(t);
  assert.deepEqual(site.served.filter(({ name }) => name.includes("z3")), []);
  const manifest = await page.evaluate(async () => (await fetch(document.querySelector("[rel=manifest]").href)).json());
  assert.equal(manifest.start_url, "./");
  site.close();
  await page.reload();
  await chooseExample(page, "signed-division");
  await assertVerdict(page, "incorrect");
  await chooseExample(page, "strength-reduction");
  await assertVerdict(page, "correct");
});

test("a button keeps Z3 too", async (t) => {
  const { site, page } = await visit(t);
  await button(page, "Keep Z3 offline too (8 MB)").click();
  await page.getByText("Z3 works offline.").waitFor();
  site.close();
  await page.reload();
  await assertZ3Answers(page);
});

test("a new version shows on the next visit, and replaces the stored one", async (t) => {
  const { site, page } = await visit(t);
  const stores = () => page.evaluate(() => caches.keys());
  const old = (await stores()).map((name) => name.split(" ")[1]).find((version) => version !== "optional");
  const read = (name) => readFileSync(join(DIST, name), "utf8");
  site.replaced.set("index.html", read("index.html").replace("<title>Lockstep", "<title>Lockstep, newer"));
  site.replaced.set("sw.js", read("sw.js").replaceAll(old, "newer"));

  await page.reload();
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await until(async () => !(await stores()).join().includes(old));
  site.close();
  await page.reload();
  assert.equal(await page.title(), "Lockstep, newer");
  await assertVerdict(page, "correct");
});

test("lockstep-offline.html works alone, from file://, with both solvers and the C examples", async (t) => {
  const page = await newPage(t, { offline: true });
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  const file = pathToFileURL(join(DIST, "lockstep-offline.html")).href;
  await page.goto(file);
  await assertVerdict(page, "correct");
  await assertZ3Answers(page);
  await chooseExample(page, "strength-reduction");
  await assertVerdict(page, "correct");
  assert.deepEqual(requests.filter((url) => !/^(blob|data):/.test(url)), [file]);

  // Nobody else can open a path on this machine.
  await button(page, "Share").click();
  await page.locator(".toast").waitFor();
  const shared = await clipboard(page);
  assert.match(shared, /^#s1=/);
  const other = await open(t);
  await paste(other, "Source", shared);
  await until(async () => (await textOf(other, "Source")) === (await textOf(page, "Source")));
});
