; title: A loop and its closed form
; teaches: Unrolling checks short runs only, and the verdict says how far it looked.
; expect: correct
; flags: --src-unroll=6

define i32 @src(i32 noundef %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %grown, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %next = add i32 %i, 1
  %pair = mul i32 %i, %next
  %ring = mul i32 %pair, 3
  %layer = add i32 %ring, 1
  %grown = add i32 %sum, %layer
  br label %head
exit:
  ret i32 %sum
}

define i32 @tgt(i32 noundef %n) {
  %square = mul i32 %n, %n
  %r = mul i32 %square, %n
  ret i32 %r
}
