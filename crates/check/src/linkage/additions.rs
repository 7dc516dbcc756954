//! What the target defines, or uses, that the source does not.

use lockstep_ir::{Linkage, Module, Placement, Symbol, is_c_library_name};
use lockstep_model::Promise;

use super::Change;

struct Definition<'m> {
    name: &'m str,
    linkage: Linkage,
    placement: &'m Placement,
}

impl<'m> Definition<'m> {
    /// `None` for a declaration.
    fn of(module: &'m Module, symbol: Symbol) -> Option<Self> {
        let (name, linkage, placement) = match symbol {
            Symbol::Function(id) => {
                let it = Some(module.function(id)).filter(|it| !it.is_declaration())?;
                (&it.name, it.linkage, &it.placement)
            }
            Symbol::Global(id) => {
                let it = Some(module.global(id)).filter(|it| it.initializer.is_some())?;
                (&it.name, it.linkage, &it.placement)
            }
            Symbol::Alias(id) => {
                let it = module.alias(id);
                (&it.name, it.linkage, &it.placement)
            }
        };
        Some(Definition { name, linkage, placement })
    }

    fn named(module: &'m Module, name: &str) -> Option<Self> {
        Self::of(module, module.symbol(name)?)
    }

    fn comdat(&self) -> Option<&str> {
        self.placement.comdat(self.name)
    }

    /// How it may matter to a program that does not name it.
    fn side_effect(&self, was_declared: bool) -> Option<Promise> {
        // The code generator calls the C library and the runtime library by name.
        let is_reserved = is_c_library_name(self.name)
            || self.name.starts_with("__")
            || self.name.starts_with("_Unwind_");
        match self.linkage {
            Linkage::Appending => Some(Promise::Contents),
            _ if self.placement.has_section() => Some(Promise::Contents),
            Linkage::AvailableExternally => (!was_declared).then_some(Promise::Linkage),
            Linkage::Private => None,
            _ => is_reserved.then_some(Promise::Linkage),
        }
    }
}

pub(super) fn changes(source: &Module, target: &Module) -> Vec<Change> {
    let functions = target.functions.iter().map(|it| &it.name);
    let names = functions
        .chain(target.globals.iter().map(|it| &it.name))
        .chain(target.aliases.iter().map(|it| &it.name));
    let users = std::cell::LazyCell::new(|| [source.users(), target.users()]);
    let change = |new: Definition| {
        let old = Definition::named(source, new.name);
        // A member is lost with its comdat when the linker takes another module's, which may lack it.
        let has_new_stranger = || {
            let [before, after] =
                [(source, &users[0]), (target, &users[1])].map(|(module, users)| {
                    let all =
                        module.symbol(new.name).and_then(|it| users.get(&it)).into_iter().flatten();
                    let all = all.filter_map(|&it| Definition::of(module, it));
                    all.filter(|it| it.comdat() != new.comdat())
                        .map(|it| it.name)
                        .collect::<Vec<_>>()
                });
            after.iter().any(|it| !before.contains(it))
        };
        let may_be_lost = new.comdat().is_some() && (new.linkage.is_local() || old.is_none());
        let promise =
            (new.side_effect(source.symbol(new.name).is_some()).filter(|_| old.is_none()))
                .or_else(|| (may_be_lost && has_new_stranger()).then_some(Promise::Section))?;
        Some(Change { name: new.name.to_owned(), line: 1, promise: Some(promise) })
    };
    names.filter_map(|name| change(Definition::named(target, name)?)).collect()
}
