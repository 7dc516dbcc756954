use crate::{check, report, rule, without_undef};
use lockstep_check::{Options, Reason, Verdict};

#[test]
fn a_fault_is_reported_at_its_place() {
    for (text, line, column, words) in [
        ("%r = add %x | => | %r = %x", 1, 12, "expected `,`"),
        ("%r = add i8 %x, i16 %y | => | %r = %x", 1, 10, "i8 and i16"),
        ("%r = and nsw %x, 1 | => | %r = %x", 1, 10, "cannot be nsw"),
        ("%r = add %x, 0 | => | %r = %y", 3, 6, "%y is not a value of the source"),
        ("%r = add %x, 0 | => | %s = %x", 2, 1, "does not define %r"),
        ("%r = add %x, 0 | %r = %x | => | %r = %x", 2, 1, "defined twice"),
        ("%r = add %r, 0 | => | %r = 0", 1, 1, "used before"),
        ("%r = add %x, C + %y | => | %r = %x", 1, 14, "must be constant"),
        ("Pre: isOdd(C) | %r = add %x, C | => | %r = %x", 1, 6, "no function or predicate `isOdd`"),
        ("Pre: C | %r = add %x, C | => | %r = %x", 1, 7, "a comparison"),
        ("%r = zext %x | => | %r = %x", 2, 1, "no choice of types"),
        ("%r = fmul %x, 0x3FF0000000000000 | => | %r = %x", 1, 15, "in decimal"),
        ("%a = call i8 @f() ret i8 0 | %r = %a | => | %r = 0", 1, 19, "not attributes"),
        ("%r = add %x, é | => | %r = %x", 1, 14, "not `é`"),
    ] {
        let errors = report(&rule(text), Options::default()).errors;
        assert_eq!(
            (errors[0].line, errors[0].column),
            (Some(line), Some(column)),
            "{text}: {errors:?}"
        );
        assert!(errors[0].message.contains(words), "{text}: {errors:?}");
    }
}

#[test]
fn no_piece_of_a_file_makes_the_reader_panic() {
    let text = rule(
        "\u{feff}Name: é ; note\r | Pre: !(C1 u< ~C2 || hasOneUse(%a)) && | log2(C1) %u 0x3 == width(%a) | %a = sext i4 %x to i9 \
         | %v = insertelement <2 x i9> <i9 1, i9 poison>, %a, 0 | %o = uadd_overflow %a, C1 | %c = call i9 @f(%a) memory(none) \
         | %r = extractvalue %o, 0 | => | %r = cttz C2, true",
    );
    assert!(lockstep_rules::read(&text).is_ok());
    for (cut, c) in text.char_indices() {
        let _ = [&text[..cut], &text[cut..], &[&text[..cut], &text[cut + c.len_utf8()..]].concat()]
            .map(lockstep_rules::read);
    }
    let deep = format!("%r = add %x, {}C\n=>\n%r = %x", "~(".repeat(3000));
    assert!(lockstep_rules::read(&deep).unwrap_err()[0].message.contains("nested"));
}

#[test]
fn a_file_holds_several_rules_and_each_has_its_verdict() {
    let text = rule(
        "Name: zero | %r = or %x, 0 | => | %r = %x |  | %r = or %x, -1 | => | %r = %x | Name: memory | %r = load %p | => | %r = 0",
    );
    let functions = report(&text, Options::default()).functions;
    let seen: Vec<_> = functions
        .iter()
        .map(|found| (&*found.function, found.verdict, found.source.first_line))
        .collect();
    assert_eq!(
        seen,
        [
            ("zero", Verdict::Correct, 1),
            ("rule2", Verdict::Incorrect, 6),
            ("memory", Verdict::Unknown, 9)
        ]
    );
    assert_eq!((functions[2].reason, functions[2].line), (Some(Reason::Unsupported), Some(10)));
    assert_eq!(
        check(&text, Options { functions: vec!["zero".into()], ..Options::default() }).verdict,
        Verdict::Correct
    );
}

#[test]
fn constant_expressions_are_total_and_bind_as_documented() {
    for fact in [
        "C << 4 == 0",
        "C >> 7 == C >> 3",
        "C /u 0 == -1 && C % 0 == C && C / -1 == -C",
        "C & 1 == C %u 2",
        "C + 1 * 2 << 1 == 2 * C + 4",
        "!isPowerOf2(C) || 1 << log2(C) == C",
        "countLeadingZeros(C) + ComputeNumSignBits(C) <= 2 * width(C)",
        "zext(C) + zext(C) >= 0",
        "!isShiftedMask(C) || isMask(C u>> countTrailingZeros(C))",
    ] {
        let refutes = |condition: &str| {
            check(
                &rule(&format!("Pre: {condition} | %r = i4 C | => | %r = poison")),
                Options::default(),
            )
            .verdict
        };
        assert_eq!(
            [refutes(&format!("!({fact})")), refutes(fact)],
            [Verdict::Correct, Verdict::Incorrect],
            "{fact}"
        );
    }
}

#[test]
fn an_analysis_may_fail_to_notice_and_may_say_anything_of_poison() {
    let verdict = |text: &str| check(&rule(text), without_undef()).verdict;
    assert_eq!(
        verdict("Pre: !MaskedValueIsZero(C, -1) | %r = icmp eq i4 C, 0 | => | %r = false"),
        Verdict::Correct
    );
    assert_eq!(
        verdict("Pre: !MaskedValueIsZero(%x, -1) | %r = icmp eq i4 %x, 0 | => | %r = false"),
        Verdict::Incorrect
    );
    assert_eq!(
        verdict("Pre: isPowerOf2(%y) | %r = and i4 %y, 0 | => | %r = udiv 0, %y"),
        Verdict::Incorrect
    );
    assert_eq!(
        verdict("Pre: isPowerOf2(%y) | %r = and i4 %y, 0 | => | %f = or %y, 0 | %r = mul %f, 0"),
        Verdict::Correct
    );
}

#[test]
fn each_value_that_both_sides_name_is_compared_unless_nothing_else_can_use_it() {
    let text = rule("%a = or %x, 1 | %r = and %a, 0 | => | %a = %x | %r = 0");
    let found = check(&text, Options::default());
    assert!(
        found.verdict == Verdict::Incorrect && found.detail.contains("for %a"),
        "{}",
        found.detail
    );
    assert_eq!(
        check(&text, Options { root_only: true, ..Options::default() }).verdict,
        Verdict::Correct
    );
    assert_eq!(
        check(&format!("Pre: hasOneUse(%a)\n{text}"), Options::default()).verdict,
        Verdict::Correct
    );
    assert_eq!(
        check(&format!("Pre: hasOneUse(%a) || true\n{text}"), Options::default()).verdict,
        Verdict::Incorrect
    );
}

#[test]
fn floats_vectors_aggregates_and_calls_become_ir() {
    for (source, right, wrong) in [
        ("%r = fmul half 1.5, 2.0", "3.0", "3.5"),
        ("%r = fadd fp128 0.5, 0.25", "0.75", "0.5"),
        ("%r = reduce_umax <3xi5> <i5 9, i5 20, i5 1>", "20", "9"),
        ("%r = shufflevector <2 x i8> <i8 1, i8 2>, poison, 1, 1", "2", "1"),
        ("%r = usub_overflow i3 1, 2", "{i3 -1, i1 true}", "{i3 -1, i1 false}"),
        ("%r = ucmp i2 i8 -1, 0", "1", "-1"),
        ("%r = ffs i6 -32", "6", "5"),
        ("%r = call i8 @g(i8 %0)", "call @g(%0)", "call @g(0)"),
    ] {
        let verdict = |target| {
            check(&rule(&format!("{source} | => | %r = {target}")), Options::default()).verdict
        };
        assert_eq!(
            [verdict(right), verdict(wrong)],
            [Verdict::Correct, Verdict::Incorrect],
            "{source}"
        );
    }
}

#[test]
fn a_float_written_as_a_whole_number_keeps_the_sign_of_its_zero() {
    let verdict = |target| {
        check(&rule(&format!("%r = half -0 | => | %r = {target}")), Options::default()).verdict
    };
    assert_eq!([verdict("-0.0"), verdict("0")], [Verdict::Correct, Verdict::Incorrect]);
}

#[test]
fn one_choice_of_the_source_must_suit_all_the_values_that_are_compared() {
    let verdict = |second| {
        let text = format!("%a = freeze i4 poison | %r = add %a, 1 | => | %a = 0 | %r = {second}");
        check(&rule(&text), Options::default()).verdict
    };
    assert_eq!([verdict(1), verdict(2)], [Verdict::Correct, Verdict::Incorrect]);
}

#[test]
fn a_precondition_cannot_excuse_the_target_by_undefined_behaviour_of_its_own() {
    for text in [
        "%r = and %x, 0 | => | %d = udiv 0, %x | %r = and %d, computeKnownZeroBits(%d)",
        "Pre: 0 /u %y == 0 | %r = and %y, 0 | => | %r = 0",
    ] {
        assert_eq!(check(&rule(text), without_undef()).reason, Some(Reason::Unsupported), "{text}");
    }
    let by_constant = rule("Pre: %x %u C == 0 && C != 0 | %r = urem i4 %x, C | => | %r = 0");
    assert_eq!(check(&by_constant, without_undef()).verdict, Verdict::Correct);
}
