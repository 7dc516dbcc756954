//! Intrinsics, recognised by name.

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident = $name:literal $signature:literal,)*) => {
        /// A function whose name starts with `llvm.`.
        ///
        /// A verified call of any but `Other` has LLVM 22's operands, since older forms are upgraded, and its immediate
        /// operands have `Operand::as_u64`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* #[doc = concat!("`llvm.", $name, "`: `", $signature, "`")] $variant,)*
            /// Any other, with an unchecked signature.
            Other,
        }

        impl Intrinsic {
            fn from_base_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }

            /// The result, a colon, and the parameters, in the notation above the table.
            pub fn signature(self) -> Option<&'static str> {
                match self { $(Self::$variant => Some($signature),)* Self::Other => None }
            }
        }
    };
}

// `I`, `F`, `P`: an integer, float or pointer, or a vector of them. `T`: any type. `V`, `VI`, `VF`: a vector of anything,
// of integers, of floats. These are the overloaded type, the same at each mention. Relative to it, `elem` is its element,
// and `bool`, `ints` and `ptrs` have its shape. `int` and `ptr` are any scalar, `any` is anything, and `#` marks an immediate.
intrinsics! {
    SAddWithOverflow = "sadd.with.overflow" "{I,bool}: I I",
    UAddWithOverflow = "uadd.with.overflow" "{I,bool}: I I",
    SSubWithOverflow = "ssub.with.overflow" "{I,bool}: I I",
    USubWithOverflow = "usub.with.overflow" "{I,bool}: I I",
    SMulWithOverflow = "smul.with.overflow" "{I,bool}: I I",
    UMulWithOverflow = "umul.with.overflow" "{I,bool}: I I",
    SAddSat = "sadd.sat" "I: I I",
    UAddSat = "uadd.sat" "I: I I",
    SSubSat = "ssub.sat" "I: I I",
    USubSat = "usub.sat" "I: I I",
    SShlSat = "sshl.sat" "I: I I",
    UShlSat = "ushl.sat" "I: I I",
    SMulFix = "smul.fix" "I: I I #i32",
    UMulFix = "umul.fix" "I: I I #i32",
    SMulFixSat = "smul.fix.sat" "I: I I #i32",
    UMulFixSat = "umul.fix.sat" "I: I I #i32",
    SMin = "smin" "I: I I",
    SMax = "smax" "I: I I",
    UMin = "umin" "I: I I",
    UMax = "umax" "I: I I",
    Abs = "abs" "I: I #i1",
    Ctpop = "ctpop" "I: I",
    Ctlz = "ctlz" "I: I #i1",
    Cttz = "cttz" "I: I #i1",
    Bswap = "bswap" "I: I",
    BitReverse = "bitreverse" "I: I",
    Fshl = "fshl" "I: I I I",
    Fshr = "fshr" "I: I I I",
    Clmul = "clmul" "I: I I",
    SCmp = "scmp" "ints: I I",
    UCmp = "ucmp" "ints: I I",

    FAbs = "fabs" "F: F",
    CopySign = "copysign" "F: F F",
    Sqrt = "sqrt" "F: F",
    Fma = "fma" "F: F F F",
    FMulAdd = "fmuladd" "F: F F F",
    MinNum = "minnum" "F: F F",
    MaxNum = "maxnum" "F: F F",
    Minimum = "minimum" "F: F F",
    Maximum = "maximum" "F: F F",
    MinimumNum = "minimumnum" "F: F F",
    MaximumNum = "maximumnum" "F: F F",
    Floor = "floor" "F: F",
    Ceil = "ceil" "F: F",
    Trunc = "trunc" "F: F",
    Rint = "rint" "F: F",
    NearbyInt = "nearbyint" "F: F",
    Round = "round" "F: F",
    RoundEven = "roundeven" "F: F",
    LRound = "lround" "ints: F",
    LLRound = "llround" "ints: F",
    LRint = "lrint" "ints: F",
    LLRint = "llrint" "ints: F",
    Canonicalize = "canonicalize" "F: F",
    ArithmeticFence = "arithmetic.fence" "F: F",
    IsFpClass = "is.fpclass" "bool: F #i32",
    FpToSiSat = "fptosi.sat" "ints: F",
    FpToUiSat = "fptoui.sat" "ints: F",
    Ldexp = "ldexp" "F: F ints",
    Frexp = "frexp" "{F,ints}: F",
    Powi = "powi" "F: F int",
    Pow = "pow" "F: F F",
    Exp = "exp" "F: F",
    Exp2 = "exp2" "F: F",
    Exp10 = "exp10" "F: F",
    Log = "log" "F: F",
    Log2 = "log2" "F: F",
    Log10 = "log10" "F: F",
    Sin = "sin" "F: F",
    Cos = "cos" "F: F",
    Tan = "tan" "F: F",
    Asin = "asin" "F: F",
    Acos = "acos" "F: F",
    Atan = "atan" "F: F",
    Atan2 = "atan2" "F: F F",
    Sinh = "sinh" "F: F",
    Cosh = "cosh" "F: F",
    Tanh = "tanh" "F: F",
    /// The operands, the rounding mode and the exception behaviour, here and in the next three.
    ConstrainedFAdd = "experimental.constrained.fadd" "F: F F metadata metadata",
    ConstrainedFSub = "experimental.constrained.fsub" "F: F F metadata metadata",
    ConstrainedFMul = "experimental.constrained.fmul" "F: F F metadata metadata",
    ConstrainedFDiv = "experimental.constrained.fdiv" "F: F F metadata metadata",

    ReduceAdd = "vector.reduce.add" "elem: VI",
    ReduceMul = "vector.reduce.mul" "elem: VI",
    ReduceAnd = "vector.reduce.and" "elem: VI",
    ReduceOr = "vector.reduce.or" "elem: VI",
    ReduceXor = "vector.reduce.xor" "elem: VI",
    ReduceSMin = "vector.reduce.smin" "elem: VI",
    ReduceSMax = "vector.reduce.smax" "elem: VI",
    ReduceUMin = "vector.reduce.umin" "elem: VI",
    ReduceUMax = "vector.reduce.umax" "elem: VI",
    ReduceFAdd = "vector.reduce.fadd" "elem: elem VF",
    ReduceFMul = "vector.reduce.fmul" "elem: elem VF",
    ReduceFMin = "vector.reduce.fmin" "elem: VF",
    ReduceFMax = "vector.reduce.fmax" "elem: VF",
    ReduceFMinimum = "vector.reduce.fminimum" "elem: VF",
    ReduceFMaximum = "vector.reduce.fmaximum" "elem: VF",
    VectorReverse = "vector.reverse" "V: V",
    /// Pointer, mask, pass-through. The alignment is the pointer's `align` attribute, here and in the next three.
    MaskedLoad = "masked.load" "V: ptr bool V",
    MaskedStore = "masked.store" "void: V ptr bool",
    MaskedGather = "masked.gather" "V: ptrs bool V",
    MaskedScatter = "masked.scatter" "void: V ptrs bool",
    MaskedExpandLoad = "masked.expandload" "V: ptr bool V",
    MaskedCompressStore = "masked.compressstore" "void: V ptr bool",

    /// Destination, source, length, volatile.
    Memcpy = "memcpy" "void: ptr ptr int #i1",
    MemcpyInline = "memcpy.inline" "void: ptr ptr int #i1",
    Memmove = "memmove" "void: ptr ptr int #i1",
    /// Destination, byte, length, volatile.
    Memset = "memset" "void: ptr i8 int #i1",
    MemsetInline = "memset.inline" "void: ptr i8 int #i1",
    /// The last operand is the size of an element, here and in the next two.
    MemcpyAtomic = "memcpy.element.unordered.atomic" "void: ptr ptr int #i32",
    MemmoveAtomic = "memmove.element.unordered.atomic" "void: ptr ptr int #i32",
    MemsetAtomic = "memset.element.unordered.atomic" "void: ptr i8 int #i32",
    /// The size operand of older versions is dropped, here and in `LifetimeEnd`.
    LifetimeStart = "lifetime.start" "void: ptr",
    LifetimeEnd = "lifetime.end" "void: ptr",
    InvariantStart = "invariant.start" "ptr: #i64 ptr",
    InvariantEnd = "invariant.end" "void: ptr #i64 ptr",
    LaunderInvariantGroup = "launder.invariant.group" "P: P",
    StripInvariantGroup = "strip.invariant.group" "P: P",
    NoAliasScopeDecl = "experimental.noalias.scope.decl" "void: metadata",
    PtrMask = "ptrmask" "P: P ints",
    /// Pointer, minimum, null is unknown, dynamic.
    ObjectSize = "objectsize" "int: ptr #i1 #i1 #i1",
    ThreadLocalAddress = "threadlocal.address" "P: P",
    StackSave = "stacksave" "ptr:",
    StackRestore = "stackrestore" "void: ptr",
    Prefetch = "prefetch" "void: ptr #i32 #i32 #i32",
    VaStart = "va_start" "void: ptr",
    VaEnd = "va_end" "void: ptr",
    VaCopy = "va_copy" "void: ptr ptr",

    Assume = "assume" "void: i1",
    Expect = "expect" "I: I I",
    ExpectWithProbability = "expect.with.probability" "I: I I double",
    IsConstant = "is.constant" "i1: any",
    SsaCopy = "ssa.copy" "T: T",
    Trap = "trap" "void:",
    DebugTrap = "debugtrap" "void:",
    UbsanTrap = "ubsantrap" "void: #i8",
    SideEffect = "sideeffect" "void:",
    DoNothing = "donothing" "void:",
}

impl Intrinsic {
    /// Whether its value is whatever the C library computes.
    pub fn is_transcendental(self) -> bool {
        use Intrinsic::*;
        matches!(self, Powi | Pow | Exp | Exp2 | Exp10 | Log | Log2 | Log10)
            || matches!(self, Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh)
    }

    /// The value of one that [`Self::is_transcendental`], to about a unit in the last place.
    pub fn evaluate(self, x: f64, y: f64) -> f64 {
        use Intrinsic::*;
        match self {
            Exp => libm::exp(x),
            Exp2 => libm::exp2(x),
            Exp10 => libm::exp10(x),
            Log => libm::log(x),
            Log2 => libm::log2(x),
            Log10 => libm::log10(x),
            Sin => libm::sin(x),
            Cos => libm::cos(x),
            Tan => libm::tan(x),
            Asin => libm::asin(x),
            Acos => libm::acos(x),
            Atan => libm::atan(x),
            Atan2 => libm::atan2(x, y),
            Sinh => libm::sinh(x),
            Cosh => libm::cosh(x),
            Tanh => libm::tanh(x),
            _ => libm::pow(x, y),
        }
    }

    /// The intrinsic with this name, mangled or not. `None` unless the name starts with `llvm.`.
    pub fn from_name(name: &str) -> Option<Intrinsic> {
        let name = name.strip_prefix("llvm.")?;
        if name == "assert" {
            // Alive2's own name for an assumption that passes do not remove.
            return Some(Self::Assume);
        }
        let renamed = name
            .strip_prefix("experimental.vector.")
            .map(|rest| format!("vector.{}", rest.replace(".v2.", ".")));
        let mut base = renamed.as_deref().unwrap_or(name);
        loop {
            if let Some(intrinsic) = Self::from_base_name(base) {
                return Some(intrinsic);
            }
            // Only type suffixes may go: `memset.pattern` is not `memset`.
            match base.rsplit_once('.') {
                Some((shorter, suffix)) if is_type_suffix(suffix) => base = shorter,
                _ => return Some(Self::Other),
            }
        }
    }
}

pub(crate) fn without_type_suffixes(mut name: &str) -> &str {
    while let Some((shorter, _)) = name.rsplit_once('.').filter(|(_, last)| is_type_suffix(last)) {
        name = shorter;
    }
    name
}

fn is_type_suffix(suffix: &str) -> bool {
    let sized = |prefix: &str| {
        suffix
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["i", "f", "bf", "ppcf", "p", "v", "nxv", "a"].into_iter().any(sized)
        || suffix.starts_with("sl_")
}
