//! Accesses that meet only by way of a callee or of an overlap that a check lets through.

use crate::{check, is_proved};

#[test]
fn a_load_joins_a_scope_that_a_call_is_outside_of() {
    let report = check(
        "
        declare void @use(ptr)
        !0 = distinct !{!0}
        !1 = distinct !{!1, !0}
        !2 = !{!1}
        define i32 @f(ptr noundef %p) {
        call void @use(ptr %p), !noalias !2
        %v = load i32, ptr %p«|, !alias.scope !2»
        ret i32 %v
        }",
    );
    assert!(!is_proved(&report), "{report:?}");
}

#[test]
fn equal_pointers_from_callees_differ_in_what_they_are_based_on() {
    let report = check(
        "
        declare ptr @get(ptr)
        define void @f(ptr noalias noundef %p) {
        %first = call ptr @get(ptr %p)
        %second = call ptr @get(ptr %p)
        %past.first = getelementptr inbounds i32, ptr %first, i64 1
        %past.second = getelementptr inbounds i32, ptr %second, i64 1
        %a = load i32, ptr %past.first
        %b = load i32, ptr %past.second
        %same = icmp eq ptr %first, %second
        store i32 2, ptr %p
        br i1 %same, label %write, label %done
        write:
        store i32 1, ptr «%first|%second»
        br label %done
        done:
        ret void
        }",
    );
    assert!(!is_proved(&report), "{report:?}");
}

/// A loop that copies pairs of bytes, at once where the addresses are at least `gap` apart.
fn copies_pairs(gap: u32) -> bool {
    is_proved(&check(&format!(
        "define void @f(ptr noundef %to, ptr noundef %from, i64 noundef %n) {{
        entry:
        %end = ptrtoint ptr %to to i64
        %start = ptrtoint ptr %from to i64
        %distance = sub i64 %end, %start
        %near = icmp ult i64 %distance, {gap}
        br i1 %near, label %exit, label %loop
        loop:
        %i = phi i64 [ 0, %entry ], [ %next, %loop ]
        %p = getelementptr inbounds i8, ptr %from, i64 %i
        %q = getelementptr inbounds i8, ptr %to, i64 %i
        «%a = load i8, ptr %p
        store i8 %a, ptr %q
        %p1 = getelementptr inbounds i8, ptr %p, i64 1
        %q1 = getelementptr inbounds i8, ptr %q, i64 1
        %b = load i8, ptr %p1
        store i8 %b, ptr %q1|%both = load <2 x i8>, ptr %p, align 1
        store <2 x i8> %both, ptr %q, align 1»
        %next = add i64 %i, 2
        %done = icmp eq i64 %next, %n
        br i1 %done, label %exit, label %loop
        exit:
        ret void
        }}"
    )))
}

#[test]
fn an_overlap_check_must_cover_the_whole_vector() {
    assert!(copies_pairs(2));
    assert!(!copies_pairs(1));
}
