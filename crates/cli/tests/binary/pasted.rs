//! Each form in which people paste a pair gives the verdict of the clean pair.

use serde_json::Value;

use crate::support::*;

const SOURCE: &str = "mul i8 %x, 2";
const TARGETS: [(&str, &str); 2] = [("shl i8 %x, 1", "correct"), ("shl nsw i8 %x, 1", "incorrect")];

fn verify(text: &str) -> Value {
    Dir::with(&[("a.ll", text)]).json("verify a.ll")
}

fn warnings(report: &Value) -> String {
    report["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning.to_string() + "\n")
        .collect()
}

fn marked(mark: &str, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

fn diff(target: &str) -> String {
    format!(" define i8 @f(i8 %x) {{\n-  %r = {SOURCE}\n+  %r = {target}\n   ret i8 %r\n }}\n")
}

fn alive(name: &str, body: &str) -> String {
    let body = body.replace("%x", "%#0");
    format!(
        "define i8 @{name}(i8 %#0) {{\n#1:\n  %#2 = {body}\n  %#3 = umax i8 %#2, 0\n  ret i8 %#3\n}}\n"
    )
}

fn checks(prefix: &str, target: &str) -> String {
    let target = target.replace("%x", "[[X:%.*]]");
    format!(
        "; {prefix}-LABEL: @f(\n; {prefix}-NEXT:    [[R:%.*]] = {target}\n; {prefix}-NEXT:    ret i8 [[R]]\n;\n"
    )
}

fn test_with(checks: &str) -> String {
    function("f", SOURCE).replacen("{\n", &format!("{{\n{checks}"), 1)
}

#[test]
fn each_form_gives_the_verdict_of_the_clean_pair() {
    for (target, verdict) in TARGETS {
        let clean = pair("", SOURCE, target);
        let (before, after) = (function("f", SOURCE), function("f", target));
        let forms = [
            (diff(target), "read as a diff"),
            (
                format!(
                    "diff --git a/x.ll b/x.ll\nindex 1..2 100644\n--- a/x.ll\n+++ b/x.ll\n@@ -1,4 +1,4 @@\n{}",
                    diff(target)
                ),
                "read as a diff",
            ),
            (marked("+", &clean), "only the text after"),
            (marked("\x1b[32m+\x1b[m", &clean), "colour codes"),
            (clean.replace("i8", "\x1b[1;34mi8\x1b[0m"), "colour codes"),
            (format!("Before:\n{before}After:\n{after}"), "defined twice"),
            (format!("{before}=>\n{after}Transformation seems to be correct!\n"), "Alive2"),
            (
                format!(
                    "{}\n{}=>\n{}ERROR: Value mismatch\n\nExample:\ni8 %#0 = #x40 (64)\n",
                    "-".repeat(40),
                    alive("a", SOURCE),
                    alive("b", target)
                ),
                "llvm.umax",
            ),
            (clean.replace("  ret", "  call void @use(i8 %r)\n  ret"), "@use is not declared"),
            (
                format!(
                    "*** IR Dump At Start ***\n{before}*** IR Dump After Fold on f ***\n{after}"
                ),
                "dumps",
            ),
            (test_with(&checks("CHECK", target)), "CHECK lines"),
            (marked("+", &test_with(&checks("CHECK", target))), "CHECK lines"),
        ];
        assert_eq!(verify(&clean)["verdict"], verdict);
        for (text, said) in forms {
            for text in [text.replace('\n', "\r\n"), text] {
                let report = verify(&text);
                assert_eq!(
                    (&report["verdict"], verdicts(&report).len()),
                    (&verdict.into(), 1),
                    "{text}\n{report}"
                );
                assert_has(&warnings(&report), &[said]);
            }
        }
    }
}

#[test]
fn the_ir_is_shown_and_lines_are_the_users() {
    let text = format!("\n\n{}=>\n{}", alive("src", SOURCE), alive("tgt", TARGETS[1].0));
    let dir = Dir::with(&[("a.ll", &text)]);
    assert_has(
        &dir.run("verify a.ll").stderr,
        &["the target was read as this IR", "call i8 @llvm.umax("],
    );
    let function = &dir.json("verify a.ll")["functions"][0];
    assert_eq!([&function["source"]["firstLine"], &function["target"]["firstLine"]], [3, 10]);
}

#[test]
fn opts_own_dumps_are_a_chain_of_steps() {
    let input = "@g = global i8 0
        declare i8 @pure(i8) memory(none) nounwind willreturn
        define i8 @f(i8 %x) nounwind {
          %slot = alloca i8
          store i8 %x, ptr %slot
          %y = load i8, ptr %slot
          %unused = call i8 @pure(i8 %y)
          %r = mul i8 %y, 2
          store i8 %r, ptr @g
          ret i8 %r
        }
        define void @untouched() { ret void }";
    let dir = Dir::with(&[("in.ll", input)]);
    for flags in [
        "-print-changed",
        "-print-changed -print-module-scope",
        "-print-after-all -print-before-all",
    ] {
        dir.script(
            "dump",
            &format!(
                "opt-22 -S -passes='verify,function(sroa,instcombine,dce)' {flags} in.ll 2>&1"
            ),
        );
        let mut dumps = dir.tool("sh", "dump");
        if flags.contains("all") {
            dumps.insert_str(0, input.replace("        ", "").split("define").next().unwrap());
        }
        for (text, last) in
            [(dumps.clone(), "correct"), (dumps.replace("shl i8", "shl nuw i8"), "incorrect")]
        {
            let report = verify(&text);
            assert_eq!(
                verdicts(&report),
                ["f correct".to_owned(), format!("f {last}")],
                "{text}\n{report}"
            );
            assert_eq!(
                [0, 1].map(|step| &report["functions"][step]["pass"]),
                ["SROAPass", "InstCombinePass"]
            );
        }
    }
}

#[test]
fn what_a_text_lacks_is_never_guessed() {
    let dump = |pass: &str, load: &str, result: &str| {
        format!(
            "*** IR Dump After {pass} on f ***\ndefine i1 @f(ptr %p) {{\n  %v = load i8, ptr {load}\n  %c = icmp ult i8 %v, 2\n  ret i1 {result}\n}}\n"
        )
    };
    for (load, cause) in
        [("%p, !range !3", "`!range` metadata on line 3"), ("@g", "does not define @g")]
    {
        let report = verify(&(dump("A", load, "%c") + &dump("B", load, "true")));
        assert_eq!(verdicts(&report), ["f unknown"]);
        assert_has(text(&report["functions"][0]["detail"]), &[cause]);
    }
    let by_hand = verify(&test_with("; CHECK-LABEL: @f(\n; CHECK: shl\n; CHECK-NEXT: ret\n"));
    assert_eq!(
        (verdicts(&by_hand), &by_hand["functions"][0]["line"]),
        (vec!["f unknown".into()], &3.into())
    );
}

#[test]
fn an_internal_function_is_not_blamed_for_what_its_callers_justify() {
    let dump = |banner: &str, body| {
        format!(
            "*** IR Dump {banner} ***\n{}",
            function("f", body).replace("define", "define internal")
        )
    };
    let steps = |unit: &str| {
        verify(&(dump("At Start", SOURCE) + &dump(&format!("After P on {unit}"), TARGETS[1].0)))
    };
    assert_eq!(steps("f")["verdict"], "incorrect");
    assert_eq!(steps("[module]")["verdict"], "unknown");
}

#[test]
fn each_prefix_of_a_test_is_checked() {
    let report =
        verify(&test_with(&(checks("FAST", TARGETS[1].0) + &checks("SAFE", TARGETS[0].0))));
    assert_eq!(verdicts(&report), ["f incorrect", "f correct"]);
    assert_eq!(report["functions"][0]["pass"], "FAST");
}

#[test]
fn a_word_of_a_newer_llvm_costs_one_pair() {
    let report =
        verify(&(pair("1", SOURCE, "shl lossless i8 %x, 1") + &correct("2") + &incorrect("3")));
    assert_eq!(verdicts(&report), ["src1 unknown", "src2 correct", "src3 incorrect"]);
    assert_has(text(&report["functions"][0]["detail"]), &["`lossless`", "newer"]);
    assert_eq!(report["functions"][0]["line"], 6);
}

#[test]
fn nothing_that_a_text_shows_is_dropped() {
    let in_alives_form = |source: &str, target: &str| format!("{source}\n=>\n{target}\n");
    let returning = |last: u8| {
        format!("define {{i16, i1, i8}} @f() {{\n#0:\n  ret {{i16, i1, i8}} {{ 1, 0, {last} }}\n}}")
    };
    let calling = |attribute: &str| {
        format!("define void @f(i8 %x) {{\n#0:\n  call void @g(i8 {attribute}%x)\n  ret void\n}}")
    };
    let storing = |checks: &str| {
        format!(
            "define void @f(ptr %p) #0 {{\n{checks}\n; CHECK-NEXT: store i8 1, ptr %p\n; CHECK-NEXT: ret void\n  \
             store i8 1, ptr %p\n  ret void\n}}\nattributes #0 = {{ nounwind }}\n"
        )
    };
    let dumped = |pass: &str, code: &str| format!("; *** IR Dump After {pass} ***\n{code}\n");
    let adding =
        |value: &str| format!("define i8 @f(i8 %x) {{\n  %y = add i8 %x, 0\n  ret i8 {value}\n}}");
    let module = |constant: u8| {
        let reader = "define i8 @g() {\n  %v = load i8, ptr @c\n  ret i8 %v\n}";
        format!("; ModuleID = 'a'\n@c = constant i8 {constant}\n{reader}\n")
    };
    let simplified =
        dumped("A on [module]", &(module(1) + &adding("%y"))) + &dumped("B on f", &adding("%x"));
    for text in [
        in_alives_form(&returning(5), &returning(6)),
        in_alives_form(&calling(""), &calling("noundef ")),
        storing("; CHECK: Function Attrs: nounwind memory(none)\n; CHECK-LABEL: @f("),
        storing("; CHECK-LABEL: define void @f(ptr readonly %p)"),
        storing("; CHECK: ; Function Attrs: memory(none)\n; CHECK-LABEL: define void @f(ptr %p) {"),
        simplified.clone() + "; *** IR Pass LoopDeletionPass invalidated ***\n",
        simplified.clone() + &dumped("C on loop %l in function f", "l:\n  ret i8 77"),
        simplified + &dumped("C on [module]", &(module(2) + &adding("%x"))),
    ] {
        assert_ne!(verify(&text)["verdict"], "correct", "{text}");
    }
}

#[test]
fn what_stands_beside_a_pair_or_its_check_lines_is_not_lost() {
    let (same, other) = (function("f", SOURCE), function("g", SOURCE));
    let promising = same.replacen('{', "#0 {", 1);
    let filling = |attribute: &str| {
        format!(
            "define void @f(ptr %p, i8 %x) {{\n#0:\n  memset ptr %p align 1, i8 {attribute}%x, i64 4\n  ret void\n}}\n"
        )
    };
    let reading = |lines: &str| {
        format!(
            "@c = constant i8 1\n{lines}\ndefine i8 @f() {{\n; CHECK-LABEL: @f(\n; CHECK-NEXT: [[V:%.*]] = load i8, ptr @c\n; CHECK-NEXT: ret i8 [[V]]\n  ret i8 2\n}}\n"
        )
    };
    let group_in_a_body = "define void @f() {\n; CHECK-LABEL: define void @f() #[[A:[0-9]+]] {\n\
        ; CHECK-NEXT: ret void\n; CHECK-NEXT: }\n; CHECK: attributes #[[A]] = { noreturn }\n  ret void\n}\n";
    for text in [
        format!("{same}=>\n{promising}attributes #0 = {{ noreturn }}\n{other}=>\n{other}"),
        format!("{other}{same}=>\n{other}{}", function("f", "mul i8 %x, 3")),
        format!("{}=>\n{}", filling(""), filling("noundef ")),
        reading("; CHECK-NOT: @c = constant i8 2\n"),
        reading("; CHECK-LABEL: @c = constant i8 2\n").replace("ret i8 2", "ret i8 1"),
        diff("mul i8 %x, 3") + &marked(" ", &pair("", SOURCE, SOURCE)),
        group_in_a_body.into(),
    ] {
        assert_ne!(verify(&text)["verdict"], "correct", "{text}");
    }
}

#[test]
fn a_pass_is_not_blamed_for_what_its_dump_leaves_out() {
    let dumps = |module: &str, before: &str, after: &str| {
        let defined = |body: &str| format!("define i32 @f() {{\n{body}\n}}\n");
        format!(
            "*** IR Dump At Start ***\n; ModuleID = 'a'\n{module}\n{}*** IR Dump After P on f ***\n{}",
            defined(before),
            defined(after)
        )
    };
    let loading = |align: u8| format!("  %v = load i32, ptr @g, align {align}\n  ret i32 %v");
    let alone = |body: &str| {
        format!(
            "; *** IR Dump After P on f ***\ndefine ptr @f(ptr %p) {{\n  %q = getelementptr {body}\n  ret ptr %q\n}}\n"
        )
    };
    for text in [
        alone("{i32, i64}, ptr %p, i64 0, i32 1") + &alone("i8, ptr %p, i64 8"),
        dumps("@g = dso_local global [4 x i8] zeroinitializer, align 1", &loading(1), &loading(4)),
        dumps(
            "declare void @h()\nattributes #0 = { nounwind willreturn memory(none) }",
            "  call void @h() #0\n  ret i32 0",
            "  ret i32 0",
        ),
    ] {
        assert_eq!(verify(&text)["verdict"], "unknown", "{text}");
    }
}
