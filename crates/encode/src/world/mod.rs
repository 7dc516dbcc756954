//! The inputs that both sides share.

pub mod common;
pub mod effects;
pub mod globals;
pub mod slots;
pub mod tags;

use common::Common;
use effects::Effects;
use globals::Globals;
use lockstep_ir::{
    CastOp, Exposure, Function, Instruction, Intrinsic, ModRef, Opcode, Type, same_function,
};
use lockstep_model::{Claim, Enforcement, Side};
use lockstep_term::{Sort, Term, Terms};
use slots::LocalSlots;
use tags::Tags;

use crate::blocks::{self, BlockClass, Blocks, WILDCARD};
use crate::claims::{claims_with, must_be_defined};
use crate::settings::{Callees, Program, Result, Settings, Stop};
use crate::value::{BASED_ON_BITS, Lane, Origin};

impl World<'_> {
    pub fn parameter_blocks(
        &self,
        wanted: impl Fn(&lockstep_ir::ValueAttributes) -> bool,
    ) -> impl Iterator<Item = (usize, Term)> {
        let attributes = &self.source.function().attributes.parameters;
        let chosen = self
            .arguments
            .iter()
            .enumerate()
            .filter(move |&(position, _)| wanted(&attributes[position]));
        chosen.filter_map(|(position, input)| Some((position, input.lanes.first()?.origin?.block)))
    }

    /// Whether it can matter to a read which parameter its pointer is based on.
    pub fn tells_routes_apart(&self) -> bool {
        let attributes = |side| &self.program(side).function().attributes.parameters;
        (Side::BOTH.into_iter().flat_map(attributes))
            .any(|it| it.noalias || !it.initializes.is_empty())
    }

    /// The source's `noalias` parameters, each with its block.
    pub fn noalias_parameters(&self) -> impl Iterator<Item = (usize, Term)> {
        self.parameter_blocks(|attributes| attributes.noalias && attributes.byval.is_none())
    }

    pub(crate) fn is_dereferenceable_parameter(&self, block: Term) -> Term {
        let promised = self.parameter_blocks(|attributes| {
            attributes.dereferenceable > 0 || attributes.dereferenceable_or_null > 0
        });
        self.terms.or_all(promised.map(|(_, parameter)| blocks::same(self.terms, block, parameter)))
    }

    /// What kind of block has this number.
    pub fn classify(&self, number: u64) -> BlockClass<'_> {
        match number {
            blocks::NULL => BlockClass::Null,
            WILDCARD => BlockClass::Wildcard,
            blocks::FIRST_LOCAL.. => BlockClass::Local,
            _ => self.globals.name_of(number).map_or(BlockClass::Outside, BlockClass::Global),
        }
    }
}

const MAX_INTEGER_BITS: u32 = 4096;

const MAX_LANES: u64 = 1024;

pub struct World<'a> {
    pub terms: &'a Terms,
    pub settings: Settings,
    pub arguments: Vec<Input>,
    pub blocks: Blocks<'a>,
    pub effects: Effects<'a>,
    pub source: Program<'a>,
    pub target: Program<'a>,
    pub globals: Globals<'a>,
    pub slots: LocalSlots,
    pub tags: Tags,
    pub common: Common,
    /// Whether input bytes have a provenance. Without pointers in memory, nothing could tell.
    pub pointers_in_memory: bool,
    /// Whether the source loads a pointer from anything but a slot.
    pub source_loads_pointers: bool,
    /// Whether some access is of a type that does not fill its last byte.
    pub odd_sizes: bool,
    pub has_atomics: bool,
    /// Whether the source's parameters, result or arguments limit which other pointers there may be.
    pub has_pointer_promises: bool,
    /// The positions of the pointer parameters of which either side promises something that callees can break.
    pub watched: Vec<usize>,
    /// Just one side calls itself, so that its recursion stands for a loop.
    pub recursion_is_one_sided: bool,
    /// That of the first landing pad.
    pub exception_type: Option<Type>,
    /// The position in `RoundingMode::ALL` of the mode in force. It is an input only if the source's arithmetic is constrained.
    pub rounding: Term,
    /// The target may have a `ptrtoaddr` in the place of a `ptrtoint`, or before one that comes too late.
    pub may_lose_exposure: bool,
    /// The target may make a pointer from an address whose provenance it has not exposed.
    pub forges_pointers: bool,
    /// Some pointers are narrower than [`Blocks::pointer_bits`], and their addresses are padded with zeros.
    pub has_narrow_pointers: bool,
    pub has_several_spaces: bool,
    /// The target may compare the addresses of its arrays, and the source does not.
    pub checks_overlap: bool,
    /// Of the functions that may be run, on either side.
    pub personalities: Vec<String>,
    /// How many of the source's copies have no fixed length.
    pub long_copies: usize,
    labels: std::cell::RefCell<rustc_hash::FxHashMap<String, usize>>,
}

/// A value that comes from outside.
#[derive(Clone, Debug)]
pub struct Input {
    pub lanes: Vec<Lane>,
    /// The whole value is undef, and the lanes do not count.
    pub is_undef: Term,
}

impl<'a> World<'a> {
    pub fn new(
        terms: &'a Terms,
        source: Program<'a>,
        target: Program<'a>,
        settings: Settings,
    ) -> Result<Self> {
        let bodies = [source, target].map(|program| bodies(program, settings.callees));
        let instructions = || bodies.iter().flatten().flat_map(|function| &function.instructions);
        require_same_interface(source, target)?;
        let personalities = ([source, target].iter().zip(&bodies))
            .flat_map(|(program, bodies)| {
                bodies.iter().filter_map(|it| {
                    Some(program.module.display_value(it, it.personality.as_ref()?))
                })
            })
            .collect();
        let spaces = address_spaces(bodies.iter().flatten().copied());
        let pointers_in_memory = instructions().any(moves_pointers);
        let source_loads_pointers = bodies[0].iter().any(|it| loads_pointers(source, it));
        let odd_sizes = instructions().filter_map(accessed_type).any(|ty| has_odd_size(source, ty));
        if !spaces.is_empty() {
            require_same_memory_rules(source, target, &spaces)?;
        }
        let layout = &source.module.data_layout;
        let widths = |&space: &u32| (layout.pointer_bits(space), layout.index_bits(space));
        let space = spaces.iter().copied().max_by_key(widths).unwrap_or(0);
        let [old_casts, new_casts] = bodies.each_ref().map(|bodies| {
            let opcodes = bodies.iter().flat_map(|it| &it.instructions).map(|it| &it.opcode);
            let exposes =
                |it: &&Opcode| matches!(it, Opcode::Cast(CastOp::PtrToInt | CastOp::PtrToAddr));
            opcodes.filter(exposes).collect::<Vec<_>>()
        });
        let null_is_valid = spaces.iter().any(|&space| space != 0)
            || source.function().attributes.function.null_pointer_is_valid;
        let blocks =
            Blocks::new(terms, layout.pointer_bits(space), layout.index_bits(space), null_is_valid);
        let globals = Globals::new(&blocks, [source, target], &bodies)?;
        let is_constrained = bodies[0].iter().any(|function| function.has_constrained_arithmetic());
        let mut world = World {
            terms,
            exception_type: instructions()
                .find(|each| {
                    matches!(each.opcode, Opcode::LandingPad { .. })
                        && each.ty.lane_count() <= MAX_LANES
                })
                .map(|each| each.ty.clone()),
            watched: (0..source.function().parameters.len())
                .filter(|&position| is_watched(source, position) || is_watched(target, position))
                .collect(),
            recursion_is_one_sided: calls_itself(source) != calls_itself(target),
            may_lose_exposure: (old_casts != new_casts
                || instructions().any(|it| it.opcode == Opcode::Cast(CastOp::IntToPtr)))
                && old_casts.contains(&&Opcode::Cast(CastOp::PtrToInt)),
            forges_pointers: (bodies[1].iter().flat_map(|it| &it.instructions))
                .any(|it| matches!(it.opcode, Opcode::Cast(CastOp::IntToPtr | CastOp::PtrToAddr))),
            has_narrow_pointers: spaces.iter().any(|it| widths(it) != widths(&space)),
            has_several_spaces: spaces.len() > 1,
            checks_overlap: new_casts.len() > old_casts.len(),
            personalities,
            labels: Default::default(),
            long_copies: bodies[0]
                .iter()
                .flat_map(|it| &it.instructions)
                .filter(|it| is_copy(it) && it.operands[2].as_u64().is_none())
                .count(),
            has_pointer_promises: false,
            has_atomics: instructions().any(Instruction::is_unordered_atomic),
            rounding: if is_constrained {
                terms.var("rounding", Sort::BitVec(2))
            } else {
                terms.zero(2)
            },
            effects: Effects::new(terms, blocks.pointer_bits),
            slots: LocalSlots::new(source, target),
            tags: Default::default(),
            common: Common::new(settings.shadows),
            arguments: Vec::new(),
            settings,
            blocks,
            source,
            target,
            globals,
            pointers_in_memory,
            source_loads_pointers,
            odd_sizes,
        };
        let is_exclusive = |it: &lockstep_ir::CallAttributes| {
            it.result.noalias || it.parameters.iter().any(|it| it.noalias)
        };
        let mut calls = source.function().instructions.iter().filter_map(|it| it.opcode.call());
        world.has_pointer_promises = !world.watched.is_empty()
            || is_exclusive(&source.function().attributes)
            || calls.any(|it| is_exclusive(&it.attributes));
        world.arguments = (0..source.function().parameters.len())
            .map(|at| world.argument(at))
            .collect::<Result<_>>()?;
        if let Some(ty) = &world.exception_type {
            world.require_type(ty, Side::Source, source.function().line)?;
        }
        Ok(world)
    }

    pub fn program(&self, side: Side) -> Program<'a> {
        match side {
            Side::Source => self.source,
            Side::Target => self.target,
        }
    }

    /// A number above 0 that both sides know this label by.
    pub(crate) fn number_label(&self, name: String) -> usize {
        let mut labels = self.labels.borrow_mut();
        let next = labels.len() + 1;
        *labels.entry(name).or_insert(next)
    }

    /// The bits that a pointer of this type has of an address, at the width of every other's.
    pub fn address_in(&self, ty: &Type, address: Term) -> Term {
        let space = ty.address_space().unwrap_or(0);
        let width = self.source.module.data_layout.pointer_bits(space);
        self.terms.zext(self.terms.zext(address, width), self.blocks.pointer_bits)
    }

    /// Whether both modules define this function, and it and all that it calls are the same in both.
    pub fn is_unchanged(&self, name: &str) -> bool {
        let (source, target) = (self.source.module, self.target.module);
        let is_same = |id| {
            let function = source.function(id);
            target.find_function(&function.name).is_some_and(|theirs| {
                function.is_declaration() || same_function(source, id, target, theirs)
            })
        };
        source
            .find_function(name)
            .is_some_and(|id| source.with_callees(id).into_iter().all(is_same))
    }

    fn argument(&self, position: usize) -> Result<Input> {
        let function = self.source.function();
        let parameter = &function.parameters[position];
        self.require_type(&parameter.ty, Side::Source, function.line)?;
        let defined = must_be_defined(&function.attributes.parameters[position]);
        let may_be_undef = !defined && self.settings.undef_arguments.contains(&(position as u32));
        Ok(self.input(
            &parameter.name,
            &parameter.ty,
            !defined && self.settings.poison_inputs,
            may_be_undef,
        ))
    }

    /// Fresh variables for a value whose pointers point at non-local blocks.
    pub fn input(&self, name: &str, ty: &Type, may_be_poison: bool, may_be_undef: bool) -> Input {
        let t = self.terms;
        let flag = |wanted, role| {
            if wanted { t.var(format!("{name}.{role}"), Sort::Bool) } else { Term::FALSE }
        };
        let lane = |ty: &Type| {
            let (poison, sort) = (flag(may_be_poison, "poison"), Sort::BitVec(self.width(ty)));
            if !matches!(ty, Type::Ptr(_)) {
                return Lane::new(t.var(name, sort), poison);
            }
            let block = self.blocks.unknown(&format!("{name}.block"));
            let offset = t.var(format!("{name}.offset"), sort);
            let origin = Origin { block, offset, based_on: t.zero(BASED_ON_BITS) };
            Lane::pointer(
                self.address_in(ty, t.add(self.blocks.base(block), offset)),
                poison,
                origin,
            )
        };
        Input {
            lanes: ty.lane_types().iter().map(lane).collect(),
            is_undef: flag(may_be_undef, "undef"),
        }
    }

    /// The width of a lane of a supported type.
    pub fn width(&self, ty: &Type) -> u32 {
        let float = || ty.float_kind().map(|kind| kind.bits());
        ty.int_width().or_else(float).unwrap_or(self.blocks.pointer_bits)
    }

    /// Whether memory that a parameter of this side points to may count as not yet written.
    pub fn initialises(&self, side: Side) -> bool {
        self.program(side)
            .function()
            .attributes
            .parameters
            .iter()
            .any(|it| !it.initializes.is_empty())
    }

    pub fn require_type(&self, ty: &Type, side: Side, line: u32) -> Result<()> {
        let too_large = |what: String| Err(Stop::TooLarge { side, line, what });
        if ty.lane_count() > MAX_LANES {
            return too_large(format!("a value of more than {MAX_LANES} lanes"));
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match ty {
                Type::Int(bits) if *bits > MAX_INTEGER_BITS => {
                    return too_large(format!("an integer of more than {MAX_INTEGER_BITS} bits"));
                }
                Type::Void | Type::Int(_) | Type::Ptr(_) => {}
                // Of `x86_fp80` only the bits are known, so arithmetic on it stops by itself.
                Type::Float(kind) if *kind != lockstep_ir::FloatKind::PpcFp128 => {}
                Type::Vector { element, .. } | Type::Array { element, .. } => pending.push(element),
                Type::Struct(body) => pending.extend(&body.fields),
                Type::ScalableVector { .. } => {
                    return Err(Stop::Unsupported {
                        side,
                        line,
                        construct: format!("the scalable vector type `{ty}`"),
                    });
                }
                _ => {
                    return Err(Stop::Unsupported {
                        side,
                        line,
                        construct: format!("the type `{ty}`"),
                    });
                }
            }
        }
        Ok(())
    }
}

/// The function, and the callees that may run as part of it.
fn bodies(program: Program<'_>, callees: Callees) -> Vec<&Function> {
    let found = match callees {
        Callees::Unknown => vec![program.id],
        _ => program.module.with_callees(program.id),
    };
    found.into_iter().map(|id| program.module.function(id)).collect()
}

fn calls_itself(program: Program) -> bool {
    program.function().instructions.iter().any(|each| each.called_function() == Some(program.id))
}

fn is_watched(program: Program, position: usize) -> bool {
    let attributes = &program.function().attributes;
    let claims = attributes.parameters[position].claims().unwrap_or_default();
    program.function().parameters[position].ty.address_space().is_some()
        && (attributes.function.memory.argument != ModRef::READ_WRITE
            || claims.iter().any(|claim| claim.promise.enforcement() == Enforcement::Checked))
}

/// Stops at a change in how the function is called.
fn require_same_interface(source: Program, target: Program) -> Result<()> {
    let [old, new] = [source, target].map(Program::function);
    let [before, after] =
        [old, new].map(|function| claims_with(&function.attributes, &[Enforcement::Identical]));
    let only_in = |these: &[(usize, Claim)], others: &[(usize, Claim)]| {
        these
            .iter()
            .find(|claim| !others.contains(claim))
            .map(|(_, claim)| claim.promise.to_string())
    };
    let is_private =
        |program: Program| Exposure::new(program.module).is_only_called(program.module, program.id);
    let changed = only_in(&before, &after)
        .or_else(|| only_in(&after, &before))
        .or_else(|| (old.gc != new.gc).then(|| "`gc`".to_owned()))
        .or_else(|| {
            (old.convention != new.convention && !(is_private(source) && is_private(target)))
                .then(|| "the calling convention".to_owned())
        });
    changed.map_or(Ok(()), |what| {
        let construct = format!("a change in how the function is called ({what})");
        Err(Stop::Unsupported { side: Side::Target, line: new.line, construct })
    })
}

/// The address spaces of the pointers that the functions compute with. A direct callee is not one of them.
fn address_spaces<'a>(functions: impl Iterator<Item = &'a Function>) -> Vec<u32> {
    let mut pending = Vec::new();
    for function in functions {
        pending.extend(&function.ty.parameters);
        for instruction in &function.instructions {
            let operands = if instruction.called_function().is_some() {
                instruction.arguments()
            } else {
                instruction.operands()
            };
            pending.extend(operands.iter().map(|operand| &operand.ty).chain([&instruction.ty]));
            let mut constants: Vec<_> = operands.iter().collect();
            while let Some(operand) = constants.pop() {
                let inner = operand.as_constant().map_or(&[][..], lockstep_ir::Constant::parts);
                pending.extend(inner.iter().map(|operand| &operand.ty));
                constants.extend(inner);
            }
        }
    }
    let mut spaces = Vec::new();
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Ptr(space) if !spaces.contains(space) => spaces.push(*space),
            Type::Vector { element, .. } | Type::Array { element, .. } => pending.push(element),
            Type::Struct(body) if ty.lane_count() <= MAX_LANES => pending.extend(&body.fields),
            _ => {}
        }
    }
    spaces
}

fn require_same_memory_rules(source: Program, target: Program, spaces: &[u32]) -> Result<()> {
    let unsupported = |construct: &str| {
        Err(Stop::Unsupported {
            side: Side::Target,
            line: target.function().line,
            construct: construct.to_owned(),
        })
    };
    let layouts = [source, target].map(|program| &program.module.data_layout);
    let widths = |space: &u32| {
        layouts.map(|layout| (layout.pointer_bits(*space), layout.index_bits(*space)))
    };
    let all: Vec<_> = spaces.iter().map(widths).collect();
    let widest = all.iter().map(|it| it[0]).max().unwrap_or_default();
    let is_odd = |(pointer, index): (u32, u32)| {
        !(8..=widest.1.min(64)).contains(&index) || pointer > 64 || pointer % 8 != 0
    };
    let null_is_valid =
        |program: Program| program.function().attributes.function.null_pointer_is_valid;
    if all.iter().any(|[old, new]| old != new) {
        unsupported("a change in the width of pointers")
    } else if all.iter().any(|it| is_odd(it[0])) {
        unsupported("a pointer or index of this width")
    } else if layouts[0].big_endian != layouts[1].big_endian {
        unsupported("a change of byte order")
    } else if null_is_valid(source) != null_is_valid(target) {
        unsupported("a change of `null_pointer_is_valid`")
    } else {
        Ok(())
    }
}

/// The type that a load or a store moves.
pub fn accessed_type(instruction: &Instruction) -> Option<&Type> {
    match &instruction.opcode {
        Opcode::Load(_) => Some(&instruction.ty),
        Opcode::Store(_) => Some(&instruction.operands[0].ty),
        Opcode::Call(call) => match call.intrinsic? {
            Intrinsic::MaskedLoad | Intrinsic::MaskedGather => Some(&instruction.ty),
            Intrinsic::MaskedStore | Intrinsic::MaskedScatter => Some(&instruction.operands[0].ty),
            _ => None,
        },
        _ => None,
    }
}

fn moves_pointers(instruction: &Instruction) -> bool {
    accessed_type(instruction).is_some_and(holds_pointer) || is_copy(instruction)
}

fn is_copy(instruction: &Instruction) -> bool {
    use Intrinsic::{Memcpy, MemcpyAtomic, MemcpyInline, Memmove, MemmoveAtomic};
    matches!(
        instruction.opcode.call().and_then(|call| call.intrinsic),
        Some(Memcpy | MemcpyInline | MemcpyAtomic | Memmove | MemmoveAtomic)
    )
}

pub(crate) fn holds_pointer(ty: &Type) -> bool {
    ty.lane_count() <= MAX_LANES
        && ty.lane_types().iter().any(|lane| lane.address_space().is_some())
}

fn loads_pointers(program: Program, function: &Function) -> bool {
    let reads = |it: &Instruction| {
        it.opcode.call().is_some_and(|call| call.intrinsic.is_some()) || accessed_type(it).is_some()
    };
    let mut loads = function
        .instructions
        .iter()
        .enumerate()
        .filter(|(_, it)| reads(it) && holds_pointer(&it.ty))
        .peekable();
    loads.peek().is_some() && {
        let slots = lockstep_ir::Slots::new(
            function,
            &program.module.data_layout,
            &lockstep_ir::Cfg::new(function),
        );
        loads.any(|(at, _)| slots.use_by(function, lockstep_ir::InstructionId::new(at)).is_none())
    }
}

fn has_odd_size(program: Program, ty: &Type) -> bool {
    let odd =
        |ty: &Type| program.module.data_layout.size_in_bits(ty).is_some_and(|bits| bits % 8 != 0);
    if ty.is_aggregate() {
        ty.lane_count() <= MAX_LANES && ty.lane_types().iter().any(odd)
    } else {
        odd(ty)
    }
}
