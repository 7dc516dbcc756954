//! Instructions on integers, floats and vectors.

use super::{Builder, Scalar, Ty};

const FAST_MATH: &str = "nnan|ninf|nsz|nnan ninf|nnan nsz";

impl Builder<'_> {
    pub(super) fn computation(&mut self) {
        let ty = self.some_type();
        match (self.rng.u8(..12), ty.scalar) {
            (0, _) => drop(self.comparison(ty.of(Scalar::Int(1)))),
            (1 | 2, _) => self.select(ty),
            (3, _) if self.features.undef || self.one_in(3) => {
                let value = self.operand(ty);
                self.define(ty, format!("freeze {ty} {value}"));
            }
            (4, _) => drop(self.converted(ty)),
            (5, _) if self.features.flags && self.one_in(4) => {
                let condition = self.comparison(Ty::BOOL);
                self.emit(format!("call void @llvm.assume(i1 {condition})"));
            }
            (5 | 6, Scalar::Int(_)) => self.integer_intrinsic(ty),
            (_, Scalar::Int(_)) => self.integer_operation(ty),
            (5..=7, _) => self.float_intrinsic(ty),
            _ => self.float_operation(ty),
        }
    }

    fn select(&mut self, ty: Ty) {
        let mask = if self.one_in(4) { Ty::BOOL } else { ty.of(Scalar::Int(1)) };
        let (condition, yes, no) = (self.variable(mask), self.operand(ty), self.operand(ty));
        self.define(ty, format!("select {mask} {condition}, {ty} {yes}, {ty} {no}"));
    }

    fn integer_operation(&mut self, ty: Ty) {
        let ty = if self.one_in(10) { ty.of(Scalar::Int(1)) } else { ty };
        let op = match self.rng.u8(..8) {
            0 => self.word("udiv|sdiv|urem|srem"),
            1 | 2 => self.word("shl|lshr|ashr"),
            _ => self.word("add|add|sub|mul|and|or|xor"),
        };
        let flag = match op {
            "add" | "sub" | "mul" | "shl" => self.flag("nsw|nuw|nuw nsw"),
            "udiv" | "sdiv" | "lshr" | "ashr" => self.flag("exact"),
            "or" => self.flag("disjoint"),
            _ => String::new(),
        };
        let left = if self.one_in(6) { self.constant(ty) } else { self.variable(ty) };
        let right = if op.contains("sh") { self.shift_amount(ty) } else { self.operand(ty) };
        self.define(ty, format!("{op} {flag}{ty} {left}, {right}"));
    }

    /// Most random amounts would give poison.
    fn shift_amount(&mut self, ty: Ty) -> String {
        if self.one_in(3) {
            return self.operand(ty);
        }
        let amount = self.rng.u128(..u128::from(ty.width()));
        ty.constant(&vec![amount; ty.lanes.unwrap_or(1) as usize])
    }

    fn intrinsic(&mut self, name: &str, ty: Ty, operands: usize, last: &str) -> String {
        let mut arguments = vec![format!("{ty} {}", self.variable(ty))];
        arguments.extend((1..operands).map(|_| format!("{ty} {}", self.operand(ty))));
        format!("@llvm.{name}.{}({}{last})", ty.suffix(), arguments.join(", "))
    }

    fn integer_intrinsic(&mut self, ty: Ty) {
        let (name, operands, last) = match self.rng.u8(..9) {
            0 | 1 => (self.word("smin|smax|umin|umax"), 2, ""),
            2 => (self.word("sadd.sat|uadd.sat|ssub.sat|usub.sat|sshl.sat|ushl.sat"), 2, ""),
            3 => (self.word("abs|ctlz|cttz"), 1, self.word(", i1 false|, i1 true")),
            4 if ty.width().is_multiple_of(16) => ("bswap", 1, ""),
            4 | 5 => (self.word("ctpop|bitreverse"), 1, ""),
            6 => (self.word("fshl|fshr"), 3, ""),
            7 => {
                let name = format!("{}.{}", self.word("scmp|ucmp"), ty.suffix());
                let call = self.intrinsic(&name, ty, 2, "");
                return drop(self.define(ty, format!("call {ty} {call}")));
            }
            _ => return self.with_overflow(ty),
        };
        let call = self.intrinsic(name, ty, operands, last);
        self.define(ty, format!("call {ty} {call}"));
    }

    fn with_overflow(&mut self, ty: Ty) {
        let name = format!("{}.with.overflow", self.word("sadd|uadd|ssub|usub|smul|umul"));
        let (call, flag) = (self.intrinsic(&name, ty, 2, ""), ty.of(Scalar::Int(1)));
        let both = self.temporary(format!("call {{ {ty}, {flag} }} {call}"));
        self.define(ty, format!("extractvalue {{ {ty}, {flag} }} {both}, 0"));
        self.define(flag, format!("extractvalue {{ {ty}, {flag} }} {both}, 1"));
    }

    fn float_operation(&mut self, ty: Ty) {
        let (flag, left, right) = (self.flag(FAST_MATH), self.variable(ty), self.operand(ty));
        match self.word("fneg|fadd|fadd|fsub|fmul|fmul|fdiv|frem") {
            "fneg" => self.define(ty, format!("fneg {flag}{ty} {left}")),
            op => self.define(ty, format!("{op} {flag}{ty} {left}, {right}")),
        };
    }

    fn float_intrinsic(&mut self, ty: Ty) {
        let (name, operands) = match self.rng.u8(..7) {
            0 | 1 => (self.word("fabs|fabs|sqrt"), 1),
            2 => (self.word("floor|ceil|trunc|round|roundeven|rint"), 1),
            3 => ("copysign", 2),
            4 | 5 => (self.word("minnum|maxnum|minimum|maximum|minimumnum|maximumnum"), 2),
            _ => (self.word("fma|fmuladd"), 3),
        };
        let (flag, call) = (self.flag(FAST_MATH), self.intrinsic(name, ty, operands, ""));
        self.define(ty, format!("call {flag}{ty} {call}"));
    }

    /// Compares values of the shape of `result`.
    pub(super) fn comparison(&mut self, result: Ty) -> String {
        let ty = result.of(self.some_type().scalar);
        if matches!(ty.scalar, Scalar::Float(_)) && self.one_in(5) {
            let classes = format!(", i32 {}", self.rng.u32(..1024));
            let call = self.intrinsic("is.fpclass", ty, 1, &classes);
            return self.define(result, format!("call {result} {call}"));
        }
        let test = match ty.scalar {
            Scalar::Float(_) => {
                let predicates = "oeq|one|olt|ole|ogt|oge|ord|uno|ueq|une|ult|ule|ugt|uge";
                format!("fcmp {}{}", self.flag("nnan|ninf"), self.word(predicates))
            }
            _ => {
                let flag = if self.one_in(3) { self.flag("samesign") } else { String::new() };
                format!("icmp {flag}{}", self.word("eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge"))
            }
        };
        let (left, right) = (self.variable(ty), self.operand(ty));
        self.define(result, format!("{test} {ty} {left}, {right}"))
    }

    /// A value of this type, made from one of another.
    pub(super) fn converted(&mut self, to: Ty) -> String {
        if to.scalar == Scalar::Int(1) && !self.one_in(8) {
            return self.comparison(to);
        }
        let other = self.existing(|ty| ty != to && ty != Ty::POINTER);
        let Some((mut name, mut from)) = other.filter(|_| to != Ty::POINTER) else {
            let same = self.existing(|ty| ty == to);
            return same.map_or_else(|| self.constant(to), |(name, _)| name);
        };
        if from.total_bits() == to.total_bits() && self.rng.bool() {
            return self.define(to, format!("bitcast {from} {name} to {to}"));
        }
        if from.lanes != to.lanes {
            (name, from) = self.reshaped(&name, from);
        }
        let widens = from.width() < to.width();
        let cast = match (from.scalar, to.scalar) {
            _ if from == to => return name,
            (Scalar::Int(_), Scalar::Int(_)) if widens && self.rng.bool() => "sext ".to_owned(),
            (Scalar::Int(_), Scalar::Int(_)) if widens => format!("zext {}", self.flag("nneg")),
            (Scalar::Int(_), Scalar::Int(_)) => format!("trunc {}", self.flag("nsw|nuw")),
            (Scalar::Int(_), _) if self.rng.bool() => "sitofp ".to_owned(),
            (Scalar::Int(_), _) => format!("uitofp {}", self.flag("nneg")),
            (_, Scalar::Int(_)) if self.one_in(3) => {
                let callee = format!("{}.{}", self.word("fptosi.sat|fptoui.sat"), to.suffix());
                let call = format!("call {to} @llvm.{callee}.{}({from} {name})", from.suffix());
                return self.define(to, call);
            }
            (_, Scalar::Int(_)) => self.word("fptosi |fptoui ").to_owned(),
            _ => if widens { "fpext " } else { "fptrunc " }.to_owned(),
        };
        self.define(to, format!("{cast}{from} {name} to {to}"))
    }

    /// A scalar from a vector, or a vector from a scalar.
    fn reshaped(&mut self, name: &str, from: Ty) -> (String, Ty) {
        let lanes = self.palette[0].lanes;
        let index = match self.existing(|ty| ty == Ty::int(8)).filter(|_| self.one_in(4)) {
            Some((index, _)) => index,
            None => self.rng.u32(..lanes.unwrap_or(1)).to_string(),
        };
        let to = if from.lanes.is_some() { from.element() } else { Ty { lanes, ..from } };
        let instruction = match from.scalar {
            _ if from.lanes.is_none() => {
                let vector = self.existing(|ty| ty == to).map(|(name, _)| name);
                let vector = vector.unwrap_or_else(|| self.constant(to));
                format!("insertelement {to} {vector}, {from} {name}, i8 {index}")
            }
            Scalar::Int(_) if self.one_in(3) => {
                let op = self.word("add|mul|and|or|xor|smax|smin|umax|umin");
                format!("call {to} @llvm.vector.reduce.{op}.{}({from} {name})", from.suffix())
            }
            _ => format!("extractelement {from} {name}, i8 {index}"),
        };
        (self.define(to, instruction), to)
    }

    pub(super) fn vector_operation(&mut self) {
        let ty = self.some_type();
        let (left, lanes) = (self.variable(ty), ty.lanes.unwrap_or(1));
        if self.rng.bool() {
            return drop(self.reshaped(&left, ty));
        }
        let mask = (0..lanes).map(|_| match self.rng.u32(..=2 * lanes) {
            lane if lane == 2 * lanes && self.features.undef => "poison".to_owned(),
            lane => (lane % (2 * lanes)).to_string(),
        });
        let indices = ty.of(Scalar::Int(32));
        let (mask, right) = (indices.joined(mask.collect()), self.operand(ty));
        self.define(ty, format!("shufflevector {ty} {left}, {ty} {right}, {indices} {mask}"));
    }
}
