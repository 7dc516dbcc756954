//! Types, operands and preconditions.

use super::builtins;
use super::graph::{Graph, Part};
use super::scanner::{Result, Scanner, fault, unsupported};
use crate::rule::{Id, Op};
use crate::types::{Lanes, Scalar, Ty};
use lockstep_ir::BinaryOp::{self, *};
use lockstep_ir::{FloatKind, IntPredicate};
use num_bigint::BigInt;
use num_traits::Num;
use std::ops::Range;

const DEEPEST: u32 = 48;
const MOST_LANES: u32 = 1024;
const WIDEST: u32 = 4096;
const LONGEST_NUMBER: usize = 1300;

/// With its precedence, which is C's. A sign comes before any that it starts with.
const OPERATORS: [(&str, BinaryOp, u8); 13] = [
    ("|", Or, 1),
    ("^", Xor, 2),
    ("&", And, 3),
    ("<<", Shl, 4),
    (">>", AShr, 4),
    ("u>>", LShr, 4),
    ("+", Add, 5),
    ("-", Sub, 5),
    ("*", Mul, 6),
    ("/u", UDiv, 6),
    ("/", SDiv, 6),
    ("%u", URem, 6),
    ("%", SRem, 6),
];
/// Unlike C's, these bind more loosely than any operator.
const COMPARISONS: [(&str, IntPredicate); 10] = {
    use IntPredicate::*;
    [
        ("==", Eq),
        ("!=", Ne),
        ("<=", Sle),
        ("<", Slt),
        (">=", Sge),
        (">", Sgt),
        ("u<=", Ule),
        ("u<", Ult),
        ("u>=", Uge),
        ("u>", Ugt),
    ]
};

pub(super) struct Parser<'g, 't> {
    pub g: &'g mut Graph,
    pub s: Scanner<'t>,
    depth: u32,
}

impl<'g, 't> Parser<'g, 't> {
    pub fn new(g: &'g mut Graph, s: Scanner<'t>) -> Self {
        Self { g, s, depth: 0 }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == DEEPEST {
            return fault(self.s.next_span(), format!("this is nested more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Items with commas between them, and then `close`.
    pub fn until<T>(&mut self, close: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.s.eat(close) {
            if !items.is_empty() && !self.s.eat(",") {
                return self.s.expected(&format!("`,` or `{close}`"));
            }
            items.push(self.nested(item)?);
        }
        Ok(items)
    }

    /// `i8`, `half`, `Ty`, `<2 x TYPE>`, `[2 x TYPE]`, `{TYPE, ...}` or nothing.
    pub fn optional_type(&mut self) -> Result<Option<Ty>> {
        let (word, span) = (self.s.word(), self.s.next_span());
        let bits = word.strip_prefix('i').and_then(|digits| digits.parse::<u32>().ok());
        let scalar = match (bits, FloatKind::from_keyword(word)) {
            (Some(0), _) => return fault(span, "an integer has at least one bit"),
            (Some(bits @ ..=WIDEST), _) => Scalar::Int(bits),
            (Some(_), _) | (_, Some(FloatKind::X86Fp80 | FloatKind::PpcFp128)) => {
                return unsupported(span, &format!("The type {word}"));
            }
            (_, Some(kind)) => Scalar::Float(kind),
            _ if word == "void" => Scalar::Void,
            _ if word == "ptr" || self.s.sees("*") => return unsupported(span, "A pointer"),
            _ if word.starts_with('T') => return Ok(Some(self.g.named_type(self.s.take_word()))),
            _ => return self.optional_composite_type(),
        };
        self.s.take_word();
        if self.s.sees("*") {
            return unsupported(span, "A pointer");
        }
        self.g.rule.places.types.push(span.start..self.s.position());
        Ok(Some(self.g.rule.types.single(scalar)))
    }

    fn optional_composite_type(&mut self) -> Result<Option<Ty>> {
        let mut ahead = self.s.clone();
        if ahead.eat("{") {
            // A struct's type has no value after its first field's type.
            let first_field = ahead.rest().split([',', '}']).next().unwrap_or_default();
            if !first_field.trim_end().ends_with(['>', ']'])
                && first_field.split_whitespace().count() > 1
            {
                return Ok(None);
            }
            self.s = ahead;
            let fields = self.until("}", Self::ty)?;
            return Ok(Some(self.g.rule.types.single(Scalar::Struct(fields))));
        }
        let is_vector = ahead.eat("<");
        let count = (is_vector || ahead.eat("[")).then(|| ahead.count().ok()).flatten();
        let Some(count) = count.filter(|_| ahead.rest().starts_with('x')) else { return Ok(None) };
        let start = self.s.position();
        self.s = ahead;
        self.s.take(1);
        let element = self.nested(Self::ty)?;
        self.s.expect(if is_vector { ">" } else { "]" })?;
        let types = &mut self.g.rule.types;
        if !(1..=MOST_LANES).contains(&count) {
            return fault(self.s.since(start), format!("there must be 1 to {MOST_LANES} elements"));
        }
        if is_vector && (types.lanes(element).is_some() || !types.members(element).is_empty()) {
            return fault(self.s.since(start), "a vector holds integers or floats");
        }
        Ok(Some(match is_vector {
            true => types.with_lanes(element, Lanes::Vector(count)),
            false => types.single(Scalar::Array(count, element)),
        }))
    }

    pub fn ty(&mut self) -> Result<Ty> {
        self.optional_type()?.map_or_else(|| self.s.expected("a type"), Ok)
    }

    /// `[TYPE] VALUE`.
    pub fn operand(&mut self) -> Result<Id> {
        let start = self.s.position();
        let written = self.optional_type()?;
        let id = self.value(written)?;
        if let Some(written) = written {
            self.g.unify(self.g.ty(id), written, self.s.since(start))?;
        }
        Ok(id)
    }

    /// A name, `undef`, `poison`, an aggregate of the type that was `written`, or a constant expression.
    pub fn value(&mut self, written: Option<Ty>) -> Result<Id> {
        let start = self.s.position();
        if let Some((_, close)) =
            [("<", ">"), ("[", "]"), ("{", "}")].iter().find(|pair| self.s.eat(pair.0))
        {
            let members = self.until(close, Self::operand)?;
            return self.aggregate(&members, close, written, self.s.since(start));
        }
        if let Some(name) = self.s.name('%') {
            return self.g.look_up(name, self.s.since(start));
        }
        if let Some((_, op)) =
            [("undef", Op::Undef), ("poison", Op::Poison)].iter().find(|pair| self.s.eat(pair.0))
        {
            let ty = self.g.rule.types.any();
            return Ok(self.g.node(op.clone(), &[], ty));
        }
        let id = self.expression(0)?;
        if !self.g.is_constant(id) {
            return fault(
                self.s.since(start),
                "an expression in an operand must be constant; use an instruction",
            );
        }
        let node = &mut self.g.rule.nodes[id];
        if node.name.is_empty() {
            node.name = self.s.text(self.s.since(start)).into();
        }
        Ok(id)
    }

    fn aggregate(
        &mut self,
        members: &[Id],
        close: &str,
        written: Option<Ty>,
        span: Range<usize>,
    ) -> Result<Id> {
        let is_literal = |&id: &Id| {
            matches!(
                self.g.rule.nodes[id].op,
                Op::Int(_) | Op::Float(_) | Op::Undef | Op::Poison | Op::Aggregate
            )
        };
        if members.is_empty() || !members.iter().all(is_literal) {
            return fault(span, "a vector or an aggregate must list literals");
        }
        let count = members.len() as u32;
        let ty = if close == "}" {
            let fields = members.iter().map(|&id| self.g.ty(id)).collect();
            self.g.rule.types.single(Scalar::Struct(fields))
        } else {
            let element = self.g.alike(members, Scalar::Any, span.clone())?;
            match close {
                ">" => self.g.rule.types.with_lanes(element, Lanes::Vector(count)),
                _ => self.g.rule.types.single(Scalar::Array(count, element)),
            }
        };
        written.map_or(Ok(()), |written| self.g.unify(ty, written, span))?;
        Ok(self.g.node(Op::Aggregate, members, ty))
    }

    fn expression(&mut self, above: u8) -> Result<Id> {
        let mut left = self.nested(Self::unary)?;
        while !(self.s.sees("&&") || self.s.sees("||"))
            && let Some(&(sign, op, precedence)) = OPERATORS.iter().find(|row| self.s.sees(row.0))
            && precedence > above
        {
            let start = self.s.position();
            self.s.take(sign.len());
            let right = self.expression(precedence)?;
            self.g.alike(&[left, right], Scalar::AnyInt, start..start + sign.len())?;
            left = builtins::operator(self.g, op, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Id> {
        let (start, word) = (self.s.position(), self.s.word());
        if self
            .s
            .rest()
            .strip_prefix(['-', '+'])
            .unwrap_or(word)
            .starts_with(|c: char| c.is_ascii_digit())
        {
            return self.number();
        }
        if let Some(sign) = ["-", "~"].into_iter().find(|sign| self.s.eat(sign)) {
            let value = self.nested(Self::unary)?;
            self.g.alike(&[value], Scalar::AnyInt, self.s.since(start))?;
            return Ok(if sign == "~" {
                self.g.not(value)
            } else {
                let zero = self.g.int(0, value);
                self.g.binary(Sub, zero, value)
            });
        }
        if self.s.eat("(") {
            let value = self.expression(0)?;
            return self.s.expect(")").map(|()| value);
        }
        if let Some(name) = self.s.name('%') {
            return self.g.look_up(name, self.s.since(start));
        }
        if word.is_empty() {
            return self.s.expected("a value");
        }
        self.s.take_word();
        let span = self.s.since(start);
        if self.s.eat("(") {
            let arguments = self.until(")", |this| this.expression(0))?;
            return match (builtins::function(word), &arguments[..]) {
                (Some(function), _) => builtins::apply(self.g, function, &arguments, span),
                (None, &[of]) if word == "width" => {
                    let ty = self.g.rule.types.make(Lanes::Any, Scalar::AnyInt);
                    Ok(self.g.node(Op::Width(self.g.ty(of)), &[], ty))
                }
                _ if word == "width" => fault(span, "this takes one argument"),
                _ => fault(span, format!("there is no function or predicate `{word}`")),
            };
        }
        match word {
            "true" | "false" => {
                let ty = self.g.rule.types.make(Lanes::Any, Scalar::Int(1));
                Ok(self.g.node(Op::Int((word == "true").into()), &[], ty))
            }
            "null" => unsupported(span, "A pointer"),
            _ if word.starts_with('C') => self.g.look_up(word, span),
            _ => fault(
                span,
                format!(
                    "`{word}` is no instruction or value; a value starts with %, and a symbolic constant with C"
                ),
            ),
        }
    }

    fn number(&mut self) -> Result<Id> {
        let (start, rest) = (self.s.position(), self.s.rest().as_bytes());
        let is_hex = rest.iter().take(3).any(|&byte| byte == b'x');
        let goes_on = |&end: &usize| {
            rest[end].is_ascii_alphanumeric()
                || rest[end] == b'.'
                || (b"+-".contains(&rest[end]) && b"eE".contains(&rest[end - 1]) && !is_hex)
        };
        let text = self.s.take(1 + (1..rest.len()).take_while(goes_on).count());
        let (span, digits) = (self.s.since(start), text.trim_start_matches('+'));
        if text.len() > LONGEST_NUMBER {
            return fault(span, "this number is too long");
        }
        let integer = match is_hex {
            true => BigInt::from_str_radix(&digits.replacen("0x", "", 1), 16),
            false => digits.parse(),
        };
        let (op, scalar) = match integer {
            Ok(value) => (Op::Int(value), Scalar::Any),
            _ if digits.parse::<f64>().is_ok() => (Op::Float(digits.into()), Scalar::AnyFloat),
            _ => return fault(span, format!("`{text}` is not a number")),
        };
        let ty = self.g.rule.types.make(Lanes::Any, scalar);
        let id = self.g.node(op, &[], ty);
        self.g.rule.nodes[id].span = span;
        Ok(id)
    }

    /// The whole of a precondition.
    pub fn precondition(&mut self) -> Result<Id> {
        self.g.part = Part::Precondition;
        let condition = self.disjunction(true)?;
        self.s.finish().map(|()| condition)
    }

    /// `is_wanted` is false under an odd number of negations.
    fn disjunction(&mut self, is_wanted: bool) -> Result<Id> {
        let start = self.s.position();
        let mut condition = self.conjunction(is_wanted)?;
        while self.s.eat("||") {
            let other = self.conjunction(is_wanted)?;
            condition = self.g.binary(Or, condition, other);
            if self.depth == 0 {
                self.g.rule.places.conjuncts = Vec::from([self.s.since(start)]);
            }
        }
        Ok(condition)
    }

    fn conjunction(&mut self, is_wanted: bool) -> Result<Id> {
        let mut all = None;
        loop {
            let start = self.s.position();
            let next = self.nested(|this| this.negation(is_wanted))?;
            if self.depth == 0 {
                self.g.rule.places.conjuncts.push(self.s.since(start));
            }
            let both = all.map_or(next, |all| self.g.binary(And, all, next));
            if !self.s.eat("&&") {
                return Ok(both);
            }
            all = Some(both);
        }
    }

    fn negation(&mut self, is_wanted: bool) -> Result<Id> {
        if self.s.eat("!") {
            let condition = self.nested(|this| this.negation(!is_wanted))?;
            return Ok(self.g.not(condition));
        }
        let (start, word) = (self.s.position(), self.s.word());
        if self.brackets_a_condition() {
            self.s.take(1);
            let condition = self.disjunction(is_wanted)?;
            return self.s.expect(")").map(|()| condition);
        }
        if self.s.eat("true") || self.s.eat("false") {
            return Ok(self.g.truth(word == "true"));
        }
        let predicate = builtins::predicate(word);
        let fact = if predicate.is_some() || matches!(word, "hasOneUse" | "isConstant") {
            self.s.take_word();
            let span = self.s.since(start);
            self.s.expect("(")?;
            let arguments = self.until(")", |this| this.expression(0))?;
            match (predicate, &arguments[..]) {
                (Some(predicate), _) => builtins::apply(self.g, predicate, &arguments, span)?,
                (None, &[value]) => {
                    if word == "hasOneUse" {
                        self.g.used_once.push((value, self.s.since(start)));
                    }
                    return Ok(self.g.truth(is_wanted));
                }
                _ => return fault(span, "this takes one argument"),
            }
        } else {
            self.comparison()?
        };
        let ty = self.g.rule.types.single(Scalar::Int(1));
        if self.g.rule.types.unify(self.g.ty(fact), ty).is_err() {
            return unsupported(self.s.since(start), "A precondition on vectors");
        }
        // An analysis may fail to notice, so that it says no tells nothing.
        Ok(match (self.g.is_constant(fact), is_wanted) {
            (true, _) => fact,
            (false, true) => self.g.node(Op::Noticed, &[fact], ty),
            (false, false) => self.g.truth(false),
        })
    }

    /// Whether a bracket comes next, and no operator or comparison follows its partner.
    fn brackets_a_condition(&self) -> bool {
        let (mut ahead, mut open) = (self.s.clone(), 0);
        while let Some(next) = ahead.rest().chars().next().filter(|&next| open > 0 || next == '(') {
            ahead.take(next.len_utf8());
            open += i32::from(next == '(') - i32::from(next == ')');
            if open == 0 {
                break;
            }
        }
        self.s.sees("(")
            && (ahead.rest().is_empty() || ["&&", "||", ")"].iter().any(|sign| ahead.sees(sign)))
    }

    fn comparison(&mut self) -> Result<Id> {
        let left = self.expression(0)?;
        let start = self.s.position();
        let Some(&(_, predicate)) = COMPARISONS.iter().find(|row| self.s.eat(row.0)) else {
            return self.s.expected("a comparison");
        };
        let span = self.s.since(start);
        let right = self.expression(0)?;
        self.g.alike(&[left, right], Scalar::AnyInt, span)?;
        Ok(self.g.compare(predicate, left, right))
    }
}
