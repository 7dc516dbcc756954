//! What is to be proved: the default relation, as the annotations change it.

mod annotations;
mod formula;

use lockstep_term::Term;

use crate::Unsupported;
use crate::arena::{Arena, Domain};
use crate::program::{HEAP, Kind, LOCALS, Programs, WORLD};
use crate::symbolic::{Call, Callee, HALTED, System};
use annotations::Scope;
pub use annotations::annotation_errors;
pub(crate) use formula::{Reader, Stance};
use lockstep_c::annotations::{Annotations, Purpose};

pub(crate) struct Spec {
    /// Over the two states at the entry.
    pub pre: Term,
    /// Over those and the two endings.
    pub post: Term,
    /// The part of `post` that `rel_out` gave.
    pub stated_post: Option<Term>,
    /// The variables in `post` that stand for all integers.
    pub quantified: Vec<Term>,
    /// A quantified part of the precondition is missing from `pre`.
    pub weakened: bool,
    pub call_conditions: Vec<CallCondition>,
}

/// What holds after an external function has been called with equal inputs.
pub(crate) struct CallCondition {
    pub name: String,
    pub formula: Term,
    pub result: Term,
    pub heap: Term,
}

/// Whether two values of the same width have the same bits, though one may be read with a sign.
fn same_bits(t: &Arena, a: Term, b: Term) -> Term {
    let (first, second) = (t.domain(a), t.domain(b));
    let unsigned = |term, domain: Domain| {
        t.ite(t.int_lt(term, t.int(0)), t.int_add(term, t.int(domain.high - domain.low + 1)), term)
    };
    if first == second { t.eq(a, b) } else { t.eq(unsigned(a, first), unsigned(b, second)) }
}

fn equal(t: &Arena, pair: [Option<Term>; 2]) -> Term {
    if let [Some(a), Some(b)] = pair { t.eq(a, b) } else { Term::TRUE }
}

impl Spec {
    pub fn new(
        t: &Arena,
        programs: &Programs,
        mains: [&System; 2],
        annotations: &Annotations,
    ) -> Result<Self, Unsupported> {
        let initial = |side: usize, register| {
            let position = programs.main(side).state(0).iter().position(|&each| each == register);
            position.map(|position| mains[side].segments[0].state[position])
        };
        let parameters = [0, 1].map(|side| -> Vec<(String, Option<Term>)> {
            let main = programs.main(side);
            main.parameters
                .iter()
                .map(|&each| {
                    (main.registers[each].name.clone().unwrap_or_default(), initial(side, each))
                })
                .collect()
        });
        let endings = mains.map(|main| main.ending);
        let mut spec = Self {
            pre: equal(t, [0, 1].map(|side| initial(side, WORLD))),
            post: Term::TRUE,
            stated_post: None,
            quantified: Vec::new(),
            weakened: false,
            call_conditions: Vec::new(),
        };
        let pointers = (0..2).flat_map(|side| {
            let main = programs.main(side);
            main.parameters
                .iter()
                .filter(|&&each| main.registers[each].kind == Kind::Pointer)
                .filter_map(move |&each| initial(side, each))
        });
        spec.pre =
            t.and(spec.pre, t.and_all(pointers.map(|pointer| t.int_lt(pointer, t.int(LOCALS)))));
        if !annotations.relates_inputs() {
            let pairs = parameters[0]
                .iter()
                .zip(&parameters[1])
                .filter_map(|(a, b)| Some(same_bits(t, a.1?, b.1?)));
            spec.pre = t
                .and_all(pairs.chain([spec.pre, equal(t, [0, 1].map(|side| initial(side, HEAP)))]));
        }
        for condition in &annotations.conditions {
            let result = t.variable("result", Domain::integer(66, true));
            let heap = t.variable("heap", Domain::of(Kind::Heap, programs.heap_cell.unwrap_or(1)));
            let names = annotations::names(condition, |side| {
                let (result, heap) = match condition.purpose {
                    Purpose::Output => (endings[side].result, endings[side].heap),
                    Purpose::Call { .. } => (Some(result), Some(heap)),
                    _ => (None, initial(side, HEAP)),
                };
                let globals = programs
                    .globals
                    .iter()
                    .map(|global| (global.name.clone(), Some(t.int(global.address))));
                Scope { variables: globals.chain(parameters[side].clone()).collect(), result, heap }
            });
            let refuse =
                |what: String| Unsupported { what, side: condition.side, line: condition.line };
            let mut reader = Reader::new(t, names);
            let formula = annotations::read(condition, &mut reader)
                .map_err(|remark| refuse(remark.message))?;
            if reader.unsupported {
                return Err(refuse(
                    "a quantifier that is not a `forall` in a positive place".into(),
                ));
            }
            spec.weakened |= reader.weakened;
            spec.quantified.extend(reader.quantified);
            match &condition.purpose {
                Purpose::Output => {
                    spec.stated_post = Some(t.and(spec.stated_post.unwrap_or(Term::TRUE), formula))
                }
                Purpose::Call { callee, signed }
                    if *signed != Some(true)
                        && t.free_variables(&[formula]).contains(&result)
                        && programs.externals.iter().any(|it| {
                            it.name == callee.text && it.result != Some(Kind::Pointer)
                        }) =>
                {
                    return Err(refuse("a condition on a result that may have no sign".into()));
                }
                Purpose::Call { callee, .. } => spec.call_conditions.push(CallCondition {
                    name: callee.text.clone(),
                    formula,
                    result,
                    heap,
                }),
                _ => spec.pre = t.and(spec.pre, formula),
            }
        }
        let same_calls = equal(t, endings.map(|ending| ending.world));
        let on_return = spec.stated_post.unwrap_or_else(|| {
            let same_result = endings[0]
                .result
                .zip(endings[1].result)
                .map_or(Term::TRUE, |(a, b)| same_bits(t, a, b));
            t.and_all([same_result, equal(t, endings.map(|ending| ending.heap)), same_calls])
        });
        let halted = endings[0].status.map_or(Term::FALSE, |status| t.eq(status, t.int(HALTED)));
        spec.post = t.and(
            equal(t, endings.map(|ending| ending.status)),
            t.ite(halted, same_calls, on_return),
        );
        Ok(spec)
    }

    /// What is known of external functions: equal inputs, the history of calls among them, give equal outputs.
    pub fn call_facts(&self, t: &Arena, programs: &Programs, calls: [&[Call]; 2]) -> Term {
        let all: Vec<(usize, &Call)> =
            (0..2).flat_map(|side| calls[side].iter().map(move |call| (side, call))).collect();
        let mut facts = Vec::new();
        for (position, &(side, call)) in all.iter().enumerate() {
            let Callee::External(index) = call.callee else { continue };
            let external = &programs.externals[index];
            for &(other_side, other) in
                all[..position].iter().filter(|(_, other)| other.callee == call.callee)
            {
                if side != other_side {
                    facts.push(t.implies(
                        t.all_equal(&call.inputs, &other.inputs),
                        t.all_equal(&call.outputs, &other.outputs),
                    ));
                }
            }
            for condition in
                self.call_conditions.iter().filter(|condition| condition.name == external.name)
            {
                let result = external.result.and(call.outputs.last().copied());
                let heap = call
                    .outputs
                    .iter()
                    .chain(&call.inputs)
                    .copied()
                    .find(|&each| t.sort(each) == t.sort(condition.heap));
                let known = [(condition.result, result), (condition.heap, heap)];
                let known = known
                    .map(|(variable, value)| (variable, value.unwrap_or_else(|| t.twin(variable))));
                facts.push(t.implies(call.guard, t.substitute(condition.formula, &known)));
            }
        }
        t.and_all(facts)
    }
}
