//! One name defined twice, as before and after.

use rustc_hash::{FxHashMap, FxHashSet};

use super::items::{Item, code};
use super::{Outcome, Reading, Scope, refuse};
use crate::parse::Tolerance;

/// The second and later definitions of functions.
pub(super) fn names<'a, 'b>(items: &'b [Item<'a>]) -> Vec<&'b Item<'a>> {
    let mut seen = FxHashSet::default();
    let definitions = items.iter().filter(|item| item.is_definition && item.name != "@");
    definitions.filter(|item| !seen.insert(item.name)).collect()
}

/// Of anything that stands twice, the source has the first and the target the second. They share the rest.
pub(super) fn read(lines: &[&str], items: &[Item], reading: &mut Reading) -> Outcome {
    let mut shared = lines.to_vec();
    let mut first_of = FxHashMap::<&str, Option<&Item>>::default();
    let mut twins = Vec::new();
    for item in items {
        match first_of.insert(item.name, None) {
            None => _ = first_of.insert(item.name, Some(item)),
            Some(Some(first)) => twins.push([first, item]),
            Some(None) => {
                let advice = "give it once as the source and once as the target";
                return refuse(
                    item.lines.start,
                    format!("{} is defined three times; {advice}", item.name),
                );
            }
        }
        shared[item.lines.clone()].fill("");
    }
    // Such as "Before:".
    let is_caption = |line: &str| code(line).ends_with(':');
    let kept =
        lines.iter().zip(shared).map(|(line, rest)| if is_caption(rest) { "" } else { *line });
    let kept: Vec<&str> = kept.collect();
    let mut side = |other: usize| {
        let mut lines = kept.clone();
        twins.iter().for_each(|pair| lines[pair[other].lines.clone()].fill(""));
        reading.parse(lines.join("\n"), Tolerance::Snippet)
    };
    let (source, target) = (side(1)?, side(0)?);
    let repeated = names(items);
    for item in &repeated {
        let message =
            "is defined twice, so the first is taken as the source and the second as the target";
        reading.note(Some(item.lines.start), format!("{} {message}", item.name));
    }
    if twins.len() > repeated.len() {
        reading.note(None, "only the functions are compared, and not what else is defined twice");
    }
    let scope = Scope::Only(repeated.iter().map(|item| item.function_name()).collect());
    reading.show_and_compare(source, target, scope);
    Ok(())
}
