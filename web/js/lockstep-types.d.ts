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
export type Options = Partial<AllOptions>;

export interface Controls {
  /** Aborting stops the solvers and rejects the promise with the signal's reason. */
  signal?: AbortSignal;
  /** Called for each function as soon as it has its verdict. */
  onFunction?: (report: FunctionReport) => void;
}

export type Side = "source" | "target";

export interface Value {
  name: string;
  type: string;
  value: string;
  hex?: string;
  signed?: string;
  unsigned?: string;
  float?: string;
}

/** Checks a transformation in workers. Malformed code gives a report whose verdict is "error". */
export function verify(request: Request, controls?: Controls): Promise<Report>;

// From here on this file is made from the Rust types by `LOCKSTEP_UPDATE=1 cargo test -p lockstep typescript`.

export type AllOptions = {
  /** Seconds for each function. See `Options::time_limit_millis` for the default. */
  timeout?: number;
  /** Milliseconds for each query, within `timeout`. */
  smtTo?: number;
  /** The functions to check, without their `@`. Empty means all. */
  functions: Array<string>;
  solver: SolverChoice;
  /** The default depends on the language. */
  relation?: Relation;
  bidirectional: boolean;
  /** A result that holds only up to some number of iterations, or at some widths, is `unknown`. */
  requireProof: boolean;
  /** For equivalence: take it that the target does not overflow, leave an object or run for ever. */
  assumeTargetSafe: boolean;
  srcUnroll?: number;
  tgtUnroll?: number;
  disableUndefInput: boolean;
  disablePoisonInput: boolean;
  /** A source that is always undefined gives `unknown` instead of a warning. */
  failSrcUb: boolean;
  /** What stands for `src` in the names of a pair. */
  srcFn?: string;
  /** What stands for `tgt` in the names of a pair. */
  tgtFn?: string;
  /** The one text is a test, and its CHECK lines are the target even if it holds `@src` and `@tgt`. */
  checks: boolean;
  /** The text of a patterns file: further candidates for invariants. */
  patterns?: string;
  /** Check an IR pair with its integer types scaled to every width. */
  allWidths: boolean;
  /** In a rule, compare only the last value. */
  rootOnly: boolean;
  /** Look for repairs of what is incorrect, and improvements of what is correct. */
  suggest: boolean;
};

export type Argument = {
  /** With its `%`. */
  name: string;
  type: string;
  /** In a form that a rerun accepts: `-1`, `true`, `1.5`, `poison`, `undef`, `null`, `block1+4`, `<1, poison>`. */
  value: string;
  /** The difference remains even when this argument is poison or takes other values. */
  irrelevant: boolean;
  /** The bits of an integer or float, or the address of a pointer. */
  hex?: string;
  signed?: string;
  unsigned?: string;
  float?: string;
};

export type Call = {
  line: number;
  /** "@f(1, block1)", "volatile store of 0 to @key" */
  text: string;
  /** "returns 3 and writes to @g", "never returns" */
  effect: string;
};

export type Cause = {
  kind: CauseKind;
  side: Side;
  line: number;
  /** "2147483647 + 1 overflows, and the add is nsw" */
  why: string;
};

export type CauseKind = "poison" | "undefined-behaviour";

export type Choice = {
  line: number;
  /** "undef %x as operand 1 of %a", "freeze %f" */
  subject: string;
  value: string;
};

/** Inputs on which the target does something that the source does not allow, and what each side does with them. */
export type Counterexample = {
  arguments: Array<Argument>;
  /** The first observable difference. It is absent only after a rerun in which the sides agree. */
  difference: Difference | null;
  /** Where the poison was born or the behaviour became undefined. */
  cause: Cause | null;
  source: Run;
  target: Run;
  /** The non-local blocks that either side touched or an argument points into. */
  memory: Array<MemoryBlock>;
  /** Advice, such as that `noundef` would make the transformation correct. */
  hints: Array<string>;
  /** All that is needed to run both sides again. The text is opaque. */
  witness: string;
};

/** Where a function is defined. Lines count from 1. */
export type Definition = {
  file: string;
  /** Without its `@`. */
  function: string;
  firstLine: number;
  lastLine: number;
};

/** An error or a warning about the input. */
export type Diagnostic = {
  /** Empty where no one file is at fault. */
  file: string;
  /** From 1. None where the message is about no one place. */
  line: number | null;
  /** From 1, in characters. */
  column: number | null;
  message: string;
  /** The text of that line. With no line, the IR that a pasted text was read as. */
  sourceLine: string | null;
  span: Span | null;
  /** Which of the request's texts `file` is. */
  side: Side | null;
};

export type Difference = {
  /** What is compared: "return value", "call 2", "memory at block1+4". */
  subject: string;
  source: Observation;
  target: Observation;
};

export type FunctionReport = {
  /** The source function's name, without its `@`. */
  function: string;
  verdict: Verdict;
  reason: Reason | null;
  /** One sentence for a person. */
  detail: string;
  /** With `correct`: it holds for runs of up to this many iterations, and longer ones are possible. */
  bound: number | null;
  /** `builtin`, `z3`, `dynamic`, `spacer`, `eldarica` or `alive2`; none where no solver was asked. */
  solver: string | null;
  millis: number;
  relation: Relation;
  assumptions: Array<string>;
  warnings: Array<string>;
  invariants: Array<string>;
  /** The same invariants, with the lines at which each holds. */
  invariantParts: Array<Invariant>;
  counterexample: Counterexample | null;
  remote: RemoteAnswer | null;
  source: Definition;
  /** None where the target lacks the function. */
  target: Definition | null;
  /** The construct that `detail` is about, such as one that is unsupported. */
  line: number | null;
  /** The side that `line` is on. */
  side: Side | null;
  /** Both directions were asked for. */
  bidirectional: boolean;
  /** The verdict is about the reverse direction: "source" in `detail`, `side` and `counterexample` then means the request's target. `FunctionReport::definition` takes that into account. */
  reversed: boolean;
  /** In a check of each pass of a pipeline, the pass that the verdict is about. */
  pass?: string;
  /** For a rule, or with `all_widths`: where it holds. */
  widths: Widths | null;
  /** The widths at which it was seen to fail, in order. The counterexample is at the last. For a correct rule, those at which it makes no claim, as a literal of it becomes negative. */
  failingWidths: Array<number>;
  /** With `suggest`. */
  suggestions: Array<Suggestion>;
  /** For equivalence: the hazards of the target that were neither ruled out nor shown. */
  unproved: Array<Unproved>;
  /** For C: a program that shows the counterexample natively. */
  test?: string;
};

export type Hazard = "overflow" | "bounds" | "termination";

export type Invariant = {
  /** Where it holds. The phrases read as one sentence. */
  title: Array<Phrase>;
  formula: string;
};

export type MemoryBlock = {
  /** "@g", or "block1" for a block of the caller's. */
  name: string;
  /** In hex. */
  address: string;
  /** In bytes, in decimal. */
  size: string;
  /** "read-only", "on the heap", "freed by the target" */
  notes: Array<string>;
  /** The bytes that were read or written, by offset, up to a limit. */
  bytes: Array<MemoryByte>;
  /** How many more were read or written. */
  omittedBytes: number;
};

/** Each of the three contents is two hex digits, "poison" or "undef". */
export type MemoryByte = {
  /** In decimal. */
  offset: string;
  initial: string;
  /** At the end of the source's run. */
  source: string;
  target: string;
  /** The target's byte is not one that the source's allows. */
  differs: boolean;
};

/** What one side does at the point of difference. */
export type Observation = {
  text: string;
  line: number | null;
};

export type Phrase = {
  text: string;
  /** The line that the text names, if any. */
  line: number | null;
  /** The side that `line` is on. */
  side: Side | null;
};

/** Why a verdict is not a plain `correct`. */
export type Reason = "source-more-defined" | "return-domain" | "target-does-not-terminate" | "call-mismatch" | "target-more-poisonous" | "target-more-undefined" | "value-mismatch" | "memory-mismatch" | "attributes-not-refined" | "postcondition-fails" | "leak" | "timeout" | "out-of-memory" | "cancelled" | "solver-gave-up" | "solver-unavailable" | "unsupported" | "too-large" | "approximation" | "bound-too-small" | "proof-required" | "source-always-undefined" | "global-mismatch" | "no-proof" | "vacuous" | "assumption-broken" | "internal-error" | "missing-target" | "signature-mismatch" | "malformed-annotation";

export type Relation = "refinement" | "equivalence";

/** What Alive2 said about a pair. */
export type RemoteAnswer = {
  verdict: Verdict;
  reason: Reason | null;
  /** Alive2's own line, such as "Value mismatch". */
  detail: string;
  /** Alive2's counterexample as it printed it. */
  counterexample: string | null;
  /** All that it printed. */
  output: string;
  /** The server's address, or the program that ran. */
  server: string;
};

export type Report = {
  /** The worst of the functions' verdicts, with any entry of `errors` counting as `error`. */
  verdict: Verdict;
  functions: Array<FunctionReport>;
  errors: Array<Diagnostic>;
  /** About the input as a whole, such as a function that only one file has. */
  warnings: Array<Diagnostic>;
};

/** What one side did. */
export type Run = {
  /** The instructions that ran, in order. A long run keeps its first and last steps. */
  steps: Array<Step>;
  /** The labels of the blocks that ran, in order. In a long run one entry, such as "… 120 more", stands for the middle. */
  path: Array<string>;
  /** "returns 5", "has undefined behaviour: division by zero", "never terminates" */
  outcome: string;
  /** Calls of unknown functions and volatile accesses, in order. */
  calls: Array<Call>;
  /** What each use of undef chose, and the run's other choices. */
  choices: Array<Choice>;
};

export type SolverChoice = "race" | "builtin" | "z3" | "dynamic" | "spacer" | "eldarica";

/** Offsets into a text, in bytes of UTF-8. */
export type Span = {
  start: number;
  end: number;
};

export type Step = {
  line: number;
  /** The result with its `%`, or the opcode of an instruction that has none. */
  name: string;
  /** Empty for an instruction without a result. */
  type: string;
  /** The result, or what the instruction did: "to %loop", "5 to block1+4". */
  value: string;
  /** Why the value is poison or the behaviour undefined, where that starts here. */
  note: string | null;
  /** How many steps were left out just before this one. */
  skippedBefore: number;
  /** The bits of an integer or float, or the address of a pointer. */
  hex?: string;
  signed?: string;
  unsigned?: string;
  float?: string;
};

/** A change to the input, which an ordinary check has found correct. */
export type Suggestion = {
  kind: SuggestionKind;
  /** One or two sentences for a person. */
  summary: string;
  /** The whole text of the source after the change. */
  source: string;
  /** The whole text of the target after the change. None where one text holds both sides. */
  target: string | null;
  /** For a precondition: whether it was shown to admit every case in which the fold is right. */
  weakest: boolean | null;
};

export type SuggestionKind = "drop-flags" | "require-flags" | "freeze" | "precondition" | "add-flags" | "relax-source" | "generalise" | "generalise-pair";

export type Unproved = {
  kind: Hazard;
  /** Of the target. */
  line: number;
};

/** Ordered from best to worst. */
export type Verdict = "correct" | "unknown" | "error" | "incorrect";

/** In JSON, `"all"` if it is proved for every width, or else the list of those at which it holds. */
export type Widths = "all" | Array<number>;
