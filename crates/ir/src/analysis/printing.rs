//! When a difference between calls of `printf` or its kin is a difference in what they print.

use crate::{Constant, Function, FunctionId, Instruction, InstructionId, Module, Operand, Value};

impl Module {
    /// Whether two functions call the library function of this name alike but for the numbers that it prints.
    /// None of LLVM's rewrites of such calls leaves them so.
    pub fn prints_alike(
        &self,
        own: FunctionId,
        (other, theirs): (&Module, FunctionId),
        name: &str,
    ) -> bool {
        let calls = |module: &Module, id| {
            let (function, callee) = (module.function(id), module.find_function(name)?);
            let calls = function
                .instructions
                .iter()
                .enumerate()
                .filter(|it| it.1.called_function() == Some(callee));
            let described = calls.map(|(at, call)| {
                let format = module
                    .plain_format(name, call)
                    .filter(|_| !is_used(function, InstructionId::new(at)))?;
                Some((format, module.call_attributes(call)))
            });
            let described: Vec<_> = described.collect::<Option<_>>()?;
            (!described.is_empty()).then(|| (described, function.attributes.function.clone()))
        };
        matches!(name, "printf" | "fprintf" | "puts" | "putchar")
            && calls(self, own).is_some_and(|it| Some(it) == calls(other, theirs))
    }

    /// The call's format, if other arguments would print other text.
    fn plain_format(&self, name: &str, call: &Instruction) -> Option<Vec<u8>> {
        let argument = call.arguments().get(usize::from(name == "fprintf"))?;
        match name {
            "putchar" => argument.as_u64().filter(|&it| it < 256).map(|_| Vec::new()),
            "puts" => self.whole_string(argument).map(|_| Vec::new()),
            _ => self
                .whole_string(argument)
                .filter(|it| prints_whole_integers(it))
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
