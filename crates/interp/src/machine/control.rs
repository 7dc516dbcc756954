//! Steps through instructions, blocks and the frames of callees.

use lockstep_ir::{BlockId as Label, FastMath, Function, FunctionId, InstructionId, Opcode};

use crate::calls::Called;
use crate::journal::trace::Action;
use crate::machine::Machine;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::options::Detail;
use crate::program::Code;
use crate::run::Ending;
use crate::value::{Slot, Taint, Value, scalar, settled};
use crate::values::Registers;
use crate::values::sets::chosen_lane;
use crate::witness::{ChoiceKind, Site};

pub(crate) struct Frame<'p> {
    pub function: &'p Function,
    pub code: &'p Code,
    /// Those of the caller.
    saved: Registers,
    pub block: Label,
    /// The position in the block of the instruction that runs next.
    next: usize,

    /// The call that waits for its result.
    caller: Option<Op<'p>>,
}

impl<'p> Machine<'p> {
    fn frame(&self) -> &Frame<'p> {
        &self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Frame<'p> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    pub(super) fn push_frame(
        &mut self,
        id: FunctionId,
        arguments: Vec<Slot>,
        caller: Option<Op<'p>>,
    ) -> Flow<()> {
        let (function, code) =
            (self.setting.program.module.function(id), self.setting.program.code(id));
        let count = function.instructions.len();
        self.journal.burn(8 + count as u64 / 2)?;
        self.visits.resize(self.visits.len().max(code.first_site as usize + count), 0);
        let results = vec![Slot::Plain(Value::new()); count];
        let saved = std::mem::replace(&mut self.values.registers, Registers { arguments, results });
        self.frames.push(Frame { function, code, saved, block: Function::ENTRY, next: 0, caller });
        self.progress.forget();
        self.journal.trace_block(&function.block(Function::ENTRY).name);
        Ok(())
    }

    pub fn step(&mut self) -> Flow<()> {
        let frame = self.frame_mut();
        let id = frame.function.block(frame.block).instructions[frame.next];
        frame.next += 1;
        let op = self.begin(id)?;
        match self.run_instruction(op) {
            Ok(Some(slot)) => self.assign(op, slot),
            Ok(None) => Ok(()),
            Err(ending) => {
                self.journal.trace_ending(op, &ending);
                match *ending {
                    Ending::Unwinds { .. } => self.unwind(op),
                    _ => Err(ending),
                }
            }
        }
    }

    fn begin(&mut self, id: InstructionId) -> Flow<Op<'p>> {
        self.journal.burn(1)?;
        let Frame { function, code, .. } = *self.frame();
        let (instruction, facts) = (function.instruction(id), &code.facts[id.index()]);
        let visits = &mut self.visits[code.first_site as usize + id.index()];
        let site = Site { instruction: code.first_site + id.0, run: *visits };
        *visits = visits.saturating_add(1);
        let op = Op {
            opcode: &instruction.opcode,
            ty: &instruction.ty,
            flags: &instruction.flags,
            operands: &instruction.operands,
            metadata: Some(&instruction.metadata),
            facts: Some(facts),
            name: &instruction.name,
            line: instruction.line,
            site,
            function,
            code,
        };
        if let Some((caveat, subject)) = &facts.ignored {
            self.journal.doubt_about(op, *caveat, subject);
        }
        facts.unsupported.as_ref().map_or(Ok(op), |what| op.unsupported(what))
    }

    fn assign(&mut self, op: Op<'p>, slot: Slot) -> Flow<()> {
        self.journal.trace_step(op, || Action::Result(slot.clone()));
        let work = if let Slot::Plain(value) = &slot { value.len() as u64 / 2 } else { 0 };
        self.values.registers.results[(op.site.instruction - op.code.first_site) as usize] = slot;
        self.journal.burn(work)
    }

    /// Its result, if it has one by now.
    fn run_instruction(&mut self, op: Op<'p>) -> Flow<Option<Slot>> {
        let target = match op.opcode {
            Opcode::Alloca { allocated, align, .. } => {
                return Ok(Some(Slot::Plain(scalar(self.alloca(op, allocated, *align)?))));
            }
            Opcode::Load(access) => return self.load(op, access).map(Some),
            Opcode::Store(access) => return self.store(op, access).map(|()| None),
            Opcode::Freeze => return self.freeze(op).map(Some),
            Opcode::Call(_) => return self.start_call(op),
            Opcode::Ret => return self.ret(op).map(|()| None),
            Opcode::Unreachable => return op.undefined("it reaches unreachable"),
            Opcode::Jump(target) => *target,
            Opcode::Branch { if_true, if_false } => {
                let condition = self.values.defined_operand(op, 0, "the branch condition")?;
                if condition[0].number().is_zero() { *if_false } else { *if_true }
            }
            Opcode::Switch { default, cases } => {
                let condition =
                    self.values.defined_operand(op, 0, "the switch condition")?[0].number();
                self.journal.burn(cases.len() as u64 / 8)?;
                if self.setting.options.detail == Detail::Requests && op.site.run < 4 {
                    cases.iter().take(32).for_each(|case| {
                        self.journal.trace_comparison(&condition, &Num::from(&case.0))
                    });
                }
                cases
                    .iter()
                    .find(|case| Num::from(&case.0) == condition)
                    .map_or(*default, |case| case.1)
            }
            Opcode::Invoke { normal, .. } => {
                let Some(result) = self.start_call(op)? else { return Ok(None) };
                self.assign(op, result)?;
                *normal
            }
            Opcode::LandingPad { .. } if *op.ty == self.setting.pair.exception_type => {
                return Ok(Some(Slot::Plain(self.log.exception.clone())));
            }
            Opcode::Resume if op.operands[0].ty == self.setting.pair.exception_type => {
                let slot = self.values.operand(op, &op.operands[0])?;
                self.log.exception = settled(self.values.look(op, &slot, 0)?);
                return Err(Box::new(Ending::Unwinds { line: op.line }));
            }
            Opcode::Resume | Opcode::LandingPad { .. } | Opcode::CallBr { .. } => {
                return op.unsupported(op.opcode.keyword());
            }
            _ => return self.values.pure(op).map(Some),
        };
        self.jump(op, target).map(|()| None)
    }

    /// The result, or `None` if the callee's frame has been entered.
    fn start_call(&mut self, op: Op<'p>) -> Flow<Option<Slot>> {
        match self.caller().call(op)? {
            Called::Returned(slot) => Ok(Some(slot)),
            Called::Defined(callee) => self.enter_callee(op, callee).map(|()| None),
        }
    }

    fn freeze(&mut self, op: Op<'p>) -> Flow<Slot> {
        let slot = self.values.operand(op, &op.operands[0])?;
        let mut value = settled(self.values.look(op, &slot, 0)?);
        if value.iter().any(|lane| lane.is_poison()) {
            for (index, (lane, ty)) in value
                .iter_mut()
                .zip(op.ty.lane_types())
                .enumerate()
                .filter(|(_, (lane, _))| lane.is_poison())
            {
                let bits = self.journal.choose_typed(op, ChoiceKind::Freeze, index, &ty);
                *lane = chosen_lane(&ty, bits).tainted(lane.taint | Taint::CHOICE);
            }
        }
        Ok(Slot::Plain(value))
    }

    fn jump(&mut self, branch: Op<'p>, target: Label) -> Flow<()> {
        let (function, from) = (branch.function, self.frame().block);
        let block = function.block(target);
        self.journal.trace_step(branch, || Action::Jump(&block.name));
        self.journal.trace_block(&block.name);
        // Every phi reads its operand before any is assigned.
        let mut results = Vec::new();
        for &id in &block.instructions {
            let Opcode::Phi { incoming } = &function.instruction(id).opcode else { break };
            let op = self.begin(id)?;
            let Some(position) = incoming.iter().position(|each| *each == from) else {
                return op.unsupported("a phi without this edge");
            };
            let slot = self.values.operand(op, &op.operands[position])?;
            results.push((
                op,
                if op.flags.fast_math == FastMath::default() {
                    slot
                } else {
                    self.values.derive(op, vec![slot])?
                },
            ));
        }
        let frame = self.frame_mut();
        (frame.block, frame.next) = (target, results.len());
        for (op, slot) in results {
            self.assign(op, slot)?;
        }
        if branch.code.cfg.position(target) <= branch.code.cfg.position(from) {
            self.check_progress(branch)
        } else {
            Ok(())
        }
    }

    fn ret(&mut self, op: Op<'p>) -> Flow<()> {
        let looks = self.returned_looks(op)?;
        self.journal.trace_step(op, || Action::Return(looks[0].clone()));
        self.leave(op, Some(&looks[0]))?;
        let Some((caller, arguments)) = self.pop_frame() else {
            self.returned = looks;
            return Err(Box::new(Ending::Returns { line: op.line }));
        };
        let [value, _] = looks;
        let value =
            self.values.operations().flagged_call_result(caller, &arguments, settled(value));
        let value = self.values.memory.restrict_result(caller, value);
        let slot = self.values.promised_result(caller, Slot::Plain(value))?;
        self.assign(caller, slot)?;
        match caller.opcode {
            Opcode::Invoke { normal, .. } => self.jump(caller, *normal),
            _ => Ok(()),
        }
    }

    /// Gives the call that waited for the frame, and its arguments. The outermost frame stays.
    fn pop_frame(&mut self) -> Option<(Op<'p>, Vec<Value>)> {
        let caller = self.frame().caller?;
        let saved = self.frames.pop()?.saved;
        let arguments = std::mem::replace(&mut self.values.registers, saved).arguments;
        self.progress.forget();
        Some((caller, arguments.iter().map(|slot| self.values.default_of(slot)).collect()))
    }

    /// Takes the exception that leaves `op` to the nearest landing pad, which it always enters.
    fn unwind(&mut self, mut op: Op<'p>) -> Flow<()> {
        loop {
            if let Opcode::Invoke { unwind, .. } = op.opcode {
                return self.jump(op, *unwind);
            }
            self.leave(op, None)?;
            let Some((caller, _)) = self.pop_frame() else {
                return Err(Box::new(Ending::Unwinds { line: op.line }));
            };
            op = caller;
        }
    }
}
