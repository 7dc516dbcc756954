//! All runs up to some length as one formula: a source of inputs to replay, and a proof if no run is longer.

use std::ops::ControlFlow;

use lockstep_term::{Budget, Model, Term, Unknown};

use crate::Problem;
use crate::arena::number;
use crate::program::{Effect, GLOBALS, Kind};
use crate::prover::Prover;
use crate::run::Input;
use crate::search::{Evidence, Found, LONG_RUN};
use crate::symbolic::{Call, Callee, Place, Step};

/// The most calls that are unfolded on one side.
const MOST_CALLS: usize = 400;

pub(crate) struct Unrolling {
    /// The precondition, and what the runs do.
    given: Term,
    ended: Term,
    differs: Term,
    /// Some run goes on for longer.
    cut_off: Term,
    externals: [Vec<Call>; 2],
}

/// What a search up to some length has shown, besides a counterexample.
pub(crate) enum Coverage {
    /// There is no difference on any run at all.
    Complete,
    /// There is none on these runs.
    Partial,
    /// The solver found a difference that a replay does not confirm.
    Unconfirmed,
    Undecided(Unknown),
}

impl Problem {
    /// Runs of up to `length` segments in each call, with calls nested up to that deep.
    pub(crate) fn unroll(&self, length: u32, budget: &Budget) -> Result<Unrolling, Unknown> {
        let t = &self.t;
        let (mut facts, mut externals, mut ends) =
            (vec![self.spec.pre], [Vec::new(), Vec::new()], Vec::new());
        for (side, inputs) in self.entry_state().into_iter().enumerate() {
            let run = |procedure: usize, guard, inputs| {
                (0..length).try_fold(Step::at(Place::Cut(0), guard, inputs), |step, _| {
                    budget
                        .check()
                        .map(|()| self.systems[side][procedure].advance(t, step, |_| true))
                })
            };
            let whole = run(0, Term::TRUE, inputs)?;
            facts.push(whole.assumed);
            let (mut pending, mut unfolded): (Vec<_>, _) =
                (whole.calls.iter().rev().map(|call| (call.clone(), 1)).collect(), 0);
            while let Some((call, depth)) = pending.pop() {
                match call.callee {
                    Callee::External(_) => externals[side].push(call),
                    Callee::Procedure(_) if depth == length => facts.push(t.not(call.guard)),
                    Callee::Procedure(procedure) => {
                        let step = run(procedure, call.guard, call.inputs)?;
                        facts.extend([
                            step.assumed,
                            t.implies(
                                call.guard,
                                self.systems[side][procedure].ends_with(t, &step, &call.outputs),
                            ),
                        ]);
                        pending.extend(step.calls.into_iter().rev().map(|call| (call, depth + 1)));
                        unfolded += 1;
                    }
                }
                if unfolded + externals[side].len() > MOST_CALLS {
                    return Err(Unknown::Memory);
                }
            }
            ends.push(whole);
        }
        facts.push(self.spec.call_facts(t, &self.programs, [&externals[0], &externals[1]]));
        let reaches =
            |side: usize, place| ends[side].exit(place).map_or(Term::FALSE, |exit| exit.guard);
        let ended = t.and(reaches(0, Place::End), reaches(1, Place::End));
        let holds = ends[0]
            .exit(Place::End)
            .zip(ends[1].exit(Place::End))
            .map_or(Term::TRUE, |(a, b)| self.post_of([&a.values, &b.values]));
        let differs = t.or(
            t.and(ended, t.not(holds)),
            t.and(reaches(0, Place::End), reaches(1, Place::Fault)),
        );
        let unfinished = ends
            .iter()
            .flat_map(|step| &step.exits)
            .filter(|exit| matches!(exit.to, Place::Cut(_)));
        let cut_off =
            t.or(t.bool(self.programs.is_recursive()), t.or_all(unfinished.map(|exit| exit.guard)));
        Ok(Unrolling { given: t.and_all(facts), ended, differs, cut_off, externals })
    }

    pub(crate) fn search_bounded(
        &self,
        length: u32,
        prover: &mut Prover,
        evidence: &mut Evidence,
        budget: &Budget,
    ) -> Found<Coverage> {
        let t = &self.t;
        let solved = self.unroll(length, budget).and_then(|unrolling| {
            let found = prover.solve(t, unrolling.difference(t), budget)?;
            Ok((unrolling, found))
        });
        ControlFlow::Continue(match solved {
            Err(why) => Coverage::Undecided(why),
            Ok((unrolling, Some(model))) => {
                self.replay(&unrolling, unrolling.differs, &model, prover, evidence, budget)?;
                Coverage::Unconfirmed
            }
            Ok((unrolling, None)) if unrolling.cut_off == Term::TRUE => Coverage::Partial,
            Ok((unrolling, None)) => {
                match prover.solve(t, t.and(unrolling.given, unrolling.cut_off), budget) {
                    Ok(None) => Coverage::Complete,
                    _ => Coverage::Partial,
                }
            }
        })
    }

    /// Looks for an input on which both programs end.
    pub(crate) fn search_witness(
        &self,
        length: u32,
        prover: &mut Prover,
        evidence: &mut Evidence,
        budget: &Budget,
    ) -> Found {
        if let Ok(unrolling) = self.unroll(length, budget)
            && let Ok(Some(model)) =
                prover.solve(&self.t, self.t.and(unrolling.given, unrolling.ended), budget)
        {
            self.replay(&unrolling, unrolling.ended, &model, prover, evidence, budget)?;
        }
        ControlFlow::Continue(())
    }

    /// Runs the input of a model of `goal`, preferring one that a concrete run can follow.
    fn replay(
        &self,
        unrolling: &Unrolling,
        goal: Term,
        model: &Model,
        prover: &mut Prover,
        evidence: &mut Evidence,
        budget: &Budget,
    ) -> Found {
        let t = &self.t;
        let is_ordinary = |pointer: Term| {
            let inside = t.and(
                t.between(pointer, 1 << 24, i128::from(GLOBALS / 2)),
                t.eq(t.int_mod(pointer, t.int(8)), t.int(0)),
            );
            let named = self.programs.globals.iter().map(|global| global.address).chain([0]);
            t.or(inside, t.or_all(named.map(|address| t.eq(pointer, t.int(address)))))
        };
        let pointers = self
            .parameters()
            .into_iter()
            .filter(|parameter| parameter.2 == Kind::Pointer)
            .map(|parameter| is_ordinary(parameter.3));
        let writes_nothing = unrolling.externals.iter().flatten().filter_map(|call| {
            let Callee::External(index) = call.callee else { return None };
            let writes = self.programs.externals[index].effect == Effect::Anything
                && self.programs.heap_cell.is_some();
            writes.then(|| t.eq(call.inputs[1], call.outputs[1]))
        });
        let ordinary = t.and_all(pointers.chain(writes_nothing));
        let limited = budget.within_millis(budget.remaining_millis() / 2.0);
        let better = (ordinary != Term::TRUE).then(|| {
            prover.solve(t, t.and_all([unrolling.given, goal, ordinary]), &limited).ok().flatten()
        });
        for model in better.flatten().iter().chain([model]) {
            self.examine(self.input_with_results(unrolling, model), LONG_RUN, evidence, budget)?;
        }
        ControlFlow::Continue(())
    }

    fn input_with_results(&self, unrolling: &Unrolling, model: &Model) -> Input {
        let (t, mut input) = (&self.t, self.input_of(model));
        for calls in &unrolling.externals {
            for (number_of_call, call) in
                calls.iter().filter(|call| model.eval_bool(t, call.guard)).enumerate()
            {
                let Callee::External(index) = call.callee else { continue };
                let external = &self.programs.externals[index];
                let bits = |kind: Kind, term: Term| kind.wrap(number(&model.eval(t, term)));
                if let Some((kind, &result)) = external.result.zip(call.outputs.last()) {
                    input.results.entry((index, number_of_call)).or_insert(bits(kind, result));
                }
            }
        }
        input
    }
}

impl Unrolling {
    /// That the programs differ on one of these runs.
    pub fn difference(&self, t: &crate::arena::Arena) -> Term {
        t.and(self.given, self.differs)
    }
}
