//! What a host sees of a pair that is checked through rewrites.

use lockstep_check::host::{Direction, Prepared, prepare};
use lockstep_check::{BuiltinSolver, Input, Options, Reason, Report, Request, Verdict, verify};

/// Wrong only from vscale 4 on.
const LANES: &str = "
define i1 @src(i8 noundef %n) {
  %on = call <vscale x 1 x i1> @llvm.get.active.lane.mask(i8 0, i8 %n)
  %all = call i1 @llvm.vector.reduce.and(<vscale x 1 x i1> %on)
  %many = icmp ugt i8 %n, 1
  %r = and i1 %all, %many
  ret i1 %r
}
define i1 @tgt(i8 noundef %n) {
  %r = icmp ugt i8 %n, 1
  ret i1 %r
}";

fn request(text: &str, options: Options) -> Request {
    Request { source: Input::new("a.ll", text), options, ..Request::default() }
}

fn report(request: &Request) -> Report {
    verify(request, &mut BuiltinSolver::default(), &|| 0.0)
}

#[test]
fn a_counterexample_shows_the_users_steps_and_runs_again_at_its_vscale() {
    let request = request(LANES, Options::default());
    let function = report(&request).functions.remove(0);
    assert!(function.detail.starts_with("With vscale 4: "), "{}", function.detail);
    let found = function.counterexample.unwrap();
    let lines: Vec<u32> = found.source.steps.iter().map(|step| step.line).collect();
    assert_eq!(lines, [3, 4, 5, 6, 7]);
    let again =
        prepare(&request).rerun(0, Direction::Forward, &found.witness, &["3".into()]).unwrap();
    assert_eq!(again.counterexample.source.steps[0].value, "<true, true, true, false>");
}

#[test]
fn only_a_whole_range_is_a_proof() {
    let outcome = |attribute: &str| {
        let text =
            LANES.replace("%n) {", &format!("%n) {attribute} {{")).replace("i8 %n, 1", "i8 %n, 15");
        let function =
            report(&request(&text, Options { require_proof: true, ..Options::default() }))
                .functions
                .remove(0);
        (function.verdict, function.reason, function.assumptions)
    };
    let said = vec!["vscale is 1 or 2, as `vscale_range` says.".to_owned()];
    assert_eq!(outcome("vscale_range(1, 2)"), (Verdict::Correct, None, said));
    assert_eq!(outcome(""), (Verdict::Unknown, Some(Reason::ProofRequired), vec![]));
}

#[test]
fn the_small_build_asks_for_the_full_one_only_where_it_must() {
    let plain = "define void @src() {\n  ret void\n}\ndefine void @tgt() {\n  ret void\n}";
    let cases = [
        (plain, false),
        (&plain.replace("ret", "rett"), false),
        (&plain.replace("tgt", "src"), true),
        (LANES, true),
    ];
    for (text, needs_it) in cases {
        let prepared = Prepared::<false>::new(&request(text, Options::default()));
        assert_eq!(prepared.plan().needs_full_build, needs_it, "{text}");
    }
}
