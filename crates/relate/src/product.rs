//! The product of two programs without recursion, under one alignment: an invariant for each pair of places.

use lockstep_model::{Phrase, Side};
use std::collections::BTreeMap;

use lockstep_term::{Budget, Term, Unknown};

use crate::Problem;
use crate::align::{Alignment, Node};
use crate::horn::{Application, Clause, Horn, Predicate};
use crate::run::{Outcome, Run};
use crate::symbolic::{Exit, Place, Step};
use crate::trial::Trial;

const MOST_SAMPLES: usize = 240;
/// So that the samples of a predicate come from many inputs.
const MOST_SAMPLES_PER_RUN: usize = 6;

struct Product<'a> {
    problem: &'a Problem,
    alignment: &'a Alignment,
    /// The initial values that the postcondition mentions, which every invariant carries along.
    remembered: Vec<Term>,
    nodes: Vec<Node>,
    horn: Horn,
}

pub(crate) fn clauses(
    problem: &Problem,
    alignment: &Alignment,
    trials: &[Trial],
    budget: &Budget,
) -> Result<Horn, Unknown> {
    let mentioned = problem.t.free_variables(&[problem.spec.post]);
    let remembered = problem
        .entry_state()
        .concat()
        .into_iter()
        .filter(|each| mentioned.contains(each))
        .collect();
    let mut product =
        Product { problem, alignment, remembered, nodes: Vec::new(), horn: Horn::default() };
    product.add_clauses(Node::ENTRY, None);
    budget.check()?;
    let mut done = 0;
    while let Some(&node) = product.nodes.get(done) {
        budget.check()?;
        product.add_clauses(node, Some(done));
        done += 1;
    }
    for trial in trials {
        budget.check()?;
        product.add_samples(trial);
    }
    Ok(product.horn)
}

impl Product<'_> {
    fn predicate(&mut self, node: Node) -> usize {
        if let Some(known) = self.nodes.iter().position(|&each| each == node) {
            return known;
        }
        let (mut parameters, mut context, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (side, place) in node.places.into_iter().enumerate() {
            let system = &self.problem.systems[side][0];
            parameters.extend(system.state(place));
            places.push(match place {
                Place::Cut(cut) => {
                    context.extend(system.segments[cut].step.terms());
                    Phrase::line(Side::BOTH[side], self.problem.programs.main(side).cuts[cut].line)
                }
                Place::End => Phrase::words("the end"),
                Place::Fault => Phrase::words("undefined behaviour"),
            });
        }
        parameters.extend(&self.remembered);
        let when = if node.first { "On arrival at " } else { "At " };
        let title = vec![
            Phrase::words(when),
            places[0].clone(),
            Phrase::words(" of the source and "),
            places[1].clone(),
            Phrase::words(" of the target"),
        ];
        self.nodes.push(node);
        self.horn.predicates.push(Predicate { title, parameters, context, ..Predicate::default() });
        self.nodes.len() - 1
    }

    fn add_clauses(&mut self, node: Node, predicate: Option<usize>) {
        let Problem { t, programs, spec, systems } = self.problem;
        let mains = [0, 1].map(|side| programs.main(side));
        let moves = self.alignment.moves(mains, node);
        let states = [0, 1].map(|side| systems[side][0].state(node.places[side]));
        let steps = [0, 1].map(|side| {
            let (place, start) =
                (node.places[side], Step::at(node.places[side], Term::TRUE, states[side].clone()));
            (0..moves[side]).fold(start, |step, _| {
                systems[side][0].advance(t, step, |cut| Place::Cut(cut) == place)
            })
        });
        let premise = predicate.map(|predicate| Application {
            predicate,
            guard: Term::TRUE,
            arguments: self.horn.predicates[predicate].parameters.clone(),
            calls: vec![0],
        });
        let given = if predicate.is_none() { spec.pre } else { Term::TRUE };
        let given = t.and(given, spec.call_facts(t, programs, [&steps[0].calls, &steps[1].calls]));
        let assumed = t.and(steps[0].assumed, steps[1].assumed);
        let pairs = steps[0]
            .exits
            .iter()
            .flat_map(|left| steps[1].exits.iter().map(move |right| [left, right]));
        for exits in pairs {
            let (next, moved) =
                self.alignment.follow(mains, node, exits.map(|exit: &Exit| exit.to));
            let values = [0, 1]
                .map(|side| if moved[side] { &exits[side].values[..] } else { &states[side][..] });
            let mut constraint = t.and_all([given, exits[0].guard, exits[1].guard]);
            let head = match next.places {
                _ if constraint == Term::FALSE => continue,
                [Place::End, Place::Fault] => None,
                [Place::End, Place::End] => {
                    constraint = t.and(constraint, t.not(self.problem.post_of(values)));
                    None
                }
                _ => {
                    let arguments = [values[0], values[1], &self.remembered].concat();
                    Some(Application {
                        predicate: self.predicate(next),
                        guard: Term::TRUE,
                        arguments,
                        calls: Vec::new(),
                    })
                }
            };
            self.horn.clauses.push(Clause {
                premises: premise.iter().cloned().collect(),
                constraint,
                assumed,
                head,
            });
        }
    }

    /// Follows two real runs through the product.
    fn add_samples(&mut self, trial: &Trial) -> Option<()> {
        let problem = self.problem;
        let mains = [0, 1].map(|side| problem.programs.main(side));
        let (mut node, mut positions) = (Node::ENTRY, [0; 2]);
        let mut visits: BTreeMap<usize, Vec<[usize; 2]>> = BTreeMap::new();
        loop {
            let moves = self.alignment.moves(mains, node);
            let reached = [0, 1].map(|side| {
                let mut onward = (positions[side]..=positions[side] + moves[side] as usize)
                    .map(|at| (at, place(&trial.runs[side], side, at)));
                let last = onward.clone().next_back();
                onward
                    .find(|&(_, place)| place != Some(node.places[side]))
                    .or(last)
                    .and_then(|(at, place)| Some((at, place?)))
            });
            let [Some(left), Some(right)] = reached else { break };
            let (next, moved) = self.alignment.follow(mains, node, [left.1, right.1]);
            positions = [0, 1]
                .map(|side| if moved[side] { [left.0, right.0][side] } else { positions[side] });
            let Some(predicate) = self.nodes.iter().position(|&each| each == next) else { break };
            visits.entry(predicate).or_default().push(positions);
            node = next;
        }
        let initial = problem.initial_model(trial)?;
        for (predicate, visits) in visits {
            let stride = visits.len().div_ceil(MOST_SAMPLES_PER_RUN);
            let samples = &mut self.horn.predicates[predicate].samples;
            for (_, positions) in visits
                .iter()
                .enumerate()
                .filter(|(at, _)| at % stride == 0 || at + 1 == visits.len())
            {
                if samples.len() < MOST_SAMPLES {
                    let state = |side: usize| match (
                        trial.runs[side].visits.get(positions[side]),
                        self.nodes[predicate].places[side],
                    ) {
                        (Some(visit), _) => problem.state_values(trial, side, visit),
                        (None, Place::End) => problem.final_values(trial, side),
                        (None, _) => Vec::new(),
                    };
                    let remembered =
                        self.remembered.iter().map(|&each| initial.eval(&problem.t, each));
                    samples.push((0..2).flat_map(state).chain(remembered).collect());
                }
            }
        }
        Some(())
    }
}

/// Where a run was after this many segments, if that is known and is part of the product.
fn place(run: &Run, side: usize, position: usize) -> Option<Place> {
    match (run.visits.get(position), run.outcome) {
        (Some(visit), _) => Some(Place::Cut(visit.cut)),
        _ if run.truncated => None,
        (None, Outcome::Returned(_) | Outcome::Halted) => Some(Place::End),
        (None, Outcome::Fault(_)) if side == 1 => Some(Place::Fault),
        _ => None,
    }
}
