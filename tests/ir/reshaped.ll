; Loops that do not run in step. Each pair has a twin with one fault.
; flags: --solver=builtin

declare void @show(i64)
declare i64 @strlen(ptr)

; Unrolled twice, with a remainder.
; expect: correct
define void @src_unrolled(i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @show(i64 %i)
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_unrolled(i64 noundef %n) {
entry:
  %whole = and i64 %n, -2
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  call void @show(i64 %j)
  %odd = or disjoint i64 %j, 1
  call void @show(i64 %odd)
  %j.next = add nuw i64 %j, 2
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %whole, %rest ], [ %next, %loop ]
  call void @show(i64 %i)
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The remainder starts again from 0.
; expect: incorrect call-mismatch
define void @src_unrolled_wrong(i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @show(i64 %i)
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_unrolled_wrong(i64 noundef %n) {
entry:
  %whole = and i64 %n, -2
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  call void @show(i64 %j)
  %odd = or disjoint i64 %j, 1
  call void @show(i64 %odd)
  %j.next = add nuw i64 %j, 2
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %rest ], [ %next, %loop ]
  call void @show(i64 %i)
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A vectorised sum.
; expect: correct
define i32 @src_sum(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ 0, %entry ], [ %t, %loop ]
  ret i32 %r
}
define i32 @tgt_sum(ptr noundef %a, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  %v = phi <4 x i32> [ zeroinitializer, %entry ], [ %w, %wide ]
  %q = getelementptr inbounds i32, ptr %a, i64 %j
  %xs = load <4 x i32>, ptr %q, align 4
  %w = add <4 x i32> %v, %xs
  %j.next = add nuw i64 %j, 4
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %lanes = phi <4 x i32> [ zeroinitializer, %entry ], [ %w, %wide ]
  %start = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %lanes)
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %whole, %rest ], [ %next, %loop ]
  %s = phi i32 [ %start, %rest ], [ %t, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ %start, %rest ], [ %t, %loop ]
  ret i32 %r
}

; The lanes are combined with `or`.
; expect: incorrect value-mismatch
define i32 @src_sum_wrong(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ 0, %entry ], [ %t, %loop ]
  ret i32 %r
}
define i32 @tgt_sum_wrong(ptr noundef %a, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  %v = phi <4 x i32> [ zeroinitializer, %entry ], [ %w, %wide ]
  %q = getelementptr inbounds i32, ptr %a, i64 %j
  %xs = load <4 x i32>, ptr %q, align 4
  %w = add <4 x i32> %v, %xs
  %j.next = add nuw i64 %j, 4
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %lanes = phi <4 x i32> [ zeroinitializer, %entry ], [ %w, %wide ]
  %start = call i32 @llvm.vector.reduce.or.v4i32(<4 x i32> %lanes)
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %whole, %rest ], [ %next, %loop ]
  %s = phi i32 [ %start, %rest ], [ %t, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %p
  %t = add i32 %s, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = phi i32 [ %start, %rest ], [ %t, %loop ]
  ret i32 %r
}

; A vectorised c[i] = a[i] + b[i].
; expect: correct
define void @src_add(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sa = getelementptr inbounds i8, ptr %a, i64 %i
  %sb = getelementptr inbounds i8, ptr %b, i64 %i
  %sc = getelementptr inbounds i8, ptr %c, i64 %i
  %sx = load i8, ptr %sa, align 1
  %sy = load i8, ptr %sb, align 1
  %sz = add i8 %sx, %sy
  store i8 %sz, ptr %sc, align 1
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_add(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  %va = getelementptr inbounds i8, ptr %a, i64 %j
  %vb = getelementptr inbounds i8, ptr %b, i64 %j
  %vc = getelementptr inbounds i8, ptr %c, i64 %j
  %vx = load <4 x i8>, ptr %va, align 1
  %vy = load <4 x i8>, ptr %vb, align 1
  %vz = add <4 x i8> %vx, %vy
  store <4 x i8> %vz, ptr %vc, align 1
  %j.next = add nuw i64 %j, 4
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %whole, %rest ], [ %next, %loop ]
  %sa = getelementptr inbounds i8, ptr %a, i64 %i
  %sb = getelementptr inbounds i8, ptr %b, i64 %i
  %sc = getelementptr inbounds i8, ptr %c, i64 %i
  %sx = load i8, ptr %sa, align 1
  %sy = load i8, ptr %sb, align 1
  %sz = add i8 %sx, %sy
  store i8 %sz, ptr %sc, align 1
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The vector loop adds a[i] to itself.
; expect: incorrect memory-mismatch
define void @src_add_wrong(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sa = getelementptr inbounds i8, ptr %a, i64 %i
  %sb = getelementptr inbounds i8, ptr %b, i64 %i
  %sc = getelementptr inbounds i8, ptr %c, i64 %i
  %sx = load i8, ptr %sa, align 1
  %sy = load i8, ptr %sb, align 1
  %sz = add i8 %sx, %sy
  store i8 %sz, ptr %sc, align 1
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_add_wrong(ptr noalias noundef %c, ptr noundef %a, ptr noundef %b, i64 noundef %n) {
entry:
  %whole = and i64 %n, -4
  %many = icmp ne i64 %whole, 0
  br i1 %many, label %wide, label %rest
wide:
  %j = phi i64 [ 0, %entry ], [ %j.next, %wide ]
  %va = getelementptr inbounds i8, ptr %a, i64 %j
  %vb = getelementptr inbounds i8, ptr %b, i64 %j
  %vc = getelementptr inbounds i8, ptr %c, i64 %j
  %vx = load <4 x i8>, ptr %va, align 1
  %vy = load <4 x i8>, ptr %va, align 1
  %vz = add <4 x i8> %vx, %vy
  store <4 x i8> %vz, ptr %vc, align 1
  %j.next = add nuw i64 %j, 4
  %again = icmp ne i64 %j.next, %whole
  br i1 %again, label %wide, label %rest
rest:
  %any = icmp ne i64 %whole, %n
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ %whole, %rest ], [ %next, %loop ]
  %sa = getelementptr inbounds i8, ptr %a, i64 %i
  %sb = getelementptr inbounds i8, ptr %b, i64 %i
  %sc = getelementptr inbounds i8, ptr %c, i64 %i
  %sx = load i8, ptr %sa, align 1
  %sy = load i8, ptr %sb, align 1
  %sz = add i8 %sx, %sy
  store i8 %sz, ptr %sc, align 1
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A loop that became memset.
; expect: correct
define void @src_memset(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_memset(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %fill, label %done
fill:
  %bytes = shl i64 %n, 2
  call void @llvm.memset.p0.i64(ptr align 4 %a, i8 0, i64 %bytes, i1 false)
  br label %done
done:
  ret void
}

; Half of the bytes are left.
; expect: incorrect memory-mismatch
define void @src_memset_wrong(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_memset_wrong(ptr noundef %a, i64 noundef %n) {
entry:
  %any = icmp ne i64 %n, 0
  br i1 %any, label %fill, label %done
fill:
  %bytes = shl i64 %n, 1
  call void @llvm.memset.p0.i64(ptr align 4 %a, i8 0, i64 %bytes, i1 false)
  br label %done
done:
  ret void
}

; expect: correct
define i32 @src_tail_recursion(i32 noundef %n, i32 noundef %all) {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %done, label %again
again:
  %fewer = sub i32 %n, 1
  %more = xor i32 %all, %n
  %r = call i32 @src_tail_recursion(i32 %fewer, i32 %more)
  ret i32 %r
done:
  ret i32 %all
}
define i32 @tgt_tail_recursion(i32 noundef %n, i32 noundef %all) {
entry:
  br label %head
head:
  %i = phi i32 [ %n, %entry ], [ %fewer, %again ]
  %so.far = phi i32 [ %all, %entry ], [ %more, %again ]
  %ends = icmp eq i32 %i, 0
  br i1 %ends, label %done, label %again
again:
  %fewer = sub i32 %i, 1
  %more = xor i32 %so.far, %i
  br label %head
done:
  ret i32 %so.far
}

; expect: incorrect
define i32 @src_other_recursion(i32 noundef %n, i32 noundef %all) {
  %ends = icmp eq i32 %n, 0
  br i1 %ends, label %done, label %again
again:
  %fewer = sub i32 %n, 1
  %more = xor i32 %all, %n
  %r = call i32 @src_other_recursion(i32 %fewer, i32 %more)
  ret i32 %r
done:
  ret i32 %all
}
define i32 @tgt_other_recursion(i32 noundef %n, i32 noundef %all) {
entry:
  br label %head
head:
  %i = phi i32 [ %n, %entry ], [ %fewer, %again ]
  %so.far = phi i32 [ %all, %entry ], [ %more, %again ]
  %ends = icmp eq i32 %i, 0
  br i1 %ends, label %done, label %again
again:
  %fewer = sub i32 %i, 1
  %more = add i32 %so.far, %i
  br label %head
done:
  ret i32 %so.far
}

; expect: correct
define i64 @src_length(ptr noundef %s) {
entry:
  br label %scan
scan:
  %n = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = getelementptr inbounds i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add i64 %n, 1
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %done, label %scan
done:
  ret i64 %n
}
define i64 @tgt_length(ptr noundef %s) {
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

; expect: not-correct
define i64 @src_length_of_ascii(ptr noundef %s) {
entry:
  br label %scan
scan:
  %n = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = getelementptr inbounds i8, ptr %s, i64 %n
  %c = load i8, ptr %at
  %next = add i64 %n, 1
  %ends = icmp slt i8 %c, 1
  br i1 %ends, label %done, label %scan
done:
  ret i64 %n
}
define i64 @tgt_length_of_ascii(ptr noundef %s) {
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

; expect: correct
define void @src_emptied(ptr noundef %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 5000
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_emptied(ptr noundef %a) {
entry:
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 20000, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 5000
  br i1 %more, label %loop, label %done
done:
  ret void
}

; expect: not-correct
define void @src_emptied_too_far(ptr noundef %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %p
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 5000
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_emptied_too_far(ptr noundef %a) {
entry:
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 20001, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 5000
  br i1 %more, label %loop, label %done
done:
  ret void
}
