; title: A vectorised sum
; teaches: One iteration of the target stands for four of the source's, and the proof has no bound.
; expect: correct
; flags: --require-proof

define i32 @src(ptr noundef %a, i64 noundef %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %grown, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %grown = add i32 %sum, %x
  %next = add i64 %i, 1
  br label %head
exit:
  ret i32 %sum
}

define i32 @tgt(ptr noundef %a, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %short = icmp eq i64 %whole, 0
  br i1 %short, label %middle, label %vector
vector:
  %j = phi i64 [ 0, %entry ], [ %j.next, %vector ]
  %lanes = phi <4 x i32> [ zeroinitializer, %entry ], [ %lanes.next, %vector ]
  %p = getelementptr inbounds i32, ptr %a, i64 %j
  %xs = load <4 x i32>, ptr %p, align 4
  %lanes.next = add <4 x i32> %lanes, %xs
  %j.next = add i64 %j, 4
  %done = icmp eq i64 %j.next, %whole
  br i1 %done, label %middle, label %vector
middle:
  %all = phi <4 x i32> [ zeroinitializer, %entry ], [ %lanes.next, %vector ]
  %partial = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %all)
  %even = icmp eq i64 %whole, %n
  br i1 %even, label %exit, label %rest
rest:
  %k = phi i64 [ %whole, %middle ], [ %k.next, %rest ]
  %sum = phi i32 [ %partial, %middle ], [ %grown, %rest ]
  %q = getelementptr inbounds i32, ptr %a, i64 %k
  %x = load i32, ptr %q
  %grown = add i32 %sum, %x
  %k.next = add i64 %k, 1
  %last = icmp eq i64 %k.next, %n
  br i1 %last, label %exit, label %rest
exit:
  %r = phi i32 [ %partial, %middle ], [ %grown, %rest ]
  ret i32 %r
}
