//! What `-print-changed` and `-print-after-all` print, as a chain of steps.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::gaps::doubt_alignments;
use super::items::{Item, code, items, laid_out, names, replace_names};
use super::{Comparison, Outcome, Reading, Scope, refuse};
use crate::parse::Tolerance;
use crate::{GapKind, Symbol, same_function};

/// What follows `*** IR ` in a line such as `; *** IR Dump After SROAPass on f ***`.
fn banner(line: &str) -> Option<&str> {
    line.trim_start_matches([';', ' ']).strip_prefix("*** IR ")
}

pub(super) fn is_banner(line: &str) -> bool {
    banner(line).is_some()
}

fn is_module_start(line: &str) -> bool {
    line.starts_with("; ModuleID")
}

/// What a banner says of the pass whose result follows.
#[derive(Clone, Copy, PartialEq)]
struct Pass<'a> {
    name: &'a str,
    /// It ran on a module or a group of functions, and so may have used what it knows of their calls.
    sees_callers: bool,
    /// The function of the loop that it ran on.
    function: Option<&'a str>,
}

fn finished_pass(banner: &str) -> Option<Pass<'_>> {
    let rest = banner.strip_prefix("Dump After ")?.trim_end_matches(['*', ' ']);
    let (name, unit) = rest.split_once(" on ").unwrap_or((rest, "[module]"));
    let function = unit.split_once(" in function ").map(|(_, function)| function);
    Some(Pass { name, sees_callers: unit.starts_with(['[', '(']), function })
}

/// The latest state of each item that a dump has shown.
type State<'a> = BTreeMap<&'a str, Item<'a>>;

/// Its lines, and its place in the reading once it is parsed.
type Dump = (Range<usize>, Option<usize>);

/// Two modules of the reading, and the functions to compare.
type Step = (usize, usize, Vec<String>);

struct Chain<'a, 'r> {
    lines: &'a [&'a str],
    state: State<'a>,
    /// The last dump, if that was of the whole module.
    whole: Option<Dump>,
    /// Passes that printed only a loop, and whose work shows in the next dump of its function.
    unseen_passes: Vec<Pass<'a>>,
    /// The last that a banner has named.
    last_function: Option<&'a str>,
    /// Whether the text has shown more of the module than its functions.
    has_shown_module: bool,
    raised_globals: FxHashSet<std::sync::Arc<str>>,
    reading: &'r mut Reading,
}

pub(super) fn read<'a>(lines: &'a [&'a str], reading: &mut Reading) -> Outcome {
    reading.note(
        None,
        "read as dumps of a pipeline: each changed function is compared with its previous dump; variables, linkage and definitions that vanish are not compared",
    );
    let mut chain = Chain {
        lines,
        state: State::new(),
        whole: None,
        unseen_passes: Vec::new(),
        last_function: None,
        has_shown_module: false,
        raised_globals: FxHashSet::default(),
        reading,
    };
    // The input may stand before the first banner, and `opt -S` prints its result after the last dump with none.
    let (mut start, mut pass, mut has_code) = (0, None, false);
    for (index, line) in lines.iter().enumerate() {
        let banner = banner(line.trim());
        if banner.is_some() || has_code && is_module_start(line) {
            chain.dump(pass, start..index)?;
            start = index + usize::from(banner.is_some());
            (pass, has_code) = (banner.and_then(finished_pass), false);
            chain.note_hidden_work(banner.unwrap_or_default());
        }
        has_code |= banner.is_none() && !code(line).is_empty();
    }
    chain.dump(pass, start..lines.len())?;
    chain.report_unseen()?;
    if reading.comparisons.is_empty() {
        let advice =
            "it takes two dumps of a function that differ, as `-print-changed` prints them";
        let first = lines.iter().position(|line| is_banner(line.trim())).unwrap_or(0);
        return refuse(first, format!("these dumps show no change to check; {advice}"));
    }
    Ok(())
}

impl<'a> Chain<'a, '_> {
    fn dump(&mut self, pass: Option<Pass<'a>>, range: Range<usize>) -> Outcome {
        let text = &self.lines[range.clone()];
        let mut shown = items(text);
        for item in &mut shown {
            item.lines = item.lines.start + range.start..item.lines.end + range.start;
        }
        if let Some(item) = shown.iter().find(|item| !item.is_whole) {
            return refuse(item.lines.start, format!("this dump of {} is cut short", item.name));
        }
        if shown.is_empty() {
            let shows_blocks = text.iter().any(|line| !code(line).is_empty());
            let is_new = |pass: &Pass| shows_blocks && !self.unseen_passes.contains(pass);
            self.unseen_passes.extend(pass.filter(is_new));
            return Ok(());
        }
        let is_shown = |name: &str| {
            shown.iter().any(|item| item.is_definition && item.function_name() == name)
        };
        let is_whole = text.iter().any(|line| is_module_start(line));
        // The input's own head may stand before the first banner.
        self.has_shown_module |=
            is_whole || range.start == 0 && shown.iter().any(|item| !item.is_definition);
        // An older `opt` does not say whose loop it printed.
        let shows_all = is_whole
            || self.state.values().all(|it| !it.is_definition || is_shown(&it.function_name()));
        let unseen =
            self.unseen_passes.extract_if(.., |pass| pass.function.map_or(shows_all, is_shown));
        let passes: Vec<&str> = unseen.chain(pass).map(|pass| pass.name).collect();
        let compared = match (self.whole.take(), is_whole) {
            (Some(earlier), true) => {
                self.take_in(&shown, true);
                self.compare_modules(earlier, range)?
            }
            _ => {
                self.whole = is_whole.then_some((range, None));
                self.compare_functions(&shown, is_whole)?
            }
        };
        self.reading.comparisons.extend(compared.map(|(source, target, functions)| Comparison {
            step: (!passes.is_empty()).then(|| passes.join(", then ")),
            sees_callers: pass.is_none_or(|pass| pass.sees_callers),
            ..Comparison::new(source, target, Scope::Only(functions))
        }));
        Ok(())
    }

    /// A pass that deletes a loop prints nothing, and a dump before a pass may show a loop that others have changed.
    fn note_hidden_work(&mut self, banner: &'a str) {
        let text = banner.trim_end_matches(['*', ' ']);
        let function = text
            .split_once(" in function ")
            .or(text.split_once(" on "))
            .and_then(|it| it.1.split(' ').next());
        self.last_function = function
            .filter(|it| !it.starts_with(['[', '(', '%']) && *it != "loop")
            .or(self.last_function);
        let name = match text.strip_prefix("Pass ").and_then(|it| it.strip_suffix(" invalidated")) {
            Some(name) => name,
            None if text.starts_with("Dump Before ") && text.contains(" in function ") => {
                "a loop pass"
            }
            None => return,
        };
        let pass = Pass { name, sees_callers: false, function: self.last_function };
        self.unseen_passes.extend((!self.unseen_passes.contains(&pass)).then_some(pass));
    }

    /// A step for each pass whose work no later dump shows.
    fn report_unseen(&mut self) -> Outcome {
        for pass in std::mem::take(&mut self.unseen_passes) {
            let definitions = self.state.values().filter(|item| item.is_definition);
            let items: Vec<&Item> = definitions
                .filter(|item| pass.function.is_none_or(|it| item.function_name() == it))
                .collect();
            if items.is_empty() {
                continue;
            }
            let text = self.excerpt(&items.iter().map(|item| item.name).collect::<Vec<_>>());
            let source = self.reading.parse_excerpt(text.clone())?;
            let target = self.reading.parse_excerpt(text)?;
            let module = &mut self.reading.modules[target];
            for item in &items {
                module.add_gap(GapKind::PartlyDumped, &item.function_name(), item.lines.start);
            }
            let scope = Scope::Only(items.iter().map(|item| item.function_name()).collect());
            let step = Comparison {
                step: Some(pass.name.into()),
                ..Comparison::new(source, target, scope)
            };
            self.reading.comparisons.push(step);
        }
        Ok(())
    }

    fn take_in(&mut self, shown: &[Item<'a>], is_whole: bool) {
        if is_whole {
            self.state.clear();
        }
        self.state.extend(shown.iter().map(|item| (item.name, item.clone())));
    }

    /// The functions that changed, and their callers, through which they may be judged.
    fn compare_modules(
        &mut self,
        (earlier, parsed): Dump,
        range: Range<usize>,
    ) -> Outcome<Option<Step>> {
        let lines = self.lines;
        let text = |range: &Range<usize>| {
            lines[range.clone()].iter().map(|line| code(line)).filter(|line| !line.is_empty())
        };
        if text(&earlier).eq(text(&range)) {
            self.whole = Some((earlier, parsed));
            return Ok(None);
        }
        let source = parsed.map_or_else(|| self.parse_whole(earlier), Ok)?;
        let target = self.parse_whole(range.clone())?;
        self.whole = Some((range, Some(target)));
        let (before, after) = (&self.reading.modules[source], &self.reading.modules[target]);
        let kept = || {
            after
                .definitions()
                .filter_map(|(id, function)| Some((before.find_function(&function.name)?, id)))
        };
        let changed = kept().filter(|(old, new)| !same_function(before, *old, after, *new));
        let unread =
            after.gaps.iter().filter(|gap| gap.kind.leaves_item_unread()).map(|gap| gap.symbol);
        let seeds = changed.map(|(_, id)| Symbol::Function(id)).chain(unread);
        let affected = after.spread_to_users(seeds.map(|symbol| (symbol, ())));
        let affected = kept().filter(|(_, id)| affected.contains_key(&Symbol::Function(*id)));
        let names: Vec<String> =
            affected.map(|(_, id)| after.function(id).name.to_string()).collect();
        Ok((!names.is_empty()).then_some((source, target, names)))
    }

    fn compare_functions(&mut self, shown: &[Item<'a>], is_whole: bool) -> Outcome<Option<Step>> {
        let surroundings = self.changed_surroundings(shown);
        let is_affected = |item: &&Item| {
            item.is_definition
                && self.state.get(item.name).is_some_and(|earlier| earlier.is_definition)
                && (self.has_changed(item)
                    || surroundings.contains("datalayout")
                    || self.all_mentions(item).any(|it| surroundings.contains(it)))
        };
        let changed: Vec<&Item> = shown.iter().filter(is_affected).collect();
        let roots: Vec<&str> = changed.iter().map(|item| item.name).collect();
        let before = self.excerpt(&roots);
        let lacking_before = self.lacking(&changed);
        let is_first = self.state.is_empty();
        self.take_in(shown, is_whole);
        let assumed = "a dump of one function lacks the attributes of calls, attributes in quotes and metadata, \
            so both sides were read without them; `-print-module-scope` prints them";
        if !is_first {
            self.reading.note(None, assumed);
        }
        if changed.is_empty() {
            return Ok(None);
        }
        let source = self.reading.parse_excerpt(before)?;
        let target = self.reading.parse_excerpt(self.excerpt(&roots))?;
        for (module, lacking) in [(source, lacking_before), (target, self.lacking(&changed))] {
            for (kind, name, line) in lacking {
                self.reading.modules[module].add_gap(kind, &name, line);
            }
        }
        doubt_alignments(&mut self.reading.modules[target], &mut self.raised_globals);
        Ok(Some((source, target, changed.iter().map(|item| item.function_name()).collect())))
    }

    /// For each function, a line of its last dump that depends on something which an excerpt lacks.
    fn lacking(&self, functions: &[&Item]) -> Vec<(GapKind, String, usize)> {
        let mut groups = self.state.values().filter(|item| item.name.starts_with('#'));
        let may_flush = groups.any(|item| self.lines[item.lines.start].contains("denormal-fp"));
        let is_in_group = |at: &usize| names(self.lines[*at], '#').next().is_some();
        let needs_module = |at: &usize| {
            let line = code(self.lines[*at]);
            let is_undeclared = |(_, name): (usize, &str)| {
                !name.starts_with("@llvm.") && !self.state.contains_key(name)
            };
            !self.has_shown_module
                && (line.contains("ptr")
                    || line.contains("bitcast")
                    || names(line, '@').any(is_undeclared))
        };
        let first_gap = |item: &&Item| {
            let lines = || self.state.get(item.name).into_iter().flat_map(|it| it.lines.clone());
            let in_group = lines().skip(usize::from(!may_flush)).find(is_in_group);
            let (kind, line) = lines()
                .skip(1)
                .find(needs_module)
                .map(|at| (GapKind::UnshownModule, at))
                .or(in_group.map(|at| (GapKind::DroppedGroup, at)))?;
            Some((kind, item.function_name(), line))
        };
        functions.iter().filter_map(first_gap).collect()
    }

    /// The globals, declarations and types that differ from their last dump, and those that mention them.
    fn changed_surroundings(&self, shown: &[Item<'a>]) -> FxHashSet<&'a str> {
        let others = || {
            shown.iter().filter(|item| !item.is_definition && !item.name.starts_with(['#', '!']))
        };
        let mut changed: FxHashSet<&str> =
            others().filter(|item| self.has_changed(item)).map(|item| item.name).collect();
        while let Some(user) = others().find(|item| {
            !changed.contains(item.name) && self.all_mentions(item).any(|it| changed.contains(it))
        }) {
            changed.insert(user.name);
        }
        changed
    }

    /// Whether an item differs from its last dump in more than the numbers of groups and nodes.
    fn has_changed(&self, item: &Item) -> bool {
        let unnumbered = |item: &Item| -> Vec<String> {
            let plain = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
            let lines = self.with_attributes(item).into_iter();
            lines
                .map(|(_, line)| replace_names(&replace_names(code(&line), '!', plain), '#', plain))
                .collect()
        };
        self.state.get(item.name).is_some_and(|earlier| unnumbered(earlier) != unnumbered(item))
    }

    /// The lines of an item. The group of a function is spelled out from the comment that LLVM prints above it.
    fn with_attributes(&self, item: &Item) -> Vec<(usize, String)> {
        let mut lines: Vec<_> =
            item.lines.clone().map(|at| (at, self.lines[at].to_owned())).collect();
        let comment = item.lines.start.checked_sub(1).map(|above| self.lines[above].trim());
        if let Some(attributes) = comment.and_then(|line| line.strip_prefix("; Function Attrs:")) {
            lines[0].1 = replace_names(&lines[0].1, '#', |_| attributes.to_owned());
        }
        lines
    }

    /// The latest state of some functions and of all that they mention. Groups and nodes are numbered anew in each dump, so they stay out.
    fn excerpt(&self, roots: &[&'a str]) -> String {
        let mut pending = [roots, &["triple", "datalayout"]].concat();
        let (mut seen, mut lines) = (FxHashSet::default(), Vec::new());
        while let Some(name) = pending.pop().filter(|_| !roots.is_empty()) {
            let Some(item) = self.state.get(name).filter(|_| seen.insert(name)) else { continue };
            pending.extend(self.all_mentions(item));
            lines.extend(self.with_attributes(item));
        }
        laid_out(lines)
    }

    /// The globals, types and locals that it names.
    fn all_mentions(&self, item: &Item) -> impl Iterator<Item = &'a str> + use<'a> {
        let lines = self.lines[item.lines.clone()].iter();
        lines.flat_map(|line| names(line, '@').chain(names(line, '%'))).map(|(_, name)| name)
    }

    fn parse_whole(&mut self, range: Range<usize>) -> Outcome<usize> {
        let text = laid_out(range.map(|at| (at, self.lines[at])));
        self.reading.parse(text, Tolerance::Snippet)
    }
}
