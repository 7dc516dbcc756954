use crate::{check, pair, rule, without_undef};
use lockstep_check::{Options, Suggestion, SuggestionKind, SuggestionKind::*, Verdict, Widths};

/// Each must be correct when it is checked afresh, with no warning.
fn suggestions(text: &str, options: Options) -> Vec<Suggestion> {
    let found = check(text, Options { suggest: true, ..options.clone() }).suggestions;
    for suggestion in &found {
        let again = check(&suggestion.source, Options { timeout: Some(0.5), ..options.clone() });
        assert_eq!((again.verdict, again.warnings), (Verdict::Correct, vec![]), "{suggestion:?}");
    }
    found
}

fn of_kind(found: &[Suggestion], kind: SuggestionKind) -> &Suggestion {
    found
        .iter()
        .find(|suggestion| suggestion.kind == kind)
        .unwrap_or_else(|| panic!("no {kind:?} in {found:#?}"))
}

#[test]
fn a_flag_that_is_not_earned_is_dropped_required_or_assumed() {
    let text = pair(
        "i8 @(i8 %x, i8 %y)",
        "%r = add nsw i8 %x, %y | ret i8 %r",
        "%r = add nuw nsw i8 %y, %x ; swapped | ret i8 %r",
    );
    let found = suggestions(&text, Options::default());
    assert_eq!(of_kind(&found, DropFlags).source, text.replace("nuw ", ""));
    assert_eq!(of_kind(&found, RequireFlags).summary, "In the source, require `nuw` on %r.");
    let assumed = of_kind(&found, Precondition);
    assert!(
        assumed.source.contains("declare void @llvm.assume(i1)") && assumed.weakest == Some(true),
        "{assumed:?}"
    );
}

#[test]
fn a_second_use_is_frozen_or_made_noundef() {
    let found = suggestions(
        &pair("i8 @(i8, i8 %y)", "%r = mul i8 %0, 2 | ret i8 %r", "%r = add i8 %0, %0 | ret i8 %r"),
        Options::default(),
    );
    assert_eq!(of_kind(&found, Freeze).summary, "In the target, freeze %0.");
    assert!(of_kind(&found, RequireFlags).source.contains("@src(i8 noundef, i8 %y)"));
    assert_eq!(found.len(), 2);
    let found =
        suggestions(&rule("%r = select i1 %a, true, %b | => | %r = or %a, %b"), Options::default());
    assert_eq!(of_kind(&found, Freeze).summary, "In the target, freeze %b.");
}

#[test]
fn nothing_is_repaired_by_making_the_source_poison() {
    let text =
        pair("i8 @(i8 %x)", "%a = or i8 %x, 1 | %r = lshr i8 %a, 1 | ret i8 %r", "ret i8 poison");
    assert_eq!(suggestions(&text, Options::default()), []);
}

#[test]
fn a_rule_gets_its_weakest_precondition_in_its_place_in_the_file() {
    let text = rule(
        "; before | Name: masks | %a = or %x, C1 | %r = and %a, C2 | => | %r = and %x, C2 | ; after",
    );
    let found = suggestions(&text, without_undef());
    assert_eq!(
        (&found[0].source, found[0].weakest),
        (&text.replace("%a =", "Pre: (C1 & C2) == 0\n%a ="), Some(true))
    );
    let found = suggestions(&rule("%r = add %x, %y | => | %r = xor %x, %y"), without_undef());
    assert!(of_kind(&found, Precondition).summary.contains("MaskedValueIsZero"), "{found:#?}");
}

#[test]
fn a_correct_fold_learns_what_it_may_keep_and_what_it_does_not_need() {
    let source = "%c = icmp ne i8 %x, 0 | call void @llvm.assume(i1 %c) | %a = sub nsw i8 0, %y | %r = sub nuw nsw i8 %x, %a | ret i8 %r";
    let found = suggestions(
        &pair("i8 @(i8 %x, i8 %y)", source, "%r = add i8 %x, %y | ret i8 %r"),
        Options::default(),
    );
    assert_eq!(of_kind(&found, AddFlags).summary, "The target can also have `nsw` on %r.");
    assert!(
        !of_kind(&found, RelaxSource).source.contains(['w'])
            && !of_kind(&found, RelaxSource).source.contains("call")
    );
    let found = suggestions(
        &rule(
            "Pre: C != 0 && hasOneUse(%x) && C & 1 == 0 | %a = and %x, C | %r = and %a, 1 | => | %r = 0",
        ),
        without_undef(),
    );
    assert!(of_kind(&found, RelaxSource).source.starts_with("Pre: hasOneUse(%x) && C & 1 == 0\n"));
}

#[test]
fn literals_become_constants_with_a_precondition() {
    let text = pair(
        "i1 @(i32 %x)",
        "%a = add nuw i32 %x, 5 | %r = icmp ult i32 %a, 12 | ret i1 %r",
        "%r = icmp ult i32 %x, 7 | ret i1 %r",
    );
    let found = suggestions(&text, Options::default());
    let general = &of_kind(&found, Generalise).source;
    assert!(
        general.contains("%r = icmp ult %x, C2 - C1") && general.starts_with("Pre: "),
        "{general}"
    );
    assert_eq!(check(general, Options::default()).widths, Some(Widths::All));
    let as_pair = &of_kind(&found, GeneralisePair).source;
    assert!(
        as_pair.contains("@src(i32 %x, i32 noundef %C1, i32 noundef %C2)")
            && as_pair.contains("llvm.assume"),
        "{as_pair}"
    );
}

#[test]
fn no_repair_makes_the_result_poison_beside_a_store() {
    let text = pair(
        "i8 @(i8 %x, ptr %p)",
        "store i8 0, ptr %p | %a = or i8 %x, -128 | %r = shl i8 %a, 1 | ret i8 %r",
        "store i8 0, ptr %p | ret i8 3",
    );
    assert!(suggestions(&text, Options::default()).iter().all(|it| it.kind != RequireFlags));
}

#[test]
fn a_precondition_is_not_called_the_weakest_where_the_source_chooses() {
    let options = Options { suggest: true, ..Options::default() };
    let found = check(&rule("%r = and undef, C1 | => | %r = C2"), options).suggestions;
    assert_ne!(of_kind(&found, Precondition).weakest, Some(true));
}
