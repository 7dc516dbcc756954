; What callees, other threads and attributes do behind a function's back.

@flags = constant [2 x i1] zeroinitializer
@data = global i32 0
declare noalias ptr @obtain(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="own"
declare double @fmax(double, double)
declare void @free(ptr)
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
