//! Attributes as typed fields. One without a field is in `harmless` if it is known to have no meaning for
//! behaviour, and otherwise in `other`, which a checker must not ignore.

use std::sync::Arc;

use num_bigint::BigUint;

use crate::{Denormal, Type};

/// The attributes of a function or a call site.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallAttributes {
    pub function: Arc<FunctionAttributes>,
    pub result: Arc<ValueAttributes>,
    /// One for each parameter of a function, or each argument of a call.
    pub parameters: Vec<Arc<ValueAttributes>>,
}

/// The attributes of a parameter, an argument or a result. They fit the value's type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValueAttributes {
    pub noundef: bool,
    pub nonnull: bool,
    pub align: Option<u64>,
    /// In bytes; 0 if absent.
    pub dereferenceable: u64,
    /// In bytes; 0 if absent.
    pub dereferenceable_or_null: u64,
    /// The value lies in every one of these. There are two when a call site and its callee both give one.
    pub ranges: Vec<IntRange>,
    /// The excluded classes, as the mask of `llvm.is.fpclass`; 0 if absent.
    pub nofpclass: u16,
    pub noalias: bool,
    pub captures: Captures,
    /// What `readonly`, `writeonly` and `readnone` leave allowed.
    pub access: ModRef,
    pub byval: Option<Type>,
    pub sret: Option<Type>,
    pub returned: bool,
    /// Half-open ranges of byte offsets.
    pub initializes: Vec<(i64, i64)>,
    pub writable: bool,
    pub dead_on_unwind: bool,
    pub dead_on_return: bool,
    /// The N of `dead_on_return(N)`; 0 if absent.
    pub dead_bytes: u64,
    pub nofree: bool,
    pub allocalign: bool,
    pub allocptr: bool,
    pub zeroext: bool,
    pub signext: bool,
    /// As written.
    pub harmless: Vec<String>,
    /// As written, with any arguments.
    pub other: Vec<String>,
}

/// The attributes of a function or a call as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionAttributes {
    pub memory: MemoryEffects,
    pub willreturn: bool,
    pub mustprogress: bool,
    pub nounwind: bool,
    pub noreturn: bool,
    pub nofree: bool,
    pub nosync: bool,
    pub norecurse: bool,
    pub nocallback: bool,
    pub speculatable: bool,
    pub convergent: bool,
    pub returns_twice: bool,
    pub builtin: bool,
    pub nobuiltin: bool,
    /// `"no-builtins"`: no call in this function is of a library function.
    pub no_builtins: bool,
    /// The names in `"no-builtin-NAME"`.
    pub no_builtin_names: Vec<String>,
    pub null_pointer_is_valid: bool,
    pub strictfp: bool,
    pub allockind: AllocKind,
    /// The positions of the parameters whose product is the size.
    pub allocsize: Option<(u32, Option<u32>)>,
    pub alloc_family: Option<String>,
    /// `"denormal-fp-math"`.
    pub denormal: Option<DenormalMode>,
    /// `"denormal-fp-math-f32"`, which overrides `denormal` for `float`.
    pub denormal_f32: Option<DenormalMode>,
    /// As written.
    pub harmless: Vec<String>,
    /// As written, with any arguments.
    pub other: Vec<String>,
}

/// The integers from `start` up to but not including `end`, wrapping round. Empty if they are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    pub start: BigUint,
    pub end: BigUint,
}

impl IntRange {
    /// Whether these bits lie in the range.
    pub fn contains(&self, bits: &BigUint) -> bool {
        let (from_start, before_end) = (*bits >= self.start, *bits < self.end);
        if self.start <= self.end { from_start && before_end } else { from_start || before_end }
    }
}

/// Which accesses are allowed. The default allows both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModRef {
    pub read: bool,
    pub write: bool,
}

impl ModRef {
    pub const NONE: ModRef = ModRef { read: false, write: false };
    pub const READ: ModRef = ModRef { read: true, write: false };
    pub const WRITE: ModRef = ModRef { read: false, write: true };
    pub const READ_WRITE: ModRef = ModRef { read: true, write: true };

    /// How `memory(...)` spells it.
    pub fn keyword(self) -> &'static str {
        match (self.read, self.write) {
            (false, false) => "none",
            (true, false) => "read",
            (false, true) => "write",
            (true, true) => "readwrite",
        }
    }

    /// What both allow.
    pub fn intersect(self, other: ModRef) -> ModRef {
        ModRef { read: self.read && other.read, write: self.write && other.write }
    }
}

impl Default for ModRef {
    fn default() -> Self {
        Self::READ_WRITE
    }
}

/// `memory(...)`. The default allows everything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    pub argument: ModRef,
    /// Includes the target's own locations, such as `target_mem0`.
    pub inaccessible: ModRef,
    pub errno: ModRef,
    pub other: ModRef,
}

impl MemoryEffects {
    /// The same access to every location.
    pub const fn all(access: ModRef) -> MemoryEffects {
        MemoryEffects { argument: access, inaccessible: access, errno: access, other: access }
    }

    /// What both allow.
    pub fn intersect(self, with: MemoryEffects) -> MemoryEffects {
        MemoryEffects {
            argument: self.argument.intersect(with.argument),
            inaccessible: self.inaccessible.intersect(with.inaccessible),
            errno: self.errno.intersect(with.errno),
            other: self.other.intersect(with.other),
        }
    }

    /// What is allowed at some location.
    pub fn any(self) -> ModRef {
        let all = [self.argument, self.inaccessible, self.errno, self.other];
        ModRef {
            read: all.iter().any(|access| access.read),
            write: all.iter().any(|access| access.write),
        }
    }
}

/// `captures(...)`. The default allows everything; `nocapture` is `Captures::NONE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    /// Through the return value.
    pub result: CaptureSet,
    /// In any other way.
    pub other: CaptureSet,
}

impl Captures {
    pub const NONE: Captures = Captures { result: CaptureSet::NONE, other: CaptureSet::NONE };
    pub const ALL: Captures = Captures { result: CaptureSet::ALL, other: CaptureSet::ALL };
}

impl Default for Captures {
    fn default() -> Self {
        Self::ALL
    }
}

/// The parts of a pointer that may be captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CaptureSet {
    pub address: bool,
    /// Also set by `address`.
    pub address_is_null: bool,
    pub provenance: bool,
    /// Also set by `provenance`.
    pub read_provenance: bool,
}

impl CaptureSet {
    pub const NONE: Self =
        Self { address: false, address_is_null: false, provenance: false, read_provenance: false };
    pub const ALL: Self =
        Self { address: true, address_is_null: true, provenance: true, read_provenance: true };

    /// What both allow.
    pub fn intersect(self, with: Self) -> Self {
        Self {
            address: self.address && with.address,
            address_is_null: self.address_is_null && with.address_is_null,
            provenance: self.provenance && with.provenance,
            read_provenance: self.read_provenance && with.read_provenance,
        }
    }
}

/// `allockind("...")`; all false if absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AllocKind {
    pub alloc: bool,
    pub realloc: bool,
    pub free: bool,
    pub uninitialized: bool,
    pub zeroed: bool,
    pub aligned: bool,
}

/// How denormal results and operands are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DenormalMode {
    pub output: Denormal,
    pub input: Denormal,
}

impl FunctionAttributes {
    /// The mode in force for floats of this format.
    pub fn denormal_mode(&self, kind: crate::FloatKind) -> DenormalMode {
        let specific = self.denormal_f32.filter(|_| kind == crate::FloatKind::Float);
        specific
            .or(self.denormal)
            .unwrap_or(DenormalMode { output: Denormal::Ieee, input: Denormal::Ieee })
    }
}
