; title: Three pairs at once
; teaches: Each @src_name is checked against its @tgt_name. One of these three is wrong.
; expect: incorrect

define i8 @src_mul(i8 %x) {
  %r = mul i8 %x, 8
  ret i8 %r
}

define i8 @src_urem(i8 %x) {
  %r = urem i8 %x, 8
  ret i8 %r
}

define i8 @src_srem(i8 %x) {
  %r = srem i8 %x, 8
  ret i8 %r
}

define i8 @tgt_mul(i8 %x) {
  %r = shl i8 %x, 3
  ret i8 %r
}

define i8 @tgt_urem(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}

define i8 @tgt_srem(i8 %x) {
  %r = and i8 %x, 7
  ret i8 %r
}
