//! A rule as one graph. Constant expressions and predicates are spelled out as instructions while they are read, so
//! nothing after the reader knows of them.

use crate::types::{Ty, Types};
use lockstep_ir::{BinaryOp, CastOp, FloatOp, FloatPredicate, IntPredicate, Intrinsic};
use num_bigint::BigInt;
use std::ops::Range;

/// An index into [`Rule::nodes`].
pub(crate) type Id = usize;

/// One rewrite, whose types may be left open.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// Operands come before their users.
    pub(crate) nodes: Vec<Node>,
    pub(crate) types: Types,
    pub(crate) source: Vec<Id>,
    pub(crate) target: Vec<Id>,
    pub(crate) precondition: Option<Id>,
    /// The source's and the target's value for each name that must agree, the root first.
    pub(crate) compared: Vec<(Id, Id)>,
    pub(crate) places: Places,
}

/// Where the parts of a rule are in its file, in bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places {
    pub whole: Range<usize>,
    /// From `Pre:` to the start of the source. Where there is none, the empty range at which it would go.
    pub precondition: Range<usize>,
    /// What `&&` joins at the top of the precondition, or all of it.
    pub conjuncts: Vec<Range<usize>>,
    /// Every type that is written out, with the space after it.
    pub types: Vec<Range<usize>>,
    /// Where the first line of the target starts, after its indentation.
    pub target_start: usize,
    pub first_line: u32,
    pub arrow_line: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub operands: Vec<Id>,
    pub ty: Ty,
    pub flags: Vec<Flag>,
    /// `%x` or `C1`; for an operand that is a constant expression, its text; otherwise empty.
    pub name: String,
    pub line: u32,
    /// The opcode of a statement or the digits of a literal. Empty for what the user did not write.
    pub span: Range<usize>,
    /// Known when the rule is applied, at compile time.
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Flag {
    pub word: &'static str,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Op {
    Input,
    /// A symbolic constant: any value but undef or poison.
    Symbol,
    /// Taken modulo the width.
    Int(BigInt),
    /// In decimal.
    Float(String),
    Undef,
    Poison,
    Aggregate,
    /// The number of bits of this type, modulo the node's own width.
    Width(Ty),
    Copy,
    /// What an analysis says of values that are not constants. It may say so of poison too.
    Noticed,
    Binary(BinaryOp),
    FloatBinary(FloatOp),
    FNeg,
    Cast(CastOp),
    /// `zext`, `trunc` or nothing, as the widths require.
    Resize,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// `name` is without `llvm.`, and `immediate` is the last argument, where that must be a literal.
    Intrinsic {
        which: Intrinsic,
        name: &'static str,
        immediate: Option<u32>,
    },
    ExtractElement,
    InsertElement,
    Shuffle(Vec<Option<u32>>),
    ExtractValue(u32),
    InsertValue(u32),
    Call {
        callee: String,
        attributes: String,
    },
    Assume,
}

impl Op {
    pub fn intrinsic(name: &'static str, immediate: Option<u32>) -> Op {
        let which = Intrinsic::from_name(&format!("llvm.{name}")).unwrap_or(Intrinsic::Other);
        Op::Intrinsic { which, name, immediate }
    }

    /// The flags that it can carry, other than the fast-math ones.
    pub fn possible_flags(&self) -> &'static [&'static str] {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => &["nuw", "nsw"],
            Op::Binary(UDiv | SDiv | LShr | AShr) => &["exact"],
            Op::Binary(Or) => &["disjoint"],
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => &["nneg"],
            Op::ICmp(_) => &["samesign"],
            _ => &[],
        }
    }

    /// Whether running it can do more than give a value.
    pub fn has_effect(&self) -> bool {
        use BinaryOp::*;
        matches!(self, Op::Binary(UDiv | SDiv | URem | SRem) | Op::Call { .. } | Op::Assume)
    }
}

impl Node {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|found| found.word == flag)
    }
}

impl Rule {
    /// For each node, whether one of `roots` is it or depends on it.
    pub(crate) fn needed(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| needed[root] = true);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if needed[id] {
                node.operands.iter().for_each(|&operand| needed[operand] = true);
            }
        }
        needed
    }

    /// The inputs and symbolic constants, in the order of the parameters of the rule's IR.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Id> {
        (0..self.nodes.len()).filter(|&id| matches!(self.nodes[id].op, Op::Input | Op::Symbol))
    }

    /// The literals that are written in it, other than 0, 1 and -1.
    pub(crate) fn literals(&self) -> Vec<i128> {
        let literal = |node: &Node| match &node.op {
            Op::Int(value) if value.bits() > 1 && !node.span.is_empty() => value.try_into().ok(),
            _ => None,
        };
        self.nodes.iter().filter_map(literal).collect()
    }

    /// Leaves only the last value to be compared.
    pub fn keep_only_root(&mut self) {
        self.compared.truncate(1);
    }
}
