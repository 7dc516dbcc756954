//! Entering and leaving the function that is checked, and what its own attributes demand there.

use crate::ledger::tag;
use lockstep_ir::{
    self as ir, CaptureSet, Instruction, Type, is_c_library_name, is_harmless_metadata,
};
use lockstep_model::{Amount, Caveat, Claim, Enforcement, Promise};
use lockstep_term::Term;

use super::{Executor, processor};
use crate::blocks::{BASED_ON_UNKNOWN, based_on};
use crate::choice::{Position, Site};
use crate::claims::claims_with;
use crate::memory::history::Write;
use crate::memory::{Local, flag};
use crate::ops::constraints::Constraints;
use crate::run::Exit;
use crate::settings::Result;
use crate::state::Edge;
use crate::value::{BASED_ON_BITS, Lane, Origin, Value};

impl Executor<'_, '_> {
    pub fn enter(&mut self) -> Result<()> {
        let (t, function) = (self.t, self.frame.function);
        self.require_type(&function.ty.result)?;
        self.require_known_attributes(&function.attributes)?;
        self.require_plain_header()?;
        let attributes = &function.attributes;
        let (source, own) = (self.world.source, self.world.program(self.side));
        let named = processor::named(source.function());
        let passes_alike =
            named == processor::named(function) || processor::passes_alike(source, own);
        self.may_break(Claim::whole(Promise::Processor), &[], t.bool(!passes_alike));
        for (slot, claim) in claims_with(attributes, &[Enforcement::Matched]) {
            if claim.promise == Promise::Processor && named.is_empty() {
                self.note(Caveat::NamedProcessor, Term::TRUE);
            } else {
                self.may_break(claim, &[tag(t, slot)], Term::TRUE);
            }
        }
        if is_c_library_name(&function.name)
            && *attributes != self.world.source.function().attributes
        {
            self.note(Caveat::LibraryAttributes, Term::TRUE);
        }
        let stays_convergent = !self.world.source.function().attributes.function.convergent
            || attributes.function.convergent;
        let calls_convergent = || {
            function.instructions.iter().any(|it| {
                it.opcode.call().is_some() && self.module.call_attributes(it).function.convergent
            })
        };
        if !stays_convergent && calls_convergent() {
            return Err(self.unsupported(
                "dropping `convergent` from a function that makes a convergent call",
            ));
        }
        let names_own_label = |it: &lockstep_ir::Operand| {
            it.symbols().contains(&lockstep_ir::Symbol::Function(self.world.source.id))
        };
        let has_labels = function
            .instructions
            .iter()
            .any(|it| matches!(it.opcode, lockstep_ir::Opcode::IndirectBr { .. }));
        if has_labels && self.world.has_narrow_pointers {
            return Err(self.unsupported("labels beside pointers of several widths"));
        }
        if has_labels
            && std::ptr::eq(self.world.source.module, self.world.target.module)
            && self.module.globals.iter().flat_map(|it| &it.initializer).any(names_own_label)
        {
            return Err(self.unsupported("a table of labels that both functions share"));
        }
        let is_mixed = t.bool(self.world.has_narrow_pointers);
        self.note(Caveat::PointerWidths, is_mixed);
        self.initialise_constants();
        for (position, input) in self.world.arguments.iter().enumerate() {
            let (ty, attributes) =
                (&function.parameters[position].ty, &attributes.parameters[position]);
            let mut value = self.input_value(input, position as u32);
            if let (Type::Ptr(_), Some(tag)) = (ty, based_on(position)) {
                value.lanes[0].origin =
                    Some(Origin { based_on: t.bv(BASED_ON_BITS, tag), ..value.lanes[0].place() });
            } else {
                let untracked = t.bv(BASED_ON_BITS, BASED_ON_UNKNOWN);
                value
                    .lanes
                    .iter_mut()
                    .filter_map(|lane| lane.origin.as_mut())
                    .for_each(|origin| origin.based_on = untracked);
            }
            let mut constraints = Constraints::of_attributes(attributes, self.layout());
            // The alignment of a `byval` parameter is that of the copy.
            constraints.align = constraints.align.filter(|_| attributes.byval.is_none());
            let value =
                self.constrain(value, ty, &constraints, Position::Operand(position as u32))?;
            let value = match &attributes.byval {
                Some(ty) => {
                    Value::scalar(self.copy_parameter(position, value.lanes[0], ty, attributes)?)
                }
                None => value,
            };
            if let Type::Ptr(_) = ty {
                self.prepare_pointee(position, value.lanes[0], &constraints)?;
            }
            self.outermost_arguments
                .push(value.lanes.first().copied().unwrap_or(Lane::defined(Term::TRUE)));
            self.frame.arguments.push(value);
        }
        Ok(())
    }

    /// Stops at what runs before the function, or is attached to it.
    fn require_plain_header(&self) -> Result<()> {
        let own = self.frame.function;
        if own.prefix.is_some() || own.prologue.is_some() {
            return Err(self.unsupported("`prefix` or `prologue` data"));
        }
        match own.attachments.iter().find(|attachment| !is_harmless_metadata(&attachment.name)) {
            Some(attachment) => Err(self.unsupported(format!("`!{}` metadata", attachment.name))),
            None => Ok(()),
        }
    }

    /// Applies `writable` and `initializes`.
    fn prepare_pointee(
        &mut self,
        position: usize,
        pointer: Lane,
        constraints: &Constraints,
    ) -> Result<()> {
        let (t, attributes) = (self.t, self.parameter_attributes(position));
        if attributes.writable
            && constraints.dereferenceable.max(constraints.dereferenceable_or_null) > 0
        {
            let is_read_only = self.view().is_read_only(pointer.place().block);
            self.undefined_if(t.and(t.not(t.is_zero(pointer.bits)), is_read_only));
            self.write_back(
                pointer,
                constraints.dereferenceable.max(constraints.dereferenceable_or_null),
            )?;
        }
        if attributes.dead_bytes > 0 {
            let amount = Amount::Number(attributes.dead_bytes);
            self.doubt_source(Promise::DeadOnReturn, Term::TRUE);
            self.may_break(
                Claim { promise: Promise::DeadOnReturn, amount },
                &[tag(t, position)],
                Term::TRUE,
            );
        }
        for region in self.initialised_regions(position, pointer) {
            self.note_about(Caveat::AttributeInPart, Promise::Initializes, Term::TRUE);
            self.write(Write::Unwritten(region), t.not(pointer.poison));
        }
        Ok(())
    }

    /// Runs a `ret`, and gives two looks at its value.
    pub fn return_from_function(&mut self, instruction: &Instruction) -> Result<Vec<Value>> {
        let (t, function) = (self.t, self.frame.function);
        self.undefined_if(t.bool(function.attributes.function.noreturn));
        self.pop_stack(0);
        self.spread_at_exit();
        self.forbid_stored_captures();
        self.poison_dead_memory(|attributes| attributes.dead_on_return);
        let Some(operand) = instruction.operands.first() else { return Ok(Vec::new()) };
        let value = self.definition(operand)?;
        let constraints = Constraints::of_attributes(&function.attributes.result, self.layout());
        let value = self.constrain(value, &operand.ty, &constraints, Position::Operand(0))?;
        let looks = vec![
            self.look(&value, Position::Operand(0), false)?,
            self.look(&value, Position::Operand(0), true)?,
        ];
        for (position, attributes) in function.attributes.parameters.iter().enumerate() {
            let lanes = looks[0].lanes.iter();
            if attributes.captures.result == CaptureSet::NONE {
                let returns_it = lanes.clone().filter_map(|lane| {
                    Some(t.and(t.not(lane.poison), self.is_based_on(lane.origin?, position)))
                });
                let returns_it = t.or_all(returns_it);
                self.undefined_for_a_value_if(returns_it);
            }
            if attributes.returned && operand.value != ir::Value::Argument(position as u32) {
                self.note_about(Caveat::AttributeInPart, Promise::Returned, Term::TRUE);
                let input = &self.world.arguments[position];
                let comparable =
                    lanes.zip(&input.lanes).filter(|(a, b)| t.sort(a.bits) == t.sort(b.bits));
                let differs = comparable.map(|(a, b)| {
                    t.and_all([t.not(a.poison), t.not(b.poison), t.ne(a.bits, b.bits)])
                });
                // The caller may use the argument in place of the result, so that must be no less defined.
                let is_worse = looks[0].lanes.iter().zip(&input.lanes).map(|(a, b)| {
                    let blocks =
                        a.origin.zip(b.origin).map_or(Term::FALSE, |(a, b)| t.ne(a.block, b.block));
                    let is_unlike = t.bool(operand.ty != function.parameters[position].ty);
                    t.and(t.not(a.poison), t.or_all([b.poison, input.is_undef, blocks, is_unlike]))
                });
                let is_worse = t.or_all(is_worse);
                if self.frame.arguments[position].lanes != looks[0].lanes {
                    self.may_break(Claim::whole(Promise::Returned), &[tag(t, position)], is_worse);
                }
                self.undefined_for_a_value_if(t.and(t.not(input.is_undef), t.or_all(differs)));
            }
        }
        for &lane in &looks[0].lanes {
            if let Some(origin) = lane.origin.filter(|_| function.attributes.result.noalias) {
                let (view, now) = (self.view(), &self.state.memory);
                let is_new =
                    |at, local: &Local| t.and(t.bool(local.on_heap), t.not(flag(&now.escaped, at)));
                let is_new = view.per_block(origin.block, is_new, |_| t.is_zero(lane.bits));
                let is_shared = t.not(t.or(lane.poison, is_new));
                self.may_break(Claim::whole(Promise::NoAlias), &[], is_shared);
                for (subject, is_shown) in self.showings(origin.block) {
                    self.may_break(
                        Claim::whole(Promise::NoAlias),
                        &subject,
                        t.and(is_shared, is_shown),
                    );
                }
            }
            self.escape_by_return(lane);
        }
        self.spread_at_exit();
        self.risk_outliving_allocations(Term::TRUE);
        Ok(looks)
    }

    /// Each call that is given a pointer into the block, and each store of one outside the stack, with its condition.
    fn showings(&self, block: Term) -> Vec<([Term; 2], Term)> {
        let (t, mut found) = (self.t, Vec::new());
        let is_it = |other, poison| t.and(crate::blocks::same(t, block, other), t.not(poison));
        for call in self.calls() {
            let pointers = call
                .arguments
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.origin?.block, it.poison)));
            found.extend(pointers.map(|(at, other, poison)| {
                ([call.key, tag(t, at)], t.and(call.taken, is_it(other, poison)))
            }));
        }
        for (taken, write) in self.memory().history.all_writes() {
            if let Write::Bytes(region, bytes) = write {
                let holds_it = t.or_all(bytes.iter().map(|it| is_it(it.provenance, it.poison)));
                let is_seen = t.not(self.view().is_on_stack(region.block));
                found.push(([region.block, region.offset], t.and_all([taken, is_seen, holds_it])));
            }
        }
        found
    }

    /// Gives the way out by a `ret`, and two looks at the result.
    pub fn leave(&mut self, returns: Vec<Edge>) -> (Option<Exit>, [Vec<Lane>; 2]) {
        self.site = Site::Entry;
        let Some(edge) = self.join(returns) else { return (None, Default::default()) };
        self.state = edge.state;
        self.stop_if(Term::TRUE);
        let exit =
            Exit { taken: self.here(), memory: self.state.memory.clone(), exception: Vec::new() };
        let mut looks = edge.values.into_iter().map(|value| value.lanes);
        (Some(exit), [(); 2].map(|()| looks.next().unwrap_or_default()))
    }
}
