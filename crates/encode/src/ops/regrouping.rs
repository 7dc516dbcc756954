//! Under `reassoc`, the source may compute a polynomial as the target does.

use lockstep_ir::FloatOp;
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;

use super::Evaluator;
use super::float::Context;
use crate::polynomial::{Known, Polynomial, Ring};
use crate::value::Lane;

impl Evaluator<'_, '_> {
    /// Only a fence can stand for a fence, so to a proof it is an unknown function.
    pub(super) fn fence(&mut self, operand: Lane) -> Lane {
        self.note_about(Caveat::ApproximateValue, "llvm.arithmetic.fence", Term::TRUE);
        let width = self.t.width(operand.bits);
        Lane::new(
            self.world.effects.uninterpreted(&format!("fence.{width}"), &[operand.bits], width),
            operand.poison,
        )
    }

    /// The result of an operation, or in the source the target's for the same polynomial.
    pub(super) fn regroup_floats(
        &mut self,
        op: Option<FloatOp>,
        context: Context,
        operands: &[Lane],
        result: Lane,
    ) -> Lane {
        let (t, format, flags) = (self.t, context.format, context.flags);
        if !flags.reassoc || context.rounding.is_some() || context.may_flush() {
            self.regroupings.fixed.insert(result.loose_number);
            return result;
        }
        let is_sum = matches!(op, Some(FloatOp::FAdd | FloatOp::FSub));
        let known =
            operands.iter().map(|it| self.regroupings.of(t, format, it.loose_number, is_sum));
        let known: Vec<Known> = known.collect();
        let of = |at: usize| known[at].polynomial.clone();
        let negated = |all: Polynomial| all.into_iter().map(|(factors, it)| (factors, t.fneg(it)));
        let mut ring = Ring { t, format, is_exact: true };
        let polynomial = match op {
            None => ring.gather(negated(of(0))),
            Some(FloatOp::FAdd) if flags.nsz => ring.gather(of(0).into_iter().chain(of(1))),
            Some(FloatOp::FSub) if flags.nsz => {
                ring.gather(of(0).into_iter().chain(negated(of(1))))
            }
            Some(FloatOp::FMul) if flags.nsz || known.iter().all(|it| it.polynomial.len() == 1) => {
                ring.multiply(&of(0), &of(1))
            }
            _ => None,
        };
        // A compiler rounds the source's constants as it folds them. The target's stand as they are.
        let Some(mut polynomial) =
            polynomial.filter(|_| ring.is_exact || self.side == Side::Source)
        else {
            return result;
        };
        if flags.nnan && flags.ninf && flags.nsz {
            polynomial.retain(|_, it| t.float_is_zero(format, *it) != Term::TRUE);
        }
        let cuts = self.state.cuts;
        let theirs = self.other.map_or(&[][..], |it| it.regroupings.results(format, &polynomial));
        let is_kept = theirs.iter().any(|it| it.lane.loose_number == result.loose_number);
        let one = t.constant(format.power_of_two(0));
        let plain = match (self.side, polynomial.first_key_value()) {
            (Side::Source, Some((factors, &it)))
                if polynomial.len() == 1 && factors.len() == 1 && it == one =>
            {
                Some(Lane::defined(factors[0]))
            }
            (Side::Source, None) => Some(Lane::defined(t.zero(format.width()))),
            _ => None,
        };
        let fitting = theirs
            .iter()
            .find(|it| !it.cuts.is_ahead_of(cuts) && (flags.nsz || !it.has_freed_zeros));
        // Where the target's result is poison, its bits are no value of the polynomial.
        let fitting = fitting.map(|it| {
            Lane::select(t, t.and(it.lane.poison, t.not(result.poison)), result, it.lane)
        });
        let other = fitting.or(plain).filter(|_| !is_kept);
        self.note(Caveat::Regrouping, t.bool(other.is_some()));
        let lane = other.map_or(result, |it| Lane { poison: result.poison, ..it });
        let has_freed_zeros = flags.nsz || known.iter().any(|it| it.has_freed_zeros);
        self.regroupings.record(
            format,
            Known { polynomial, frees_zeros: flags.nsz, has_freed_zeros },
            lane,
            cuts,
        );
        if let Some(operation) =
            self.ledger.float_operations.last_mut().filter(|_| other.is_some() && op.is_some())
        {
            operation.exact = lane.loose_number;
        }
        lane
    }
}
