//! Faults that no short run shows, so that only the induction stands in their way.

use crate::{check, is_proved};

/// `body` may use `%late`, which holds in one iteration only. It ends in the block `%latch`.
fn is_correct(first: &str, entry: &str, phis: &str, body: &str, exit: &str) -> bool {
    let text = format!(
        "@K = global i32 0
        @H = global i32 0
        @P = global ptr null
        declare void @unknown()
        declare void @keep(ptr)
        declare ptr @_Znwm(i64)
        declare void @_ZdlPv(ptr)
        !0 = distinct !{{!0}}
        !1 = distinct !{{!1, !0}}
        !2 = !{{!1}}
        define void @f(ptr noundef {first} %p, ptr noundef %q, i64 noundef %n) {{
        entry:; {entry}; br label %head
        head:; %i = phi i64 [ 0, %entry ], [ %next, %latch ]; {phis}
        %more = icmp ult i64 %i, %n; br i1 %more, label %body, label %exit
        body:; %late = icmp eq i64 %i, 100000; {body}
        %next = add i64 %i, 1; br label %head
        exit:; {exit}; ret void
        }}"
    );
    is_proved(&check(&text.replace("; ", "\n")))
}

fn when_late(statement: &str) -> String {
    format!("br i1 %late, label %once, label %latch; once:; {statement}; br label %latch; latch:")
}

#[test]
fn a_harmless_change_is_proved() {
    assert!(is_correct("", "", "", &when_late("store i32 7, ptr %p«; store i32 7, ptr %p|»"), ""));
}

#[test]
fn a_variable_that_is_undef_does_not_stand_for_a_store() {
    let phis = "«|%v = phi i32 [ undef, %entry ], [ %v, %latch ]»";
    assert!(!is_correct("", "", phis, &when_late("«store i32 7, ptr %p|»"), ""));
}

#[test]
fn a_load_does_not_miss_a_byte_whose_store_was_sunk() {
    let byte = "ptr getelementptr (i8, ptr @K, i64 1)";
    let entry = format!("«|%v0 = load i32, ptr @K; %w0 = load i8, {byte}»");
    let phis = "«|%v = phi i32 [ %v0, %entry ], [ %v1, %latch ]; %w = phi i8 [ %w0, %entry ], [ %w1, %latch ]»";
    let body = format!(
        "«%v = load i32, ptr @K; %again = load i32, ptr @K|»; store i32 %v, ptr @H; {}
        «|%w1 = select i1 %late, i8 9, i8 %w; %v1 = load i32, ptr @K»",
        when_late(&format!("«store i8 9, {byte}|»"))
    );
    assert!(!is_correct("", &entry, phis, &body, &format!("«|store i8 %w, {byte}»")));
}

#[test]
fn a_loop_does_not_write_what_initializes_names() {
    let entry = "%same = icmp eq ptr %p, %q; call void @llvm.assume(i1 %same); %a = load i32, ptr %p; %b = load i32, ptr %q";
    let body = when_late("%v = load i32, ptr «%q|%p»; store i32 %v, ptr @H");
    assert!(!is_correct("initializes((0, 4))", entry, "", &body, "store i32 0, ptr %p"));
}

const RENEW: &str = "call void @llvm.experimental.noalias.scope.decl(metadata !2)";
const IN_SCOPE: &str = "store i32 1, ptr %p, !alias.scope !2";
const OUT_OF_SCOPE: &str = "store i32 2, ptr %q, !noalias !2";

#[test]
fn a_scope_still_starts_afresh_after_the_loop() {
    let body = when_late(&format!("{RENEW}; {IN_SCOPE}"));
    assert!(!is_correct("", "", "", &body, &format!("«{RENEW}|»; {OUT_OF_SCOPE}")));
}

#[test]
fn a_scope_does_not_start_earlier() {
    let body = when_late(&format!("«|{RENEW}»; {IN_SCOPE}; «{RENEW}|»"));
    assert!(!is_correct("", "", "", &body, OUT_OF_SCOPE));
}

#[test]
fn a_loop_that_sets_errno_is_not_deleted() {
    let text = "declare double @sqrt(double); declare void @g()
        define void @f() {; entry:; «br label %head
        head:; %i = phi i32 [ 0, %entry ], [ %next, %head ]; %late = icmp eq i32 %i, 100000
        %x = select i1 %late, double -1.0, double 1.0; %root = call double @sqrt(double %x)
        %next = add i32 %i, 1; %more = icmp ult i32 %next, 200000; br i1 %more, label %head, label %exit
        exit:|»; call void @g(); ret void; }";
    assert!(!is_proved(&check(&text.replace("; ", "\n"))));
}

#[test]
fn waiting_for_a_lock_is_progress() {
    let spin = |callee: &str| {
        let text = format!("declare i1 @is_held(ptr) memory(argmem: readwrite) willreturn nounwind {callee}
            define void @f(ptr %p) mustprogress «|willreturn» {{; entry:; br label %head
            head:; %held = call i1 @is_held(ptr %p); br i1 %held, label %head, label %exit; exit:; ret void; }}");
        is_proved(&check(&text.replace("; ", "\n")))
    };
    assert!(spin("nosync"));
    assert!(!spin(""));
}

#[test]
fn a_stored_integer_does_not_gain_a_provenance_at_a_cut() {
    let entry = "%from = ptrtoint ptr %p to i64; %to = ptrtoint ptr %q to i64; %distance = sub i64 %to, %from
        %moved = getelementptr i8, ptr %p, i64 %distance; store «i64 %to|ptr %moved», ptr @P, align 8";
    let body = when_late(
        "%kept = load ptr, ptr @P; %v = load i32, ptr %kept; store i32 %v, ptr @H; store ptr null, ptr @P",
    );
    assert!(!is_correct("", entry, "", &body, "store ptr null, ptr @P"));
}

#[test]
fn a_call_of_a_function_that_spins_does_not_gain_mustprogress() {
    let text = "define void @spin(i1 noundef %c) {; entry:; br label %head
        head:; br i1 %c, label %head, label %exit; exit:; ret void; }
        define void @f(i1 noundef %c) {; call void @spin(i1 %c) «|mustprogress»; ret void; }";
    assert!(!is_proved(&check(&text.replace("; ", "\n"))));
}

#[test]
fn a_loop_on_another_path_does_not_count_as_begun() {
    let repeat = |name: &str, body: &str, exit: &str| {
        format!("{name}:; %i.{name} = phi i32 [ 0, %«{name}.from|entry» ], [ %next.{name}, %{name} ]; {body}
            %next.{name} = add i32 %i.{name}, 1; %more.{name} = icmp ult i32 %next.{name}, %n
            br i1 %more.{name}, label %{name}, label %{exit}")
    };
    let varies = "«|%late = icmp uge i32 %i.used, 100000; %r = call i1 @pure(i1 %late)»; call void @use(i1 %r)";
    let text = format!(
        "declare i1 @pure(i1) memory(none) nounwind willreturn; declare void @use(i1); declare void @g()
        define void @f(i32 noundef %n, i1 noundef %c) {{
        «other.from:; br i1 %c, label %used.from, label %other|entry:; br i1 %c, label %used, label %other»
        {}
        «used.from:; %r = call i1 @pure(i1 poison); br i1 %c, label %used, label %exit|»
        {}
        exit:; ret void; }}",
        repeat("other", "call void @g()", "«used.from|exit»"),
        repeat("used", varies, "exit"),
    );
    assert!(!is_proved(&check(&text.replace("; ", "\n"))));
}

#[test]
fn an_inner_loop_does_not_hide_an_access_before_a_scope_starts() {
    let clash = "store i32 2, ptr %there, !noalias !2";
    let body = format!(
        "%early = icmp eq i64 %i, 99999; %here = select i1 %early, ptr @K, ptr @P; %there = select i1 %late, ptr @K, ptr @H
        %skips = icmp eq ptr %p, %q; br i1 %skips, label %aside, label %inner; aside:; «|{clash}»; br label %join
        inner:; %k = phi i64 [ 0, %body ], [ %l, %inner ]; %l = add i64 %k, 1; %again = icmp ult i64 %l, %n
        br i1 %again, label %inner, label %join
        join:; {RENEW}; br i1 %skips, label %once, label %latch; once:; «{clash}|»; br label %latch
        latch:; store i32 1, ptr %here, !alias.scope !2"
    );
    assert!(!is_correct("", "", "", &body, ""));
}

#[test]
fn a_stored_zero_does_not_become_null_at_a_cut() {
    let body = format!(
        "store i32 1, ptr @H; {}",
        when_late(
            "%zero = load ptr, ptr @P; %address = ptrtoint ptr %p to i64
        %there = getelementptr i8, ptr %zero, i64 %address; store i8 1, ptr %there"
        )
    );
    assert!(!is_correct("", "store «i64 0|ptr null», ptr @P, align 8", "", &body, ""));
}

#[test]
fn a_stored_pointer_does_not_leave_argument_memory_at_a_cut() {
    let text = "@I = global i8 0; define void @f(ptr noundef %p, i64 noundef %n) memory(argmem: readwrite) {
        entry:; %cells = alloca [2 x ptr]; %other = getelementptr ptr, ptr %cells, i64 1
        %same = icmp eq ptr %p, @I; %either = select i1 %same, ptr @I, ptr %p; store ptr «%p|%either», ptr %cells; br label %head
        head:; %i = phi i64 [ 0, %entry ], [ %next, %latch ]; store i64 %i, ptr %other
        %late = icmp eq i64 %i, 100000; br i1 %late, label %once, label %latch
        once:; %kept = load ptr, ptr %cells; store i8 1, ptr %kept; br label %latch
        latch:; %next = add i64 %i, 1; %more = icmp ne i64 %next, %n; br i1 %more, label %head, label %exit
        exit:; ret void; }";
    assert!(!is_proved(&check(&text.replace("; ", "\n"))));
}

#[test]
fn a_pointer_into_a_local_keeps_the_address_of_its_own_side() {
    let phis = "%r = phi ptr [ %a, %entry ], [ %r1, %latch ]";
    let body =
        when_late("%x = ptrtoint ptr %r to i32; %low = and i32 %x, 15; store i32 %low, ptr @K")
            + "; %r1 = getelementptr i8, ptr %r, i64 16";
    assert!(!is_correct("", "%a = alloca [64 x i8], align «16|1»", phis, &body, ""));
}

#[test]
fn a_value_in_the_place_of_poison_does_not_make_the_source_undefined() {
    let phis = "%r = phi ptr [ «poison|%p», %entry ], [ %r1, %latch ]";
    let body =
        when_late("%unused = add i64 %i, 0") + "; %r1 = phi ptr [ %r, %body ], [ %q, %once ]";
    let exit = "%rare = icmp eq i64 %i, 99999; %v = select i1 %rare, ptr %r, ptr null; store ptr %v, ptr @P";
    assert!(!is_correct("captures(none)", "", phis, &body, exit));
}

#[test]
fn a_local_still_escapes_where_the_target_stores_its_bare_address() {
    let entry = "%a = alloca i32; store i32 1, ptr %a
        «store ptr %a, ptr @P|%x = ptrtoint ptr %a to i64; %w = inttoptr i64 %x to ptr»";
    let phis = "«|%r = phi ptr [ %w, %entry ], [ %r1, %latch ]»";
    let body = when_late("«store ptr null, ptr @P|»")
        + "«|; %r1 = phi ptr [ %r, %body ], [ null, %once ]»";
    let exit = "«|store ptr %r, ptr @P»; call void @unknown(); %v = load i32, ptr %a; %rare = icmp eq i64 %i, 99999
        %shown = select i1 %rare, i32 «%v|1», i32 0; store i32 %shown, ptr @K";
    assert!(!is_correct("", entry, phis, &body, exit));
}

#[test]
fn a_load_before_the_loop_clashes_with_a_late_store() {
    let entry = "store i32 5, ptr %p«|; %v = load i32, ptr %p, !noalias !2»";
    let body = when_late("store i32 6, ptr %p, !alias.scope !2");
    let exit = "«|%unused = load i32, ptr %p, !noalias !2»; store i32 «5|%v», ptr @K";
    assert!(!is_correct("", entry, "", &body, exit));
}

#[test]
fn an_access_in_an_earlier_instance_of_a_scope_covers_nothing() {
    let entry = "store i32 5, ptr %p, !noalias !2; call void @llvm.experimental.noalias.scope.decl(metadata !2)";
    let body = when_late("store i32 6, ptr %p, !alias.scope !2");
    assert!(!is_correct("", entry, "", &body, "store i32 7, ptr %p«|, !noalias !2»"));
}

#[test]
fn a_scope_is_renewed_in_another_iteration() {
    let body = when_late("store i32 1, ptr %p, !alias.scope !2").replace("latch", "second")
        + "; %renews = icmp eq i64 %i, «150000|250000»; br i1 %renews, label %renew, label %third
        renew:; call void @llvm.experimental.noalias.scope.decl(metadata !2); br label %third
        third:; %later = icmp eq i64 %i, 200000; br i1 %later, label %again, label %latch
        again:; store i32 2, ptr %p, !noalias !2; br label %latch; latch:";
    assert!(!is_correct("", "", "", &body, ""));
}

#[test]
fn a_block_of_each_iteration_does_not_cover_one_that_lasts() {
    let (new, delete) = ("%a = call ptr @_Znwm(i64 4)", "call void @_ZdlPv(ptr %a)");
    let body = format!(
        "«{new}|»; br i1 %late, label %once, label %other
        once:; store i32 1, ptr %a, !alias.scope !2; br label %latch
        other:; store i32 2, ptr %a, !noalias !2; br label %latch; latch:; «{delete}|»"
    );
    assert!(!is_correct("", "«|%a = alloca i32»", "", &body, ""));
}

#[test]
fn a_deleted_inner_loop_renewed_a_scope() {
    let body = "br i1 %late, label %once, label %other
        once:; store i32 1, ptr %p, !alias.scope !2; br label %inner
        other:; store i32 2, ptr %p, !noalias !2; br label %inner
        inner:; «%k = phi i32 [ 0, %once ], [ 0, %other ], [ %k1, %turn ]
        %half = icmp eq i32 %k, 50; br i1 %half, label %renew, label %turn
        renew:; call void @llvm.experimental.noalias.scope.decl(metadata !2); br label %turn
        turn:; %k1 = add nuw i32 %k, 1; %on = icmp ult i32 %k1, 100; br i1 %on, label %inner, label %latch|br label %latch»
        latch:";
    assert!(!is_correct("", "", "", body, ""));
}

#[test]
fn undef_enters_a_loop_that_never_repeats() {
    let exit = "%last = icmp eq i64 %i, 60000000; br i1 %last, label %once, label %end
        once:; %u = phi i1 [ «false|undef», %exit ], [ false, %once ]; br i1 false, label %once, label %after
        after:; br i1 %u, label %end, label %other
        other:; br label %end
        end:";
    assert!(!is_correct("", "", "", "br label %latch; latch:", exit));
    assert!(is_correct("", "", "", "br label %latch; latch:", &exit.replace("undef", "false")));
}

#[test]
fn only_the_target_lets_a_read_only_parameter_escape() {
    let entry = "%same = icmp eq ptr %p, %q; call void @llvm.assume(i1 %same); %a = load i8, ptr %p; %b = load i8, ptr %q";
    let keeps = |pointer: &str| {
        let statement = format!("call void @keep(ptr {pointer}) memory(readwrite, argmem: none)");
        let body = format!("call void @unknown(); {}", when_late(&statement));
        is_correct("readonly", entry, "", &body, "call void @unknown()«|; %dead = add i64 %n, 1»")
    };
    assert!(!keeps("«%q|%p»"));
    assert!(keeps("%p"));
}

#[test]
fn a_stored_pointer_keeps_its_parameter_across_iterations() {
    let entry = "%same = icmp eq ptr %p, %q; call void @llvm.assume(i1 %same); %x = load i8, ptr %p; %y = load i8, ptr %q";
    let body = when_late("store ptr «%q|%p», ptr @P");
    assert!(!is_correct("captures(address)", entry, "", &body, ""));
}

#[test]
fn a_widened_counter_is_read_one_step_on() {
    let text = "declare void @use(i64)
        define void @f(i32 noundef %n) {
        entry:
        «|%limit = sext i32 %n to i64»
        br label %head
        head:
        %i = phi «i32|i64» [ 0, %entry ], [ %next, %head ]
        %next = add nsw «i32|i64» %i, 1
        «%wide = sext i32 %next to i64|»
        call void @use(i64 «%wide|%next»)
        %more = icmp slt «i32 %next, %n|i64 %next, %limit»
        br i1 %more, label %head, label %exit
        exit:
        ret void
        }";
    assert!(is_proved(&check(text)));
}
