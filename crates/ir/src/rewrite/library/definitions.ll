; Functions of the C library as the standard defines them. SIZE is `size_t`, and WIDE is `wchar_t`.
; What they read is frozen, so that an uninitialised byte does not make the source undefined.

define SIZE @strspn(ptr %string, ptr %set) {
entry:
  br label %scan
scan:
  %at = phi SIZE [ 0, %entry ], [ %next, %again ]
  %place = getelementptr inbounds i8, ptr %string, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %search
search:
  %index = phi SIZE [ 0, %scan ], [ %further, %compare ]
  %member.place = getelementptr inbounds i8, ptr %set, SIZE %index
  %member.read = load i8, ptr %member.place
  %member = freeze i8 %member.read
  %further = add SIZE %index, 1
  %is.absent = icmp eq i8 %member, 0
  br i1 %is.absent, label %done, label %compare
compare:
  %is.present = icmp eq i8 %member, %byte
  br i1 %is.present, label %again, label %search
again:
  %next = add SIZE %at, 1
  br label %scan
done:
  ret SIZE %at
}

define SIZE @strcspn(ptr %string, ptr %set) {
entry:
  br label %scan
scan:
  %at = phi SIZE [ 0, %entry ], [ %next, %again ]
  %place = getelementptr inbounds i8, ptr %string, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %search
search:
  %index = phi SIZE [ 0, %scan ], [ %further, %compare ]
  %member.place = getelementptr inbounds i8, ptr %set, SIZE %index
  %member.read = load i8, ptr %member.place
  %member = freeze i8 %member.read
  %further = add SIZE %index, 1
  %is.absent = icmp eq i8 %member, 0
  br i1 %is.absent, label %again, label %compare
compare:
  %is.present = icmp eq i8 %member, %byte
  br i1 %is.present, label %done, label %search
again:
  %next = add SIZE %at, 1
  br label %scan
done:
  ret SIZE %at
}

define ptr @strpbrk(ptr %string, ptr %set) {
  %at = call SIZE @strcspn(ptr %string, ptr %set)
  %place = getelementptr inbounds i8, ptr %string, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %ends = icmp eq i8 %byte, 0
  %found = select i1 %ends, ptr null, ptr %place
  ret ptr %found
}

define ptr @strrchr(ptr %string, i32 %character) {
entry:
  %low = trunc i32 %character to i8
  %wanted = freeze i8 %low
  br label %scan
scan:
  %place = phi ptr [ %string, %entry ], [ %next, %scan ]
  %earlier = phi ptr [ null, %entry ], [ %last, %scan ]
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %is.it = icmp eq i8 %byte, %wanted
  %last = select i1 %is.it, ptr %place, ptr %earlier
  %next = getelementptr i8, ptr %place, SIZE 1
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %scan
done:
  ret ptr %last
}

define ptr @memrchr(ptr %bytes, i32 %character, SIZE %count) {
entry:
  %low = trunc i32 %character to i8
  %wanted = freeze i8 %low
  br label %scan
scan:
  %left = phi SIZE [ %count, %entry ], [ %at, %compare ]
  %ends = icmp eq SIZE %left, 0
  br i1 %ends, label %absent, label %compare
compare:
  %at = sub SIZE %left, 1
  %place = getelementptr inbounds i8, ptr %bytes, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %is.it = icmp eq i8 %byte, %wanted
  br i1 %is.it, label %found, label %scan
found:
  ret ptr %place
absent:
  ret ptr null
}

define ptr @strstr(ptr %string, ptr %part) {
entry:
  br label %start
start:
  %place = phi ptr [ %string, %entry ], [ %next, %mismatch ]
  br label %scan
scan:
  %at = phi SIZE [ 0, %start ], [ %further, %compare ]
  %wanted.place = getelementptr inbounds i8, ptr %part, SIZE %at
  %wanted.read = load i8, ptr %wanted.place
  %wanted = freeze i8 %wanted.read
  %is.whole = icmp eq i8 %wanted, 0
  br i1 %is.whole, label %found, label %compare
compare:
  %byte.place = getelementptr inbounds i8, ptr %place, SIZE %at
  %byte.read = load i8, ptr %byte.place
  %byte = freeze i8 %byte.read
  %further = add SIZE %at, 1
  %agrees = icmp eq i8 %byte, %wanted
  br i1 %agrees, label %scan, label %mismatch
mismatch:
  %next = getelementptr i8, ptr %place, SIZE 1
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %absent, label %start
found:
  ret ptr %place
absent:
  ret ptr null
}

define SIZE @length(ptr %string) {
entry:
  br label %scan
scan:
  %at = phi SIZE [ 0, %entry ], [ %next, %scan ]
  %place = getelementptr inbounds i8, ptr %string, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %next = add SIZE %at, 1
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %scan
done:
  ret SIZE %at
}

define SIZE @wcslen(ptr %string) {
entry:
  br label %scan
scan:
  %at = phi SIZE [ 0, %entry ], [ %next, %scan ]
  %place = getelementptr inbounds WIDE, ptr %string, SIZE %at
  %character.read = load WIDE, ptr %place, align 1
  %character = freeze WIDE %character.read
  %next = add SIZE %at, 1
  %ends = icmp eq WIDE %character, 0
  br i1 %ends, label %done, label %scan
done:
  ret SIZE %at
}

define SIZE @strlcpy(ptr %to, ptr %from, SIZE %room) {
entry:
  %length = call SIZE @length(ptr %from)
  %is.full = icmp eq SIZE %room, 0
  br i1 %is.full, label %done, label %copy
copy:
  %most = sub SIZE %room, 1
  %count = call SIZE @llvm.umin.SIZE(SIZE %length, SIZE %most)
  call void @llvm.memcpy.p0.p0.SIZE(ptr %to, ptr %from, SIZE %count, i1 false)
  %end = getelementptr inbounds i8, ptr %to, SIZE %count
  store i8 0, ptr %end
  br label %done
done:
  ret SIZE %length
}

define ptr @memccpy(ptr %to, ptr %from, i32 %character, SIZE %room) {
entry:
  %low = trunc i32 %character to i8
  %wanted = freeze i8 %low
  br label %scan
scan:
  %at = phi SIZE [ 0, %entry ], [ %next, %compare ]
  %ends = icmp eq SIZE %at, %room
  br i1 %ends, label %copy, label %compare
compare:
  %place = getelementptr inbounds i8, ptr %from, SIZE %at
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %next = add SIZE %at, 1
  %is.it = icmp eq i8 %byte, %wanted
  br i1 %is.it, label %copy, label %scan
copy:
  %count = phi SIZE [ %at, %scan ], [ %next, %compare ]
  call void @llvm.memcpy.p0.p0.SIZE(ptr %to, ptr %from, SIZE %count, i1 false)
  %end = getelementptr i8, ptr %to, SIZE %count
  %result = select i1 %ends, ptr null, ptr %end
  ret ptr %result
}

define ptr @mempcpy(ptr %to, ptr %from, SIZE %count) {
  call void @llvm.memcpy.p0.p0.SIZE(ptr %to, ptr %from, SIZE %count, i1 false)
  %end = getelementptr inbounds i8, ptr %to, SIZE %count
  ret ptr %end
}

define void @bcopy(ptr %from, ptr %to, SIZE %count) {
  call void @llvm.memmove.p0.p0.SIZE(ptr %to, ptr %from, SIZE %count, i1 false)
  ret void
}

define void @bzero(ptr %to, SIZE %count) {
  call void @llvm.memset.p0.SIZE(ptr %to, i8 0, SIZE %count, i1 false)
  ret void
}

; This has no meaning, so there is no proof where it may be reached.
declare void @llvm.not.spelt.out()

; The number that is all of a string, with no sign but a minus and no space before it.
define { i64, ptr } @decimal(ptr %string) {
entry:
  %first.read = load i8, ptr %string
  %first = freeze i8 %first.read
  %is.negative = icmp eq i8 %first, 45
  %skipped = zext i1 %is.negative to SIZE
  %digits = getelementptr i8, ptr %string, SIZE %skipped
  br label %scan
scan:
  %place = phi ptr [ %digits, %entry ], [ %next, %digit ]
  %value = phi i64 [ 0, %entry ], [ %sum, %digit ]
  %count = phi i8 [ 0, %entry ], [ %more, %digit ]
  %byte.read = load i8, ptr %place
  %byte = freeze i8 %byte.read
  %small = sub i8 %byte, 48
  %is.digit = icmp ult i8 %small, 10
  %fits = icmp ult i8 %count, 18
  %goes.on = and i1 %is.digit, %fits
  br i1 %goes.on, label %digit, label %end
digit:
  %wide = zext i8 %small to i64
  %tens = mul i64 %value, 10
  %sum = add i64 %tens, %wide
  %more = add i8 %count, 1
  %next = getelementptr i8, ptr %place, SIZE 1
  br label %scan
end:
  %ends = icmp eq i8 %byte, 0
  %has.digits = icmp ne i8 %count, 0
  %is.plain = and i1 %ends, %has.digits
  br i1 %is.plain, label %done, label %other
other:
  call void @llvm.not.spelt.out()
  br label %done
done:
  %negated = sub i64 0, %value
  %signed = select i1 %is.negative, i64 %negated, i64 %value
  %half = insertvalue { i64, ptr } poison, i64 %signed, 0
  %both = insertvalue { i64, ptr } %half, ptr %place, 1
  ret { i64, ptr } %both
}

define i64 @strtoll(ptr %string, ptr %end, i32 %base) {
entry:
  %is.decimal = icmp eq i32 %base, 10
  br i1 %is.decimal, label %read, label %other
other:
  call void @llvm.not.spelt.out()
  ret i64 0
read:
  %both = call { i64, ptr } @decimal(ptr %string)
  %value = extractvalue { i64, ptr } %both, 0
  %is.wanted = icmp ne ptr %end, null
  br i1 %is.wanted, label %tell, label %done
tell:
  %place = extractvalue { i64, ptr } %both, 1
  store ptr %place, ptr %end, align 1
  br label %done
done:
  ret i64 %value
}

define i64 @strtol(ptr %string, ptr %end, i32 %base) {
  %value = call i64 @strtoll(ptr %string, ptr %end, i32 %base)
  ret i64 %value
}

define i64 @atoll(ptr %string) {
  %value = call i64 @strtoll(ptr %string, ptr null, i32 10)
  ret i64 %value
}

define i64 @atol(ptr %string) {
  %value = call i64 @atoll(ptr %string)
  ret i64 %value
}

define i32 @atoi(ptr %string) {
  %wide = call i64 @atoll(ptr %string)
  %value = trunc nsw i64 %wide to i32
  ret i32 %value
}
