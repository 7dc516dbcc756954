//! The user's own choices. They live in this browser alone: no link and no embedding page can set them.

use crate::host::storage;
use leptos::prelude::*;
use lockstep_remote::{DEFAULT_SERVER, Server};
use lockstep_web::json;
use serde::{Deserialize, Serialize};

/// With the format's version.
const KEY: &str = "lockstep.settings.1";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    /// "light" or "dark". Anything else follows the system.
    pub theme: String,
    server: Option<String>,
    /// Consent to send what stays unknown to `server` without being asked.
    pub always_ask: bool,
}

impl Settings {
    /// The stored settings, as a signal that stores its changes and follows those of other tabs.
    pub fn signal() -> RwSignal<Self> {
        let settings = RwSignal::new(Self::load());
        Effect::watch(
            move || settings.with(json),
            |text, _, _| drop(storage().map(|storage| storage.set_item(KEY, text))),
            false,
        );
        window_event_listener_untyped("storage", move |_| {
            let stored = Self::load();
            if settings.with_untracked(|settings| *settings != stored) {
                settings.set(stored);
            }
        });
        settings
    }

    fn load() -> Self {
        let stored = || serde_json::from_str(&storage()?.get_item(KEY).ok()??).ok();
        stored().unwrap_or_default()
    }

    pub fn server(&self) -> Server {
        let chosen = self.server.as_deref().and_then(|url| Server::parse(url).ok());
        chosen.unwrap_or_else(|| Server::parse(DEFAULT_SERVER).expect("a valid address"))
    }

    /// Consent for one server is not consent for another.
    pub fn set_server(&mut self, server: &Server) {
        self.always_ask &= *server == self.server();
        self.server = Some(server.to_string());
    }
}
