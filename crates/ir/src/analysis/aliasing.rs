//! What `!tbaa`, `!alias.scope` and `!noalias` promise about two accesses.

use crate::{AliasScope, InstructionMetadata, TbaaTag, TbaaType};

impl InstructionMetadata {
    /// Whether two accesses of one module may overlap, as far as their type tags and scopes say.
    pub fn may_alias(&self, other: &InstructionMetadata) -> bool {
        let types_allow =
            self.tbaa.as_ref().zip(other.tbaa.as_ref()).is_none_or(|(a, b)| a.may_alias(b));
        types_allow && self.exclusions(other).next().is_none()
    }

    pub fn scopes(&self) -> impl Iterator<Item = &AliasScope> {
        self.alias_scopes.iter().chain(&self.noalias_scopes)
    }

    /// Each set of scopes that keeps two accesses apart: all that one has in some domain, if the other's `!noalias` lists them.
    pub fn exclusions<'m>(
        &'m self,
        other: &'m InstructionMetadata,
    ) -> impl Iterator<Item = impl Iterator<Item = &'m AliasScope>> {
        [(self, other), (other, self)].into_iter().flat_map(|(member, excluder)| {
            let own = &member.alias_scopes;
            let is_listed = |it: &AliasScope| {
                excluder.noalias_scopes.iter().any(|other| other.scope == it.scope)
            };
            let domains = own.iter().map(|first| own.iter().filter(|it| it.domain == first.domain));
            domains.filter(move |scopes| scopes.clone().all(is_listed))
        })
    }
}

impl TbaaTag {
    /// Whether accesses with these tags may overlap. Tags under different roots always may.
    pub fn may_alias(&self, other: &TbaaTag) -> bool {
        let Some(common) =
            ancestors(&self.access).find(|ty| ancestors(&other.access).any(|theirs| theirs == *ty))
        else {
            return true;
        };
        self.reaches(other, common).or_else(|| other.reaches(self, common)).unwrap_or(false)
    }

    /// Whether an access with this tag promises all that one with `other` does.
    pub fn implies(&self, other: &TbaaTag) -> bool {
        let is_wider =
            other.base == other.access && ancestors(&self.access).any(|ty| *ty == *other.access);
        (self.immutable || !other.immutable)
            && (is_wider
                || (self.access == other.access
                    && self.reaches(other, &self.access) == Some(true)
                    && self.base != self.access)
                || self == other)
    }

    /// If the object of `inner` can be part of this one, whether the two accesses can then be of the same member.
    fn reaches(&self, inner: &TbaaTag, common: &TbaaType) -> Option<bool> {
        if self.base == self.access && *self.access == *common {
            return Some(true);
        }
        let (mut ty, mut offset) = (&self.base, self.offset);
        while *ty != inner.base {
            let (start, member) = ty.members.iter().rfind(|member| member.0 <= offset)?;
            (ty, offset) = (member, offset - start);
        }
        Some(offset == inner.offset || *ty == self.access || inner.base == inner.access)
    }
}

fn ancestors(ty: &TbaaType) -> impl Iterator<Item = &TbaaType> {
    std::iter::successors(Some(ty), |ty| ty.members.first().map(|member| &*member.1))
}
