//! Branches, switches and loops, which always join again.

use super::{Builder, Scalar, Ty};

impl Builder<'_> {
    pub(super) fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        label.clone_into(&mut self.block);
    }

    /// A type to count or switch with.
    fn counter_type(&mut self) -> Ty {
        let integer = self.palette.iter().find(|ty| matches!(ty.scalar, Scalar::Int(_)));
        integer.expect("every palette has an integer").element()
    }

    pub(super) fn alternatives(&mut self) {
        let (ty, join) = (self.some_type(), self.fresh("join"));
        let arms = [self.fresh("then"), self.fresh("else")];
        let mut incoming = Vec::new();
        if self.one_in(3) {
            let counter = self.counter_type();
            let (value, direct) = (self.variable(counter), self.operand(ty));
            let [first, second] = &arms;
            let cases = format!("[ {counter} 0, label %{second} {counter} 1, label %{join} ]");
            self.emit(format!("switch {counter} {value}, label %{first} {cases}"));
            incoming.push(format!("[ {direct}, %{} ]", self.block));
        } else {
            let condition = self.variable(Ty::BOOL);
            self.emit(format!("br i1 {condition}, label %{}, label %{}", arms[0], arms[1]));
        }
        self.depth += 1;
        for (index, arm) in arms.iter().enumerate() {
            let (outer, count) = (self.scope.len(), self.rng.usize(..3));
            self.start_block(arm);
            self.statements(count);
            if index == 0 && self.features.flags && self.one_in(10) {
                self.emit("unreachable".to_owned());
            } else {
                incoming.push(format!("[ {}, %{} ]", self.operand(ty), self.block));
                self.emit(format!("br label %{join}"));
            }
            self.scope.truncate(outer);
        }
        self.depth -= 1;
        self.start_block(&join);
        self.define(ty, format!("phi {ty} {}", incoming.join(", ")));
    }

    /// A counted loop that carries one more value, and tests at its head or at its end.
    pub(super) fn repetition(&mut self) {
        let (counter, ty) = (self.counter_type(), self.some_type());
        let mut limit = self.variable(counter);
        if self.features.closed || self.one_in(6) {
            limit = self.temporary(format!("and {counter} {limit}, 3"));
        } else if self.one_in(6) {
            limit = self.rng.u32(..1 << counter.width().min(7)).to_string();
        }
        let first = self.operand(ty);
        let [head, body, exit] = ["head", "body", "exit"].map(|prefix| self.fresh(prefix));
        let [index, carried, next] = ["%i", "%s", "%n"].map(|prefix| self.fresh(prefix));
        let (before, tests_first) = (self.block.clone(), self.rng.bool());
        let test = format!("icmp {} {counter}", self.word("ult|ult|slt|ne|sle"));
        self.emit(format!("br label %{head}"));
        self.start_block(&head);
        let phis = self.text.len();
        self.scope.extend([(index.clone(), counter), (carried.clone(), ty)]);
        let outer = self.scope.len();
        if tests_first {
            let more = self.temporary(format!("{test} {index}, {limit}"));
            self.emit(format!("br i1 {more}, label %{body}, label %{exit}"));
            self.start_block(&body);
        }
        self.depth += 1;
        let count = self.rng.usize(1..4);
        self.statements(count);
        self.depth -= 1;
        let (last, flag) = (self.variable(ty), self.flag("nsw|nuw"));
        self.emit(format!("{next} = add {flag}{counter} {index}, 1"));
        if tests_first {
            self.emit(format!("br label %{head}"));
            self.scope.truncate(outer);
        } else {
            let more = self.temporary(format!("{test} {index}, {limit}"));
            self.emit(format!("br i1 {more}, label %{head}, label %{exit}"));
        }
        let latch = &self.block;
        let lines = format!(
            "  {index} = phi {counter} [ 0, %{before} ], [ {next}, %{latch} ]\n  \
             {carried} = phi {ty} [ {first}, %{before} ], [ {last}, %{latch} ]\n"
        );
        self.text.insert_str(phis, &lines);
        self.start_block(&exit);
    }
}
