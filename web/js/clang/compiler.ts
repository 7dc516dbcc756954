// clang for the page: downloaded on first need, run in a worker, and spared what is known already.

import { type Assets, once } from "../engine/assets";
import { messageOf } from "../engine/messages";
import { OwnedWorker } from "../engine/owned-worker";
import type { Output } from "./run.js";

export type ToClang =
  | { kind: "start"; archive: Blob }
  | { kind: "compile"; text: string }
  | { kind: "lower"; text: string }
  | { kind: "optimise"; text: string; level: string };

/** Hears the share of clang that has been downloaded, and null when it starts to work. */
type OnProgress = (downloaded: number | null) => void;

/** Macros can make a short text take any time. */
const LONGEST_RUN_SECONDS = 30;
/** A run that nobody waits for may finish within this time, as starting clang again takes longer. */
const GRACE_MILLIS = 1000;
const IDLE_MILLIS = { briefly: 5_000, long: 300_000 };
const MOST_REMEMBERED = 8;

export class Compiler {
  private worker: OwnedWorker<ToClang, Output> | undefined;
  private lastInLine: Promise<unknown> = Promise.resolve();
  private idleTimer: ReturnType<typeof setTimeout> | undefined;
  private readonly remembered = new Map<string, Output>();
  private readonly listeners = new Set<OnProgress>();

  /** The IR of the bundled examples, by their text. */
  private readonly examples = once(async () => {
    const json = new TextDecoder().decode(await this.assets.bytes("compiledExamples"));
    return new Map<string, string>(JSON.parse(json) as [string, string][]);
  });

  private files = this.filesOnDemand();

  constructor(
    private readonly assets: Assets,
    private readonly staysLoaded: keyof typeof IDLE_MILLIS,
  ) {}

  async compile(text: string, signal: AbortSignal, onProgress?: OnProgress): Promise<Output> {
    const ir = await this.examples().then((examples) => examples.get(text), () => undefined);
    if (ir !== undefined) return { ir };
    const output = this.remembered.get(text) ?? (await this.run({ kind: "compile", text }, signal, onProgress));
    this.remembered.delete(text);
    this.remembered.set(text, output);
    for (const oldest of [...this.remembered.keys()].slice(0, -MOST_REMEMBERED)) this.remembered.delete(oldest);
    return output;
  }

  /** C as IR for people and the optimiser, where `compile` gives IR for the checker. */
  lower(text: string, signal: AbortSignal, onProgress?: OnProgress): Promise<Output> {
    return this.run({ kind: "lower", text }, signal, onProgress);
  }

  optimise(text: string, level: string, signal: AbortSignal, onProgress?: OnProgress): Promise<Output> {
    return this.run({ kind: "optimise", text, level }, signal, onProgress);
  }

  private run(message: ToClang, signal: AbortSignal, onProgress?: OnProgress): Promise<Output> {
    const listener: OnProgress = (downloaded) => void (signal.aborted || onProgress?.(downloaded));
    this.listeners.add(listener);
    const output = this.lastInLine.then(async () => {
      signal.throwIfAborted();
      clearTimeout(this.idleTimer);
      try {
        const worker = await this.started();
        signal.throwIfAborted();
        listener(null);
        return await within(worker, message, signal);
      } finally {
        this.idleTimer = setTimeout(() => this.worker?.terminate(), IDLE_MILLIS[this.staysLoaded]);
      }
    });
    this.lastInLine = output.catch(() => undefined).then(() => this.listeners.delete(listener));
    return output;
  }

  private filesOnDemand(): () => Promise<[script: ArrayBuffer, archive: Blob]> {
    let percent = -1;
    const onBytes = (bytes: number): void => {
      const next = Math.min(100, Math.floor((100 * bytes) / CLANG_BYTES));
      if (next !== percent) for (const listener of this.listeners) listener(next / 100);
      percent = next;
    };
    return once(() => Promise.all([this.assets.bytes("clangScript"), this.assets.packed("clang", onBytes)]));
  }

  private async started(): Promise<OwnedWorker<ToClang, Output>> {
    if (this.worker?.alive) return this.worker;
    try {
      const [script, archive] = await this.files();
      this.worker = new OwnedWorker("lockstep-clang", [script]);
      await this.worker.send({ kind: "start", archive });
      return this.worker;
    } catch (error) {
      // What came may be damaged.
      this.files = this.filesOnDemand();
      throw new Error(`clang could not be loaded: ${messageOf(error)}`);
    }
  }
}

/** Has the worker answer within the time limit, or ends it. */
async function within(worker: OwnedWorker<ToClang, Output>, message: ToClang, signal: AbortSignal): Promise<Output> {
  const stop = (): void => worker.terminate(new Error(`it did not finish within ${LONGEST_RUN_SECONDS} s`));
  const timers = [setTimeout(stop, LONGEST_RUN_SECONDS * 1000)];
  const hurry = (): void => void timers.push(setTimeout(stop, GRACE_MILLIS));
  signal.addEventListener("abort", hurry);
  try {
    return await worker.send(message);
  } catch (error) {
    throw new Error(`clang failed: ${messageOf(error)}`);
  } finally {
    signal.removeEventListener("abort", hurry);
    timers.forEach(clearTimeout);
  }
}
