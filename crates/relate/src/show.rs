//! Invariants in infix, with C's names.

use lockstep_model::Invariant;
use lockstep_term::{Op, Sort, Term};
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::Problem;
use crate::horn::{Fact, Horn, Solution};
use crate::polynomial::Polynomial;

/// What is nested deeper is left out.
const DEEPEST: u32 = 8;

impl Problem {
    /// One line for each place that can be reached and has something to say.
    pub(crate) fn show(&self, horn: &Horn, solution: &Solution) -> Vec<Invariant> {
        let never = Fact { guard: Term::TRUE, claim: Term::FALSE };
        let said = horn
            .predicates
            .iter()
            .zip(solution)
            .filter(|(_, facts)| !facts.is_empty() && !facts.contains(&never));
        said.map(|(predicate, facts)| Invariant {
            title: predicate.title.clone(),
            formula: self.invariant(facts),
        })
        .collect()
    }

    fn invariant(&self, facts: &[Fact]) -> String {
        let mut guards = vec![Term::TRUE];
        for fact in facts {
            guards.extend((!guards.contains(&fact.guard)).then_some(fact.guard));
        }
        let group = |guard: Term| {
            let claims: Vec<String> = facts
                .iter()
                .filter(|fact| fact.guard == guard)
                .map(|fact| self.formula(fact.claim, true, 1))
                .collect();
            let claims = (!claims.is_empty()).then(|| claims.join(" ∧ "))?;
            Some(if guard == Term::TRUE {
                claims
            } else {
                format!("({} ⇒ {claims})", self.formula(guard, true, 0))
            })
        };
        guards.into_iter().filter_map(group).collect::<Vec<_>>().join(" ∧ ")
    }

    /// The formula, or its negation if not `positive`.
    fn formula(&self, term: Term, positive: bool, depth: u32) -> String {
        let (t, args) = (&self.t, self.t.args(term));
        let part = |at: usize, positive| self.formula(args[at], positive, depth + 1);
        match t.op(term) {
            _ if depth > DEEPEST => "…".into(),
            Op::Const(_) => ((term == Term::TRUE) == positive).to_string(),
            Op::Not => self.formula(args[0], !positive, depth),
            Op::And => {
                let joined = (0..args.len())
                    .map(|at| part(at, positive))
                    .collect::<Vec<_>>()
                    .join(if positive { " ∧ " } else { " ∨ " });
                if depth == 0 && positive { joined } else { format!("({joined})") }
            }
            Op::Ite => {
                format!("({} ? {} : {})", part(0, true), part(1, positive), part(2, positive))
            }
            Op::Eq if t.sort(args[0]) == Sort::Bool => {
                format!("({} ⇔ {})", part(0, true), part(1, positive))
            }
            op @ (Op::Eq | Op::IntLe) if t.sort(args[0]) == Sort::Int => {
                self.comparison(op, Polynomial::of(t, t.int_sub(args[0], args[1])), positive, depth)
            }
            Op::Eq => {
                let [a, b] = [args[0].min(args[1]), args[0].max(args[1])]
                    .map(|each| self.value(each, depth + 1));
                format!("{a} {} {b}", if positive { "=" } else { "≠" })
            }
            _ => format!("{}{}", if positive { "" } else { "¬" }, self.value(term, depth + 1)),
        }
    }

    /// That `difference` is zero, or at most zero.
    fn comparison(&self, op: Op, mut difference: Polynomial, positive: bool, depth: u32) -> String {
        if op == Op::IntLe && !positive {
            difference = Polynomial::constant(1).minus(&difference);
        }
        let mut constant = difference.take_constant();
        let is_strict = op == Op::IntLe && constant.is_one() && difference.0.len() > 1;
        if is_strict {
            constant = BigInt::zero();
        }
        let [plus, minus] = difference.sides();
        let size =
            |side: &Polynomial| (side.0.is_empty(), side.0.len(), side.0.keys().next().cloned());
        let flipped = size(&minus) < size(&plus);
        let relation = match (op, is_strict) {
            (Op::Eq, _) => {
                if positive {
                    ["=", "="]
                } else {
                    ["≠", "≠"]
                }
            }
            (_, true) => ["<", ">"],
            (_, false) => ["≤", "≥"],
        };
        let (left, right, constant) =
            if flipped { (minus, plus, constant) } else { (plus, minus, -constant) };
        let right = right.plus(&Polynomial::constant(1), &constant);
        format!(
            "{} {} {}",
            self.sum(left, depth),
            relation[usize::from(flipped)],
            self.sum(right, depth)
        )
    }

    fn sum(&self, mut polynomial: Polynomial, depth: u32) -> String {
        let constant = polynomial.take_constant();
        let mut text = String::new();
        for (factors, coefficient) in
            polynomial.0.into_iter().chain((!constant.is_zero()).then(|| (Vec::new(), constant)))
        {
            let scale = (!coefficient.abs().is_one() || factors.is_empty())
                .then(|| self.number(&coefficient.abs()));
            let product: Vec<String> = scale
                .into_iter()
                .chain(factors.iter().map(|&factor| self.value(factor, depth + 1)))
                .collect();
            text += match (text.is_empty(), coefficient.is_negative()) {
                (true, false) => "",
                (true, true) => "−",
                (false, false) => " + ",
                (false, true) => " − ",
            };
            text += &product.join("·");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    fn number(&self, number: &BigInt) -> String {
        let address = u64::try_from(number).unwrap_or_default();
        match self.programs.global_at(address) {
            Some(global) if address == global.address => format!("&{}", global.name),
            Some(global) if address <= global.address + global.size => {
                format!("(&{} + {})", global.name, address - global.address)
            }
            _ => number.to_string(),
        }
    }

    /// A term that needs no parentheses around it.
    fn value(&self, term: Term, depth: u32) -> String {
        let (t, args) = (&self.t, self.t.args(term));
        let part = |at: usize| self.value(args[at], depth + 1);
        let bare = |term| self.sum(Polynomial::of(t, term), depth + 1);
        let infix = |symbol: &str| format!("({} {symbol} {})", part(0), part(1));
        match t.op(term) {
            _ if depth > DEEPEST => "…".into(),
            Op::Var(_) => t.name(term).replace("$1", "₁").replace("$2", "₂"),
            Op::Const(_) => t.as_const(term).map_or_else(|| bare(term), |bits| bits.to_string()),
            Op::IntMul if Polynomial::of(t, term) == Polynomial::atom(t, term) => infix("·"),
            Op::IntAdd | Op::IntSub | Op::IntMul => format!("({})", bare(term)),
            Op::IntDiv => format!("⌊{} / {}⌋", part(0), part(1)),
            Op::IntMod => infix("mod"),
            Op::Select => format!("{}[{}]", part(0), bare(args[1])),
            Op::Store => format!("{}[{} ↦ {}]", part(0), bare(args[1]), bare(args[2])),
            Op::Ite => {
                let quotient = args[1..].iter().find_map(|&arm| {
                    t.matches(arm, Op::IntDiv)
                        .filter(|&[a, b]| t.truncating(Op::IntDiv, a, b) == term)
                });
                match quotient {
                    Some([a, b]) => {
                        format!("({} / {})", self.value(a, depth + 1), self.value(b, depth + 1))
                    }
                    None => format!(
                        "({} ? {} : {})",
                        self.formula(args[0], true, depth + 1),
                        part(1),
                        part(2)
                    ),
                }
            }
            Op::BvToInt | Op::IntToBv(_) => part(0),
            Op::BvAnd => infix("&"),
            Op::BvOr => infix("|"),
            Op::BvXor => infix("^"),
            Op::Shl => infix("<<"),
            Op::LShr | Op::AShr => infix(">>"),
            op => {
                let name: String =
                    format!("{op:?}").chars().filter(char::is_ascii_alphanumeric).collect();
                format!(
                    "{}({})",
                    name.to_lowercase(),
                    (0..args.len()).map(part).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}
