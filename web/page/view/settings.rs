//! The settings menu: theme, Alive2's server and offline use.

use super::controls::{self, button, checkbox, paragraph};
use crate::host;
use crate::workbench::Workbench;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_remote::{DEFAULT_SERVER, Server};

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
    let on_change = move |event| {
        let typed = event_target_value(&event);
        match Server::parse(if typed.trim().is_empty() { DEFAULT_SERVER } else { &typed }) {
            Ok(server) => settings.write().set_server(&server),
            Err(error) => workbench.complain(error),
        }
    };
    let always = Signal::derive(move || settings.read().always_ask);
    view! {
        <hr/>
        <label class="field wide">
            "Alive2 server"
            <input type="url" prop:value=move || settings.read().server().to_string() on:change=on_change/>
        </label>
        {checkbox("Always ask it when a check ends unknown", always, Callback::new(move |on| settings.write().always_ask = on))}
        {paragraph("aside", "That sends your code to a public server, without asking each time.")}
        <hr/>
    }
    .into_any()
}

fn offline(workbench: Workbench) -> AnyView {
    let state = RwSignal::new(String::new());
    let refresh = move || {
        spawn_local(async move {
            state.set(host::offline_state().await.as_string().unwrap_or_default())
        })
    };
    // Storing the page waits for a verdict, so as not to delay the first.
    let has_verdict = Memo::new(move |_| workbench.check.report.read().is_some());
    Effect::new(move || {
        if has_verdict.get() {
            refresh();
        }
    });
    let keep = move || {
        state.set("storing".to_owned());
        spawn_local(async move {
            if let Err(error) = host::keep_offline().await {
                workbench.complain(format!("Z3 could not be stored: {}", host::message_of(&error)));
            }
            refresh();
        });
    };
    let content = move || match state.get().as_str() {
        "all" => paragraph("", "The page and Z3 work offline."),
        "core" => vec![
            paragraph("", "The page works offline with the built-in solver."),
            button("", "Keep Z3 offline too (8 MB)", keep),
        ]
        .into_any(),
        "storing" => paragraph("", "Storing Z3…"),
        "none" => {
            paragraph("", "This browser does not keep the page for offline use. That needs HTTPS.")
        }
        _ => paragraph("", "The page is stored for offline use after its first verdict."),
    };
    view! { <div class="offline" aria-live="polite">{content}</div> }.into_any()
}
