//! The rules of a valid module. The parser applies the local ones as it goes, and `verify` those that need the whole.

pub(crate) mod attributes;
mod body;
mod intrinsics;
pub(crate) mod typing;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::intrinsics::fits_signature;
use crate::error::{Fault, ensure};
use crate::{
    Alias, AliasId, Constant, Function, FunctionId, Global, Linkage, MAX_NESTING, Module, Span,
    Symbol, Type,
};

/// Mentions of symbols, which may precede what they name.
#[derive(Default)]
pub(crate) struct References {
    /// Each with the address space that the mention gives it.
    pub addresses: Vec<(Symbol, u32, Span)>,
    pub blocks: Vec<(FunctionId, Arc<str>, Span)>,
}

/// At most one fault for each item.
pub(crate) fn verify(module: &Module, references: &References) -> Vec<Fault> {
    let functions = module.functions.iter().map(|function| check_function(module, function));
    let globals = module.globals.iter().map(check_global);
    let aliases = module.aliases.iter().map(|alias| check_alias(module, alias));
    functions
        .chain(globals)
        .chain(aliases)
        .chain([check_references(module, references)])
        .filter_map(Result::err)
        .collect()
}

fn check_function(module: &Module, function: &Function) -> Result<(), Fault> {
    let Function { name, ty, linkage, .. } = function;
    // The word `define` or `declare`, since the whole body would be too much to mark.
    let span = Span { end: function.span.start + "define".len() as u32, ..function.span };
    let is_intrinsic = name.starts_with("llvm.");
    let special = ty
        .parameters
        .iter()
        .chain([&ty.result])
        .find(|ty| matches!(ty, Type::Metadata | Type::Token));
    ensure!(
        is_intrinsic || special.is_none(),
        span,
        "only an intrinsic can take or return metadata or a token"
    );
    attributes::check_signature_attributes(&function.attributes, ty, span)?;
    if function.is_declaration() {
        ensure!(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            span,
            "a declaration cannot be `{linkage}`"
        );
        return Ok(());
    }
    ensure!(
        !is_intrinsic,
        span,
        "@{name} cannot be defined: names that start with `llvm.` are intrinsics"
    );
    ensure!(
        !matches!(linkage, Linkage::ExternWeak | Linkage::Common | Linkage::Appending),
        span,
        "a definition cannot be `{linkage}`"
    );
    body::check_body(module, function)
}

fn check_global(global: &Global) -> Result<(), Fault> {
    let Global { ty, span, .. } = global;
    let scalable = matches!(ty, Type::ScalableVector { .. });
    let fits = ty.is_sized() && !scalable
        || global.initializer.is_none() && (ty.is_aggregate() || matches!(ty, Type::Opaque(_)));
    ensure!(fits, *span, "a global cannot have the type {ty:#}");
    ensure!(
        global.linkage != Linkage::Common || !global.constant,
        *span,
        "a `common` global cannot be constant"
    );
    ensure!(
        global.linkage != Linkage::Appending || matches!(ty, Type::Array { .. }),
        *span,
        "only an array can be `appending`"
    );
    Ok(())
}

fn check_alias(module: &Module, alias: &Alias) -> Result<(), Fault> {
    let mut pending = vec![&alias.target];
    let mut followed: Vec<AliasId> = Vec::new();
    while let Some(operand) = pending.pop() {
        match operand.as_constant() {
            Some(Constant::Expression(expression)) => pending.extend(&expression.operands),
            Some(Constant::Alias(id)) => {
                followed.push(*id);
                let ends = followed.len() <= MAX_NESTING as usize;
                ensure!(
                    ends,
                    alias.span,
                    "this alias stands for itself, or passes more than {MAX_NESTING} others"
                );
                pending.push(&module.alias(*id).target);
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_references(module: &Module, references: &References) -> Result<(), Fault> {
    for &(symbol, used, span) in &references.addresses {
        let (name, space) = match symbol {
            Symbol::Function(id) => (&module.function(id).name, module.function(id).address_space),
            Symbol::Global(id) => (&module.global(id).name, module.global(id).address_space),
            Symbol::Alias(id) => {
                (&module.alias(id).name, module.alias(id).target.ty.address_space().unwrap_or(0))
            }
        };
        ensure!(
            space == used,
            span,
            "@{name} has type {}, but is used here as {}",
            Type::Ptr(space),
            Type::Ptr(used)
        );
        // Objective-C's runtime calls are named in bundles.
        let is_intrinsic = matches!(symbol, Symbol::Function(_))
            && name.starts_with("llvm.")
            && !name.starts_with("llvm.objc.");
        ensure!(!is_intrinsic, span, "the intrinsic @{name} can only be called");
    }
    let mut blocks_of = FxHashMap::<FunctionId, FxHashSet<&str>>::default();
    for (id, block, span) in &references.blocks {
        let function = module.function(*id);
        let blocks = blocks_of
            .entry(*id)
            .or_insert_with(|| function.blocks.iter().skip(1).map(|block| &*block.name).collect());
        ensure!(
            blocks.contains(&**block),
            *span,
            "@{} has no block {block} whose address can be taken",
            function.name
        );
    }
    Ok(())
}
