//! The annotations of a C file, read as being about a function of a number and a pointer.
#![no_main]

use lockstep_ir::Module;
use lockstep_c::Subject;
use lockstep_c::annotations::Annotations;
use lockstep_relate::annotation_errors;
use std::sync::LazyLock;

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let text = "declare i32 @g(i32)
        define i32 @f(i32 %n, ptr %p) { %v = load i32, ptr %p  %r = call i32 @g(i32 %v)  ret i32 %r }";
    lockstep_ir::parse(text).expect("valid IR")
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let subject = Subject { module: &MODULE, function: MODULE.find_function("f").expect("@f") };
    let remarks = Annotations::parse([text, ""])
        .map_or_else(|errors| errors, |annotations| annotation_errors(&annotations, [subject; 2]));
    assert!(remarks.iter().all(|remark| text.is_char_boundary(remark.offset)));
});
