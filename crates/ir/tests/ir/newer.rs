use lockstep_ir::{Constant, GapKind, Symbol, parse, parse_tolerantly};

use crate::{error, module};

fn bits(constant: &str) -> Option<u128> {
    let module = parse(&format!("@g = global {constant}")).ok()?;
    match module.globals[0].initializer.as_ref()?.as_constant()? {
        Constant::Float(bits) => Some(*bits),
        other => panic!("{other:?}"),
    }
}

#[test]
fn floats_are_read_in_every_form() {
    let single = |value: f32| Some(u128::from(value.to_bits()));
    let cases = [
        ("float 1.000000e-01", single(0.1)),
        // Through a double, this would be a tie and round down to 1.
        ("float 1.00000005960464477539062500001", single(1.0000001)),
        ("float -0x1.8p+1", single(-3.0)),
        ("float 0x1.p-149", Some(1)),
        ("float 0x3FF8000000000000", single(1.5)),
        ("float f0x3DCCCCCD", single(0.1)),
        ("float +inf", single(f32::INFINITY)),
        ("float -inf", single(f32::NEG_INFINITY)),
        ("float -qnan", Some(0xffc0_0000)),
        ("float +nan(0x12)", Some(0x7fc0_0012)),
        ("float -snan(0x1)", Some(0xff80_0001)),
        ("half 1.000000e-01", Some(0x2e66)),
        ("bfloat f0x3F80", Some(0x3f80)),
        ("x86_fp80 -2.0", Some(0xc000_8000_0000_0000_0000)),
        ("x86_fp80 +qnan", Some(0x7fff_c000_0000_0000_0000)),
        ("fp128 1.0", Some(0x3fff << 112)),
        ("fp128 f0x3FFF0000000000000000000000000001", Some(0x3fff << 112 | 1)),
        ("ppc_fp128 1.0", Some(0x3ff << 52)),
        ("float 1.0e39", None),
        ("float 1.0e-50", None),
        ("float f0x3F80", None),
        ("float +snan(0x0)", None),
        ("float +nan(0x400000)", None),
        ("float inf", None),
    ];
    for (constant, expected) in cases {
        assert_eq!(bits(constant), expected, "{constant}");
    }
}

#[test]
fn the_smaller_novelties_are_read() {
    module(
        "define <2 x ptr> @f(i8 %x) {
           %a = call i8 @llvm.abs.i8(i8 %x, /* is_int_min_poison= */ i1 true)
           %slot = alloca b16
           %raw = load b16, ptr %slot
           %n = bitcast b16 %raw to i16
           br label %f0x1
         f0x1:
           ret <2 x ptr> splat (ptr null)
         }",
    );
}

#[test]
fn an_unknown_word_costs_the_item_that_holds_it_and_its_users() {
    let cases = [
        ("%r = add nowrap i8 %x, 1", "nowrap"),
        ("%r = icmp ordered eq i8 %x, 1", "ordered"),
        ("%r = transmute i8 %x", "transmute"),
        ("%r = load fp4, ptr null", "fp4"),
        ("%r = load %new, ptr null", "fp6"),
        ("%r = load i8, ptr null, align 1, scoped 3", "scoped"),
        ("%r = load <2 x b8>, ptr null", "<2 x b8>"),
        ("store atomic elementwise <2 x i8> poison, ptr null monotonic, align 2", "elementwise"),
        ("%r = atomicrmw rotate ptr null, i8 1 seq_cst", "rotate"),
        ("%r = load i8, ptr @table", "fp8"),
    ];
    for (body, word) in cases {
        let text = format!(
            "%new = type {{ fp6 }}\n@table = global [2 x fp8] zeroinitializer
             define void @f(i8 %x) {{\n{body}\nret void\n}}
             define void @caller() {{ call void @f(i8 1) ret void }}
             define void @other() {{ ret void }}"
        );
        let module = parse_tolerantly(&text).expect(body);
        let reached = module.spread_to_users(module.gaps.iter().map(|gap| (gap.symbol, gap)));
        let cause = |name| {
            let gap = reached.get(&Symbol::Function(module.find_function(name).unwrap()))?;
            assert_eq!(gap.kind, GapKind::Unknown);
            Some(module.text(gap.span))
        };
        assert_eq!(["f", "caller", "other"].map(cause), [Some(word), Some(word), None], "{body}");
        assert!(error(&text).contains("may be newer"), "{}", error(&text));
    }
}

#[test]
fn the_instruction_after_a_call_is_no_attribute_of_it() {
    let text =
        |rest: &str| format!("declare void @g()\ndefine {{}} @f() {{\n  call void @g(){rest}\n}}");
    for rest in
        [" nounwind\n  ret {} poison", " ret {} poison", " tail\ncall void @g() unreachable"]
    {
        module(&text(rest));
    }
    let unknown = |rest: &str| {
        let module = parse_tolerantly(&text(rest)).unwrap();
        module.gaps.first().map(|gap| module.text(gap.span).to_owned())
    };
    assert_eq!(unknown("\n  barrier\n  ret {} poison").as_deref(), Some("barrier"));
    assert_eq!(unknown(" barrier\n  ret {} poison"), None);
}

#[test]
fn a_slip_of_the_hand_is_still_an_error() {
    let cases = [
        ("%r = addd i8 %x, 1", "did you mean `add`?"),
        ("%r = add i8 x, 1", "not a value of type i8"),
        ("%r = add %x, 1", "no type is named %x"),
        ("%r = add int %x, 1", "expected a type"),
        ("%r = icmp equal i8 %x, 1", "expected a condition"),
        ("ret poison", "expected a type"),
    ];
    for (body, cause) in cases {
        let text = format!("define void @f(i8 %x) {{\n{body}\nret void\n}}");
        let errors = parse_tolerantly(&text).map(drop).expect_err(body);
        assert!(errors[0].message.contains(cause), "{body}: {}", errors[0]);
    }
}

#[test]
fn a_missing_at_sign_is_reported_at_its_own_line() {
    let text = "declare i8 @llvm.ctpop.i8(i8)
define i8 src(i8 %x) {
  %r = call i8 @llvm.ctpop.i8(i8 %x)
  ret i8 %r
}";
    assert!(error(text).starts_with("2:11: expected the function's name"), "{}", error(text));
}
