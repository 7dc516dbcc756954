//! Sizes, alignments and offsets. A size is `None` if the type is unsized, scalable or too large for 64 bits.

use std::collections::BTreeMap;
use std::sync::Arc;

use nom::bytes::complete::take_while;
use nom::character::complete::{char, u32 as number};
use nom::combinator::{all_consuming, opt};
use nom::multi::many0;
use nom::sequence::preceded;
use nom::{IResult, Parser};

use lockstep_model::compact::Gather;

use crate::{Global, StructType, Type};

/// A module's `target datalayout`, with LLVM's defaults where it is silent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// As written; empty if the module has none.
    pub text: String,
    pub big_endian: bool,
    pub alloca_address_space: u32,
    pub program_address_space: u32,
    pub global_address_space: u32,
    /// Address spaces whose pointers have no stable integer form.
    pub non_integral: Vec<u32>,
    pointers: BTreeMap<u32, Pointer>,
    integers: BTreeMap<u64, Alignment>,
    floats: BTreeMap<u64, Alignment>,
    vectors: BTreeMap<u64, Alignment>,
    aggregate: Alignment,
    /// The alignment of function pointers, and whether it is independent of the function's own.
    function_pointers: Option<(u64, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Alignment {
    abi: u64,
    preferred: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Pointer {
    bits: u32,
    index_bits: u32,
    alignment: Alignment,
}

/// The huge structs met so far in one walk.
type Measured = BTreeMap<*const StructType, (Option<u64>, Alignment)>;

impl Alignment {
    fn natural(bits: u64) -> Alignment {
        let bytes = bits.div_ceil(8).next_power_of_two();
        Alignment { abi: bytes, preferred: bytes }
    }

    /// From an ABI alignment and an optional preferred one, in bits.
    fn from_bits(bits: &[u32]) -> Option<Alignment> {
        let bytes =
            |bits: u32| (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8));
        let abi = bytes(*bits.first()?)?;
        let preferred = bits.get(1).map_or(Some(abi), |bits| bytes(*bits))?;
        (preferred >= abi).then_some(Alignment { abi, preferred })
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |widths: &[u64]| {
            widths.iter().map(|&bits| (bits, Alignment::natural(bits))).gather::<BTreeMap<_, _>>()
        };
        let mut integers = natural(&[8, 16, 32]);
        integers.insert(64, Alignment { abi: 4, preferred: 8 });
        DataLayout {
            text: String::new(),
            big_endian: false,
            alloca_address_space: 0,
            program_address_space: 0,
            global_address_space: 0,
            non_integral: Vec::new(),
            pointers: [(
                0,
                Pointer { bits: 64, index_bits: 64, alignment: Alignment::natural(64) },
            )]
            .into_iter()
            .gather(),
            integers,
            floats: natural(&[16, 32, 64, 128]),
            vectors: natural(&[64, 128]),
            aggregate: Alignment { abi: 1, preferred: 8 },
            function_pointers: None,
        }
    }
}

/// `letters [number] (":" number)*`
fn specification(text: &str) -> IResult<&str, (&str, Option<u32>, Vec<u32>)> {
    all_consuming((
        take_while(|c: char| c.is_ascii_alphabetic()),
        opt(number),
        many0(preceded(char(':'), number)),
    ))
    .parse(text)
}

impl DataLayout {
    /// Whether the two agree wherever both speak. A newer LLVM adds entries to an older one's layout.
    pub fn agrees_with(&self, other: &DataLayout) -> bool {
        fn agree<K: Ord, V: PartialEq>(own: &BTreeMap<K, V>, other: &BTreeMap<K, V>) -> bool {
            own.iter().all(|(key, value)| other.get(key).is_none_or(|it| it == value))
        }
        let whole = |it: &DataLayout| {
            (
                it.alloca_address_space,
                it.program_address_space,
                it.non_integral.clone(),
                it.aggregate,
            )
        };
        whole(self) == whole(other)
            && agree(&self.pointers, &other.pointers)
            && agree(&self.integers, &other.integers)
            && agree(&self.floats, &other.floats)
            && agree(&self.vectors, &other.vectors)
    }

    /// Reads a layout string. The error names the part that is wrong.
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for part in text.split('-').filter(|part| !text.is_empty() && !part.starts_with("m:")) {
            layout
                .apply(part)
                .ok_or_else(|| format!("`{part}` is not a valid part of a data layout"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (_, (letters, first, rest)) = specification(part).ok()?;
        match (letters, first) {
            ("e" | "E", None) => self.big_endian = letters == "E",
            ("A", Some(space)) => self.alloca_address_space = space,
            ("P", Some(space)) => self.program_address_space = space,
            ("G", Some(space)) => self.global_address_space = space,
            ("Fi" | "Fn", Some(bits)) => {
                self.function_pointers =
                    Some((u64::from(bits / 8).max(1).next_power_of_two(), letters == "Fi"))
            }
            ("S" | "Fi" | "Fn" | "n" | "s", _) => {}
            ("ni", None) => self.non_integral.extend(rest),
            ("i", Some(bits @ 1..)) => {
                _ = self.integers.insert(bits.into(), Alignment::from_bits(&rest)?)
            }
            ("f", Some(bits @ 1..)) => {
                _ = self.floats.insert(bits.into(), Alignment::from_bits(&rest)?)
            }
            ("v", Some(bits @ 1..)) => {
                _ = self.vectors.insert(bits.into(), Alignment::from_bits(&rest)?)
            }
            ("a", _) => {
                self.aggregate =
                    Alignment::from_bits(&rest.iter().map(|&bits| bits.max(8)).collect::<Vec<_>>())?
            }
            ("p" | "pu" | "pe" | "pue" | "peu", space) => {
                let bits = *rest.first().filter(|bits| (1..1 << 23).contains(*bits))?;
                let index_bits = Some(*rest.get(3).unwrap_or(&bits))
                    .filter(|index| (1..=bits).contains(index))?;
                let space = space.unwrap_or(0);
                self.pointers.insert(
                    space,
                    Pointer { bits, index_bits, alignment: Alignment::from_bits(&rest[1..])? },
                );
                self.non_integral.extend((letters != "p").then_some(space));
            }
            _ => return None,
        }
        Some(())
    }

    fn pointer(&self, address_space: u32) -> Pointer {
        *self.pointers.get(&address_space).unwrap_or(&self.pointers[&0])
    }

    /// The width of a pointer.
    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).bits
    }

    /// The width in which `getelementptr` computes.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// The bits of a value, without padding for a scalar or vector.
    pub fn size_in_bits(&self, ty: &Type) -> Option<u64> {
        match ty {
            Type::Int(bits) => Some((*bits).into()),
            Type::Float(kind) => Some(kind.bits().into()),
            Type::Ptr(space) => Some(self.pointer_bits(*space).into()),
            Type::Vector { len, element } => self.size_in_bits(element)?.checked_mul((*len).into()),
            _ => self.store_size(ty)?.checked_mul(8),
        }
    }

    /// The bytes that a store may overwrite.
    pub fn store_size(&self, ty: &Type) -> Option<u64> {
        self.measure(ty, &mut Measured::new()).0
    }

    /// The distance in bytes between successive values in an array.
    pub fn alloc_size(&self, ty: &Type) -> Option<u64> {
        let (size, alignment) = self.measure(ty, &mut Measured::new());
        size?.checked_next_multiple_of(alignment.abi)
    }

    /// The least alignment in bytes.
    pub fn abi_align(&self, ty: &Type) -> u64 {
        self.measure(ty, &mut Measured::new()).1.abi
    }

    /// The alignment in bytes of an `alloca` that gives none.
    pub fn preferred_align(&self, ty: &Type) -> u64 {
        self.measure(ty, &mut Measured::new()).1.preferred
    }

    /// The alignment that a global is known to have: as written, or else what LLVM assumes for it.
    pub fn global_align(&self, global: &Global) -> u64 {
        global.align.unwrap_or_else(|| {
            let replaceable =
                global.linkage != crate::Linkage::External && !global.linkage.is_local();
            if global.initializer.is_none() || replaceable {
                return self.abi_align(&global.ty);
            }
            let large = self.store_size(&global.ty).is_some_and(|bytes| bytes > 16);
            self.preferred_align(&global.ty).max(if large { 16 } else { 1 })
        })
    }

    /// The alignment of its address. On ARM the lowest bit of that is not part of the function's place.
    pub fn function_align(&self, function: &crate::Function) -> u64 {
        match self.function_pointers {
            Some((align, true)) => align,
            Some((least, false)) => function.align.unwrap_or(1).max(least),
            None => 1,
        }
    }

    /// The byte offset of each field.
    pub fn field_offsets(&self, body: &StructType) -> Option<Vec<u64>> {
        let mut offsets = Vec::with_capacity(body.fields.len());
        self.place_fields(body, &mut Measured::new(), |offset| offsets.push(offset))
            .0
            .map(|_| offsets)
    }

    /// The byte offset of a field of a struct or an element of an array.
    pub fn member_offset(&self, ty: &Type, index: u64) -> Option<u64> {
        match ty {
            Type::Struct(body) => {
                self.field_offsets(body)?.get(usize::try_from(index).ok()?).copied()
            }
            Type::Array { element, .. } => self.alloc_size(element)?.checked_mul(index),
            _ => None,
        }
    }

    /// The padded size and the greatest alignment of a field.
    fn place_fields(
        &self,
        body: &StructType,
        known: &mut Measured,
        mut visit: impl FnMut(u64),
    ) -> (Option<u64>, u64) {
        let (mut end, mut greatest) = (Some(0u64), 1);
        for field in &body.fields {
            let (size, alignment) = self.measure(field, known);
            let align = if body.packed { 1 } else { alignment.abi };
            greatest = greatest.max(align);
            end = end.and_then(|end| {
                let offset = end.checked_next_multiple_of(align)?;
                visit(offset);
                offset.checked_add(size?.checked_next_multiple_of(alignment.abi)?)
            });
        }
        (end.and_then(|end| end.checked_next_multiple_of(greatest)), greatest)
    }

    /// The store size and the alignment, in one walk.
    fn measure(&self, ty: &Type, known: &mut Measured) -> (Option<u64>, Alignment) {
        let listed = |table: &BTreeMap<u64, Alignment>, bits| {
            table.get(&bits).copied().unwrap_or(Alignment::natural(bits))
        };
        let alignment = match ty {
            Type::Int(bits) => {
                let wider = self
                    .integers
                    .range(u64::from(*bits)..)
                    .next()
                    .or(self.integers.last_key_value());
                wider.map_or(Alignment::natural(8), |entry| *entry.1)
            }
            _ if let Some(bits) = ty.byte_type_bits() => {
                return self.measure(&Type::Int(bits), known);
            }
            Type::Float(kind) => listed(&self.floats, kind.bits().into()),
            Type::Ptr(space) => self.pointer(*space).alignment,
            Type::Vector { .. } => listed(&self.vectors, self.size_in_bits(ty).unwrap_or(8)),
            Type::ScalableVector { len, element } => {
                return (None, self.measure(&Type::vector(*len, (**element).clone()), known).1);
            }
            Type::Array { len, element } => {
                let (size, alignment) = self.measure(element, known);
                return (
                    size.and_then(|size| {
                        size.checked_next_multiple_of(alignment.abi)?.checked_mul(*len)
                    }),
                    alignment,
                );
            }
            Type::Struct(body) if let Some(measured) = known.get(&Arc::as_ptr(body)) => {
                return *measured;
            }
            Type::Struct(body) => {
                let (size, greatest) = self.place_fields(body, known, |_| {});
                let abi = if body.packed { 1 } else { greatest.max(self.aggregate.abi) };
                let measured =
                    (size, Alignment { abi, preferred: greatest.max(self.aggregate.preferred) });
                if body.is_huge() {
                    known.insert(Arc::as_ptr(body), measured);
                }
                return measured;
            }
            _ => return (None, Alignment::natural(8)),
        };
        (self.size_in_bits(ty).map(|bits| bits.div_ceil(8)), alignment)
    }
}
