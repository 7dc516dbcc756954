// Trunk's last step: turns the three WebAssembly binaries in its staging folder into the whole site.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { clangArchive, compileExamples } from "./clang.js";
import { readExamples } from "./examples.js";
import { siteLicences } from "./licences.js";

const SITE = resolve(process.env.TRUNK_STAGING_DIR ?? "dist/.stage");

/** @type {(content: string | Buffer) => string} */
const hash = (content) => createHash("sha256").update(content).digest("hex").slice(0, 12);

/** @type {(path: string, content: string | Buffer) => string} */
function write(path, content) {
  mkdirSync(dirname(join(SITE, path)), { recursive: true });
  writeFileSync(join(SITE, path), content);
  return path;
}

/** @type {(name: string, content: string | Buffer) => string} */
const writeHashed = (name, content) => write(`assets/${name.replace(".", `-${hash(content)}.`)}`, content);

/** @type {(entry: string, constants?: Record<string, unknown>, format?: "iife" | "esm") => string} */
function bundle(entry, constants = {}, format = "iife") {
  const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    format,
    target: ["chrome123", "firefox120", "safari17.5"],
    loader: { ".svg": "dataurl" },
    // wasm-bindgen's glue and clang's read import.meta only for addresses that are never fetched.
    define: format === "iife" ? { ...define, "import.meta.url": '"file:///"' } : define,
    external: ["node:*"],
    alias: {
      "lockstep:host": "./web/js/host.ts",
      "lockstep:page": join(SITE, "page.js"),
      "lockstep:checker": join(SITE, "checker.js"),
      "lockstep:full": join(SITE, "full.js"),
    },
  });
  return outputFiles.map((file) => file.text).join("");
}

const template = readFileSync(join(SITE, "index.html"), "utf8").replace(/<link data-trunk[^>]*>\s*/g, "");

/** @type {(links: string[], scripts: string[]) => string} */
const html = (links, scripts) =>
  template.replace("<!-- links -->", () => links.join("\n")).replace("<!-- scripts -->", () => scripts.join("\n"));

/** @type {(name: string) => Buffer} */
const staged = (name) => readFileSync(join(SITE, name));

/** @type {(...names: string[]) => Buffer} The browser's decoder allocates the whole dictionary, and knows only CRC32. */
const packedModules = (...names) =>
  execFileSync("xz", ["--check=crc32", "--lzma2=preset=9e,dict=8MiB,lc=4,pb=0"], {
    input: Buffer.concat(names.map((name) => staged(`${name}_bg.wasm`))),
    maxBuffer: Infinity,
  });

// The checker says how it wants C compiled.
const full = await import(pathToFileURL(join(SITE, "full.js")).href);
full.initSync({ module: staged("full_bg.wasm") });
/** @type {string[]} */
const CLANG_ARGUMENTS = JSON.parse(full.clang_arguments());
const examples = readExamples();

// These are stored compressed, because many static hosts would send all of their 110 MB.
const packed = {
  first: packedModules("checker", "page"), // This order packs smaller.
  full: packedModules("full"),
  z3Script: gzipSync(readFileSync("node_modules/z3-solver/build/z3-built.js")),
  z3: gzipSync(readFileSync("node_modules/z3-solver/build/z3-built.wasm")),
  compiledExamples: gzipSync(JSON.stringify(await compileExamples(examples, CLANG_ARGUMENTS))),
};
const clang = gzipSync(clangArchive());
const ASSET_PATHS = {
  first: writeHashed("first.wasm.bin", packed.first),
  z3Script: writeHashed("z3.js.bin", packed.z3Script),
  z3: writeHashed("z3.wasm.bin", packed.z3),
  full: writeHashed("full.wasm.bin", packed.full),
  compiledExamples: writeHashed("examples.json.bin", packed.compiledExamples),
  clangScript: writeHashed("clang.js.bin", gzipSync(bundle("web/js/clang/worker.ts", { CLANG_ARGUMENTS }))),
  clang: writeHashed("clang.tar.bin", clang),
};
const OPTIONAL_PARTS = {
  z3: [ASSET_PATHS.z3Script, ASSET_PATHS.z3],
  c: [ASSET_PATHS.clangScript, ASSET_PATHS.clang],
};

const engine = {
  ASSET_PATHS,
  CHECKER_BYTES: staged("checker_bg.wasm").length,
  CLANG_BYTES: clang.length,
  WORKER_SCRIPT: bundle("web/js/engine/worker.ts"),
};
const app = bundle("web/js/app.ts", { ...engine, OPTIONAL_PARTS, EXAMPLES: JSON.stringify(examples) });
const style = bundle("web/style/main.css");
const appPath = writeHashed("app.js", app);
const stylePath = writeHashed("style.css", style);
const index = html(
  [
    `<link rel="icon" href="icon.svg">`,
    `<link rel="manifest" href="manifest.webmanifest">`,
    `<link rel="stylesheet" href="${stylePath}">`,
  ],
  [`<script src="${appPath}"></script>`],
);
write("index.html", index);
cpSync("web/static", SITE, { recursive: true });

const optional = Object.values(OPTIONAL_PARTS).flat();
const needed = Object.values(ASSET_PATHS).filter((path) => !optional.includes(path));
const core = [appPath, stylePath, ...needed, "icon.svg", "manifest.webmanifest"];
write("sw.js", bundle("web/service-worker/sw.ts", { OPTIONAL_PARTS, SITE: { version: hash(index), core } }));
write("embed.js", bundle("web/js/embed/embed.ts"));
write("lockstep.js", bundle("web/js/lockstep.ts", engine, "esm"));
write("lockstep.d.ts", readFileSync("web/js/lockstep-types.d.ts"));
const notices = `${siteLicences()}\n${readFileSync("web/bundle/llvm-notice.txt", "utf8")}`;
write("licences.txt", notices);

/** @type {(id: string, text: string) => string} */
const data = (id, text) => `<script type="text/plain" id="lockstep-${id}">${text}</script>`;
const icon = readFileSync("web/static/icon.svg", "base64");
write(
  "lockstep-offline.html",
  html(
    [`<link rel="icon" href="data:image/svg+xml;base64,${icon}">`, `<style>${style}</style>`],
    [
      data("licences", notices.replaceAll("<", "&lt;")),
      ...Object.entries(packed).map(([name, bytes]) => data(`asset-${name}`, bytes.toString("base64"))),
      `<script>${app}</script>`,
    ],
  ),
);

for (const name of ["page", "checker", "full"]) {
  for (const file of [`${name}.js`, `${name}_bg.wasm`]) rmSync(join(SITE, file));
}
