; Functions of the C library whose meaning is a loop. Calls of them are inlined like the user's own.

define ptr @memset(ptr %to, i32 %value, i64 %size) {
entry:
  %byte = trunc i32 %value to i8
  br label %head
head:
  %done = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %done, %size
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr inbounds i8, ptr %to, i64 %done
  store i8 %byte, ptr %at, align 1
  %next = add nsw i64 %done, 1
  br label %head
exit:
  ret ptr %to
}

; The caller checks for overlap.
define ptr @memcpy(ptr %to, ptr %from, i64 %size) {
entry:
  br label %head
head:
  %done = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %done, %size
  br i1 %more, label %body, label %exit
body:
  %source = getelementptr inbounds i8, ptr %from, i64 %done
  %byte = load i8, ptr %source, align 1
  %target = getelementptr inbounds i8, ptr %to, i64 %done
  store i8 %byte, ptr %target, align 1
  %next = add nsw i64 %done, 1
  br label %head
exit:
  ret ptr %to
}

define ptr @memmove(ptr %to, ptr %from, i64 %size) {
entry:
  %forwards = icmp ule ptr %to, %from
  br i1 %forwards, label %forward, label %head
forward:
  %same = call ptr @memcpy(ptr %to, ptr %from, i64 %size)
  br label %exit
head:
  %left = phi i64 [ %size, %entry ], [ %next, %body ]
  %more = icmp ne i64 %left, 0
  br i1 %more, label %body, label %exit
body:
  %next = sub i64 %left, 1
  %source = getelementptr inbounds i8, ptr %from, i64 %next
  %byte = load i8, ptr %source, align 1
  %target = getelementptr inbounds i8, ptr %to, i64 %next
  store i8 %byte, ptr %target, align 1
  br label %head
exit:
  ret ptr %to
}

define i64 @strlen(ptr %text) {
entry:
  br label %head
head:
  %length = phi i64 [ 0, %entry ], [ %next, %body ]
  %at = getelementptr inbounds i8, ptr %text, i64 %length
  %byte = load i8, ptr %at, align 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %body, label %exit
body:
  %next = add nsw i64 %length, 1
  br label %head
exit:
  ret i64 %length
}
