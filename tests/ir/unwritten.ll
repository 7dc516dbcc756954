; Accesses to bytes that `writeonly`, `memory(write)` or `initializes` wants written first.

declare void @llvm.assume(i1)
declare ptr @same(ptr)
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn

; expect: incorrect
define i8 @src_read_before_write(ptr %p) {
  %v = load i8, ptr %p
  store i8 1, ptr %p
  ret i8 %v
}
define i8 @tgt_read_before_write(ptr writeonly %p) {
  %v = load i8, ptr %p
  store i8 1, ptr %p
  ret i8 %v
}

; expect: unknown approximation
define i8 @src_read_back(ptr %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_read_back(ptr writeonly %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

; expect: correct
define i8 @src_read_back_kept(ptr writeonly %p, i8 %x) {
  store i8 %x, ptr %p
  %v = load i8, ptr %p
  %r = mul i8 %v, 2
  ret i8 %r
}
define i8 @tgt_read_back_kept(ptr writeonly %p, i8 %x) {
  store i8 %x, ptr %p
  %v = load i8, ptr %p
  %r = shl i8 %v, 1
  ret i8 %r
}

; expect: incorrect
define i8 @src_dead_read_vouches_for_nothing(ptr %p) memory(read, argmem: write) {
  %same = icmp eq ptr %p, @shared
  call void @llvm.assume(i1 %same)
  %v = load i8, ptr @shared
  %dead = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_dead_read_vouches_for_nothing(ptr %p) memory(read, argmem: write) {
  %v = load i8, ptr %p
  ret i8 %v
}
@shared = external global i8

; expect: unknown approximation
define i8 @src_untracked_read_of_wider_range(ptr initializes((1, 2)) %p) {
  %u = call ptr @same(ptr readnone %p) memory(none) nounwind willreturn
  %v = load i8, ptr %u
  store i16 0, ptr %p
  ret i8 %v
}
define i8 @tgt_untracked_read_of_wider_range(ptr initializes((0, 2)) %p) {
  %u = call ptr @same(ptr readnone %p) memory(none) nounwind willreturn
  %v = load i8, ptr %u
  store i16 0, ptr %p
  ret i8 %v
}

; expect: unknown approximation
define void @src_atomic_store_comes_first(ptr initializes((0, 1)) %p) {
  store i8 1, ptr %p
  store atomic i8 1, ptr %p unordered, align 1
  ret void
}
define void @tgt_atomic_store_comes_first(ptr initializes((0, 1)) %p) {
  store atomic i8 1, ptr %p unordered, align 1
  ret void
}

; expect: correct
define void @src_volatile_store_comes_second(ptr %p) {
  store i8 1, ptr %p
  store volatile i8 2, ptr %p
  ret void
}
define void @tgt_volatile_store_comes_second(ptr initializes((0, 1)) %p) {
  store i8 1, ptr %p
  store volatile i8 2, ptr %p
  ret void
}

; expect: unknown approximation
define void @src_callee_meets_more_awaited_bytes(ptr initializes((0, 2)) %p) {
  store i8 0, ptr %p
  call void @fill(ptr %p)
  store i16 0, ptr %p
  ret void
}
define void @tgt_callee_meets_more_awaited_bytes(ptr initializes((0, 2)) %p) {
  call void @fill(ptr %p)
  store i16 0, ptr %p
  ret void
}

; expect: unknown approximation
define i8 @src_untracked_write_may_initialise(ptr initializes((0, 1)) %p) {
  %u = call ptr @same(ptr readnone %p) memory(none) nounwind willreturn
  store i8 3, ptr %u
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_untracked_write_may_initialise(ptr initializes((0, 1)) %p) {
  %u = call ptr @same(ptr readnone %p) memory(none) nounwind willreturn
  store i8 3, ptr %u
  ret i8 9
}

declare void @initialise(ptr captures(none) initializes((0, 1))) memory(argmem: write)
declare i32 @personality(...)

; expect: unknown approximation
define i8 @src_callee_unwinds_before_writing(ptr noundef %p) personality ptr @personality {
  invoke void @initialise(ptr %p) to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  %v = load i8, ptr %p
  store i8 0, ptr %p
  ret i8 %v
}
define i8 @tgt_callee_unwinds_before_writing(ptr noundef initializes((0, 1)) %p) personality ptr @personality {
  invoke void @initialise(ptr %p) to label %done unwind label %pad
done:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  %v = load i8, ptr %p
  store i8 0, ptr %p
  ret i8 %v
}

declare void @pair(ptr, ptr)

; expect: unknown approximation
define void @src_second_argument_gains_the_promise(ptr initializes((0, 1)) %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  call void @pair(ptr %p, ptr %q)
  ret void
}
define void @tgt_second_argument_gains_the_promise(ptr initializes((0, 1)) %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %same)
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  call void @pair(ptr %p, ptr %p)
  ret void
}

@seven = constant i8 7

; expect: unknown approximation
define i8 @src_constant_is_never_write_only(ptr writeonly %p) {
  %same = icmp eq ptr %p, @seven
  call void @llvm.assume(i1 %same)
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_constant_is_never_write_only(ptr writeonly %p) {
  ret i8 0
}

; expect: correct
define i8 @src_caller_makes_the_copy(ptr byval(i8) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt_caller_makes_the_copy(ptr byval(i8) %p) memory(write, argmem: read) {
  %v = load i8, ptr %p
  ret i8 %v
}
