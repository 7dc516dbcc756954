//! The attributes and metadata without a typed field, by whether they can matter for behaviour.

/// Whether it can change what a program does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Harmless,
    Unmodelled,
}

pub(super) fn value_attribute(word: &str) -> Option<Meaning> {
    match word {
        "inreg" | "immarg" | "noext" | "alignstack" => Some(Meaning::Harmless),
        "byref" | "inalloca" | "preallocated" | "elementtype" | "nest" | "swiftself"
        | "swifterror" | "swiftasync" => Some(Meaning::Unmodelled),
        _ => None,
    }
}

pub(super) fn function_attribute(word: &str) -> Option<Meaning> {
    const HARMLESS: &str = "alignstack alwaysinline cold disable_sanitizer_instrumentation fn_ret_thunk_extern hot
        hybrid_patchable inlinehint jumptable minsize nocf_check nodivergencesource noduplicate noimplicitfloat noinline nomerge
        nonlazybind nooutline noprofile noredzone nosanitize_bounds nosanitize_coverage optdebug optforfuzzing optnone optsize
        safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
        sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack
        skipprofile speculative_load_hardening ssp sspreq sspstrong uwtable vscale_range";
    const UNMODELLED: &str =
        "coro_elide_safe coro_only_destroy_when_complete naked nocreateundeforpoison preallocated
        presplitcoroutine";
    if word.is_empty() {
        None
    } else if listed(HARMLESS, word) {
        Some(Meaning::Harmless)
    } else {
        listed(UNMODELLED, word).then_some(Meaning::Unmodelled)
    }
}

pub(super) fn string_attribute(key: &str, value: &str) -> Meaning {
    const HARMLESS: &str = "alloc-variant-zeroed branch-protection-pauth-lr branch-target-enforcement disable-tail-calls
        dontcall-error dontcall-warn frame-pointer function-inline-cost guarded-control-stack instcombine-no-verify-fixpoint min-legal-vector-width
        no-frame-pointer-elim no-frame-pointer-elim-non-leaf no-inline-line-tables no-jump-tables no-stack-arg-probe
        no-trapping-math patchable-function patchable-function-entry patchable-function-prefix prefer-vector-width probe-stack
        sign-return-address sign-return-address-key split-stack stack-probe-size stack-protector-buffer-size stackrealign
        target-abi target-cpu target-features tune-cpu use-sample-profile use-soft-float warn-stack-size zero-call-used-regs";
    const HARMLESS_IF_FALSE: &str =
        "approx-func-fp-math correctly-rounded-divide-sqrt-fp-math less-precise-fpmad
        no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math unsafe-fp-math";
    let harmless = listed(HARMLESS, key) || value == "false" && listed(HARMLESS_IF_FALSE, key);
    if harmless { Meaning::Harmless } else { Meaning::Unmodelled }
}

/// Whether an attachment with this name, given without `!`, is known to have no meaning for behaviour.
pub fn is_harmless_metadata(name: &str) -> bool {
    const HARMLESS: &str = "dbg prof DIAssignID alloc_token annotation callee_type callsite func_sanitize heapallocsite irr_loop
        kcfi_type make.implicit memprof misexpect nontemporal nosanitize pcsections section_prefix srcloc type unpredictable
        vcall_visibility";
    listed(HARMLESS, name)
}

fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}
