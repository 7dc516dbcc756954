use lockstep_ir::same_function;

use crate::module;

const BASE: &str = r#"
target datalayout = "e"
%t = type { i8, i16 }
@table = constant ptr @leaf
@leaf = constant i8 7
declare void @g(ptr) nounwind
define i8 @f(i8 %x, ptr %p) {
  %a = add nsw i8 %x, 1
  %q = getelementptr %t, ptr %p, i32 1
  %v = load i8, ptr %q, align 1, !range !0, !novel !1, !prof !2
  call void @g(ptr @table)
  %again = call i8 @f(i8 %v, ptr %p)
  ret i8 %a
}
!0 = !{i8 0, i8 9}
!1 = !{!"first"}
!2 = !{!"hint"}
"#;

fn same_after(from: &str, to: &str) -> bool {
    assert!(BASE.contains(from), "{from}");
    let (left, right) = (module(BASE), module(&BASE.replace(from, to)));
    same_function(
        &left,
        left.definitions().next().unwrap().0,
        &right,
        right.definitions().next().unwrap().0,
    )
}

#[test]
fn names_and_hints_do_not_count() {
    for (from, to) in [
        ("%x", "%y"),
        ("%t", "%u"),
        ("@f", "@h"),
        ("hint", "other"),
        ("@table =", "@new = global i8 0 @table ="),
    ] {
        assert!(same_after(from, to), "{from}");
    }
}

#[test]
fn everything_else_counts() {
    let changes = [
        ("\"e\"", "\"E\""),
        ("i8, i16", "i8, i32"),
        ("i8 7", "i8 8"),
        ("@leaf = constant", "@leaf = global"),
        ("nounwind", "willreturn"),
        ("@g", "@k"),
        ("i8 %x, ptr", "i8 noundef %x, ptr"),
        ("nsw", "nuw"),
        ("%x, 1", "%x, 2"),
        ("align 1", "align 2"),
        ("i8 9", "i8 8"),
        ("first", "second"),
        ("ret i8 %a", "ret i8 %v"),
    ];
    for (from, to) in changes {
        assert!(!same_after(from, to), "{from}");
    }
}
