//! The making of a local block.

use lockstep_model::{Caveat, Side};
use lockstep_term::{Sort, Term};

use super::Accessor;
use crate::blocks::aligned_down;
use crate::choice::Site;
use crate::memory::Local;
use crate::settings::Result;
use crate::value::{BASED_ON_BITS, Lane, Origin};
use crate::world::slots::{Maker, Usage};

/// Who makes a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Stack,
    Heap,
    /// An unknown callee, which also settles its address.
    Callee,
}

impl Accessor<'_, '_> {
    /// Makes a local block, and gives a pointer to its start.
    pub fn allocate(
        &mut self,
        maker: Maker,
        size: Term,
        align: u64,
        home: Home,
        succeeds: Term,
    ) -> Result<Lane> {
        let (t, world, on_heap) = (self.t, self.world, home != Home::Stack);
        // The target's memory may already hold something where this block is.
        let is_adopted = self.twins.is_some()
            && self
                .memory
                .history
                .nodes()
                .any(|it| matches!(it.1, crate::memory::history::Node::Adopted { .. }));
        self.note(lockstep_model::Caveat::LateLocal, t.bool(is_adopted));
        let known = world.slots.of(self.side, maker).filter(|_| self.frame.is_outermost());
        let usage =
            known.map_or_else(|| Usage::of(self.module, self.frame.function, maker), |it| it.1);
        let is_free = |number| self.memory.locals.iter().all(|local| local.number != number);
        let number = world.slots.next_block(self.side, known.map(|it| it.0), usage, is_free);
        let number = number.ok_or_else(|| self.too_large("the number of allocations"))?;
        let block = world.blocks.number(number);
        let partner = (self.other.into_iter().flat_map(|other| other.locals()))
            .find(|local| local.block == block && local.align >= align);
        if partner.is_some_and(|it| it.cuts.is_ahead_of(self.state.cuts))
            && (usage.escapes() || usage.compared)
        {
            return Err(self.unsupported(
                "an allocation that the target makes in or after a loop, and the source before it",
            ));
        }
        let fresh = || t.var("address", Sort::BitVec(world.blocks.pointer_bits));
        let ty = match maker {
            Maker::Instruction(id) => self.frame.function.instruction(id).ty.clone(),
            _ => lockstep_ir::Type::Ptr(self.layout().alloca_address_space),
        };
        let place = |any| match world.has_narrow_pointers {
            true => aligned_down(t, world.address_in(&ty, any), align),
            false => aligned_down(t, any, align),
        };
        let free = partner.map_or_else(|| place(fresh()), |partner| partner.address);
        // A callee may act on an address that it is given, so the two sides must give it the same one.
        let is_given = home == Home::Callee
            || partner.is_some() && (usage.escapes() || world.settings.shadows);
        let choice = (self.side == Side::Source && !is_given).then(|| (fresh(), free));
        let address = choice.map_or(free, |(variable, _)| place(variable));
        if usage.escapes() {
            self.note(Caveat::LocalPairing, Term::TRUE);
        }
        let position = self.memory.locals.len();
        self.memory.locals.push(Local {
            block,
            site: self.site,
            cuts: self.state.cuts,
            parameter: if let Maker::Parameter(position) = maker { Some(position) } else { None },
            exists: t.and(self.here(), succeeds),
            address,
            size,
            align,
            on_heap,
            is_contained: !usage.escapes(),
            number,
            is_inspected: usage.compared || usage.leaked.is_some(),
            has_markers: usage.has_markers && !on_heap,
            family: None,
            births: Vec::new(),
            choice,
        });
        let memory = &mut self.state.memory;
        memory.alive.resize(position, Term::FALSE);
        memory.alive.push(if usage.has_lifetime { Term::FALSE } else { succeeds });
        memory.escaped.resize(position + 1, Term::FALSE);
        memory.writable.resize(position + 1, Term::FALSE);
        if !usage.has_lifetime {
            self.note_birth(position);
        }
        Ok(Lane::pointer(
            address,
            Term::FALSE,
            Origin { block, offset: world.blocks.offset(0), based_on: t.zero(BASED_ON_BITS) },
        ))
    }

    pub(super) fn note_birth(&mut self, position: usize) {
        let birth = (self.here(), self.state.memory.alive.clone());
        self.memory.locals[position].births.push(birth);
    }

    /// The maker that the current instruction is.
    pub fn maker(&self) -> Maker {
        match self.site {
            Site::Instruction { id, .. } => Maker::Instruction(id),
            Site::Entry => unreachable!("only instructions allocate through their site"),
        }
    }
}
