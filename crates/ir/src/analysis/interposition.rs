//! Which definitions a linker or loader may replace with others.

use crate::{Alias, Function, Global, Linkage, Metadata, MetadataId, Module, Placement};

macro_rules! symbols {
    ($($symbol:ty),*) => {$(
        impl $symbol {
            /// Whether it may be replaced with a definition that means something else.
            pub fn is_interposable(&self) -> bool {
                self.linkage.is_interposable() || self.placement.may_be_preempted
            }
        }
    )*};
}

symbols!(Function, Global, Alias);

impl Module {
    /// Applies the module flag `SemanticInterposition`.
    pub(crate) fn mark_preemptable_symbols(&mut self) {
        let is_the_flag = |&id: &MetadataId| {
            matches!(&self.node(id).members[..], [_, (_, Metadata::String(name)), (_, Metadata::Value(value))]
                if **name == *b"SemanticInterposition" && value.as_u64() != Some(0))
        };
        let flags = self.named_metadata.iter().filter(|it| it.0.ends_with("llvm.module.flags"));
        if !flags.flat_map(|it| &it.1).any(is_the_flag) {
            return;
        }
        let mark = |linkage: Linkage, placement: &mut Placement| {
            let binds_locally =
                |word: &String| ["dso_local", "hidden", "protected"].contains(&&**word);
            placement.may_be_preempted =
                !linkage.is_local() && !placement.visibility.iter().any(binds_locally);
        };
        self.functions.iter_mut().for_each(|it| mark(it.linkage, &mut it.placement));
        self.globals.iter_mut().for_each(|it| mark(it.linkage, &mut it.placement));
        self.aliases.iter_mut().for_each(|it| mark(it.linkage, &mut it.placement));
    }
}
