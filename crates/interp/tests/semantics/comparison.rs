use lockstep_interp::witness::*;
use lockstep_interp::{Difference, DifferenceKind, Ending, Inconclusive, Options, Outcome};

use lockstep_model::Caveat;

use crate::{integers, one_block, replay_with, traced};

/// `@src` and `@tgt` with one signature, in which `@f` stands for the name. `;` separates instructions.
fn pair(signature: &str, source: &str, target: &str) -> String {
    let define = |name, body: &str| {
        format!("define {} {{\n{}\n}}\n", signature.replace("@f", name), body.replace(';', "\n"))
    };
    let prelude = "@g = global i8 0\ndeclare i8 @event(ptr)\ndeclare i8 @pure(i8) memory(none) willreturn nounwind\ndeclare i32 @puts(ptr)\n";
    format!("{prelude}{}{}", define("@src", source), define("@tgt", target))
}

fn difference(text: &str, witness: &Witness) -> Option<Difference> {
    match traced(text, witness).outcome {
        Outcome::Refines => None,
        Outcome::Differs(difference) => Some(difference),
        Outcome::Inconclusive(why) => panic!("{why}"),
    }
}

fn proved(text: &str, witness: &Witness) -> Option<DifferenceKind> {
    difference(text, witness)
        .inspect(|difference| assert!(difference.is_proof(), "{difference:?}"))
        .map(|difference| difference.kind)
}

fn undef_key(kind: ChoiceKind, path: &[(u32, u32)]) -> ChoiceKey {
    let step = |&(instruction, position)| Step { site: Site { instruction, run: 0 }, position };
    ChoiceKey { kind, index: 0, path: path.iter().map(step).collect() }
}

#[test]
fn poison_refines_in_one_direction() {
    let (strict, plain) = ("%a = add nsw i8 %x, 1; ret i8 %a", "%a = add i8 %x, 1; ret i8 %a");
    assert_eq!(proved(&pair("i8 @f(i8 %x)", strict, plain), &integers(&[127])), None);
    let found = difference(&pair("i8 @f(i8 %x)", plain, strict), &integers(&[127])).unwrap();
    assert_eq!(
        found.sentence,
        "The target returns poison where the source returns -128: 127 + 1 overflows, and the add is nsw."
    );
    assert_eq!(found.cause.unwrap().line, 10);
}

#[test]
fn each_use_of_undef_has_its_own_key() {
    let text = pair("i8 @f(i8 %x)", "ret i8 0", "%a = sub i8 %x, %x; ret i8 %a");
    let mut witness = Witness { arguments: vec![Argument::Undef], ..Witness::default() };
    assert_eq!(proved(&text, &witness), None);
    witness
        .target
        .choices
        .insert(undef_key(ChoiceKind::Undef, &[(1, SECOND_LOOK), (0, 1)]), 1u8.into());
    assert_eq!(proved(&text, &witness), Some(DifferenceKind::MoreUndefined));
}

#[test]
fn sets_pass_through_memory() {
    let text = pair(
        "i8 @f()",
        "ret i8 0",
        "%p = alloca i8; store i8 undef, ptr %p; %v = load i8, ptr %p; ret i8 %v",
    );
    let mut witness = Witness::default();
    witness
        .target
        .choices
        .insert(undef_key(ChoiceKind::Undef, &[(3, 0), (2, MEMORY), (1, 0)]), 7u8.into());
    assert_eq!(
        traced(&text, &witness).target.summary,
        "returns a value that is 7 at one use and 0 at another"
    );
}

#[test]
fn a_long_chain_of_sets_costs_no_more_than_its_length() {
    let chain: String =
        (0..3000).map(|index| format!("%v{} = add i8 %v{index}, %v{index};", index + 1)).collect();
    let text = pair("i8 @f(i8 %v0)", "ret i8 0", &format!("{chain} ret i8 %v3000"));
    assert_eq!(
        proved(&text, &Witness { arguments: vec![Argument::Undef], ..Witness::default() }),
        None
    );
}

#[test]
fn a_choice_of_the_source_spoils_only_what_it_reaches() {
    let source = "%f = freeze i8 poison; %v = insertelement <2 x i8> zeroinitializer, i8 %f, i32 0; ret <2 x i8> %v";
    let rests = |target| {
        difference(&pair("<2 x i8> @f()", source, target), &Witness::default())
            .unwrap()
            .rests_on_source_choice
    };
    assert!(rests("ret <2 x i8> <i8 1, i8 0>"));
    assert!(!rests("ret <2 x i8> <i8 1, i8 1>"));
    let address =
        pair("i64 @f()", "%p = alloca i8; %i = ptrtoint ptr %p to i64; ret i64 %i", "ret i64 8");
    assert!(difference(&address, &Witness::default()).unwrap().rests_on_source_choice);
}

#[test]
fn loops_that_never_end() {
    let spin = "br label %l; l:; br label %l";
    assert_eq!(
        proved(&pair("void @f()", "ret void", spin), &Witness::default()),
        Some(DifferenceKind::DoesNotTerminate)
    );
    assert_eq!(
        proved(&pair("void @f()", spin, "ret void"), &Witness::default()),
        Some(DifferenceKind::EndsDifferently)
    );
    assert_eq!(
        proved(&pair("void @f() mustprogress", spin, "ret void"), &Witness::default()),
        None
    );
    let calling =
        pair("void @f()", "br label %l; l:; call i8 @event(ptr null); br label %l", "ret void");
    assert!(matches!(
        traced(&calling, &Witness::default()).outcome,
        Outcome::Inconclusive(Inconclusive::OutOfFuel(Side::Source))
    ));
}

#[test]
fn an_event_sees_memory_and_may_write_it() {
    let dead_store = pair(
        "void @f()",
        "store i8 1, ptr @g; call i8 @event(ptr null); store i8 2, ptr @g; ret void",
        "call i8 @event(ptr null); store i8 2, ptr @g; ret void",
    );
    assert_eq!(
        difference(&dead_store, &Witness::default()).unwrap().subject,
        "memory at @g at call 1"
    );

    let forwarded = pair(
        "i8 @f()",
        "store i8 1, ptr @g; call i8 @event(ptr null); %v = load i8, ptr @g; ret i8 %v",
        "store i8 1, ptr @g; call i8 @event(ptr null); ret i8 1",
    );
    let mut witness = Witness::default();
    assert_eq!(proved(&forwarded, &witness), None);
    let writes = Writes { default: Some(Byte::default()), ..Writes::default() };
    witness.events.entry(0).or_default().writes.insert(BlockName::Global("g".into()), writes);
    assert_eq!(proved(&forwarded, &witness), Some(DifferenceKind::ValueDiffers));
}

#[test]
fn escaped_locals_are_compared_wherever_they_lie() {
    let passing = |padding, value| {
        format!(
            "%pad = alloca i8, i32 {padding}; %p = alloca i8; store i8 {value}, ptr %p; call i8 @event(ptr %p); ret void"
        )
    };
    assert_eq!(
        proved(&pair("void @f()", &passing(1, 1), &passing(999, 1)), &Witness::default()),
        None
    );
    assert_eq!(
        proved(&pair("void @f()", &passing(1, 1), &passing(1, 2)), &Witness::default()),
        Some(DifferenceKind::MemoryDiffers)
    );
}

#[test]
fn stored_pointers_that_share_their_first_byte_differ_in_more_than_provenance() {
    let storing = |pointer| format!("store ptr {pointer}, ptr %p; ret void");
    let text = pair("void @f(ptr %p)", &storing("@g"), &storing("null"));
    assert!(!difference(&text, &one_block(1)).unwrap().provenance_only);
}

#[test]
fn functional_calls_merge_and_volatile_accesses_do_not() {
    let merged = pair(
        "i8 @f()",
        "%a = call i8 @pure(i8 1); %b = call i8 @pure(i8 1); %c = add i8 %a, %b; ret i8 %c",
        "%a = call i8 @pure(i8 1); %c = shl i8 %a, 1; ret i8 %c",
    );
    let mut witness = Witness::default();
    witness.target.calls.entry(Site { instruction: 0, run: 0 }).or_default().result =
        vec![Lane::Bits(21u8.into())];
    assert_eq!(
        (proved(&merged, &witness), traced(&merged, &witness).source.summary),
        (None, "returns 42".to_owned())
    );
    let wipe =
        pair("void @f()", "%p = alloca i8; store volatile i8 0, ptr %p; ret void", "ret void");
    assert_eq!(proved(&wipe, &Witness::default()), Some(DifferenceKind::EventsDiffer));
}

#[test]
fn parameter_attributes_bind_the_function() {
    let body = "store i8 1, ptr %p; %v = load i8, ptr %q; ret i8 %v";
    let ending = |signature| traced(&pair(signature, body, body), &one_block(2)).source.ending;
    assert!(matches!(ending("i8 @f(ptr %p, ptr readonly %q)"), Ending::Returns { .. }));
    for signature in [
        "i8 @f(ptr noalias %p, ptr %q)",
        "i8 @f(ptr readonly %p, ptr %q)",
        "i8 @f(ptr dereferenceable(9) %p, ptr %q)",
        "i8 @f(ptr %p, ptr %q) memory(read)",
    ] {
        assert!(matches!(ending(signature), Ending::Undefined(_)), "{signature}");
    }
    assert_eq!(
        traced(&pair("i8 @f(ptr byval(i8) %p, ptr %q)", body, body), &one_block(2)).source.summary,
        "returns 0"
    );
}

#[test]
fn doubts_are_named() {
    let doubt = |signature, source, target| {
        difference(&pair(signature, source, target), &Witness::default())
            .unwrap()
            .doubt
            .map(|doubt| doubt.caveat)
    };
    assert_eq!(
        doubt("float @f()", "%a = fadd reassoc float 1.0, 2.0; ret float %a", "ret float 0.0"),
        Some(Caveat::ApproximateValue)
    );
    assert_eq!(
        doubt("float @f()", "ret float 0.0", "%a = fadd reassoc float 1.0, 2.0; ret float %a"),
        None
    );
    assert_eq!(
        doubt("void @f()", "call i32 @puts(ptr @g); ret void", "ret void"),
        Some(Caveat::LibraryCall)
    );
    assert_eq!(
        doubt(
            "ptr @f()",
            "%i = ptrtoint ptr @g to i64; %p = inttoptr i64 %i to ptr; ret ptr %p",
            "ret ptr @g"
        ),
        Some(Caveat::GainedProvenance)
    );
}

#[test]
fn defined_callees_run_on_request() {
    let text = pair("i8 @f()", "%a = call i8 @double(i8 4); ret i8 %a", "ret i8 8")
        + "define i8 @double(i8 %x) {\n%y = shl i8 %x, 1\nret i8 %y\n}";
    let unknown = traced(&text, &Witness::default());
    assert!(unknown.calls_definition && matches!(unknown.outcome, Outcome::Differs(_)));
    assert!(matches!(
        replay_with(
            &text,
            &Witness::default(),
            Options { run_callees: true, ..Options::default() }
        )
        .outcome,
        Outcome::Refines
    ));
}

#[test]
fn what_cannot_be_run_is_named() {
    let inconclusive = |text: &str, witness: &Witness| match traced(text, witness).outcome {
        Outcome::Inconclusive(why) => why.to_string(),
        other => panic!("{other:?}"),
    };
    let text = pair("void @f(ptr %p)", "fence seq_cst; ret void", "ret void");
    assert_eq!(
        inconclusive(&text, &one_block(1)),
        "fence at line 6 of the source is not supported"
    );
    assert!(inconclusive(&text, &one_block(2)).contains("do not fit the signature"));
    let mut overlapping = one_block(1);
    overlapping
        .blocks
        .insert(BlockName::Outside(2), Block { address: 70, size: 1, ..Block::default() });
    assert!(inconclusive(&text, &overlapping).contains("block1 overlaps block2"));
}

#[test]
fn no_choice_of_nan_allows_a_number() {
    let rests = |target| {
        difference(
            &pair("float @f()", "%a = fdiv float 0.0, 0.0; ret float %a", target),
            &Witness::default(),
        )
        .unwrap()
        .rests_on_source_choice
    };
    assert!(rests("ret float 0xFFF8000000000000"));
    assert!(!rests("ret float 1.0"));
}

#[test]
fn a_local_is_not_dereferenceable_after_the_return() {
    assert_eq!(
        proved(
            &pair("dereferenceable(1) ptr @f()", "%p = alloca i8; ret ptr %p", "unreachable"),
            &Witness::default()
        ),
        None
    );
}

#[test]
fn rewrites_that_the_model_is_too_strict_for_are_doubted() {
    let is_doubted = |source, target| {
        difference(&pair("void @f()", source, target), &Witness::default()).unwrap().doubt.is_some()
    };
    let twice = |memory| {
        format!("call i8 @event(ptr null) {memory}; call i8 @event(ptr null) {memory}; ret void")
    };
    let (write_only, any) = (twice("memory(write)"), twice(""));
    assert!(is_doubted(&write_only, "call i8 @event(ptr null) memory(write); ret void"));
    assert!(!is_doubted(&any, "call i8 @event(ptr null); ret void"));
    assert!(is_doubted(
        "store i8 -1, ptr @g; %v = load i4, ptr @g; store i4 %v, ptr @g; ret void",
        "store i8 -1, ptr @g; ret void"
    ));
}

#[test]
fn what_a_caller_or_callee_promises_elsewhere_is_doubted() {
    let is_doubted = |text: String, witness| difference(&text, &witness).unwrap().doubt.is_some();
    let (passes, hides) =
        ("call i8 @event(ptr %p); ret void", "call i8 @event(ptr poison); ret void");
    assert!(is_doubted(pair("void @f(ptr captures(none) %p)", passes, hides), one_block(1)));
    assert!(!is_doubted(pair("void @f(ptr %p)", passes, hides), one_block(1)));
    let indirect = "%c = select i1 true, ptr @pure, ptr null; call i8 %c(i8 0); ret void";
    assert!(is_doubted(pair("void @f()", indirect, "ret void"), Witness::default()));
}

#[test]
fn a_side_effect_is_an_event_unless_the_call_denies_it() {
    let dropped = |attributes| {
        proved(
            &pair(
                "void @f()",
                &format!("call void @llvm.sideeffect() {attributes}; ret void"),
                "ret void",
            ),
            &Witness::default(),
        )
    };
    assert_eq!([dropped(""), dropped("memory(none)")], [Some(DifferenceKind::EventsDiffer), None]);
}

#[test]
fn returned_concerns_the_operand_of_the_ret() {
    let text = pair("range(i8 1, 2) i8 @f(i8 returned %x)", "ret i8 %x", "ret i8 poison");
    assert_eq!(proved(&text, &integers(&[0])), Some(DifferenceKind::TargetUndefined));
}
