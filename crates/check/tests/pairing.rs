//! Which functions a request compares, and what a job makes of a panic.

use lockstep_check::host::{Plan, prepare};
use lockstep_check::{Input, Options, Reason, Request, Verdict, verify};
use lockstep_term::{Answer, Budget, Query, Solver, Terms};

/// Each word is a function's name, after `internal:` if it has that linkage.
fn module(names: &str) -> Input {
    let define = |word: &str| {
        let (linkage, name) = word.split_once(':').unwrap_or(("", word));
        format!("define {linkage} void @{name}() {{\n  ret void\n}}\n")
    };
    Input::new("a.ll", names.split_whitespace().map(define).collect::<String>())
}

fn plan(source: &str, target: Option<&str>, options: Options) -> Plan {
    prepare(&Request {
        source: module(source),
        target: target.map(module),
        options,
        ..Request::default()
    })
    .plan()
    .clone()
}

fn pairs(plan: &Plan) -> Vec<String> {
    let describe =
        |pair: &lockstep_check::host::PlannedFunction| match (&pair.finding, &pair.target) {
            (Some(finding), _) => format!("{} {}", pair.source.function, finding.verdict.name()),
            (None, target) => {
                format!("{} {}", pair.source.function, target.as_ref().unwrap().function)
            }
        };
    plan.functions.iter().map(describe).collect()
}

#[test]
fn one_module_pairs_by_suffix() {
    let plan = plan(
        "tgt src src12 tgt12 src_a.b tgt_a.b srcfoo tgtfoo src3 tgt4",
        None,
        Options::default(),
    );
    assert_eq!(pairs(&plan), ["src tgt", "src12 tgt12", "src_a.b tgt_a.b", "src3 error"]);
    assert_eq!((plan.functions[0].source.first_line, plan.functions[0].source.last_line), (4, 6));
    assert_eq!(
        plan.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["a.ll:28:1: @tgt4 has no counterpart, so it was not checked"]
    );
}

#[test]
fn chosen_stems_may_extend_each_other() {
    let stems = |source: &str, target: &str| Options {
        src_fn: Some(source.into()),
        tgt_fn: Some(target.into()),
        ..Options::default()
    };
    assert_eq!(pairs(&plan("f f_new f_helper", None, stems("f", "@f_new"))), ["f f_new"]);
    assert_eq!(pairs(&plan("f f_old", None, stems("f_old", "f"))), ["f_old f"]);
}

#[test]
fn two_modules_pair_by_name() {
    let plan = plan(
        "f internal:inlined linkonce_odr:unused lost src1",
        Some("tgt1 new f"),
        Options::default(),
    );
    assert_eq!(pairs(&plan), ["f f", "lost unknown", "src1 tgt1"]);
    assert_eq!(plan.warnings.len(), 3);
}

#[test]
fn a_chosen_function_must_exist() {
    let options = Options { functions: vec!["@g".into(), "typo".into()], ..Options::default() };
    let plan = plan("f g", Some("f g"), options);
    assert_eq!(pairs(&plan), ["g g"]);
    assert_eq!(plan.errors[0].message, "there is no pair named @typo; the pairs are @f, @g");
}

#[test]
fn nothing_in_common_is_an_error_that_names_what_was_found() {
    let plan = plan("f", Some("g"), Options::default());
    assert!(
        plan.functions.is_empty()
            && plan.errors[0].message.ends_with("the first defines @f, and the second @g")
    );
}

struct Panics;

impl Solver for Panics {
    fn name(&self) -> &'static str {
        "panics"
    }

    fn solve(&mut self, _: &Terms, _: &Query, _: &Budget) -> Answer {
        panic!("a broken solver")
    }
}

#[test]
fn a_panic_is_unknown() {
    let text = "define i8 @src(i8 noundef %x) {\n %y = mul i8 %x, %x\n %r = and i8 %y, 2\n %s = udiv i8 %r, 2\n ret i8 %s\n}\n\
        define i8 @tgt(i8 noundef %x) {\n ret i8 0\n}";
    let report = verify(
        &Request { source: Input::new("a.ll", text), ..Request::default() },
        &mut Panics,
        &|| 0.0,
    );
    let function = &report.functions[0];
    assert_eq!(
        (function.verdict, function.reason),
        (Verdict::Unknown, Some(Reason::InternalError))
    );
    assert!(function.detail.ends_with("a broken solver"));
}
