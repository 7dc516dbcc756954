// Tries each file in target/dist from an empty folder. `cargo xtask dist` makes them and runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { assertVerdict, linkTo, newPage, verdictOf } from "../browser/support/browser.js";
import { CORRECT, C_LOOPS, INCORRECT, asModule } from "../browser/support/pairs.js";
import { ROOT, serve } from "../browser/support/server.js";

const ARTIFACTS = join(ROOT, "target/dist");

/** A copy of the artifact, alone in a new folder. */
function alone(t, pattern) {
  const name = readdirSync(ARTIFACTS).find((name) => pattern.test(name));
  const folder = mkdtempSync(join(tmpdir(), "lockstep-artifact-"));
  t.after(() => rmSync(folder, { recursive: true }));
  cpSync(join(ARTIFACTS, name), join(folder, name));
  return { folder, name };
}

function unpacked(t, pattern) {
  const { folder, name } = alone(t, pattern);
  execFileSync("tar", ["-xzf", name], { cwd: folder });
  return join(folder, name.replace(".tar.gz", ""));
}

function assertNotices(file, libraries) {
  const text = readFileSync(file, "utf8");
  for (const library of ["batsat", "nom", ...libraries]) assert.match(text, new RegExp(`^===.* ${library}\\b`, "m"));
}

async function served(t, folder) {
  const site = await serve(folder);
  t.after(site.close);
  return site;
}

test("the site archive checks IR and C", async (t) => {
  const folder = unpacked(t, /-site\.tar\.gz$/);
  assertNotices(join(folder, "licences.txt"), ["leptos", "z3-solver", "LLVM"]);
  const site = await served(t, folder);
  for (const [code, options] of [[CORRECT, { solver: "z3" }], [C_LOOPS, {}]]) {
    const page = await newPage(t);
    await page.goto(site.url + linkTo(code, { ...options, timeout: 600 }));
    await assertVerdict(page, "correct");
  }
});

test("the offline file checks with no network", async (t) => {
  const { folder, name } = alone(t, /\.html$/);
  assertNotices(join(folder, name), ["leptos", "z3-solver"]);
  const page = await newPage(t, { offline: true });
  await page.goto(pathToFileURL(join(folder, name)).href + linkTo(INCORRECT));
  await assertVerdict(page, "incorrect");
});

test("the binary checks with nothing on PATH", (t) => {
  const folder = unpacked(t, /(?<!-site)\.tar\.gz$/);
  assertNotices(join(folder, "licences.txt"), ["clap", "rustls"]);
  const options = { cwd: folder, env: {}, input: asModule(CORRECT) };
  assert.equal(JSON.parse(execFileSync("./lockstep", ["verify", "--json", "-"], options)).verdict, "correct");
});

test("the npm package installs, and has the module and the embed", async (t) => {
  const { folder, name } = alone(t, /\.tgz$/);
  writeFileSync(join(folder, "package.json"), "{}");
  execFileSync("npm", ["install", "--offline", "--no-audit", `./${name}`], { cwd: folder });
  const installed = "node_modules/lockstep-check";
  assertNotices(join(folder, installed, "licences.txt"), ["z3-solver"]);
  const body = `<lockstep-check><pre>${asModule(INCORRECT)}</pre></lockstep-check>`;
  writeFileSync(join(folder, "index.html"), `<!doctype html><script src="${installed}/embed.js"></script>${body}`);
  const page = await newPage(t);
  await page.goto((await served(t, folder)).url);
  assert.equal(await verdictOf(page.frameLocator("iframe")), "incorrect");
  const check = async ([path, code]) => (await (await import(path)).verify(code)).verdict;
  assert.equal(await page.evaluate(check, [`./${installed}/lockstep.js`, CORRECT]), "correct");
});
