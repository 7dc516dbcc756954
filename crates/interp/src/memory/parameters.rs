//! What a function's parameters mean for memory, where it starts and where it ends.

use lockstep_ir::{CaptureSet, Metadata, TailKind, ValueAttributes};
use lockstep_model::{Caveat, Promise};

use crate::block::Place;
use crate::byte::Byte;
use crate::contract::Contract;
use crate::memory::Memory;
use crate::op::{Flow, Op};
use crate::value::{Basis, BlockId, Content, Lane, Pointer, Taint, Value};
use crate::witness::{LocalName, Side};

impl<'p> Memory<'p> {
    pub fn declare_scopes(&mut self, op: Op<'p>) {
        let lockstep_ir::Value::Metadata(list) = &op.operands[0].value else { return };
        let Metadata::Node(list) = **list else { return };
        let members = &self.setting.program.module.node(list).members;
        self.contracts
            .declare_scopes(|scope| members.iter().any(|member| member.1 == Metadata::Node(scope)));
    }

    /// A `tail` call promises not to touch its caller's stack.
    pub fn stack_out_of_reach(&self, op: Op<'p>) -> &[BlockId] {
        let tail = op.opcode.call().and_then(|call| call.tail);
        if matches!(tail, Some(TailKind::Tail | TailKind::MustTail)) {
            &self.contracts.innermost().stack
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

    pub fn copy_by_value(
        &mut self,
        op: Op<'p>,
        name: LocalName,
        from: &Place,
        align: u64,
    ) -> Flow<BlockId> {
        let size = from.range.end - from.range.start;
        let block = self.new_local(op, name, size, align)?;
        self.copy(from, &Place { block, range: 0..size, basis: None })?;
        Ok(block)
    }

    /// Bases the pointers in an argument on their parameter of the innermost function.
    pub fn bind(&mut self, op: Op<'p>, position: usize, value: &mut Value) -> Flow<()> {
        let contract = self.contracts.innermost();
        let (attributes, name) =
            (contract.parameter(position), &contract.function.parameters[position].name);
        for lane in value {
            let Content::Pointer(pointer) = &mut lane.content else { continue };
            let found = self.resolve(*pointer).map(|id| (id, &self.blocks[id.index()]));
            if let Some((_, block)) =
                found.filter(|found| found.1.read_only && promises_writable_bytes(attributes))
            {
                return op.undefined(format!(
                    "{name} is promised to be writable, but {} is read-only",
                    block.label
                ));
            }
            let place = found.map(|(id, block)| (id, pointer.address.wrapping_sub(block.address)));
            pointer.basis = Some(self.contracts.bind(position, pointer.basis, place));
        }
        Ok(())
    }

    /// Carries out `initializes`, `dead_on_return` and `dead_on_unwind`.
    pub fn drop_dead_bytes(&mut self, parameters: Vec<(usize, Pointer)>, returns: bool) {
        let contract = self.contracts.innermost();
        let dies = |position: usize| {
            let attributes = contract.parameter(position);
            attributes.dead_on_return || (attributes.dead_on_unwind && !returns)
        };
        for ((_, id), runs) in contract.unwritten.iter().filter(|_| returns) {
            let block = &mut self.blocks[id.index()];
            for (range, _) in runs.within(0..block.size).filter(|run| run.1) {
                block.forget(range, self.setting.side);
            }
        }
        for ((_, id), runs) in contract.doomed.iter().filter(|each| dies(each.0.0)) {
            let block = &mut self.blocks[id.index()];
            for (range, _) in runs.within(0..block.size).filter(|run| run.1) {
                block.contents_mut().fill(range, Byte::POISON);
            }
        }
        // The source's caller does not depend on any of the object, so the target may use it as it likes.
        let is_outermost_source =
            self.setting.side == Side::Source && self.contracts.running().len() == 1;
        for (position, pointer) in parameters {
            let Some(id) = self.resolve(pointer) else { continue };
            let block = &mut self.blocks[id.index()];
            let start = pointer.address.wrapping_sub(block.address);
            match contract.parameter(position).dead_bytes {
                _ if block.read_only => {}
                _ if is_outermost_source && dies(position) => block.reset(Byte::POISON),
                0 => {}
                count => {
                    block.contents_mut().fill(start..start.saturating_add(count), Byte::POISON)
                }
            }
        }
    }

    /// The live blocks that the innermost function's caller can reach when it ends.
    fn outliving_blocks(&mut self, result: &[Lane]) -> Flow<Vec<BlockId>> {
        let first_local = self.contracts.innermost().first_local;
        let all = (0..).map(BlockId).zip(&self.blocks);
        let mut pending: Vec<BlockId> = all
            .filter(|(id, block)| *id < first_local || !(block.is_hidden() || block.leaked))
            .map(|each| each.0)
            .chain(result.iter().filter_map(|lane| lane.as_pointer()?.block))
            .collect();
        let (mut found, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        while let Some(id) = pending.pop() {
            let block = &self.blocks[id.index()];
            if block.alive && !std::mem::replace(&mut seen[id.index()], true) {
                found.push(id);
                let pointees =
                    block.contents.within(0..block.size).filter_map(|run| run.1.bits()?.block);
                pending.extend(pointees.filter(|to| *to >= first_local));
                self.journal.burn(block.contents.weight() / 8)?;
            }
        }
        Ok(found)
    }

    /// Checks `captures`, and that a function which leaves inaccessible memory alone hands out no new allocation.
    pub fn check_what_outlives(&mut self, op: Op<'p>, result: &[Lane]) -> Flow<()> {
        for lane in result {
            match lane.as_pointer() {
                Some(pointer) => self.check_capture(op, pointer, true)?,
                None if lane.is_poison() => {}
                None => {
                    let address = lane.number().saturating_u64();
                    let basis = self.basis_of_address(address, lane.taint);
                    self.check_capture(op, Pointer { address, block: None, basis }, false)?;
                    self.doubt_captured_addresses(op, lane.taint);
                }
            }
        }
        let Contract { attributes, first_local, .. } = *self.contracts.innermost();
        let may_allocate = attributes.function.memory.inaccessible.write;
        let limits_captures =
            attributes.parameters.iter().any(|each| each.captures.other != CaptureSet::ALL);
        let has_allocated =
            self.blocks[first_local.index()..].iter().any(|block| block.from_allocator);
        if !(limits_captures && self.has_stored_parameter) && (may_allocate || !has_allocated) {
            return Ok(());
        }
        for id in self.outliving_blocks(result)? {
            let block = self.blocks[id.index()].clone();
            if id >= first_local && block.from_allocator && !may_allocate {
                let why = "it hands out a new allocation, which its memory attribute rules out";
                self.journal.strain(
                    op,
                    Promise::Memory,
                    !self.setting.source_may_write_inaccessible(),
                    why,
                )?;
            }
            for (_, byte) in block.contents.within(0..block.size) {
                if let Some(bits) = byte.bits().filter(|bits| bits.basis.is_some()) {
                    let address = u64::from(bits.block != Some(BlockId::NULL));
                    self.check_capture(
                        op,
                        Pointer { address, block: bits.block, basis: bits.basis },
                        false,
                    )?;
                }
                self.doubt_captured_addresses(op, byte.taint);
            }
        }
        Ok(())
    }

    fn check_capture(&self, op: Op<'p>, pointer: Pointer, by_result: bool) -> Flow<()> {
        let Some(position) = self.contracts.innermost_parameter(pointer.basis) else {
            return Ok(());
        };
        let contract = self.contracts.innermost();
        let captures = contract.parameter(position).captures;
        let allowed = if by_result { captures.result } else { captures.other };
        if allowed == CaptureSet::ALL || (pointer.address == 0 && allowed.address_is_null) {
            return Ok(());
        }
        let (name, how) = (
            &contract.function.parameters[position].name,
            if by_result { "is returned" } else { "outlives the call" },
        );
        op.undefined(format!(
            "a pointer based on {name} {how}, which its captures attribute rules out"
        ))
    }

    /// An integer that was computed from an address may or may not tell anything about it.
    fn doubt_captured_addresses(&mut self, op: Op<'p>, taint: Taint) {
        if taint.bases().any(|basis| !self.contracts.capturable(Some(basis)).address) {
            self.journal.doubt_about(op, Caveat::SourcePromise, Promise::Captures);
        }
    }

    /// The one parameter that went into an integer and whose block holds the address that it makes.
    pub fn basis_of_address(&self, address: u64, taint: Taint) -> Option<Basis> {
        let mut bases = taint.bases().filter(|basis| {
            self.contracts
                .block_of(*basis)
                .is_some_and(|id| self.blocks[id.index()].offset_of(address, 0).is_some())
        });
        bases.next().filter(|_| bases.next().is_none())
    }
}

fn promises_writable_bytes(attributes: &ValueAttributes) -> bool {
    attributes.writable
        && (attributes.dereferenceable > 0
            || attributes.dereferenceable_or_null > 0
            || attributes.sret.is_some())
}
