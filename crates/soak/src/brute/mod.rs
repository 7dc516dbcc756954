//! Decides refinement by trying every input and every choice, for integers of up to four bits.
//!
//! This is a third reading of the Language Reference, which shares nothing with the encoder or the interpreter.

mod ops;
mod run;

use lockstep_ir::Function;
use run::{Ending, POISON, Set, endings, members, undef};

const MOST_INPUTS: usize = 2000;

pub enum Truth {
    Refines,
    /// No run on this input visits a block more than `visits` times.
    Differs {
        input: String,
        visits: u32,
    },
    Undecided,
}

pub struct Question {
    pub undef_inputs: bool,
    /// Only two different numbers count as a difference, as for the equivalence relation.
    pub numbers_only: bool,
}

pub fn decide(source: &Function, target: &Function, question: &Question) -> Truth {
    let mut inputs = vec![Vec::new()];
    for parameter in &source.parameters {
        let Some(all) = undef(&parameter.ty).filter(|_| inputs.len() * 4 < MOST_INPUTS) else {
            return Truth::Undecided;
        };
        let exotic =
            [(!question.numbers_only).then_some(POISON), question.undef_inputs.then_some(all)];
        let values = members(all).chain(exotic.into_iter().flatten());
        inputs = values
            .flat_map(|value| inputs.iter().map(move |others| [others, &[value][..]].concat()))
            .collect();
    }
    let mut truth = if question.numbers_only { Truth::Undecided } else { Truth::Refines };
    for input in inputs {
        let (allowed, source_visits) = endings(source, &input);
        if allowed.contains(&Ending::Undefined) {
            continue;
        }
        let (found, target_visits) = endings(target, &input);
        for &ending in &found {
            let is_number = matches!(ending, Ending::Returns(set) if set & POISON == 0);
            match allows(&allowed, ending) {
                Some(true) => {}
                Some(false) if is_number || !question.numbers_only => {
                    let input =
                        format!("on the sets {input:#x?}, {ending:x?} is not in {allowed:x?}");
                    let input = input.split_whitespace().collect::<Vec<_>>().join(" ");
                    return Truth::Differs { input, visits: source_visits.max(target_visits) };
                }
                _ => truth = Truth::Undecided,
            }
        }
    }
    truth
}

/// There is no answer for sets that differ only at a third look, which Lockstep says that it does not tell apart.
fn allows(source: &[Ending], target: Ending) -> Option<bool> {
    let covers = |wanted: Set| {
        let holds = |set: Set| set & POISON != 0 || set & wanted == wanted;
        source.iter().any(|ending| matches!(ending, Ending::Returns(set) if holds(*set)))
    };
    match target {
        Ending::Returns(set) if covers(set) => Some(true),
        Ending::Unknown => None,
        _ if source.contains(&Ending::Unknown) => None,
        Ending::Returns(set) if members(set).all(|a| members(set).all(|b| covers(a | b))) => None,
        _ => Some(false),
    }
}
