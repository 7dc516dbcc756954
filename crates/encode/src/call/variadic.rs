//! Variable arguments, where nothing but `va_arg` and its intrinsics looks at a `va_list`.
//!
//! Such a list holds a cursor. The next cursor and the argument are unknown functions of it and of the argument's type.

use lockstep_ir::{self as ir, Instruction, Intrinsic, Opcode, Operand};
use lockstep_model::Caveat;
use lockstep_term::Term;

use super::Caller;
use crate::bytes::Byte;
use crate::memory::history::Write;
use crate::region::Region;
use crate::settings::Result;
use crate::value::Value;
use crate::world::effects::KEY_BITS;

const CURSOR_BYTES: u32 = KEY_BITS / 8;

/// No target needs more of a list.
const LIST_ALIGN: u64 = 8;

fn is_about_lists(instruction: &Instruction) -> bool {
    use Intrinsic::{VaCopy, VaEnd, VaStart};
    let intrinsic = instruction.opcode.call().and_then(|call| call.intrinsic);
    instruction.opcode == Opcode::VaArg || matches!(intrinsic, Some(VaStart | VaCopy | VaEnd))
}

/// The alignment of a list that is an `alloca`.
fn local_list(function: &ir::Function, list: &Operand) -> Option<u64> {
    match &ir::edit::definition(function, list)?.opcode {
        Opcode::Alloca { align, .. } => Some(*align),
        _ => None,
    }
}

impl Caller<'_, '_> {
    /// Whether it starts a list outside its own stack, by which a callee may read its arguments.
    pub(super) fn shares_unnamed_arguments(&self) -> bool {
        let function = self.frame.function;
        function.ty.variadic
            && function.instructions.iter().any(|each| {
                each.opcode.call().is_some_and(|it| it.intrinsic == Some(Intrinsic::VaStart))
                    && local_list(function, &each.operands[0]).is_none()
            })
    }

    pub(super) fn has_private_lists(&self) -> bool {
        use Intrinsic::{LifetimeEnd, LifetimeStart};
        let function = self.frame.function;
        let users = function.instructions.iter().filter(|each| is_about_lists(each));
        let lists: Vec<&Operand> =
            users
                .flat_map(|each| {
                    if each.opcode == Opcode::VaArg { each.operands() } else { each.arguments() }
                })
                .collect();
        let is_alloca = |list: &&Operand| local_list(function, list).is_some();
        let keeps_away = |each: &Instruction| {
            (is_about_lists(each) && each.opcode.call().is_none_or(|it| it.tail.is_none()))
                || matches!(
                    each.opcode.call().and_then(|call| call.intrinsic),
                    Some(LifetimeStart | LifetimeEnd)
                )
                || each.operands().iter().all(|operand| !lists.contains(&operand))
        };
        self.frame.is_outermost()
            && lists.iter().all(is_alloca)
            && function.instructions.iter().all(keeps_away)
    }

    pub(super) fn change_list(
        &mut self,
        intrinsic: Intrinsic,
        instruction: &Instruction,
        arguments: &[Value],
    ) -> Result<()> {
        let cursor = match intrinsic {
            Intrinsic::VaStart => Some(self.t.zero(KEY_BITS)),
            Intrinsic::VaCopy => Some(self.cursor(&arguments[1])?),
            _ => None,
        };
        if cursor.is_none() {
            let (t, region) = (self.t, self.cursor_region(&arguments[0]));
            let is_alive = self.view().is_alive(&self.state.memory, region.block);
            let is_idle = self.read_region(region, 1)?[0].uninitialised;
            self.risk(Caveat::UnmatchedEnd, &[], t.or(is_idle, t.not(is_alive)));
        }
        if cursor.is_some()
            && let Some(align) = local_list(self.frame.function, &instruction.operands[0])
        {
            let (t, block) = (self.t, arguments[0].lanes[0].place().block);
            let is_alive = self.view().is_alive(&self.state.memory, block);
            self.undefined_if(t.not(is_alive));
            let shape = [self.whole_block(block).size, t.bv(8, align.min(LIST_ALIGN).into())];
            self.risk(Caveat::ListShape, &shape, Term::TRUE);
        }
        self.set_cursor(&arguments[0], cursor);
        Ok(())
    }

    pub fn next_variable_argument(&mut self, instruction: &Instruction) -> Result<Value> {
        if !self.has_private_lists() {
            return Err(self.unsupported("`va_arg` on a list that other instructions can reach"));
        }
        let list = self.definition(&instruction.operands[0])?;
        let cursor = self.cursor(&list)?;
        let next = self.world.effects.uninterpreted(
            &format!("after {}", instruction.ty),
            &[cursor],
            KEY_BITS,
        );
        self.set_cursor(&list, Some(next));
        // The caller may have passed no such argument.
        self.note(Caveat::VariableArguments, Term::TRUE);
        self.risk(Caveat::MissingArgument, &[next], Term::TRUE);
        Ok(Value::plain(self.view().effect_result(next, &instruction.ty, &self.state.memory)))
    }

    fn cursor_region(&self, list: &Value) -> Region {
        let size = self.world.blocks.offset(CURSOR_BYTES.into());
        Region { size, ..self.whole_block(list.lanes[0].place().block) }
    }

    fn cursor(&mut self, list: &Value) -> Result<Term> {
        let (t, region) = (self.t, self.cursor_region(list));
        let bytes = self.read_region(region, CURSOR_BYTES as usize)?;
        let is_alive = self.view().is_alive(&self.state.memory, region.block);
        self.undefined_if(t.or(bytes[0].uninitialised, t.not(is_alive)));
        Ok(t.concat_all(bytes.iter().rev().map(|byte| byte.bits(t))))
    }

    /// With `None` the list may not be used until it is started again.
    fn set_cursor(&mut self, list: &Value, cursor: Option<Term>) {
        let (t, region) = (self.t, self.cursor_region(list));
        let byte = |index| match cursor {
            Some(cursor) => Byte { index, ..Byte::integer(t, cursor, Term::FALSE) },
            None => Byte::uninitialised(t),
        };
        self.write(Write::Bytes(region, (0..CURSOR_BYTES).map(byte).collect()), Term::TRUE);
    }
}
