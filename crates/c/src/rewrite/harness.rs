//! A caller for each of the two functions. Both callers have the same parameters, one for each scalar of the input.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_ir::*;

use super::calls::OUTERMOST;
use super::formula::{Writer, conjuncts, equates, equates_heaps, number};
use super::undefined::Check;
use super::{Obstacle, SOURCE, TARGET};
use crate::annotations::{Annotations, Purpose};
use crate::edit::{Editor, add_tag, declare, int};
use crate::padding::{self, Outside};
use crate::types::{self, CType, Leaf, Shape, first_line};

const COUNT: Type = Type::Int(16);

/// A parameter of the callers.
#[derive(Clone)]
pub(crate) struct Input {
    /// As C would write it, such as `a.x`.
    pub name: String,
    pub ty: Type,
    /// The side in whose module the C type is, and its node.
    pub c_type: (usize, Option<MetadataId>),
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    /// It points to a struct that is passed by value.
    Copied,
    /// It points to where a large result goes.
    Result,
    /// It stands for something in the source's run.
    Hidden,
}

impl Input {
    pub(super) fn hidden(ty: Type) -> Self {
        Self { name: String::new(), ty, c_type: (SOURCE, None), role: Role::Hidden }
    }
}

/// A call of a function of both files.
pub(crate) struct Visit {
    pub functions: [FunctionId; 2],
    /// The input that says how often it is made, if it only prepares the one that is compared.
    pub repeats: Option<usize>,
    pub arguments: [Vec<Argument>; 2],
}

/// A parameter of C's.
#[derive(Clone)]
pub(crate) struct Argument {
    pub name: String,
    pub inputs: std::ops::Range<usize>,
    /// For a struct that is passed in registers: its type in the source, and the types of those.
    pub pieces: Option<(Option<MetadataId>, Vec<Type>)>,
}

/// How far the IR says what the annotations do.
#[derive(Default)]
pub(super) struct Exactness {
    pub drops_assumption: bool,
    pub drops_claim: bool,
    pub heaps_may_differ: bool,
}

pub(super) struct Harness<'a> {
    originals: [&'a Module; 2],
    annotations: &'a Annotations,
    pub inputs: Vec<Input>,
    pub visits: Vec<Visit>,
    /// The input that stands for the source's result.
    claimed: Option<usize>,
    /// Some struct that is passed in registers has bits that no input sets.
    pub passes_padding: bool,
}

fn bare(name: &str) -> &str {
    name.trim_matches(['%', '"'])
}

impl<'a> Harness<'a> {
    /// `earlier` has the functions that may be called beforehand.
    pub fn new(
        originals: [&'a Module; 2],
        roots: [FunctionId; 2],
        earlier: &[[FunctionId; 2]],
        annotations: &'a Annotations,
    ) -> Result<Self, Obstacle> {
        let mut harness = Self {
            originals,
            annotations,
            inputs: Vec::new(),
            visits: Vec::new(),
            claimed: None,
            passes_padding: false,
        };
        let own = harness.add_arguments(SOURCE, roots[SOURCE], "")?;
        let arguments = if annotations.relates_inputs() {
            harness.relate(own, roots[TARGET])?
        } else {
            [own.clone(), own]
        };
        for &functions in earlier {
            let name = &originals[SOURCE].function(functions[SOURCE]).name;
            let repeats = Some(harness.inputs.len());
            harness.inputs.push(Input {
                name: format!("earlier calls of {name}"),
                role: Role::Value,
                ..Input::hidden(COUNT)
            });
            let own =
                harness.add_arguments(SOURCE, functions[SOURCE], &format!("{name}'s earlier "))?;
            harness.visits.push(Visit { functions, repeats, arguments: [own.clone(), own] });
        }
        harness.visits.push(Visit { functions: roots, repeats: None, arguments });
        let result = &originals[SOURCE].function(roots[SOURCE]).ty.result;
        if annotations.relates_outputs() && matches!(result, Type::Int(_) | Type::Ptr(_)) {
            harness.claimed = Some(harness.inputs.len());
            harness.inputs.push(Input::hidden(result.clone()));
        }
        Ok(harness)
    }

    fn add_arguments(
        &mut self,
        side: usize,
        id: FunctionId,
        prefix: &str,
    ) -> Result<Vec<Argument>, Obstacle> {
        let (module, mut arguments) = (self.originals[side], Vec::<Argument>::new());
        let function = module.function(id);
        let refuse =
            |what: &str| Obstacle { what: what.into(), side, line: first_line(module, function) };
        if function.ty.variadic {
            return Err(refuse("a variable number of parameters"));
        }
        for (parameter, attributes) in
            function.parameters.iter().zip(&function.attributes.parameters)
        {
            let name = bare(&parameter.name).split(".coerce").next().unwrap_or_default();
            if let Some(Argument { pieces: Some((_, pieces)), .. }) =
                arguments.last_mut().filter(|it| it.name == name)
            {
                pieces.push(parameter.ty.clone());
                continue;
            }
            let declared =
                types::parameter(module, function, name).map(types::Node::ty).unwrap_or_default();
            let (role, c_type) = match (&attributes.sret, &attributes.byval) {
                (Some(_), _) => (Role::Result, types::result_type(module, function)),
                (_, Some(_)) => (Role::Copied, declared),
                _ => (Role::Value, declared),
            };
            let node = |ty: CType| ty.node.map(|it| it.id);
            let input = |path: &str, ty, c_type| Input {
                name: format!("{prefix}{name}{path}"),
                ty,
                c_type: (side, node(c_type)),
                role,
            };
            let (first, mut pieces) = (self.inputs.len(), None);
            if c_type.is_record()
                && name != bare(&parameter.name)
                && side == SOURCE
                && !self.annotations.relates_inputs()
            {
                let leaves =
                    c_type.leaves().ok_or_else(|| refuse("a parameter with so many members"))?;
                self.inputs
                    .extend(leaves.iter().map(|leaf| input(&leaf.path, leaf.ir_type(), leaf.ty)));
                self.passes_padding |=
                    leaves.iter().map(|it| it.width).sum::<u64>() < c_type.bits();
                pieces = Some((node(c_type), vec![parameter.ty.clone()]));
            } else {
                self.inputs.push(input("", parameter.ty.clone(), c_type));
            }
            arguments.push(Argument {
                name: name.into(),
                inputs: first..self.inputs.len(),
                pieces,
            });
        }
        Ok(arguments)
    }

    /// Under `rel_in`, the target has inputs of its own, but for those that are said to equal one of the source's.
    fn relate(
        &mut self,
        sources: Vec<Argument>,
        target: FunctionId,
    ) -> Result<[Vec<Argument>; 2], Obstacle> {
        let shared = self.inputs.len();
        let mut targets = self.add_arguments(TARGET, target, "")?;
        for (argument, own) in targets.iter_mut().zip(self.inputs.split_off(shared)) {
            let is_equal = |other: &&Argument| {
                self.inputs[other.inputs.start].ty == own.ty
                    && self
                        .annotations
                        .conditions
                        .iter()
                        .filter(|it| it.purpose == Purpose::Input)
                        .any(|condition| {
                            let names = [
                                condition.spelling(&other.name, SOURCE),
                                condition.spelling(&argument.name, TARGET),
                            ];
                            conjuncts(condition).iter().any(|formula| equates(formula, &names))
                        })
            };
            argument.inputs =
                sources.iter().find(is_equal).map(|it| it.inputs.clone()).unwrap_or_else(|| {
                    self.inputs.push(Input { name: format!("{}₂", own.name), ..own.clone() });
                    self.inputs.len() - 1..self.inputs.len()
                });
        }
        for argument in
            sources.iter().filter(|it| targets.iter().all(|other| other.inputs != it.inputs))
        {
            self.inputs[argument.inputs.start].name.push('₁');
        }
        Ok([sources, targets])
    }

    fn input(&self, position: usize) -> Operand {
        Operand { ty: self.inputs[position].ty.clone(), value: Value::Argument(position as u32) }
    }

    fn compared(&self) -> &Visit {
        &self.visits[self.visits.len() - 1]
    }

    fn result_type(&self, side: usize) -> CType<'a> {
        types::result_type(
            self.originals[side],
            self.originals[side].function(self.compared().functions[side]),
        )
    }

    pub fn write(&self, module: &mut Module, side: usize, exactness: &mut Exactness) -> FunctionId {
        let own = module.function(self.compared().functions[side]).clone();
        let name = format!(
            "{}.checked",
            self.originals[SOURCE].function(self.compared().functions[SOURCE]).name
        );
        let id = declare(
            module,
            &name,
            FunctionType { result: Type::Void, parameters: Vec::new(), variadic: false },
        );
        let mut editor = Editor::new(module, id);
        (editor.line, editor.function.line) = (own.line, own.line);
        for input in &self.inputs {
            editor.add_parameter(&input.name, input.ty.clone());
        }
        editor.new_block("entry");
        // A run of the source that never ends is left out.
        Arc::make_mut(&mut editor.function.attributes.function).mustprogress = side == SOURCE;
        let arguments = &self.compared().arguments[side];
        if self.visits.len() == 1 {
            let passed = arguments.iter().flat_map(|it| {
                std::iter::repeat_n(it, it.pieces.as_ref().map_or(1, |it| it.1.len()))
            });
            for (argument, attributes) in passed
                .zip(&own.attributes.parameters)
                .filter(|it| it.0.pieces.is_none() && it.1.sret.is_none())
            {
                let promised = Arc::make_mut(
                    &mut editor.function.attributes.parameters[argument.inputs.start],
                );
                (promised.noalias, promised.nonnull) = (attributes.noalias, attributes.nonnull);
            }
        }
        if side == SOURCE {
            self.assume_objects_apart(&mut editor);
        }
        self.assume_precondition(&mut editor, side, exactness);
        let mut result = None;
        for visit in &self.visits {
            match visit.repeats {
                Some(count) => repeat(&mut editor, self.input(count), |editor| {
                    _ = self.call(editor, visit, side)
                }),
                None => {
                    result =
                        Some(self.call(&mut editor, visit, side)).filter(|it| it.ty != Type::Void)
                }
            }
        }
        let returns = own.instructions.iter().filter(|it| it.opcode == Opcode::Ret);
        editor.line = returns.map(|it| it.line).max().unwrap_or(own.line);
        let result = match result {
            _ if self.annotations.relates_outputs() => {
                self.require_postcondition(&mut editor, side, result, exactness);
                None
            }
            result => result.map(|result| self.visible_part(&mut editor, result)),
        };
        Arc::make_mut(&mut editor.function.ty).result =
            result.as_ref().map_or(Type::Void, |it| it.ty.clone());
        editor.end(Opcode::Ret, result);
        editor.finish();
        id
    }

    /// Nothing else is where a result goes, and two structs of one type are the same or do not overlap.
    fn assume_objects_apart(&self, editor: &mut Editor) {
        let mut structs: Vec<(usize, _, u64)> = Vec::new();
        for (position, input) in self.inputs.iter().enumerate().filter(|it| it.1.ty == Type::PTR) {
            let (side, id) = input.c_type;
            let ty = CType::new(id.map(|id| types::Node { module: self.originals[side], id }));
            if input.role == Role::Result {
                Arc::make_mut(&mut editor.function.attributes.parameters[position]).noalias = true;
                for other in (0..self.inputs.len())
                    .filter(|&at| at != position && self.inputs[at].role == Role::Copied)
                {
                    editor.assume_that(
                        "separate_storage",
                        vec![self.input(position), self.input(other)],
                    );
                }
            } else if let Shape::Pointer(to) = ty.shape()
                && to.is_record()
                && to.bits() > 8
            {
                structs.push((position, (side, to.identity()), to.bits() / 8));
            }
        }
        for (index, (first, ty, size)) in structs.iter().enumerate() {
            for (second, ..) in structs[..index].iter().filter(|it| it.1 == *ty) {
                let [a, b] = [*first, *second]
                    .map(|at| editor.cast(CastOp::PtrToInt, self.input(at), Type::Int(64)));
                let (same, distance) = (
                    editor.compare(IntPredicate::Eq, a.clone(), b.clone()),
                    editor.binary(BinaryOp::Sub, a, b),
                );
                let shifted = editor.binary(BinaryOp::Add, distance, int(&Type::Int(64), size - 1));
                let apart =
                    editor.compare(IntPredicate::Uge, shifted, int(&Type::Int(64), 2 * size - 1));
                let holds = editor.binary(BinaryOp::Or, same, apart);
                editor.assume(holds);
            }
        }
    }

    fn call(&self, editor: &mut Editor, visit: &Visit, side: usize) -> Operand {
        let (mut arguments, mut large_result) = (Vec::new(), None);
        for argument in &visit.arguments[side] {
            let node = |id: Option<MetadataId>| {
                CType::new(id.map(|id| types::Node { module: self.originals[SOURCE], id }))
            };
            let Some((whole, pieces)) = &argument.pieces else {
                let (input, mut passed) =
                    (&self.inputs[argument.inputs.start], self.input(argument.inputs.start));
                if input.role == Role::Result {
                    let callee = editor.module.function(visit.functions[side]);
                    let ty = callee.attributes.parameters[arguments.len()]
                        .sret
                        .clone()
                        .unwrap_or(Type::Int(8));
                    let size = editor.module.data_layout.alloc_size(&ty).unwrap_or(0);
                    let local = editor.entry_alloca("result", ty);
                    large_result =
                        Some((std::mem::replace(&mut passed, local.clone()), local, size));
                }
                arguments.push(passed);
                continue;
            };
            let size = node(*whole).bits().div_ceil(64) * 8;
            let local = editor.entry_alloca(&argument.name, Type::array(size, Type::Int(8)));
            editor.clear_bytes(local.clone(), size);
            for (leaf, input) in
                node(*whole).leaves().unwrap_or_default().iter().zip(argument.inputs.clone())
            {
                write_leaf(editor, leaf, self.input(input), local.clone());
            }
            for (ty, index) in pieces.iter().zip(0..) {
                let place = editor.advance(local.clone(), 8 * index);
                arguments.push(editor.load(ty.clone(), place));
            }
        }
        let result = editor.call(visit.functions[side], arguments);
        add_tag(editor.last(), OUTERMOST, MetadataId(0));
        if let Some((to, from, size)) = large_result.filter(|_| visit.repeats.is_none()) {
            clear_padding(editor, self.result_type(SOURCE), from.clone(), size);
            editor.copy_bytes(to, from, size);
        }
        result
    }

    /// The result without its padding, and with one NaN for all.
    fn visible_part(&self, editor: &mut Editor, result: Operand) -> Operand {
        let whole = self.result_type(SOURCE);
        let Some(leaves) = whole.leaves().filter(|_| whole.is_record()) else {
            return with_one_nan(editor, result);
        };
        let local = editor
            .entry_alloca("result", Type::array(whole.bits().div_ceil(64) + 1, Type::Int(64)));
        editor.store(result, local.clone());
        let ty = Type::structure(leaves.iter().map(Leaf::ir_type).collect());
        let mut members = Operand::constant(ty.clone(), Constant::Poison);
        for (leaf, index) in leaves.iter().zip(0..) {
            let member = read_leaf(editor, leaf, local.clone());
            let member = with_one_nan(editor, member);
            members = editor.emit(
                Opcode::InsertValue { path: vec![index] },
                ty.clone(),
                vec![members, member],
            );
        }
        members
    }

    /// What the names of a formula stand for, with these results.
    fn names(
        &self,
        editor: &mut Editor,
        condition: &crate::annotations::Condition,
        results: [Option<Operand>; 2],
    ) -> Vec<(String, Operand)> {
        let mut names = Vec::new();
        for (side, result) in results.into_iter().enumerate() {
            let module = self.originals[side];
            let function = module.function(self.compared().functions[side]);
            let globals = module.globals.iter().filter(|it| !it.linkage.is_local());
            let globals = globals
                .filter_map(|it| Some((it.name.to_string(), editor.module.find_global(&it.name)?)));
            let mut values: Vec<_> = globals
                .map(|(name, id)| {
                    (name, Operand::constant(Type::PTR, Constant::Global(id)), CType::default())
                })
                .collect();
            for argument in self.compared().arguments[side].iter().filter(|it| it.pieces.is_none())
            {
                let ty = types::parameter(module, function, &argument.name).map(types::Node::ty);
                values.push((
                    argument.name.clone(),
                    self.input(argument.inputs.start),
                    ty.unwrap_or_default(),
                ));
            }
            values.extend(result.map(|result| ("result".into(), result, self.result_type(side))));
            for (name, value, ty) in values {
                let (name, signed) = (
                    condition.spelling(&name, side),
                    value.ty != Type::PTR && !matches!(ty.shape(), Shape::Unsigned),
                );
                if condition.text.contains(&name) {
                    names.extend(number(editor, value, signed).map(|value| (name, value)));
                }
            }
        }
        names
    }

    fn assume_precondition(&self, editor: &mut Editor, side: usize, exactness: &mut Exactness) {
        let given = self
            .annotations
            .conditions
            .iter()
            .filter(|it| matches!(it.purpose, Purpose::Input | Purpose::AlsoInput));
        exactness.heaps_may_differ = self.annotations.relates_inputs()
            && !given.clone().flat_map(conjuncts).any(|it| equates_heaps(&it));
        for condition in given.filter(|_| side == SOURCE) {
            let names = self.names(editor, condition, [None, None]);
            for formula in conjuncts(condition).iter().filter(|it| !equates_heaps(it)) {
                match (Writer { editor, names: names.clone() }).term(formula) {
                    Some(holds) => editor.assume(holds),
                    None => exactness.drops_assumption = true,
                }
            }
        }
    }

    fn require_postcondition(
        &self,
        editor: &mut Editor,
        side: usize,
        result: Option<Operand>,
        exactness: &mut Exactness,
    ) {
        let claimed = self.claimed.map(|position| self.input(position));
        if side == SOURCE {
            if let Some((claimed, result)) = claimed.zip(result) {
                let is_right = editor.compare(IntPredicate::Eq, claimed, result);
                editor.assume(is_right);
            }
            return;
        }
        for condition in
            self.annotations.conditions.iter().filter(|it| it.purpose == Purpose::Output)
        {
            let names = self.names(editor, condition, [claimed.clone(), result.clone()]);
            for formula in conjuncts(condition).iter().filter(|it| !equates_heaps(it)) {
                match (Writer { editor, names: names.clone() }).term(formula) {
                    Some(holds) => Check::Postcondition.holds(editor, holds),
                    None => exactness.drops_claim = true,
                }
            }
        }
    }
}

fn repeat(editor: &mut Editor, count: Operand, body: impl FnOnce(&mut Editor)) {
    let left = editor.entry_alloca("calls", COUNT);
    editor.store(count, left.clone());
    let [head, if_true, if_false] = ["earlier", "call", "later"].map(|name| editor.new_block(name));
    editor.end(Opcode::Jump(head), None);
    editor.block = head;
    let now = editor.load(COUNT, left.clone());
    let goes_on = editor.compare(IntPredicate::Sgt, now.clone(), int(&COUNT, 0));
    editor.end(Opcode::Branch { if_true, if_false }, Some(goes_on));
    editor.block = if_true;
    body(editor);
    let next = editor.binary(BinaryOp::Sub, now, int(&COUNT, 1));
    editor.store(next, left);
    editor.end(Opcode::Jump(head), None);
    editor.block = if_false;
}

fn with_one_nan(editor: &mut Editor, value: Operand) -> Operand {
    let nan = match value.ty {
        Type::Float(FloatKind::Float) => f32::NAN.to_bits().into(),
        Type::Float(FloatKind::Double) => f64::NAN.to_bits().into(),
        _ => return value,
    };
    let is_nan = editor.emit(Opcode::FCmp(FloatPredicate::Uno), Type::BOOL, vec![value.clone(); 2]);
    editor.select(is_nan, Operand::constant(value.ty.clone(), Constant::Float(nan)), value)
}

/// The bytes that hold a scalar, as their address and an integer type, and its place in those.
fn storage(editor: &mut Editor, leaf: &Leaf, object: Operand) -> (Operand, Type, Operand) {
    let ty = Type::Int((leaf.offset % 8 + leaf.width).next_multiple_of(8) as u32);
    (editor.advance(object, leaf.offset / 8), ty.clone(), int(&ty, leaf.offset % 8))
}

/// The object has been cleared.
fn write_leaf(editor: &mut Editor, leaf: &Leaf, mut value: Operand, object: Operand) {
    let (place, ty, shift) = storage(editor, leaf, object);
    if leaf.is_bit_field() || leaf.ty.is_bool() {
        let wide = editor.resize(value, ty.int_width().unwrap_or(8), false);
        let (shifted, others) =
            (editor.binary(BinaryOp::Shl, wide, shift), editor.load(ty, place.clone()));
        value = editor.binary(BinaryOp::Or, others, shifted);
    }
    editor.store(value, place);
}

fn read_leaf(editor: &mut Editor, leaf: &Leaf, object: Operand) -> Operand {
    let (place, ty, shift) = storage(editor, leaf, object);
    if !leaf.is_bit_field() && !leaf.ty.is_bool() {
        return editor.load(leaf.ir_type(), place);
    }
    let all = editor.load(ty, place);
    let shifted = editor.binary(BinaryOp::LShr, all, shift);
    editor.resize(shifted, leaf.ir_type().int_width().unwrap_or(1), false)
}

fn clear_padding(editor: &mut Editor, ty: CType, object: Operand, size: u64) {
    let Some(leaves) = ty.leaves().filter(|_| ty.is_record()) else { return };
    let mut end = 0;
    for (first, next) in leaves
        .iter()
        .map(|it| (it.offset / 8, (it.offset + it.width).div_ceil(8)))
        .chain([(size, size)])
    {
        if first > end {
            let gap = editor.advance(object.clone(), end);
            editor.clear_bytes(gap, first - end);
        }
        end = end.max(next);
    }
    let fields = leaves.iter().filter(|it| it.is_bit_field());
    let edges = fields.flat_map(|it| [it.offset / 8, (it.offset + it.width - 1) / 8]);
    for at in edges.collect::<BTreeSet<u64>>() {
        let (place, byte) = (editor.advance(object.clone(), at), Type::Int(8));
        let kept = int(&byte, u64::from(!padding::mask(ty, at as i64, Outside::All)));
        let whole = editor.load(byte, place.clone());
        let members = editor.binary(BinaryOp::And, whole, kept);
        editor.store(members, place);
    }
}
