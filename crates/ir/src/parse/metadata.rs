//! Metadata nodes and attachments.

use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::Fault;
use crate::{Attachment, Metadata, MetadataId, MetadataNode};

impl Parser<'_> {
    /// `!n "=" ["distinct"] node`
    pub(super) fn numbered_node(&mut self) -> Parsed<()> {
        let id = self.node_reference()?;
        self.expect(b'=')?;
        self.module.metadata[id.index()] = self.node_body()?;
        Ok(())
    }

    /// `!name "=" "!{" nodes "}"`
    pub(super) fn named_node(&mut self) -> Parsed<()> {
        let name = self.advance()[1..].into();
        self.expect(b'=')?;
        self.expect(b'!')?;
        let nodes = self.list(b"{}", Self::node)?;
        self.module.named_metadata.push((name, nodes));
        Ok(())
    }

    /// `!name node`
    pub(super) fn attachment(&mut self) -> Parsed<Attachment> {
        let name = self.expect_kind(Kind::MetadataName, "an attachment such as `!range`")?;
        Ok(Attachment { name: self.intern(&name[1..]), node: self.node()? })
    }

    /// `attachment*`, as in the header of a function.
    pub(super) fn attachments(&mut self) -> Parsed<Vec<Attachment>> {
        let mut attachments = Vec::new();
        while self.kind() == Kind::MetadataName {
            attachments.push(self.attachment()?);
        }
        Ok(attachments)
    }

    fn node_reference(&mut self) -> Parsed<MetadataId> {
        let span = self.span();
        let number = self.advance();
        let id = self.node_numbers.get(number).copied();
        id.ok_or_else(|| {
            Fault::new(
                span,
                format!("the metadata {number} is not defined; add its line or remove this use"),
            )
        })
    }

    /// A reference to a node, or a node in place.
    fn node(&mut self) -> Parsed<MetadataId> {
        if self.kind() == Kind::MetadataNumber {
            return self.node_reference();
        }
        let node = self.nested(Self::node_body)?;
        self.module.metadata.push(node);
        Ok(MetadataId::new(self.module.metadata.len() - 1))
    }

    /// `["distinct"] ("!{" members "}" | !Kind "(" ([label] field)* ")")`
    fn node_body(&mut self) -> Parsed<MetadataNode> {
        let distinct = self.eat_word("distinct");
        if let Some(kind) = self.take(Kind::MetadataName) {
            let members = self.list(b"()", |parser| {
                let label =
                    parser.take(Kind::Label).map(|label| parser.intern(&label[..label.len() - 1]));
                Ok((label, parser.field()?))
            })?;
            return Ok(MetadataNode { distinct, kind: Some(self.intern(&kind[1..])), members });
        }
        if !self.eat(b'!') {
            return Err(self.expected("metadata"));
        }
        Ok(MetadataNode {
            distinct,
            kind: None,
            members: self.list(b"{}", |parser| Ok((None, parser.member()?)))?,
        })
    }

    fn field(&mut self) -> Parsed<Metadata> {
        let span = self.span();
        match self.kind() {
            Kind::String => return Ok(Metadata::String(self.bytes()?.into())),
            Kind::Punctuation(b'{') => self.skip_group()?,
            Kind::Integer | Kind::Word if !self.at_type() && self.word() != "null" => {
                self.advance();
                while self.eat(b'|') {
                    self.take(Kind::Integer)
                        .map_or_else(|| self.expect_kind(Kind::Word, "a flag"), Ok)?;
                }
            }
            _ => return self.member(),
        }
        Ok(Metadata::Literal(self.intern(self.slice(self.since(span)))))
    }

    /// `"null" | "!" string | node | type constant`
    fn member(&mut self) -> Parsed<Metadata> {
        if self.eat_word("null") {
            Ok(Metadata::Null)
        } else if self.at_type() {
            Ok(Metadata::Value(Box::new(self.typed_constant()?)))
        } else if self.ahead(1).kind == Kind::String && self.eat(b'!') {
            Ok(Metadata::String(self.bytes()?.into()))
        } else {
            self.node().map(Metadata::Node)
        }
    }

    /// An argument of a call or a debug record, which alone may name local values.
    pub(super) fn metadata_argument(&mut self) -> Parsed<Metadata> {
        if self.slice(self.span()) == "!DIArgList" {
            self.advance();
            self.list(b"()", Self::operand).map(Metadata::Arguments)
        } else if self.at_type() {
            Ok(Metadata::Value(Box::new(self.operand()?)))
        } else {
            self.member()
        }
    }
}
