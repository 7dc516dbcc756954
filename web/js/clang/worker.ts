// Runs inside clang's worker.

import { files } from "./files";
import { parseTar } from "nanotar";
import { unpacked } from "../engine/gzip";
import { answerWith } from "../engine/messages";
import type { ToClang } from "./compiler";
import { type Headers, type Output, compile, load, lower, optimise } from "./run.js";

const headers: Headers = {};

answerWith(async (message: ToClang): Promise<Output> => {
  if (message.kind === "compile") return compile(message.text, CLANG_ARGUMENTS, headers);
  if (message.kind === "lower") return lower(message.text, CLANG_ARGUMENTS, headers);
  if (message.kind === "optimise") return optimise(message.text, message.level);
  for (const { name, data = new Uint8Array() } of parseTar(await unpacked(message.archive))) {
    if (name.endsWith(".h")) headers[name] = data.slice();
    else files.set(name, data);
  }
  await load();
  files.clear();
  return { ir: "" };
});
