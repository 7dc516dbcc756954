//! What C needs whatever the relation: its own pairing and its own lines.

use crate::explain::Side;
use crate::finding::Finding;
use crate::linkage::Change;
use crate::pair::Pair;
use crate::pairing::{Pairing, Partner};
use lockstep_c::{first_line, is_from_header};
use lockstep_ir::{Alias, Function, FunctionId, Global, Module, Symbol, same_initialiser};
use lockstep_model::Promise;

/// The functions that `chosen` names. Otherwise every one that both files export, also through a table or as a constructor, or the only one of each. In a
/// file that exports none, the `static` ones count.
pub(crate) fn pairing(source: &Module, target: &Module, chosen: &[String]) -> Pairing {
    let defined = |module: &Module, name: &str| {
        module.find_function(name).filter(|&id| !module.function(id).is_declaration())
    };
    let exported = |module: &Module| -> Vec<FunctionId> {
        let exports = module.definitions().any(|(_, function)| !function.linkage.is_local());
        let tables = module
            .globals
            .iter()
            .filter(|it| !it.linkage.is_local() && !it.name.ends_with(".used"));
        let aliased =
            module.aliases.iter().filter(|it| !it.linkage.is_local()).map(|it| &it.target);
        let mut pending: Vec<_> = tables.flat_map(|it| &it.initializer).chain(aliased).collect();
        let mut listed = Vec::new();
        while let Some(part) = pending.pop() {
            for symbol in part.symbols() {
                if let (Symbol::Global(id), false) = (symbol, listed.contains(&symbol)) {
                    pending.extend(&module.global(id).initializer);
                }
                listed.push(symbol);
            }
        }
        let counts = |id, function: &Function| match exports {
            true => !function.linkage.is_local() || listed.contains(&Symbol::Function(id)),
            false => !is_from_header(module, function),
        };
        module
            .definitions()
            .filter(|&(id, function)| counts(id, function))
            .map(|(id, _)| id)
            .collect()
    };
    let names = |module: &Module| {
        let names: Vec<&str> = module
            .definitions()
            .filter(|it| !is_from_header(module, it.1))
            .take(8)
            .map(|(_, function)| &*function.name)
            .collect();
        if names.is_empty() { "nothing".into() } else { names.join(", ") }
    };
    let found = format!("the first defines {}, and the second {}", names(source), names(target));
    let (mut sources, mut targets) = (exported(source), exported(target));
    let only = if let ([first], [second]) = (&sources[..], &targets[..]) {
        Some((*first, *second))
    } else {
        None
    };
    let (mut pairs, mut errors) = (Vec::new(), Vec::new());
    for name in chosen {
        let ids = [source, target].map(|module| defined(module, name));
        match ids[0]
            .zip(ids[1])
            .or(only.filter(|only| ids[0] == Some(only.0) || ids[1] == Some(only.1)))
        {
            Some(pair) => pairs.extend((!pairs.contains(&pair)).then_some(pair)),
            None => errors.push(format!("the function {name} is not in both files; {found}")),
        }
    }
    if chosen.is_empty() {
        let namesake = |&id: &FunctionId| {
            Some((
                id,
                defined(target, &source.function(id).name).filter(|id| targets.contains(id))?,
            ))
        };
        pairs =
            only.map_or_else(|| sources.iter().filter_map(namesake).collect(), |only| vec![only]);
        errors.extend(
            pairs
                .is_empty()
                .then(|| format!("no function that is not static is in both files; {found}")),
        );
    }
    let reports_lone = chosen.is_empty() && errors.is_empty();
    sources.retain(|id| reports_lone && pairs.iter().all(|pair| pair.0 != *id));
    targets.retain(|id| reports_lone && pairs.iter().all(|pair| pair.1 != *id));
    let pairs =
        pairs.into_iter().map(|(source, target)| (source, Partner::Found(target))).collect();
    Pairing { pairs, lone_sources: sources, lone_targets: targets, errors }
}

/// The variables, tables and aliases that both files export, and that start with other contents.
pub(crate) fn changed_exports(source: &Module, target: &Module) -> Vec<Change> {
    let is_exported = |it: &&Global| !it.linkage.is_local() && it.initializer.is_some();
    let change = |old: &Global| {
        let new = Some(target.global(target.find_global(&old.name)?)).filter(is_exported)?;
        let (name, line) = (old.name.to_string(), lockstep_c::line_of_global(source, &old.name)?);
        (!same_initialiser(source, old, target, new)).then_some(Change {
            name,
            line,
            promise: Some(Promise::Contents),
        })
    };
    let aliased = |module: &Module, alias: &Alias| match alias.target.symbols()[..] {
        [Symbol::Function(id)] => {
            Some((module.function(id).name.clone(), first_line(module, module.function(id))))
        }
        _ => None,
    };
    let redirection = |old: &Alias| {
        let new = target.aliases.iter().find(|it| it.name == old.name && !it.linkage.is_local())?;
        let ((before, line), (after, _)) = (aliased(source, old)?, aliased(target, new)?);
        let name = old.name.to_string();
        (before != after).then_some(Change { name, line, promise: Some(Promise::Contents) })
    };
    let variables = source.globals.iter().filter(is_exported).filter_map(change);
    variables.chain(source.aliases.iter().filter_map(redirection)).collect()
}

/// The first and last C line of a function.
pub(crate) fn definition_lines(module: &Module, function: &Function) -> (u32, u32) {
    let first = first_line(module, function);
    let lines =
        function.instructions.iter().filter_map(|instruction| module.debug_line(instruction));
    (first, lines.fold(first, u32::max))
}

/// Turns the lines of a finding about compiled C from the IR's into C's.
pub(crate) fn to_c_lines(pair: &Pair, mut finding: Finding) -> Finding {
    let convert = |side: Side, line: &mut u32| {
        let side = if side == Side::Source { pair.source } else { pair.target };
        let function = side
            .module
            .definitions()
            .map(|(_, each)| each)
            .filter(|each| each.line <= *line)
            .last();
        let function = function.unwrap_or(side.module.function(side.function));
        let earlier =
            function.instructions.iter().rev().filter(|instruction| instruction.line <= *line);
        *line = earlier
            .filter_map(|each| side.module.debug_line(each))
            .next()
            .unwrap_or(first_line(side.module, function));
    };
    if let Some((side, line)) = &mut finding.line {
        convert(*side, line);
    }
    for phrase in finding.invariants.iter_mut().flat_map(|it| &mut it.title) {
        if let Some((side, mut line)) = phrase.place() {
            convert(side, &mut line);
            *phrase = lockstep_model::Phrase::line(side, line);
        }
    }
    let Some(example) = &mut finding.counterexample else { return finding };
    if let Some(cause) = &mut example.cause {
        convert(cause.side, &mut cause.line);
    }
    if let Some(difference) = &mut example.difference {
        difference.source.line.iter_mut().for_each(|line| convert(Side::Source, line));
        difference.target.line.iter_mut().for_each(|line| convert(Side::Target, line));
    }
    for (side, run) in [(Side::Source, &mut example.source), (Side::Target, &mut example.target)] {
        let steps = run.steps.iter_mut().map(|step| &mut step.line);
        let calls = run.calls.iter_mut().map(|call| &mut call.line);
        let choices = run.choices.iter_mut().map(|choice| &mut choice.line);
        steps.chain(calls).chain(choices).for_each(|line| convert(side, line));
    }
    finding
}
