//! Small random functions that are valid by construction.

mod arithmetic;
pub mod c;
mod constructs;
mod control;
mod memory;
mod promises;
pub mod refactoring;
mod types;

use fastrand::Rng;
pub use types::{Scalar, Ty};

/// All that a generated function may refer to, one item a line, each after those that it mentions.
pub const PRELUDE: &str = "\
@g = global [16 x i8] zeroinitializer, align 8
@h = global [16 x i8] zeroinitializer, align 8
@table = constant [16 x i8] c\"\\01\\02\\80\\FFabc\\00\\07\\00\\00\\00\\7F\\10\\C0\\00\", align 8
declare void @use(i8)
declare i8 @get()
declare void @escape(ptr)
declare void @fill(ptr captures(none)) memory(argmem: readwrite) nounwind willreturn
declare i8 @peek(ptr) memory(read) nounwind willreturn
declare i8 @pure(i8) memory(none) nounwind willreturn
declare noalias ptr @malloc(i64) nounwind willreturn allockind(\"alloc,uninitialized\") allocsize(0) memory(inaccessiblemem: readwrite) \"alloc-family\"=\"malloc\"
declare noalias ptr @calloc(i64, i64) nounwind willreturn allockind(\"alloc,zeroed\") allocsize(0,1) memory(inaccessiblemem: readwrite) \"alloc-family\"=\"malloc\"
declare void @free(ptr allocptr captures(none)) nounwind willreturn allockind(\"free\") memory(argmem: readwrite, inaccessiblemem: readwrite) \"alloc-family\"=\"malloc\"
declare i32 @memcmp(ptr captures(none), ptr captures(none), i64) nounwind willreturn memory(argmem: read)
define i8 @twice(i8 %x) { %y = shl i8 %x, 1  ret i8 %y }
@slot = global ptr null, align 8
@far = addrspace(1) global [16 x i8] zeroinitializer, align 8
@text = private unnamed_addr constant [16 x i8] c\"fifteen letters\\00\", align 8
@copy = private unnamed_addr constant [16 x i8] c\"fifteen letters\\00\", align 8
declare void @two(ptr, ptr)
declare void @number(i64)
declare ptr @pass(ptr)
declare void @make(ptr sret([16 x i8]) align 8)
declare i8 @by_value(ptr byval([16 x i8]) align 8) memory(read) nounwind willreturn
declare i8 @hidden() memory(inaccessiblemem: read) nounwind willreturn
declare noalias ptr @obtain(i64) allocsize(0)
declare i32 @personality(...)
@optional = extern_weak global [16 x i8], align 8
@character = private unnamed_addr constant [3 x i8] c\"%c\\00\"
declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare ptr @mempcpy(ptr, ptr, i64)
declare i64 @strcspn(ptr, ptr)
define i8 @fetch(ptr %p) { %v = load i8, ptr %p  ret i8 %v }
define void @put(ptr %p, i8 %v) { store i8 %v, ptr %p  ret void }
define void @publish(ptr %p) { store ptr %p, ptr @slot  call void @use(i8 0)  ret void }
define i8 @apart(ptr noalias %p, ptr %q) { store i8 1, ptr %p  store i8 2, ptr %q  %v = load i8, ptr %p  ret i8 %v }
!0 = !{!\"root\"}
!1 = !{!\"one\", !0, i64 0}
!2 = !{!\"other\", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
!8 = !{}
!9 = !{i8 0, i8 100}
";

/// How many values a closed function returns, each as an `i64`.
pub const OBSERVED: usize = 3;

/// What a program may contain.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// Only scalar integers of up to four bits, so that every input can be tried.
    pub narrow: bool,
    /// Its arguments decide its result: it has no pointer parameters, mutable globals or unknown calls.
    pub closed: bool,
    pub flags: bool,
    /// Undef and poison constants, and uninitialised memory.
    pub undef: bool,
    pub floats: bool,
    pub vectors: bool,
    pub memory: bool,
    pub calls: bool,
    pub branches: bool,
    pub loops: bool,
    /// Attributes, metadata, escapes, other address spaces, defined callees and exceptions. It needs `memory`.
    pub promises: bool,
}

impl Features {
    /// A few features at a time, so that they meet each other in a short program.
    pub fn random(rng: &mut Rng) -> Features {
        let mut one_in = |odds| rng.u8(..odds) == 0;
        Features {
            narrow: false,
            closed: false,
            flags: one_in(2),
            undef: one_in(4),
            floats: one_in(5),
            vectors: one_in(5),
            memory: one_in(3),
            calls: one_in(4),
            branches: one_in(3),
            loops: one_in(4),
            promises: false,
        }
    }

    /// Promises, with little arithmetic to get in their way.
    pub fn with_promises(self) -> Features {
        Features {
            promises: true,
            memory: true,
            calls: true,
            floats: false,
            vectors: false,
            ..self
        }
    }

    pub fn narrowed(self) -> Features {
        Features {
            narrow: true,
            floats: false,
            vectors: false,
            memory: false,
            calls: false,
            ..self
        }
    }
}

pub struct Program {
    /// One definition, whose first block is `entry`. Its parameters are `%a0`, `%a1` and so on.
    pub text: String,
    pub parameters: Vec<Ty>,
}

pub fn program(name: &str, features: Features, rng: &mut Rng) -> Program {
    let palette = palette(features, rng);
    let mut builder = Builder {
        rng,
        features,
        palette,
        text: String::new(),
        scope: Vec::new(),
        block: "entry".to_owned(),
        names: 0,
        depth: 0,
    };
    let mut parameters = vec![builder.palette[0], builder.some_type()];
    if features.memory && !features.closed {
        parameters.extend(vec![Ty::POINTER; builder.rng.usize(..3)]);
    }
    let declared: Vec<_> = (parameters.iter().enumerate())
        .map(|(position, &ty)| builder.parameter(position, ty))
        .collect();
    if features.memory {
        builder.objects();
    }
    let count = builder.rng.usize(2..7);
    builder.statements(count);
    if features.loops && !builder.text.contains("head") {
        builder.repetition();
    }
    let result = if features.closed { builder.observe() } else { builder.finish() };
    let mut attributes = builder.sometimes(8, "mustprogress|willreturn|nounwind");
    if features.promises {
        attributes += &builder.function_promises();
    }
    let (declared, body) = (declared.join(", "), builder.text);
    let text = format!("define {result} @{name}({declared}) {attributes}{{\nentry:\n{body}}}\n");
    Program { text, parameters }
}

/// The few types of one program, so that its values fit each other.
fn palette(features: Features, rng: &mut Rng) -> Vec<Ty> {
    let widths: &[u32] = match features {
        Features { narrow: true, .. } => &[2, 2, 3, 3, 3, 4],
        Features { memory: true, .. } => &[8, 8, 16, 32, 64],
        Features { closed: true, .. } => &[8, 16, 32, 64, 5, 33, 128],
        _ => &[8, 8, 8, 16, 32, 32, 64, 5],
    };
    let mut palette: Vec<Ty> = (0..rng.usize(1..3)).map(|_| Ty::int(pick(rng, widths))).collect();
    if features.floats {
        for _ in 0..rng.usize(1..3) {
            palette.insert(0, Ty::BOOL.of(Scalar::Float(pick(rng, &[16, 16, 32, 64]))));
        }
    }
    if features.vectors {
        let lanes = Some(pick(rng, &[2, 2, 3, 4]));
        palette.iter_mut().for_each(|ty| ty.lanes = lanes);
    }
    palette
}

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

struct Builder<'a> {
    rng: &'a mut Rng,
    features: Features,
    palette: Vec<Ty>,
    text: String,
    /// The values that dominate the next instruction, oldest first.
    scope: Vec<(String, Ty)>,
    block: String,
    names: u32,
    /// How many branches and loops enclose the next instruction.
    depth: u32,
}

impl Builder<'_> {
    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    /// One of the alternatives, which `|` separates.
    fn word(&mut self, alternatives: &'static str) -> &'static str {
        pick(self.rng, &alternatives.split('|').collect::<Vec<_>>())
    }

    /// Now and then one of the alternatives, and a space.
    fn sometimes(&mut self, odds: u32, alternatives: &'static str) -> String {
        if self.one_in(odds) { format!("{} ", self.word(alternatives)) } else { String::new() }
    }

    fn flag(&mut self, alternatives: &'static str) -> String {
        if self.features.flags { self.sometimes(2, alternatives) } else { String::new() }
    }

    fn some_type(&mut self) -> Ty {
        pick(self.rng, &self.palette)
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn emit(&mut self, instruction: String) {
        self.text += &format!("  {instruction}\n");
    }

    /// Adds an instruction whose result nothing else will pick up.
    fn temporary(&mut self, instruction: String) -> String {
        let name = self.fresh("%v");
        self.emit(format!("{name} = {instruction}"));
        name
    }

    fn define(&mut self, ty: Ty, instruction: String) -> String {
        let name = self.temporary(instruction);
        self.scope.push((name.clone(), ty));
        name
    }

    fn parameter(&mut self, position: usize, ty: Ty) -> String {
        let attributes = match ty.scalar {
            _ if self.features.closed => "noundef ".to_owned(),
            Scalar::Pointer if self.features.promises && self.rng.bool() => {
                self.parameter_promises()
            }
            Scalar::Pointer => self.pointer_attributes(),
            Scalar::Float(_) => {
                self.sometimes(2, "noundef|noundef|nofpclass(nan)|nofpclass(inf zero)")
            }
            Scalar::Int(width) if self.one_in(10) => format!("range(i{width} -1, 1) "),
            Scalar::Int(_) => self.sometimes(2, "noundef"),
        };
        self.scope.push((format!("%a{position}"), ty));
        format!("{ty} {attributes}%a{position}")
    }

    fn constant(&mut self, ty: Ty) -> String {
        let lanes = ty.random_lanes(self.rng).into_iter().map(|bits| {
            if self.features.undef && self.one_in(4) {
                self.word("undef|undef|undef|poison").to_owned()
            } else {
                ty.lane(bits)
            }
        });
        ty.joined(lanes.collect())
    }

    /// A value in scope, the latest most likely.
    fn existing(&mut self, fits: impl Fn(Ty) -> bool) -> Option<(String, Ty)> {
        let fitting: Vec<_> = self.scope.iter().rev().filter(|(_, ty)| fits(*ty)).collect();
        let index = if self.rng.bool() { 0 } else { self.rng.usize(..fitting.len().max(1)) };
        fitting.get(index).map(|&value| value.clone())
    }

    /// A value that is no constant, if one can be had.
    fn variable(&mut self, ty: Ty) -> String {
        let existing = self.existing(|other| other == ty).filter(|_| !self.one_in(8));
        existing.map_or_else(|| self.converted(ty), |(name, _)| name)
    }

    fn operand(&mut self, ty: Ty) -> String {
        if self.one_in(3) { self.constant(ty) } else { self.variable(ty) }
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            let features = self.features;
            match self.rng.u8(..10) {
                7 if features.promises && self.one_in(2) => self.rare_statement(),
                0 | 1 | 5 | 7 if features.promises => self.promising_statement(),
                0..=4 if features.memory => self.memory_statement(),
                5 | 6 if features.calls => self.call(),
                7 if features.vectors => self.vector_operation(),
                8 if features.branches && self.depth < 2 => self.alternatives(),
                9 if features.loops && self.depth < 2 && self.one_in(2) => self.repetition(),
                _ => self.computation(),
            }
        }
    }

    /// Returns one of the latest values, and gives the result type.
    fn finish(&mut self) -> String {
        let has_effects = self.features.memory || self.features.calls;
        if has_effects && self.one_in(4) {
            self.emit("ret void".to_owned());
            return "void".to_owned();
        }
        let returns_pointer = self.one_in(4);
        let mut values = self.scope.iter().rev();
        let latest = values.find(|(_, ty)| returns_pointer || *ty != Ty::POINTER);
        let (name, ty) = latest.expect("the first parameter").clone();
        self.emit(format!("ret {ty} {name}"));
        format!("{}{ty}", self.sometimes(10, "noundef"))
    }

    /// Returns a lane of each of the latest values, with all NaNs alike.
    fn observe(&mut self) -> String {
        let result = format!("[{OBSERVED} x i64]");
        let latest = self.scope.iter().rev().filter(|(_, ty)| *ty != Ty::POINTER);
        let latest: Vec<_> = latest.cycle().take(OBSERVED).cloned().collect();
        let mut all = "zeroinitializer".to_owned();
        for (index, (mut name, mut ty)) in latest.into_iter().enumerate() {
            if let Some(lanes) = ty.lanes {
                let lane = self.rng.u32(..lanes);
                name = self.temporary(format!("extractelement {ty} {name}, i32 {lane}"));
                ty = ty.element();
            }
            if let Scalar::Float(width) = ty.scalar {
                let is_nan = self.temporary(format!("fcmp uno {ty} {name}, {name}"));
                let bits = self.temporary(format!("bitcast {ty} {name} to i{width}"));
                ty = Ty::int(width);
                name = self.temporary(format!("select i1 {is_nan}, {ty} -1, {ty} {bits}"));
            }
            if ty.width() > 64 && self.rng.bool() {
                name = self.temporary(format!("lshr {ty} {name}, 64"));
            }
            if ty.width() != 64 {
                let cast = if ty.width() < 64 { "zext" } else { "trunc" };
                name = self.temporary(format!("{cast} {ty} {name} to i64"));
            }
            all = self.temporary(format!("insertvalue {result} {all}, i64 {name}, {index}"));
        }
        self.emit(format!("ret {result} {all}"));
        result
    }
}
