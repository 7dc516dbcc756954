//! Suggestions as text: what each does, and the lines that it brings.

use super::style::{HEADING, VALUE, paint, plain};
use lockstep_check::{FunctionReport, Request, SuggestionKind};
use std::collections::HashSet;

pub fn render(request: &Request, function: &FunctionReport) -> Vec<String> {
    let mut lines = Vec::new();
    for suggestion in &function.suggestions {
        lines.extend([
            String::new(),
            format!("{} {}", paint(HEADING, "Suggestion:"), plain(&suggestion.summary)),
        ]);
        let is_whole =
            matches!(suggestion.kind, SuggestionKind::Generalise | SuggestionKind::GeneralisePair);
        let texts = [
            (&request.source, Some(&suggestion.source)),
            (request.target_input(), suggestion.target.as_ref()),
        ];
        for (before, after) in texts {
            // With no request at hand, nothing tells the new lines from the old.
            let Some(after) = after.filter(|_| is_whole || !before.text.is_empty()) else {
                continue;
            };
            let shows_all =
                is_whole && !(request.is_rules() && suggestion.kind == SuggestionKind::Generalise);
            let old: HashSet<&str> = before.text.lines().filter(|_| !shows_all).collect();
            let new = after.lines().filter(|line| !old.contains(line));
            lines.extend(new.map(|line| format!("  {}", paint(VALUE, line))));
        }
    }
    lines
}
