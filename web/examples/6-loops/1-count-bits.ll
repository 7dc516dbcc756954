; title: A loop that counts bits
; teaches: No run takes more than four iterations, so unrolling covers them all.
; expect: correct

define i4 @src(i4 noundef %x) {
entry:
  br label %head
head:
  %rest = phi i4 [ %x, %entry ], [ %cleared, %body ]
  %count = phi i4 [ 0, %entry ], [ %more, %body ]
  %done = icmp eq i4 %rest, 0
  br i1 %done, label %exit, label %body
body:
  %below = add i4 %rest, -1
  %cleared = and i4 %rest, %below
  %more = add i4 %count, 1
  br label %head
exit:
  ret i4 %count
}

define i4 @tgt(i4 noundef %x) {
  %r = call i4 @llvm.ctpop.i4(i4 %x)
  ret i4 %r
}
