// Calls clang's WebAssembly build. The page's worker and the site's build both do, so this is plain JavaScript.

import { Exit, commands, runLLVM } from "@yowasp/clang";

/** @typedef {{ ir: string, refusal?: undefined } | { ir?: undefined, refusal: string }} Output */
/** @typedef {Record<string, string | Uint8Array>} Headers */

/** The name under which the checker looks for errors. */
const INPUT = "<stdin>";
const TRIPLE = "x86_64-unknown-linux-gnu";

/** @type {() => Promise<unknown>} */
export const load = async () => runLLVM(undefined, {}, { fetchProgress() {} });

/** @type {(text: string, checkerFlags: string[], include: Headers) => Promise<Output>} */
export function compile(text, checkerFlags, include) {
  return run([...checkerFlags, `--target=${TRIPLE}`, "-nostdinc", "-isystem", "include", "-x", "c"], text, include);
}

/** @type {typeof compile} */
export async function lower(text, checkerFlags, include) {
  return without(/^(; ModuleID|source_filename) .*\n/gm, await compile(text, [...checkerFlags, "-g0"], include));
}

/** @type {(ir: string, level: string) => Promise<Output>} */
export async function optimise(ir, level) {
  const triple = /^\s*target triple\s*=\s*"([\w.-]+)"/m.exec(ir)?.[1];
  const flags = ["-S", "-emit-llvm", level, "-fno-discard-value-names", `--target=${triple ?? TRIPLE}`, "-x", "ir"];
  const added = triple ? /^(; ModuleID|source_filename) .*\n/gm : /^(; ModuleID|source_filename|target triple) .*\n/gm;
  return without(added, await run(flags, withoutOptnone(ir), {}));
}

/** @type {(ir: string) => string} Plain `clang -S -emit-llvm` marks every function `optnone`, and no pass touches those. */
function withoutOptnone(ir) {
  return ir.replace(/^\s*(define|attributes)\b.*/gm, (line) => line.replace(/("[^"]*")|(?<=[\s{)])optnone(?=[\s{}]|$)/g, "$1"));
}

/** @type {(lines: RegExp, output: Output) => Output} */
function without(lines, output) {
  return output.ir === undefined ? output : { ir: `${output.ir.replace(lines, "").trim()}\n` };
}

/** @type {(include: Headers) => import("@yowasp/clang").Tree} A name such as `sys/types.h` stands for a file in a folder. */
function asTree(include) {
  const { "sys/types.h": types, ...others } = include;
  return types === undefined ? others : { ...others, sys: { "types.h": types } };
}

/** @type {(flags: string[], text: string, include: Headers) => Promise<Output>} */
async function run(flags, text, include) {
  const decoder = new TextDecoder();
  let said = "";
  /** @type {(bytes: Uint8Array | null) => void} */
  const listen = (bytes) => void (said += bytes ? decoder.decode(bytes, { stream: true }) : "");
  const all = [...flags, INPUT, "-w", "-fno-color-diagnostics", "-fno-caret-diagnostics", "-o", "output"];
  const files = { [INPUT]: new TextEncoder().encode(text), include: asTree(include) };
  try {
    const written = await commands.clang(all, files, { stdout: listen, stderr: listen, decodeASCII: false });
    return written?.output instanceof Uint8Array ? { ir: new TextDecoder().decode(written.output) } : { refusal: said };
  } catch (error) {
    if (error instanceof Exit) return { refusal: said };
    throw error;
  }
}
