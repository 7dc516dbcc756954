//! Instructions: an opcode with the data that is not a value, and a flat list of operands.

use std::sync::Arc;

use num_bigint::BigUint;

use crate::{
    AtomicOp, AtomicOrdering, Attachment, BinaryOp, BlockId, CallAttributes, CastOp, Constant,
    FloatOp, FloatPredicate, FunctionId, FunctionType, InstructionMetadata, IntPredicate,
    Intrinsic, Operand, Span, TailKind, Type,
};

/// One verified instruction: the count and types of its operands are what its opcode documents.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The type of the result, or `void`.
    pub ty: Type,
    pub flags: Flags,
    /// In the order that `Opcode` documents. Blocks are not operands.
    pub operands: Vec<Operand>,
    /// What the attachments mean for behaviour.
    pub metadata: Arc<InstructionMetadata>,
    /// Every attachment as written.
    pub attachments: Vec<Attachment>,
    /// The result as it is printed, such as `%x`, `%3` or `%"a b"`. Empty for `void`.
    pub name: Arc<str>,
    pub block: BlockId,
    pub span: Span,
    /// The first line of its text, from 1.
    pub line: u32,
}

/// What an instruction does. Each variant lists its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Left, right.
    Binary(BinaryOp),
    /// Left, right.
    FloatBinary(FloatOp),
    /// The value.
    FNeg,
    /// The value.
    Cast(CastOp),
    /// Left, right: integers, pointers or vectors of them.
    ICmp(IntPredicate),
    /// Left, right.
    FCmp(FloatPredicate),
    /// Condition, true value, false value.
    Select,
    /// The value.
    Freeze,
    /// One value for each incoming block, in the same order.
    Phi { incoming: Vec<BlockId> },
    /// Vector, index.
    ExtractElement,
    /// Vector, element, index.
    InsertElement,
    /// Two vectors. `None` in the mask is a poison lane.
    ShuffleVector { mask: Vec<Option<u32>> },
    /// The aggregate.
    ExtractValue { path: Vec<u32> },
    /// Aggregate, member.
    InsertValue { path: Vec<u32> },
    /// The count, which is `i32 1` if not written. `marker` is `inalloca` or `swifterror`.
    Alloca { allocated: Type, align: u64, marker: Option<&'static str> },
    /// The pointer.
    Load(Access),
    /// Value, pointer.
    Store(Access),
    /// Pointer, then the indices. An index into a struct has `Operand::as_u64`.
    GetElementPtr { source: Type },
    /// None.
    Fence { ordering: AtomicOrdering, sync_scope: Option<Arc<str>> },
    /// Pointer, expected value, new value.
    CmpXchg { access: Access, failure: AtomicOrdering, weak: bool },
    /// Pointer, value.
    AtomicRmw { op: AtomicOp, access: Access },
    /// The arguments, the callee, then the operands of each bundle.
    Call(Box<Call>),
    /// The list.
    VaArg,
    /// One constant for each clause: an array for `filter`, otherwise `catch`.
    LandingPad { cleanup: bool },
    /// The parent `catchswitch`, then the arguments.
    CatchPad,
    /// The parent pad, then the arguments.
    CleanupPad,
    /// The value, or none for `ret void`.
    Ret,
    /// An unconditional `br`: none.
    Jump(BlockId),
    /// A conditional `br`: the condition.
    Branch { if_true: BlockId, if_false: BlockId },
    /// The condition. The case values are distinct.
    Switch { default: BlockId, cases: Vec<(BigUint, BlockId)> },
    /// The address.
    IndirectBr { targets: Vec<BlockId> },
    /// As for `Call`.
    Invoke { call: Box<Call>, normal: BlockId, unwind: BlockId },
    /// As for `Call`.
    CallBr { call: Box<Call>, fallthrough: BlockId, targets: Vec<BlockId> },
    /// The exception.
    Resume,
    /// The parent pad.
    CatchSwitch { handlers: Vec<BlockId>, unwind: Option<BlockId> },
    /// The pad.
    CatchRet(BlockId),
    /// The pad.
    CleanupRet { unwind: Option<BlockId> },
    /// None.
    Unreachable,
}

/// How memory is accessed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// In bytes: as written, or else the data layout's.
    pub align: u64,
    pub volatile: bool,
    /// Present if the access is atomic.
    pub ordering: Option<AtomicOrdering>,
    pub sync_scope: Option<Arc<str>>,
}

/// What `call`, `invoke` and `callbr` share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The signature at the call site. That of a callee which is no intrinsic may differ.
    pub ty: Arc<FunctionType>,
    pub argument_count: usize,
    /// Present if the callee's name starts with `llvm.`.
    pub intrinsic: Option<Intrinsic>,
    /// Those of the call site alone; see `Module::call_attributes`.
    pub attributes: CallAttributes,
    pub bundles: Vec<Bundle>,
    pub tail: Option<TailKind>,
    /// `None` for the C convention.
    pub convention: Option<Arc<str>>,
}

/// An operand bundle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub tag: String,
    /// Positions among the instruction's operands.
    pub operands: std::ops::Range<usize>,
}

/// The flags of an instruction or constant expression.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
    pub inbounds: bool,
    /// Also set by `inbounds`, which implies it.
    pub nusw: bool,
    pub fast_math: FastMath,
}

/// Fast-math flags. `fast` sets them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FastMath {
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    pub arcp: bool,
    pub contract: bool,
    pub afn: bool,
    pub reassoc: bool,
}

impl FastMath {
    /// `fast`.
    pub const ALL: Self = Self {
        nnan: true,
        ninf: true,
        nsz: true,
        arcp: true,
        contract: true,
        afn: true,
        reassoc: true,
    };

    /// What both allow.
    pub fn intersect(self, with: Self) -> Self {
        Self {
            nnan: self.nnan && with.nnan,
            ninf: self.ninf && with.ninf,
            nsz: self.nsz && with.nsz,
            arcp: self.arcp && with.arcp,
            contract: self.contract && with.contract,
            afn: self.afn && with.afn,
            reassoc: self.reassoc && with.reassoc,
        }
    }
}

impl Instruction {
    /// The operands, in the order that `Opcode` documents.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The arguments of a call; empty for other instructions.
    pub fn arguments(&self) -> &[Operand] {
        &self.operands[..self.opcode.call().map_or(0, |call| call.argument_count)]
    }

    /// Whether it accesses memory atomically, with no order among threads.
    pub fn is_unordered_atomic(&self) -> bool {
        use Intrinsic::{MemcpyAtomic, MemmoveAtomic, MemsetAtomic};
        match &self.opcode {
            Opcode::Load(access) | Opcode::Store(access) => {
                access.ordering == Some(AtomicOrdering::Unordered)
            }
            Opcode::Call(call) => {
                matches!(call.intrinsic, Some(MemcpyAtomic | MemmoveAtomic | MemsetAtomic))
            }
            _ => false,
        }
    }

    /// The callee of a call.
    pub fn callee(&self) -> Option<&Operand> {
        self.operands.get(self.opcode.call()?.argument_count)
    }

    /// The function that a direct call names.
    pub fn called_function(&self) -> Option<FunctionId> {
        if let Constant::Function(id) = self.callee()?.as_constant()? { Some(*id) } else { None }
    }
}

impl Opcode {
    /// The call of a `call`, `invoke` or `callbr`.
    pub fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) | Self::Invoke { call, .. } | Self::CallBr { call, .. } => Some(call),
            _ => None,
        }
    }

    /// Whether it ends a block.
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Self::Ret
                | Self::Jump(_)
                | Self::Branch { .. }
                | Self::Switch { .. }
                | Self::IndirectBr { .. }
                | Self::Invoke { .. }
                | Self::CallBr { .. }
                | Self::Resume
                | Self::CatchSwitch { .. }
                | Self::CatchRet(_)
                | Self::CleanupRet { .. }
                | Self::Unreachable
        )
    }

    /// The target of each outgoing edge, in the order of the text, with repeats.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Jump(target) | Self::CatchRet(target) => vec![*target],
            Self::Branch { if_true, if_false } => vec![*if_true, *if_false],
            Self::Switch { default, cases } => {
                [*default].into_iter().chain(cases.iter().map(|case| case.1)).collect()
            }
            Self::IndirectBr { targets } => targets.clone(),
            Self::Invoke { normal, unwind, .. } => vec![*normal, *unwind],
            Self::CallBr { fallthrough, targets, .. } => {
                [fallthrough].into_iter().chain(targets).copied().collect()
            }
            Self::CatchSwitch { handlers, unwind } => {
                handlers.iter().chain(unwind).copied().collect()
            }
            Self::CleanupRet { unwind } => unwind.iter().copied().collect(),
            _ => Vec::new(),
        }
    }

    /// The word that names it in the IR.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Binary(op) => op.keyword(),
            Self::FloatBinary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
            Self::FNeg => "fneg",
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Phi { .. } => "phi",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector { .. } => "shufflevector",
            Self::ExtractValue { .. } => "extractvalue",
            Self::InsertValue { .. } => "insertvalue",
            Self::Alloca { .. } => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::GetElementPtr { .. } => "getelementptr",
            Self::Fence { .. } => "fence",
            Self::CmpXchg { .. } => "cmpxchg",
            Self::AtomicRmw { .. } => "atomicrmw",
            Self::Call(_) => "call",
            Self::VaArg => "va_arg",
            Self::LandingPad { .. } => "landingpad",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
            Self::Ret => "ret",
            Self::Jump(_) | Self::Branch { .. } => "br",
            Self::Switch { .. } => "switch",
            Self::IndirectBr { .. } => "indirectbr",
            Self::Invoke { .. } => "invoke",
            Self::CallBr { .. } => "callbr",
            Self::Resume => "resume",
            Self::CatchSwitch { .. } => "catchswitch",
            Self::CatchRet(_) => "catchret",
            Self::CleanupRet { .. } => "cleanupret",
            Self::Unreachable => "unreachable",
        }
    }
}
