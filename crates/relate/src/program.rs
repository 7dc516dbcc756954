//! A C function as this crate sees it: locals are registers, callees are inlined, and undefined behaviour is explicit.

use lockstep_ir::{BinaryOp, IntPredicate};

use crate::bitwise::Bitwise;

/// Pointers are addresses in one flat space. Below this lie the caller's objects.
pub const GLOBALS: u64 = 1 << 44;

/// No pointer that comes from outside reaches this high.
pub const LOCALS: u64 = 1 << 47;
pub const ADDRESS_LIMIT: u64 = 1 << 48;
/// The distance between two objects, which is also the limit on their size.
pub const OBJECT_STRIDE: u64 = 1 << 32;

/// An index into [`Procedure::registers`].
pub type Reg = usize;
/// All memory that the caller can see.
pub const HEAP: Reg = 0;
/// Stands for the calls of external functions so far.
pub const WORLD: Reg = 1;

/// The two programs, and what they share.
pub struct Programs {
    /// Each side's procedures: the function under comparison, then the recursive functions that it calls.
    pub sides: [Vec<Procedure>; 2],
    pub globals: Vec<Global>,
    pub externals: Vec<External>,
    /// The size in bytes that divides every access to the heap, or `None` if nothing concerns the heap.
    pub heap_cell: Option<u32>,
    /// A signed overflow in the second program is a fault.
    pub checks_overflow: bool,
}

impl Programs {
    pub fn main(&self, side: usize) -> &Procedure {
        &self.sides[side][0]
    }

    pub fn procedures(&self) -> impl Iterator<Item = &Procedure> {
        self.sides.iter().flatten()
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.procedures().flat_map(Procedure::actions)
    }

    pub fn is_recursive(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Call { .. }))
    }

    pub fn writes_heap(&self, side: usize) -> bool {
        self.sides[side].iter().flat_map(Procedure::actions).any(|action| match action {
            Action::Store { access, .. } => access.memory == HEAP,
            Action::External { external, .. } => {
                self.externals[*external].effect == Effect::Anything
            }
            _ => false,
        })
    }

    pub fn has_events(&self) -> bool {
        !self.externals.is_empty()
    }

    /// The global in whose stretch of the address space an address lies.
    pub fn global_at(&self, address: u64) -> Option<&Global> {
        let index = address.checked_sub(GLOBALS)? / OBJECT_STRIDE;
        self.globals.get(usize::try_from(index).ok()?)
    }
}

pub struct Global {
    pub name: String,
    pub address: u64,
    pub size: u64,
    /// The contents, if they never change.
    pub constant: Option<Vec<u8>>,
    /// Some use is not just an argument of an external function.
    pub read: bool,
}

/// A function that is only declared, at one list of argument types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct External {
    pub name: String,
    pub parameters: Vec<Kind>,
    pub result: Option<Kind>,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// An observable call that does not touch the heap.
    Signals,
    Anything,
}

#[derive(Default)]
pub struct Procedure {
    pub name: String,
    pub line: u32,
    pub parameters: Vec<Reg>,
    pub result: Option<Kind>,
    /// Some parameter is `restrict`.
    pub restricted: bool,
    pub registers: Vec<Register>,
    /// The entry comes first.
    pub blocks: Vec<Block>,
    /// The reachable blocks, each before its successors unless those are cut points.
    pub order: Vec<usize>,
    /// For each block, the registers whose values it or a later block needs.
    pub live: Vec<Vec<Reg>>,
    /// The entry, then the head of each loop.
    pub cuts: Vec<Cut>,
}

impl Procedure {
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.blocks.iter().flat_map(|block| &block.actions).map(|(action, _)| action)
    }

    pub fn kind(&self, operand: Operand) -> Kind {
        match operand {
            Operand::Reg(register) => self.registers[register].kind,
            Operand::Const(kind, _) => kind,
        }
    }

    /// The registers that make up the state at a cut point.
    pub fn state(&self, cut: usize) -> &[Reg] {
        &self.live[self.cuts[cut].block]
    }

    /// Whether the cut point `inner` is the head of the loop `outer`, or lies in it.
    pub fn encloses(&self, outer: usize, inner: usize) -> bool {
        self.cuts.get(outer).is_some_and(|cut| cut.members.contains(&inner))
    }
}

pub struct Cut {
    pub block: usize,
    pub line: u32,
    /// The cut points in this loop, itself included. The entry has none.
    pub members: Vec<usize>,
    /// The `__mark`s that stand directly in this loop.
    pub marks: Vec<u64>,
}

#[derive(Clone)]
pub struct Register {
    pub kind: Kind,
    /// The C variable that it holds.
    pub name: Option<String>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The sign says only how the bits are shown and reasoned about.
    Int {
        bits: u32,
        signed: bool,
    },
    Pointer,

    Heap,
    Local(Local),
    World,
}

/// A local array, struct, or variable whose address is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    pub size: u64,
    /// The size in bytes that divides every access.
    pub cell: u32,
    /// To read a part that was never written is undefined. It is not for a struct, which has padding and bit-fields.
    pub strict: bool,
}

impl Kind {
    pub const BOOL: Kind = Kind::Int { bits: 1, signed: false };
    pub const LONG: Kind = Kind::Int { bits: 64, signed: true };

    pub fn bits(self) -> u32 {
        match self {
            Self::Int { bits, .. } => bits,

            _ => 64,
        }
    }

    /// The number that these bits stand for.
    pub fn number(self, value: u64) -> i128 {
        match self {
            Self::Int { bits, signed: true } => sign_extend(value, bits).into(),
            _ => value.into(),
        }
    }

    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & (u64::MAX >> (64 - self.bits()))
    }
}

pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// The address of the local that a register holds.
pub fn local_address(register: Reg) -> u64 {
    LOCALS + register as u64 * OBJECT_STRIDE
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Const(Kind, u64),
}

#[derive(Default)]
pub struct Block {
    /// Each with its C line.
    pub actions: Vec<(Action, u32)>,
    pub end: End,
    pub end_line: u32,
}

pub enum Action {
    Assign {
        to: Reg,
        operation: Operation,
        operands: Vec<Operand>,
    },
    Load {
        to: Reg,
        access: Access,
    },
    Store {
        value: Operand,
        access: Access,
    },
    /// Behaviour is undefined if the operand is zero.
    Require(Operand, Fault),
    /// Starts the life of a local, filled with zeros or with nothing.
    Reset {
        local: Reg,
        zeroed: bool,
    },
    Call {
        to: Option<Reg>,
        procedure: usize,
        arguments: Vec<Operand>,
    },
    External {
        to: Option<Reg>,
        external: usize,
        arguments: Vec<Operand>,
    },
    Mark(u64),
}

#[derive(Clone, Copy)]
pub struct Access {
    pub address: Operand,
    pub align: u32,
    /// [`HEAP`] or a local.
    pub memory: Reg,
    /// It is part of a `memcpy`, which may move bytes that were never written.
    pub copies: bool,
}

#[derive(Clone, Copy)]
pub enum Operation {
    /// Truncates or extends with zeros, if the widths differ.
    Copy,
    SignExtend,
    /// Wraps around. Divisors and shift amounts have been checked.
    Binary(BinaryOp),
    /// Signed `+`, `-` or `*`, which is assumed not to overflow.
    Exact(BinaryOp),
    Compare(IntPredicate),
    Select,
    /// A pointer plus a signed index times this many bytes, which is assumed to stay in bounds.
    Offset(u64),
    /// The signed distance in bytes between two pointers.
    Distance,
    Bitwise(Bitwise),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    DivisionByZero,
    DivisionOverflow,
    WideShift,
    NullDereference,
    Overflow,
    Uninitialised,
    MissingResult,
    Overlap,
    ZeroCount,
    Unreachable,
}

impl Fault {
    pub fn description(self) -> &'static str {
        match self {
            Self::DivisionByZero => "division by zero",
            Self::DivisionOverflow => "the least integer is divided by -1",
            Self::WideShift => "the shift amount is negative or too large",
            Self::NullDereference => "a null pointer is dereferenced",
            Self::Overflow => "a signed integer overflows",
            Self::Uninitialised => "an uninitialised value is used",
            Self::MissingResult => "the function ends without returning a value",
            Self::Overlap => "memcpy is given overlapping memory",
            Self::ZeroCount => "leading or trailing zeros of zero are counted",
            Self::Unreachable => "a point declared unreachable is reached",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub enum End {
    Jump(usize),
    Branch(Operand, usize, usize),
    Return(Option<Operand>),
    /// The whole run ends, as after `exit`.
    #[default]
    Halt,
}

impl End {
    pub fn successors(self) -> Vec<usize> {
        match self {
            Self::Jump(target) => vec![target],
            Self::Branch(_, if_true, if_false) => vec![if_true, if_false],
            Self::Return(_) | Self::Halt => Vec::new(),
        }
    }
}

impl Action {
    pub fn operands(&self) -> Vec<Operand> {
        match self {
            Self::Assign { operands, .. } => operands.clone(),
            Self::Load { access, .. } => vec![access.address, Operand::Reg(access.memory)],
            Self::Store { value, access } => {
                vec![*value, access.address, Operand::Reg(access.memory)]
            }
            Self::Require(operand, _) => vec![*operand],
            Self::Call { arguments, .. } | Self::External { arguments, .. } => arguments.clone(),
            Self::Reset { .. } | Self::Mark(_) => Vec::new(),
        }
    }

    /// The register that it overwrites as a whole.
    pub fn target(&self) -> Option<Reg> {
        match *self {
            Self::Assign { to, .. } | Self::Load { to, .. } | Self::Reset { local: to, .. } => {
                Some(to)
            }
            Self::Call { to, .. } | Self::External { to, .. } => to,
            _ => None,
        }
    }
}
