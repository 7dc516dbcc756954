//! The toast and the banners.

use super::controls::{button, nothing};
use crate::host;
use crate::notices::{Kind, Notices};
use crate::workbench::{Origin, Workbench};
use leptos::prelude::*;
use leptos::task::spawn_local;

const TOAST_MILLIS: u32 = 5000;

pub fn notices(workbench: Workbench) -> AnyView {
    let toast = workbench.notices.toast;
    Effect::new(move || {
        if let shown @ Some(_) = toast.get() {
            spawn_local(async move {
                host::sleep(TOAST_MILLIS).await;
                if toast.get_untracked() == shown {
                    toast.set(None);
                }
            });
        }
    });
    let is_unsaved = Memo::new(move |_| {
        workbench.origin.get() == Origin::Unsaved && !workbench.check.document.read().is_blank()
    });
    let unsaved = move || {
        let text = "The browser has no room to store this text, so a reload will lose it.";
        if is_unsaved.get() { frame(Kind::Problem, text.to_owned(), Vec::new()) } else { nothing() }
    };
    view! {
        <div role="status">{move || toast.get().map(|text| view! { <p class="toast">{text}</p> })}</div>
        {unsaved}
        {move || banner(workbench.notices)}
    }
    .into_any()
}

fn banner(notices: Notices) -> AnyView {
    let Some(banner) = notices.banner.get() else { return nothing() };
    let (kind, text) = (banner.kind, banner.text.clone());
    let mut buttons = Vec::new();
    if let Some(label) = banner.action.as_ref().map(|action| action.label) {
        buttons.push(button("", label, move || {
            notices.dismiss();
            banner.action.iter().for_each(|action| (action.run)());
        }));
    }
    let close = if kind == Kind::Progress { "Stop" } else { "Dismiss" };
    buttons.push(button("quiet", close, move || notices.dismiss()));
    frame(kind, text, buttons)
}

fn frame(kind: Kind, text: String, buttons: Vec<AnyView>) -> AnyView {
    let class = if kind == Kind::Problem { "banner problem" } else { "banner" };
    view! { <div class=class><p role="alert">{text}</p>{buttons}</div> }.into_any()
}
