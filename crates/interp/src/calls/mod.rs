//! Calls: what kind each is, and those whose meaning is known.

mod assume;
mod effect;
pub(crate) mod record;
mod unknown;
pub(crate) mod view;

use lockstep_ir::{Intrinsic, LibraryFunction, MemoryEffects, Metadata, ModRef, TailKind};

use crate::machine::promises::Promises;
use crate::machine::sets::Slot;
use crate::machine::{Flow, Machine, Op};
use crate::memory::bulk::Transfer;
use crate::ops::intrinsics::is_pure;
use crate::program::CallFacts;
use crate::value::{BlockId, Lane, Pointer, Value, scalar};

pub(crate) use record::{CallKind, CallRecord};

impl<'p> Machine<'p> {
    /// The result, or `None` if the callee's frame has been entered.
    pub fn call(&mut self, op: Op<'p>) -> Flow<Option<Slot>> {
        let Some(call) = op.call() else { return op.unsupported("call") };
        if is_pure(call) {
            if let Some(constrained) = call.constrained {
                self.rounding_mode(op, constrained)?;
            }
            for position in (0..op.inputs().len())
                .filter(|position| Promises::of(op.argument_attributes(*position)).are_binding())
            {
                self.argument(op, position)?;
            }
            let slot = self.pure(op)?;
            return self.promised_result(op, slot).map(Some);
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
                let slot = self.masked_load(op, masked, &arguments)?;
                return self.promised_result(op, slot).map(Some);
            }
            (None, Some(function)) => self.library_call(op, function, &arguments)?,
            (None | Some(Intrinsic::Other), _) => {
                let Some(value) = self.unknown_call(op, call, arguments)? else { return Ok(None) };
                value
            }
            (Some(intrinsic), _) => {
                self.intrinsic_call(op, intrinsic, &arguments).map(|()| Value::new())?
            }
        };
        let value = self.restrict_result(op, value);
        self.promised_result(op, Slot::Plain(value)).map(Some)
    }

    fn argument(&mut self, op: Op<'p>, position: usize) -> Flow<Value> {
        let operand = &op.operands[position];
        let slot = self.operand(op, operand)?;
        self.promised(
            op,
            Promises::of(op.argument_attributes(position)),
            (&operand.ty, &slot),
            position as u32,
            "a noundef argument",
        )
    }

    fn intrinsic_call(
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
                self.steer(arguments[0][0].taint);
                self.set_lifetime(op, &arguments[0][0], intrinsic == LifetimeStart)?;
            }
            NoAliasScopeDecl => self.declare_scopes(op),
            Assume => self.assume(op)?,

            DoNothing | Prefetch => {}
            _ => return op.unsupported(format!("@{}", self.callee_name(op).unwrap_or("llvm"))),
        }
        Ok(())
    }

    fn library_call(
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
            EmptyTransfer => return Ok(scalar(Lane::bits(0))),
            Free | Delete { .. } => {
                let pointer = self.defined_pointer(op, 0)?;
                self.require_defined(op, &arguments[0], "the pointer")?;
                return self.free(op, pointer).map(|()| Value::new());
            }
            _ => {
                for (position, value) in arguments.iter().enumerate() {
                    self.defined_operand(op, position, "an argument of the allocation")?;
                    self.require_defined(op, value, "an argument of the allocation")?;
                }
                return self.allocate(op, function, arguments).map(scalar);
            }
        };
        self.transfer(op, transfer, &arguments[..3])?;
        Ok(arguments[0].clone())
    }

    /// The name of the function that a direct call names.
    pub fn callee_name(&self, op: Op<'p>) -> Option<&'p str> {
        Some(&self.program.module.function(direct_callee(op)?).name)
    }

    fn declare_scopes(&mut self, op: Op<'p>) {
        let lockstep_ir::Value::Metadata(list) = &op.operands[0].value else { return };
        let Metadata::Node(list) = **list else { return };
        let members = &self.program.module.node(list).members;
        self.contracts
            .declare_scopes(|scope| members.iter().any(|member| member.1 == Metadata::Node(scope)));
    }

    /// A `tail` call promises not to touch its caller's stack.
    pub fn stack_out_of_reach(&self, op: Op<'p>) -> &[BlockId] {
        let tail = op.opcode.call().and_then(|call| call.tail);
        if matches!(tail, Some(TailKind::Tail | TailKind::MustTail)) {
            &self.frame().stack
        } else {
            &[]
        }
    }

    pub fn check_tail_call(&self, op: Op<'p>, pointer: Pointer) -> Flow<()> {
        match pointer.block.filter(|id| self.stack_out_of_reach(op).contains(id)) {
            Some(id) => op.undefined(format!(
                "the tail call uses {}, which is on its caller's stack",
                self.blocks[id.index()].label
            )),
            None => Ok(()),
        }
    }
}

fn direct_callee(op: Op) -> Option<lockstep_ir::FunctionId> {
    match op.operands.get(op.inputs().len())?.as_constant()? {
        lockstep_ir::Constant::Function(id) => Some(*id),
        _ => None,
    }
}

impl CallFacts {
    /// An intrinsic that counts as an event, though it touches no memory that the function can see.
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
            Some(Intrinsic::DebugTrap | Intrinsic::SideEffect) => marker.intersect(written),
            _ => written,
        }
    }
}
