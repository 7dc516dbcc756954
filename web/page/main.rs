//! The Lockstep page, and the widget that docs embed.

mod check;
mod document;
mod drafts;
mod examples;
mod host;
mod invariants;
mod markdown;
mod notes;
mod remote;
mod settings;
mod view;
mod workbench;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(|| match host::snippet() {
        Some(snippet) => view::widget(&snippet),
        None => view::page(),
    });
}
