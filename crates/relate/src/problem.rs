//! Two programs and the relation to prove between them.

use lockstep_c::Subject;
use lockstep_c::annotations::Annotations;
use lockstep_term::Term;

use crate::arena::Arena;
use crate::lower::lower;
use crate::program::{Action, Kind, Operand, Operation, Programs, sign_extend};
use crate::spec::Spec;
use crate::symbolic::{Place, System, systems};

const MOST_CONSTANTS: usize = 24;

/// What becomes of a signed overflow in the second program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overflow {
    /// The run is left out, as it is for the first.
    Assumed,
    Checked,
}

/// A construct that is not modelled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    pub what: String,
    /// 0 for the first program, 1 for the second.
    pub side: usize,
    pub line: u32,
}

pub struct Problem {
    pub programs: Programs,
    pub(crate) t: Arena,
    /// For each side, one for each procedure.
    pub(crate) systems: [Vec<System>; 2],
    pub(crate) spec: Spec,
}

impl Problem {
    pub fn new(
        subjects: [Subject; 2],
        annotations: &Annotations,
        overflow: Overflow,
    ) -> Result<Self, Unsupported> {
        let (t, mut programs) = (Arena::default(), lower(subjects, annotations.mentions_heap())?);
        programs.checks_overflow = overflow == Overflow::Checked;
        let systems = [0, 1].map(|side| systems(&t, &programs, side));
        let spec = Spec::new(&t, &programs, [&systems[0][0], &systems[1][0]], annotations)?;
        Ok(Self { programs, t, systems, spec })
    }

    /// Whether there is neither a loop nor recursion.
    pub(crate) fn is_straight(&self) -> bool {
        !self.programs.is_recursive()
            && self.programs.procedures().all(|procedure| procedure.cuts.len() == 1)
    }

    pub(crate) fn entry_state(&self) -> [Vec<Term>; 2] {
        [0, 1].map(|side| self.systems[side][0].state(Place::Cut(0)))
    }

    /// The side, position, kind and variable of every parameter.
    pub(crate) fn parameters(&self) -> Vec<(usize, usize, Kind, Term)> {
        let of_side = |(side, state): (usize, Vec<Term>)| {
            let main = self.programs.main(side);
            let variables = state
                .into_iter()
                .zip(main.state(0))
                .filter(|(_, register)| main.parameters.contains(register));
            variables.enumerate().map(move |(position, (variable, &register))| {
                (side, position, main.registers[register].kind, variable)
            })
        };
        self.entry_state().into_iter().enumerate().flat_map(of_side).collect()
    }

    /// The postcondition, for these two endings.
    pub(crate) fn post_of(&self, endings: [&[Term]; 2]) -> Term {
        let pairs = (0..2).flat_map(|side| {
            self.systems[side][0].ending.list().into_iter().zip(endings[side].iter().copied())
        });
        self.t.substitute(self.spec.post, &pairs.collect::<Vec<_>>())
    }

    /// The integers that the annotations and the programs mention, those in comparisons first.
    pub(crate) fn constants(&self) -> Vec<i128> {
        let operands = |in_comparisons: bool| {
            self.programs.actions().flat_map(move |action| match action {
                Action::Assign { operation, operands, .. }
                    if matches!(operation, Operation::Compare(_)) == in_comparisons =>
                {
                    &operands[..]
                }
                _ => &[],
            })
        };
        let written = operands(true).chain(operands(false)).filter_map(|operand| match *operand {
            Operand::Const(Kind::Int { bits, .. }, value) => {
                Some(i128::from(sign_extend(value, bits)))
            }
            _ => None,
        });
        let stated = self
            .t
            .reachable(&[self.spec.pre])
            .into_iter()
            .filter_map(|term| i32::try_from(self.t.as_integer(term)?).ok());
        let mut constants = Vec::new();
        for constant in stated.map(i128::from).chain(written) {
            constants.extend(
                (constants.len() < MOST_CONSTANTS && !constants.contains(&constant))
                    .then_some(constant),
            );
        }
        constants
    }
}
