//! Holds the proofs of generated rules against ordinary checks at widths 1 to 16 and 64.
//!
//! `cargo run --release -p lockstep-rules --example soak -- [FIRST_SEED [COUNT]]`

#[path = "../tests/rules/generate.rs"]
mod generate;

use std::process::ExitCode;
use std::time::Instant;

const SECONDS_FOR_A_CHECK: f64 = 0.02;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|word| word.parse()).collect();
    let (first, count) = match numbers.as_deref() {
        Ok([]) => (0, 20_000),
        Ok(&[first]) => (first, 20_000),
        Ok(&[first, count]) => (first, count),
        _ => {
            eprintln!("usage: soak [FIRST_SEED [COUNT]]");
            return ExitCode::from(2);
        }
    };
    let (start, mut tally) = (Instant::now(), generate::Tally::default());
    for seed in (first..).take(count as usize) {
        let known = tally.faults.len();
        tally.hold_against_checks(seed, SECONDS_FOR_A_CHECK, &|| {
            start.elapsed().as_secs_f64() * 1000.0
        });
        tally.faults[known..].iter().for_each(|fault| println!("{fault}"));
        if tally.rules % 500 == 0 || tally.rules == count {
            let generate::Tally { rules, proved, agreed, undecided, faults } = &tally;
            println!(
                "{rules} rules, {proved} proved; their checks: {agreed} correct, {undecided} unknown, {} wrong",
                faults.len()
            );
        }
    }
    ExitCode::from(u8::from(!tally.faults.is_empty()))
}
