//! Memory as an array of cells, each at the address of its first byte. An access covers one or more whole cells.

use lockstep_term::{Scalar, Term};

use super::segment::Encoder;
use super::word::Word;
use crate::arena::Domain;
use crate::program::{
    Access, Global, HEAP, Kind, LOCALS, Operand, Reg, local_address, sign_extend,
};

impl Encoder<'_> {
    pub(super) fn reset(&mut self, local: Reg, zeroed: bool) {
        let t = self.t;
        match self.procedure.registers[local].kind {
            _ if zeroed => self.set_term(local, t.const_array(Scalar::Int, t.int(0))),
            Kind::Local(described) if described.strict => {
                self.set_term(local, t.const_array(Scalar::Int, t.int(self.domain(local).high)));
            }
            _ => _ = self.havoc(local),
        }
    }

    /// The index of each cell of an access, lowest first, and the bits in one.
    fn cells(&mut self, kind: Kind, access: &Access) -> (Vec<Word>, u32) {
        let (t, size) = (self.t, kind.bits() / 8);
        let address = self.get(access.address);
        let (start, cell) = match self.procedure.registers[access.memory].kind {
            Kind::Local(local) => {
                let offset = address.sub(t, &Word::constant(t, local_address(access.memory)));
                self.assume(t.between(offset.term, 0, i128::from(local.size) - i128::from(size)));
                (offset, local.cell)
            }
            _ => (address, self.programs.heap_cell.unwrap_or(1)),
        };
        (
            (0..size / cell).map(|index| start.add(t, &Word::constant(t, index * cell))).collect(),
            cell * 8,
        )
    }

    pub(super) fn load(&mut self, to: Reg, access: &Access) {
        let (t, kind) = (self.t, self.procedure.registers[to].kind);
        let (cells, bits) = self.cells(kind, access);
        let mut value: Option<Word> = None;
        for index in cells.iter().rev() {
            let mut held = t.select(self.register(access.memory), index.term);
            match self.procedure.registers[access.memory].kind {
                Kind::Local(local) if local.strict => {
                    self.require(t.ne(held, t.int(self.domain(access.memory).high)))
                }
                _ if access.memory == HEAP => {
                    held = self
                        .programs
                        .globals
                        .iter()
                        .fold(held, |held, global| self.constant_or(global, index, bits, held));
                }
                _ => {}
            }
            let cell = Word::within(t, held, Domain::integer(bits, true));
            value = Some(value.map_or(cell.clone(), |high| {
                high.shift_left(t, bits).add(t, &cell.read(t, bits, false))
            }));
        }
        let Some(mut value) = value else { return };
        if kind == Kind::Pointer {
            value = self.assume_between(value, 0, i128::from(LOCALS) - 1);
        }
        self.set(to, value);
    }

    /// The cell of a constant, if the address is in it.
    fn constant_or(&self, global: &Global, address: &Word, bits: u32, otherwise: Term) -> Term {
        let t = self.t;
        let Some(contents) = global.constant.as_ref().filter(|_| global.read) else {
            return otherwise;
        };
        let (first, last) =
            (i128::from(global.address), i128::from(global.address + global.size) - 1);
        if address.high < first.into() || address.low > last.into() {
            return otherwise;
        }
        let size = bits as usize / 8;
        let cell = |(index, bytes): (usize, &[u8])| {
            let value = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            (first + (index * size) as i128, t.int(sign_extend(value, bits)))
        };
        // Each entry is the least address of a stretch, and its contents. They are joined into a balanced tree.
        let mut stretches: Vec<(i128, Term)> =
            contents.chunks(size).enumerate().map(cell).collect();
        while stretches.len() > 1 {
            let join = |pair: &[(i128, Term)]| match *pair {
                [(start, low), (middle, high)] => {
                    (start, t.ite(t.int_lt(address.term, t.int(middle)), low, high))
                }
                _ => pair[0],
            };
            stretches = stretches.chunks(2).map(join).collect();
        }
        stretches.first().map_or(otherwise, |&(_, inside)| {
            t.ite(t.between(address.term, first, last), inside, otherwise)
        })
    }

    pub(super) fn store(&mut self, value: Operand, access: &Access) {
        let t = self.t;
        let (cells, bits) = self.cells(self.procedure.kind(value), access);
        let (value, mut memory) = (self.get(value), self.register(access.memory));
        for (position, index) in (0..).zip(cells) {
            memory = t.store(
                memory,
                index.term,
                value.shift_right(t, position * bits).read(t, bits, true).term,
            );
        }
        self.set_term(access.memory, memory);
    }
}
