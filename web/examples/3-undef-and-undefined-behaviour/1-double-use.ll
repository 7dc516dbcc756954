; title: Doubling by addition
; teaches: Each use of undef may differ, so %x + %x can be odd. Mark %x noundef and it holds.
; expect: incorrect

define i8 @src(i8 %x) {
  %r = mul i8 %x, 2
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %r = add i8 %x, %x
  ret i8 %r
}
