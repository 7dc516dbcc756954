//! Any text is read as modules that its comparisons name, or refused with a position in it.
#![no_main]

use lockstep_ir::{Wanted, parse_tolerantly, read_pasted, span_in_pasted};

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = parse_tolerantly(text);
    for wanted in [Wanted::Module, Wanted::Comparisons, Wanted::Checks] {
        match read_pasted(text, wanted) {
            None => {}
            Some(Err(errors)) => assert!(text.get(errors[0].span.range()).is_some()),
            Some(Ok(reading)) => {
                let count = reading.modules.len();
                assert!(count == 1 || !reading.comparisons.is_empty());
                assert!(
                    reading.comparisons.iter().all(|it| it.source < count && it.target < count)
                );
                for module in &reading.modules {
                    let spans = module
                        .gaps
                        .iter()
                        .map(|gap| span_in_pasted(text, &module.source, gap.span));
                    spans.for_each(|span| assert!(text.get(span.range()).is_some()));
                }
            }
        }
    }
});
