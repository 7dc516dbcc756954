; title: Signed division as a shift
; teaches: sdiv rounds towards zero and ashr rounds down, so they part on negative numbers.
; expect: incorrect

define i32 @src(i32 %x) {
  %r = sdiv i32 %x, 4
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  %r = ashr i32 %x, 2
  ret i32 %r
}
