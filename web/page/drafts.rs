//! What the user has typed, kept in the browser's storage. Each draft has a key of its own, so that starting one
//! never overwrites another, and only the user deletes one.

use crate::document::Document;
use crate::host::storage;
use js_sys::Date;
use lockstep_web::json;
use serde::{Deserialize, Serialize};

/// With the format's version. The draft's id follows.
const KEY_PREFIX: &str = "lockstep.draft.1.";
const LABEL_CHARACTERS: usize = 32;

/// One version of one draft. Both numbers are milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub id: u64,
    saved: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub revision: Revision,
    pub document: Document,
}

impl Draft {
    /// When it was last changed, and its file or its first instruction.
    pub fn label(&self) -> String {
        let date = Date::new(&(self.revision.saved as f64).into());
        let lines = self.document.source.lines().chain(self.document.target.lines());
        let mut code = lines.map(str::trim).filter(|line| !line.is_empty());
        let line =
            code.clone().find(|line| line.starts_with('%')).or(code.next()).unwrap_or_default();
        let line = self.document.source_file.as_deref().unwrap_or(line);
        format!(
            "{}-{:02}-{:02} {:02}:{:02} · {}",
            date.get_full_year(),
            date.get_month() + 1,
            date.get_date(),
            date.get_hours(),
            date.get_minutes(),
            line.chars().take(LABEL_CHARACTERS).collect::<String>()
        )
    }
}

fn key(id: u64) -> String {
    format!("{KEY_PREFIX}{id}")
}

pub fn load(id: u64) -> Option<Draft> {
    serde_json::from_str(&storage()?.get_item(&key(id)).ok()??).ok()
}

/// The latest first.
pub fn all() -> Vec<Draft> {
    let Some(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut drafts: Vec<Draft> =
        keys.filter_map(|key| load(key.strip_prefix(KEY_PREFIX)?.parse().ok()?)).collect();
    drafts.sort_by_key(|draft| std::cmp::Reverse(draft.revision.saved));
    drafts
}

/// Stores the document as the next version of `previous`, or as a new draft if another tab has changed that one.
/// Gives None if the browser has no room for it.
pub fn save(previous: Option<Revision>, document: &Document) -> Option<Revision> {
    let storage = storage()?;
    let saved = Date::now() as u64;
    let continued = previous.filter(|it| load(it.id).is_none_or(|stored| stored.revision == *it));
    let id = continued.map(|it| it.id).or_else(|| (saved..).find(|&id| load(id).is_none()))?;
    let revision = Revision { id, saved };
    if document.is_blank() {
        storage.remove_item(&key(id)).ok()?;
        return Some(revision);
    }
    store(&Draft { revision, document: document.clone() }).then_some(revision)
}

/// Says whether the browser had room.
pub fn store(draft: &Draft) -> bool {
    storage().is_some_and(|storage| storage.set_item(&key(draft.revision.id), &json(draft)).is_ok())
}

pub fn delete(draft: &Draft) {
    if let Some(storage) = storage() {
        let _ = storage.remove_item(&key(draft.revision.id));
    }
}
