//! Drops guessed facts until the rest are inductive.

use lockstep_prove::{Attempt, Edge, Fact, Oracle, Proof, Role};
use lockstep_term::{Budget, Term, Unknown};

pub(super) enum Weeding {
    Inductive,
    /// These facts, in order, must go. Some gave the source a value, so the sides must be encoded again.
    WrongValues {
        phase: usize,
        edge: Edge,
        facts: Vec<usize>,
    },
}

pub(super) fn variable_of(fact: &Fact) -> Option<lockstep_ir::InstructionId> {
    if let Fact::Defines { variable, .. } = fact { Some(*variable) } else { None }
}

/// Where another value for a variable is the same term as its own, puts that first. Says whether it changed anything.
pub(super) fn prefer_evident_values(attempt: &Attempt, proof: &mut Proof) -> bool {
    let mut has_changed = false;
    for (phase, ..) in attempt.phases() {
        let [entry, back] = [Edge::Entry, Edge::Back].map(|edge| attempt.failures(phase, edge));
        let facts = &mut proof.phases[phase].facts;
        // A value that refers to the entry is trivially right there, which says nothing in its favour.
        let is_plain = |fact: &Fact| {
            matches!(fact, Fact::Defines { value: lockstep_prove::Expr::Variable(..), .. })
        };
        let evidence =
            |at: usize| 2 * u8::from(entry[at] == Term::FALSE) + u8::from(back[at] == Term::FALSE);
        for used in (0..facts.len()).filter(|&at| attempt.role(phase, at) == Role::Value) {
            let Some(variable) = variable_of(&facts[used]) else { continue };
            let rivals = (used + 1..facts.len())
                .filter(|&at| variable_of(&facts[at]) == Some(variable) && is_plain(&facts[at]));
            let best = rivals
                .filter(|&at| evidence(at) > evidence(used).max(1))
                .min_by_key(|&at| 3 - evidence(at));
            if let Some(best) = best.filter(|&at| {
                is_plain(&facts[used]) && (evidence(at) == 3 || entry[used] == Term::TRUE)
            }) {
                facts.swap(used, best);
                has_changed = true;
            }
        }
    }
    has_changed
}

pub(super) fn weed(
    attempt: &mut Attempt,
    proof: &Proof,
    oracle: &mut dyn Oracle,
    budget: &Budget,
) -> Result<Weeding, Unknown> {
    let phases: Vec<usize> = attempt.phases().map(|it| it.0).collect();
    for &phase in &phases {
        for (stands, fact) in attempt.standing[phase].clone().into_iter().zip(0..) {
            let is_needed =
                attempt.role(phase, fact) != Role::Measure || attempt.needs_measure(phase);
            attempt.standing[phase][fact] = stands && is_needed;
        }
    }
    // What holds of a later loop rests on the earlier ones, and what holds of an outer one on the inner.
    loop {
        let before = attempt.standing.clone();
        for &phase in &phases {
            for edge in [Edge::Entry, Edge::Back] {
                let facts =
                    weed_edge(attempt, &proof.phases[phase].facts, (phase, edge), oracle, budget)?;
                if !facts.is_empty() {
                    return Ok(Weeding::WrongValues { phase, edge, facts });
                }
            }
        }
        if attempt.standing == before {
            return Ok(Weeding::Inductive);
        }
    }
}

/// Gives the values that turn out wrong on this edge, if any do.
fn weed_edge(
    attempt: &mut Attempt,
    facts: &[Fact],
    (phase, edge): (usize, Edge),
    oracle: &mut dyn Oracle,
    budget: &Budget,
) -> Result<Vec<usize>, Unknown> {
    let failures = attempt.failures(phase, edge);
    let roles: Vec<Role> = (0..failures.len()).map(|fact| attempt.role(phase, fact)).collect();
    let mut failed: Vec<usize> = (0..failures.len())
        .filter(|&at| failures[at] == Term::TRUE && roles[at] == Role::Invariant)
        .collect();
    loop {
        failed.iter().for_each(|&fact| attempt.standing[phase][fact] = false);
        budget.check()?;
        let is_used = |&at: &usize| {
            roles[at] == Role::Value || (roles[at] != Role::Spare && attempt.standing[phase][at])
        };
        let used: Vec<usize> = (0..failures.len()).filter(is_used).collect();
        failed = attempt.failing((phase, edge), &used, oracle).unwrap_or_else(|_| {
            // One hard fact must not take the others with it.
            let is_open = |&at: &usize| {
                attempt
                    .failing((phase, edge), &[at], oracle)
                    .map_or(roles[at] != Role::Value, |it| !it.is_empty())
            };
            used.iter().copied().filter(is_open).collect()
        });
        if failed.is_empty() {
            return Ok(failed);
        }
        let values: Vec<usize> =
            failed.iter().copied().filter(|&at| roles[at] == Role::Value).collect();
        if values.is_empty() {
            continue;
        }
        return Ok(match edge {
            Edge::Entry => {
                let is_rival = |&at: &usize| {
                    roles[at] == Role::Spare
                        && variable_of(&facts[at]).is_some()
                        && values
                            .iter()
                            .any(|&it| variable_of(&facts[it]) == variable_of(&facts[at]))
                };
                let (mut rivals, mut wrong): (Vec<usize>, _) =
                    ((0..facts.len()).filter(is_rival).collect(), values.clone());
                while let Ok(more) = attempt.failing((phase, edge), &rivals, oracle)
                    && !more.is_empty()
                {
                    rivals.retain(|it| !more.contains(it));
                    wrong.extend(more);
                }
                wrong.sort_unstable();
                wrong
            }
            // One wrong value makes right ones fail too, and the likeliest come first.
            Edge::Back => values[values.len() - 1..].to_vec(),
        });
    }
}
