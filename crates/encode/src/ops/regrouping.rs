//! Under `reassoc`, the source may compute a polynomial as the target does.

use lockstep_ir::FloatOp;
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;

use super::Evaluator;
use super::float::Context;
use crate::polynomial::{Polynomial, gather};
use crate::value::Lane;

impl Evaluator<'_, '_> {
    /// The result of an operation, or in the source the target's for the same polynomial.
    pub(super) fn regroup_floats(
        &mut self,
        op: Option<FloatOp>,
        context: Context,
        operands: &[Lane],
        result: Lane,
    ) -> Lane {
        let (t, format, flags) = (self.t, context.format, context.flags);
        if !flags.reassoc || context.rounding.is_some() {
            return result;
        }
        let is_sum = matches!(op, Some(FloatOp::FAdd | FloatOp::FSub));
        let of = |at: usize| self.regroupings.of(t, format, operands[at].loose_number, is_sum);
        let negated = |all: Polynomial| all.into_iter().map(|(factors, it)| (factors, t.fneg(it)));
        let polynomial = match op {
            None => gather(t, format, negated(of(0))),
            Some(FloatOp::FAdd) if flags.nsz => gather(t, format, of(0).into_iter().chain(of(1))),
            Some(FloatOp::FSub) if flags.nsz => {
                gather(t, format, of(0).into_iter().chain(negated(of(1))))
            }
            Some(FloatOp::FMul) if flags.nsz || (of(0).len() == 1 && of(1).len() == 1) => {
                let (left, right) = (of(0), of(1));
                let products = left.iter().flat_map(|a| {
                    right
                        .iter()
                        .map(move |b| ([&a.0[..], b.0].concat(), t.fmul(format, *a.1, *b.1)))
                });
                gather(t, format, products)
            }
            _ => None,
        };
        let Some(mut polynomial) = polynomial else { return result };
        if flags.nnan && flags.ninf && flags.nsz {
            polynomial.retain(|_, it| t.float_is_zero(format, *it) != Term::TRUE);
        }
        let epoch = self.state.epoch();
        let theirs = self
            .other
            .and_then(|it| it.regroupings.results.get(&polynomial))
            .map_or(&[][..], Vec::as_slice);
        let is_kept = theirs.iter().any(|it| it.0.loose_number == result.loose_number);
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
        let other =
            theirs.iter().find(|it| it.1 <= epoch).map(|it| it.0).or(plain).filter(|_| !is_kept);
        self.note(Caveat::Regrouping, t.bool(other.is_some()));
        let lane = other.map_or(result, |it| Lane { poison: result.poison, ..it });
        self.regroupings.polynomials.insert(lane.loose_number, (polynomial.clone(), flags.nsz));
        self.regroupings.results.entry(polynomial).or_default().push((lane, epoch));
        if let Some(operation) =
            self.ledger.float_operations.last_mut().filter(|_| other.is_some() && op.is_some())
        {
            operation.exact = lane.loose_number;
        }
        lane
    }
}
