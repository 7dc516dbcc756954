//! Terminators and exception pads.

use num_bigint::BigUint;

use super::instructions::Operation;
use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::{BlockId, Constant, Opcode, Operand, Type};

impl Parser<'_> {
    /// `%block`
    pub(super) fn block_name(&mut self) -> Parsed<BlockId> {
        let span = self.span();
        let name = self.expect_kind(Kind::Local, "a block such as `%exit`")?;
        self.locals.mention(&name[1..], &Type::Label, span).map(BlockId::new)
    }

    /// `"label" %block`
    pub(super) fn label(&mut self) -> Parsed<BlockId> {
        self.expect_word("label")?;
        self.block_name()
    }

    fn next_label(&mut self) -> Parsed<BlockId> {
        self.expect(b',')?;
        self.label()
    }

    /// `word label`
    pub(super) fn label_after(&mut self, word: &str) -> Parsed<BlockId> {
        self.expect_word(word)?;
        self.label()
    }

    pub(super) fn control(&mut self) -> Parsed<Operation> {
        let word = self.word();
        self.position += 1;
        let (operands, opcode) = match word {
            "ret" if self.word() == "void" && self.ahead(1).kind != Kind::Punctuation(b'(') => {
                self.advance();
                (Vec::new(), Opcode::Ret)
            }
            "ret" => (vec![self.operand()?], Opcode::Ret),
            "br" if self.word() == "label" => (Vec::new(), Opcode::Jump(self.label()?)),
            "br" => (
                vec![self.operand()?],
                Opcode::Branch { if_true: self.next_label()?, if_false: self.next_label()? },
            ),
            "switch" => {
                let (condition, default) = (self.operand()?, self.next_label()?);
                let cases = self.cases(&condition.ty)?;
                (vec![condition], Opcode::Switch { default, cases })
            }
            "indirectbr" => {
                let address = self.operand()?;
                self.expect(b',')?;
                (vec![address], Opcode::IndirectBr { targets: self.list(b"[]", Self::label)? })
            }
            "unreachable" => (Vec::new(), Opcode::Unreachable),
            "resume" => (vec![self.operand()?], Opcode::Resume),
            "landingpad" => return self.landing_pad(),
            "catchpad" => (self.pad_operands()?, Opcode::CatchPad),
            "cleanuppad" => (self.pad_operands()?, Opcode::CleanupPad),
            "catchswitch" => {
                let parent = self.pad_after("within")?;
                (
                    parent,
                    Opcode::CatchSwitch {
                        handlers: self.list(b"[]", Self::label)?,
                        unwind: self.unwind_target()?,
                    },
                )
            }
            "catchret" => (self.pad_after("from")?, Opcode::CatchRet(self.label_after("to")?)),
            "cleanupret" => {
                (self.pad_after("from")?, Opcode::CleanupRet { unwind: self.unwind_target()? })
            }
            _ => {
                self.position -= 1;
                return Err(self.unknown_instruction());
            }
        };
        Ok(Operation::new(opcode, operands))
    }

    /// `"[" (constant "," label)* "]"`
    fn cases(&mut self, ty: &Type) -> Parsed<Vec<(BigUint, BlockId)>> {
        self.expect(b'[')?;
        let mut cases = Vec::new();
        while !self.eat(b']') {
            let span = self.span();
            let case = self.typed_constant()?;
            let Some(Constant::Int(value)) = case.as_constant().filter(|_| case.ty == *ty) else {
                return Err(Fault::new(
                    self.since(span),
                    format!("a case must be an integer constant of type {ty:#}"),
                ));
            };
            cases.push((value.clone(), self.next_label()?));
        }
        Ok(cases)
    }

    /// `type ["cleanup"] (("catch" | "filter") constant)*`
    fn landing_pad(&mut self) -> Parsed<Operation> {
        let (ty, cleanup) = (self.ty()?, self.eat_word("cleanup"));
        let mut clauses = Vec::new();
        while matches!(self.word(), "catch" | "filter") {
            let (span, is_filter) = (self.span(), self.advance() == "filter");
            let clause = self.typed_constant()?;
            ensure!(
                is_filter == matches!(clause.ty, Type::Array { .. }),
                span,
                "`filter` takes an array, and `catch` does not"
            );
            clauses.push(clause);
        }
        Ok(Operation::new(Opcode::LandingPad { cleanup }, clauses).of_type(ty))
    }

    fn pad_after(&mut self, word: &str) -> Parsed<Vec<Operand>> {
        self.expect_word(word)?;
        Ok(vec![self.value(Type::Token)?])
    }

    /// `"within" pad "[" operands "]"`
    fn pad_operands(&mut self) -> Parsed<Vec<Operand>> {
        Ok([self.pad_after("within")?, self.list(b"[]", Self::operand)?].concat())
    }

    /// `"unwind" ("to" "caller" | label)`
    fn unwind_target(&mut self) -> Parsed<Option<BlockId>> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            self.expect_word("caller").map(|()| None)
        } else {
            self.label().map(Some)
        }
    }
}
