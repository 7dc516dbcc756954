//! The panel under the editors: the list of functions, and the tabs about the selected one.

use super::controls::focus;
use super::suggestions::Suggestions;
use super::{counterexample, functions, invariants, listings, remote, status, verdict, widths};
use crate::check::Check;
use crate::remote::Remote;
use crate::workbench::Workbench;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Verdict,
    Counterexample,
    Invariants,
    Smt2,
    Ir,
}

const TABS: [(Tab, &str); 5] = [
    (Tab::Verdict, "Verdict"),
    (Tab::Counterexample, "Counterexample"),
    (Tab::Invariants, "Invariants"),
    (Tab::Smt2, "SMT2"),
    (Tab::Ir, "LLVM IR"),
];

pub fn results(workbench: Workbench, remote: Remote) -> AnyView {
    let check = workbench.check;
    let (open, suggestions) = (RwSignal::new(0), Suggestions::new(workbench));
    let panel = move || match TABS[open.get()].0 {
        Tab::Verdict => vec![
            remote::passes_offer(remote),
            verdict::verdict(check),
            suggestions.view(),
            remote::offer(remote),
        ]
        .into_any(),
        Tab::Counterexample => counterexample::counterexample(check),
        Tab::Invariants => invariants::invariants(check),
        Tab::Smt2 => listings::smt2(check),
        Tab::Ir => listings::ir(check),
    };
    view! {
        <section class="results" aria-labelledby="results-title">
            <h2 id="results-title" class="unseen">"Result"</h2>
            {status::status(check)}
            {widths::strip(check)}
            <div class="details" class:stale=move || is_stale(check)>
                {functions::functions(check)}
                <div class="tabbed">
                    {tab_list(open)}
                    <div
                        id="panel"
                        class="panel"
                        role="tabpanel"
                        tabindex="0"
                        aria-labelledby=move || format!("tab-{}", open.get())
                        inert=move || is_stale(check)
                    >
                        {panel}
                    </div>
                </div>
            </div>
        </section>
    }
    .into_any()
}

pub fn is_stale(check: Check) -> bool {
    check.results.read().is_some() && !check.is_current.get()
}

fn tab_list(open: RwSignal<usize>) -> AnyView {
    let on_key = move |event: KeyboardEvent| {
        let next = match event.key().as_str() {
            "ArrowRight" => (open.get_untracked() + 1) % TABS.len(),
            "ArrowLeft" => (open.get_untracked() + TABS.len() - 1) % TABS.len(),
            "Home" => 0,
            "End" => TABS.len() - 1,
            _ => return,
        };
        event.prevent_default();
        open.set(next);
        focus(document().get_element_by_id(&format!("tab-{next}")));
    };
    let tab = |(index, (_, label)): (usize, (Tab, &'static str))| {
        view! {
            <button
                id=format!("tab-{index}")
                role="tab"
                aria-controls="panel"
                aria-selected=move || (open.get() == index).to_string()
                tabindex=move || if open.get() == index { "0" } else { "-1" }
                on:click=move |_| open.set(index)
            >
                {label}
            </button>
        }
    };
    let tabs = TABS.into_iter().enumerate().map(tab).collect_view();
    view! { <div class="tabs" role="tablist" aria-label="Result" on:keydown=on_key>{tabs}</div> }
        .into_any()
}
