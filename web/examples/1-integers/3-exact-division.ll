; title: Exact division as a shift
; teaches: With exact, a remainder makes the result poison, so the rounding no longer matters.
; expect: correct

define i32 @src(i32 %x) {
  %r = sdiv exact i32 %x, 4
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %r = ashr exact i32 %x, 2
  ret i32 %r
}
