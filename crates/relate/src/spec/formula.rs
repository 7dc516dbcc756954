//! SMT-LIB terms over integers and memories, as annotations and Horn solvers write them.

use lockstep_term::smtlib::Sexp;
use lockstep_term::{Op, Sort, Term};
use num_bigint::BigInt;

use crate::arena::{Arena, Domain};

const DEEPEST_NESTING: u32 = 150;

/// What becomes of `forall` at a place in a formula.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stance {
    /// It is to be proved, so its variables are simply free.
    Claimed,
    /// It is given, and is left unused.
    Given,
    Neither,
}

pub(crate) struct Misread<'s> {
    /// The word at fault, if there is one.
    pub at: Option<&'s str>,
    pub message: String,
}

pub(crate) struct Reader<'a> {
    t: &'a Arena,
    /// Later names hide earlier ones.
    names: Vec<(String, Term)>,
    depth: u32,
    /// The variables of the quantifiers that are claimed.
    pub quantified: Vec<Term>,
    /// A quantifier that was given has been left out.
    pub weakened: bool,
    /// A quantifier stood where it cannot be handled, so the result is meaningless.
    pub unsupported: bool,
}

fn misread<'s, T>(mut at: &Sexp<'s>, message: impl Into<String>) -> Result<T, Misread<'s>> {
    while let Some([first, ..]) = at.list() {
        at = first;
    }
    Err(Misread { at: at.atom(), message: message.into() })
}

impl<'a> Reader<'a> {
    pub fn new(t: &'a Arena, names: Vec<(String, Term)>) -> Self {
        Self { t, names, depth: 0, quantified: Vec::new(), weakened: false, unsupported: false }
    }

    pub fn formula<'s>(&mut self, sexp: &Sexp<'s>, stance: Stance) -> Result<Term, Misread<'s>> {
        let term = self.term(sexp, stance)?;
        if self.t.sort(term) == Sort::Bool {
            Ok(term)
        } else {
            misread(sexp, "this must be true or false")
        }
    }

    fn term<'s>(&mut self, mut sexp: &Sexp<'s>, stance: Stance) -> Result<Term, Misread<'s>> {
        // Some of llrêve's examples double their parentheses.
        while let Some([inner @ Sexp::List(_)]) = sexp.list() {
            sexp = inner;
        }
        if let Some(word) = sexp.atom() {
            return self.word(word).map_or_else(|| misread(sexp, self.unknown_name(word)), Ok);
        }
        let Some([Sexp::Atom(head), operands @ ..]) = sexp.list() else {
            return misread(
                sexp,
                "expected a name, a number, or an operator and its operands in parentheses",
            );
        };
        if self.depth == DEEPEST_NESTING {
            return misread(
                sexp,
                format!("the formula is nested more than {DEEPEST_NESTING} deep"),
            );
        }
        self.depth += 1;
        let term = match (*head, operands) {
            ("let" | "forall" | "exists", [Sexp::List(bindings), body]) => {
                self.binder(head, bindings, body, stance)?
            }
            ("!", [annotated, ..]) => self.term(annotated, stance)?,
            _ => {
                let mut terms = Vec::new();
                for (index, operand) in operands.iter().enumerate() {
                    let is_positive = matches!(*head, "and" | "or")
                        || *head == "=>" && index + 1 == operands.len();
                    terms.push(
                        self.term(operand, if is_positive { stance } else { Stance::Neither })?,
                    );
                }
                let complaint = || {
                    misread(sexp, format!("`{head}` is not an operator that takes these operands"))
                };
                self.apply(head, &terms).map_or_else(complaint, Ok)?
            }
        };
        self.depth -= 1;
        Ok(term)
    }

    fn word(&self, word: &str) -> Option<Term> {
        let named = self.names.iter().rev().find(|(name, _)| name == word).map(|&(_, term)| term);
        let number = || {
            word.parse::<BigInt>().ok().filter(|_| word.len() < 60).map(|number| self.t.int(number))
        };
        named.or_else(number).or_else(|| word.parse().ok().map(|truth| self.t.bool(truth)))
    }

    fn unknown_name(&self, word: &str) -> String {
        let names: Vec<&str> = self.names.iter().map(|(name, _)| &**name).take(16).collect();
        format!("`{word}` is not known here; the names are {}", names.join(", "))
    }

    fn binder<'s>(
        &mut self,
        head: &str,
        bindings: &[Sexp<'s>],
        body: &Sexp<'s>,
        stance: Stance,
    ) -> Result<Term, Misread<'s>> {
        let (t, mut bound) = (self.t, Vec::new());
        for binding in bindings {
            bound.push(match binding.list() {
                Some([Sexp::Atom(name), value]) if head == "let" => {
                    (name.to_string(), self.term(value, Stance::Neither)?)
                }
                Some([Sexp::Atom(name), Sexp::Atom("Int")]) => {
                    (name.to_string(), t.variable(*name, Domain::integer(66, true)))
                }
                _ if head == "let" => {
                    return misread(binding, "expected a name and its value in parentheses");
                }
                _ => return misread(binding, "expected a name and the sort Int in parentheses"),
            });
        }
        let (outer, variables) =
            (self.names.len(), bound.iter().map(|&(_, term)| term).collect::<Vec<_>>());
        self.names.extend(bound);
        let term =
            if head == "let" { self.term(body, stance)? } else { self.formula(body, stance)? };
        self.names.truncate(outer);
        match (head, stance, self.equal_memories(term, &variables)) {
            ("let", ..) => {}
            ("forall", _, Some(equal)) => return Ok(equal),
            ("forall", Stance::Claimed, _) => self.quantified.extend(variables),
            ("forall", Stance::Given, _) => {
                self.weakened = true;
                return Ok(Term::TRUE);
            }
            _ => self.unsupported = true,
        }
        Ok(term)
    }

    /// Recognises the body of "all cells are equal".
    fn equal_memories(&self, body: Term, variables: &[Term]) -> Option<Term> {
        let t = self.t;
        let [left, right] = t.matches(body, Op::Eq)?;
        let ([a, i], [b, j]) = (t.matches(left, Op::Select)?, t.matches(right, Op::Select)?);
        (variables == [i] && i == j && t.is_var(a) && t.is_var(b)).then(|| t.eq(a, b))
    }

    fn apply(&self, head: &str, terms: &[Term]) -> Option<Term> {
        let t = self.t;
        let sorts: Vec<Sort> = terms.iter().map(|&term| t.sort(term)).collect();
        let all = |sort: Sort| sorts.iter().all(|&each| each == sort);
        let chain = |relate: &dyn Fn(Term, Term) -> Term| {
            t.and_all(terms.windows(2).map(|pair| relate(pair[0], pair[1])))
        };
        let fold = |op| terms.iter().copied().reduce(|a, b| t.make(op, &[a, b]));
        let is_divisor = |term| t.as_integer(term).is_some_and(|number| number > 0.into());
        Some(match (head, terms, &sorts[..]) {
            ("and", ..) if all(Sort::Bool) => t.and_all(terms.iter().copied()),
            ("or", ..) if all(Sort::Bool) => t.or_all(terms.iter().copied()),
            ("not", &[a], [Sort::Bool]) => t.not(a),
            ("=>", [given @ .., last], [_, _, ..]) if all(Sort::Bool) => {
                t.implies(t.and_all(given.iter().copied()), *last)
            }
            ("ite", &[condition, a, b], [Sort::Bool, first, second]) if first == second => {
                t.ite(condition, a, b)
            }
            ("=", _, [first, _, ..]) if all(*first) => chain(&|a, b| t.eq(a, b)),
            ("distinct", _, [first, _, ..]) if all(*first) => t.and_all(
                (0..terms.len()).flat_map(|i| (0..i).map(move |j| t.ne(terms[i], terms[j]))),
            ),
            ("select", &[memory, at], [Sort::Array { .. }, Sort::Int]) => t.select(memory, at),
            ("store", &[memory, at, value], [Sort::Array { .. }, Sort::Int, Sort::Int]) => {
                t.store(memory, at, value)
            }
            _ if !all(Sort::Int) => return None,
            ("<", [_, _, ..], _) => chain(&|a, b| t.int_lt(a, b)),
            ("<=", [_, _, ..], _) => chain(&|a, b| t.int_le(a, b)),
            (">", [_, _, ..], _) => chain(&|a, b| t.int_lt(b, a)),
            (">=", [_, _, ..], _) => chain(&|a, b| t.int_le(b, a)),
            ("+", ..) => fold(Op::IntAdd)?,
            ("-", &[a], _) => t.int_sub(t.int(0), a),
            ("-", ..) => fold(Op::IntSub)?,
            ("*", ..) => fold(Op::IntMul)?,
            ("div", &[a, b], _) if is_divisor(b) => t.int_div(a, b),
            ("mod", &[a, b], _) if is_divisor(b) => t.int_mod(a, b),
            _ => return None,
        })
    }
}
