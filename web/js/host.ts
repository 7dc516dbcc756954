// All that web/page/host.rs imports. Structured values cross as JSON.

import type { Output } from "./clang/run.js";
import { Frame } from "./embed/frame";
import { Assets } from "./engine/assets";
import { type Check, Engine, type Request } from "./engine/engine";
import { Work } from "./engine/work";
import type { Report } from "./lockstep-types";

export { Editor } from "./editor/editor";
export { keepOffline, offlineParts } from "./offline";

export const assets = new Assets(document.baseURI);
let engine: Engine;
let frame: Frame | undefined;

/** Comes before all else. Gives the frame's channel if this document is a widget. */
export async function connect(): Promise<Frame | undefined> {
  if (parent !== window) {
    document.documentElement.classList.add("framed");
    frame = await Frame.greeted();
  }
  engine = new Engine(assets, frame);
  engine.warmUp();
  return frame;
}

export function check(request: string, onEvent: (json: string) => void): Check {
  return engine.check(JSON.parse(request) as Request, (event) => onEvent(JSON.stringify({ [event.kind]: event })));
}

export function perform(request: string, task: string): Work<string> {
  return engine.perform(JSON.parse(request) as Request, task);
}

/** Gives JSON for the IR before and after. Rejects with clang's first line if it refuses the text. */
export function optimise(
  text: string,
  language: "llvm" | "c",
  level: string,
  onProgress: (downloaded: number | null) => void,
): Work<string> {
  const irOf = (output: Output): string => {
    if (output.ir === undefined) throw new Error(output.refusal.split("\n")[0]?.replace("<stdin>", "source"));
    return output.ir;
  };
  return new Work(async (signal) => {
    const before = language === "c" ? irOf(await engine.compiler.lower(text, signal, onProgress)) : text;
    return JSON.stringify([before, irOf(await engine.compiler.optimise(before, level, signal, onProgress))]);
  });
}

export function examples(): string {
  return EXAMPLES;
}

export function snippet(): string | undefined {
  return frame && JSON.stringify(frame.snippet);
}

export function announce(report: string): void {
  frame?.reportVerdict(JSON.parse(report) as Report | null);
}

/** Doing this in Rust would add a second copy of every serialiser to the download. */
export function indented(json: string): string {
  return `${JSON.stringify(JSON.parse(json), null, 2)}\n`;
}

/** Unlike `Blob.text`, a `FileReader` honours a byte-order mark. Doing this in Rust would add every encoding's tables to the download. */
export function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(reader.result as string);
    reader.onerror = (): void => reject(reader.error ?? new Error("it cannot be read"));
    reader.readAsText(file);
  });
}

export function download(name: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Rejects where there is no clipboard, as on a page served without TLS. */
export async function copy(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
}
