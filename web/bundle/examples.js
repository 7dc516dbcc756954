// Reads web/examples. Each is what `lockstep verify` accepts, one module, a rule or two C files, under comments that describe it.

import { readFileSync, readdirSync } from "node:fs";

const FOLDER = new URL("../examples/", import.meta.url);

/**
 * @typedef {object} Example
 * @property {string} id
 * @property {string} group
 * @property {string} title
 * @property {string} teaches
 * @property {string} expect
 * @property {string} flags
 * @property {"llvm" | "c"} language
 * @property {string} source
 * @property {string} target
 */

/** @returns {Example[]} in the order of the numbers that start the names of folders and files */
export function readExamples() {
  const examples = entries(FOLDER).flatMap((folder) => {
    const words = withoutNumber(folder).replaceAll("-", " ").replace(/^c /, "C: ");
    const group = words.charAt(0).toUpperCase() + words.slice(1);
    const files = entries(new URL(folder, FOLDER)).filter((file) => !file.endsWith(".2.c"));
    return files.map((file) => readExample(group, folder, file));
  });
  const doubled = examples.find(({ id }, index) => examples.findIndex((other) => other.id === id) !== index);
  if (doubled) throw new Error(`two examples are called ${doubled.id}`);
  return examples;
}

/** @type {(group: string, folder: string, file: string) => Example} */
function readExample(group, folder, file) {
  /** @type {(name: string) => string} */
  const read = (name) => readFileSync(new URL(`${folder}/${name}`, FOLDER), "utf8").replaceAll("\r\n", "\n");
  const text = read(file);
  /** @type {(name: string) => string | undefined} */
  const field = (name) => new RegExp(`^(?:;|//) ${name}: (.*)$`, "m").exec(text)?.[1];
  const [title, teaches, flags = ""] = ["title", "teaches", "flags"].map(field);
  const expect = field("expect")?.split(" ")[0];
  const code = text.slice(text.indexOf("\n\n") + 2);
  const language = file.endsWith(".c") ? "c" : "llvm";
  const sides = file.endsWith(".opt") ? [code, ""] : sidesOf(code);
  const [source, target] = language === "c" ? [code, read(file.replace(".1.c", ".2.c"))] : sides;
  if (!title || !teaches || !expect || !source || target === undefined) {
    throw new Error(`${folder}/${file} needs "title:", "teaches:" and "expect:", then C, a rule, or @src before @tgt`);
  }
  return { id: withoutNumber(file).replace(/\..*/, ""), group, title, teaches, expect, flags, language, source, target };
}

/** @type {(module: string) => string[]} */
function sidesOf(module) {
  const sourceStart = module.search(/^define .*@src/m);
  const targetStart = module.search(/^define .*@tgt/m);
  if (sourceStart < 0 || targetStart < sourceStart) return [];
  return [`${module.slice(0, targetStart).trimEnd()}\n`, module.slice(0, sourceStart) + module.slice(targetStart)];
}

/** @type {(folder: URL) => string[]} */
function entries(folder) {
  const numbered = readdirSync(folder).filter((name) => /^\d+-/.test(name));
  return numbered.sort((a, b) => parseInt(a) - parseInt(b));
}

/** @type {(name: string) => string} */
function withoutNumber(name) {
  return name.replace(/^\d+-/, "");
}
