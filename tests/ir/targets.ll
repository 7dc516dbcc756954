; Intrinsics of x86 and AArch64 that are defined as plain IR.

; expect: correct
define <4 x i32> @src_shift_out(<4 x i32> %x) {
  %r = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %x, i32 40)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_shift_out(<4 x i32> %x) {
  %r = ashr <4 x i32> %x, splat (i32 31)
  ret <4 x i32> %r
}

; expect: incorrect target-more-poisonous
define <4 x i32> @src_shift_wrong(<4 x i32> %x, <4 x i32> %n) {
  %r = call <4 x i32> @llvm.x86.avx2.psllv.d(<4 x i32> %x, <4 x i32> %n)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_shift_wrong(<4 x i32> %x, <4 x i32> %n) {
  %r = shl <4 x i32> %x, %n
  ret <4 x i32> %r
}

; expect: incorrect source-more-defined
define <4 x i32> @src_result_attribute(<4 x i32> %x) {
  %r = shl <4 x i32> %x, splat (i32 1)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_result_attribute(<4 x i32> %x) {
  %r = call noundef <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> %x, i32 1)
  ret <4 x i32> %r
}

; expect: incorrect target-more-poisonous
define <4 x i32> @src_argument_attribute(<4 x i32> %x) {
  %r = shl <4 x i32> %x, splat (i32 1)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_argument_attribute(<4 x i32> %x) {
  %r = call <4 x i32> @llvm.x86.sse2.pslli.d(<4 x i32> range(i32 0, 9) %x, i32 1)
  ret <4 x i32> %r
}

; expect: incorrect value-mismatch
define <8 x i16> @src_pack_wrong(<4 x i32> %a, <4 x i32> %b) {
  %r = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> %a, <4 x i32> %b)
  ret <8 x i16> %r
}
define <8 x i16> @tgt_pack_wrong(<4 x i32> %a, <4 x i32> %b) {
  %r = call <8 x i16> @llvm.x86.sse41.packusdw(<4 x i32> %a, <4 x i32> %b)
  ret <8 x i16> %r
}

; expect: correct
define <4 x float> @src_permute(<4 x float> %x) {
  %r = shufflevector <4 x float> %x, <4 x float> poison, <4 x i32> <i32 3, i32 poison, i32 1, i32 0>
  ret <4 x float> %r
}
define <4 x float> @tgt_permute(<4 x float> %x) {
  %r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %x, <4 x i32> <i32 7, i32 poison, i32 1, i32 -4>)
  ret <4 x float> %r
}

; expect: correct
define <2 x i64> @src_two_tables(<2 x i64> %a, <2 x i64> %b) {
  %r = call <2 x i64> @llvm.x86.avx512.vpermi2var.q.128(<2 x i64> %a, <2 x i64> <i64 7, i64 0>, <2 x i64> %b)
  ret <2 x i64> %r
}
define <2 x i64> @tgt_two_tables(<2 x i64> %a, <2 x i64> %b) {
  %r = shufflevector <2 x i64> %a, <2 x i64> %b, <2 x i32> <i32 3, i32 0>
  ret <2 x i64> %r
}

; expect: correct
define <4 x i32> @src_truth_table(<4 x i32> noundef %a, <4 x i32> noundef %b, <4 x i32> noundef %c) {
  %r = call <4 x i32> @llvm.x86.avx512.pternlog.d.128(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c, i32 248)
  ret <4 x i32> %r
}
define <4 x i32> @tgt_truth_table(<4 x i32> noundef %a, <4 x i32> noundef %b, <4 x i32> noundef %c) {
  %both = and <4 x i32> %b, %c
  %r = or <4 x i32> %a, %both
  ret <4 x i32> %r
}

; expect: correct
define i32 @src_neighbours(<4 x i32> %a) {
  %sums = call <4 x i32> @llvm.x86.ssse3.phadd.d.128(<4 x i32> %a, <4 x i32> %a)
  %r = extractelement <4 x i32> %sums, i32 1
  ret i32 %r
}
define i32 @tgt_neighbours(<4 x i32> %a) {
  %x = extractelement <4 x i32> %a, i32 2
  %y = extractelement <4 x i32> %a, i32 3
  %r = add i32 %x, %y
  ret i32 %r
}

; expect: correct
define i32 @src_bits(i32 %x) {
  %r = call i32 @llvm.x86.bmi.pext.32(i32 %x, i32 4080)
  ret i32 %r
}
define i32 @tgt_bits(i32 %x) {
  %moved = lshr i32 %x, 4
  %r = and i32 %moved, 255
  ret i32 %r
}

; expect: not-correct
define i32 @src_one_look(i32 %x) {
  %all = insertelement <4 x i32> poison, i32 %x, i32 0
  %same = shufflevector <4 x i32> %all, <4 x i32> poison, <4 x i32> zeroinitializer
  %d = call <4 x i32> @llvm.x86.ssse3.phsub.d.128(<4 x i32> %same, <4 x i32> %same)
  %r = extractelement <4 x i32> %d, i32 0
  ret i32 %r
}
define i32 @tgt_one_look(i32 %x) {
  %r = sub i32 %x, %x
  ret i32 %r
}

; expect: unknown unsupported noundef
define <4 x i32> @src_lookup_of_undef(<4 x i32> %x, <4 x i32> %i) {
  %f = bitcast <4 x i32> %x to <4 x float>
  %p = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %f, <4 x i32> %i)
  %r = bitcast <4 x float> %p to <4 x i32>
  ret <4 x i32> %r
}
define <4 x i32> @tgt_lookup_of_undef(<4 x i32> %x, <4 x i32> %i) {
  %j = and <4 x i32> %i, splat (i32 3)
  %f = bitcast <4 x i32> %x to <4 x float>
  %p = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %f, <4 x i32> %j)
  %r = bitcast <4 x float> %p to <4 x i32>
  ret <4 x i32> %r
}

; expect: incorrect
define <4 x float> @src_lookup_wrong(<4 x float> %x, <4 x i32> %i) {
  %r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %x, <4 x i32> %i)
  ret <4 x float> %r
}
define <4 x float> @tgt_lookup_wrong(<4 x float> %x, <4 x i32> %i) {
  %j = and <4 x i32> %i, splat (i32 1)
  %r = call <4 x float> @llvm.x86.avx.vpermilvar.ps(<4 x float> %x, <4 x i32> %j)
  ret <4 x float> %r
}

; expect: correct
define float @src_add_and_subtract(<4 x float> %a, <4 x float> %b) {
  %all = call <4 x float> @llvm.x86.sse3.addsub.ps(<4 x float> %a, <4 x float> %b)
  %r = extractelement <4 x float> %all, i32 2
  ret float %r
}
define float @tgt_add_and_subtract(<4 x float> %a, <4 x float> %b) {
  %x = extractelement <4 x float> %a, i32 2
  %y = extractelement <4 x float> %b, i32 2
  %r = fsub float %x, %y
  ret float %r
}

; expect: correct
define float @src_upper_lanes(<4 x float> %a, <4 x float> %b) {
  %all = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> %a, <4 x float> %b)
  %r = extractelement <4 x float> %all, i32 2
  ret float %r
}
define float @tgt_upper_lanes(<4 x float> %a, <4 x float> %b) {
  %r = extractelement <4 x float> %a, i32 2
  ret float %r
}

; expect: correct
define <vscale x 2 x i64> @src_sve_all_active(<vscale x 2 x i64> %a, <vscale x 2 x i64> %b) {
  %all = call <vscale x 2 x i1> @llvm.aarch64.sve.ptrue.nxv2i1(i32 31)
  %r = call <vscale x 2 x i64> @llvm.aarch64.sve.eor.nxv2i64(<vscale x 2 x i1> %all, <vscale x 2 x i64> %a, <vscale x 2 x i64> %b)
  ret <vscale x 2 x i64> %r
}
define <vscale x 2 x i64> @tgt_sve_all_active(<vscale x 2 x i64> %a, <vscale x 2 x i64> %b) {
  %r = xor <vscale x 2 x i64> %a, %b
  ret <vscale x 2 x i64> %r
}

; expect: incorrect
define <vscale x 2 x i64> @src_sve_inactive_wrong(<vscale x 2 x i1> %on, <vscale x 2 x i64> %a, <vscale x 2 x i64> %b) {
  %r = call <vscale x 2 x i64> @llvm.aarch64.sve.eor.nxv2i64(<vscale x 2 x i1> %on, <vscale x 2 x i64> %a, <vscale x 2 x i64> %b)
  ret <vscale x 2 x i64> %r
}
define <vscale x 2 x i64> @tgt_sve_inactive_wrong(<vscale x 2 x i1> %on, <vscale x 2 x i64> %a, <vscale x 2 x i64> %b) {
  %r = call <vscale x 2 x i64> @llvm.aarch64.sve.eor.u.nxv2i64(<vscale x 2 x i1> %on, <vscale x 2 x i64> %a, <vscale x 2 x i64> %b)
  ret <vscale x 2 x i64> %r
}

; expect: correct
define <4 x i16> @src_neon_shift(<4 x i16> %x) {
  %r = call <4 x i16> @llvm.aarch64.neon.ushl.v4i16(<4 x i16> %x, <4 x i16> splat (i16 253))
  ret <4 x i16> %r
}
define <4 x i16> @tgt_neon_shift(<4 x i16> %x) {
  %r = lshr <4 x i16> %x, splat (i16 3)
  ret <4 x i16> %r
}

; expect: incorrect value-mismatch
define <4 x i16> @src_neon_rounding_wrong(<4 x i16> %x) {
  %r = call <4 x i16> @llvm.aarch64.neon.urshl.v4i16(<4 x i16> %x, <4 x i16> splat (i16 -1))
  ret <4 x i16> %r
}
define <4 x i16> @tgt_neon_rounding_wrong(<4 x i16> %x) {
  %up = add <4 x i16> %x, splat (i16 1)
  %r = lshr <4 x i16> %up, splat (i16 1)
  ret <4 x i16> %r
}

; expect: correct
define <8 x i8> @src_neon_difference(<8 x i8> noundef %a, <8 x i8> noundef %b) {
  %r = call <8 x i8> @llvm.aarch64.neon.uabd.v8i8(<8 x i8> %a, <8 x i8> %b)
  ret <8 x i8> %r
}
define <8 x i8> @tgt_neon_difference(<8 x i8> noundef %a, <8 x i8> noundef %b) {
  %high = call <8 x i8> @llvm.umax(<8 x i8> %a, <8 x i8> %b)
  %low = call <8 x i8> @llvm.umin(<8 x i8> %a, <8 x i8> %b)
  %r = sub <8 x i8> %high, %low
  ret <8 x i8> %r
}

declare <4 x float> @llvm.x86.sse.min.ss(<4 x float>, <4 x float>) nounwind willreturn memory(none)

; expect: not-correct
define <2 x i64> @src_whole_register_shift(<2 x i64> noundef %a) {
  %r = call <2 x i64> @llvm.x86.sse2.psll.dq(<2 x i64> %a, i32 8)
  ret <2 x i64> %r
}
define <2 x i64> @tgt_whole_register_shift(<2 x i64> noundef %a) {
  %r = shl <2 x i64> %a, splat (i64 8)
  ret <2 x i64> %r
}
