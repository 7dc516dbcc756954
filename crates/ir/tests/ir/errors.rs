use lockstep_ir::parse;

use crate::{error, module, through_llvm};

#[test]
fn what_llvm_refuses_is_refused_with_its_cause() {
    let cases = [
        ("%r = add i8 %x, %y", "%y is used but never defined"),
        ("%r = add i16 %x, 1", "%x has type i8, but is used here as i16"),
        ("%x = add i8 1, 1", "%x is defined twice"),
        ("%0 = add i8 1, 1", "must be numbered %1 or higher"),
        ("%r = add i8 %r, 1", "does not dominate"),
        (
            "br i1 true, label %a, label %b\na: %v = add i8 1, 1 br label %b\nb: %w = add i8 %v, 1",
            "does not dominate",
        ),
        ("br label %a\na: %v = phi i8 [ 1, %a ]", "does not branch here"),
        ("br i1 true, label %a, label %a\na: %v = phi i8 [ 1, %0 ]", "one entry for each edge"),
        ("br i1 true, label %a, label %a\na: %v = phi i8 [ 1, %0 ], [ 2, %0 ]", "different values"),
        ("br label %a\na: %u = add i8 1, 1 %v = phi i8 [ 1, %0 ]", "must come first"),
        ("br label %0\na:", "entry block"),
        ("%r = add i8 1, 1\na:", "expected a terminator"),
        ("ret i8 1\na:", "the function returns void"),
        ("%r = and nsw i8 %x, 1", "cannot have the flag `nsw`"),
        ("%r = select fast i1 true, i8 1, i8 2", "fast-math"),
        ("%r = zext i8 %x to i8", "a wider integer"),
        ("%r = bitcast ptr %p to i64", "both or neither pointers"),
        ("%r = fadd float 1.0e39, 1.0", "out of range"),
        ("%r = extractvalue { i8 } poison, 1", "indices within it"),
        ("%r = getelementptr { i8 }, ptr %p, i32 0, i8 %x", "i32 constants for struct fields"),
        ("%r = shufflevector <1 x i8> poison, <1 x i8> poison, <1 x i32> <i32 2>", "stays within"),
        ("%r = add <2 x i8> <i8 1>, poison", "has 2 members"),
        ("switch i8 %x, label %a [ i8 1, label %a i8 1, label %a ]\na:", "cases that all differ"),
        ("%r = load i8, ptr %p, align 3", "power of two"),
        ("%r = load i8, ptr %p, !range !{i16 0, i16 1}", "`!range` is malformed"),
        ("%r = load i8, ptr %p, !range !4", "!4 is not defined"),
        ("%r = store i8 1, ptr %p", "no result to name"),
        ("call void @f(i8 nonnull 1, ptr %p)", "`nonnull` does not apply"),
        ("call void @g()", "@g is used but never defined"),
        ("%r = call i8 @llvm.smax.i8(i8 1)", "cannot have the signature"),
        (
            "%c = icmp eq i8 %x, 0 %r = call i8 @llvm.abs.i8(i8 1, i1 %c)",
            "must be an integer constant",
        ),
        ("%r = call i8 @llvm.bswap.i8(i8 1)", "even number of bytes"),
    ];
    for (body, cause) in cases {
        let text = format!("define void @f(i8 %x, ptr %p) {{\n{body}\nret void\n}}");
        assert!(error(&text).contains(cause), "{body}: {}", error(&text));
        assert_eq!(through_llvm(&text), None, "{body}");
    }
}

#[test]
fn each_function_reports_its_own_error_with_a_column_in_characters() {
    let errors = parse("define i8 @\"é\"() { ret i8 %x }\n\ndefine void @g() {\n  retur void\n}")
        .unwrap_err();
    assert_eq!(
        errors.iter().map(|error| (error.line, error.column)).collect::<Vec<_>>(),
        [(1, 27), (4, 3)]
    );
}

#[test]
fn nesting_is_limited() {
    let nested = |depth: usize| {
        format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth))
    };
    module(&nested(256));
    assert!(error(&nested(257)).contains("limit of 256"));
    let named: String =
        (0..5000).map(|level| format!("%t{} = type {{ %t{level} }}\n", level + 1)).collect();
    assert!(error(&format!("%t0 = type {{}}\n{named}")).contains("limit of 256"));
    assert!(
        error(&format!("@g = global i8 {}", "add (i8 ".repeat(100_000))).contains("limit of 256")
    );
    assert!(error(&format!("!0 = {}", "!{".repeat(100_000))).contains("limit of 256"));
    assert!(error("%t = type { [1 x %t] }").contains("contains itself"));
    assert!(error("@a = alias i8, ptr @a").contains("stands for itself"));
}

#[test]
fn size_is_limited() {
    assert!(error(&" ".repeat(lockstep_ir::MAX_TEXT_BYTES + 1)).contains("64 MiB"));
    let mask = "shufflevector <1 x i8> poison, <1 x i8> poison, <4000000000 x i32> poison";
    assert!(error(&format!("define void @f() {{ {mask} ret void }}")).contains("256 MiB"));
}
