//! Writes the instructions that stand for one, and sees to it that they are well typed and look at no undef twice.

use super::OPAQUE;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::undef::{Variance, Variances};
use crate::verify::{fits_signature, typing::result_type};
use crate::{
    Call, CallAttributes, Constant, DataLayout, FastMath, Flags, Function, FunctionId,
    FunctionType, Instruction, InstructionId, Intrinsic, Module, Opcode, Operand, Type, Value,
};

/// The intrinsics that expansions call, declared as if they had been called without a declaration.
pub(super) struct Declarations {
    first: usize,
    functions: Vec<Function>,
    ids: FxHashMap<(Arc<str>, Arc<FunctionType>), FunctionId>,
}

impl Declarations {
    pub fn after(count: usize) -> Self {
        Declarations { first: count, functions: Vec::new(), ids: FxHashMap::default() }
    }

    fn id(&mut self, name: Arc<str>, ty: Arc<FunctionType>) -> FunctionId {
        *self.ids.entry((name, ty)).or_insert_with_key(|(name, ty)| {
            self.functions.push(Function {
                implicit: true,
                ..Function::declaration(name.clone(), ty.clone())
            });
            FunctionId::new(self.first + self.functions.len() - 1)
        })
    }

    pub fn into_functions(self) -> Vec<Function> {
        self.functions
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refusal {
    MaybeUndef,
    /// The call does not have the types or the flags that the definition is for.
    DoesNotFit,
}

pub(super) struct Expansion {
    pub instructions: Vec<Instruction>,
    pub result: InstructionId,
    pub variance: Variance,
}

/// One use of an operand of the original, a constant, or the result of a new instruction.
struct Node {
    operand: Operand,
    variance: Variance,
    /// The lanes that have been used, if it varies.
    used: Vec<bool>,
}

#[derive(Clone, Copy)]
pub(super) struct Handle(usize);

/// A value under construction. `values.rs` has its operations.
#[derive(Clone, Copy)]
pub(super) struct V<'b, 'a> {
    pub builder: &'b Builder<'a>,
    index: usize,
}

/// A step that does not fit gives a placeholder and spoils the whole, so that definitions need not check each.
pub(super) struct Builder<'a> {
    pub layout: &'a DataLayout,
    pub original: &'a Instruction,
    first_id: InstructionId,
    variances: &'a Variances<'a>,
    declarations: RefCell<&'a mut Declarations>,
    nodes: RefCell<Vec<Node>>,
    instructions: RefCell<Vec<Instruction>>,
    refusal: Cell<Option<Refusal>>,
    /// The original's, until a new instruction takes them.
    fast_math: Cell<FastMath>,
}

impl<'a> Builder<'a> {
    pub fn new(
        module: &'a Module,
        original: &'a Instruction,
        first_id: InstructionId,
        variances: &'a Variances<'a>,
        declarations: &'a mut Declarations,
    ) -> Self {
        Builder {
            layout: &module.data_layout,
            original,
            first_id,
            variances,
            declarations: RefCell::new(declarations),
            nodes: RefCell::default(),
            instructions: RefCell::default(),
            refusal: Cell::new(None),
            fast_math: Cell::new(original.flags.fast_math),
        }
    }

    fn node(&self, operand: Operand, variance: Variance) -> V<'_, 'a> {
        let mut nodes = self.nodes.borrow_mut();
        let lanes = if variance == Variance::ByLane { operand.ty.lane_count() } else { 1 };
        nodes.push(Node { operand, variance, used: vec![false; lanes.min(1 << 16) as usize] });
        V { builder: self, index: nodes.len() - 1 }
    }

    /// A constant, or one use of a value of the function.
    pub fn operand(&self, operand: Operand) -> V<'_, 'a> {
        let variance = self.variances.of_operand(&operand);
        self.node(operand, variance)
    }

    pub fn constant(&self, ty: &Type, constant: Constant) -> V<'_, 'a> {
        self.operand(Operand::constant(ty.clone(), constant))
    }

    pub fn poison(&self, ty: &Type) -> V<'_, 'a> {
        self.constant(ty, Constant::Poison)
    }

    /// An integer or a vector of them, lane by lane and wrapped to its width. `None` is poison.
    pub fn lanes<N: Into<BigInt>>(&self, ty: &Type, lane: impl Fn(u32) -> Option<N>) -> V<'_, 'a> {
        let (Some(width), false) = (ty.int_width(), matches!(ty, Type::ScalableVector { .. }))
        else {
            return self.refuse();
        };
        let wrapped = |value: N| {
            Constant::Int((value.into() & ((BigInt::from(1) << width) - 1u8)).into_parts().1)
        };
        let scalar = |index| {
            Operand::constant(ty.scalar().clone(), lane(index).map_or(Constant::Poison, wrapped))
        };
        match ty {
            Type::Vector { len, .. } => {
                self.constant(ty, Constant::Aggregate((0..*len).map(scalar).collect()))
            }
            _ => self.operand(scalar(0)),
        }
    }

    pub fn int(&self, ty: &Type, value: impl Into<BigInt>) -> V<'_, 'a> {
        let value = value.into();
        self.lanes(ty, |_| Some(value.clone()))
    }

    pub fn refuse(&self) -> V<'_, 'a> {
        self.refusal.set(Some(Refusal::DoesNotFit));
        self.poison(&Type::BOOL)
    }

    /// The original's fast-math flags, for the one new instruction that they are about.
    pub fn take_fast_math(&self) -> Flags {
        Flags { fast_math: self.fast_math.take(), ..Flags::default() }
    }

    pub fn emit(
        &self,
        opcode: Opcode,
        flags: Flags,
        values: &[V],
        stated: Option<Type>,
    ) -> V<'_, 'a> {
        let operands: Vec<Operand> = values.iter().map(|value| value.operand()).collect();
        let Ok(ty) = result_type(&opcode, flags, &operands, stated, self.original.span) else {
            return self.refuse();
        };
        let position = self.instructions.borrow().len();
        let stem = self.original.name.trim_matches(['%', '"']);
        let id = InstructionId::new(self.first_id.index() + position);
        let instruction = Instruction {
            name: if ty == Type::Void {
                Arc::default()
            } else {
                format!("%\"{stem}~{}\"", id.0).into()
            },
            opcode,
            ty: ty.clone(),
            flags,
            operands,
            metadata: Arc::default(),
            attachments: self
                .original
                .attachments
                .iter()
                .filter(|each| &*each.name == "dbg")
                .cloned()
                .collect(),
            ..*self.original
        };
        values
            .iter()
            .enumerate()
            .for_each(|(position, value)| self.note_use(*value, &instruction, position));
        let variances: Vec<_> =
            values.iter().map(|value| self.nodes.borrow()[value.index].variance).collect();
        let variance = self.variances.of_result(&instruction, &variances);
        self.instructions.borrow_mut().push(instruction);
        self.node(Operand { ty, value: Value::Instruction(id) }, variance)
    }

    fn note_use(&self, value: V, user: &Instruction, position: usize) {
        let node = &mut self.nodes.borrow_mut()[value.index];
        let count = node.used.len();
        let mut lanes: Vec<usize> = match (&user.opcode, node.variance) {
            (_, Variance::Fixed) => return,
            (Opcode::ShuffleVector { mask }, Variance::ByLane) => {
                let own = mask.iter().flatten().filter(|lane| **lane as usize / count == position);
                own.map(|lane| *lane as usize % count).collect()
            }
            (Opcode::ExtractElement, Variance::ByLane)
                if let (0, Some(lane)) = (position, user.operands[1].as_u64()) =>
            {
                vec![lane as usize % count]
            }
            _ => (0..count).collect(),
        };
        // One use may repeat a lane.
        lanes.sort_unstable();
        lanes.dedup();
        if lanes.into_iter().any(|lane| std::mem::replace(&mut node.used[lane], true)) {
            self.refusal.set(self.refusal.get().max(Some(Refusal::MaybeUndef)));
        }
    }

    /// A call of `llvm.NAME`.
    pub fn call(&self, name: &str, result: &Type, arguments: &[V]) -> V<'_, 'a> {
        self.call_with(name, result, arguments, Flags::default(), |_| {})
    }

    pub fn call_with(
        &self,
        name: &str,
        result: &Type,
        arguments: &[V],
        flags: Flags,
        set_attributes: impl FnOnce(&mut CallAttributes),
    ) -> V<'_, 'a> {
        let name = format!("llvm.{name}");
        let parameters = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = Arc::new(FunctionType { result: result.clone(), parameters, variadic: false });
        let Some(intrinsic) =
            Intrinsic::from_name(&name).filter(|known| fits_signature(*known, &ty))
        else {
            return self.refuse();
        };
        let patterns = intrinsic
            .signature()
            .and_then(|signature| signature.split_once(':'))
            .unwrap_or_default()
            .1;
        let mut immediates = patterns
            .split_whitespace()
            .zip(arguments)
            .filter(|(pattern, _)| pattern.starts_with('#'));
        if immediates.any(|(_, argument)| argument.as_u64().is_none()) {
            return self.refuse();
        }
        self.call_declared(name, ty, Some(intrinsic), arguments, flags, set_attributes)
    }

    /// A call of a function of which nothing is known but its attributes. Its name tells it from others of its type.
    pub fn call_unknown(
        &self,
        name: &str,
        result: &Type,
        arguments: &[V],
        set_attributes: impl FnOnce(&mut CallAttributes),
    ) -> V<'_, 'a> {
        let types = arguments.iter().map(|argument| argument.ty()).chain([result.clone()]);
        let spelt: Vec<String> = types.map(|ty| ty.to_string()).collect();
        self.call_named(
            format!("{OPAQUE}{name}.{}", spelt.join(".")),
            result,
            arguments,
            set_attributes,
        )
    }

    /// The same, under a name that a counterexample may show.
    pub fn call_named(
        &self,
        name: String,
        result: &Type,
        arguments: &[V],
        set_attributes: impl FnOnce(&mut CallAttributes),
    ) -> V<'_, 'a> {
        let parameters = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = Arc::new(FunctionType { result: result.clone(), parameters, variadic: false });
        self.call_declared(name, ty, None, arguments, Flags::default(), set_attributes)
    }

    fn call_declared(
        &self,
        name: String,
        ty: Arc<FunctionType>,
        intrinsic: Option<Intrinsic>,
        arguments: &[V],
        flags: Flags,
        set_attributes: impl FnOnce(&mut CallAttributes),
    ) -> V<'_, 'a> {
        let mut attributes = CallAttributes {
            parameters: vec![Arc::default(); arguments.len()],
            ..Default::default()
        };
        set_attributes(&mut attributes);
        let callee = Constant::Function(self.declarations.borrow_mut().id(name.into(), ty.clone()));
        let call = Call {
            ty,
            argument_count: arguments.len(),
            intrinsic,
            attributes,
            bundles: Vec::new(),
            tail: None,
            convention: None,
        };
        let callee = Operand::constant(Type::Ptr(self.layout.program_address_space), callee);
        self.emit_call(call, callee, arguments, flags)
    }

    /// The original's callee again, on other arguments of the same types. Its attributes at the call are not repeated.
    pub fn call_original(&self, arguments: &[V]) -> V<'_, 'a> {
        let (Some(call), Some(callee)) = (self.original.opcode.call(), self.original.callee())
        else {
            return self.refuse();
        };
        if !arguments.iter().map(|argument| argument.ty()).eq(call.ty.parameters.iter().cloned()) {
            return self.refuse();
        }
        let attributes = CallAttributes {
            parameters: vec![Arc::default(); arguments.len()],
            ..Default::default()
        };
        self.emit_call(
            Call { attributes, ..call.clone() },
            callee.clone(),
            arguments,
            Flags::default(),
        )
    }

    fn emit_call(&self, call: Call, callee: Operand, arguments: &[V], flags: Flags) -> V<'_, 'a> {
        let arguments = arguments.iter().map(|argument| V { builder: self, index: argument.index });
        let operands: Vec<V> = arguments.chain([self.operand(callee)]).collect();
        self.emit(Opcode::Call(Box::new(call)), flags, &operands, None)
    }

    /// Changes the instruction that gives a value, if that is a new one.
    pub fn amend(&self, value: V, change: impl FnOnce(&mut Instruction)) {
        if let Some(position) = self.position_of(value.handle()) {
            change(&mut self.instructions.borrow_mut()[position]);
        }
    }

    pub fn is_new(&self, value: V) -> bool {
        self.position_of(value.handle()).is_some()
    }

    fn position_of(&self, Handle(index): Handle) -> Option<usize> {
        let Value::Instruction(id) = self.nodes.borrow()[index].operand.value else { return None };
        id.index().checked_sub(self.first_id.index())
    }

    /// `result` is that of a new instruction, and takes the original's name.
    pub fn finish(self, result: Option<Handle>) -> Result<Expansion, Refusal> {
        let found = result.and_then(|result| {
            Some((self.position_of(result)?, self.nodes.borrow()[result.0].variance))
        });
        let (position, variance) = found
            .filter(|_| self.fast_math.get() == FastMath::default())
            .ok_or(Refusal::DoesNotFit)?;
        self.refusal.get().map_or(Ok(()), Err)?;
        let mut instructions = self.instructions.into_inner();
        instructions[position].name = self.original.name.clone();
        Ok(Expansion {
            instructions,
            result: InstructionId::new(self.first_id.index() + position),
            variance,
        })
    }
}

impl V<'_, '_> {
    pub fn handle(self) -> Handle {
        Handle(self.index)
    }

    pub fn operand(self) -> Operand {
        self.builder.nodes.borrow()[self.index].operand.clone()
    }

    /// Another look, which is only to decide whether behaviour is undefined. It is if any look says so, so looks need not agree.
    pub fn for_a_check(self) -> Self {
        let variance = self.builder.nodes.borrow()[self.index].variance;
        self.builder.node(self.operand(), variance)
    }
}
