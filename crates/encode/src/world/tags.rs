//! `!tbaa` tags as numbers, which are the same for both sides. 0 stands for no tag.

use std::cell::RefCell;

use lockstep_ir::TbaaTag;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Tags {
    all: RefCell<Vec<TbaaTag>>,
    are_apart: RefCell<FxHashMap<[u32; 2], bool>>,
}

impl Tags {
    pub fn number(&self, tag: Option<&TbaaTag>) -> u32 {
        let (Some(tag), mut all) = (tag, self.all.borrow_mut()) else { return 0 };
        let position = all.iter().position(|known| known == tag).unwrap_or_else(|| {
            all.push(tag.clone());
            all.len() - 1
        });
        position as u32 + 1
    }

    /// Whether accesses with these tags promise not to overlap.
    pub fn are_apart(&self, a: u32, b: u32) -> bool {
        let tag = |number: u32| self.all.borrow()[number as usize - 1].clone();
        a.min(b) != 0
            && a.max(b) as usize <= self.all.borrow().len()
            && a != b
            && *self
                .are_apart
                .borrow_mut()
                .entry([a, b])
                .or_insert_with(|| !tag(a).may_alias(&tag(b)))
    }
}
