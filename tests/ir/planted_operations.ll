; Operations against their values, where one slip in an encoding would show.

; expect: correct
define i8 @src_signed_shift_that_fits(i4 noundef %x) {
  %w = sext i4 %x to i8
  %r = mul i8 %w, 4
  ret i8 %r
}
define i8 @tgt_signed_shift_that_fits(i4 noundef %x) {
  %w = sext i4 %x to i8
  %r = shl nsw i8 %w, 2
  ret i8 %r
}

; expect: correct
define i8 @src_unsigned_shift_that_fits(i4 noundef %x) {
  %w = zext i4 %x to i8
  %r = mul i8 %w, 16
  ret i8 %r
}
define i8 @tgt_unsigned_shift_that_fits(i4 noundef %x) {
  %w = zext i4 %x to i8
  %r = shl nuw i8 %w, 4
  ret i8 %r
}

; expect: correct
define { i4, i1 } @src_sadd_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.sadd.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_sadd_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = sext i4 %x to i12
  %b = sext i4 %y to i12
  %w = add i12 %a, %b
  %v = trunc i12 %w to i4
  %back = sext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define { i4, i1 } @src_uadd_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.uadd.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_uadd_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = zext i4 %x to i12
  %b = zext i4 %y to i12
  %w = add i12 %a, %b
  %v = trunc i12 %w to i4
  %back = zext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define { i4, i1 } @src_ssub_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.ssub.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_ssub_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = sext i4 %x to i12
  %b = sext i4 %y to i12
  %w = sub i12 %a, %b
  %v = trunc i12 %w to i4
  %back = sext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define { i4, i1 } @src_usub_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.usub.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_usub_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = zext i4 %x to i12
  %b = zext i4 %y to i12
  %w = sub i12 %a, %b
  %v = trunc i12 %w to i4
  %back = zext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define { i4, i1 } @src_smul_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.smul.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_smul_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = sext i4 %x to i12
  %b = sext i4 %y to i12
  %w = mul i12 %a, %b
  %v = trunc i12 %w to i4
  %back = sext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define { i4, i1 } @src_umul_with_overflow(i4 noundef %x, i4 noundef %y) {
  %r = call { i4, i1 } @llvm.umul.with.overflow.i4(i4 %x, i4 %y)
  ret { i4, i1 } %r
}
define { i4, i1 } @tgt_umul_with_overflow(i4 noundef %x, i4 noundef %y) {
  %a = zext i4 %x to i12
  %b = zext i4 %y to i12
  %w = mul i12 %a, %b
  %v = trunc i12 %w to i4
  %back = zext i4 %v to i12
  %o = icmp ne i12 %back, %w
  %p = insertvalue { i4, i1 } poison, i4 %v, 0
  %r = insertvalue { i4, i1 } %p, i1 %o, 1
  ret { i4, i1 } %r
}

; expect: correct
define i8 @src_index_is_unsigned(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i32 1
  ret i8 %r
}
define i8 @tgt_index_is_unsigned(<2 x i8> %v) {
  %r = extractelement <2 x i8> %v, i1 true
  ret i8 %r
}

; expect: correct
define half @src_minimum_of_negatives(half noundef nofpclass(nan zero) %x, half noundef nofpclass(nan zero) %y) {
  %c = fcmp olt half %x, %y
  %r = select i1 %c, half %x, half %y
  ret half %r
}
define half @tgt_minimum_of_negatives(half noundef nofpclass(nan zero) %x, half noundef nofpclass(nan zero) %y) {
  %r = call half @llvm.minimum.f16(half %x, half %y)
  ret half %r
}

; expect: correct
define float @src_negative_sum_rounds_down() strictfp {
  %r = call float @llvm.experimental.constrained.fadd.f32(float -1.0, float 0x3E10000000000000, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  ret float %r
}
define float @tgt_negative_sum_rounds_down() strictfp {
  ret float -1.0
}

; expect: correct
define i64 @src_size_of_an_object_that_is_not_null() {
  %a = alloca i64
  %r = call i64 @llvm.objectsize.i64.p0(ptr %a, i1 false, i1 true, i1 false)
  ret i64 %r
}
define i64 @tgt_size_of_an_object_that_is_not_null() {
  ret i64 8
}
