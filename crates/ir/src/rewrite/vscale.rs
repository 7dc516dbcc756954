//! Scalable vectors as the fixed ones that they are for one value of vscale.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::{Constant, DataLayout, Function, Opcode, Operand, StructType, Type, Value};

/// Far more than the checker takes, and few enough to list.
const MAX_LANES: u32 = 1 << 16;

impl Function {
    /// The bounds of its `vscale_range`. One with no maximum ends at `u32::MAX`.
    pub fn vscale_range(&self) -> Option<RangeInclusive<u32>> {
        let attributes = &self.attributes.function;
        let mut written = attributes.harmless.iter().chain(&attributes.other);
        let bounds =
            written.find_map(|each| each.strip_prefix("vscale_range(")?.strip_suffix(')'))?;
        let (least, greatest) = bounds.split_once(',').unwrap_or((bounds, bounds));
        let greatest =
            greatest.trim().parse().ok().map(|bound| if bound == 0 { u32::MAX } else { bound });
        Some(least.trim().parse().ok()?..=greatest?)
    }

    /// The lanes of its longest scalable vector where vscale is 1.
    pub fn scalable_lanes(&self) -> u32 {
        let mut longest = 0;
        for_each_type(self, &mut |ty| longest = longest.max(scalable_lanes(ty)));
        longest
    }
}

pub(super) fn is_scalable(function: &Function) -> bool {
    function.name.starts_with("llvm.vscale") || function.scalable_lanes() > 0
}

fn scalable_lanes(ty: &Type) -> u32 {
    match ty {
        Type::ScalableVector { len, .. } => *len,
        Type::Array { element, .. } => scalable_lanes(element),
        Type::Struct(body) if !body.is_huge() => {
            body.fields.iter().map(scalable_lanes).max().unwrap_or(0)
        }
        _ => 0,
    }
}

fn for_each_type(function: &Function, visit: &mut dyn FnMut(&Type)) {
    function.ty.parameters.iter().chain([&function.ty.result]).for_each(&mut *visit);
    let mut pending: Vec<&Operand> = Vec::new();
    for instruction in &function.instructions {
        [&instruction.ty]
            .into_iter()
            .chain(measured_type(&instruction.opcode))
            .for_each(&mut *visit);
        pending.extend(&instruction.operands);
        while let Some(operand) = pending.pop() {
            visit(&operand.ty);
            if let Some(Constant::Expression(expression)) = operand.as_constant() {
                measured_type(&expression.opcode).into_iter().for_each(&mut *visit);
            }
            pending.extend(operand.parts());
        }
    }
}

fn measured_type(opcode: &Opcode) -> Option<&Type> {
    match opcode {
        Opcode::Alloca { allocated: ty, .. } | Opcode::GetElementPtr { source: ty } => Some(ty),
        _ => None,
    }
}

/// `Err` is the line of a type that no fixed one can stand for. The function is then left in no useful state.
pub(super) fn fix(function: &mut Function, vscale: u32, layout: &DataLayout) -> Result<(), u32> {
    match function.scalable_lanes().saturating_mul(vscale) {
        0 => return Ok(()),
        1..=MAX_LANES => {}
        _ => return Err(function.line),
    }
    let fixer = Fixer { vscale, layout };
    fixer.signature(&mut function.ty);
    function.parameters.iter_mut().for_each(|parameter| parameter.ty = fixer.ty(&parameter.ty));
    for instruction in &mut function.instructions {
        let is_exact = fixer.operation(
            &mut instruction.opcode,
            &mut instruction.ty,
            &mut instruction.operands,
        );
        if !is_exact {
            return Err(instruction.line);
        }
    }
    Ok(())
}

struct Fixer<'a> {
    vscale: u32,
    layout: &'a DataLayout,
}

impl Fixer<'_> {
    fn ty(&self, ty: &Type) -> Type {
        match ty {
            _ if scalable_lanes(ty) == 0 => ty.clone(),
            Type::ScalableVector { len, element } => {
                Type::Vector { len: len * self.vscale, element: element.clone() }
            }
            Type::Array { len, element } => Type::array(*len, self.ty(element)),
            Type::Struct(body) => Type::Struct(Arc::new(StructType::new(
                body.fields.iter().map(|field| self.ty(field)).collect(),
                body.packed,
            ))),
            _ => ty.clone(),
        }
    }

    fn signature(&self, signature: &mut Arc<crate::FunctionType>) {
        let signature = Arc::make_mut(signature);
        signature
            .parameters
            .iter_mut()
            .chain([&mut signature.result])
            .for_each(|ty| *ty = self.ty(ty));
    }

    /// A scalable type takes vscale times the bytes that it takes where vscale is 1. A fixed one may be packed closer, as vectors of `i1` are.
    fn has_same_size(&self, ty: &Type, size: fn(&DataLayout, &Type) -> Option<u64>) -> bool {
        let least = || {
            size(self.layout, &Fixer { vscale: 1, ..*self }.ty(ty))?.checked_mul(self.vscale.into())
        };
        scalable_lanes(ty) == 0
            || least().is_some_and(|scaled| Some(scaled) == size(self.layout, &self.ty(ty)))
    }

    /// Whether the result means the same.
    fn operation(&self, opcode: &mut Opcode, ty: &mut Type, operands: &mut [Operand]) -> bool {
        let mut is_exact = match opcode {
            Opcode::Load(_) => self.has_same_size(ty, DataLayout::store_size),
            Opcode::Store(_) => self.has_same_size(&operands[0].ty, DataLayout::store_size),
            _ => measured_type(opcode)
                .is_none_or(|ty| self.has_same_size(ty, DataLayout::alloc_size)),
        };
        match opcode {
            Opcode::Alloca { allocated: ty, .. } | Opcode::GetElementPtr { source: ty } => {
                *ty = self.ty(ty)
            }
            Opcode::ShuffleVector { mask } if matches!(ty, Type::ScalableVector { .. }) => {
                *mask = mask.repeat(self.vscale as usize)
            }
            Opcode::Call(call) | Opcode::Invoke { call, .. } | Opcode::CallBr { call, .. } => {
                self.signature(&mut call.ty)
            }
            _ => {}
        }
        *ty = self.ty(ty);
        operands.iter_mut().for_each(|operand| is_exact &= self.operand(operand));
        is_exact
    }

    fn operand(&self, operand: &mut Operand) -> bool {
        operand.ty = self.ty(&operand.ty);
        match &mut operand.value {
            Value::Constant(Constant::Expression(expression)) => {
                let expression = Arc::make_mut(expression);
                self.operation(&mut expression.opcode, &mut expression.ty, &mut expression.operands)
            }
            Value::Constant(Constant::Splat(lane)) => self.operand(Arc::make_mut(lane)),
            Value::Constant(Constant::Aggregate(members)) => {
                Arc::make_mut(members).iter_mut().all(|member| self.operand(member))
            }
            _ => true,
        }
    }
}
