// The owner's side of a worker that answers one message at a time.

import { Failure, type FromWorker } from "./messages";

export class OwnedWorker<Message, Reply> {
  /** False once it has been terminated. A worker that failed is not trusted again. */
  alive = true;
  private readonly worker: Worker;
  private readonly address: string;
  private abandon: ((why: Error) => void) | undefined;

  /** The script is a blob, so that it starts from file:// and from another origin too. */
  constructor(name: string, script: BlobPart[]) {
    this.address = URL.createObjectURL(new Blob(script, { type: "text/javascript" }));
    this.worker = new Worker(this.address, { name });
    this.worker.onerror = (event): void => {
      event.preventDefault();
      this.terminate(new Failure("internal-error", event.message || "no worker started"));
    };
  }

  terminate(why = new Error("the worker was stopped")): void {
    this.alive = false;
    this.worker.terminate();
    URL.revokeObjectURL(this.address);
    this.abandon?.(why);
  }

  send(message: Message, onProgress?: (json: string) => void): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (!this.alive) throw new Error("the worker was stopped");
      this.abandon = reject;
      this.worker.onmessage = ({ data }: MessageEvent<FromWorker<Reply>>): void => {
        if (data.kind === "progress") onProgress?.(data.json);
        else if (data.kind === "done") resolve(data.reply);
        else this.terminate(new Failure(data.failure, data.message));
      };
      this.worker.postMessage(message);
    });
  }
}
