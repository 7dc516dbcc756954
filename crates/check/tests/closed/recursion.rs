//! What one call of a function does not hand on to the next, when tail recursion is read as a loop.

use crate::{check, is_proved};

/// Counts `%n` down. `found` runs in a call that no short run reaches, and gives `%r`. `step` runs in all before it.
fn is_correct(entry: &str, phis: &str, found: &str, step: &str) -> bool {
    let text = format!(
        "!0 = distinct !{{!0}}; !1 = distinct !{{!1, !0}}; !2 = !{{!1}}
        define i64 @f(ptr noundef %p, i64 noundef «%n|%start») {{
        entry:; {entry}; «|br label %head; head:; %n = phi i64 [ %start, %entry ], [ %less, %step ]»; {phis}
        %hash = mul i64 %n, 6364136223846793005; %late = icmp eq i64 %hash, 1442695040888963407
        br i1 %late, label %found, label %step
        found:; {found}; ret i64 %r
        step:; {step}; %less = add i64 %n, -1
        «%rest = call i64 @f(ptr %p, i64 %less); ret i64 %rest|br label %head»
        }}"
    );
    is_proved(&check(&text.replace("; ", "\n")))
}

#[test]
fn the_plain_loop_is_proved() {
    assert!(is_correct("", "", "%r = load i64, ptr %p", "store i64 %n, ptr %p"));
}

#[test]
fn alias_scopes_are_not_shared() {
    let phis = "«|%is_first = phi i1 [ true, %entry ], [ false, %step ]»";
    let found =
        "«%r|%v» = load i64, ptr %p«, !noalias !2|; %r = select i1 %is_first, i64 %v, i64 42»";
    assert!(!is_correct("", phis, found, "store i64 %n, ptr %p«, !alias.scope !2|»"));
}

#[test]
fn an_unset_variable_is_not_poison() {
    let phis = "«|%r = phi i64 [ 0, %entry ], [ poison, %step ]»";
    let found = "«%r = load i64, ptr %local|»";
    assert!(!is_correct("«%local = alloca i64|»", phis, found, "«store i64 poison, ptr %local|»"));
}

#[test]
fn a_variable_that_has_ended_is_alive_in_the_next_call() {
    let phis = "«|%is_first = phi i1 [ true, %entry ], [ false, %step ]»";
    let found = "«store i64 0, ptr %local; %r = load i64, ptr %local|%r = select i1 %is_first, i64 0, i64 1»";
    let step = "«call void @llvm.lifetime.end.p0(ptr %local)|»";
    assert!(!is_correct("«%local = alloca i64|»", phis, found, step));
}
