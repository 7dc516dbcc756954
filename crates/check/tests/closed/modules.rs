//! Changes that only show between two modules.

use lockstep_check::Verdict;

use crate::{check, is_proved};

fn is_refused(text: &str) {
    let report = check(text);
    assert_ne!(report.verdict, Verdict::Correct, "{report:?}");
}

fn is_accepted(text: &str) {
    let report = check(text);
    assert!(is_proved(&report), "{report:?}");
}

/// For what LLVM's own passes do, where the model cannot prove it.
fn is_not_blamed(text: &str) {
    let report = check(text);
    assert_ne!(report.verdict, Verdict::Incorrect, "{report:?}");
}

#[test]
fn a_global_gains_an_absolute_address() {
    is_refused(
        "
        @x = external global i8«|, !absolute_symbol !0»
        !0 = !{i64 0, i64 256}
        define i64 @f() {
        %i = ptrtoint ptr @x to i64
        ret i64 %i
        }",
    );
}

#[test]
fn the_constant_behind_an_alias_changes() {
    is_refused(
        "
        @c = internal constant i32 «1|2»
        @a = alias i32, ptr @c
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_comdat_changes_its_kind() {
    is_refused(
        "
        $f = comdat «any|nodeduplicate»
        define linkonce_odr void @f() comdat {
        ret void
        }",
    );
}

#[test]
fn a_declared_constant_changes_its_size() {
    is_refused(
        "
        declare void @use(ptr)
        @a = external constant [«4|100» x i8]
        define void @f() {
        call void @use(ptr @a)
        ret void
        }",
    );
}

#[test]
fn a_declaration_claims_more_alignment() {
    is_refused(
        "
        @x = external global i8, align «1|16»
        define i64 @f() {
        %i = ptrtoint ptr @x to i64
        %m = and i64 %i, 15
        ret i64 %m
        }",
    );
}

#[test]
fn a_weak_definition_claims_more_alignment() {
    is_refused(
        "
        @x = weak global [16 x i8] zeroinitializer, align «1|16»
        define i128 @f() {
        %v = load i128, ptr @x, align «1|16»
        ret i128 %v
        }",
    );
}

#[test]
fn a_constant_that_others_reach_loses_alignment() {
    is_refused(
        "
        «@a|@b» = private unnamed_addr constant [16 x i8] zeroinitializer, align «16|1»
        @p = global ptr «@a|@b»
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_call_and_its_callee_disagree_on_the_abi() {
    is_refused(
        "
        define internal i32 @h(i32 %x) {
        ret i32 %x
        }
        define i32 @f(i32 %x) {
        %r = call i32 @h(i32 «|inreg »%x)
        ret i32 %r
        }",
    );
}

#[test]
fn a_nofree_callee_frees_through_another() {
    is_refused(
        "
        declare void @free(ptr)
        define internal void @k(ptr %p, i64 %x) {
        %c = icmp eq i64 %x, 81985529216486895
        br i1 %c, label %y, label %n
        y:
        call void @free(ptr %p)
        br label %n
        n:
        ret void
        }
        define internal void @h(ptr %p, i64 %x) «|nofree »{
        call void @k(ptr %p, i64 %x)
        ret void
        }
        define void @f(ptr %p, i64 %x) {
        %y = mul i64 %x, 7
        call void @h(ptr %p, i64 %y)
        ret void
        }",
    );
}

#[test]
fn endless_recursion_becomes_mustprogress() {
    is_refused(
        "
        define void @a()«| mustprogress» memory(none) {
        call void @a()
        ret void
        }",
    );
}

#[test]
fn the_platform_changes() {
    is_refused(
        r#"
        target triple = «"x86_64-linux-gnu"|"x86_64-pc-windows-msvc"»
        define i32 @f(i32 %x) {
        ret i32 %x
        }"#,
    );
}

#[test]
fn constants_whose_addresses_are_seen_become_mergeable() {
    is_refused(
        "
        declare void @use2(ptr, ptr)
        @a = internal «|unnamed_addr »constant i32 1
        @b = internal«| unnamed_addr» constant i32 1
        define void @f() {
        call void @use2(ptr @a, ptr @b)
        ret void
        }",
    );
}

#[test]
fn a_constant_is_split_in_two() {
    is_refused(
        r#"
        declare void @use(ptr, ptr)
        @a = private unnamed_addr constant [4 x i8] c"abcd"
        «|@b = private unnamed_addr constant [4 x i8] c"abcd"»
        define void @f() {
        call void @use(ptr @a, ptr getelementptr (i8, ptr «@a|@b», i64 4))
        ret void
        }"#,
    );
}

#[test]
fn a_function_gains_a_body() {
    is_refused(
        "
        «declare i32 @h()|define internal i32 @h() { ret i32 1 }»
        define ptr @f() { ret ptr @h }",
    );
}

#[test]
fn a_function_loses_its_body() {
    is_refused(
        "
        «define internal i32 @h() { ret i32 1 }|declare i32 @h()»
        define ptr @f() { ret ptr @h }",
    );
}

#[test]
fn code_is_added_that_runs_at_start_up() {
    is_refused(
        r#"
        @g = global i32 0
        «|@start = global ptr @h, section ".init_array"
        define internal void @h() {
        store i32 1, ptr @g
        ret void
        }»
        define i32 @f() {
        %v = load i32, ptr @g
        ret i32 %v
        }"#,
    );
}

#[test]
fn speculatable_functions_come_to_call_each_other() {
    is_refused(
        "
        define i32 @a() speculatable memory(none) nounwind willreturn {
        «|%x = call i32 @b()»
        ret i32 1
        }
        define i32 @b() speculatable memory(none) nounwind willreturn {
        «|%x = call i32 @a()»
        ret i32 1
        }",
    );
}

#[test]
fn alignment_is_taken_from_an_assumption() {
    is_accepted(
        r#"
        declare void @use(ptr)
        define void @f() {
        %a = alloca [16 x i8], align 1
        call void @use(ptr %a)
        call void @llvm.assume(i1 true) ["align"(ptr %a, i64 8)]
        store i64 1, ptr %a, align «1|8»
        call void @use(ptr %a)
        ret void
        }"#,
    );
}

#[test]
fn an_available_body_is_dropped() {
    is_accepted(
        "
        «define available_externally i32 @h() { ret i32 1 }|declare i32 @h()»
        define i32 @f() {
        %r = call i32 @h()
        ret i32 %r
        }",
    );
}

#[test]
fn an_unnamed_constant_merges_with_a_named_one() {
    is_accepted(
        "
        declare void @use(ptr, ptr)
        @a = internal «unnamed_addr|» constant i32 1
        «@b = internal constant i32 1|»
        define void @f() {
        call void @use(ptr @a, ptr «@b|@a»)
        ret void
        }",
    );
}

#[test]
fn constants_of_different_alignments_merge() {
    is_accepted(
        "
        declare void @use(ptr, ptr)
        «@a = internal unnamed_addr constant i32 1, align 4|»
        @b = internal unnamed_addr constant i32 1, align 16
        define void @f() {
        call void @use(ptr «@a|@b», ptr @b)
        ret void
        }",
    );
}

#[test]
fn attributes_are_inferred_from_a_callee_that_must_progress() {
    is_accepted(
        "
        declare void @k() mustprogress memory(none) nounwind
        define void @f() mustprogress «|nofree nosync nounwind willreturn memory(none)» {
        call void @k()
        ret void
        }",
    );
}

#[test]
fn no_argument_points_to_a_global_whose_address_never_leaves() {
    is_accepted(
        "
        @s = internal global i32 0
        define i32 @f(ptr %p) {
        store i32 5, ptr @s
        store i32 6, ptr %p
        «%v = load i32, ptr @s|»
        ret i32 «%v|5»
        }",
    );
}

#[test]
fn no_callee_writes_a_readonly_noalias_parameter() {
    is_accepted(
        "
        declare void @use(ptr)
        define i32 @f(ptr noalias readonly %p) {
        «%a = load i32, ptr %p|»
        call void @use(ptr %p)
        «%b = load i32, ptr %p
        %s = sub i32 %a, %b|»
        ret i32 «%s|0»
        }",
    );
}

#[test]
fn a_nocallback_callee_leaves_an_internal_global_alone() {
    is_not_blamed(
        "
        @s = internal global i32 0
        declare void @k() nocallback nosync
        define i32 @f() {
        store i32 5, ptr @s
        call void @k()
        «%v = load i32, ptr @s|»
        ret i32 «%v|5»
        }",
    );
}

#[test]
fn an_internal_global_shrinks_to_a_bit() {
    is_not_blamed(
        "
        @s = internal global «i32 0|i1 false»
        define void @f() {
        store «i32 5|i1 true», ptr @s
        ret void
        }
        define i32 @k() {
        «%v = load i32, ptr @s|%b = load i1, ptr @s
        %v = select i1 %b, i32 5, i32 0»
        ret i32 %v
        }",
    );
}

#[test]
fn what_the_linker_sees_of_a_symbol_changes() {
    for change in [
        "@c = private constant i8 «1|2», section \"table\"",
        "@p = global ptr @g\n«define linkonce_odr void @g() { ret void }|declare void @g()»",
        "declare «extern_weak|» void @g()",
        "@x = external global i8«|, !absolute_symbol !0»\n!0 = !{i64 0, i64 256}",
        "@c = «|local_unnamed_addr» constant i8 1\n@p = global ptr @c",
        "@v = global [4 x i32] zeroinitializer\n@p = global ptr getelementptr «|inrange(0, 4)» (i8, ptr @v, i64 4)",
        "target datalayout = \"«e|E»\"",
    ] {
        is_refused(&format!("{change}\ndefine void @f() {{ ret void }}"));
    }
}

#[test]
fn other_calls_may_print_the_same() {
    let head = "declare i32 @printf(ptr, ...)
        declare i32 @puts(ptr)
        declare i32 @putchar(i32)
        @s = constant [3 x i8] c\"%s\\00\"
        @a = constant [3 x i8] c\"ab\\00\"
        define void @f(ptr %p, i32 noundef %x)";
    for body in [
        "call i32 @puts(ptr «|noundef nonnull dereferenceable(1)» %p)",
        "call i32 (ptr, ...) @printf(«ptr @s, |»ptr @a)",
        "%m = and i32 %x, 255\ncall i32 @putchar(i32 «%m|%x»)",
    ] {
        is_not_blamed(&format!("{head} {{\n{body}\nret void\n}}"));
    }
}

#[test]
fn a_library_function_that_llvm_never_rewrites_hides_no_fault() {
    let report = check(
        "declare i32 @ferror(ptr)
        define i32 @f(ptr %p) {
        %e = call i32 @ferror(ptr %p)
        %r = add i32 %e, «1|2»
        ret i32 %r
        }",
    );
    assert_eq!(report.verdict, Verdict::Incorrect);
}

#[test]
fn a_type_changes_its_alignment() {
    is_refused(
        r#"
        target datalayout = "e-i64:«64|32»"
        declare void @use({ i8, i64 })
        define void @f() {
        call void @use({ i8, i64 } zeroinitializer)
        ret void
        }"#,
    );
}

#[test]
fn a_newer_llvm_adds_to_the_layout() {
    is_accepted(
        r#"
        target datalayout = "e-i64:64«|-i128:128»"
        define void @f() {
        ret void
        }"#,
    );
}

#[test]
fn a_declaration_becomes_hidden() {
    is_refused(
        "
        declare «|hidden »void @g()
        define void @f() {
        call void @g()
        ret void
        }",
    );
}

#[test]
fn an_alias_loses_its_address() {
    is_refused(
        "
        @x = global i8 0
        @a = «|unnamed_addr »alias i8, ptr @x
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_preemptable_function_is_folded() {
    is_refused(
        r#"
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"SemanticInterposition", i32 1}
        define i32 @h() {
        ret i32 0
        }
        define i32 @f() {
        %r = call i32 @h()
        ret i32 «%r|0»
        }"#,
    );
}

#[test]
fn a_member_of_a_section_is_over_aligned() {
    is_refused(
        r#"
        @x = global i32 0, section "table", align «4|16»
        define void @f() {
        ret void
        }"#,
    );
}

#[test]
fn a_member_of_a_section_is_taken_to_be_hidden() {
    is_refused(
        r#"
        @x = internal global i8 0, section "table"
        define i8 @f(ptr %p) {
        store i8 1, ptr @x
        store i8 2, ptr %p
        %v = load i8, ptr @x
        ret i8 «%v|1»
        }"#,
    );
}

#[test]
fn a_copy_that_the_linker_may_replace_gains_a_promise() {
    is_refused(
        "
        define linkonce_odr void @f() «|memory(none)» {
        ret void
        }",
    );
}

#[test]
fn a_comdat_loses_a_member() {
    is_refused(
        "
        $k = comdat any
        «define linkonce_odr void @h() comdat($k) {
        ret void
        }|»
        define weak_odr void @f() comdat($k) {
        ret void
        }",
    );
}

#[test]
fn a_callee_that_may_read_null_is_inlined() {
    is_refused(
        "
        define internal i8 @h(ptr %p) null_pointer_is_valid {
        %v = load i8, ptr %p
        ret i8 %v
        }
        define i8 @f(ptr %p) {
        %v = «call i8 @h(ptr %p)|load i8, ptr %p»
        ret i8 %v
        }",
    );
}

#[test]
fn a_function_writes_other_memory_of_the_target() {
    is_refused(
        "
        declare void @g() memory(target_mem0: write)
        define void @f() memory(target_mem«0|1»: write) {
        call void @g()
        ret void
        }",
    );
}

#[test]
fn a_private_variable_holds_only_what_its_module_stores() {
    is_not_blamed(
        "
        @x = internal global i8 0
        declare void @g()
        define «|range(i8 0, 2)» i8 @f() {
        store i8 1, ptr @x
        call void @g()
        %v = load i8, ptr @x
        ret i8 %v
        }",
    );
}

#[test]
fn a_byval_argument_is_inlined() {
    is_not_blamed(
        "
        declare void @g(ptr)
        «define internal void @h(ptr byval(i32) align 4 %p) {
        call void @g(ptr %p)
        ret void
        }|»
        define void @f(ptr %p) {
        «call void @h(ptr byval(i32) align 4 %p)|%copy = alloca i32, align 4
        %v = load i32, ptr %p, align 4
        store i32 %v, ptr %copy
        call void @g(ptr %copy)»
        ret void
        }",
    );
}

#[test]
fn a_loop_moves_to_a_callee_that_need_not_progress() {
    is_not_blamed(
        "
        «|define internal void @h(i1 noundef %c) {
        entry:
        br label %spin
        spin:
        br i1 %c, label %spin, label %done
        done:
        ret void
        }»
        define void @f(i1 noundef %c) «|mustprogress» {
        «entry:
        br label %spin
        spin:
        br i1 %c, label %spin, label %done
        done:|call void @h(i1 %c)»
        ret void
        }",
    );
}

#[test]
fn a_thumb_function_has_an_odd_address() {
    is_refused(
        r#"
        target datalayout = "e-p:32:32-Fi8"
        declare void @g() align 4
        define i1 @f() {
        %odd = ptrtoint ptr @g to i1
        ret i1 «%odd|false»
        }"#,
    );
}

#[test]
fn the_layout_aligns_function_pointers() {
    is_accepted(
        r#"
        target datalayout = "e-Fn32"
        declare void @g()
        define i2 @f() {
        %low = ptrtoint ptr @g to i2
        ret i2 «%low|0»
        }"#,
    );
}

#[test]
fn the_target_brings_its_own_allocator() {
    is_refused(
        "
        «declare ptr @malloc(i64)|define ptr @malloc(i64 %n) {
        ret ptr null
        }»
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_private_function_takes_vectors_in_other_registers() {
    is_refused(
        r#"
        define internal <8 x i32> @h(<8 x i32> %v) «|"target-features"="+avx2"» {
        ret <8 x i32> %v
        }
        define <8 x i32> @f(<8 x i32> %v) {
        %r = call <8 x i32> @h(<8 x i32> %v)
        ret <8 x i32> %r
        }"#,
    );
}

#[test]
fn a_promise_on_one_call_of_a_definition_vouches_for_the_next() {
    is_refused(
        "
        declare void @g(ptr)
        define internal void @h(ptr %p) {
        call void @g(ptr %p)
        ret void
        }
        define void @f(ptr noundef %p) {
        call void @h(ptr readonly %p)
        call void @h(ptr «|readonly» %p)
        ret void
        }",
    );
}

#[test]
fn a_promise_on_one_fill_vouches_for_a_shorter_one() {
    is_refused(
        "
        define void @f(ptr noundef %p) {
        call void @llvm.memset.p0.i64(ptr initializes((0, 8)) %p, i8 1, i64 8, i1 false)
        call void @llvm.memset.p0.i64(ptr «|initializes((0, 8))» %p, i8 0, i64 4, i1 false)
        ret void
        }",
    );
}

#[test]
fn a_recursion_vouches_for_its_own_argument() {
    is_refused(
        "
        declare void @g() nounwind willreturn
        define void @f(ptr «|noundef nonnull» %p) {
        call void @g()
        call void @f(ptr %p)
        ret void
        }",
    );
}

#[test]
fn two_locals_that_a_callee_keeps_come_to_share_an_address() {
    is_refused(
        "
        declare void @keep(ptr)
        define void @f() {
        %a = alloca i8
        %b = alloca i8
        call void @llvm.lifetime.start.p0(ptr %a)
        «call void @llvm.lifetime.start.p0(ptr %b)|»
        call void @keep(ptr %a)
        call void @llvm.lifetime.end.p0(ptr %a)
        «|call void @llvm.lifetime.start.p0(ptr %b)»
        call void @keep(ptr %b)
        ret void
        }",
    );
}

#[test]
fn a_strided_store_with_a_wide_alignment_is_deleted() {
    is_refused("
        define void @f(ptr %p) {
        «call void @llvm.experimental.vp.strided.store.v2i32.p0.i64(<2 x i32> zeroinitializer, ptr align 16 %p, i64 4, <2 x i1> splat (i1 true), i32 2)|»
        ret void
        }");
}

#[test]
fn a_copy_that_is_still_called_loses_its_body() {
    is_refused(
        "
        «define linkonce_odr void @g() { ret void }|declare void @g()»
        define void @f() {
        call void @g()
        ret void
        }",
    );
}

#[test]
fn a_function_that_is_called_through_a_pointer_gains_a_promise() {
    is_refused(
        "
        declare void @a() «|noreturn»
        declare void @b()
        define void @f(i1 noundef %c) {
        %p = select i1 %c, ptr @a, ptr @b
        call void %p()
        ret void
        }",
    );
}

#[test]
fn labels_swap_their_names_under_a_table() {
    is_refused(
        "
        @table = constant [2 x ptr] [ptr blockaddress(@f, %a), ptr blockaddress(@f, %b)]
        define i8 @f(ptr %to) {
        indirectbr ptr %to, [label «%a|%b», label «%b|%a»]
        «a|b»:
        ret i8 1
        «b|a»:
        ret i8 2
        }",
    );
}

#[test]
fn a_private_description_of_a_caught_type_changes() {
    is_refused(
        "
        declare i32 @personality(...)
        declare void @g()
        @type = private constant i8 «1|2»
        define i8 @f() personality ptr @personality {
        invoke void @g() to label %done unwind label %pad
        done:
        ret i8 0
        pad:
        %e = landingpad { ptr, i32 } catch ptr @type
        ret i8 1
        }",
    );
}

#[test]
fn a_function_that_only_cleans_up_gains_nounwind() {
    is_refused(
        "
        declare i32 @personality(...)
        declare void @g()
        define void @f() «|nounwind» personality ptr @personality {
        invoke void @g() to label %done unwind label %pad
        done:
        ret void
        pad:
        %e = landingpad { ptr, i32 } cleanup
        ret void
        }",
    );
}

#[test]
fn a_new_alias_takes_the_place_of_a_library_function() {
    is_refused(
        "
        «|@puts = alias void (), ptr @f»
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_declared_variable_in_an_initialiser_claims_more_alignment() {
    is_refused(
        "
        @x = external global i8, align «1|16»
        @p = global ptr @x
        define void @f() {
        ret void
        }",
    );
}

#[test]
fn a_renamed_caller_hides_a_changed_callee() {
    is_refused(
        "
        define internal i32 @step(i32 %x) {
        %r = add i32 %x, «1|2»
        ret i32 %r
        }
        define internal i32 @«f|g»(i32 %x) {
        %r = call i32 @step(i32 %x)
        ret i32 %r
        }
        @table = global ptr @«f|g»",
    );
}

#[test]
fn a_function_that_may_be_dropped_becomes_an_alias_of_another() {
    is_refused(
        "
        define i32 @h() {
        ret i32 2
        }
        «define linkonce_odr i32 @g() {
        ret i32 1
        }|@g = linkonce_odr alias i32(), ptr @h»",
    );
}

#[test]
fn a_constant_is_merged_in_one_function_only() {
    is_refused(
        "
        @a = internal constant i32 7
        @b = internal unnamed_addr constant i32 7
        define ptr @f() {
        «%v = load i32, ptr @b|»
        ret ptr «@a|@b»
        }
        define ptr @g() {
        ret ptr @a
        }",
    );
}

#[test]
fn two_named_constants_are_merged_by_way_of_a_third() {
    is_refused(
        "
        @a = constant i32 7
        @b = internal unnamed_addr constant i32 7
        @c = constant i32 7
        define i1 @f() {
        «%v = load i32, ptr @b|»
        %same = icmp eq ptr @a, «@c|@a»
        ret i1 %same
        }",
    );
}

#[test]
fn the_two_ends_of_a_constant_come_to_lie_in_two_copies() {
    is_refused(
        r#"
        @s = private unnamed_addr constant [4 x i8] c"abcd"
        «|@t = private unnamed_addr constant [4 x i8] c"abcd"»
        @begin = global ptr @s
        @end = global ptr getelementptr (i8, ptr «@s|@t», i64 4)
        define void @f() {
        ret void
        }"#,
    );
}

#[test]
fn merged_constants_lose_the_greater_alignment() {
    is_refused(
        "
        «@a = internal constant i32 7, align 64|»
        @b = internal unnamed_addr constant i32 7, align 1
        define ptr @f() {
        %v = load i8, ptr @b
        ret ptr «@a|@b»
        }",
    );
}

#[test]
fn a_constant_is_no_longer_initialised_from_outside() {
    is_refused(
        "
        @c = internal «externally_initialized |»constant i32 7
        define i32 @f() {
        %v = load i32, ptr @c
        ret i32 %v
        }",
    );
}

#[test]
fn a_new_member_of_a_comdat_is_used_from_outside() {
    is_refused(
        "
        $c = comdat any
        @c = linkonce_odr global i32 0, comdat
        «|@k = internal constant i32 1, comdat($c)»
        define i32 @f() {
        %v = «add i32 0, 1|load i32, ptr @k»
        ret i32 %v
        }",
    );
}

#[test]
fn an_endless_recursion_vouches_for_its_own_lack_of_effects() {
    is_refused(
        "
        declare void @print() willreturn nounwind
        define void @f() mustprogress nounwind noreturn«| memory(none)» {
        call void @print()
        call void @f()
        unreachable
        }",
    );
}

/// Whether a pair is proved in which `call` runs for one input only, which no search finds.
fn is_proved_with_a_rare(callee: &str, call: &str, result: &str) -> bool {
    is_proved(&check(&format!(
        "@c = constant i32 7
        {callee}
        define i32 @caller(i32 noundef %x, ptr noundef %p) {{
        %mixed = mul i32 %x, 1234567
        %rare = icmp eq i32 %mixed, 77123456
        br i1 %rare, label %once, label %done
        once:
        {call}
        ret i32 {result}
        done:
        ret i32 0
        }}"
    )))
}

#[test]
fn a_promise_that_the_callee_ignores_does_not_make_its_call_undefined() {
    let callee = "define void @f(ptr «|nonnull »%unused) { ret void }";
    assert!(!is_proved_with_a_rare(callee, "call void @f(ptr noundef null)", "«1|2»"));
}

#[test]
fn an_inlined_callee_reads_a_constant_through_a_readnone_parameter() {
    let callee = "define internal i32 @f(ptr «|readnone »%p) { %v = load i32, ptr %p ret i32 %v }";
    assert!(!is_proved_with_a_rare(callee, "%v = call i32 @f(ptr @c)", "%v"));
}

#[test]
fn an_inlined_callee_captures_by_a_volatile_memset() {
    let callee = "define internal void @f(ptr «|captures(none) »%p) {
        call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)
        ret void
        }";
    assert!(!is_proved_with_a_rare(callee, "call void @f(ptr %p)", "1"));
}

#[test]
fn the_range_of_an_absolute_symbol_narrows() {
    let with = |end: &str| {
        format!(
            "@x = external global i8, !absolute_symbol !0
            @table = global ptr @x
            !0 = !{{i64 0, i64 {end}}}
            define void @f() {{ ret void }}"
        )
    };
    is_refused(&with("«256|16»"));
    is_accepted(&with("256"));
}

#[test]
fn a_new_symbol_matters_without_being_named() {
    for added in [
        "define internal i128 @__udivti3(i128 %a, i128 %b) { ret i128 0 }",
        "define linkonce_odr void @memset() { ret void }",
        r#"define void @early() section ".init" { ret void }"#,
        "@elsewhere = available_externally constant i8 1",
    ] {
        is_refused(&format!("«|{added}»\ndefine void @f() {{ ret void }}"));
    }
    is_accepted("«|@table = private constant i8 1»\ndefine void @f() { ret void }");
}

#[test]
fn a_member_of_a_comdat_gains_a_user_outside_it() {
    is_refused(
        "
        $group = comdat any
        @one = internal constant i8 1, comdat($group)
        define linkonce_odr void @group() comdat { ret void }
        define i8 @f() {
        «%r = add i8 0, 1|%r = load i8, ptr @one»
        ret i8 %r
        }",
    );
}

#[test]
fn a_library_is_no_longer_asked_for() {
    is_refused(
        r#"
        «!llvm.dependent-libraries = !{!0}|»
        !0 = !{!"m"}
        define void @f() { ret void }"#,
    );
}

#[test]
fn a_table_that_is_chosen_loses_its_address_only_if_nothing_looks_at_that() {
    let module = |last: &str| {
        format!(
            "
            @even = internal «|unnamed_addr» constant i64 1
            @odd = internal constant i64 1
            define i64 @f(i1 %c) {{
            %p = select i1 %c, ptr @even, ptr @odd
            %r = {last}
            ret i64 %r
            }}"
        )
    };
    is_accepted(&module("load i64, ptr %p"));
    is_refused(&module("ptrtoint ptr %p to i64"));
}

#[test]
fn an_alignment_as_large_as_the_address_space_leaves_only_null() {
    is_refused(
        r#"target datalayout = "p:16:16"
        define ptr @f(ptr align «32768|65536» %p) { ret ptr %p }"#,
    );
}
