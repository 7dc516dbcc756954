//! Each function's verdict as it comes, where there is more than one.

use super::controls::nothing;
use super::{results, status};
use crate::check::{Check, Row, display_name};
use leptos::html;
use leptos::prelude::*;
use std::cmp::Reverse;
use wasm_bindgen::JsCast;

pub fn functions(check: Check) -> AnyView {
    let selected = Memo::new(move |_| check.selection.read().as_ref().map(|it| it.index));
    let is_selected = Selector::new(move || selected.get());
    let list = move || {
        let Some(results) = check.results.get().filter(|results| results.rows.len() > 1) else {
            return nothing();
        };
        // Rows keep their places until all are in, so that none moves from under the pointer.
        let rows = results.rows.clone();
        let order = Memo::new(move |_| {
            let ranks = rows
                .iter()
                .map(|row| row.report.get().map(|it| (it.verdict, status::is_bounded(&it))));
            let mut order: Vec<usize> = (0..rows.len()).collect();
            if let Some(ranks) = ranks.collect::<Option<Vec<_>>>() {
                order.sort_by_key(|&index| Reverse(ranks[index]));
            }
            order
        });
        let list = NodeRef::<html::Ul>::new();
        Effect::new(move |_| {
            let place = order.read().iter().position(|&index| Some(index) == selected.get())?;
            let list = list.get()?;
            request_animation_frame(move || scroll_to(&list, place));
            Some(())
        });
        let is_selected = is_selected.clone();
        let items = move || {
            let item = |&index: &usize| {
                item(check, results.rows[index].clone(), index, is_selected.clone())
            };
            order.get().iter().map(item).collect::<Vec<_>>()
        };
        view! {
            <ul class="functions" aria-label="Functions" node_ref=list inert=move || results::is_stale(check)>{items}</ul>
        }
        .into_any()
    };
    list.into_any()
}

fn item(check: Check, row: Row, index: usize, is_selected: Selector<Option<usize>>) -> AnyView {
    let Row { name, pass, report, .. } = row;
    let label = display_name(check.is_rules.get_untracked(), &name);
    let badge = move || {
        let (tone, text) = match report.get() {
            Some(report) => (
                status::tone(report.verdict, status::is_bounded(&report)),
                report.headline().split(':').next().map(str::to_owned),
            ),
            None => ("busy", Some("Checking…".to_owned())),
        };
        view! { <span class=format!("badge {tone}")>{text}</span> }
    };
    view! {
        <li>
            <button
                aria-pressed=move || is_selected.selected(&Some(index)).to_string()
                on:click=move |_| check.picked.set(Some((name.clone(), index)))
            >
                <span><code>{label}</code>" "<span class="aside">{pass}</span></span>
                {badge}
            </button>
        </li>
    }
    .into_any()
}

/// Moves the list's own scroll bar only, where `scrollIntoView` would move the page's too.
fn scroll_to(list: &web_sys::HtmlElement, place: usize) {
    let Some(item) = list.children().item(place as u32) else { return };
    let item: web_sys::HtmlElement = item.unchecked_into();
    let (top, height) = (item.offset_top(), list.client_height());
    if top < list.scroll_top() || top + item.offset_height() > list.scroll_top() + height {
        list.set_scroll_top(top - height / 3);
    }
}
