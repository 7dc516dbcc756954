// How time and memory grow with the size of a module, on what rustc makes of our own parser.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { measure } from "./runners.js";

const FOLDER = resolve("target/scaling");
const WHOLE = `${FOLDER}/whole.ll`;
const PASSES = "sroa,instcombine<no-verify-fixpoint>,simplifycfg";

const run = (program, parts) => execFileSync(program, parts, { stdio: ["ignore", "ignore", "inherit"] });

export async function scaling() {
  mkdirSync(FOLDER, { recursive: true });
  if (!existsSync(WHOLE)) {
    const flags = [`--emit=llvm-ir=${WHOLE}`, "-Ccodegen-units=1", "-Cno-prepopulate-passes", "-Copt-level=1"];
    run("cargo", ["rustc", "--locked", "--package", "lockstep-ir", "--lib", "--", ...flags]);
  }
  const names = readFileSync(WHOLE, "utf8").match(/(?<=^define [^@]*@"?)[^"(]+/gm);
  const rows = {};
  for (const count of [100, 1000]) {
    // Evenly spread, so that the smaller module is a tenth of the larger.
    const chosen = Array.from({ length: count }, (_, index) => names[Math.floor((index * names.length) / count)]);
    const [list, before, after] = ["names", "before.ll", "after.ll"].map((name) => `${FOLDER}/${count}-${name}`);
    writeFileSync(list, chosen.map((name) => `--func=${name}`).join("\n"));
    run("llvm-extract-22", [`@${list}`, "-S", WHOLE, "-o", before]);
    run("opt-22", [`-passes=${PASSES}`, "-S", before, "-o", after]);
    const { report, seconds, megabytes } = await measure(["--solver=builtin", "--timeout=1", before, after]);
    const row = (rows[`${count} functions`] = { seconds, MiB: megabytes, correct: 0, incorrect: 0, unknown: 0 });
    for (const { verdict } of report.functions) row[verdict]++;
  }
  console.table(rows);

  // With no @src in it, the file is parsed and verified, and nothing more.
  const { seconds } = await measure([WHOLE]);
  console.log(`Parsing ${(statSync(WHOLE).size / 1e6).toFixed(1)} MB of IR: ${seconds} s`);
}
