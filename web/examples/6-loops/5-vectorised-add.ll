; title: A vectorised c[i] = a[i] + b[i]
; teaches: Four loads may come before four stores only because of noalias. Remove it from both sides to see why.
; expect: correct
; flags: --require-proof

define void @src(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %pc = getelementptr inbounds i32, ptr %c, i64 %i
  %x = load i32, ptr %pa
  %y = load i32, ptr %pb
  %z = add i32 %x, %y
  store i32 %z, ptr %pc
  %next = add i64 %i, 1
  br label %head
exit:
  ret void
}

define void @tgt(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %short = icmp eq i64 %whole, 0
  br i1 %short, label %middle, label %vector
vector:
  %j = phi i64 [ 0, %entry ], [ %j.next, %vector ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %j
  %pb = getelementptr inbounds i32, ptr %b, i64 %j
  %pc = getelementptr inbounds i32, ptr %c, i64 %j
  %xs = load <4 x i32>, ptr %pa, align 4
  %ys = load <4 x i32>, ptr %pb, align 4
  %zs = add <4 x i32> %xs, %ys
  store <4 x i32> %zs, ptr %pc, align 4
  %j.next = add i64 %j, 4
  %done = icmp eq i64 %j.next, %whole
  br i1 %done, label %middle, label %vector
middle:
  %even = icmp eq i64 %whole, %n
  br i1 %even, label %exit, label %rest
rest:
  %k = phi i64 [ %whole, %middle ], [ %k.next, %rest ]
  %qa = getelementptr inbounds i32, ptr %a, i64 %k
  %qb = getelementptr inbounds i32, ptr %b, i64 %k
  %qc = getelementptr inbounds i32, ptr %c, i64 %k
  %x = load i32, ptr %qa
  %y = load i32, ptr %qb
  %z = add i32 %x, %y
  store i32 %z, ptr %qc
  %k.next = add i64 %k, 1
  %last = icmp eq i64 %k.next, %n
  br i1 %last, label %exit, label %rest
exit:
  ret void
}
