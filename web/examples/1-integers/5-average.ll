; title: Average without the carry
; teaches: The sum of two 32-bit numbers needs 33 bits, which the target does not have.
; expect: incorrect

define i32 @src(i32 noundef %a, i32 noundef %b) {
  %both = and i32 %a, %b
  %one = xor i32 %a, %b
  %half = lshr i32 %one, 1
  %r = add i32 %both, %half
  ret i32 %r
}

define i32 @tgt(i32 noundef %a, i32 noundef %b) {
  %sum = add i32 %a, %b
  %r = lshr i32 %sum, 1
  ret i32 %r
}
