//! Sorts the attributes and metadata that have no typed field, by their rows in the table of promises.

use lockstep_model::{Enforcement, Place, Promise};

/// Whether it can change what a program does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Harmless,
    Unmodelled,
}

/// `None` for a word that has no row.
pub(super) fn attribute(place: Place, word: &str) -> Option<Meaning> {
    // These rows are for parts of a function's header that are not attributes.
    use Promise::{CodeBefore, Collector, Convention};
    let promise = Promise::named(place, word)
        .filter(|promise| ![CodeBefore, Collector, Convention].contains(promise))?;
    let is_ignored = promise.enforcement() == Enforcement::Ignored;
    Some(if is_ignored { Meaning::Harmless } else { Meaning::Unmodelled })
}

pub(super) fn string_attribute(key: &str, value: &str) -> Meaning {
    let word = format!("\"{key}\"");
    match Promise::named(Place::Function, &word) {
        Some(Promise::FastFunction | Promise::FloatAbi) if value == "false" => Meaning::Harmless,
        _ => attribute(Place::Function, &word).unwrap_or(Meaning::Unmodelled),
    }
}

/// Whether an attachment with this name, given without `!`, is known to have no meaning for behaviour.
pub fn is_harmless_metadata(name: &str) -> bool {
    name == "dbg" || attribute(Place::Metadata, name) == Some(Meaning::Harmless)
}
