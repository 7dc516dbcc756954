//! Asks Alive2, here or on its site, about the functions that are still unknown.

use super::{Checker, Listener, in_parallel};
use crate::args::Backend;
use crate::{Result, children, failure};
use lockstep_check::{Diagnostic, FunctionReport, Reason, RemoteAnswer, Report, Request, Verdict};
use lockstep_remote::{MOST_REQUESTS_AT_ONCE, Submission};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// alive-tv limits each query and not the whole, so it gets this many times a function's limit.
const TIME_LIMITS_FOR_ALIVE_TV: f64 = 6.0;

pub struct Alive2<'a> {
    checker: &'a Checker,
    request: &'a Request,
    /// The passes that the site is to run.
    upstream: Option<&'a str>,
    /// In the order in which they are asked.
    places: Vec<Place<'a>>,
    /// Nothing else checks these functions, so a failure here is an error and not a warning.
    alone: bool,
}

struct Place<'a> {
    /// None for the site.
    program: Option<&'a Path>,
    /// Why it cannot be reached, so that later functions do not wait for it again.
    out_of_reach: OnceLock<Diagnostic>,
}

/// What came of asking about one function, beside its report.
#[derive(Default)]
struct Consultation {
    failure: Option<Diagnostic>,
    /// The site's passes removed the function, as they were free to.
    discarded: bool,
}

impl<'a> Alive2<'a> {
    pub fn new(
        checker: &'a Checker,
        backend: Backend,
        request: &'a Request,
        upstream: Option<&'a str>,
    ) -> Result<Self> {
        let program = checker.alive_tv.as_deref().filter(|_| backend != Backend::Web);
        if backend == Backend::AliveTv && program.is_none() {
            return Err(failure("the alive-tv backend needs --alive-tv PATH"));
        }
        let site = matches!(backend, Backend::Auto | Backend::Web).then_some(None);
        let places = program
            .map(Some)
            .into_iter()
            .chain(site)
            .map(|program| Place { program, out_of_reach: OnceLock::new() });
        Ok(Self {
            checker,
            request,
            upstream,
            places: places.collect(),
            alone: matches!(backend, Backend::Web | Backend::AliveTv),
        })
    }

    pub fn wants(&self, function: &FunctionReport) -> bool {
        !self.places.is_empty() && function.verdict == Verdict::Unknown && function.target.is_some()
    }

    /// The reports with Alive2's answers merged in, and the first failure if nothing else has checked them.
    pub fn complete(&self, mut functions: Vec<FunctionReport>, listener: &dyn Listener) -> Report {
        let wanted: Vec<usize> =
            (0..functions.len()).filter(|&index| self.wants(&functions[index])).collect();
        let threads = if self.places.iter().any(|place| place.program.is_some()) {
            self.checker.jobs
        } else {
            MOST_REQUESTS_AT_ONCE
        };
        let answered = in_parallel(&wanted, threads, |&index| {
            let (start, mut function) = (Instant::now(), functions[index].clone());
            let consultation = self.consult(&mut function);
            function.millis += start.elapsed().as_millis() as u64;
            if !consultation.discarded {
                listener.finished(self.request, &function);
            }
            (function, consultation)
        });
        // If nothing at all is left, the functions stay, as unknown: that is no success.
        let any_left = answered.iter().filter(|(_, it)| it.discarded).count() < functions.len();
        let (mut errors, mut warnings) = (Vec::new(), Vec::new());
        for (index, (function, consultation)) in wanted.into_iter().zip(answered).rev() {
            errors = consultation.failure.filter(|_| self.alone).map_or(errors, |it| vec![it]);
            if consultation.discarded && any_left {
                let message =
                    format!("the passes removed @{}, so it was not checked", function.function);
                warnings.insert(0, Diagnostic::new(&function.source.file, message));
                functions.remove(index);
                continue;
            } else if consultation.discarded {
                listener.finished(self.request, &function);
            }
            functions[index] = function;
        }
        Report::new(functions, errors, warnings)
    }

    fn consult(&self, function: &mut FunctionReport) -> Consultation {
        let submission = match self.upstream {
            Some(passes) => Submission::with_passes(self.request, &function.function, passes),
            None => Submission::new(self.request, function),
        };
        let mut consultation = Consultation::default();
        let Ok(submission) = submission.map_err(|error| function.warnings.push(error.to_string()))
        else {
            return consultation;
        };
        for place in &self.places {
            if function.verdict != Verdict::Unknown || self.checker.is_cancelled() {
                break;
            }
            match self.ask(place, &submission) {
                Ok(answer) => {
                    if self.alone && answer.verdict != Verdict::Correct {
                        function.reason =
                            answer.reason.filter(|_| answer.verdict == Verdict::Unknown);
                    }
                    if self.alone && answer.verdict == Verdict::Error {
                        consultation.failure = Some(failure(format!(
                            "Alive2 refused @{}: {}",
                            function.function, answer.detail
                        )));
                    }
                    consultation.discarded = submission.was_discarded(&answer);
                    submission.merge(function, answer);
                }
                Err(failure) => {
                    function.warnings.push(format!("Alive2 gave no answer. {failure}"));
                    consultation.failure = Some(failure);
                }
            }
        }
        consultation
    }

    fn ask(&self, place: &Place, submission: &Submission) -> Result<RemoteAnswer> {
        if let Some(failure) = place.out_of_reach.get() {
            return Err(failure.clone());
        }
        let remember = |failure: Diagnostic| place.out_of_reach.get_or_init(|| failure).clone();
        let Some(program) = place.program else {
            let web = &self.checker.web;
            let (status, body) =
                self.checker.send(&submission.request(&web.server)).map_err(remember)?;
            return submission.read_reply(&web.server, status, &body).map_err(failure);
        };
        self.run_alive_tv(program, submission).map_err(remember)
    }

    fn run_alive_tv(&self, program: &Path, submission: &Submission) -> Result<RemoteAnswer> {
        let written = tempfile::Builder::new().suffix(".ll").tempfile().and_then(|mut file| {
            file.write_all(submission.module().as_bytes())?;
            Ok(file)
        });
        let file = written
            .map_err(|error| failure(format!("cannot write a file for alive-tv: {error}")))?;
        let options = &self.request.options;
        let mut command = Command::new(program);
        command.args(submission.arguments());
        if options.smt_to.is_none() {
            command.arg(format!("--smt-to={}", options.time_limit_millis().ceil() as u32));
        }
        let limit = Duration::from_secs_f64(
            options.time_limit_millis() / 1000.0 * TIME_LIMITS_FOR_ALIVE_TV,
        );
        let _core = self.checker.cores.take(1, &|| self.checker.is_cancelled());
        let output = children::run(command.arg(file.path()), &[], &|elapsed| {
            elapsed > limit || self.checker.is_cancelled()
        })?;
        let origin = program.display().to_string();
        let Some(output) = output else {
            let detail = "It was stopped at the time limit".into();
            return Ok(RemoteAnswer {
                reason: Some(Reason::Timeout),
                detail,
                server: origin,
                ..RemoteAnswer::default()
            });
        };
        let answer = submission.read_output(
            &origin,
            &(String::from_utf8_lossy(&output.stdout) + output.stderr.as_str()),
        );
        Ok(match answer.verdict {
            Verdict::Correct if !output.status.success() => RemoteAnswer {
                verdict: Verdict::Error,
                detail: format!("It failed ({})", output.status),
                ..answer
            },
            _ => answer,
        })
    }
}
