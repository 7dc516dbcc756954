// The pairs to time. Each has an id, one or two files, and the function to check if not all of them.

import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";

export function ownCases() {
  const file = resolve("tests/bench/pairs.ll");
  const ids = readFileSync(file, "utf8").match(/(?<=^define .*@src_)\w+/gm);
  return ids.map((id) => ({ id, files: [file], suffix: `_${id}` }));
}

/** From a table with tabs between its columns. Its `files` are relative to it, with a space between two. */
export function listedCases(table) {
  const [columns, ...rows] = readFileSync(table, "utf8").trimEnd().split("\n").map((line) => line.split("\t"));
  return rows.map((row) => ({
    id: row[columns.indexOf("id")],
    files: row[columns.indexOf("files")].split(" ").map((file) => resolve(dirname(table), file)),
  }));
}
