//! Instructions and constant expressions.

use std::sync::Arc;

use super::attributes::{flags, value_attributes};
use super::values::signed;
use super::{Printer, comma, spaced, word_if};
use crate::names::quote;
use crate::{
    Access, BlockId, Call, Constant, Expression, Function, Instruction, Opcode, Operand, Type,
};

fn sync_scope(scope: &Option<Arc<str>>) -> String {
    scope
        .as_ref()
        .map(|scope| format!("syncscope({})", quote(scope.as_bytes())))
        .unwrap_or_default()
}

/// What follows the operands of an access. `failure` is the second ordering of a `cmpxchg`.
fn after_access(operands: &str, access: &Access, failure: &str) -> String {
    let ordering = access.ordering.map_or("", |ordering| ordering.keyword());
    format!(
        "{}, align {}",
        spaced([operands, &sync_scope(&access.sync_scope), ordering, failure]),
        access.align
    )
}

fn predicate(opcode: &Opcode) -> &'static str {
    match opcode {
        Opcode::ICmp(predicate) => predicate.keyword(),
        Opcode::FCmp(predicate) => predicate.keyword(),
        _ => "",
    }
}

impl Printer<'_> {
    pub(super) fn expression(&self, expression: &Expression) -> String {
        let Expression { opcode, ty, operands, .. } = expression;
        let in_range = expression
            .in_range
            .map(|(start, end)| format!("inrange({start}, {end})"))
            .unwrap_or_default();
        let operands = format!("({})", self.typed_operands(opcode, operands, ty));
        spaced([
            opcode.keyword(),
            &flags(expression.flags),
            predicate(opcode),
            &in_range,
            &operands,
        ])
    }

    /// The operands, each with its type, and the data of the opcode that stands among them.
    fn typed_operands(&self, opcode: &Opcode, operands: &[Operand], ty: &Type) -> String {
        let all = self.operands(operands);
        match opcode {
            Opcode::Cast(_) => format!("{all} to {ty:#}"),
            Opcode::GetElementPtr { source } => format!("{source:#}, {all}"),
            Opcode::ExtractValue { path } | Opcode::InsertValue { path } => {
                format!("{all}, {}", comma(path.iter().map(u32::to_string)))
            }
            Opcode::ShuffleVector { mask } => {
                let lane = |index: &Option<u32>| {
                    index.map_or("i32 poison".into(), |index| format!("i32 {index}"))
                };
                let mask = match () {
                    () if mask.iter().all(Option::is_none) => "poison".into(),
                    () if mask.iter().all(|index| *index == Some(0)) => "zeroinitializer".into(),
                    () => format!("<{}>", comma(mask.iter().map(lane))),
                };
                format!("{all}, {} {mask}", ty.with_scalar(Type::Int(32)))
            }
            _ => all,
        }
    }

    pub(super) fn instruction(&self, function: &Function, instruction: &Instruction) -> String {
        let Instruction { opcode, name, .. } = instruction;
        let tail = opcode.call().and_then(|call| call.tail).map_or("", |tail| tail.keyword());
        let rest = if opcode.is_terminator() {
            self.terminator(function, instruction)
        } else {
            self.operation(function, instruction)
        };
        let text = spaced([
            name,
            word_if(!name.is_empty(), "="),
            tail,
            opcode.keyword(),
            &flags(instruction.flags),
            predicate(opcode),
            &rest,
        ]);
        comma([text].into_iter().chain(self.attachments(&instruction.attachments)))
    }

    fn operation(&self, function: &Function, instruction: &Instruction) -> String {
        let Instruction { opcode, ty, operands, .. } = instruction;
        let all = || self.typed_operands(opcode, operands, ty);
        let plain = |access: &Access, operands: &str| {
            spaced([
                word_if(access.ordering.is_some(), "atomic"),
                word_if(access.volatile, "volatile"),
                &after_access(operands, access, ""),
            ])
        };
        match opcode {
            Opcode::Binary(_) | Opcode::FloatBinary(_) | Opcode::ICmp(_) | Opcode::FCmp(_) => {
                format!("{}, {}", self.operand(&operands[0]), self.value(&operands[1]))
            }
            Opcode::Phi { incoming } => {
                let entry = |(value, block): (&Operand, &BlockId)| {
                    format!("[ {}, {} ]", self.value(value), function.block(*block).name)
                };
                format!("{ty:#} {}", comma(operands.iter().zip(incoming).map(entry)))
            }
            Opcode::Alloca { allocated, align, marker } => {
                let one = Operand::constant(Type::Int(32), Constant::Int(1u8.into()));
                let count = if operands[0] == one { String::new() } else { format!(", {}", all()) };
                let space = ty
                    .address_space()
                    .filter(|space| *space != 0)
                    .map(|space| format!(", addrspace({space})"));
                spaced([
                    marker.unwrap_or_default(),
                    &format!("{allocated:#}{count}, align {align}{}", space.unwrap_or_default()),
                ])
            }
            Opcode::Load(access) => plain(access, &format!("{ty:#}, {}", all())),
            Opcode::Store(access) => plain(access, &all()),
            Opcode::Fence { ordering, sync_scope: scope } => {
                spaced([&sync_scope(scope), ordering.keyword()])
            }
            Opcode::CmpXchg { access, failure, weak } => spaced([
                word_if(*weak, "weak"),
                word_if(access.volatile, "volatile"),
                &after_access(&all(), access, failure.keyword()),
            ]),
            Opcode::AtomicRmw { op, access } => spaced([
                word_if(access.volatile, "volatile"),
                op.keyword(),
                &after_access(&all(), access, ""),
            ]),
            Opcode::Call(call) => self.call(function, call, operands),
            Opcode::VaArg => format!("{}, {ty:#}", all()),
            Opcode::LandingPad { cleanup } => {
                let kind = |clause: &Operand| {
                    if matches!(clause.ty, Type::Array { .. }) { "filter" } else { "catch" }
                };
                let clauses = spaced(
                    operands
                        .iter()
                        .map(|clause| format!("{} {}", kind(clause), self.operand(clause))),
                );
                spaced([&format!("{ty:#}"), word_if(*cleanup, "cleanup"), &clauses])
            }
            Opcode::CatchPad | Opcode::CleanupPad => {
                format!("within {} [{}]", self.value(&operands[0]), self.operands(&operands[1..]))
            }
            _ => all(),
        }
    }

    fn terminator(&self, function: &Function, instruction: &Instruction) -> String {
        let operands = &instruction.operands;
        let label = |block: &BlockId| format!("label {}", function.block(*block).name);
        let labels = |blocks: &[BlockId]| format!("[{}]", comma(blocks.iter().map(label)));
        let unwind_to = |target: &Option<BlockId>| {
            format!("unwind {}", target.as_ref().map_or("to caller".into(), label))
        };
        let (all, pad) = (|| self.operands(operands), || self.value(&operands[0]));
        match &instruction.opcode {
            Opcode::Ret if operands.is_empty() => "void".into(),
            Opcode::Jump(target) => label(target),
            Opcode::Branch { if_true, if_false } => comma([all(), label(if_true), label(if_false)]),
            Opcode::Switch { default, cases } => {
                let ty = &operands[0].ty;
                let cases = cases.iter().map(|(value, target)| {
                    format!("\n    {ty} {}, {}", signed(value, ty), label(target))
                });
                format!("{}, {} [{}\n  ]", all(), label(default), cases.collect::<String>())
            }
            Opcode::IndirectBr { targets } => comma([all(), labels(targets)]),
            Opcode::Invoke { call, normal, unwind } => {
                format!(
                    "{} to {} unwind {}",
                    self.call(function, call, operands),
                    label(normal),
                    label(unwind)
                )
            }
            Opcode::CallBr { call, fallthrough, targets } => {
                format!(
                    "{} to {} {}",
                    self.call(function, call, operands),
                    label(fallthrough),
                    labels(targets)
                )
            }
            Opcode::CatchSwitch { handlers, unwind } => {
                format!("within {} {} {}", pad(), labels(handlers), unwind_to(unwind))
            }
            Opcode::CatchRet(target) => format!("from {} to {}", pad(), label(target)),
            Opcode::CleanupRet { unwind } => format!("from {} {}", pad(), unwind_to(unwind)),
            _ => all(),
        }
    }

    fn call(&self, caller: &Function, call: &Call, operands: &[Operand]) -> String {
        let callee = &operands[call.argument_count];
        let arguments =
            operands.iter().zip(&call.attributes.parameters).map(|(argument, attributes)| {
                spaced([
                    format!("{:#}", argument.ty),
                    value_attributes(attributes, &argument.ty),
                    self.value(argument),
                ])
            });
        let forwards = call.tail == Some(crate::TailKind::MustTail) && caller.ty.variadic;
        let bundles = comma(call.bundles.iter().map(|bundle| {
            format!(
                "{}({})",
                quote(bundle.tag.as_bytes()),
                self.operands(&operands[bundle.operands.clone()])
            )
        }));
        spaced([
            call.convention.as_deref().unwrap_or_default().to_owned(),
            value_attributes(&call.attributes.result, &call.ty.result),
            self.code_address_space(callee.ty.address_space().unwrap_or(0)),
            if call.ty.variadic {
                format!("{:#}", call.ty)
            } else {
                format!("{:#}", call.ty.result)
            },
            format!(
                "{}({})",
                self.value(callee),
                comma(arguments.chain(forwards.then(|| "...".into())))
            ),
            self.function_attributes(&call.attributes.function),
            if bundles.is_empty() { bundles } else { format!("[ {bundles} ]") },
        ])
    }
}
