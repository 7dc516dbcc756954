//! Terms over integers, with the range of each variable.

use std::cell::RefCell;

use lockstep_term::{Op, Scalar, Sort, Term, Terms, Value};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use crate::program::{ADDRESS_LIMIT, Kind};

const MEMORY: Sort = Sort::Array { index: Scalar::Int, element: Scalar::Int };

#[derive(Default)]
pub(crate) struct Arena {
    terms: Terms,
    domains: RefCell<FxHashMap<Term, Domain>>,
}

/// The values of a variable, or of the cells of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Domain {
    pub low: i128,
    pub high: i128,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Number,
    Pointer,
    /// Only equality means anything: the bits of a float, or a history of calls.
    Opaque,
    Memory,
}

impl Domain {
    pub fn integer(bits: u32, signed: bool) -> Self {
        let low = if signed { -1 << (bits - 1) } else { 0 };
        Self { low, high: low + (1 << bits) - 1, role: Role::Number }
    }

    /// A cell holds a signed number. In a local, the number above those marks a cell that was never written.
    pub fn of(kind: Kind, heap_cell: u32) -> Self {
        let cells = |size: u32| Self { role: Role::Memory, ..Self::integer(size * 8, true) };
        match kind {
            Kind::Int { bits, signed } => Self::integer(bits, signed),
            Kind::Pointer => {
                Self { low: 0, high: i128::from(ADDRESS_LIMIT) - 1, role: Role::Pointer }
            }
            Kind::World => Self { role: Role::Opaque, ..Self::integer(48, false) },
            Kind::Heap => cells(heap_cell),
            Kind::Local(local) => Self {
                high: cells(local.cell).high + i128::from(local.strict),
                ..cells(local.cell)
            },
        }
    }
}

impl std::ops::Deref for Arena {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.terms
    }
}

impl Arena {
    pub fn variable(&self, name: impl Into<String>, domain: Domain) -> Term {
        let variable = self.var(name, if domain.role == Role::Memory { MEMORY } else { Sort::Int });
        self.domains.borrow_mut().insert(variable, domain);
        variable
    }

    /// Another variable like this one.
    pub fn twin(&self, variable: Term) -> Term {
        self.variable(self.name(variable), self.domain(variable))
    }

    pub fn name(&self, variable: Term) -> String {
        self.var_name(variable).unwrap_or_default()
    }

    /// Of a variable that [`Arena::variable`] made.
    pub fn domain(&self, variable: Term) -> Domain {
        self.domains.borrow()[&variable]
    }

    pub fn between(&self, term: Term, low: i128, high: i128) -> Term {
        self.and(self.int_le(self.int(low), term), self.int_le(term, self.int(high)))
    }

    /// That each integer variable under `root` lies in its range.
    pub fn ranges(&self, roots: &[Term]) -> Term {
        let integers =
            self.free_variables(roots).into_iter().filter(|&each| self.sort(each) == Sort::Int);
        self.and_all(
            integers.map(|each| self.between(each, self.domain(each).low, self.domain(each).high)),
        )
    }

    pub fn as_integer(&self, term: Term) -> Option<BigInt> {
        if let Value::Int(number) = self.as_value(term)? { Some(number) } else { None }
    }

    pub fn conjuncts(&self, formula: Term) -> Vec<Term> {
        let (mut found, mut pending) = (Vec::new(), vec![formula]);
        while let Some(term) = pending.pop() {
            match self.op(term) {
                Op::And => pending.extend(self.args(term).into_iter().rev()),
                _ if term == Term::TRUE => {}
                _ => found.push(term),
            }
        }
        found
    }

    pub fn all_equal(&self, left: &[Term], right: &[Term]) -> Term {
        self.and_all(left.iter().zip(right).map(|(&a, &b)| self.eq(a, b)))
    }

    /// C's quotient, which rounds towards zero, by a positive divisor.
    pub fn truncating(&self, op: Op, dividend: Term, divisor: Term) -> Term {
        let negated = |term| self.int_sub(self.int(0), term);
        let of_negative = negated(self.make(op, &[negated(dividend), divisor]));
        self.ite(
            self.int_le(self.int(0), dividend),
            self.make(op, &[dividend, divisor]),
            of_negative,
        )
    }
}

/// The number in a value, with 1 for true. Beyond the range of the result it is only near.
pub(crate) fn number(value: &Value) -> i128 {
    const LIMIT: i128 = 1 << 125;
    match value {
        Value::Int(number) => {
            let beyond = if number.sign() == num_bigint::Sign::Minus { -LIMIT } else { LIMIT };
            i128::try_from(number).map_or(beyond, |number| number.clamp(-LIMIT, LIMIT))
        }
        other => other.is_true().into(),
    }
}
