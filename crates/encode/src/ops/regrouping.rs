//! Under `reassoc`, the source may compute a polynomial as the target does.

use lockstep_ir::{FastMath, FloatOp};
use lockstep_model::compact::Prune;
use lockstep_model::{Caveat, Side};
use lockstep_term::Term;

use super::Evaluator;
use super::float::Context;
use crate::polynomial::{Known, Outcome, Polynomial, Ring};
use crate::value::Lane;

/// Steps beyond these are not taken over.
const MOST_STEPS: usize = 128;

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
            polynomial.prune(|_, it| t.float_is_zero(format, *it) != Term::TRUE);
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
        let mut leaves: Vec<Term> = known.iter().flat_map(|it| it.leaves.iter().copied()).collect();
        leaves.sort_unstable();
        leaves.dedup();
        let fitting = theirs.iter().find(|it| {
            !it.cuts.is_ahead_of(cuts)
                && (flags.nsz || !it.has_freed_zeros)
                && it.leaves.iter().all(|it| leaves.contains(it))
        });
        let common = known.iter().filter_map(|it| it.flags).fold(flags, FastMath::intersect);
        let mut steps: Vec<Term> = known.iter().flat_map(|it| it.steps.iter().copied()).collect();
        steps.push(result.loose_number);
        steps.truncate(MOST_STEPS);
        let lane = match (fitting, plain) {
            _ if is_kept => result,
            (Some(theirs), _) => self.take_grouping(context.with_flags(common), result, theirs),
            (None, Some(plain)) => Lane { poison: result.poison, ..plain },
            (None, None) => result,
        };
        self.note(Caveat::Regrouping, t.bool(lane != result));
        let has_freed_zeros = flags.nsz || known.iter().any(|it| it.has_freed_zeros);
        self.regroupings.record(
            format,
            Known {
                polynomial,
                frees_zeros: flags.nsz,
                has_freed_zeros,
                flags: Some(common),
                steps,
                leaves,
            },
            lane,
            cuts,
        );
        lane
    }

    /// The source goes through the target's steps in place of its own, each with the flags that all its own have.
    fn take_grouping(&mut self, context: Context, own: Lane, theirs: &Outcome) -> Lane {
        let t = self.t;
        let overflows = t.or_all(theirs.steps.iter().map(|&it| context.excludes(t, it)));
        let own = own.poison_if(t, overflows);
        theirs
            .steps
            .iter()
            .for_each(|&step| self.record_float_operation(context, step, Term::FALSE));
        // Where the target's result is poison, its bits are no value of the polynomial.
        let is_spoilt = t.and(theirs.lane.poison, t.not(own.poison));
        let taken = Lane { poison: own.poison, ..Lane::select(t, is_spoilt, own, theirs.lane) };
        self.loosen_zero(context, taken, None)
    }
}
