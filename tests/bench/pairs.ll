; Rewrites of the kinds that compilers make, at their real widths and with undef inputs on.

; expect: correct
define i32 @src_shift(i32 %x) {
  %r = mul i32 %x, 16
  ret i32 %r
}
define i32 @tgt_shift(i32 %x) {
  %r = shl i32 %x, 4
  ret i32 %r
}

; expect: correct
define i64 @src_average(i64 noundef %x, i64 noundef %y) {
  %a = zext i64 %x to i65
  %b = zext i64 %y to i65
  %s = add i65 %a, %b
  %h = lshr i65 %s, 1
  %r = trunc i65 %h to i64
  ret i64 %r
}
define i64 @tgt_average(i64 noundef %x, i64 noundef %y) {
  %c = and i64 %x, %y
  %d = xor i64 %x, %y
  %h = lshr i64 %d, 1
  %r = add i64 %c, %h
  ret i64 %r
}

; expect: correct
define i64 @src_distribute(i64 %x, i64 %y, i64 %z) {
  %a = mul i64 %x, %y
  %b = mul i64 %x, %z
  %r = add i64 %a, %b
  ret i64 %r
}
define i64 @tgt_distribute(i64 %x, i64 %y, i64 %z) {
  %s = add i64 %y, %z
  %r = mul i64 %x, %s
  ret i64 %r
}

; expect: correct
define i32 @src_remainder(i32 %x, i32 %y) {
  %q = udiv i32 %x, %y
  %p = mul i32 %q, %y
  %r = sub i32 %x, %p
  ret i32 %r
}
define i32 @tgt_remainder(i32 %x, i32 %y) {
  %r = urem i32 %x, %y
  ret i32 %r
}

; expect: correct
define i16 @src_divide_by_ten(i16 %x) {
  %r = udiv i16 %x, 10
  ret i16 %r
}
define i16 @tgt_divide_by_ten(i16 %x) {
  %w = zext i16 %x to i32
  %p = mul i32 %w, 52429
  %s = lshr i32 %p, 19
  %r = trunc i32 %s to i16
  ret i16 %r
}

; expect: correct
define i1 @src_overflow_test(i32 noundef %x, i32 noundef %y) {
  %p = mul i32 %x, %y
  %q = udiv i32 %p, %x
  %r = icmp ne i32 %q, %y
  ret i1 %r
}
define i1 @tgt_overflow_test(i32 noundef %x, i32 noundef %y) {
  %m = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %y)
  %r = extractvalue { i32, i1 } %m, 1
  ret i1 %r
}

; expect: correct
define i1 @src_power_of_two(i64 %x) {
  %m = add i64 %x, -1
  %a = and i64 %x, %m
  %r = icmp eq i64 %a, 0
  ret i1 %r
}
define i1 @tgt_power_of_two(i64 %x) {
  %c = call i64 @llvm.ctpop.i64(i64 %x)
  %r = icmp ult i64 %c, 2
  ret i1 %r
}

; expect: incorrect
define i1 @src_rare_overflow(i64 %x, i64 %y) {
  %a = add i64 %x, 1000003
  %r = icmp sgt i64 %a, %y
  ret i1 %r
}
define i1 @tgt_rare_overflow(i64 %x, i64 %y) {
  %b = sub i64 %y, 1000003
  %r = icmp sgt i64 %x, %b
  ret i1 %r
}

; expect: correct
define <16 x i16> @src_vector_maximum(<16 x i16> %x, <16 x i16> %y) {
  %c = icmp sgt <16 x i16> %x, %y
  %r = select <16 x i1> %c, <16 x i16> %x, <16 x i16> %y
  ret <16 x i16> %r
}
define <16 x i16> @tgt_vector_maximum(<16 x i16> %x, <16 x i16> %y) {
  %r = call <16 x i16> @llvm.smax.v16i16(<16 x i16> %x, <16 x i16> %y)
  ret <16 x i16> %r
}

; expect: correct
define double @src_halve(double %x) {
  %r = fdiv double %x, 2.0
  ret double %r
}
define double @tgt_halve(double %x) {
  %r = fmul double %x, 0.5
  ret double %r
}

; expect: correct
define double @src_negated_product(double %x, double %y) {
  %a = fneg double %x
  %b = fneg double %y
  %r = fmul double %a, %b
  ret double %r
}
define double @tgt_negated_product(double %x, double %y) {
  %r = fmul double %x, %y
  ret double %r
}

; expect: incorrect
define float @src_float_order(float %x, float %y, float %z) {
  %a = fadd float %x, %y
  %r = fadd float %a, %z
  ret float %r
}
define float @tgt_float_order(float %x, float %y, float %z) {
  %a = fadd float %y, %z
  %r = fadd float %x, %a
  ret float %r
}

; expect: correct
define float @src_narrow_sum(float %x, float %y) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %s = fadd double %a, %b
  %r = fptrunc double %s to float
  ret float %r
}
define float @tgt_narrow_sum(float %x, float %y) {
  %r = fadd float %x, %y
  ret float %r
}

; expect: correct
define void @src_merge_stores(ptr %p, i64 %v) {
  %l = trunc i64 %v to i32
  %s = lshr i64 %v, 32
  %h = trunc i64 %s to i32
  %q = getelementptr inbounds i8, ptr %p, i64 4
  store i32 %l, ptr %p
  store i32 %h, ptr %q
  ret void
}
define void @tgt_merge_stores(ptr %p, i64 %v) {
  store i64 %v, ptr %p, align 4
  ret void
}

; expect: correct
define i1 @src_compare_indices(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %j
  %r = icmp ult ptr %a, %b
  ret i1 %r
}
define i1 @tgt_compare_indices(ptr %p, i64 %i, i64 %j) {
  %r = icmp slt i64 %i, %j
  ret i1 %r
}

; expect: correct
define i32 @src_sum_loop(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %s = mul i32 %v, 2
  %more = add i32 %sum, %s
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
define i32 @tgt_sum_loop(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %v = load i32, ptr %at
  %s = shl i32 %v, 1
  %more = add i32 %sum, %s
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %more
}
