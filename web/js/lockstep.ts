// lockstep.js: the checker for pages with their own interface.

import { Assets } from "./engine/assets";
import { Engine } from "./engine/engine";
import type * as api from "./lockstep-types";

const engine = new Engine(new Assets(import.meta.url));

export const verify: typeof api.verify = async (request, { signal, onFunction } = {}) => {
  signal?.throwIfAborted();
  const source = named("source", request.source);
  const target = request.target == null ? null : named("target", request.target);
  const check = engine.check({ ...request, source, target }, (event) => {
    if (event.kind === "finished" && !signal?.aborted) onFunction?.(event.report);
  });
  const cancel = (): void => check.cancel();
  signal?.addEventListener("abort", cancel);
  const report = await check.result.finally(() => signal?.removeEventListener("abort", cancel));
  if (!report || signal?.aborted) throw signal?.reason;
  return report;
};

function named(name: string, input: string | api.Input): Required<api.Input> {
  if (typeof input === "string") return { name, text: input };
  if (typeof input?.text !== "string") throw new TypeError(`malformed request: \`${name}\` must be a string, or have a \`text\``);
  return { name, ...input };
}
