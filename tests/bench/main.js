// `cargo xtask bench`. docs/performance.md describes the figures.

import { parseArgs } from "node:util";
import { ownCases, listedCases } from "./cases.js";
import { folder } from "./folder.js";
import { chromiumRunners, firstVerdictMillis, hasAliveTv, nativeRunners, startBrowser } from "./runners.js";
import { scaling } from "./scaling.js";

const USAGE = `Usage: cargo xtask bench [pairs] [load] [scaling] [OPTIONS]

  pairs    Each pair natively and in Chromium, with the built-in solver and with Z3, and with alive-tv if that is on PATH
  load     The time from opening the page to its first verdict
  scaling  100 and 1,000 functions of rustc's before and after opt, and parsing 10 MB

  --folder   Instead, check each function of the C files in this folder across -O2
  --cflag    A flag for clang, with --folder (repeatable)
  --cases    A table with the columns id and files, for other pairs than those in tests/bench
  --solver   Only this solver (repeatable)
  --timeout  For each pair; 10 by default`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cases: { type: "string" },
    folder: { type: "string" },
    cflag: { type: "string", multiple: true, default: [] },
    solver: { type: "string", multiple: true, default: ["builtin", "z3"] },
    timeout: { type: "string", default: "10" },
    help: { type: "boolean" },
  },
});
const wants = (part) => !values.help && ((positionals.length === 0 && !values.folder) || positionals.includes(part));
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const isDecided = (verdict) => verdict === "correct" || verdict === "incorrect";

async function pairs(browser) {
  const cases = values.cases ? listedCases(values.cases) : ownCases();
  const settings = { solvers: values.solver, timeout: Number(values.timeout) };
  const runners = { ...nativeRunners(settings, hasAliveTv()), ...(await chromiumRunners(browser, settings, cases[0])) };
  const [rows, summary, verdicts] = [{}, {}, {}];
  for (const [name, run] of Object.entries(runners)) {
    const results = [];
    for (const pair of cases) {
      const { verdict, millis } = await run(pair);
      results.push({ verdict, millis });
      (rows[pair.id] ??= {})[name] = isDecided(verdict) ? Number(millis.toFixed(1)) : verdict;
      if (isDecided(verdict)) (verdicts[pair.id] ??= new Set()).add(verdict);
    }
    const times = results.map(({ millis }) => millis);
    summary[name] = {
      decided: `${results.filter(({ verdict }) => isDecided(verdict)).length}/${cases.length}`,
      "median ms": Number(median(times).toFixed(1)),
      "total s": Number((times.reduce((sum, time) => sum + time) / 1000).toFixed(2)),
    };
  }
  if (!values.cases) console.table(rows);
  console.table(summary);
  for (const [id] of Object.entries(verdicts).filter(([, given]) => given.size > 1)) {
    console.log(`The verdicts on ${id} contradict each other.`);
    process.exitCode = 1;
  }
}

if (values.help) console.log(USAGE);
if (wants("pairs") || wants("load")) {
  const browser = await startBrowser();
  if (wants("load")) {
    const times = [];
    while (times.length < 5) times.push(Math.round(await firstVerdictMillis(browser)));
    console.log(`First verdict, each in a new profile: ${times.join(", ")} ms`);
  }
  if (wants("pairs")) await pairs(browser);
  await browser.close();
}
if (wants("scaling")) await scaling();
if (values.folder) await folder(values.folder, values.cflag, Number(values.timeout));
