//! What other modules can see of a module beside the behaviour of its functions, and what the target changes of that.

mod additions;

use lockstep_ir::{
    Exposure, Function, Global, GlobalId, Linkage, Metadata, Module, Placement, UnnamedAddr,
    same_initialiser,
};
use lockstep_model::Promise;

/// A symbol of the source that the target does not keep as it is.
pub(crate) struct Change {
    pub name: String,
    pub line: u32,
    /// `None` if it is gone.
    pub promise: Option<Promise>,
}

/// The properties that globals and functions share.
struct Outline<'m> {
    linkage: Linkage,
    placement: &'m Placement,
    unnamed_addr: Option<UnnamedAddr>,
    address_space: u32,
    align: u64,
}

impl Outline<'_> {
    /// `is_noticed` says whether its address may matter within the module.
    fn change_in(&self, new: &Outline, is_noticed: bool) -> Option<Promise> {
        let is_visible = !self.linkage.is_local() || !new.linkage.is_local();

        let differ = |a: &[String], b: &[String]| {
            !a.iter().all(|it| b.contains(it)) || !b.iter().all(|it| a.contains(it))
        };
        let changes = [
            (Promise::Linkage, is_visible && self.linkage != new.linkage),
            (
                Promise::Visibility,
                is_visible && differ(&self.placement.visibility, &new.placement.visibility),
            ),
            (Promise::Section, differ(&self.placement.sections, &new.placement.sections)),
            (Promise::AddressSpace, self.address_space != new.address_space),
            // Padding would break up a section that is read as an array.
            (
                Promise::GlobalAlign,
                new.align < self.align || (self.placement.has_section() && new.align != self.align),
            ),
            (
                Promise::UnnamedAddr,
                loses_its_address(self.unnamed_addr, new.unnamed_addr, is_visible, is_noticed),
            ),
        ];
        changes.into_iter().find(|it| it.1).map(|it| it.0)
    }
}

/// Whether a symbol's address stops being significant to someone who may look at it.
fn loses_its_address(
    old: Option<UnnamedAddr>,
    new: Option<UnnamedAddr>,
    is_visible: bool,
    is_noticed: bool,
) -> bool {
    let everywhere = Some(UnnamedAddr::Global);
    ((is_visible || is_noticed) && new == everywhere && old != everywhere)
        || (is_noticed && new.is_some() && old.is_none())
}

fn of_global<'m>(module: &Module, global: &'m Global) -> Outline<'m> {
    let Global { linkage, unnamed_addr, address_space, .. } = *global;
    // A declaration's alignment is what its users rely on, and their checks see to that.
    let align =
        if global.initializer.is_some() { module.data_layout.global_align(global) } else { 0 };
    Outline { linkage, placement: &global.placement, unnamed_addr, address_space, align }
}

fn of_function(function: &Function) -> Outline<'_> {
    let Function { linkage, unnamed_addr, address_space, .. } = *function;
    Outline {
        linkage,
        placement: &function.placement,
        unnamed_addr,
        address_space,
        align: function.align.unwrap_or(1),
    }
}

/// Whether the metadata by which two globals direct the linker is the same.
fn same_directions<'m>(
    (source, old): (&'m Module, &Global),
    (target, new): (&'m Module, &Global),
) -> bool {
    ["absolute_symbol", "associated", "exclude"].into_iter().all(|name| {
        let members = |module: &'m Module, global: &Global| {
            let attachment = global.attachments.iter().find(|it| &*it.name == name)?;
            Some(&module.node(attachment.node).members)
        };
        let is_same = |((_, a), (_, b)): (&(_, Metadata), &(_, Metadata))| match (a, b) {
            (Metadata::Value(a), Metadata::Value(b)) => {
                lockstep_ir::same_constant((source, a), (target, b))
            }
            _ => false,
        };
        match (members(source, old), members(target, new)) {
            (Some(a), Some(b)) => a.len() == b.len() && a.iter().zip(b).all(is_same),
            (a, b) => a.is_none() && b.is_none(),
        }
    })
}

/// Whether another member of the symbol's comdat stays. The linker takes a comdat whole from one module.
fn leaves_a_comdat(target: &Module, name: &str, placement: &Placement) -> bool {
    let functions = target.functions.iter().map(|it| it.placement.comdat(&it.name));
    let mut kept = functions.chain(target.globals.iter().map(|it| it.placement.comdat(&it.name)));
    placement.comdat(name).is_some_and(|own| kept.any(|it| it == Some(own)))
}

/// A promise that the target adds to a definition of which the linker may choose another module's copy.
fn new_promise_of_a_copy(old: &Function, new: &Function) -> Option<Promise> {
    let is_copy = old.is_interposable() || old.linkage.has_copies();
    (is_copy && !old.is_declaration()).then(|| added_promise(old, new)).flatten()
}

fn added_promise(old: &Function, new: &Function) -> Option<Promise> {
    old.attributes.claims().zip(new.attributes.claims()).find_map(|(old, new)| {
        let old = old.unwrap_or_default();
        new.ok()?
            .into_iter()
            .find(|it| it.promise != Promise::Processor && !it.is_covered_by(&old))
            .map(|it| it.promise)
    })
}

/// Of a private function, whose callers cannot answer for this: it decides which registers carry a vector.
fn changes_processor(old: &Function, new: &Function) -> bool {
    let features = |it: &Function| {
        let claims = it.attributes.function.claims().unwrap_or_default().into_iter();
        claims.filter(|it| it.promise == Promise::Processor).collect::<Vec<_>>()
    };
    old.linkage.is_local() && features(old) != features(new)
}

fn is_called(module: &Module, name: &str) -> bool {
    let (id, mut all) =
        (module.find_function(name), module.functions.iter().flat_map(|it| &it.instructions));
    id.is_some() && all.any(|it| it.called_function() == id)
}

/// Whether an optimiser may drop the definition once nothing in the module uses it.
pub(crate) fn may_be_discarded(linkage: Linkage) -> bool {
    linkage.is_local()
        || matches!(
            linkage,
            Linkage::AvailableExternally | Linkage::LinkOnce | Linkage::LinkOnceOdr
        )
}

pub(crate) fn changes(source: &Module, target: &Module) -> Vec<Change> {
    let mut search = Search { source, target, exposure: Exposure::new(target), found: Vec::new() };
    search.kinds();
    search.variables();
    search.found.extend(additions::changes(source, target));
    search.functions();
    search.definitions();
    search.aliases();
    search.directives();
    search.found
}

struct Search<'m> {
    source: &'m Module,
    target: &'m Module,
    /// Of the target's symbols.
    exposure: Exposure,
    found: Vec<Change>,
}

impl Search<'_> {
    fn add(&mut self, name: &str, line: u32, promise: Option<Promise>) {
        self.found.push(Change { name: name.to_owned(), line, promise });
    }

    fn is_taken(&self, name: &str) -> bool {
        self.target.symbol(name).is_some_and(|it| self.exposure.is_taken(it))
    }

    fn is_noticed(&self, name: &str) -> bool {
        self.target.symbol(name).is_some_and(|it| self.exposure.is_noticed(it))
    }

    /// Of a declaration. An indirect call is bound by it, yet does not show it.
    fn new_promise_behind_a_pointer(&self, old: &Function) -> Option<Promise> {
        let new = self.target.function(self.target.find_function(&old.name)?);
        // The check of a direct call holds what LLVM infers of the C library to its contract.
        let is_checked =
            lockstep_ir::is_c_library_name(&old.name) && is_called(self.target, &old.name);
        let added = added_promise(old, new).filter(|it| *it == Promise::NoReturn || !is_checked);
        let changed = added.or((old.convention != new.convention).then_some(Promise::Linkage));
        changed.filter(|_| new.is_declaration() && self.is_taken(&old.name))
    }

    /// A name that other modules can use, and that now stands for another kind of thing.
    fn kinds(&mut self) {
        let source = self.source;
        let globals = source.globals.iter().map(|it| (&it.name, it.linkage, it.line));
        let functions = source.functions.iter().map(|it| (&it.name, it.linkage, it.line));
        let aliases = source.aliases.iter().map(|it| (&it.name, it.linkage, it.line));
        for (name, linkage, line) in globals.chain(functions).chain(aliases) {
            let [old, new] = [source, self.target]
                .map(|it| it.symbol(name).map(|it| std::mem::discriminant(&it)));
            if may_be_discarded(linkage) && !linkage.is_local() && new.is_some() && new != old {
                self.add(name, line, Some(Promise::Linkage));
            }
        }
    }

    fn variables(&mut self) {
        let (source, target) = (self.source, self.target);
        for old in &source.globals {
            let Some(new) = target.find_global(&old.name).map(|id| target.global(id)) else {
                if old.initializer.is_some()
                    && (!may_be_discarded(old.linkage)
                        || leaves_a_comdat(target, &old.name, &old.placement))
                {
                    self.add(&old.name, old.line, None);
                }
                continue;
            };
            let size = |module: &Module, it: &Global| module.data_layout.alloc_size(&it.ty);
            let is_kept = (old.constant, old.externally_initialized, size(source, old))
                == (new.constant, new.externally_initialized, size(target, new))
                && same_initialiser(source, old, target, new);
            // Each side's own constants have their own initialiser, which the checks of their users see.
            let is_own = old.constant
                && new.constant
                && old.linkage.is_local()
                && new.linkage.is_local()
                && !old.externally_initialized
                && !new.externally_initialized
                && !old.placement.has_section()
                && !new.placement.has_section();
            let claims_alignment = !new.is_strong_definition()
                && target.data_layout.global_align(new) > source.data_layout.global_align(old);
            let promise = (!is_kept && !is_own)
                .then_some(Promise::Contents)
                .or((old.thread_local != new.thread_local).then_some(Promise::ThreadLocal))
                .or((claims_alignment && self.is_taken(&old.name)).then_some(Promise::GlobalAlign))
                .or((!same_directions((source, old), (target, new))).then_some(Promise::Linkage))
                .or_else(|| {
                    let (before, after) = (of_global(source, old), of_global(target, new));
                    let before =
                        Outline { align: if is_kept { before.align } else { 0 }, ..before };
                    before.change_in(&after, self.is_noticed(&old.name))
                });
            promise.into_iter().for_each(|promise| self.add(&old.name, old.line, Some(promise)));
        }
        if let Some(old) = lockstep_ir::split_constant(source, target) {
            self.add(&old.name, old.line, Some(Promise::UnnamedAddr));
        }
    }

    fn functions(&mut self) {
        let (source, target) = (self.source, self.target);
        for old in &source.functions {
            let new = target
                .find_function(&old.name)
                .map(|id| target.function(id))
                .filter(|it| it.is_declaration() == old.is_declaration());
            let promise = new
                .and_then(|new| {
                    of_function(old).change_in(&of_function(new), self.is_noticed(&old.name))
                })
                // A declaration's linkage is judged below.
                .filter(|it| !old.is_declaration() || *it != Promise::Linkage)
                .or_else(|| new_promise_of_a_copy(old, new?))
                .or_else(|| self.new_promise_behind_a_pointer(old))
                .or_else(|| changes_processor(old, new?).then_some(Promise::Processor));
            if new.is_none()
                && may_be_discarded(old.linkage)
                && leaves_a_comdat(target, &old.name, &old.placement)
            {
                self.add(&old.name, old.line, None);
            }
            promise.into_iter().for_each(|promise| self.add(&old.name, old.line, Some(promise)));
        }
    }

    fn definitions(&mut self) {
        let (source, target) = (self.source, self.target);
        for old in &source.functions {
            let new = target.find_function(&old.name).map(|id| target.function(id));
            let is_own = |it: &Function| it.linkage.is_local();
            if new.is_some_and(|new| {
                let is_weak = |it: &Function| it.linkage == Linkage::ExternWeak;
                let is_needed = is_own(old)
                    || is_own(new)
                    || (self.is_taken(&old.name)
                        && (old.is_declaration() || may_be_discarded(old.linkage)))
                    || (!old.is_declaration()
                        && may_be_discarded(old.linkage)
                        && is_called(target, &old.name));
                is_weak(old) != is_weak(new)
                    || (new.is_declaration() != old.is_declaration()
                        && is_needed
                        && old.linkage != Linkage::AvailableExternally)
            }) {
                self.add(&old.name, old.line, Some(Promise::Linkage));
            }
        }
    }

    fn aliases(&mut self) {
        let (source, target) = (self.source, self.target);
        for old in &source.aliases {
            let spelling = |module: &Module, it: &lockstep_ir::Alias| {
                let context = module.functions.first();
                (
                    it.ifunc,
                    it.linkage,
                    it.thread_local.clone(),
                    it.placement.clone(),
                    context.map(|function| module.display_value(function, &it.target)),
                )
            };
            match target.aliases.iter().find(|it| it.name == old.name) {
                Some(new)
                    if spelling(source, old) != spelling(target, new)
                        || !lockstep_ir::same_constant(
                            (source, &old.target),
                            (target, &new.target),
                        ) =>
                {
                    self.add(&old.name, old.line, Some(Promise::Contents))
                }
                Some(new)
                    if loses_its_address(
                        old.unnamed_addr,
                        new.unnamed_addr,
                        true,
                        self.is_noticed(&old.name),
                    ) =>
                {
                    self.add(&old.name, old.line, Some(Promise::UnnamedAddr))
                }
                None if !may_be_discarded(old.linkage) => self.add(&old.name, old.line, None),
                _ => {}
            }
        }
    }

    fn directives(&mut self) {
        let (source, target) = (self.source, self.target);
        let assembly = |module: &Module| {
            module
                .directives
                .iter()
                .filter(|it| !it.starts_with("source_filename") && !it.starts_with('$'))
                .cloned()
                .collect::<Vec<_>>()
        };
        let comdats = |module: &Module| {
            module
                .directives
                .iter()
                .filter_map(|it| it.strip_prefix('$')?.split_once('='))
                .map(|(name, kind)| (name.trim().to_owned(), kind.trim().to_owned()))
                .collect::<Vec<_>>()
        };
        let kept = comdats(target);
        for (name, _) in comdats(source)
            .iter()
            .filter(|(name, kind)| kept.iter().any(|it| it.0 == *name && it.1 != *kind))
        {
            self.add(name, 1, Some(Promise::Section));
        }
        let platform = |module: &Module| {
            let parts = module
                .triple
                .as_ref()?
                .split('-')
                .filter(|it| !matches!(*it, "" | "unknown" | "pc"));
            Some(parts.collect::<Vec<_>>().join("-"))
        };
        if platform(source).zip(platform(target)).is_some_and(|(old, new)| old != new) {
            self.add("target triple", 1, Some(Promise::Contents));
        }
        let (old, new) = (&source.data_layout, &target.data_layout);
        if old.big_endian != new.big_endian {
            self.add("byte order", 1, Some(Promise::Contents));
        } else if !old.text.is_empty() && !new.text.is_empty() && !old.agrees_with(new) {
            self.add("target datalayout", 1, Some(Promise::Contents));
        }
        let libraries = |module: &Module| {
            let lists = module
                .named_metadata
                .iter()
                .filter(|it| matches!(&*it.0, "llvm.linker.options" | "llvm.dependent-libraries"));
            lists.flat_map(|it| &it.1).map(|&id| module.spell_node(id)).collect::<Vec<_>>()
        };
        if libraries(source) != libraries(target) {
            self.add("linker options", 1, Some(Promise::Contents));
        }
        if assembly(source) != assembly(target) {
            self.add("module asm", 1, Some(Promise::Contents));
        }
    }
}

impl Change {
    pub fn sentence(&self) -> String {
        if self.name.contains(' ') && self.line == 1 {
            return format!("The two sides differ in their `{}`.", self.name);
        }
        let what = match self.promise {
            None => {
                return format!(
                    "Other modules may use @{}, but the target does not define it.",
                    self.name
                );
            }
            Some(Promise::Contents) => "size, initialiser or constness".to_owned(),
            Some(Promise::Linkage) => "linkage".to_owned(),
            Some(Promise::Visibility) => "visibility".to_owned(),
            Some(promise) => promise.to_string(),
        };
        format!("The two sides differ in the {what} of @{}.", self.name)
    }
}

/// The source's variables that nothing can write, and that the target has made constants or folded away.
pub(crate) fn variables_made_constant(source: &Module, target: &Module) -> Vec<GlobalId> {
    let is_changed = |it: &Global| {
        !it.constant
            && it.linkage.is_local()
            && target.find_global(&it.name).is_none_or(|id| target.global(id).constant)
    };
    let mut found: Vec<GlobalId> = (0..source.globals.len())
        .map(GlobalId::new)
        .filter(|&id| is_changed(source.global(id)))
        .collect();
    if !found.is_empty() {
        let exposure = Exposure::new(source);
        found.retain(|&id| exposure.is_only_read(source, id));
    }
    found
}
