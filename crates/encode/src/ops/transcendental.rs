//! `pow`, `sin` and their kin: unknown functions, but for the identities that LLVM takes for granted.

use lockstep_ir::Intrinsic;
use lockstep_model::Caveat;
use lockstep_term::Term;

use super::Evaluator;
use super::float::Context;
use crate::ledger::FunctionValue;
use crate::run::Run;
use crate::value::Lane;

/// Keeps the choices about operands apart from those about results.
const OPERAND_INDEX: usize = 1 << 16;

impl Evaluator<'_, '_> {
    pub(super) fn transcendental(
        &mut self,
        intrinsic: Intrinsic,
        context: Context,
        operands: &[Lane],
    ) -> Lane {
        use Intrinsic::*;
        let (t, format) = (self.t, context.format);
        let name = format!("{intrinsic:?}").to_lowercase();
        self.note_about(Caveat::ApproximateValue, &name, Term::TRUE);
        let is_kept =
            |target: &Run| target.ledger.function_values.iter().any(|it| it.function == intrinsic);
        if self.other.is_some_and(|target| !is_kept(target))
            && let Some(lane) = self.by_identity(intrinsic, context, operands)
        {
            self.note_about(Caveat::MathIdentity, &name, Term::TRUE);
            return lane;
        }
        let (floats, integers) =
            operands.split_at(if intrinsic == Powi { 1 } else { operands.len() });
        let canonical = |(at, lane): (usize, &Lane)| {
            // Under `nsz` the sign of a zero operand is open, and here it may decide that of an infinity.
            let place = context.at(context.lane + (at + 1) * OPERAND_INDEX);
            let number = context.flush_input(t, self.loosen_zero(place, *lane, None).number);
            t.ite(t.float_is_nan(format, number), t.constant(format.nan()), number)
        };
        let inputs: Vec<Term> = floats
            .iter()
            .enumerate()
            .map(canonical)
            .chain(integers.iter().map(|lane| lane.bits))
            .collect();
        let unknown = |inputs: &[Term]| {
            self.world.effects.uninterpreted(&format!("{name}.{format:?}"), inputs, format.width())
        };
        let (x, y) = (inputs[0], inputs[inputs.len() - 1]);
        let [one, two] = [0, 1].map(|exponent| t.constant(format.power_of_two(exponent)));
        // A case that the text does not show is left to the unknown function, which spares the solver its circuit.
        let exact = match intrinsic {
            Cos | Cosh => unknown(&[t.fabs(x)]),
            Sin | Sinh | Tan | Tanh => {
                let positive = unknown(&[t.fabs(x)]);
                t.ite(t.sign_bit(x), t.fneg(positive), positive)
            }
            Pow if x == one || t.float_is_zero(format, y) == Term::TRUE => one,
            Pow if y == one => x,
            Pow if y == two => t.fmul(format, x, x),
            Pow if y == t.fneg(one) => t.fdiv(format, one, x),
            _ => unknown(&inputs),
        };
        let keeps_nan = !matches!(intrinsic, Pow | Powi);
        let exact = t.ite(
            t.and(t.bool(keeps_nan), t.float_is_nan(format, x)),
            t.constant(format.nan()),
            exact,
        );
        let value = FunctionValue {
            function: intrinsic,
            operand: operands[0],
            exact,
            flags: context.flags,
        };
        self.ledger.function_values.push(value);
        self.arithmetic(context, floats, exact).poison_if(t, operands[operands.len() - 1].poison)
    }
}
