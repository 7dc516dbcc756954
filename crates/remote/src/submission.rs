//! One function's check by Alive2, and what its answer counts for.

use crate::{Error, HttpRequest, Server, blind_spots, extract, flags, output};
use lockstep_check::{FunctionReport, Options, Reason, Relation, RemoteAnswer, Request, Verdict};
use lockstep_ir::Linkage;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

/// What is sent for one function.
#[derive(Clone, Debug)]
pub struct Submission {
    module: String,
    arguments: Vec<String>,
    options: Options,
    has_loop: bool,
    /// What keeps a "correct" from becoming the verdict.
    blind_spot: Option<&'static str>,
    /// What keeps any answer from becoming the verdict.
    changed_callee: Option<String>,
    /// Alive2 makes the target itself.
    runs_passes: bool,
    /// Passes may remove the function once nothing uses it.
    is_discardable: bool,
}

impl Submission {
    /// The pair that `function` reports on, with the declarations and globals it uses and nothing else of the request.
    pub fn new(request: &Request, function: &FunctionReport) -> Result<Self, Error> {
        let target = function
            .target
            .as_ref()
            .ok_or_else(|| Error("There is no target to send to Alive2.".into()))?;
        let extract = extract::pair(request, &function.source.function, &target.function)?;
        let submission = Self::of_module(extract.text, &["src", "tgt"], &request.options)?;
        Ok(Self { changed_callee: extract.changed_callee, ..submission })
    }

    /// Asks Alive2 to optimise `function` with `passes` itself. The whole source is sent, as passes may look at all of it.
    pub fn with_passes(request: &Request, function: &str, passes: &str) -> Result<Self, Error> {
        let function = extract::unpaired_name(function);
        let module = extract::without_pairs(&request.source.text);
        let mut submission = Self::of_module(module, &[&function], &request.options)?;
        submission.arguments.extend([format!("--passes={passes}"), format!("--func={function}")]);
        Ok(Self { runs_passes: true, ..submission })
    }

    fn of_module(module: String, functions: &[&str], options: &Options) -> Result<Self, Error> {
        if options.relation == Some(Relation::Equivalence) {
            return Err(Error("Alive2 checks only refinement.".into()));
        }
        let parsed = lockstep_ir::parse(&module).map_err(|errors| {
            let why = errors.first().map(|error| error.message.as_str()).unwrap_or_default();
            Error(format!("The function cannot be sent to Alive2 as a module of its own: {why}."))
        })?;
        let functions = || {
            functions
                .iter()
                .filter_map(|name| parsed.find_function(name))
                .map(|id| parsed.function(id))
        };
        Ok(Self {
            has_loop: functions().any(blind_spots::has_loop),
            blind_spot: functions().find_map(|function| blind_spots::find(&parsed, function)),
            is_discardable: functions().all(|function| is_discardable(function.linkage)),
            module,
            arguments: flags::alive_tv_words(options),
            options: options.clone(),
            changed_callee: None,
            runs_passes: false,
        })
    }

    /// The text that leaves the machine.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// The flags for a local alive-tv.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// As plain text, which a browser sends with no preflight.
    pub fn request(&self, server: &Server) -> HttpRequest {
        let flags = flags::join(&self.arguments);
        let url = format!(
            "{server}/api/compiler/alive/compile?options={}",
            utf8_percent_encode(&flags, NON_ALPHANUMERIC)
        );
        HttpRequest { url, body: Some(("text/plain", self.module.clone())) }
    }

    /// Reads the reply to [`request`](Self::request). An error means that Alive2 did not get to see the function.
    pub fn read_reply(
        &self,
        server: &Server,
        status: u16,
        body: &str,
    ) -> Result<RemoteAnswer, Error> {
        if status != 200 {
            return Err(server.refusal(status, body));
        }
        let reply: Reply = serde_json::from_str(body).map_err(|_| server.unreadable_reply())?;
        let (report, messages) = (text_of(&reply.asm), text_of(&reply.stderr));
        let failure = |verdict, reason, detail: &str| RemoteAnswer {
            verdict,
            reason,
            detail: detail.into(),
            counterexample: None,
            output: format!("{report}{messages}"),
            server: server.to_string(),
        };
        let first_message = messages.lines().next().unwrap_or_default();
        Ok(match reply.code {
            0 if !reply.truncated && !reply.timed_out => self.read_output(server.as_str(), &report),
            _ if reply.timed_out || messages.contains("processing time exceeded") => failure(
                Verdict::Unknown,
                Some(Reason::Timeout),
                "The server's time limit was reached",
            ),
            _ if reply.asm.is_none() => {
                return Err(Error(format!("{server} could not run Alive2: {first_message}")));
            }
            // On any status but 0 the server discards Alive2's report, and with it the name of the feature.
            1 if messages.is_empty() => failure(
                Verdict::Unknown,
                Some(Reason::Unsupported),
                "It does not support something in this function",
            ),
            255 if messages.is_empty() => {
                failure(Verdict::Error, None, "It refused the input or the list of passes")
            }
            _ if messages.is_empty() => failure(Verdict::Error, None, "It gave no complete report"),
            _ => failure(Verdict::Error, None, first_message),
        })
    }

    /// Reads what the alive-tv at `origin` printed.
    pub fn read_output(&self, origin: &str, output: &str) -> RemoteAnswer {
        let answer = RemoteAnswer {
            server: origin.into(),
            ..output::read(output, self.options.bidirectional)
        };
        if self.runs_passes && output::compares_nothing(output) {
            let (reason, detail) = (Some(Reason::MissingTarget), "The passes removed it".into());
            return RemoteAnswer { verdict: Verdict::Unknown, reason, detail, ..answer };
        }
        answer
    }

    /// Whether the answer says that the passes removed a function which no other module can miss.
    pub fn was_discarded(&self, answer: &RemoteAnswer) -> bool {
        self.is_discardable && answer.reason == Some(Reason::MissingTarget)
    }

    /// Adds the answer to the report. It becomes the verdict only where ours is `unknown` and Alive2's can be trusted.
    /// Afterwards make the overall verdict again with `Report::new`.
    pub fn merge(&self, function: &mut FunctionReport, answer: RemoteAnswer) {
        let decided = matches!(answer.verdict, Verdict::Correct | Verdict::Incorrect);
        if function.verdict == Verdict::Unknown && decided {
            match self.distrust(&answer) {
                Some(why) => function
                    .warnings
                    .push(format!("Alive2 says {}, but {why}.", answer.verdict.name())),
                None => self.adopt(function, &answer),
            }
        }
        function.remote = Some(answer);
    }

    fn distrust(&self, answer: &RemoteAnswer) -> Option<String> {
        if let Some(callee) = &self.changed_callee {
            Some(format!(
                "the two texts declare @{callee} differently, and it saw only one declaration"
            ))
        } else if answer.verdict == Verdict::Incorrect {
            None
        } else if let Some(blind_spot) = self.blind_spot {
            Some(format!("it does not fully model {blind_spot}"))
        } else {
            (self.has_loop && self.options.require_proof)
                .then(|| "it looks at only some iterations of a loop".into())
        }
    }

    fn adopt(&self, function: &mut FunctionReport, answer: &RemoteAnswer) {
        let unrolled = self.options.src_unroll.min(self.options.tgt_unroll).unwrap_or(0);
        let correct = answer.verdict == Verdict::Correct;
        function.bound = (correct && self.has_loop).then_some(unrolled.max(1));
        function.detail = match function.bound {
            _ if !correct => format!("Alive2 found a counterexample: {}.", answer.detail),
            Some(_) => {
                "Alive2 found no counterexample within the bound; longer runs were not checked."
                    .into()
            }
            None => "Alive2 found that the target refines the source.".into(),
        };
        (function.verdict, function.reason) = (answer.verdict, answer.reason);
        (function.line, function.side, function.counterexample) = (None, None, None);
        function.reversed = output::is_reversed(answer);
        function.solver = Some("alive2".into());
        function.assumptions = lockstep_check::host::input_assumptions(&self.options);
        if answer.output.contains("\nWARNING: Source function is always UB") {
            function
                .warnings
                .push("Alive2 warns that the source always has undefined behaviour.".into());
        }
    }
}

fn is_discardable(linkage: Linkage) -> bool {
    use Linkage::{AvailableExternally, LinkOnce, LinkOnceOdr};
    linkage.is_local() || matches!(linkage, AvailableExternally | LinkOnce | LinkOnceOdr)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    code: i32,
    asm: Option<Vec<Line>>,
    stderr: Option<Vec<Line>>,
    #[serde(default)]
    timed_out: bool,
    #[serde(default)]
    truncated: bool,
}

#[derive(Deserialize)]
struct Line {
    #[serde(default)]
    text: String,
}

fn text_of(lines: &Option<Vec<Line>>) -> String {
    lines.iter().flatten().flat_map(|line| [&line.text, "\n"]).collect()
}
