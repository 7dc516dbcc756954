// The owner's side of one worker.

import { Failure, type FromWorker, type ToWorker } from "./messages";

export class CheckerWorker {
  /** False once it has been terminated. A worker that failed is not trusted again. */
  alive = true;
  private parsedRequest: string | undefined;
  private abandon: (() => void) | undefined;

  private constructor(private readonly worker: Worker) {}

  /** The script is a blob, so that it starts from file:// and from another origin too. */
  static async start(
    checker: WebAssembly.Module,
    z3?: { script: ArrayBuffer; module: WebAssembly.Module },
  ): Promise<CheckerWorker> {
    const script = URL.createObjectURL(new Blob([z3?.script ?? "", ";\n", WORKER_SCRIPT], { type: "text/javascript" }));
    try {
      const worker = new CheckerWorker(new Worker(script, { name: z3 ? "lockstep-z3" : "lockstep" }));
      await worker.send({ kind: "start", checker, z3: z3?.module });
      return worker;
    } finally {
      URL.revokeObjectURL(script);
    }
  }

  perform(request: string, task: string, onProgress?: (json: string) => void): Promise<string> {
    const isNew = request !== this.parsedRequest;
    this.parsedRequest = request;
    return this.send({ kind: "perform", request: isNew ? request : undefined, task }, onProgress);
  }

  terminate(): void {
    this.alive = false;
    this.worker.terminate();
    this.abandon?.();
  }

  private send(message: ToWorker, onProgress?: (json: string) => void): Promise<string> {
    return new Promise((resolve, reject) => {
      const fail = (failure: Failure): void => {
        reject(failure);
        this.terminate();
      };
      this.abandon = (): void => reject(new Error("the worker was stopped"));
      this.worker.onerror = (event): void => fail(new Failure("internal-error", event.message || "no worker started"));
      this.worker.onmessage = ({ data }: MessageEvent<FromWorker>): void => {
        if (data.kind === "progress") onProgress?.(data.json);
        else if (data.kind === "done") resolve(data.json);
        else fail(new Failure(data.failure, data.message));
      };
      this.worker.postMessage(message);
    });
  }
}
