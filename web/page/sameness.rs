//! Notices when the two sides are one text, as a "correct" then says nothing about any transformation.

use lockstep_check::{Definition, FunctionReport, Input, Request, Verdict};

/// The lines of a request's source and target.
pub struct Lines<'a> {
    sides: [Vec<&'a str>; 2],
    are_one_text: bool,
}

impl<'a> Lines<'a> {
    pub fn of(request: &'a Request) -> Self {
        let lines = |input: &'a Input| input.text.lines().collect();
        Self {
            sides: [lines(&request.source), lines(request.target_input())],
            are_one_text: request.target.is_none(),
        }
    }

    /// The text of the function in the source and in the target, line by line.
    pub fn definitions(&self, report: &FunctionReport) -> [&[&'a str]; 2] {
        let cut = |side: usize, definition: Option<&Definition>| {
            let Definition { first_line, last_line, .. } = definition?;
            self.sides[side].get((*first_line as usize).checked_sub(1)?..*last_line as usize)
        };
        [cut(0, Some(&report.source)), cut(1, report.target.as_ref())]
            .map(Option::unwrap_or_default)
    }

    /// Whether the two definitions share lines, as in a diff.
    pub fn are_interleaved(&self, report: &FunctionReport) -> bool {
        let source = &report.source;
        let overlaps = |it: &Definition| {
            it.first_line <= source.last_line && source.first_line <= it.last_line
        };
        self.are_one_text && report.target.as_ref().is_some_and(overlaps)
    }

    /// Whether a correct function differs in nothing but its name and white space.
    pub fn is_unchanged(&self, report: &FunctionReport) -> bool {
        let Some(renamed) = report.target.as_ref().filter(|_| report.verdict == Verdict::Correct)
        else {
            return false;
        };
        if self.are_interleaved(report) {
            return false;
        }
        let [source, target] = self.definitions(report).map(|lines| lines.join("\n"));
        let name = |definition: &Definition| format!("@{}(", definition.function);
        let source = source.replace(&name(&report.source), &name(renamed));
        !source.is_empty() && source.split_whitespace().eq(target.split_whitespace())
    }

    /// A sentence on those of the functions that are unchanged, if any is.
    pub fn remark(&self, functions: &[FunctionReport]) -> Option<String> {
        match functions.iter().filter(|function| self.is_unchanged(function)).count() {
            0 => None,
            count if count == functions.len() => Some("The two sides are identical.".to_owned()),
            count => Some(format!(
                "The two sides are identical in {count} of {} functions.",
                functions.len()
            )),
        }
    }
}
