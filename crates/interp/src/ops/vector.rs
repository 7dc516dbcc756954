//! Operations that only move lanes.

use lockstep_ir::Opcode;
use lockstep_model::Caveat;

use crate::op::{Flow, Op};
use crate::ops::Operations;
use crate::value::{Lane, Taint, Value, lane_at, scalar};

pub(super) fn select(operands: &[Value]) -> Value {
    let lane = |index| {
        let condition = lane_at(&operands[0], index);
        let arm = if condition.number().is_zero() { &operands[2] } else { &operands[1] };
        // Under another choice the other arm may be taken, and that one may depend on undef.
        let other = (operands[1][index].taint | operands[2][index].taint)
            .when(condition.taint.has(Taint::UNCERTAIN));
        condition
            .birth()
            .map_or_else(|| arm[index].clone(), Lane::poison)
            .tainted(condition.taint | other)
    };
    (0..operands[1].len()).map(lane).collect()
}

/// `extractvalue` and `insertvalue`.
pub(super) fn access_member(op: Op, path: &[u32], mut operands: Vec<Value>) -> Flow<Value> {
    let Some(range) = op.operands[0].ty.lane_range(path) else {
        return op.unsupported("a path that leaves the aggregate");
    };
    let mut aggregate = operands.remove(0);
    let Some(member) = operands.first() else { return Ok(aggregate[range].into()) };
    aggregate[range].clone_from_slice(member);
    Ok(aggregate)
}

impl<'p> Operations<'_, 'p> {
    /// `extractelement` and `insertelement`.
    pub(super) fn access_element(&mut self, op: Op<'p>, mut operands: Vec<Value>) -> Value {
        let mut vector = operands.remove(0);
        let index = &operands[operands.len() - 1][0];
        let (position, length) = (index.number().saturating_u64(), vector.len());
        let result = if index.is_poison() || position >= length as u64 {
            let why = || {
                format!("the index {} is beyond the {length} lanes of the vector", index.number())
            };
            let poison = index.birth().map_or_else(|| self.journal.poison(op, why), Lane::poison);
            (0..op.ty.lane_count()).map(|_| poison.clone()).collect()
        } else if *op.opcode == Opcode::ExtractElement {
            scalar(vector.swap_remove(position as usize))
        } else {
            vector[position as usize] = operands[0][0].clone();
            vector
        };
        result.into_iter().map(|lane| lane.tainted(index.taint)).collect()
    }

    pub(super) fn shuffle(
        &mut self,
        op: Op<'p>,
        mask: &[Option<u32>],
        operands: &[Value],
    ) -> Value {
        let length = operands[0].len();
        let lane = |(index, picked): (usize, &Option<u32>)| {
            let picked = picked.and_then(|picked| {
                operands.get(picked as usize / length)?.get(picked as usize % length)
            });
            if picked.is_some_and(|lane| lane.taint.has(Taint::UNDEF)) {
                self.journal.touch(Caveat::ShuffledUndef);
            }
            picked.cloned().unwrap_or_else(|| {
                self.journal.poison(op, || format!("lane {index} of the shuffle mask is poison"))
            })
        };
        mask.iter().enumerate().map(lane).collect()
    }
}
