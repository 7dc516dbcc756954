// Packs dist/ and the release binary into target/dist.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { binaryLicences } from "./licences.js";

const OUTPUT = resolve("target/dist");
const OFFLINE = "lockstep-offline.html";
const BINARY = `target/release/lockstep${process.platform === "win32" ? ".exe" : ""}`;

/** @type {(program: string, ...parts: string[]) => string} */
const run = (program, ...parts) => execFileSync(program, parts, { encoding: "utf8" }).trim();

const version = run(BINARY, "--version").split(" ")[1];
const host = run("rustc", "--print", "host-tuple");
const stage = mkdtempSync(join(tmpdir(), "lockstep-dist-"));

/** @type {(name: string, fill: (folder: string) => void) => string} */
function staged(name, fill) {
  const folder = join(stage, name);
  mkdirSync(folder);
  cpSync("LICENSE", join(folder, "LICENSE"));
  fill(folder);
  return name;
}

/** @type {(name: string) => void} */
const archive = (name) => void run("tar", "-czf", join(OUTPUT, `${name}.tar.gz`), "-C", stage, name);

/** @type {(folder: string) => void} */
const copySite = (folder) => cpSync("dist", folder, { recursive: true, filter: (path) => !path.endsWith(OFFLINE) });

rmSync(OUTPUT, { recursive: true, force: true });
mkdirSync(OUTPUT);
cpSync(join("dist", OFFLINE), join(OUTPUT, OFFLINE));
archive(staged(`lockstep-${version}-site`, copySite));
archive(
  staged(`lockstep-${version}-${host}`, (folder) => {
    cpSync(BINARY, join(folder, BINARY.replace(/.*\//, "")));
    writeFileSync(join(folder, "licences.txt"), binaryLicences(host));
  }),
);

const manifest = {
  name: "lockstep-check",
  version,
  description: "Checks in the browser that optimised LLVM IR or rewritten C does what the original does",
  license: "MIT",
  type: "module",
  exports: { ".": { types: "./lockstep.d.ts", default: "./lockstep.js" }, "./*": "./*" },
};
const npmPackage = staged("npm", (folder) => {
  copySite(folder);
  cpSync("docs/embedding.md", join(folder, "README.md"));
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
});
run("npm", "pack", "--silent", "--pack-destination", OUTPUT, join(stage, npmPackage));
rmSync(stage, { recursive: true });
