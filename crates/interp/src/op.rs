//! One execution of an instruction or constant expression.

use std::sync::LazyLock;

use lockstep_ir::{
    Flags, Function, FunctionId, InstructionMetadata, Opcode, Operand, Type, ValueAttributes,
};

use crate::program::{CallFacts, Code, Facts, Program};
use crate::run::{Ending, Note};
use crate::witness::{Site, Step};

pub(crate) fn direct_callee(op: Op) -> Option<FunctionId> {
    match op.operands.get(op.inputs().len())?.as_constant()? {
        lockstep_ir::Constant::Function(id) => Some(*id),
        _ => None,
    }
}

/// The error is how the run ends.
pub(crate) type Flow<T> = Result<T, Box<Ending>>;

#[derive(Clone, Copy)]
pub(crate) struct Op<'p> {
    pub opcode: &'p Opcode,
    pub ty: &'p Type,
    pub flags: &'p Flags,
    /// For a call, its arguments come first.
    pub operands: &'p [Operand],
    pub metadata: Option<&'p InstructionMetadata>,
    pub facts: Option<&'p Facts>,
    pub name: &'p str,
    pub line: u32,
    pub site: Site,
    pub function: &'p Function,
    pub code: &'p Code,
}

static NO_FLAGS: LazyLock<Flags> = LazyLock::new(Flags::default);

static NO_ATTRIBUTES: LazyLock<ValueAttributes> = LazyLock::new(ValueAttributes::default);

impl<'p> Op<'p> {
    /// Stands for the function itself, before its first instruction and after its last.
    pub fn entry(program: &'p Program) -> Op<'p> {
        Op {
            opcode: &Opcode::Ret,
            ty: &Type::Void,
            flags: &NO_FLAGS,
            operands: &[],
            metadata: None,
            facts: None,
            name: "",
            line: program.function.line,
            site: Site::ENTRY,
            function: program.function,
            code: program.code(program.id),
        }
    }

    pub fn step(self, position: u32) -> Step {
        Step { site: self.site, position }
    }

    pub fn call(self) -> Option<&'p CallFacts> {
        self.facts?.call.as_ref()
    }

    /// Whether it is an `alloca` whose lifetime starts later.
    pub fn starts_dead(self) -> bool {
        self.facts.is_some_and(|facts| facts.starts_dead)
    }

    pub fn is_used(self) -> bool {
        self.facts.is_none_or(|facts| facts.is_used)
    }

    /// The operands that its result is computed from.
    pub fn inputs(self) -> &'p [Operand] {
        let count = match self.opcode.call() {
            Some(_) if self.call().is_some_and(|call| call.constrained.is_some()) => 2,
            Some(call) => call.argument_count,
            None => self.operands.len(),
        };
        &self.operands[..count]
    }

    pub fn argument_attributes(self, position: usize) -> &'p ValueAttributes {
        self.call()
            .and_then(|call| call.attributes.parameters.get(position))
            .map_or(&NO_ATTRIBUTES, |each| each)
    }

    /// Its result's name, or else its opcode.
    pub fn title(self) -> &'p str {
        if self.name.is_empty() { self.opcode.keyword() } else { self.name }
    }

    pub fn undefined<T>(self, why: impl Into<String>) -> Flow<T> {
        Err(Box::new(Ending::Undefined(Note { line: self.line, text: why.into() })))
    }

    pub fn unsupported<T>(self, what: impl Into<String>) -> Flow<T> {
        Err(Box::new(Ending::Unsupported(Note { line: self.line, text: what.into() })))
    }
}
