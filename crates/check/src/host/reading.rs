//! The texts of a request as modules, whatever form they were pasted in.

use lockstep_ir::{
    Comparison, Error, FunctionId, Gap, GapKind, Module, Note, Scope, Symbol, Wanted,
    is_pasted_form, parse, parse_tolerantly, read_pasted, span_in_pasted,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Plan, PlannedFunction};
use super::prepare::at;
use crate::explain::Side;
use crate::finding::Finding;
use crate::pairing::{self, Partner};
use crate::report::{Diagnostic, Reason, Span};
use crate::request::{Input, Language, Request};

/// The modules of a request, and which of them to compare. One that is compared with itself holds `@src` and `@tgt`.
#[derive(Default)]
pub(super) struct Texts {
    pub modules: Vec<Module>,
    pub comparisons: Vec<Comparison>,
}

/// Faults and assumptions go into the plan. Without `FULL`, a pasted form is only recognised.
pub(super) fn read<const FULL: bool>(request: &Request, plan: &mut Plan) -> Texts {
    let mut texts = Texts::default();
    let mut reader = Reader { request, input: &request.source, side: Side::Source, plan };
    reader.read::<FULL>(&mut texts);
    if let Some(input) = &request.target {
        Reader { input, side: Side::Target, ..reader }.read::<FULL>(&mut texts);
    }
    if texts.comparisons.is_empty() && plan.errors.is_empty() {
        let target = texts.modules.len() - 1;
        texts.comparisons.push(Comparison::new(0, target, Scope::All));
    }
    texts
}

struct Reader<'a> {
    request: &'a Request,
    input: &'a Input,
    side: Side,
    plan: &'a mut Plan,
}

impl Reader<'_> {
    fn read<const FULL: bool>(&mut self, texts: &mut Texts) {
        let first = texts.modules.len();
        match (self.request.language, &self.input.ir) {
            (Language::Llvm, _) => {
                if let Err(errors) = self.read_ir::<FULL>(texts) {
                    let errors: Vec<_> = errors
                        .into_iter()
                        .map(|error| parse_error(self.input, self.side, error))
                        .collect();
                    self.plan.errors.extend(errors);
                }
            }
            // Different bytes that were not text have all become U+FFFD, and must not pass for the same string.
            (Language::C, Some(ir))
                if self.input.text.contains('\u{fffd}') && ir.contains("\\EF\\BF\\BD") =>
            {
                self.fail(
                    "a string has a byte that is not valid UTF-8; save the file as UTF-8 text"
                        .into(),
                )
            }
            (Language::C, Some(ir)) => match parse(ir) {
                Ok(module) => texts.modules.push(module),
                Err(errors) => {
                    let Error { line, message, .. } = &errors[0];
                    self.fail(format!(
                        "the IR that clang made cannot be read; line {line}: {message}"
                    ));
                }
            },
            (Language::C, None) => self.fail("this is C, and it has not been compiled".into()),
        }
        self.warn_of_gaps(&texts.modules[first..]);
    }

    fn read_ir<const FULL: bool>(&mut self, texts: &mut Texts) -> Result<(), Vec<Error>> {
        let (text, options) = (&self.input.text, &self.request.options);
        let wanted = match self.request.target {
            Some(_) => Wanted::Module,
            None if options.checks => Wanted::Checks,
            None => Wanted::Comparisons,
        };
        let plain = parse_tolerantly(text);
        let has_pair = |module| {
            let options = crate::Options { functions: Vec::new(), ..options.clone() };
            let pairs = pairing::within(module, &options).pairs;
            pairs.iter().any(|(_, partner)| matches!(partner, Partner::Found(_)))
        };
        let serves = plain.as_ref().is_ok_and(|module| {
            !module.gaps.iter().any(|gap| gap.kind.leaves_item_unread())
                && (wanted == Wanted::Module || has_pair(module))
        });
        if wanted == Wanted::Checks || !serves && is_pasted_form(text) {
            if !FULL {
                self.plan.require_full_build();
                return Ok(());
            }
            if let Some(reading) = read_pasted(text, wanted).transpose()? {
                let notes: Vec<_> = reading.notes.into_iter().map(|note| self.note(note)).collect();
                self.plan.warnings.extend(notes);
                self.plan.is_from_checks = reading.is_from_checks;
                texts.modules.extend(reading.modules);
                texts.comparisons.extend(reading.comparisons);
                return Ok(());
            }
        }
        texts.modules.push(plain?);
        Ok(())
    }

    fn diagnostic(&self, message: String) -> Diagnostic {
        Diagnostic { side: Some(self.side), ..Diagnostic::new(&self.input.name, message) }
    }

    fn fail(&mut self, message: String) {
        self.plan.errors.push(self.diagnostic(message));
    }

    fn note(&self, Note { line, message, ir }: Note) -> Diagnostic {
        Diagnostic { line, column: line.map(|_| 1), source_line: ir, ..self.diagnostic(message) }
    }

    fn warn_of_gaps(&mut self, modules: &[Module]) {
        /// Each costs a scan of the text, and a function's own report names its gap too.
        const MOST: usize = 20;
        let mut seen = FxHashSet::default();
        let gaps =
            modules.iter().flat_map(|module| module.gaps.iter().map(move |gap| (module, gap)));
        let messages = gaps.filter_map(|(module, gap)| {
            let words = module.text(gap.span);
            let message = match gap.kind {
                GapKind::UndeclaredCallee => {
                    format!("{words} is not declared, so it is taken to have the type of this call and no attributes")
                }
                GapKind::Unknown => format!("{}, so what holds it was not read", unknown(words)),
                _ => return None,
            };
            seen.insert(words).then_some((module, gap.span, message))
        });
        for (module, span, message) in messages.take(MOST) {
            let warning = located(self.input, self.side, module, span, message);
            self.plan.warnings.push(warning);
        }
    }
}

pub(crate) fn parse_error(input: &Input, side: Side, error: Error) -> Diagnostic {
    let span = Span { start: error.span.start, end: error.span.end };
    let found = at(input, side, span, error.message);
    Diagnostic { line: Some(error.line), column: Some(error.column), ..found }
}

fn unknown(words: &str) -> String {
    let words: String = words.chars().take(100).collect();
    format!(
        "`{words}` is not known in this place; it may be misspelt, or the IR may be newer than Lockstep"
    )
}

/// A message about a span of a module, at its place in the user's text.
pub(super) fn located(
    input: &Input,
    side: Side,
    module: &Module,
    span: lockstep_ir::Span,
    message: String,
) -> Diagnostic {
    let Error { span, line, column, message } =
        Error::new(&input.text, span_in_pasted(&input.text, &module.source, span), message);
    let found = at(input, side, Span { start: span.start, end: span.end }, message);
    Diagnostic { line: Some(line), column: Some(column), ..found }
}

/// For each function of a module, the nearest gap in it or in what it mentions.
pub(super) struct Gaps<'a> {
    module: &'a Module,
    unread: FxHashMap<Symbol, &'a Gap>,
    dropped: FxHashMap<Symbol, &'a Gap>,
}

impl<'a> Gaps<'a> {
    pub fn of(module: &'a Module) -> Self {
        let spread = |test: fn(GapKind) -> bool| {
            let gaps = module.gaps.iter().filter(|gap| test(gap.kind));
            module.spread_to_users(gaps.map(|gap| (gap.symbol, gap)))
        };
        let is_dropped = |kind| {
            matches!(
                kind,
                GapKind::DroppedAttachment
                    | GapKind::DroppedGroup
                    | GapKind::StaleAlignment
                    | GapKind::UnshownModule
            )
        };
        Gaps { module, unread: spread(GapKind::leaves_item_unread), dropped: spread(is_dropped) }
    }

    /// Why nothing can be said of a function, if so.
    pub fn finding(&self, function: FunctionId, side: Side) -> Option<Finding> {
        let gap = self.unread.get(&Symbol::Function(function))?;
        let words = self.module.text(gap.span);
        let detail = match gap.kind {
            GapKind::Undefined => format!("The text does not define {words}; give the whole module."),
            GapKind::IncompleteChecks => {
                "The CHECK lines do not spell the function out, as update_test_checks.py would.".into()
            }
            GapKind::PartlyDumped => {
                "The last dump shows only a loop of the function; add `-print-module-scope` or `-S`.".into()
            }
            GapKind::UnknownLayout => {
                "The CHECK lines hold for a target whose data layout the test does not state; add a `target datalayout` line.".into()
            }
            _ => unknown(words) + ".",
        };
        Some(Finding {
            line: Some((side, gap.line)),
            ..Finding::unknown(Reason::Unsupported, detail)
        })
    }

    /// Notes what a verdict about a function rests on, where the text lacks some of its promises.
    pub fn qualify(&self, function: FunctionId, side: Side, planned: &mut PlannedFunction) {
        let Some(gap) = self.dropped.get(&Symbol::Function(function)) else { return };
        let lacking = match gap.kind {
            GapKind::DroppedGroup => "the attribute group".into(),
            GapKind::UnshownModule => "the data layout or a declaration for the code".into(),
            GapKind::StaleAlignment => "a new alignment for the global".into(),
            _ => format!("the `{}` metadata", self.module.text(gap.span)),
        };
        let lacking = format!("{lacking} on line {}, which the text does not define", gap.line);
        planned.assumptions.push(format!("Nothing depends on {lacking}."));
        // Metadata only promises, so a target that is wrong without it is wrong with it.
        if side == Side::Source || gap.kind != GapKind::DroppedAttachment {
            planned.doubt.get_or_insert(lacking);
        }
    }
}
