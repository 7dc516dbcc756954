//! Writes new instructions.

use std::sync::Arc;

use crate::*;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::{tidy, value};

pub fn int(ty: &Type, number: impl Into<BigInt>) -> Operand {
    let mask = (BigInt::from(1) << ty.int_width().unwrap_or(64)) - 1u8;
    Operand::constant(ty.clone(), Constant::Int((number.into() & mask).into_parts().1))
}

pub fn null() -> Operand {
    Operand::constant(Type::PTR, Constant::Null)
}

/// The function with this name, which is declared if the module has none.
pub fn declare(module: &mut Module, name: &str, ty: FunctionType) -> FunctionId {
    module
        .find_function(name)
        .unwrap_or_else(|| module.add_function(Function::declaration(name.into(), ty.into())))
}

/// A copy of a function, which [`Editor::finish`] puts back.
pub struct Editor<'m> {
    pub module: &'m mut Module,
    pub function: Function,
    /// New instructions go at its end.
    pub block: BlockId,
    pub line: u32,
    id: FunctionId,
    replacements: FxHashMap<InstructionId, Operand>,
}

impl<'m> Editor<'m> {
    pub fn new(module: &'m mut Module, id: FunctionId) -> Self {
        let function = module.function(id).clone();
        let (block, line) = (Function::ENTRY, function.line);
        Self { module, function, block, line, id, replacements: FxHashMap::default() }
    }

    pub fn finish(mut self) {
        tidy::substitute(&mut self.function, &self.replacements);
        tidy(&mut self.function);
        self.module.functions[self.id.index()] = self.function;
    }

    /// Rebuilds each block, after those that dominate it. An instruction stays only if `visit` keeps it.
    pub fn rewrite(&mut self, mut visit: impl FnMut(&mut Self, InstructionId)) {
        for block in Cfg::new(&self.function).reverse_post_order().to_vec() {
            self.block = block;
            for id in std::mem::take(&mut self.function.blocks[block.index()].instructions) {
                self.line = self.get(id).line;
                visit(self, id);
            }
        }
    }

    pub fn get(&self, id: InstructionId) -> &Instruction {
        self.function.instruction(id)
    }

    pub fn get_mut(&mut self, id: InstructionId) -> &mut Instruction {
        &mut self.function.instructions[id.index()]
    }

    /// The instruction that was written last.
    pub fn last(&mut self) -> &mut Instruction {
        self.function.instructions.last_mut().expect("an instruction has been written")
    }

    pub fn keep(&mut self, id: InstructionId) -> Operand {
        self.function.blocks[self.block.index()].instructions.push(id);
        value(&self.function, id)
    }

    /// Gives the users of an instruction another value, when the editor finishes.
    pub fn replace(&mut self, id: InstructionId, with: Operand) {
        self.replacements.insert(id, with);
    }

    /// The argument is never poison or undef.
    pub fn add_parameter(&mut self, name: &str, ty: Type) -> Operand {
        let function = &mut self.function;
        let position = function.parameters.len() as u32;
        function.parameters.push(Parameter { name: format!("%{name}").into(), ty: ty.clone() });
        function
            .attributes
            .parameters
            .push(ValueAttributes { noundef: true, ..Default::default() }.into());
        Arc::make_mut(&mut function.ty).parameters.push(ty.clone());
        Operand { ty, value: Value::Argument(position) }
    }

    pub fn new_block(&mut self, name: &str) -> BlockId {
        let name = format!("%{name}").into();
        self.function.blocks.push(Block { name, instructions: Vec::new(), line: self.line });
        BlockId::new(self.function.blocks.len() - 1)
    }

    pub fn emit(&mut self, opcode: Opcode, ty: Type, operands: Vec<Operand>) -> Operand {
        self.function.instructions.push(Instruction {
            name: if ty == Type::Void { "" } else { "%tmp" }.into(),
            opcode,
            ty,
            flags: Flags::default(),
            operands,
            metadata: Arc::default(),
            attachments: Vec::new(),
            block: self.block,
            span: Span::default(),
            line: self.line,
        });
        self.keep(InstructionId::new(self.function.instructions.len() - 1))
    }

    pub fn end(&mut self, opcode: Opcode, operand: Option<Operand>) {
        self.emit(opcode, Type::Void, operand.into_iter().collect());
    }

    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        self.emit(Opcode::Binary(op), left.ty.clone(), vec![left, right])
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Operand {
        self.emit(Opcode::ICmp(predicate), Type::BOOL, vec![left, right])
    }

    pub fn select(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        self.emit(Opcode::Select, yes.ty.clone(), vec![condition, yes, no])
    }

    pub fn cast(&mut self, op: CastOp, operand: Operand, ty: Type) -> Operand {
        self.emit(Opcode::Cast(op), ty, vec![operand])
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, operand: Operand, width: u32, signed: bool) -> Operand {
        let op = match operand.ty.int_width().unwrap_or(width) {
            own if own == width => return operand,
            own if own > width => CastOp::Trunc,
            _ if signed => CastOp::SExt,
            _ => CastOp::ZExt,
        };
        self.cast(op, operand, Type::Int(width))
    }

    pub fn alloca(&mut self, name: &str, allocated: Type, align: u64) -> Operand {
        let opcode = Opcode::Alloca { allocated, align, marker: None };
        let pointer = self.emit(opcode, Type::PTR, vec![int(&Type::Int(32), 1)]);
        self.last().name = format!("%{name}").into();
        pointer
    }

    /// An `alloca` at the start of the function, aligned for anything.
    pub fn entry_alloca(&mut self, name: &str, allocated: Type) -> Operand {
        let align = self.module.data_layout.abi_align(&allocated).max(16);
        let pointer = self.alloca(name, allocated, align);
        let id = self.function.blocks[self.block.index()].instructions.pop();
        self.function.blocks[0].instructions.splice(..0, id);
        pointer
    }

    pub fn load(&mut self, ty: Type, pointer: Operand) -> Operand {
        self.emit(Opcode::Load(UNALIGNED), ty, vec![pointer])
    }

    pub fn store(&mut self, stored: Operand, pointer: Operand) {
        self.emit(Opcode::Store(UNALIGNED), Type::Void, vec![stored, pointer]);
    }

    /// The pointer that is this many bytes further on.
    pub fn advance(&mut self, pointer: Operand, bytes: u64) -> Operand {
        let operands = vec![pointer, int(&Type::Int(64), bytes)];
        self.emit(Opcode::GetElementPtr { source: Type::Int(8) }, Type::PTR, operands)
    }

    pub fn call(&mut self, callee: FunctionId, mut arguments: Vec<Operand>) -> Operand {
        let Function { name, ty, .. } = self.module.function(callee);
        let parameters = vec![Arc::default(); arguments.len()];
        let call = Call {
            ty: ty.clone(),
            argument_count: arguments.len(),
            intrinsic: Intrinsic::from_name(name),
            attributes: CallAttributes { parameters, ..CallAttributes::default() },
            bundles: Vec::new(),
            tail: None,
            convention: None,
        };
        let result = ty.result.clone();
        arguments.push(Operand::constant(Type::PTR, Constant::Function(callee)));
        self.emit(Opcode::Call(Box::new(call)), result, arguments)
    }

    pub fn call_named(&mut self, name: &str, result: Type, arguments: Vec<Operand>) -> Operand {
        let parameters = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let callee =
            declare(self.module, name, FunctionType { result, parameters, variadic: false });
        self.call(callee, arguments)
    }

    pub fn copy_bytes(&mut self, to: Operand, from: Operand, count: u64) {
        let arguments = vec![to, from, int(&Type::Int(64), count), int(&Type::BOOL, 0)];
        self.call_named("llvm.memcpy.p0.p0.i64", Type::Void, arguments);
    }

    pub fn clear_bytes(&mut self, at: Operand, count: u64) {
        let arguments =
            vec![at, int(&Type::Int(8), 0), int(&Type::Int(64), count), int(&Type::BOOL, 0)];
        self.call_named("llvm.memset.p0.i64", Type::Void, arguments);
    }

    pub fn assume(&mut self, condition: Operand) {
        self.call_named("llvm.assume", Type::Void, vec![condition]);
    }

    /// An assumption in the form of an operand bundle, such as `"align"`.
    pub fn assume_that(&mut self, tag: &str, operands: Vec<Operand>) {
        self.assume(int(&Type::BOOL, 1));
        let assumption = self.last();
        if let Opcode::Call(call) = &mut assumption.opcode {
            call.bundles.push(Bundle { tag: tag.into(), operands: 2..2 + operands.len() });
        }
        assumption.operands.extend(operands);
    }

    /// Makes behaviour undefined if a scalar is poison or undef.
    pub fn require_defined(&mut self, operand: Operand) {
        let suffix = match operand.ty {
            Type::Ptr(space) => format!("p{space}"),
            Type::Float(kind) => format!("f{}", kind.bits()),
            _ => operand.ty.to_string(),
        };
        self.call_named(&format!("llvm.ssa.copy.{suffix}"), operand.ty.clone(), vec![operand]);
        if let Opcode::Call(call) = &mut self.last().opcode {
            Arc::make_mut(&mut call.attributes.parameters[0]).noundef = true;
        }
    }
}

const UNALIGNED: Access = Access { align: 1, volatile: false, ordering: None, sync_scope: None };
