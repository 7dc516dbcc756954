; Loops. A plain `correct` is a proof for every number of iterations.

declare void @show(i32)

; expect: correct
define i32 @src_hoist(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %k = mul i32 %x, 3
  %t = add i32 %s, %k
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @tgt_hoist(i32 %n, i32 noundef %x) {
entry:
  %k = mul i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %t = add i32 %s, %k
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

; expect: incorrect value-mismatch
define i32 @src_late_bug(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %t = add i32 %s, 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @tgt_late_bug(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %odd = icmp eq i32 %i, 36
  %k = select i1 %odd, i32 2, i32 1
  %t = add i32 %s, %k
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

; expect: bounded
define i32 @src_bug_past_any_bound(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %t = add i32 %s, 1
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @tgt_bug_past_any_bound(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %odd = icmp eq i32 %i, 1234567890
  %k = select i1 %odd, i32 2, i32 1
  %t = add i32 %s, %k
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}

; expect: bounded
define i32 @src_closed_form(i32 range(i32 1, 0) %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %t = add i32 %s, %x
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @tgt_closed_form(i32 range(i32 1, 0) %n, i32 noundef %x) {
  %t = mul i32 %n, %x
  ret i32 %t
}

; expect: correct
define i32 @src_fixed_count() {
entry:
  %n = add i32 0, 100
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %t = add i32 %s, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %t
}
define i32 @tgt_fixed_count() {
  ret i32 4950
}

; expect: correct
define i32 @src_calls_in_step(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %k = mul i32 %i, 2
  call void @show(i32 %k)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
define i32 @tgt_calls_in_step(i32 %n, i32 noundef %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %k = shl i32 %i, 1
  call void @show(i32 %k)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; expect: proved-by builtin
define void @src_hoist_load(i32 %n, ptr noalias %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %e = getelementptr i32, ptr %q, i32 %i
  store i32 %v, ptr %e
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_hoist_load(i32 %n, ptr noalias %p, ptr %q) {
entry:
  %v = load i32, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %e = getelementptr i32, ptr %q, i32 %i
  store i32 %v, ptr %e
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; expect: incorrect
define i32 @src_hoist_clobbered_load(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %e = getelementptr i32, ptr %q, i32 %i
  store i32 %i, ptr %e
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}
define i32 @tgt_hoist_clobbered_load(i32 %n, ptr %p, ptr %q) {
entry:
  %v = load i32, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %e = getelementptr i32, ptr %q, i32 %i
  store i32 %i, ptr %e
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %v
}

; expect: correct
define void @src_promote(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load i32, ptr %p
  %w = add i32 %v, %i
  store i32 %w, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @tgt_promote(i32 %n, ptr %p) {
entry:
  %first = load i32, ptr %p
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = phi i32 [ %first, %entry ], [ %w, %loop ]
  %w = add i32 %v, %i
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %w, ptr %p
  ret void
}

; expect: incorrect target-does-not-terminate
define void @src_hang(i1 noundef %c) {
  ret void
}
define void @tgt_hang(i1 noundef %c) {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %done
done:
  ret void
}

; expect: unknown bound-too-small
define i32 @src_target_outlasts(i32 noundef range(i32 1, 0) %n) {
  ret i32 0
}
define i32 @tgt_target_outlasts(i32 noundef range(i32 1, 0) %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

; expect: correct
define i8 @src_rotated_with_guard(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %again = icmp slt i8 %i, %n
  br i1 %again, label %body, label %done
body:
  %more = xor i8 %sum, %i
  %next = add i8 %i, 1
  br label %head
done:
  ret i8 %sum
}
define i8 @tgt_rotated_with_guard(i8 %n) {
entry:
  %any = icmp sgt i8 %n, 0
  br i1 %any, label %body, label %done
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %more = xor i8 %sum, %i
  %next = add nsw i8 %i, 1
  %again = icmp slt i8 %next, %n
  br i1 %again, label %body, label %done
done:
  %r = phi i8 [ 1, %entry ], [ %more, %body ]
  ret i8 %r
}

; expect: correct
define i8 @src_unrotated(i8 %n) {
entry:
  %any = icmp sgt i8 %n, 0
  br i1 %any, label %body, label %done
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %more = xor i8 %sum, %i
  %next = add nsw i8 %i, 1
  %again = icmp slt i8 %next, %n
  br i1 %again, label %body, label %done
done:
  %r = phi i8 [ 1, %entry ], [ %more, %body ]
  ret i8 %r
}
define i8 @tgt_unrotated(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %again = icmp slt i8 %i, %n
  br i1 %again, label %body, label %done
body:
  %more = xor i8 %sum, %i
  %next = add i8 %i, 1
  br label %head
done:
  ret i8 %sum
}

; expect: incorrect
define i8 @src_rotated_and_late_fault(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %again = icmp slt i8 %i, %n
  br i1 %again, label %body, label %done
body:
  %more = xor i8 %sum, %i
  %next = add i8 %i, 1
  br label %head
done:
  ret i8 %sum
}
define i8 @tgt_rotated_and_late_fault(i8 %n) {
entry:
  %any = icmp sgt i8 %n, 0
  br i1 %any, label %body, label %done
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %is = icmp eq i8 %i, 99
  %j = select i1 %is, i8 0, i8 %i
  %more = xor i8 %sum, %j
  %next = add nsw i8 %i, 1
  %again = icmp slt i8 %next, %n
  br i1 %again, label %body, label %done
done:
  %r = phi i8 [ 1, %entry ], [ %more, %body ]
  ret i8 %r
}

; expect: incorrect
define i8 @src_rotated_wrong_result(i8 %n) {
entry:
  br label %head
head:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %again = icmp slt i8 %i, %n
  br i1 %again, label %body, label %done
body:
  %more = xor i8 %sum, %i
  %next = add i8 %i, 1
  br label %head
done:
  ret i8 %sum
}
define i8 @tgt_rotated_wrong_result(i8 %n) {
entry:
  %any = icmp ne i8 %n, 0
  br i1 %any, label %body, label %done
body:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %sum = phi i8 [ 1, %entry ], [ %more, %body ]
  %more = xor i8 %sum, %i
  %next = add nsw i8 %i, 1
  %again = icmp slt i8 %next, %n
  br i1 %again, label %body, label %done
done:
  %r = phi i8 [ 1, %entry ], [ %next, %body ]
  ret i8 %r
}

; expect: correct
define void @src_shifted_counter(i8 noundef %n, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %shown = add i8 %i, %k
  %wide = zext i8 %shown to i32
  call void @show(i32 %wide)
  %next = add i8 %i, 1
  %again = icmp ne i8 %shown, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
define void @tgt_shifted_counter(i8 noundef %n, i8 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %k, %entry ], [ %next, %loop ]
  %shown = add i8 %i, 0
  %wide = zext i8 %shown to i32
  call void @show(i32 %wide)
  %next = add i8 %i, 1
  %again = icmp ne i8 %shown, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}
