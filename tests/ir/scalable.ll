; Scalable vectors are checked for each vscale, and the verdict is the worst.

; expect: correct
define <vscale x 2 x i8> @src_lanes(<vscale x 2 x i8> %x) {
  %r = mul <vscale x 2 x i8> %x, splat (i8 4)
  ret <vscale x 2 x i8> %r
}
define <vscale x 2 x i8> @tgt_lanes(<vscale x 2 x i8> %x) {
  %r = shl <vscale x 2 x i8> %x, splat (i8 2)
  ret <vscale x 2 x i8> %r
}

; expect: incorrect value-mismatch
define <vscale x 2 x i8> @src_lanes_wrong(<vscale x 2 x i8> %x) {
  %r = sdiv <vscale x 2 x i8> %x, splat (i8 4)
  ret <vscale x 2 x i8> %r
}
define <vscale x 2 x i8> @tgt_lanes_wrong(<vscale x 2 x i8> %x) {
  %r = ashr <vscale x 2 x i8> %x, splat (i8 2)
  ret <vscale x 2 x i8> %r
}

; expect: incorrect value-mismatch 16
define i1 @src_only_at_16() {
  %n = call i32 @llvm.vscale.i32()
  %r = icmp ult i32 %n, 16
  ret i1 %r
}
define i1 @tgt_only_at_16() {
  ret i1 true
}

; expect: correct
define i1 @src_in_range() vscale_range(2, 8) {
  %n = call i32 @llvm.vscale.i32()
  %m = sub i32 %n, 2
  %r = icmp ult i32 %m, 7
  ret i1 %r
}
define i1 @tgt_in_range() vscale_range(2, 8) {
  ret i1 true
}

; expect: incorrect value-mismatch 1024
define i1 @src_long_range() vscale_range(1, 1024) {
  %n = call i32 @llvm.vscale.i32()
  %r = icmp ult i32 %n, 1000
  ret i1 %r
}
define i1 @tgt_long_range() vscale_range(1, 1024) {
  ret i1 true
}

; expect: not-correct
define i32 @src_range_narrowed() vscale_range(1, 4) {
  %r = call i32 @llvm.vscale.i32()
  ret i32 %r
}
define i32 @tgt_range_narrowed() vscale_range(1, 2) {
  %r = call i32 @llvm.vscale.i32()
  ret i32 %r
}

; expect: correct warning poison
define i4 @src_too_narrow() vscale_range(16) {
  %r = call i4 @llvm.vscale.i4()
  ret i4 %r
}
define i4 @tgt_too_narrow() vscale_range(16) {
  ret i4 poison
}

; expect: correct
define ptr @src_stride(ptr %p) {
  %r = getelementptr <vscale x 4 x i16>, ptr %p, i64 1
  ret ptr %r
}
define ptr @tgt_stride(ptr %p) {
  %n = call i64 @llvm.vscale.i64()
  %b = shl i64 %n, 3
  %r = getelementptr i8, ptr %p, i64 %b
  ret ptr %r
}

; expect: incorrect
define ptr @src_stride_wrong(ptr %p) {
  %r = getelementptr <vscale x 4 x i16>, ptr %p, i64 1
  ret ptr %r
}
define ptr @tgt_stride_wrong(ptr %p) {
  %r = getelementptr i8, ptr %p, i64 8
  ret ptr %r
}

; expect: unknown unsupported memory
define ptr @src_stride_of_bits(ptr %p) vscale_range(2) {
  %r = getelementptr <vscale x 2 x i1>, ptr %p, i64 1
  ret ptr %r
}
define ptr @tgt_stride_of_bits(ptr %p) vscale_range(2) {
  %r = getelementptr i8, ptr %p, i64 1
  ret ptr %r
}

; expect: correct
define i8 @src_splat(i8 %x) {
  %one = insertelement <vscale x 2 x i8> poison, i8 %x, i64 0
  %all = shufflevector <vscale x 2 x i8> %one, <vscale x 2 x i8> poison, <vscale x 2 x i32> zeroinitializer
  %r = call i8 @llvm.vector.reduce.umax(<vscale x 2 x i8> %all)
  ret i8 %r
}
define i8 @tgt_splat(i8 %x) {
  ret i8 %x
}

; expect: correct
define <vscale x 2 x i8> @src_through_memory(<vscale x 2 x i8> %x) {
  %slot = alloca <vscale x 2 x i8>
  store <vscale x 2 x i8> %x, ptr %slot
  %r = load <vscale x 2 x i8>, ptr %slot
  ret <vscale x 2 x i8> %r
}
define <vscale x 2 x i8> @tgt_through_memory(<vscale x 2 x i8> %x) {
  ret <vscale x 2 x i8> %x
}

; expect: correct
define <vscale x 2 x i8> @src_scaled_index(<vscale x 4 x i8> %x, <vscale x 2 x i8> %y) {
  %both = call <vscale x 4 x i8> @llvm.vector.insert(<vscale x 4 x i8> %x, <vscale x 2 x i8> %y, i64 2)
  %r = call <vscale x 2 x i8> @llvm.vector.extract(<vscale x 4 x i8> %both, i64 2)
  ret <vscale x 2 x i8> %r
}
define <vscale x 2 x i8> @tgt_scaled_index(<vscale x 4 x i8> %x, <vscale x 2 x i8> %y) {
  ret <vscale x 2 x i8> %y
}

; expect: incorrect value-mismatch 2
define <2 x i8> @src_fixed_index(<vscale x 4 x i8> noundef %x, <vscale x 2 x i8> noundef %y) {
  %both = call <vscale x 4 x i8> @llvm.vector.insert(<vscale x 4 x i8> %x, <vscale x 2 x i8> %y, i64 2)
  %r = call <2 x i8> @llvm.vector.extract(<vscale x 4 x i8> %both, i64 2)
  ret <2 x i8> %r
}
define <2 x i8> @tgt_fixed_index(<vscale x 4 x i8> noundef %x, <vscale x 2 x i8> noundef %y) {
  %r = call <2 x i8> @llvm.vector.extract(<vscale x 2 x i8> %y, i64 0)
  ret <2 x i8> %r
}

; expect: correct
define i8 @src_steps() {
  %steps = call <vscale x 2 x i8> @llvm.stepvector()
  %r = extractelement <vscale x 2 x i8> %steps, i32 5
  ret i8 %r
}
define i8 @tgt_steps() {
  ret i8 5
}
