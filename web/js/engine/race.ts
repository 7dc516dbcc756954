// Feeds the scheduler events and the time, and obeys its commands. It is the command line's scheduler, in Rust.

import type { Schedule } from "lockstep:checker";
import type { FunctionReport, Report } from "../lockstep-types";
import { Failure, messageOf } from "./messages";
import type { Work } from "./work";

/** A longer timer would overflow and fire at once. */
const LONGEST_TIMER_MILLIS = 2 ** 31 - 1;

interface Job {
  id: number;
  strategy: "builtin" | "z3" | "spacer" | "eldarica";
}

export type RaceEvent =
  | { kind: "progress"; strategy: Job["strategy"]; progress: unknown }
  | { kind: "finished"; index: number; report: FunctionReport };

type Command = { kind: "start"; job: Job } | { kind: "stop"; id: number } | Extract<RaceEvent, { kind: "finished" }>;

export type StartJob = (job: Job, onProgress: (json: string) => void) => Work<string>;

export class Race {
  private readonly jobs = new Map<number, Work<string>>();
  private alarm: ReturnType<typeof setTimeout> | undefined;
  private isOver = false;

  constructor(
    private readonly schedule: Schedule,
    private readonly startJob: StartJob,
    private readonly onEvent: (event: RaceEvent) => void,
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
