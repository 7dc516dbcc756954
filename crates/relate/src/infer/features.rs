//! The quantities and conditions that an invariant is built from, gathered from the state and the code that follows.

use std::collections::BTreeSet;

use lockstep_term::{Op, Sort, Term};

use crate::Problem;
use crate::arena::{Arena, Role};
use crate::horn::Predicate;
use crate::polynomial::Polynomial;

const MOST_DIVISORS: usize = 2;
const MOST_CELLS: usize = 12;
const MOST_DERIVED: usize = 24;
const MOST_COMPARED: usize = 16;
const MOST_CASES: usize = 14;

/// What the two programs as a whole suggest.
pub(super) struct Vocabulary {
    /// The constants that bounds are rounded to, in rising order.
    pub thresholds: Vec<i128>,
    divisors: Vec<Term>,
    /// Variables are multiplied.
    pub nonlinear: bool,
}

impl Vocabulary {
    pub fn new(problem: &Problem) -> Self {
        let t = &problem.t;
        let near = problem.constants().into_iter().flat_map(|each| [each - 1, each, each + 1]);
        let thresholds: BTreeSet<i128> =
            near.flat_map(|each| [each, -each]).chain(-2..=2).collect();
        let mut vocabulary = Self {
            thresholds: thresholds.into_iter().collect(),
            divisors: Vec::new(),
            nonlinear: false,
        };
        let segments = problem.systems.iter().flatten().flat_map(|system| &system.segments);
        let code: Vec<Term> = segments.flat_map(|segment| segment.step.terms()).collect();
        for term in t.reachable(&code) {
            let args = t.args(term);
            match t.op(term) {
                // A larger divisor comes from wrapping.
                Op::IntDiv | Op::IntMod
                    if t.as_integer(args[1]).is_some_and(|divisor| divisor.bits() < 31) =>
                {
                    add(&mut vocabulary.divisors, MOST_DIVISORS, args[1]);
                }
                Op::IntMul => vocabulary.nonlinear |= !args.iter().any(|&arg| t.is_const(arg)),
                _ => {}
            }
        }
        vocabulary
    }
}

#[derive(Default)]
pub(super) struct Features {
    /// The variables that are numbers, and then the cells of memory that the code reads or writes.
    pub numbers: Vec<Term>,
    /// Quotients and other values that are not linear in those.
    pub derived: Vec<Term>,
    /// The sums that the code compares with a constant.
    pub compared: Vec<Term>,
    /// How many of `numbers` are variables.
    pub variable_count: usize,
    /// Formulas to try as they are, each with what it is about. Of those about one thing, the first says it all.
    pub atoms: Vec<(Term, Term)>,
    /// Conditions to split on.
    pub cases: Vec<Term>,
}

fn add(list: &mut Vec<Term>, limit: usize, term: Term) {
    if list.len() < limit && !list.contains(&term) {
        list.push(term);
    }
}

impl Features {
    pub fn new(t: &Arena, predicate: &Predicate, vocabulary: &Vocabulary) -> Self {
        let parameters = &predicate.parameters;
        let with_role =
            |role| parameters.iter().copied().filter(move |&each| t.domain(each).role == role);
        let mut features = Self {
            atoms: predicate.suggestions.iter().map(|&each| (each, each)).collect(),
            ..Self::default()
        };
        features.numbers = with_role(Role::Number).chain(with_role(Role::Pointer)).collect();
        features.variable_count = features.numbers.len();
        let (mut cells, mut stored) = (Vec::new(), Vec::new());
        // The terms that mention nothing but the state.
        let mut closed = BTreeSet::new();
        for term in t.reachable(&predicate.context) {
            let (op, args) = (t.op(term), t.args(term));
            if matches!(op, Op::Select | Op::Store) && closed.contains(&args[1]) {
                let memory = std::iter::successors(Some(args[0]), |&inner| {
                    t.args(inner).into_iter().find(|&arg| t.sort(arg) == t.sort(inner))
                });
                if let Some(memory) = memory.last().filter(|memory| parameters.contains(memory)) {
                    add(&mut cells, MOST_CELLS, t.select(memory, args[1]));
                    if op == Op::Store {
                        add(&mut stored, MOST_CELLS, args[1]);
                    }
                }
            }
            if (t.is_var(term) && !parameters.contains(&term))
                || !args.iter().all(|arg| closed.contains(arg))
            {
                continue;
            }
            closed.insert(term);
            if matches!(op, Op::IntLe | Op::Eq) && t.sort(args[0]) == Sort::Int {
                features.add_comparison(t, term);
            }
        }
        // A summary is about a whole run, which a few cells say little about.
        features.numbers.extend(cells.into_iter().filter(|_| !predicate.is_summary));
        for &next in predicate
            .context
            .iter()
            .filter(|&next| closed.contains(next) && t.sort(*next) == Sort::Int)
        {
            if Polynomial::of(t, next).0.keys().any(|factors| {
                factors.len() > 1 || factors.iter().any(|each| !features.numbers.contains(each))
            }) {
                add(&mut features.derived, MOST_DERIVED / 3, next);
            }
        }
        for (divisor, variable) in vocabulary
            .divisors
            .iter()
            .flat_map(|&divisor| with_role(Role::Number).map(move |each| (divisor, each)))
        {
            let is_signed = t.domain(variable).low < 0;
            let quotient = if is_signed {
                t.truncating(Op::IntDiv, variable, divisor)
            } else {
                t.int_div(variable, divisor)
            };
            add(&mut features.derived, MOST_DERIVED, quotient);
        }
        for &number in &features.numbers {
            let is_pointer = t.is_var(number) && t.domain(number).role == Role::Pointer;
            if !is_pointer && t.free_variables(&features.compared).contains(&number) {
                add(&mut features.cases, MOST_CASES, t.int_le(t.int(0), number));
            }
        }
        features.add_equalities(t, parameters, &stored);
        features
    }

    fn add_comparison(&mut self, t: &Arena, comparison: Term) {
        let mut sum = Polynomial::of(t, t.int_sub(t.arg(comparison, 0), t.arg(comparison, 1)));
        // A comparison with the limit of a type comes from wrapping, not from the program.
        if sum.take_constant().bits() < 31 && !sum.0.is_empty() {
            sum.make_primitive();
            let is_pointer = |&each: &Term| t.is_var(each) && t.domain(each).role == Role::Pointer;
            if sum.0.len() > 1 || !sum.0.keys().flatten().any(is_pointer) {
                add(&mut self.compared, MOST_COMPARED, sum.term(t));
            }
            add(&mut self.cases, MOST_CASES - 4, comparison);
        }
    }

    /// Equalities of what is not a number. Memories may also be equal but for one cell that the code writes.
    fn add_equalities(&mut self, t: &Arena, parameters: &[Term], stored: &[Term]) {
        let mut weaker = Vec::new();
        for (position, &b) in parameters.iter().enumerate() {
            for &a in parameters[..position].iter().filter(|&&a| t.domain(a) == t.domain(b)) {
                if matches!(t.domain(a).role, Role::Opaque | Role::Memory) {
                    self.atoms.push((b, t.eq(a, b)));
                }
                if t.domain(a).role == Role::Memory {
                    weaker.extend(
                        stored.iter().map(|&at| (b, t.eq(b, t.store(a, at, t.select(b, at))))),
                    );
                }
            }
        }
        self.atoms.extend(weaker);
    }
}
