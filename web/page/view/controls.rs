//! Small pieces that several views use.

use crate::check::{Check, Place};
use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;

pub fn button(
    class: &'static str,
    label: impl Into<String>,
    action: impl Fn() + 'static,
) -> AnyView {
    fn erased(class: &'static str, label: String, action: Box<dyn Fn()>) -> AnyView {
        view! { <button type="button" class=class on:click=move |_| action()>{label}</button> }
            .into_any()
    }
    erased(class, label.into(), Box::new(action))
}

pub fn checkbox(label: &'static str, is_on: Signal<bool>, set: Callback<bool>) -> AnyView {
    view! {
        <label class="switch">
            <input type="checkbox" prop:checked=is_on on:change=move |event| set.run(event_target_checked(&event))/>
            {label}
        </label>
    }
    .into_any()
}

/// A button that opens a panel beneath it. Escape, a click elsewhere or a click on an `.action` inside closes it.
pub fn menu(label: &'static str, class: &'static str, content: AnyView) -> AnyView {
    let details = NodeRef::<html::Details>::new();
    let close_unless_inside = move |event: &web_sys::Event| {
        let Some(details) = details.get_untracked().filter(|details| details.open()) else {
            return;
        };
        let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
        // A click can remove its own target from the panel.
        let stays =
            |target: web_sys::Element| !target.is_connected() || details.contains(Some(&target));
        details.set_open(target.is_some_and(stays));
    };
    window_event_listener(ev::click, move |event| close_unless_inside(&event));
    window_event_listener(ev::focusin, move |event| close_unless_inside(&event));
    let close = move || {
        let Some(details) = details.get_untracked() else { return };
        details.set_open(false);
        focus(details.first_element_child());
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" {
            close();
        }
    };
    let on_click = move |event: ev::MouseEvent| {
        if event_target::<web_sys::Element>(&event).class_name() == "action" {
            close();
        }
    };
    view! {
        <details class=format!("menu {class}") node_ref=details on:keydown=on_key>
            <summary class="button">{label}</summary>
            <div class="popup" on:click=on_click>{content}</div>
        </details>
    }
    .into_any()
}

pub fn download_progress(share: f64) -> AnyView {
    view! { <label class="download">"Downloading clang"<progress value=share.to_string()></progress></label> }
        .into_any()
}

pub fn focus(element: Option<web_sys::Element>) {
    if let Some(element) =
        element.and_then(|element| element.dyn_into::<web_sys::HtmlElement>().ok())
    {
        let _ = element.focus();
    }
}

/// A button that moves the cursor there.
pub fn jump(check: Check, label: String, place: Place) -> AnyView {
    button("link", label, move || check.jump.set(Some(place)))
}

pub fn paragraph(class: &'static str, text: impl Into<String>) -> AnyView {
    let text: String = text.into();
    view! { <p class=class>{text}</p> }.into_any()
}

/// Why a field's value was not taken. Nothing while the text is empty.
pub fn problem(why: RwSignal<String>) -> AnyView {
    let alert = move || {
        let why = Some(why.get()).filter(|why| !why.is_empty())?;
        Some(view! { <p class="why" role="alert">{why}</p> })
    };
    alert.into_any()
}

pub fn code(text: impl Into<String>) -> AnyView {
    let text: String = text.into();
    view! { <code>{text}</code> }.into_any()
}

pub fn text(text: impl Into<String>) -> AnyView {
    text.into().into_any()
}

/// Text in which backticks mark code.
pub fn prose(sentence: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| if index % 2 == 0 { text(part) } else { code(part) };
    sentence.split('`').enumerate().map(part).collect::<Vec<_>>().into_any()
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// Text that keeps its lines, and that the keyboard can scroll.
pub fn preformatted(text: String) -> AnyView {
    view! { <pre tabindex="0">{text}</pre> }.into_any()
}

pub fn section(title: impl Into<String>, content: Vec<AnyView>) -> AnyView {
    let title: String = title.into();
    view! { <div class="section"><h3>{title}</h3>{content}</div> }.into_any()
}

pub struct TableRow {
    pub class: &'static str,
    pub cells: Vec<AnyView>,
}

pub fn table(headings: &[&'static str], rows: Vec<TableRow>) -> AnyView {
    let headings: Vec<_> =
        headings.iter().map(|&heading| view! { <th scope="col">{heading}</th> }).collect();
    let row = |TableRow { class, cells }| {
        let cells: Vec<_> =
            cells.into_iter().map(|cell: AnyView| view! { <td>{cell}</td> }).collect();
        view! { <tr class=class>{cells}</tr> }
    };
    let rows: Vec<_> = rows.into_iter().map(row).collect();
    view! { <table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table> }.into_any()
}
