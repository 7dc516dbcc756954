; title: Power-of-two test
; teaches: Clearing the lowest set bit leaves zero exactly when at most one bit is set. Change ult to ule and watch the verdict.
; expect: correct

define i1 @src(i32 noundef %x) {
  %below = add i32 %x, -1
  %cleared = and i32 %x, %below
  %r = icmp eq i32 %cleared, 0
  ret i1 %r
}

define i1 @tgt(i32 noundef %x) {
  %ones = call i32 @llvm.ctpop.i32(i32 %x)
  %r = icmp ult i32 %ones, 2
  ret i1 %r
}
