; title: Rotating a loop without a guard
; teaches: A loop that tests at the bottom runs once even when it should not run at all.
; expect: incorrect

define i8 @src(i8 noundef %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i8 %i, %n
  br i1 %more, label %body, label %exit
body:
  %next = add i8 %i, 1
  br label %head
exit:
  ret i8 %i
}

define i8 @tgt(i8 noundef %n) {
entry:
  br label %body
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %body, label %exit
exit:
  ret i8 %next
}
