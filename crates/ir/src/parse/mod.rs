//! Text to a module: a lexer, an outline of the top-level items, then one production for each item.

mod attributes;
mod calls;
mod constants;
mod control;
mod cursor;
mod floats;
mod functions;
mod gaps;
mod globals;
pub(crate) mod harmless;
mod instructions;
mod lexer;
mod locals;
mod meaning;
mod metadata;
mod outline;
pub(crate) mod pasted;
mod types;
mod upgrade;
pub(crate) mod vocabulary;
pub(crate) mod words;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use lockstep_model::compact::Arrange;
use rustc_hash::FxHashMap;

use self::lexer::{Kind, Token};
use self::outline::{Item, ItemKind};
use crate::error::Fault;
use crate::verify::{References, verify};
use crate::{
    Error, Function, FunctionAttributes, FunctionId, FunctionType, MAX_TEXT_BYTES, MetadataId,
    Module, Span, ValueAttributes,
};

/// More errors than this are seldom read, and each costs a scan of the text.
const MAX_ERRORS: usize = 20;

type Parsed<T> = Result<T, Fault>;

/// What a reading passes over and lists in `Module::gaps`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tolerance {
    #[default]
    None,
    /// Words of a newer LLVM, and calls without a declaration.
    Snippet,
    /// Also metadata, types and globals that the text does not define.
    Excerpt,
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    tolerance: Tolerance,
    tokens: &'a [Token],
    newlines: Vec<u32>,
    has_typed_pointers: bool,
    position: usize,
    /// The end of the item being read.
    limit: usize,
    depth: u32,
    expanded_bytes: u64,

    module: Module,
    references: References,
    named_types: FxHashMap<Cow<'a, str>, types::NamedType>,
    attribute_groups: FxHashMap<&'a str, Arc<FunctionAttributes>>,
    node_numbers: FxHashMap<&'a str, MetadataId>,
    /// Of the functions in the text, by id.
    function_names: Vec<Arc<str>>,
    /// Callees without a declaration, whose ids follow those of the functions in the text.
    implicit: Vec<Function>,
    implicit_ids: FxHashMap<(Arc<str>, Arc<FunctionType>), FunctionId>,
    locals: locals::Locals<'a>,
    metadata_reader: meaning::MetadataReader,

    interned: FxHashMap<&'a str, Arc<str>>,
    no_value_attributes: Arc<ValueAttributes>,
    no_function_attributes: Arc<FunctionAttributes>,
}

/// Parses and verifies a module. If it fails there is at least one error, and they are in the order of the text.
pub fn parse(text: &str) -> Result<Module, Vec<Error>> {
    parse_with(text, Tolerance::None)
}

/// As [`parse`], but a call needs no declaration, and a word that may be of a newer LLVM costs only the item that holds it.
/// Whoever judges a function must first consult [`Module::gaps`].
pub fn parse_tolerantly(text: &str) -> Result<Module, Vec<Error>> {
    parse_with(text, Tolerance::Snippet)
}

pub(crate) fn parse_with(text: &str, tolerance: Tolerance) -> Result<Module, Vec<Error>> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(vec![Error::new("", Span::default(), crate::decode::TOO_LARGE)]);
    }
    let read = read_module(text, tolerance).or_else(|faults| {
        pasted::without_prose(text).map_or(Err(faults), |code| read_module(&code, tolerance))
    });
    match read {
        Ok(module) => Ok(Module { source: text.into(), ..module }),
        Err(faults) => {
            let faults = pasted::other_format(text).map_or(faults, |cause| vec![cause]);
            let mut errors: Vec<Error> =
                faults.into_iter().take(MAX_ERRORS).map(|fault| fault.locate(text)).collect();
            errors.arrange_by_key(|error| error.span.start);
            errors.dedup();
            Err(errors)
        }
    }
}

fn read_module(text: &str, tolerance: Tolerance) -> Result<Module, Vec<Fault>> {
    let mut tokens = lexer::tokenize(text).map_err(|fault| vec![fault])?;
    let dropped = match tolerance {
        Tolerance::Excerpt => gaps::drop_undefined_metadata(text, &mut tokens),
        _ => Vec::new(),
    };
    if tokens.is_empty() {
        let cause = if text.contains(';') {
            "there is no IR here, only comments"
        } else {
            "the input is empty"
        };
        return Err(vec![Fault::new(Span::default(), cause)]);
    }
    let mut parser = Parser {
        text,
        tolerance,
        tokens: &tokens,
        newlines: text.match_indices('\n').map(|(offset, _)| offset as u32).collect(),
        has_typed_pointers: tokens.iter().any(|token| token.kind == Kind::Punctuation(b'*')),
        limit: tokens.len(),
        ..Parser::default()
    };
    let mut items = parser.outline();
    parser.declare_names(&items).map_err(|fault| vec![fault])?;
    items.arrange_by_key(|item| item.kind);
    for group in items.chunk_by(|a, b| a.kind == b.kind) {
        // Later kinds rely on these, and would only repeat their errors.
        let read = |item| parser.item(item).or_else(|fault| parser.pass_over(item, fault)).err();
        let faults: Vec<Fault> = group.iter().filter_map(read).take(MAX_ERRORS).collect();
        if !faults.is_empty() {
            return Err(faults);
        }
    }
    parser.note_dropped(&items, &dropped);
    let Parser { mut module, implicit, references, .. } = parser;
    for function in implicit {
        let symbol = crate::Symbol::Function(FunctionId::new(module.functions.len()));
        module.symbols.entry(function.name.clone()).or_insert(symbol);
        module.functions.push(function);
    }
    let faults = verify(&module, &references);
    if !faults.is_empty() {
        return Err(faults);
    }
    module.mark_preemptable_symbols();
    Ok(module)
}

impl Parser<'_> {
    fn item(&mut self, item: &Item) -> Parsed<()> {
        self.within(item.tokens.clone(), |parser| match item.kind {
            ItemKind::Stray => Ok(()),
            ItemKind::Target => parser.target(),
            ItemKind::Directive => parser.directive(),
            ItemKind::AttributeGroup => parser.attribute_group(),
            ItemKind::NumberedNode => parser.numbered_node(),
            ItemKind::NamedNode => parser.named_node(),
            ItemKind::Global => parser.global(),
            ItemKind::Function => parser.function(),
            ItemKind::Type => parser.named_type(&mut 0).map(|_| parser.position = parser.limit),
            // The ThinLTO summary only repeats what the module says.
            ItemKind::Summary => {
                parser.position = parser.limit;
                Ok(())
            }
        })
    }

    /// Runs a production that must use up these tokens.
    fn within<T>(
        &mut self,
        tokens: Range<usize>,
        production: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        (self.position, self.limit) = (tokens.start, tokens.end);
        let result = production(self)?;
        self.skip_use_lists()?;
        if self.kind() == Kind::End {
            Ok(result)
        } else {
            Err(self.expected("`define`, `declare` or another top-level item"))
        }
    }
}
