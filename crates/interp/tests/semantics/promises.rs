//! What the promises of each side do to the effects of callees.

use lockstep_interp::witness::*;
use lockstep_interp::{DifferenceKind, Options, Outcome, Replay};
use lockstep_model::Caveat;

use crate::{one_block, replay_with};

const PRELUDE: &str = "
    @g = global ptr null
    declare void @any(...)
    declare void @one(ptr)
    declare ptr @malloc(i64)
    declare ptr @obtain(i64) allocsize(0)
    declare i8 @peek(ptr) memory(read) nounwind willreturn
    declare i32 @personality(...)
    define i8 @read(ptr %p) { %v = load i8, ptr %p  ret i8 %v }
    define void @write(ptr %p) { store i8 3, ptr %p  ret void }
    define void @forward() { call void (...) @any()  ret void }
";

/// Each side is the text after `@src` or `@tgt`, with a result of `i8` unless it starts with another type.
fn run(source: &str, target: &str, witness: &Witness) -> Replay {
    let define = |name, text: &str| {
        let (ty, rest) = text.split_at(text.find('(').unwrap());
        format!(
            "define {} @{name}{}\n",
            if ty.is_empty() { "i8" } else { ty },
            rest.replace(';', "\n")
        )
    };
    let text = format!("{PRELUDE}{}{}", define("src", source), define("tgt", target));
    let count = source[..source.find('{').unwrap()].matches('%').count();
    let witness = Witness { arguments: one_block(count).arguments, ..witness.clone() };
    replay_with(&text, &witness, Options { run_callees: true, ..Options::default() })
}

#[derive(Debug, PartialEq)]
enum Found {
    Nothing,
    Proof(DifferenceKind),
    Unsure,
}
use DifferenceKind::*;
use Found::*;

fn found(source: &str, target: &str, witness: &Witness) -> Found {
    let replayed = run(source, target, witness);
    assert!(
        !replayed.source.summary.contains("undefined"),
        "{source}: {}",
        replayed.source.summary
    );
    match replayed.outcome {
        Outcome::Refines => Nothing,
        Outcome::Differs(difference) if difference.is_proof() => Proof(difference.kind),
        Outcome::Differs(_) => Unsure,
        Outcome::Inconclusive(why) => panic!("{why}"),
    }
}

/// This event writes 9 to the outside block and to the first local.
fn writing(event: usize) -> Witness {
    let local = Some(LocalName::Site(Site { instruction: 0, run: 0 }));
    let writes = Writes { at: [(0, Byte::Bits(9, Provenance::Wildcard))].into(), default: None };
    let mut witness = one_block(0);
    witness.events.entry(event).or_default().writes =
        [BlockName::Outside(1), BlockName::Local { source: local, target: local }]
            .map(|name| (name, writes.clone()))
            .into();
    witness
}

fn ending(ending: CallEnding) -> Witness {
    Witness { events: [(0, Effect { ending, ..Effect::default() })].into(), ..one_block(0) }
}

#[test]
fn a_callee_writes_a_local_only_once_it_has_escaped() {
    let cases = [
        ("call void @one(ptr %a)", 1, true),
        ("call void @one(ptr readonly %a)", 0, false),
        ("call void @one(ptr readonly %a)", 1, true),
        ("call void @one(ptr captures(address, read_provenance) %a)", 1, false),
        ("call void @one(ptr captures(ret: address, provenance) %a)", 1, false),
        ("%u = call i8 @peek(ptr %a)", 0, false),
        ("%u = ptrtoint ptr %a to i64", 0, false),
        ("%u = ptrtoint ptr %a to i64; %w = add i64 %u, 1", 0, true),
        ("%s = alloca ptr; store ptr %a, ptr %s", 0, false),
        (
            "%s = alloca ptr; store ptr %a, ptr %s; %u = load i64, ptr %s; %w = add i64 %u, 1",
            0,
            true,
        ),
        ("%s = alloca ptr; store ptr %a, ptr %s; call void @one(ptr readonly %s)", 0, true),
        ("store ptr %a, ptr @g", 0, true),
        ("store ptr %a, ptr @g; store ptr null, ptr @g", 0, false),
        ("%u = load volatile i8, ptr %a", 1, true),
        ("store ptr %a, ptr @g; tail call void (...) @any()", 0, false),
    ];
    for (middle, event, is_written) in cases {
        let text = format!(
            "() {{ %a = alloca i8; store i8 1, ptr %a; {middle}; call void (...) @any(); %v = load i8, ptr %a; ret i8 %v }}"
        );
        let expected = if is_written { "returns 9" } else { "returns 1" };
        assert_eq!(run(&text, &text, &writing(event)).source.summary, expected, "{middle}");
    }
}

#[test]
fn what_the_source_rules_out_happens_on_neither_side() {
    let body = "{ %a = load i8, ptr %p; call void @one(ptr %q) memory(argmem: write, inaccessiblemem: write); %b = load i8, ptr %p; ret i8";
    let (reloads, reuses) = (format!("{body} %b }}"), format!("{body} %a }}"));
    let plain = "(ptr %p, ptr %q)";
    assert_eq!(
        found(&format!("{plain} {reloads}"), &format!("{plain} {reuses}"), &writing(0)),
        Proof(ValueDiffers)
    );
    for promising in
        ["(ptr noalias %p, ptr %q)", "(ptr %p, ptr readonly %q)", "(ptr %p, ptr %q) memory(read)"]
    {
        let [keeps, drops] = [promising, plain].map(|head| format!("{head} {reloads}"));
        assert_eq!(
            found(&keeps, &format!("{promising} {reuses}"), &writing(0)),
            Nothing,
            "{promising}"
        );
        assert_eq!(found(&keeps, &drops, &writing(0)), Nothing, "{promising}");
        assert_eq!(found(&drops, &keeps, &writing(0)), Proof(TargetUndefined), "{promising}");
    }
}

#[test]
fn a_promise_that_only_the_target_makes_is_enforced() {
    let cases = [
        ("(ptr ? %p) { call void @one(ptr %p); ret i8 0 }", "dead_on_return", MemoryDiffers),
        ("ptr(ptr ? %p) { ret ptr %p }", "captures(ret: address)", TargetUndefined),
        ("(ptr ? %p) { store ptr %p, ptr @g; ret i8 0 }", "captures(address)", TargetUndefined),
        (
            "i64(ptr ? %p) { %i = ptrtoint ptr %p to i64; ret i64 %i }",
            "captures(none)",
            TargetUndefined,
        ),
        (
            "(ptr ? %p) { %v = load volatile i8, ptr %p; ret i8 0 }",
            "captures(none)",
            TargetUndefined,
        ),
        (
            "(ptr ? %p) { %i = ptrtoint ptr %p to i64; %q = inttoptr i64 %i to ptr; store i8 1, ptr %q; ret i8 0 }",
            "readonly",
            TargetUndefined,
        ),
        ("(ptr ? %p) { call void @write(ptr %p); ret i8 0 }", "readonly", TargetUndefined),
        ("(ptr %p) { call void @write(ptr ? %p); ret i8 0 }", "readonly", TargetUndefined),
        ("(ptr %p) { %v = call i8 @read(ptr %p) ?; ret i8 %v }", "memory(none)", TargetUndefined),
        (
            "() { %a = alloca i8; store i8 1, ptr %a; %v = ? call i8 @read(ptr %a); ret i8 %v }",
            "tail",
            TargetUndefined,
        ),
        (
            "() { %a = alloca i8; call void @one(ptr %a); ? call void (...) @any(); ret i8 0 }",
            "tail",
            TargetUndefined,
        ),
        ("ptr() ? { %p = call ptr @malloc(i64 1); ret ptr %p }", "memory(none)", TargetUndefined),
        (
            "float() { %r = call ? float (...) @any(float 0x7FF8000000000000); ret float %r }",
            "nnan",
            MorePoisonous,
        ),
    ];
    for (text, promise, kind) in cases {
        let (without, with) = (text.replace('?', ""), text.replace('?', promise));
        let outcome = run(&without, &with, &writing(0)).outcome;
        let doubt = (promise == "nnan").then_some(Caveat::OtherSignature);
        assert!(
            matches!(&outcome, Outcome::Differs(it) if it.kind == kind && it.doubt.as_ref().map(|it| it.caveat) == doubt),
            "{with}: {outcome:?}"
        );
        assert!(matches!(run(&with, &with, &writing(0)).outcome, Outcome::Refines), "{with}");
    }
}

#[test]
fn a_result_that_breaks_allocsize_proves_nothing() {
    let call = |attribute| format!("() {{ %p = call {attribute} ptr @obtain(i64 4); ret i8 0 }}");
    let given = |lane| Witness {
        events: [(0, Effect { result: vec![lane], ..Effect::default() })].into(),
        ..one_block(0)
    };
    let near_the_end =
        Lane::Pointer { address: 70, provenance: Provenance::Block(BlockName::Outside(1)) };
    for lane in [Lane::Poison, near_the_end] {
        assert_eq!(found(&call(""), &call("dereferenceable_or_null(4)"), &given(lane)), Unsure);
    }
}

#[test]
fn a_local_may_stand_for_other_memory() {
    let copied = "(ptr noalias %p) { %t = alloca i8; call void @one(ptr sret(i8) %t); %v = load i8, ptr %t; store i8 %v, ptr %p; ret i8 0 }";
    let direct = "(ptr noalias %p) { call void @one(ptr sret(i8) %p); ret i8 0 }";
    assert_eq!(found(copied, direct, &writing(0)), Unsure);
}

#[test]
fn volatile_accesses_need_no_object() {
    let store = |to| format!("() {{ store volatile i8 1, ptr {to}; ret i8 0 }}");
    assert_eq!(found(&store("null"), "() { ret i8 0 }", &one_block(0)), Proof(EventsDiffer));
    let [wild, based] =
        ["inttoptr (i64 4096 to ptr)", "getelementptr (i8, ptr null, i64 4096)"].map(store);
    assert_eq!(found(&wild, &based, &one_block(0)), Nothing);
    let crash = "() { store volatile i8 1, ptr null; unreachable }";
    assert_eq!(
        found(crash, "() { unreachable }", &ending(CallEnding::NeverReturns)),
        Proof(TargetUndefined)
    );
}

#[test]
fn exceptions_reach_the_nearest_pad() {
    let catching = |pad| {
        format!(
            "() personality ptr @personality {{ invoke void @forward() to label %ok unwind label %pad; ok:; ret i8 0; pad:; %e = landingpad {{ptr, i32}} cleanup; {pad} }}"
        )
    };
    let (thrown, plain) = (ending(CallEnding::Unwinds), "() { call void @forward(); ret i8 0 }");
    assert_eq!(found(&catching("ret i8 1"), &catching("ret i8 2"), &thrown), Proof(ValueDiffers));
    assert_eq!(found(&catching("ret i8 1"), &catching("ret i8 2"), &one_block(0)), Nothing);
    assert_eq!(found(&catching("resume {ptr, i32} %e"), plain, &thrown), Nothing);
    let altered = catching("%f = insertvalue {ptr, i32} %e, i32 5, 1; resume {ptr, i32} %f");
    assert_eq!(found(&altered, plain, &thrown), Proof(EndsDifferently));
}

#[test]
fn a_run_lists_the_unsettled_points_that_it_touches() {
    let cases = [
        ("%a = alloca i8; store i8 1, ptr %a; %v = load i8, ptr %a", None),
        ("%a = alloca i8; %v = load i8, ptr %a", Some(Caveat::Uninitialised)),
        ("%v = load volatile i8, ptr @g", Some(Caveat::VolatileLoad)),
        (
            "%a = alloca i16; call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %a, i64 2, i1 false)",
            Some(Caveat::SmallCopy),
        ),
        (
            "call void @llvm.memset.p0.i64(ptr poison, i8 0, i64 0, i1 false)",
            Some(Caveat::EmptyCopy),
        ),
        ("%v = call float @llvm.minnum.f32(float 0.0, float -0.0)", Some(Caveat::OrderedZeros)),
        ("%v = fdiv float 0.0, 0.0", Some(Caveat::EqualNans)),
        (
            "%v = shufflevector <2 x i8> undef, <2 x i8> poison, <2 x i32> zeroinitializer",
            Some(Caveat::ShuffledUndef),
        ),
        (
            "store ptr @g, ptr @g; store i8 0, ptr @g; %v = load ptr, ptr @g",
            Some(Caveat::MixedProvenance),
        ),
    ];
    for (body, point) in cases {
        let text = format!("() {{ {body}; ret i8 0 }}");
        assert_eq!(
            run(&text, &text, &one_block(0)).unsettled,
            point.into_iter().collect(),
            "{body}"
        );
    }
}
