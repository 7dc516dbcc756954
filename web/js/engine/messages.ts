// What a worker and its owner say to each other. Requests, tasks and results are JSON that only Rust reads.

export type ToWorker =
  | { kind: "start"; checker: WebAssembly.Module; z3: WebAssembly.Module | undefined }
  /** The request is left out when it is the one that the worker has already parsed. */
  | { kind: "perform"; request: string | undefined; task: string };

export type FromWorker =
  | { kind: "progress"; json: string }
  | { kind: "done"; json: string }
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
