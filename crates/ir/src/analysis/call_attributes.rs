//! The attributes in force at a call: the call site's and the callee's together.

use std::sync::Arc;

use crate::{
    AllocKind, CallAttributes, Captures, FunctionAttributes, Instruction, Module, ValueAttributes,
};

impl Module {
    /// A call's attributes merged with those of the function it names, if that has the same signature. There is one entry
    /// for each argument. An instruction that is no call has none.
    pub fn call_attributes(&self, instruction: &Instruction) -> CallAttributes {
        let Some(call) = instruction.opcode.call() else { return CallAttributes::default() };
        let mut merged = call.attributes.clone();
        let callee = instruction.called_function().map(|id| self.function(id));
        if let Some(callee) = callee.filter(|callee| callee.ty == call.ty) {
            merged.merge(&callee.attributes);
            // What one of the two implies holds whatever the other says.
            let pairs = call.attributes.parameters.iter().zip(&callee.attributes.parameters);
            for (both, (own, theirs)) in merged.parameters.iter_mut().zip(pairs) {
                let implied =
                    [own, theirs].into_iter().find_map(|it| it.implied_align(&self.data_layout));
                if implied.is_some() {
                    Arc::make_mut(both).align = both.align.max(implied);
                }
            }
        }
        merged
    }
}

impl CallAttributes {
    /// Adds the promises of `with`.
    pub fn merge(&mut self, with: &CallAttributes) {
        Arc::make_mut(&mut self.function).merge(&with.function);
        Arc::make_mut(&mut self.result).merge(&with.result);
        for (own, theirs) in self.parameters.iter_mut().zip(&with.parameters) {
            Arc::make_mut(own).merge(theirs);
        }
    }
}

fn add_missing<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) {
    let missing: Vec<T> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
    list.extend(missing);
}

impl ValueAttributes {
    /// An `sret` with no `align` has that of its type.
    pub fn implied_align(&self, layout: &crate::DataLayout) -> Option<u64> {
        self.sret.as_ref().filter(|_| self.align.is_none()).map(|ty| layout.abi_align(ty))
    }

    /// Adds the promises of `with`.
    pub(crate) fn merge(&mut self, with: &ValueAttributes) {
        with.keywords().for_each(|keyword| _ = self.set(keyword));
        self.align = self.align.max(with.align);
        self.dereferenceable = self.dereferenceable.max(with.dereferenceable);
        self.dereferenceable_or_null =
            self.dereferenceable_or_null.max(with.dereferenceable_or_null);
        self.dead_bytes = self.dead_bytes.max(with.dead_bytes);
        self.nofpclass |= with.nofpclass;
        self.captures = Captures {
            result: self.captures.result.intersect(with.captures.result),
            other: self.captures.other.intersect(with.captures.other),
        };
        self.access = self.access.intersect(with.access);
        self.byval = self.byval.take().or_else(|| with.byval.clone());
        self.sret = self.sret.take().or_else(|| with.sret.clone());
        add_missing(&mut self.ranges, &with.ranges);
        add_missing(&mut self.initializes, &with.initializes);
        add_missing(&mut self.harmless, &with.harmless);
        add_missing(&mut self.other, &with.other);
    }
}

impl FunctionAttributes {
    /// Adds the promises of `with`.
    pub(crate) fn merge(&mut self, with: &FunctionAttributes) {
        with.keywords().for_each(|keyword| _ = self.set(keyword));
        self.memory = self.memory.intersect(with.memory);
        if self.allockind == AllocKind::default() {
            self.allockind = with.allockind;
        }
        self.allocsize = self.allocsize.or(with.allocsize);
        self.alloc_family = self.alloc_family.take().or_else(|| with.alloc_family.clone());
        self.denormal = self.denormal.or(with.denormal);
        self.denormal_f32 = self.denormal_f32.or(with.denormal_f32);
        self.no_builtins |= with.no_builtins;
        add_missing(&mut self.no_builtin_names, &with.no_builtin_names);
        add_missing(&mut self.harmless, &with.harmless);
        add_missing(&mut self.other, &with.other);
    }
}
