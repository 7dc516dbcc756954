; Vectors and aggregates.

; expect: correct
define <4 x i8> @src_reverse_twice(<4 x i8> %x) {
  %a = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = call <4 x i8> @llvm.vector.reverse.v4i8(<4 x i8> %a)
  ret <4 x i8> %b
}
define <4 x i8> @tgt_reverse_twice(<4 x i8> %x) {
  ret <4 x i8> %x
}

; expect: incorrect target-more-poisonous
define <4 x i8> @src_poison_lane(<4 x i8> %x) {
  ret <4 x i8> %x
}
define <4 x i8> @tgt_poison_lane(<4 x i8> %x) {
  %a = shufflevector <4 x i8> %x, <4 x i8> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 3>
  ret <4 x i8> %a
}

; expect: correct
define i8 @src_index_out_of_range(<4 x i8> %x, i8 %y, i64 %i) {
  %a = insertelement <4 x i8> %x, i8 %y, i64 %i
  %b = extractelement <4 x i8> %a, i64 %i
  ret i8 %b
}
define i8 @tgt_index_out_of_range(<4 x i8> %x, i8 %y, i64 %i) {
  ret i8 %y
}

; expect: incorrect target-more-poisonous
define i8 @src_cast_spreads_poison(<4 x i8> %x) {
  %a = extractelement <4 x i8> %x, i32 0
  ret i8 %a
}
define i8 @tgt_cast_spreads_poison(<4 x i8> %x) {
  %w = bitcast <4 x i8> %x to i32
  %a = trunc i32 %w to i8
  ret i8 %a
}

; expect: correct
define i1 @src_any_lane(<8 x i1> %x) {
  %r = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %x)
  ret i1 %r
}
define i1 @tgt_any_lane(<8 x i1> %x) {
  %w = bitcast <8 x i1> %x to i8
  %r = icmp ne i8 %w, 0
  ret i1 %r
}

; expect: incorrect value-mismatch
define i8 @src_struct_field({ i8, [2 x i8] } %s) {
  %r = extractvalue { i8, [2 x i8] } %s, 1, 1
  ret i8 %r
}
define i8 @tgt_struct_field({ i8, [2 x i8] } %s) {
  %t = insertvalue { i8, [2 x i8] } %s, [2 x i8] zeroinitializer, 1
  %r = extractvalue { i8, [2 x i8] } %t, 1, 1
  ret i8 %r
}

; expect: correct
define <2 x i8> @src_masked_load(ptr noundef %p) {
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %p, <2 x i1> <i1 true, i1 false>, <2 x i8> zeroinitializer)
  ret <2 x i8> %r
}
define <2 x i8> @tgt_masked_load(ptr noundef %p) {
  %v = load i8, ptr %p
  %r = insertelement <2 x i8> zeroinitializer, i8 %v, i32 0
  ret <2 x i8> %r
}

; expect: incorrect source-more-defined
define <2 x i8> @src_unmasked_load(ptr noundef %p) {
  %r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr align 1 %p, <2 x i1> <i1 true, i1 false>, <2 x i8> zeroinitializer)
  ret <2 x i8> %r
}
define <2 x i8> @tgt_unmasked_load(ptr noundef %p) {
  %v = load <2 x i8>, ptr %p, align 1
  %r = insertelement <2 x i8> %v, i8 0, i32 1
  ret <2 x i8> %r
}

; expect: correct
define <2 x i8> @src_splat_by_inserts(i8 %x) {
  %v = insertelement <2 x i8> poison, i8 %x, i32 1
  %r = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  ret <2 x i8> %r
}
define <2 x i8> @tgt_splat_by_inserts(i8 %x) {
  %v = insertelement <2 x i8> poison, i8 %x, i32 1
  %r = insertelement <2 x i8> %v, i8 %x, i32 0
  ret <2 x i8> %r
}
