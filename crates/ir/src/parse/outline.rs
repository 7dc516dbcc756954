//! The first pass: where each top-level item starts, and the names that the items define.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::Kind;
use super::types::NamedType;
use super::vocabulary::is_instruction;
use super::{Parsed, Parser};
use crate::error::ensure;
use crate::names::{canonical, unquote};
use crate::{AliasId, FunctionId, GlobalId, MetadataId, MetadataNode, Span, Symbol};

/// Kinds of items, in the order in which they are read: each needs only those before it, and the names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ItemKind {
    /// Whatever precedes the first item.
    Stray,
    Target,
    Directive,
    Summary,
    Type,
    AttributeGroup,
    NumberedNode,
    NamedNode,
    Global,
    Function,
}

pub(super) struct Item {
    pub kind: ItemKind,
    pub tokens: Range<usize>,
}

impl Parser<'_> {
    /// The items in the order of the text. None of their openings can occur inside another item, so a missing bracket
    /// spoils one item only.
    pub(super) fn outline(&mut self) -> Vec<Item> {
        let mut items = vec![Item { kind: ItemKind::Stray, tokens: 0..self.tokens.len() }];
        for position in 0..self.tokens.len() {
            self.position = position;
            if let Some(kind) = self.item_opening() {
                let last = items.len() - 1;
                items[last].tokens.end = position;
                items.push(Item { kind, tokens: position..self.tokens.len() });
            }
        }
        items
    }

    fn item_opening(&self) -> Option<ItemKind> {
        let text = |distance| self.slice(self.ahead(distance).span);
        match self.kind() {
            Kind::Word => match text(0) {
                "define" | "declare" => Some(ItemKind::Function),
                "attributes" => Some(ItemKind::AttributeGroup),
                "source_filename" => Some(ItemKind::Directive),
                "module" if text(1) == "asm" => Some(ItemKind::Directive),
                "target" if matches!(text(1), "triple" | "datalayout") => Some(ItemKind::Target),
                _ => None,
            },
            _ if self.ahead(1).kind != Kind::Punctuation(b'=') => None,
            Kind::Local if text(2) == "type" => Some(ItemKind::Type),
            Kind::Global => Some(ItemKind::Global),
            Kind::Comdat => Some(ItemKind::Directive),
            Kind::MetadataNumber => Some(ItemKind::NumberedNode),
            Kind::MetadataName => Some(ItemKind::NamedNode),
            Kind::Summary => Some(ItemKind::Summary),
            _ => None,
        }
    }

    /// Where the name that an item defines stands. That of a function precedes all that may mention another.
    pub(super) fn name_of(&self, item: &Item) -> Option<Span> {
        let mut tokens = self.tokens[item.tokens.clone()].iter();
        if item.kind != ItemKind::Function {
            return tokens.next().map(|token| token.span);
        }
        let follows_name = |word| is_instruction(word) || word == "personality";
        let mut header = tokens.take_while(|token| !follows_name(self.slice(token.span)));
        header.find(|token| token.kind == Kind::Global).map(|token| token.span)
    }

    /// Gives an id to each name, so that it can be used before its definition is read.
    pub(super) fn declare_names(&mut self, items: &[Item]) -> Parsed<()> {
        let (mut globals, mut aliases) = (0.., 0..);
        for item in items {
            let tokens = &self.tokens[item.tokens.clone()];
            // A function without a name fails when it is read.
            let Some(span) = self.name_of(item) else { continue };
            let spelling = self.slice(span);
            let is_new = match item.kind {
                ItemKind::Type => {
                    let body = NamedType::Unread(item.tokens.start + 3..item.tokens.end);
                    self.named_types.insert(canonical(&spelling[1..]), body).is_none()
                }
                ItemKind::NumberedNode => {
                    self.module.metadata.push(MetadataNode::default());
                    self.node_numbers
                        .insert(spelling, MetadataId::new(self.module.metadata.len() - 1))
                        .is_none()
                }
                ItemKind::Global | ItemKind::Function => {
                    let name: Arc<str> = unquote(&spelling[1..]).into();
                    let symbol = if item.kind == ItemKind::Function {
                        self.function_names.push(name.clone());
                        Symbol::Function(FunctionId::new(self.function_names.len() - 1))
                    } else if tokens
                        .iter()
                        .any(|token| matches!(self.slice(token.span), "alias" | "ifunc"))
                    {
                        Symbol::Alias(AliasId(aliases.next().unwrap_or_default()))
                    } else {
                        Symbol::Global(GlobalId(globals.next().unwrap_or_default()))
                    };
                    self.module.symbols.insert(name, symbol).is_none()
                }
                _ => true,
            };
            ensure!(is_new, span, "{spelling} is defined twice");
        }
        Ok(())
    }
}
