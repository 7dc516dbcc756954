//! The cross-checks, each on a batch of programs that a seed decides.

mod c_pairs;
mod concrete;
mod native;
mod optimiser;
mod pairs;
mod samples;
mod solvers;
mod text;

use crate::generate::{self, Features, PRELUDE};
use crate::tally::Tally;
use anyhow::Result;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Check {
    /// The interpreter against lli, and the encoder against the interpreter, on concrete inputs
    Concrete,
    /// Verdicts on narrow mutants against brute force
    Brute,
    /// Verdicts on mutants against runs of the interpreter
    Mutants,
    /// Every function refines itself
    Itself,
    /// What opt makes refines its input, and mutants of it are judged as above
    Opt,
    /// The built-in solver against Z3, query by query
    Solvers,
    /// Proofs of the equivalence relation against brute force
    Equivalence,
    /// Printing and parsing, and the verifier against llvm-as
    Text,
    /// Mutants of the pairs in tests/ir
    Samples,
    /// Those pairs as they are, against what they expect. Every round would be the same, so only the first has it
    Expectations,
    /// As mutants and opt, on programs with attributes, metadata, escapes, address spaces, defined callees and exceptions
    Promises,
    /// C through real pipelines, and mutants of the result, against native runs
    Native,
    /// Verdicts on C pairs against native runs under sanitizers, and each counterexample against its test
    CPairs,
}

impl Check {
    /// How many programs a batch has. Slow checks get fewer, so that each has a fair share of the time.
    pub fn batch_size(self) -> usize {
        match self {
            Check::Concrete | Check::Brute | Check::Itself | Check::Samples => 200,
            Check::Mutants | Check::Opt => 150,
            Check::Promises => 100,
            Check::Native => 10,
            Check::CPairs => 5,
            Check::Solvers | Check::Equivalence | Check::Text | Check::Expectations => 20,
        }
    }
}

pub struct Batch {
    rng: Rng,
    size: usize,
    tally: Tally,
}

impl Batch {
    pub fn run(check: Check, seed: u64, size: usize) -> Result<Tally> {
        let rng = Rng::with_seed(seed << 4 | check as u64).fork();
        let mut batch = Batch { rng, size, tally: Tally::default() };
        match check {
            Check::Concrete => batch.concrete()?,
            Check::Brute => batch.mutants(Features::narrowed),
            Check::Mutants => batch.mutants(|features| features),
            Check::Itself => batch.itself(),
            Check::Opt => batch.optimiser(|features| features)?,
            Check::Promises => {
                batch.mutants(Features::with_promises);
                batch.optimiser(Features::with_promises)?
            }
            Check::Native => batch.native()?,
            Check::CPairs => batch.c_pairs()?,
            Check::Solvers => batch.solvers()?,
            Check::Equivalence => batch.equivalence(),
            Check::Text => batch.text()?,
            Check::Samples => batch.mutated_samples()?,
            Check::Expectations => batch.expectations()?,
        }
        Ok(batch.tally)
    }

    fn program(&mut self, name: &str, adapt: impl Fn(Features) -> Features) -> generate::Program {
        self.tally.count("programs");
        generate::program(name, adapt(Features::random(&mut self.rng)), &mut self.rng)
    }

    /// A module with a new function `@f`.
    fn module(&mut self, adapt: impl Fn(Features) -> Features) -> String {
        with_prelude(&self.program("f", adapt).text)
    }
}

/// The function, after as much of the prelude as it mentions.
fn with_prelude(function: &str) -> String {
    let mut text = function.to_owned();
    for item in PRELUDE.split_inclusive('\n').rev() {
        let name = item.find('@').and_then(|at| item[at..].split(['(', ' ']).next());
        if name.map_or(function.contains('!'), |name| mentions(&text, name)) {
            text.insert_str(0, item);
        }
    }
    text
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(['(', ')', ',', ' ', '\n']).any(|word| word == name)
}
