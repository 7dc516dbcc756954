// Z3's WebAssembly build, called synchronously. Its own JavaScript API would need cross-origin isolation.

interface Z3 {
  HEAPU8: Uint8Array;
  UTF8ToString(pointer: number): string;
  _malloc(size: number): number;
  _free(pointer: number): void;
  _Z3_mk_config(): number;
  _Z3_del_config(config: number): void;
  _Z3_mk_context(config: number): number;
  _Z3_del_context(context: number): void;
  _Z3_interrupt(context: number): void;
  _set_noop_error_handler(context: number): void;
  _Z3_eval_smtlib2_string(context: number, script: number): number;
}

type Instantiated = (instance: WebAssembly.Instance, module: WebAssembly.Module) => void;

/** From z3-built.js, whose text comes first in a Z3 worker's script. */
declare function initZ3(options: {
  instantiateWasm(imports: WebAssembly.Imports, done: Instantiated): object;
}): Promise<Z3>;

/** From a complete script to what Z3 prints for it. Z3 is asked to stop after `millis`, which it does not always do. */
export type RunScript = (script: string, millis: number) => string;

export async function startZ3(module: WebAssembly.Module): Promise<RunScript> {
  let running: { context: number; deadline: number } | undefined;
  // Z3's own time limit needs a thread. But it often reads the clock, and that is a chance to interrupt it.
  const interruptIfLate = (): void => {
    if (!running || performance.now() < running.deadline) return;
    const { context } = running;
    running = undefined;
    z3._Z3_interrupt(context);
  };
  const z3 = await new Promise<Z3>((resolve, reject) => {
    initZ3({
      instantiateWasm(imports, done) {
        beforeEachLookAtTheClock(imports, interruptIfLate);
        WebAssembly.instantiate(module, imports)
          .then((instance) => done(instance, module))
          .catch(reject);
        return {};
      },
    }).then(resolve, reject);
  });
  return (script, millis) => {
    const config = z3._Z3_mk_config();
    const context = z3._Z3_mk_context(config);
    z3._Z3_del_config(config);
    z3._set_noop_error_handler(context);
    const bytes = new TextEncoder().encode(`${script}\0`);
    const pointer = z3._malloc(bytes.length);
    z3.HEAPU8.set(bytes, pointer);
    running = { context, deadline: performance.now() + millis };
    const output = z3.UTF8ToString(z3._Z3_eval_smtlib2_string(context, pointer));
    running = undefined;
    z3._free(pointer);
    z3._Z3_del_context(context);
    return output;
  };
}

function beforeEachLookAtTheClock(imports: WebAssembly.Imports, action: () => void): void {
  const system = imports.wasi_snapshot_preview1 as { clock_time_get(...parameters: unknown[]): number };
  const read = system.clock_time_get;
  system.clock_time_get = (...parameters): number => {
    action();
    return read(...parameters);
  };
}
