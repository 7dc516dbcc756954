//! `pow`, `sin` and their kin: unknown functions, but for the identities that LLVM takes for granted.

use lockstep_ir::Intrinsic;
use lockstep_term::Term;

use super::float::Context;
use crate::executor::Executor;
use crate::value::Lane;

impl Executor<'_, '_> {
    pub(super) fn transcendental(
        &mut self,
        intrinsic: Intrinsic,
        context: Context,
        operands: &[Lane],
    ) -> Lane {
        use Intrinsic::*;
        let (t, format) = (self.t, context.format);
        let name = format!("{intrinsic:?}").to_lowercase();
        self.doubt(format!("the value of `{name}`, which is only approximated"), Term::TRUE);
        let (floats, integers) =
            operands.split_at(if intrinsic == Powi { 1 } else { operands.len() });
        let canonical = |lane: &Lane| {
            t.ite(t.float_is_nan(format, lane.number), t.constant(format.nan()), lane.number)
        };
        let inputs: Vec<Term> =
            floats.iter().map(canonical).chain(integers.iter().map(|lane| lane.bits)).collect();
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
        self.arithmetic(context, floats, exact).poison_if(t, operands[operands.len() - 1].poison)
    }
}
