//! The Lockstep page, and the widget that docs embed.

mod address;
mod check;
mod document;
mod drafts;
mod examples;
mod files;
mod host;
mod markdown;
mod notes;
mod notices;
mod remote;
mod sameness;
mod settings;
mod site;
mod view;
mod workbench;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(|| match host::snippet() {
        Some(snippet) => view::widget(&snippet),
        None => view::page(),
    });
}
