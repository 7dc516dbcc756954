; What callees, other threads and attributes do behind a function's back.

@flags = constant [2 x i1] zeroinitializer
@data = global i32 0
@text = constant [2 x i8] c"a\00"
declare noalias ptr @obtain(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="own"
declare double @fmax(double, double)
declare void @free(ptr)
declare double @sqrt(double)
declare ptr @memset(ptr, i32, i64)
declare ptr @strncat(ptr, ptr, i64)
declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn nofree
declare void @take(i8)
declare ptr @pick(ptr, ptr) memory(none) nounwind willreturn
declare ptr @realloc(ptr, i64)
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
declare void @unwinds() memory(none)

; expect: not-correct
define i32 @src_callee_settles_the_address() {
  %p = call ptr @obtain(i64 4)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_callee_settles_the_address() {
  %p = call ptr @obtain(i64 4)
  %v = load i32, ptr %p
  ret i32 0
}

; expect: not-correct
define double @src_library_maximum_of_two_zeros(double nofpclass(nan) %x) {
  %c = fcmp ogt double %x, 0.0
  %v = select i1 %c, double %x, double 0.0
  ret double %v
}
define double @tgt_library_maximum_of_two_zeros(double nofpclass(nan) %x) {
  %v = call double @fmax(double 0.0, double %x)
  ret double %v
}

; expect: correct
define double @src_library_maximum_kept(double noundef %x, i1 noundef %c) {
  %v = call double @fmax(double 0.0, double %x)
  %r = select i1 %c, double %v, double %v
  ret double %r
}
define double @tgt_library_maximum_kept(double noundef %x, i1 noundef %c) {
  %v = call double @fmax(double 0.0, double %x)
  ret double %v
}

; expect: incorrect
define i1 @src_zeroed_flag() {
  %v = load i1, ptr @flags
  ret i1 %v
}
define i1 @tgt_zeroed_flag() {
  ret i1 true
}

; expect: not-correct
define void @src_written_on_entry(ptr noalias writable dereferenceable(4) %p) {
  call void @unwinds()
  ret void
}
define void @tgt_written_on_entry(ptr noalias writable dereferenceable(4) dead_on_unwind %p) {
  call void @unwinds()
  ret void
}

; expect: not-correct
define i1 @src_signed_order_captures(ptr dereferenceable(8) %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %c = icmp slt ptr %p, %q
  ret i1 %c
}
define i1 @tgt_signed_order_captures(ptr captures(none) dereferenceable(8) %p) {
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %c = icmp slt ptr %p, %q
  ret i1 %c
}

; expect: not-correct
define void @src_scatter_of_aligned_pointers(<1 x ptr> %v, <1 x ptr> %p) {
  call void @llvm.masked.scatter.v1p0.v1p0(<1 x ptr> align 16 %v, <1 x ptr> align 8 %p, <1 x i1> <i1 true>)
  ret void
}
define void @tgt_scatter_of_aligned_pointers(<1 x ptr> %v, <1 x ptr> %p) {
  call void @llvm.masked.scatter.v1p0.v1p0(<1 x ptr> align 16 %v, <1 x ptr> align 16 %p, <1 x i1> <i1 true>)
  ret void
}

; expect: not-correct
define void @src_allocator_synchronises(ptr %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt_allocator_synchronises(ptr %p) nosync {
  call void @free(ptr %p)
  ret void
}

; expect: not-correct
define half @src_greatest_of_one(<1 x half> %x) {
  %v = call half @llvm.vector.reduce.fmax.v1f16(<1 x half> %x)
  ret half %v
}
define half @tgt_greatest_of_one(<1 x half> %x) {
  %v = call nsz half @llvm.vector.reduce.fmax.v1f16(<1 x half> %x)
  ret half %v
}

; expect: not-correct
define i32 @src_read_before_acquire(ptr dereferenceable(1) %p) memory(read, argmem: readwrite) {
  %ready = load atomic i8, ptr %p acquire, align 1
  %v = load i32, ptr @data
  %c = icmp eq i8 %ready, 0
  %r = select i1 %c, i32 0, i32 %v
  ret i32 %r
}
define i32 @tgt_read_before_acquire(ptr dereferenceable(1) %p) memory(read, argmem: readwrite) {
  %v = load i32, ptr @data
  %ready = load atomic i8, ptr %p acquire, align 1
  %c = icmp eq i8 %ready, 0
  %r = select i1 %c, i32 0, i32 %v
  ret i32 %r
}

; expect: correct
define void @src_store_under_a_volatile_one(ptr %p) {
  store i16 1, ptr %p, align 1
  store volatile i16 5, ptr %p, align 1
  ret void
}
define void @tgt_store_under_a_volatile_one(ptr %p) {
  store volatile i16 5, ptr %p, align 1
  ret void
}

; expect: not-correct
define double @src_errno_once_the_promise_is_gone(double %x) memory(none) {
  %r = call double @llvm.sqrt.f64(double %x)
  ret double %r
}
define double @tgt_errno_once_the_promise_is_gone(double %x) {
  %r = call double @sqrt(double %x)
  ret double %r
}

; expect: not-correct
define void @src_errno_from_poison() {
  ret void
}
define void @tgt_errno_from_poison() {
  call double @sqrt(double poison)
  ret void
}

; expect: not-correct
define void @src_global_in_place_of_a_local() memory(none) {
  %a = alloca i32
  call void @fill(ptr %a)
  ret void
}
define void @tgt_global_in_place_of_a_local() {
  call void @fill(ptr @data)
  ret void
}

; expect: not-correct
define void @src_library_is_given_a_copy(ptr %p) {
  store i32 0, ptr %p, align 1
  ret void
}
define void @tgt_library_is_given_a_copy(ptr %p) {
  call ptr @memset(ptr byval(i32) align 1 %p, i32 0, i64 4)
  ret void
}

; expect: not-correct
define void @src_terminator_overwritten_first(ptr %p) {
  call ptr @strncat(ptr %p, ptr @text, i64 0)
  store i8 65, ptr %p
  ret void
}
define void @tgt_terminator_overwritten_first(ptr %p) {
  store i8 65, ptr %p
  call ptr @strncat(ptr %p, ptr @text, i64 0)
  ret void
}

; expect: unknown approximation
define void @src_other_extension(i8 %x) {
  call void @take(i8 zeroext %x)
  ret void
}
define void @tgt_other_extension(i8 %x) {
  call void @take(i8 signext %x)
  ret void
}

; expect: not-correct
define double @src_sign_of_a_library_maximum() {
  %v = call double @fmax(double 0.0, double -0.0)
  ret double 0.0
}
define double @tgt_sign_of_a_library_maximum() {
  %v = call double @fmax(double 0.0, double -0.0)
  ret double %v
}

; expect: not-correct
define i32 @src_written_beside_noalias(ptr noalias %p, ptr dereferenceable(4) %q) {
  %v = load i32, ptr %p
  load i32, ptr %q
  ret i32 %v
}
define i32 @tgt_written_beside_noalias(ptr noalias %p, ptr writable dereferenceable(4) %q) {
  %v = load i32, ptr %p
  load i32, ptr %q
  ret i32 %v
}

; expect: not-correct
define ptr @src_tagged_reallocation(ptr %p) {
  %q = call ptr @realloc(ptr %p, i64 8)
  ret ptr %q
}
define ptr @tgt_tagged_reallocation(ptr %p) {
  %q = call ptr @realloc(ptr %p, i64 8), !tbaa !2
  ret ptr %q
}

; expect: not-correct
define void @src_other_poison_mask(ptr noundef %p) {
  call <1 x i32> @llvm.masked.load.v1i32.p0(ptr @data, <1 x i1> poison, <1 x i32> poison)
  ret void
}
define void @tgt_other_poison_mask(ptr noundef %p) {
  call <1 x i32> @llvm.masked.load.v1i32.p0(ptr @data, <1 x i1> poison, <1 x i32> poison)
  call void @llvm.masked.store.v1i32.p0(<1 x i32> zeroinitializer, ptr %p, <1 x i1> poison)
  ret void
}

; expect: not-correct
define void @src_promise_of_another_parameter(ptr noundef readonly %p, ptr noundef %q) {
  %r = call ptr @pick(ptr %p, ptr %q)
  store i8 0, ptr %r
  ret void
}
define void @tgt_promise_of_another_parameter(ptr noundef %p, ptr noundef readonly %q) {
  %r = call ptr @pick(ptr %p, ptr %q)
  store i8 0, ptr %r
  ret void
}

; expect: not-correct
define void @src_another_free_is_nosync(ptr %p) {
  call void @free(ptr null) nosync
  call void @free(ptr %p)
  ret void
}
define void @tgt_another_free_is_nosync(ptr %p) nosync {
  call void @free(ptr null) nosync
  call void @free(ptr %p)
  ret void
}

; expect: not-correct
define void @src_another_lane_is_poison(ptr noundef %p) {
  call void @llvm.masked.store.v2i8.p0(<2 x i8> zeroinitializer, ptr %p, <2 x i1> <i1 poison, i1 false>)
  ret void
}
define void @tgt_another_lane_is_poison(ptr noundef %p) {
  call void @llvm.masked.store.v2i8.p0(<2 x i8> zeroinitializer, ptr %p, <2 x i1> <i1 false, i1 poison>)
  ret void
}
