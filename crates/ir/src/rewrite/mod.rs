//! Rewrites that define a construct once, as plain IR, for the encoder and the interpreter alike.
//!
//! A rewrite is applied to both sides of a comparison, so it must be exact, for poison and undef too. Where it cannot be,
//! the construct stays as it is. Only a [`Stance`] is less than exact, in a way that serves one verdict.

mod builder;
mod bytes;
mod calls;
mod edit;
mod foreign;
pub(crate) mod library;
pub(crate) mod loops;
mod neon;
mod numbers;
mod one_thread;
mod opaque;
mod predicated;
mod sve;
mod undef;
mod values;
mod vectors;
mod vscale;
mod x86;
mod x86_floats;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::builder::{Builder, Declarations, Refusal};
use self::edit::Edits;
use self::undef::Variances;
use crate::{Function, FunctionId, InstructionId, Module, Symbol};

pub use opaque::is_x87_arithmetic;

/// Starts the name of each function that [`Stance::Opaque`] declares. No name in a text can hold a zero byte.
pub const OPAQUE: &str = "\0opaque.";

/// What may be taken as given in a rewrite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lowering {
    /// Without it, scalable vectors stay.
    pub vscale: Option<u32>,
    /// No argument that comes from outside the module is undef.
    pub has_plain_inputs: bool,
    /// Without it, [`Module::opaque_functions`] stay as they are.
    pub stance: Option<Stance>,
}

/// How to read what the model lacks, such as ordered atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stance {
    /// As unknown functions. A proof counts, and a counterexample does not.
    Opaque,
    /// As if no other thread ran. A counterexample counts, and a proof does not.
    OneThread,
}

/// A module in plainer IR. Its functions and globals keep their ids, and its instructions their lines.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub module: Module,
    /// For each function that holds or reaches one, a construct that could not be rewritten.
    pub obstacles: FxHashMap<Symbol, Obstacle>,
    /// The line and the name of each new instruction that is only a step towards another's result.
    pub intermediates: FxHashSet<(u32, Arc<str>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObstacleKind {
    /// No fixed vector is laid out as this scalable one is. The function must not be judged in this module.
    ScalableLayout,
    /// The definition of this intrinsic uses twice an operand that may be undef, so the call stays.
    MaybeUndef(FunctionId),
}

impl Module {
    /// The functions that hold or reach a scalable vector or `llvm.vscale`.
    pub fn scalable_functions(&self) -> FxHashMap<Symbol, ()> {
        let candidates = if self.source.contains("vscale") { &self.functions[..] } else { &[] };
        self.spread_to_users(matching(candidates, vscale::is_scalable))
    }

    /// The functions in which [`Module::lowered`] may find other things to rewrite. It links none of the rewrites.
    pub fn lowerable_functions(&self) -> FxHashMap<Symbol, ()> {
        self.spread_to_users(matching(&self.functions, |function| {
            calls::Family::of(&function.name).is_some() || bytes::has_bytes(function)
        }))
    }

    /// The functions that hold or reach what needs a [`Stance`].
    pub fn opaque_functions(&self) -> FxHashMap<Symbol, ()> {
        self.spread_to_users(matching(&self.functions, |function| {
            opaque::occurs_in(self, function)
        }))
    }

    pub fn lowered(&self, lowering: Lowering) -> Lowered {
        let mut module = self.clone();
        let mut declarations = Declarations::after(self.functions.len());
        let (mut obstacles, mut intermediates) = (Vec::new(), FxHashSet::default());
        let users = self.users();
        for (index, function) in module.functions.iter_mut().enumerate() {
            let symbol = Symbol::Function(FunctionId::new(index));
            let mut note = |kind, line| obstacles.push((symbol, Obstacle { kind, line }));
            if let Some(Err(line)) =
                lowering.vscale.map(|n| vscale::fix(function, n, &self.data_layout))
            {
                note(ObstacleKind::ScalableLayout, line);
                continue;
            }
            let is_called = users.contains_key(&symbol);
            let mut variances = Variances::of(self, function, lowering.has_plain_inputs, is_called);
            let (mut edits, has_plain_bytes) =
                (Edits::of(function), bytes::can_be_rewritten(function, &self.data_layout));
            let is_strict = lowering.stance == Some(Stance::Opaque) && foreign::is_strict(function);
            let mut is_whole = true;
            for (position, instruction) in function.instructions.iter().enumerate() {
                let id = InstructionId::new(position);
                variances.refine(id, instruction);
                let is_of_bytes = has_plain_bytes && bytes::concerns(instruction);
                let callee = instruction.called_function();
                let callee = callee.and_then(|callee| {
                    Some((callee, calls::Family::of(&self.function(callee).name)?))
                });
                let stance = lowering.stance.filter(|stance| match stance {
                    Stance::Opaque => opaque::concerns(self, (function, is_strict), instruction),
                    Stance::OneThread => one_thread::concerns(instruction),
                });
                if callee.is_none() && !is_of_bytes && stance.is_none() {
                    continue;
                }
                let builder =
                    Builder::new(self, instruction, edits.next_id(), &variances, &mut declarations);
                let result = match callee {
                    _ if stance == Some(Stance::Opaque) => {
                        Some(opaque::expand(&builder, self, function))
                    }
                    _ if stance == Some(Stance::OneThread) => Some(one_thread::expand(&builder)),
                    Some((callee, family)) => {
                        let written = self.functions[index].instruction(id);
                        let (name, caller) =
                            (&self.function(callee).name, &function.attributes.function);
                        calls::expand(
                            &builder,
                            family,
                            &calls::Site {
                                name,
                                written,
                                caller,
                                edits: &edits,
                                vscale: lowering.vscale,
                            },
                        )
                    }
                    None => Some(bytes::expand(&builder)),
                };
                let result = result.map(|value| value.handle());
                let expansion = builder.finish(result);
                is_whole &= expansion.is_ok();
                match (expansion, callee) {
                    (Ok(expansion), _) => {
                        let steps = expansion
                            .instructions
                            .iter()
                            .filter(|step| step.name != instruction.name);
                        intermediates.extend(steps.map(|step| (step.line, step.name.clone())));
                        variances.set(id, expansion.variance);
                        edits.replace(id, expansion);
                    }
                    (Err(Refusal::MaybeUndef), Some((callee, _))) => {
                        note(ObstacleKind::MaybeUndef(callee), instruction.line)
                    }
                    (Err(_), _) => {}
                }
            }
            edits.apply(function);
            if is_strict && is_whole {
                foreign::relax(function);
            }
        }
        for declared in declarations.into_functions() {
            match module.symbol(&declared.name) {
                None => _ = module.add_function(declared),
                Some(_) => module.functions.push(declared),
            }
        }
        // One that forbids a verdict must not be hidden by a nearer one that does not.
        let (fatal, others): (Vec<_>, Vec<_>) = obstacles
            .into_iter()
            .partition(|(_, obstacle)| obstacle.kind == ObstacleKind::ScalableLayout);
        let mut obstacles = self.spread_to_users(others);
        obstacles.extend(self.spread_to_users(fatal));
        Lowered { module, obstacles, intermediates }
    }
}

fn matching(functions: &[Function], test: impl Fn(&Function) -> bool) -> Vec<(Symbol, ())> {
    let found = functions.iter().enumerate().filter(|(_, function)| test(function));
    found.map(|(index, _)| (Symbol::Function(FunctionId::new(index)), ())).collect()
}
