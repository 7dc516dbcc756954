//! The contracts of the C library: definitions in IR for some functions, and attributes for others.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_ir::edit::output::{Output, Piece};
use lockstep_ir::*;

use super::objects::is_made_here;
use super::{Assumption, SOURCE, Settings, Strings, declared_callee, reach};
use crate::edit::{Editor, declare, int, null};

/// Ends the name of a library function of which every call counts. The engine doubts calls by the plain name, since LLVM
/// may rewrite those.
pub(crate) const SUFFIX: &str = ".libc";
pub(super) const UNSUPPORTED: [&str; 14] = [
    "open_memstream",
    "fmemopen",
    "setbuf",
    "setvbuf",
    "fesetround",
    "fesetenv",
    "fetestexcept",
    "setjmp",
    "_setjmp",
    "__sigsetjmp",
    "longjmp",
    "setlocale",
    "fork",
    "pthread_create",
];

const CHARACTERS: &str = "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper";
/// `library.ll` has these as loops.
const SCANS: &str =
    "strlen strnlen strcmp strncmp strchr strrchr memchr memcmp strcpy strncpy strcat";
const READS: &str = "atof atoi atol atoll bcmp memchr memcmp memrchr strcasecmp strchr strcmp strcspn strlen strncasecmp strncmp strnlen strpbrk strrchr strspn strstr";
const WRITES_FIRST: &str =
    "bzero memcpy memmove memset snprintf sprintf stpcpy strcat strcpy strncat strncpy";
const ENDS: &str = "abort exit _Exit _exit quick_exit assert";
const FAILED_ASSERTIONS: &str = "__assert_fail __assert_rtn";
/// They can be observed, read what their arguments point to, and write none of the program's memory.
const OBSERVED: &str = "close fclose fflush fgetc fopen fprintf fputc fputs fwrite getc getchar open perror printf putc putchar puts rand remove srand write";
const ENOMEM: u8 = 12;

fn listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|entry| entry == name)
}

/// Whether a function is declared as the library's of its name is. A program may have its own `close` or `remove`.
fn has_standard_type(function: &Function) -> bool {
    let wanted = match &*function.name {
        "getchar" | "rand" => "",
        "close" | "putchar" | "srand" => "i",
        "fclose" | "fflush" | "fgetc" | "getc" | "perror" | "printf" | "puts" | "remove" => "p",
        "fopen" | "fprintf" | "fputs" => "pp",
        "fputc" | "putc" => "ip",
        "open" => "pi",
        "write" => "ipi",
        "fwrite" => "piip",
        _ => return true,
    };
    let letters = function.ty.parameters.iter().map(|it| {
        if *it == Type::PTR {
            'p'
        } else if it.int_width().is_some() {
            'i'
        } else {
            '?'
        }
    });
    letters.eq(wanted.chars())
        && (function.ty.result == Type::Void) == listed("perror srand", &function.name)
}

/// The callee's name, or one that has no contract if the call need not keep it.
pub(super) fn contract_name<'n>(module: &Module, call: &Instruction, name: &'n str) -> &'n str {
    let Some(callee) = call.called_function().map(|id| module.function(id)) else { return name };
    let (fixed, rest) =
        call.arguments().split_at(callee.ty.parameters.len().min(call.arguments().len()));
    let stores_count = |format: &[u8]| {
        format.split(|&it| it == b'%').skip(1).any(|rest| {
            rest.iter().find(|it| !b"-+ #'*$0123456789.hlLqzjtI".contains(it)) == Some(&b'n')
        })
    };
    let may_store_count = name.ends_with("printf")
        && rest.iter().any(|it| it.ty == Type::PTR)
        && fixed
            .last()
            .and_then(|it| edit::output::constant_text(module, it))
            .is_none_or(stores_count);
    if may_store_count || !has_standard_type(callee) { "external" } else { name }
}

/// Whether the library function may write through this argument. `None` if it may keep the pointer, or is not known.
pub(super) fn may_write(name: &str, position: usize) -> Option<bool> {
    use Intrinsic::{Assume, Memcpy, Memmove, Memset, SsaCopy};
    match Intrinsic::from_name(name) {
        Some(Memcpy | Memmove | Memset) => Some(position == 0),
        Some(Assume | SsaCopy) => Some(false),
        _ if listed(WRITES_FIRST, name) => Some(position == 0),
        _ => (listed(READS, name) || listed(OBSERVED, name)).then_some(false),
    }
}

/// Undoes `-fno-builtin`, which is only there for the functions that the user defines.
pub(super) fn allow_builtins(module: &mut Module) {
    let allow = |attributes: &mut CallAttributes| {
        let own = Arc::make_mut(&mut attributes.function);
        (own.nobuiltin, own.no_builtins) = (false, false);
    };
    for function in &mut module.functions {
        allow(&mut function.attributes);
        for instruction in &mut function.instructions {
            if let Opcode::Call(call) = &mut instruction.opcode {
                allow(&mut call.attributes);
            }
        }
    }
}

pub(super) fn reads_strings(module: &Module, root: FunctionId) -> bool {
    let mut names = reach::instructions(module, root).filter_map(|it| declared_callee(module, it));
    names.any(|name| listed(SCANS, &name) || listed("printf fprintf puts fputs", &name))
}

/// The line and name of a function that the text calls without having declared it.
pub fn undeclared_function(module: &Module, text: &str) -> Option<(u32, String)> {
    // A header of the user's may declare one without a prototype, which the IR does not tell from no declaration.
    let calls = module
        .functions
        .iter()
        .flat_map(|it| &it.instructions)
        .filter(|_| !text.contains("#include \""));
    calls.into_iter().find_map(|call| {
        let callee = module.function(call.called_function()?);
        let is_implicit = callee.is_declaration()
            && callee.ty.variadic
            && callee.ty.parameters.is_empty()
            && callee.ty.result == Type::Int(32);
        let is_declared = || {
            text.match_indices(&*callee.name).any(|(at, name)| {
                let word = text[..at]
                    .trim_end()
                    .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
                    .unwrap_or_default();
                let rest = text[at + name.len()..].trim_start().strip_prefix('(');
                !["", "return", "else", "do"].contains(&word)
                    && rest.is_some_and(|it| it.trim_start().starts_with(')'))
            })
        };
        (is_implicit && !listed("__mark __splitmark __inlineCall", &callee.name) && !is_declared())
            .then(|| (module.debug_line(call).unwrap_or(1), callee.name.to_string()))
    })
}

pub(super) struct Library<'a> {
    definitions: Module,
    settings: &'a Settings,
    has_errno: bool,
}

impl<'a> Library<'a> {
    pub fn new(modules: [&Module; 2], settings: &'a Settings) -> Self {
        let definitions = parse(include_str!("library.ll")).expect("library.ll is valid");
        Self {
            definitions,
            settings,
            has_errno: modules.iter().any(|it| it.names_errno() || it.symbol("perror").is_some()),
        }
    }

    /// Defines the functions that the module declares and `library.ll` has.
    pub fn supply(&self, module: &mut Module) {
        let mut index = 0;
        while let Some(declared) = module.functions.get(index) {
            let is_wanted = declared.is_declaration()
                && (self.settings.strings == Strings::SpeltOut || !listed(SCANS, &declared.name));
            let found = self
                .definitions
                .find_function(&declared.name)
                .map(|id| self.definitions.function(id));
            if let Some(found) =
                found.filter(|it| is_wanted && !it.is_declaration() && it.ty == declared.ty)
            {
                module.functions[index] = self.import(module, found.clone());
            }
            index += 1;
        }
    }

    /// It has no lines, and so gets those of its callers.
    fn import(&self, module: &mut Module, mut function: Function) -> Function {
        (function.line, function.linkage, function.span) = (0, Linkage::Internal, Span::default());
        function.blocks.iter_mut().for_each(|block| block.line = 0);
        for instruction in &mut function.instructions {
            instruction.line = 0;
            if let Opcode::Load(_) = instruction.opcode {
                Arc::make_mut(&mut instruction.metadata).noundef = &*function.name != "memcmp";
            }
            for operand in &mut instruction.operands {
                if let Value::Constant(Constant::Function(id)) = &mut operand.value {
                    let callee = self.definitions.function(*id);
                    *id = declare(module, &callee.name, (*callee.ty).clone());
                }
            }
        }
        function
    }

    /// Says what each call that is left may do. Functions lose their own attributes, which the calls now have.
    pub fn describe_calls(
        &self,
        modules: &mut [Module; 2],
        roots: [FunctionId; 2],
        assumptions: &mut BTreeSet<Assumption>,
    ) {
        // Such a function may ignore much of a buffer, which the engine would compare.
        let mut given_buffers = BTreeSet::new();
        for (side, module) in modules.iter_mut().enumerate() {
            if module
                .functions
                .iter()
                .any(|it| it.line == 0 && !it.is_declaration() && listed(CHARACTERS, &it.name))
            {
                assumptions.insert(Assumption::CharacterClasses);
            }
            for id in reach::bodies(module, roots[side]) {
                let mut editor = Editor::new(module, id);
                editor.rewrite(|editor, id| {
                    let Some(name) = declared_callee(editor.module, editor.get(id)) else {
                        let is_indirect = editor.get(id).opcode.call().is_some()
                            && editor.get(id).called_function().is_none();
                        assumptions.extend(is_indirect.then_some(Assumption::ExternalsAgree));
                        self.limit(editor, id, "");
                        editor.keep(id);
                        return;
                    };

                    if editor.get(id).arguments().iter().any(|it| {
                        it.ty == Type::PTR && is_made_here(editor.module, &editor.function, it)
                    }) {
                        given_buffers.insert(name.clone());
                    }
                    self.call(
                        editor,
                        id,
                        contract_name(editor.module, editor.get(id), &name),
                        side,
                        assumptions,
                    );
                });
                editor.finish();
            }
        }
        for (module, root) in modules.iter_mut().zip(roots) {
            for (index, function) in module.functions.iter_mut().enumerate() {
                if index != root.index() && Intrinsic::from_name(&function.name).is_none() {
                    let parameters = function
                        .attributes
                        .parameters
                        .iter()
                        .map(|own| abi_of(own).into())
                        .collect();
                    function.attributes =
                        CallAttributes { parameters, ..CallAttributes::default() };
                }
            }
            for name in ENDS
                .split(' ')
                .chain(OBSERVED.split(' '))
                .filter(|name| !given_buffers.contains(*name))
            {
                if let Some(id) =
                    module.find_function(name).filter(|&id| module.function(id).is_declaration())
                {
                    module.rename(Symbol::Function(id), format!("{name}{SUFFIX}").into());
                }
            }
        }
    }

    fn call(
        &self,
        editor: &mut Editor,
        id: InstructionId,
        name: &str,
        side: usize,
        assumptions: &mut BTreeSet<Assumption>,
    ) {
        if listed(FAILED_ASSERTIONS, name) {
            let failure = editor.call_named("assert", Type::Void, Vec::new());
            return crate::edit::id_of(&failure)
                .into_iter()
                .for_each(|id| self.limit(editor, id, "assert"));
        }
        if listed("__errno_location __error", name) {
            let errno = errno(editor.module);
            return editor.replace(id, errno);
        }
        assumptions.extend(listed("exit quick_exit", name).then_some(Assumption::ExitHandlers));
        self.limit(editor, id, name);
        let (result, arguments) = (editor.keep(id), editor.get(id).arguments().to_vec());
        let known = editor.module.library_function(&editor.function, editor.get(id));
        if is_mathematical(name, editor.get(id)) {
            let is_exact = listed(
                "fabs floor ceil trunc round fmin fmax copysign",
                name.trim_end_matches('f'),
            );
            assumptions.extend((!self.has_errno && !is_exact).then_some(Assumption::NoErrno));
        } else if known.is_none()
            && Intrinsic::from_name(name).is_none()
            && !listed(ENDS, name)
            && may_write(name, 0).is_none()
        {
            assumptions.insert(Assumption::ExternalsAgree);
            assumptions.extend(self.settings.calls_return.then_some(Assumption::ExternalsReturn));
        }
        if let Some(stream) = stream_of(name, &arguments).filter(|_| side == SOURCE) {
            assume_stream(editor, stream.clone());
        }
        match (name, &arguments[..]) {
            ("malloc" | "calloc" | "realloc", _) if self.has_errno && known.is_some() => {
                let (errno, fails) =
                    (errno(editor.module), editor.compare(IntPredicate::Eq, result, null()));
                let before = editor.load(Type::Int(32), errno.clone());
                let after = editor.select(fails, int(&before.ty, ENOMEM), before);
                editor.store(after, errno);
            }
            _ if side != SOURCE => {}
            ("strlen", [string]) if known.is_some() => {
                let size = editor.binary(BinaryOp::Add, result.clone(), int(&result.ty, 1));
                editor.last().flags.nuw = true;
                editor.assume_that("dereferenceable", vec![string.clone(), size]);
            }
            ("puts" | "fputs" | "printf" | "fprintf", _) => {
                let pieces = Output::of(editor.module, name, &arguments).map(|it| it.pieces);
                for piece in pieces.unwrap_or_default() {
                    if let Piece::String(text) = piece {
                        editor.assume_that("dereferenceable", vec![text, int(&Type::Int(64), 1)]);
                    }
                }
            }
            ("getchar" | "getc" | "fgetc", _) => {
                assume_between(editor, result, -1, int(&Type::Int(32), 255))
            }
            ("rand", _) => assume_between(editor, result, 0, int(&Type::Int(32), i32::MAX)),
            ("fwrite", [_, _, count, _]) => assume_between(editor, result, 0, count.clone()),
            ("write", [_, _, count]) => assume_between(editor, result, -1, count.clone()),
            _ => {}
        }
    }

    /// Puts the contract of a call in place of the attributes that clang and the headers give it.
    fn limit(&self, editor: &mut Editor, id: InstructionId, name: &str) {
        let instruction = editor.get(id);
        let Some(call) = instruction.opcode.call().filter(|call| call.intrinsic.is_none()) else {
            return;
        };
        let declared = editor.module.call_attributes(instruction).function;
        let is_defined = instruction.called_function().is_some() && name.is_empty();
        let is_modelled = LibraryFunction::recognise(name, &call.ty, 64).is_some();
        let only = |argument, inaccessible| MemoryEffects {
            argument,
            inaccessible,
            ..MemoryEffects::all(ModRef::NONE)
        };
        let errno = if self.has_errno { ModRef::READ_WRITE } else { ModRef::NONE };
        let memory = match name {
            _ if is_mathematical(name, instruction) => {
                Some(MemoryEffects { errno, ..only(ModRef::NONE, errno) })
            }
            _ if listed(ENDS, name) => Some(only(ModRef::NONE, ModRef::READ_WRITE)),
            _ if listed(READS, name) => Some(only(ModRef::READ, ModRef::NONE)),
            _ if listed(WRITES_FIRST, name) => Some(only(ModRef::READ_WRITE, ModRef::NONE)),
            _ if listed(OBSERVED, name) => {
                Some(MemoryEffects { errno, ..only(ModRef::READ, ModRef::READ_WRITE) })
            }
            _ => None,
        };
        let noreturn = declared.noreturn || listed(ENDS, name);
        let function = FunctionAttributes {
            memory: memory.unwrap_or(if is_modelled || is_defined {
                MemoryEffects::default()
            } else {
                declared.memory
            }),
            noreturn,
            willreturn: !noreturn
                && !is_defined
                && (memory.is_some() || declared.willreturn || self.settings.calls_return),
            nofree: memory.is_some(),
            nounwind: true,
            returns_twice: declared.returns_twice,
            ..FunctionAttributes::default()
        };
        let returns_argument = instruction.ty == Type::PTR && !listed(OBSERVED, name);
        let parameter = |(position, own): (usize, &Arc<ValueAttributes>)| {
            let mut kept = abi_of(own);
            if let Some(writes) =
                may_write(name, position).filter(|_| instruction.operands[position].ty == Type::PTR)
            {
                kept.access.write = writes;
                if !(returns_argument && position == 0) {
                    kept.captures = Captures::NONE;
                }
            }
            Arc::new(kept)
        };
        let parameters = call.attributes.parameters.iter().enumerate().map(parameter).collect();
        let attributes =
            CallAttributes { function: function.into(), parameters, ..CallAttributes::default() };
        if let Opcode::Call(call) = &mut editor.get_mut(id).opcode {
            call.attributes = attributes;
        }
    }
}

pub(super) fn assume_stream(editor: &mut Editor, stream: Operand) {
    let is_open = editor.compare(IntPredicate::Ne, stream, null());
    editor.assume(is_open);
}

fn stream_of<'o>(name: &str, arguments: &'o [Operand]) -> Option<&'o Operand> {
    match name {
        "fclose" | "fgetc" | "fprintf" | "getc" => arguments.first(),
        "fputc" | "fputs" | "fwrite" | "putc" => arguments.last(),
        _ => None,
    }
}

/// The attributes that say how a struct is passed.
fn abi_of(own: &ValueAttributes) -> ValueAttributes {
    let align = own.align.filter(|_| own.byval.is_some());
    ValueAttributes {
        byval: own.byval.clone(),
        sret: own.sret.clone(),
        align,
        ..ValueAttributes::default()
    }
}

fn is_mathematical(name: &str, call: &Instruction) -> bool {
    let types = || call.arguments().iter().map(|it| &it.ty).chain([&call.ty]);
    // `lgamma` sets `signgam`.
    lockstep_ir::is_maths_name(name)
        && !name.starts_with("lgamma")
        && !name.starts_with("gamma")
        && types().any(|it| it.float_kind().is_some())
        && types().all(|it| *it != Type::PTR)
}

fn assume_between(editor: &mut Editor, value: Operand, least: i8, most: Operand) {
    if value.ty == most.ty {
        let is_least = editor.compare(IntPredicate::Eq, value.clone(), int(&value.ty, least));
        let is_within = editor.compare(IntPredicate::Ule, value, most);
        let holds = editor.binary(BinaryOp::Or, is_least, is_within);
        editor.assume(holds);
    }
}

/// The address of `errno`, as a plain global.
fn errno(module: &mut Module) -> Operand {
    let id = module.find_global("errno").unwrap_or_else(|| {
        let mut own = parse("@errno = global i32 0").expect("this is valid IR");
        module.add_global(own.globals.remove(0))
    });
    Operand::constant(Type::PTR, Constant::Global(id))
}
