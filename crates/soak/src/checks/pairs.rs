//! A function against itself, and against itself with one change.

use super::Batch;
use crate::case::Case;
use crate::generate::{self, Features};
use crate::mutate::mutant;
use crate::tally::Tally;
use lockstep_check::{Options, Reason, Relation, Request, Verdict};

const MOST_TRIES: usize = 30;

impl Batch {
    pub(super) fn itself(&mut self) {
        for _ in 0..self.size {
            let source = self.module(|features| features);
            // Identical functions would be taken for correct without a look at what they do.
            let target = source.replace("entry:\n", "entry:\n  %unused = add i8 0, 0\n");
            let case = Case::new("f", &source, &target, Options::default());
            let finding = case.verdict(&mut self.tally);
            if finding.verdict == Verdict::Incorrect {
                let why = format!("it does not refine itself: {}", finding.detail);
                self.tally.disagree(&why, &case.request);
            }
        }
    }

    pub(super) fn mutants(&mut self, adapt: impl Fn(Features) -> Features) {
        for _ in 0..self.size {
            let module = self.module(&adapt);
            self.judge_mutant(&module, "f", Options::default());
        }
    }

    /// The relation takes only what clang makes of C, so most programs are refused and do not count.
    pub(super) fn equivalence(&mut self) {
        let options = Options { relation: Some(Relation::Equivalence), ..Options::default() };
        for _ in 0..self.size * MOST_TRIES {
            let features = Features {
                narrow: true,
                loops: true,
                branches: self.rng.bool(),
                ..Features::default()
            };
            let source = generate::program("f", features, &mut self.rng).text;
            let Some(target) = mutant(&source, "f", &mut self.rng) else { continue };
            let mut tally = Tally::default();
            let (finding, _) = Case::new("f", &source, &target, options.clone()).judge(&mut tally);
            if finding.reason != Some(Reason::Unsupported) {
                tally.count("programs");
                self.tally.add(tally);
            }
            if self.tally.of("programs") == self.size as u64 {
                break;
            }
        }
    }

    /// Requests with their native verdicts, for another host to check again.
    pub fn verdicts(seed: u64, size: usize) -> Vec<(Request, Verdict)> {
        let mut batch =
            Batch { rng: fastrand::Rng::with_seed(seed), size, tally: Tally::default() };
        let decide = |_| {
            let source = batch.module(|features| features);
            let case =
                Case::new("f", &source, &mutant(&source, "f", &mut batch.rng)?, Options::default());
            let finding = case.verdict(&mut batch.tally);
            (finding.verdict != Verdict::Unknown && finding.bound.is_none())
                .then_some((case.request, finding.verdict))
        };
        (0..size).filter_map(decide).collect()
    }

    /// The mutant is the target or the source, by chance.
    pub(super) fn judge_mutant(&mut self, module: &str, name: &str, options: Options) {
        let Some(mutant) = mutant(module, name, &mut self.rng) else { return };
        let [source, target] = if self.rng.bool() { [module, &mutant] } else { [&mutant, module] };
        Case::new(name, source, target, options).judge(&mut self.tally);
    }
}
