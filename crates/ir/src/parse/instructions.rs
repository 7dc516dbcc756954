//! Operands, and the instructions that compute values or touch memory.

use std::sync::Arc;

use super::lexer::Kind;
use super::{Parsed, Parser};
use crate::error::{Fault, ensure};
use crate::{
    Access, AtomicOp, AtomicOrdering, BinaryOp, CastOp, Constant, FastMath, Flags, FloatOp,
    FloatPredicate, InstructionId, IntPredicate, Opcode, Operand, Type, Value,
};

/// An instruction before it is checked.
pub(super) struct Operation {
    pub opcode: Opcode,
    pub flags: Flags,
    pub operands: Vec<Operand>,
    /// The type of the result, where the text gives it.
    pub stated_type: Option<Type>,
}

impl Operation {
    pub(super) fn new(opcode: Opcode, operands: Vec<Operand>) -> Operation {
        Operation { opcode, flags: Flags::default(), operands, stated_type: None }
    }

    pub(super) fn of_type(self, ty: Type) -> Operation {
        Operation { stated_type: Some(ty), ..self }
    }
}

/// The opcodes that share one grammar, with placeholders for the data that follows the word.
pub(super) fn simple_opcode(word: &str) -> Option<Opcode> {
    Some(match word {
        "getelementptr" => Opcode::GetElementPtr { source: Type::Void },
        "icmp" => Opcode::ICmp(IntPredicate::Eq),
        "fcmp" => Opcode::FCmp(FloatPredicate::False),
        "fneg" => Opcode::FNeg,
        "select" => Opcode::Select,
        "freeze" => Opcode::Freeze,
        "extractelement" => Opcode::ExtractElement,
        "insertelement" => Opcode::InsertElement,
        "shufflevector" => Opcode::ShuffleVector { mask: Vec::new() },
        "extractvalue" => Opcode::ExtractValue { path: Vec::new() },
        "insertvalue" => Opcode::InsertValue { path: Vec::new() },
        _ if let Some(op) = BinaryOp::from_keyword(word) => Opcode::Binary(op),
        _ if let Some(op) = CastOp::from_keyword(word) => Opcode::Cast(op),
        _ => Opcode::FloatBinary(FloatOp::from_keyword(word)?),
    })
}

impl Parser<'_> {
    /// `type value`
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// `"," type value`
    pub(super) fn next_operand(&mut self) -> Parsed<Operand> {
        self.expect(b',')?;
        self.operand()
    }

    pub(super) fn value(&mut self, ty: Type) -> Parsed<Operand> {
        let span = self.span();
        ensure!(
            !matches!(ty, Type::Label | Type::Metadata),
            span,
            "a value of type {ty} cannot stand here"
        );
        let value = match self.take(Kind::Local) {
            Some(name) => Value::Instruction(InstructionId::new(self.locals.mention(
                &name[1..],
                &ty,
                span,
            )?)),
            None => Value::Constant(self.constant(&ty)?),
        };
        Ok(Operand { ty, value })
    }

    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        loop {
            match self.word() {
                "fast" => flags.fast_math = FastMath::ALL,
                word if flags.set(word) || flags.fast_math.set(word) => {
                    flags.nusw |= flags.inbounds
                }
                _ => return flags,
            }
            self.advance();
        }
    }

    /// `opcode flags [predicate]`
    pub(super) fn opcode_with_flags(&mut self) -> Parsed<(Opcode, Flags)> {
        let mut opcode = self.expect_keyword(simple_opcode, "an instruction")?;
        let flags = self.flags();
        let is_comparison = matches!(opcode, Opcode::ICmp(_) | Opcode::FCmp(_));
        if is_comparison && self.ahead(1).kind == Kind::Word && !self.is_type_ahead(1) {
            self.refuse_unknown_word("a flag or a condition")?;
        }
        match &mut opcode {
            Opcode::ICmp(predicate) => {
                *predicate =
                    self.expect_keyword(IntPredicate::from_keyword, "a condition such as `eq`")?
            }
            Opcode::FCmp(predicate) => {
                *predicate =
                    self.expect_keyword(FloatPredicate::from_keyword, "a condition such as `oeq`")?;
            }
            _ => {}
        }
        Ok((opcode, flags))
    }

    pub(super) fn operation(&mut self) -> Parsed<Operation> {
        let production = match self.word() {
            "load" => Self::load,
            "store" => Self::store,
            "alloca" => Self::alloca,
            "phi" => Self::phi,
            "fence" => Self::fence,
            "cmpxchg" => Self::cmpxchg,
            "atomicrmw" => Self::atomicrmw,
            "va_arg" => Self::va_arg,
            "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr" => return self.call(),
            _ if self.at_expression() => return self.simple_operation(),
            _ => return self.control(),
        };
        self.advance();
        production(self)
    }

    fn simple_operation(&mut self) -> Parsed<Operation> {
        let (mut opcode, flags) = self.opcode_with_flags()?;
        if let Opcode::GetElementPtr { source } = &mut opcode {
            *source = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = Vec::with_capacity(2);
        operands.push(self.operand()?);
        if matches!(
            opcode,
            Opcode::Binary(_) | Opcode::FloatBinary(_) | Opcode::ICmp(_) | Opcode::FCmp(_)
        ) {
            self.expect(b',')?;
            operands.push(self.value(operands[0].ty.clone())?);
        }
        while self.ahead(1).kind != Kind::Integer && self.eat_list_comma() {
            operands.push(self.operand()?);
        }
        let stated_type = self.finish_simple(&mut opcode, &mut operands)?;
        Ok(Operation { opcode, flags, operands, stated_type })
    }

    /// Reads what follows the operands, and gives the type that a cast states.
    pub(super) fn finish_simple(
        &mut self,
        opcode: &mut Opcode,
        operands: &mut Vec<Operand>,
    ) -> Parsed<Option<Type>> {
        match opcode {
            Opcode::Cast(_) => {
                self.expect_word("to")?;
                return self.ty().map(Some);
            }
            Opcode::ExtractValue { path } | Opcode::InsertValue { path } => {
                while self.eat_list_comma() {
                    path.push(self.number()?);
                }
            }
            Opcode::ShuffleVector { mask } => {
                let span = self.tokens[self.position - 1].span;
                let written = operands.pop().filter(|_| operands.len() == 2);
                let written = written.ok_or_else(|| {
                    Fault::new(span, "`shufflevector` takes two vectors and a mask")
                })?;
                if let Type::Vector { len, .. } | Type::ScalableVector { len, .. } = written.ty {
                    self.spend(u64::from(len) * 8, span)?;
                }
                *mask = shuffle_mask(&written, &operands[0].ty)
                    .ok_or_else(|| Fault::new(span, "the mask must be a constant vector of i32"))?;
            }
            _ => {}
        }
        Ok(None)
    }

    /// `flags type ("[" value "," block "]"),*`
    fn phi(&mut self) -> Parsed<Operation> {
        let (flags, ty) = (self.flags(), self.ty()?);
        let (mut operands, mut incoming) = (Vec::new(), Vec::new());
        while if operands.is_empty() { self.at(b'[') } else { self.eat_list_comma() } {
            self.expect(b'[')?;
            operands.push(self.value(ty.clone())?);
            self.expect(b',')?;
            incoming.push(self.block_name()?);
            self.expect(b']')?;
        }
        Ok(Operation { opcode: Opcode::Phi { incoming }, flags, operands, stated_type: Some(ty) })
    }

    /// `[marker] type ["," operand] ["," "align" n] ["," addrspace]`
    fn alloca(&mut self) -> Parsed<Operation> {
        let marker = self
            .keyword(|word| ["inalloca", "swifterror"].into_iter().find(|marker| *marker == word));
        let allocated = self.ty()?;
        let counted = !matches!(self.slice(self.ahead(1).span), "align" | "addrspace")
            && self.eat_list_comma();
        let count = if counted {
            self.operand()?
        } else {
            Operand::constant(Type::Int(32), Constant::Int(1u8.into()))
        };
        let align = if self.eat_option("align") {
            self.alignment()?
        } else {
            self.module.data_layout.preferred_align(&allocated)
        };
        let space = if self.slice(self.ahead(1).span) == "addrspace" && self.eat(b',') {
            self.address_space()?
        } else {
            None
        };
        Ok(Operation::new(Opcode::Alloca { allocated, align, marker }, vec![count])
            .of_type(Type::Ptr(space.unwrap_or(0))))
    }

    /// `["atomic"] ["volatile"] type "," pointer access`
    fn load(&mut self) -> Parsed<Operation> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let (ty, pointer) = (self.ty()?, self.next_operand()?);
        let access = self.plain_access(atomic, volatile, &ty)?;
        Ok(Operation::new(Opcode::Load(access), vec![pointer]).of_type(ty))
    }

    /// `["atomic"] ["volatile"] operand "," pointer access`
    fn store(&mut self) -> Parsed<Operation> {
        let (atomic, volatile) = (self.eat_word("atomic"), self.eat_word("volatile"));
        let operands = vec![self.operand()?, self.next_operand()?];
        Ok(Operation::new(
            Opcode::Store(self.plain_access(atomic, volatile, &operands[0].ty)?),
            operands,
        ))
    }

    /// `[scope ordering] ["," "align" n]`
    fn plain_access(&mut self, atomic: bool, volatile: bool, ty: &Type) -> Parsed<Access> {
        let (sync_scope, ordering) =
            if atomic { (self.sync_scope()?, Some(self.ordering()?)) } else { (None, None) };
        let align = match self.eat_option("align") {
            true => self.alignment()?,
            false if atomic => {
                return Err(self.expected("the `, align` that an atomic access needs"));
            }
            false => self.module.data_layout.abi_align(ty),
        };
        Ok(Access { align, volatile, ordering, sync_scope })
    }

    fn sync_scope(&mut self) -> Parsed<Option<Arc<str>>> {
        if self.eat_word("syncscope") {
            Ok(Some(self.parenthesised(Self::string)?.into()))
        } else {
            Ok(None)
        }
    }

    fn ordering(&mut self) -> Parsed<AtomicOrdering> {
        self.expect_keyword(AtomicOrdering::from_keyword, "an ordering such as `seq_cst`")
    }

    /// `["," "align" n]`, which defaults to the size.
    fn atomic_alignment(&mut self, ty: &Type) -> Parsed<u64> {
        let size = self.module.data_layout.store_size(ty).and_then(u64::checked_next_power_of_two);
        if self.eat_option("align") { self.alignment() } else { Ok(size.unwrap_or(1)) }
    }

    fn fence(&mut self) -> Parsed<Operation> {
        Ok(Operation::new(
            Opcode::Fence { sync_scope: self.sync_scope()?, ordering: self.ordering()? },
            Vec::new(),
        ))
    }

    fn cmpxchg(&mut self) -> Parsed<Operation> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        let operands = vec![self.operand()?, self.next_operand()?, self.next_operand()?];
        let (sync_scope, ordering, failure) =
            (self.sync_scope()?, Some(self.ordering()?), self.ordering()?);
        let access = Access {
            align: self.atomic_alignment(&operands[1].ty)?,
            volatile,
            ordering,
            sync_scope,
        };
        Ok(Operation::new(Opcode::CmpXchg { access, failure, weak }, operands))
    }

    fn atomicrmw(&mut self) -> Parsed<Operation> {
        let volatile = self.eat_word("volatile");
        let op = self.keyword(AtomicOp::from_keyword);
        let op = op.ok_or_else(|| self.expected_or_newer("an operation such as `add`"))?;
        let operands = vec![self.operand()?, self.next_operand()?];
        let (sync_scope, ordering) = (self.sync_scope()?, Some(self.ordering()?));
        let access = Access {
            align: self.atomic_alignment(&operands[1].ty)?,
            volatile,
            ordering,
            sync_scope,
        };
        Ok(Operation::new(Opcode::AtomicRmw { op, access }, operands))
    }

    fn va_arg(&mut self) -> Parsed<Operation> {
        let list = self.operand()?;
        self.expect(b',')?;
        Ok(Operation::new(Opcode::VaArg, vec![list]).of_type(self.ty()?))
    }
}

fn shuffle_mask(mask: &Operand, shuffled: &Type) -> Option<Vec<Option<u32>>> {
    let lane = |constant: &Constant| match constant {
        Constant::Undef | Constant::Poison => Some(None),
        Constant::Zero => Some(Some(0)),
        Constant::Int(index) => index.try_into().ok().map(Some),
        _ => None,
    };
    let len = match (&mask.ty, shuffled) {
        _ if mask.ty.int_width() != Some(32) => return None,
        (Type::Vector { len, .. }, Type::Vector { .. })
        | (Type::ScalableVector { len, .. }, Type::ScalableVector { .. }) => *len,
        _ => return None,
    };
    match mask.as_constant()? {
        Constant::Aggregate(lanes) => {
            lanes.iter().map(|index| lane(index.as_constant()?)).collect()
        }
        Constant::Splat(index) => Some(vec![lane(index.as_constant()?)?; len as usize]),
        whole => Some(vec![lane(whole)?; len as usize]),
    }
}
