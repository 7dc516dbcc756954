//! Whatever types a call has, a rewritten module is a valid one.
#![no_main]

use lockstep_ir::{Lowering, OPAQUE, ObstacleKind, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(module) = parse(text) else { return };
    if parse(&module.to_string()).is_err() {
        return;
    }
    let mut lowered =
        module.lowered(Lowering { vscale: Some(2), has_plain_inputs: text.len() % 2 == 0, stance: Some([lockstep_ir::Stance::Opaque, lockstep_ir::Stance::OneThread][text.len() / 2 % 2]) });
    // Unlike an intrinsic, an unknown function must be declared to be read back.
    for function in lowered.module.functions.iter_mut().filter(|it| it.name.starts_with(OPAQUE)) {
        function.implicit = false;
    }
    let is_whole = lowered.obstacles.values().all(|it| it.kind != ObstacleKind::ScalableLayout);
    // A name that the rewrite gives, or a declaration with other types, may clash with the text's.
    if is_whole && !text.contains('~') && !text.contains("declare") {
        parse(&lowered.module.to_string()).expect("the rewritten module parses");
    }
});
