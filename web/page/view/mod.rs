//! The two things that can be mounted, and the views that they are made of.
//!
//! Views are plain functions that give an `AnyView`, which keeps their types, and so the compile time, small. Text from
//! the user is only ever a text node.

mod controls;
mod counterexample;
mod editors;
mod inputs;
mod invariants;
mod listings;
mod optimise;
mod options;
mod remote;
mod results;
mod settings;
mod solvers;
mod status;
mod toolbar;
mod verdict;
mod widget;

pub use widget::widget;

use crate::host;
use crate::remote::Remote;
use crate::workbench::{Notice, Workbench};
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::Side;

const NOTICE_MILLIS: u32 = 4000;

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
                {notices(workbench)}
                {editors::of_page(workbench, remote)}
                {results::results(workbench, remote)}
            </div>
            <article class="usage" hidden=move || !shows_usage() inner_html=include_str!("usage.html")></article>
        </main>
    }
    .into_any()
}

fn notices(workbench: Workbench) -> AnyView {
    let notice = workbench.notice;
    Effect::new(move || {
        if let shown @ Some(Notice::Done(_)) = notice.get() {
            spawn_local(async move {
                host::sleep(NOTICE_MILLIS).await;
                if notice.get_untracked() == shown {
                    notice.set(None);
                }
            });
        }
    });
    let done = move || match notice.get()? {
        Notice::Done(text) => Some(view! { <p class="toast">{text}</p> }),
        Notice::Problem(_) => None,
    };
    let problem = move || match notice.get()? {
        Notice::Problem(text) => Some(view! {
            <div class="problem">
                <p role="alert">{text}</p>
                {controls::button("quiet", "Dismiss", move || notice.set(None))}
            </div>
        }),
        Notice::Done(_) => None,
    };
    view! { <div role="status">{done}</div> {problem} }.into_any()
}
