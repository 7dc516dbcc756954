//! Calls: marks, intrinsics, the C library, inlining, recursion and external functions.

use lockstep_ir::{
    BinaryOp, Call, FunctionId, InstructionId, IntPredicate, Intrinsic, LibraryFunction, Module,
    Type, is_c_library_name,
};

use super::frame::{Continuation, Frame};
use super::{Builder, Refusal, is_recursive};
use crate::bitwise::Bitwise;
use crate::program::{Action, Effect, End, External, Fault, Kind, Operand, Operation, Procedure};

const DEEPEST_INLINING: u32 = 24;
const HALTING: [&str; 5] = ["abort", "exit", "_Exit", "_exit", "quick_exit"];
const FAILED_ASSERTION: [&str; 2] = ["__assert_fail", "__assert_rtn"];

impl<'m> Builder<'_, 'm> {
    pub(super) fn call(
        &mut self,
        frame: &Frame<'m>,
        id: InstructionId,
        call: &Call,
    ) -> Result<Option<Operand>, Refusal> {
        let instruction = frame.function.instruction(id);
        let Some(callee_id) = instruction.called_function().filter(|_| call.bundles.is_empty())
        else {
            return self.refuse("a call through a pointer, or inline assembly");
        };
        let callee = frame.module.function(callee_id);
        let name = &*callee.name;
        if callee.is_interposable() {
            return self.refuse(format!("the weak function {name}"));
        }
        if (FAILED_ASSERTION.contains(&name) && callee.is_declaration())
            || call.intrinsic == Some(Intrinsic::Trap)
        {
            let name = if call.intrinsic.is_some() { "__builtin_trap" } else { "assert" };
            return Ok(self.halt(name, Vec::new(), Effect::Signals));
        }
        let result = match &instruction.ty {
            Type::Void => None,
            ty => Some(self.kind(ty, true)?),
        };
        let library = LibraryFunction::recognise(name, &call.ty, 64);
        let is_external = callee.is_declaration() && call.intrinsic.is_none() && library.is_none();
        let arguments = instruction.arguments().iter().map(|argument| match is_external {
            true if name != "__inlineCall" => self.operand_unread(frame, argument),
            _ => self.operand(frame, argument),
        });
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let used = result.filter(|_| !frame.user_ids(id).is_empty());
        match (name, &arguments[..]) {
            ("__mark" | "__splitmark", _) => {
                if let [Operand::Const(_, number)] = arguments[..] {
                    self.emit(Action::Mark(number));
                }
                return Ok(result.map(|kind| Operand::Const(kind, kind.wrap(-1))));
            }
            ("__inlineCall", &[value]) => {
                return Ok(used.map(|kind| self.compute(kind, Operation::Copy, &[value])));
            }
            _ => {}
        }
        if !callee.is_declaration() {
            if call.ty.result != callee.ty.result || call.ty.parameters != callee.ty.parameters {
                return self.refuse(format!("a call that does not fit the definition of {name}"));
            }
            return self.defined(frame.module, callee_id, arguments, used);
        }
        let attributes = frame.module.call_attributes(instruction);
        if attributes.function.returns_twice
            || attributes.parameters.iter().any(|each| each.byval.is_some())
        {
            return self.refuse(format!("the call of {name}"));
        }
        let aligns = attributes.parameters.iter().zip(instruction.arguments());
        let aligns = aligns.filter(|(_, argument)| argument.ty == Type::PTR);
        let align = aligns.map(|(each, _)| each.align.unwrap_or(1)).min().unwrap_or(1);
        if let Some(value) = self.known(call.intrinsic, library, &arguments, align)? {
            return Ok(Some(value));
        }
        if call.intrinsic.is_some() {
            return self.refuse(format!("the built-in {name}"));
        }
        if HALTING.contains(&name) {
            return Ok(self.halt(name, arguments, Effect::Signals));
        }
        if attributes.function.noreturn {
            return Ok(self.halt(name, arguments, Effect::Anything));
        }
        let is_plain = attributes.function.memory == Default::default() && !name.starts_with("__");
        if is_c_library_name(name) || !is_plain {
            return self.refuse(format!("the library function {name}"));
        }
        let parameters = self.argument_kinds(&arguments);
        Ok(self.external(
            External { name: name.into(), parameters, result, effect: Effect::Anything },
            arguments,
        ))
    }

    fn argument_kinds(&self, arguments: &[Operand]) -> Vec<Kind> {
        let plain = |&argument| match self.procedure.kind(argument) {
            Kind::Int { bits, .. } => Kind::Int { bits, signed: bits > 1 },
            kind => kind,
        };
        arguments.iter().map(plain).collect()
    }

    fn external(&mut self, external: External, arguments: Vec<Operand>) -> Option<Operand> {
        let to = external.result.map(|kind| self.register(kind, None));
        let same = |known: &External| {
            (&known.name, &known.parameters, known.result)
                == (&external.name, &external.parameters, external.result)
        };
        let index = self.externals.iter().position(same).unwrap_or(self.externals.len());
        match self.externals.get_mut(index) {
            Some(known) => {
                if known.effect != external.effect {
                    known.effect = Effect::Anything;
                }
            }
            None => self.externals.push(external),
        }
        self.emit(Action::External { to, external: index, arguments });
        to.map(Operand::Reg)
    }

    /// An observable call that ends the run.
    fn halt(&mut self, name: &str, arguments: Vec<Operand>, effect: Effect) -> Option<Operand> {
        let parameters = self.argument_kinds(&arguments);
        let external = External { name: name.into(), parameters, result: None, effect };
        self.external(external, arguments);
        self.end(End::Halt);
        self.block = self.new_block();
        None
    }

    /// `used` is the kind of the result, if the caller looks at it.
    fn defined(
        &mut self,
        module: &'m Module,
        id: FunctionId,
        arguments: Vec<Operand>,
        used: Option<Kind>,
    ) -> Result<Option<Operand>, Refusal> {
        let to = used.map(|kind| self.register(kind, None));
        if is_recursive(module, id) {
            let procedure =
                self.wanted.iter().position(|&known| known == id).unwrap_or_else(|| {
                    self.wanted.push(id);
                    self.wanted.len() - 1
                });
            self.emit(Action::Call { to, procedure, arguments });
        } else if self.depth < DEEPEST_INLINING {
            let (block, line) = (self.new_block(), self.line);
            let continuation = Some(Continuation { block, result: to });
            self.depth += 1;
            self.body(Frame::new(module, module.function(id), arguments, continuation))?;
            (self.block, self.line, self.depth) = (block, line, self.depth - 1);
        } else {
            return self.refuse(format!("a chain of more than {DEEPEST_INLINING} calls"));
        }
        Ok(to.map(Operand::Reg))
    }

    fn library_loop(
        &mut self,
        name: &str,
        arguments: &[Operand],
        used: Option<Kind>,
    ) -> Result<Option<Operand>, Refusal> {
        match self.library.find_function(name) {
            Some(id) => self.defined(self.library, id, arguments.to_vec(), used),
            None => self.refuse(format!("the call of {name}")),
        }
    }

    /// The value of a call whose meaning is modelled.
    fn known(
        &mut self,
        intrinsic: Option<Intrinsic>,
        library: Option<LibraryFunction>,
        arguments: &[Operand],
        align: u64,
    ) -> Result<Option<Operand>, Refusal> {
        let Some(&first) = arguments.first() else { return Ok(None) };
        let intrinsic = match library {
            Some(LibraryFunction::Memcpy) => Some(Intrinsic::Memcpy),
            Some(LibraryFunction::Memmove) => Some(Intrinsic::Memmove),
            Some(LibraryFunction::Memset) => Some(Intrinsic::Memset),
            Some(LibraryFunction::Abs) => Some(Intrinsic::Abs),
            Some(LibraryFunction::Strlen) => {
                return self.library_loop("strlen", arguments, Some(Kind::LONG));
            }
            _ => intrinsic,
        };
        let kind = self.procedure.kind(first);
        let bitwise = match (intrinsic, kind, arguments) {
            (Some(Intrinsic::Expect), ..) => return Ok(Some(first)),
            (Some(Intrinsic::Assume), ..) => {
                self.emit(Action::Require(first, Fault::Unreachable));
                return Ok(Some(first));
            }
            (Some(which @ (Intrinsic::Memcpy | Intrinsic::Memmove)), _, &[to, from, size, ..]) => {
                let moves = which == Intrinsic::Memmove;
                if !moves {
                    // The assignment of a struct to itself becomes the intrinsic.
                    self.require_apart([to, from, size], library.is_none());
                }
                if !self.expand_copy([to, from, size], align) {
                    self.library_loop(
                        if moves { "memmove" } else { "memcpy" },
                        &[to, from, size],
                        None,
                    )?;
                }
                return Ok(Some(to));
            }
            (Some(Intrinsic::Memset), _, &[to, byte, size, ..]) => {
                if !self.expand_fill([to, byte, size], align) {
                    self.library_loop("memset", &[to, byte, size], None)?;
                }
                return Ok(Some(to));
            }
            (Some(Intrinsic::Abs), Kind::Int { .. }, [_] | [_, Operand::Const(_, 1)]) => {
                let zero = Operand::Const(kind, 0);
                let negated = self.compute(kind, Operation::Exact(BinaryOp::Sub), &[zero, first]);
                let negative = self.compare(IntPredicate::Slt, first, zero);
                return Ok(Some(self.compute(
                    kind,
                    Operation::Select,
                    &[negative, negated, first],
                )));
            }
            (Some(which @ (Intrinsic::Ctlz | Intrinsic::Cttz)), _, &[_, zero_is_undefined]) => {
                if zero_is_undefined != Operand::Const(Kind::BOOL, 0) {
                    self.emit(Action::Require(first, Fault::ZeroCount));
                }
                if which == Intrinsic::Ctlz {
                    Bitwise::LeadingZeros
                } else {
                    Bitwise::TrailingZeros
                }
            }
            (Some(Intrinsic::Ctpop), ..) => Bitwise::Popcount,
            (Some(Intrinsic::Bswap), ..) => Bitwise::SwapBytes,

            _ => return Ok(None),
        };
        Ok(Some(self.compute(kind, Operation::Bitwise(bitwise), &[first])))
    }
}

/// A procedure counts a missing result as undefined, which is right only if every caller uses the result.
pub(super) fn check_ignored_results(procedures: &[Procedure]) -> Result<(), Refusal> {
    let is_missing = |action: &Action| matches!(action, Action::Require(_, Fault::MissingResult));
    for action in procedures.iter().flat_map(Procedure::actions) {
        if let &Action::Call { to: None, procedure, .. } = action
            && procedures[procedure].actions().any(is_missing)
        {
            let Procedure { name, line, .. } = &procedures[procedure];
            return Err((
                format!(
                    "the recursive function {name} (whose result may be missing, and is ignored)"
                ),
                *line,
            ));
        }
    }
    Ok(())
}
