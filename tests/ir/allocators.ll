; Allocating and freeing are accesses, and each allocator has its own family.

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare ptr @_ZnwmSt11align_val_t(i64, i64)
declare void @_ZdlPv(ptr)
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare void @_ZdlPvSt11align_val_t(ptr, i64)
declare void @use2(ptr, ptr)
declare void @fill(ptr writeonly) nofree memory(argmem: write) nounwind willreturn
declare void @scribble(ptr) memory(write)

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}

; The caller frees the result with the plain `operator delete`.
; expect: not-correct
define ptr @src_aligned_new() {
  %p = call ptr @_Znwm(i64 8) builtin
  ret ptr %p
}
define ptr @tgt_aligned_new() {
  %p = call ptr @_ZnwmSt11align_val_t(i64 8, i64 64) builtin
  ret ptr %p
}

; Memory from the aligned `operator new` needs the aligned `operator delete`.
; expect: not-correct
define void @src_aligned_delete(ptr %p) {
  call void @_ZdlPvSt11align_val_t(ptr %p, i64 64) builtin
  ret void
}
define void @tgt_aligned_delete(ptr %p) {
  call void @_ZdlPv(ptr %p) builtin
  ret void
}

; The size must be that of the allocation.
; expect: not-correct
define void @src_sized_delete(ptr %p) {
  call void @_ZdlPvm(ptr %p, i64 4) builtin
  ret void
}
define void @tgt_sized_delete(ptr %p) {
  call void @_ZdlPvm(ptr %p, i64 400) builtin
  ret void
}

; The target lets a callee write memory that it has freed.
; expect: not-correct
define void @src_write_after_free(ptr %p) {
  call void @fill(ptr %p)
  call void @free(ptr %p)
  ret void
}
define void @tgt_write_after_free(ptr %p) {
  call void @free(ptr %p)
  call void @fill(ptr %p)
  ret void
}

; The target lets a callee write a dead local.
; expect: not-correct
define void @src_write_after_lifetime() {
  %p = alloca i64
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @scribble(ptr %p)
  call void @llvm.lifetime.end.p0(ptr %p)
  ret void
}
define void @tgt_write_after_lifetime() {
  %p = alloca i64
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @llvm.lifetime.end.p0(ptr %p)
  call void @scribble(ptr %p)
  ret void
}

; %p may be %q.
; expect: not-correct
define i32 @src_noalias_free(ptr %p, ptr %q) {
  %v = load i32, ptr %q
  call void @free(ptr %p)
  ret i32 %v
}
define i32 @tgt_noalias_free(ptr noalias %p, ptr %q) {
  %v = load i32, ptr %q
  call void @free(ptr %p)
  ret i32 %v
}

; So the scopes may be false too.
; expect: not-correct
define i32 @src_scoped_free(ptr %p, ptr %q) {
  %r = load i32, ptr %q
  call void @free(ptr %p)
  ret i32 %r
}
define i32 @tgt_scoped_free(ptr %p, ptr %q) {
  %r = load i32, ptr %q, !noalias !2
  call void @free(ptr %p), !alias.scope !2
  ret i32 %r
}

; realloc may read through %p what was written through %q.
; expect: not-correct
define ptr @src_noalias_realloc(ptr %p, ptr %q) {
  store i32 1, ptr %q
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}
define ptr @tgt_noalias_realloc(ptr noalias %p, ptr %q) {
  store i32 1, ptr %q
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}

; realloc reads and frees its argument.
; expect: not-correct
define ptr @src_readnone_realloc(ptr %p) {
  %a = call ptr @realloc(ptr %p, i64 4)
  ret ptr %a
}
define ptr @tgt_readnone_realloc(ptr %p) {
  %a = call ptr @realloc(ptr readnone %p, i64 4)
  ret ptr %a
}

; realloc copies the bytes behind %p.
; expect: not-correct
define ptr @src_writeonly_realloc(ptr %p) {
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}
define ptr @tgt_writeonly_realloc(ptr writeonly %p) {
  %r = call ptr @realloc(ptr %p, i64 8)
  ret ptr %r
}

; The two allocations of the target may be merged.
; expect: not-correct
define void @src_pure_malloc() {
  %a = call ptr @malloc(i64 4)
  %b = call ptr @malloc(i64 4)
  call void @use2(ptr %a, ptr %b)
  ret void
}
define void @tgt_pure_malloc() {
  %a = call ptr @malloc(i64 4) memory(none)
  %b = call ptr @malloc(i64 4) memory(none)
  call void @use2(ptr %a, ptr %b)
  ret void
}

declare ptr @realloc_realloc_reads_before_initialising(ptr,i64)
; expect: not-correct
define ptr @src_realloc_reads_before_initialising(ptr nonnull noundef %p) {
  %r = call ptr @realloc_realloc_reads_before_initialising(ptr %p, i64 8)
  %c = icmp eq ptr %r, null
  br i1 %c, label %t, label %e
t:
  store i8 0, ptr %p
  ret ptr null
e:
  ret ptr %r
}
define ptr @tgt_realloc_reads_before_initialising(ptr nonnull noundef initializes((0,1)) %p) {
  %r = call ptr @realloc_realloc_reads_before_initialising(ptr %p, i64 8)
  %c = icmp eq ptr %r, null
  br i1 %c, label %t, label %e
t:
  store i8 0, ptr %p
  ret ptr null
e:
  ret ptr %r
}

declare void @release(ptr allocptr noundef) nounwind allockind("free") "alloc-family"="pool"

; expect: incorrect
define void @src_block_not_released(ptr noundef nonnull %p) {
  call void @release(ptr %p)
  ret void
}
define void @tgt_block_not_released(ptr noundef nonnull %p) {
  ret void
}
