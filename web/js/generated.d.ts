// What web/bundle supplies when it builds the site.

/** wasm-bindgen's glue for web/page. Starting it mounts the page. */
declare module "lockstep:page" {
  export default function start(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
}

/** wasm-bindgen's glue for web/checker. The strings are JSON. */
declare module "lockstep:checker" {
  export default function start(options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;

  export class Session {
    constructor(request: string);
    perform(task: string, progress: (json: string) => void, z3?: (script: string, millis: number) => string): string;
    free(): void;
  }

  export class Schedule {
    constructor(plan: string, cores: number, z3: number, headStartMillis: number);
    progress(job: number, progress: string, now: number): void;
    finish(job: number, finding: string, now: number): void;
    fail(job: number, failure: string, message: string, now: number): void;
    advance(now: number): string;
    cancel(now: number): string;
    wake_at(): number | undefined;
    report(): string | undefined;
    free(): void;
  }
}

/** The same for the build that has every task, and C. */
declare module "lockstep:full" {
  export { default, Session } from "lockstep:checker";
}

/** How many bytes of the asset `first` are the checker's module. The rest is the page's. */
declare const CHECKER_BYTES: number;

/** The paths, relative to the site's root, of the files that are loaded on demand. */
declare const ASSET_PATHS: Record<
  "first" | "z3Script" | "z3" | "full" | "compiledExamples" | "clangScript" | "clang",
  string
>;
/** The paths of what is kept offline only once it has been used or asked for. */
declare const OPTIONAL_PARTS: Record<"z3" | "c", string[]>;
/** The size of clang's download. */
declare const CLANG_BYTES: number;
/** For clang's worker: how the checker wants C compiled. */
declare const CLANG_ARGUMENTS: string[];
/** The bundled text of engine/worker.ts. */
declare const WORKER_SCRIPT: string;
/** web/examples, as JSON. */
declare const EXAMPLES: string;
/** For the service worker: a hash of the site, and the paths that every visit needs. */
declare const SITE: { version: string; core: string[] };
