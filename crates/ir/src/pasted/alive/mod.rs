//! What Alive2 prints: pairs around `=>`, in LLVM's syntax or its own, among verdicts and counterexamples.

mod function;
mod instructions;
mod operands;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{Item, code, items, laid_out};
use super::{Outcome, Reading, Scope, Wanted, parse, refuse};
use crate::Module;
use crate::parse::Tolerance;

/// Whether only Alive2 prints such a line.
pub(super) fn is_mark(line: &str) -> bool {
    let is_label = line.starts_with(['#', '%']) && line.ends_with(':') && !line.contains(' ');
    line == "=>"
        || is_label
        || code(line).split('"').step_by(2).any(|unquoted| unquoted.contains("%#"))
}

fn is_rule(line: &str) -> bool {
    line.trim().len() >= 10 && line.trim().bytes().all(|byte| byte == b'-')
}

pub(super) fn read(lines: &[&str], wanted: Wanted, reading: &mut Reading) -> Outcome {
    let items = items(lines);
    let definitions: Vec<&Item> = items.iter().filter(|item| item.is_definition).collect();
    let arrows: Vec<usize> = (0..lines.len()).filter(|&at| lines[at].trim() == "=>").collect();
    if definitions.is_empty() || wanted == Wanted::Module && !arrows.is_empty() {
        return Ok(());
    }
    reading.note(None, "read as Alive2's printed form, without the verdicts and counterexamples around the functions");
    if arrows.is_empty() {
        let module = side(lines, &items.iter().collect::<Vec<_>>(), reading)?;
        reading.show("the text", &module);
        return reading.add(module).map(drop);
    }
    let mut pairs = Vec::new();
    for &arrow in &arrows {
        let after = definitions.partition_point(|item| item.lines.start < arrow);
        match after.checked_sub(1).map(|before| definitions[before]).zip(definitions.get(after)) {
            Some((source, target)) if source.lines.end <= arrow => {
                pairs.push((source, arrow, *target))
            }
            _ => {
                return refuse(
                    arrow,
                    "this `=>` needs a whole function before it and one after it",
                );
            }
        }
    }
    if pairs.len() > 1 {
        let has_rules = pairs
            .windows(2)
            .all(|it| (it[0].2.lines.end..it[1].0.lines.start).any(|at| is_rule(lines[at])));
        let is_unclear = |item: &&Item| {
            !item.is_definition && (!has_rules || !item.name.starts_with(['@', '%']))
        };
        if let Some(item) = items.iter().find(is_unclear) {
            return refuse(
                item.lines.start,
                "it is unclear which of the pairs this line belongs to; paste one pair at a time",
            );
        }
    }
    // A pair owns the lines from its rule, or else from the end of the pair before it.
    let start_of = |position: usize| {
        let floor = position.checked_sub(1).map_or(0, |before| pairs[before].2.lines.end);
        let source = pairs[position].0.lines.start;
        let rule = (floor..source).rev().find(|&at| is_rule(lines[at]));
        rule.filter(|&rule| definitions[0].lines.start < rule).unwrap_or(floor.min(source))
    };
    let within = |range: Range<usize>| {
        let position = |line| items.partition_point(|item| item.lines.start < line);
        &items[position(range.start)..position(range.end.max(range.start))]
    };
    for (position, &(source, arrow, target)) in pairs.iter().enumerate() {
        let end = if position + 1 < pairs.len() { start_of(position + 1) } else { lines.len() };
        let (before, after) = (within(start_of(position)..arrow), within(arrow..end));
        let is_own = |item: &Item| item.lines == source.lines || item.lines == target.lines;
        let earlier: FxHashMap<&str, bool> =
            before.iter().filter(|it| it.is_definition).map(|it| (it.name, is_own(it))).collect();
        let is_repeated = |item: &&Item| {
            item.is_definition
                && earlier.get(item.name).is_some_and(|&is_source| !is_source || !is_own(item))
        };
        if let Some(item) = after.iter().find(is_repeated) {
            return refuse(
                item.lines.start,
                "a `=>` compares only the two functions beside it, but this one is on both sides too",
            );
        }
        let scope = Scope::Pair(source.function_name(), target.function_name());
        let mut read_side = |own: &Item, near: &[Item], far: &[Item]| {
            let mut seen = FxHashSet::from_iter([source.name, target.name]);
            let others = near.iter().chain(far).filter(|item| seen.insert(item.name));
            let module = side(lines, &others.chain([own]).collect::<Vec<_>>(), reading)?;
            reading.add(module)
        };
        let (source, target) =
            (read_side(source, before, after)?, read_side(target, after, before)?);
        reading.show_and_compare(source, target, scope);
    }
    Ok(())
}

/// A module of these items: as they stand if that is LLVM's syntax, or else translated.
fn side(lines: &[&str], items: &[&Item], reading: &mut Reading) -> Outcome<Module> {
    let own = || items.iter().flat_map(|item| item.lines.clone()).map(|at| (at, lines[at]));
    let is_whole = |module: &Module| !module.gaps.iter().any(|gap| gap.kind.leaves_item_unread());
    if !own().any(|(_, line)| function::has_own_attributes(line))
        && let Ok(module) = parse(laid_out(own()), Tolerance::Snippet)
        && is_whole(&module)
    {
        return Ok(module);
    }
    // Only where the type comes of such an operation is its last field sure to be padding.
    if !own().any(|(_, line)| line.contains("_overflow"))
        && let Some((at, _)) = own().find(|(_, line)| line.contains(", i1, i"))
    {
        return refuse(at, "a struct whose last field may be Alive2's padding");
    }
    let translated = function::translate(lines, items)?;
    if !items.iter().any(|item| item.name == "datalayout") {
        reading.note(None, "Alive2 prints no data layout, so pointers are taken to have 64 bits and memory to be little-endian");
    }
    if let Some(line) = translated.first_decimal {
        reading.note(Some(line), "Alive2 may have rounded this constant; it is taken as printed");
    }
    let module = parse(laid_out(translated.lines), Tolerance::Snippet)?;
    for (name, bytes, line) in translated.initialised {
        let size = module
            .find_global(&name)
            .and_then(|id| module.data_layout.alloc_size(&module.global(id).ty));
        if size != Some(bytes) {
            return refuse(line, function::PARTLY_INITIALISED);
        }
    }
    Ok(module)
}
