// lockstep.js: the checker for pages with their own interface.

import { Assets } from "./engine/assets";
import { Engine } from "./engine/engine";
import type * as api from "./lockstep-types";

const engine = new Engine(new Assets(import.meta.url));

export const verify: typeof api.verify = async (request, { signal, onFunction } = {}) => {
  signal?.throwIfAborted();
  const source = named("source", request.source);
  const target = request.target == null ? null : named("target", request.target);
  const whole = { ...request, source, target };
  const check = engine.check(whole, (event) => {
    if (event.kind === "finished" && !signal?.aborted) onFunction?.(event.report);
  });
  const report = await resultOf(check, signal);
  for (const [index, found] of request.options?.suggest ? report.functions.entries() : []) {
    const task = JSON.stringify({ "follow-up": { function: index, report: found } });
    report.functions[index] = (JSON.parse(await resultOf(engine.perform(whole, task), signal)) as { Ok: api.FunctionReport }).Ok;
  }
  return report;
};

async function resultOf<T>(work: { result: Promise<T | null>; cancel(): void }, signal?: AbortSignal): Promise<T> {
  const cancel = (): void => work.cancel();
  signal?.addEventListener("abort", cancel);
  const result = await work.result.finally(() => signal?.removeEventListener("abort", cancel));
  if (result === null || signal?.aborted) throw signal?.reason;
  return result;
}

function named(name: string, input: string | api.Input): Required<api.Input> {
  if (typeof input === "string") return { name, text: input };
  if (typeof input?.text !== "string") throw new TypeError(`malformed request: \`${name}\` must be a string, or have a \`text\``);
  return { name, ...input };
}
