/** A text, and the name by which messages call it. */
export interface Input {
  name?: string;
  text: string;
}

/** One module that holds `@src` and `@tgt`, or two whose functions pair by name. */
export interface Request {
  /** The default is LLVM IR. C downloads clang, which is 22 MB. */
  language?: "llvm" | "c";
  source: string | Input;
  target?: string | Input | null;
  options?: Options;
}

/** The command line's flags of the same names. */
export interface Options {
  /** Seconds for each function. The default is 10. */
  timeout?: number;
  /** The functions to check, without their `@`. The default is all. */
  functions?: string[];
  /** "dynamic" and "spacer" are for equivalence. */
  solver?: "race" | "builtin" | "z3" | "dynamic" | "spacer";
  /** The default is refinement for IR and equivalence for C. */
  relation?: "refinement" | "equivalence";
  bidirectional?: boolean;
  requireProof?: boolean;
  srcUnroll?: number;
  tgtUnroll?: number;
  disableUndefInput?: boolean;
  disablePoisonInput?: boolean;
  failSrcUb?: boolean;
  srcFn?: string;
  tgtFn?: string;
  /** Further candidates for invariants, each ending in `;`. */
  patterns?: string;
}

export interface Controls {
  /** Aborting stops the solvers and rejects the promise with the signal's reason. */
  signal?: AbortSignal;
  /** Called for each function as soon as it has its verdict. */
  onFunction?: (report: FunctionReport) => void;
}

export type Verdict = "correct" | "incorrect" | "unknown" | "error";
export type Side = "source" | "target";

/** What `lockstep verify --json` prints. Later versions may add fields. */
export interface Report {
  verdict: Verdict;
  functions: FunctionReport[];
  errors: Diagnostic[];
  warnings: Diagnostic[];
}

export interface FunctionReport {
  function: string;
  verdict: Verdict;
  /** Such as "target-more-poisonous" or "timeout". */
  reason: string | null;
  /** One sentence for a person. */
  detail: string;
  /** With "correct": it holds for runs of up to this many iterations, and is not a proof. */
  bound: number | null;
  solver: string | null;
  millis: number;
  relation: "refinement" | "equivalence";
  assumptions: string[];
  warnings: string[];
  invariants: string[];
  counterexample: Counterexample | null;
  /** Where the construct that `detail` names is. */
  line: number | null;
  side: Side | null;
  /** The verdict is about the reverse direction, so "source" and "target" have changed places. */
  reversed: boolean;
}

export interface Diagnostic {
  file: string;
  line: number | null;
  column: number | null;
  message: string;
  sourceLine: string | null;
  side: Side | null;
}

export interface Counterexample {
  arguments: (Value & { irrelevant: boolean })[];
  difference: { subject: string; source: Observation; target: Observation } | null;
  cause: { kind: "poison" | "undefined-behaviour"; side: Side; line: number; why: string } | null;
  source: Run;
  target: Run;
  memory: MemoryBlock[];
  hints: string[];
}

export interface Value {
  name: string;
  type: string;
  value: string;
  hex?: string;
  signed?: string;
  unsigned?: string;
  float?: string;
}

export interface Observation {
  text: string;
  line: number | null;
}

export interface Run {
  steps: (Value & { line: number; note: string | null; skippedBefore: number })[];
  path: string[];
  outcome: string;
  calls: { line: number; text: string; effect: string }[];
  choices: { line: number; subject: string; value: string }[];
}

export interface MemoryBlock {
  name: string;
  address: string;
  size: string;
  notes: string[];
  bytes: { offset: string; initial: string; source: string; target: string; differs: boolean }[];
  omittedBytes: number;
}

/** Checks a transformation in workers. Malformed code gives a report whose verdict is "error". */
export function verify(request: Request, controls?: Controls): Promise<Report>;
