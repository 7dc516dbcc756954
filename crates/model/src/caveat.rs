//! The table of caveats: each point on which the model is less than exact, and what that does to a verdict.

use crate::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A difference in this circumstance may be the model's fault. Another is sought, and without one the verdict is
    /// `unknown`.
    Doubt,
    /// The encoding allows more than a replay does. A difference that does not replay is `unknown`.
    Approximation,
    /// A proof takes it for granted, and the report lists it.
    Assumption,
    /// LLVM's documents and its passes disagree. A proof holds on the strict reading, and a counterexample must hold on
    /// the lenient one too.
    Unsettled,
    /// Like `Unsettled`, but a proof may take the lenient reading, and the report then lists that.
    Practice,
    /// The model cannot tell whether this is harmless, so the target may do it only where the source does.
    Risk,
    /// The model cannot tell what this changes, so the two sides must do it in the same places.
    Mirrored,
}

macro_rules! caveats {
    ($($effect:ident { $($id:ident $wording:literal;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Caveat { $($($id,)*)* }

        impl Caveat {
            pub const ALL: &[Caveat] = &[$($(Caveat::$id,)*)*];
        }

        const ROWS: &[(Effect, &str)] = &[$($((Effect::$effect, $wording),)*)*];
    };
}

// An assumption is a sentence, as is a point of practice. The rest are noun phrases. `{}` stands for a remark's subject.
caveats! {
    Doubt {
        SourcePromise "a run in which the source may break {}";
        LibraryAttributes "the attributes of a function that has a C library name, which LLVM takes for granted";
        LibraryCall "a call of `{}`, which LLVM may know more about";
        UnknownIntrinsic "the intrinsic `{}`, which is not modelled";
        InlineAssembly "inline assembly, which is treated as an unknown function";
        ApproximateValue "the value of `{}`, which is only approximated";
        ObjectSize "`llvm.objectsize`, of which LLVM may know more";
        VariableArguments "the contents of a `va_list`, which are not modelled";
        MovedAddress "an `addrspacecast` that changes an address";
        CaughtException "a caught exception, which cannot be replayed";
        PureCallUnwinds "a call that has no side effects but unwinds";
        AmbiguousCall "a call that several of the target's calls refine";
        WeakerCall "a call that promises less than the source's call of the same function";
        StrongerCall "a call that promises more than the source's call of the same function";
        CallOrder "the order of calls whose effects are limited, and may be independent";
        RepeatedCall "a repeated call that does not read what it writes";
        ConvergentCall "which threads make a `convergent` call together";
        VolatileOnStack "the place of a volatile access on the stack, which LLVM may rearrange";
        OddSize "a load of bits that were stored as a type of another size";
        NonAddressBits "the bits of a pointer beside its address, which LLVM does not always ignore";
        LostProvenance "a pointer that is copied as an integer, and so may lose its provenance";
        SpeculatedLoad "a load that the target adds, and that breaks a promise about memory";
        NullInOtherSpace "an object at address 0, which only another address space may have";
        LentPointer "what a callee does with a pointer that the target has where the source has poison or undef";
        CalleeAddress "the address of a block that a callee allocates";
        StandIn "a local copy that is passed in place of other memory";
        EmptyLocal "a local that has no bytes, and so may be merged with another";
        DeadLocal "a pointer to a dead local";
        OverAligned "an access that needs more alignment than its local is sure to have";
        SpanningAccess "an access at a fixed address that runs from one object into the next";
        OverrunningVolatile "a volatile store that runs past the end of its object";
        GainedProvenance "a pointer made from an integer, which the target gives a provenance";
        IntegerBasis "which parameter a pointer made from an integer is based on";
        SplitVolatileCopy "a volatile copy that the target makes in other steps";
        OpenAllocation "an allocation whose result the C library may define as it likes";
        PrivateGlobal "the contents of `{}`, which only its own module can change";
        RoundingChange "a call that may change the rounding mode";
        OtherSignature "a call of `{}` with another signature than its own";
        IndirectAttributes "the attributes of `{}` in an indirect call";
    }
    Approximation {
        PointerWidths "a mix of pointers of different widths";
        WhichAllocation "which of several allocations fails";
        LocalPairing "which of the two sides' local blocks correspond, and when they escape";
        ExposedPointer "a pointer that is exposed as an integer";
        IndirectCallee "which function an indirect call reaches";
        NewConstant "which constant of the source's a new one stands for";
        UnreadConstant "the contents of `@{}`, which are too large or unusual to encode";
        SameMemory "which calls see the same memory";
        UnorderedZeros "which of two zeros C's `fmin` or `fmax` gives";
        FreeWithoutWrite "a call that may free memory which it cannot write";
        ChoiceInCallee "a choice inside an inlined callee";
        AttributeInPart "{}, which is modelled only in part";
        NonNullAllocation "the failure of an allocation that is marked `nonnull`";
        SpareBits "the spare bits of a type that does not fill its last byte";
        DynamicDenormal "the `dynamic` denormal mode";
        SecondLook "undef in an argument or in memory where the source has a frozen value, which one run cannot show";
        SampledMemory "the source's choices together with a run of bytes whose length is not small and fixed";
        DefinedCallees "what the functions that the module defines may do; it vanishes when they are run";
    }
    Assumption {
        CalleesAgree "A function that both sides call behaves the same for both, and returns no undef.";
        NoAliasShield "A callee does not touch the object behind a `noalias` parameter unless it is given a pointer that is based on it, and then writes nothing that the function reaches in another way.";
        ResultSlot "A callee does not keep or compare the address of its `sret` argument.";
        StandInMemory "A callee that is given the caller's own memory in place of a new local does not read it before writing it.";
        CalleeInitialises "Memory that a callee may write has no uninitialised bytes once the callee has returned.";
        DeclaredSize "A global that is only declared, or that the linker may replace, has the size of its declared type.";
        ReadOnlyProgress "A `mustprogress` function that writes no memory returns, even from a callee that need not make progress.";
        OneThread "The function stays on one thread.";
        WholeVolatile "A volatile store lies wholly within one object, or outside all.";
        UnseenVolatile "Nothing reaches a local through the address of a volatile access to it.";
        CommonPayloads "No operation makes one of the further NaN payloads that WebAssembly and SPARC allow.";
        NoRace "No other thread reads or writes the memory that is accessed atomically.";
        KeptPromise "The target's {} holds wherever the source's does.";
        LibraryContract "`{}` keeps the contract that the C library gives it.";
        ErrnoUnseen "Only calls with side effects read or write `errno`, and it does not matter which of several failures of `{}` comes last.";
        OpaqueResult "An operation that stands as an unknown function gives no undef, and equal results for equal inputs.";
        FreshMemory "The function's {} also holds of memory that a callee has allocated for it.";
        FreshAddress "A new heap block does not get the address of one that is freed, not even by `realloc`.";
        OwnAddress "The linker does not give `{}` the address of another symbol.";
        DeadObject "The caller does not depend on any part of the object behind a {} parameter.";
        SameCopy "Whichever copy of `@{}` the linker chooses is optimised as this module's is.";
        AllocatorErrno "An allocation that fails leaves `errno` as it is.";
        KeptBasis "A pointer that the target makes from an integer is based on the same parameters as the source's.";
        BorrowedPointer "Where the source has poison or undef, the target's value breaks no promise about pointers.";
        MergedConstant "No other function depends on the address of `@{}`, for which the target uses an equal constant.";
        ReadUndef "A library function or a volatile load that reads undef gives a plain value.";
        Laundered "No other function tells the result of `llvm.launder.invariant.group` or its kin from its argument.";
        NewSucceeds "`operator new` does not throw.";
        Regrouping "Under `reassoc`, sums and products may be regrouped as over the real numbers, even where a step then overflows or underflows.";
        SameUses "Where the target may rewrite or approximate a result, it depends on that result only as the source does.";
        MathIdentity "`{}` is as exact as the arithmetic or the other function that stands for it.";
        NamedProcessor "The program runs on the processor that the target names.";
        CastAddress "An `addrspacecast` keeps a pointer's object and alignment, and moves all addresses in that object alike.";
        OneMemory "An address means the same byte in every address space.";
        LateLocal "A block that is allocated late may start as poison, and not merely undef.";
        LocalAboveNull "No local lies at address 0 of its address space.";
        DanglingPointers "The caller does not compare pointers to the function's stack, even with null.";
        HeapAlignment "The allocator aligns its blocks to 16 bytes.";
        InBoundsOfInteger "An `inbounds` offset from a pointer that is made from an integer stays within one object.";
        AddedStore "Where only the target writes memory, no other thread accesses it at that time, and no callee does through a `noalias` parameter.";
        SteadyDenormal "The `dynamic` denormal mode does not change during the function.";
        FloatExceptions "Floating-point exceptions are not observed.";
        PackedPoison "A vector whose lanes share bytes is stored as poison if any lane is.";
        OddSizePoison "Bits that were stored as a type such as `i20` are poison when loaded as another type.";
        UndefAcrossIterations "Memory that a loop changes holds no undef when an iteration starts, unless it is an uninitialised local.";
        WhollyUndef "An argument is undef as a whole or not at all.";
        UndefInLoop "A value that is undef in part stays related across iterations if plain and wholly undef values do.";
    }
    Unsettled {
        Uninitialised "whether uninitialised memory is undef or poison";
        OrderedZeros "whether `minnum` and `maxnum` order the two zeros";
        EqualNans "whether equal operations give equal NaNs";
        EmptyCopy "whether a `memset` or `memcpy` of no bytes may take a poison pointer";
        SmallCopy "whether a copy of 2, 4 or 8 bytes may spread poison";
        VolatileLoad "whether a volatile load reads what memory holds";
    }
    Practice {
        ShuffledUndef "Each lane of a shuffle is a separate use of undef.";
        AddedLoad "A load that the target adds may break `noalias`, `!tbaa` or an alias scope, and then gives poison.";
        MixedProvenance "A pointer whose bytes differ in provenance has none.";
        UninitialisedPoison "Uninitialised memory is poison, and not merely undef.";
    }
    Risk {
        Deallocator "freeing memory through the `{}` family";
        SharedAddress "two objects that may share an address";
        InvariantStart "`llvm.invariant.start`";
        LostLocal "a local whose address others see, and that the target does not have";
        MissingArgument "`va_arg`, for which the caller may have passed nothing";
        ListShape "a `va_list` that may be too small or not aligned";
        UnmatchedEnd "`va_end` of a list that is not started";
        UninitialisedString "reading a string or comparing bytes that are not wholly initialised";
        SeparateInteger "`separate_storage` of a pointer that is made from an integer";
        UndefinedMask "a mask that is undef or poison";
        ForeignVolatile "a volatile access that reaches one object through a pointer into another";
        UnexposedLocal "a pointer that is made from an integer, and reaches a local that has not been exposed";
        AddressAlone "`ptrtoaddr`, where the source gives away the pointer's provenance too";
        OutsideDomain "a call of `{}` on a number that is neither a character nor `EOF`";
        PoisonErrno "`{}` setting `errno` while its result is poison";
    }
    Mirrored {
        Errno "`{}` setting `errno`";
        OtherException "an inlined callee that resumes another exception than it was given";
        Handler "catching an exception, as opposed to cleaning up after it";
    }
}

impl Caveat {
    pub fn effect(self) -> Effect {
        ROWS[self as usize].0
    }

    pub fn wording(self) -> &'static str {
        ROWS[self as usize].1
    }

    pub fn at(self, side: Side, line: u32) -> Remark {
        Remark { caveat: self, subject: String::new(), side, line }
    }
}

/// A caveat that applies at one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub caveat: Caveat,
    /// What the wording names, such as a function.
    pub subject: String,
    pub side: Side,
    pub line: u32,
}

impl Remark {
    pub fn about(self, subject: impl ToString) -> Remark {
        Remark { subject: subject.to_string(), ..self }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.caveat.wording().replacen("{}", &self.subject, 1))
    }
}
