//! Values that depend on undef. Each is kept as its definition, and evaluated again at each use.

use std::rc::Rc;

use lockstep_ir::{Opcode, Type, ValueAttributes};
use lockstep_model::Caveat;

use crate::byte::{Byte, ByteContent};
use crate::journal::choices::{Choices, Cursor, lane_of};
use crate::memory::promises::Promises;
use crate::num::Num;
use crate::op::{Flow, Op};
use crate::ops::integer::may_trap;
use crate::run::{ChoiceMade, Ending};
use crate::show;
use crate::value::{Birth, BlockId, Lane, Pointer, Slot, Taint, Value};
use crate::values::Values;
use crate::witness::{ChoiceKey, ChoiceKind, MEMORY, SECOND_LOOK, Step};

pub(crate) struct Set<'p> {
    definition: Definition<'p>,
    /// Its value when every choice below it is 0. This spares the walk wherever a witness lists none.
    default: Value,
}

pub(crate) enum Definition<'p> {
    /// An undef argument, or a constant whose undef lanes are tainted.
    Undef {
        op: Op<'p>,
        ty: &'p Type,
        lanes: Value,
        attributes: Option<&'p ValueAttributes>,
    },
    Computed {
        op: Op<'p>,
        operands: Vec<Slot>,
    },
    /// `stores` lists the stored sets among the bytes, each once.
    Loaded {
        op: Op<'p>,
        bytes: Vec<Byte>,
        stores: Vec<u32>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct StoredSet<'p> {
    set: u32,
    ty: &'p Type,
    step: Step,
}

/// A set whose evaluation has begun.
struct Visit {
    set: u32,
    cursor: Cursor,
    depth: usize,
    operands: Vec<Value>,
}

/// Beyond this depth, choices that the witness does not list go unrecorded.
const MAX_RECORDED_DEPTH: usize = 32;

impl<'p> Values<'p> {
    /// A set if any lane of `default` depends on undef, and otherwise that value.
    pub fn define(
        &mut self,
        default: Value,
        definition: impl FnOnce() -> Definition<'p>,
    ) -> Flow<Slot> {
        if !Taint::of(&default).has(Taint::UNDEF) {
            return Ok(Slot::Plain(default));
        }
        self.journal.burn(4 * default.len() as u64)?;
        self.sets.push(Rc::new(Set { definition: definition(), default }));
        Ok(Slot::Set(self.sets.len() as u32 - 1))
    }

    pub fn default_of(&self, slot: &Slot) -> Value {
        match slot {
            Slot::Plain(value) => value.clone(),
            Slot::Set(id) => self.sets[*id as usize].default.clone(),
        }
    }

    /// Whether it is undef itself, so that two looks can always differ.
    pub(super) fn is_bare_undef(&self, slot: &Slot) -> bool {
        matches!(slot, Slot::Set(id) if matches!(self.sets[*id as usize].definition, Definition::Undef { .. }))
    }

    /// Runs an instruction whose result depends on its operands alone.
    pub fn pure(&mut self, op: Op<'p>) -> Flow<Slot> {
        let operands = op
            .inputs()
            .iter()
            .map(|operand| self.operand(op, operand))
            .collect::<Flow<Vec<Slot>>>()?;
        if operands.iter().all(|slot| matches!(slot, Slot::Plain(_))) {
            let values = operands
                .into_iter()
                .filter_map(|slot| if let Slot::Plain(value) = slot { Some(value) } else { None });
            return self.operations().compute(op, values.collect()).map(Slot::Plain);
        }
        if may_trap(op.opcode) {
            let own = (0..)
                .zip(&operands)
                .map(|(position, slot)| self.look(op, slot, position))
                .collect::<Flow<_>>()?;
            self.operations().compute(op, own)?;
        }
        self.derive(op, operands)
    }

    pub fn derive(&mut self, op: Op<'p>, operands: Vec<Slot>) -> Flow<Slot> {
        let default =
            self.recompute(op, operands.iter().map(|slot| self.default_of(slot)).collect())?;
        self.define(default, || Definition::Computed { op, operands })
    }

    /// Only an instruction's own use of its operands can make it undefined. For a later use that gives poison.
    fn recompute(&mut self, op: Op<'p>, operands: Vec<Value>) -> Flow<Value> {
        match self.operations().compute(op, operands) {
            Err(ending) if matches!(*ending, Ending::Undefined(_)) => Ok((0..op.ty.lane_count())
                .map(|_| Lane::poison(Birth::default()).tainted(Taint::UNDEF))
                .collect()),
            result => result,
        }
    }

    /// The result of a load of these bytes.
    pub fn loaded(&mut self, op: Op<'p>, bytes: Vec<Byte>) -> Flow<Slot> {
        if op.is_used() {
            self.memory.leak_loaded(op.ty, &bytes);
        }
        if bytes.iter().any(|byte| byte.content == ByteContent::Uninitialised) {
            self.journal.touch_in_source(Caveat::Uninitialised);
        }
        if !bytes.iter().any(|byte| byte.is_undef()) {
            let value = self.memory.decode(op.ty, &bytes);
            return Ok(Slot::Plain(self.memory.restrict_result(op, value)));
        }
        let mut stores: Vec<u32> = bytes.iter().filter_map(|byte| Some(byte.stored?.0)).collect();
        stores.sort_unstable();
        stores.dedup();
        let defaults: Vec<Value> = stores
            .iter()
            .map(|id| self.default_of(&Slot::Set(self.stored_sets[*id as usize].set)))
            .collect();
        let default = self.assemble(op, bytes.clone(), &stores, &defaults);
        self.define(default, || Definition::Loaded { op, bytes, stores })
    }

    /// Decodes loaded bytes, given a value for each stored set among them.
    fn assemble(
        &mut self,
        op: Op<'p>,
        mut bytes: Vec<Byte>,
        stores: &[u32],
        values: &[Value],
    ) -> Value {
        let encoded: Vec<_> = stores
            .iter()
            .zip(values)
            .map(|(id, value)| self.memory.encode(self.stored_sets[*id as usize].ty, value))
            .collect();
        for byte in &mut bytes {
            if let Some((id, position)) = byte.stored
                && let Ok(index) = stores.binary_search(&id)
            {
                *byte = encoded[index][position as usize];
                byte.taint |= Taint::UNDEF;
            }
        }
        let value = self.memory.decode(op.ty, &bytes);
        self.memory.restrict_result(op, value)
    }

    /// This use's value of an operand, and the bytes that put the operand in memory.
    pub fn operand_as_bytes(&mut self, op: Op<'p>, position: usize) -> Flow<(Value, Vec<Byte>)> {
        let operand = &op.operands[position];
        let slot = self.operand(op, operand)?;
        let value = self.look(op, &slot, position as u32)?;
        self.journal.burn(self.setting.size_of(op, &operand.ty)? / 4)?;
        let mut bytes = self.memory.encode(&operand.ty, &value);
        if let Slot::Set(set) = slot {
            let id = self.stored_sets.len() as u32;
            self.stored_sets.push(StoredSet {
                set,
                ty: &operand.ty,
                step: op.step(position as u32),
            });
            for (index, byte) in
                (0..).zip(&mut bytes).filter(|(_, byte)| byte.taint.has(Taint::UNDEF))
            {
                byte.stored = Some((id, index));
            }
        }
        Ok((value, bytes))
    }

    /// The value that one use sees.
    pub fn look(&mut self, user: Op<'p>, slot: &Slot, position: u32) -> Flow<Value> {
        let Slot::Set(set) = *slot else { return Ok(self.default_of(slot)) };
        let mut path = vec![user.step(position)];
        let mut visit = Visit {
            set,
            cursor: self.journal.choices.child(Choices::ROOT, path[0]),
            depth: 1,
            operands: Vec::new(),
        };
        let mut waiting: Vec<Visit> = Vec::new();
        loop {
            self.journal.burn(1)?;
            path.truncate(visit.depth);
            let set = Rc::clone(&self.sets[visit.set as usize]);
            let is_recorded =
                self.journal.choices.spend_visit() && visit.depth < MAX_RECORDED_DEPTH;
            let explore = visit.cursor.is_some() || is_recorded;
            let value = if !explore {
                set.default.clone()
            } else if let Some(child) = self.next_child(&set.definition, &mut visit, &mut path) {
                waiting.push(std::mem::replace(&mut visit, child));
                continue;
            } else {
                self.finish(user, &set.definition, &mut visit, &mut path)?
            };
            let Some(parent) = waiting.pop() else { return Ok(value) };
            visit = parent;
            visit.operands.push(value);
        }
    }

    /// Takes plain operands as they come, and stops at the next one that is a set.
    fn next_child(
        &self,
        definition: &Definition<'p>,
        visit: &mut Visit,
        path: &mut Vec<Step>,
    ) -> Option<Visit> {
        let set = match definition {
            Definition::Undef { .. } => return None,
            Definition::Computed { op, operands } => loop {
                let position = visit.operands.len();
                match operands.get(position)? {
                    Slot::Plain(value) => visit.operands.push(value.clone()),
                    Slot::Set(set) => {
                        path.extend(
                            (!matches!(op.opcode, Opcode::Phi { .. }))
                                .then(|| op.step(position as u32)),
                        );
                        break *set;
                    }
                }
            },
            Definition::Loaded { op, stores, .. } => {
                let stored = self.stored_sets[*stores.get(visit.operands.len())? as usize];
                path.extend([op.step(MEMORY), stored.step]);
                stored.set
            }
        };
        let cursor = path[visit.depth..]
            .iter()
            .fold(visit.cursor, |cursor, step| self.journal.choices.child(cursor, *step));
        Some(Visit { set, cursor, depth: path.len(), operands: Vec::new() })
    }

    fn finish(
        &mut self,
        user: Op<'p>,
        definition: &Definition<'p>,
        visit: &mut Visit,
        path: &mut Vec<Step>,
    ) -> Flow<Value> {
        let (op, value) = match definition {
            Definition::Undef { op, ty, lanes, attributes } => {
                let mut value = lanes.clone();
                for (index, (lane, lane_type)) in value.iter_mut().zip(ty.lane_types()).enumerate()
                {
                    if lane.taint.has(Taint::UNDEF) {
                        let subject = || {
                            format!(
                                "{}{}",
                                lane_of(ty, index),
                                if attributes.is_some() { op.name } else { "undef" }
                            )
                        };
                        let bits = self.pick(
                            user,
                            (ChoiceKind::Undef, index),
                            &lane_type,
                            visit.cursor,
                            path,
                            subject,
                        );
                        *lane = undef_lane(&lane_type, bits);
                    }
                }
                return Ok(attributes.iter().fold(value, |value, each| {
                    self.memory.restrict(*op, Promises::of(each), ty, value)
                }));
            }
            Definition::Computed { op, .. } => {
                (*op, self.recompute(*op, std::mem::take(&mut visit.operands))?)
            }
            Definition::Loaded { op, bytes, stores } => {
                path.push(op.step(MEMORY));
                let cursor = self.journal.choices.child(visit.cursor, op.step(MEMORY));
                let mut bytes = bytes.clone();
                for (index, byte) in bytes
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, byte)| byte.content == ByteContent::Uninitialised)
                {
                    let subject = || format!("uninitialised byte {index} of {}", op.name);
                    let bits = self.pick(
                        user,
                        (ChoiceKind::Uninitialised, index),
                        &Type::Int(8),
                        cursor,
                        path,
                        subject,
                    );
                    *byte = Byte { taint: Taint::UNDEF, ..Byte::plain(bits.low_u64() as u8) };
                }
                (*op, self.assemble(*op, bytes, stores, &visit.operands))
            }
        };
        self.journal.trace_seen(op, &value);
        Ok(value)
    }

    fn pick(
        &mut self,
        user: Op<'p>,
        (kind, index): (ChoiceKind, usize),
        ty: &Type,
        cursor: Cursor,
        path: &[Step],
        subject: impl FnOnce() -> String,
    ) -> Num {
        let value = self
            .journal
            .choices
            .at(cursor, kind, index as u32)
            .map_or(Num::ZERO, |listed| listed.wrap(self.setting.width(ty)));
        self.journal.choices.record(|| {
            let direct = path[path.len() - 1];
            let instruction = user
                .function
                .instructions
                .get(direct.site.instruction.wrapping_sub(user.code.first_site) as usize);
            let name = instruction.map_or("the function", |each| {
                if each.name.is_empty() { each.opcode.keyword() } else { &each.name }
            });
            let position = direct.position & !SECOND_LOOK;
            let place = if position < MEMORY {
                format!(" as operand {} of {name}", position + 1)
            } else {
                String::new()
            };
            let look = if path[0].position & SECOND_LOOK == 0 { "" } else { "a second look by " };
            let reader = if path.len() > 1 || !look.is_empty() {
                format!(", for {look}{} at line {}", user.title(), user.line)
            } else {
                String::new()
            };
            ChoiceMade {
                key: ChoiceKey { kind, index: index as u32, path: path.to_vec() },
                ty: ty.clone(),
                line: instruction.map_or(user.line, |each| each.line),
                subject: format!("{}{place}{reader}", subject()),
                value: show::number(ty, &value),
            }
        });
        value
    }
}

/// A lane that undef or a frozen poison has become. Such a pointer has no provenance.
pub(crate) fn chosen_lane(ty: &Type, bits: Num) -> Lane {
    match ty {
        Type::Ptr(_) => Lane::pointer(Pointer::new(bits.low_u64(), Some(BlockId::NULL))),
        _ => Lane::bits(bits),
    }
}

fn undef_lane(ty: &Type, bits: Num) -> Lane {
    chosen_lane(ty, bits).tainted(Taint::UNDEF)
}

pub(crate) fn undef_lanes(ty: &Type) -> Value {
    ty.lane_types().iter().map(|ty| undef_lane(ty, Num::ZERO)).collect()
}
