import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { newPage, site } from "./support/browser.js";
import { BINARIES } from "./support/server.js";

/** By header: what the source returns, a target that agrees on x86-64 Linux, and one that does not. */
const USES = {
  "assert.h": ["(assert(x), 1)", "(assert(x != 0), !!x)", "1"],
  "ctype.h": ["!!isdigit(x & 127)", "(x & 127) - 48u < 10", "(x & 127) - 48u < 9"],
  "errno.h": ["errno = ERANGE", "errno = 34", "errno = EDOM"],
  "inttypes.h": ["PRIu64[0]", "'l'", "'u'"],
  "limits.h": ["LONG_MAX - MB_LEN_MAX", "9223372036854775791", "INT_MAX"],
  "math.h": ["isgreater((float)x, 1.0f)", "x > 1", "x > 0"],
  "stdint.h": ["(uint_fast16_t)x", "x", "(uint16_t)x"],
  "stdio.h": ["(puts(\"a\"), EOF)", "(printf(\"a\\n\"), -1)", "(puts(\"b\"), -1)"],
  "stdlib.h": ["abs(x)", "x < 0 ? -x : x", "x"],
  "string.h": ["strlen(\"ab\")", "2", "3"],
  "strings.h": ["ffs(8)", "4", "3"],
  "sys/types.h": ["(mode_t)x", "(unsigned)x", "x"],
  "time.h": ["sizeof(struct tm) + CLOCKS_PER_SEC", "1000056", "1000036"],
  "unistd.h": ["(ssize_t)x + STDERR_FILENO", "x + 2L", "x + 1L"],
};

/** @type {(report: { functions: { function: string, verdict: string }[] }) => string[]} */
const verdicts = (report) => report.functions.map((it) => `${it.function} ${it.verdict}`).sort();

test("the page and the binary give the same verdicts on C that uses each header", async (t) => {
  const uses = Object.entries(USES);
  const includes = uses.map(([header]) => `#include <${header}>\n`).join("");
  /** @type {(same: number, other: number) => string} */
  const program = (same, other) =>
    includes + uses.map(([, ways], at) => `long same${at}(int x) { return ${ways[same]}; }\nlong other${at}(int x) { return ${ways[other]}; }\n`).join("");
  const [source, target] = [program(0, 0), program(1, 2)];
  const expected = uses.flatMap((_, at) => [`same${at} correct`, `other${at} incorrect`]).sort();

  const folder = mkdtempSync(join(tmpdir(), "lockstep-"));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "a.c"), source);
  writeFileSync(join(folder, "b.c"), target);
  const flags = ["verify", "a.c", "b.c", "--json", "--clang", "clang-22", "--timeout", "600"];
  const native = spawnSync(join(BINARIES, "lockstep"), flags, { cwd: folder, encoding: "utf8", maxBuffer: Infinity });
  assert.deepEqual(verdicts(JSON.parse(native.stdout)), expected);

  site.replaced.set("blank.html", "<!doctype html>");
  const page = await newPage(t);
  await page.goto(`${site.url}blank.html`);
  const request = { language: "c", source: { name: "a.c", text: source }, target: { name: "b.c", text: target }, options: { timeout: 600 } };
  const report = await page.evaluate(async (it) => (await import("./lockstep.js")).verify(it), request);
  assert.deepEqual(verdicts(report), expected);
});
