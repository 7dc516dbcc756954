//! The target of a test, rebuilt from the CHECK lines that `update_test_checks.py` wrote.

mod directives;
mod function;
mod runs;
mod variables;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::directives::is_label;
use self::directives::{Block, Directives};
use self::function::Rebuilt;
use self::runs::Run;
use self::variables::Variables;
use super::gaps::doubt_alignments;
use super::items::{self, Item};
use super::{Comparison, Failure, Outcome, Reading, Scope, parse, refuse};
use crate::parse::Tolerance;
use crate::{GapKind, Module};

/// Each round gives up on the functions in which the parser found faults.
const MAX_ROUNDS: usize = 10;

pub(super) fn read(
    lines: &[&str],
    items: &[Item],
    tolerance: Tolerance,
    reading: &mut Reading,
) -> Outcome {
    let directives = Directives::of(lines);
    let definitions: FxHashMap<&str, &Item> =
        items.iter().filter(|item| item.is_definition).map(|item| (item.name, item)).collect();
    reading.note(None, "the target was rebuilt from the CHECK lines; what they do not show, such as a signature, is as in the source");
    reading.is_from_checks = true;
    let mut done = FxHashSet::default();
    for run in runs::runs(lines, items, &directives.blocks) {
        let mut named = FxHashSet::default();
        let blocks = directives
            .blocks
            .iter()
            .filter(|block| run.prefixes.iter().any(|prefix| prefix == block.prefix));
        let checked: Vec<(&Block, &Item)> = blocks
            .filter_map(|block| Some((block, *definitions.get(block.function)?)))
            .filter(|(block, _)| named.insert(block.function))
            .collect();
        let globals =
            directives.others.iter().filter(|line| run.prefixes.iter().any(|it| it == line.prefix));
        let globals: Vec<usize> =
            globals.filter(|it| it.text.contains(" = ")).map(|it| it.line).collect();
        let fresh = (checked.iter()).filter(|(block, _)| {
            done.insert((block.line, run.target_lines.clone(), globals.clone()))
        });
        let functions: Vec<String> = fresh.map(|(_, item)| item.function_name()).collect();
        if functions.is_empty() {
            continue;
        }
        let mut shared: Vec<String> = lines.iter().map(|line| line.to_string()).collect();
        for item in items.iter().filter(|item| run.replaces(item.name)) {
            shared[item.lines.start].clear();
        }
        shared.extend(run.target_lines.iter().map(|(_, line)| line.clone()));
        let source = reading.parse(shared.join("\n"), tolerance)?;
        let target = Target { lines, items, shared, run: &run }.rebuild(&directives, &checked)?;
        let shown = functions.iter().filter_map(|name| target.find_function(name));
        let shown: Vec<String> = shown.map(|id| target.display_function(id).to_string()).collect();
        reading.show("the target", shown.join("\n"));
        let target = reading.add(target)?;
        let step = Some(run.prefixes.join(","));
        let comparison = Comparison::new(source, target, Scope::Only(functions));
        reading.comparisons.push(Comparison { step, ..comparison });
    }
    match &mut reading.comparisons[..] {
        [] => {
            return refuse(
                0,
                "no function here has CHECK lines as update_test_checks.py writes them",
            );
        }
        [only] => only.step = None,
        _ => {}
    }
    Ok(())
}

/// The target of one RUN line.
struct Target<'a> {
    lines: &'a [&'a str],
    items: &'a [Item<'a>],
    /// The source's lines.
    shared: Vec<String>,
    run: &'a Run,
}

impl Target<'_> {
    fn rebuild(mut self, directives: &Directives, checked: &[(&Block, &Item)]) -> Outcome<Module> {
        let is_of_run = |prefix: &str| self.run.prefixes.iter().any(|own| own == prefix);
        let globals: Vec<_> =
            directives.others.iter().filter(|line| is_of_run(line.prefix)).collect();
        let bodies = checked.iter().flat_map(|(block, _)| &block.lines);
        let mut variables =
            Variables::new(self.items, bodies.chain(globals.iter().copied()).map(|line| line.text));
        // A line within a function's text would be erased with it.
        let is_within =
            |line: &usize| self.items.iter().any(|it| it.is_definition && it.lines.contains(line));
        let (misplaced, defined): (Vec<_>, Vec<_>) =
            variables.module_lines(&globals).into_iter().partition(|it| is_within(&it.0));
        for (index, line) in &defined {
            let name = items::items(&[line]).pop().map(|item| item.name.to_owned());
            for item in self.items.iter().filter(|item| Some(item.name) == name.as_deref()) {
                self.shared[item.lines.clone()].fill(String::new());
            }
            self.shared[*index].clone_from(line);
        }
        let texts: Vec<&str> =
            checked.iter().flat_map(|it| &it.0.lines).map(|it| it.text).collect();
        let unclear = Variables::unclear_line(self.items, &globals, &texts)
            .or(misplaced.iter().map(|it| it.0).min());
        let rebuild = |(block, item): &(&Block, &Item)| {
            unclear.map_or(Ok(()), Err)?;
            let source = &self.lines[item.lines.clone()];
            function::rebuild(block, source, &self.quoted_attributes(source[0]), &mut variables)
        };
        let mut rebuilt: Vec<Result<Rebuilt, usize>> = checked.iter().map(rebuild).collect();
        let mut round = 0;
        let mut module = loop {
            round += 1;
            let failure = match parse(self.text(checked, &rebuilt), Tolerance::Excerpt) {
                Ok(module) => break module,
                Err(failure) => failure,
            };
            let Failure::Malformed(_, errors) = &failure else { return Err(failure) };
            let mut has_given_up = false;
            for (function, (block, _)) in rebuilt.iter_mut().zip(checked) {
                let mut lines = errors.iter().map(|error| error.line as usize - 1);
                if let Some(line) =
                    lines.find(|line| function.is_ok() && block.range().contains(line))
                {
                    (*function, has_given_up) = (Err(line), true);
                }
            }
            if !has_given_up || round == MAX_ROUNDS {
                return Err(failure);
            }
        };
        for (function, (block, item)) in rebuilt.iter().zip(checked) {
            let (kind, line) = match function {
                _ if !self.run.has_known_layout => (GapKind::UnknownLayout, block.line),
                Err(line) => (GapKind::IncompleteChecks, *line),
                Ok(Rebuilt { lost_group: Some(line), .. }) => (GapKind::DroppedGroup, *line),
                Ok(_) => continue,
            };
            module.add_gap(kind, &item.function_name(), line);
        }
        doubt_alignments(&mut module, &mut FxHashSet::default());
        Ok(module)
    }

    /// Those of the groups that a header of the source names.
    fn quoted_attributes(&self, header: &str) -> String {
        let is_named = |item: &&Item| items::names(header, '#').any(|it| it.1 == item.name);
        let lines =
            self.items.iter().filter(is_named).flat_map(|item| &self.lines[item.lines.clone()]);
        let parts = lines.flat_map(|line| line.split('"').enumerate());
        parts.fold(String::new(), |text, (at, part)| match part {
            _ if at % 2 == 1 => text + "\"" + part + "\"",
            "=" => text + part,
            _ => text + " ",
        })
    }

    /// A function that could not be rebuilt stays as it is in the source.
    fn text(&self, checked: &[(&Block, &Item)], rebuilt: &[Result<Rebuilt, usize>]) -> String {
        let mut lines: Vec<&str> = self.shared.iter().map(String::as_str).collect();
        let functions = || {
            rebuilt
                .iter()
                .zip(checked)
                .filter_map(|(function, (_, item))| Some((function.as_ref().ok()?, item)))
        };
        functions().for_each(|(_, item)| lines[item.lines.clone()].fill(""));
        for (index, line) in functions().flat_map(|(function, _)| &function.lines) {
            lines[*index] = line;
        }
        lines.join("\n")
    }
}
