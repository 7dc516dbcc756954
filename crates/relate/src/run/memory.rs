//! Loads, stores and the bounds of objects.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::{Breach, Machine, Outcome, Target};
use crate::program::{Access, Fault, GLOBALS, HEAP, Kind, LOCALS, OBJECT_STRIDE, local_address};

/// The bytes that have been written: by address in the heap, and by offset in a local.
#[derive(Clone, Default, PartialEq)]
pub struct Memory {
    pub bytes: Rc<BTreeMap<u64, u8>>,
    /// The other bytes of a local are zero, and not uninitialised.
    pub zeroed: bool,
}

impl Machine<'_> {
    /// The addresses of the object that a pointer points into. All the caller's memory is one object.
    fn object(&self, pointer: u64) -> Range<u64> {
        let start = pointer - pointer % OBJECT_STRIDE;
        let size = match pointer {
            0 => Some(0),
            1..GLOBALS => return 1..GLOBALS - 1,
            GLOBALS..LOCALS => self.programs.global_at(pointer).map(|global| global.size),
            _ => {
                match self.procedure().registers.get(((pointer - LOCALS) / OBJECT_STRIDE) as usize)
                {
                    Some(register) => {
                        if let Kind::Local(local) = register.kind {
                            Some(local.size)
                        } else {
                            None
                        }
                    }
                    None => None,
                }
            }
        };
        start..start + size.unwrap_or_default()
    }

    /// Fails unless `reached` lies in the object of `pointer`, or just past its end.
    pub(super) fn check_within(&self, pointer: u64, reached: i128) -> Result<(), Outcome> {
        let object = self.object(pointer);
        let within = (object.start.into()..=object.end.into()).contains(&reached);
        if within { Ok(()) } else { Err(Outcome::Breach(Breach::OutOfBounds)) }
    }

    fn locate(&self, kind: Kind, access: &Access) -> Result<Range<u64>, Outcome> {
        let (address, size) = (self.get(access.address), u64::from(kind.bits() / 8));
        self.check_within(address, i128::from(address) + i128::from(size))?;
        if address % u64::from(access.align) != 0 || (access.memory == HEAP) != (address < LOCALS) {
            return Err(Outcome::Breach(Breach::OutOfBounds));
        }

        let start =
            if access.memory == HEAP { address } else { address - local_address(access.memory) };
        Ok(start..start + size)
    }

    pub(super) fn load(&mut self, kind: Kind, access: &Access) -> Result<u64, Outcome> {
        let place = self.locate(kind, access)?;
        let global = self.programs.global_at(place.start);
        let bytes: Option<Vec<u8>> = if access.memory != HEAP {
            let (_, memory) = self
                .frame
                .locals
                .iter()
                .find(|(local, _)| *local == access.memory)
                .ok_or(Outcome::Abandoned)?;
            let bytes: Option<_> = place
                .map(|at| memory.bytes.get(&at).copied().or(memory.zeroed.then_some(0)))
                .collect();
            if bytes.is_none()
                && matches!(self.procedure().registers[access.memory].kind, Kind::Local(local) if local.strict)
            {
                return Err(Outcome::Fault(Fault::Uninitialised));
            }
            bytes
        } else if let Some(contents) = global.and_then(|global| global.constant.as_ref()) {
            place.map(|at| contents.get((at % OBJECT_STRIDE) as usize).copied()).collect()
        } else {
            self.input.choose_memory(kind, place.clone());
            let initial = &self.input.memory[self.side];
            place.map(|at| self.run.heap.bytes.get(&at).or(initial.get(&at)).copied()).collect()
        };
        let value = bytes
            .ok_or(Outcome::Abandoned)?
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte));
        let is_wild = kind == Kind::Pointer && value >= LOCALS;
        if is_wild { Err(Outcome::Abandoned) } else { Ok(value) }
    }

    pub(super) fn store(&mut self, kind: Kind, value: u64, access: &Access) -> Result<(), Outcome> {
        let place = self.locate(kind, access)?;
        if self.programs.global_at(place.start).is_some_and(|global| global.constant.is_some()) {
            return Err(Outcome::Breach(Breach::OutOfBounds));
        }
        if self.settings.keep_steps {
            let name = self.procedure().registers[access.memory].name.clone().unwrap_or_default();
            let target = if access.memory == HEAP {
                Target::Address(place.start)
            } else {
                Target::Element(name, place.start)
            };
            self.note(target, kind, value);
        }
        let memory = match self.frame.locals.iter_mut().find(|(local, _)| *local == access.memory) {
            Some((_, memory)) => memory,
            None => {
                self.input.choose_memory(kind, place.clone());
                &mut self.run.heap
            }
        };
        Rc::make_mut(&mut memory.bytes).extend(place.zip(value.to_le_bytes()));
        Ok(())
    }
}
