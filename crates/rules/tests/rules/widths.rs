use crate::{check, pair, rule, without_undef};
use lockstep_check::host::{Direction, Prepared, prepare};
use lockstep_check::{
    BuiltinSolver, FunctionReport, Input, Options, Reason, Request, Verdict, Widths,
};
use lockstep_rules::{Goal, read};
use lockstep_term::Budget;

fn is_proved(text: &str, undef_inputs: bool) -> bool {
    let rule = read(&rule(text)).unwrap().remove(0).rule.unwrap();
    rule.holds_at_every_width(
        Goal { undef_inputs, poison_inputs: true, is_reversed: false },
        &Budget::unlimited(),
    )
}

fn at_all_widths() -> Options {
    Options { all_widths: true, ..Options::default() }
}

#[test]
fn the_prover_tells_each_rule_from_its_near_miss() {
    for (template, right, wrong) in [
        ("%a = add ? %x, C | %r = icmp uge %a, %x | => | %r = true", "nuw", "nsw"),
        ("%a = mul %x, %y | %r = add %a, %x | => | %b = add %y, ? | %r = mul %b, %x", "1", "-1"),
        ("%a = ? %x | %r = icmp slt %a, 0 | => | %r = icmp slt %x, 0", "sext", "zext"),
        ("%a = shl %x, C | %r = ? %a, C | => | %r = and %x, -1 u>> C", "lshr", "ashr"),
        ("%r = select i1 %a, i1 %b, false | => | %f = ? %b | %r = and %a, %f", "freeze", ""),
        ("%r = udiv %x, %y | => | %u = ? %x, %y | %r = udiv %x, %y", "urem", "srem"),
        // These two are wrong only above 64 bits.
        ("Pre: C == -1 | %r = icmp ? C, 0xffffffffffffffffffff | => | %r = true", "uge", "eq"),
        ("%a = lshr %x, 90 | %r = icmp ? %a, 0 | => | %r = true", "uge", "eq"),
    ] {
        assert!(is_proved(&template.replace('?', right), false), "{template}");
        assert!(!is_proved(&template.replace('?', wrong), false), "{template}");
    }
}

#[test]
fn each_use_of_undef_may_differ_in_a_proof() {
    for (text, with_undef) in [
        ("%r = mul %x, 2 | => | %r = add %x, %x", false),
        ("%r = freeze %x | => | %f = freeze %x | %d = sub %f, %x | %r = add %f, 0", true),
        ("%r = add %x, %x | => | %r = mul %x, 2", true),
        ("%r = mul %x, 2 | => | %f = freeze %x | %r = add %f, %f", true),
        ("%a = and %x, %y | %r = add %a, %x | => | %b = and %y, %x | %r = add %b, %x", true),
    ] {
        assert_eq!([is_proved(text, false), is_proved(text, true)], [true, with_undef], "{text}");
    }
}

#[test]
fn only_a_proof_is_for_every_width() {
    let proof = Options { require_proof: true, ..without_undef() };
    let proved =
        check(&rule("%n = sub 0, %x | %r = xor %n, -1 | => | %r = add %x, -1"), proof.clone());
    assert_eq!(
        (proved.headline().as_str(), proved.widths),
        ("Correct for every width", Some(Widths::All))
    );

    let counted = rule("%a = bitreverse %x | %r = bitreverse %a | => | %r = %x");
    let checked = check(&counted, without_undef());
    assert_eq!(checked.headline(), "Correct at widths 1 to 64 and 128");
    assert!(!checked.detail.contains("proved"), "{}", checked.detail);
    let refused = check(&counted, proof.clone());
    assert_eq!((refused.verdict, refused.reason), (Verdict::Unknown, Some(Reason::ProofRequired)));

    let fixed = check(&counted.replacen("%x", "i7 %x", 1), proof);
    assert_eq!((fixed.verdict, fixed.widths), (Verdict::Correct, Some(Widths::Listed(vec![7]))));
}

#[test]
fn a_counterexample_reads_well_shows_the_constants_and_can_be_run_again() {
    let text = rule("; a comment | %a = add %x, C | %r = icmp ugt %a, C | => | %r = icmp ne %x, 0");
    let found = check(&text, without_undef());
    assert_eq!(found.failing_widths, [1, 2, 3, 4]);
    let example = found.counterexample.unwrap();
    let arguments: Vec<_> =
        example.arguments.iter().map(|argument| (&*argument.name, &*argument.ty)).collect();
    assert_eq!(arguments, [("%x", "i4"), ("C", "i4")]);
    let steps: Vec<_> = example
        .source
        .steps
        .iter()
        .chain(&example.target.steps)
        .map(|step| (&*step.name, step.line))
        .collect();
    assert_eq!(steps, [("%a", 2), ("%r", 3), ("%r", 5)]);
    let prepared = prepare(&Request {
        source: Input::new("input", text),
        options: without_undef(),
        ..Request::default()
    });
    let differs = |values: [&str; 2]| {
        prepared
            .rerun(0, Direction::Forward, &example.witness, &values.map(String::from))
            .unwrap()
            .differs
    };
    assert_eq!([differs(["1", "15"]), differs(["1", "2"])], [true, false]);
}

#[test]
fn a_rule_makes_no_claim_where_a_literal_turns_negative_and_says_so() {
    let found =
        check(&rule("%r = mul %x, 2 | => | %a = ashr 4, 1 | %r = mul %x, %a"), without_undef());
    assert_eq!((found.verdict, &found.failing_widths[..]), (Verdict::Correct, &[3][..]));
    let doubled = check(&rule("%r = add %x, %x | => | %r = shl %x, 1"), Options::default());
    assert_eq!(doubled.headline(), "Correct for every width but 1");
    assert!(
        found.warnings[0].contains("fails at width 3")
            && found.assumptions.iter().any(|text| text.contains("literal")),
        "{found:?}"
    );
}

#[test]
fn a_source_that_is_always_poison_is_warned_of() {
    let shifted = |amount| {
        let source = format!("%s = or i8 %y, {amount} | %r = shl i8 %x, %s | ret i8 %r");
        pair("i8 @(i8 %x, i8 %y)", &source, &source)
    };
    for (text, is_warned) in [
        (rule("%r = shl %x, width(%x) | => | %r = 0"), true),
        (rule("Pre: C < 0 && C != 1 | %r = shl %x, C | => | %r = 0"), true),
        (rule("%r = shl %x, 9 | => | %r = shl %x, 9"), false),
        (shifted(8), true),
        (shifted(4), false),
    ] {
        let warnings = check(&text, without_undef()).warnings;
        assert_eq!(warnings.iter().any(|it| it.contains("always poison")), is_warned, "{text}");
    }
}

#[test]
fn the_limits_of_a_type_follow_it_to_other_widths() {
    let signature = "i1 @(i16 %x)";
    let sign = pair(
        signature,
        "%s = lshr i16 %x, 15 | %r = icmp eq i16 %s, 0 | ret i1 %r",
        "%r = icmp ule i16 %x, 32767 | ret i1 %r",
    );
    assert_eq!(check(&sign, at_all_widths()).widths, Some(Widths::All));
    let doubled =
        pair("i8 @(i8 %x)", "%r = add i8 %x, %x | ret i8 %r", "%r = shl i8 %x, 1 | ret i8 %r");
    assert_eq!(check(&doubled, at_all_widths()).failing_widths, [1]);
    let masked = pair(
        "i8 @(i8 %x)",
        "%s = shl i8 %x, 4 | %r = lshr i8 %s, 4 | ret i8 %r",
        "%r = and i8 %x, 15 | ret i8 %r",
    );
    assert_eq!(
        [check(&masked, Options::default()).verdict, check(&masked, at_all_widths()).verdict],
        [Verdict::Correct, Verdict::Incorrect]
    );
}

#[test]
fn a_promise_of_the_target_that_a_rule_cannot_hold_is_not_proved_away() {
    let body = "%r = and i8 %x, 127 | ret i8 %r";
    let text = pair("i8 @(i8 %x)", body, body).replace("i8 @tgt", "range(i8 -100, -128) i8 @tgt");
    assert_ne!(check(&text, at_all_widths()).widths, Some(Widths::All));
}

#[test]
fn several_types_and_blocks_are_scaled_but_pointers_are_not() {
    let source = "br i1 %c, label %1, label %2 | 1: | ret i16 0 | 2: | %w = zext i8 %x to i16 | %n = call i16 @llvm.ctpop.i16(i16 %w) | ret i16 %n";
    let target = "%n = call i8 @llvm.ctpop.i8(i8 %x) | %w = zext i8 %n to i16 | %r = select i1 %c, i16 0, i16 %w | ret i16 %r";
    let found = check(
        &pair("i16 @(i8 %x, i1 %c)", source, target),
        Options { timeout: Some(0.5), ..at_all_widths() },
    );
    assert!(
        matches!(&found.widths, Some(Widths::Listed(widths)) if widths.starts_with(&[1, 2, 3, 4])),
        "{found:?}"
    );
    let load = "%r = load i8, ptr %p | ret i8 %r";
    assert_eq!(
        check(&pair("i8 @(ptr %p)", load, load), at_all_widths()).reason,
        Some(Reason::Unsupported)
    );
}

#[test]
fn a_pair_that_times_out_is_tried_narrower() {
    let text = pair(
        "i6 @(i6 noundef %x)",
        "%r = add i6 %x, %x | ret i6 %r",
        "%r = shl i6 %x, 1 | ret i6 %r",
    );
    let prepared = prepare(&Request { source: Input::new("input", text), ..Request::default() });
    let mut report = FunctionReport { reason: Some(Reason::Timeout), ..FunctionReport::default() };
    prepared.follow_up(0, &mut report, &mut BuiltinSolver::default(), &Budget::unlimited());
    assert_eq!(
        (report.verdict, report.detail.trim()),
        (Verdict::Unknown, "With narrower integer types, it holds at widths 2 to 5.")
    );
}

#[test]
fn the_small_build_asks_for_the_full_one() {
    let (plain, spins) = ("ret void", "br label %1 | 1: | br label %1");
    for (text, is_needed) in [
        (rule("%r = %x | => | %r = %x"), true),
        (pair("void @()", plain, spins), true),
        (pair("void @()", plain, plain), false),
    ] {
        let request = Request { source: Input::new("input", text), ..Request::default() };
        assert_eq!(Prepared::<false>::new(&request).plan().needs_full_build, is_needed);
    }
}

#[test]
fn a_constant_expression_has_room_for_products_and_shifts() {
    let verdict = |text| check(&rule(text), Options::default()).verdict;
    let shifted = "Pre: C == 0 || zext(C) < (1 << 32) | %r = add i8 %x, C | => | %r = %x";
    assert_eq!(verdict(shifted), Verdict::Incorrect);
    let power = "Pre: (1 << zext(C)) > 0 | %r = icmp eq i6 C, -1 | => | %r = false";
    assert_eq!(verdict(power), Verdict::Incorrect);
    let cubed = "Pre: zext(C) * zext(C) * zext(C) == 0 | %r = add i8 %x, C | => | %r = %x";
    assert_eq!(verdict(cubed), Verdict::Correct);
}

#[test]
fn a_literal_must_fit_a_written_type() {
    let text = rule("Pre: C == 0 || C u< 256 | %r = add i8 %x, C | => | %r = %x");
    assert_eq!(crate::report(&text, Options::default()).verdict, Verdict::Error);
}

#[test]
fn a_precondition_holds_before_a_call_that_may_not_return() {
    let text = "Pre: C == 0 && isPowerOf2(%a) | %a = and i8 %x, %y | call void @f(i8 C) | %r = %a | => | call void @f(i8 0) | %r = %a";
    assert_eq!(check(&rule(text), Options::default()).verdict, Verdict::Correct);
}

#[test]
fn a_pair_whose_text_would_not_scale_is_not_proved() {
    let aliased = pair(
        "%T @(%T noundef %x)",
        "%r = add %T %x, %x | ret %T %r",
        "%r = shl %T %x, 1 | ret %T %r",
    );
    let found = check(&format!("%T = type i8\n{aliased}"), at_all_widths());
    assert_eq!((found.verdict, found.reason), (Verdict::Unknown, Some(Reason::Unsupported)));
}
