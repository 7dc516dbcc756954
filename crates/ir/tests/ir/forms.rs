use lockstep_ir::{GapKind, Reading, Wanted, is_pasted_form, read_pasted, same_function};

use crate::module;

fn read(text: &str) -> Reading {
    assert!(is_pasted_form(text));
    read_pasted(text, Wanted::Comparisons)
        .unwrap()
        .unwrap_or_else(|errors| panic!("{}\n{text}", errors[0]))
}

fn refusal(text: &str) -> String {
    read_pasted(text, Wanted::Comparisons).unwrap().unwrap_err()[0].to_string()
}

/// The `@f` of the last module that is read from `text` is that of `expected`, but for local names.
#[track_caller]
fn assert_reads_as(text: &str, expected: &str) {
    let (ours, theirs) = (read(text).modules.pop().unwrap(), module(expected));
    let [f, g] = [&ours, &theirs].map(|module| module.find_function("f").unwrap());
    assert!(same_function(&ours, f, &theirs, g), "{ours}\nis not\n{theirs}");
}

#[test]
fn each_of_alives_instructions_is_llvms() {
    let cases = [
        ("%r = add nsw i8 noundef %x, noundef %x", "%r = add nsw i8 %x, %x"),
        ("%r = ctlz i8 noundef %x, 1", "%r = call i8 @llvm.ctlz(i8 %x, i1 true)"),
        ("%r = usub_sat i8 noundef %x, 255", "%r = call i8 @llvm.usub.sat(i8 %x, i8 -1)"),
        ("%r = fshl i8 1, i8 2, i8 noundef %x", "%r = call i8 @llvm.fshl(i8 1, i8 2, i8 %x)"),
        (
            "%r = scmp i8 1, 2\n%s = sext i2 %r to i8",
            "%r = call i2 @llvm.scmp(i8 1, i8 2)\n%s = sext i2 %r to i8",
        ),
        (
            "%r = umul_overflow i32 1, 2\n%o = extractvalue {i32, i1, i24} %r, 1",
            "%r = call {i32, i1} @llvm.umul.with.overflow(i32 1, i32 2)\n%o = extractvalue {i32, i1} %r, 1",
        ),
        ("%r = reduce_add <2 x i8> { 1, poison }", "%r = call i8 @llvm.vector.reduce.add(<2 x i8> <i8 1, i8 poison>)"),
        (
            "%r = shufflevector <2 x i8> { 1, 2 }, <2 x i8> undef, 1, 4294967295",
            "%r = shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> undef, <2 x i32> <i32 1, i32 poison>",
        ),
        ("%r = fmax nnan float 0x3f800000, -inf", "%r = call nnan float @llvm.maxnum(float 1.0, float -inf)"),
        ("%r = trunc half 1.500000", "%r = call half @llvm.trunc(half 1.5)"),
        ("%r = is.fpclass half 0x7e00, i32 3", "%r = call i1 @llvm.is.fpclass(half +qnan, i32 3)"),
        ("%r = int2ptr i8 noundef %x to ptr", "%r = inttoptr i8 %x to ptr"),
        (
            "%r = gep inbounds ptr nocapture nowrite %p, 12 x i8 noundef %x, 1 x i64 4",
            "%q = getelementptr inbounds [12 x i8], ptr %p, i8 %x\n%r = getelementptr inbounds [1 x i8], ptr %q, i64 4",
        ),
        (
            "%a = alloca i64 6, align 2, dead\nstart_lifetime ptr %a\nmemset ptr %a align 2, i8 0, i64 6",
            "%a = alloca [6 x i8], align 2\ncall void @llvm.lifetime.start(ptr %a)
             call void @llvm.memset.i64(ptr align 2 %a, i8 0, i64 6, i1 false)",
        ),
        (
            "%v = load i8, ptr nocapture nowrite %p, align 1\n%r = !range i8 %v, i8 0, i8 9",
            "%v = load i8, ptr %p\n%r = call i8 @llvm.ssa.copy(i8 %v), !range !{i8 0, i8 9}",
        ),
        (
            "assume_align ptr nocapture nowrite %p, i64 8",
            "call void @llvm.assume(i1 true) [\"align\"(ptr %p, i64 8)]",
        ),
        (
            "%r = call i8 @g(nonnull ptr nocapture nowrite %p) noundef nothrow memory(read)",
            "%r = call noundef i8 @g(ptr nonnull %p) nounwind memory(read)",
        ),
        (
            "switch i8 noundef %x, label #9 [\ni8 1, label %3\n]\n\n#9:\nbr i1 1, label %3, label %dead\n\n%dead:\nassume i1 0\n\n3:
             %r = phi i8 [ noundef %x, #0 ], [ 7, #9 ]",
            "switch i8 %x, label %a [ i8 1, label %c ]\na: br i1 true, label %c, label %b\nb: unreachable\nc:
             %r = phi i8 [ %x, %0 ], [ 7, %a ]",
        ),
    ];
    for (printed, llvm) in cases {
        assert_reads_as(
            &format!("define i8 @f(i8 noundef %x, ptr nocapture nowrite %p) zeroext nofree {{\n#0:\n{printed}\nret i8 0\n}}"),
            &format!(
                "declare i8 @g(ptr)
                 define zeroext i8 @f(i8 noundef %x, ptr nocapture readonly %p) nofree {{\n{llvm}\nret i8 0\n}}"
            ),
        );
    }
}

#[test]
fn alives_constants_get_their_contents_or_are_refused() {
    let printed = |store: &str| {
        format!(
            "@c = constant 4 bytes, align 4\n\ndefine i32 @f() {{\ninit:\n  {store}, align 4\n  br label #0\n\n#0:
               %v = load i32, ptr @c, align 4\n  ret i32 %v\n}}"
        )
    };
    assert_reads_as(
        &printed("store i32 7, ptr @c"),
        "@c = constant i32 7, align 4\ndefine i32 @f() { br label %b\nb: %v = load i32, ptr @c ret i32 %v }",
    );
    for store in ["store i16 7, ptr @c", "store i32 7, ptr %part"] {
        assert!(refusal(&printed(store)).starts_with("5:3: a constant that Alive2 fills in parts"));
    }
}

#[test]
fn check_lines_of_each_generation_give_the_function() {
    let source = "define i8 @f(i8 %x.in, i1 %0, ptr %p) nounwind {\nCHECKS\n  ret i8 0\n}\n%struct.S = type { i8 }\n@0 = global i8 1";
    let old = "; CHECK-LABEL: @f(
; CHECK-NEXT:    br i1 [[TMP0:%.*]], label [[IF_THEN:%.*]], label [[TMP3:%.*]]
; CHECK:       if.then:
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr [[STRUCT_S:%.*]], ptr @[[GLOB0:[0-9]+]], i8 [[X_IN:%.*]]
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[TMP2]], align 1, !range [[RNG0:![0-9]+]]
; CHECK-NEXT:    br label [[TMP3]]
; CHECK:       3:
; CHECK-NEXT:    [[DOTR:%.*]] = phi i8 [ [[V]], [[IF_THEN]] ], [ [[X_IN]], [[TMP1:%.*]] ]
; CHECK-NEXT:    ret i8 [[DOTR]]
;";
    let new = "; CHECK-LABEL: define i8 @f(
; CHECK-SAME: i8 [[X_IN:%.*]], i1 [[TMP0:%.*]], ptr [[P:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[TMP0]], label %[[IF_THEN:.*]], label %[[BB3:.*]]
; CHECK:       [[IF_THEN]]:
; CHECK-NEXT:    [[TMP2:%.*]] = getelementptr %struct.S, ptr @[[GLOB0:[0-9]+]], i8 [[X_IN]]
; CHECK-NEXT:    [[V:%.*]] = load i8, ptr [[TMP2]], align 1, !range [[RNG0:![0-9]+]]
; CHECK-NEXT:    br label %[[BB3]]
; CHECK:       [[BB3]]:
; CHECK-NEXT:    [[DOTR:%.*]] = phi i8 [ [[V]], %[[IF_THEN]] ], [ [[X_IN]], %[[ENTRY]] ]
; CHECK-NEXT:    ret i8 [[DOTR]]
;";
    let expected = "@0 = global i8 1
        define i8 @f(i8 %x, i1 %c, ptr %p) nounwind {
          br i1 %c, label %a, label %b
        a: %q = getelementptr { i8 }, ptr @0, i8 %x
          %v = load i8, ptr %q, !range !{i8 0, i8 2}
          br label %b
        b: %r = phi i8 [ %v, %a ], [ %x, %0 ]
          ret i8 %r
        }";
    for checks in [old, new] {
        let test = source.replace("CHECKS", checks);
        assert_reads_as(&format!("{test}\n;.\n; CHECK: [[RNG0]] = !{{i8 0, i8 2}}\n;."), expected);
        let gaps = &read(&test).modules[1].gaps;
        assert_eq!(
            gaps.iter().map(|gap| gap.kind).collect::<Vec<_>>(),
            [GapKind::DroppedAttachment]
        );
    }
}

#[test]
fn errors_point_into_the_text_as_it_was_pasted() {
    let cases = [
        (
            " define i8 @f(i8 %x) {\n-  ret i8 %x\n\x1b[32m+  ret i8 %y\x1b[m\n }",
            "3:16: %y is used",
        ),
        (
            "define i8 @f(i8 %x) {\n#0:\n  %r = umin i8 %x, %nil\n  ret i8 %r\n}",
            "3:20: %nil is used",
        ),
        (
            "@@ -4,3 +4,3 @@ define i8 @f() {\n   %a = add i8 1, 1\n-  ret i8 %a\n+  ret i8 2\n }",
            "2:4: this diff leaves out",
        ),
        (
            "@@ -1 +1 @@\n define i8 @f() {\n@@ -9 +9 @@\n-  ret i8 1\n+  ret i8 2\n }",
            "3:1: this diff leaves out",
        ),
        ("define void @f() {\n  ret void\n}\n=>\n", "4:1: this `=>` needs"),
        (&"define void @f() {\n  ret void\n}\n".repeat(3), "7:1: @f is defined three times"),
        (
            "*** IR Dump At Start ***\ndefine void @f() {\n  ret void\n}",
            "1:1: these dumps show no change",
        ),
    ];
    for (text, start) in cases {
        assert!(refusal(text).starts_with(start), "{text}\n{}", refusal(text));
    }
}

#[test]
fn no_word_of_alives_form_is_dropped() {
    for line in ["add i8 nsw %x, 1", "add i8 %x, nsw 1", "add i8 %y %x, 1", "i8 %x, nsw"] {
        let function =
            format!("define i8 @f(i8 %x, i8 %y) {{\n#0:\n  %r = {line}\n  ret i8 %r\n}}\n");
        assert!(refusal(&format!("{function}=>\n{function}")).starts_with("3:"), "{line}");
    }
}

#[test]
fn a_third_field_is_padding_only_beside_an_overflow() {
    let function = "define i16 @f({i16, i1, i8} %x) {\n#0:\n  ret i16 0\n}\n";
    assert!(refusal(&format!("{function}=>\n{function}")).contains("padding"));
}

#[test]
fn a_number_in_a_check_line_is_not_taken_for_a_name() {
    let test = "define i8 @f(i8 %0, i8 %tmp0) {\n; CHECK-LABEL: @f(\n; CHECK-NEXT:    ret i8 %0\n;\n  ret i8 %tmp0\n}";
    assert_eq!(read(test).modules[1].gaps.len(), 1);
}
