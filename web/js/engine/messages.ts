// What a worker and its owner say to each other. Requests, tasks and results are JSON that only Rust reads.

/** A request, and the build of the checker that can work on it. */
export interface Subject {
  request: string;
  build: "checker" | "full";
  module: WebAssembly.Module;
}

export type ToChecker =
  | { kind: "start"; z3: WebAssembly.Module }
  /** The subject is left out when it is the one that the worker has already parsed. */
  | { kind: "perform"; subject: Subject | undefined; task: string };

export interface FromChecker {
  json: string;
  memoryBytes: number;
}

export type FromWorker<Reply> =
  | { kind: "progress"; json: string }
  | { kind: "done"; reply: Reply }
  | { kind: "failed"; failure: FailureKind; message: string };

export type FailureKind = "out-of-memory" | "solver-unavailable" | "internal-error";

export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Inside a worker: answers each message with what `handle` gives or throws. */
export function answerWith<Message, Reply>(handle: (message: Message) => Promise<Reply>): void {
  const send = (message: FromWorker<Reply>): void => postMessage(message);
  onmessage = ({ data }: MessageEvent<Message>): void => {
    handle(data).then(
      (reply) => send({ kind: "done", reply }),
      (error: unknown) => send({ kind: "failed", failure: classify(error), message: messageOf(error) }),
    );
  };
}

/** A Rust panic throws its message, so a bare trap is the allocator giving up. */
function classify(error: unknown): FailureKind {
  const isOutOfMemory = error instanceof WebAssembly.RuntimeError && /unreachable|OOM|enlarge/i.test(error.message);
  return isOutOfMemory ? "out-of-memory" : "internal-error";
}
