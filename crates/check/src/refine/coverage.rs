//! Which blocks of a loop no run within the bounds reaches.

use std::collections::BTreeMap;

use lockstep_ir::{BlockId, Cfg, Part};
use lockstep_model::Side;
use lockstep_model::compact::Prune;
use lockstep_term::Term;

use super::prover::Prover;
use super::queries::{Choices, Layout, Problem};

impl Prover<'_> {
    /// The first such block, in words. One that the solver cannot tell about counts too.
    pub fn unreached_block(&mut self, problem: &Problem) -> Option<String> {
        let (encoding, t) = (problem.encoding, problem.encoding.world.terms);
        let mut open: BTreeMap<(Side, BlockId), Term> = BTreeMap::new();
        for side in Side::BOTH {
            for part in Cfg::new(encoding.world.program(side).function()).parts(&|first| first)? {
                let Part::Region(region) = part else { continue };
                open.extend(region.blocks.iter().map(|&block| ((side, block), Term::FALSE)));
            }
            for visit in &encoding.run(side).visits {
                if let Some(reached) = visit.block.and_then(|block| open.get_mut(&(side, block))) {
                    *reached = t.or(*reached, visit.reached);
                }
            }
        }
        let is_checked = t.and(encoding.source_completes(), t.not(encoding.target.cut_off));
        while !open.is_empty() {
            let formula = t.and(is_checked, t.or_all(open.values().copied()));
            let Ok(Some(mut model)) =
                self.solve(t, &problem.query(formula, Layout::Loose, Choices::Likeliest))
            else {
                break;
            };
            problem.settle_choices(&mut model);
            let before = open.len();
            open.prune(|_, reached| !model.eval_bool(t, *reached));
            if open.len() == before {
                break;
            }
        }
        let &(side, block) = open.keys().next_back()?;
        let block = encoding.world.program(side).function().block(block);
        Some(format!("{} at line {} of the {side}", block.name, block.line))
    }
}
