//! The expressions and conditions that suggestions are made of, each with its value at a list of points.
//!
//! Their text is in the language of rules, with `{0}`, `{1}` and so on for the variables.

use super::evaluate::{Number, binary, compare, mask, overflows, signed};
use super::examples::{Point, Variable};
use crate::types::Class;
use lockstep_ir::BinaryOp::{self, *};
use lockstep_ir::IntPredicate::{self, Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};

/// No more variables of one type are combined.
const MOST_VARIABLES: usize = 4;

const COMPARISONS: [(&str, IntPredicate); 10] = [
    ("==", Eq),
    ("!=", Ne),
    ("u<", Ult),
    ("u<=", Ule),
    ("u>", Ugt),
    ("u>=", Uge),
    ("<", Slt),
    ("<=", Sle),
    (">", Sgt),
    (">=", Sge),
];

#[derive(Clone)]
pub(super) struct Term {
    pub text: String,
    pub cost: u32,
    /// One bit for each variable that it depends on.
    variables: u32,
    is_compound: bool,
    pub values: Vec<Number>,
}

pub(super) struct Atom {
    pub text: String,
    pub cost: u32,
    /// One bit for each point. It is false where a variable in it is poison.
    pub truth: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    /// Widths vary, so the limits of a type are expressions.
    Rule,
    /// Each operator costs an instruction, and one that could give poison costs several.
    Ir,
}

pub(super) fn named(text: &str, names: &[&str]) -> String {
    let pieces = text.split(['{', '}']).enumerate();
    let fill = |(position, piece): (usize, &str)| match piece.parse::<usize>() {
        Ok(index) if position % 2 == 1 => names[index].to_owned(),
        _ => piece.to_owned(),
    };
    pieces.map(fill).collect()
}

/// The terms of one type.
pub(super) struct Grammar {
    language: Language,
    /// By point.
    bits: Vec<u32>,
    constants: Vec<Term>,
    /// The variables of which only an analysis can speak.
    values: Vec<Term>,
    literals: Vec<Term>,
    /// The number of bits, and one less.
    widths: Vec<Term>,
}

impl Grammar {
    /// `None` if there is no variable of this class.
    pub fn new(
        language: Language,
        variables: &[Variable],
        class: Class,
        literals: &[i128],
        points: &[&Point],
    ) -> Option<Self> {
        let first = variables.iter().position(|variable| variable.class == class)?;
        let bits: Vec<u32> = points.iter().map(|point| point.bits[first]).collect();
        let of_kind = |is_constant: bool| {
            let ours = variables.iter().enumerate().take(32);
            let ours = ours.filter(|(_, variable)| {
                variable.class == class && variable.is_constant == is_constant
            });
            let term = |(index, _): (usize, &Variable)| Term {
                text: format!("{{{index}}}"),
                cost: 2,
                variables: 1 << index,
                is_compound: false,
                values: points.iter().map(|point| point.values[index]).collect(),
            };
            ours.take(MOST_VARIABLES).map(term).collect::<Vec<_>>()
        };
        let fixed = |text: String, cost: u32, value: &dyn Fn(u32) -> u128| Term {
            is_compound: text.contains(' '),
            text,
            cost,
            variables: 0,
            values: bits.iter().map(|&bits| Some(value(bits) & mask(bits))).collect(),
        };
        let (widest, width) = (bits.iter().copied().max()?, format!("width({{{first}}})"));
        let number = |value: i128, cost: u32| {
            fixed(signed(value as u128, widest).to_string(), cost, &|_| value as u128)
        };
        let mut fixed_terms = vec![number(0, 1), number(-1, 2), number(1, 2)];
        let widths = match language {
            Language::Ir => {
                let least: i128 = 1 << (widest - 1);
                fixed_terms.extend([number(least, 3), number(least.wrapping_sub(1), 3)]);
                vec![number(widest.into(), 3), number((widest - 1).into(), 3)]
            }
            Language::Rule => {
                fixed_terms
                    .push(fixed(format!("~(-1 << ({width} - 1))"), 6, &|bits| mask(bits) >> 1));
                vec![
                    fixed(width.clone(), 3, &u128::from),
                    fixed(format!("{width} - 1"), 4, &|bits| (bits - 1).into()),
                ]
            }
        };
        for (index, &literal) in literals.iter().enumerate() {
            let term = number(literal, if index < 8 { 3 } else { 4 });
            if fixed_terms.iter().all(|known| known.text != term.text) {
                fixed_terms.push(term);
            }
        }
        Some(Self {
            language,
            constants: of_kind(true),
            values: of_kind(false),
            literals: fixed_terms,
            widths,
            bits,
        })
    }

    fn map(
        &self,
        text: String,
        cost: u32,
        a: &Term,
        b: &Term,
        function: impl Fn(u128, u128, u32) -> u128,
    ) -> Term {
        let each = a.values.iter().zip(&b.values).zip(&self.bits);
        Term {
            is_compound: text.contains(' '),
            text,
            cost,
            variables: a.variables | b.variables,
            values: each
                .map(|((&a, &b), &bits)| Some(function(a?, b?, bits) & mask(bits)))
                .collect(),
        }
    }

    fn binary(&self, a: &Term, op: BinaryOp, b: &Term) -> Term {
        let (sign, cost) = match op {
            And => ("&", 1),
            Or => ("|", 2),
            Xor => ("^", 2),
            Add => ("+", 1),
            Sub => ("-", 1),
            Mul => ("*", 3),
            Shl => ("<<", 2),
            LShr => ("u>>", 2),
            AShr => (">>", 3),
            UDiv => ("/u", 3),
            SDiv => ("/", 3),
            URem => ("%u", 3),
            SRem => ("%", 3),
        };
        let text = format!("{} {sign} {}", a.operand(), b.operand());
        self.map(text, a.cost + b.cost + cost, a, b, |a, b, bits| binary(op, a, b, bits))
    }

    fn unary(&self, text: String, cost: u32, a: &Term, function: fn(u128, u32) -> u128) -> Term {
        self.map(text, a.cost + cost, a, a, |a, _, bits| function(a, bits))
    }

    /// The constants, and those one step from one constant.
    fn simple_terms(&self) -> Vec<Term> {
        let (ones, one) = (&self.literals[1], &self.literals[2]);
        let mut terms = self.constants.clone();
        for a in &self.constants {
            terms.push(self.unary(format!("~{}", a.text), 1, a, |a, _| !a));
            terms.push(self.unary(format!("-{}", a.text), 1, a, |a, _| a.wrapping_neg()));
            terms.extend([self.binary(a, Add, one), self.binary(a, Sub, one)]);
            if self.language == Language::Rule {
                let power = self.binary(one, Shl, a);
                terms.extend([
                    self.binary(ones, Shl, a),
                    self.binary(ones, LShr, a),
                    self.binary(&power, Sub, one),
                    power,
                ]);
            }
        }
        terms
    }

    /// Each of `ops` on two constants, and each of `on_simple` on a constant and a simple term of another.
    fn compound_terms(
        &self,
        simple: &[Term],
        ops: &[BinaryOp],
        on_simple: &[BinaryOp],
    ) -> Vec<Term> {
        let mut terms = Vec::new();
        for a in &self.constants {
            for b in simple.iter().filter(|b| b.variables != a.variables) {
                let is_plain = b.cost == a.cost;
                for &op in if is_plain { ops } else { on_simple } {
                    if !(is_plain
                        && matches!(op, And | Or | Xor | Add | Mul)
                        && a.variables > b.variables)
                    {
                        terms.push(self.binary(a, op, b));
                    }
                }
            }
        }
        terms
    }

    /// What a literal of a target might be in terms of the constants, the cheapest first.
    pub fn expressions(&self) -> Vec<Term> {
        let mut terms = self.simple_terms();
        let all = [Add, Sub, And, Or, Xor, Mul, Shl, LShr, AShr, UDiv, SDiv];
        let compound = self.compound_terms(&terms, &all, &[And, Add]);
        for a in &self.constants {
            terms
                .push(self.unary(format!("log2({})", a.text), 2, a, |a, _| (a | 1).ilog2().into()));
            terms.push(self.unary(format!("countTrailingZeros({})", a.text), 4, a, |a, bits| {
                a.trailing_zeros().min(bits).into()
            }));
            terms.extend(self.widths.iter().map(|width| self.binary(width, Sub, a)));
            for b in self.constants.iter().filter(|b| a.variables < b.variables) {
                let picks = [("umin", Ult), ("umax", Ugt), ("min", Slt), ("max", Sgt)];
                terms.extend(picks.map(|(name, order)| {
                    let text = format!("{name}({}, {})", a.text, b.text);
                    self.map(
                        text,
                        8,
                        a,
                        b,
                        |a, b, bits| if compare(order, a, b, bits) { a } else { b },
                    )
                }));
            }
        }
        terms.extend(compound.into_iter().chain(self.widths.iter().cloned()));
        terms.sort_by_key(|term| term.cost);
        terms
    }

    fn atom(
        &self,
        text: String,
        cost: u32,
        a: &Term,
        b: &Term,
        holds: impl Fn(u128, u128, u32) -> bool,
    ) -> Atom {
        let mut truth = vec![0; self.bits.len().div_ceil(64)];
        for (index, ((a, b), &bits)) in a.values.iter().zip(&b.values).zip(&self.bits).enumerate() {
            if let (Some(a), Some(b)) = (a, b) {
                truth[index / 64] |= u64::from(holds(*a, *b, bits)) << (index % 64);
            }
        }
        Atom { text, cost, truth }
    }

    fn comparisons(&self, atoms: &mut Vec<Atom>, a: &Term, count: usize, b: &Term) {
        for &(sign, predicate) in &COMPARISONS[..count] {
            let (text, cost) = (format!("{} {sign} {}", a.side(), b.side()), a.cost + b.cost + 1);
            atoms.push(self.atom(text, cost, a, b, |a, b, bits| compare(predicate, a, b, bits)));
        }
    }

    /// With its negation, where that tells something.
    fn predicate(
        &self,
        atoms: &mut Vec<Atom>,
        name: &str,
        arguments: &[&Term],
        holds: impl Fn(u128, u128, u32) -> bool,
    ) {
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        let texts: Vec<&str> = arguments.iter().map(|term| term.text.as_str()).collect();
        let (text, cost) = (
            format!("{name}({})", texts.join(", ")),
            3 + arguments.iter().map(|term| term.cost).sum::<u32>(),
        );
        if self.values.iter().all(|value| value.variables & (a.variables | b.variables) == 0) {
            atoms.push(
                self.atom(format!("!{text}"), cost + 1, a, b, |a, b, bits| !holds(a, b, bits)),
            );
        }
        atoms.push(self.atom(text, cost, a, b, holds));
    }

    fn no_overflow(&self, atoms: &mut Vec<Atom>, a: &Term, b: &Term) {
        for (name, op) in [("Add", Add), ("Sub", Sub), ("Mul", Mul), ("Shl", Shl)] {
            let is_repeat =
                matches!(op, Add | Mul) && b.variables != 0 && a.variables > b.variables;
            for (kind, is_signed) in
                [("Signed", true), ("Unsigned", false)].into_iter().filter(|_| !is_repeat)
            {
                let fits = |a: u128, b: u128, bits: u32| !overflows(op, a, b, bits, is_signed);
                self.predicate(atoms, &format!("WillNotOverflow{kind}{name}"), &[a, b], fits);
            }
        }
    }

    pub fn atoms(&self) -> Vec<Atom> {
        let (mut atoms, simple) = (Vec::new(), self.simple_terms());
        let (zero, is_rule) = (&self.literals[0], self.language == Language::Rule);
        let ops: &[_] = if is_rule {
            &[And, Or, Xor, Add, Sub, URem, SRem, Shl, LShr]
        } else {
            &[And, Or, Xor, Add, Sub]
        };
        let on_simple: &[_] =
            if is_rule && self.constants.len() == 2 { &[And, URem, SRem] } else { &[And] };
        let compound = self.compound_terms(&simple, ops, on_simple);
        for a in self.constants.iter().chain(&self.values) {
            let is_value = self.values.iter().any(|value| value.variables == a.variables);
            for b in self.literals.iter().chain(&self.widths) {
                self.comparisons(&mut atoms, a, 10, b);
            }
            for b in simple.iter().filter(|b| b.variables != a.variables) {
                let is_plain = b.cost == a.cost;
                self.comparisons(&mut atoms, a, if is_plain || !is_value { 10 } else { 0 }, b);
            }
            for b in self
                .constants
                .iter()
                .chain(&self.values)
                .filter(|b| b.variables != a.variables)
                .chain(&self.literals[3..])
            {
                self.no_overflow(&mut atoms, a, b);
            }
            if is_value {
                let sign = self.unary(
                    format!("1 << ({})", self.widths[1].text),
                    2,
                    &self.widths[1],
                    |place, _| 1 << place,
                );
                for b in simple.iter().chain(&self.values).chain([&sign]).chain(&self.literals[2..])
                {
                    self.predicate(&mut atoms, "MaskedValueIsZero", &[a, b], |a, b, _| a & b == 0);
                }
            } else {
                for literal in &self.literals[2..] {
                    let masked = self.binary(a, And, literal);
                    self.comparisons(&mut atoms, &masked, 2, zero);
                    self.comparisons(&mut atoms, &masked, 2, literal);
                }
                if is_rule {
                    self.predicate(&mut atoms, "isSignBit", &[a], |a, _, bits| {
                        a == 1 << (bits - 1)
                    });
                    for power in simple
                        .iter()
                        .filter(|b| b.variables != a.variables && b.text.starts_with("1 <<"))
                    {
                        [URem, SRem].iter().for_each(|&op| {
                            self.comparisons(&mut atoms, &self.binary(power, op, a), 1, zero)
                        });
                    }
                }
            }
        }
        for term in &compound {
            let is_short = term.cost <= 6;
            for other in self.constants.iter().chain(&self.literals[..if is_short { 2 } else { 1 }])
            {
                self.comparisons(&mut atoms, term, 2, other);
            }
            if is_short {
                self.comparisons(&mut atoms, term, 10, zero);
                self.comparisons(&mut atoms, term, 6, &self.widths[0]);
            }
        }
        for term in simple.iter().chain(&self.values).chain(&compound).filter(|term| term.cost <= 6)
        {
            self.predicate(&mut atoms, "isPowerOf2", &[term], |a, _, _| a.is_power_of_two());
            self.predicate(&mut atoms, "isPowerOf2OrZero", &[term], |a, _, _| a.count_ones() <= 1);
        }
        atoms
    }
}

impl Term {
    fn operand(&self) -> String {
        if self.is_compound { format!("({})", self.text) } else { self.text.clone() }
    }

    /// As one side of a comparison, which C would bind more tightly than `&`.
    fn side(&self) -> String {
        if self.text.contains(['&', '|', '^']) { self.operand() } else { self.text.clone() }
    }
}
