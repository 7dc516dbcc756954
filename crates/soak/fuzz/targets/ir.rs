//! Any bytes are refused with a position, or read as a module that survives printing.
#![no_main]

use lockstep_ir::{decode, parse, same_function};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = decode(bytes) else { return };
    match parse(&text) {
        Err(errors) => assert!(text.get(errors[0].span.range()).is_some()),
        // Metadata that nothing refers to is not printed.
        Ok(module) if module.to_string().trim().is_empty() => {}
        Ok(module) => {
            let again = parse(&module.to_string()).expect("the printed module parses");
            assert!(module.definitions().all(|(id, _)| same_function(&module, id, &again, id)));
        }
    }
});
