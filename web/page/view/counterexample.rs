//! A counterexample: in short for the Verdict tab, and in full for its own.

use super::controls::{
    TableRow, button, code, jump, nothing, paragraph, prose, section, table, text,
};
use super::inputs;
use crate::check::{Check, Place};
use crate::document::{name_of, title_of};
use crate::host;
use leptos::prelude::*;
use leptos::task::spawn_local;
use lockstep_check::{
    CauseKind, Counterexample, FunctionReport, MemoryBlock, Observation, Run, Side, Step,
};

/// Makes buttons that jump to the lines of one side of a report.
#[derive(Clone, Copy)]
struct Lines<'a> {
    check: Check,
    report: &'a FunctionReport,
    side: Side,
}

impl Lines<'_> {
    fn number(self, line: u32) -> AnyView {
        jump(self.check, line.to_string(), Place::in_report(self.report, self.side, line))
    }

    fn named(self, line: u32) -> AnyView {
        let place = Place::in_report(self.report, self.side, line);
        jump(self.check, format!("{} line {line}", name_of(place.side)), place)
    }
}

pub fn summary(check: Check, report: &FunctionReport, counterexample: &Counterexample) -> AnyView {
    let inputs = counterexample.arguments.iter().map(|argument| {
        let value = if argument.irrelevant { "anything" } else { &argument.value };
        let hex = argument.forms.hex.clone().filter(|_| !argument.irrelevant);
        view! { <span class="input">{code(format!("{} = {value}", argument.name))}" "<code class="aside">{hex}</code></span> }
    });
    let inputs = (!counterexample.arguments.is_empty())
        .then(|| fact("Inputs", inputs.collect_view().into_any()));
    facts(check, report, counterexample, inputs)
}

fn fact(term: &'static str, content: AnyView) -> AnyView {
    view! { <dt>{term}</dt><dd>{content}</dd> }.into_any()
}

fn facts(
    check: Check,
    report: &FunctionReport,
    counterexample: &Counterexample,
    first: Option<AnyView>,
) -> AnyView {
    let lines = |side| Lines { check, report, side };
    let mut facts = Vec::from_iter(first);
    if let Some(difference) = &counterexample.difference {
        let observed = |side, it: &Observation| {
            let content = vec![
                code(&it.text),
                text(" "),
                it.line.map_or_else(nothing, |line| lines(side).named(line)),
            ];
            fact(title_of(side), content.into_any())
        };
        facts.push(fact("First difference", text(&difference.subject)));
        facts.extend([
            observed(Side::Source, &difference.source),
            observed(Side::Target, &difference.target),
        ]);
    }
    if let Some(cause) = &counterexample.cause {
        let term = match cause.kind {
            CauseKind::Poison => "Poison is born",
            CauseKind::UndefinedBehaviour => "Undefined behaviour",
        };
        facts.push(fact(
            term,
            vec![text(format!("{} ", cause.why)), lines(cause.side).named(cause.line)].into_any(),
        ));
    }
    facts.extend(counterexample.hints.iter().map(|hint| fact("Hint", prose(hint))));
    view! { <dl class="facts">{facts}</dl> }.into_any()
}

pub fn counterexample(check: Check) -> AnyView {
    let content = move || {
        let Some(selection) = check.selection.get() else {
            return paragraph("aside", "There is no counterexample.");
        };
        let report = selection.report.clone();
        let Some(original) = report.counterexample.clone() else {
            return match report.remote.as_ref().filter(|answer| answer.counterexample.is_some()) {
                Some(answer) => super::verdict::remote_answer(answer),
                None => {
                    paragraph("aside", format!("There is no counterexample. {}", report.detail))
                }
            };
        };
        let sentence = report.detail.clone();
        let sentence =
            move || check.rerun.read().as_ref().map_or(&sentence, |it| &it.detail).clone();
        let form = inputs::form(check, selection, original.clone());
        let test = report.test.clone().map(copy_test);
        let runs = move || {
            in_full(
                check,
                &report,
                check.rerun.read().as_ref().map_or(&original, |it| &it.counterexample),
            )
        };
        view! { <p class="sentence" aria-live="polite">{sentence}</p> {form} {test} {runs} }
            .into_any()
    };
    content.into_any()
}

fn copy_test(test: String) -> AnyView {
    let said = RwSignal::new("");
    let copy = move || {
        let test = test.clone();
        spawn_local(async move {
            match host::copy(&test).await {
                Ok(_) => _ = said.try_set("Copied. Its first lines say how to build it."),
                Err(_) => host::download("test.c", &test),
            }
        });
    };
    view! { <div class="group">{button("quiet", "Copy as a test", copy)}<span class="aside" role="status">{said}</span></div> }.into_any()
}

fn in_full(check: Check, report: &FunctionReport, counterexample: &Counterexample) -> AnyView {
    let side = |side, steps: &Run| {
        let cause = counterexample.cause.as_ref().filter(|cause| cause.side == side);
        run(Lines { check, report, side }, steps, cause.map(|cause| cause.line))
    };
    let blocks: Vec<AnyView> = counterexample.memory.iter().map(memory).collect();
    view! {
        {facts(check, report, counterexample, None)}
        <div class="runs">{side(Side::Source, &counterexample.source)}{side(Side::Target, &counterexample.target)}</div>
        {(!blocks.is_empty()).then(|| section("Memory", blocks))}
    }
    .into_any()
}

fn run(lines: Lines, run: &Run, cause: Option<u32>) -> AnyView {
    let mut parts = vec![paragraph("outcome", &run.outcome)];
    if run.path.len() > 1 {
        parts.push(view! { <p class="aside">"Path: "{code(run.path.join(" → "))}</p> }.into_any());
    }
    let steps = run.steps.iter().flat_map(|step| {
        let gap = (step.skipped_before > 0).then(|| {
            let cells = vec![
                nothing(),
                text("…"),
                text(format!("{} more steps", step.skipped_before)),
                nothing(),
            ];
            TableRow { class: "aside", cells }
        });
        gap.into_iter().chain([step_row(lines, step, cause)])
    });
    parts.push(table(&["Line", "Step", "Value", "Hex"], steps.collect()));
    let row = |line, what: &str, how| TableRow {
        class: "",
        cells: vec![lines.number(line), code(what), how],
    };
    if !run.calls.is_empty() {
        let calls = run.calls.iter().map(|call| row(call.line, &call.text, text(&call.effect)));
        parts.push(table(&["Line", "Call", "Effect"], calls.collect()));
    }
    if !run.choices.is_empty() {
        let choices =
            run.choices.iter().map(|choice| row(choice.line, &choice.subject, code(&choice.value)));
        parts.push(table(&["Line", "Choice", "Chose"], choices.collect()));
    }
    section(title_of(lines.side), parts)
}

fn step_row(lines: Lines, step: &Step, cause: Option<u32>) -> TableRow {
    let value = vec![
        code(&step.value),
        step.note.as_ref().map_or_else(nothing, |note| paragraph("why", note)),
    ];
    let hex = code(step.forms.hex.clone().unwrap_or_default());
    let class = if step.note.is_some() && cause == Some(step.line) { "fault" } else { "" };
    TableRow {
        class,
        cells: vec![lines.number(step.line), code(&step.name), value.into_any(), hex],
    }
}

fn memory(block: &MemoryBlock) -> AnyView {
    let mut description = format!(" at {}, {} bytes", block.address, block.size);
    description.extend(block.notes.iter().map(|note| format!(", {note}")));
    if block.omitted_bytes > 0 {
        description += &format!(". {} more bytes were touched", block.omitted_bytes);
    }
    let row = |heading: &'static str, content: fn(&lockstep_check::MemoryByte) -> &String| {
        let cells = block.bytes.iter().map(|byte| match byte.differs && heading == "Target" {
            true => view! { <td><mark>{content(byte).clone()}<span class="unseen">" (differs)"</span></mark></td> }.into_any(),
            false => view! { <td>{content(byte).clone()}</td> }.into_any(),
        });
        view! { <tr><th scope="row">{heading}</th>{cells.collect::<Vec<_>>()}</tr> }.into_any()
    };
    let rows = vec![
        row("Offset", |byte| &byte.offset),
        row("Before", |byte| &byte.initial),
        row("Source", |byte| &byte.source),
        row("Target", |byte| &byte.target),
    ];
    let bytes = (!block.bytes.is_empty())
        .then(|| view! { <table class="bytes"><tbody>{rows}</tbody></table> });
    view! { <div class="block" tabindex="0"><p>{code(&block.name)}<span class="aside">{description}</span></p>{bytes}</div> }
        .into_any()
}
