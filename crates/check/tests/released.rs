//! What was written against the first release keeps working: its Rust interface, and the fields of its JSON.
//!
//! Change nothing here to make a test pass. `Options` and `FunctionReport` gain fields, so they are built with `..`.

use lockstep_check::{
    Argument, BuiltinSolver, Call, Cause, CauseKind, Choice, Counterexample, Definition,
    Diagnostic, Difference, Forms, FunctionReport, Input, Language, MemoryBlock, MemoryByte,
    Observation, Options, Reason, Relation, RemoteAnswer, Report, Request, Rerun, RerunError, Run,
    Side, SolverChoice, Span, Step, Verdict, verify,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn text() -> String {
    "t".into()
}

/// `value` writes all of `released`, and reads it back.
#[track_caller]
fn assert_json<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(
    value: T,
    released: Value,
) {
    assert_holds(&json!(value), &released, "");
    assert_eq!(serde_json::from_value::<T>(released).unwrap(), value);
}

fn assert_holds(today: &Value, released: &Value, path: &str) {
    match (today, released) {
        (Value::Object(today), Value::Object(released)) => {
            for (name, field) in released {
                let path = format!("{path}.{name}");
                assert_holds(today.get(name).unwrap_or_else(|| panic!("no {path}")), field, &path);
            }
        }
        (Value::Array(today), Value::Array(released)) if today.len() == released.len() => {
            today.iter().zip(released).for_each(|(a, b)| assert_holds(a, b, path));
        }
        _ => assert_eq!(today, released, "{path}"),
    }
}

#[test]
fn a_request_stands() {
    let options = Options {
        timeout: Some(1.5),
        smt_to: Some(2u32),
        functions: vec![text()],
        solver: SolverChoice::Z3,
        relation: Some(Relation::Equivalence),
        bidirectional: true,
        require_proof: true,
        src_unroll: Some(3u32),
        tgt_unroll: Some(4u32),
        disable_undef_input: true,
        disable_poison_input: true,
        fail_src_ub: true,
        src_fn: Some(text()),
        tgt_fn: Some(text()),
        patterns: Some(text()),
        ..Options::default()
    };
    let source = Input { name: text(), text: text(), ir: Some(text()) };
    let request =
        Request { language: Language::C, source, target: Some(Input::new("b", "t")), options };
    assert_eq!((request.relation(), &*request.target_input().name), (Relation::Equivalence, "b"));
    assert_eq!(request.options.time_limit_millis(), 1500.0);
    assert_eq!(Language::of_texts(&["int f() { return 0; }"]), Language::C);
    let options = json!({
        "timeout": 1.5, "smtTo": 2, "functions": ["t"], "solver": "z3", "relation": "equivalence", "bidirectional": true,
        "requireProof": true, "srcUnroll": 3, "tgtUnroll": 4, "disableUndefInput": true, "disablePoisonInput": true,
        "failSrcUb": true, "srcFn": "t", "tgtFn": "t", "patterns": "t",
    });
    let (source, target) =
        (json!({"name": "t", "text": "t", "ir": "t"}), json!({"name": "b", "text": "t"}));
    assert_json(
        request,
        json!({"language": "c", "source": source, "target": target, "options": options}),
    );
}

fn counterexample() -> (Counterexample, Value) {
    let forms = || Forms {
        hex: Some(text()),
        signed: Some(text()),
        unsigned: Some(text()),
        float: Some(text()),
    };
    let seen = || Observation { text: text(), line: Some(1u32) };
    let run = || Run {
        steps: vec![Step {
            line: 1u32,
            name: text(),
            ty: text(),
            value: text(),
            forms: forms(),
            note: Some(text()),
            skipped_before: 2u64,
        }],
        path: vec![text()],
        outcome: text(),
        calls: vec![Call { line: 1u32, text: text(), effect: text() }],
        choices: vec![Choice { line: 1u32, subject: text(), value: text() }],
    };
    let byte = MemoryByte {
        offset: text(),
        initial: text(),
        source: text(),
        target: text(),
        differs: true,
    };
    let value = Counterexample {
        arguments: vec![Argument {
            name: text(),
            ty: text(),
            value: text(),
            forms: forms(),
            irrelevant: true,
        }],
        difference: Some(Difference { subject: text(), source: seen(), target: seen() }),
        cause: Some(Cause { kind: CauseKind::Poison, side: Side::Target, line: 1u32, why: text() }),
        source: run(),
        target: run(),
        memory: vec![MemoryBlock {
            name: text(),
            address: text(),
            size: text(),
            notes: vec![text()],
            bytes: vec![byte],
            omitted_bytes: 2u64,
        }],
        hints: vec![text()],
        witness: text(),
    };
    let run = json!({
        "steps": [{
            "line": 1, "name": "t", "type": "t", "value": "t", "hex": "t", "signed": "t", "unsigned": "t", "float": "t",
            "note": "t", "skippedBefore": 2,
        }],
        "path": ["t"], "outcome": "t",
        "calls": [{"line": 1, "text": "t", "effect": "t"}],
        "choices": [{"line": 1, "subject": "t", "value": "t"}],
    });
    let released = json!({
        "arguments": [{"name": "t", "type": "t", "value": "t", "hex": "t", "signed": "t", "unsigned": "t", "float": "t", "irrelevant": true}],
        "difference": {"subject": "t", "source": {"text": "t", "line": 1}, "target": {"text": "t", "line": 1}},
        "cause": {"kind": "poison", "side": "target", "line": 1, "why": "t"},
        "source": run, "target": run,
        "memory": [{
            "name": "t", "address": "t", "size": "t", "notes": ["t"], "omittedBytes": 2,
            "bytes": [{"offset": "t", "initial": "t", "source": "t", "target": "t", "differs": true}],
        }],
        "hints": ["t"], "witness": "t",
    });
    (value, released)
}

#[test]
fn a_report_stands() {
    let (example, example_json) = counterexample();
    let definition =
        || Definition { file: text(), function: text(), first_line: 1u32, last_line: 2u32 };
    let function = FunctionReport {
        function: text(),
        verdict: Verdict::Incorrect,
        reason: Some(Reason::ValueMismatch),
        detail: text(),
        bound: Some(3u32),
        solver: Some(text()),
        millis: 4u64,
        relation: Relation::Equivalence,
        assumptions: vec![text()],
        warnings: vec![text()],
        invariants: vec![text()],
        counterexample: Some(example),
        remote: Some(RemoteAnswer {
            verdict: Verdict::Correct,
            reason: Some(Reason::Timeout),
            detail: text(),
            counterexample: Some(text()),
            output: text(),
            server: text(),
        }),
        source: definition(),
        target: Some(definition()),
        line: Some(5u32),
        side: Some(Side::Source),
        bidirectional: true,
        reversed: true,
        pass: Some(text()),
        ..FunctionReport::default()
    };
    assert_eq!(function.definition(Side::Source), &definition());
    let diagnostic = || Diagnostic {
        file: text(),
        line: Some(1u32),
        column: Some(2u32),
        message: text(),
        source_line: Some(text()),
        span: Some(Span { start: 3u32, end: 4u32 }),
        side: Some(Side::Target),
    };
    let report = Report {
        verdict: Verdict::Incorrect,
        functions: vec![function.clone()],
        errors: vec![diagnostic()],
        warnings: vec![diagnostic()],
    };
    assert_eq!(report, Report::new(vec![function], vec![diagnostic()], vec![diagnostic()]));
    assert_eq!(Report::from_error(Diagnostic::new("a", "b")).errors[0].to_string(), "a: b");
    let definition = json!({"file": "t", "function": "t", "firstLine": 1, "lastLine": 2});
    let function = json!({
        "function": "t", "verdict": "incorrect", "reason": "value-mismatch", "detail": "t", "bound": 3, "solver": "t", "millis": 4,
        "relation": "equivalence", "assumptions": ["t"], "warnings": ["t"], "invariants": ["t"], "counterexample": example_json,
        "remote": {"verdict": "correct", "reason": "timeout", "detail": "t", "counterexample": "t", "output": "t", "server": "t"},
        "source": definition, "target": definition, "line": 5, "side": "source", "bidirectional": true, "reversed": true, "pass": "t",
    });
    let diagnostic = json!({
        "file": "t", "line": 1, "column": 2, "message": "t", "sourceLine": "t", "span": {"start": 3, "end": 4}, "side": "target",
    });
    assert_json(
        report,
        json!({"verdict": "incorrect", "functions": [function], "errors": [diagnostic], "warnings": [diagnostic]}),
    );
}

#[test]
fn what_is_absent_is_still_null() {
    let nulls = json!({
        "reason": null, "bound": null, "solver": null, "counterexample": null, "remote": null, "target": null, "line": null, "side": null,
    });
    assert_json(FunctionReport::default(), nulls);
    assert_json(
        Diagnostic::default(),
        json!({"line": null, "column": null, "sourceLine": null, "span": null, "side": null}),
    );
}

#[test]
fn a_rerun_stands() {
    let (counterexample, released) = counterexample();
    let rerun = Rerun { differs: true, detail: text(), counterexample };
    assert_json(rerun, json!({"differs": true, "detail": "t", "counterexample": released}));
    assert_json(
        RerunError { argument: Some(1usize), message: text() },
        json!({"argument": 1, "message": "t"}),
    );
}

/// Each variant has this name in JSON, and a `match` on just these is exhaustive.
macro_rules! assert_variants {
    ($enum:ident: $($variant:ident $name:literal),* $(; $rest:pat)?) => {
        let name = |value| match value { $($enum::$variant => $name,)* $($rest => "",)? };
        $(assert_json($enum::$variant, name($enum::$variant).into());)*
    };
}

#[test]
fn the_enums_stand() {
    assert_variants!(Verdict: Correct "correct", Unknown "unknown", Error "error", Incorrect "incorrect");
    assert_variants!(Language: Llvm "llvm", C "c");
    assert_variants!(Relation: Refinement "refinement", Equivalence "equivalence");
    assert_variants!(Side: Source "source", Target "target");
    assert_variants!(CauseKind: Poison "poison", UndefinedBehaviour "undefined-behaviour");
    assert_variants!(SolverChoice: Race "race", Builtin "builtin", Z3 "z3", Dynamic "dynamic", Spacer "spacer", Eldarica "eldarica");
    assert_variants!(Reason:
        SourceMoreDefined "source-more-defined", ReturnDomain "return-domain", TargetDoesNotTerminate "target-does-not-terminate",
        CallMismatch "call-mismatch", TargetMorePoisonous "target-more-poisonous", TargetMoreUndefined "target-more-undefined",
        ValueMismatch "value-mismatch", MemoryMismatch "memory-mismatch", AttributesNotRefined "attributes-not-refined",
        PostconditionFails "postcondition-fails", Timeout "timeout", OutOfMemory "out-of-memory", Cancelled "cancelled",
        SolverGaveUp "solver-gave-up", SolverUnavailable "solver-unavailable", Unsupported "unsupported", TooLarge "too-large",
        Approximation "approximation", BoundTooSmall "bound-too-small", ProofRequired "proof-required",
        SourceAlwaysUndefined "source-always-undefined", GlobalMismatch "global-mismatch", NoProof "no-proof", Vacuous "vacuous",
        AssumptionBroken "assumption-broken", InternalError "internal-error", MissingTarget "missing-target",
        SignatureMismatch "signature-mismatch", MalformedAnnotation "malformed-annotation"; _
    );
    assert!([Verdict::Correct, Verdict::Unknown, Verdict::Error, Verdict::Incorrect].is_sorted());
}

#[test]
fn a_check_is_called_as_it_was() {
    let define = |name, body| {
        format!("define i8 @{name}(i8 %x) {{\n  %r = {body} i8 %x, 1\n  ret i8 %r\n}}\n")
    };
    let source = Input::new("a.ll", define("src", "add") + &define("tgt", "add nsw"));
    let report: Report =
        verify(&Request { source, ..Request::default() }, &mut BuiltinSolver::default(), &|| 0.0);
    let function = &report.functions[0];
    assert_eq!((report.verdict.name(), report.headline()), ("incorrect", function.headline()));
    assert!(function.headline().ends_with(function.reason.unwrap().phrase()));
    assert_eq!(function.counterexample.as_ref().unwrap().arguments[0].value, "127");
}
