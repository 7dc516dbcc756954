//! `lockstep link`, `get-link` and `share`, and the work that the MCP tools share with them.

use super::verify::task_of;
use crate::args::{GetLink, Share, Subject};
use crate::check::{Checker, Listener, Outcome, Task, refuse_untrusted};
use crate::output::{self, Console, printable};
use crate::{Result, failure};
use lockstep_check::host::prepare;
use lockstep_check::{Request, Verdict};
use lockstep_remote::links::{Link, LinkId};
use lockstep_remote::{flags, share};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Published {
    /// None where the input is in error, as nothing is published then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[cfg_attr(feature = "mcp", derive(schemars::JsonSchema))]
pub struct Fetched {
    pub source: String,
    /// The second text of a share link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub options: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<String>,
    #[serde(flatten)]
    pub outcome: Option<Outcome>,
}

pub fn link(checker: &Checker, subject: &Subject, json: bool) -> Result<Verdict> {
    let console = Console::new(json, false);
    let published = publish(checker, task_of(subject, checker)?, &console)?;
    console.finish(&published.outcome, false);
    match &published.url {
        _ if json => output::print_json(&published),
        Some(url) => output::print(&format!("{url}\n")),
        None => {}
    }
    Ok(published.outcome.report.verdict)
}

/// Checks, stores the link, and reads it back.
pub fn publish(checker: &Checker, mut task: Task, listener: &dyn Listener) -> Result<Published> {
    checker.make_target(&mut task)?;
    task.passes.take_if(|_| !checker.runs_passes_upstream());
    let link = match &task.passes {
        Some(passes) => Ok(Link::of_passes(&task.request, passes)),
        None => Link::of_request(&task.request, None),
    };
    let link = link.map_err(failure)?;
    let outcome = checker.check(&mut task, listener);
    if outcome.report.verdict == Verdict::Error || checker.is_cancelled() {
        return Ok(Published { url: None, outcome });
    }
    let server = &checker.web.server;
    let [newer, older] = link.create_requests(server);
    let (status, body) = match checker.send(&newer)? {
        (404, _) => checker.send(&older)?,
        reply => reply,
    };
    let id = LinkId::from_reply(server, status, &body).map_err(failure)?;
    let url = id.url(server);
    match read_short_link(checker, &id) {
        Ok(stored) if stored == link => Ok(Published { url: Some(url), outcome }),
        Ok(_) => Err(failure(format!("{url} was made, but it does not hold what was sent."))),
        Err(error) => Err(failure(format!("{url} was made, but cannot be read back. {error}"))),
    }
}

fn read_short_link(checker: &Checker, id: &LinkId) -> Result<Link> {
    let (status, body) = checker.send(&id.read_request(&checker.web.server))?;
    id.read_reply(&checker.web.server, status, &body).map_err(failure)
}

pub fn get_link(checker: &Checker, arguments: &GetLink, json: bool) -> Result<Verdict> {
    let (mut fetched, task) = fetch(checker, &arguments.link)?;
    if !json {
        // As comments, so that what is printed can be saved as IR.
        let flags = if fetched.options.is_empty() {
            String::new()
        } else {
            format!("; flags: {}\n", fetched.options.replace('\n', " "))
        };
        let target = fetched
            .target
            .as_ref()
            .map(|text| format!("\n; ---- target ----\n{}\n", text.trim_end()))
            .unwrap_or_default();
        output::print(&printable(&format!("{flags}{}\n{target}", fetched.source.trim_end())));
    }
    if arguments.verify {
        let console = Console::new(json, false);
        let outcome = checker.check(&mut task?, &console);
        console.finish(&outcome, outcome.report.functions.len() > 1);
        fetched.outcome = Some(outcome);
    }
    if json {
        output::print_json(&fetched);
    }
    Ok(fetched.outcome.map_or(Verdict::Correct, |outcome| outcome.report.verdict))
}

/// What a link holds, and the task that checks it or the reason why none would do so faithfully.
pub fn fetch(checker: &Checker, url: &str) -> Result<(Fetched, Result<Task>)> {
    let fetched = |request: &Request, options, passes| Fetched {
        source: request.source.text.clone(),
        target: request.target.as_ref().map(|input| input.text.clone()),
        options,
        passes,
        outcome: None,
    };
    if share::is_share_link(url) {
        let request = share::decode(url).map_err(failure)?;
        return Ok((
            fetched(&request, flags::print(&request.options), None),
            Ok(Task { request, ..Task::default() }),
        ));
    }
    let server = &checker.web.server;
    let id = LinkId::from_url(url, server).or_else(|| LinkId::from_bare(url.trim())).ok_or_else(|| {
        failure(format!("this is neither a share link nor a short link of {server}; name another server with --web"))
    })?;
    let link = read_short_link(checker, &id)?;
    let (request, flags) = link.to_request(&id.url(server));
    let fetched = fetched(&request, link.flags, flags.passes.clone());
    if !flags.unknown.is_empty() {
        return Ok((
            fetched,
            Err(failure(format!(
                "the link has flags that Lockstep lacks: {}",
                flags.unknown.join(" ")
            ))),
        ));
    }
    // The site runs passes, by default O2, only where there is no pair. A lone @src is more likely a mistake.
    let unfiltered = lockstep_check::Options { functions: Vec::new(), ..request.options.clone() };
    let plan = prepare(&Request { options: unfiltered, ..request.clone() }).plan().clone();
    let has_pair = plan.functions.iter().any(|function| function.target.is_some());
    let parsed = plan.errors.iter().all(|error| error.line.is_none());
    let passes = flags
        .passes
        .or(plan.functions.is_empty().then(|| "O2".into()))
        .filter(|_| parsed && !has_pair);
    let allowed = passes.as_deref().map_or(Ok(()), refuse_untrusted);
    Ok((fetched, allowed.map(|()| Task { request, passes, ..Task::default() })))
}

pub fn share(checker: &Checker, arguments: &Share, json: bool) -> Result<Verdict> {
    let mut task = task_of(&arguments.subject, checker)?;
    if task.passes.is_some() && checker.runs_passes_upstream() {
        return Err(failure(
            "a share link holds both texts, so its passes need an opt on this machine",
        ));
    }
    checker.make_target(&mut task)?;
    // Whoever gets the link has no need of this machine's directories.
    for input in
        [Some(&mut task.request.source), task.request.target.as_mut()].into_iter().flatten()
    {
        input.name = input.name.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
    }
    let page = arguments.page.split('#').next().unwrap_or_default();
    let url = format!("{page}#{}", share::encode(&task.request).map_err(failure)?);
    if json {
        output::print_json(&serde_json::json!({ "url": url }));
    } else {
        output::print(&format!("{url}\n"));
    }
    Ok(Verdict::Correct)
}
