//! Makes targets by running `opt` on a source.

use super::{Checker, pipeline};
use crate::llvm::{Identity, Tool};
use crate::{Result, failure};
use lockstep_check::{Diagnostic, Input, Options, Request};
use lockstep_ir::{parse_tolerantly, same_function};
use std::collections::HashSet;
use std::ops::Range;

/// The flags that change a module as opt reads it, before any pass.
const READING_FLAGS: [&str; 5] = ["data-layout", "march", "mattr", "mcpu", "mtriple"];

/// How a target is made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// It fits after "after".
    pub name: String,
    /// Each reads what the one before printed.
    pub runs: Vec<Run>,
    /// It comes from the file and not from the user, so it runs in an empty directory.
    pub confined: bool,
}

/// One run of opt.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub passes: Option<String>,
    pub flags: Vec<String>,
}

impl Recipe {
    pub fn of_passes(passes: &str) -> Self {
        let run = Run { passes: Some(pipeline::for_opt(passes)), flags: Vec::new() };
        Self { name: passes.into(), runs: vec![run], confined: false }
    }
}

/// One pass of a pipeline, with its input and its output.
pub struct Link {
    pub pass: String,
    pub request: Request,
}

pub struct Opt<'a> {
    tool: Tool<'a>,
    /// The user's `--opt-arg`s.
    arguments: &'a [String],
    options: Options,
}

impl<'a> Opt<'a> {
    pub fn find(checker: &'a Checker, options: &Options) -> Result<Self> {
        let advice = "there is no opt on PATH; name one with --opt, or run the passes on Alive2's site with --opt upstream";
        let tool = Tool::find("opt", checker.opt.as_deref(), checker.queue(), options);
        Ok(Self {
            tool: tool.ok_or_else(|| failure(advice))?,
            arguments: &checker.opt_arguments,
            options: options.clone(),
        })
    }

    pub fn identify(&self) -> Identity {
        self.tool.identify()
    }

    /// The request that compares `source` with what the recipe makes of it.
    pub fn apply(&self, source: &Input, recipe: &Recipe) -> Result<Request> {
        let mut target = source.clone();
        for run in &recipe.runs {
            let text = self.print(&target, recipe, &self.arguments_of(run))?;
            target = Input::new(format!("{} after {}", source.name, recipe.name), text);
        }
        Ok(self.request(source, target, recipe))
    }

    /// The functions that no pass touched. What opt does to a module merely by reading it is no change.
    pub fn untouched(&self, source: &Input, target: &Input, recipe: &Recipe) -> HashSet<String> {
        let flags = self.flags_named(&READING_FLAGS, recipe);
        let reprinted = self.print(source, recipe, &flags);
        let (Ok(before), Ok(after)) =
            (parse_tolerantly(&reprinted.unwrap_or_default()), parse_tolerantly(&target.text))
        else {
            return HashSet::new();
        };
        let same = before.definitions().filter(|&(id, function)| {
            let partner = after.find_function(&function.name);
            partner.is_some_and(|partner| same_function(&before, id, &after, partner))
        });
        same.map(|(_, function)| function.name.to_string()).collect()
    }

    /// The passes of a recipe, one by one. Empty if it has no pipeline to take apart.
    pub fn steps(&self, recipe: &Recipe) -> Result<Vec<pipeline::Step>> {
        let [run @ Run { passes: Some(passes), .. }] = &recipe.runs[..] else {
            return Ok(Vec::new());
        };
        if !pipeline::has_alias(passes) {
            return Ok(pipeline::steps(passes));
        }
        let mut arguments = self.arguments_of(run);
        arguments.extend(["-disable-output".into(), "-print-pipeline-passes".into()]);
        Ok(pipeline::steps(&self.print(&Input::default(), recipe, &arguments)?))
    }

    /// Runs the steps in turn, and gives the first and then each that changes the module. Stop at the first error.
    pub fn links<'s>(
        &'s self,
        source: &'s Input,
        recipe: &'s Recipe,
        steps: &'s [pipeline::Step],
    ) -> impl Iterator<Item = Result<Link>> + 's {
        let mut current = source.clone();
        let flags = recipe.runs.first().map(|run| run.flags.clone()).unwrap_or_default();
        steps.iter().enumerate().filter_map(move |(index, step)| {
            let run = Run { passes: Some(step.pipeline.clone()), flags: flags.clone() };
            match self.print(&current, recipe, &self.arguments_of(&run)) {
                Ok(text) if text == current.text && index > 0 => None,
                Ok(text) => {
                    let name = format!("{} after {} (pass {})", source.name, step.name, index + 1);
                    let before = std::mem::replace(&mut current, Input::new(name, text));
                    let request = self.request(&before, current.clone(), recipe);
                    Some(Ok(Link { pass: step.name.clone(), request }))
                }
                Err(failure) => {
                    let message = format!("in {}: {}", step.name, failure.message);
                    Some(Err(Diagnostic { message, ..failure }))
                }
            }
        })
    }

    fn flags_named(&self, names: &[&str], recipe: &Recipe) -> Vec<String> {
        let flags = recipe.runs.iter().flat_map(|run| &run.flags).chain(self.arguments);
        let is_named = |flag: &&String| {
            flag.trim_start_matches('-')
                .split_once('=')
                .is_some_and(|(name, _)| names.contains(&name))
        };
        flags.filter(is_named).cloned().collect()
    }

    fn arguments_of(&self, run: &Run) -> Vec<String> {
        let passes = run.passes.iter().map(|passes| format!("-passes={passes}"));
        passes.chain(run.flags.iter().chain(self.arguments).cloned()).collect()
    }

    fn print(&self, input: &Input, recipe: &Recipe, arguments: &[String]) -> Result<String> {
        let scratch = recipe.confined.then(tempfile::tempdir).transpose();
        let scratch = scratch
            .map_err(|error| failure(format!("cannot make a directory for opt: {error}")))?;
        let arrange = |command: &mut std::process::Command| {
            command.arg("-S").args(arguments);
            if let Some(scratch) = &scratch {
                command.current_dir(scratch.path());
            }
        };
        self.tool.print(&arrange, &input.name, input.text.as_bytes())
    }

    fn request(&self, source: &Input, mut target: Input, recipe: &Recipe) -> Request {
        let mut text = ["triple", "datalayout"]
            .iter()
            .fold(source.text.clone(), |text, kind| with_setting_of(text, &target.text, kind));
        for (flag, attribute) in [("mcpu", r#""target-cpu""#), ("mattr", r#""target-features""#)] {
            if !self.flags_named(&[flag], recipe).is_empty() {
                blank_if_uniform([&mut text, &mut target.text], attribute);
            }
        }
        let (source, options) = (Input::new(&source.name, text), self.options.clone());
        Request { source, target: Some(target), options, ..Request::default() }
    }
}

/// The source as opt understood it: flags and upgrades set the triple and the layout. Lines keep their numbers.
fn with_setting_of(mut source: String, target: &str, kind: &str) -> String {
    let Some(setting) = find_setting(target, kind).map(|range| &target[range]) else {
        return source;
    };
    match find_setting(&source, kind) {
        Some(range) => source.replace_range(range, setting),
        None => source.insert_str(0, &format!("target {kind} = {setting} ")),
    }
    source
}

/// A flag that gives every function an attribute would otherwise look like a pass that adds it.
fn blank_if_uniform(texts: [&mut String; 2], attribute: &str) {
    let places = texts.each_ref().map(|text| {
        let tokens = lockstep_ir::items(text).concat();
        let found = tokens.windows(3).filter(|it| [it[0].text, it[1].text] == [attribute, "="]);
        let values: HashSet<&str> = found.clone().map(|it| it[2].text).collect();
        (values.len() <= 1).then(|| {
            found.map(|it| it[0].start..it[2].start + it[2].text.len()).collect::<Vec<_>>()
        })
    });
    let [Some(in_source), Some(in_target)] = places else { return };
    for (text, places) in texts.into_iter().zip([in_source, in_target]) {
        for place in places {
            text.replace_range(place.clone(), &" ".repeat(place.len()));
        }
    }
}

/// Where the string of `target KIND = "..."` is, with its quotes.
fn find_setting(text: &str, kind: &str) -> Option<Range<usize>> {
    lockstep_ir::items(text).iter().rev().find_map(|item| match &item[..] {
        [target, name, _, value, ..] if [target.text, name.text] == ["target", kind] => {
            Some(value.start..value.start + value.text.len())
        }
        _ => None,
    })
}
