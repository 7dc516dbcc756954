//! The language and the options of a check.

use super::controls::{self, checkbox};
use crate::document::language_name;
use crate::workbench::Workbench;
use leptos::prelude::*;
use lockstep_check::{Language, Options, Relation, SolverChoice};
use lockstep_remote::flags;
use web_sys::HtmlInputElement;

pub fn read<T>(workbench: Workbench, get: impl FnOnce(&Options) -> T) -> T {
    get(&workbench.check.document.read().options)
}

pub fn language(workbench: Workbench) -> AnyView {
    let check = workbench.check;
    let chosen = Memo::new(move |_| check.document.read().language);
    let title = move |language| match (language, chosen.get(), check.language.get()) {
        (Some(Language::Llvm), ..) => "LLVM IR",
        (Some(Language::C), ..) => "C",
        (None, Some(_), _) => "Detect",
        (None, None, Language::Llvm) if check.is_rules.get() => "Detect: rules",
        (None, None, Language::Llvm) => "Detect: IR",
        (None, None, Language::C) => "Detect: C",
    };
    let options = [None, Some(Language::Llvm), Some(Language::C)].map(|language| {
        let value = language.map_or("detect", language_name);
        view! { <option value=value prop:selected=move || chosen.get() == language>{move || title(language)}</option> }
    });
    let on_change = move |event| {
        let language = flags::from_name(&event_target_value(&event));
        workbench.change(|document| document.language = language);
    };
    view! {
        <label for="language">"Language"</label>
        <select id="language" on:change=on_change>{options}</select>
    }
    .into_any()
}

fn flags_but_solver(workbench: Workbench) -> String {
    read(workbench, |it| flags::print(&Options { solver: SolverChoice::default(), ..it.clone() }))
}

/// The flags in force, so that no option is ever hidden in the menu.
pub fn summary(workbench: Workbench) -> AnyView {
    view! { <code class="flags">{move || flags_but_solver(workbench)}</code> }.into_any()
}

pub fn menu(workbench: Workbench) -> AnyView {
    let switch = |label, get: fn(&Options) -> bool, set: fn(&mut Options, bool)| {
        let change = Callback::new(move |on| workbench.change_options(|options| set(options, on)));
        checkbox(label, Signal::derive(move || read(workbench, get)), change)
    };
    let unroll = |label, get: fn(&Options) -> Option<f64>, set| {
        number(workbench, label, "auto", ("0", "1"), get, set)
    };
    let refinement = vec![
        switch(
            "Inputs may be undef",
            |it| !it.disable_undef_input,
            |it, on| it.disable_undef_input = !on,
        ),
        switch(
            "Inputs may be poison",
            |it| !it.disable_poison_input,
            |it, on| it.disable_poison_input = !on,
        ),
        switch("Check at every integer width", |it| it.all_widths, |it, on| it.all_widths = on),
        unroll(
            "Unroll source loops",
            |it| it.src_unroll.map(f64::from),
            |it, n| it.src_unroll = n.map(|n| n as u32),
        ),
        unroll(
            "Unroll target loops",
            |it| it.tgt_unroll.map(f64::from),
            |it, n| it.tgt_unroll = n.map(|n| n as u32),
        ),
    ];
    let is_equivalence = move || workbench.check.relation.get() == Relation::Equivalence;
    let content = vec![
        view! { <div class="fields" hidden=is_equivalence>{refinement}</div> }.into_any(),
        view! {
            <div class="fields" hidden=move || !is_equivalence()>
                {switch("Assume that the target is safe", |it| it.assume_target_safe, |it, on| it.assume_target_safe = on)}
            </div>
        }
        .into_any(),
        switch("Check both directions", |it| it.bidirectional, |it, on| it.bidirectional = on),
        switch(
            "Accept only a proof for all iterations and widths",
            |it| it.require_proof,
            |it, on| it.require_proof = on,
        ),
        number(
            workbench,
            "Seconds for each function",
            "10",
            ("0.1", "any"),
            |it| it.timeout,
            |it, n| it.timeout = n,
        ),
        flags_field(workbench),
    ];
    controls::menu("Options", "form", content.into_any())
}

fn number(
    workbench: Workbench,
    label: &'static str,
    default: &'static str,
    (least, step): (&'static str, &'static str),
    get: fn(&Options) -> Option<f64>,
    set: fn(&mut Options, Option<f64>),
) -> AnyView {
    let value = Memo::new(move |_| {
        read(workbench, get).map(|number| number.to_string()).unwrap_or_default()
    });
    let on_change = move |event| {
        let input = event_target::<HtmlInputElement>(&event);
        if input.report_validity() {
            workbench.change_options(|options| set(options, input.value().parse().ok()));
        }
    };
    view! {
        <label class="field">
            {label}
            <input type="number" min=least max="100000" step=step placeholder=default prop:value=value on:change=on_change/>
        </label>
    }
    .into_any()
}

fn flags_field(workbench: Workbench) -> AnyView {
    let value = Memo::new(move |_| flags_but_solver(workbench));
    let problem = RwSignal::new(String::new());
    Effect::new(move || {
        value.track();
        workbench.check.opened.track();
        problem.set(String::new());
    });
    let on_change = move |event| {
        // The solver has its own control, so it stays unless the flags name another.
        let solver = workbench.check.request.read_untracked().options.solver;
        let current = flags::print(&Options { solver, ..Options::default() });
        let mut flags = flags::parse(&format!("{current} {}", event_target_value(&event)));
        flags.unknown.extend(flags.passes.map(|passes| format!("--passes={passes}")));
        if flags.unknown.is_empty() {
            problem.set(String::new());
            workbench.change_options(|options| {
                *options = Options { patterns: options.patterns.take(), ..flags.options }
            });
        } else {
            let unknown = flags.unknown.join(" ");
            problem.set(format!("The flags were not changed, as the page has no {unknown}"));
        }
    };
    view! {
        <label class="field wide">
            "The same as alive-tv flags"
            <input
                type="text"
                spellcheck="false"
                placeholder="none"
                prop:value=move || workbench.check.opened.with(|_| value.get())
                on:change=on_change
            />
        </label>
        {controls::problem(problem)}
    }
    .into_any()
}
