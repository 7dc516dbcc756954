//! From clang's unoptimised IR to [`Programs`].

mod calls;
mod debug;
mod flow;
mod frame;
mod globals;
mod instructions;
mod memory;
mod pointers;

use lockstep_ir::{Function, FunctionId, Instruction, Module, Type};
use rustc_hash::FxHashSet;

use crate::Unsupported;
use crate::program::{
    Action, Block, End, External, Fault, Kind, Operand, Operation, Procedure, Programs, Reg,
    Register,
};
pub(crate) use debug::parameter_names;
use frame::Frame;
use globals::Globals;
use lockstep_c::{Subject, first_line};

/// The most registers in one procedure, after inlining. Each may be a local, which needs its own stretch of addresses.
const MOST_REGISTERS: usize = 30_000;

/// Why lowering stopped: the construct, and its line.
type Refusal = (String, u32);

/// `heap_mentioned` says that an annotation speaks of the heap.
pub(crate) fn lower(subjects: [Subject; 2], heap_mentioned: bool) -> Result<Programs, Unsupported> {
    let library = lockstep_ir::parse(include_str!("library.ll")).unwrap_or_default();
    let mut globals = Globals::new(subjects.map(|subject| subject.module));
    let mut externals = Vec::new();
    let mut sides = [Vec::new(), Vec::new()];
    for (side, subject) in subjects.into_iter().enumerate() {
        let refused = |(what, line)| Unsupported { what, side, line };
        let mut wanted = vec![subject.function];
        while let Some(&function) = wanted.get(sides[side].len()) {
            let builder = Builder {
                side,
                module: subject.module,
                library: &library,
                globals: &mut globals,
                externals: &mut externals,
                wanted: &mut wanted,
                procedure: Procedure::default(),
                block: 0,
                line: 0,
                depth: 0,
            };
            let mut procedure = builder.procedure(function).map_err(refused)?;
            pointers::assign_memories(&mut procedure).map_err(refused)?;
            flow::drop_needless_checks(&mut procedure);
            sides[side].push(procedure);
        }
        calls::check_ignored_results(&sides[side]).map_err(refused)?;
    }
    let mut programs = Programs {
        sides,
        globals: globals.into_list(),
        externals,
        heap_cell: None,
        checks_overflow: false,
    };
    programs.heap_cell = pointers::heap_cell(&programs).or(heap_mentioned.then_some(1));
    // A run that gives no result would be left out, though its effects count.
    let is_missing = |action: &Action| matches!(action, Action::Require(_, Fault::MissingResult));
    if programs.main(0).actions().any(is_missing)
        && (programs.writes_heap(0) || programs.writes_heap(1) || programs.has_events())
    {
        let what = "a function with effects that may end without a result".into();
        return Err(Unsupported { what, side: 0, line: programs.main(0).line });
    }
    let shared = [programs.heap_cell.is_some(), programs.has_events()];
    for procedure in programs.sides.iter_mut().flatten() {
        flow::find_cuts(procedure);
        flow::find_live(procedure, shared);
    }
    Ok(programs)
}

/// Writes one procedure.
struct Builder<'a, 'm> {
    side: usize,
    module: &'m Module,
    library: &'m Module,
    globals: &'a mut Globals<'m>,
    externals: &'a mut Vec<External>,
    /// The functions that become procedures, in order.
    wanted: &'a mut Vec<FunctionId>,
    procedure: Procedure,
    block: usize,
    line: u32,
    /// How many calls are being inlined.
    depth: u32,
}

impl Builder<'_, '_> {
    fn procedure(mut self, id: FunctionId) -> Result<Procedure, Refusal> {
        let (module, function) = (self.module, self.module.function(id));
        self.line = first_line(module, function);
        (self.procedure.name, self.procedure.line) = (function.name.to_string(), self.line);
        // Pointers are taken to be small numbers, which the other members of a union need not be.
        if module
            .named_types
            .iter()
            .any(|(name, ty)| name.contains("union.") && ty.lane_count() > 0)
        {
            return self.refuse("a union");
        }
        let is_struct = |parameter: &lockstep_ir::Parameter| {
            parameter.name.contains(".coerce") || parameter.name.contains("agg.result")
        };
        if function.parameters.iter().any(is_struct) {
            return self.refuse("a struct that is passed or returned by value");
        }
        if module.data_layout.big_endian {
            return self.refuse("code for a big-endian machine");
        }
        self.register(Kind::Heap, Some("heap".into()));
        self.register(Kind::World, Some("calls".into()));
        self.block = self.new_block();
        let (result, parameters) = debug::signature_signs(module, function);
        for (index, name) in parameter_names(function).into_iter().enumerate() {
            let signed = parameters.get(index).copied().unwrap_or(true);
            let kind = self.kind(&function.parameters[index].ty, signed)?;
            let register = self.register(kind, Some(name));
            self.procedure.parameters.push(register);
        }
        if function.ty.result != Type::Void {
            self.procedure.result = Some(self.kind(&function.ty.result, result)?);
        }
        let arguments = self.procedure.parameters.iter().map(|&each| Operand::Reg(each)).collect();
        self.body(Frame::new(module, function, arguments, None))?;
        Ok(self.procedure)
    }

    fn refuse<T>(&self, what: impl Into<String>) -> Result<T, Refusal> {
        Err((what.into(), self.line))
    }

    fn kind(&self, ty: &Type, signed: bool) -> Result<Kind, Refusal> {
        match *ty {
            Type::Int(bits) if bits <= 64 => Ok(Kind::Int { bits, signed: signed && bits > 1 }),
            Type::Ptr(0) if self.module.data_layout.pointer_bits(0) == 64 => Ok(Kind::Pointer),

            _ => self.refuse(format!("a value of type {ty}")),
        }
    }

    fn register(&mut self, kind: Kind, name: Option<String>) -> Reg {
        self.procedure.registers.push(Register { kind, name, line: self.line });
        self.procedure.registers.len() - 1
    }

    fn new_block(&mut self) -> usize {
        self.procedure.blocks.push(Block::default());
        self.procedure.blocks.len() - 1
    }

    fn emit(&mut self, action: Action) {
        self.procedure.blocks[self.block].actions.push((action, self.line));
    }

    fn end(&mut self, end: End) {
        let block = &mut self.procedure.blocks[self.block];
        (block.end, block.end_line) = (end, self.line);
    }

    fn copy(&mut self, to: Reg, value: Operand) {
        self.emit(Action::Assign { to, operation: Operation::Copy, operands: vec![value] });
    }

    fn compute(&mut self, kind: Kind, operation: Operation, operands: &[Operand]) -> Operand {
        let to = self.register(kind, None);
        self.emit(Action::Assign { to, operation, operands: operands.to_vec() });
        Operand::Reg(to)
    }
}

/// Whether a function can reach itself through direct calls.
fn is_recursive(module: &Module, start: FunctionId) -> bool {
    let callees = |function: &Function| -> Vec<FunctionId> {
        function.instructions.iter().filter_map(Instruction::called_function).collect()
    };
    let (mut seen, mut pending) = (FxHashSet::default(), callees(module.function(start)));
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            pending.extend(callees(module.function(id)));
        }
    }
    seen.contains(&start)
}
