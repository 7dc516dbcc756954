//! Annotations as IR. Each integer is as wide as its value may need, so nothing wraps.

use lockstep_ir::{BinaryOp, CastOp, FunctionId, IntPredicate, Module, Operand, Type};
use lockstep_term::smtlib::Sexp;
use num_bigint::BigInt;

use super::harness::Exactness;
use super::{declared_callee, reach};
use crate::annotations::{Annotations, Condition, Purpose};
use crate::edit::{Editor, int};

const WIDEST: u32 = 1024;

/// The parts of a formula that must all hold.
pub(super) fn conjuncts(condition: &Condition) -> Vec<Sexp<'_>> {
    let (mut pending, mut found) =
        (Sexp::parse_all(&condition.text).unwrap_or_default(), Vec::new());
    while let Some(mut formula) = pending.pop() {
        match &mut formula {
            Sexp::List(only) if only.len() == 1 => pending.append(only),
            Sexp::List(parts) if parts.first().and_then(Sexp::atom) == Some("and") => {
                pending.extend(parts.drain(1..))
            }
            _ => found.push(formula),
        }
    }
    found
}

/// Whether the formula says that the things with these two names are equal.
pub(super) fn equates(formula: &Sexp, names: &[String; 2]) -> bool {
    matches!(formula.call("="), Some([Sexp::Atom(a), Sexp::Atom(b)]) if [*a, *b] == *names || [*b, *a] == *names)
}

pub(super) fn equates_heaps(formula: &Sexp) -> bool {
    equates(formula, &["HEAP$1".into(), "HEAP$2".into()])
}

/// The number that an integer or a pointer stands for.
pub(super) fn number(editor: &mut Editor, value: Operand, signed: bool) -> Option<Operand> {
    let value = if value.ty == Type::PTR {
        editor.cast(CastOp::PtrToInt, value, Type::Int(64))
    } else {
        value
    };
    let Type::Int(width) = value.ty else { return None };
    Some(editor.resize(value, width + 1, signed && width > 1))
}

/// The names have been checked. A formula about memory, or with a quantifier, gives `None`.
pub(super) struct Writer<'e, 'm> {
    pub editor: &'e mut Editor<'m>,
    /// Later names hide earlier ones.
    pub names: Vec<(String, Operand)>,
}

impl Writer<'_, '_> {
    pub fn term(&mut self, sexp: &Sexp) -> Option<Operand> {
        let (head, operands) = match sexp.list() {
            None => return self.word(sexp.atom()?),
            Some([only]) => return self.term(only),
            Some(parts) => (parts.first()?.atom()?, &parts[1..]),
        };
        if let ("let", [Sexp::List(bindings), body]) = (head, operands) {
            let bind = |binding: &Sexp| match binding.list()? {
                [Sexp::Atom(name), value] => Some((name.to_string(), self.term(value)?)),
                _ => None,
            };
            let bound: Vec<_> = bindings.iter().map(bind).collect::<Option<_>>()?;
            let outer = self.names.len();
            self.names.extend(bound);
            let value = self.term(body);
            self.names.truncate(outer);
            return value;
        }
        let values: Vec<Operand> =
            operands.iter().map(|it| self.term(it)).collect::<Option<_>>()?;
        self.apply(head, values).filter(|value| value.ty.int_width() <= Some(WIDEST))
    }

    fn word(&mut self, word: &str) -> Option<Operand> {
        let named = self.names.iter().rev().find(|it| it.0 == word).map(|it| it.1.clone());
        let number =
            || word.parse::<BigInt>().ok().map(|it| int(&Type::Int(it.bits() as u32 + 2), it));
        named
            .or_else(number)
            .or_else(|| word.parse::<bool>().ok().map(|truth| int(&Type::BOOL, truth)))
    }

    fn apply(&mut self, head: &str, values: Vec<Operand>) -> Option<Operand> {
        use BinaryOp::*;
        let widths = values.iter().filter_map(|value| value.ty.int_width());
        let width = match head {
            "*" => widths.sum(),
            "+" | "-" | "div" | "mod" => widths.max()? + values.len() as u32,
            _ => widths.max().unwrap_or(1),
        };
        let editor = &mut *self.editor;
        let widen = |value: Operand| {
            if value.ty == Type::BOOL { value } else { editor.resize(value, width, true) }
        };
        let values: Vec<Operand> = values.into_iter().map(widen).collect();
        let truth = |holds: bool| int(&Type::BOOL, holds);
        let fold = |editor: &mut Editor, op, all: &[Operand]| {
            all.iter().cloned().reduce(|a, b| editor.binary(op, a, b))
        };
        let order = match (head, &values[..]) {
            ("and", _) => return fold(editor, And, &values).or(Some(truth(true))),
            ("or", _) => return fold(editor, Or, &values).or(Some(truth(false))),
            ("not", [only]) => return Some(editor.binary(Xor, only.clone(), truth(true))),
            ("=>", [given @ .., last]) => {
                let given = fold(editor, And, given)?;
                return Some(editor.select(given, last.clone(), truth(true)));
            }
            ("ite", [condition, a, b]) => {
                return Some(editor.select(condition.clone(), a.clone(), b.clone()));
            }
            ("+", _) => return fold(editor, Add, &values),
            ("-", [only]) => return Some(editor.binary(Sub, int(&only.ty, 0), only.clone())),
            ("-", _) => return fold(editor, Sub, &values),
            ("*", _) => return fold(editor, Mul, &values),
            ("div" | "mod", [dividend, divisor]) => {
                let rest = editor.binary(SRem, dividend.clone(), divisor.clone());
                let raised = editor.binary(Add, rest, divisor.clone());
                let modulus = editor.binary(SRem, raised, divisor.clone());
                let multiple = editor.binary(Sub, dividend.clone(), modulus.clone());
                return Some(if head == "mod" {
                    modulus
                } else {
                    editor.binary(SDiv, multiple, divisor.clone())
                });
            }
            ("=", _) => IntPredicate::Eq,
            ("distinct", _) => IntPredicate::Ne,
            ("<", _) => IntPredicate::Slt,
            ("<=", _) => IntPredicate::Sle,
            (">", _) => IntPredicate::Sgt,
            (">=", _) => IntPredicate::Sge,
            _ => return None,
        };
        let pairs = (0..values.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let pairs = pairs.filter(|&(a, b)| a + 1 == b || order == IntPredicate::Ne);
        let all: Vec<_> = pairs
            .map(|(a, b)| editor.compare(order, values[a].clone(), values[b].clone()))
            .collect();
        fold(editor, And, &all)
    }
}

/// Assumes each `addfuncond` of the source's calls. The target's, if they are the same, have the same results.
pub(super) fn assume_of_calls(
    module: &mut Module,
    root: FunctionId,
    annotations: &Annotations,
    exactness: &mut Exactness,
) {
    for condition in &annotations.conditions {
        let Purpose::Call { callee, signed } = &condition.purpose else { continue };
        for id in reach::bodies(module, root) {
            let mut editor = Editor::new(module, id);
            editor.rewrite(|editor, id| {
                let result = editor.keep(id);
                if declared_callee(editor.module, editor.get(id)).as_deref() != Some(&callee.text) {
                    return;
                }
                let extension = editor.module.call_attributes(editor.get(id)).result;
                let signs = match signed {
                    _ if extension.zeroext || result.ty == Type::PTR => vec![false],
                    _ if extension.signext => vec![true],
                    Some(signed) => vec![*signed],
                    None => vec![false, true],
                };
                exactness.drops_assumption |= signs.len() > 1;
                for formula in conjuncts(condition) {
                    let reading = |&signed: &bool| {
                        let value = number(editor, result.clone(), signed)?;
                        let names =
                            [0, 1].map(|side| (condition.spelling("result", side), value.clone()));
                        Writer { editor, names: names.into() }.term(&formula)
                    };
                    let readings: Option<Vec<Operand>> = signs.iter().map(reading).collect();
                    match readings.and_then(|all| {
                        all.into_iter().reduce(|a, b| editor.binary(BinaryOp::Or, a, b))
                    }) {
                        Some(holds) => editor.assume(holds),
                        None => exactness.drops_assumption = true,
                    }
                }
            });
            editor.finish();
        }
    }
}
