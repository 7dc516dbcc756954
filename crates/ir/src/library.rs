//! Functions of the C and C++ libraries, recognised by name and prototype.

use crate::FunctionAttributes;
use crate::{FloatKind, Function, FunctionType, Instruction, Intrinsic, Module, Type};
use lockstep_model::{Claim, Promise};

/// A library function with a meaning that can be modelled. Its arguments are those of C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibraryFunction {
    Malloc,
    Calloc,
    Realloc,
    /// Alignment, size.
    AlignedAlloc,
    Free,
    /// `operator new`: the size, then the alignment if `aligned`, then a tag if `nothrow`.
    New {
        array: bool,
        aligned: bool,
        nothrow: bool,
    },
    /// `operator delete`: the pointer, then perhaps a size, an alignment or a tag.
    Delete {
        array: bool,
        aligned: bool,
    },
    Memcpy,
    Memmove,
    Memset,
    Memcmp,
    Bcmp,
    Strlen,
    String(StringFunction),
    /// `abs`, `labs` or `llabs`.
    Abs,
    /// `ffs`, `ffsl` or `ffsll`.
    Ffs,
    /// `fls`, `flsl` or `flsll`.
    Fls,
    IsDigit,
    IsAscii,
    ToAscii,
    /// A function such as `fabsf` or `fmin`, with the operands and result of this intrinsic. Some of these may set `errno`.
    Math(Intrinsic),
}

/// A function that reads until it meets some byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StringFunction {
    Strnlen,
    Memchr,
    Strchr,
    Strcmp,
    Strncmp,
    Strcpy,
    Stpcpy,
    Strncpy,
    Strcat,
    Strncat,
}

impl LibraryFunction {
    /// The function with this name and signature, where `size_t` has `size_bits`.
    pub fn recognise(name: &str, ty: &FunctionType, size_bits: u32) -> Option<LibraryFunction> {
        let (function, prototype) = Self::by_name(name).or_else(|| Self::math(name))?;
        let types = || std::iter::once(&ty.result).chain(&ty.parameters);
        let fits = |(letter, ty): (char, &Type)| match letter {
            'v' => *ty == Type::Void,
            'p' => *ty == Type::PTR,
            'z' => *ty == Type::Int(size_bits),
            'i' => *ty == Type::Int(32),
            'l' => matches!(ty, Type::Int(32 | 64)),
            'q' => *ty == Type::Int(64),
            'f' => *ty == Type::Float(FloatKind::Float),
            'd' => *ty == Type::Float(FloatKind::Double),
            _ => matches!(ty, Type::Float(kind) if kind.bits() >= 64),
        };
        let uniform = !matches!(function, Self::Abs | Self::Math(_))
            || types().all(|each| *each == ty.result);
        let matches = !ty.variadic
            && prototype.len() == types().count()
            && prototype.chars().zip(types()).all(fits);
        (matches && uniform).then_some(function)
    }

    /// The allocator that it belongs to. Memory must be freed by the one that made it.
    pub fn family(self) -> &'static str {
        match self {
            Self::New { array, aligned, .. } | Self::Delete { array, aligned } => {
                match (array, aligned) {
                    (false, false) => "operator new",
                    (true, false) => "operator new[]",
                    (false, true) => "aligned operator new",
                    (true, true) => "aligned operator new[]",
                }
            }
            _ => "malloc",
        }
    }

    /// Whether its result may point into what the argument at this position does.
    pub fn returns_part_of(self, position: usize) -> bool {
        position == 0
            && matches!(self, Self::Memcpy | Self::Memmove | Self::Memset | Self::String(_))
    }

    /// Whether it keeps a claim about allocating, freeing or aliasing. `slot` is as in [`crate::CallAttributes::claims`].
    pub fn keeps(self, slot: usize, claim: &Claim) -> bool {
        use StringFunction::{Stpcpy, Strcat, Strcpy, Strncat, Strncpy};
        let (frees, copies) = (
            matches!(self, Self::Free | Self::Delete { .. } | Self::Realloc),
            matches!(
                self,
                Self::Memcpy | Self::String(Strcpy | Stpcpy | Strncpy | Strcat | Strncat)
            ),
        );
        let mut own = FunctionAttributes::default();
        let (kinds, size, family) = match self {
            Self::Malloc => ("alloc uninitialized", Some((0, None)), "malloc"),
            Self::Calloc => ("alloc zeroed", Some((0, Some(1))), "malloc"),
            Self::Realloc => ("realloc", Some((1, None)), "malloc"),
            Self::AlignedAlloc => ("alloc uninitialized aligned", Some((1, None)), "malloc"),
            Self::New { array, .. } => {
                ("alloc uninitialized", Some((0, None)), if array { "_Znam" } else { "_Znwm" })
            }
            Self::Delete { array, .. } => ("free", None, if array { "_Znam" } else { "_Znwm" }),
            Self::Free => ("free", None, "malloc"),
            _ => ("", None, ""),
        };
        kinds.split(' ').for_each(|kind| _ = own.allockind.set(kind));
        (own.allocsize, own.alloc_family, own.nofree) = (size, Some(family.to_owned()), !frees);
        match (claim.promise, slot) {
            (Promise::NoAlias, 1) => size.is_some(),
            (Promise::NoAlias, _) => copies,
            (Promise::AllocPtr, _) => frees && slot == 2,
            (Promise::AllocAlign, _) => self == Self::AlignedAlloc && slot == 2,
            (Promise::NoFreeParameter, _) => !frees,
            (Promise::Speculatable, _) => matches!(self, Self::Math(_) | Self::Abs),
            _ => claim.is_covered_by(&own.claims().unwrap_or_default()),
        }
    }

    /// The prototype has one letter for the result and one for each parameter.
    fn by_name(name: &str) -> Option<(LibraryFunction, &'static str)> {
        Some(match name {
            "malloc" => (Self::Malloc, "pz"),
            "calloc" => (Self::Calloc, "pzz"),
            "realloc" => (Self::Realloc, "ppz"),
            "aligned_alloc" => (Self::AlignedAlloc, "pzz"),
            "free" => (Self::Free, "vp"),
            "memcpy" => (Self::Memcpy, "pppz"),
            "memmove" => (Self::Memmove, "pppz"),
            "memset" => (Self::Memset, "ppiz"),
            "memcmp" => (Self::Memcmp, "ippz"),
            "bcmp" => (Self::Bcmp, "ippz"),
            "strlen" => (Self::Strlen, "zp"),
            "strnlen" => (Self::String(StringFunction::Strnlen), "zpz"),
            "memchr" => (Self::String(StringFunction::Memchr), "ppiz"),
            "strchr" => (Self::String(StringFunction::Strchr), "ppi"),
            "strcmp" => (Self::String(StringFunction::Strcmp), "ipp"),
            "strncmp" => (Self::String(StringFunction::Strncmp), "ippz"),
            "strcpy" => (Self::String(StringFunction::Strcpy), "ppp"),
            "stpcpy" => (Self::String(StringFunction::Stpcpy), "ppp"),
            "strncpy" => (Self::String(StringFunction::Strncpy), "pppz"),
            "strcat" => (Self::String(StringFunction::Strcat), "ppp"),
            "strncat" => (Self::String(StringFunction::Strncat), "pppz"),
            "abs" => (Self::Abs, "ii"),
            "labs" => (Self::Abs, "ll"),
            "llabs" => (Self::Abs, "qq"),
            "ffs" => (Self::Ffs, "ii"),
            "ffsl" => (Self::Ffs, "il"),
            "ffsll" => (Self::Ffs, "iq"),
            "fls" => (Self::Fls, "ii"),
            "flsl" => (Self::Fls, "il"),
            "flsll" => (Self::Fls, "iq"),
            "isdigit" => (Self::IsDigit, "ii"),
            "isascii" => (Self::IsAscii, "ii"),
            "toascii" => (Self::ToAscii, "ii"),
            _ => return Self::operator(name),
        })
    }

    fn operator(name: &str) -> Option<(LibraryFunction, &'static str)> {
        let (operator, parameters) = name.strip_prefix("_Z")?.split_at_checked(2)?;
        let array = operator.ends_with('a');
        let new = |aligned, nothrow| Self::New { array, aligned, nothrow };
        let delete = Self::Delete { array, aligned: parameters.contains("align_val_t") };
        Some(match operator {
            "nw" | "na" => match parameters.strip_prefix(['m', 'j'])? {
                "" => (new(false, false), "pz"),
                "RKSt9nothrow_t" => (new(false, true), "pzp"),
                "St11align_val_t" => (new(true, false), "pzz"),
                "St11align_val_tRKSt9nothrow_t" => (new(true, true), "pzzp"),
                _ => return None,
            },
            "dl" | "da" => match parameters.strip_prefix("Pv")? {
                "" => (delete, "vp"),
                "m" | "j" | "St11align_val_t" => (delete, "vpz"),
                "RKSt9nothrow_t" => (delete, "vpp"),
                "mSt11align_val_t" | "jSt11align_val_t" => (delete, "vpzz"),
                "St11align_val_tRKSt9nothrow_t" => (delete, "vpzp"),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn math(name: &str) -> Option<(LibraryFunction, &'static str)> {
        [("", "dddd"), ("f", "ffff"), ("l", "LLLL")].into_iter().find_map(|(suffix, letters)| {
            let (intrinsic, arity) = match name.strip_suffix(suffix)? {
                "fabs" => (Intrinsic::FAbs, 1),
                "sqrt" => (Intrinsic::Sqrt, 1),
                "floor" => (Intrinsic::Floor, 1),
                "ceil" => (Intrinsic::Ceil, 1),
                "trunc" => (Intrinsic::Trunc, 1),
                "rint" => (Intrinsic::Rint, 1),
                "nearbyint" => (Intrinsic::NearbyInt, 1),
                "round" => (Intrinsic::Round, 1),
                "roundeven" => (Intrinsic::RoundEven, 1),
                "copysign" => (Intrinsic::CopySign, 2),
                "fmin" => (Intrinsic::MinNum, 2),
                "fmax" => (Intrinsic::MaxNum, 2),
                "fminimum_num" => (Intrinsic::MinimumNum, 2),
                "fmaximum_num" => (Intrinsic::MaximumNum, 2),
                "fma" => (Intrinsic::Fma, 3),
                "pow" => (Intrinsic::Pow, 2),
                "exp" => (Intrinsic::Exp, 1),
                "exp2" => (Intrinsic::Exp2, 1),
                "log" => (Intrinsic::Log, 1),
                "log2" => (Intrinsic::Log2, 1),
                "log10" => (Intrinsic::Log10, 1),
                "sin" => (Intrinsic::Sin, 1),
                "cos" => (Intrinsic::Cos, 1),
                "tan" => (Intrinsic::Tan, 1),
                "asin" => (Intrinsic::Asin, 1),
                "acos" => (Intrinsic::Acos, 1),
                "atan" => (Intrinsic::Atan, 1),
                "atan2" => (Intrinsic::Atan2, 2),
                "sinh" => (Intrinsic::Sinh, 1),
                "cosh" => (Intrinsic::Cosh, 1),
                "tanh" => (Intrinsic::Tanh, 1),
                _ => return None,
            };
            Some((Self::Math(intrinsic), &letters[..=arity]))
        })
    }
}

impl Module {
    /// Whether it has a way to read `errno`.
    pub fn names_errno(&self) -> bool {
        let names = ["errno", "__errno_location", "__errno", "___errno", "_errno", "__error"];
        names.iter().any(|name| self.symbol(name).is_some())
    }

    /// A GPU has no C library, and `fls` is of the BSDs.
    fn has_library_function(&self, name: &str) -> bool {
        let is_for = |systems: &[&str]| {
            self.triple.as_ref().is_some_and(|it| systems.iter().any(|system| it.contains(system)))
        };
        let lacks_it = name.starts_with("fls") && is_for(&["linux", "windows"]);
        !lacks_it && !is_for(&["amdgcn", "nvptx", "spir"])
    }

    /// The name of the callee, if a library may supply it: it is only declared, the call fits it, and nothing such as
    /// `nobuiltin` or `"no-builtins"` takes its meaning away.
    pub fn library_name(&self, caller: &Function, instruction: &Instruction) -> Option<&str> {
        let (call, callee) =
            (instruction.opcode.call()?, self.function(instruction.called_function()?));
        let (site, around) = (&call.attributes.function, &caller.attributes.function);
        let refused = (site.nobuiltin || callee.attributes.function.nobuiltin) && !site.builtin;
        let disabled =
            around.no_builtins || around.no_builtin_names.iter().any(|name| **name == *callee.name);
        let is_passed_plainly = |it: &std::sync::Arc<crate::ValueAttributes>| {
            it.byval.is_none() && it.sret.is_none() && it.other.is_empty()
        };
        let is_called_as_in_c = call.convention.as_deref().is_none_or(|it| it.starts_with("arm_a"))
            && call
                .attributes
                .parameters
                .iter()
                .chain(&callee.attributes.parameters)
                .all(is_passed_plainly);
        (!refused
            && !disabled
            && is_called_as_in_c
            && self.has_library_function(&callee.name)
            && callee.is_declaration()
            && callee.linkage != crate::Linkage::ExternWeak
            && call.ty == callee.ty)
            .then_some(&callee.name)
    }

    /// The library function that a call in `caller` amounts to. The call may have one argument more than that takes.
    pub fn library_function(
        &self,
        caller: &Function,
        instruction: &Instruction,
    ) -> Option<LibraryFunction> {
        let name = self.library_name(caller, instruction)?;
        let (ty, size_bits) = (&instruction.opcode.call()?.ty, self.data_layout.index_bits(0));
        let (size, arguments) = (Type::Int(size_bits), instruction.arguments());
        let Some(unchecked) = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"))
        else {
            return LibraryFunction::recognise(name, ty, size_bits);
        };
        // A fortified function takes the room at its destination last, and is the plain one where that suffices.
        let (room, others) = arguments.split_last().filter(|(room, _)| room.ty == size)?;
        let is_unlimited = room.as_int()?.count_ones() == u64::from(size_bits);
        let suffices = || Some(others.get(2)?.as_u64()? <= room.as_u64()?);
        let plain = FunctionType {
            parameters: others.iter().map(|it| it.ty.clone()).collect(),
            ..(**ty).clone()
        };
        match unchecked {
            "memcpy" | "memmove" | "memset" | "strncpy" if is_unlimited || suffices()? => {}
            "strcpy" | "stpcpy" | "strcat" | "strncat" if is_unlimited => {}
            _ => return None,
        }
        LibraryFunction::recognise(unchecked, &plain, size_bits)
    }
}

/// Whether the library function of this name neither writes through its pointer arguments nor keeps them.
pub fn only_reads_arguments(name: &str, ty: &FunctionType) -> bool {
    // The result and the parameters: a pointer, an integer, a float or void.
    let prototype = match name {
        "atoi" | "atol" | "atoll" | "puts" | "remove" | "rmdir" | "system" | "unlink"
        | "wcslen" => "ip",
        "access" | "chmod" | "mkdir" | "strnlen" => "ipi",
        "rename" | "strcasecmp" | "strcmp" | "strcoll" | "strcspn" | "strspn" => "ipp",
        "strncasecmp" | "strncmp" => "ippi",
        "atof" => "fp",
        "fopen" => "ppp",
        "getenv" => "pp",
        "perror" => "vp",
        _ => return false,
    };
    let letter = |ty: &Type| match ty {
        Type::Ptr(_) => 'p',
        Type::Int(_) => 'i',
        Type::Float(_) => 'f',
        Type::Void => 'v',
        _ => '?',
    };
    !ty.variadic
        && std::iter::once(&ty.result).chain(&ty.parameters).map(letter).eq(prototype.chars())
}

/// Whether it is the library's `printf`, `fprintf`, `puts` or `putchar`, none of which frees memory.
pub fn prints(name: &str, ty: &FunctionType) -> bool {
    matches!(ty.result, Type::Int(_))
        && matches!(
            (name, &ty.parameters[..], ty.variadic),
            ("printf", [Type::Ptr(_)], true)
                | ("fprintf", [Type::Ptr(_), Type::Ptr(_)], true)
                | ("puts", [Type::Ptr(_)], false)
                | ("putchar", [Type::Int(_)], false)
        )
}

/// Whether LLVM may know what a function with this name does, and so rewrite calls of it. It errs towards yes.
pub fn is_c_library_name(name: &str) -> bool {
    let core = name.trim_start_matches('_');
    let core = ["_chk", "_finite", "_unlocked", "_stret", "64"]
        .iter()
        .fold(core, |core, end| core.strip_suffix(end).unwrap_or(core));
    [
        "_Znw",
        "_Zna",
        "_Zdl",
        "_Zda",
        "??2@",
        "??3@",
        "??_U@",
        "??_V@",
        "__cxa_",
        "__atomic_",
        "__kmpc_",
        "__size_returning_new",
    ]
    .iter()
    .any(|prefix| name.starts_with(prefix))
        || listed(GENERAL, core)
        || is_maths_name(core)
}

pub fn is_maths_name(name: &str) -> bool {
    ["", "f", "l"]
        .iter()
        .any(|suffix| name.strip_suffix(suffix).is_some_and(|base| listed(MATH, base)))
}

fn listed(list: &str, name: &str) -> bool {
    list.contains(name) && list.split_ascii_whitespace().any(|entry| entry == name)
}

const MATH: &str = "acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh cospi erf erfc exp exp10 exp2 expm1
    fabs fdim floor fma fmax fmaximum fmaximum_num fmin fminimum fminimum_num fmod frexp hypot ilogb ldexp lgamma llrint llround
    log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder remquo rint round roundeven
    scalbln scalbn sin sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc";

const GENERAL: &str = "abort abs access aligned_alloc atexit atof atoi atol atoll bcmp bcopy bzero calloc chmod chown clearerr
    closedir ctermid execl execle execlp execv execvP execve execvp execvpe exit Exit fclose fdopen feof ferror fflush ffs ffsl
    ffsll fgetc fgetpos fgets fileno fiprintf flockfile fls flsl flsll fopen fork fprintf fputc fputs fread free fscanf fseek
    fseeko fsetpos fstat fstatvfs ftell ftello ftrylockfile funlockfile fwrite getc getchar getenv getitimer getlogin_r getpwnam
    gets gettimeofday htonl htons IO_getc IO_putc iprintf isascii isdigit isoc99_scanf isoc99_sscanf labs lchown llabs lstat
    malloc memalign memccpy memchr memcmp memcpy memmove mempcpy memrchr memset memset_pattern16 memset_pattern4 memset_pattern8
    mkdir mktime ntohl ntohs open opendir pclose perror popen posix_memalign pread printf putc putchar puts pvalloc pwrite qsort
    read readlink realloc reallocarray reallocf realpath remove rename rewind rmdir scanf setbuf setitimer setvbuf siprintf
    small_fprintf small_printf small_sprintf snprintf sprintf sscanf stat statvfs stpcpy stpncpy strcasecmp strcat strchr strcmp
    strcoll strcpy strcspn strdup strlcat strlcpy strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr
    strspn strstr strtod strtof strtok strtok_r strtol strtold strtoll strtoul strtoull strxfrm system times tmpfile toascii
    uname ungetc unlink unsetenv utime utimes valloc vec_calloc vec_free vec_malloc vec_realloc vfprintf vfscanf vprintf vscanf
    vsnprintf vsprintf vsscanf wcslen write ZSt9terminatev";
