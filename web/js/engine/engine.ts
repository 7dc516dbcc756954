// Runs checks on workers. The scheduler that decides what runs when is the command line's, in Rust.

import startChecker, { Schedule } from "lockstep:checker";
import type { FunctionReport, Report } from "../lockstep-types";
import { type Assets, once } from "./assets";
import { Failure, messageOf } from "./messages";
import { BuiltinPool, Task, type Z3Lease, Z3Pool } from "./pools";

const CORES = Math.min(4, Math.max(2, (navigator.hardwareConcurrency || 2) - 1));
/** The built-in solver works alone for longer while Z3 would have to be downloaded. */
const HEAD_START_MILLIS = { cold: 1000, warm: 150 };
/** A longer timer would overflow and fire at once. */
const LONGEST_TIMER_MILLIS = 2 ** 31 - 1;

interface Job {
  id: number;
  strategy: "builtin" | "z3";
}

export type CheckEvent =
  | { kind: "planned"; plan: unknown }
  | { kind: "loading-z3" }
  | { kind: "progress"; strategy: Job["strategy"]; progress: unknown }
  | { kind: "finished"; index: number; report: FunctionReport };

type Command = { kind: "start"; job: Job } | { kind: "stop"; id: number } | Extract<CheckEvent, { kind: "finished" }>;

export interface Check {
  /** Null if the check was cancelled before its input was parsed. */
  result: Promise<Report | null>;
  cancel(): void;
}

export class Engine {
  private readonly checker: () => Promise<WebAssembly.Module>;
  private readonly builtin: BuiltinPool;
  private readonly z3: Z3Pool;

  constructor(assets: Assets, lease?: Z3Lease) {
    this.checker = once(async () => {
      const module = await assets.module("checker");
      await startChecker({ module_or_path: module });
      return module;
    });
    this.builtin = new BuiltinPool(this.checker, lease ? 1 : CORES);
    this.z3 = new Z3Pool(this.checker, assets, lease);
  }

  /** Starts the download that the first check needs. That check reports a failure. */
  warmUp(): void {
    this.checker().catch(() => undefined);
  }

  /** A task that needs no scheduler, such as printing a function's SMT-LIB. */
  perform(request: string, task: string): Task {
    return new Task(this.builtin, request, task);
  }

  check(request: string, onEvent: (event: CheckEvent) => void): Check {
    const planning = this.perform(request, JSON.stringify("plan"));
    let race: Race | undefined;
    const result = planning.result.then((plan) => {
      if (plan === null) return null;
      onEvent({ kind: "planned", plan: JSON.parse(plan) });
      const schedule = new Schedule(plan, CORES, HEAD_START_MILLIS[this.z3.isWarm ? "warm" : "cold"]);
      const start: StartJob = (job, onProgress) => {
        if (job.strategy === "z3") onEvent({ kind: "loading-z3" });
        return new Task(this[job.strategy], request, JSON.stringify({ run: job }), onProgress);
      };
      return new Promise<Report>((resolve) => (race = new Race(schedule, start, onEvent, resolve)));
    });
    return { result, cancel: (): void => (race ?? planning).cancel() };
  }
}

type StartJob = (job: Job, onProgress: (json: string) => void) => Task;

/** Feeds a scheduler events and the time, and obeys its commands. */
class Race {
  private readonly jobs = new Map<number, Task>();
  private alarm: ReturnType<typeof setTimeout> | undefined;
  private isOver = false;

  constructor(
    private readonly schedule: Schedule,
    private readonly startJob: StartJob,
    private readonly onEvent: (event: CheckEvent) => void,
    private readonly onReport: (report: Report) => void,
  ) {
    this.advance();
  }

  cancel(): void {
    if (!this.isOver) this.obey(this.schedule.cancel(performance.now()));
  }

  private advance(): void {
    this.obey(this.schedule.advance(performance.now()));
  }

  private obey(commands: string): void {
    for (const command of JSON.parse(commands) as Command[]) {
      if (command.kind === "start") this.start(command.job);
      else if (command.kind === "stop") this.stop(command.id);
      // Queued, so that a listener that cancels or throws finds the scheduler at rest.
      else queueMicrotask(() => this.onEvent(command));
    }
    clearTimeout(this.alarm);
    const report = this.schedule.report();
    if (report !== undefined) {
      this.isOver = true;
      this.schedule.free();
      this.onReport(JSON.parse(report) as Report);
      return;
    }
    const wakeAt = this.schedule.wake_at();
    if (wakeAt === undefined) return;
    this.alarm = setTimeout(() => this.advance(), Math.min(Math.ceil(wakeAt - performance.now()), LONGEST_TIMER_MILLIS));
  }

  private start(job: Job): void {
    const { id, strategy } = job;
    const task = this.startJob(job, (json) => {
      if (!this.jobs.has(id)) return;
      this.schedule.progress(id, json, performance.now());
      this.onEvent({ kind: "progress", strategy, progress: JSON.parse(json) });
      this.advance();
    });
    this.jobs.set(id, task);
    task.result.then(
      (finding) => {
        if (finding === null || !this.jobs.delete(id)) return;
        this.schedule.finish(id, finding, performance.now());
        this.advance();
      },
      (error: unknown) => {
        if (!this.jobs.delete(id)) return;
        const failure = error instanceof Failure ? error.kind : "internal-error";
        this.schedule.fail(id, failure, messageOf(error), performance.now());
        this.advance();
      },
    );
  }

  private stop(id: number): void {
    this.jobs.get(id)?.cancel();
    this.jobs.delete(id);
  }
}
