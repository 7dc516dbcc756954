; Address spaces, and pointers of more than one width.

target datalayout = "e-p:64:64-p3:32:32"

; expect: correct
define ptr @src_cast_once(ptr addrspace(1) noundef %p) {
  %unused = addrspacecast ptr addrspace(1) %p to ptr
  %q = addrspacecast ptr addrspace(1) %p to ptr
  ret ptr %q
}
define ptr @tgt_cast_once(ptr addrspace(1) noundef %p) {
  %q = addrspacecast ptr addrspace(1) %p to ptr
  ret ptr %q
}

; expect: not-correct
define i1 @src_null_need_not_stay_null() {
  %q = addrspacecast ptr addrspace(1) null to ptr
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}
define i1 @tgt_null_need_not_stay_null() {
  ret i1 true
}

; expect: correct
define i32 @src_narrow_pointer_forwarded(ptr addrspace(3) %p, i32 %x) {
  store i32 %x, ptr addrspace(3) %p
  %v = load i32, ptr addrspace(3) %p
  ret i32 %v
}
define i32 @tgt_narrow_pointer_forwarded(ptr addrspace(3) %p, i32 %x) {
  store i32 %x, ptr addrspace(3) %p
  ret i32 %x
}

; expect: not-correct
define i32 @src_spaces_may_overlap(ptr %p, ptr addrspace(3) %q) {
  store i32 1, ptr %p
  store i32 2, ptr addrspace(3) %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt_spaces_may_overlap(ptr %p, ptr addrspace(3) %q) {
  store i32 1, ptr %p
  store i32 2, ptr addrspace(3) %q
  ret i32 1
}
