//! From two C functions to two IR functions, of which the second refines the first just if they are equivalent.
//!
//! Where the relation needs a value of the source's run in the target's, as a postcondition does, that value is a further
//! input. The source allows anything unless the input is right, so only the runs in which it is are compared.

mod calls;
mod floats;
mod formula;
mod harness;
mod hazards;
mod leaks;
mod library;
mod lifetimes;
mod objects;
mod output;
mod reach;
mod signature;
mod statics;
mod undefined;
mod variables;

use crate::edit::has_plain_control_flow;
use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_ir::{Function, FunctionId, Linkage, MetadataNode, Module, Symbol};

use crate::Subject;
use crate::annotations::Annotations;
use crate::edit::set_aside_dead_code;
pub(crate) use harness::{Argument, Input, Role, Visit};
pub use hazards::{Hazard, HazardKind};
pub(crate) use leaks::FLAG as LEAK_FLAG;
pub(crate) use library::SUFFIX as LIBRARY_SUFFIX;
pub use library::undeclared_function;

pub use undefined::Check;
pub use variables::erase_marks;

const SOURCE: usize = 0;
const TARGET: usize = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub strings: Strings,
    pub statics: Statics,
    /// Every external function is taken to return.
    pub calls_return: bool,
}

/// What becomes of the library's functions that go through a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strings {
    /// They stay calls, which suits two programs that make the same ones.
    #[default]
    Called,
    /// They become loops.
    SpeltOut,
}

/// What the `static` variables hold at the call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Statics {
    /// Anything, which covers every call but may be a state that the program never has.
    #[default]
    Arbitrary,
    /// What some earlier calls have made of their initial values.
    Reached,
}

/// What a proof about the rewritten functions takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    ExternalsAgree,
    ExternalsReturn,
    NoCallBack,
    CharacterClasses,
    NoErrno,
    RestrictInCallees,
    ExitHandlers,
    SameBits,
    AnyNan,
    ZeroPadding,
    PlainMemory,
}

impl Assumption {
    pub fn wording(self) -> &'static str {
        match self {
            Self::ExternalsAgree => {
                "External functions behave alike when both programs call them alike."
            }
            Self::ExternalsReturn => "External functions return, unless they are declared not to.",
            Self::NoCallBack => {
                "External functions and calls through pointers do not call back into the file, where they could reach its static variables."
            }
            Self::CharacterClasses => {
                "The functions of <ctype.h> are glibc's, in the \"C\" locale."
            }
            Self::NoErrno => "The caller does not look at what the C library leaves in errno.",
            Self::RestrictInCallees => "The target's callees keep the promises of restrict.",
            Self::ExitHandlers => {
                "Nothing that runs at exit, as through atexit, looks at the program's variables."
            }
            Self::SameBits => {
                "The two signatures differ in a sign or in a struct's members. Values count as equal if their bits are."
            }
            Self::ZeroPadding => {
                "Nothing depends on the padding of a small struct that is passed by value."
            }
            Self::PlainMemory => {
                "A function that is not inlined is given only memory that is initialised and can be written."
            }
            Self::AnyNan => "Nothing depends on the sign or payload of a NaN.",
        }
    }
}

/// A construct that is not supported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub what: String,
    /// 0 for the first program, 1 for the second.
    pub side: usize,
    pub line: u32,
}

/// The source and the target, in that order wherever there are two of a thing. Lines are those of C.
pub struct Lowered {
    pub modules: [Module; 2],
    pub functions: [FunctionId; 2],
    /// The functions that are not inlined, since they recurse or their address is taken. A proof counts only if each of
    /// these pairs has one too. The ids are those of the modules that were given.
    pub companions: Vec<[Option<FunctionId>; 2]>,
    pub assumptions: BTreeSet<Assumption>,
    /// Refinement implies the relation. It does not if an annotation says more than the IR can.
    pub can_prove: bool,
    /// An input on which the target does not refine the source is one that the relation covers.
    pub can_refute: bool,
    /// The programs may differ in anything but the postcondition.
    pub has_own_postcondition: bool,
    /// The programs write their output in different ways, so calls that differ may write the same.
    pub formats_differ: bool,
    /// The `static` variables that the functions use and that can change.
    pub statics: Vec<String>,
    /// Those of them that have no counterpart with the same type and initial value.
    pub unmatched_statics: Vec<String>,
    /// [`Strings::SpeltOut`] would make a difference.
    pub calls_string_functions: bool,
    /// Without it, the source does not show how long the strings are that it writes.
    pub source_writes_strings: bool,
    /// The `static` variables start with their initial values.
    pub(crate) starts_afresh: bool,
    /// The names that the IR has for [`Self::statics`].
    pub(crate) static_globals: BTreeSet<Arc<str>>,
    /// The two sides ask for the same blocks in another order.
    pub(crate) reorders_allocations: bool,
    /// The two functions with the instructions that only a trace needs.
    pub(crate) traced: [Function; 2],
    /// One for each parameter.
    pub(crate) inputs: Vec<Input>,
    /// The calls that the functions stand for. The last is the one that is compared.
    pub(crate) visits: Vec<Visit>,
}

/// Whether the two functions and all that they reach are the same in both files.
pub fn is_unchanged(subjects: [Subject; 2]) -> bool {
    if !reach::is_same_code(subjects)
        || signature::differs(subjects)
        || statics::changed_constructor(subjects).is_some()
    {
        return false;
    }
    // Equal IR may still differ in its scopes, and in which variables other functions write.
    let mut modules = subjects.map(|it| it.module.clone());
    modules
        .iter_mut()
        .zip(subjects)
        .for_each(|(module, it)| make_explicit(module, it.module, SOURCE));
    statics::Pairing::new(&mut modules);
    let explicit =
        [SOURCE, TARGET].map(|side| Subject { module: &modules[side], ..subjects[side] });
    reach::is_same_code(explicit) && !statics::reaches_renamed(explicit[SOURCE])
}

fn make_explicit(module: &mut Module, original: &Module, side: usize) {
    // Tags that have nothing to say name the first node.
    module.metadata.push(MetadataNode::default());
    variables::make_values(module);
    library::allow_builtins(module);
    undefined::make_explicit(module, original, side);
}

pub fn lower(
    subjects: [Subject; 2],
    annotations: &Annotations,
    settings: &Settings,
) -> Result<Lowered, Obstacle> {
    let originals = subjects.map(|subject| subject.module);
    let mut modules = originals.map(Module::clone);
    let (roots, mut assumptions) = (subjects.map(|subject| subject.function), BTreeSet::new());
    modules
        .iter_mut()
        .zip(0..)
        .for_each(|(module, side)| make_explicit(module, originals[side], side));
    if let Some((side, line)) = statics::changed_constructor(subjects) {
        return Err(Obstacle {
            what: "a constructor that the other file does not have".into(),
            side,
            line,
        });
    }
    assumptions.extend(signature::differs(subjects).then_some(Assumption::SameBits));
    let statics = statics::Pairing::new(&mut modules);
    let callers = match settings.statics {
        Statics::Arbitrary => Vec::new(),
        Statics::Reached => statics.writers(&modules, roots),
    };
    let library = library::Library::new(originals, settings);
    let harness = harness::Harness::new(originals, roots, &callers, annotations)?;
    let mut functions = roots;
    let mut exactness = harness::Exactness::default();
    for (side, module) in modules.iter_mut().enumerate() {
        functions[side] = harness.write(module, side, &mut exactness);
        library.supply(module);
        calls::flatten(module, functions[side], side, &mut assumptions)?;
    }
    let formats_differ = output::unify(&mut modules, functions, settings.strings);
    let source_writes_strings = output::writes_strings(&modules[SOURCE], functions[SOURCE]);
    let calls_string_functions =
        (0..2).any(|side| library::reads_strings(&modules[side], functions[side]));
    for (side, module) in modules.iter_mut().enumerate() {
        library.supply(module);
        calls::flatten(module, functions[side], side, &mut assumptions)?;
    }
    floats::fix_nans(&mut modules, functions, &mut assumptions);
    formula::assume_of_calls(&mut modules[SOURCE], functions[SOURCE], annotations, &mut exactness);
    let companions = reach::pair_companions(&mut modules, functions);
    assumptions.extend(harness.passes_padding.then_some(Assumption::ZeroPadding));
    let mut inputs = harness.inputs;
    let reorders_allocations = leaks::are_reordered(&modules, functions);
    inputs.extend(leaks::compare(&mut modules, functions));
    let hides_writes = statics.is_lone_one_shared(&modules, functions, subjects);
    let is_alone =
        companions.is_empty() && !statics.may_be_called_back(&modules, functions, subjects);
    let used = statics.isolate(&mut modules, functions, settings.statics, is_alone);
    library.describe_calls(&mut modules, functions, &mut assumptions);
    if assumptions.contains(&Assumption::ExternalsAgree) && used.are_isolated {
        assumptions.insert(Assumption::NoCallBack);
    }
    for side in [SOURCE, TARGET] {
        for name in library::UNSUPPORTED {
            if let Some(line) = reach::line_of_call(&modules[side], functions[side], name) {
                return Err(Obstacle { what: format!("a call of {name}"), side, line });
            }
        }
    }
    let touches_memory = (0..2).any(|side| reach::touches_memory(&modules[side], functions[side]));
    assumptions
        .extend((touches_memory && !companions.is_empty()).then_some(Assumption::PlainMemory));
    let makes_choices = reach::makes_choices(&modules[SOURCE], functions[SOURCE]);
    let says_less = exactness.drops_claim
        || hides_writes
        || (exactness.heaps_may_differ && touches_memory)
        || (annotations.relates_outputs() && makes_choices);
    let traced = [SOURCE, TARGET].map(|side| finish(&mut modules[side], functions[side]));
    Ok(Lowered {
        modules,
        functions,
        can_prove: settings.statics == Statics::Arbitrary && !says_less,
        can_refute: !exactness.drops_assumption && (used.are_isolated || used.unmatched.is_empty()),
        companions,
        assumptions,
        has_own_postcondition: annotations.relates_outputs(),
        formats_differ,
        statics: used.names,
        unmatched_statics: used.unmatched,
        calls_string_functions,
        source_writes_strings,
        starts_afresh: settings.statics == Statics::Reached,
        static_globals: used.globals,
        reorders_allocations,
        traced,
        inputs,
        visits: harness.visits,
    })
}

/// Leaves the function as the only one that others may call, and gives it with its dead code.
fn finish(module: &mut Module, id: FunctionId) -> Function {
    for callee in reach::bodies(module, id).into_iter().filter(|&callee| callee != id) {
        let callee = &mut module.functions[callee.index()];
        callee.linkage = Linkage::Internal;
        set_aside_dead_code(callee);
    }
    set_aside_dead_code(&mut module.functions[id.index()])
}

/// The name of the function that a call names, if the module only declares that.
fn declared_callee(module: &Module, call: &lockstep_ir::Instruction) -> Option<Arc<str>> {
    let callee = module.function(call.called_function()?);
    callee.is_declaration().then(|| callee.name.clone())
}

fn editable_functions(module: &Module) -> Vec<FunctionId> {
    module.definitions().filter(|it| has_plain_control_flow(it.1)).map(|it| it.0).collect()
}

fn name_of(module: &Module, symbol: Symbol) -> Arc<str> {
    match symbol {
        Symbol::Function(id) => module.function(id).name.clone(),
        Symbol::Global(id) => module.global(id).name.clone(),
        Symbol::Alias(id) => module.alias(id).name.clone(),
    }
}
