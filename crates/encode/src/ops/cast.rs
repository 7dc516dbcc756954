//! Conversions.

use lockstep_ir::{CastOp, Flags, Type};
use lockstep_model::{Caveat, Side};
use lockstep_term::{Term, Terms};

use super::Evaluator;
use crate::blocks::WILDCARD;
use crate::settings::Result;
use crate::value::{Lane, Value, regroup};

fn truncate(t: &Terms, lane: Lane, width: u32, flags: Flags) -> Lane {
    let (bits, wide) = (t.trunc(lane.bits, width), t.width(lane.bits));
    let loses_sign = if flags.nsw { t.ne(t.sext(bits, wide), lane.bits) } else { Term::FALSE };
    let loses_bits = if flags.nuw {
        t.not(t.is_zero(t.extract(lane.bits, wide - 1, width)))
    } else {
        Term::FALSE
    };
    Lane::new(bits, t.or_all([lane.poison, loses_sign, loses_bits]))
}

impl Evaluator<'_, '_> {
    pub(super) fn cast(
        &mut self,
        op: CastOp,
        from: &Type,
        to: &Type,
        flags: Flags,
        values: &[Value],
    ) -> Result<Vec<Lane>> {
        use CastOp::*;
        let (t, width) = (self.t, self.world.width(to));
        let negative = |lane: Lane| if flags.nneg { t.sign_bit(lane.bits) } else { Term::FALSE };
        let space = from.address_space().or(to.address_space());
        if !matches!(op, BitCast | AddrSpaceCast)
            && space.is_some_and(|space| self.layout().non_integral.contains(&space))
        {
            return Err(self.unsupported("a cast of a non-integral pointer"));
        }
        Ok(match op {
            Trunc => self.lanewise(to, values, |_, _, x| truncate(t, x[0], width, flags)),
            ZExt => self.lanewise(to, values, |_, _, x| {
                Lane::new(t.zext(x[0].bits, width), t.or(x[0].poison, negative(x[0])))
            }),
            SExt => self.lanewise(to, values, |_, _, x| {
                Lane::new(x[0].sign_extended(t, width), x[0].poison)
            }),
            FpTrunc | FpExt => {
                let (input, output) = (
                    self.float_context(from, flags.fast_math)?,
                    self.float_context(to, flags.fast_math)?,
                );
                self.lanewise(to, values, |this, lane, x| {
                    this.convert_float(input, output.at(lane), x[0])
                })
            }
            FpToUi | FpToSi => {
                let (format, signed) =
                    (self.float_context(from, flags.fast_math)?.format, op == FpToSi);
                self.lanewise(to, values, |_, _, x| {
                    let fits = t.float_fits_int(format, signed, width, x[0].loose_number);
                    Lane::new(
                        t.float_to_int(format, signed, width, x[0].loose_number),
                        t.or(x[0].poison, t.not(fits)),
                    )
                })
            }
            UiToFp | SiToFp => {
                let format = self.float_context(to, flags.fast_math)?.format;
                let lanes = self.lanewise(to, values, |_, _, x| {
                    Lane::new(
                        t.int_to_float(format, op == SiToFp, x[0].bits),
                        t.or(x[0].poison, negative(x[0])),
                    )
                });
                self.apply_result_flags(to, flags.fast_math, lanes)?
            }
            PtrToInt | PtrToAddr => self.lanewise(to, values, |this, _, x| {
                this.expose(x[0], op == PtrToInt, Term::TRUE);
                Lane::new(t.zext(this.world.address_in(from, x[0].bits), width), x[0].poison)
            }),
            IntToPtr => self.lanewise(to, values, |this, _, x| {
                let has_promises = this.side == Side::Target && !this.world.watched.is_empty();
                this.note(Caveat::KeptBasis, t.bool(has_promises));
                this.world
                    .blocks
                    .pointer_without_base(WILDCARD, this.world.address_in(to, x[0].bits))
                    .poison_if(t, x[0].poison)
            }),
            BitCast if from.lane_count() == to.lane_count() && (space.is_some() || from == to) => {
                values[0].lanes.clone()
            }
            BitCast => regroup(t, &values[0].lanes, width, self.layout().big_endian),
            AddrSpaceCast => {
                self.lanewise(to, values, |this, _, x| this.change_space(from, to, x[0]))
            }
        })
    }

    /// Each address space but the first has an object at some distance from where the first has it.
    fn change_space(&mut self, from: &Type, to: &Type, pointer: Lane) -> Lane {
        const KEPT_ALIGNMENT: u64 = 1 << 12;
        let (t, world) = (self.t, self.world);
        let distance = |ty: &Type| match ty.address_space() {
            None | Some(0) => world.blocks.offset(0),
            Some(space) => {
                let (name, block) = (format!("distance{space}"), pointer.place().block);
                let any = world.effects.uninterpreted(&name, &[block], world.blocks.pointer_bits);
                crate::blocks::aligned_down(t, any, KEPT_ALIGNMENT)
            }
        };
        let address = t.add(pointer.bits, t.sub(distance(to), distance(from)));
        let address = world.address_in(to, address);
        self.note(Caveat::CastAddress, Term::TRUE);
        self.note(Caveat::MovedAddress, t.ne(address, pointer.bits));
        Lane::pointer(address, pointer.poison, pointer.place())
    }
}
