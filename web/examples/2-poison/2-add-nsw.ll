; title: Introducing an nsw addition
; teaches: The same pair the other way round: refinement has a direction, and the target may not add poison.
; expect: incorrect

define i32 @src(i32 %x) {
  ret i32 %x
}

define i32 @tgt(i32 %x) {
  %up = add nsw i32 %x, 1
  %r = sub i32 %up, 1
  ret i32 %r
}
