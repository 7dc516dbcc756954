//! The SMT2 and LLVM IR tabs. A worker makes their text, and only while the tab is open.

use super::controls::{button, paragraph};
use crate::check::Check;
use crate::host::{self, Editor};
use leptos::html;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_web::{Listing, Task};

pub fn smt2(check: Check) -> AnyView {
    listings(check, |function| Task::Scripts { function }, scripts)
}

pub fn ir(check: Check) -> AnyView {
    listings(
        check,
        |function| Task::Printed { function },
        |sides| {
            let side = |Listing { name, text }| {
                let viewer = viewer(format!("{name} as parsed"), "llvm", Signal::stored(text));
                view! { <div class="section"><h3>{name}</h3>{viewer}</div> }
            };
            view! {
                {paragraph("aside", "What was checked: the IR of both sides as Lockstep read it, printed again.")}
                <div class="runs">{sides.into_iter().map(side).collect_view()}</div>
            }
            .into_any()
        },
    )
}

fn listings(check: Check, task: fn(usize) -> Task, show: fn(Vec<Listing>) -> AnyView) -> AnyView {
    let content = move || {
        let Some(selection) = check.selection.get() else {
            return paragraph("aside", "No function has been checked.");
        };
        let answer = RwSignal::new(None);
        let work = host::perform(&selection.request, &task(selection.index));
        let pending = StoredValue::new_local(work.clone());
        on_cleanup(move || pending.with_value(host::Work::cancel));
        spawn_local(async move { drop(answer.try_set(work.answer::<Vec<Listing>>().await)) });
        (move || match answer.get() {
            Some(Ok(listings)) => show(listings),
            Some(Err(why)) => paragraph("aside", why),
            None => paragraph("aside", "Working…"),
        })
        .into_any()
    };
    content.into_any()
}

fn scripts(scripts: Vec<Listing>) -> AnyView {
    if scripts.is_empty() {
        return paragraph("aside", "This function needs no query.");
    }
    // Rewriting settles some queries, which leaves nothing to read in them.
    let longest = (0..scripts.len()).max_by_key(|&index| scripts[index].text.len()).unwrap_or(0);
    let option = |(index, script): (usize, &Listing)| {
        view! { <option value=index selected=index == longest>{script.name.clone()}</option> }
    };
    let options = scripts.iter().enumerate().map(option).collect_view();
    let chosen = RwSignal::new(longest);
    let script = Memo::new(move |_| scripts[chosen.get()].clone());
    let download = move || {
        let Listing { name, text } = script.get_untracked();
        host::download(
            &format!("{}.smt2", name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")),
            &text,
        );
    };
    view! {
        <div class="group">
            <label for="query">"Query"</label>
            <select id="query" on:change=move |event| chosen.set(event_target_value(&event).parse().unwrap_or(0))>
                {options}
            </select>
            {button("", "Download SMT2", download)}
            {move || paragraph("aside", meaning(&script.read().text))}
        </div>
        {viewer("SMT2 script".to_owned(), "smt2", Signal::derive(move || script.get().text))}
    }
    .into_any()
}

fn meaning(script: &str) -> &'static str {
    if script.contains("(set-logic HORN)") {
        "Horn clauses for z3, for the first way to align the loops. Here sat is the proof, and the model has the invariants."
    } else {
        "Each is a complete script for z3. It is sat if there is a counterexample of that kind."
    }
}

fn viewer(label: String, language: &'static str, text: Signal<String>) -> AnyView {
    let parent = NodeRef::<html::Div>::new();
    Effect::new(move || {
        let Some(parent) = parent.get() else { return };
        let editor = Editor::read_only(&parent, &label, language);
        editor.set_text(&text.get());
        let editor = StoredValue::new_local(editor);
        on_cleanup(move || editor.with_value(Editor::destroy));
    });
    view! { <div class="editor viewer" node_ref=parent></div> }.into_any()
}
