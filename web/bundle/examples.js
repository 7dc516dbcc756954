// Reads web/examples. Each file is a module that `lockstep verify` accepts, under comments that describe it.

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
 * @property {string} source
 * @property {string} target
 */

/** @returns {Example[]} in the order of the numbers that start the names of folders and files */
export function readExamples() {
  return entries(FOLDER).flatMap((folder) => {
    const words = withoutNumber(folder).replaceAll("-", " ");
    const group = words.charAt(0).toUpperCase() + words.slice(1);
    return entries(new URL(folder, FOLDER)).map((file) => readExample(group, folder, file));
  });
}

/** @type {(group: string, folder: string, file: string) => Example} */
function readExample(group, folder, file) {
  const text = readFileSync(new URL(`${folder}/${file}`, FOLDER), "utf8").replaceAll("\r\n", "\n");
  /** @type {(name: string) => string | undefined} */
  const field = (name) => new RegExp(`^; ${name}: (.*)$`, "m").exec(text)?.[1];
  const [title, teaches, expect, flags = ""] = ["title", "teaches", "expect", "flags"].map(field);
  const code = text.slice(text.indexOf("\n\n") + 2);
  const sourceStart = code.search(/^define .*@src/m);
  const targetStart = code.search(/^define .*@tgt/m);
  if (!title || !teaches || !expect || sourceStart < 0 || targetStart < sourceStart) {
    throw new Error(`${folder}/${file} needs "; title:", "; teaches:" and "; expect:", then @src before @tgt`);
  }
  const source = `${code.slice(0, targetStart).trimEnd()}\n`;
  const target = code.slice(0, sourceStart) + code.slice(targetStart);
  return { id: withoutNumber(file).replace(/\.ll$/, ""), group, title, teaches, expect, flags, source, target };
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
