//! C on the command line: the relation, annotations, solvers and clang.

use crate::c_examples::VERIFY;
use crate::support::{Dir, Run, assert_has, finish, first_error, text, verdicts};
use serde_json::Value;

const COUNT_UP: &str =
    "int f(int n) {\n  int s = 0;\n  for (int i = 0; i < n; i++) s += 2;\n  return s;\n}\n";
const COUNT_DOWN: &str =
    "int f(int n) {\n  int t = 0;\n\n  for (; n > 0; n--) t += 2;\n  return t;\n}\n";

fn files(source: &str, target: &str) -> Dir {
    Dir::with(&[("a.c", source), ("b.c", target)])
}

/// The report of the one function.
fn function(source: &str, target: &str, flags: &str) -> Value {
    let report = files(source, target).json(&format!("{VERIFY} {flags}"));
    assert_eq!(verdicts(&report).len(), 1, "{report:#}");
    report["functions"][0].clone()
}

/// "correct", or the reason why not.
fn outcome(source: &str, target: &str, flags: &str) -> String {
    let function = function(source, target, flags);
    function["reason"].as_str().unwrap_or(text(&function["verdict"])).to_owned()
}

fn position(report: &Value) -> String {
    let error = &report["errors"][0];
    format!("{}:{}:{}", text(&error["file"]), error["line"], error["column"])
}

#[test]
fn each_solver_gives_an_invariant_with_c_names_and_lines() {
    for solver in ["dynamic", "spacer", "z3", "builtin"] {
        // Without the flag the hazards get a few seconds, which a slow machine can miss.
        let proved = function(COUNT_UP, COUNT_DOWN, &format!("--solver {solver} --require-proof"));
        assert_eq!(
            [&proved["verdict"], &proved["solver"], &proved["relation"]],
            ["correct", solver, "equivalence"]
        );
        assert_has(
            text(&proved["invariants"][0]),
            &["line 3 of the source", "line 4 of the target", "s₁", "t₂"],
        );
        assert_eq!([&proved["assumptions"], &proved["unproved"]].map(Value::to_string), ["[]"; 2]);
    }
    assert_eq!(outcome(COUNT_UP, COUNT_DOWN, "--solver dynamic --z3 ./absent"), "correct");
}

#[test]
fn a_capital_extension_is_c_too() {
    let dir = Dir::with(&[("a.c", COUNT_UP), ("B.C", COUNT_DOWN)]);
    assert_eq!(dir.json(&VERIFY.replace("b.c", "B.C"))["verdict"], "correct");
}

#[test]
fn a_counterexample_has_c_names_and_lines() {
    let refuted = function(COUNT_UP, &COUNT_DOWN.replace("n > 0", "n > 1"), "");
    assert_eq!(refuted["detail"], "The source returns 2 but the target returns 0 when n = 1.");
    let example = &refuted["counterexample"];
    assert_eq!([&example["arguments"][0]["name"], &example["arguments"][0]["type"]], ["n", "int"]);
    assert_eq!(example["difference"]["target"]["line"], 5);
}

#[test]
fn the_inputs_of_a_counterexample_can_be_changed_and_run_again() {
    use lockstep_check::host::{CLANG_ARGUMENTS, Direction, prepare};
    use lockstep_check::{BuiltinSolver, Input, Language, Request, verify};
    let input = |result: &str| {
        let text = format!(
            "struct s {{ unsigned x; }}; unsigned f(struct s a, char *p) {{ return {result}; }}"
        );
        let ir = Dir::with(&[("a.c", &text)])
            .tool("clang-22", &format!("{} a.c -o -", CLANG_ARGUMENTS.join(" ")));
        Input { ir: Some(ir), ..Input::new("a.c", text) }
    };
    let (source, target) = (input("a.x + p[3]"), Some(input("a.x | p[3]")));
    let request = Request { language: Language::C, source, target, ..Request::default() };
    let example = verify(&request, &mut BuiltinSolver::default(), &|| 0.0)
        .functions
        .remove(0)
        .counterexample
        .unwrap();
    assert_eq!(
        example.arguments.iter().map(|it| &*it.name).collect::<Vec<_>>(),
        ["a.x", "p", "p[3]"]
    );
    let rerun = |x: &str, byte: &str| {
        let values = [x, &example.arguments[1].value, byte].map(String::from);
        prepare(&request).rerun(0, Direction::Forward, &example.witness, &values)
    };
    assert_has(&rerun("4000000000", "'!'").unwrap().detail, &["each returns 4000000033"]);
    assert_has(&rerun("1", "1").unwrap().detail, &["returns 2 but the target returns 1"]);
    assert_eq!(rerun("1", "300").unwrap_err().argument, Some(2));
}

#[test]
fn undefined_behaviour_counts_only_against_the_target() {
    for (defined, undefined) in [
        ("return b ? 9 / b : 0;", "return 9 / b;"),
        ("return a == -2147483647 - 1 && b == -1 ? 0 : a % b;", "return a % b;"),
        ("return (unsigned)b < 32 ? a >> b : 0;", "return a >> b;"),
        ("return p ? p[3] : 0;", "return p[3];"),
        (
            "int r = 0; if (a * 3L != 123456) r = 1; return r;",
            "int r; if (a * 3L != 123456) r = 1; return r;",
        ),
        ("int t[2] = {0}; t[0] = a; return t[b & 1];", "int t[2]; t[0] = a; return t[b & 1];"),
        ("return a > 0;", "if (a > 0) return 1;"),
        (
            "return a > -99 && a < 99 ? (signed char)(float)a : (signed char)a;",
            "return (signed char)(float)a;",
        ),
    ] {
        let [defined, undefined] =
            [defined, undefined].map(|body| format!("int f(int a, int b, int *p) {{ {body} }}"));
        assert_eq!(outcome(&defined, &undefined, ""), "source-more-defined", "{undefined}");
        assert_eq!(outcome(&undefined, &defined, ""), "correct", "{undefined}");
    }
}

#[test]
fn a_fault_is_excused_by_a_later_one_of_the_source() {
    let late =
        "int f(int n, int d) { int s = 0; for (int i = 0; i < n; i++) s++; return s + 9 / d; }";
    let early = "int f(int n, int d) { int q = 9 / d, s = 0; for (int i = 0; i < n; i++) s++; return s + q; }";
    assert_eq!(outcome(late, early, ""), "correct");
}

#[test]
fn the_target_is_trusted_only_on_request() {
    let (source, target) = ("int f(int x) { return x; }", "int f(int x) { return x + 1 - 1; }");
    assert_has(
        text(&function(source, target, "")["detail"]),
        &["2147483647 + 1 overflows", "--assume-target-safe"],
    );
    let trusted = function(source, target, "--assume-target-safe --require-proof");
    assert_eq!(trusted["verdict"], "correct");
    assert_has(&trusted["assumptions"].to_string(), &["does not overflow"]);
    let reading = |body| format!("int f(int *p, int n) {{ {body} }}");
    for (careful, bold, expected) in [
        ("return *p & 0;", "return p[n] & 0;", "correct"),
        ("return 0;", "return *p & 0;", "source-more-defined"),
        ("return 0;", "return 1 / n & 0;", "source-more-defined"),
        ("return n;", "return n + 1 - 1 + (n == 5);", "value-mismatch"),
    ] {
        assert_eq!(
            outcome(&reading(careful), &reading(bold), "--assume-target-safe"),
            expected,
            "{bold}"
        );
    }
    assert_eq!(outcome(source, target, "--relation refinement"), "target-more-poisonous");
    assert_eq!(outcome("int f(int x) { for (;;); }", source, ""), "vacuous");
}

#[test]
fn calls_and_endings_are_observable() {
    let header =
        "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\nint g; int ask(void);\n";
    for (source, target, expected) in [
        ("assert(x > 0); return 1;", "\nassert(!(x <= 0)); return x > 0;", "correct"),
        ("const char *s = \"a\"; puts(s); return 0;", "puts(\"a\"); return 0;", "correct"),
        ("puts(\"a\"); return 0;", "puts(\"b\"); return 0;", "call-mismatch"),
        ("if (x) exit(1); return 0;", "if (x) exit(2); return 0;", "call-mismatch"),
        ("return ask() * 0;", "return 0;", "call-mismatch"),
        ("ask(); return g;", "int old = g; ask(); return old;", "value-mismatch"),
        ("g = 1; ask(); return g = 2;", "ask(); return g = 2;", "memory-mismatch"),
        ("int v = *p; free(p); return v;", "free(p); return *p;", "source-more-defined"),
        ("return atoi(\"7\");", "return 7;", "approximation"),
    ] {
        let [source, target] =
            [source, target].map(|body| format!("{header}int f(int x, int *p) {{ {body} }}"));
        assert_eq!(outcome(&source, &target, ""), expected, "{target}");
    }
}

#[test]
fn the_body_of_an_inline_function_counts() {
    let program = |step| {
        format!("inline int g(int x) {{ return x ^ {step}; }}\nint f(int x) {{ return g(x); }}")
    };
    assert_eq!(outcome(&program(1), &program(2), "--func f"), "value-mismatch");
}

#[test]
fn what_is_not_modelled_is_named_with_its_line() {
    let unknown = function(
        "int f(void) { return 1; }",
        "int fork(void); int f(void) {\n  return fork();\n}",
        "",
    );
    assert_eq!(unknown["reason"], "unsupported");
    assert_has(text(&unknown["detail"]), &["Line 2 of the target", "fork"]);
}

#[test]
fn annotations_change_the_relation() {
    let (source, target) =
        ("int f(int x, int *p) { return x > 0; }", "int f(int y, int *q) { return y > 5; }");
    for (annotation, expected) in [
        ("", "value-mismatch"),
        ("/*@ pre (> x$1 5) @*/", "correct"),
        ("// /*@ pre (> x$1 5) @*/", "value-mismatch"),
        ("#if 0\n/*@ pre (> x$1 5) @*/\n#endif", "value-mismatch"),
        ("#if 0\n#else\n/*@ pre f ((> x$1 5)) @*/\n#endif", "correct"),
        ("/*@ rel_in\n (= y$2 (+ x$1 5)) @*/", "correct"),
        ("/*@ rel_out (>= result$1 result$2) @*/", "correct"),
        ("/*@ rel_out (<= result$1 result$2) @*/", "postcondition-fails"),
        ("/*@ pre (and (= x$1 (select HEAP$1 p$1)) (< (select HEAP$2 q$2) 0)) @*/", "correct"),
        ("/*@ rel_out (forall ((i Int)) (=> (< i x$1) (< i y$2))) @*/", "correct"),
        ("/*@ pre (< x$1 y$2) @*/", "vacuous"),
    ] {
        assert_eq!(
            outcome(&format!("{annotation}\n{source}"), target, ""),
            expected,
            "{annotation}"
        );
    }
    let shifted = format!("/*@ rel_in (= y$2 (+ x$1 5)) @*/{source}");
    assert_eq!(outcome(&shifted, target, "--bidirectional"), "correct");
    let calling =
        |result| format!("int g(int);\nint f(int x) {{ int r = g(x); return {result}; }}");
    let promised = format!("/*@ addfuncond g (> result$1 0) @*/{}", calling("r > 0"));
    assert_eq!(outcome(&promised, &calling("1"), ""), "correct");
}

#[test]
fn malformed_input_is_an_error_with_its_position() {
    let plain = "int f(int x) { return x; }\n";
    for (second_line, place, words) in [
        ("/*@ pre (> z$1 0) @*/", "b.c:2:12", "`z$1` is not known"),
        ("/*@ pre (> x$1 0 @*/", "b.c:2:9", "missing `)`"),
        ("/*@ pre (+ x$1 0) @*/", "b.c:2:10", "true or false"),
        ("/*@ pre (> result$1 0) @*/", "b.c:2:12", "not known"),
        (" /*@ rel_inn true @*/", "b.c:2:2", "not an annotation"),
        ("/*@ opt -fun g @*/", "b.c:2:14", "a function g"),
        ("/*@ addfuncond g true @*/", "b.c:2:16", "a function g"),
        ("int g(void) { return absent(); }", "b.c:2:22", "undeclared function 'absent'"),
        ("/*@ pre true */", "b.c:2:1", "must end with"),
        ("/* é */ int g = h;", "b.c:2:17", "undeclared identifier 'h'"),
    ] {
        let report = files(plain, &format!("{plain}{second_line}")).json(VERIFY);
        assert_eq!((text(&report["verdict"]), &*position(&report)), ("error", place));
        assert_has(first_error(&report), &[words]);
    }
    let dir = files(plain, plain);
    dir.write("p.txt", "_ <=\n_ + 1; forall i . _ < i;\n_ < ;\n");
    assert_eq!(position(&dir.json(&format!("{VERIFY} --patterns p.txt"))), "patterns:3:5");
    assert_has(
        first_error(&dir.json("verify a.c b.c --clang ./absent")),
        &["cannot run ", "/absent: "],
    );
    assert_has(first_error(&dir.json("verify a.c p.txt")), &["another C file"]);
    assert_has(first_error(&dir.json(&format!("{VERIFY} --backend web"))), &["does not check C"]);
}

#[test]
fn a_pattern_supplies_an_invariant_that_is_not_guessed() {
    let program = |result| {
        format!(
            "int f(int n) {{ int a = 0, b = 0; for (; n > 0; n--) {{ a += 1; b += n & 1 ? 3 : 4; }} return {result}; }}"
        )
    };
    let dir = files(&program("b / 3 >= a"), &program("1"));
    dir.write("p.txt", "3 * _ <= _;\n");
    let report = dir.json(&format!("{VERIFY} --solver dynamic --patterns p.txt"));
    assert_eq!(report["verdict"], "correct");
    assert_has(&report["functions"][0]["invariants"].to_string(), &["3·a"]);
}

#[test]
fn functions_pair_by_name_or_by_choice() {
    let both = |last| {
        format!(
            "static int s(void) {{ return {last}; }}\nint f(void) {{ return 1; }}\nint g(void) {{ return s(); }}"
        )
    };
    let pair = |source: &str, target: &str, flags| {
        verdicts(&files(source, target).json(&format!("{VERIFY} {flags}")))
    };
    assert_eq!(pair(&both(1), &both(2), ""), ["f correct", "g incorrect"]);
    assert_eq!(pair(&both(1), &both(2), "--func s"), ["s incorrect"]);
    assert_eq!(pair(&both(1), &format!("/*@ opt -fun f @*/{}", both(2)), ""), ["f correct"]);
    assert_eq!(
        pair("int old(void) { return 1; }", "int new(void) { return 1; }", ""),
        ["old correct"]
    );
    let only_static = |result| format!("static int s(void) {{ return {result}; }}");
    assert_eq!(pair(&only_static(1), &only_static(2), ""), ["s incorrect"]);
    let positive = |result| {
        format!(
            "/*@ pre (> n$1 0) @*/\nint f(int n) {{ return {result}; }}\nint g(int n) {{ return {result}; }}"
        )
    };
    assert_eq!(pair(&positive("n > 0"), &positive("1"), ""), ["f correct", "g incorrect"]);
    assert_eq!(pair("int f(int x) { return 1; }", "int f(long x) { return 1; }", ""), ["f error"]);
}

#[test]
fn clang_gets_headers_and_macros() {
    let dir = Dir::with(&[
        ("src/a.c", "#include \"near.h\"\n#include <far.h>\nint f(void) { return NEAR + FAR; }"),
        ("src/near.h", "#define NEAR 1"),
        ("include/far.h", "#define FAR 2"),
        ("b.c", "int f(void) { return SUM; }"),
    ]);
    let verdict =
        |sum| dir.json(&format!("verify src/a.c b.c -Iinclude -D SUM={sum}"))["verdict"].clone();
    assert_eq!([verdict(3), verdict(4)], ["correct", "incorrect"]);
}

#[test]
fn a_mark_is_no_call_under_either_relation() {
    let marked = "int __mark(int);\nint f(int x) { return __mark(1) & x; }";
    for relation in ["equivalence", "refinement"] {
        assert_eq!(
            outcome(marked, "int f(int x) { return x; }", &format!("--relation {relation}")),
            "correct"
        );
    }
}

#[test]
fn the_horn_clauses_that_are_written_can_be_solved_by_z3() {
    let dir = files(COUNT_UP, COUNT_DOWN);
    dir.json(&format!("{VERIFY} --smt2 out"));
    let script = dir.path("out").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(dir.tool("z3", &format!("-T:60 {}", script.display())).starts_with("sat"));
}

/// Runs with a stand-in for Eldarica, which is given the file of clauses as `$3`.
fn with_eld(script: &str) -> Run {
    let dir = files(COUNT_UP, COUNT_DOWN);
    dir.script("eld", script);
    let path = format!("{}:{}", dir.path("").display(), std::env::var("PATH").unwrap());
    finish(dir.command("verify a.c b.c --solver eldarica --timeout 5 --json").env("PATH", path), "")
}

#[test]
fn eldaricas_invariants_count_only_if_they_are_inductive() {
    let options = "fp.engine=spacer fp.xform.slice=false fp.xform.inline_linear=false fp.xform.inline_eager=false";
    let honest = with_eld(&format!("(cat \"$3\"; echo '(get-model)') | z3 -in {options}")).json();
    assert_eq!([&honest["verdict"], &honest["functions"][0]["solver"]], ["correct", "eldarica"]);
    for lie in
        ["sat", "sat (define-fun inv0 ((A Int)) Bool false)", "unsat", "Exception in thread main"]
    {
        assert_eq!(with_eld(&format!("echo '{lie}'")).json()["verdict"], "unknown", "{lie}");
    }
}
