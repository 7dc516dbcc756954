// Runs inside a worker: one task at a time, to its end. Only terminating the worker interrupts it.

import startChecker, { Session } from "lockstep:checker";
import { type FailureKind, type FromWorker, type ToWorker, messageOf } from "./messages";
import { startZ3 } from "./z3";

let session: Session | undefined;
let z3: ((script: string) => string) | undefined;

const send = (message: FromWorker): void => postMessage(message);

async function handle(message: ToWorker): Promise<string> {
  if (message.kind === "start") {
    await startChecker({ module_or_path: message.checker });
    z3 = message.z3 && (await startZ3(message.z3));
    return "";
  }
  if (message.request !== undefined) {
    session?.free();
    session = new Session(message.request);
  }
  if (!session) throw new Error("a task came before its request");
  return session.perform(message.task, (json) => send({ kind: "progress", json }), z3);
}

/** A Rust panic throws its message, so a bare trap is the allocator giving up. */
function classify(error: unknown): FailureKind {
  const isOutOfMemory = error instanceof WebAssembly.RuntimeError && /unreachable|OOM|enlarge/.test(error.message);
  return isOutOfMemory ? "out-of-memory" : "internal-error";
}

onmessage = ({ data }: MessageEvent<ToWorker>): void => {
  handle(data).then(
    (json) => send({ kind: "done", json }),
    (error: unknown) => send({ kind: "failed", failure: classify(error), message: messageOf(error) }),
  );
};
