; Memory and calls, where one slip in an encoding would show.

declare void @llvm.assume(i1)
declare void @change(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @keep(ptr)
declare ptr @get()
declare i8 @pure(i8) memory(none) nounwind willreturn
declare void @fill(ptr captures(none) writeonly) memory(argmem: write) nounwind willreturn
@cell = external global ptr

; expect: unknown approximation
define i1 @src_invariant_neighbour_may_differ(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p, !invariant.load !{}
  %b = load i8, ptr %q
  %r = icmp eq i8 %a, %b
  ret i1 %r
}
define i1 @tgt_invariant_neighbour_may_differ(ptr %p) {
  ret i1 true
}

; expect: incorrect
define i8 @src_plain_bug_beside_a_call_that_may_capture(ptr captures(none) %p, i32 %x) {
  call void @keep(ptr %p)
  ret i8 0
}
define i8 @tgt_plain_bug_beside_a_call_that_may_capture(ptr captures(none) %p, i32 %x) {
  call void @keep(ptr %p)
  %f = freeze i32 %x
  %m = mul i32 %f, 40503
  %rare = icmp eq i32 %m, 977
  %r = zext i1 %rare to i8
  ret i8 %r
}

; expect: correct
define i8 @src_callee_cannot_write_through_readonly(ptr readonly %p) {
  %a = load i8, ptr %p
  call void @change(ptr %p)
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt_callee_cannot_write_through_readonly(ptr readonly %p) {
  %a = load i8, ptr %p
  call void @change(ptr %p)
  ret i8 %a
}

; expect: incorrect
define i8 @src_callee_need_not_initialise(ptr initializes((0, 1)) %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  call void @change(ptr %p)
  %x = load i8, ptr %p
  store i8 1, ptr %q
  ret i8 1
}
define i8 @tgt_callee_need_not_initialise(ptr initializes((0, 1)) %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  call void @change(ptr %p)
  %x = load i8, ptr %p
  store i8 1, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

; expect: correct
define i8 @src_one_past_a_local_is_another_object(ptr noundef %q) {
  %a = alloca i8
  %n = ptrtoint ptr %a to i64
  %m = ptrtoint ptr %q to i64
  store i64 %n, ptr @cell
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt_one_past_a_local_is_another_object(ptr noundef %q) {
  %a = alloca i8
  %n = ptrtoint ptr %a to i64
  %m = ptrtoint ptr %q to i64
  store i64 %n, ptr @cell
  %e = inttoptr i64 %m to ptr
  %v = load i8, ptr %e
  ret i8 %v
}

; expect: incorrect
define i8 @src_equal_calls_are_not_ambiguous(i8 noundef %x, i8 noundef %k, i32 noundef %n) {
  %r = call i8 @pure(i8 %x)
  ret i8 %r
}
define i8 @tgt_equal_calls_are_not_ambiguous(i8 noundef %x, i8 noundef %k, i32 noundef %n) {
  %either = or i8 %x, %k
  %both = and i8 %x, %k
  %sum = add i8 %either, %both
  %y = sub i8 %sum, %k
  %high = call i8 @llvm.umax.i8(i8 %x, i8 %k)
  %low = call i8 @llvm.umin.i8(i8 %x, i8 %k)
  %total = add i8 %high, %low
  %z = sub i8 %total, %k
  %a = call i8 @pure(i8 %y)
  %b = call i8 @pure(i8 %z)
  %m = mul i32 %n, 40503
  %rare = icmp eq i32 %m, 977
  %twice = add i8 %a, %b
  %r = select i1 %rare, i8 %twice, i8 %a
  ret i8 %r
}

; expect: correct
define i8 @src_one_untracked_pointer_is_one_route(ptr noalias %p) {
  store ptr %p, ptr @cell
  %u = call ptr @get()
  store i8 1, ptr %u
  ret i8 1
}
define i8 @tgt_one_untracked_pointer_is_one_route(ptr noalias %p) {
  store ptr %p, ptr @cell
  %u = call ptr @get()
  store i8 1, ptr %u
  %v = load i8, ptr %u
  store i8 1, ptr %u
  ret i8 %v
}

; expect: unknown approximation
define void @src_stand_in_that_may_be_read_only(ptr noalias readonly dereferenceable(1) %p) {
  %a = alloca i8
  call void @fill(ptr %a)
  ret void
}
define void @tgt_stand_in_that_may_be_read_only(ptr dereferenceable(1) %p) {
  call void @fill(ptr %p)
  ret void
}

declare void @with_prefix() prefix i32 123

; expect: unknown unsupported
define ptr @src_prefix_data_is_in_bounds() {
  ret ptr getelementptr inbounds (i32, ptr @with_prefix, i32 -1)
}
define ptr @tgt_prefix_data_is_in_bounds() {
  ret ptr null
}
