//! Builds a rule's graph, and keeps its types consistent and its names in scope.

use super::scanner::{Result, fault};
use crate::rule::{Id, Node, Op, Rule};
use crate::types::{Scalar, Ty};
use lockstep_ir::{BinaryOp, IntPredicate};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Part {
    #[default]
    Source,
    Target,
    Precondition,
}

#[derive(Default)]
pub(super) struct Graph {
    pub rule: Rule,
    pub part: Part,
    pub line: u32,
    /// What an analysis is taken to have found, such as that the bits it calls zero are zero.
    pub findings: Vec<Id>,
    /// The values of which the precondition says `hasOneUse`, with where it does.
    pub used_once: Vec<(Id, Range<usize>)>,
    /// The source's values, the inputs and the symbolic constants.
    outer: FxHashMap<String, Id>,
    inner: FxHashMap<String, Id>,
    named_types: FxHashMap<String, Ty>,
}

impl Graph {
    pub fn node(&mut self, op: Op, operands: &[Id], ty: Ty) -> Id {
        let varies = matches!(op, Op::Input | Op::Undef | Op::Poison);
        let is_constant = !varies && operands.iter().all(|&id| self.is_constant(id));
        self.rule.nodes.push(Node {
            op,
            operands: operands.to_vec(),
            ty,
            flags: Vec::new(),
            name: String::new(),
            line: self.line,
            span: 0..0,
            is_constant,
        });
        self.rule.nodes.len() - 1
    }

    pub fn ty(&self, id: Id) -> Ty {
        self.rule.nodes[id].ty
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.rule.nodes[id].is_constant
    }

    pub fn unify(&mut self, found: Ty, wanted: Ty, span: Range<usize>) -> Result<()> {
        let types = &mut self.rule.types;
        types.unify(found, wanted).or_else(|_| {
            let (found, wanted) = (types.describe(found), types.describe(wanted));
            fault(span, format!("the types do not agree: {found} and {wanted}"))
        })
    }

    pub fn require(&mut self, ty: Ty, scalar: Scalar, span: Range<usize>) -> Result<()> {
        let wanted = self.rule.types.with_scalar(ty, scalar);
        self.unify(ty, wanted, span)
    }

    /// Gives the values one type, of this kind.
    pub fn alike(&mut self, ids: &[Id], scalar: Scalar, span: Range<usize>) -> Result<Ty> {
        let ty = self.ty(ids[0]);
        ids.iter().try_for_each(|&id| self.unify(ty, self.ty(id), span.clone()))?;
        self.require(ty, scalar, span).map(|()| ty)
    }

    pub fn named_type(&mut self, name: &str) -> Ty {
        *self.named_types.entry(name.into()).or_insert_with(|| self.rule.types.any())
    }

    /// A name that is new to the source is an input. A symbolic constant may be new anywhere.
    pub fn look_up(&mut self, name: &str, span: Range<usize>) -> Result<Id> {
        let inner = self.inner.get(name);
        let known = match self.part {
            Part::Target => inner.or(self.outer.get(name)),
            _ => self.outer.get(name),
        };
        if let Some(&id) = known {
            return Ok(id);
        }
        let is_value = name.starts_with('%');
        if is_value && self.part != Part::Source {
            return fault(span, format!("{name} is not a value of the source"));
        }
        let ty = self.rule.types.any();
        Ok(self.variable(if is_value { Op::Input } else { Op::Symbol }, name, ty))
    }

    pub fn variable(&mut self, op: Op, name: &str, ty: Ty) -> Id {
        let id = self.node(op, &[], ty);
        self.rule.nodes[id].name = name.into();
        self.outer.insert(name.into(), id);
        id
    }

    pub fn find(&self, name: &str) -> Option<Id> {
        self.outer.get(name).copied()
    }

    /// Makes a node the next statement of the current side.
    pub fn define(&mut self, id: Id, name: &str, span: Range<usize>) -> Result<()> {
        let is_source = self.part == Part::Source;
        let node = &mut self.rule.nodes[id];
        (node.name, node.is_constant) = (name.into(), false);
        if is_source { &mut self.rule.source } else { &mut self.rule.target }.push(id);
        if name.is_empty() {
            return Ok(());
        }
        let earlier = self.find(name);
        if earlier.is_some_and(|earlier| self.rule.nodes[earlier].op == Op::Input) {
            return fault(span, format!("{name} is used before it is defined"));
        }
        if if is_source { &mut self.outer } else { &mut self.inner }
            .insert(name.into(), id)
            .is_some()
        {
            return fault(span, format!("{name} is defined twice"));
        }
        let Some(earlier) = earlier else { return Ok(()) };
        self.rule.compared.push((earlier, id));
        self.unify(self.ty(id), self.ty(earlier), span)
    }

    /// A literal of the type of `like`, which puts no bound on its width.
    pub fn int(&mut self, value: i32, like: Id) -> Id {
        self.node(Op::Int(value.into()), &[], self.ty(like))
    }

    pub fn truth(&mut self, value: bool) -> Id {
        let ty = self.rule.types.single(Scalar::Int(1));
        self.node(Op::Int(value.into()), &[], ty)
    }

    pub fn width(&mut self, of: Id) -> Id {
        self.node(Op::Width(self.ty(of)), &[], self.ty(of))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Id, b: Id) -> Id {
        self.node(Op::Binary(op), &[a, b], self.ty(a))
    }

    pub fn with_int(&mut self, op: BinaryOp, a: Id, value: i32) -> Id {
        let b = self.int(value, a);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.with_int(BinaryOp::Xor, a, -1)
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Id, b: Id) -> Id {
        let ty = self.rule.types.with_scalar(self.ty(a), Scalar::Int(1));
        self.node(Op::ICmp(predicate), &[a, b], ty)
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, a: Id, value: i32) -> Id {
        let b = self.int(value, a);
        self.compare(predicate, a, b)
    }

    pub fn select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        self.node(Op::Select, &[condition, a, b], self.ty(a))
    }

    /// An intrinsic whose result has the type of its operands.
    pub fn intrinsic(&mut self, name: &'static str, operands: &[Id], immediate: Option<u32>) -> Id {
        self.node(Op::intrinsic(name, immediate), operands, self.ty(operands[0]))
    }

    pub fn with_overflow(&mut self, name: &'static str, a: Id, b: Id) -> Id {
        let (value, types) = (self.ty(a), &mut self.rule.types);
        let flag = types.with_scalar(value, Scalar::Int(1));
        let ty = types.single(Scalar::Struct(vec![value, flag]));
        self.node(Op::intrinsic(name, None), &[a, b], ty)
    }
}
