; The ways in which an address gets out.

@P = global ptr null
declare void @g()
declare void @use(ptr)
declare void @take(i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)

; The result shows whether the address equals the bytes at %q.
; expect: not-correct
define i1 @src_compared_bytes(ptr %p, ptr %q) {
  %a = alloca ptr
  store ptr %p, ptr %a
  %r = call i32 @memcmp(ptr %a, ptr %q, i64 8)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}
define i1 @tgt_compared_bytes(ptr captures(none) %p, ptr %q) {
  %a = alloca ptr
  store ptr %p, ptr %a
  %r = call i32 @memcmp(ptr %a, ptr %q, i64 8)
  %c = icmp eq i32 %r, 0
  ret i1 %c
}

; Seven bytes of the address stay in @P.
; expect: incorrect source-more-defined
define void @src_partly_overwritten(ptr %p) {
  store ptr %p, ptr @P
  store i8 0, ptr @P
  ret void
}
define void @tgt_partly_overwritten(ptr captures(none) %p) {
  store ptr %p, ptr @P
  store i8 0, ptr @P
  ret void
}

; The result shows the low bits of the address.
; expect: not-correct
define i1 @src_masked_address(ptr %p) {
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -16)
  %c = icmp eq ptr %p, %q
  ret i1 %c
}
define i1 @tgt_masked_address(ptr captures(none) %p) {
  %q = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -16)
  %c = icmp eq ptr %p, %q
  ret i1 %c
}

; The function returns %p.
; expect: not-correct
define ptr @src_volatile_reload(ptr %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %r = load volatile ptr, ptr %s
  ret ptr %r
}
define ptr @tgt_volatile_reload(ptr captures(none) %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %r = load volatile ptr, ptr %s
  ret ptr %r
}

; The result shows whether the address is at least -%n.
; expect: not-correct
define i1 @src_wrapping_offset(ptr %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  %c = icmp ult ptr %q, %p
  ret i1 %c
}
define i1 @tgt_wrapping_offset(ptr captures(none) %p, i64 %n) {
  %q = getelementptr i8, ptr %p, i64 %n
  %c = icmp ult ptr %q, %p
  ret i1 %c
}

; The low byte of the address is 0 already, so @g can write %a.
; expect: incorrect value-mismatch
define i32 @src_local_partly_overwritten() {
  %a = alloca i32, align 256
  store i32 1, ptr %a
  store ptr %a, ptr @P
  store i8 0, ptr @P
  call void @g()
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_local_partly_overwritten() {
  %a = alloca i32, align 256
  store i32 1, ptr %a
  store ptr %a, ptr @P
  store i8 0, ptr @P
  call void @g()
  %v = load i32, ptr %a
  ret i32 1
}

; The volatile load gives %a.
; expect: not-correct
define i32 @src_local_volatile_reload() {
  %a = alloca i32
  %s = alloca ptr
  store i32 1, ptr %a
  store ptr %a, ptr %s
  %r = load volatile ptr, ptr %s
  store i32 2, ptr %r
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt_local_volatile_reload() {
  %a = alloca i32
  %s = alloca ptr
  store i32 1, ptr %a
  store ptr %a, ptr %s
  %r = load volatile ptr, ptr %s
  store i32 2, ptr %r
  %v = load i32, ptr %a
  ret i32 1
}

; The result can be rebuilt from @P.
; expect: not-correct
define ptr @src_leaked_result() {
  %r = call ptr @malloc(i64 4)
  store ptr %r, ptr @P
  store i8 0, ptr @P
  ret ptr %r
}
define noalias ptr @tgt_leaked_result() {
  %r = call ptr @malloc(i64 4)
  store ptr %r, ptr @P
  store i8 0, ptr @P
  ret ptr %r
}

; The store runs only where it is aligned, so the source is defined.
; expect: not-correct
define i32 @src_guarded_alignment() {
  %a = alloca [16 x i8], align 1
  call void @use(ptr %a)
  %i = ptrtoint ptr %a to i64
  %m = and i64 %i, 3
  %c = icmp eq i64 %m, 0
  br i1 %c, label %y, label %n
y:
  store i32 1, ptr %a, align 4
  ret i32 1
n:
  ret i32 0
}
define i32 @tgt_guarded_alignment() {
  %a = alloca [16 x i8], align 1
  call void @use(ptr %a)
  %i = ptrtoint ptr %a to i64
  %m = and i64 %i, 3
  %c = icmp eq i64 %m, 0
  br i1 %c, label %y, label %n
y:
  store i32 1, ptr %a, align 4
  ret i32 2
n:
  ret i32 0
}

; For the same reason, so is the target.
; expect: correct
define i32 @src_guarded_alignment_raised() {
  %a = alloca [16 x i8], align 1
  call void @use(ptr %a)
  %i = ptrtoint ptr %a to i64
  %m = and i64 %i, 3
  %c = icmp eq i64 %m, 0
  br i1 %c, label %y, label %n
y:
  store i32 1, ptr %a, align 1
  ret i32 1
n:
  ret i32 0
}
define i32 @tgt_guarded_alignment_raised() {
  %a = alloca [16 x i8], align 1
  call void @use(ptr %a)
  %i = ptrtoint ptr %a to i64
  %m = and i64 %i, 3
  %c = icmp eq i64 %m, 0
  br i1 %c, label %y, label %n
y:
  store i32 1, ptr %a, align 4
  ret i32 1
n:
  ret i32 0
}

; The callee can read 7 at that address only in the source.
; expect: not-correct
define void @src_exposed_local_gone() {
  %p = alloca i32
  store i32 7, ptr %p
  %i = ptrtoint ptr %p to i64
  call void @take(i64 %i)
  ret void
}
define void @tgt_exposed_local_gone() {
  %i = add i64 4096, 0
  call void @take(i64 %i)
  ret void
}

; A fixed address does not stand for a local.
; expect: incorrect call-mismatch
define void @src_passed_local_gone() {
  %p = alloca i32
  store i32 7, ptr %p
  call void @use(ptr %p)
  ret void
}
define void @tgt_passed_local_gone() {
  %p = inttoptr i64 4096 to ptr
  call void @use(ptr %p)
  ret void
}

; Nor does it stand for a heap block.
; expect: incorrect value-mismatch
define ptr @src_returned_block_gone() {
  %p = call ptr @calloc(i64 4, i64 1)
  ret ptr %p
}
define ptr @tgt_returned_block_gone() {
  %p = inttoptr i64 4096 to ptr
  ret ptr %p
}

; expect: unknown approximation
define i1 @src_patched_pointer_shows_its_address(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %top = getelementptr i8, ptr %slot, i64 7
  store i8 0, ptr %top
  %v = load ptr, ptr %slot
  %c = icmp eq ptr %v, %p
  ret i1 %c
}
define i1 @tgt_patched_pointer_shows_its_address(ptr captures(none) %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %top = getelementptr i8, ptr %slot, i64 7
  store i8 0, ptr %top
  %v = load ptr, ptr %slot
  %c = icmp eq ptr %v, %p
  ret i1 %c
}

; expect: incorrect
define ptr @src_address_leaves_as_a_number(ptr noundef %p) {
  ret ptr %p
}
define ptr @tgt_address_leaves_as_a_number(ptr noundef captures(none) %p) {
  %i = ptrtoaddr ptr %p to i64
  %w = inttoptr i64 %i to ptr
  ret ptr %w
}

; expect: correct
define void @src_result_slot_is_aligned(ptr sret(i32) %p) {
  store i32 1, ptr %p, align 1
  ret void
}
define void @tgt_result_slot_is_aligned(ptr sret(i32) %p) {
  store i32 1, ptr %p, align 4
  ret void
}

declare void @sees_itself(ptr)

; expect: unknown approximation
define i8 @src_local_is_passed_through_itself() {
  %unused = alloca [16 x i8], align 8
  %a = alloca [16 x i8], align 8
  store ptr %a, ptr %a
  %p = load ptr, ptr %a
  call void @sees_itself(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}
define i8 @tgt_local_is_passed_through_itself() {
  %a = alloca [16 x i8], align 8
  store ptr %a, ptr %a
  call void @sees_itself(ptr %a)
  %r = load i8, ptr %a
  ret i8 %r
}

; expect: unknown approximation
define i1 @src_patched_pointer_is_a_look(ptr noundef %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 1
  store i8 0, ptr %second
  %v = load ptr, ptr %slot
  %c = icmp eq ptr %v, %p
  ret i1 %c
}
define i1 @tgt_patched_pointer_is_a_look(ptr noundef captures(none) %p) {
  %address = ptrtoaddr ptr %p to i64
  %second = and i64 %address, 65280
  %c = icmp eq i64 %second, 0
  ret i1 %c
}

declare i8 @only_reads(ptr) memory(read) nounwind willreturn
declare void @goes_on(i8)

; expect: correct
define i8 @src_reading_call_is_sunk(ptr noundef %p, i1 noundef %c) memory(argmem: readwrite) {
  %v = call i8 @only_reads(ptr %p)
  br i1 %c, label %used, label %unused
used:
  ret i8 %v
unused:
  call void @goes_on(i8 1)
  ret i8 0
}
define i8 @tgt_reading_call_is_sunk(ptr noundef %p, i1 noundef %c) memory(argmem: readwrite) {
  br i1 %c, label %used, label %unused
used:
  %v = call i8 @only_reads(ptr %p)
  ret i8 %v
unused:
  call void @goes_on(i8 1)
  ret i8 0
}
