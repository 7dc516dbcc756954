// Runs checks on workers: compiles C, picks the build of the checker, plans, and starts the race.

import startChecker, { Schedule } from "lockstep:checker";
import { Compiler } from "../clang/compiler";
import type { Report, Request as PublicRequest } from "../lockstep-types";
import { type Assets, once } from "./assets";
import { Failure, type Subject, messageOf } from "./messages";
import { BuiltinPool, type Z3Lease, Z3Pool, performOn } from "./pools";
import { Race, type RaceEvent, type StartJob } from "./race";
import { Work } from "./work";

const CORES = Math.min(4, Math.max(2, (navigator.hardwareConcurrency || 2) - 1));
/** The built-in solver works alone for longer while Z3 would have to be downloaded. */
const HEAD_START_MILLIS = { cold: 1000, warm: 150 };

interface Input {
  name: string;
  text: string;
}

export type Request = Omit<PublicRequest, "source" | "target"> & { source: Input; target: Input | null };

export type CheckEvent =
  /** `downloaded` is the share of clang that has come, while it is on its way. */
  | { kind: "compiling"; downloaded: number | null }
  | { kind: "planned"; plan: unknown }
  | { kind: "loading-z3" }
  | RaceEvent;

export interface Check {
  /** Null if the check was cancelled before its input was parsed. */
  result: Promise<Report | null>;
  cancel(): void;
}

export class Engine {
  readonly compiler: Compiler;
  private readonly modules: Record<Subject["build"], () => Promise<WebAssembly.Module>>;
  private readonly builtin: BuiltinPool;
  private readonly z3: Z3Pool;

  /** With a lease, this engine is one of many on a page, and keeps little in memory. */
  constructor(assets: Assets, lease?: Z3Lease) {
    this.modules = {
      checker: once(async () => {
        const module = await assets.module("checker");
        await startChecker({ module_or_path: module });
        return module;
      }),
      full: once(() => assets.module("full")),
    };
    this.compiler = new Compiler(assets, lease ? "briefly" : "long");
    this.builtin = new BuiltinPool(lease ? 1 : CORES);
    this.z3 = new Z3Pool(assets, lease);
  }

  /** Starts what the first check needs. That check reports a failure. */
  warmUp(): void {
    const startWorker = async (): Promise<void> => this.builtin.giveBack(await this.builtin.take());
    Promise.all([this.modules.checker(), startWorker()]).catch(() => undefined);
  }

  /** A task that needs no scheduler, such as printing a function's SMT-LIB. */
  perform(request: Request, task: string): Work<string> {
    return new Work(async (signal) => {
      const { subject } = await this.prepare(request, signal);
      return performOn(this.builtin, await this.inFull(subject), task, signal);
    });
  }

  check(request: Request, onEvent: (event: CheckEvent) => void): Check {
    const planning = new Work(async (signal) => {
      const onCompiling = (downloaded: number | null): void => onEvent({ kind: "compiling", downloaded });
      const { subject, refusals } = await this.prepare(request, signal, onCompiling);
      const task = JSON.stringify(refusals.some((output) => output !== null) ? { refused: refusals } : "plan");
      const plan = await performOn(this.builtin, subject, task, signal);
      if (!(JSON.parse(plan) as { needsFullBuild: boolean }).needsFullBuild) return { subject, plan };
      const full = await this.inFull(subject);
      return { subject: full, plan: await performOn(this.builtin, full, task, signal) };
    });
    let race: Race | undefined;
    const result = planning.result.then((planned) => {
      if (planned === null) return null;
      const { subject, plan } = planned;
      onEvent({ kind: "planned", plan: JSON.parse(plan) });
      const z3 = subject.build === "full" ? this.z3.size : 1;
      const schedule = new Schedule(plan, CORES, z3, HEAD_START_MILLIS[this.z3.isWarm ? "warm" : "cold"]);
      const start: StartJob = (job, onProgress) =>
        new Work(async (signal) => {
          if (job.strategy === "eldarica") throw new Failure("solver-unavailable", "Eldarica runs only on the command line");
          const task = JSON.stringify({ run: job });
          if (job.strategy === "builtin") return performOn(this.builtin, subject, task, signal, onProgress);
          onEvent({ kind: "loading-z3" });
          const full = await this.inFull(subject).catch((error: unknown) => {
            throw new Failure("solver-unavailable", `Z3 could not start: ${messageOf(error)}`);
          });
          return performOn(this.z3, full, task, signal, onProgress);
        });
      return new Promise<Report>((resolve) => (race = new Race(schedule, start, onEvent, resolve)));
    });
    return { result, cancel: (): void => (race ?? planning).cancel() };
  }

  private async inFull(subject: Subject): Promise<Subject> {
    return { ...subject, build: "full", module: await this.modules.full() };
  }

  /** `refusals` has what clang said about each text that it could not compile. */
  private async prepare(
    request: Request,
    signal: AbortSignal,
    onCompiling?: (downloaded: number | null) => void,
  ): Promise<{ subject: Subject; refusals: (string | null)[] }> {
    const isC = request.language === "c";
    const build = isC || request.options?.relation === "equivalence" ? "full" : "checker";
    const compile = (input: Input | null): ReturnType<Compiler["compile"]> | undefined =>
      isC && input ? this.compiler.compile(input.text, signal, onCompiling) : undefined;
    const [module, , ...compiled] = await Promise.all([
      this.modules[build](),
      this.modules.checker(),
      compile(request.source),
      compile(request.target),
    ]);
    const [source, target] = [request.source, request.target].map((input, side) => input && { ...input, ir: compiled[side]?.ir });
    const subject = { request: JSON.stringify({ ...request, source, target }), build, module } as const;
    return { subject, refusals: compiled.map((output) => output?.refusal ?? null) };
  }
}
