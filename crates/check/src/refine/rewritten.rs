//! Rewrites of a pair for which only a `correct` counts.

use lockstep_ir::Module;
use lockstep_model::{Caveat, Side};

use super::prover::{Prover, Task};
use crate::Verdict;
use crate::finding::Finding;
use crate::pair::Pair;

impl Prover<'_> {
    /// Tries a tail recursion or a call of `strlen` as the loop that the other side has, and then the library calls that the
    /// target has dropped as what they do. It gives only a proof with no bound.
    pub fn prove_rewritten(&mut self) -> Option<Finding> {
        let Task { source, target, pair, options, .. } = self.task;
        if self.task.is_equivalence()
            || options.fail_src_ub
            || source.function().ty != target.function().ty
        {
            return None;
        }
        let (source, target) = ((source.module, source.id), (target.module, target.id));
        let as_loops = lockstep_ir::as_loops(source, target).and_then(|modules| {
            self.in_modules(&modules, |prover| {
                prover.briefly(u64::MAX, 0.4, Prover::prove_by_induction)
            })
        });
        as_loops.or_else(|| {
            let modules = lockstep_ir::with_library_spelt_out(source, target)?;
            let mut finding =
                self.in_modules(&modules, |prover| prover.briefly(u64::MAX, 0.6, Prover::judge));
            let contract =
                |name| Caveat::LibraryContract.at(Side::Source, 0).about(name).to_string();
            finding.assumptions.extend(pair.dropped_library_calls().into_iter().map(contract));
            // A bound would be about loops that the user has not written.
            (finding.verdict == Verdict::Correct && finding.bound.is_none()).then_some(finding)
        })
    }

    fn in_modules<T>(&mut self, modules: &[Module; 2], work: impl FnOnce(&mut Prover) -> T) -> T {
        let Pair { mut source, mut target } = self.task.pair;
        [source.module, target.module] = modules.each_ref();
        let task =
            Task { is_stand_in: true, ..Task::new(&Pair { source, target }, self.task.options) };
        self.on_behalf(task, work)
    }
}
