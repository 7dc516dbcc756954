//! The two functions of a pair, with what can be worked out once for all their runs.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use lockstep_ir::{
    CallAttributes, Cfg, Constant, Constrained, DataLayout, Dominators, Function, FunctionId,
    Instruction, Intrinsic, LibraryFunction, LoopForest, Module, Opcode, Operand, Symbol, Type,
    Value,
};
use lockstep_model::{Caveat, Enforcement, Place, Promise};

use crate::witness::Side;

const MAX_WIDTH: u32 = 4096;
const MAX_LANES: u64 = 1 << 14;

/// A source and a target function with the same signature.
pub struct Pair<'m> {
    pub source: Program<'m>,
    pub target: Program<'m>,
    /// What the landing pads of both sides give.
    pub(crate) exception_type: Type,
}

impl<'m> Pair<'m> {
    pub fn new(
        source_module: &'m Module,
        source: FunctionId,
        target_module: &'m Module,
        target: FunctionId,
    ) -> Self {
        let (source, target) =
            (Program::new(source_module, source), Program::new(target_module, target));
        let pad = [&source, &target]
            .into_iter()
            .flat_map(|program| program.functions())
            .filter(|function| function.personality.is_some())
            .flat_map(|function| &function.instructions)
            .find(|each| matches!(each.opcode, Opcode::LandingPad { .. }))
            .filter(|pad| unsupported_type(&source_module.data_layout, &pad.ty).is_none());
        Pair { exception_type: pad.map_or(Type::Void, |pad| pad.ty.clone()), source, target }
    }

    pub fn side(&self, side: Side) -> &Program<'m> {
        match side {
            Side::Source => &self.source,
            Side::Target => &self.target,
        }
    }
}

/// One function in its module.
pub struct Program<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    pub(crate) id: FunctionId,
    /// The globals and functions that it can reach through its code, its callees and initialisers.
    pub(crate) symbols: Vec<Symbol>,
    codes: Vec<OnceLock<Code>>,
}

/// Facts about a function that has a body.
pub(crate) struct Code {
    /// Added to an instruction's index to give its site. It is 0 for the function of the pair.
    pub first_site: u32,
    pub cfg: Cfg,
    pub loops: LoopForest,
    pub facts: Vec<Facts>,
    /// Whether some access may conflict with another.
    pub restricts_aliasing: bool,
}

/// Facts about an instruction.
pub(crate) struct Facts {
    pub unsupported: Option<String>,
    /// Something whose meaning is not modelled, and its name. `SourcePromise` concerns only the source.
    pub ignored: Option<(Caveat, String)>,
    pub is_used: bool,
    pub call: Option<CallFacts>,
    /// An `alloca` that some `llvm.lifetime.start` names.
    pub starts_dead: bool,
}

pub(crate) struct CallFacts {
    pub attributes: CallAttributes,
    pub intrinsic: Option<Intrinsic>,
    pub library: Option<LibraryFunction>,
    pub constrained: Option<Constrained>,
    pub creates_no_poison: bool,
}

impl<'m> Program<'m> {
    fn new(module: &'m Module, id: FunctionId) -> Self {
        let codes = module.functions.iter().map(|_| OnceLock::new()).collect();
        Program {
            module,
            function: module.function(id),
            id,
            symbols: reachable_symbols(module, id),
            codes,
        }
    }

    /// The global variables that it can reach.
    pub fn globals(&self) -> impl Iterator<Item = &'m lockstep_ir::Global> {
        self.symbols.iter().filter_map(|symbol| match symbol {
            Symbol::Global(id) => Some(self.module.global(*id)),
            _ => None,
        })
    }

    /// The functions that it can reach, and itself.
    pub fn functions(&self) -> impl Iterator<Item = &'m Function> {
        self.symbols.iter().filter_map(|symbol| match symbol {
            Symbol::Function(id) => Some(self.module.function(*id)),
            _ => None,
        })
    }

    /// Why its signature cannot be run, if it cannot.
    pub fn unsupported_signature(&self) -> Option<String> {
        let ty = &self.function.ty;
        let found = ty
            .parameters
            .iter()
            .chain([&ty.result])
            .find_map(|ty| unsupported_type(&self.module.data_layout, ty));
        found.or_else(|| {
            self.function.is_declaration().then(|| "a function without a body".to_owned())
        })
    }

    pub(crate) fn code(&self, id: FunctionId) -> &Code {
        self.codes[id.index()].get_or_init(|| {
            let function = self.module.function(id);
            let before = self.module.functions[..id.index()].iter().chain([self.function]);
            let first_site = if id == self.id {
                0
            } else {
                before.map(|each| each.instructions.len() as u32).sum()
            };
            let cfg = Cfg::new(function);
            let loops = LoopForest::new(function, &cfg, &Dominators::new(&cfg));
            let mut facts: Vec<Facts> =
                function.instructions.iter().map(|each| self.facts(function, each)).collect();
            for instruction in &function.instructions {
                for operand in &instruction.operands {
                    if let Value::Instruction(used) = operand.value {
                        facts[used.index()].is_used = true;
                    }
                }
                if instruction
                    .opcode
                    .call()
                    .is_some_and(|call| call.intrinsic == Some(Intrinsic::LifetimeStart))
                    && let Value::Instruction(named) = instruction.operands[0].value
                {
                    facts[named.index()].starts_dead = true;
                }
            }
            if function.may_change_float_environment() {
                facts[0].ignored = Some((Caveat::RoundingChange, String::new()));
            }
            let restricts_aliasing =
                function.attributes.parameters.iter().any(|attributes| attributes.noalias)
                    || function.instructions.iter().any(|each| {
                        each.metadata.tbaa.is_some() || !each.metadata.noalias_scopes.is_empty()
                    });
            Code { first_site, cfg, loops, facts, restricts_aliasing }
        })
    }

    fn facts(&self, function: &Function, instruction: &Instruction) -> Facts {
        let call = instruction.opcode.call().map(|call| {
            let attributes = self.module.call_attributes(instruction);
            let claims = attributes.function.claims().unwrap_or_default();
            CallFacts {
                creates_no_poison: claims
                    .iter()
                    .any(|claim| claim.promise == Promise::NoCreateUndefOrPoison),
                attributes,
                intrinsic: call.intrinsic,
                library: self.module.library_function(function, instruction),
                constrained: instruction.constrained(),
            }
        });
        let metadata = &instruction.metadata;
        let immutable =
            metadata.invariant_load || metadata.tbaa.as_ref().is_some_and(|tag| tag.immutable);
        let attachment = |name: &String| {
            let row = Promise::named(Place::Metadata, name);
            let is_promise = row.is_some_and(|row| row.enforcement() == Enforcement::Matched);
            (
                if is_promise { Caveat::SourcePromise } else { Caveat::AttributeInPart },
                format!("`!{name}`"),
            )
        };
        let attribute = call.as_ref().and_then(|call| ignored_attribute(&call.attributes));
        let ignored = (metadata.other.iter().map(attachment))
            .chain(attribute.map(|name| (Caveat::AttributeInPart, name)))
            .chain(immutable.then(|| (Caveat::SourcePromise, Promise::Invariant.to_string())))
            .max_by_key(|ignored| ignored.0 != Caveat::SourcePromise);
        let mut types =
            instruction.operands.iter().map(|operand| &operand.ty).chain([&instruction.ty]);
        let unsupported = unsupported_opcode(instruction)
            .or_else(|| types.find_map(|ty| unsupported_type(&self.module.data_layout, ty)));
        Facts { unsupported, ignored, call, is_used: false, starts_dead: false }
    }
}

pub(crate) fn ignored_attribute(attributes: &CallAttributes) -> Option<String> {
    let name = attributes.unsupported()?;
    Some(format!("the attribute {name}"))
}

fn unsupported_opcode(instruction: &Instruction) -> Option<String> {
    let keyword = instruction.opcode.keyword();
    match &instruction.opcode {
        Opcode::Load(access) | Opcode::Store(access)
            if access.ordering.is_some() && !instruction.is_unordered_atomic() =>
        {
            Some(format!("atomic {keyword}"))
        }
        Opcode::Alloca { marker: Some(marker), .. } => Some(format!("alloca {marker}")),
        Opcode::Call(call) | Opcode::Invoke { call, .. }
            if call.intrinsic != Some(Intrinsic::Assume) && !call.bundles.is_empty() =>
        {
            Some(format!("the operand bundle \"{}\"", call.bundles[0].tag))
        }
        _ => None,
    }
}

pub(crate) fn unsupported_type(layout: &DataLayout, ty: &Type) -> Option<String> {
    let mut pending = vec![ty];
    while let Some(part) = pending.pop() {
        let supported = match part {
            Type::Void | Type::Metadata => true,
            Type::Int(width) => *width <= MAX_WIDTH,
            Type::Float(kind) => *kind != lockstep_ir::FloatKind::PpcFp128,
            Type::Ptr(space) => {
                layout.pointer_bits(*space) <= 64 && !layout.non_integral.contains(space)
            }
            Type::Vector { element, .. } | Type::Array { element, .. } => {
                pending.push(element);
                true
            }
            Type::Struct(body) => {
                pending.extend(body.fields.iter().filter(|field| field.lane_count() > 0));
                true
            }
            _ => false,
        };
        if !supported || part.lane_count() > MAX_LANES {
            return Some(format!("the type {part:#}"));
        }
    }
    None
}

fn reachable_symbols(module: &Module, root: FunctionId) -> Vec<Symbol> {
    let operands =
        |id| module.function(id).instructions.iter().flat_map(|instruction| &instruction.operands);
    let mut pending: Vec<&Operand> = operands(root).collect();
    let (mut globals, mut functions, mut aliases) =
        (BTreeSet::new(), BTreeSet::from([root]), BTreeSet::new());
    let possible_callees =
        module.function(root).instructions.iter().flat_map(|each| &each.metadata.callees);
    for &id in possible_callees {
        if functions.insert(id) {
            pending.extend(operands(id));
        }
    }
    while let Some(operand) = pending.pop() {
        match operand.as_constant() {
            Some(Constant::Global(id)) if globals.insert(*id) => {
                pending.extend(&module.global(*id).initializer)
            }
            Some(Constant::Function(id)) if functions.insert(*id) => pending.extend(operands(*id)),
            Some(Constant::Alias(id)) if aliases.insert(*id) => {
                pending.push(&module.alias(*id).target)
            }
            Some(Constant::Aggregate(members)) => pending.extend(members.iter()),
            Some(Constant::Splat(lane)) => pending.push(lane),
            Some(Constant::Expression(expression)) => pending.extend(&expression.operands),
            _ => {}
        }
    }
    globals
        .into_iter()
        .map(Symbol::Global)
        .chain(functions.into_iter().map(Symbol::Function))
        .collect()
}
