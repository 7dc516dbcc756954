//! The values of terms on a few made-up inputs. Terms that agree on those may be equal.

use lockstep_term::{Bv, Op, Sort, Term, Terms, Value};
use rustc_hash::FxHashMap;

use crate::world::common::kind;

pub const PRINTS: usize = 2;

const ROUNDS_PER_PRINT: usize = 2;

#[derive(Default)]
pub struct Samples([FxHashMap<Term, Value>; PRINTS * ROUNDS_PER_PRINT]);

impl Samples {
    /// Digests of the terms' values. There are several, as terms may agree only on the paths that lead to them.
    pub fn prints(&mut self, t: &Terms, terms: &[Term]) -> [u64; PRINTS] {
        let mut prints = [0; PRINTS];
        for (round, values) in self.0.iter_mut().enumerate() {
            for &root in terms {
                t.fill(root, values, |term, node, values| {
                    let operands: Vec<&Value> = node.args.iter().map(|arg| &values[arg]).collect();
                    match node.op {
                        Op::Var(_) | Op::Apply(_) => {
                            made_up(t.sort(term), kind((round, node.op, operands)))
                        }
                        op => t.as_value(term).unwrap_or_else(|| op.eval(&operands)),
                    }
                });
                let print = &mut prints[round / ROUNDS_PER_PRINT];
                *print = kind((round, *print, &values[&root]));
            }
        }
        prints
    }
}

fn made_up(sort: Sort, seed: u64) -> Value {
    let mut random = fastrand::Rng::with_seed(seed);
    match sort {
        Sort::BitVec(width) => Bv::new(width, random.u128(..)).into(),
        _ => random.bool().into(),
    }
}
