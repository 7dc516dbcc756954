//! Makes a target by running `opt` on the source.

use super::{Checker, Task, pipeline, prepare_shard};
use crate::{Result, children, failure, input};
use lockstep_check::host::Prepared;
use lockstep_check::{Diagnostic, Input, Request};
use std::path::{Path, PathBuf};
use std::process::Command;

impl Checker {
    pub fn runs_passes_upstream(&self) -> bool {
        self.opt.as_deref() == Some(Path::new("upstream"))
    }

    /// Gives the task's request the target that its passes make, unless they are to run on the site.
    pub fn make_target(&self, task: &mut Task) -> Result<()> {
        if let Some(passes) = task.passes.as_ref().filter(|_| !self.runs_passes_upstream()) {
            let name = format!("{} after {passes}", task.request.source.name);
            let (source, target) = self.run_passes(
                &self.find_opt()?,
                &task.request.source,
                &pipeline::for_opt(passes),
                name,
            )?;
            (task.request.source, task.request.target) = (source, Some(target));
        }
        Ok(())
    }

    pub(super) fn find_opt(&self) -> Result<PathBuf> {
        let advice = "there is no opt on PATH; name one with --opt, or run the passes on Alive2's site with --opt upstream";
        self.opt.clone().or_else(|| children::find_llvm_tool("opt")).ok_or_else(|| failure(advice))
    }

    /// The source as opt understood it, and the output under the name `name`.
    pub(super) fn run_passes(
        &self,
        opt: &Path,
        source: &Input,
        pipeline: &str,
        name: String,
    ) -> Result<(Input, Input)> {
        let output = self.run_llvm_tool(
            Command::new(opt).args(["-S", &format!("-passes={pipeline}")]),
            source.text.as_bytes(),
        );
        let target = input::decode(
            name,
            &output.map_err(|failure| Diagnostic::new(&source.name, failure.message))?,
        )?;
        // Where a module has a triple and no layout, opt takes the triple's. Sharing the first line keeps the lines' numbers.
        let text = match (layout_line(&source.text), layout_line(&target.text)) {
            (None, Some(layout)) => format!("{layout} {}", source.text),
            _ => source.text.clone(),
        };
        Ok((Input::new(&source.name, text), target))
    }
}

fn layout_line(text: &str) -> Option<&str> {
    text.lines().find(|line| {
        line.split_whitespace()
            .take(2)
            .map(|word| word.split('=').next())
            .eq([Some("target"), Some("datalayout")])
    })
}

/// The source paired with itself, which lists the functions that passes will be run on.
pub(super) fn unchanged(task: &Task) -> Prepared {
    prepare_shard(
        &Request { target: Some(task.request.source.clone()), ..task.request.clone() },
        task.shard,
    )
}
