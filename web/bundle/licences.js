// The notices of the libraries that the site and the binary contain.

import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";

/** @typedef {{ name: string, licence: string, folder: string }} Library */

/** @type {() => string} */
export const siteLicences = () => notices([...npm(), ...crates("lockstep-web", "wasm32-unknown-unknown")]);

/** @type {(target: string) => string} */
export const binaryLicences = (target) => notices(crates("lockstep", target));

/** @type {(libraries: Library[]) => string} Gives each distinct licence text once, under the libraries that use it. */
function notices(libraries) {
  /** @type {Map<string, string[]>} */
  const users = new Map();
  for (const { name, licence, folder } of [{ name: "Lockstep", licence: "MIT", folder: "." }, ...libraries]) {
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|copying)/i.test(file));
    const file = files.find((it) => /mit/i.test(it)) ?? files.find((it) => statSync(join(folder, it)).isFile());
    const text = file ? readFileSync(join(folder, file), "utf8").trim() : `Licence: ${licence}`;
    users.set(text, [...(users.get(text) ?? []), name]);
  }
  return [...users].map(([text, names]) => `=== ${names.join(", ")} ===\n\n${text}\n`).join("\n");
}

/** @returns {Library[]} */
function npm() {
  /** @type {Record<string, { dev?: boolean, license: string }>} */
  const packages = JSON.parse(readFileSync("package-lock.json", "utf8")).packages;
  return Object.entries(packages)
    .filter(([folder, { dev }]) => folder && !dev)
    .map(([folder, { license }]) => ({ name: folder.replace(/.*node_modules\//, ""), licence: license, folder }));
}

/** @type {(product: string, target: string) => Library[]} */
function crates(product, target) {
  /** @type {(command: string) => string} */
  const cargo = (command) => execFileSync("cargo", command.split(" "), { encoding: "utf8", maxBuffer: Infinity });
  const tree = cargo(`tree --quiet --package ${product} --target ${target} --edges normal,no-proc-macro --prefix none`);
  const linked = new Set(tree.split("\n").map((line) => line.split(" ", 2).join(" ")));
  /** @type {{ name: string, version: string, license: string, source: string | null, manifest_path: string }[]} */
  const packages = JSON.parse(cargo(`metadata --quiet --format-version 1 --filter-platform ${target}`)).packages;
  return packages
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map(({ name, license, manifest_path }) => ({ name, licence: license, folder: dirname(manifest_path) }));
}
