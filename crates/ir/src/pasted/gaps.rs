//! Marks on the functions of which a pasted text shows too little.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::{Constant, Gap, GapKind, Global, Module, Opcode, Operand, Span, Symbol};

impl Module {
    /// `line` counts from 0.
    pub(super) fn add_gap(&mut self, kind: GapKind, function: &str, line: usize) {
        let gap = |id| Gap {
            kind,
            symbol: Symbol::Function(id),
            span: Span::default(),
            line: line as u32 + 1,
        };
        self.gaps.extend(self.find_function(function).map(gap));
    }
}

/// A pass on one function may align a global further, which a target whose globals are the source's does not show.
/// `raised` names the globals to which that has happened so far.
pub(super) fn doubt_alignments(target: &mut Module, raised: &mut FxHashSet<Arc<str>>) {
    let instructions =
        || target.definitions().flat_map(|(id, it)| it.instructions.iter().map(move |it| (id, it)));
    for (_, instruction) in instructions() {
        for (at, operand) in instruction.operands.iter().enumerate() {
            let align = match &instruction.opcode {
                Opcode::Load(access) | Opcode::Store(access)
                    if at + 1 == instruction.operands.len() =>
                {
                    Some(access.align)
                }
                opcode => opcode.call().and_then(|it| it.attributes.parameters.get(at)?.align),
            };
            let is_raised = |global: &&Global| {
                global.initializer.is_some()
                    && Some(target.data_layout.global_align(global)) < align
            };
            raised.extend(global_in(target, operand).filter(is_raised).map(|it| it.name.clone()));
        }
    }
    let is_stale =
        |operand: &Operand| global_in(target, operand).is_some_and(|it| raised.contains(&it.name));
    let gaps: Vec<Gap> = (instructions().filter(|(_, it)| it.operands.iter().any(is_stale)))
        .map(|(id, it)| Gap {
            kind: GapKind::StaleAlignment,
            symbol: Symbol::Function(id),
            span: Span::default(),
            line: it.line,
        })
        .collect();
    target.gaps.extend(gaps);
}

fn global_in<'m>(module: &'m Module, operand: &Operand) -> Option<&'m Global> {
    match operand.as_constant()? {
        Constant::Global(id) => Some(module.global(*id)),
        _ => operand.parts().iter().find_map(|part| global_in(module, part)),
    }
}
