//! Statements with the rarer constructs: those that are rewritten to plain IR, taken as unknown functions or spelt out.

use super::memory::BYTE;
use super::{Builder, Ty};

impl Builder<'_> {
    pub(super) fn rare_statement(&mut self) {
        match self.rng.u8(..9) {
            0 => self.atomic(),
            1 => self.library_call(),
            2 => self.other_pointer(),
            3 => self.saved_stack(),
            4 => self.vector_intrinsic(),
            5 => self.fixed_point(),
            6 => self.foreign_call(),
            _ => self.loose_floats(),
        }
    }

    fn foreign_call(&mut self) {
        let (pointer, value) = (self.pointer(), self.operand(BYTE));
        match self.rng.u8(..3) {
            0 => self
                .emit(format!("call void @escape(ptr {pointer}) [ \"gc-live\"(ptr {pointer}) ]")),
            1 => self.emit("call void @llvm.x86.sse.sfence()".to_owned()),
            _ => drop(
                self.define(BYTE, format!("call i8 asm sideeffect \"\", \"=r,r\"(i8 {value})")),
            ),
        }
    }

    fn atomic(&mut self) {
        let (pointer, value, other) = (self.pointer(), self.operand(BYTE), self.operand(BYTE));
        let order = self.word("monotonic|seq_cst");
        let instruction = match self.rng.u8(..5) {
            0 => {
                return self
                    .emit(format!("store atomic i8 {value}, ptr {pointer} {order}, align 1"));
            }
            1 => return self.emit("fence acq_rel".to_owned()),
            2 => format!("load atomic i8, ptr {pointer} {order}, align 1"),
            3 => format!(
                "atomicrmw {} ptr {pointer}, i8 {value} {order}",
                self.word("add|xchg|umax|or")
            ),
            _ => {
                let both = self.temporary(format!(
                    "cmpxchg ptr {pointer}, i8 {value}, i8 {other} {order} monotonic"
                ));
                format!("extractvalue {{ i8, i1 }} {both}, 0")
            }
        };
        self.define(BYTE, instruction);
    }

    fn library_call(&mut self) {
        let (pointer, byte) = (self.pointer(), self.operand(BYTE));
        let character = self.temporary(format!("zext i8 {byte} to i32"));
        match self.rng.u8(..4) {
            0 => self.emit(format!("call i32 (ptr, ...) @printf(ptr @character, i32 {character})")),
            1 => self.emit(format!(
                "call i32 (ptr, ptr, ...) @sprintf(ptr {pointer}, ptr @character, i32 {character})"
            )),
            2 => drop(self.define(
                Ty::POINTER,
                format!("call ptr @mempcpy(ptr {pointer}, ptr @text, i64 4)"),
            )),
            _ => {
                let span =
                    self.temporary("call i64 @strcspn(ptr @text, ptr @character)".to_owned());
                self.define(BYTE, format!("trunc i64 {span} to i8"));
            }
        }
    }

    fn other_pointer(&mut self) {
        let pointer = self.pointer();
        match self.rng.u8(..3) {
            0 => {
                let cast =
                    self.temporary(format!("addrspacecast ptr {pointer} to ptr addrspace(1)"));
                self.define(BYTE, format!("load i8, ptr addrspace(1) {cast}"));
            }
            1 => drop(self.define(
                Ty::POINTER,
                format!("call ptr @llvm.launder.invariant.group.p0(ptr {pointer})"),
            )),
            _ => {
                let is_absent = self.temporary("icmp eq ptr @optional, null".to_owned());
                self.define(
                    Ty::POINTER,
                    format!("select i1 {is_absent}, ptr {pointer}, ptr @optional"),
                );
            }
        }
    }

    fn saved_stack(&mut self) {
        let mark = self.temporary("call ptr @llvm.stacksave.p0()".to_owned());
        let local = self.temporary("alloca [16 x i8], align 8".to_owned());
        self.emit(format!("call void @fill(ptr {local})"));
        self.emit(format!("call void @llvm.stackrestore.p0(ptr {mark})"));
    }

    fn vector_intrinsic(&mut self) {
        let (ty, call) = match self.rng.u8(..4) {
            0 => ("<vscale x 1 x i8>", "llvm.vector.reverse.nxv1i8"),
            1 => ("<4 x i8>", "llvm.vp.add.v4i8"),
            2 => ("<16 x i8>", self.word("llvm.x86.sse2.pavg.b|llvm.x86.ssse3.pshuf.b.128")),
            _ => {
                ("<8 x i8>", self.word("llvm.aarch64.neon.uhadd.v8i8|llvm.aarch64.neon.sqadd.v8i8"))
            }
        };
        let [first, second] = [(); 2].map(|()| {
            let byte = self.operand(BYTE);
            let frozen = self.temporary(format!("freeze i8 {byte}"));
            self.temporary(format!("insertelement {ty} zeroinitializer, i8 {frozen}, i32 0"))
        });
        let arguments = match call {
            _ if call.contains("reverse") => format!("{ty} {first}"),
            _ if call.contains(".vp.") => {
                format!("{ty} {first}, {ty} {second}, <4 x i1> splat (i1 true), i32 2")
            }
            _ => format!("{ty} {first}, {ty} {second}"),
        };
        let result = self.temporary(format!("call {ty} @{call}({arguments})"));
        self.define(BYTE, format!("extractelement {ty} {result}, i32 0"));
    }

    fn fixed_point(&mut self) {
        let (left, right, kind) = (self.operand(BYTE), self.operand(BYTE), self.word("smul|umul"));
        self.define(BYTE, format!("call i8 @llvm.{kind}.fix.sat.i8(i8 {left}, i8 {right}, i32 2)"));
    }

    fn loose_floats(&mut self) {
        let [left, right] = [(); 2].map(|()| {
            let byte = self.operand(BYTE);
            self.temporary(format!("sitofp i8 {byte} to half"))
        });
        let first = match self.rng.u8(..3) {
            0 => format!("call half @llvm.pow.f16(half 0xH4000, half {left})"),
            1 => format!("fmul reassoc nsz half {left}, 0xH4000"),
            _ => format!("fadd reassoc nsz half {left}, 0xH3C00"),
        };
        let first = self.temporary(first);
        let sum = self.temporary(format!("fadd reassoc nsz half {first}, {right}"));
        self.define(BYTE, format!("call i8 @llvm.fptosi.sat.i8.f16(half {sum})"));
    }
}
