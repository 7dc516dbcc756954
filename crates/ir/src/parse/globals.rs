//! Global variables, aliases and the one-line directives.

use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::names::unquote;
use crate::{Alias, Constant, DataLayout, Global, Linkage, Operand, Placement, Type, UnnamedAddr};

impl Parser<'_> {
    pub(super) fn visibility(&mut self) -> Vec<String> {
        let known = [
            "dso_local",
            "dso_preemptable",
            "default",
            "hidden",
            "protected",
            "dllimport",
            "dllexport",
        ];
        std::iter::from_fn(|| self.keyword(|word| known.contains(&word).then(|| word.to_owned())))
            .collect()
    }

    /// Takes one `section "name"`, `comdat($name)` or the like, if it is next.
    pub(super) fn section(&mut self, to: &mut Placement) -> Parsed<bool> {
        let first = self.position;
        match self.word() {
            "section" | "partition" | "code_model" => {
                self.advance();
                self.string()?;
            }
            "comdat"
            | "no_sanitize_address"
            | "no_sanitize_hwaddress"
            | "sanitize_memtag"
            | "sanitize_address_dyninit" => {
                self.word_with_arguments()?;
            }
            _ => return Ok(false),
        }
        to.sections.push(self.respell(first));
        Ok(true)
    }

    /// `@name "=" [linkage] visibility [thread_local] [unnamed_addr] (alias | variable)`
    pub(super) fn global(&mut self) -> Parsed<()> {
        let (span, name) = (self.span(), unquote(&self.advance()[1..]).into());
        self.expect(b'=')?;
        let stated = self.keyword(Linkage::from_keyword);
        let (linkage, line) = (stated.unwrap_or(Linkage::External), self.line(span));
        let mut placement = Placement { visibility: self.visibility(), ..Placement::default() };
        let thread_local =
            if self.word() == "thread_local" { Some(self.word_with_arguments()?) } else { None };
        let unnamed_addr = self.keyword(UnnamedAddr::from_keyword);
        if matches!(self.word(), "alias" | "ifunc") {
            let (ifunc, ty, target) =
                (self.advance() == "ifunc", self.any_type()?, self.alias_target()?);
            while self.eat(b',') {
                if !self.section(&mut placement)? {
                    self.attachment()?;
                }
            }
            let span = self.since(span);
            self.module.aliases.push(Alias {
                name,
                ty,
                target,
                ifunc,
                linkage,
                unnamed_addr,
                thread_local,
                placement,
                span,
                line,
            });
            return Ok(());
        }
        let address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let mutability = |word| matches!(word, "global" | "constant").then_some(word == "constant");
        let (constant, ty) =
            (self.expect_keyword(mutability, "`global` or `constant`")?, self.ty()?);
        let initializer = match stated {
            Some(Linkage::External | Linkage::ExternWeak) => None,
            _ => Some(Operand::constant(ty.clone(), self.constant(&ty)?)),
        };
        let (mut align, mut attachments) = (None, Vec::new());
        while self.eat(b',') {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if !self.section(&mut placement)? {
                attachments.push(self.attachment()?);
            }
        }
        // The attributes of a variable only steer where it is placed.
        self.function_attributes()?;
        self.module.globals.push(Global {
            name,
            ty,
            constant,
            initializer,
            linkage,
            unnamed_addr,
            address_space,
            align,
            thread_local,
            externally_initialized,
            placement,
            attachments,
            span: self.since(span),
            line,
        });
        Ok(())
    }

    /// `"," (type constant | expression)`
    fn alias_target(&mut self) -> Parsed<Operand> {
        self.expect(b',')?;
        let span = self.span();
        let target = if self.at_expression() {
            let expression = self.expression()?;
            Operand::constant(expression.ty.clone(), Constant::Expression(expression))
        } else {
            self.typed_constant()?
        };
        ensure!(matches!(target.ty, Type::Ptr(_)), span, "an alias must stand for a pointer");
        Ok(target)
    }

    /// `"target" ("triple" | "datalayout") "=" string`
    pub(super) fn target(&mut self) -> Parsed<()> {
        self.advance();
        let is_triple = self.advance() == "triple";
        self.expect(b'=')?;
        let (span, text) = (self.span(), self.string()?);
        if is_triple {
            self.module.triple = Some(text);
        } else {
            self.module.data_layout =
                DataLayout::parse(&text).map_err(|message| Fault::new(span, message))?;
        }
        Ok(())
    }

    /// `"source_filename" "=" string | "module" "asm" string | $name "=" "comdat" kind`
    pub(super) fn directive(&mut self) -> Parsed<()> {
        let directive = match self.advance() {
            "module" => {
                format!("module {} {}", self.advance(), self.expect_kind(Kind::String, "a string")?)
            }
            name => {
                self.expect(b'=')?;
                if name == "source_filename" {
                    format!("{name} = {}", self.expect_kind(Kind::String, "a string")?)
                } else {
                    self.expect_word("comdat")?;
                    format!(
                        "{name} = comdat {}",
                        self.expect_kind(Kind::Word, "a kind such as `any`")?
                    )
                }
            }
        };
        self.module.directives.push(directive);
        Ok(())
    }

    /// `uselistorder ... "{" indices "}"`, which only fixes the order of LLVM's own lists.
    pub(super) fn skip_use_lists(&mut self) -> Parsed<()> {
        while self.eat_word("uselistorder") || self.eat_word("uselistorder_bb") {
            while !(self.at(b'{') && self.ahead(1).kind == Kind::Integer) {
                self.skip_group()?;
            }
            self.skip_group()?;
        }
        Ok(())
    }
}
