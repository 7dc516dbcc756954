//! Marks on the functions of which a pasted text shows too little.

use crate::{Constant, Gap, GapKind, Instruction, Module, Opcode, Span, Symbol};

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
pub(super) fn doubt_alignments(target: &mut Module) {
    let stale_line = |instruction: &Instruction| {
        let (Opcode::Load(access) | Opcode::Store(access)) = &instruction.opcode else {
            return None;
        };
        let Constant::Global(id) = instruction.operands.last()?.as_constant()? else { return None };
        let global = target.global(*id);
        (global.initializer.is_some() && target.data_layout.global_align(global) < access.align)
            .then_some(instruction.line)
    };
    let gaps: Vec<Gap> = (target.definitions())
        .filter_map(|(id, function)| {
            let line = function.instructions.iter().find_map(stale_line)?;
            Some(Gap {
                kind: GapKind::StaleAlignment,
                symbol: Symbol::Function(id),
                span: Span::default(),
                line,
            })
        })
        .collect();
    target.gaps.extend(gaps);
}
