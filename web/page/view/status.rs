//! The bar that shows the overall verdict, or how far the check has come.

use super::controls::{download_progress, nothing};
use crate::check::{Activity, Check};
use crate::sameness::Lines;
use leptos::ev::MouseEvent;
use leptos::prelude::*;
use lockstep_check::host::Stage;
use lockstep_check::{FunctionReport, Verdict, Widths};

const STAGES: [&str; 4] = ["Parse", "Encode", "Solve", "Explain"];

/// Whether it is about some numbers of iterations or some widths only.
pub fn is_bounded(report: &FunctionReport) -> bool {
    report.is_qualified() || matches!(report.widths, Some(Widths::Listed(_)))
}

/// A bounded result has a look of its own, so that it is not taken for a proof.
pub fn tone(verdict: Verdict, is_bounded: bool) -> &'static str {
    if verdict == Verdict::Correct && is_bounded { "bounded" } else { verdict.name() }
}

pub fn status(check: Check) -> AnyView {
    let class = move || match check.report.get() {
        Some(report) => {
            format!("status {}", tone(report.verdict, report.functions.iter().any(is_bounded)))
        }
        None if check.is_busy() => "status busy".to_owned(),
        None => "status".to_owned(),
    };
    let headline = Memo::new(move |_| match (check.report.get(), check.activity.get()) {
        (Some(_), _) if check.could_not_run() => "The checker could not run".to_owned(),
        (Some(report), _) => report.headline(),
        (None, Activity::Cancelled) => "Cancelled".to_owned(),
        (None, Activity::Idle) if check.results.read().is_none() => {
            "Nothing to check yet".to_owned()
        }
        (None, _) => "Checking…".to_owned(),
    });
    let progress = move || match check.report.get() {
        Some(report) => {
            let sameness = Lines::of(&check.request.read_untracked()).remark(&report.functions);
            let effort = match report.functions.as_slice() {
                [] => String::new(),
                [only] => solver_and_time(only),
                _ => duration(check.elapsed_millis.get()),
            };
            view! { <span class="sameness">{sameness}</span><span class="effort">{effort}</span> }
                .into_any()
        }
        None => stages(check.activity.get()),
    };
    let on_click = move |event: MouseEvent| match untrack(|| check.is_busy()) {
        // The second half of a double click would undo the first.
        _ if event.detail() > 1 => {}
        true => check.cancel(),
        false => check.start(),
    };
    view! {
        <div class=class>
            <p
                class="headline"
                role="status"
                data-verdict=move || check.report.get().map(|report| report.verdict.name())
            >
                {headline}
            </p>
            {progress}
            <button type="button" aria-keyshortcuts="Control+Enter Meta+Enter" on:click=on_click>
                {move || if check.is_busy() { "Cancel" } else { "Check" }}
            </button>
        </div>
    }
    .into_any()
}

fn stages(activity: Activity) -> AnyView {
    let (current, remark) = match activity {
        Activity::Idle | Activity::Cancelled => return nothing(),
        Activity::Parsing => (0, String::new()),
        Activity::Compiling(Some(share)) => return download_progress(share),
        Activity::Compiling(None) => (0, "compiling".to_owned()),
        Activity::LoadingZ3 => (2, "starting Z3".to_owned()),
        Activity::Working(_, Stage::Encoding) => (1, String::new()),
        Activity::Working(strategy, Stage::Solving(query)) => {
            (2, format!("{}: {query}", solver_name(strategy.name())))
        }
        Activity::Working(_, Stage::Explaining) => (3, String::new()),
    };
    let stage =
        |(index, name)| view! { <li aria-current=(index == current).then_some("step")>{name}</li> };
    view! {
        <ol class="stages" aria-label="Progress">{STAGES.into_iter().enumerate().map(stage).collect_view()}</ol>
        <span class="effort">{remark}</span>
    }
    .into_any()
}

pub fn solver_and_time(function: &FunctionReport) -> String {
    let solver = function.solver.as_deref().filter(|&name| name != "alive2");
    solver
        .map(|name| format!("{}, {}", solver_name(name), duration(function.millis)))
        .unwrap_or_default()
}

fn solver_name(name: &str) -> &str {
    match name {
        "builtin" => "built-in solver",
        "z3" => "Z3",
        "spacer" => "Spacer",
        "dynamic" => "dynamic inference",
        other => other,
    }
}

fn duration(millis: u64) -> String {
    if millis < 1000 {
        format!("{millis} ms")
    } else {
        format!("{}.{} s", millis / 1000, millis % 1000 / 100)
    }
}
