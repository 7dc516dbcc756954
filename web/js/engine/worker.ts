// Runs inside a worker: one task at a time, to its end. Only terminating the worker interrupts it.

import startChecker, { Session } from "lockstep:checker";
import startFull, { Session as FullSession } from "lockstep:full";
import { type FromChecker, type FromWorker, type ToChecker, answerWith } from "./messages";
import { type RunScript, startZ3 } from "./z3";

const BUILDS = { checker: [startChecker, Session], full: [startFull, FullSession] } as const;

let session: Session | undefined;
let memory: WebAssembly.Memory | undefined;
let z3: RunScript | undefined;

const report = (json: string): void => postMessage({ kind: "progress", json } satisfies FromWorker<never>);

answerWith(async (message: ToChecker): Promise<FromChecker> => {
  if (message.kind === "start") {
    z3 = await startZ3(message.z3);
    return { json: "", memoryBytes: 0 };
  }
  if (message.subject) {
    session?.free();
    const [start, Build] = BUILDS[message.subject.build];
    // Only the first start of a build makes an instance.
    ({ memory } = await start({ module_or_path: message.subject.module }));
    session = new Build(message.subject.request);
  }
  if (!session || !memory) throw new Error("a task came before its request");
  const json = session.perform(message.task, report, z3);
  return { json, memoryBytes: memory.buffer.byteLength };
});
