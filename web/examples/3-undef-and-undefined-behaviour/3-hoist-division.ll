; title: Hoisting a division
; teaches: Division by zero is undefined behaviour, not poison, so it cannot leave its guard.
; expect: incorrect

define i32 @src(i32 noundef %a, i32 noundef %b) {
entry:
  %zero = icmp eq i32 %b, 0
  br i1 %zero, label %done, label %divide
divide:
  %q = udiv i32 %a, %b
  br label %done
done:
  %r = phi i32 [ 0, %entry ], [ %q, %divide ]
  ret i32 %r
}

define i32 @tgt(i32 noundef %a, i32 noundef %b) {
  %zero = icmp eq i32 %b, 0
  %q = udiv i32 %a, %b
  %r = select i1 %zero, i32 0, i32 %q
  ret i32 %r
}
