//! The formulas of annotations, as terms.

use lockstep_c::Subject;
use lockstep_c::annotations::{Annotations, Condition, Purpose, Remark, offset_in};
use lockstep_term::Term;
use lockstep_term::smtlib::Sexp;

use super::formula::{Reader, Stance};
use crate::arena::{Arena, Domain};
use crate::lower::parameter_names;
use crate::program::Kind;

/// The faults of the formulas, when they are about these two functions.
pub fn annotation_errors(annotations: &Annotations, subjects: [Subject; 2]) -> Vec<Remark> {
    let t = Arena::default();
    let variable = |kind| Some(t.variable("", Domain::of(kind, 1)));
    let error = |condition: &Condition| {
        let names = names(condition, |side| {
            let Subject { module, function } = subjects[side];
            let function = module.function(function);
            let globals = module.globals.iter().map(|global| global.name.to_string());
            let all = parameter_names(function)
                .into_iter()
                .chain(globals.filter(|name| !name.contains('.')));
            let has_result = function.ty.result != lockstep_ir::Type::Void
                || matches!(condition.purpose, Purpose::Call { .. });
            Scope {
                variables: all.map(|name| (name, variable(Kind::LONG))).collect(),
                result: variable(Kind::LONG).filter(|_| has_result),
                heap: variable(Kind::Heap),
            }
        });
        read(condition, &mut Reader::new(&t, names)).err()
    };
    annotations.conditions.iter().filter_map(error).collect()
}

/// What one side's names stand for.
pub(super) struct Scope {
    /// The addresses of the globals, and the parameters.
    pub variables: Vec<(String, Option<Term>)>,
    pub result: Option<Term>,
    pub heap: Option<Term>,
}

pub(super) fn names(condition: &Condition, scope: impl Fn(usize) -> Scope) -> Vec<(String, Term)> {
    let of_side = |side: usize| {
        let Scope { mut variables, result, heap } = scope(side);
        if let Purpose::Call { .. } = condition.purpose {
            variables.clear();
        }
        let result =
            result.filter(|_| matches!(condition.purpose, Purpose::Output | Purpose::Call { .. }));
        let all = variables.into_iter().chain([("result".into(), result), ("HEAP".into(), heap)]);
        all.filter_map(move |(name, term)| Some((condition.spelling(&name, side), term?)))
    };
    (0..2).flat_map(of_side).collect()
}

pub(super) fn read(condition: &Condition, reader: &mut Reader) -> Result<Term, Remark> {
    let remark = |at: Option<&str>, message: String| Remark {
        side: condition.side,
        offset: condition.offset + at.map_or(0, |at| offset_in(&condition.text, at)),
        message,
    };
    let unbalanced = |why: String| {
        remark(
            None,
            format!("the formula has {}", why.split(" at byte").next().unwrap_or_default()),
        )
    };
    let stance = if condition.purpose == Purpose::Output { Stance::Claimed } else { Stance::Given };
    match &Sexp::parse_all(&condition.text).map_err(unbalanced)?[..] {
        [only] => {
            reader.formula(only, stance).map_err(|misread| remark(misread.at, misread.message))
        }
        _ => Err(remark(None, "an annotation holds exactly one formula".into())),
    }
}
