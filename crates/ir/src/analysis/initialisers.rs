//! When globals of two modules start out the same.

use crate::{Constant, Global, Module, UnnamedAddr};

impl Global {
    /// Whether the linker is sure to take this definition, so that its alignment can be raised.
    pub fn is_strong_definition(&self) -> bool {
        self.initializer.is_some()
            && (self.linkage.is_local() || self.linkage == crate::Linkage::External)
    }

    /// Whether it is a constant whose address nobody may rely on, so that an equal one can take its place.
    pub fn is_mergeable(&self) -> bool {
        let is_unnamed = self
            .unnamed_addr
            .is_some_and(|it| it == UnnamedAddr::Global || self.linkage.is_local());
        is_unnamed
            && self.constant
            && self.initializer.is_some()
            && !self.is_interposable()
            && !self.placement.has_section()
    }
}

/// Whether two initialisers are equal, with those of the constants that they point at.
pub fn same_initialiser(
    module: &Module,
    global: &Global,
    other_module: &Module,
    other: &Global,
) -> bool {
    let (Some(first), Some(second)) = (&global.initializer, &other.initializer) else {
        return global.initializer.is_none() && other.initializer.is_none();
    };
    same_constant((module, first), (other_module, second))
}

/// Whether two constants are equal, with the initialisers of the constants that they point at.
pub fn same_constant(
    (module, first): (&Module, &crate::Operand),
    (other_module, second): (&Module, &crate::Operand),
) -> bool {
    let (mut pending, mut seen) = (vec![(first, second)], rustc_hash::FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        let (Some(x), Some(y)) = (a.as_constant(), b.as_constant()) else { return false };
        let heads_match = match (x, y) {
            (Constant::Global(i), Constant::Global(j)) => {
                let (x, y) = (module.global(*i), other_module.global(*j));
                if x.constant && seen.insert((*i, *j)) {
                    pending.extend(x.initializer.iter().zip(&y.initializer));
                }
                (x.name == y.name && x.constant == y.constant)
                    || (x.is_mergeable()
                        && y.constant
                        && y.initializer.is_some()
                        && !y.is_interposable()
                        && module.data_layout.global_align(x)
                            <= other_module.data_layout.global_align(y))
            }
            (Constant::Function(i), Constant::Function(j)) => {
                module.function(*i).name == other_module.function(*j).name
            }
            (Constant::Alias(i), Constant::Alias(j)) => {
                module.alias(*i).name == other_module.alias(*j).name
            }
            (
                Constant::BlockAddress { function: i, block: a },
                Constant::BlockAddress { function: j, block: b },
            ) => (&module.function(*i).name, a) == (&other_module.function(*j).name, b),
            (Constant::Aggregate(_), Constant::Aggregate(_))
            | (Constant::Splat(_), Constant::Splat(_)) => true,
            (Constant::Expression(x), Constant::Expression(y)) => {
                (&x.opcode, x.flags) == (&y.opcode, y.flags)
                    && (y.in_range.is_none() || x.in_range == y.in_range)
            }
            _ => x == y,
        };
        if a.ty != b.ty || !heads_match || x.parts().len() != y.parts().len() {
            return false;
        }
        pending.extend(x.parts().iter().zip(y.parts()));
    }
    true
}
