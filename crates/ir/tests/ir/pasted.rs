use lockstep_ir::decode;

use crate::{TOUR, error, function, module};

#[test]
fn the_way_a_file_was_saved_does_not_matter() {
    let clean = module(TOUR).to_string();
    let utf16 = |unit: fn(u16) -> [u8; 2], mark: &str| {
        format!("{mark}{TOUR}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let variants = [
        TOUR.replace('\n', "\r\n").into_bytes(),
        TOUR.replace('\n', "\r").into_bytes(),
        TOUR.replace("  ", "\t").trim_end().into(),
        TOUR.replace("  ", "\u{a0}\u{200b}").replace(" = ", "\u{a0}=\u{a0}").into(),
        format!("\u{feff}{TOUR}").into(),
        format!("```llvm\n{TOUR}```").into(),
        format!("Here's the “bug”:\n\n```llvm\n{TOUR}```\nThanks!").into(),
        format!("; CHECK: [[X:%.*]] = \"ü\n/* note */{TOUR}").into(),
        [b"; caf\xe9\n", TOUR.as_bytes()].concat(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_be_bytes, "\u{feff}"),
    ];
    for bytes in variants {
        assert_eq!(module(&decode(&bytes).unwrap()).to_string(), clean);
    }
}

#[test]
fn spans_point_into_the_text_as_it_was_pasted() {
    let module = module("Voilà:\n```\ndefine i8 @f(i8 %größe) {\n  ret i8 %größe ; done\n}\n```");
    let ret = &function(&module, "f").instructions[0];
    assert_eq!((module.text(ret.span), ret.line), ("ret i8 %größe", 4));
}

#[test]
fn ir_outside_a_fence_is_never_dropped() {
    assert!(
        error("Look\ndefine void @f() { ret void }\n```\ndeclare void @g()\n```")
            .starts_with("1:1: expected")
    );
}

#[test]
fn other_formats_are_named() {
    let cases = [
        (" \n", "empty"),
        ("; nothing", "only comments"),
        ("#include <stdio.h>\nint main(void) { return 0; }", "looks like C"),
        ("unsigned twice(unsigned x) {\n  return x * 2;\n}", "looks like C"),
        ("--- a.ll\n+++ b.ll\n@@ -1 +1 @@", "a diff"),
        (
            "define i8 @f(i8 %x) {\n-  %r = mul i8 %x, 2\n+  %r = shl i8 %x, 1\n  ret i8 %r\n}",
            "a diff",
        ),
        (
            "----------\ndefine i8 @src() {\n#0:\n  ret i8 1\n}\n=>\ndefine i8 @tgt() {\n#0:\n  ret i8 1\n}",
            "Alive2",
        ),
        ("BC\u{fffd}\u{fffd}5\u{14}", "bitcode"),
    ];
    for (text, cause) in cases {
        assert!(error(text).contains(cause), "{text}: {}", error(text));
    }
    assert!(decode(b"BC\xc0\xde\x35\x14").unwrap_err().message.contains("llvm-dis"));
    for (bytes, place) in
        [(&b"\n@\"caf\xe9\""[..], "2:1"), (b"d\0e\0f\0", "1:1"), (b"\x7fELF\x02\0", "1:1")]
    {
        let error = error(&decode(bytes).unwrap());
        assert!(error.starts_with(place) && error.contains("UTF-8"), "{error}");
    }
}

#[test]
fn older_spellings_mean_the_same_as_todays() {
    let old = module(
        "%list = type { %list*, void (%list)* }
         declare void @llvm.memset.p0i8.i64(i8* nocapture, i8, i64, i32, i1) argmemonly
         define i8 @f(%list* nocapture %p, i8 addrspace(1)** %q, <2 x i8> %v) argmemonly readonly {
           %b = bitcast %list* %p to i8*
           call void @llvm.memset.p0i8.i64(i8* %b, i8 0, i64 8, i32 4, i1 false)
           call void @llvm.lifetime.end.p0i8(i64 8, i8* %b)
           call void @llvm.dbg.value(metadata i8* %b, metadata !{}, metadata !DIExpression())
           %r = call i8 @llvm.experimental.vector.reduce.add.v2i8(<2 x i8> %v)
           ret i8 %r
         }",
    );
    let text = old.display_function(old.find_function("f").unwrap()).to_string();
    assert!(
        text.starts_with(
            "define i8 @f(ptr captures(none) %p, ptr %q, <2 x i8> %v) memory(argmem: read) {"
        ),
        "{text}"
    );
    assert!(
        text.contains("(ptr align 4 %b, i8 0, i64 8, i1 false)")
            && text.contains("end.p0i8(ptr %b)"),
        "{text}"
    );
    let f = function(&old, "f");
    assert_eq!(f.debug_records.len(), 1);
    assert_eq!(
        f.instructions[3].opcode.call().unwrap().intrinsic,
        Some(lockstep_ir::Intrinsic::ReduceAdd)
    );
}
