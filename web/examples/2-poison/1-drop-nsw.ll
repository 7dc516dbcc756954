; title: Cancelling an nsw addition
; teaches: Where the source overflows it is poison, and poison allows any result.
; expect: correct

define i32 @src(i32 %x) {
  %up = add nsw i32 %x, 1
  %r = sub i32 %up, 1
  ret i32 %r
}

define i32 @tgt(i32 %x) {
  ret i32 %x
}
