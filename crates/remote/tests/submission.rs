//! What is sent to Alive2, and what its answer counts for.

use lockstep_check::{Definition, FunctionReport, Input, Options, Request, Verdict};
use lockstep_remote::{Error, Submission};

const CORRECT: &str = "Transformation seems to be correct!";
const INCORRECT: &str = "Transformation doesn't verify!\n\nERROR: Value mismatch";
const LOOP: &str = "br label %l\nl:\n br i1 %c, label %l, label %e\ne:";

fn unknown() -> FunctionReport {
    let f = Definition { function: "f".into(), ..Definition::default() };
    FunctionReport { source: f.clone(), target: Some(f), ..FunctionReport::default() }
}

fn submit(source: &str, target: &str, options: Options) -> Result<Submission, Error> {
    let (source, target) = (Input::new("a", source), Some(Input::new("b", target)));
    Submission::new(&Request { source, target, options, ..Request::default() }, &unknown())
}

/// The report after Alive2 has said `output` about a function with this body.
fn merged(
    body: &str,
    options: Options,
    output: &str,
    mut report: FunctionReport,
) -> FunctionReport {
    let module = format!(
        "declare void @g(ptr)\ndeclare ptr @malloc(i64)\ndefine void @f(ptr %p, i1 %c) {{\n{body}\n ret void\n}}"
    );
    let submission = submit(&module, &module, options).unwrap();
    submission.merge(&mut report, submission.read_output("here", output));
    report
}

#[test]
fn two_modules_merge_without_collisions() {
    let source = r#"
        source_filename = "secret.c"
        target datalayout = "e"
        $f = comdat any
        %inner = type { i8 }
        %outer = type { %inner }
        @unused = global i8 0
        @src = global %outer zeroinitializer, comdat($f)
        define internal i8 @callee(i8 %a) #1 section "s" { ret i8 %a }
        define i8 @f(i8 %x) #0 comdat { ; a remark
          %v = load i8, ptr @src, !range !0
          %w = call i8 @callee(i8 %v)
          %r = call i8 @"\66"(i8 %w)
          ret i8 %r
        }
        attributes #0 = { nounwind }
        attributes #1 = { cold }
        !0 = !{i8 0, i8 9}"#;
    let target = r#"
        target datalayout = "e"
        declare i8 @only_here(ptr)
        define i8 @f(i8 %x) #0 {
          %r = call i8 @only_here(ptr null), !range !0
          ret i8 %r
        }
        attributes #0 = { willreturn }
        !0 = !{i8 1, i8 2}"#;
    let submission = submit(source, target, Options::default()).unwrap();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = r#"
        target datalayout = "e"
        %outer = type { %inner }
        %inner = type { i8 }
        @original.src = global %outer zeroinitializer
        declare i8 @callee(i8 %a) #4
        declare i8 @f(i8 %x) #0
        declare i8 @only_here(ptr)
        define i8 @src(i8 %x) #0 {
          %v = load i8, ptr @original.src, !range !1
          %w = call i8 @callee(i8 %v)
          %r = call i8 @"\66"(i8 %w)
          ret i8 %r
        }
        define i8 @tgt(i8 %x) #2 {
          %r = call i8 @only_here(ptr null), !range !3
          ret i8 %r
        }
        attributes #0 = { nounwind }
        !1 = !{i8 0, i8 9}
        attributes #2 = { willreturn }
        !3 = !{i8 1, i8 2}
        attributes #4 = { cold }"#;
    assert_eq!(words(submission.module()), words(expected));
}

#[test]
fn what_the_two_define_differently_is_not_papered_over() {
    let with = |prelude: &str| {
        format!("{prelude}\ndefine i8 @f() {{\n %r = load i8, ptr @g\n ret i8 %r\n}}")
    };
    let conflicts = [
        ("@g = constant i8 1", "@g = constant i8 2"),
        ("%t = type { i8 }\n@g = external global %t", "%t = type { i16 }\n@g = external global %t"),
        (
            "target datalayout = \"e\"\n@g = global i8 0",
            "target datalayout = \"E\"\n@g = global i8 0",
        ),
        ("target datalayout = \"E\"\n@g = global i8 0", "@g = global i8 0"),
    ];
    for (source, target) in conflicts {
        assert!(
            submit(&with(source), &with(target), Options::default())
                .unwrap_err()
                .to_string()
                .contains("differently"),
            "{source}"
        );
    }
    assert!(
        submit(
            &with("@g = global i8 1"),
            &with("@g = local_unnamed_addr global i8 1"),
            Options::default()
        )
        .is_ok()
    );

    let calling = |attribute| {
        format!(
            "declare void @g() #0\ndefine void @f() {{\n call void @g()\n ret void\n}}\nattributes #0 = {{ {attribute} }}"
        )
    };
    let submission = submit(&calling("cold"), &calling("noreturn"), Options::default()).unwrap();
    let mut report = unknown();
    submission.merge(&mut report, submission.read_output("here", CORRECT));
    assert!(report.verdict == Verdict::Unknown && report.warnings[0].contains("@g"));
}

#[test]
fn correct_does_not_count_where_alive2_is_blind() {
    let cases = [
        ("store i8 0, ptr %p", Verdict::Correct),
        (
            "%a = alloca i8\n store i8 0, ptr %a\n %v = load i8, ptr %a\n store i8 %v, ptr %p",
            Verdict::Correct,
        ),
        ("store volatile i8 0, ptr %p", Verdict::Unknown),
        ("call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1, i1 true)", Verdict::Unknown),
        (
            "%a = alloca i16\n %b = getelementptr i8, ptr %a, i64 1\n call void @g(ptr %b)",
            Verdict::Unknown,
        ),
        ("%a = call ptr @malloc(i64 1)\n store ptr %a, ptr %p", Verdict::Unknown),
    ];
    for (body, verdict) in cases {
        let report = merged(body, Options::default(), CORRECT, unknown());
        assert_eq!(
            (report.verdict, report.remote.unwrap().verdict),
            (verdict, Verdict::Correct),
            "{body}"
        );
        assert_eq!(
            merged(body, Options::default(), INCORRECT, unknown()).verdict,
            Verdict::Incorrect
        );
    }
}

#[test]
fn correct_on_a_loop_is_bounded() {
    assert_eq!(
        merged(LOOP, Options::default(), CORRECT, unknown()).headline(),
        "Correct up to 1 iteration, says Alive2"
    );
    let unrolled = Options { src_unroll: Some(8), tgt_unroll: Some(4), ..Options::default() };
    assert_eq!(merged(LOOP, unrolled, CORRECT, unknown()).bound, Some(4));
    assert_eq!(
        merged(LOOP, Options { require_proof: true, ..Options::default() }, CORRECT, unknown())
            .verdict,
        Verdict::Unknown
    );
}

#[test]
fn our_own_verdict_stands() {
    let report = merged(
        "",
        Options::default(),
        CORRECT,
        FunctionReport { verdict: Verdict::Incorrect, ..unknown() },
    );
    assert_eq!(
        (report.verdict, report.solver, report.remote.is_some()),
        (Verdict::Incorrect, None, true)
    );
}

#[test]
fn a_pair_does_not_keep_passes_from_running() {
    let source =
        Input::new("a", "define void @src() { ret void }\ndefine void @tgt() { ret void }");
    let submission =
        Submission::with_passes(&Request { source, ..Request::default() }, "tgt", "gvn").unwrap();
    assert!(submission.module().contains("@not.tgt()"));
    assert_eq!(submission.arguments(), ["--passes=gvn", "--func=not.tgt"]);
}

#[test]
fn a_source_is_never_sent_as_its_own_target() {
    let test = "define i8 @f() {\n; CHECK-LABEL: @f(\n; CHECK-NEXT: ret i8 1\n  ret i8 0\n}";
    let request = Request { source: Input::new("test.ll", test), ..Request::default() };
    assert!(Submission::new(&request, &unknown()).unwrap_err().to_string().contains("plain IR"));
    assert!(submit(test, test, Options::default()).is_ok());
}
