//! One term for all orders and groupings of `and`, `or`, `xor`, minima and maxima.
//!
//! As with polynomials, the list of operands is a second key for hash-consing, and a term keeps its first shape.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Node, Op, Term, Terms};

const MOST_OPERANDS: usize = 200;

/// An operator. A comparison stands for the choice of its lesser operand, or with `true` of its greater.
type Kind = (Op, bool);

#[derive(Clone, Default)]
pub(crate) struct Groupings {
    operands: FxHashMap<(Kind, Term), Arc<[Term]>>,
    terms: FxHashMap<(Kind, Arc<[Term]>), Term>,
}

impl Terms {
    /// The term that is known for the same operands, or else the node itself. `None` for other operators.
    pub(crate) fn regroup(&self, node: &Node) -> Option<Term> {
        let (kind, sides) = match (node.op, &node.args[..]) {
            (Op::BvAnd | Op::BvOr | Op::BvXor, &[a, b]) => ((node.op, false), [a, b]),
            (Op::Ite, &[condition, a, b]) if matches!(self.op(condition), Op::Ult | Op::Slt) => {
                let compared = self.args(condition);
                let takes_greater = compared[..] == [b, a];
                (takes_greater || compared[..] == [a, b])
                    .then_some(((self.op(condition), takes_greater), [a, b]))?
            }
            _ => return None,
        };
        let mut operands = Vec::new();
        for side in sides {
            operands.extend(
                self.groupings
                    .borrow()
                    .operands
                    .get(&(kind, side))
                    .map_or(&[side][..], |known| known),
            );
        }
        operands.sort_unstable();
        let runs =
            operands.chunk_by(Term::eq).filter(|run| node.op != Op::BvXor || run.len() % 2 == 1);
        let operands: Arc<[Term]> = runs.map(|run| run[0]).collect();
        if !(2..=MOST_OPERANDS).contains(&operands.len()) {
            return None;
        }
        let known = self.groupings.borrow().terms.get(&(kind, operands.clone())).copied();
        known.or_else(|| {
            let (term, mut groupings) =
                (self.intern(node.op, &node.args), self.groupings.borrow_mut());
            groupings.operands.insert((kind, term), operands.clone());
            groupings.terms.insert((kind, operands), term);
            Some(term)
        })
    }
}
