//! Objects of sixteen bytes, accesses that mostly stay inside them, and calls.

use super::{Builder, Features, Ty, pick};

pub(super) const BYTE: Ty = Ty::int(8);

impl Builder<'_> {
    pub(super) fn pointer_attributes(&mut self) -> String {
        [
            self.sometimes(2, "noundef"),
            self.sometimes(3, "dereferenceable(16)|align 8 dereferenceable(16)|nonnull|align 4"),
            self.sometimes(4, "noalias|noalias|captures(none)|readonly"),
        ]
        .concat()
    }

    /// Brings some stack objects and globals into scope.
    pub(super) fn objects(&mut self) {
        let has_parameter = self.scope.iter().any(|(_, ty)| *ty == Ty::POINTER);
        for _ in 0..self.rng.u8(u8::from(!has_parameter)..3) {
            if !self.features.closed && self.one_in(3) {
                let global = self.word("@g|@h").to_owned();
                self.scope.push((global, Ty::POINTER));
                continue;
            }
            let object = self.define(Ty::POINTER, "alloca [16 x i8], align 8".to_owned());
            if self.one_in(5) {
                self.emit(format!("call void @llvm.lifetime.start.p0(ptr {object})"));
            }
            self.initialise(&object);
        }
    }

    fn initialise(&mut self, object: &str) {
        if self.features.undef && self.rng.bool() {
            return;
        }
        let call = if self.rng.bool() {
            format!("memset.p0.i64(ptr {object}, i8 {}", self.rng.i8(-1..2))
        } else {
            format!("memcpy.p0.p0.i64(ptr {object}, ptr @table")
        };
        self.emit(format!("call void @llvm.{call}, i64 16, i1 false)"));
    }

    /// A number up to `mask`, which the program may compute.
    fn small_number(&mut self, mask: u8) -> String {
        if !self.one_in(3) {
            return (self.rng.u8(..) & mask).to_string();
        }
        let value = self.variable(Ty::int(64));
        self.temporary(format!("and i64 {value}, {mask}"))
    }

    fn offset(&mut self, base: &str) -> String {
        let (element, mask) =
            pick(self.rng, &[("i8", 7), ("i8", 4), ("i16", 3), ("i32", 1), ("i64", 1)]);
        let (flag, index) = (self.flag("inbounds|inbounds|nuw|nusw"), self.small_number(mask));
        format!("getelementptr {flag}{element}, ptr {base}, i64 {index}")
    }

    pub(super) fn pointer(&mut self) -> String {
        let base = self.existing(|ty| ty == Ty::POINTER).map_or("@g".to_owned(), |(name, _)| name);
        if self.one_in(3) {
            let offset = self.offset(&base);
            self.temporary(offset)
        } else {
            base
        }
    }

    fn readable_pointer(&mut self) -> String {
        if !self.one_in(10) {
            return self.pointer();
        }
        let offset = self.offset("@table");
        self.temporary(offset)
    }

    pub(super) fn memory_statement(&mut self) {
        let ty = if self.one_in(4) { BYTE } else { self.some_type() };
        let align = self.word("1|1|1|1|2|4");
        let volatile =
            if self.features.closed { String::new() } else { self.sometimes(20, "volatile") };
        match self.rng.u8(..12) {
            0..=3 => {
                let (value, pointer) = (self.operand(ty), self.pointer());
                self.emit(format!("store {volatile}{ty} {value}, ptr {pointer}, align {align}"));
            }
            4..=7 => {
                let pointer = self.readable_pointer();
                self.define(ty, format!("load {volatile}{ty}, ptr {pointer}, align {align}"));
            }
            8 | 9 => self.bulk_operation(),
            10 if self.one_in(2) => self.heap_object(),
            _ => self.pointer_operation(),
        }
    }

    fn bulk_operation(&mut self) {
        let (to, from, length) = (self.pointer(), self.readable_pointer(), self.small_number(7));
        let call = match self.word("memset|memset|memcpy|memmove|memcmp") {
            "memset" => format!("memset.p0.i64(ptr {to}, i8 {}", self.operand(BYTE)),
            "memcmp" => {
                let call = format!("call i32 @memcmp(ptr {to}, ptr {from}, i64 {length})");
                let (order, test) = (self.temporary(call), self.word("eq|slt|sgt"));
                return drop(self.define(Ty::BOOL, format!("icmp {test} i32 {order}, 0")));
            }
            name => format!("{name}.p0.p0.i64(ptr {to}, ptr {from}"),
        };
        self.emit(format!("call void @llvm.{call}, i64 {length}, i1 false)"));
    }

    fn heap_object(&mut self) {
        let (outer, allocation) =
            (self.scope.len(), self.word("malloc(i64 16)|calloc(i64 2, i64 8)"));
        let object = self.define(Ty::POINTER, format!("call ptr @{allocation}"));
        if allocation.starts_with("malloc") {
            self.initialise(&object);
        }
        self.memory_statement();
        if !self.one_in(3) {
            self.emit(format!("call void @free(ptr {object})"));
            self.scope.remove(outer);
        }
    }

    fn pointer_operation(&mut self) {
        let (first, second) = (self.pointer(), self.pointer());
        let (ty, instruction) = match self.rng.u8(..7) {
            0 | 1 => (Ty::POINTER, self.offset(&first)),
            2 => {
                let condition = self.variable(Ty::BOOL);
                (Ty::POINTER, format!("select i1 {condition}, ptr {first}, ptr {second}"))
            }
            3 => {
                let other = if self.one_in(3) { "null" } else { &second };
                (Ty::BOOL, format!("icmp {} ptr {first}, {other}", self.word("eq|ne|ult")))
            }
            4 if self.rng.bool() => (Ty::int(64), format!("ptrtoint ptr {first} to i64")),
            4 => {
                let address = self.temporary(format!("ptrtoint ptr {first} to i64"));
                (Ty::POINTER, format!("inttoptr i64 {address} to ptr"))
            }
            _ => {
                self.emit(format!("store ptr {second}, ptr {first}, align 1"));
                let slot = if self.one_in(4) { self.pointer() } else { first };
                (Ty::POINTER, format!("load ptr, ptr {slot}, align 1"))
            }
        };
        self.define(ty, instruction);
    }

    pub(super) fn call(&mut self) {
        let callee = match self.features {
            Features { closed: true, .. } => "twice",
            Features { memory: true, .. } => self.word("use|get|escape|escape|fill|peek"),
            _ => self.word("use|use|get|pure|pure|twice"),
        };
        let argument = match callee {
            "get" => String::new(),
            "escape" | "fill" | "peek" => format!("ptr {}", self.pointer()),
            _ => format!("i8 {}{}", self.sometimes(6, "noundef"), self.operand(BYTE)),
        };
        if matches!(callee, "use" | "escape" | "fill") {
            self.emit(format!("call void @{callee}({argument})"));
        } else {
            let attribute = self.flag("noundef|range(i8 0, 10)");
            self.define(BYTE, format!("call {attribute}i8 @{callee}({argument})"));
        }
    }
}
