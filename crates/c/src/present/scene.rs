//! The memory of a counterexample as objects with C's names and types.

use lockstep_explain::{Argument, Counterexample, MemoryBlock};
use lockstep_interp::witness::{self, BlockName, Byte, Lane, Provenance};
use lockstep_interp::{Detail, LoadMade, Options, Replay, Witness, label, replay};
use lockstep_ir::{Constant, FloatKind, Type};
use num_bigint::BigUint;

use super::notation::{c_name, parse_value, quote, retyped, show_value, unescape};
use super::{Presenter, listed};
use crate::rewrite::Role;
use crate::types::{self, CType, Leaf, Shape};

/// The name of the memory that a large result goes to.
const RESULT: &str = "result";
const MOST_CELLS: usize = 32;
const MOST_OBJECTS: usize = 32;

pub(super) struct Scene<'s> {
    presenter: &'s Presenter<'s>,
    pub witness: &'s Witness,
    pub raw: &'s Counterexample,
    pub objects: Vec<Object<'s>>,
    cells: Vec<Cell<'s>>,
    loads: Vec<LoadMade>,
}

/// A block, as the first name that leads to it sees it.
pub(super) struct Object<'s> {
    pub block: BlockName,
    name: String,
    /// The name is of a pointer to the object at `start`, and not of the object.
    is_pointer: bool,
    pub start: u64,
    pub ty: CType<'s>,
}

/// A scalar or a string that the runs use.
struct Cell<'s> {
    block: BlockName,
    offset: u64,
    name: String,
    /// `None` for a string.
    leaf: Option<Leaf<'s>>,
}

impl<'s> Object<'s> {
    /// The expression for the scalar that has the byte at this offset, the scalar, and its own offset.
    fn place(&self, offset: u64) -> Option<(String, Leaf<'s>, u64)> {
        let (size, distance) =
            ((self.ty.bits() / 8) as i64, offset.wrapping_sub(self.start) as i64);
        let index = if self.is_pointer { distance.checked_div_euclid(size)? } else { 0 };
        let within = u64::try_from(distance.checked_sub(index.checked_mul(size)?)?).ok()?;
        let leaf = self.ty.leaf_at(within)?;
        let name = match (self.is_pointer, leaf.path.strip_prefix('.')) {
            (false, _) => format!("{}{}", self.name, leaf.path),
            (true, Some(member)) if index == 0 => format!("{}->{member}", self.name),
            (true, _) => format!("{}[{index}]{}", self.name, leaf.path),
        };
        let first = offset.wrapping_sub(within).wrapping_add(leaf.offset / 8);
        Some((name, leaf, first))
    }

    /// The expression for an integer of this many bits, whatever the object's type.
    fn cast_name(&self, offset: u64, width: u64) -> String {
        let (address, ty) = (if self.is_pointer { "" } else { "&" }, integer_name(width));
        match (offset.wrapping_sub(self.start) as i64, width as i64 / 8) {
            (0, _) if self.name == "errno" => self.name.clone(),
            (distance, size) if distance % size == 0 => {
                format!("(({ty} *){address}{})[{}]", self.name, distance / size)
            }
            (distance, _) => format!("*({ty} *)((char *){address}{} + {distance})", self.name),
        }
    }

    fn lvalue(&self, offset: u64) -> String {
        self.place(offset)
            .filter(|it| it.2 == offset)
            .map_or_else(|| self.cast_name(offset, 8), |it| it.0)
    }

    fn pointer(&self, offset: u64) -> String {
        match (offset == self.start, self.is_pointer) {
            (true, true) => self.name.clone(),
            (true, false) => format!("&{}", self.name),
            _ => format!("&{}", self.lvalue(offset)),
        }
    }
}

impl<'s> Scene<'s> {
    pub fn new(
        presenter: &'s Presenter<'s>,
        witness: &'s Witness,
        raw: &'s Counterexample,
    ) -> Self {
        let options = Options { run_callees: true, detail: Detail::Requests, ..Options::default() };
        let Replay { source, target, .. } = replay(&presenter.pair(), witness, &options);
        let loads = [source.loads, target.loads].concat();
        let mut scene =
            Self { presenter, witness, raw, objects: Vec::new(), cells: Vec::new(), loads };
        for module in &presenter.lowered.modules {
            for global in module.globals.iter().filter(|it| !it.name.starts_with('.')) {
                let variable = types::global(module, &global.name);
                let name = variable
                    .and_then(|it| it.name())
                    .map_or(c_name(&global.name).to_owned(), Into::into);
                let ty = variable.map(|it| it.ty()).unwrap_or_default();
                scene.add(Object {
                    block: BlockName::Global(global.name.to_string()),
                    name,
                    is_pointer: false,
                    start: 0,
                    ty,
                });
            }
        }
        let mut inputs: Vec<_> = presenter.lowered.inputs.iter().zip(&witness.arguments).collect();
        inputs.sort_by_key(|(input, _)| input.role == Role::Result);
        for (input, argument) in inputs {
            let (ty, is_pointer) = match (input.role, presenter.c_type(input.c_type)) {
                (Role::Copied | Role::Result, whole) => (whole, false),
                (_, ty) => {
                    (if let Shape::Pointer(to) = ty.shape() { to } else { CType::default() }, true)
                }
            };
            if let Some((block, start)) =
                scene.target_of(argument).filter(|_| input.role != Role::Hidden)
            {
                let name =
                    if input.role == Role::Result { RESULT.into() } else { input.name.clone() };
                scene.add(Object { block, name, is_pointer, start, ty });
            }
        }
        let mut next = 0;
        while next < scene.objects.len() {
            scene.add_cells(next);
            next += 1;
        }
        scene.cells.truncate(MOST_CELLS);
        scene
    }

    fn add(&mut self, object: Object<'s>) {
        if self.objects.iter().all(|known| known.block != object.block) {
            self.objects.push(object);
        }
    }

    /// The block and offset that an argument points to.
    pub fn target_of(&self, argument: &witness::Argument) -> Option<(BlockName, u64)> {
        let witness::Argument::Lanes(lanes) = argument else { return None };
        let [Lane::Pointer { address, provenance }] = &lanes[..] else { return None };
        self.resolve(*address, provenance)
    }

    pub fn resolve(&self, address: u64, provenance: &Provenance) -> Option<(BlockName, u64)> {
        let mut blocks = self.witness.blocks.iter();
        let found = blocks.find(|(name, block)| match provenance {
            Provenance::Block(own) if *own != BlockName::Null => own == *name && address != 0,
            _ => address.wrapping_sub(block.address) <= block.size && address != 0,
        })?;
        Some((found.0.clone(), address.wrapping_sub(found.1.address)))
    }

    fn table(&self, block: &BlockName) -> Option<&'s MemoryBlock> {
        self.raw.memory.iter().find(|table| table.name == label(block))
    }

    /// The offsets that either run has used.
    pub fn used(&self, block: &BlockName) -> Vec<u64> {
        self.table(block)
            .into_iter()
            .flat_map(|it| &it.bytes)
            .filter_map(|it| it.offset.parse().ok())
            .collect()
    }

    pub fn byte(&self, block: &BlockName, offset: u64) -> (u8, Provenance) {
        let bytes = self.witness.blocks.get(block).map(|it| &it.bytes);
        match bytes.map(|it| it.at.get(&offset).unwrap_or(&it.default)) {
            Some(Byte::Bits(bits, provenance)) => (*bits, provenance.clone()),
            _ => (0, Provenance::Wildcard),
        }
    }

    pub fn bits(&self, block: &BlockName, offset: u64, size: u64) -> BigUint {
        BigUint::from_bytes_le(
            &(0..size).map(|at| self.byte(block, offset.wrapping_add(at)).0).collect::<Vec<_>>(),
        )
    }

    pub fn pointer_at(&self, block: &BlockName, offset: u64) -> Option<(BlockName, u64)> {
        self.resolve(u64::try_from(self.bits(block, offset, 8)).ok()?, &self.byte(block, offset).1)
    }

    fn string_at(&self, block: &BlockName, offset: u64) -> Vec<u8> {
        let size = self.witness.blocks.get(block).map_or(0, |it| it.size);
        (offset..size)
            .take(1 << 12)
            .map(|at| self.byte(block, at).0)
            .take_while(|&byte| byte != 0)
            .collect()
    }

    /// Whether the counterexample chooses what the block holds at first.
    pub fn is_input(&self, block: &BlockName) -> bool {
        let lowered = self.presenter.lowered;
        match block {
            BlockName::Global(name) => {
                let is_constant = lowered
                    .modules
                    .iter()
                    .any(|it| it.find_global(name).is_some_and(|id| it.global(id).constant));
                let is_static =
                    self.object(block).is_some_and(|it| lowered.statics.contains(&it.name));
                !(is_constant || (is_static && lowered.starts_afresh))
            }
            _ => self.object(block).is_none_or(|it| it.is_pointer || it.name != RESULT),
        }
    }

    fn add_cells(&mut self, index: usize) {
        let object = &self.objects[index];
        let (block, mut used) = (object.block.clone(), self.used(&object.block));
        if !self.is_input(&block) {
            return;
        }
        let end = object.start.wrapping_add(self.string_at(&block, object.start).len() as u64);
        if object.is_pointer
            && object.ty.is_plain_char()
            && end > object.start
            && used.contains(&end)
        {
            used.retain(|at| !(object.start..=end).contains(at));
            self.cells.push(Cell {
                block: block.clone(),
                offset: object.start,
                name: format!("*{}", object.name),
                leaf: None,
            });
        }
        let mut found = Vec::new();
        for at in used {
            // Without a type, an integer is as wide as it is read.
            let covers = |load: &&LoadMade| {
                load.block == block
                    && matches!(load.ty, Type::Int(width @ (16 | 32 | 64)) if at.wrapping_sub(load.offset) < u64::from(width / 8))
            };
            let byte = || match self.loads.iter().find(covers) {
                Some(load) => {
                    let leaf =
                        Leaf { width: load.ty.int_width().unwrap_or(8).into(), ..Leaf::byte(0) };
                    (object.cast_name(load.offset, leaf.width), leaf, load.offset)
                }
                None => (object.cast_name(at, 8), Leaf::byte(0), at),
            };
            let (name, leaf, offset) = object.place(at).unwrap_or_else(byte);
            if self.cells.last().is_some_and(|last| last.name == name) {
                continue;
            }
            if let (Shape::Pointer(ty), Some((block, start))) =
                (leaf.ty.shape(), self.pointer_at(&block, offset))
            {
                found.push(Object { block, name: name.clone(), is_pointer: true, start, ty });
            }
            self.cells.push(Cell { block: block.clone(), offset, name, leaf: Some(leaf) });
        }
        let outside = self.objects.iter().filter(|it| it.is_pointer).count();
        found
            .into_iter()
            .take(MOST_OBJECTS.saturating_sub(outside))
            .for_each(|object| self.add(object));
    }

    fn object(&self, block: &BlockName) -> Option<&Object<'s>> {
        self.objects.iter().find(|object| object.block == *block)
    }

    fn pointer_text(&self, to: Option<(BlockName, u64)>, address: &BigUint) -> String {
        match to {
            Some((block, offset)) => {
                self.rename(&lockstep_interp::show_place(&label(&block), offset))
            }
            None if *address == BigUint::ZERO => "NULL".into(),
            None => format!("{address:#x}"),
        }
    }

    fn value(&self, cell: &Cell) -> String {
        let Some(leaf) = &cell.leaf else {
            return quote(&self.string_at(&cell.block, cell.offset));
        };
        let bits = self.bits(&cell.block, cell.offset, leaf.width / 8);
        match leaf.ir_type() {
            Type::PTR => self.pointer_text(self.pointer_at(&cell.block, cell.offset), &bits),
            ty => show_value(&bits, leaf.ty, &ty),
        }
    }

    fn is_loaded(&self, cell: &Cell) -> bool {
        self.loads.iter().any(|load| load.block == cell.block && load.offset == cell.offset)
    }

    /// The cells that the user may change.
    fn open_cells(&self) -> impl Iterator<Item = &Cell<'s>> {
        self.cells
            .iter()
            .filter(|cell| cell.leaf.as_ref().is_none_or(|leaf| leaf.ir_type() != Type::PTR))
    }

    /// Those cells, with the values that they have in another run.
    pub fn cells_in(&self, other: &Scene) -> Vec<Argument> {
        let argument = |cell: &Cell| Argument {
            name: cell.name.clone(),
            ty: cell.leaf.as_ref().map_or("char[]".into(), |leaf| {
                if leaf.ty.node.is_some() {
                    leaf.ty.name()
                } else {
                    integer_name(leaf.width).into()
                }
            }),
            value: other.value(cell),
            ..Argument::default()
        };
        self.open_cells().map(argument).collect()
    }

    pub fn change_cell(
        &self,
        index: usize,
        text: &str,
        witness: &mut Witness,
    ) -> Result<(), String> {
        let Some(cell) = self.open_cells().nth(index) else { return Ok(()) };
        let bytes = match &cell.leaf {
            Some(leaf) => {
                let mut bytes = parse_value(text, &leaf.ir_type())?.to_bytes_le();
                bytes.resize(leaf.width as usize / 8, 0);
                bytes
            }
            None => {
                let quoted =
                    text.trim().strip_prefix('"').and_then(|it| unescape(it.strip_suffix('"')?));
                [quoted.ok_or("write a string in double quotes")?, vec![0]].concat()
            }
        };
        let block = witness.blocks.entry(cell.block.clone()).or_default();
        block.size = block.size.max(cell.offset.saturating_add(bytes.len() as u64));
        block.bytes.at.extend(
            (cell.offset..)
                .zip(bytes.into_iter().map(|byte| Byte::Bits(byte, Provenance::Wildcard))),
        );
        Ok(())
    }

    /// The whole input in a phrase: "when n = 3 and p[0] = 7".
    pub fn input(&self) -> String {
        let lowered = self.presenter.lowered;
        let idle = lowered.visits.iter().filter(|it| {
            it.repeats.is_some_and(|at| {
                !self.raw.arguments[at].value.parse::<i32>().is_ok_and(|count| count > 0)
            })
        });
        let unused: Vec<usize> = idle
            .flat_map(|it| {
                it.arguments[0].iter().flat_map(|it| it.inputs.clone()).chain(it.repeats)
            })
            .collect();
        let parameters =
            self.presenter.shown_inputs().filter(|at| !unused.contains(at)).map(|at| {
                let (input, text) = (&lowered.inputs[at], &self.raw.arguments[at].value);
                let to = self.target_of(&self.witness.arguments[at]);
                let value = if to.is_some() {
                    self.pointer_text(to, &BigUint::ZERO)
                } else if input.ty == Type::PTR {
                    self.rename(text)
                } else {
                    retyped(text, self.presenter.c_type(input.c_type), &input.ty)
                };
                (input.name.clone(), value)
            });
        // One that is only written is of no interest.
        let cells = self.cells.iter().filter(|cell| {
            cell.leaf.is_none()
                || self.is_loaded(cell)
                || !["0", "0.0", "NULL"].contains(&&*self.value(cell))
        });
        let cells = cells.map(|cell| {
            (cell.name[usize::from(cell.leaf.is_none())..].to_owned(), self.value(cell))
        });
        listed(
            parameters
                .chain(cells)
                .filter(|(name, value)| name != value)
                .map(|(name, value)| format!("{name} = {value}"))
                .collect(),
        )
    }

    /// The first scalar that the runs leave different, if each leaves it known, and the two values.
    fn differing_scalar(&self) -> Option<(String, Leaf<'s>, [BigUint; 2])> {
        let (object, table, row) = self.objects.iter().find_map(|object| {
            let table = self.table(&object.block)?;
            Some((object, table, table.bytes.iter().find(|row| row.differs)?))
        })?;
        let (name, leaf, first) = object.place(row.offset.parse().ok()?)?;
        let bits = |side: usize| {
            let byte = |at: u64| match table.bytes.iter().find(|row| row.offset == at.to_string()) {
                Some(row) => u8::from_str_radix([&row.source, &row.target][side], 16).ok(),
                None => Some(self.byte(&object.block, at).0),
            };
            (first..first + leaf.width / 8)
                .map(byte)
                .collect::<Option<Vec<u8>>>()
                .map(|it| BigUint::from_bytes_le(&it))
        };
        let values = [bits(0)?, bits(1)?];
        Some((name, leaf, values))
    }

    pub fn first_difference(&self) -> Option<(String, [String; 2])> {
        let (name, leaf, values) = self.differing_scalar()?;
        let show = |bits: BigUint| match leaf.ir_type() {
            Type::PTR => self.pointer_text(
                u64::try_from(&bits).ok().and_then(|it| self.resolve(it, &Provenance::Wildcard)),
                &bits,
            ),
            ty => show_value(&bits, leaf.ty, &ty),
        };
        let values =
            values.map(show).map(|text| if text == name { "its old value".into() } else { text });
        Some((name, values)).filter(|(_, [a, b])| a != b)
    }

    /// Whether the runs leave different NaNs.
    pub fn differs_in_nan(&self) -> bool {
        self.differing_scalar().is_some_and(|(_, leaf, values)| {
            values.iter().filter_map(|bits| u64::try_from(bits).ok()).all(|bits| {
                match leaf.ir_type() {
                    Type::Float(FloatKind::Float) => f32::from_bits(bits as u32).is_nan(),
                    Type::Float(FloatKind::Double) => f64::from_bits(bits).is_nan(),
                    _ => false,
                }
            })
        })
    }

    /// For the table of memory.
    pub fn block_name(&self, raw: &str) -> String {
        match self.objects.iter().find(|object| label(&object.block) == raw) {
            Some(object) if object.is_pointer => format!("{raw} (behind {})", object.name),
            Some(object) => object.name.clone(),
            None => self.rename(raw),
        }
    }

    fn literal(&self, name: &str) -> Option<String> {
        let modules = self.presenter.lowered.modules.iter().filter(|_| name.starts_with('.'));
        modules.into_iter().find_map(|module| {
            match module.global(module.find_global(name)?).initializer.as_ref()?.as_constant()? {
                Constant::Bytes(text) => Some(quote(text.strip_suffix(&[0])?)),
                _ => Some("\"\"".into()),
            }
        })
    }

    /// The interpreter's words, with each place in memory as an expression of C. After "at" and "to" that is the object,
    /// and elsewhere its address.
    pub fn rename(&self, text: &str) -> String {
        let is_part = |c: char| c.is_alphanumeric() || "_.#$%@+-\"".contains(c);
        let (mut rest, mut renamed) = (text, String::new());
        while let Some(first) = rest.chars().next() {
            let (word, after) = rest
                .split_at(rest.find(|c| !is_part(c)).unwrap_or(rest.len()).max(first.len_utf8()));
            let split = word.rfind(['+', '-']).filter(|&at| at > 0 && !word[..at].ends_with('.'));
            let offset = split.and_then(|at| word[at..].parse::<i64>().ok());
            let (stem, suffix) =
                word.split_at(split.filter(|_| offset.is_some()).unwrap_or(word.len()));
            let offset = offset.unwrap_or(0) as u64;
            let found = self
                .witness
                .blocks
                .keys()
                .chain(self.objects.iter().map(|it| &it.block))
                .find(|block| label(block) == stem);
            let text = match found.and_then(|block| self.object(block)) {
                Some(object) if renamed.ends_with(" at ") || renamed.ends_with(" to ") => {
                    object.lvalue(offset)
                }
                Some(object) if !object.is_pointer && after.starts_with(" has ") => {
                    object.name.clone()
                }
                Some(object) => object.pointer(offset),
                None if stem == "null" => format!("NULL{suffix}"),
                None if stem == "sdiv" || stem == "udiv" => "division".into(),
                None if stem == "srem" || stem == "urem" => "remainder".into(),
                None if stem.starts_with(['%', '@']) => {
                    self.literal(&stem[1..]).unwrap_or_else(|| c_name(stem).into()) + suffix
                }
                None => word.into(),
            };
            renamed += &text;
            rest = after;
        }
        renamed
    }
}

fn integer_name(width: u64) -> &'static str {
    match width {
        8 => "char",
        16 => "short",
        32 => "int",
        _ => "long",
    }
}
