//! A callee that is run in place keeps its promises and its header.

use lockstep_check::Verdict;

use crate::{check, is_proved};

const DECLARED: &str = "
    declare i32 @personality(...)
    declare i32 @another(...)
    declare void @ext()
    declare void @use(i64)
";

/// `callees` are private, and so is a function with this `body`, so that only their caller answers for them.
fn is_refused(callees: &str, body: &str) {
    let report = check(&format!(
        "{DECLARED}{callees}
        define internal i32 @h(i1 noundef %c) {{
        {body}
        }}
        define i32 @f(i1 noundef %c) {{
        %r = call i32 @h(i1 %c)
        ret i32 %r
        }}"
    ));
    assert_ne!(report.verdict, Verdict::Correct, "{report:?}");
}

#[test]
fn the_same_call_breaks_noalias_on_other_memory() {
    is_refused(
        "define internal i32 @g(ptr noalias %p, ptr %other) {
        %q = load ptr, ptr %other
        store i32 1, ptr %p
        %v = load i32, ptr %q
        ret i32 %v
        }",
        "%a = alloca i32
        %b = alloca i32
        %s = alloca ptr
        store i32 1, ptr %b
        store ptr «%b|%a», ptr %s
        %r = call i32 @g(ptr %a, ptr %s)
        ret i32 %r",
    );
}

#[test]
fn what_is_dead_on_return_is_read() {
    is_refused(
        "define internal void @g(ptr dead_on_return %p) {
        store i32 1, ptr %p
        ret void
        }",
        "%a = alloca i32
        call void @g(ptr %a)
        %v = «add i32 0, 1|load i32, ptr %a»
        ret i32 %v",
    );
}

#[test]
fn a_load_after_a_lifetime_stays_defined_beside_a_call_that_may_unwind() {
    is_refused(
        "define internal void @g() {
        call void @ext()
        ret void
        }",
        "%a = alloca i32
        call void @llvm.lifetime.start.p0(ptr %a)
        call void @llvm.lifetime.end.p0(ptr %a)
        call void @g()
        %v = load i32, ptr %a
        ret i32 «1|2»",
    );
}

#[test]
fn a_callee_changes_its_header() {
    for header in ["«|\"use-soft-float\"=\"true\"»", "«|gc \"shadow-stack\"»"] {
        let callee = format!("define internal i32 @g() {header} {{\nret i32 2\n}}");
        is_refused(&callee, "%r = call i32 @g()\nret i32 %r");
    }
}

#[test]
fn a_callee_changes_its_personality() {
    is_refused(
        "define internal i32 @g() personality ptr «@personality|@another» {
        invoke void @ext() to label %done unwind label %pad
        done:
        ret i32 0
        pad:
        %e = landingpad { ptr, i32 } catch ptr null
        ret i32 1
        }",
        "%r = call i32 @g()\nret i32 %r",
    );
}

#[test]
fn the_flags_of_a_call_bind_its_arguments() {
    is_refused(
        "define internal float @g(float %x) {\nret float 1.0\n}",
        "%r = call «|nnan» float @g(float 0x7FF8000000000000)
        %bits = bitcast float %r to i32
        ret i32 %bits",
    );
}

#[test]
fn the_scopes_of_a_call_bind_what_it_reads() {
    is_refused(
        "!0 = distinct !{!0}
        !1 = distinct !{!1, !0}
        !2 = !{!1}
        define internal i32 @g(ptr %p) {
        %v = load i32, ptr %p
        ret i32 %v
        }",
        "%a = alloca i32
        store i32 7, ptr %a«|, !alias.scope !2»
        %r = call i32 @g(ptr %a)«|, !noalias !2»
        ret i32 %r",
    );
}

#[test]
fn exceptions_of_two_frames_meet_at_one_pad() {
    let report = check(&format!(
        "{DECLARED}
        define internal void @inner(i1 %c) {{
        %wide = zext i1 %c to i64
        call void @ext()
        call void @use(i64 %wide)
        ret void
        }}
        define internal void @outer(i1 %c) {{
        %same = xor i1 %c, false
        call void @ext()
        call void @inner(i1 %same)
        ret void
        }}
        define void @f(i1 noundef %c) personality ptr @personality {{
        «invoke void @outer(i1 %c)|invoke void @ext() to label %next unwind label %pad
        next:
        invoke void @inner(i1 %c)» to label %done unwind label %pad
        done:
        ret void
        pad:
        %e = landingpad {{ ptr, i32 }} cleanup
        resume {{ ptr, i32 }} %e
        }}"
    ));
    assert!(is_proved(&report), "{report:?}");
}

#[test]
fn a_flag_in_memory_makes_only_the_targets_call_break_its_promise() {
    is_refused(
        "define internal void @g(ptr %flag) nosync {
        %set = load i1, ptr %flag
        br i1 %set, label %call, label %done
        call:
        call void @pure()
        br label %done
        done:
        ret void
        }
        declare void @pure() memory(none) willreturn nounwind convergent",
        "%flag = alloca i1
        store i1 «false|%c», ptr %flag
        call void @g(ptr %flag)
        ret i32 0",
    );
}

#[test]
fn an_outer_catch_counts_though_a_cleanup_ends_the_exception() {
    let report = check(&format!(
        "{DECLARED}
        define internal void @g() personality ptr @personality {{
        invoke void @ext() to label %done unwind label %pad
        pad:
        %e = landingpad {{ ptr, i32 }} cleanup
        br label %done
        done:
        ret void
        }}
        define void @f() personality ptr @personality {{
        invoke void «@g|@ext»() to label %done unwind label %pad
        pad:
        %e = landingpad {{ ptr, i32 }} «catch ptr null|cleanup»
        br label %done
        done:
        ret void
        }}"
    ));
    assert_ne!(report.verdict, Verdict::Correct, "{report:?}");
}

#[test]
fn a_tail_call_may_write_what_is_not_on_the_stack() {
    let report = check(
        "define internal void @set(ptr %p) {
        store i8 1, ptr %p
        ret void
        }
        define void @f(ptr %p) {
        «store i8 1, ptr %p|tail call void @set(ptr %p)»
        ret void
        }",
    );
    assert!(is_proved(&report), "{report:?}");
}
