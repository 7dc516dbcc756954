//! A proof for every number of iterations, as data.
//!
//! The target runs as it is written, and is cut once in each loop. For each loop of the source, a script says
//! how that keeps up: it runs single iterations, and *phases*. In a phase the source goes round together with one loop
//! of the target, and facts relate the two each time that they meet at their cuts.

use std::collections::BTreeMap;

use lockstep_encode::LoopKey;
use lockstep_ir::{BlockId, InstructionId, Operand};
use lockstep_model::Side;

#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// By loop of the source. One that has no script must not be reached.
    pub scripts: BTreeMap<LoopKey, Script>,
    pub phases: Vec<Phase>,
    /// By loop of the target: where it is cut, if not at its first block.
    pub target_heads: BTreeMap<LoopKey, BlockId>,
    /// The loops of the target that go round once before they are cut.
    pub peeled: Vec<LoopKey>,
}

#[derive(Clone, Debug)]
pub struct Script {
    /// Where the source's loop is cut.
    pub head: BlockId,
    /// After these the source must have left the loop.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// This many iterations, or fewer on a path that leaves the loop.
    Iterate(u32),
    /// The phase at this position, if the target enters its loop.
    Phase(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Phase {
    /// The target's loop. Without one the source goes round by itself, and must be shown to stop.
    pub partner: Option<LoopKey>,
    /// Beforehand, the source runs up to this many iterations while the first fact does not hold.
    pub catch_up: u32,
    /// What the source does for each iteration of the partner.
    pub body: Vec<Step>,
    pub facts: Vec<Fact>,
}

/// Something that holds each time the two sides meet.
///
/// A fact that gives the source a value says that this value *refines* the source's own, which may be poison. The proof
/// then goes on with the better defined state, and other facts are about that.
#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// A variable of the source has this value. Any but the first such fact about one variable is checked and not used.
    Defines {
        variable: InstructionId,
        value: Expr,
    },
    /// The source's memory has this value where a load or store of the loop first points. The target's need not.
    Stores {
        access: InstructionId,
        value: Expr,
        /// Where the value is poison, only some byte there need be.
        loosely: bool,
    },
    /// The source's memory is as if the iteration just before the phase had gone on filling or copying, element by
    /// element, this many more times. A partner must write nothing.
    Fills {
        count: Expr,
    },
    /// It holds unless the left side is poison.
    Holds(Expr, Comparison, Expr),
    IsNotPoison(Expr),
    /// Each iteration's value compares so with the next's, which for a strict order means that the loop ends.
    Advances(Expr, Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Less { signed: bool },
    AtMost { signed: bool },
    Greater { signed: bool },
    AtLeast { signed: bool },
}

/// A value at a meeting. It is poison if any part is.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A phi, a slot or another value that the loop changes.
    Variable(Side, InstructionId),
    /// A value from outside the loop.
    Outer(Side, Operand),
    /// What a load of the source's loop would read now.
    Loaded(InstructionId),
    /// The value when the phase was entered.
    Entry(Box<Expr>),
    Constant {
        width: u32,
        value: i128,
    },
    Lane(Box<Expr>, usize),
    /// On integers of one width, and addresses. A pointer plus an integer is a pointer.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// All lanes of all the values.
    Reduce(Operator, Vec<Expr>),
    /// Extended or truncated.
    Resize {
        of: Box<Expr>,
        width: u32,
        signed: bool,
    },
    /// The narrower integer whose sign extension this is. Poison if there is none.
    Narrow {
        of: Box<Expr>,
        width: u32,
    },
    Popcount(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Min { signed: bool },
    Max { signed: bool },
}

impl Fact {
    /// The expressions in it, at every depth.
    pub fn expressions(&self) -> Vec<&Expr> {
        let mut found = match self {
            Fact::Defines { value, .. } | Fact::Stores { value, .. } => vec![value],
            Fact::Fills { count: only } | Fact::IsNotPoison(only) | Fact::Advances(only, _) => {
                vec![only]
            }
            Fact::Holds(left, _, right) => vec![left, right],
        };
        let mut next = 0;
        while let Some(&expression) = found.get(next) {
            match expression {
                Expr::Entry(of)
                | Expr::Lane(of, _)
                | Expr::Popcount(of)
                | Expr::Resize { of, .. }
                | Expr::Narrow { of, .. } => found.push(of),
                Expr::Binary(_, left, right) => found.extend([&**left, &**right]),
                Expr::Reduce(_, parts) => found.extend(parts),
                Expr::Variable(..) | Expr::Outer(..) | Expr::Loaded(_) | Expr::Constant { .. } => {}
            }
            next += 1;
        }
        found
    }
}
