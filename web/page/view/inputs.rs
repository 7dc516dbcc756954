//! A counterexample's inputs, which the user can change to run both sides again.

use super::controls::{self, TableRow, button, code, nothing, table, text};
use crate::check::{Check, Selection};
use crate::host;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::host::Direction;
use lockstep_check::{Argument, Counterexample, Forms, Rerun};
use lockstep_web::Task;

pub fn form(check: Check, selection: Selection, original: Counterexample) -> AnyView {
    if original.arguments.is_empty() {
        return nothing();
    }
    let Counterexample { arguments: original, witness, .. } = original;
    // Under a postcondition or a precondition on memory there is no witness to run again.
    let is_fixed = witness.is_empty();
    let arguments = Memo::new(move |_| {
        check.rerun.read().as_ref().map_or(&original, |it| &it.counterexample.arguments).clone()
    });
    let values = move || {
        arguments.get_untracked().into_iter().map(|argument| argument.value).collect::<Vec<_>>()
    };
    let typed = RwSignal::new(values());
    let problem = RwSignal::new(String::new());

    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let direction =
            if selection.report.reversed { Direction::Reverse } else { Direction::Forward };
        let task = Task::Rerun {
            function: selection.index,
            direction,
            witness: witness.clone(),
            arguments: typed.get_untracked(),
        };
        let (work, selection) = (host::perform(&selection.request, &task), selection.clone());
        spawn_local(async move {
            let answer = work.answer::<Rerun>().await;
            if let Some(answer) =
                answer.filter(|_| check.selection.get_untracked() == Some(selection))
            {
                problem.try_set(answer.as_ref().err().cloned().unwrap_or_default());
                if let Ok(mut rerun) = answer {
                    // They say what a counterexample needs, and these inputs were the user's choice.
                    rerun.counterexample.hints.clear();
                    check.rerun.set(Some(rerun));
                }
            }
        });
    };
    let has_rerun = Memo::new(move |_| check.rerun.read().is_some());
    Effect::new(move || {
        if !has_rerun.get() {
            problem.set(String::new());
            typed.set(values());
        }
    });
    let reset = move || check.rerun.set(None);

    let row = |(index, Argument { name, ty, .. }): (usize, Argument)| {
        let field = view! {
            <input
                type="text"
                readonly=is_fixed
                spellcheck="false"
                autocapitalize="off"
                aria-label=format!("Value of {name}")
                prop:value=move || typed.read()[index].clone()
                on:input=move |event| typed.write()[index] = event_target_value(&event)
            />
            {move || arguments.read().get(index).is_some_and(|it| it.irrelevant).then(|| view! { <span class="aside">" does not matter"</span> })}
        };
        let form = |pick: fn(&Forms) -> &Option<String>| {
            (move || arguments.read().get(index).and_then(|it| pick(&it.forms).clone()).map(code))
                .into_any()
        };
        let name = vec![code(ty), text(" "), code(name)].into_any();
        let cells = vec![
            name,
            field.into_any(),
            form(|it| &it.hex),
            form(|it| &it.signed),
            form(|it| &it.unsigned),
        ];
        TableRow { class: "", cells }
    };
    let rows = arguments.get_untracked().into_iter().enumerate().map(row).collect();
    view! {
        <form class="inputs" on:submit=on_submit>
            <div class="scrolls">{table(&["Input", "Value", "Hex", "Signed", "Unsigned"], rows)}</div>
            <div class="group" hidden=is_fixed>
                <button type="submit">"Run both sides"</button>
                {move || has_rerun.get().then(|| button("quiet", "Back to the counterexample", reset))}
                {controls::problem(problem)}
            </div>
        </form>
    }
    .into_any()
}
