//! Runs small functions and checks what they do, and what a replay makes of a pair of them.

mod comparison;
mod memory;
mod promises;
mod values;

use lockstep_interp::witness::{Argument, Block, BlockName, Lane, Provenance};
use lockstep_interp::{Detail, Options, Pair, Replay, Witness, replay};

/// Replays `@src` against `@tgt`, or against itself if there is none.
fn replay_with(text: &str, witness: &Witness, options: Options) -> Replay {
    let module = lockstep_ir::parse(text).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"));
    let source = module.find_function("src").unwrap();
    let target = module.find_function("tgt").unwrap_or(source);
    replay(&Pair::new(&module, source, &module, target), witness, &options)
}

fn traced(text: &str, witness: &Witness) -> Replay {
    replay_with(
        text,
        witness,
        Options { detail: Detail::Trace, fuel: 100_000, ..Options::default() },
    )
}

fn integers(arguments: &[u64]) -> Witness {
    let arguments =
        arguments.iter().map(|bits| Argument::Lanes(vec![Lane::Bits((*bits).into())])).collect();
    Witness { arguments, ..Witness::default() }
}

/// Every argument points to the start of one block.
fn one_block(count: usize) -> Witness {
    let pointer =
        Lane::Pointer { address: 64, provenance: Provenance::Block(BlockName::Outside(1)) };
    let block = Block { address: 64, size: 8, ..Block::default() };
    Witness {
        arguments: vec![Argument::Lanes(vec![pointer]); count],
        blocks: [(BlockName::Outside(1), block)].into(),
        ..Witness::default()
    }
}

/// Each line of a table is `type | instructions | expectation`. The instructions are separated by `;`, and the last gives
/// the result. The expectation is the value, or `poison:` or `undefined:` and part of the reason.
fn check_table(prelude: &str, table: &str) {
    for line in table.lines().filter(|line| !line.trim().is_empty()) {
        let [ty, body, expected] = line.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (before, last) = body.rsplit_once(';').unwrap_or(("", body));
        let text = format!(
            "{prelude}\ndefine {ty} @src() {{\n{}\n%r = {last}\nret {ty} %r\n}}",
            before.replace(';', "\n")
        );
        let run = traced(&text, &Witness::default()).source;
        let holds = match expected.split_once(": ") {
            Some(("poison", why)) => {
                run.summary == "returns poison"
                    && run
                        .steps
                        .iter()
                        .any(|step| step.note.as_ref().is_some_and(|note| note.contains(why)))
            }
            Some(("undefined", why)) => {
                run.summary.starts_with("has undefined behaviour") && run.summary.contains(why)
            }
            _ => run.summary == format!("returns {expected}"),
        };
        assert!(holds, "{line}\n{}\n{:?}", run.summary, run.steps);
    }
}
