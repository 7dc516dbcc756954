/** Something under way. Once it is cancelled, its result is null at once. */
export class Work<T> {
  readonly result: Promise<T | null>;
  private readonly cancellation = new AbortController();

  constructor(run: (signal: AbortSignal) => Promise<T>) {
    const { signal } = this.cancellation;
    const cancelled = new Promise<null>((resolve) => signal.addEventListener("abort", () => resolve(null)));
    this.result = Promise.race([cancelled, run(signal)]);
    // When one part fails, the others must stop too.
    this.result.catch(() => this.cancel());
  }

  cancel(): void {
    this.cancellation.abort();
  }
}
