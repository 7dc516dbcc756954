//! The settings menu: theme, Alive2's server and offline use.

use super::controls::{self, button, checkbox, paragraph};
use crate::host;
use crate::workbench::Workbench;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_remote::{DEFAULT_SERVER, Server};
use web_sys::HtmlInputElement;

pub fn menu(workbench: Workbench) -> AnyView {
    controls::menu(
        "Settings",
        "right form quiet",
        vec![theme(workbench), server(workbench), offline(workbench)].into_any(),
    )
}

fn theme(workbench: Workbench) -> AnyView {
    let settings = workbench.settings;
    Effect::new(move || {
        document()
            .document_element()
            .map(|root| root.set_attribute("data-theme", &settings.read().theme));
    });
    let options = [("", "As the system"), ("light", "Light"), ("dark", "Dark")].map(|(value, label)| {
        view! { <option value=value prop:selected=move || settings.read().theme == value>{label}</option> }
    });
    view! {
        <div class="field">
            <label for="theme">"Theme"</label>
            <select id="theme" on:change=move |event| settings.write().theme = event_target_value(&event)>{options}</select>
        </div>
    }
    .into_any()
}

fn server(workbench: Workbench) -> AnyView {
    let settings = workbench.settings;
    let problem = RwSignal::new(String::new());
    let on_change = move |event| {
        let (typed, mut settings) = (event_target_value(&event), settings.write());
        match Server::parse(if typed.trim().is_empty() { DEFAULT_SERVER } else { &typed }) {
            Ok(server) => {
                settings.set_server(&server);
                problem.set(String::new());
            }
            Err(error) => {
                // The user meant to stop sending to the old server.
                settings.always_ask = false;
                let server = settings.server();
                event_target::<HtmlInputElement>(&event).set_value(server.as_str());
                problem.set(format!("{error} The server is still {server}."));
            }
        }
    };
    let always = Signal::derive(move || settings.read().always_ask);
    view! {
        <hr/>
        <label class="field wide">
            "Alive2 server"
            <input type="url" prop:value=move || settings.read().server().to_string() on:change=on_change/>
        </label>
        {controls::problem(problem)}
        {checkbox("Always ask it when a check ends unknown", always, Callback::new(move |on| settings.write().always_ask = on))}
        {paragraph("aside", "That sends your code to a public server, without asking each time.")}
        <hr/>
    }
    .into_any()
}

/// Each optional part of the site: its key, its name, and its size in MB.
const PARTS: [(&str, &str, u32); 2] = [("z3", "Z3", 8), ("c", "clang", 23)];

fn offline(workbench: Workbench) -> AnyView {
    let stored = RwSignal::new(None::<String>);
    let storing = RwSignal::new(Vec::<&str>::new());
    let refresh = move || async move { stored.set(host::offline_parts().await.as_string()) };
    // Storing the page waits for a verdict, so as not to delay the first.
    let has_verdict = Memo::new(move |_| workbench.check.report.read().is_some());
    Effect::new(move || {
        if has_verdict.get() {
            spawn_local(refresh());
        }
    });
    let keep = move |key, name| async move {
        storing.write().push(key);
        if let Err(error) = host::keep_offline(key).await {
            workbench
                .notices
                .complain(format!("{name} could not be stored: {}", host::message_of(&error)));
        }
        refresh().await;
        storing.write().retain(|&other| other != key);
    };
    let part = move |stored: &str, (key, name, size): (&'static str, &'static str, u32)| {
        if stored.split(' ').any(|part| part == key) {
            paragraph("", format!("{name} works offline."))
        } else if storing.read().contains(&key) {
            paragraph("", format!("Storing {name}…"))
        } else {
            let label = format!("Keep {name} offline too ({size} MB)");
            button("", label, move || spawn_local(keep(key, name)))
        }
    };
    let content = move || match stored.get().as_deref() {
        None => paragraph("", "The page is stored for offline use after its first verdict."),
        Some("") => {
            paragraph("", "This browser does not keep the page for offline use. That needs HTTPS.")
        }
        Some("file") => paragraph("", "This file works offline. It has Z3, but not clang."),
        Some(stored) => {
            let mut parts = vec![paragraph("", "The page works offline with the built-in solver.")];
            parts.extend(PARTS.map(|each| part(stored, each)));
            parts.into_any()
        }
    };
    view! { <div class="offline" aria-live="polite">{content}</div> }.into_any()
}
