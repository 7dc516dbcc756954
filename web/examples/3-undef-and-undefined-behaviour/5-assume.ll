; title: Using an assumption
; teaches: llvm.assume states a precondition: inputs that break it make the source undefined.
; expect: correct

define i64 @src(i32 %x) {
  %positive = icmp sge i32 %x, 0
  call void @llvm.assume(i1 %positive)
  %r = sext i32 %x to i64
  ret i64 %r
}

define i64 @tgt(i32 %x) {
  %r = zext nneg i32 %x to i64
  ret i64 %r
}
