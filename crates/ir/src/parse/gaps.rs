//! What a tolerant reading does where a strict one fails.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lexer::{Kind, Token};
use super::outline::{Item, ItemKind};
use super::{Parsed, Parser, Tolerance};
use crate::error::Fault;
use crate::names::unquote;
use crate::{Function, FunctionType, Gap, GapKind, Span, Symbol, Type, is_harmless_metadata};

/// No semantics knows the intrinsic, so even a stand-in that is run by mistake gives no verdict.
const STAND_INS: &str =
    "@0 = external global i8 define void @1() { call void @llvm.unread() unreachable }";

impl Parser<'_> {
    pub(super) fn note_gap(&mut self, kind: GapKind, symbol: Symbol, span: Span) {
        self.module.gaps.push(Gap { kind, symbol, span, line: self.line(span) });
    }

    fn symbol_of(&self, item: &Item) -> Option<(Arc<str>, Symbol)> {
        let has_symbol = matches!(item.kind, ItemKind::Function | ItemKind::Global);
        let name = unquote(&self.slice(self.name_of(item).filter(|_| has_symbol)?)[1..]);
        Some((name.as_ref().into(), self.module.symbol(&name)?))
    }

    /// Puts a stand-in in the place of an item that could not be read, if the fault is one to tolerate.
    pub(super) fn pass_over(&mut self, item: &Item, fault: Fault) -> Parsed<()> {
        let cause = self.slice(fault.span());
        let lacks_node = cause.strip_prefix('!').is_some_and(crate::names::is_number)
            && !self.node_numbers.contains_key(cause);
        let kind = match (fault.gap().or(lacks_node.then_some(GapKind::Undefined)), self.tolerance)
        {
            (Some(kind), Tolerance::Excerpt)
            | (Some(kind @ GapKind::Unknown), Tolerance::Snippet) => kind,
            _ => return Err(fault),
        };
        if item.kind == ItemKind::Type {
            // Each user of the type meets the same fault.
            return Ok(());
        }
        let (Some((name, symbol)), Ok(mut stand_ins)) =
            (self.symbol_of(item), super::parse(STAND_INS))
        else {
            return Err(fault);
        };
        let tokens = &self.tokens[item.tokens.clone()];
        let span = Span { start: tokens[0].span.start, end: tokens[tokens.len() - 1].span.end };
        let line = self.line(span);
        match symbol {
            Symbol::Global(_) => {
                let global = stand_ins.globals.remove(0);
                self.module.globals.push(crate::Global { name, span, line, ..global });
            }
            Symbol::Function(_) => {
                let mut function = Function { name, span, line, ..stand_ins.functions.remove(0) };
                if self.slice(tokens[0].span) == "define" {
                    self.call_unread(&mut function, fault.span());
                } else {
                    (function.blocks, function.instructions) = Default::default();
                }
                self.module.functions.push(function);
            }
            Symbol::Alias(_) => return Err(fault),
        }
        // What the item mentions has no place in the module now.
        self.references
            .addresses
            .retain(|mention| !span.range().contains(&(mention.2.start as usize)));
        self.references.blocks.retain(|mention| Symbol::Function(mention.0) != symbol);
        self.note_gap(kind, symbol, fault.span());
        Ok(())
    }

    /// Ties the body of a stand-in to this module, and to the place of the fault.
    fn call_unread(&mut self, function: &mut Function, span: Span) {
        let ty = FunctionType { result: Type::Void, parameters: Vec::new(), variadic: false };
        let callee = self.intrinsic_declaration("llvm.unread".into(), &Arc::new(ty), span);
        function.instructions[0].operands[0].value =
            crate::Value::Constant(crate::Constant::Function(callee));
        for instruction in &mut function.instructions {
            (instruction.span, instruction.line) = (span, self.line(span));
        }
    }

    /// Gives each item that lost an attachment one gap. `dropped` is in the order of the text.
    pub(super) fn note_dropped(&mut self, items: &[Item], dropped: &[Span]) {
        for item in items.iter().filter(|_| !dropped.is_empty()) {
            let Some((_, symbol)) = self.symbol_of(item) else { continue };
            let start = self.tokens[item.tokens.start].span.start;
            let end = self.tokens.get(item.tokens.end).map_or(u32::MAX, |next| next.span.start);
            let first = dropped.get(dropped.partition_point(|span| span.start < start));
            if let Some(span) = first.filter(|span| span.start < end) {
                self.note_gap(GapKind::DroppedAttachment, symbol, *span);
            }
        }
    }
}

/// Removes the attachments and debug records that name an undefined node, and gives the names of those with a meaning.
pub(super) fn drop_undefined_metadata(text: &str, tokens: &mut Vec<Token>) -> Vec<Span> {
    let spelling = |token: &Token| &text[token.span.range()];
    let defined: FxHashSet<&str> = (tokens.windows(2))
        .filter(|pair| pair[1].kind == Kind::Punctuation(b'='))
        .map(|pair| spelling(&pair[0]))
        .collect();
    let is_undefined =
        |token: &Token| token.kind == Kind::MetadataNumber && !defined.contains(spelling(token));
    let (mut kept, mut dropped) = (Vec::<Token>::with_capacity(tokens.len()), Vec::new());
    let mut rest = &tokens[..];
    while let [token, after @ ..] = rest {
        rest = after;
        match token.kind {
            Kind::MetadataName if after.first().is_some_and(is_undefined) => {
                kept.pop_if(|last| last.kind == Kind::Punctuation(b','));
                dropped
                    .extend((!is_harmless_metadata(&spelling(token)[1..])).then_some(token.span));
                rest = &after[1..];
            }
            Kind::Record => {
                let mut depth = 0;
                let is_last = |token: &Token| {
                    depth += i32::from(token.kind == Kind::Punctuation(b'('));
                    depth -= i32::from(token.kind == Kind::Punctuation(b')'));
                    depth <= 0
                };
                rest = after.iter().position(is_last).map_or(&[], |last| &after[last + 1..]);
            }
            _ => kept.push(*token),
        }
    }
    *tokens = kept;
    dropped
}
