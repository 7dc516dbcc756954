//! The definitions of target intrinsics against a processor: LLVM compiles both, and they run on the same inputs.

use std::fmt::Write as _;
use std::process::Command;

use lockstep_ir::Lowering;

use crate::module;

const ROUNDS: usize = 600;
/// The bytes of the longest operand.
const SLOT: usize = 64;
const SLOTS_PER_ROUND: usize = 5;

/// `NAME... : RESULT = OPERAND; ...`, where `8x16` is `<8 x i16>`, `n8x16` is scalable, and an operand with a value is passed as it is.
struct Case {
    name: String,
    result: String,
    operands: Vec<String>,
}

fn cases(table: &str) -> Vec<Case> {
    let spelled = |text: &str| match text.trim().split_once('x') {
        Some((count, lane)) if count.trim_start_matches('n').parse::<u32>().is_ok() => {
            let count = count.replace('n', "vscale x ");
            format!("<{count} x {}{lane}>", if lane.parse::<u32>().is_ok() { "i" } else { "" })
        }
        _ => text.trim().to_owned(),
    };
    let rows = table.lines().filter_map(|row| row.split_once(':'));
    rows.flat_map(|(names, signature)| {
        let (result, operands) = signature.split_once('=').unwrap();
        names.split_whitespace().map(move |name| Case {
            name: name.to_owned(),
            result: spelled(result),
            operands: operands.split(';').map(spelled).collect(),
        })
    })
    .collect()
}

/// Lanes of each width that are random, extreme or small.
fn inputs() -> String {
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state >> 32
    };
    let mut text = String::new();
    for _ in 0..ROUNDS * SLOTS_PER_ROUND {
        let (bytes, kind) = (1 << (random() % 4), random() % 4);
        let top = 1u64 << (8 * bytes - 1);
        for _ in 0..SLOT / bytes {
            let lane = match kind {
                0 => random() << 32 | random(),
                1 => [0, 1, top, top - 1, top + 1, u64::MAX][random() as usize % 6],
                2 => (random() % 140).wrapping_sub(70),
                _ => random() % (8 * bytes as u64 + 2),
            };
            lane.to_le_bytes()[..bytes]
                .iter()
                .for_each(|byte| write!(text, "\\{byte:02X}").unwrap());
        }
    }
    text
}

/// A function that calls the intrinsic on the operands at `%in`, and leaves its result at `%out`.
fn caller(name: &str, prefix: &str, case: &Case) -> String {
    let (mut body, mut arguments) = (String::new(), Vec::new());
    for (position, operand) in case.operands.iter().enumerate() {
        arguments.push(match operand.as_str() {
            "ptr" => format!("ptr {}", if case.result == "void" { "%out" } else { "%in" }),
            _ if operand.contains(" <") || operand.starts_with('i') && operand.contains(' ') => {
                operand.clone()
            }
            // In memory, only the longest predicate has a settled form.
            ty if ty.starts_with("<vscale") && ty.ends_with(" i1>") => {
                let bytes = ty.replace("i1>", "i8>");
                writeln!(body, "%p{position} = getelementptr i8, ptr %in, i64 {}", position * SLOT)
                    .unwrap();
                writeln!(
                    body,
                    "%b{position} = load {bytes}, ptr %p{position}, align 1, !noundef !{{}}"
                )
                .unwrap();
                writeln!(body, "%a{position} = trunc {bytes} %b{position} to {ty}").unwrap();
                format!("{ty} %a{position}")
            }
            ty => {
                writeln!(body, "%p{position} = getelementptr i8, ptr %in, i64 {}", position * SLOT)
                    .unwrap();
                writeln!(
                    body,
                    "%a{position} = load {ty}, ptr %p{position}, align 1, !noundef !{{}}"
                )
                .unwrap();
                format!("{ty} %a{position}")
            }
        });
    }
    let call =
        format!("call {} @llvm.{prefix}.{}({})", case.result, case.name, arguments.join(", "));
    let end = match case.result.as_str() {
        "void" => call,
        // Only the low bits of a narrow reduction are specified.
        "i32" if case.name.ends_with('v') && prefix.ends_with("neon") => {
            let kept = case.operands[0]
                .rsplit('i')
                .next()
                .unwrap()
                .trim_end_matches('>')
                .parse::<u32>()
                .unwrap();
            let kept = if case.name.ends_with("lv") { 2 * kept } else { kept };
            format!(
                "%r = {call}\n%low = and i32 %r, {}\nstore i32 %low, ptr %out",
                (1u64 << kept) - 1
            )
        }
        ty if ty.ends_with(" i1>") => {
            let bytes = ty.replace("i1>", "i8>");
            format!(
                "%r = {call}\n%bytes = zext {ty} %r to {bytes}\nstore {bytes} %bytes, ptr %out, align 1"
            )
        }
        ty => format!("%r = {call}\nstore {ty} %r, ptr %out, align 1"),
    };
    format!(
        "define void @{name}(ptr noundef %in, ptr noundef %out) noinline {{\n{body}{end}\nret void\n}}\n"
    )
}

/// A program whose `main` returns the number, from 1, of the first case in which the two differ.
fn program(prefix: &str, cases: &[Case]) -> String {
    let callers = |stem: &str| -> String {
        cases
            .iter()
            .enumerate()
            .map(|(index, case)| caller(&format!("{stem}{index}"), prefix, case))
            .collect()
    };
    let lowered = module(&callers("plain"))
        .lowered(Lowering { vscale: Some(2), ..Lowering::default() })
        .module;
    let defined: String = lowered
        .definitions()
        .map(|(id, _)| id)
        .map(|id| {
            let text = lowered.display_function(id).to_string();
            assert!(
                text.contains('~') || !text.contains(&format!("@llvm.{prefix}")),
                "no definition in\n{text}"
            );
            text.split("\n!").next().unwrap().replace(", !noundef !", " ; ") + "\n"
        })
        .collect();
    let table: Vec<String> =
        (0..cases.len()).map(|index| format!("ptr @native{index}, ptr @plain{index}")).collect();
    let (count, size) = (cases.len(), ROUNDS * SLOTS_PER_ROUND * SLOT);
    assert!(count < 256);
    format!(
        "{defined}{}
         @inputs = constant [{size} x i8] c\"{}\"
         @table = constant [{} x ptr] [{}]
         define i32 @main() {{
         entry:
           %first = alloca i512
           %second = alloca i512
           br label %loop
         loop:
           %step = phi i32 [ 0, %entry ], [ %next, %same ]
           %case = udiv i32 %step, {ROUNDS}
           %round = urem i32 %step, {ROUNDS}
           %in = getelementptr [{} x i8], ptr @inputs, i32 %round
           %row = getelementptr [2 x ptr], ptr @table, i32 %case
           %pair = load [2 x ptr], ptr %row
           %native = extractvalue [2 x ptr] %pair, 0
           %plain = extractvalue [2 x ptr] %pair, 1
           store i512 0, ptr %first
           store i512 0, ptr %second
           call void %native(ptr %in, ptr %first)
           call void %plain(ptr %in, ptr %second)
           %a = load i512, ptr %first
           %b = load i512, ptr %second
           %agree = icmp eq i512 %a, %b
           br i1 %agree, label %same, label %differ
         same:
           %next = add i32 %step, 1
           %more = icmp ult i32 %next, {}
           br i1 %more, label %loop, label %done
         differ:
           %number = add i32 %case, 1
           ret i32 %number
         done:
           ret i32 0
         }}\n",
        callers("native"),
        inputs(),
        2 * count,
        table.join(", "),
        SLOTS_PER_ROUND * SLOT,
        count * ROUNDS,
    )
}

/// Runs a shell command on the program, which is the file `$0.ll`.
fn assert_agree(name: &str, program: &str, cases: &[Case], command: &str) {
    let stem = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(format!("{stem}.ll"), program).unwrap();
    let output = Command::new("sh").args(["-c", command, &stem]).output().unwrap();
    assert!(output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let failed =
        output.status.code().unwrap().checked_sub(1).and_then(|index| cases.get(index as usize));
    assert!(output.status.success(), "{:?}", failed.map(|case| (&case.name, &case.operands)));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn the_x86_definitions_agree_with_this_processor() {
    use std::arch::is_x86_feature_detected as has;
    let sse = "
        sse2.psll.w sse2.psrl.w sse2.psra.w sse2.pavg.w sse2.pmulh.w sse2.pmulhu.w: 8x16 = 8x16; 8x16
        ssse3.pmul.hr.sw.128 ssse3.phadd.w.128 ssse3.phsub.sw.128 ssse3.psign.w.128: 8x16 = 8x16; 8x16
        sse2.psll.d sse2.psra.d ssse3.phsub.d.128 ssse3.psign.d.128: 4x32 = 4x32; 4x32
        sse2.psll.q sse2.psrl.q: 2x64 = 2x64; 2x64
        sse2.pslli.w sse2.psrai.w: 8x16 = 8x16; i32
        sse2.psrli.q: 2x64 = 2x64; i32
        sse2.psrai.d: 4x32 = 4x32; i32 33
        sse2.pavg.b ssse3.pshuf.b.128 ssse3.psign.b.128: 16x8 = 16x8; 16x8
        sse2.packsswb.128 sse2.packuswb.128: 16x8 = 8x16; 8x16
        sse2.packssdw.128 sse41.packusdw: 8x16 = 4x32; 4x32
        sse2.pmadd.wd: 4x32 = 8x16; 8x16
        ssse3.pmadd.ub.sw.128: 8x16 = 16x8; 16x8
        sse2.psad.bw: 2x64 = 16x8; 16x8
        sse41.phminposuw: 8x16 = 8x16
        sse41.pblendvb: 16x8 = 16x8; 16x8; 16x8
        sse41.blendvpd: 2xdouble = 2xdouble; 2xdouble; 2xdouble
        sse2.pmovmskb.128: i32 = 16x8
        sse.movmsk.ps: i32 = 4xfloat
        sse41.ptestz sse41.ptestc sse41.ptestnzc: i32 = 2x64; 2x64
        sse41.insertps: 4xfloat = 4xfloat; 4xfloat; i8 -102
        sse.min.ss sse.max.ss: 4xfloat = 4xfloat; 4xfloat
        sse41.round.sd: 2xdouble = 2xdouble; 2xdouble; i32 1
        sse2.cvttsd2si sse2.cvtsd2si: i32 = 2xdouble
        sse.ucomilt.ss: i32 = 4xfloat; 4xfloat
        sse42.crc32.32.8: i32 = i32; i8
        sse42.crc32.64.64: i64 = i64; i64
        addcarry.32 subborrow.32: { i8, i32 } = i8; i32; i32";
    let avx2 = "
        avx2.psll.w avx2.psra.w: 16x16 = 16x16; 8x16
        avx2.psllv.d.256 avx2.psrlv.d.256 avx2.psrav.d.256 avx2.phadd.d avx2.permd: 8x32 = 8x32; 8x32
        avx2.psllv.q avx2.psrlv.q: 2x64 = 2x64; 2x64
        avx2.phadd.sw avx2.phsub.w avx2.pmul.hr.sw: 16x16 = 16x16; 16x16
        avx2.pshuf.b: 32x8 = 32x8; 32x8
        avx2.packsswb avx2.packuswb: 32x8 = 16x16; 16x16
        avx2.packssdw avx2.packusdw: 16x16 = 8x32; 8x32
        avx2.pmadd.wd: 8x32 = 16x16; 16x16
        avx2.psad.bw: 4x64 = 32x8; 32x8
        avx2.pmovmskb: i32 = 32x8
        avx2.permps avx.vpermilvar.ps.256: 8xfloat = 8xfloat; 8x32
        avx.vpermilvar.pd.256: 4xdouble = 4xdouble; 4x64
        avx.vpermilvar.pd.256: 4xdouble = 4xdouble; <4 x i64> <i64 2, i64 1, i64 7, i64 -4>
        avx.blendv.ps.256: 8xfloat = 8xfloat; 8xfloat; 8xfloat
        avx.vtestz.pd avx.vtestc.pd avx.vtestnzc.pd: i32 = 2xdouble; 2xdouble
        avx2.maskload.d.256: 8x32 = ptr; 8x32
        avx2.maskstore.q: void = ptr; 2x64; 2x64
        pclmulqdq: 2x64 = 2x64; 2x64; i8 16
        bmi.bextr.32 bmi.bzhi.32 bmi.pdep.32 bmi.pext.32: i32 = i32; i32
        bmi.bextr.64 bmi.bzhi.64 bmi.pdep.64 bmi.pext.64: i64 = i64; i64";
    let avx512 = "
        avx512.psllv.w.512 avx512.psrav.w.512 avx512.permvar.hi.512 avx512.pmulh.w.512: 32x16 = 32x16; 32x16
        avx512.psra.q.512: 8x64 = 8x64; 2x64
        avx512.pshuf.b.512 avx512.pmultishift.qb.512: 64x8 = 64x8; 64x8
        avx512.packusdw.512: 32x16 = 16x32; 16x32
        avx512.pmaddw.d.512: 16x32 = 32x16; 32x16
        avx512.vpermi2var.d.128: 4x32 = 4x32; 4x32; 4x32
        avx512.pternlog.d.128: 4x32 = 4x32; 4x32; 4x32; i32 202
        avx512.vpdpbusd.128 avx512.vpdpbusds.128: 4x32 = 4x32; 16x8; 16x8
        avx512.vpdpwssd.128 avx512.vpdpwssds.128: 4x32 = 4x32; 8x16; 8x16
        avx512.vpmadd52l.uq.128 avx512.vpmadd52h.uq.128: 2x64 = 2x64; 2x64; 2x64
        avx512.mask.pmov.db.128 avx512.mask.pmovs.db.128 avx512.mask.pmovus.db.128: 16x8 = 4x32; 16x8; i8
        avx512.mask.compress avx512.mask.expand: 8x32 = 8x32; 8x32; 8x1";
    let has_avx512 =
        has!("avx512vbmi") && has!("avx512vnni") && has!("avx512ifma") && has!("avx512vl");
    for (name, table, can_run) in [
        ("sse", sse, has!("sse4.2")),
        ("avx2", avx2, has!("avx2") && has!("bmi2")),
        ("avx512", avx512, has_avx512),
    ] {
        // Even where it cannot run, making the program shows that each case has a definition.
        let cases = cases(table);
        let program = program("x86", &cases);
        assert_agree(
            name,
            &program,
            &cases,
            if can_run { "lli-22 -O0 \"$0.ll\"" } else { "opt-22 -disable-output \"$0.ll\"" },
        );
    }
}

#[test]
#[ignore = "needs qemu-aarch64 and lld-22"]
fn the_neon_definitions_agree_with_an_emulated_processor() {
    let cases = cases(
        "smax umin sqadd uqsub shadd uhadd srhadd urhadd shsub uhsub sabd uabd suqadd usqadd: 8x8 = 8x8; 8x8
         addp smaxp uminp pmul sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl: 8x8 = 8x8; 8x8
         sshl ushl srshl urshl sqshl uqshl sqrshl uqrshl addp: 2x64 = 2x64; 2x64
         sqdmulh sqrdmulh sshl uqrshl: 4x16 = 4x16; 4x16
         abs sqabs sqneg cls: 4x16 = 4x16
         smull umull sqdmull: 4x32 = 4x16; 4x16
         pmull: 8x16 = 8x8; 8x8
         sqxtn uqxtn sqxtun: 8x8 = 8x16
         raddhn rsubhn: 8x8 = 8x16; 8x16
         rshrn sqshrn uqshrn sqshrun sqrshrn uqrshrn sqrshrun: 8x8 = 8x16; i32 3
         saddlp uaddlp: 4x16 = 8x8
         sdot udot: 2x32 = 2x32; 8x8; 8x8
         saddv uaddv smaxv umaxv sminv uminv saddlv uaddlv: i32 = 8x8
         saddlv uaddlv: i64 = 4x32
         tbl1: 8x8 = 16x8; 8x8
         tbl3: 16x8 = 16x8; 16x8; 16x8; 16x8",
    );
    emulate("neon", &cases);
}

#[test]
#[ignore = "needs qemu-aarch64 and lld-22"]
fn the_sve_definitions_agree_with_an_emulated_processor() {
    let patterns =
        [0, 3, 8, 9, 10, 14, 29, 30, 31].map(|pattern| format!("ptrue: n8x1 = i32 {pattern}\n"));
    let table = "add sub mul and orr eor bic umax umin smax smin lsl lsr asr sel: n8x16 = n8x1; n8x16; n8x16
         mla mls: n4x32 = n4x1; n4x32; n4x32; n4x32
         abs neg not cnt clz sxtb sxth sxtw uxtb uxth uxtw: n2x64 = n2x64; n2x1; n2x64
         cmpeq cmpne cmpge cmpgt cmphs cmphi: n16x1 = n16x1; n16x8; n16x8
         and.z orr.z eor.z bic.z: n16x1 = n16x1; n16x1; n16x1
         ptest.any: i1 = n2x1; n2x1
         zip1 zip2 uzp1 uzp2 trn1 trn2 tbl: n8x16 = n8x16; n8x16
         sunpklo sunpkhi uunpklo uunpkhi: n4x32 = n8x16
         whilelo: n4x1 = i32; i32
         convert.to.svbool: n16x1 = n4x1
         convert.from.svbool: n4x1 = n16x1
         dup.x: n4x32 = i32
         dup: n4x32 = n4x32; n4x1; i32
         index: n4x32 = i32; i32
         insr: n4x32 = n4x32; i32";
    emulate("sve", &cases(&(patterns.concat() + table)));
}

fn emulate(extension: &str, cases: &[Case]) {
    let start = "define void @_start() {
        %status = call i32 @main()
        call void asm sideeffect \"svc #0\", \"{x8},{x0}\"(i64 93, i32 %status)
        unreachable
    }";
    let run = "llc-22 -O0 -global-isel=0 -mtriple=aarch64-linux-gnu -mattr=+dotprod,+sve -filetype=obj \"$0.ll\" -o \"$0.o\" \
        && ld.lld-22 \"$0.o\" -o \"$0\" && qemu-aarch64 -cpu max,sve-default-vector-length=32 \"$0\"";
    assert_agree(extension, &(program(&format!("aarch64.{extension}"), cases) + start), cases, run);
}
