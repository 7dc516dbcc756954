//! The two things that can be mounted, and the views that they are made of.
//!
//! Views are plain functions that give an `AnyView`, which keeps their types, and so the compile time, small. Text from
//! the user is only ever a text node.

mod controls;
mod counterexample;
mod editors;
mod functions;
mod inputs;
mod invariants;
mod listings;
mod notices;
mod optimise;
mod options;
mod remote;
mod results;
mod settings;
mod solvers;
mod status;
mod suggestions;
mod toolbar;
mod verdict;
mod widget;
mod widths;

pub use widget::widget;

use crate::remote::Remote;
use crate::workbench::Workbench;
use leptos::ev;
use leptos::prelude::*;
use lockstep_check::Side;

pub fn page() -> AnyView {
    let workbench = Workbench::new();
    let remote = Remote::new(workbench);
    let check = workbench.check;
    window_event_listener(ev::keydown, move |event| {
        if event.key() == "Enter" && (event.ctrl_key() || event.meta_key()) {
            event.prevent_default();
            check.start();
        }
    });
    // A file that misses the editors would otherwise replace the page.
    window_event_listener(ev::dragover, |event| {
        if editors::carries_files(&event) {
            event.prevent_default();
        }
    });
    window_event_listener(ev::drop, move |event| {
        if let Some(files) = editors::dropped_files(&event) {
            workbench.open_files(Side::Source, &files);
        }
    });
    let shows_usage = move || workbench.shows_usage.get();
    view! {
        <header class="masthead">
            <h1><a href="#">"Lockstep"</a></h1>
            <p>"Does the target do what the source does? Checked in your browser."</p>
            <nav aria-label="Site">
                <a class="button quiet" href=move || if shows_usage() { "#" } else { "#usage" }>
                    {move || if shows_usage() { "Checker" } else { "Usage" }}
                </a>
                {settings::menu(workbench)}
            </nav>
        </header>
        <main>
            <div class="workbench" hidden=shows_usage>
                {toolbar::toolbar(workbench)}
                {notices::notices(workbench)}
                {editors::of_page(workbench, remote)}
                {results::results(workbench, remote)}
            </div>
            <article class="usage" hidden=move || !shows_usage() inner_html=include_str!("usage.html")></article>
        </main>
    }
    .into_any()
}
