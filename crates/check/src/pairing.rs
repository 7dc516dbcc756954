//! Which function is compared with which.

use crate::request::Options;
use lockstep_ir::{Function, FunctionId, Module};
use rustc_hash::FxHashSet;

/// How many names a message lists.
const NAMES_SHOWN: usize = 8;

#[derive(Default)]
pub(crate) struct Pairing {
    /// In the order of the source's text.
    pub pairs: Vec<(FunctionId, Partner)>,
    /// Functions that have no partner and need none.
    pub lone_sources: Vec<FunctionId>,
    pub lone_targets: Vec<FunctionId>,
    pub errors: Vec<String>,
}

pub(crate) enum Partner {
    Found(FunctionId),
    /// A `@src` has no function of this name beside it.
    Missing(String),
    /// The second file does not define a function that others may call.
    Lost,
}

/// `@src` with `@tgt`, `@src1` with `@tgt1`, `@src_x` with `@tgt_x`.
pub(crate) fn within(module: &Module, options: &Options) -> Pairing {
    let (src, tgt) = stems(options);
    let mut pairing = Pairing::default();
    for (id, function) in module.definitions() {
        // One stem can extend the other, as `@f_new` does `@f`.
        let as_target = suffix(&function.name, tgt)
            .filter(|_| tgt.len() > src.len() || suffix(&function.name, src).is_none());
        if let Some(suffix) = as_target {
            pairing
                .lone_targets
                .extend(defined(module, &format!("{src}{suffix}")).is_none().then_some(id));
        } else if let Some(suffix) = suffix(&function.name, src) {
            let name = format!("{tgt}{suffix}");
            match defined(module, &name) {
                Some(target) => pairing.pairs.push((id, Partner::Found(target))),
                None if options.src_fn.is_some() && !suffix.is_empty() => {
                    pairing.lone_sources.push(id)
                }
                None => pairing.pairs.push((id, Partner::Missing(name))),
            }
        }
    }
    if pairing.pairs.is_empty() {
        return Pairing::failed(format!(
            "there is no @{src} and @{tgt} to compare; the text defines {}",
            names(module)
        ));
    }
    pairing.selected(module, module, options)
}

/// By name, or else `@src` of the first with `@tgt` of the second. Stems that the user chose come before equal names.
pub(crate) fn between(source: &Module, target: &Module, options: &Options) -> Pairing {
    let (src, tgt) = stems(options);
    let chose_stems = options.src_fn.is_some() || options.tgt_fn.is_some();
    let mut pairing = Pairing::default();
    let mut used = FxHashSet::default();
    for (id, function) in source.definitions() {
        let by_name = defined(target, &function.name);
        let by_stem = suffix(&function.name, src)
            .and_then(|suffix| defined(target, &format!("{tgt}{suffix}")));
        match if chose_stems { by_stem.or(by_name) } else { by_name.or(by_stem) } {
            Some(partner) => {
                used.insert(partner);
                pairing.pairs.push((id, Partner::Found(partner)));
            }
            None if crate::linkage::may_be_discarded(function.linkage) => {
                pairing.lone_sources.push(id)
            }
            None => pairing.pairs.push((id, Partner::Lost)),
        }
    }
    if used.is_empty() {
        let (first, second) = (names(source), names(target));
        return Pairing::failed(format!(
            "no function is defined in both texts; the first defines {first}, and the second {second}"
        ));
    }
    pairing
        .lone_targets
        .extend(target.definitions().map(|(id, _)| id).filter(|id| !used.contains(id)));
    pairing.selected(source, target, options)
}

impl Pairing {
    fn failed(message: String) -> Self {
        Self { errors: vec![message], ..Self::default() }
    }

    /// Only the pairs that `options.functions` names, by either side.
    fn selected(mut self, source: &Module, target: &Module, options: &Options) -> Self {
        if options.functions.is_empty() {
            return self;
        }
        let asked = || options.functions.iter().map(|name| bare(name));
        let wanted: FxHashSet<&str> = asked().collect();
        let mut found = FxHashSet::default();
        let all = list(self.pairs.iter().map(|(id, _)| source.function(*id)));
        self.pairs.retain(|(id, partner)| {
            let target =
                if let Partner::Found(id) = partner { Some(target.function(*id)) } else { None };
            let names = [Some(source.function(*id)), target]
                .into_iter()
                .flatten()
                .map(|function| &*function.name);
            let named: Vec<&str> = names.filter(|name| wanted.contains(name)).collect();
            found.extend(named.iter().copied());
            !named.is_empty()
        });
        let missing = asked().filter(|name| !found.contains(name));
        let errors = missing
            .map(|name| format!("there is no pair named @{name}; the pairs are {all}"))
            .collect();
        Self { pairs: self.pairs, errors, ..Self::default() }
    }
}

pub(crate) fn stems(options: &Options) -> (&str, &str) {
    (options.src_fn.as_deref().map_or("src", bare), options.tgt_fn.as_deref().map_or("tgt", bare))
}

fn bare(name: &str) -> &str {
    name.strip_prefix('@').unwrap_or(name)
}

fn suffix<'a>(name: &'a str, stem: &str) -> Option<&'a str> {
    name.strip_prefix(stem)
        .filter(|rest| rest.starts_with('_') || rest.bytes().all(|byte| byte.is_ascii_digit()))
}

fn defined(module: &Module, name: &str) -> Option<FunctionId> {
    module.find_function(name).filter(|&id| !module.function(id).is_declaration())
}

fn names(module: &Module) -> String {
    list(module.definitions().map(|(_, function)| function))
}

fn list<'a>(mut functions: impl Iterator<Item = &'a Function>) -> String {
    let shown: Vec<_> = functions
        .by_ref()
        .take(NAMES_SHOWN)
        .map(|function| format!("@{}", function.name))
        .collect();
    match functions.count() {
        _ if shown.is_empty() => "no function".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
