//! When a difference around a call of the C library cannot come from what LLVM knows of that.

use crate::{
    Constant, Function, FunctionId, Global, Instruction, InstructionId, Module, Opcode, Operand,
    UnnamedAddr, Value,
};

/// LLVM only gives these attributes, and neither rewrites their calls nor reasons from their arguments.
const ONLY_ANNOTATED: &str = "access chmod chown clearerr closedir fclose fdopen feof ferror fflush fgetc fgetpos fgets fileno
    flockfile fopen fread fseek fseeko fsetpos fstat ftell ftello funlockfile getc getchar getenv gettimeofday lchown lstat mkdir mktime
    open opendir pclose popen pread pwrite qsort read readlink remove rename rewind rmdir setbuf setvbuf stat system tmpfile ungetc
    unlink write";

/// The same holds of some calls of these, once LLVM has given them their attributes.
const WRITES_TEXT: [&str; 5] = ["fprintf", "fwrite", "printf", "snprintf", "sprintf"];

impl Module {
    /// Whether LLVM can have made no use, between two functions, of what it knows of the library function of this name.
    pub fn is_as_good_as_unknown(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
        name: &str,
    ) -> bool {
        let declared = |module: &Module| {
            module.find_function(name).map(|id| module.function(id).attributes.clone())
        };
        if !crate::is_c_library_name(name) {
            return declared(self) == declared(other) && self.allocates_alike(own, (other, theirs));
        }
        // LLVM gives each of them `nofree` together with all else that it knows, and uses that to move accesses.
        let is_known_not_to_free = || {
            declared(self).is_some_and(|it| it.function.nofree)
                || accesses(self.function(own)).eq(accesses(other.function(theirs)))
        };
        let is_settled = || {
            declared(self).is_some_and(|it| it.function.nofree)
                && self.has_settled_output(own)
                && other.has_settled_output(theirs)
        };
        match ONLY_ANNOTATED.split_whitespace().any(|it| it == name)
            || (WRITES_TEXT.contains(&name) && is_settled())
        {
            true => {
                is_known_not_to_free()
                    && declared(self) == declared(other)
                    && self.function(own).attributes == other.function(theirs).attributes
                    && self.annotates_alike(own, (other, theirs), name)
            }
            false => {
                let is_alike = match name {
                    "fwrite" | "fputs" => {
                        is_known_not_to_free() && self.writes_alike(own, (other, theirs), name)
                    }
                    _ => self.prints_alike(own, (other, theirs), name),
                };
                is_alike && !self.has_a_copy_of_a_text(own, (other, theirs))
            }
        }
    }

    /// Whether LLVM has a simpler form for none of the function's calls that write text.
    fn has_settled_output(&self, id: FunctionId) -> bool {
        self.function(id).instructions.iter().all(|call| {
            let converts_a_number = |position: usize| {
                let given = call.arguments().get(position);
                // A format that is made on the stack is never known.
                if given.is_some_and(|it| matches!(it.value, Value::Instruction(made) if matches!(self.function(id).instruction(made).opcode, Opcode::Alloca { .. }))) {
                    return true;
                }
                let format = given.and_then(|it| self.whole_string(it)).unwrap_or_default();
                format
                    .split(|&it| it == b'%')
                    .skip(1)
                    .any(|it| it.first().is_some_and(|it| !b"cs".contains(it)))
            };
            match (
                call.called_function().map_or("", |id| &self.function(id).name),
                call.arguments(),
            ) {
                ("printf", _) => converts_a_number(0),
                ("fprintf" | "sprintf", _) => converts_a_number(1),
                ("snprintf", _) => converts_a_number(2),
                ("fwrite", [_, size, count, _]) => {
                    size.as_u64().zip(count.as_u64()).is_some_and(|(a, b)| a.saturating_mul(b) > 1)
                }
                (name, _) => !["fputc", "fputs", "putc", "putchar", "puts"].contains(&name),
            }
        })
    }

    /// Whether the two name different constants that hold one text, and that may not be merged.
    fn has_a_copy_of_a_text(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
    ) -> bool {
        fn texts(module: &Module, id: FunctionId) -> impl Iterator<Item = (&[u8], &Global)> {
            let operands = module.function(id).instructions.iter().flat_map(|it| &it.operands);
            operands.filter_map(|it| match it.as_constant()? {
                &Constant::Global(id) => Some((module.whole_string(it)?, module.global(id))),
                _ => None,
            })
        }
        let is_mergeable = |it: &Global| it.unnamed_addr == Some(UnnamedAddr::Global);
        texts(self, own).any(|(text, old)| {
            texts(other, theirs).any(|(same, new)| {
                text == same && old.name != new.name && !(is_mergeable(old) && is_mergeable(new))
            })
        })
    }

    /// Whether two functions write the same constant texts to streams.
    fn writes_alike(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
        name: &str,
    ) -> bool {
        let calls = |module: &Module, id| {
            let described = module.ignored_calls(id, name)?.into_iter().map(|call| {
                let [text, sizes @ .., _] = call.arguments() else { return None };
                let sizes: Vec<u64> = sizes.iter().map(Operand::as_u64).collect::<Option<_>>()?;
                Some((module.whole_string(text)?.to_vec(), sizes, module.call_attributes(call)))
            });
            described.collect::<Option<Vec<_>>>()
        };
        self.function(own).attributes == other.function(theirs).attributes
            && calls(self, own).is_some_and(|it| Some(it) == calls(other, theirs))
    }

    /// Whether each of the other's calls has the attributes of one of its own.
    fn annotates_alike(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
        name: &str,
    ) -> bool {
        let annotations = |module: &Module, id| -> Vec<_> {
            let calls = module.function(id).instructions.iter().filter(|it| {
                it.called_function().is_some_and(|id| &*module.function(id).name == name)
            });
            calls.map(|call| module.call_attributes(call)).collect()
        };
        let old = annotations(self, own);
        annotations(other, theirs).iter().all(|it| old.contains(it))
    }

    /// Whether two functions call `printf` or its kin alike but for the numbers that it prints.
    fn prints_alike(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
        name: &str,
    ) -> bool {
        let calls = |module: &Module, id| {
            let describe =
                |call| Some((module.plain_format(name, call)?, module.call_attributes(call)));
            let described: Vec<_> =
                module.ignored_calls(id, name)?.into_iter().map(describe).collect::<Option<_>>()?;
            Some((described, module.function(id).attributes.function.clone()))
        };
        matches!(name, "printf" | "fprintf" | "puts" | "putchar")
            && calls(self, own).is_some_and(|it| Some(it) == calls(other, theirs))
    }

    /// The function's calls of `name`, if it has some and uses the result of none.
    fn ignored_calls(&self, id: FunctionId, name: &str) -> Option<Vec<&Instruction>> {
        let (function, callee) = (self.function(id), self.find_function(name)?);
        let calls = function
            .instructions
            .iter()
            .enumerate()
            .filter(|it| it.1.called_function() == Some(callee));
        let ignored =
            calls.map(|(at, call)| (!is_used(function, InstructionId::new(at))).then_some(call));
        ignored.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
    }

    /// The call's format, if other arguments would print other text.
    fn plain_format(&self, name: &str, call: &Instruction) -> Option<Vec<u8>> {
        let (argument, printed) =
            call.arguments().get(usize::from(name == "fprintf")..)?.split_first()?;
        match name {
            "putchar" => argument.as_u64().filter(|&it| it < 256).map(|_| Vec::new()),
            "puts" => {
                self.whole_string(argument).filter(|it| !it.contains(&b'\n')).map(|_| Vec::new())
            }
            _ => self
                .whole_string(argument)
                .filter(|it| prints_whole_integers(it))
                .filter(|it| it.iter().filter(|&&byte| byte == b'%').count() == printed.len())
                .map(<[u8]>::to_vec),
        }
    }

    /// The text of a constant that holds one string and nothing else.
    fn whole_string(&self, pointer: &Operand) -> Option<&[u8]> {
        let &Constant::Global(id) = pointer.as_constant()? else { return None };
        let global = self.global(id);
        let Constant::Bytes(bytes) = global.initializer.as_ref()?.as_constant()? else {
            return None;
        };
        bytes.strip_suffix(&[0]).filter(|text| global.constant && !text.contains(&0))
    }
}

/// The kinds of its loads, stores and calls, in order.
fn accesses(function: &Function) -> impl Iterator<Item = &'static str> {
    let all = function.instructions.iter().map(|it| &it.opcode);
    all.filter(|it| matches!(it, Opcode::Load(_) | Opcode::Store(_) | Opcode::Call(_)))
        .map(Opcode::keyword)
}

fn is_used(function: &Function, id: InstructionId) -> bool {
    function
        .instructions
        .iter()
        .flat_map(|it| &it.operands)
        .any(|it| it.value == Value::Instruction(id))
}

/// Whether it has conversions, each of which shows all of an integer and is set off from what follows.
fn prints_whole_integers(format: &[u8]) -> bool {
    let is_plain = |rest: &[u8]| {
        let start = rest.iter().take_while(|it| b"0123456789-#lzjt".contains(it)).count();
        matches!(rest[start..], [b'd' | b'i' | b'u' | b'x' | b'X' | b'o', next, ..] if !next.is_ascii_hexdigit())
    };
    format.contains(&b'%') && format.split(|&it| it == b'%').skip(1).all(is_plain)
}
