//! Repairs of what is incorrect, and improvements of what is correct. All is guesswork until a [`Judge`] has checked it.

mod changes;
mod evaluate;
mod examples;
mod generalise;
mod grammar;
mod learn;
mod pair;
mod rule;

use crate::{Side, Suggestion, SuggestionKind, Texts};
use changes::{Change, Changes};

/// A longer function is no fold, and listing its changes would take too long.
const MOST_INSTRUCTIONS: usize = 500;

/// Runs ordinary checks, with the options of the request.
pub trait Judge {
    fn has_time(&self) -> bool;
    fn check(&mut self, texts: &Texts, question: Question) -> Judgement;
}

#[derive(Clone, Copy)]
pub enum Question<'a> {
    /// The pair that suggestions are wanted for, in texts that have been edited.
    Pair,
    /// These two functions of one module, in this direction alone.
    Functions { source: &'a str, target: &'a str },
    /// The one rule of the text.
    Rule,
}

pub enum Judgement {
    /// With no bound on loops.
    Correct {
        /// Where a rule holds, as in "for every width".
        widths: Option<String>,
    },
    Incorrect(Failure),
    /// Also for a text that is not valid, and for everything once time is up.
    Unknown,
}

pub struct Failure {
    /// For each integer argument of up to 128 bits, its width, and its value unless that is poison or undef.
    pub arguments: Vec<Option<(u32, Option<u128>)>>,
    /// Whether the sides differ with these integer arguments, where `None` is poison, and the others as they were.
    pub differs: Box<Replay>,
}

pub type Replay = dyn Fn(&[Option<u128>]) -> bool;

impl Judgement {
    fn is_correct(&self) -> bool {
        matches!(self, Judgement::Correct { .. })
    }

    fn failure(self) -> Option<Failure> {
        if let Judgement::Incorrect(failure) = self { Some(failure) } else { None }
    }
}

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Pair([Side<'a>; 2]),
    /// The rule that a file has on these lines.
    Rule {
        text: &'a str,
        first_line: u32,
        last_line: u32,
    },
}

/// What suggestions need of a pair or a rule.
trait Fold {
    fn texts(&self) -> &Texts;
    fn question(&self) -> Question<'static>;
    fn changes(&self) -> Changes;
    /// Whether the source of these edited texts is shown to give a value for some input.
    fn has_substance(&self, texts: &Texts, judge: &mut dyn Judge) -> bool;
    fn preconditions(&self, judge: &mut dyn Judge) -> Vec<Suggestion>;
    /// What is not among the changes, for a fold that is correct.
    fn improvements(&self, judge: &mut dyn Judge) -> Vec<Suggestion>;

    /// The request's texts, given the edited ones.
    fn whole(&self, texts: Texts) -> Texts {
        texts
    }

    fn suggestion(&self, kind: SuggestionKind, summary: String, texts: Texts) -> Suggestion {
        let Texts { source, target } = self.whole(texts);
        Suggestion { kind, summary, source, target, weakest: None }
    }
}

impl Subject<'_> {
    fn fold(&self) -> Option<Box<dyn Fold + '_>> {
        Some(match *self {
            Subject::Pair(sides)
                if sides
                    .iter()
                    .any(|side| side.function().instructions.len() > MOST_INSTRUCTIONS) =>
            {
                return None;
            }
            Subject::Pair(sides) => Box::new(pair::PairFold::new(sides)),
            Subject::Rule { text, first_line, last_line } => {
                Box::new(rule::RuleFold::new(text, first_line..=last_line)?)
            }
        })
    }

    /// For what is incorrect.
    pub fn repairs(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        use SuggestionKind::{DropFlags, Freeze, RequireFlags};
        let Some(fold) = self.fold() else { return Vec::new() };
        let (Changes { removals: [_, removals], additions: [additions, _], freezes }, mut found) =
            (fold.changes(), Vec::new());
        let mut search = Search { fold: &*fold, judge };
        if let Some(least) = search.least(&removals) {
            found.push(search.suggestion(
                DropFlags,
                format!("In the target, drop {}.", list(&least)),
                &least,
            ));
        }
        let singles = additions.iter().rev().map(|change| vec![change]);
        // Several flags together may leave the source no value, where one alone does not.
        let candidates: Vec<Vec<&Change>> = search
            .least(&additions)
            .map_or(Vec::new(), |least| [least].into_iter().chain(singles).collect());
        let is_repair = |least: &Vec<&Change>| {
            search.holds(least) && fold.has_substance(&search.apply(least), search.judge)
        };
        if let Some(least) = candidates.into_iter().find(is_repair) {
            found.push(search.suggestion(
                RequireFlags,
                format!("In the source, require {}.", list(&least)),
                &least,
            ));
        }
        let both: Vec<Change> = freezes.iter().chain(&removals).cloned().collect();
        let may_combine = found.is_empty() && !freezes.is_empty() && !removals.is_empty();
        if let Some(least) =
            search.least(&freezes).or_else(|| may_combine.then(|| search.least(&both))?)
        {
            let (frozen, dropped): (Vec<&Change>, Vec<&Change>) =
                least.iter().copied().partition(|change| change.edits.len() > 1);
            let also = if dropped.is_empty() {
                String::new()
            } else {
                format!(", and drop {}", list(&dropped))
            };
            found.push(search.suggestion(
                Freeze,
                format!("In the target, freeze {}{also}.", list(&frozen)),
                &least,
            ));
        }
        found.extend(fold.preconditions(judge));
        found
    }

    /// For what is correct. There are none unless the source is seen to give a value, since any change would be correct.
    pub fn improvements(&self, judge: &mut dyn Judge) -> Vec<Suggestion> {
        let Some(fold) = self.fold().filter(|fold| fold.has_substance(fold.texts(), judge)) else {
            return Vec::new();
        };
        let (Changes { removals: [removals, _], additions: [_, additions], .. }, mut found) =
            (fold.changes(), Vec::new());
        let mut search = Search { fold: &*fold, judge };
        if let most @ [_, ..] = &search.most(&additions)[..] {
            found.push(search.suggestion(
                SuggestionKind::AddFlags,
                format!("The target can also have {}.", list(most)),
                most,
            ));
        }
        if let most @ [_, ..] = &search.most(&removals)[..] {
            found.push(search.suggestion(
                SuggestionKind::RelaxSource,
                format!("The source does not need {}.", list(most)),
                most,
            ));
        }
        found.extend(fold.improvements(judge));
        found
    }
}

/// "a", "a and b", "a, b and c".
fn list(changes: &[&Change]) -> String {
    let mut words: Vec<&str> = changes.iter().map(|change| change.what.as_str()).collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last.into() } else { format!("{} and {last}", words.join(", ")) }
}

/// Looks for sets of changes with which a fold is correct.
struct Search<'s> {
    fold: &'s dyn Fold,
    judge: &'s mut dyn Judge,
}

impl Search<'_> {
    fn apply(&self, changes: &[&Change]) -> Texts {
        let edits: Vec<_> = changes.iter().flat_map(|change| change.edits.clone()).collect();
        self.fold.texts().edited(&edits)
    }

    fn holds(&mut self, changes: &[&Change]) -> bool {
        self.judge.has_time()
            && self.judge.check(&self.apply(changes), self.fold.question()).is_correct()
    }

    fn suggestion(&self, kind: SuggestionKind, summary: String, changes: &[&Change]) -> Suggestion {
        self.fold.suggestion(kind, summary, self.apply(changes))
    }

    /// A set from which none was seen to be spare, for changes of which more never hurt.
    fn least<'c>(&mut self, changes: &'c [Change]) -> Option<Vec<&'c Change>> {
        let mut kept: Vec<&Change> = changes.iter().collect();
        if kept.is_empty() || !self.holds(&kept) {
            return None;
        }
        let mut chunk = kept.len().div_ceil(2);
        loop {
            let mut start = 0;
            while start < kept.len() {
                let rest = [&kept[..start], &kept[kept.len().min(start + chunk)..]].concat();
                if !rest.is_empty() && self.holds(&rest) { kept = rest } else { start += chunk }
            }
            if chunk == 1 {
                return Some(kept);
            }
            chunk = chunk.div_ceil(2);
        }
    }

    /// A set to which none was seen to be addable.
    fn most<'c>(&mut self, changes: &'c [Change]) -> Vec<&'c Change> {
        let mut kept = Vec::new();
        for change in changes {
            kept.push(change);
            if !self.holds(&kept) {
                kept.pop();
            }
        }
        kept
    }
}
