//! The address bar and the tab's history. Each entry remembers its document, so that Back and a reload show that one.

use crate::document::Document;
use leptos::prelude::{location, window};
use lockstep_check::Request;
use lockstep_remote::share;
use lockstep_web::json;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

const USAGE: &str = "usage";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    /// What a first visit shows.
    Start,
    /// With its id, and the document if its options may have been changed.
    Example(String, Option<Box<Document>>),
    /// With the share link's fragment.
    Link(String),
    Draft(u64),
}

impl Entry {
    fn fragment(&self) -> String {
        match self {
            Self::Example(id, _) => format!("example={id}"),
            Self::Link(fragment) => fragment.clone(),
            Self::Start | Self::Draft(_) => String::new(),
        }
    }
}

/// The fragment of a URL, less the spaces and line breaks that mail programs and chats add.
pub fn fragment_of(url: &str) -> String {
    let fragment = url.split_once('#').unwrap_or_default().1;
    let decoded = js_sys::decode_uri_component(fragment).map(String::from);
    decoded.as_deref().unwrap_or(fragment).split_whitespace().collect()
}

fn href() -> String {
    location().href().unwrap_or_default()
}

pub fn shows_usage() -> bool {
    fragment_of(&href()) == USAGE
}

/// None where the address names no document, and the page has not been here before.
pub fn current() -> Option<Entry> {
    let stored = || serde_json::from_str(&window().history().ok()?.state().ok()?.as_string()?).ok();
    let (stored, fragment): (Option<Entry>, _) = (stored(), fragment_of(&href()));
    if fragment.is_empty()
        || fragment == USAGE
        || stored.as_ref().is_some_and(|entry| entry.fragment() == fragment)
    {
        return stored;
    }
    Some(match fragment.strip_prefix("example=") {
        Some(id) => Entry::Example(id.to_owned(), None),
        None => Entry::Link(fragment),
    })
}

/// Rewrites the current entry. None is for a text that cannot be opened again.
pub fn record(entry: Option<&Entry>) {
    let fragment = match entry {
        _ if shows_usage() => USAGE.to_owned(),
        Some(entry) => entry.fragment(),
        None => String::new(),
    };
    let mut url = href().split('#').next().unwrap_or_default().to_owned();
    if !fragment.is_empty() {
        url.extend(["#", &fragment]);
    }
    let state = entry.map_or(JsValue::NULL, |entry| json(entry).into());
    let _ = window().history().and_then(|it| it.replace_state_with_url(&state, "", Some(&url)));
}

/// Starts a new entry, so that Back returns to the current one.
pub fn advance() {
    let _ = window().history().and_then(|history| history.push_state(&JsValue::NULL, ""));
}

/// The share link that opens the full page on this request. A page that is a file has no address that others could
/// open, so its links are the fragment alone.
pub fn link_to(request: &Request) -> Result<String, lockstep_remote::Error> {
    let address = href();
    let page = address.split(['?', '#']).next().filter(|page| page.starts_with("http"));
    Ok(format!("{}#{}", page.unwrap_or_default(), share::encode(request)?))
}
