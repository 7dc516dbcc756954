//! What `-print-changed` and `-print-after-all` print, as a chain of steps.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{Item, code, items, laid_out, names, replace_names};
use super::{Comparison, Outcome, Reading, Scope, refuse};
use crate::parse::Tolerance;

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

/// The pass whose result a banner announces.
fn finished_pass(banner: &str) -> Option<&str> {
    let rest = banner.strip_prefix("Dump After ")?;
    Some(rest.split_once(" on ").map_or(rest, |(pass, _)| pass).trim_end_matches(['*', ' ']))
}

/// The latest state of each item that a dump has shown.
type State<'a> = BTreeMap<&'a str, Item<'a>>;

struct Chain<'a, 'r> {
    lines: &'a [&'a str],
    state: State<'a>,
    /// The lines of the last dump if that was of the whole module, and its place in the reading once it is parsed.
    whole: Option<(Range<usize>, Option<usize>)>,
    /// Passes that printed only a loop, and whose work shows in the next dump.
    unseen_passes: Vec<&'a str>,
    reading: &'r mut Reading,
}

pub(super) fn read<'a>(lines: &'a [&'a str], reading: &mut Reading) -> Outcome {
    reading.note(
        None,
        "read as dumps of a pipeline: each changed function is compared with its previous dump",
    );
    let mut chain =
        Chain { lines, state: State::new(), whole: None, unseen_passes: Vec::new(), reading };
    // The input may stand before the first banner, and `opt -S` prints its result after the last dump with none.
    let (mut start, mut pass, mut has_code) = (0, None, false);
    for (index, line) in lines.iter().enumerate() {
        let banner = banner(line.trim());
        if banner.is_some() || has_code && is_module_start(line) {
            chain.dump(pass, start..index)?;
            start = index + usize::from(banner.is_some());
            (pass, has_code) = (banner.and_then(finished_pass), false);
        }
        has_code |= banner.is_none() && !code(line).is_empty();
    }
    chain.dump(pass, start..lines.len())?;
    if reading.comparisons.is_empty() {
        let advice =
            "it takes two dumps of a function that differ, as `-print-changed` prints them";
        let first = lines.iter().position(|line| is_banner(line.trim())).unwrap_or(0);
        return refuse(first, format!("these dumps show no change to check; {advice}"));
    }
    Ok(())
}

impl<'a> Chain<'a, '_> {
    fn dump(&mut self, pass: Option<&'a str>, range: Range<usize>) -> Outcome {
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
            let is_new = |pass: &&str| shows_blocks && !self.unseen_passes.contains(pass);
            self.unseen_passes.extend(pass.filter(is_new));
            return Ok(());
        }
        let is_whole = text.iter().any(|line| is_module_start(line));
        let changed: Vec<&Item> = shown.iter().filter(|item| self.has_changed(item)).collect();
        let mut passes = std::mem::take(&mut self.unseen_passes);
        passes.extend(pass);
        let step = (!passes.is_empty()).then(|| passes.join(", then "));
        let roots: Vec<&str> = changed.iter().map(|item| item.name).collect();
        let previous = std::mem::replace(&mut self.whole, is_whole.then(|| (range.clone(), None)));
        let before = self.excerpt(&roots);
        if is_whole {
            self.state.clear();
        }
        self.state.extend(shown.iter().map(|item| (item.name, item.clone())));
        if changed.is_empty() {
            return Ok(());
        }
        let (source, target, affected) = match previous.filter(|_| is_whole) {
            Some((earlier, parsed)) => {
                let source = parsed.map_or_else(|| self.parse_whole(earlier), Ok)?;
                let target = self.parse_whole(range.clone())?;
                self.whole = Some((range, Some(target)));
                (source, target, self.with_callers(changed, &shown))
            }
            None => {
                let assumed = "a dump of one function lacks the attributes of calls, attributes in quotes and metadata, \
                    so both sides were read without them; `-print-module-scope` prints them";
                self.reading.note(None, assumed);
                let after = self.excerpt(&roots);
                let source = self.reading.parse(before, Tolerance::Excerpt)?;
                (source, self.reading.parse(after, Tolerance::Excerpt)?, changed)
            }
        };
        let scope = Scope::Only(affected.iter().map(|item| item.function_name()).collect());
        self.reading.comparisons.push(Comparison { source, target, scope, step });
        Ok(())
    }

    /// Whether a definition differs from its last dump in more than the numbers of groups and nodes.
    fn has_changed(&self, item: &Item) -> bool {
        let unnumbered = |item: &Item| -> Vec<String> {
            let plain = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
            let lines = self.with_attributes(item).into_iter();
            lines
                .map(|(_, line)| replace_names(&replace_names(code(&line), '!', plain), '#', plain))
                .collect()
        };
        let earlier = self.state.get(item.name).filter(|earlier| earlier.is_definition);
        item.is_definition && earlier.is_some_and(|earlier| unnumbered(earlier) != unnumbered(item))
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
            pending.extend(self.mentions(item, '@').chain(self.mentions(item, '%')));
            lines.extend(self.with_attributes(item));
        }
        laid_out(lines)
    }

    fn mentions(&self, item: &Item, sigil: char) -> impl Iterator<Item = &'a str> + use<'a> {
        let lines = self.lines[item.lines.clone()].iter();
        lines.flat_map(move |line| names(line, sigil)).map(|(_, name)| name)
    }

    /// A changed function may be judged through its callers.
    fn with_callers<'i>(
        &self,
        mut affected: Vec<&'i Item<'a>>,
        all: &'i [Item<'a>],
    ) -> Vec<&'i Item<'a>> {
        let mut callers = FxHashMap::<&str, Vec<&Item>>::default();
        for item in all.iter().filter(|item| item.is_definition) {
            self.mentions(item, '@').for_each(|name| callers.entry(name).or_default().push(item));
        }
        let mut seen: FxHashSet<&str> = affected.iter().map(|item| item.name).collect();
        let mut next = 0;
        while let Some(item) = affected.get(next) {
            let found = callers.remove(item.name).unwrap_or_default();
            affected.extend(found.into_iter().filter(|caller| seen.insert(caller.name)));
            next += 1;
        }
        affected
    }

    fn parse_whole(&mut self, range: Range<usize>) -> Outcome<usize> {
        let text = laid_out(range.map(|at| (at, self.lines[at])));
        self.reading.parse(text, Tolerance::Snippet)
    }
}
