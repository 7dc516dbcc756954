// Every function of a folder of C, across all of -O2.

import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { measure } from "./runners.js";

const OUTPUT = resolve("target/folder");
const UNOPTIMISED = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-w"];

const outcome = ({ verdict, bound }) => {
  if (verdict !== "correct") return verdict;
  return bound === null ? "proved" : "bounded";
};

export async function folder(path, compilerFlags, timeout) {
  mkdirSync(OUTPUT, { recursive: true });
  const blank = () => ({ seconds: 0, proved: 0, bounded: 0, unknown: 0, incorrect: 0, error: 0 });
  const [rows, all] = [{}, blank()];
  for (const name of readdirSync(path).filter((it) => it.endsWith(".c"))) {
    const module = `${OUTPUT}/${name}.ll`;
    execFileSync("clang-22", [...UNOPTIMISED, ...compilerFlags, resolve(path, name), "-o", module]);
    const { report, seconds } = await measure(["--passes=O2", "--opt=opt-22", `--timeout=${timeout}`, module]);
    for (const row of [(rows[name] = blank()), all]) {
      row.seconds += Math.round(seconds);
      row.error += report.errors.length;
      for (const entry of report.functions) row[outcome(entry)]++;
    }
  }
  console.table({ ...rows, all });
}
