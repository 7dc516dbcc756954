// What the site needs of clang: its archive with the headers, and the IR of the C examples.

import { readFileSync, readdirSync } from "node:fs";
import { createTar, parseTar } from "nanotar";
import { compile, load } from "../js/clang/run.js";

const PACKAGE = "node_modules/@yowasp/clang/gen";
/** Those that come with a compiler. web/include has those of a C library. */
const OWN_HEADERS = /^include\/(__(float|stdarg|stddef)_\w+|float|iso646|std(align|arg|bool|def|noreturn))\.h$/;

/** @typedef {{ name: string, data: Uint8Array }} File */

/** @type {(folder: string, ending: string) => File[]} */
function filesIn(folder, ending) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => ({ name, data: readFileSync(`${folder}/${name}`) }));
}

const headers = [
  ...parseTar(new Uint8Array(readFileSync(`${PACKAGE}/llvm-resources.tar`)))
    .filter(({ name }) => OWN_HEADERS.test(name))
    .map(({ name, data = new Uint8Array() }) => ({ name: name.replace("include/", ""), data })),
  ...filesIn("web/include", ".h"),
];

/** @returns {Uint8Array} the same bytes in every build, so that its address lasts */
export function clangArchive() {
  return createTar([...headers, ...filesIn(PACKAGE, ".wasm")], { attrs: { mtime: 0 } });
}

/** @type {(examples: import("./examples.js").Example[], flags: string[]) => Promise<[text: string, ir: string][]>} */
export async function compileExamples(examples, flags) {
  await load();
  const include = Object.fromEntries(headers.map(({ name, data }) => [name, data]));
  /** @type {[string, string][]} */
  const compiled = [];
  for (const { id, source, target } of examples.filter(({ language }) => language === "c")) {
    for (const text of [source, target]) {
      const { ir, refusal } = await compile(text, flags, include);
      if (ir === undefined) throw new Error(`the example ${id} does not compile:\n${refusal}`);
      compiled.push([text, ir]);
    }
  }
  return compiled;
}
