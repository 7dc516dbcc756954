// Lends workers out, and keeps them warm in between.

import { type Assets, once } from "./assets";
import { CheckerWorker } from "./checker-worker";
import { Failure, messageOf } from "./messages";

export interface Pool {
  take(): Promise<CheckerWorker>;
  /** Every worker that was taken comes back, alive or not. */
  giveBack(worker: CheckerWorker): void;
}

export class BuiltinPool implements Pool {
  private readonly idle: CheckerWorker[] = [];

  constructor(
    private readonly checker: () => Promise<WebAssembly.Module>,
    private readonly size: number,
  ) {}

  async take(): Promise<CheckerWorker> {
    return this.idle.pop() ?? CheckerWorker.start(await this.checker());
  }

  giveBack(worker: CheckerWorker): void {
    if (worker.alive && this.idle.length < this.size) this.idle.push(worker);
    else worker.terminate();
  }
}

/** The right to hold a Z3, where several engines share one page. */
export interface Z3Lease {
  acquire(): Promise<void>;
  release(): void;
}

/** How long a leased Z3 waits for the check's next function before it goes to another engine. */
const LINGER_MILLIS = 200;

/** Holds one Z3 at most, since each reserves 2 GiB. */
export class Z3Pool implements Pool {
  private worker: CheckerWorker | undefined;
  private files = this.filesOnDemand();
  private lastInLine: Promise<void> = Promise.resolve();
  private letNextIn: (() => void) | undefined;
  private isLeased = false;
  private lingering: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly checker: () => Promise<WebAssembly.Module>,
    private readonly assets: Assets,
    private readonly lease?: Z3Lease,
  ) {}

  get isWarm(): boolean {
    return this.worker !== undefined;
  }

  async take(): Promise<CheckerWorker> {
    await this.waitInLine();
    clearTimeout(this.lingering);
    if (!this.isLeased) await this.lease?.acquire();
    this.isLeased = true;
    try {
      if (!this.worker?.alive) this.worker = await CheckerWorker.start(await this.checker(), await this.files());
      return this.worker;
    } catch (error) {
      this.giveBack();
      throw new Failure("solver-unavailable", messageOf(error));
    }
  }

  giveBack(): void {
    if (this.lease) this.lingering = setTimeout(() => this.endLease(), LINGER_MILLIS);
    this.letNextIn?.();
  }

  private waitInLine(): Promise<void> {
    const ahead = this.lastInLine;
    return new Promise((enter) => {
      this.lastInLine = new Promise((leave) => {
        void ahead.then(() => {
          this.letNextIn = leave;
          enter();
        });
      });
    });
  }

  private endLease(): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.files = this.filesOnDemand();
    this.isLeased = false;
    this.lease?.release();
  }

  private filesOnDemand(): () => Promise<{ script: ArrayBuffer; module: WebAssembly.Module }> {
    return once(async () => {
      const [script, module] = await Promise.all([this.assets.bytes("z3Script"), this.assets.module("z3")]);
      return { script, module };
    });
  }
}

/** One task on a borrowed worker. The result is null if it was cancelled. */
export class Task {
  readonly result: Promise<string | null>;
  private readonly cancellation = new AbortController();

  constructor(pool: Pool, request: string, task: string, onProgress?: (json: string) => void) {
    const { signal } = this.cancellation;
    const perform = async (): Promise<string | null> => {
      const worker = await pool.take();
      const terminate = (): void => worker.terminate();
      signal.addEventListener("abort", terminate);
      try {
        return signal.aborted ? null : await worker.perform(request, task, onProgress);
      } finally {
        signal.removeEventListener("abort", terminate);
        pool.giveBack(worker);
      }
    };
    const cancelled = new Promise<null>((resolve) => signal.addEventListener("abort", () => resolve(null)));
    this.result = Promise.race([cancelled, perform()]);
  }

  cancel(): void {
    this.cancellation.abort();
  }
}
