//! One arbitrary iteration of a loop, which starts from fresh variables for all that the loop may change.

use lockstep_ir::{self as ir, InstructionId, Loop, LoopId, Opcode, Operand, Type};
use lockstep_term::{Sort, Term};

use super::Shape;
use super::loop_facts::{
    defined_in, instructions, is_fixed, is_writing_call, partner, stays_in_its_block,
    writes_anywhere,
};
use super::state::Edge;
use crate::call::effects::{KEY_BITS, KeyKind};
use crate::choice::Position;
use crate::executor::Executor;
use crate::memory::history::{Region, Write};
use crate::memory::{Freed, Reach, Snapshot, blocks, flag};
use crate::settings::{Loops, Result, Side};
use crate::value::{BASED_ON_BITS, Lane, Origin, Value};
use crate::world::{Input, accessed_type};

/// Each loop numbers its events from its own multiple of this.
const EVENTS_PER_LOOP: u32 = 1 << 12;
const MAX_LOOPS: usize = 256;

pub(crate) struct LoopSummary {
    /// The same for the loops of the two sides that should run in step.
    pub rank: u32,
    pub line: u32,
    pub must_progress: bool,
    pub entry: Point,
    /// The start of the arbitrary iteration.
    pub head: Snapshot,
    /// Its end, where it goes round again.
    pub back: Point,
    pub undefined_before: Term,
    /// What holds at the start of every iteration, with no need of a proof.
    pub given: Term,
    /// The summary does not cover all that the loop does.
    pub is_incomplete: Term,
    pub cells: Vec<Cell>,
    /// Whether it forgets all memory, under the key that the two sides share.
    pub forgets_all: bool,
    /// The fixed places that it forgets under the shared key, and those that it forgets under one of its own.
    pub shared: Vec<Region>,
    pub private: Vec<Region>,
    /// The fixed places that it loads from or stores to, each with the name of a pointer to it.
    pub places: Vec<(Region, Type, String)>,
    /// The values from outside that it compares with, and their names.
    pub limits: Vec<(Lane, String)>,
    /// Where its accesses start among those of the run.
    pub first_access: usize,
}

#[derive(Clone)]
pub(crate) struct Point {
    pub taken: Term,
    pub memory: Snapshot,
    pub events: Term,
}

/// A phi of a loop's header.
pub(crate) struct Cell {
    pub id: InstructionId,
    pub name: String,
    pub ty: Type,
    pub initial: Vec<Lane>,
    pub current: Input,
    pub next: Vec<Lane>,
    /// Its first or its next value depends on undef.
    pub meets_undef: bool,
    /// Its pointers stay in the blocks that they start in, so only their offsets are variables.
    pub keeps_block: bool,
}

impl<'a> Executor<'_, 'a> {
    /// Forgets what the loop may change. Gives the summary's position, and the way into the arbitrary iteration.
    pub(super) fn begin_summary(
        &mut self,
        shape: &Shape,
        id: LoopId,
        entry: Edge,
    ) -> Result<(usize, Edge)> {
        let (t, function, body) = (self.t, self.frame.function, shape.forest.get(id));
        (self.state, self.line) = (entry.state, function.block(body.header).line);
        let other = self.world.program(self.side.other());
        let other_shape = Shape::new(other.function());
        let partner = partner(function, shape, id, other.function(), &other_shape);
        let Some(partner) =
            partner.filter(|_| self.frame.depth == 0 && shape.forest.loops.len() <= MAX_LOOPS)
        else {
            return Err(self.unsupported("a loop that has no counterpart"));
        };
        let rank = if self.side == Side::Source { id.0 } else { partner.0 };
        let own = self.world.program(self.side);
        let forgets_all =
            writes_anywhere(own, body) || writes_anywhere(other, other_shape.forest.get(partner));
        let mut summary = LoopSummary {
            rank,
            line: self.line,
            must_progress: body.mustprogress || function.attributes.function.willreturn,
            entry: self.point(),
            head: self.state.memory.clone(),
            back: Point { taken: Term::FALSE, ..self.point() },
            undefined_before: t.or_all(self.undefined.iter().copied()),
            given: Term::TRUE,
            is_incomplete: Term::FALSE,
            cells: Vec::new(),
            forgets_all,
            shared: Vec::new(),
            private: Vec::new(),
            places: Vec::new(),
            limits: Vec::new(),
            first_access: self.run.accesses.len(),
        };
        self.find_fixed_operands(&mut summary, body)?;
        self.forget_memory(&mut summary, body);
        let first_event = (rank + 1) * EVENTS_PER_LOOP;
        (self.state.events, self.state.event_range) =
            (t.bv(KEY_BITS, first_event.into()), (first_event, first_event));
        let mut values = Vec::new();
        for (&phi, initial) in function.block(body.header).instructions.iter().zip(&entry.values) {
            let cell = self.begin_cell(phi, initial, body)?;
            values.push(self.input_value(&cell.current, self.input_count));
            self.input_count += 1;
            summary.cells.push(cell);
        }
        self.run.loops.push(summary);
        Ok((self.run.loops.len() - 1, Edge { state: self.state.clone(), values }))
    }

    /// A local name, marked with its side.
    fn subscripted(&self, name: &str) -> String {
        let mark = if self.side == Side::Source { "₁" } else { "₂" };
        format!("{name}{}", if name.starts_with('%') { mark } else { "" })
    }

    fn point(&self) -> Point {
        Point { taken: self.here(), memory: self.state.memory.clone(), events: self.state.events }
    }

    fn begin_cell(&mut self, id: InstructionId, initial: &Value, body: &Loop) -> Result<Cell> {
        let (t, phi) = (self.t, self.begin(id)?);
        let may_be_undef = matches!(&self.world.settings.loops, Loops::Summarised { undef_phis } if undef_phis.contains(&(self.side, id)));
        let initial = self.look(initial, Position::Operand(0), false)?;
        let keeps_block = stays_in_its_block(self.frame.function, id, body);
        let mut current = self.world.input(&phi.name, &phi.ty, true, may_be_undef);
        for (lane, first) in current.lanes.iter_mut().zip(&initial.lanes) {
            let Some(mut origin) = lane.origin else { continue };
            origin = if keeps_block {
                Origin { offset: origin.offset, ..first.place() }
            } else {
                // A block that is surely not local makes for a smaller formula.
                let block = if self.run.memory.locals.is_empty() {
                    origin.block
                } else {
                    t.var("block", Sort::BitVec(blocks::BLOCK_BITS))
                };
                Origin { block, based_on: t.var("based_on", Sort::BitVec(BASED_ON_BITS)), ..origin }
            };
            *lane = Lane::pointer(
                t.add(self.view().base(origin.block), origin.offset),
                lane.poison,
                origin,
            );
        }
        Ok(Cell {
            id,
            name: self.subscripted(&phi.name),
            keeps_block,
            ty: phi.ty.clone(),
            meets_undef: !initial.undefs.is_empty(),
            next: initial.lanes.clone(),
            initial: initial.lanes,
            current,
        })
    }

    fn find_fixed_operands(&mut self, summary: &mut LoopSummary, body: &Loop) -> Result<()> {
        let function = self.frame.function;
        for instruction in instructions(function, body) {
            match (&instruction.opcode, accessed_type(instruction)) {
                (Opcode::Load(_) | Opcode::Store(_), Some(ty)) => {
                    let pointer = &instruction.operands[instruction.operands.len() - 1];
                    let name = self.subscripted(&self.module.display_value(function, pointer));
                    let Some(pointer) = self.fixed_value(pointer, body)? else { continue };
                    self.require_type(ty)?;
                    let (place, size) = (
                        self.view().resolve(&self.state.memory, pointer.lanes[0]),
                        self.pieces(ty)?.1,
                    );
                    let region = Region {
                        block: place.block,
                        offset: place.offset,
                        size: self.world.blocks.offset(size as u64),
                        align: 1,
                    };
                    if matches!(instruction.opcode, Opcode::Store(_))
                        && !summary.shared.contains(&region)
                    {
                        summary.shared.push(region);
                    }
                    if !summary.places.iter().any(|place| (place.0, &place.1) == (region, ty)) {
                        summary.places.push((region, ty.clone(), name));
                    }
                }
                (Opcode::ICmp(_), _) => {
                    for operand in instruction.operands() {
                        let name = self.subscripted(&self.module.display_value(function, operand));
                        let lanes = self
                            .fixed_value(operand, body)?
                            .into_iter()
                            .flat_map(|value| value.lanes);
                        summary.limits.extend(lanes.map(|lane| (lane, name.clone())));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The value of an operand that is the same in every iteration, when no input is undef.
    fn fixed_value(&mut self, operand: &Operand, body: &Loop) -> Result<Option<Value>> {
        let function = self.frame.function;
        if !is_fixed(function, operand, body, 0) {
            return Ok(None);
        }
        if let Some(inner) = defined_in(function, operand, body) {
            let values = inner
                .operands()
                .iter()
                .filter_map(|operand| self.fixed_value(operand, body).transpose())
                .collect::<Result<Vec<_>>>()?;
            return self
                .compute(&inner.opcode, &inner.ty, inner.flags, inner.operands(), &values)
                .map(Some);
        }
        let value = self.definition(operand)?;
        let defined: Vec<_> = self
            .run
            .choices
            .inputs_of(&value)
            .map(|(_, is_undef)| (is_undef, Term::FALSE))
            .collect();
        Ok(Some(Value::plain(
            value
                .lanes
                .iter()
                .map(|lane| lane.map(|term| self.t.substitute(term, &defined)))
                .collect(),
        )))
    }

    fn forget_memory(&mut self, summary: &mut LoopSummary, body: &Loop) {
        let effects = &self.world.effects;
        let [shared_key, private_key] =
            [0, 1].map(|private| effects.numbered_key(KeyKind::Loop, summary.rank * 2 + private));
        if let Some(other) = self.other {
            let theirs = other
                .loops
                .iter()
                .find(|other| other.rank == summary.rank)
                .map_or(&[][..], |other| &other.shared);
            let own = std::mem::take(&mut summary.shared);
            (summary.shared, summary.private) =
                own.iter().partition(|region| theirs.contains(region));
            summary.private.extend(
                theirs.iter().filter(|region| summary.forgets_all && !own.contains(region)),
            );
        }
        if summary.forgets_all {
            self.write(Write::Forget { key: shared_key, region: None }, Term::TRUE);
        }
        for (regions, key) in [(&summary.shared, shared_key), (&summary.private, private_key)] {
            regions.iter().for_each(|&region| {
                self.write(Write::Forget { key, region: Some(region) }, Term::TRUE)
            });
        }
        let (module, function) = (self.module, self.frame.function);
        if instructions(function, body).any(|instruction| {
            is_writing_call(module, instruction)
                && instruction.opcode.call().is_some_and(|call| call.intrinsic.is_none())
        }) {
            let reach =
                Reach { everywhere: Term::TRUE, blocks: Vec::new(), at: self.state.memory.clone() };
            self.record_free(Freed::ByCall { key: shared_key, reach }, Term::TRUE);
        }
        self.escape_what_the_loop_passes_on(body);
        summary.head = self.state.memory.clone();
    }

    /// A pointer that escapes in one iteration has escaped at the start of the next.
    fn escape_what_the_loop_passes_on(&mut self, body: &Loop) {
        let function = self.frame.function;
        for instruction in instructions(function, body) {
            let passed: Vec<&Operand> = match &instruction.opcode {
                Opcode::Store(_) => vec![&instruction.operands[0]],
                Opcode::Cast(ir::CastOp::PtrToInt) => vec![&instruction.operands[0]],
                Opcode::Call(call) if call.intrinsic.is_none() => {
                    let attributes = self.module.call_attributes(instruction).parameters;
                    let captured = instruction
                        .arguments()
                        .iter()
                        .zip(attributes)
                        .filter(|(_, attributes)| attributes.captures != ir::Captures::NONE);
                    captured.map(|(operand, _)| operand).collect()
                }
                _ => continue,
            };
            for operand in passed.into_iter().filter(|operand| operand.ty == Type::PTR) {
                if let Ok(Some(value)) = self.fixed_value(operand, body) {
                    self.escape(value.lanes[0], Term::TRUE);
                }
            }
        }
    }

    pub(super) fn end_summary(&mut self, position: usize, back: Option<Edge>) -> Result<()> {
        let t = self.t;
        let mut gaps = Vec::new();
        if let Some(back) = back {
            self.state = back.state;
            self.stop_if(Term::TRUE);
            self.run.loops[position].back = self.point();
            for (at, next) in back.values.iter().enumerate() {
                self.begin(self.run.loops[position].cells[at].id)?;
                let next = self.look(next, Position::Operand(1), false)?;
                let cell = &mut self.run.loops[position].cells[at];
                (cell.meets_undef, cell.next) =
                    (cell.meets_undef || !next.undefs.is_empty(), next.lanes);
            }
            gaps.push(self.changes_more_than_was_forgotten(&self.run.loops[position]));
        }
        let summary = &self.run.loops[position];
        for cell in &summary.cells {
            for (point, lanes) in [(&summary.entry, &cell.initial), (&summary.back, &cell.next)] {
                let uncovered = cell
                    .current
                    .lanes
                    .iter()
                    .zip(lanes)
                    .map(|(&current, &lane)| self.cannot_hold(current, lane, cell.keeps_block));
                gaps.push(t.and(point.taken, t.or_all(uncovered)));
            }
        }
        self.run.loops[position].is_incomplete = t.or_all(gaps);
        Ok(())
    }

    /// Whether no values of a cell's variables give this lane.
    fn cannot_hold(&self, cell: Lane, lane: Lane, keeps_block: bool) -> Term {
        let (t, Some(own), Some(origin)) = (self.t, cell.origin, lane.origin) else {
            return Term::FALSE;
        };
        let fits = if !keeps_block && t.is_var(own.block) {
            Term::TRUE
        } else if !keeps_block {
            t.not(t.or(
                blocks::is_local(t, origin.block),
                blocks::is(t, origin.block, blocks::WILDCARD),
            ))
        } else {
            t.and(t.eq(own.block, origin.block), t.eq(own.based_on, origin.based_on))
        };
        t.not(t.or(lane.poison, fits))
    }

    /// Whether an iteration that goes round again has changed something that its start did not forget.
    fn changes_more_than_was_forgotten(&self, summary: &LoopSummary) -> Term {
        let (t, head, back) = (self.t, &summary.head, &summary.back.memory);
        let forgotten: Vec<Region> =
            summary.shared.iter().chain(&summary.private).copied().collect();
        let mut changes = Vec::new();
        for (taken, write) in self.run.memory.history.writes(head.contents, back.contents) {
            let is_covered = match write.region() {
                Some(region) => {
                    let within = |outer: &Region| {
                        t.and_all([
                            t.eq(outer.block, region.block),
                            t.eq(outer.offset, region.offset),
                            t.ule(region.size, outer.size),
                        ])
                    };
                    let is_private = self.view().per_block(
                        region.block,
                        |_, local| t.bool(local.is_private),
                        |_| Term::FALSE,
                    );
                    t.or(
                        t.or_all(forgotten.iter().map(within)),
                        t.and(t.bool(summary.forgets_all), t.not(is_private)),
                    )
                }
                None => t.bool(summary.forgets_all),
            };
            changes.push(t.and(taken, t.not(is_covered)));
        }
        let frees = &self.run.memory.frees[head.frees.min(back.frees)..back.frees];
        changes.extend(
            frees.iter().filter(|free| matches!(free.what, Freed::Block(_))).map(|free| free.taken),
        );
        for at in 0..head.alive.len().max(back.alive.len()) {
            changes.extend([
                t.ne(flag(&head.alive, at), flag(&back.alive, at)),
                t.ne(flag(&head.escaped, at), flag(&back.escaped, at)),
            ]);
        }
        let parameters = head.escaped_parameters.iter().zip(&back.escaped_parameters).enumerate();
        changes.extend(
            parameters
                .filter(|&(at, _)| self.parameter_attributes(at).noalias)
                .map(|(_, (&before, &after))| t.ne(before, after)),
        );
        t.and(summary.back.taken, t.or_all(changes))
    }
}
