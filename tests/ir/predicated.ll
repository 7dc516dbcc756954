; The intrinsics that rearrange and mask lanes, and the `llvm.vp.` ones.

; expect: correct
define <4 x i8> @src_splice(<4 x i8> %a, <4 x i8> %b) {
  %r = shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 3, i32 4, i32 5, i32 6>
  ret <4 x i8> %r
}
define <4 x i8> @tgt_splice(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.splice.right(<4 x i8> %a, <4 x i8> %b, i32 1)
  ret <4 x i8> %r
}

; expect: correct
define <4 x i8> @src_old_splice(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.experimental.vector.splice.v4i8(<4 x i8> %a, <4 x i8> %b, i32 -1)
  ret <4 x i8> %r
}
define <4 x i8> @tgt_old_splice(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.splice.left(<4 x i8> %a, <4 x i8> %b, i32 3)
  ret <4 x i8> %r
}

; expect: incorrect
define <4 x i8> @src_splice_wrong(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.splice.left(<4 x i8> %a, <4 x i8> %b, i32 1)
  ret <4 x i8> %r
}
define <4 x i8> @tgt_splice_wrong(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vector.splice.right(<4 x i8> %a, <4 x i8> %b, i32 1)
  ret <4 x i8> %r
}

; expect: correct
define <6 x i8> @src_interleave(<2 x i8> %a, <2 x i8> %b) {
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <6 x i32> <i32 0, i32 2, i32 poison, i32 1, i32 3, i32 poison>
  ret <6 x i8> %r
}
define <6 x i8> @tgt_interleave(<2 x i8> %a, <2 x i8> %b) {
  %r = call <6 x i8> @llvm.vector.interleave3(<2 x i8> %a, <2 x i8> %b, <2 x i8> zeroinitializer)
  ret <6 x i8> %r
}

; expect: correct
define <2 x i8> @src_deinterleave(<4 x i8> %a) {
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_deinterleave(<4 x i8> %a) {
  %both = call { <2 x i8>, <2 x i8> } @llvm.vector.deinterleave2(<4 x i8> %a)
  %r = extractvalue { <2 x i8>, <2 x i8> } %both, 1
  ret <2 x i8> %r
}

; expect: correct
define <2 x i1> @src_active_lanes(i8 %n) {
  %r = call <2 x i1> @llvm.get.active.lane.mask(i8 255, i8 %n)
  ret <2 x i1> %r
}
define <2 x i1> @tgt_active_lanes(i8 %n) {
  ret <2 x i1> zeroinitializer
}

; expect: incorrect
define <2 x i1> @src_active_lanes_wrong(i8 %n) {
  %r = call <2 x i1> @llvm.get.active.lane.mask(i8 254, i8 %n)
  ret <2 x i1> %r
}
define <2 x i1> @tgt_active_lanes_wrong(i8 %n) {
  ret <2 x i1> zeroinitializer
}

; expect: correct
define i4 @src_first_lane(<4 x i1> %m) {
  %bits = bitcast <4 x i1> %m to i4
  %r = call i4 @llvm.cttz(i4 %bits, i1 false)
  ret i4 %r
}
define i4 @tgt_first_lane(<4 x i1> %m) {
  %r = call i4 @llvm.experimental.cttz.elts(<4 x i1> %m, i1 false)
  ret i4 %r
}

; expect: incorrect target-more-poisonous
define i4 @src_first_lane_wrong(<4 x i1> %m) {
  %r = call i4 @llvm.experimental.cttz.elts(<4 x i1> %m, i1 false)
  ret i4 %r
}
define i4 @tgt_first_lane_wrong(<4 x i1> %m) {
  %r = call i4 @llvm.experimental.cttz.elts(<4 x i1> %m, i1 true)
  ret i4 %r
}

; expect: correct
define <4 x i8> @src_compress(<4 x i8> %a, <4 x i8> %rest) {
  %r = shufflevector <4 x i8> %a, <4 x i8> %rest, <4 x i32> <i32 1, i32 3, i32 6, i32 7>
  ret <4 x i8> %r
}
define <4 x i8> @tgt_compress(<4 x i8> %a, <4 x i8> %rest) {
  %r = call <4 x i8> @llvm.experimental.vector.compress(<4 x i8> %a, <4 x i1> <i1 0, i1 1, i1 0, i1 1>, <4 x i8> %rest)
  ret <4 x i8> %r
}

; expect: correct
define <2 x i16> @src_expanding_load(ptr noundef %p) {
  %v = load i16, ptr %p, align 1
  %r = insertelement <2 x i16> zeroinitializer, i16 %v, i32 1
  ret <2 x i16> %r
}
define <2 x i16> @tgt_expanding_load(ptr noundef %p) {
  %r = call <2 x i16> @llvm.masked.expandload(ptr %p, <2 x i1> <i1 0, i1 1>, <2 x i16> zeroinitializer)
  ret <2 x i16> %r
}

; expect: incorrect
define void @src_compressing_store_wrong(ptr noundef %p, <2 x i8> noundef %a, <2 x i1> noundef %m) {
  call void @llvm.masked.compressstore(<2 x i8> %a, ptr %p, <2 x i1> %m)
  ret void
}
define void @tgt_compressing_store_wrong(ptr noundef %p, <2 x i8> noundef %a, <2 x i1> noundef %m) {
  call void @llvm.masked.store(<2 x i8> %a, ptr %p, <2 x i1> %m)
  ret void
}

; expect: correct
define <4 x i8> @src_vp_add(<4 x i8> %a, <4 x i8> %b, <4 x i1> %m, i32 %n) {
  %r = call <4 x i8> @llvm.vp.add(<4 x i8> %a, <4 x i8> %b, <4 x i1> %m, i32 %n)
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_add(<4 x i8> %a, <4 x i8> %b, <4 x i1> %m, i32 %n) {
  %r = add <4 x i8> %a, %b
  ret <4 x i8> %r
}

; expect: incorrect target-more-poisonous
define <4 x i8> @src_vp_add_wrong(<4 x i8> %a, <4 x i8> %b) {
  %r = add <4 x i8> %a, %b
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_add_wrong(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vp.add(<4 x i8> %a, <4 x i8> %b, <4 x i1> splat (i1 true), i32 3)
  ret <4 x i8> %r
}

; expect: incorrect source-more-defined
define <4 x i8> @src_vp_too_long(<4 x i8> %a, <4 x i8> %b) {
  %r = add <4 x i8> %a, %b
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_too_long(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vp.add(<4 x i8> %a, <4 x i8> %b, <4 x i1> splat (i1 true), i32 5)
  ret <4 x i8> %r
}

; expect: incorrect source-more-defined
define <4 x i8> @src_vp_division_wrong(<4 x i8> noundef %a, <4 x i8> noundef %b, <4 x i1> noundef %m) {
  %r = call <4 x i8> @llvm.vp.udiv(<4 x i8> %a, <4 x i8> %b, <4 x i1> %m, i32 4)
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_division_wrong(<4 x i8> noundef %a, <4 x i8> noundef %b, <4 x i1> noundef %m) {
  %r = udiv <4 x i8> %a, %b
  ret <4 x i8> %r
}

; expect: incorrect target-more-poisonous
define <4 x half> @src_vp_flags_wrong(<4 x half> %a) {
  %r = call <4 x half> @llvm.vp.fabs(<4 x half> %a, <4 x i1> splat (i1 true), i32 4)
  ret <4 x half> %r
}
define <4 x half> @tgt_vp_flags_wrong(<4 x half> %a) {
  %r = call nnan <4 x half> @llvm.vp.fabs(<4 x half> %a, <4 x i1> splat (i1 true), i32 4)
  ret <4 x half> %r
}

; expect: correct
define <4 x i1> @src_vp_compare(<4 x i8> %a, <4 x i8> %b) {
  %r = icmp sgt <4 x i8> %b, %a
  ret <4 x i1> %r
}
define <4 x i1> @tgt_vp_compare(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i1> @llvm.vp.icmp(<4 x i8> %a, <4 x i8> %b, metadata !"slt", <4 x i1> splat (i1 true), i32 4)
  ret <4 x i1> %r
}

; expect: correct
define <4 x i8> @src_vp_merge(<4 x i8> %a, <4 x i8> %b) {
  %r = shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 0, i32 5, i32 6, i32 7>
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_merge(<4 x i8> %a, <4 x i8> %b) {
  %r = call <4 x i8> @llvm.vp.merge(<4 x i1> splat (i1 true), <4 x i8> %a, <4 x i8> %b, i32 1)
  ret <4 x i8> %r
}

; expect: correct
define i8 @src_vp_reduce(i8 %start, <4 x i8> %a) {
  %first = extractelement <4 x i8> %a, i32 0
  %r = call i8 @llvm.smax(i8 %start, i8 %first)
  ret i8 %r
}
define i8 @tgt_vp_reduce(i8 %start, <4 x i8> %a) {
  %r = call i8 @llvm.vp.reduce.smax(i8 %start, <4 x i8> %a, <4 x i1> splat (i1 true), i32 1)
  ret i8 %r
}

; expect: correct
define <4 x i8> @src_vp_reverse(<4 x i8> %a) {
  %r = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 2, i32 1, i32 0, i32 poison>
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_reverse(<4 x i8> %a) {
  %r = call <4 x i8> @llvm.experimental.vp.reverse(<4 x i8> %a, <4 x i1> splat (i1 true), i32 3)
  ret <4 x i8> %r
}

; expect: correct
define void @src_vp_store(ptr noundef %p, <4 x i8> %a) {
  %first = extractelement <4 x i8> %a, i32 0
  store i8 %first, ptr %p
  ret void
}
define void @tgt_vp_store(ptr noundef %p, <4 x i8> %a) {
  call void @llvm.vp.store(<4 x i8> %a, ptr align 1 %p, <4 x i1> splat (i1 true), i32 1)
  ret void
}

; expect: incorrect
define void @src_vp_store_wrong(ptr noundef %p, <4 x i8> %a) {
  call void @llvm.vp.store(<4 x i8> %a, ptr align 1 %p, <4 x i1> splat (i1 true), i32 2)
  ret void
}
define void @tgt_vp_store_wrong(ptr noundef %p, <4 x i8> %a) {
  call void @llvm.vp.store(<4 x i8> %a, ptr align 1 %p, <4 x i1> splat (i1 true), i32 1)
  ret void
}

; expect: correct
define <4 x i8> @src_vp_strided(ptr noundef %p) {
  %r = load <4 x i8>, ptr %p, align 1
  ret <4 x i8> %r
}
define <4 x i8> @tgt_vp_strided(ptr noundef %p) {
  %r = call <4 x i8> @llvm.experimental.vp.strided.load(ptr %p, i64 1, <4 x i1> splat (i1 true), i32 4)
  ret <4 x i8> %r
}

; expect: correct
define i32 @src_short_rest(i32 noundef range(i32 0, 5) %n) {
  %l = call i32 @llvm.experimental.get.vector.length.i32(i32 %n, i32 4, i1 false)
  ret i32 %l
}
define i32 @tgt_short_rest(i32 noundef range(i32 0, 5) %n) {
  ret i32 %n
}

; expect: not-correct
define i32 @src_shared_rounds() {
  ret i32 4
}
define i32 @tgt_shared_rounds() {
  %l = call i32 @llvm.experimental.get.vector.length.i32(i32 6, i32 4, i1 false)
  ret i32 %l
}

; expect: incorrect
define i8 @src_disabled_truths(<2 x i1> noundef %a) {
  %q = call <2 x i1> @llvm.vp.sdiv.v2i1(<2 x i1> splat (i1 true), <2 x i1> %a, <2 x i1> zeroinitializer, i32 2)
  ret i8 1
}
define i8 @tgt_disabled_truths(<2 x i1> noundef %a) {
  ret i8 2
}
