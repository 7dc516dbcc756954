// The owner's side of a worker that runs the checker, with or without Z3.

import type { FromChecker, Subject, ToChecker } from "./messages";
import { OwnedWorker } from "./owned-worker";

/** WebAssembly's memory never shrinks, so a worker that has grown beyond this is replaced. */
const MOST_IDLE_BYTES = 256 << 20;

export interface Z3Files {
  script: ArrayBuffer;
  module: WebAssembly.Module;
}

export class CheckerWorker extends OwnedWorker<ToChecker, FromChecker> {
  private parsed: Subject | undefined;

  static plain(): CheckerWorker {
    return new CheckerWorker("lockstep", [WORKER_SCRIPT]);
  }

  static async withZ3({ script, module }: Z3Files): Promise<CheckerWorker> {
    const worker = new CheckerWorker("lockstep-z3", [script, ";\n", WORKER_SCRIPT]);
    await worker.send({ kind: "start", z3: module });
    return worker;
  }

  async perform(subject: Subject, task: string, onProgress?: (json: string) => void): Promise<string> {
    const isNew = subject.request !== this.parsed?.request || subject.build !== this.parsed.build;
    this.parsed = subject;
    const reply = await this.send({ kind: "perform", subject: isNew ? subject : undefined, task }, onProgress);
    if (reply.memoryBytes > MOST_IDLE_BYTES) this.terminate();
    return reply.json;
  }
}
