//! What the editors show beside their lines: errors, invariants, and the values of a counterexample.

use crate::check::{Check, Place};
use leptos::prelude::*;
use lockstep_check::{Counterexample, FunctionReport, Run, Side, Step, Verdict};
use serde::Serialize;
use std::collections::BTreeMap;

/// How many of its values a line in a loop shows: the last ones.
const MOST_VALUES: usize = 5;

#[derive(Clone, PartialEq, Serialize)]
pub struct Note {
    line: u32,
    column: u32,
    kind: Kind,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Value,
    Invariant,
    Fault,
    Unsupported,
    Error,
}

type Placed = (Place, Kind, String);

pub fn for_editor(check: Check, editor: Side) -> Vec<Note> {
    let Some(results) = check.results.get().filter(|_| check.is_current.get()) else {
        return Vec::new();
    };
    let errors = results.errors.iter();
    let mut notes: Vec<Placed> = errors
        .filter_map(|error| {
            Some((Place::of_diagnostic(error)?, Kind::Error, error.message.clone()))
        })
        .collect();
    if let Some(selection) = check.selection.get() {
        let report = &selection.report;
        match (
            check
                .rerun
                .read()
                .as_ref()
                .map(|it| &it.counterexample)
                .or(report.counterexample.as_ref()),
            report.side.zip(report.line),
        ) {
            (Some(counterexample), _) => notes.extend(of_counterexample(report, counterexample)),
            (None, Some((side, line))) if report.verdict != Verdict::Correct => {
                notes.push((
                    Place::in_report(report, side, line),
                    Kind::Unsupported,
                    report.detail.clone(),
                ));
            }
            _ => notes.extend(of_invariants(report)),
        }
    }
    (notes.into_iter().filter(|(place, ..)| check.editor_of(*place) == editor))
        .map(|(Place { line, column, .. }, kind, text)| Note { line, column, kind, text })
        .collect()
}

/// Numbers them as the Invariants tab does.
fn of_invariants(report: &FunctionReport) -> Vec<Placed> {
    let mut notes: Vec<Placed> = Vec::new();
    for (number, invariant) in (1..).zip(&report.invariant_parts) {
        for (side, line) in invariant.title.iter().filter_map(lockstep_check::Phrase::place) {
            let place = Place::in_report(report, side, line);
            match notes.iter_mut().find(|note| note.0 == place) {
                Some((.., text)) => *text += &format!(", {number}"),
                None => notes.push((place, Kind::Invariant, format!("invariant {number}"))),
            }
        }
    }
    notes
}

fn of_counterexample(report: &FunctionReport, counterexample: &Counterexample) -> Vec<Placed> {
    let inputs = counterexample.arguments.iter().filter(|argument| !argument.irrelevant);
    let inputs: Vec<String> =
        inputs.map(|argument| format!("{} = {}", argument.name, argument.value)).collect();
    let mut notes = Vec::new();
    for (side, run) in
        [(Side::Source, &counterexample.source), (Side::Target, &counterexample.target)]
    {
        let place = |line| Place::in_report(report, side, line);
        notes.push((place(report.definition(side).first_line), Kind::Value, inputs.join(", ")));
        let difference = counterexample.difference.as_ref().filter(|_| side == Side::Target);
        for (line, steps) in steps_by_line(run) {
            let cause = counterexample
                .cause
                .as_ref()
                .filter(|cause| (cause.side, cause.line) == (side, line));
            let is_fault =
                cause.is_some() || difference.is_some_and(|it| it.target.line == Some(line));
            let why =
                cause.map(|cause| &cause.why).or(steps.iter().find_map(|step| step.note.as_ref()));
            let text = match (values_of(&steps), why) {
                (values, Some(why)) if !values.is_empty() => format!("{values}: {why}"),
                (values, why) => why.cloned().unwrap_or(values),
            };
            notes.push((place(line), if is_fault { Kind::Fault } else { Kind::Value }, text));
        }
    }
    notes
}

fn steps_by_line(run: &Run) -> BTreeMap<u32, Vec<&Step>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for step in &run.steps {
        lines.entry(step.line).or_default().push(step);
    }
    lines
}

fn values_of(steps: &[&Step]) -> String {
    let left_out = steps.len().saturating_sub(MOST_VALUES);
    let values =
        steps[left_out..].iter().map(|step| step.value.as_str()).filter(|value| !value.is_empty());
    (left_out > 0).then_some("…").into_iter().chain(values).collect::<Vec<_>>().join(", ")
}
