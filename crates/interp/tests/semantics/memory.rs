use crate::check_table;

const PRELUDE: &str = r#"
    @text = constant [3 x i8] c"hi\00"
    @table = constant {i8, ptr} {i8 7, ptr getelementptr (i8, ptr @text, i64 1)}
    declare ptr @malloc(i64)
    declare ptr @calloc(i64, i64)
    declare ptr @realloc(ptr, i64)
    declare void @free(ptr)
    declare i64 @strlen(ptr)
    declare i32 @memcmp(ptr, ptr, i64)
    !0 = !{!"root"}
    !1 = !{!"int", !0, i64 0}
    !2 = !{!"float", !0, i64 0}
    !3 = !{!1, !1, i64 0}
    !4 = !{!2, !2, i64 0}
"#;

#[test]
fn accesses() {
    check_table(PRELUDE, "
        i8 | %f = getelementptr {i8, ptr}, ptr @table, i64 0, i32 1; %p = load ptr, ptr %f; load i8, ptr %p | 105
        i8 | store i8 0, ptr @text; add i8 0, 0 | undefined: read-only
        i8 | load i8, ptr null | undefined: no object
        i32 | %p = alloca i16, align 4; load i32, ptr %p | undefined: out of bounds
        i32 | %p = alloca i32, align 1; load i32, ptr %p | undefined: needs an alignment of 4
        <2 x i8> | %p = alloca i16; store i16 5, ptr %p; store i8 poison, ptr %p; load <2 x i8>, ptr %p | <poison, 0>
        ptr | getelementptr inbounds i8, ptr @text, i64 3 | @text+3
        ptr | getelementptr inbounds i8, ptr @text, i64 4 | poison: is inbounds
        ptr | getelementptr nuw i8, ptr @text, i64 -1 | poison: wraps
        i8 | %p = alloca i8; store i8 3, ptr %p; %i = ptrtoint ptr %p to i64; %q = inttoptr i64 %i to ptr; load i8, ptr %q | 3
        i8 | %p = alloca i8; store i8 1, ptr %p; call void @llvm.lifetime.start.p0(ptr %p); add i8 0, 0 | undefined: lifetime
        i8 | %p = alloca i8; call void @llvm.lifetime.start.p0(ptr %p); call void @llvm.lifetime.end.p0(ptr %p); load i8, ptr %p | poison: outside its lifetime
        i32 | %p = alloca i32; store float 1.0, ptr %p, !tbaa !4; load i32, ptr %p, !tbaa !3 | undefined: do not alias
        <4 x i8> | call <4 x i8> @llvm.masked.load.v4i8.p0(ptr @text, <4 x i1> <i1 0, i1 1, i1 0, i1 0>, <4 x i8> splat (i8 9)) | <9, 105, 9, 9>
    ");
}

#[test]
fn the_library() {
    check_table(PRELUDE, "
        i64 | call i64 @strlen(ptr @text) | 2
        i32 | call i32 @memcmp(ptr @table, ptr @text, i64 1) | -1
        i8 | %p = call ptr @calloc(i64 1, i64 1); store i8 4, ptr %p; %q = call ptr @realloc(ptr %p, i64 9); load i8, ptr %q | 4
        i8 | %p = call ptr @malloc(i64 1); call void @free(ptr %p); load i8, ptr %p | undefined: freed
        i8 | call void @free(ptr @text); add i8 0, 0 | undefined: heap block
        ptr | call ptr @malloc(i64 -1) | null
        i8 | %p = alloca i32; %q = getelementptr i8, ptr %p, i64 1; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false); add i8 0, 0 | undefined: overlap
        i8 | %p = alloca i8, i64 u0x10000000000; call void @llvm.memset.p0.i64(ptr %p, i8 6, i64 u0x10000000000, i1 false); %q = getelementptr i8, ptr %p, i64 u0xffffffffff; load i8, ptr %q | 6
    ");
}
