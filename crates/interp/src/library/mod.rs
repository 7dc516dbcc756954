//! The intrinsics and library functions that work on memory.

mod assume;
pub(crate) mod bulk;
mod masked;
mod strings;

use lockstep_ir::{Intrinsic, LibraryFunction};
use lockstep_model::{Caveat, Promise};

use crate::journal::Journal;
use crate::library::bulk::Transfer;
use crate::op::{Flow, Op};
use crate::setting::Setting;
use crate::value::{Lane, Value, scalar};
use crate::values::Values;

/// Carries out one call.
pub(crate) struct Library<'a, 'p> {
    setting: Setting<'p>,
    journal: &'a Journal<'p>,
    values: &'a mut Values<'p>,
}

impl<'a, 'p> Library<'a, 'p> {
    pub fn new(journal: &'a Journal<'p>, values: &'a mut Values<'p>) -> Self {
        Library { setting: journal.setting, journal, values }
    }

    pub fn intrinsic_call(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        arguments: &[Value],
    ) -> Flow<()> {
        use Intrinsic::*;
        match intrinsic {
            Memcpy | MemcpyInline => self.transfer(op, Transfer::Copy, arguments)?,
            Memmove => self.transfer(op, Transfer::Move, arguments)?,
            Memset | MemsetInline => self.transfer(op, Transfer::Set, arguments)?,
            MemcpyAtomic => self.atomic_transfer(op, Transfer::Copy, arguments)?,
            MemmoveAtomic => self.atomic_transfer(op, Transfer::Move, arguments)?,
            MemsetAtomic => self.atomic_transfer(op, Transfer::Set, arguments)?,
            MaskedStore | MaskedScatter | MaskedCompressStore => {
                self.masked_store(op, intrinsic, arguments)?
            }
            LifetimeStart | LifetimeEnd => {
                self.journal.steer(arguments[0][0].taint);
                self.values.memory.set_lifetime(
                    op,
                    &arguments[0][0],
                    intrinsic == LifetimeStart,
                )?;
            }
            NoAliasScopeDecl => self.values.memory.declare_scopes(op),
            Assume => self.assume(op)?,

            DoNothing | Prefetch => {}
            _ => {
                return op
                    .unsupported(format!("@{}", self.setting.callee_name(op).unwrap_or("llvm")));
            }
        }
        Ok(())
    }

    pub fn library_call(
        &mut self,
        op: Op<'p>,
        function: LibraryFunction,
        arguments: &[Value],
    ) -> Flow<Value> {
        use LibraryFunction::*;
        let transfer = match function {
            Memcpy => Transfer::Copy,
            Memmove => Transfer::Move,
            Memset => Transfer::Set,
            Memcmp | Bcmp => {
                return self.compare_bytes(op, arguments, function == Memcmp).map(scalar);
            }
            Strlen => {
                return Ok(scalar(Lane::bits(self.string_length(op, arguments, 0, u64::MAX)?)));
            }
            String(function) => return self.string_function(op, function, arguments).map(scalar),
            Free | Delete { .. } => {
                let pointer = self.values.defined_pointer(op, 0)?;
                self.journal.require_defined(op, &arguments[0], "the pointer")?;
                if op
                    .metadata
                    .is_some_and(|it| !it.alias_scopes.is_empty() || !it.noalias_scopes.is_empty())
                {
                    self.journal.doubt_about(op, Caveat::SourcePromise, Promise::AliasScopes);
                }
                return self.values.memory.free(op, pointer).map(|()| Value::new());
            }
            _ => {
                for (position, value) in arguments.iter().enumerate() {
                    self.values.defined_operand(op, position, "an argument of the allocation")?;
                    self.journal.require_defined(op, value, "an argument of the allocation")?;
                }
                return self.values.memory.allocate(op, function, arguments).map(scalar);
            }
        };
        self.transfer(op, transfer, &arguments[..3])?;
        Ok(arguments[0].clone())
    }
}
