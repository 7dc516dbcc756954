; Integer intrinsics, which need no declaration.

; expect: correct
define i1 @src_carry(i8 noundef %x, i8 %y) {
  %p = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  %o = extractvalue { i8, i1 } %p, 1
  ret i1 %o
}
define i1 @tgt_carry(i8 noundef %x, i8 %y) {
  %s = add i8 %x, %y
  %o = icmp ult i8 %s, %x
  ret i1 %o
}

; expect: incorrect value-mismatch
define i1 @src_signed_carry(i8 %x, i8 %y) {
  %p = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 %y)
  %o = extractvalue { i8, i1 } %p, 1
  ret i1 %o
}
define i1 @tgt_signed_carry(i8 %x, i8 %y) {
  %p = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 %y)
  %o = extractvalue { i8, i1 } %p, 1
  ret i1 %o
}

; expect: correct
define i8 @src_saturate(i8 noundef %x, i8 noundef %y) {
  %m = call i8 @llvm.umax.i8(i8 %x, i8 %y)
  %r = sub i8 %m, %y
  ret i8 %r
}
define i8 @tgt_saturate(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}

; expect: correct
define i8 @src_clamp(i8 noundef %x, i8 noundef %y) {
  %a = sext i8 %x to i9
  %b = sext i8 %y to i9
  %s = add i9 %a, %b
  %l = call i9 @llvm.smin.i9(i9 %s, i9 127)
  %h = call i9 @llvm.smax.i9(i9 %l, i9 -128)
  %r = trunc i9 %h to i8
  ret i8 %r
}
define i8 @tgt_clamp(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.sadd.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}

; expect: incorrect target-more-poisonous
define i8 @src_abs_of_least(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.abs.i8(i8 %x, i1 false)
  ret i8 %r
}
define i8 @tgt_abs_of_least(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.abs.i8(i8 %x, i1 true)
  ret i8 %r
}

; expect: correct
define i8 @src_reversed_zeros(i8 noundef %x, i8 noundef %y) {
  %v = call i8 @llvm.bitreverse.i8(i8 %x)
  %r = call i8 @llvm.ctlz.i8(i8 %v, i1 false)
  ret i8 %r
}
define i8 @tgt_reversed_zeros(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.cttz.i8(i8 %x, i1 false)
  ret i8 %r
}

; expect: correct
define i16 @src_swap_is_rotate(i16 noundef %x) {
  %r = call i16 @llvm.bswap.i16(i16 %x)
  ret i16 %r
}
define i16 @tgt_swap_is_rotate(i16 noundef %x) {
  %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 24)
  ret i16 %r
}

; expect: incorrect value-mismatch
define i8 @src_funnel_direction(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %y)
  ret i8 %r
}
define i8 @tgt_funnel_direction(i8 noundef %x, i8 noundef %y) {
  %r = call i8 @llvm.fshr.i8(i8 %x, i8 %x, i8 %y)
  ret i8 %r
}

; expect: correct
define i1 @src_one_bit(i8 noundef %x) {
  %n = call i8 @llvm.ctpop.i8(i8 %x)
  %r = icmp ult i8 %n, 2
  ret i1 %r
}
define i1 @tgt_one_bit(i8 noundef %x) {
  %d = add i8 %x, -1
  %a = and i8 %x, %d
  %r = icmp eq i8 %a, 0
  ret i1 %r
}

; expect: correct
define i1 @src_three_way(i8 %x, i8 %y) {
  %c = call i2 @llvm.scmp.i2.i8(i8 %x, i8 %y)
  %r = icmp slt i2 %c, 0
  ret i1 %r
}
define i1 @tgt_three_way(i8 %x, i8 %y) {
  %r = icmp slt i8 %x, %y
  ret i1 %r
}

; expect: correct
define i8 @src_assume(i8 noundef %x, i8 noundef %y) {
  %c = icmp ult i8 %x, %y
  call void @llvm.assume(i1 %c)
  %r = urem i8 %x, %y
  ret i8 %r
}
define i8 @tgt_assume(i8 noundef %x, i8 noundef %y) {
  ret i8 %x
}

; expect: correct warning contradict
define i8 @src_contradiction(i8 noundef %x, i8 noundef %y) {
  %c = icmp eq i8 %x, 1
  %d = icmp eq i8 %x, 2
  call void @llvm.assume(i1 %c)
  call void @llvm.assume(i1 %d)
  ret i8 0
}
define i8 @tgt_contradiction(i8 noundef %x, i8 noundef %y) {
  ret i8 1
}

; expect: correct warning undefined
define i8 @src_always_undefined(i8 noundef %x, i8 noundef %y) {
  %r = udiv i8 %x, 0
  ret i8 %r
}
define i8 @tgt_always_undefined(i8 noundef %x, i8 noundef %y) {
  ret i8 1
}
