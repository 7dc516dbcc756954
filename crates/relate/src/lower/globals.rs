//! Gives globals addresses that both sides agree on: variables by name, and constants by their contents.

use lockstep_ir::{Constant, GlobalId, Module, Opcode, Operand, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::program::{GLOBALS, Global, OBJECT_STRIDE, sign_extend};

const LARGEST_INITIALISER: u64 = 1 << 20;
const MOST_GLOBALS: usize = 4000;
/// How many globals deep initialisers may point.
const DEEPEST_REFERENCE: u32 = 8;

pub(super) struct Globals<'m> {
    modules: [&'m Module; 2],
    list: Vec<Global>,
    placed: [FxHashMap<GlobalId, usize>; 2],
    depth: u32,
}

impl<'m> Globals<'m> {
    pub fn new(modules: [&'m Module; 2]) -> Self {
        Self { modules, list: Vec::new(), placed: Default::default(), depth: 0 }
    }

    pub fn into_list(self) -> Vec<Global> {
        self.list
    }

    fn index(&self, address: u64) -> Option<usize> {
        let index = usize::try_from(address.checked_sub(GLOBALS)? / OBJECT_STRIDE).ok()?;
        (index < self.list.len()).then_some(index)
    }

    pub fn note_read(&mut self, address: u64) {
        if let Some(index) = self.index(address) {
            self.list[index].read = true;
        }
    }

    /// The bits of a scalar constant.
    pub fn scalar(&mut self, side: usize, operand: &Operand) -> Result<u64, String> {
        let too_wide = || format!("a constant of type {}", operand.ty);
        match operand.as_constant() {
            Some(Constant::Int(bits)) => bits.try_into().map_err(|_| too_wide()),
            Some(&Constant::Float(bits)) => bits.try_into().map_err(|_| too_wide()),
            Some(Constant::Null) => Ok(0),
            Some(&Constant::Global(id)) => {
                self.place(side, id).map(|index| self.list[index].address)
            }
            Some(Constant::Function(_)) => Err("a pointer to a function".into()),
            Some(Constant::Expression(expression)) => {
                let Opcode::GetElementPtr { source } = &expression.opcode else {
                    return Err(format!("the constant expression {}", expression.opcode.keyword()));
                };
                let base = self.scalar(side, &expression.operands[0])?;
                let offset = constant_offset(self.modules[side], source, &expression.operands[1..]);
                let address = offset.and_then(|offset| base.checked_add_signed(offset));
                let same_object =
                    |&address: &u64| base != 0 && self.index(address) == self.index(base);
                address
                    .filter(same_object)
                    .ok_or_else(|| "a constant address outside its object".into())
            }
            _ => Err("this kind of constant".into()),
        }
    }

    fn place(&mut self, side: usize, id: GlobalId) -> Result<usize, String> {
        if let Some(&index) = self.placed[side].get(&id) {
            return Ok(index);
        }
        let (module, other) = (self.modules[side], self.modules[1 - side]);
        let global = module.global(id);
        let name = global.name.to_string();
        let size = module.data_layout.alloc_size(&global.ty).unwrap_or_default();
        if size >= OBJECT_STRIDE / 2
            || self.list.len() >= MOST_GLOBALS
            || self.depth > DEEPEST_REFERENCE
        {
            return Err(format!("the global {name} (too large, or pointing to itself)"));
        }
        if global.is_interposable() {
            return Err(format!("the weak global {name}"));
        }
        let namesake = other.find_global(&name);
        let constant = if is_constant(module, id) { self.contents(side, id)? } else { None };
        let known = if constant.is_some() {
            let is_free = |index| !self.placed[side].values().any(|&taken| taken == index);
            let is_alike = |known: &Global| {
                known.name == name || (global.is_mergeable() && known.name.starts_with('.'))
            };
            (0..self.list.len()).find(|&index| {
                self.list[index].constant == constant
                    && is_alike(&self.list[index])
                    && is_free(index)
            })
        } else {
            match namesake.filter(|&namesake| !is_constant(other, namesake)) {
                Some(namesake) if !same_definition(module, id, other, namesake) => {
                    return Err(format!(
                        "the global {name} (with another size or initial value in the other file)"
                    ));
                }
                None if global.linkage.is_local() || namesake.is_some() => {
                    return Err(format!("the global {name} (a variable in only one of the files)"));
                }
                _ => self
                    .list
                    .iter()
                    .position(|known| known.constant.is_none() && known.name == name),
            }
        };
        let index = known.unwrap_or(self.list.len());
        if known.is_none() {
            let address = GLOBALS + index as u64 * OBJECT_STRIDE;
            // `extern int table[];` does not say how long it is.
            let size = if size == 0 { OBJECT_STRIDE / 2 } else { size };
            self.list.push(Global { name, address, size, constant, read: false });
        }
        self.placed[side].insert(id, index);
        Ok(index)
    }

    fn contents(&mut self, side: usize, id: GlobalId) -> Result<Option<Vec<u8>>, String> {
        let global = self.modules[side].global(id);
        let layout = &self.modules[side].data_layout;
        let Some(initialiser) = &global.initializer else { return Ok(None) };
        let size = layout.alloc_size(&global.ty).filter(|&size| size <= LARGEST_INITIALISER);
        let size = size.ok_or_else(|| format!("the large constant {}", global.name))?;
        let mut bytes = vec![0; size as usize];
        let mut pending = vec![(0, initialiser)];
        self.depth += 1;
        while let Some((at, operand)) = pending.pop() {
            match operand.as_constant() {
                Some(Constant::Zero | Constant::Undef) => {}
                Some(Constant::Bytes(text)) => bytes[at..][..text.len()].copy_from_slice(text),
                Some(Constant::Aggregate(members)) => {
                    for (index, member) in members.iter().enumerate() {
                        let offset = layout.member_offset(&operand.ty, index as u64);
                        pending.push((at + offset.ok_or("a vector constant")? as usize, member));
                    }
                }
                _ => {
                    let value = self.scalar(side, operand)?;
                    if operand.ty == Type::PTR {
                        self.note_read(value);
                    }
                    let length = layout.store_size(&operand.ty).unwrap_or_default().min(8) as usize;
                    bytes[at..][..length].copy_from_slice(&value.to_le_bytes()[..length]);
                }
            }
        }
        self.depth -= 1;
        Ok(Some(bytes))
    }
}

fn constant_offset(module: &Module, source: &Type, indices: &[Operand]) -> Option<i64> {
    let (layout, mut ty, mut total) = (&module.data_layout, source, 0i64);
    for (position, operand) in indices.iter().enumerate() {
        let index = sign_extend(operand.as_u64()?, operand.ty.int_width()?.min(64));
        let times = |ty| index.checked_mul(layout.alloc_size(ty)?.try_into().ok()?);
        let (offset, inner) = match ty {
            _ if position == 0 => (times(ty)?, ty),
            Type::Array { element, .. } => (times(element)?, &**element),
            _ => {
                (layout.member_offset(ty, index as u64)?.try_into().ok()?, ty.member(index as u64)?)
            }
        };
        (total, ty) = (total.checked_add(offset)?, inner);
    }
    Some(total)
}

fn same_definition(module: &Module, id: GlobalId, other: &Module, namesake: GlobalId) -> bool {
    let (first, second) = (module.global(id), other.global(namesake));
    (&first.ty, first.linkage.is_local()) == (&second.ty, second.linkage.is_local())
        && lockstep_ir::same_initialiser(module, first, other, second)
}

fn mentions(operand: &Operand, id: GlobalId) -> bool {
    match operand.as_constant() {
        Some(&Constant::Global(found)) => found == id,
        Some(Constant::Expression(expression)) => {
            expression.operands.iter().any(|each| mentions(each, id))
        }
        Some(Constant::Aggregate(members)) => members.iter().any(|each| mentions(each, id)),
        _ => false,
    }
}

/// Whether a global has known contents: it is `const`, or `static` and only ever read.
fn is_constant(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    if global.constant || !global.linkage.is_local() {
        return global.constant && global.initializer.is_some();
    }
    let mut initialisers = module.globals.iter().filter_map(|global| global.initializer.as_ref());
    !initialisers.any(|initialiser| mentions(initialiser, id))
        && module.functions.iter().all(|function| {
            let mut derived = FxHashSet::default();
            function.instructions.iter().enumerate().all(|(index, instruction)| {
                let uses = instruction.operands.iter().any(|operand| match operand.value {
                    // A later instruction is not known yet, so it counts as derived unless it is no address.
                    Value::Instruction(used) if used.index() > index => {
                        matches!(function.instruction(used).opcode, Opcode::GetElementPtr { .. })
                    }
                    Value::Instruction(used) => derived.contains(&used.index()),
                    _ => mentions(operand, id),
                });
                match instruction.opcode {
                    Opcode::GetElementPtr { .. } if uses => derived.insert(index),
                    Opcode::Load(_) => true,
                    _ => !uses,
                }
            })
        })
}
