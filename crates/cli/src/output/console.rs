//! Prints results as they finish, under a progress bar once a run has gone on for a while.

use super::style::{FAINT, of_verdict, paint, plain, printable};
use super::{function, print, print_to_stderr};
use crate::check::{Listener, Outcome};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use lockstep_check::{Diagnostic, FunctionReport, Reason, Request, Side, Verdict};
use std::io::IsTerminal;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const BEFORE_THE_BAR: Duration = Duration::from_millis(500);

pub struct Console {
    /// The JSON report will say it all.
    silent: bool,
    quiet: bool,
    bar: Option<ProgressBar>,
    files_to_plan: AtomicUsize,
    start: Instant,
}

impl Console {
    pub fn new(json: bool, quiet: bool) -> Self {
        let bar = (!quiet && std::io::stderr().is_terminal()).then(delayed_bar);
        Self { silent: json, quiet, bar, files_to_plan: AtomicUsize::new(0), start: Instant::now() }
    }

    /// The bar counts functions, and says how many files have yet to add theirs.
    pub fn expect_files(&self, count: usize) {
        self.files_to_plan.store(count, Ordering::Relaxed);
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn finish(&self, outcome: &Outcome, with_summary: bool) {
        let report = &outcome.report;
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        if self.silent
            || !with_summary
            || (report.functions.is_empty() && !report.errors.is_empty())
        {
            return;
        }
        let counted = || {
            report.functions.iter().filter(|function| function.reason != Some(Reason::Cancelled))
        };
        let count = |verdict| counted().filter(|function| function.verdict == verdict).count();
        // These five lines are alive-tv's, to the letter, for the scripts that read them.
        print(&format!(
            "Summary:\n  {} correct transformations\n  {} incorrect transformations\n  {} failed-to-prove transformations\n  {} Alive2 errors\n",
            count(Verdict::Correct),
            count(Verdict::Incorrect),
            count(Verdict::Unknown),
            count(Verdict::Error) + report.errors.len(),
        ));
        if report.functions.is_empty() {
            return print("This shard has nothing to check.\n");
        }
        let mut lines = vec![paint(of_verdict(report.verdict), &report.headline())];
        // The failures of a long run have scrolled away by now.
        let mut failed: Vec<_> = counted().filter(|it| it.verdict != Verdict::Correct).collect();
        failed.sort_by_key(|function| std::cmp::Reverse(function.verdict));
        let failed = failed.iter().filter(|_| report.functions.len() > 1 && !self.quiet);
        lines.extend(failed.map(|it| format!("  {}", function::title(it))));
        let seconds = self.elapsed().as_secs_f64();
        lines.push(plain(&format!("Functions: {}, in {seconds:.1} s", outcome.counts)));
        if let Some(opt) = &outcome.opt {
            for group in outcome.unchanged.chunk_by(|a, b| a.file == b.file) {
                let names: Vec<_> = group.iter().map(|it| format!("@{}", it.function)).collect();
                lines.push(plain(&format!("Unchanged in {}: {}", group[0].file, names.join(", "))));
            }
            lines.push(paint(FAINT, &format!("The passes ran in {opt}")));
        }
        print(&(lines.join("\n") + "\n"));
    }

    fn above_the_bar(&self, write: impl FnOnce()) {
        match &self.bar {
            _ if self.silent => {}
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

fn delayed_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {bar:30} {pos}/{len} functions{msg}, {elapsed}");
    let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden())
        .with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let waiting = bar.downgrade();
    std::thread::spawn(move || {
        std::thread::sleep(BEFORE_THE_BAR);
        if let Some(bar) = waiting.upgrade().filter(|bar| !bar.is_finished()) {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(Duration::from_millis(100));
        }
    });
    bar
}

impl Listener for Console {
    fn planned(&self, functions: usize) {
        let Some(bar) = &self.bar else { return };
        bar.inc_length(functions as u64);
        let before =
            self.files_to_plan
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |files| files.checked_sub(1));
        bar.set_message(match before {
            Ok(files @ 2..) => format!(", files to come: {}", files - 1),
            _ => String::new(),
        });
    }

    fn diagnosed(&self, request: &Request, errors: &[Diagnostic], warnings: &[Diagnostic]) {
        for error in errors {
            self.above_the_bar(|| print_to_stderr(&diagnostic(request, error, Level::ERROR)));
        }
        // Inlining can remove hundreds of functions, so a warning takes one line.
        for warning in warnings.iter().filter(|_| !self.quiet) {
            self.above_the_bar(|| {
                print_to_stderr(&diagnostic(&Request::default(), warning, Level::WARNING))
            });
        }
    }

    fn finished(&self, request: &Request, function: &FunctionReport) {
        self.bar.iter().for_each(|bar| bar.inc(1));
        if function.reason != Some(Reason::Cancelled) {
            self.above_the_bar(|| print(&function::render(request, function, self.quiet)));
        }
    }
}

/// With the line that it is about, where the request has that.
pub(super) fn diagnostic(request: &Request, diagnostic: &Diagnostic, level: Level) -> String {
    let input = if diagnostic.side == Some(Side::Target) {
        request.target_input()
    } else {
        &request.source
    };
    let span = diagnostic.span.map(|span| span.start as usize..span.end as usize);
    let (message, path) = (printable(&diagnostic.message), printable(&diagnostic.file));
    let group = match span
        .filter(|span| input.name == diagnostic.file && input.text.get(span.clone()).is_some())
    {
        Some(span) => {
            let snippet = Snippet::source(&input.text)
                .path(&path)
                .annotation(AnnotationKind::Primary.span(span));
            level.primary_title(&message).element(snippet)
        }
        None => Group::with_title(level.secondary_title(printable(&diagnostic.to_string()))),
    };
    let read_as = diagnostic.source_line.iter().filter(|_| diagnostic.line.is_none());
    let read_as = read_as.flat_map(|ir| ir.lines()).map(|line| format!("  {}\n", printable(line)));
    Renderer::styled().render(&[group]) + "\n" + &read_as.collect::<String>()
}
