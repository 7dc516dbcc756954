//! Statements that make promises about memory, let pointers escape, or throw.

use super::memory::BYTE;
use super::{Builder, Ty};

const CAPTURES: &str = "captures(none)|captures(none)|captures(address)|captures(address, read_provenance)|captures(ret: address, provenance)";
const MEMORY: &str = "memory(read)|memory(argmem: readwrite)|memory(argmem: read)|memory(argmem: readwrite, inaccessiblemem: readwrite)|memory(readwrite, argmem: read)|nofree";

impl Builder<'_> {
    pub(super) fn parameter_promises(&mut self) -> String {
        [
            self.sometimes(2, "noalias"),
            self.sometimes(3, CAPTURES),
            self.sometimes(2, "readonly|writeonly|nofree|dead_on_return|dead_on_unwind|initializes((0, 2))|byval([16 x i8]) align 8|dereferenceable(16)"),
        ]
        .concat()
    }

    pub(super) fn function_promises(&mut self) -> String {
        let personality =
            if self.text.contains("invoke") { "personality ptr @personality " } else { "" };
        self.sometimes(5, MEMORY)
            + &self.sometimes(12, "null_pointer_is_valid|norecurse|nosync")
            + personality
    }

    pub(super) fn promising_statement(&mut self) {
        match self.rng.u8(..10) {
            0..=2 => self.promising_call(),
            3 => self.defined_call(),
            4 | 5 => self.escape(),
            6 => self.tagged_access(),
            7 => self.invoke(),
            8 => self.copy_through_local(),
            _ => self.remote_access(),
        }
    }

    fn argument(&mut self) -> String {
        let attributes = self.sometimes(2, CAPTURES)
            + &self.sometimes(4, "readonly|readonly|writeonly|readnone");
        format!("ptr {attributes}{}", self.pointer())
    }

    fn promising_call(&mut self) {
        let call = self.sometimes(8, "tail") + "call";
        let attributes = self.sometimes(3, MEMORY) + &self.sometimes(2, "nounwind willreturn");
        match self.rng.u8(..7) {
            0 => drop(self.define(BYTE, format!("{call} i8 @hidden()"))),
            1 => {
                let (returned, pointer) = (self.sometimes(3, "returned"), self.pointer());
                self.define(
                    Ty::POINTER,
                    format!("{call} ptr @pass(ptr {returned}{pointer}) {attributes}"),
                );
            }
            2 => drop(self.define(Ty::POINTER, format!("{call} ptr @obtain(i64 16)"))),
            3 => {
                let (first, second) = (self.argument(), self.argument());
                self.emit(format!("{call} void @two({first}, {second}) {attributes}"));
            }
            _ => {
                let argument = self.argument();
                self.emit(format!("{call} void @escape({argument}) {attributes}"));
            }
        }
    }

    fn defined_call(&mut self) {
        let (first, second, value) = (self.pointer(), self.pointer(), self.operand(BYTE));
        match self.rng.u8(..4) {
            0 => drop(self.define(BYTE, format!("call i8 @fetch(ptr {first})"))),
            1 => drop(self.define(BYTE, format!("call i8 @apart(ptr {first}, ptr {second})"))),
            2 => self.emit(format!("call void @put(ptr {first}, i8 {value})")),
            _ => self.emit(format!("call void @publish(ptr {first})")),
        }
    }

    fn escape(&mut self) {
        let pointer = self.pointer();
        let place = if self.rng.bool() {
            "@slot".to_owned()
        } else {
            self.temporary("alloca ptr".to_owned())
        };
        self.emit(format!("store ptr {pointer}, ptr {place}"));
        match self.rng.u8(..6) {
            0 => self.emit(format!("store ptr null, ptr {place}")),
            1 => self.emit(format!("call void @escape(ptr {place})")),
            2 => {
                let address = self.temporary(format!("load i64, ptr {place}"));
                self.emit(format!("call void @number(i64 {address})"));
            }
            3 => drop(self.define(Ty::POINTER, format!("load ptr, ptr {place}"))),
            4 => drop(self.temporary(format!("ptrtoint ptr {pointer} to i64"))),
            _ => {}
        }
        self.emit("call void @use(i8 1)".to_owned());
        self.define(BYTE, format!("load i8, ptr {pointer}"));
    }

    fn tagged_access(&mut self) {
        let (to, from, value) = (self.pointer(), self.pointer(), self.operand(BYTE));
        let tag = self.word("!tbaa !3|!tbaa !4|!alias.scope !7|!noalias !7");
        self.emit(format!("store i8 {value}, ptr {to}, {tag}"));
        let tag = self.word("!tbaa !3|!tbaa !4|!alias.scope !7|!noalias !7|!noundef !8|!range !9");
        self.define(BYTE, format!("load i8, ptr {from}, {tag}"));
    }

    fn invoke(&mut self) {
        let (argument, target, value) = (self.argument(), self.pointer(), self.operand(BYTE));
        let [normal, pad] = ["normal", "pad"].map(|prefix| self.fresh(prefix));
        self.emit(format!(
            "invoke void @escape({argument}) to label %{normal} unwind label %{pad}"
        ));
        self.text += &format!("{pad}:\n");
        let catches = self.one_in(3);
        let clause = if catches { "catch ptr null" } else { "cleanup" };
        let exception = self.temporary(format!("landingpad {{ ptr, i32 }} {clause}"));
        self.emit(format!("store i8 {value}, ptr {target}"));
        self.emit(if catches {
            format!("br label %{normal}")
        } else {
            format!("resume {{ ptr, i32 }} {exception}")
        });
        self.text += &format!("{normal}:\n");
        self.block = normal;
    }

    /// The shapes that call slot optimisation, stack moves and the forwarding of copies look for.
    fn copy_through_local(&mut self) {
        let (local, other) =
            (self.temporary("alloca [16 x i8], align 8".to_owned()), self.pointer());
        let copy = |to: &str, from: &str| {
            format!("call void @llvm.memcpy.p0.p0.i64(ptr {to}, ptr {from}, i64 16, i1 false)")
        };
        if self.rng.bool() {
            let callee = self.word("make(ptr sret([16 x i8]) align 8|fill(ptr");
            self.emit(format!("call void @{callee} {local})"));
            return self.emit(copy(&other, &local));
        }
        let from = if self.rng.bool() { self.word("@text|@copy") } else { &other };
        self.emit(copy(&local, from));
        let callee = self.word("by_value(ptr byval([16 x i8]) align 8|peek(ptr captures(none)");
        self.define(BYTE, format!("call i8 @{callee} {local})"));
    }

    /// An access of another address space, or a volatile one of what may not be memory.
    fn remote_access(&mut self) {
        let (volatile, place) = match self.rng.bool() {
            true => ("", self.word("addrspace(1) @far|addrspace(1) @far|addrspace(1) null")),
            false => {
                ("volatile ", self.word("null|inttoptr (i64 4096 to ptr)|@g|addrspace(1) @far"))
            }
        };
        if self.rng.bool() {
            self.define(BYTE, format!("load {volatile}i8, ptr {place}"));
        } else {
            let value = self.operand(BYTE);
            self.emit(format!("store {volatile}i8 {value}, ptr {place}"));
        }
    }
}
