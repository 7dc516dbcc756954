//! A file of patterns for invariants.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = lockstep_relate::Patterns::parse(text) {
        assert!((1..=text.split('\n').count()).contains(&(error.line as usize)));
    }
});
