//! Looks for a counterexample by running both sides on random and boundary inputs, and on changes to those that got furthest.

mod corpus;
mod inputs;
mod values;

use lockstep_interp::{Detail, Ending, Options, Pair, Witness, replay};
use lockstep_ir::Function;

use super::proof;
use corpus::Corpus;
use inputs::{Inputs, Style};

/// Every run of this many has large numbers and buffers, so that loops go round often.
const LONG_EVERY: u32 = 8;
const SHORT_FUEL: u64 = 1 << 12;
const LONG_FUEL: u64 = 1 << 17;
/// The work that a run may take on average.
const WORK_PER_RUN: u64 = 1 << 13;
/// How often what a run asks for is answered, and it is run again. Each round of a lazy input follows one more pointer.
const ANSWER_ROUNDS: usize = 3;
const LAZY_ROUNDS: usize = 12;
/// While parts of the target have not run, the search goes on for `Search::runs` after its last progress, up to this many times.
const MAX_EXTENSIONS: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// How many inputs to try. The search ends sooner if they run long, and later while it reaches new code.
    pub runs: u32,
    pub seed: u64,
    pub undef_inputs: bool,
    pub poison_inputs: bool,
}

/// A witness whose one run proves that the target does not refine the source. One that touches no unsettled point is preferred.
pub fn search(pair: &Pair, settings: &Search, stop: &dyn Fn() -> bool) -> Option<Witness> {
    if pair.source.unsupported_signature().is_some()
        || pair.source.function.ty != pair.target.function.ty
    {
        return None;
    }
    let mut inputs = Inputs::new(pair, settings.seed);
    let mut corpus = Corpus::new(pair);
    let run_callees = exported_callees_agree(pair);
    let (mut work, mut long_fuel, mut unsettled) = (0, LONG_FUEL, None);
    // A pass through a large function needs more.
    let short_fuel = SHORT_FUEL.max(32 * pair.source.function.instructions.len() as u64);
    let (mut run, mut end) = (0, settings.runs);
    while run < end {
        // Ordinary values make the better counterexample, so they come first.
        let exotic = (settings.runs / 2..settings.runs).contains(&run);
        let mutates =
            run >= LONG_EVERY && (run % 4 != 3 || run >= settings.runs) && corpus.has_gaps();
        let mutant =
            (mutates && !inputs.values.one_in(4)).then(|| corpus.mutant(&mut inputs)).flatten();
        let (mut witness, style) = mutant.unwrap_or_else(|| {
            let style = Style {
                long: run % LONG_EVERY == LONG_EVERY - 1,
                lazy: inputs.reads_memory() && run % 3 != 0,
                undef: exotic && settings.undef_inputs,
                poison: exotic && settings.poison_inputs,
            };
            inputs.set_style(style);
            (inputs.witness(), style)
        });
        run += 1;
        let fuel = if style.long { long_fuel } else { short_fuel };
        let options = Options { fuel, run_callees, detail: Detail::Requests };
        for rounds_left in (0..if style.lazy { LAZY_ROUNDS } else { ANSWER_ROUNDS }).rev() {
            if stop() || work > u64::from(settings.runs) * WORK_PER_RUN {
                return unsettled;
            }
            let replayed = replay(pair, &witness, &options);
            work += replayed.source.work + replayed.target.work;
            // What provenance survives in memory is the least settled part of the model, so that is left to the solver.
            if proof(pair, &witness, &options, &replayed)
                .is_some_and(|difference| !difference.provenance_only)
            {
                if replayed.unsettled.is_empty() {
                    return Some(witness);
                }
                unsettled.get_or_insert_with(|| witness.clone());
            }
            // A function that often runs on and on is not worth the full fuel each time.
            let runs_on = replayed.source.ending == Ending::OutOfFuel;
            if style.long && runs_on {
                long_fuel = (long_fuel / 2).max(4 * SHORT_FUEL);
            }
            if rounds_left == 0
                || (style.lazy && runs_on)
                || !inputs.answer(&mut witness, &replayed)
            {
                if corpus.consider(witness, style, replayed)
                    && corpus.has_gaps()
                    && run > LONG_EVERY
                {
                    end = run
                        .saturating_add(settings.runs)
                        .min(settings.runs.saturating_mul(MAX_EXTENSIONS));
                }
                break;
            }
        }
    }
    unsettled
}

/// Whether callees can be run without blaming their caller for a change that is reported of one of them.
fn exported_callees_agree(pair: &Pair) -> bool {
    let (source, target) = (pair.source.module, pair.target.module);
    let is_exported_callee = |function: &&Function| {
        !function.is_declaration()
            && !function.linkage.is_local()
            && function.name != pair.source.function.name
    };
    pair.source.functions().filter(is_exported_callee).all(|function| {
        let twin = target.find_function(&function.name).map(|id| target.function(id));
        twin.is_some_and(|twin| target.text(twin.span) == source.text(function.span))
    })
}
