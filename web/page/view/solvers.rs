//! The choice of a solver, and the patterns that guide dynamic inference.

use super::controls::{self, prose};
use super::options::read;
use crate::workbench::Workbench;
use leptos::prelude::*;
use lockstep_check::{Relation, SolverChoice};
use lockstep_remote::flags;

/// With its name in flags, and its label.
const SOLVERS: [(SolverChoice, &str, &str); 6] = [
    (SolverChoice::Race, "race", "Race"),
    (SolverChoice::Builtin, "builtin", "Built-in"),
    (SolverChoice::Z3, "z3", "Z3"),
    (SolverChoice::Spacer, "spacer", "Spacer"),
    (SolverChoice::Dynamic, "dynamic", "Dynamic"),
    (SolverChoice::Eldarica, "eldarica", "Eldarica"),
];

/// None for a solver that is not offered for this relation.
fn advice(solver: SolverChoice, relation: Relation) -> Option<&'static str> {
    Some(match (relation, solver) {
        (Relation::Refinement, SolverChoice::Race) => {
            "Keep this one. The built-in solver starts, Z3 joins if that takes long, and the first answer wins."
        }
        (Relation::Refinement, SolverChoice::Builtin) => {
            "Starts at once and needs no download. It settles most checks."
        }
        (Relation::Refinement, SolverChoice::Z3) => {
            "A second opinion, from the solver that Alive2 uses. It is an 8 MB download, once."
        }
        (Relation::Equivalence, SolverChoice::Race) => {
            "Keep this one. Dynamic starts, Spacer joins if that takes long, and the first answer wins."
        }
        (Relation::Equivalence, SolverChoice::Spacer) => {
            "Z3's Horn solver searches for invariants. It is good at linear arithmetic with many cases, and an 8 MB download, once."
        }
        (Relation::Equivalence, SolverChoice::Dynamic) => {
            "Runs both programs, and guesses invariants from their values and your patterns. It also finds products and wrap-around."
        }
        _ => return None,
    })
}

pub fn solver(workbench: Workbench) -> AnyView {
    let relation = workbench.check.relation;
    let chosen = Memo::new(move |_| read(workbench, |it| it.solver));
    let options = move || {
        // A link or a flag can choose one that is not offered.
        let is_listed = |solver| advice(solver, relation.get()).is_some() || solver == chosen.get();
        let option = |(solver, value, label)| {
            view! { <option value=value prop:selected=solver == chosen.get()>{label}</option> }
                .into_any()
        };
        SOLVERS.into_iter().filter(|it| is_listed(it.0)).map(option).collect::<Vec<_>>()
    };
    let help = move || {
        let entry = |(solver, _, label)| {
            let advice = advice(solver, relation.get())?;
            Some(view! { <dt>{label}</dt><dd>{advice}</dd> }.into_any())
        };
        SOLVERS.into_iter().filter_map(entry).collect::<Vec<_>>()
    };
    let on_change = move |event| {
        let solver = flags::from_name(&event_target_value(&event)).unwrap_or_default();
        workbench.change_options(|options| options.solver = solver);
    };
    view! {
        <label for="solver">"Solver"</label>
        <select id="solver" on:change=on_change>{options}</select>
        {controls::menu("Which should I choose?", "help", view! { <dl>{help}</dl> }.into_any())}
    }
    .into_any()
}

const PATTERN_HELP: [&str; 2] = [
    "Dynamic inference finds linear and quadratic equations by itself. Patterns give it more to try. Each ends in `;`, and each `_` is filled with every live variable.",
    r"From loosest to tightest: `\/`, `/\`, the comparisons `< <= = /= >= >`, `+ -` and `*`, with numbers, parentheses, `heap$1[e]`, `heap$2[e]` and `equalHeaps`.",
];

pub fn patterns(workbench: Workbench) -> AnyView {
    let text = Memo::new(move |_| read(workbench, |it| it.patterns.clone().unwrap_or_default()));
    let on_input = move |event| {
        let typed = event_target_value(&event);
        workbench.check.pause_for_typing();
        workbench.change_options(|options| options.patterns = (!typed.is_empty()).then_some(typed));
    };
    let help = PATTERN_HELP.map(|sentence| view! { <p class="aside">{prose(sentence)}</p> });
    let fault = Memo::new(move |_| {
        let results = workbench.check.results.read();
        let error = results
            .as_ref()?
            .errors
            .iter()
            .find(|it| it.file == "patterns" && it.side.is_none())?;
        Some(format!("Line {}, column {}: {}", error.line?, error.column?, error.message))
    });
    let content = view! {
        <label class="field wide">
            "Candidates for invariants"
            <textarea rows="4" spellcheck="false" placeholder="3 * _ <= _ + 1;" aria-invalid=move || fault.read().is_some().to_string() prop:value=text on:input=on_input></textarea>
        </label>
        {move || fault.get().map(|why| view! { <p class="problem" role="alert">{why}</p> })}
        {help}
    };
    let is_of_use =
        move || workbench.check.relation.get() == Relation::Equivalence || !text.read().is_empty();
    view! {
        <div class="patterns" class:filled=move || !text.read().is_empty() hidden=move || !is_of_use()>
            {controls::menu("Patterns", "right form", content.into_any())}
        </div>
    }
    .into_any()
}
