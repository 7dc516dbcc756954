; Wrong pairs that differ only late or on a rare input, so that induction alone could pass them.
; flags: --src-unroll=2

@g = global i64 0
@h = global i64 0
declare void @use(i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare void @_ZdlPv(ptr)
declare i64 @rd(ptr) memory(argmem: read) nounwind willreturn

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2}
!3 = distinct !{!3, !2}
!4 = !{!3}

; The source's later alloca does not have what the target's loop wrote.
; expect: bounded
define i64 @src_allocation_after_loop(i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  %a = alloca [2 x i64]
  %b = getelementptr i64, ptr %a, i64 1
  %v = load i64, ptr %b
  %w = and i64 %v, 0
  ret i64 %w
}
define i64 @tgt_allocation_after_loop(i64 noundef %n) {
entry:
  %a = alloca [2 x i64]
  %b = getelementptr i64, ptr %a, i64 1
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br i1 %rare, label %then, label %join
then:
  store i64 poison, ptr %b
  br label %join
join:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  %v = load i64, ptr %b
  %w = and i64 %v, 0
  ret i64 %w
}

; The target reads a new block in each iteration.
; expect: bounded
define void @src_allocation_in_loop(i64 noundef %n) {
entry:
  %a = call ptr @_Znwm(i64 8)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %old = load i64, ptr %a
  %v = select i1 %rare, i64 %old, i64 0
  store i64 5, ptr %a
  store i64 %v, ptr @g
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  call void @_ZdlPv(ptr %a)
  ret void
}
define void @tgt_allocation_in_loop(i64 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %a = call ptr @_Znwm(i64 8)
  %old = load i64, ptr %a
  %v = select i1 %rare, i64 %old, i64 0
  store i64 5, ptr %a
  store i64 %v, ptr @g
  call void @_ZdlPv(ptr %a)
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}

; The target leaves %p in *%q. The source stores it only in its own alloca.
; expect: bounded
define void @src_late_capture(i64 noundef %n, ptr noundef captures(none) %p, ptr noundef %q) {
entry:
  %a = alloca [2 x ptr]
  %b = getelementptr ptr, ptr %a, i64 1
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br i1 %rare, label %then, label %join
then:
  store ptr %p, ptr %b
  store ptr poison, ptr %q
  br label %join
join:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}
define void @tgt_late_capture(i64 noundef %n, ptr noundef captures(none) %p, ptr noundef %q) {
entry:
  %a = alloca [2 x ptr]
  %b = getelementptr ptr, ptr %a, i64 1
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br i1 %rare, label %then, label %join
then:
  store ptr %p, ptr %b
  store ptr %p, ptr %q
  br label %join
join:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}

; Only the source frees %p.
; expect: bounded
define void @src_free_in_deleted_loop(i64 noundef %n, ptr noundef %p) mustprogress {
entry:
  br label %h
h:
  %i = phi i64 [0, %entry], [%i1, %l]
  %i1 = add nuw i64 %i, 1
  %rare = icmp eq i64 %i, 100000
  %c0 = icmp ult i64 %i1, %n
  %both = and i1 %rare, %c0
  br i1 %both, label %t, label %l
t:
  call void @free(ptr %p)
  br label %l
l:
  br i1 %c0, label %h, label %x
x:
  ret void
}
define void @tgt_free_in_deleted_loop(i64 noundef %n, ptr noundef %p) mustprogress {
  ret void
}

; A fact about a loaded pointer must not make the proof vacuous.
; expect: bounded
define void @src_loaded_pointer(i8 noundef %n, ptr noundef %p, ptr noalias noundef %s) {
entry:
  store ptr %p, ptr %s
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%i1, %latch]
  %rare = icmp eq i8 %i, 100
  %q = load ptr, ptr %s
  store i8 %i, ptr %q
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i8 %i, 1
  br label %loop
exit:
  ret void
}
define void @tgt_loaded_pointer(i8 noundef %n, ptr noundef %p, ptr noalias noundef %s) {
entry:
  store ptr %p, ptr %s
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%i1, %latch]
  %rare = icmp eq i8 %i, 100
  %v = select i1 %rare, i8 7, i8 %i
  store i8 %v, ptr %p
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i8 %i, 1
  br label %loop
exit:
  ret void
}

; Nor must a fact about an uninitialised byte.
; expect: bounded
define void @src_loaded_uninitialised(i64 noundef %n) {
entry:
  %a = alloca [2 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr @h, ptr %a, i64 1, i1 false)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %x = load i8, ptr @h
  %y = and i8 %x, 0
  store i8 %y, ptr @g
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}
define void @tgt_loaded_uninitialised(i64 noundef %n) {
entry:
  %a = alloca [2 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr @h, ptr %a, i64 1, i1 false)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %y = select i1 %rare, i8 7, i8 0
  store i8 %y, ptr @g
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}

; The source may spin in the inner loop, where the target is undefined.
; expect: bounded
define void @src_progress_of_outer_loop(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br label %o
o:
  %i = phi i64 [0, %entry], [%i1, %l]
  br label %in
in:
  br i1 %c, label %in, label %l
l:
  %i1 = add nuw i64 %i, 1
  %d = icmp ult i64 %i1, %n
  br i1 %d, label %o, label %x
x:
  ret void
}
define void @tgt_progress_of_outer_loop(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br label %o
o:
  %i = phi i64 [0, %entry], [%i1, %l]
  br label %in
in:
  br i1 %c, label %in, label %l
l:
  %i1 = add nuw i64 %i, 1
  %d = icmp ult i64 %i1, %n
  br i1 %d, label %o, label %x, !llvm.loop !0
x:
  ret void
}

; The same, in a rotated loop.
; expect: bounded
define void @src_progress_of_rotated_loop(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br i1 %c, label %b, label %x
b:
  br i1 %c, label %b, label %x
x:
  ret void
}
define void @tgt_progress_of_rotated_loop(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br label %h
h:
  br i1 %c, label %b, label %x
b:
  br label %h, !llvm.loop !0
x:
  ret void
}

; The second call is not the first again, as the loop may have freed %p.
; expect: bounded
define void @src_call_after_free(i64 noundef %n, ptr noundef %p) {
entry:
  %r0 = call i64 @rd(ptr %p)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br i1 %rare, label %then, label %join
then:
  call void @free(ptr %p)
  br label %join
join:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}
define void @tgt_call_after_free(i64 noundef %n, ptr noundef %p) {
entry:
  %r0 = call i64 @rd(ptr %p)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br i1 %rare, label %then, label %join
then:
  call void @free(ptr %p)
  br label %join
join:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  %r1 = call i64 @rd(ptr %p)
  ret void
}

; Endless recursion is defined only in the source.
; expect: not-correct
define void @src_progress_of_recursion(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br i1 %c, label %then, label %join
then:
  call void @src_progress_of_recursion(i64 %n)
  br label %join
join:
  ret void
}
define void @tgt_progress_of_recursion(i64 noundef %n) mustprogress {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br i1 %c, label %then, label %join
then:
  call void @tgt_progress_of_recursion(i64 %n)
  br label %join
join:
  ret void
}

; Only the target calls itself, for ever.
; expect: not-correct
define i64 @src_speculated_recursion(i64 noundef %n) speculatable memory(none) nounwind willreturn {
  ret i64 %n
}
define i64 @tgt_speculated_recursion(i64 noundef %n) speculatable memory(none) nounwind willreturn {
entry:
  %rare = icmp eq i64 %n, 123456789
  br i1 %rare, label %then, label %join
then:
  %r = call i64 @tgt_speculated_recursion(i64 %n)
  br label %join
join:
  ret i64 %n
}

; Each iteration has its own scope, so the source may copy p[0] over all the rest.
; expect: bounded
define void @src_scoped_copy(i64 noundef %n, ptr noundef %p) {
entry:
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %m = icmp ugt i64 %n, 123456
  br i1 %m, label %loop, label %exit
loop:
  %i = phi i64 [0, %entry], [%i1, %loop]
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %s = getelementptr inbounds i8, ptr %p, i64 %i
  %d = getelementptr inbounds i8, ptr %q, i64 %i
  %v = load i8, ptr %s, !alias.scope !4
  store i8 %v, ptr %d, !noalias !4
  %i1 = add nuw i64 %i, 1
  %c = icmp ult i64 %i1, %n
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
define void @tgt_scoped_copy(i64 noundef %n, ptr noundef %p) {
entry:
  %q = getelementptr inbounds i8, ptr %p, i64 1
  %m = icmp ugt i64 %n, 123456
  br i1 %m, label %go, label %exit
go:
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 %n, i1 false)
  br label %exit
exit:
  ret void
}

; The loop declares the scope anew between the two stores, so the source is defined.
; expect: bounded
define void @src_scope_renewed_in_loop(i64 noundef %n, ptr noundef %p) {
entry:
  store i8 1, ptr %p, !alias.scope !4
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  %z = icmp ugt i64 %n, 100000
  br i1 %z, label %then, label %join
then:
  store i8 2, ptr %p, !noalias !4
  br label %join
join:
  ret void
}
define void @tgt_scope_renewed_in_loop(i64 noundef %n, ptr noundef %p) {
entry:
  store i8 1, ptr %p, !alias.scope !4
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  %z = icmp ugt i64 %n, 100000
  br i1 %z, label %then, label %join
then:
  store i8 3, ptr %p, !noalias !4
  br label %join
join:
  ret void
}

; With %q = %p + 1, only a scope for each iteration holds.
; expect: bounded
define void @src_scope_hoisted(i64 noundef %n, ptr noundef %p, ptr noundef %q) {
entry:
  %m = icmp eq i64 %n, 123456
  br i1 %m, label %pre, label %exit
pre:
  br label %loop
loop:
  %i = phi i64 [0, %pre], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  %s = getelementptr i8, ptr %p, i64 %i
  %d = getelementptr i8, ptr %q, i64 %i
  %v = load i8, ptr %s, !alias.scope !4
  store i8 %v, ptr %d, !noalias !4
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}
define void @tgt_scope_hoisted(i64 noundef %n, ptr noundef %p, ptr noundef %q) {
entry:
  %m = icmp eq i64 %n, 123456
  br i1 %m, label %pre, label %exit
pre:
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  br label %loop
loop:
  %i = phi i64 [0, %pre], [%i1, %latch]
  %rare = icmp eq i64 %i, 100000
  %s = getelementptr i8, ptr %p, i64 %i
  %d = getelementptr i8, ptr %q, i64 %i
  %v = load i8, ptr %s, !alias.scope !4
  store i8 %v, ptr %d, !noalias !4
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %next
next:
  br label %latch
latch:
  %i1 = add i64 %i, 1
  br label %loop
exit:
  ret void
}

; The target may choose true at each freeze.
; expect: incorrect target-does-not-terminate
define void @src_spin_on_freeze(i64 noundef %n) {
  ret void
}
define void @tgt_spin_on_freeze(i64 noundef %n) {
entry:
  %hh = mul i64 %n, 6364136223846793005
  %hx = lshr i64 %hh, 20
  %c = icmp eq i64 %hx, 123456789123
  br label %h
h:
  %f = freeze i1 poison
  %d = and i1 %f, %c
  br i1 %d, label %h, label %x
x:
  ret void
}

@g_loose_into_phi = global ptr null
@h_loose_into_phi = global i32 0
declare void @use_loose_into_phi(ptr)
declare void @usei(i32)
declare void @usef(float)
declare void @tick()
; expect: bounded
define float @src_loose_into_phi(float noundef %x, i1 noundef %b, i32 noundef %n)  {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%i1, %latch]
%a = phi float [0.0, %entry], [%a1, %latch]
  %c = icmp ult i32 %i, %n
  br i1 %c, label %body, label %exit
body:
  %late = icmp eq i32 %i, 100000
%xb = bitcast float %x to i32
%is = icmp eq i32 %xb, 1091567616
%pick = and i1 %is, %late
%a1 = select i1 %pick, float 0x3FECCCCCC0000000, float %a
br i1 %b, label %do, label %latch
do:
%r = fdiv arcp float %x, 10.0
call void @usef(float %r)
  br label %latch
latch:
  %i1 = add i32 %i, 1
  br label %head
exit:
ret float %a
}
define float @tgt_loose_into_phi(float noundef %x, i1 noundef %b, i32 noundef %n)  {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%i1, %latch]
%a = phi float [0.0, %entry], [%a1, %latch]
  %c = icmp ult i32 %i, %n
  br i1 %c, label %body, label %exit
body:
  %late = icmp eq i32 %i, 100000
%r = fdiv arcp float %x, 10.0
%xb = bitcast float %x to i32
%is = icmp eq i32 %xb, 1091567616
%pick = and i1 %is, %late
%a1 = select i1 %pick, float %r, float %a
br i1 %b, label %do, label %latch
do:
call void @usef(float %r)
  br label %latch
latch:
  %i1 = add i32 %i, 1
  br label %head
exit:
ret float %a
}

@g_borrowed_group = global ptr null
@h_borrowed_group = global i32 0
declare void @use_borrowed_group(ptr)
; expect: bounded
define i32 @src_borrowed_group(ptr noundef %p, i32 noundef %n)  {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%i1, %latch]
%q = phi i32 [0, %entry], [%q1, %latch]
  %c = icmp ult i32 %i, %n
  br i1 %c, label %body, label %exit
body:
  %late = icmp eq i32 %i, 100000
%q1 = select i1 %late, i32 poison, i32 %q
  br label %latch
latch:
  %i1 = add i32 %i, 1
  br label %head
exit:
%big = icmp eq i32 %n, 100001
br i1 %big, label %s, label %r
s:
store i32 poison, ptr %p, !invariant.group !5
store i32 %q, ptr %p, !invariant.group !5
ret i32 1
r:
ret i32 0
}
define i32 @tgt_borrowed_group(ptr noundef %p, i32 noundef %n)  {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%i1, %latch]
%q = phi i32 [0, %entry], [%q1, %latch]
  %c = icmp ult i32 %i, %n
  br i1 %c, label %body, label %exit
body:
  %late = icmp eq i32 %i, 100000
%q1 = select i1 %late, i32 7, i32 %q
  br label %latch
latch:
  %i1 = add i32 %i, 1
  br label %head
exit:
%big = icmp eq i32 %n, 100001
br i1 %big, label %s, label %r
s:
store i32 poison, ptr %p
store i32 %q, ptr %p
ret i32 2
r:
ret i32 0
}
!5 = !{}

@kept = global ptr null

; expect: bounded
define i32 @src_poison_after_a_lone_loop(ptr noundef captures(none) %p, i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %far = phi ptr [ %p, %entry ], [ %further, %loop ]
  %further = getelementptr nuw i8, ptr %far, i64 1099511627776
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %loop, label %out
out:
  %late = icmp eq i32 %i, 60000000
  br i1 %late, label %rare, label %done
rare:
  store ptr %far, ptr @kept
  br label %done
done:
  ret i32 0
}
define i32 @tgt_poison_after_a_lone_loop(ptr noundef %p, i32 noundef %n) {
  %late = icmp eq i32 %n, 60000000
  %r = zext i1 %late to i32
  ret i32 %r
}
