//! A function that only its own module can call is right if its callers are.

use std::collections::BTreeSet;

use lockstep_encode::Callees;
use lockstep_ir::{Exposure, FunctionId};
use lockstep_model::compact::Gather;

use super::prover::{Prover, Task};
use crate::finding::Finding;
use crate::pair::{Pair, Side};
use crate::report::{Reason, Verdict};
use crate::request::Options;

/// Whether the pair is judged through its callers where it does not hold alone. Naming it asks for it alone.
pub(crate) fn is_private(pair: &Pair, options: &Options) -> bool {
    let is_only_called = |side: Side| {
        side.module.function(side.function).linkage.is_local()
            && Exposure::new(side.module).is_only_called(side.module, side.function)
    };
    let [source, target] =
        [pair.source, pair.target].map(|side| &side.module.function(side.function).name);
    !std::ptr::eq(pair.source.module, pair.target.module)
        && options.functions.is_empty()
        && source == target
        && is_only_called(pair.source)
        && is_only_called(pair.target)
        && !entry_points(pair).is_empty()
}

/// The names of the functions that others may call, and from which either side's calls lead to the pair.
fn entry_points<'a>(pair: &Pair<'a>) -> BTreeSet<&'a str> {
    let of = |Side { module, function }: Side<'a>| {
        let exposure = Exposure::new(module);
        let leads_to_it = |id: FunctionId| {
            !exposure.is_only_called(module, id) && module.with_callees(id).contains(&function)
        };
        module
            .definitions()
            .filter(|it| leads_to_it(it.0))
            .map(|it| &*it.1.name)
            .collect::<Vec<_>>()
    };
    [pair.source, pair.target].into_iter().flat_map(of).gather()
}

impl Prover<'_> {
    /// `alone` is the finding about the function by itself, unless its signature has changed.
    pub fn judge_through_callers(&mut self, alone: Option<Finding>) -> Finding {
        let (own, names) = (self.task.clone(), entry_points(&self.task.pair));
        let mut whole = Finding::correct(None);
        let lacks_one = |side: Side| {
            names.iter().any(|name| {
                side.module
                    .find_function(name)
                    .is_none_or(|id| side.module.function(id).is_declaration())
            })
        };
        let stems = crate::pairing::stems(own.options);
        let has_stem = names.iter().any(|it| it.starts_with(stems.0) || it.starts_with(stems.1));
        let lacking = [own.pair.source, own.pair.target].map(lacks_one);
        if lacking == [true; 2] || (has_stem && lacking.contains(&true)) {
            let detail =
                "Only this module calls it, but its callers have other names in the target.";
            return alone.unwrap_or_else(|| Finding::unknown(Reason::NoProof, detail));
        }
        for name in &names {
            let side = |side: Side<'_>| {
                side.module
                    .find_function(name)
                    .filter(|&id| !side.module.function(id).is_declaration())
            };
            // A caller that only one side has is reported by itself, or is new.
            let Some((source, target)) = side(own.pair.source).zip(side(own.pair.target)) else {
                continue;
            };
            let pair = Pair {
                source: Side { function: source, ..own.pair.source },
                target: Side { function: target, ..own.pair.target },
            };
            if pair.source.module.function(source).ty != pair.target.module.function(target).ty {
                continue;
            }
            self.task = Task {
                callees: Callees::Required,
                opaque: BTreeSet::new(),
                is_stand_in: true,
                ..Task::new(&pair, own.options)
            };
            let finding = self.judge();
            self.task = own.clone();
            if finding.verdict != Verdict::Correct {
                let detail = format!(
                    "Only this module calls it, so it is judged through @{name}. {}",
                    finding.detail
                );
                return match alone {
                    Some(alone)
                        if alone.verdict == finding.verdict
                            || alone.verdict == Verdict::Correct
                                && finding.verdict == Verdict::Unknown =>
                    {
                        alone
                    }

                    _ if finding.verdict == Verdict::Incorrect => Finding { detail, ..finding },
                    _ => Finding::unknown(finding.reason.unwrap_or(Reason::NoProof), detail),
                };
            }
            whole.bound = whole.bound.into_iter().chain(finding.bound).min();
            let new: Vec<String> = finding
                .assumptions
                .into_iter()
                .filter(|it| !whole.assumptions.contains(it))
                .collect();
            whole.assumptions.extend(new);
        }
        let names: Vec<String> = names.iter().map(|name| format!("@{name}")).collect();
        let extent = whole.bound.map_or("for every input".to_owned(), crate::wording::up_to);
        Finding {
            detail: format!(
                "Only this module calls it, and with it inlined the target refines the source in {}, {extent}.",
                names.join(", ")
            ),
            ..whole
        }
    }
}
