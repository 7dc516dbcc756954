// Lends workers out, and keeps them warm in between.

import { type Assets, once } from "./assets";
import { CheckerWorker, type Z3Files } from "./checker-worker";
import { Failure, type Subject, messageOf } from "./messages";

export interface Pool {
  take(): Promise<CheckerWorker>;
  /** Every worker that was taken comes back, alive or not. */
  giveBack(worker: CheckerWorker): void;
}

export class BuiltinPool implements Pool {
  private idle: CheckerWorker[] = [];

  constructor(private readonly size: number) {}

  async take(): Promise<CheckerWorker> {
    this.idle = this.idle.filter((worker) => worker.alive);
    return this.idle.pop() ?? CheckerWorker.plain();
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

/** Each Z3 reserves 2 GiB, so at most one is kept. A second is lent so that Spacer can run beside dynamic inference. */
export class Z3Pool implements Pool {
  readonly size: number;
  private idle: CheckerWorker | undefined;
  private files = this.filesOnDemand();
  private lent = 0;
  private readonly line: (() => void)[] = [];
  private isLeased = false;
  private lingering: ReturnType<typeof setTimeout> | undefined;
  /** Its files have been loaded. */
  isWarm = false;

  constructor(
    private readonly assets: Assets,
    private readonly lease?: Z3Lease,
  ) {
    this.size = lease ? 1 : 2;
  }

  async take(): Promise<CheckerWorker> {
    if (this.lent++ >= this.size) await new Promise<void>((enter) => this.line.push(enter));
    clearTimeout(this.lingering);
    if (!this.isLeased) await this.lease?.acquire();
    this.isLeased = true;
    try {
      const files = await this.files();
      this.isWarm = true;
      const worker = this.idle;
      this.idle = undefined;
      return worker?.alive ? worker : await CheckerWorker.withZ3(files);
    } catch (error) {
      this.giveBack();
      throw new Failure("solver-unavailable", `Z3 could not start: ${messageOf(error)}`);
    }
  }

  giveBack(worker?: CheckerWorker): void {
    if (this.idle?.alive) worker?.terminate();
    else this.idle = worker;
    if (this.lease) this.lingering = setTimeout(() => this.endLease(), LINGER_MILLIS);
    this.lent--;
    this.line.shift()?.();
  }

  private endLease(): void {
    this.idle?.terminate();
    this.files = this.filesOnDemand();
    this.isLeased = this.isWarm = false;
    this.lease?.release();
  }

  private filesOnDemand(): () => Promise<Z3Files> {
    return once(async () => {
      const [script, code] = await Promise.all([this.assets.bytes("z3Script"), this.assets.bytes("z3")]);
      return { script, module: await WebAssembly.compile(code) };
    });
  }
}

/** Performs one task on a borrowed worker. An abort ends that worker. */
export async function performOn(
  pool: Pool,
  subject: Subject,
  task: string,
  signal: AbortSignal,
  onProgress?: (json: string) => void,
): Promise<string> {
  const worker = await pool.take();
  const terminate = (): void => worker.terminate();
  signal.addEventListener("abort", terminate);
  try {
    signal.throwIfAborted();
    return await worker.perform(subject, task, onProgress);
  } finally {
    signal.removeEventListener("abort", terminate);
    pool.giveBack(worker);
  }
}
