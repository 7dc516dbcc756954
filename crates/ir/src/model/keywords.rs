//! Enums whose variants are each one word of the IR.

macro_rules! keywords {
    ($($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl $name {
            /// How the IR spells it.
            pub fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            /// The variant with this spelling.
            pub fn from_keyword(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    )*};
}

keywords! {
    /// A floating-point format.
    FloatKind {
        Half = "half", BFloat = "bfloat", Float = "float", Double = "double",
        X86Fp80 = "x86_fp80", Fp128 = "fp128", PpcFp128 = "ppc_fp128",
    }
    /// An operation on two integers.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
    }
    /// An operation on two floats.
    FloatOp { FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem", }
    /// A conversion.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", PtrToAddr = "ptrtoaddr", IntToPtr = "inttoptr",
        BitCast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
    /// The condition of an `icmp`.
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
    /// The condition of an `fcmp`. Cast to an integer, its bits from the lowest accept equal, greater, less and unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
    /// The ordering of an atomic access.
    AtomicOrdering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
    /// The operation of an `atomicrmw`.
    AtomicOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        FMaximum = "fmaximum", FMinimum = "fminimum", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat",
    }
    /// The marker before `call`.
    TailKind { Tail = "tail", MustTail = "musttail", NoTail = "notail", }
    /// How a function or global is linked.
    Linkage {
        External = "external", Private = "private", Internal = "internal", AvailableExternally = "available_externally",
        LinkOnce = "linkonce", LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr",
        Common = "common", Appending = "appending", ExternWeak = "extern_weak",
    }
    /// Where the address of a function or global is not significant.
    UnnamedAddr { Global = "unnamed_addr", Local = "local_unnamed_addr", }
    /// What happens to a denormal float.
    Denormal { Ieee = "ieee", PreserveSign = "preserve-sign", PositiveZero = "positive-zero", Dynamic = "dynamic", }
    /// What a debug record says about its variable.
    DebugRecordKind {
        Value = "value", Declare = "declare", DeclareValue = "declare_value", Assign = "assign", Label = "label",
    }
}

impl FloatKind {
    /// The width of the bit pattern.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }

    /// The widths of the exponent and of the stored fraction, for the formats that follow IEEE 754's layout.
    pub fn ieee_layout(self) -> Option<(u32, u32)> {
        match self {
            Self::Half => Some((5, 10)),
            Self::BFloat => Some((8, 7)),
            Self::Float => Some((8, 23)),
            Self::Double => Some((11, 52)),
            Self::Fp128 => Some((15, 112)),
            Self::X86Fp80 | Self::PpcFp128 => None,
        }
    }
}

impl Linkage {
    /// Whether other modules cannot name it.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the linker may choose another module's copy, which may be optimised otherwise.
    pub fn has_copies(self) -> bool {
        matches!(self, Self::LinkOnceOdr | Self::WeakOdr | Self::AvailableExternally)
    }

    /// Whether the linker may replace the definition with one that means something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}
