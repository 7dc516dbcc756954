//! In the shadow the source copies the target's choices, but none that is made later.

use crate::{check, is_proved};

/// A loop in which `body` runs, in a pair that is large enough for the shadow.
fn large_loop(before: &str, body: &str) -> String {
    let padding: String = (0..45).map(|it| format!("%pad{it} = add i64 %n, {it}\n")).collect();
    format!(
        "declare void @use(i64)
        declare i64 @pure(i64) memory(none) nounwind willreturn
        define void @f(i64 noundef %n) {{
        entry:
        «{padding}|»
        {before}
        br label %loop
        loop:
        %i = phi i64 [ 0, %entry ], [ %next, %loop ]
        {body}
        %late = icmp ugt i64 %i, 100000
        %v = select i1 %late, i64 %x, i64 0
        call void @use(i64 %v)
        %next = add i64 %i, 1
        %done = icmp eq i64 %i, %n
        br i1 %done, label %exit, label %loop
        exit:
        ret void
        }}"
    )
}

#[test]
fn a_call_before_a_loop_does_not_copy_one_inside_it() {
    let text = large_loop("«%x = call i64 @pure(i64 poison)|»", "«|%x = call i64 @pure(i64 %i)»");
    assert!(!is_proved(&check(&text)));
}

#[test]
fn an_address_before_a_loop_does_not_copy_one_inside_it() {
    let body = "«|%a = alloca i64»
        call void @llvm.lifetime.start.p0(ptr %a)
        %x = ptrtoint ptr %a to i64
        call void @llvm.lifetime.end.p0(ptr %a)";
    assert!(!is_proved(&check(&large_loop("«%a = alloca i64|»", body))));
}

#[test]
fn a_callee_need_not_write_what_initializes_names() {
    let padding: String = (0..70).map(|it| format!("%pad{it} = add i64 %n, {it}\n")).collect();
    let text = format!(
        "declare void @other()
        define i32 @f(ptr noundef «|initializes((0, 4))» %p, i64 noundef %n) {{
        {padding}
        call void @other()
        %v = load i32, ptr %p
        store i32 0, ptr %p
        ret i32 %v
        }}"
    );
    assert!(!is_proved(&check(&text)));
}

#[test]
fn a_tag_on_one_path_does_not_vouch_for_a_store_on_all() {
    let padding: String = (0..45).map(|it| format!("%pad{it} = add i32 %x, {it}\n")).collect();
    let text = format!(
        "!0 = !{{!\"root\"}}
        !1 = !{{!\"int\", !0, i64 0}}
        !2 = !{{!\"float\", !0, i64 0}}
        !3 = !{{!1, !1, i64 0}}
        !4 = !{{!2, !2, i64 0}}
        define float @f(i32 noundef %x, ptr noundef %p) {{
        «{padding}|%old = load float, ptr %p
        store i32 5, ptr %p, !tbaa !3»
        %usual = icmp ne i32 %x, 305419897
        br i1 %usual, label %tagged, label %plain
        tagged:
        «store i32 5, ptr %p, !tbaa !3|»
        br label %joined
        plain:
        «store i32 5, ptr %p|»
        br label %joined
        joined:
        %again = load i32, ptr %p, !tbaa !3
        br i1 %usual, label %done, label %punned
        punned:
        «%old = load float, ptr %p, !tbaa !4|»
        ret float %old
        done:
        ret float 0.0
        }}"
    );
    assert!(!is_proved(&check(&text)));
}

#[test]
fn a_pointer_whose_offset_seldom_differs_is_not_taken_over() {
    let body = "%is_late = icmp eq i64 %i, 987654321
        %step = zext i1 %is_late to i64
        %at = getelementptr i8, ptr %p, i64 «0|%step»
        store i8 1, ptr %at
        %x = add i64 %i, 0";
    let before = "%p = call ptr @somewhere()";
    assert!(!is_proved(&check(&format!("declare ptr @somewhere()\n{}", large_loop(before, body)))));
}

#[test]
fn a_pointer_that_seldom_differs_is_not_shared() {
    let padding: String = (0..45).map(|it| format!("%pad{it} = add i64 %n, {it}\n")).collect();
    assert!(!is_proved(&check(&format!(
        "define ptr @f(ptr noundef %p, i64 noundef %n) {{
        {padding}
        %square = mul i64 %n, %n
        %rare = icmp eq i64 %square, 15241578750190521
        %step = select i1 %rare, i64 «1|2», i64 %n
        %q = getelementptr i8, ptr %p, i64 %step
        ret ptr %q
        }}"
    ))));
}
