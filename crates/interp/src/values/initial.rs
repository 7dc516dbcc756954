//! The contents of the non-local blocks at the start.

use crate::witness::{self, Argument, BlockName, Provenance};
use std::rc::Rc;

use lockstep_ir::{Constant, Global, GlobalId, Module, Opcode, Operand, Symbol};
use lockstep_model::Caveat;

use crate::byte::Byte;
use crate::memory::bytes::members;
use crate::op::{Flow, Op};
use crate::program::unsupported_type;
use crate::runs::Runs;
use crate::value::Taint;
use crate::values::Values;
use crate::world;

/// Whether every store to the variable is of a constant, so that LLVM knows all that it can hold.
fn holds_only_constants(module: &Module, id: GlobalId) -> bool {
    let instructions = module.functions.iter().flat_map(|it| &it.instructions);
    let mut users = instructions.filter(|it| {
        it.operands.iter().flat_map(Operand::symbols).any(|it| it == Symbol::Global(id))
    });
    users.all(|it| match it.opcode {
        Opcode::Store(_) => it.operands[0].as_constant().is_some(),
        ref other => matches!(other, Opcode::Load(_)),
    })
}

impl<'p> Values<'p> {
    pub fn fill_initial_memory(&mut self, op: Op<'p>) -> Flow<()> {
        let (world, witness, module) =
            (self.setting.world, self.setting.witness, self.setting.program.module);
        for (index, name) in world.names.iter().enumerate().skip(1) {
            let global = match world::symbol(self.setting.pair, self.setting.side, name) {
                Some(Symbol::Global(id)) => Some(module.global(id)),
                _ => None,
            };
            if let Some(global) = global.filter(|global| {
                self.is_folded_in_target(global) || self.is_reached_unlawfully(name)
            }) {
                let name = format!("@{}", global.name);
                self.journal.doubt_about(
                    Op { line: global.line, ..op },
                    Caveat::PrivateGlobal,
                    name,
                );
            }
            let fixed = global.filter(|global| {
                global.constant && !global.externally_initialized && !global.is_interposable()
            });
            let contents = match fixed
                .and_then(|global| Some((global.initializer.as_ref()?, global.line)))
            {
                Some((initializer, line)) => self.initialiser(Op { line, ..op }, initializer)?,
                None => witness.blocks.get(name).map_or(Runs::new(Byte::plain(0)), |block| {
                    self.memory.input_bytes(&block.bytes)
                }),
            };
            self.memory.blocks[index].contents = Rc::new(contents);
        }
        Ok(())
    }

    /// Whether the witness points at a variable whose address its module keeps to itself, or lets a callee write it that
    /// has no way back into the module, or none that stores what it likes.
    fn is_reached_unlawfully(&self, name: &BlockName) -> bool {
        let (program, witness) = (self.setting.program, self.setting.witness);
        let BlockName::Global(text) = name else { return false };
        let Some(id) = program.module.find_global(text).filter(|&id| {
            program.module.global(id).linkage.is_local() && !program.module.global(id).constant
        }) else {
            return false;
        };
        let effects = || {
            witness
                .events
                .values()
                .chain(witness.source.calls.values())
                .chain(witness.target.calls.values())
        };
        let is_it = |provenance: &Provenance| matches!(provenance, Provenance::Block(block) if block == name);
        let arguments = witness
            .arguments
            .iter()
            .flat_map(|it| if let Argument::Lanes(lanes) = it { &lanes[..] } else { &[] });
        let in_lanes = arguments
            .chain(effects().flat_map(|it| &it.result))
            .any(|it| matches!(it, witness::Lane::Pointer { provenance, .. } if is_it(provenance)));
        let bytes =
            witness.blocks.values().flat_map(|it| it.bytes.at.values().chain([&it.bytes.default]));
        let in_bytes = bytes
            .chain(effects().flat_map(|it| it.writes.values()).flat_map(|it| it.at.values()))
            .any(|it| matches!(it, witness::Byte::Bits(_, provenance) if is_it(provenance)));
        let is_written = effects().any(|it| it.writes.contains_key(name))
            && (program
                .functions()
                .any(|it| it.attributes.function.nocallback && !it.name.starts_with("llvm."))
                || holds_only_constants(program.module, id));
        (in_lanes || in_bytes || is_written)
            && lockstep_ir::Exposure::new(program.module).is_hidden(program.module, id)
    }

    /// Whether the target's module has done away with a private variable, as it may if nothing else uses it.
    fn is_folded_in_target(&self, global: &Global) -> bool {
        let module = self.setting.pair.target.module;
        !global.constant
            && global.linkage.is_local()
            && module
                .find_global(&global.name)
                .is_none_or(|id| module.global(id).constant || module.global(id).ty != global.ty)
    }

    fn initialiser(&mut self, op: Op<'p>, initializer: &'p Operand) -> Flow<Runs<Byte>> {
        let mut contents = Runs::new(Byte::UNINITIALISED);
        let mut pending = vec![(0u64, initializer)];
        while let Some((offset, operand)) = pending.pop() {
            let ty = &operand.ty;
            let whole =
                offset..offset.saturating_add(self.setting.layout.store_size(ty).unwrap_or(0));
            match operand.as_constant() {
                Some(Constant::Undef) => {}
                Some(Constant::Zero) => contents.fill(whole, Byte::plain(0)),
                Some(Constant::Poison) => contents.fill(whole, Byte::POISON),
                Some(Constant::Bytes(text)) => contents
                    .write(offset, &text.iter().map(|byte| Byte::plain(*byte)).collect::<Vec<_>>()),
                Some(Constant::Aggregate(operands)) if ty.is_aggregate() => {
                    let offsets = members(self.setting.layout, ty)
                        .into_iter()
                        .map(|member| offset.saturating_add(member.0));
                    pending.extend(offsets.zip(operands.iter()));
                }
                _ => {
                    if let Some(what) = unsupported_type(self.setting.layout, ty) {
                        return op.unsupported(what);
                    }
                    let value = self.constant(op, operand)?;
                    let undef = |byte: Byte| {
                        if byte.taint.has(Taint::UNDEF) { Byte::UNINITIALISED } else { byte }
                    };
                    contents.write(
                        offset,
                        &self.memory.encode(ty, &value).into_iter().map(undef).collect::<Vec<_>>(),
                    );
                }
            }
        }
        Ok(contents)
    }
}
