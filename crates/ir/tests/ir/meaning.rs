use lockstep_ir::{Captures, Constant, Intrinsic, LibraryFunction, ModRef, is_c_library_name};

use crate::{TOUR, function, module};

#[test]
fn attributes_of_newer_versions_are_read() {
    let text = "define fresh i8 @f(ptr novel(2) dead_on_return(4) %p) denormal_fpenv(dynamic, float: preservesign|ieee) later {
  call void @g(i1 true, i8 odd 1) newest
  ret i8 0
}
declare void @g(i1, i8)";
    let module = lockstep_ir::parse(text).unwrap();
    let (own, call) = (&module.functions[0].attributes, &module.functions[0].instructions[0]);
    assert_eq!(own.result.claims(), Err("fresh".into()));
    assert_eq!(own.parameters[0].claims(), Err("novel(2)".into()));
    assert_eq!(own.parameters[0].dead_bytes, 4);
    assert_eq!(own.function.claims(), Err("later".into()));
    let mode = own.function.denormal_mode(lockstep_ir::FloatKind::Float);
    assert_eq!([mode.output.keyword(), mode.input.keyword()], ["preserve-sign", "ieee"]);
    let at_call = module.call_attributes(call);
    assert_eq!(
        [&at_call.function.other[..], &at_call.parameters[1].other].concat(),
        ["newest", "odd"]
    );
}

#[test]
fn literals_have_their_bits() {
    let cases: [(&str, u128); 10] = [
        ("i8 -1", 255),
        ("i8 u0xF0", 240),
        ("i128 -2", u128::MAX - 1),
        ("i32 zeroinitializer", 0),
        ("float -1.5", 0xbfc0_0000),
        ("float 0x36A0000000000000", 1),
        ("float 0x7FF4000000000000", 0x7fa0_0000),
        ("half 65504.0", 0x7bff),
        ("x86_fp80 0xK3FFF8000000000000000", 0x3fff_8000_0000_0000_0000),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3fff << 112 | 1),
    ];
    for (literal, bits) in cases {
        let module = module(&format!("@g = global {literal}"));
        let value = module.globals[0].initializer.as_ref().unwrap().as_constant().unwrap();
        assert!(
            *value == Constant::Int(bits.into()) || *value == Constant::Float(bits),
            "{literal}: {value:?}"
        );
    }
}

#[test]
fn a_call_has_the_attributes_of_its_site_and_its_callee() {
    let module = module(
        "declare range(i8 0, 9) i8 @g(ptr captures(none) readonly align 4) memory(read) cold
         define void @f(ptr %p) { call range(i8 5, 20) i8 @g(ptr nonnull align 2 %p) memory(argmem: readwrite)  ret void }",
    );
    let merged = module.call_attributes(&function(&module, "f").instructions[0]);
    let pointer = &merged.parameters[0];
    assert_eq!(
        (pointer.nonnull, pointer.align, pointer.captures, pointer.access),
        (true, Some(4), Captures::NONE, ModRef::READ)
    );
    assert_eq!(
        (merged.function.memory.argument, merged.function.memory.other),
        (ModRef::READ, ModRef::NONE)
    );
    assert_eq!(merged.result.ranges.len(), 2);
}

#[test]
fn nothing_unmodelled_is_dropped() {
    let module = module(
        r#"define void @f(ptr nest inreg %p) #0 { load i8, ptr %p, !invariant.group !{}, !prof !{}, !novel !{}  ret void }
           attributes #0 = { cold naked novel(1) "no-nans-fp-math"="true" "unsafe-fp-math"="false" }"#,
    );
    let f = function(&module, "f");
    assert_eq!(f.attributes.function.other, ["naked", "novel(1)", r#""no-nans-fp-math"="true""#]);
    assert_eq!(f.attributes.parameters[0].other, ["nest", "inreg"]);
    assert_eq!(f.instructions[0].metadata.other, ["invariant.group", "novel"]);
}

#[test]
fn debug_information_names_lines_and_variables() {
    let module = module(TOUR);
    let f = function(&module, "debugged");
    assert_eq!(module.debug_line(&f.instructions[0]), Some(41));
    assert_eq!(module.variable_name(&f.debug_records[0]).as_deref(), Some("count"));
    assert_eq!(module.display_value(f, f.debug_records[0].operand().unwrap()), "%x");
}

#[test]
fn only_type_suffixes_are_mangling() {
    assert_eq!(Intrinsic::from_name("llvm.smax"), Some(Intrinsic::SMax));
    assert_eq!(Intrinsic::from_name("llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MemcpyInline));
    assert_eq!(Intrinsic::from_name("llvm.memset.pattern.p0.i64"), Some(Intrinsic::Other));
    assert_eq!(Intrinsic::from_name("smax"), None);
}

#[test]
fn a_library_function_needs_its_prototype_and_no_objection() {
    let recognise = |declaration: &str, call: &str, attributes: &str| {
        let module = module(&format!(
            "declare {declaration} define void @f() {attributes} {{ call {call} ret void }}"
        ));
        let f = function(&module, "f");
        module.library_function(f, &f.instructions[0])
    };
    assert_eq!(
        recognise("ptr @malloc(i64)", "ptr @malloc(i64 1)", ""),
        Some(LibraryFunction::Malloc)
    );
    assert_eq!(recognise("ptr @malloc(i32)", "ptr @malloc(i32 1)", ""), None);
    assert_eq!(recognise("ptr @malloc(i64)", "ptr @malloc(i64 1)", "\"no-builtin-malloc\""), None);
    assert_eq!(recognise("ptr @_Znwm(i64) nobuiltin", "ptr @_Znwm(i64 1)", ""), None);
    assert!(recognise("ptr @_Znwm(i64) nobuiltin", "ptr @_Znwm(i64 1) builtin", "").is_some());
    assert_eq!(
        recognise("float @ceilf(float)", "float @ceilf(float 1.0)", ""),
        Some(LibraryFunction::Math(Intrinsic::Ceil))
    );
    assert!(
        ["__memcpy_chk", "sinf", "puts"].into_iter().all(is_c_library_name)
            && !is_c_library_name("use")
    );
}

#[test]
fn tags_and_scopes_decide_aliasing() {
    let loads = [
        "!tbaa !{!2, !2, i64 0}",
        "!tbaa !{!3, !3, i64 0}",
        "!tbaa !{!1, !1, i64 0}",
        "!tbaa !{!4, !2, i64 0}",
        "!tbaa !{!4, !2, i64 4}",
        "!alias.scope !{!6}",
        "!alias.scope !{!6, !7}",
        "!noalias !{!6}",
    ];
    let module = module(&format!(
        r#"define void @f(ptr %p) {{ {} ret void }}
           !0 = !{{!"root"}}  !1 = !{{!"char", !0, i64 0}}  !2 = !{{!"int", !1, i64 0}}  !3 = !{{!"float", !1, i64 0}}
           !4 = !{{!"pair", !2, i64 0, !2, i64 4}}  !5 = distinct !{{!5}}  !6 = distinct !{{!6, !5}}  !7 = distinct !{{!7, !5}}"#,
        loads.map(|tag| format!("load i32, ptr %p, {tag}\n")).concat()
    ));
    let access = |index: usize| &function(&module, "f").instructions[index].metadata;
    let apart = [(0, 1), (1, 3), (1, 4), (3, 4), (5, 7)];
    for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
        assert_eq!(
            access(a).may_alias(access(b)),
            !apart.contains(&(a.min(b), a.max(b))),
            "{a} and {b}"
        );
    }
}
