//! Calls of the C and C++ library functions that are modelled.

use lockstep_ir::{
    FunctionAttributes, Intrinsic, LibraryFunction, MemoryEffects, ModRef, StringFunction,
};
use lockstep_term::{Bv, Term, Terms};

use super::CallSite;
use crate::choice::Position;
use crate::executor::Executor;
use crate::memory::strings::Length;
use crate::settings::Result;
use crate::value::{Lane, Value};

impl<'a> Executor<'_, 'a> {
    pub(super) fn library_call(
        &mut self,
        function: LibraryFunction,
        site: &CallSite<'a>,
    ) -> Result<Value> {
        use LibraryFunction::*;
        let (t, instruction, arguments) = (self.t, site.instruction, &site.arguments[..]);
        let name = instruction.called_function().map_or("", |id| &self.module.function(id).name);
        match function {
            Malloc | Calloc | Realloc | AlignedAlloc | New { .. } => {
                if site.attributes.result.nonnull {
                    self.approximation("the failure of an allocation that is marked `nonnull`");
                }
                self.allocate_on_heap(
                    function,
                    instruction,
                    arguments,
                    site.attributes.result.align.unwrap_or(1),
                )
            }
            Free | Delete { .. } => {
                let pointer =
                    self.require_defined(&arguments[0], Position::Operand(0), Term::TRUE)?[0];
                if site.attributes.function.memory.any().write {
                    self.require_access(site, name)?;
                } else {
                    self.undefined_if(t.not(t.is_zero(pointer.bits)));
                }
                self.free(pointer, Term::TRUE);
                Ok(Value::default())
            }
            Memcpy | Memmove | Memset => {
                self.require_access(site, name)?;
                if function == Memset {
                    self.fill(instruction, arguments, false)?
                } else {
                    self.copy(instruction, arguments, function == Memmove, false)?
                }
                Ok(arguments[0].clone())
            }
            Memcmp | Bcmp => {
                match self.compare_bytes(instruction, arguments, function == Memcmp)? {
                    Some(lane) => Ok(Value::scalar(lane)),
                    None => self.unbounded_scan(site),
                }
            }
            Strlen => {
                let width = self.world.width(&instruction.ty);
                let length = match self.string_length(instruction, arguments)? {
                    Length::Exact(length) => t.zext(length, width),
                    Length::Unknown { is_empty } => {
                        let length = self.unbounded_scan(site)?.lanes[0].bits;
                        t.ite(
                            is_empty,
                            t.zero(width),
                            t.ite(t.is_zero(length), t.bv(width, 1), length),
                        )
                    }
                };
                Ok(Value::scalar(Lane::defined(length)))
            }
            String(function) => {
                use StringFunction::{Stpcpy, Strcat, Strcpy, Strncat, Strncpy};
                if matches!(function, Strcpy | Stpcpy | Strncpy | Strcat | Strncat) {
                    self.require_access(site, name)?;
                }
                match self.string_function(function, instruction, arguments)? {
                    Some(lane) if lane == arguments[0].lanes[0] => Ok(arguments[0].clone()),
                    Some(lane) => Ok(Value::scalar(lane)),
                    None => self.unknown_call(site),
                }
            }
            EmptyTransfer => Ok(Value::scalar(self.zero_lane(&instruction.ty))),
            Math(intrinsic) => {
                if (matches!(intrinsic, Intrinsic::Sqrt | Intrinsic::Fma)
                    || intrinsic.is_transcendental())
                    && site.attributes.function.memory.errno.write
                {
                    self.assume("`errno` is not observed.");
                }
                self.computed_intrinsic(intrinsic, site, name)
            }
            Abs | Ffs | Fls | IsDigit | IsAscii | ToAscii => {
                let values = self.use_arguments(site)?;
                Ok(Value::derived(
                    vec![integer_function(
                        t,
                        function,
                        values[0].lanes[0],
                        self.world.width(&instruction.ty),
                    )],
                    &values,
                ))
            }
        }
    }

    /// Some function of the memory behind the arguments.
    fn unbounded_scan(&mut self, site: &CallSite<'a>) -> Result<Value> {
        let memory = MemoryEffects { argument: ModRef::READ, ..MemoryEffects::all(ModRef::NONE) };
        let mut site = CallSite {
            attributes: site.attributes.clone(),
            arguments: site.arguments.clone(),
            ..*site
        };
        let reads_only = lockstep_ir::ValueAttributes {
            captures: lockstep_ir::Captures::NONE,
            ..Default::default()
        };
        site.attributes.parameters.fill(reads_only.into());
        site.attributes.result = Default::default();
        self.call_with_effects(
            &site,
            FunctionAttributes {
                memory,
                willreturn: true,
                nounwind: true,
                nofree: true,
                nosync: true,
                nocallback: true,
                ..Default::default()
            },
        )
    }
}

fn integer_function(
    t: &Terms,
    function: LibraryFunction,
    operand: Lane,
    result_width: u32,
) -> Lane {
    let (x, width) = (operand.bits, t.width(operand.bits));
    let number = |value: u32| t.bv(width, value.into());
    let bits = match function {
        LibraryFunction::Abs => t.ite(t.sign_bit(x), t.neg(x), x),
        LibraryFunction::Ffs => t.ite(t.is_zero(x), x, t.add(t.ctz(x), number(1))),
        LibraryFunction::Fls => t.sub(number(width), t.clz(x)),
        LibraryFunction::IsDigit => {
            t.bool_to_bv(t.ult(t.sub(x, number(u32::from('0'))), number(10)))
        }
        LibraryFunction::IsAscii => t.bool_to_bv(t.ult(x, number(128))),
        _ => t.bv_and(x, number(127)),
    };
    let overflows =
        t.and(t.bool(function == LibraryFunction::Abs), t.eq(x, t.constant(Bv::signed_min(width))));
    Lane::new(t.zext(bits, result_width), t.or(operand.poison, overflows))
}
