//! Every row of the table of promises, on a function that breaks it.

use lockstep_check::{Reason, Verdict};
use lockstep_model::{Breach, Enforcement, Promise};

use crate::{check, compare, has_internal_error, is_proved, versions};

/// What a breaker may refer to.
const PRELUDE: &str = r#"
    declare void @g()
    declare void @h()
    declare ptr @pass(ptr, i64)
    declare void @free(ptr)
    !0 = !{}
    !1 = !{i8 0, i8 2}
    !2 = !{ptr @h}
    !3 = distinct !{!3, !4}
    !4 = !{!"llvm.loop.mustprogress"}
    !5 = !{!"root"}
    !6 = !{!"int", !5, i64 0}
    !7 = !{!6, !6, i64 0}
    !8 = !{!"float", !5, i64 0}
    !9 = !{!8, !8, i64 0}
    !10 = distinct !{!10}
    !11 = distinct !{!11, !10}
    !12 = !{!11}
    !13 = !{i64 0, i64 4, !9}
    !14 = distinct !{}
    !15 = !{!"address"}
    !16 = !{float 2.5}
"#;

/// A module whose second version makes the promise, and breaks it on some input. `None` if nothing can break it.
/// Each `; ` stands for a new line.
fn breaker(promise: Promise) -> Option<&'static str> {
    use Promise::*;
    Some(match promise {
        NoUndef => "define i8 @f(i8 «|noundef» %x) { ret i8 0 }",
        NonNull => "define ptr @f(ptr «|nonnull» %p) { ret ptr %p }",
        Align => "define ptr @f(ptr «|align 8» %p) { ret ptr %p }",
        Dereferenceable => "define void @f(ptr «|dereferenceable(4)» %p) { ret void }",
        DereferenceableOrNull => {
            "define void @f(ptr «|dereferenceable_or_null(4)» %p) { ret void }"
        }
        Range => "define i8 @f(i8 «|range(i8 0, 2)» %x) { ret i8 %x }",
        NoFpClass => "define half @f(half «|nofpclass(inf)» %x) { ret half %x }",
        NoAlias => {
            "define void @f(ptr «|noalias» %p, ptr %q) { store i8 1, ptr %p; store i8 2, ptr %q; ret void }"
        }
        Captures => "define ptr @f(ptr «|captures(none)» %p) { ret ptr %p }",
        Access => "define void @f(ptr «|readonly» %p) { store i8 1, ptr %p; ret void }",
        NoFreeParameter => "define void @f(ptr «|nofree» %p) { call void @free(ptr %p); ret void }",
        Returned => "define i8 @f(i8 noundef «|returned» %x) { ret i8 0 }",
        Initializes => {
            "define i8 @f(ptr «|initializes((0, 1))» %p) { %v = load i8, ptr %p; store i8 0, ptr %p; ret i8 %v }"
        }
        Writable => "define void @f(ptr «|writable» dereferenceable(1) %p) { ret void }",
        DeadOnUnwind => {
            "define void @f(ptr «|dead_on_unwind» %p) { store i8 1, ptr %p; call void @g(); ret void }"
        }
        DeadOnReturn => "define void @f(ptr «|dead_on_return» %p) { store i8 1, ptr %p; ret void }",
        AllocAlign => "define ptr @f(ptr %p, i64 «|allocalign» %n) { ret ptr %p }",
        AllocPtr => "define void @f(ptr «|allocptr» %p) { ret void }",
        ByVal => "define void @f(ptr «|byval(i8)» %p) { ret void }",
        SRet => "define void @f(ptr «|sret(i8)» %p) { ret void }",
        Extension => "define i8 @f(i8 «|zeroext» %x) { ret i8 %x }",
        Register => "define i8 @f(i8 «|inreg» %x) { ret i8 %x }",
        StackSlot => "define i8 @f(i8 «|alignstack(16)» %x) { ret i8 %x }",
        ElementType => {
            r#"define void @f(ptr %p) { call void asm sideeffect "", "*m"(ptr elementtype(«i8|i64») %p); ret void }"#
        }
        SpecialPassing => "define void @f(ptr «|byref(i8)» %p) { ret void }",

        Memory => "define void @f(ptr %p) «|memory(read)» { store i8 1, ptr %p; ret void }",
        WillReturn => "define void @f() «|willreturn» { call void @g(); ret void }",
        MustProgress => {
            "define void @f() «|mustprogress» { br label %spin; spin:; br label %spin }"
        }
        NoUnwind => "define void @f() «|nounwind» { call void @g(); ret void }",
        NoReturn => "define void @f() «|noreturn» { ret void }",
        NoFree => "define void @f(ptr %p) «|nofree» { call void @free(ptr %p); ret void }",
        NoSync => "define void @f() «|nosync» { call void @g(); ret void }",
        NoRecurse => "define void @f() «|norecurse» { call void @f(); ret void }",
        NoCallback => "define void @f() { call void @g() «|nocallback»; ret void }",
        Speculatable => "define i8 @f(i8 %x) «|speculatable» { %r = udiv i8 1, %x; ret i8 %r }",
        NoCreateUndefOrPoison => {
            "define i8 @f(i8 %x) «|nocreateundeforpoison» { %r = add nsw i8 %x, 1; ret i8 %r }"
        }
        AllocKind => r#"define ptr @f(ptr %p) «|allockind("alloc,zeroed")» { ret ptr %p }"#,
        AllocSize => {
            "define ptr @f(ptr %p, i64 %n) { %r = call ptr @pass(ptr %p, i64 %n) «|allocsize(1)»; ret ptr %r }"
        }
        AllocFamily => r#"define ptr @f(ptr %p) «|"alloc-family"="malloc"» { ret ptr %p }"#,
        VScaleRange => {
            "define i32 @f() «|vscale_range(1,1)» { %v = call i32 @llvm.vscale.i32(); ret i32 %v }"
        }
        FastFunction => {
            r#"define half @f(half %x) «|"no-nans-fp-math"="true"» { %r = fadd half %x, 1.0; ret half %r }"#
        }
        Denormal => {
            r#"define half @f(half %x) «|"denormal-fp-math"="preserve-sign,preserve-sign"» { %r = fadd half %x, %x; ret half %r }"#
        }
        StrictFp => "define void @f() «strictfp|» { call void @g() «strictfp|»; ret void }",
        NullIsValid => {
            "define i8 @f() «null_pointer_is_valid|» { %v = load i8, ptr null; ret i8 %v }"
        }
        Processor => r#"define void @f(<8 x i32> %x) «|"target-features"="+avx2"» { ret void }"#,
        FloatAbi => r#"define float @f(float %x) «|"use-soft-float"="true"» { ret float %x }"#,
        SpecialFunction => "define void @f() «|returns_twice» { ret void }",
        Convention => "define «|fastcc» void @f() { ret void }",
        Collector => r#"define void @f() «|gc "shadow-stack"» { ret void }"#,
        CodeBefore => "define void @f() «|prologue i8 144» { ret void }",

        Tail => {
            "define void @f() { %a = alloca i8; %r = «|tail» call ptr @pass(ptr %a, i64 1); ret void }"
        }
        MustTail => "define void @f() { «|musttail» call void @g(); ret void }",

        NoWrap => "define i8 @f(i8 %x) { %r = add «|nsw» i8 %x, 1; ret i8 %r }",
        ExactResult => "define i8 @f(i8 %x) { %r = lshr «|exact» i8 %x, 1; ret i8 %r }",
        Disjoint => "define i8 @f(i8 %x) { %r = or «|disjoint» i8 %x, 1; ret i8 %r }",
        NonNegative => "define i16 @f(i8 %x) { %r = zext «|nneg» i8 %x to i16; ret i16 %r }",
        SameSign => "define i1 @f(i8 %x) { %r = icmp «|samesign» ult i8 %x, 5; ret i1 %r }",
        InBounds => {
            "define ptr @f(ptr %p) { %r = getelementptr «|inbounds» i8, ptr %p, i64 9; ret ptr %r }"
        }
        InRange => {
            "@t = global [4 x i8] zeroinitializer; define i8 @f() { %q = getelementptr i8, ptr getelementptr «|inrange(0, 1)» (i8, ptr @t, i64 1), i64 2; %v = load i8, ptr %q; ret i8 %v }"
        }
        Finite => "define half @f(half %x) { %r = fneg «|nnan» half %x; ret half %r }",
        NoSignedZeros => "define half @f(half %x) { %r = fadd «|nsz» half %x, 0.0; ret half %r }",
        Rewrite => "define half @f(half %x) { %r = fdiv «|arcp» half %x, 3.0; ret half %r }",
        NotAtomic => {
            "define i8 @f(ptr %p) { %v = load «atomic|» i8, ptr %p «unordered|», align 1; ret i8 %v }"
        }

        ResultMetadata => "define i8 @f(ptr %p) { %v = load i8, ptr %p«|, !range !1»; ret i8 %v }",
        DefinedMetadata => {
            "define i8 @f(ptr %p) { %v = load i8, ptr %p«|, !noundef !0»; ret i8 %v }"
        }
        Callees => "define void @f(ptr %p) { call void %p()«|, !callees !2»; ret void }",
        Loop => "define void @f() { br label %spin; spin:; br label %spin«|, !llvm.loop !3»; }",
        Tbaa => {
            "define i32 @f(ptr %p) { store i32 1, ptr %p, !tbaa !7; %v = load i32, ptr %p«|, !tbaa !9»; ret i32 %v }"
        }
        AliasScopes => {
            "define i8 @f(ptr %p) { store i8 1, ptr %p, !alias.scope !12; %v = load i8, ptr %p«|, !noalias !12»; ret i8 %v }"
        }
        TbaaStruct => {
            "define void @f(ptr %p, ptr %q) { store i32 1, ptr %q, !tbaa !7; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false)«|, !tbaa.struct !13»; ret void }"
        }
        Invariant => {
            "define i8 @f(ptr %p) { %v = load i8, ptr %p«|, !invariant.load !0»; store i8 1, ptr %p; ret i8 %v }"
        }
        InvariantGroup => {
            "define i8 @f(ptr %p) { store i8 1, ptr %p«|, !invariant.group !0»; store i8 2, ptr %p; %v = load i8, ptr %p«|, !invariant.group !0»; ret i8 %v }"
        }
        AccessGroup => {
            "define i8 @f(ptr %p) { %v = load i8, ptr %p«|, !llvm.access.group !14»; ret i8 %v }"
        }
        PointerMetadata => {
            "define void @f(ptr %p, ptr %q) { store ptr %p, ptr %q«|, !captures !15»; ret void }"
        }
        FpMath => {
            "define float @f(float %x) { %r = fdiv float 1.0, %x«|, !fpmath !16»; ret float %r }"
        }
        SpecialMetadata => "define i8 @f(ptr %p) { %v = load i8, ptr %p«|, !mmra !0»; ret i8 %v }",

        Assumption => {
            r#"define void @f(ptr %p) { call void @llvm.assume(i1 true) «|[ "nonnull"(ptr %p) ]»; ret void }"#
        }
        RuntimeBundle => {
            r#"define void @f() { call void @g() «|[ "gc-transition"() ]»; ret void }"#
        }

        Contents => {
            "@v = «global|constant» i8 0; define void @f() { store i8 1, ptr @v; ret void }"
        }
        Linkage => "@v = «|weak» global i8 0; define ptr @f() { ret ptr @v }",
        Visibility => "@v = «|hidden» global i8 0; define ptr @f() { ret ptr @v }",
        Section => r#"@v = global i8 0«|, section "other"»; define ptr @f() { ret ptr @v }"#,
        ThreadLocal => "@v = «|thread_local» global i8 0; define ptr @f() { ret ptr @v }",
        AddressSpace => "@v = «|addrspace(1)» global i8 0; define void @f() { ret void }",
        GlobalAlign => "@v = external global i8«|, align 16»; define ptr @f() { ret ptr @v }",
        UnnamedAddr => "@v = «|unnamed_addr» constant i8 0; define ptr @f() { ret ptr @v }",

        ValueHint | Convergent | Builtin | FunctionHint | CodegenHint | NoTail | MetadataHint
        | AssumptionHint => return None,
    })
}

/// Fails with each row for which `holds` does not. That is given the module without the promise, and the one with it.
fn for_each_row(holds: impl Fn(Promise, &str, &str) -> bool) {
    let fails = |promise: &&Promise| {
        breaker(**promise).is_some_and(|text| {
            let [without, with] = versions(&format!("{PRELUDE}\n{}", text.replace("; ", "\n")));
            !holds(**promise, &without, &with)
        })
    };
    let failed: Vec<_> = Promise::ALL.iter().filter(fails).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

/// The same module, but not so much the same that it goes unchecked.
fn touched(module: &str) -> String {
    module.replacen("ret ", "%unused = add i8 1, 2\nret ", 1)
}

/// Whether the target is free to do without it.
fn may_be_dropped(promise: Promise) -> bool {
    let row = promise.row();
    // These two choose the arithmetic, and promise nothing about it.
    let is_mode = matches!(promise, Promise::Denormal | Promise::StrictFp);
    row.breach != Breach::Abi && row.enforcement != Enforcement::Unsupported && !is_mode
}

#[test]
fn each_row_that_can_be_broken_has_a_breaker() {
    for &promise in Promise::ALL {
        let is_unbreakable = promise.row().breach == Breach::Nothing;
        assert_eq!(breaker(promise).is_none(), is_unbreakable, "{promise:?}");
    }
}

#[test]
fn adding_a_broken_promise_is_not_correct() {
    for_each_row(|_, without, with| {
        let report = compare(without, with);
        report.verdict != Verdict::Correct && !has_internal_error(&report)
    });
}

#[test]
fn a_promise_on_one_access_does_not_vouch_for_another() {
    let report = check(
        "!0 = !{}
        define i8 @f(ptr %p) {
        store i8 1, ptr %p, !invariant.group !0
        store i8 2, ptr %p
        %v = load i8, ptr %p«|, !invariant.group !0»
        ret i8 %v
        }",
    );
    assert_ne!(report.verdict, Verdict::Correct);
}

#[test]
fn metadata_and_errno_count_wherever_they_stand() {
    for body in [
        "store ptr null, ptr @s, !captures !0\nstore ptr %p, ptr @s«|, !captures !0»",
        "%q = inttoptr i64 0 to ptr«|, !dereferenceable !1»",
        "«|%r = call nnan double @sqrt(double -1.0)»",
        "%a = call double «@sqrt(double %x)|@log(double 0.0)»\n%b = call double «@log(double 0.0)|@sqrt(double %x)»",
    ] {
        let report = check(&format!(
            "@s = global ptr null
            !0 = !{{!\"address\"}}
            !1 = !{{i64 8}}
            declare double @sqrt(double)
            declare double @log(double)
            define void @f(ptr %p, double noundef %x) {{\n{body}\nret void\n}}"
        ));
        assert_ne!(report.verdict, Verdict::Correct, "{body}");
    }
}

#[test]
fn keeping_a_promise_is_correct() {
    for_each_row(|promise, _, with| {
        let report = compare(with, &touched(with));
        match promise.enforcement() {
            // Most bundles are rewritten before the table applies.
            Enforcement::Unsupported if promise != Promise::RuntimeBundle => {
                report.functions[0].reason == Some(Reason::Unsupported)
                    && is_proved(&compare(with, with))
            }
            _ => is_proved(&report),
        }
    });
}

#[test]
fn dropping_a_promise_is_correct() {
    for_each_row(|promise, without, with| {
        !may_be_dropped(promise) || is_proved(&compare(with, without))
    });
}

#[test]
fn a_source_that_breaks_its_promise_is_no_grounds_for_incorrect() {
    for_each_row(|promise, without, with| {
        let is_excused = matches!(promise.row().breach, Breach::Undefined | Breach::Poison);
        let exploited = exploit(promise).map(|(old, new)| {
            assert!(with.contains(old), "{promise:?}");
            [with, without].map(|module| module.replace(old, &new.replace("; ", "\n")))
        });
        let is_blamed = |target: &str| compare(with, target).verdict == Verdict::Incorrect;
        // Without the promise the same change must be refused, or it would show nothing.
        let holds = exploited.is_none_or(|[keeping, dropping]| {
            !is_blamed(&keeping)
                && !is_blamed(&dropping)
                && compare(without, &dropping).verdict != Verdict::Correct
        });
        holds && !(is_excused && is_blamed(without))
    });
}

/// A change to the breaker that shows only on runs that break the promise, where there is a simple one.
fn exploit(promise: Promise) -> Option<(&'static str, &'static str)> {
    use Promise::*;
    Some(match promise {
        NoUndef => ("ret i8 0", "%zero = and i8 %x, 0; ret i8 %zero"),
        NonNull => (
            "ret ptr %p",
            "%c = icmp eq ptr %p, null; %r = select i1 %c, ptr poison, ptr %p; ret ptr %r",
        ),
        Align => ("ret ptr %p", "%r = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8); ret ptr %r"),
        Dereferenceable => ("ret void", "%v = load i8, ptr %p; ret void"),
        Range => ("ret i8 %x", "%r = and i8 %x, 1; ret i8 %r"),
        NoAlias => ("ret void", "store i8 1, ptr %p; ret void"),
        Captures => ("ret ptr %p", "ret ptr null"),
        Access | Memory | DeadOnReturn => ("store i8 1", "store i8 2"),
        NoFreeParameter | NoFree => ("call void @free(ptr %p)", ""),
        Returned => ("ret i8 0", "ret i8 %x"),
        Initializes | AliasScopes | Invariant => ("ret i8 %v", "ret i8 7"),
        InvariantGroup => ("ret i8 %v", "ret i8 1"),
        Tbaa => ("ret i32 %v", "ret i32 7"),
        NoReturn => ("ret void", "unreachable"),
        NoRecurse => ("call void @f()", "call void @g()"),
        MustProgress => ("spin:\nbr label %spin", "spin:; ret void"),
        NoWrap => ("ret i8 %r", "%s = call i8 @llvm.sadd.sat.i8(i8 %x, i8 1); ret i8 %s"),
        ExactResult => ("ret i8 %r", "%up = sub i8 %x, %r; ret i8 %up"),
        Disjoint => ("ret i8 %r", "%s = add i8 %x, 1; ret i8 %s"),
        NonNegative => ("ret i16 %r", "%s = sext i8 %x to i16; ret i16 %s"),
        SameSign => ("ret i1 %r", "%s = icmp slt i8 %x, 5; ret i1 %s"),
        ResultMetadata => ("ret i8 %v", "%r = and i8 %v, 1; ret i8 %r"),
        Callees => ("call void %p()", "call void @h()"),
        Assumption => {
            ("ret void", "%c = icmp ne ptr %p, null; call void @llvm.assume(i1 %c); ret void")
        }
        _ => return None,
    })
}
