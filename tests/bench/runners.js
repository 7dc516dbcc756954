// The ways to check one pair. Each gives its verdict and the time that a user would wait.

import { spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { serve } from "../browser/support/server.js";

export const BINARY = "target/release/lockstep";

export const hasAliveTv = () => !spawnSync("alive-tv", ["--version"]).error;

function timed(program, flags, { files, suffix }, timeout) {
  const names = suffix ? [`--src-fn=src${suffix}`, `--tgt-fn=tgt${suffix}`] : [];
  const start = performance.now();
  const { stdout } = spawnSync(program, [...flags, ...names, ...files], { encoding: "utf8", timeout });
  return { millis: performance.now() - start, stdout };
}

/** The peak of resident memory is read from /proc, so this needs Linux. */
export function measure(parts) {
  const start = performance.now();
  const child = spawn(BINARY, ["verify", "--json", ...parts], { stdio: ["ignore", "pipe", "ignore"] });
  let kilobytes = 0;
  const watch = setInterval(() => {
    const path = `/proc/${child.pid}/status`;
    const status = existsSync(path) ? readFileSync(path, "utf8") : "";
    kilobytes = Math.max(kilobytes, Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0));
  }, 5);
  return child.stdout.toArray().then((chunks) => {
    clearInterval(watch);
    const seconds = Number(((performance.now() - start) / 1000).toFixed(2));
    return { report: JSON.parse(Buffer.concat(chunks)), seconds, megabytes: Math.round(kilobytes / 1024) };
  });
}

export function nativeRunners({ solvers, timeout }, withAliveTv) {
  const lockstep = (solver) => (pair) => {
    const { millis, stdout } = timed(BINARY, ["verify", "--json", `--solver=${solver}`, `--timeout=${timeout}`], pair);
    return { millis, verdict: JSON.parse(stdout).verdict };
  };
  const runners = Object.fromEntries(solvers.map((solver) => [`native ${solver}`, lockstep(solver)]));
  if (withAliveTv) {
    runners["alive-tv"] = (pair) => {
      const { millis, stdout } = timed("alive-tv", [`--smt-to=${timeout * 1000}`], pair, timeout * 4000);
      const isCorrect = stdout.includes("seems to be correct");
      return { millis, verdict: stdout.includes("doesn't verify") ? "incorrect" : isCorrect ? "correct" : "unknown" };
    };
  }
  return runners;
}

export async function startBrowser() {
  const [site, browser] = [await serve(), await chromium.launch({ executablePath: process.env.CHROMIUM })];
  site.replaced.set("blank.html", "<!doctype html>");
  const open = async (path) => {
    const page = await browser.newPage();
    await page.goto(site.url + path, { waitUntil: "commit" });
    return page;
  };
  return { open, close: () => browser.close().then(site.close) };
}

export async function firstVerdictMillis(browser) {
  const page = await browser.open("");
  const millis = await page.waitForFunction(() => document.querySelector("[data-verdict]") && performance.now());
  return millis.jsonValue().finally(() => page.close());
}

export async function chromiumRunners(browser, { solvers, timeout }, warmUp) {
  const page = await browser.open("blank.html");
  const verify = async (request) => {
    const { verify } = await import("./lockstep.js");
    const start = performance.now();
    const { verdict } = await verify(request);
    return { millis: performance.now() - start, verdict };
  };
  const runners = {};
  for (const solver of solvers) {
    const run = ({ files, suffix }) => {
      const [source, target] = files.map((file) => readFileSync(file, "utf8"));
      const names = suffix ? { srcFn: `src${suffix}`, tgtFn: `tgt${suffix}` } : {};
      return page.evaluate(verify, { source, target, options: { solver, timeout, ...names } });
    };
    await run(warmUp);
    runners[`Chromium ${solver}`] = run;
  }
  return runners;
}
