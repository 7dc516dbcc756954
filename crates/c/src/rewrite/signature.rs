//! What C's types say of a function beyond the types of its IR.

use crate::Subject;
use crate::types::{self, CType, Shape};

/// Whether the same bits may mean other values to the two functions.
pub(super) fn differs(subjects: [Subject; 2]) -> bool {
    let [source, target] = subjects
        .map(|Subject { module, function }| types::signature(module, module.function(function)));
    source.into_iter().zip(target).any(|(a, b)| match (a.shape(), b.shape()) {
        (Shape::Pointer(a), Shape::Pointer(b)) => {
            a.is_record() && b.is_record() && layout(a) != layout(b)
        }
        _ => layout(a) != layout(b),
    })
}

fn layout(ty: CType) -> Vec<(String, u64, u64, bool)> {
    let leaves = ty.leaves().unwrap_or_default().into_iter();
    leaves
        .map(|it| (it.path, it.offset, it.width, matches!(it.ty.shape(), Shape::Signed)))
        .collect()
}
