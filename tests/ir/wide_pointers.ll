; Pointers with bits beside their address, and lanes with bits beside their value.
target datalayout = "e-p:64:64:64:32"

; expect: not-correct
define i1 @src_compared_whole(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  ret i1 %c
}
define i1 @tgt_compared_whole(ptr noundef %p, ptr noundef %q) {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %c = icmp eq i64 %a, %b
  ret i1 %c
}

; expect: correct
define i1 @src_compared_by_address(ptr noundef %p, ptr noundef %q) {
  %a = ptrtoaddr ptr %p to i32
  %b = ptrtoaddr ptr %q to i32
  %c = icmp eq i32 %a, %b
  ret i1 %c
}
define i1 @tgt_compared_by_address(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  ret i1 %c
}

; expect: not-correct
define ptr @src_null_address() {
  ret ptr inttoptr (i64 4294967296 to ptr)
}
define nonnull ptr @tgt_null_address() {
  ret ptr inttoptr (i64 4294967296 to ptr)
}

; expect: not-correct
define ptr @src_padded_lane(ptr noundef %p) {
  %q = getelementptr <4 x i24>, ptr %p, i32 0, i32 1
  ret ptr %q
}
define ptr @tgt_padded_lane(ptr noundef %p) {
  %q = getelementptr i8, ptr %p, i32 4
  ret ptr %q
}
