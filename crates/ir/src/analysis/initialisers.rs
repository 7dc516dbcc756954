//! When globals of two modules start out the same.

use rustc_hash::FxHashMap;

use crate::{Constant, Global, GlobalId, Module, Operand, UnnamedAddr};

impl Global {
    /// Whether the linker is sure to take this definition, so that its alignment can be raised.
    pub fn is_strong_definition(&self) -> bool {
        self.initializer.is_some()
            && (self.linkage.is_local() || self.linkage == crate::Linkage::External)
    }

    /// Whether it is a constant that is sure to hold its initialiser.
    pub fn is_fixed(&self) -> bool {
        self.constant
            && self.initializer.is_some()
            && !self.is_interposable()
            && !self.externally_initialized
    }

    /// Whether it is a constant whose address nobody may rely on, so that an equal one can take its place.
    pub fn is_mergeable(&self) -> bool {
        let is_unnamed = self
            .unnamed_addr
            .is_some_and(|it| it == UnnamedAddr::Global || self.linkage.is_local());
        is_unnamed && self.is_fixed() && !self.placement.has_section()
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
pub fn same_constant(first: (&Module, &Operand), second: (&Module, &Operand)) -> bool {
    match_constants(first, second, &mut FxHashMap::default())
}

/// A constant of the source for which the target's initialisers have two copies, or one beside the constant itself.
pub fn split_constant<'m>(source: &'m Module, target: &Module) -> Option<&'m Global> {
    let mut partners = FxHashMap::default();
    for old in &source.globals {
        let Some(new) = target.find_global(&old.name).map(|id| target.global(id)) else { continue };
        let mut own = FxHashMap::default();
        let mut both = old.initializer.iter().zip(&new.initializer);
        if !both.all(|(a, b)| match_constants((source, a), (target, b), &mut own)) {
            continue;
        }
        for (i, j) in own {
            let whole = source.global(i);
            let is_also_kept = target.find_global(&whole.name).is_some_and(|kept| {
                kept != j && same_initialiser(source, whole, target, target.global(kept))
            });
            if is_also_kept || *partners.entry(i).or_insert(j) != j {
                return Some(whole);
            }
        }
    }
    None
}

/// Fills `partners` with the one global of the second module that stands for each of the first.
fn match_constants(
    (module, first): (&Module, &Operand),
    (other_module, second): (&Module, &Operand),
    partners: &mut FxHashMap<GlobalId, GlobalId>,
) -> bool {
    let mut pending = vec![(first, second)];
    while let Some((a, b)) = pending.pop() {
        let (Some(x), Some(y)) = (a.as_constant(), b.as_constant()) else { return false };
        let heads_match = match (x, y) {
            (Constant::Global(i), Constant::Global(j)) => {
                let (x, y) = (module.global(*i), other_module.global(*j));
                match partners.insert(*i, *j) {
                    Some(known) if known != *j => return false,
                    None if x.constant => pending.extend(x.initializer.iter().zip(&y.initializer)),
                    _ => {}
                }
                (x.name == y.name && x.constant == y.constant)
                    || (x.is_mergeable()
                        && y.is_fixed()
                        && y.thread_local.is_none()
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
