//! Pairs that are wrong unless an assumption holds. A proof of one must list it.

use lockstep_model::Caveat;

use crate::{check, is_proved};

fn needs(caveat: Caveat, text: &str) {
    let report = check(text);
    let mut listed = report.functions.iter().flat_map(|it| &it.assumptions);
    let is_it = |text: &String| match caveat.wording().split_once("{}") {
        Some((start, end)) => text.starts_with(start) && text.ends_with(end),
        None => text == caveat.wording(),
    };
    assert!(!is_proved(&report) || listed.any(is_it), "{report:?}");
}

#[test]
fn an_atomic_store_is_torn() {
    needs(Caveat::NoRace, "
        define void @f(ptr %p) {
        «store atomic i64 -1, ptr %p unordered, align 8|store atomic i32 -1, ptr %p unordered, align 8
        %q = getelementptr i8, ptr %p, i64 4
        store atomic i32 -1, ptr %q unordered, align 4»
        ret void
        }");
}

#[test]
fn a_store_is_added() {
    needs(
        Caveat::AddedStore,
        "
        @g = global i8 0
        define void @f() {
        «|%old = load i8, ptr @g
        store i8 %old, ptr @g»
        ret void
        }",
    );
}

#[test]
fn malloc_is_taken_to_align_to_16_on_a_32_bit_target() {
    needs(
        Caveat::HeapAlignment,
        r#"
        target datalayout = "e-p:32:32"
        target triple = "armv7-linux-gnueabihf"
        declare ptr @malloc(i32)
        define ptr @f() {
        %a = call «|align 16 »ptr @malloc(i32 64)
        ret ptr %a
        }"#,
    );
}

#[test]
fn a_callee_returns_undef() {
    needs(
        Caveat::CalleesAgree,
        "
        define i32 @h() {
        ret i32 undef
        }
        define i32 @f() {
        %r = call i32 @h()
        %s = «mul|add» i32 %r, «2|%r»
        ret i32 %s
        }",
    );
}

#[test]
fn an_offset_from_an_integer_becomes_inbounds() {
    needs(
        Caveat::InBoundsOfInteger,
        "
        define ptr @f(ptr %q, i64 %n) {
        %z = ptrtoint ptr %q to i64
        %p = inttoptr i64 %z to ptr
        %r = getelementptr «nusw|inbounds» i8, ptr %p, i64 %n
        ret ptr %r
        }",
    );
}

#[test]
fn a_loop_reads_undef_from_memory() {
    needs(
        Caveat::UndefAcrossIterations,
        "
        @g = global i64 0
        @h = global i64 0
        define void @f(i64 noundef %n, i64 %u) {
        entry:
        store i64 %u, ptr @g
        br label %loop
        loop:
        %i = phi i64 [0, %entry], [%i1, %latch]
        %rare = icmp eq i64 %i, 100000
        %x = load i64, ptr @g
        %y = «mul|add» i64 %x, «2|%x»
        %z = select i1 %rare, i64 %y, i64 0
        store i64 %z, ptr @h
        %done = icmp eq i64 %i, %n
        br i1 %done, label %exit, label %next
        next:
        br label %latch
        latch:
        %i1 = add i64 %i, 1
        br label %loop
        exit:
        ret void
        }",
    );
}

#[test]
fn a_loop_copies_uninitialised_bytes_to_a_global() {
    needs(
        Caveat::UndefAcrossIterations,
        "
        @g = global i64 0
        @h = global i64 0
        define void @f(i64 noundef %n) {
        entry:
        %a = alloca [8 x i8]
        store i64 0, ptr @g
        br label %loop
        loop:
        %i = phi i64 [0, %entry], [%i1, %latch]
        %rare = icmp eq i64 %i, 100000
        %x = load i64, ptr @g
        %y = «mul|add» i64 %x, «2|%x»
        store i64 %y, ptr @h
        %done = icmp eq i64 %i, %n
        br i1 %done, label %exit, label %next
        next:
        br i1 %rare, label %then, label %join
        then:
        call void @llvm.memcpy.p0.p0.i64(ptr @g, ptr %a, i64 8, i1 false)
        br label %join
        join:
        br label %latch
        latch:
        %i1 = add i64 %i, 1
        br label %loop
        exit:
        ret void
        }",
    );
}

#[test]
fn two_failures_of_the_maths_library_change_places() {
    needs(
        Caveat::ErrnoUnseen,
        "
        declare float @logf(float)
        define void @f(float noundef %x, float noundef %y) {
        %a = call float @logf(float «%x|%y»)
        %b = call float @logf(float «%y|%x»)
        ret void
        }",
    );
}

#[test]
fn an_atomic_load_gives_undef() {
    needs(
        Caveat::OpaqueResult,
        "
        define i8 @f() {
        %p = alloca i8
        %r = load atomic i8, ptr %p acquire, align 1
        %s = «mul|add» i8 %r, «2|%r»
        ret i8 %s
        }",
    );
}

#[test]
fn a_callee_frees_what_another_allocated() {
    needs(
        Caveat::FreshMemory,
        "
        declare ptr @get()
        declare void @take(ptr)
        define void @f() nofree {
        %p = call ptr @get()
        «%v = load i8, ptr %p|»
        call void @take(ptr %p)
        «|%v = load i8, ptr %p»
        ret void
        }",
    );
}

#[test]
fn realloc_stays_in_place() {
    needs(
        Caveat::FreshAddress,
        "
        declare ptr @realloc(ptr, i64)
        define i1 @f(ptr %p) {
        store i8 0, ptr %p
        %q = call ptr @realloc(ptr %p, i64 16)
        %same = icmp eq ptr %p, %q
        ret i1 «%same|false»
        }",
    );
}

#[test]
fn two_weak_symbols_are_one() {
    needs(
        Caveat::OwnAddress,
        "
        @a = weak global i8 0
        @b = weak global i8 0
        define i1 @f() {
        %same = icmp eq ptr @a, @b
        ret i1 «%same|false»
        }",
    );
}

#[test]
fn a_common_array_is_larger() {
    needs(
        Caveat::DeclaredSize,
        "
        @a = common global [1 x i8] zeroinitializer
        define i8 @f(i64 %i) {
        %p = getelementptr i8, ptr @a, i64 «%i|0»
        %v = load i8, ptr %p
        ret i8 %v
        }",
    );
}

#[test]
fn another_pointer_writes_the_dead_object() {
    needs(
        Caveat::DeadObject,
        "
        define void @f(ptr dead_on_return %p, ptr %q) {
        %same = icmp eq ptr %p, %q
        %v = load i8, ptr %p
        %w = zext i1 %same to i8
        store i8 «%w|0», ptr %q
        ret void
        }",
    );
}

#[test]
fn another_copy_uses_an_argument() {
    needs(
        Caveat::SameCopy,
        "
        define linkonce_odr void @h(ptr %p) {
        ret void
        }
        define void @f(ptr %p) {
        call void @h(ptr «%p|null»)
        ret void
        }",
    );
}

#[test]
fn an_integer_comes_from_another_parameter() {
    needs(
        Caveat::KeptBasis,
        "
        define void @f(ptr noalias %p, ptr %q) {
        %same = icmp eq ptr %p, %q
        call void @llvm.assume(i1 %same)
        %own = ptrtoint ptr %p to i64
        %other = ptrtoint ptr %q to i64
        %r = inttoptr i64 «%own|%other» to ptr
        store i8 1, ptr %p
        store i8 2, ptr %r
        ret void
        }",
    );
}

#[test]
fn a_poison_pointer_becomes_one_that_must_not_be_written() {
    needs(
        Caveat::BorrowedPointer,
        "
        declare void @use(ptr)
        define void @f(ptr noundef readonly %p) {
        call void @use(ptr «poison|%p»)
        ret void
        }",
    );
}

#[test]
fn an_equal_constant_is_returned() {
    needs(
        Caveat::MergedConstant,
        "
        @a = private unnamed_addr constant i32 7
        @b = private unnamed_addr constant i32 7
        define ptr @f() {
        ret ptr «@a|@b»
        }",
    );
}

#[test]
fn a_comparison_of_undef_bytes_is_promised_to_be_defined() {
    needs(
        Caveat::ReadUndef,
        "
        @bytes = constant [2 x i8] [i8 1, i8 undef]
        declare i32 @memcmp(ptr, ptr, i64)
        define i32 @f(ptr noundef %p) {
        %r = call «|noundef »i32 @memcmp(ptr @bytes, ptr %p, i64 2)
        ret i32 %r
        }",
    );
}

#[test]
fn a_pointer_is_no_longer_laundered() {
    needs(
        Caveat::Laundered,
        "
        define ptr @f(ptr %p) {
        «%q = call ptr @llvm.launder.invariant.group.p0(ptr %p)|»
        ret ptr «%q|%p»
        }",
    );
}

#[test]
fn a_power_becomes_a_root() {
    needs(
        Caveat::MathIdentity,
        "
        define double @f(double noundef %x) {
        %r = call ninf nsz double «@llvm.pow.f64(double %x, double 0.5)|@llvm.sqrt.f64(double %x)»
        ret double %r
        }",
    );
}

#[test]
fn a_load_may_meet_a_store_of_an_odd_size() {
    needs(
        Caveat::OddSizePoison,
        "
        define i8 @f(ptr noundef %p, ptr noundef %q) {
        store i20 5, ptr %p
        %v = load i8, ptr %q
        %same = icmp eq ptr %p, %q
        %r = select i1 %same, i8 «%v|77», i8 %v
        ret i8 %r
        }",
    );
}

#[test]
fn a_nan_has_a_payload_that_only_its_target_allows() {
    needs(
        Caveat::CommonPayloads,
        r#"
        target triple = "sparc-unknown-linux"
        define i1 @f() {
        «ret i1 false|%nan = fdiv float 0.0, 0.0
        %bits = bitcast float %nan to i32
        %has_all_bits = icmp eq i32 %bits, 2147483647
        ret i1 %has_all_bits»
        }"#,
    );
}

#[test]
fn a_callee_writes_a_local_that_a_volatile_access_has_shown() {
    needs(
        Caveat::UnseenVolatile,
        "
        declare void @g()
        define i8 @f() {
        %a = alloca i8
        store volatile i8 0, ptr %a
        store i8 1, ptr %a
        call void @g()
        «%v = load i8, ptr %a
        ret i8 %v|ret i8 1»
        }",
    );
}

#[test]
fn a_pointer_is_handed_out_unlaundered() {
    needs(
        Caveat::Laundered,
        "
        define ptr @f(ptr %p) {
        %q = call ptr @llvm.launder.invariant.group.p0(ptr %p)
        store i8 0, ptr %q
        ret ptr «%q|%p»
        }",
    );
}

#[test]
fn a_callee_of_a_mustprogress_function_never_returns() {
    needs(
        Caveat::ReadOnlyProgress,
        "
        declare void @g() memory(none) nounwind
        define void @f() mustprogress memory(none) {
        «call void @g()|»
        ret void
        }",
    );
}

#[test]
fn a_loop_is_newly_called_parallel() {
    let report = check(
        r#"
        define void @f(ptr %p) {
        entry:
        br label %loop
        loop:
        %old = load i8, ptr %p, !llvm.access.group !0
        %new = add i8 %old, 1
        store i8 %new, ptr %p, !llvm.access.group !0
        %ends = icmp eq i8 %new, 0
        br i1 %ends, label %end, label %loop«|, !llvm.loop !1»
        end:
        ret void
        }
        !0 = distinct !{}
        !1 = distinct !{!1, !2}
        !2 = !{!"llvm.loop.parallel_accesses", !0}"#,
    );
    assert!(!is_proved(&report), "{report:?}");
}

#[test]
fn an_approximate_result_gains_a_use() {
    needs(
        Caveat::SameUses,
        "
        define float @f(ptr %p) {
        %a = fdiv float 1.0, 4.0, !fpmath !0
        store float %a, ptr %p
        ret float «0.25|%a»
        }
        !0 = !{float 2.5}",
    );
}

#[test]
fn invariant_memory_changes_for_a_while() {
    needs(
        Caveat::KeptPromise,
        "
        define void @f(ptr %p) {
        %v = load i8, ptr %p, !invariant.load !{}
        «|store i8 1, ptr %p»
        store i8 %v, ptr %p
        ret void
        }",
    );
}

#[test]
fn a_callee_reads_write_only_memory_that_only_the_source_has_written() {
    needs(
        Caveat::KeptPromise,
        "
        declare i8 @read(ptr) memory(argmem: read)
        define i8 @f(ptr writeonly %p, ptr %q) {
        %same = icmp eq ptr %p, %q
        call void @llvm.assume(i1 %same)
        %v = load i8, ptr %q
        «store i8 %v, ptr %p|»
        %r = call i8 @read(ptr %p)
        ret i8 %r
        }",
    );
}
