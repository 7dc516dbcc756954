//! The promises that attributes, flags and metadata make, as rows of the table.
//!
//! Each list takes its struct apart in full, so that a new field does not compile until it has a row.

use lockstep_model::{Amount, Claim, Enforcement, Place, Promise};

use crate::{
    AllocKind, CallAttributes, CaptureSet, Captures, FastMath, Flags, FunctionAttributes,
    Instruction, InstructionMetadata, MemoryEffects, Metadata, MetadataId, ModRef, Module,
    ValueAttributes,
};

/// The claims, or the first word that has no row.
pub type Claims = Result<Vec<Claim>, String>;

#[derive(Default)]
struct List(Vec<Claim>);

impl List {
    fn add(&mut self, promise: Promise, amount: Option<Amount>) {
        self.0.extend(amount.map(|amount| Claim { promise, amount }));
    }

    fn flags<const N: usize>(&mut self, flags: [(Promise, &bool); N]) {
        for (promise, &is_made) in flags {
            self.add(promise, is_made.then_some(Amount::Whole));
        }
    }

    fn number(&mut self, promise: Promise, number: u64) {
        self.add(promise, (number > 0).then_some(Amount::Number(number)));
    }

    fn excludes(&mut self, promise: Promise, bits: u64) {
        self.add(promise, (bits > 0).then_some(Amount::Excludes(bits)));
    }

    fn text(&mut self, promise: Promise, text: Option<String>) {
        self.add(promise, text.map(Amount::Text));
    }

    /// Adds attributes that were kept as written.
    fn written(mut self, place: Place, attributes: &[String]) -> Claims {
        for text in attributes {
            let word = text.split(['(', '=']).next().unwrap_or(text);
            self.text(Promise::named(place, word).ok_or(text)?, Some(text.clone()));
        }
        Ok(self.0)
    }
}

fn bits<const N: usize>(flags: [bool; N]) -> u64 {
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag))
}

impl ModRef {
    /// A bit for reading and one for writing, set if that is ruled out.
    pub fn excluded(self) -> u64 {
        bits([!self.read, !self.write])
    }
}

impl MemoryEffects {
    /// [`ModRef::excluded`] for each location, in the order of the fields.
    pub fn excluded(self) -> u64 {
        let MemoryEffects { argument, inaccessible, errno, other } = self;
        [other, errno, inaccessible, argument].iter().fold(0, |all, it| all << 2 | it.excluded())
    }
}

impl CaptureSet {
    /// A bit for each part, set if it may not be captured.
    pub fn excluded(self) -> u64 {
        let CaptureSet { address, address_is_null, provenance, read_provenance } = self;
        bits([!address, !address_is_null, !provenance, !read_provenance])
    }
}

impl Captures {
    /// [`CaptureSet::excluded`] for other ways than the result, then for the result.
    pub fn excluded(self) -> u64 {
        self.result.excluded() << 4 | self.other.excluded()
    }
}

impl FastMath {
    /// A bit for each flag that lets the compiler compute something else.
    pub fn rewrites(self) -> u64 {
        bits([self.reassoc, self.arcp, self.contract, self.afn])
    }
}

impl ValueAttributes {
    pub fn claims(&self) -> Claims {
        use Promise::*;
        let ValueAttributes {
            noundef,
            nonnull,
            align,
            dereferenceable,
            dereferenceable_or_null,
            ranges,
            nofpclass,
            noalias,
            captures,
            access,
            byval,
            sret,
            returned,
            initializes,
            writable,
            dead_on_unwind,
            dead_on_return,
            dead_bytes,
            nofree,
            allocalign,
            allocptr,
            zeroext,
            signext,
            harmless: _,
            other,
        } = self;
        let mut list = List::default();
        let dies = *dead_on_unwind || *dead_on_return;
        list.flags([
            (NoUndef, noundef),
            (NonNull, nonnull),
            (NoAlias, noalias),
            (Returned, returned),
            (Writable, writable),
            (DeadOnUnwind, &dies),
            (NoFreeParameter, nofree),
            (AllocAlign, allocalign),
            (AllocPtr, allocptr),
        ]);
        list.number(DeadOnReturn, if *dead_on_return { u64::MAX } else { *dead_bytes });
        list.number(Align, align.unwrap_or(0));
        list.number(Dereferenceable, *dereferenceable);
        list.number(DereferenceableOrNull, *dereferenceable_or_null);
        for range in ranges {
            list.text(Range, Some(format!("{}, {}", range.start, range.end)));
        }
        list.excludes(NoFpClass, (*nofpclass).into());
        list.excludes(Captures, captures.excluded());
        list.excludes(Access, access.excluded());
        list.add(
            Initializes,
            (!initializes.is_empty()).then(|| Amount::Ranges(initializes.clone())),
        );
        list.text(ByVal, byval.as_ref().map(|ty| format!("{ty} align {}", align.unwrap_or(0))));
        list.text(SRet, sret.as_ref().map(ToString::to_string));
        list.excludes(Extension, bits([*zeroext, *signext]));
        list.written(Place::Value, other)
    }
}

impl FunctionAttributes {
    pub fn claims(&self) -> Claims {
        use Promise::*;
        let FunctionAttributes {
            memory,
            willreturn,
            mustprogress,
            nounwind,
            noreturn,
            nofree,
            nosync,
            norecurse,
            nocallback,
            speculatable,
            convergent,
            returns_twice,
            builtin,
            nobuiltin,
            no_builtins,
            no_builtin_names,
            null_pointer_is_valid,
            strictfp,
            allockind,
            allocsize,
            alloc_family,
            denormal,
            denormal_f32,
            harmless: _,
            other,
        } = self;
        let mut list = List::default();
        let hides_library = *no_builtins || !no_builtin_names.is_empty();
        list.flags([
            (WillReturn, willreturn),
            (MustProgress, mustprogress),
            (NoUnwind, nounwind),
            (NoReturn, noreturn),
            (NoFree, nofree),
            (NoSync, nosync),
            (NoRecurse, norecurse),
            (NoCallback, nocallback),
            (Speculatable, speculatable),
            (Convergent, convergent),
            (NullIsValid, null_pointer_is_valid),
            (StrictFp, strictfp),
            (Denormal, &denormal.or(*denormal_f32).is_some()),
        ]);
        list.excludes(Builtin, bits([*builtin, *nobuiltin, hides_library]));
        list.excludes(Memory, memory.excluded());
        list.text(SpecialFunction, returns_twice.then(|| "returns_twice".to_owned()));
        list.excludes(Promise::AllocKind, allockind.bits());
        list.text(
            AllocSize,
            allocsize.map(|(size, count)| format!("{size} {}", count.unwrap_or(size))),
        );
        list.text(AllocFamily, alloc_family.clone());
        list.written(Place::Function, other)
    }
}

impl CallAttributes {
    /// The claims of the whole, of the result, and then of each parameter.
    pub fn claims(&self) -> impl Iterator<Item = Claims> {
        let values = [&self.result].into_iter().chain(&self.parameters);
        [self.function.claims()].into_iter().chain(values.map(|value| value.claims()))
    }

    /// An attribute that has no row, or whose row says that it is not supported.
    pub fn unsupported(&self) -> Option<String> {
        self.claims().find_map(|claims| match claims {
            Err(word) => Some(word),
            Ok(claims) => claims.into_iter().find_map(|claim| match claim.amount {
                Amount::Text(text) if claim.promise.enforcement() == Enforcement::Unsupported => {
                    Some(text)
                }
                _ => None,
            }),
        })
    }
}

impl AllocKind {
    fn bits(self) -> u64 {
        let AllocKind { alloc, realloc, free, uninitialized, zeroed, aligned } = self;
        bits([alloc, realloc, free, uninitialized, zeroed, aligned])
    }
}

impl Module {
    /// What an instruction's flags and metadata promise.
    pub fn claims(&self, instruction: &Instruction) -> Claims {
        use Promise::*;
        let Flags { nsw, nuw, exact, disjoint, nneg, samesign, inbounds, nusw, fast_math } =
            &instruction.flags;
        let FastMath { nnan, ninf, nsz, arcp: _, contract: _, afn: _, reassoc: _ } = fast_math;
        let InstructionMetadata {
            range,
            nonnull,
            noundef,
            align,
            dereferenceable,
            dereferenceable_or_null,
            nofpclass,
            invariant_load,
            fpmath,
            loop_mustprogress,
            loop_is_parallel: _,
            callees,
            tbaa,
            tbaa_fields: _,
            alias_scopes,
            noalias_scopes,
            other,
        } = &*instruction.metadata;
        let mut list = List::default();
        let never_changes = *invariant_load || tbaa.as_ref().is_some_and(|tag| tag.immutable);
        list.flags([
            (ExactResult, exact),
            (Disjoint, disjoint),
            (NonNegative, nneg),
            (SameSign, samesign),
            (InBounds, inbounds),
            (NoSignedZeros, nsz),
            (ResultMetadata, &(range.is_some() || *nonnull || align.is_some() || *nofpclass != 0)),
            (DefinedMetadata, &(*noundef || dereferenceable | dereferenceable_or_null != 0)),
            (Invariant, &never_changes),
            (Loop, loop_mustprogress),
            (Callees, &!callees.is_empty()),
            (Tbaa, &tbaa.is_some()),
            (AliasScopes, &!(alias_scopes.is_empty() && noalias_scopes.is_empty())),
        ]);
        list.excludes(NoWrap, bits([*nsw, *nuw, *nusw]));
        list.excludes(Finite, bits([*nnan, *ninf]));
        list.excludes(Rewrite, fast_math.rewrites());
        // The bits of positive floats are ordered as the floats are.
        list.number(FpMath, fpmath.unwrap_or(0).into());
        for name in other {
            let promise = Promise::named(Place::Metadata, name)
                .filter(|promise| promise.enforcement() == Enforcement::Matched)
                .ok_or_else(|| format!("!{name}"))?;
            let attached = instruction.attachments.iter().find(|each| *each.name == **name);
            let contents = attached.map(|each| self.spell_node(each.node)).unwrap_or_default();
            list.text(promise, Some(format!("!{name} {contents}")));
        }
        Ok(list.0)
    }

    /// The `!tbaa.struct` of a copy of `size` bytes, as a claim at the offset of each field and of each gap. `None` if
    /// the copy has other promises about its bytes, or its fields are not in order.
    pub fn field_claims(&self, copy: &Instruction, size: u64) -> Option<Vec<(u64, Claim)>> {
        let metadata = &copy.metadata;
        let attached = copy.attachments.iter().find(|it| &*it.name == "tbaa.struct")?;
        let (members, fields) = (&self.node(attached.node).members, &metadata.tbaa_fields);
        if metadata.other.len() != 1 || metadata.tbaa.is_some() || members.len() != 3 * fields.len()
        {
            return None;
        }
        let claim = |length: u64, tag: String| Claim {
            promise: Promise::TbaaStruct,
            amount: Amount::Text(format!("{length} {tag}")),
        };
        let (mut claims, mut end) = (Vec::new(), 0);
        for (&(start, length, _), member) in fields.iter().zip(members.chunks(3)) {
            let (Metadata::Node(tag), true) = (&member[2].1, start >= end) else { return None };
            claims.extend((start > end).then(|| (end, claim(start - end, String::new()))));
            claims.push((start, claim(length, self.spell_node(*tag))));
            end = start.checked_add(length)?;
        }
        claims.extend((size > end).then(|| (end, claim(size - end, String::new()))));
        claims.retain(|it| it.0 < size);
        Some(claims)
    }

    /// A node's contents in a form that does not depend on how a module numbers its nodes.
    pub fn spell_node(&self, root: MetadataId) -> String {
        let (mut order, mut next, mut text) = (vec![root], 0, String::new());
        let mut positions = rustc_hash::FxHashMap::from_iter([(root, 0)]);
        while let Some(&id) = order.get(next) {
            for (_, member) in &self.node(id).members {
                text += &match member {
                    Metadata::Node(inner) => {
                        let position = positions.entry(*inner).or_insert_with(|| {
                            order.push(*inner);
                            order.len() - 1
                        });
                        format!("!{position},")
                    }
                    Metadata::String(bytes) => crate::names::quote(bytes),
                    Metadata::Value(value) if let Some(number) = value.as_int() => {
                        format!("{number},")
                    }
                    _ => "?,".to_owned(),
                };
            }
            text.push(';');
            next += 1;
        }
        text
    }
}
