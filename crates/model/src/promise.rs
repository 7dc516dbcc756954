//! The table of promises: every attribute, flag, metadata kind, operand bundle and property of a global.
//!
//! A word that has no row makes the functions that it touches `unknown`.

/// Where a promise is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On a parameter, an argument or a result.
    Value,
    /// On a function or a call as a whole.
    Function,
    /// On a call alone.
    Call,
    Flag,
    Metadata,
    Bundle,
    /// On a global variable, an alias or a function as a symbol.
    Global,
}

/// What it means to break a promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breach {
    Undefined,
    Poison,
    /// The compiler may compute something else.
    OtherResult,
    /// The code is called, linked or run in another way.
    Abi,
    Nothing,
}

/// Which of two values is the stronger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// It has no value: to have it is stronger than not to.
    Present,
    Greater,
    /// The one that rules out all that the other does.
    Superset,
    /// Different values do not compare.
    Equal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enforcement {
    /// The semantics gives a breach its meaning.
    Exact,
    /// Exact as far as the function's own instructions decide. Where a callee does, as `Matched`.
    Checked,
    /// The target may carry it only where the source has one at least as strong.
    Matched,
    /// Both sides must have the same.
    Identical,
    /// It cannot change behaviour.
    Ignored,
    /// It makes the function `unknown`, unless the two sides are the same.
    Unsupported,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub place: Place,
    /// The words that make the promise, with spaces between. Those of string attributes keep their quotes.
    pub words: &'static str,
    pub breach: Breach,
    pub strength: Strength,
    pub enforcement: Enforcement,
}

macro_rules! promises {
    ($($place:ident { $($id:ident $words:literal $breach:ident $strength:ident $enforcement:ident;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Promise { $($($id,)*)* }

        impl Promise {
            pub const ALL: &[Promise] = &[$($(Promise::$id,)*)*];
        }

        const ROWS: &[Row] = &[$($(Row {
            place: Place::$place,
            words: $words,
            breach: Breach::$breach,
            strength: Strength::$strength,
            enforcement: Enforcement::$enforcement,
        },)*)*];
    };
}

promises! {
    Value {
        NoUndef "noundef" Undefined Present Exact;
        NonNull "nonnull" Poison Present Exact;
        Align "align" Poison Greater Exact;
        Dereferenceable "dereferenceable" Undefined Greater Exact;
        DereferenceableOrNull "dereferenceable_or_null" Undefined Greater Exact;
        Range "range" Poison Equal Exact;
        NoFpClass "nofpclass" Poison Superset Exact;
        NoAlias "noalias" Undefined Present Checked;
        Captures "captures nocapture" Undefined Superset Checked;
        Access "readonly writeonly readnone" Undefined Superset Checked;
        NoFreeParameter "nofree" Undefined Present Checked;
        Returned "returned" Undefined Present Checked;
        Initializes "initializes" Poison Superset Checked;
        Writable "writable" Undefined Present Checked;
        DeadOnUnwind "dead_on_unwind" Poison Present Checked;
        DeadOnReturn "dead_on_return" Poison Greater Checked;
        AllocAlign "allocalign" Undefined Present Matched;
        AllocPtr "allocptr" Undefined Present Matched;
        ByVal "byval" Abi Equal Identical;
        SRet "sret" Abi Equal Identical;
        Extension "zeroext signext" Abi Equal Identical;
        Register "inreg nest swiftself swiftasync" Abi Equal Identical;
        StackSlot "alignstack" Abi Equal Identical;
        ElementType "elementtype" Abi Equal Identical;
        ValueHint "immarg noext" Nothing Equal Ignored;
        SpecialPassing "byref inalloca preallocated swifterror" Abi Equal Unsupported;
    }
    Function {
        Memory "memory readnone readonly writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly" Undefined Superset Checked;
        WillReturn "willreturn" Undefined Present Exact;
        MustProgress "mustprogress" Undefined Present Exact;
        NoUnwind "nounwind" Undefined Present Exact;
        NoReturn "noreturn" Undefined Present Exact;
        NoFree "nofree" Undefined Present Checked;
        NoSync "nosync" Undefined Present Checked;
        NoRecurse "norecurse" Undefined Present Checked;
        NoCallback "nocallback" Undefined Present Matched;
        Speculatable "speculatable" Undefined Present Matched;
        NoCreateUndefOrPoison "nocreateundeforpoison" Undefined Present Matched;
        AllocKind "allockind" Undefined Equal Matched;
        AllocSize "allocsize" Undefined Equal Matched;
        AllocFamily "\"alloc-family\" \"alloc-variant-zeroed\"" Undefined Equal Matched;
        VScaleRange "vscale_range" Undefined Equal Matched;
        FastFunction "\"approx-func-fp-math\" \"less-precise-fpmad\" \"no-infs-fp-math\" \"no-nans-fp-math\" \"no-signed-zeros-fp-math\" \"unsafe-fp-math\"" OtherResult Equal Unsupported;
        Convergent "convergent" Nothing Present Exact;
        Builtin "builtin nobuiltin \"no-builtins\"" Nothing Equal Exact;
        Denormal "denormal_fpenv \"denormal-fp-math\" \"denormal-fp-math-f32\"" OtherResult Equal Exact;
        StrictFp "strictfp" OtherResult Present Exact;
        NullIsValid "null_pointer_is_valid \"null-pointer-is-valid\"" Abi Present Exact;
        Processor "\"target-cpu\" \"target-features\"" Abi Equal Matched;
        FloatAbi "\"target-abi\" \"use-soft-float\" \"thunk\" \"split-stack\" \"aarch64_in_za\" \"aarch64_inout_za\" \"aarch64_out_za\" \"aarch64_preserves_za\" \"aarch64_pstate_sm_compatible\" \"aarch64_pstate_sm_enabled\"" Abi Equal Identical;
        SpecialFunction "returns_twice naked preallocated presplitcoroutine coro_elide_safe coro_only_destroy_when_complete" Abi Equal Unsupported;
        FunctionHint "alignstack alwaysinline cold disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable inlinehint jumptable minsize nocf_check nodivergencesource noduplicate noimplicitfloat noinline nomerge nonlazybind nooutline noprofile noredzone nosanitize_bounds nosanitize_coverage optdebug optforfuzzing optnone optsize safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile speculative_load_hardening ssp sspreq sspstrong uwtable" Nothing Equal Ignored;
        CodegenHint "\"branch-protection-pauth-lr\" \"branch-target-enforcement\" \"correctly-rounded-divide-sqrt-fp-math\" \"disable-tail-calls\" \"dontcall-error\" \"dontcall-warn\" \"fp-contract-model\" \"frame-pointer\" \"function-inline-cost\" \"guarded-control-stack\" \"indirect-tls-seg-refs\" \"instcombine-no-verify-fixpoint\" \"min-legal-vector-width\" \"modular-format\" \"no-frame-pointer-elim\" \"no-frame-pointer-elim-non-leaf\" \"no-inline-line-tables\" \"no-jump-tables\" \"no-stack-arg-probe\" \"no-trapping-math\" \"nooutline\" \"patchable-function\" \"patchable-function-entry\" \"patchable-function-prefix\" \"prefer-vector-width\" \"probe-stack\" \"realign-stack\" \"relocation-model\" \"sign-return-address\" \"sign-return-address-key\" \"ssp-buffers-size\" \"stack-probe-size\" \"stack-protector-buffer-size\" \"stackrealign\" \"tune-cpu\" \"use-sample-profile\" \"vector-function-abi-variant\" \"warn-stack-size\" \"zero-call-used-regs\"" Nothing Equal Ignored;
        Convention "cc" Abi Equal Identical;
        Collector "gc" Abi Equal Identical;
        CodeBefore "prefix prologue" Abi Equal Unsupported;
    }
    Call {
        Tail "tail" Undefined Present Checked;
        MustTail "musttail" Abi Present Identical;
        NoTail "notail" Nothing Present Ignored;
    }
    Flag {
        NoWrap "nsw nuw nusw" Poison Superset Exact;
        ExactResult "exact" Poison Present Exact;
        Disjoint "disjoint" Poison Present Exact;
        NonNegative "nneg" Poison Present Exact;
        SameSign "samesign" Poison Present Exact;
        InBounds "inbounds" Poison Present Exact;
        InRange "inrange" Undefined Equal Matched;
        Finite "nnan ninf" Poison Superset Exact;
        NoSignedZeros "nsz" OtherResult Present Exact;
        Rewrite "reassoc arcp contract afn" OtherResult Superset Matched;
        NotAtomic "unordered" Undefined Present Matched;
    }
    Metadata {
        ResultMetadata "range nonnull align nofpclass" Poison Equal Exact;
        DefinedMetadata "noundef dereferenceable dereferenceable_or_null" Undefined Equal Exact;
        Callees "callees" Undefined Equal Exact;
        Loop "llvm.loop" Undefined Equal Exact;
        Tbaa "tbaa" Undefined Equal Checked;
        AliasScopes "alias.scope noalias" Undefined Equal Checked;
        TbaaStruct "tbaa.struct" Undefined Equal Matched;
        Invariant "invariant.load" Undefined Present Matched;
        InvariantGroup "invariant.group" Undefined Equal Matched;
        AccessGroup "llvm.access.group llvm.mem.parallel_loop_access" Undefined Equal Matched;
        PointerMetadata "captures nofree noalias.addrspace" Undefined Equal Matched;
        FpMath "fpmath" OtherResult Greater Matched;
        SpecialMetadata "absolute_symbol associated callback exclude implicit.ref mmra" Abi Equal Unsupported;
        MetadataHint "dbg prof DIAssignID alloc_token annotation callee_type callsite func_sanitize heapallocsite irr_loop kcfi_type loop_constrainer.loop.clone make.implicit memprof misexpect nontemporal nosanitize pcsections section_prefix srcloc type unpredictable vcall_visibility" Nothing Equal Ignored;
    }
    Bundle {
        Assumption "align nonnull noundef dereferenceable separate_storage" Undefined Equal Exact;
        AssumptionHint "ignore cold" Nothing Equal Ignored;
        RuntimeBundle "deopt funclet gc-transition gc-live preallocated clang.arc.attachedcall ptrauth kcfi convergencectrl deactivation-symbol" Abi Equal Unsupported;
    }
    Global {
        Contents "global constant externally_initialized" Abi Equal Identical;
        Linkage "external private internal available_externally linkonce linkonce_odr weak weak_odr common appending extern_weak" Abi Equal Identical;
        Visibility "default hidden protected dllimport dllexport dso_local dso_preemptable" Abi Equal Identical;
        Section "section partition comdat code_model" Abi Equal Identical;
        ThreadLocal "thread_local" Abi Equal Identical;
        AddressSpace "addrspace" Abi Equal Identical;
        GlobalAlign "align" Abi Greater Checked;
        UnnamedAddr "unnamed_addr local_unnamed_addr" OtherResult Greater Matched;
    }
}

impl Promise {
    pub fn row(self) -> Row {
        ROWS[self as usize]
    }

    /// The promise that this word makes in this place.
    pub fn named(place: Place, word: &str) -> Option<Promise> {
        let makes_it = |row: Row| {
            row.place == place && row.words.contains(word) && row.words().any(|own| own == word)
        };
        Promise::ALL.iter().copied().find(|promise| makes_it(promise.row()))
    }

    pub fn enforcement(self) -> Enforcement {
        self.row().enforcement
    }
}

impl Row {
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.words.split(' ')
    }
}

/// As a report names it.
impl std::fmt::Display for Promise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let row = self.row();
        let mark = if row.place == Place::Metadata { "!" } else { "" };
        let shown = match self {
            Promise::NotAtomic => return f.write_str("that an access need not be atomic"),
            Promise::Memory | Promise::Captures => 1,
            _ => 4,
        };
        let words: Vec<_> = row.words().take(shown).map(|word| format!("`{mark}{word}`")).collect();
        f.write_str(&words.join(" or "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_has_one_row_in_its_place() {
        for &promise in Promise::ALL {
            let row = promise.row();
            for word in row.words() {
                assert_eq!(Promise::named(row.place, word), Some(promise), "{word}");
            }
        }
    }

    #[test]
    fn only_what_cannot_be_broken_is_ignored() {
        let ignored = ROWS.iter().filter(|row| row.enforcement == Enforcement::Ignored);
        assert!(
            ignored.clone().count() > 0 && ignored.clone().all(|row| row.breach == Breach::Nothing)
        );
    }
}
