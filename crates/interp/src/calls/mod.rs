//! Calls: what kind each is, and the record of those whose callee is unknown.

mod effect;
mod opening;
mod unknown;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use lockstep_ir::{FunctionId, Intrinsic, MemoryEffects, ModRef};

use crate::journal::Journal;
use crate::library::Library;
use crate::library::bulk::is_volatile;
use crate::memory::promises::Promises;
use crate::op::{Flow, Op};
use crate::ops::intrinsics::is_pure;
use crate::program::CallFacts;
use crate::record::{CallKind, CallRecord, Change};
use crate::setting::Setting;
use crate::value::{BlockId, Slot, Value};
use crate::values::Values;

pub(crate) enum Called {
    Returned(Slot),
    Defined(Callee),
}

/// A function of the module's that is to be run.
pub(crate) struct Callee {
    pub id: FunctionId,
    pub arguments: Vec<Value>,
    /// The blocks that were made for its `byval` arguments.
    pub copies: Vec<BlockId>,
}

/// One side's calls of unknown functions and its volatile accesses.
#[derive(Default)]
pub(crate) struct CallLog {
    /// The run ended at a call that has no record, since it is `tail` and is given the stack.
    pub breaks_tail: bool,
    pub records: Vec<CallRecord>,
    /// The changes of callees that it met.
    pub attempted: BTreeSet<Change>,
    /// Those that it rules out, if it is the source.
    pub withheld: BTreeSet<Change>,
    /// The exception that is on its way.
    pub exception: Value,
    pub event_count: usize,
    /// The number, from 1, of the last event that may have written inaccessible memory, and other memory.
    unseen_writes: [usize; 2],
    pub calls_definition: bool,
}

/// Makes one call.
pub(crate) struct Caller<'a, 'p> {
    setting: Setting<'p>,
    journal: &'a Journal<'p>,
    values: &'a mut Values<'p>,
    log: &'a mut CallLog,
    /// Empty in the target's own run.
    target_calls: &'p [CallRecord],
}

impl<'a, 'p> Caller<'a, 'p> {
    pub fn new(
        journal: &'a Journal<'p>,
        values: &'a mut Values<'p>,
        log: &'a mut CallLog,
        target_calls: &'p [CallRecord],
    ) -> Self {
        Caller { setting: journal.setting, journal, values, log, target_calls }
    }

    fn library(&mut self) -> Library<'_, 'p> {
        Library::new(self.journal, self.values)
    }

    pub fn call(&mut self, op: Op<'p>) -> Flow<Called> {
        let Some(call) = op.call() else { return op.unsupported("call") };
        match self.make(op, call)? {
            Called::Returned(_) if call.attributes.function.noreturn => {
                op.undefined("the callee returns, and the call is noreturn")
            }
            called => Ok(called),
        }
    }

    fn make(&mut self, op: Op<'p>, call: &'p CallFacts) -> Flow<Called> {
        if is_pure(call) {
            if let Some(constrained) = call.constrained {
                self.setting.rounding_mode(op, constrained)?;
            }
            for position in (0..op.inputs().len())
                .filter(|position| Promises::of(op.argument_attributes(*position)).are_binding())
            {
                self.argument(op, position)?;
            }
            let slot = self.values.pure(op)?;
            return self.values.promised_result(op, slot).map(Called::Returned);
        }
        let arguments = (0..op.inputs().len())
            .map(|position| self.argument(op, position))
            .collect::<Flow<Vec<Value>>>()?;
        let value = match (call.intrinsic.filter(|_| !call.is_marker()), call.library) {
            (
                Some(
                    masked @ (Intrinsic::MaskedLoad
                    | Intrinsic::MaskedGather
                    | Intrinsic::MaskedExpandLoad),
                ),
                _,
            ) => {
                let slot = self.library().masked_load(op, masked, &arguments)?;
                return self.values.promised_result(op, slot).map(Called::Returned);
            }
            (None, Some(function)) => self.library().library_call(op, function, &arguments)?,
            (None | Some(Intrinsic::Other), _) => match self.unknown_call(op, call, arguments)? {
                ControlFlow::Continue(value) => value,
                ControlFlow::Break(callee) => return Ok(Called::Defined(callee)),
            },
            (Some(intrinsic), _) => {
                self.library().intrinsic_call(op, intrinsic, &arguments)?;
                self.volatile_transfer(op, intrinsic, arguments)?;
                Value::new()
            }
        };
        let value = self.values.memory.restrict_result(op, value);
        self.values.promised_result(op, Slot::Plain(value)).map(Called::Returned)
    }

    fn volatile_transfer(
        &mut self,
        op: Op<'p>,
        intrinsic: Intrinsic,
        arguments: Vec<Value>,
    ) -> Flow<()> {
        let kind = match intrinsic {
            Intrinsic::Memcpy | Intrinsic::MemcpyInline | Intrinsic::Memmove => {
                CallKind::VolatileCopy
            }
            Intrinsic::Memset | Intrinsic::MemsetInline => CallKind::VolatileSet,
            _ => return Ok(()),
        };
        if is_volatile(&arguments) {
            let types = op.operands.iter().map(|operand| operand.ty.clone());
            self.volatile_event(op, kind, types.zip(arguments).take(3).collect())?;
        }
        Ok(())
    }

    fn argument(&mut self, op: Op<'p>, position: usize) -> Flow<Value> {
        let operand = &op.operands[position];
        let slot = self.values.operand(op, operand)?;
        self.values.promised(
            op,
            Promises::of(op.argument_attributes(position)),
            (&operand.ty, &slot),
            position as u32,
            "a noundef argument",
        )
    }
}

impl CallFacts {
    /// An intrinsic that counts as an event.
    fn is_marker(&self) -> bool {
        use Intrinsic::{DebugTrap, SideEffect};
        self.traps() || matches!(self.intrinsic, Some(DebugTrap | SideEffect))
    }

    fn traps(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Trap | Intrinsic::UbsanTrap))
    }

    fn memory(&self) -> MemoryEffects {
        let marker =
            MemoryEffects { inaccessible: ModRef::READ_WRITE, ..MemoryEffects::all(ModRef::NONE) };
        let written = self.attributes.function.memory;
        match self.intrinsic {
            _ if self.traps() => marker,
            Some(Intrinsic::SideEffect) => marker.intersect(written),
            _ => written,
        }
    }
}
