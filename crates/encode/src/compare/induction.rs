//! The conditions of a proof that two sides' loops run in step for every number of iterations.

use lockstep_ir::InstructionId;
use lockstep_term::{Budget, Meter, Term};

use super::invariant::{Guess, guesses};
use super::refinement::Sides;
use crate::Encoding;
use crate::flow::summary::LoopSummary;
use crate::memory::aliasing::AccessRecord;
use crate::memory::history::Spot;
use crate::settings::{Result, Side};

/// Guessed invariants for each pair of loops. Those that turn out not to be inductive are dropped.
pub struct Induction<'e, 'a> {
    encoding: &'e Encoding<'a>,
    pairs: Vec<LoopPair>,
    /// The loops do not run in step, or a summary does not cover its loop.
    out_of_step: Term,
}

struct LoopPair {
    /// Of the source's header and the target's.
    lines: [u32; 2],
    both_enter: Term,
    both_repeat: Term,
    given: Term,
    undefined_before: Term,
    /// They do not enter together, with the same events behind them and refined memory.
    enter_apart: Term,
    /// The first guess, while it stands, is that the source's memory is no less defined than the target's.
    memory_is_equal: bool,
    guesses: Vec<Guess>,
}

/// One round's conditions, under the guesses that still stand.
pub struct Round {
    /// For each standing guess, the condition under which it fails.
    pub guess_failures: Vec<Term>,
    /// All standing guesses hold at the heads of the loops.
    pub assumed: Term,
    /// The proof fails even if the guesses hold.
    pub out_of_step: Term,
    /// Replaces source variables by the target's equals. Apply it to every formula of the round.
    pub ties: Vec<(Term, Term)>,
}

impl<'a> Encoding<'a> {
    /// The header phis that were encoded as never undef, but may be.
    pub fn phis_that_meet_undef(&self) -> Vec<(Side, InstructionId)> {
        let cells = [(Side::Source, &self.source), (Side::Target, &self.target)]
            .into_iter()
            .flat_map(|(side, run)| {
                run.loops.iter().flat_map(|summary| &summary.cells).map(move |cell| (side, cell))
            });
        cells
            .filter(|(_, cell)| cell.meets_undef && cell.current.is_undef == Term::FALSE)
            .map(|(side, cell)| (side, cell.id))
            .collect()
    }

    /// For an encoding whose loops are summarised.
    pub fn induction(&self, budget: &Budget) -> Result<Induction<'_, 'a>> {
        let (t, meter) = (self.world.terms, Meter::new(budget));
        let sides = Sides::new(self.view(Side::Source), self.view(Side::Target), &meter);
        let reversed = Sides::new(sides.target, sides.source, &meter);
        let (mut pairs, mut out_of_step) = (Vec::new(), vec![self.aliasing_is_not_carried_over()]);
        for target in self
            .target
            .loops
            .iter()
            .filter(|target| self.source.loops.iter().all(|source| source.rank != target.rank))
        {
            out_of_step.push(target.entry.taken);
        }
        for source in &self.source.loops {
            let Some(target) = self.target.loops.iter().find(|target| target.rank == source.rank)
            else {
                out_of_step.push(source.entry.taken);
                continue;
            };
            let is_shared = |spot| self.is_shared(source, spot);
            let (mut apart, mut equal) = (Vec::new(), Vec::new());
            for (a, b) in [(&source.entry, &target.entry), (&source.back, &target.back)] {
                let agree = t.and(
                    t.eq(a.events, b.events),
                    sides.memory_is_refined(&a.memory, &b.memory, false, is_shared)?,
                );
                apart.push(t.or(t.ne(a.taken, b.taken), t.and(a.taken, t.not(agree))));
                equal.push(reversed.memory_is_refined(&b.memory, &a.memory, false, is_shared)?);
            }
            let may_hang =
                t.and(target.back.taken, t.bool(target.must_progress && !source.must_progress));
            out_of_step.extend([apart[1], source.is_incomplete, target.is_incomplete, may_hang]);
            let memory = Guess::new("memory₁ = memory₂".to_owned(), |at| {
                [equal[0], Term::TRUE, equal[1]][at]
            });
            pairs.push(LoopPair {
                lines: [source.line, target.line],
                both_enter: t.and(source.entry.taken, target.entry.taken),
                both_repeat: t.and(source.back.taken, target.back.taken),
                given: t.and(source.given, target.given),
                undefined_before: source.undefined_before,
                enter_apart: apart[0],
                memory_is_equal: true,
                guesses: [memory]
                    .into_iter()
                    .chain(guesses(&sides, source, target, self.source.freezes_undef))
                    .collect(),
            });
        }
        Ok(Induction { encoding: self, pairs, out_of_step: t.or_all(out_of_step) })
    }

    /// Whether both sides start the arbitrary iteration with the same unknown contents in this byte.
    fn is_shared(&self, source: &LoopSummary, spot: Spot) -> Term {
        let t = self.world.terms;
        let is_public = self.view(Side::Source).per_block(
            spot.block,
            |_, local| t.bool(!local.is_private),
            |_| Term::TRUE,
        );
        let forgotten = t.or(
            t.and(t.bool(source.forgets_all), is_public),
            t.or_all(source.shared.iter().map(|region| region.holds(t, spot))),
        );
        t.and(forgotten, t.not(t.or_all(source.private.iter().map(|region| region.holds(t, spot)))))
    }

    /// One iteration cannot show a clash between accesses of two. So each access that the target's aliasing rules cover must
    /// be one that the source makes too, under the same rules.
    fn aliasing_is_not_carried_over(&self) -> Term {
        let t = self.world.terms;
        let noalias = |side| {
            self.world
                .program(side)
                .function()
                .attributes
                .parameters
                .iter()
                .map(|attributes| attributes.noalias)
                .collect::<Vec<_>>()
        };
        let (in_source, in_target) = (noalias(Side::Source), noalias(Side::Target));
        if in_target.iter().zip(&in_source).any(|(target, source)| *target && !source) {
            return Term::TRUE;
        }
        let first = self
            .target
            .loops
            .first()
            .map_or(self.target.accesses.len(), |summary| summary.first_access);
        let covered = self.target.accesses[first..]
            .iter()
            .filter(|access| access.is_tagged() || in_target.contains(&true));
        t.or_all(covered.map(|access| {
            let tags = |access: &'_ AccessRecord| {
                (
                    access.metadata.tbaa.clone(),
                    access.metadata.alias_scopes.clone(),
                    access.metadata.noalias_scopes.clone(),
                )
            };
            let originals = self.source.accesses.iter().filter(|other| {
                (other.writes || !access.writes)
                    && (!access.is_tagged() || tags(other) == tags(access))
            });
            let made = t.or_all(originals.map(|other| {
                let (a, b) = (other.region, access.region);
                t.and_all([
                    other.taken,
                    t.eq(a.block, b.block),
                    t.eq(a.offset, b.offset),
                    t.uge(a.size, b.size),
                    t.or(t.bool(!in_target.contains(&true)), t.eq(other.based_on, access.based_on)),
                ])
            }));
            t.and(access.taken, t.not(made))
        }))
    }
}

impl Induction<'_, '_> {
    pub fn round(&self) -> Round {
        let t = self.encoding.world.terms;
        let at_head = |pair: &LoopPair| {
            t.implies(
                pair.both_enter,
                t.and(pair.given, t.and_all(pair.guesses.iter().map(|guess| guess.holds[1]))),
            )
        };
        let assumed = t.and_all(self.pairs.iter().map(at_head));
        let in_good_run = t.and(assumed, self.encoding.source_is_defined());
        let (mut guess_failures, mut out_of_step, mut earlier) = (
            Vec::new(),
            vec![t.and(in_good_run, self.out_of_step)],
            self.encoding.only_clashes_spoil(),
        );
        for pair in &self.pairs {
            // What holds on entry must not rest on this loop's own guesses.
            let arrives = t.and(earlier, t.not(pair.undefined_before));
            out_of_step.push(t.and(arrives, pair.enter_apart));
            guess_failures.extend(pair.guesses.iter().map(|guess| {
                t.or(
                    t.and_all([arrives, pair.both_enter, t.not(guess.holds[0])]),
                    t.and_all([in_good_run, pair.both_repeat, t.not(guess.holds[2])]),
                )
            }));
            earlier = t.and(earlier, at_head(pair));
        }
        let mut ties: Vec<(Term, Term)> = Vec::new();
        for guess in self.pairs.iter().flat_map(|pair| &pair.guesses) {
            if guess.ties.iter().all(|(own, _)| ties.iter().all(|(tied, _)| tied != own)) {
                ties.extend(&guess.ties);
            }
        }
        Round { guess_failures, assumed, out_of_step: t.or_all(out_of_step), ties }
    }

    /// The guesses that stand at each pair of loops, but for those that say nothing, or less than another, or the same of the target.
    pub fn invariants(&self) -> Vec<String> {
        let describe = |pair: &LoopPair| {
            let stands = |words: String| pair.guesses.iter().any(|guess| guess.words == words);
            let is_implied = |words: &str| {
                let (stricter, of_source) =
                    (words.replace('≤', "<").replace('≥', ">"), words.replace('₂', "₁"));
                [stricter, of_source].into_iter().any(|other| other != words && stands(other))
            };
            let telling = pair
                .guesses
                .iter()
                .filter(|guess| guess.holds != [Term::TRUE; 3] && !is_implied(&guess.words));
            let facts: Vec<&str> = telling.map(|guess| guess.words.as_str()).collect();
            let [source, target] = pair.lines;
            (!facts.is_empty()).then(|| {
                format!(
                    "At line {source} of the source and line {target} of the target: {}",
                    facts.join(" ∧ ")
                )
            })
        };
        self.pairs.iter().filter_map(describe).collect()
    }

    /// Drops the guesses that failed, given in the order of [`Round::guess_failures`].
    pub fn drop_guesses(&mut self, mut failed: impl Iterator<Item = bool>) {
        for pair in &mut self.pairs {
            let failures: Vec<bool> = failed.by_ref().take(pair.guesses.len()).collect();
            pair.memory_is_equal = pair.memory_is_equal && !failures[0];
            let mut failures = failures.into_iter();
            pair.guesses.retain(|guess| {
                failures.next() == Some(false)
                    && (pair.memory_is_equal || !guess.needs_equal_memory)
            });
        }
    }
}
