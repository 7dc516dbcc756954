; Functions of the C library. The classes of characters have the values that glibc gives them in the "C" locale.

declare ptr @malloc(i64)
declare i32 @putchar(i32)
declare i32 @fputc(i32, ptr)

define i1 @between.libc(i32 %c, i32 %first, i32 %last) {
  %offset = sub i32 %c, %first
  %span = sub i32 %last, %first
  %holds = icmp ule i32 %offset, %span
  ret i1 %holds
}

; A table has the values of `char` and `unsigned char`, and `EOF`.
define i32 @class.libc(i32 %c, i1 %holds, i32 %mask) {
  %listed = call i1 @between.libc(i32 %c, i32 -128, i32 255)
  br i1 %listed, label %within, label %outside
outside:
  unreachable
within:
  %class = select i1 %holds, i32 %mask, i32 0
  ret i32 %class
}

define i32 @isupper(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 65, i32 90)
  %class = call i32 @class.libc(i32 %c, i1 %in0, i32 256)
  ret i32 %class
}

define i32 @islower(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 97, i32 122)
  %class = call i32 @class.libc(i32 %c, i1 %in0, i32 512)
  ret i32 %class
}

define i32 @isalpha(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 65, i32 90)
  %in1 = call i1 @between.libc(i32 %c, i32 97, i32 122)
  %any1 = or i1 %in0, %in1
  %class = call i32 @class.libc(i32 %c, i1 %any1, i32 1024)
  ret i32 %class
}

define i32 @isdigit(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 48, i32 57)
  %class = call i32 @class.libc(i32 %c, i1 %in0, i32 2048)
  ret i32 %class
}

define i32 @isxdigit(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 48, i32 57)
  %in1 = call i1 @between.libc(i32 %c, i32 65, i32 70)
  %any1 = or i1 %in0, %in1
  %in2 = call i1 @between.libc(i32 %c, i32 97, i32 102)
  %any2 = or i1 %any1, %in2
  %class = call i32 @class.libc(i32 %c, i1 %any2, i32 4096)
  ret i32 %class
}

define i32 @isspace(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 9, i32 13)
  %in1 = call i1 @between.libc(i32 %c, i32 32, i32 32)
  %any1 = or i1 %in0, %in1
  %class = call i32 @class.libc(i32 %c, i1 %any1, i32 8192)
  ret i32 %class
}

define i32 @isprint(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 32, i32 126)
  %class = call i32 @class.libc(i32 %c, i1 %in0, i32 16384)
  ret i32 %class
}

define i32 @isgraph(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 33, i32 126)
  %class = call i32 @class.libc(i32 %c, i1 %in0, i32 32768)
  ret i32 %class
}

define i32 @isblank(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 9, i32 9)
  %in1 = call i1 @between.libc(i32 %c, i32 32, i32 32)
  %any1 = or i1 %in0, %in1
  %class = call i32 @class.libc(i32 %c, i1 %any1, i32 1)
  ret i32 %class
}

define i32 @iscntrl(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 0, i32 31)
  %in1 = call i1 @between.libc(i32 %c, i32 127, i32 127)
  %any1 = or i1 %in0, %in1
  %class = call i32 @class.libc(i32 %c, i1 %any1, i32 2)
  ret i32 %class
}

define i32 @ispunct(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 33, i32 47)
  %in1 = call i1 @between.libc(i32 %c, i32 58, i32 64)
  %any1 = or i1 %in0, %in1
  %in2 = call i1 @between.libc(i32 %c, i32 91, i32 96)
  %any2 = or i1 %any1, %in2
  %in3 = call i1 @between.libc(i32 %c, i32 123, i32 126)
  %any3 = or i1 %any2, %in3
  %class = call i32 @class.libc(i32 %c, i1 %any3, i32 4)
  ret i32 %class
}

define i32 @isalnum(i32 %c) {
  %in0 = call i1 @between.libc(i32 %c, i32 48, i32 57)
  %in1 = call i1 @between.libc(i32 %c, i32 65, i32 90)
  %any1 = or i1 %in0, %in1
  %in2 = call i1 @between.libc(i32 %c, i32 97, i32 122)
  %any2 = or i1 %any1, %in2
  %class = call i32 @class.libc(i32 %c, i1 %any2, i32 8)
  ret i32 %class
}

define i32 @tolower(i32 %c) {
  %changes = call i1 @between.libc(i32 %c, i32 65, i32 90)
  %other = add i32 %c, 32
  ; A negative `char` comes back as an `unsigned char`.
  %is_negative = call i1 @between.libc(i32 %c, i32 -128, i32 -2)
  %byte = and i32 %c, 255
  %same = select i1 %is_negative, i32 %byte, i32 %c
  %letter = select i1 %changes, i32 %other, i32 %same
  ret i32 %letter
}

define i32 @toupper(i32 %c) {
  %changes = call i1 @between.libc(i32 %c, i32 97, i32 122)
  %other = add i32 %c, -32
  ; A negative `char` comes back as an `unsigned char`.
  %is_negative = call i1 @between.libc(i32 %c, i32 -128, i32 -2)
  %byte = and i32 %c, 255
  %same = select i1 %is_negative, i32 %byte, i32 %c
  %letter = select i1 %changes, i32 %other, i32 %same
  ret i32 %letter
}

define i64 @strlen(ptr %s) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  ret i64 %i
}

define i64 @strnlen(ptr %s, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %limit
body:
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  ret i64 %i
limit:
  ret i64 %n
}

define i32 @strcmp(ptr %s, ptr %t) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %at.d = getelementptr i8, ptr %t, i64 %i
  %d = load i8, ptr %at.d
  %differ = icmp ne i8 %c, %d
  %ends = icmp eq i8 %c, 0
  %stops = or i1 %differ, %ends
  br i1 %stops, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  %left = zext i8 %c to i32
  %right = zext i8 %d to i32
  %order = sub i32 %left, %right
  ret i32 %order
}

define i32 @strncmp(ptr %s, ptr %t, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %limit
body:
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %at.d = getelementptr i8, ptr %t, i64 %i
  %d = load i8, ptr %at.d
  %differ = icmp ne i8 %c, %d
  %ends = icmp eq i8 %c, 0
  %stops = or i1 %differ, %ends
  br i1 %stops, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  %left = zext i8 %c to i32
  %right = zext i8 %d to i32
  %order = sub i32 %left, %right
  ret i32 %order
limit:
  ret i32 0
}

define i32 @memcmp(ptr %s, ptr %t, i64 %n) {
entry:
  call void @llvm.assume(i1 true) ["dereferenceable"(ptr %s, i64 %n), "dereferenceable"(ptr %t, i64 %n)]
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %limit
body:
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %at.d = getelementptr i8, ptr %t, i64 %i
  %d = load i8, ptr %at.d
  %differ = icmp ne i8 %c, %d
  br i1 %differ, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  %left = zext i8 %c to i32
  %right = zext i8 %d to i32
  %order = sub i32 %left, %right
  ret i32 %order
limit:
  ret i32 0
}

define ptr @memchr(ptr %s, i32 %x, i64 %n) {
entry:
  %wanted = trunc i32 %x to i8
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %body, label %limit
body:
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %is_it = icmp eq i8 %c, %wanted
  br i1 %is_it, label %found, label %again
again:
  %next = add i64 %i, 1
  br label %loop
found:
  ret ptr %at.c
limit:
  ret ptr null
}

define ptr @strchr(ptr %s, i32 %x) {
entry:
  %wanted = trunc i32 %x to i8
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %is_it = icmp eq i8 %c, %wanted
  br i1 %is_it, label %found, label %other
other:
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
found:
  ret ptr %at.c
end:
  ret ptr null
}

define ptr @strrchr(ptr %s, i32 %x) {
entry:
  %wanted = trunc i32 %x to i8
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %earlier = phi ptr [null, %entry], [%last, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %is_it = icmp eq i8 %c, %wanted
  %last = select i1 %is_it, ptr %at.c, ptr %earlier
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %next = add i64 %i, 1
  br label %loop
end:
  ret ptr %last
}

define void @put.string(ptr %s) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %byte = zext i8 %c to i32
  call i32 @putchar(i32 %byte)
  %next = add i64 %i, 1
  br label %loop
end:
  ret void
}

define void @fput.string(ptr %s, ptr %stream) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %again]
  %at.c = getelementptr i8, ptr %s, i64 %i
  %c = load i8, ptr %at.c
  %ends = icmp eq i8 %c, 0
  br i1 %ends, label %end, label %again
again:
  %byte = zext i8 %c to i32
  call i32 @fputc(i32 %byte, ptr %stream)
  %next = add i64 %i, 1
  br label %loop
end:
  ret void
}

define ptr @strcpy(ptr %to, ptr %from) {
  %length = call i64 @strlen(ptr %from)
  %size = add i64 %length, 1
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  ret ptr %to
}

define ptr @strncpy(ptr %to, ptr %from, i64 %n) {
  %length = call i64 @strnlen(ptr %from, i64 %n)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %length, i1 false)
  %end = getelementptr i8, ptr %to, i64 %length
  %rest = sub i64 %n, %length
  call void @llvm.memset.p0.i64(ptr %end, i8 0, i64 %rest, i1 false)
  ret ptr %to
}

define ptr @strcat(ptr %to, ptr %from) {
  %length = call i64 @strlen(ptr %to)
  %end = getelementptr i8, ptr %to, i64 %length
  call ptr @strcpy(ptr %end, ptr %from)
  ret ptr %to
}

define ptr @strdup(ptr %s) {
entry:
  %length = call i64 @strlen(ptr %s)
  %size = add i64 %length, 1
  %copy = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %copy, null
  br i1 %failed, label %end, label %fill
fill:
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %s, i64 %size, i1 false)
  br label %end
end:
  ret ptr %copy
}

define void @bzero(ptr %s, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 %n, i1 false)
  ret void
}

define ptr @memcpy(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret ptr %to
}

define ptr @memmove(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 %n, i1 false)
  ret ptr %to
}

define ptr @memset(ptr %to, i32 %value, i64 %n) {
  %byte = trunc i32 %value to i8
  call void @llvm.memset.p0.i64(ptr %to, i8 %byte, i64 %n, i1 false)
  ret ptr %to
}
