use crate::check_table;

#[test]
fn integers() {
    check_table(
        "",
        "
        i8 | add i8 127, 1 | -128
        i32 | add nsw i32 2147483647, 1 | poison: 2147483647 + 1 overflows, and the add is nsw
        i8 | sub nuw i8 0, 1 | poison: as unsigned
        i1 | mul nsw i1 true, true | poison: -1 * -1 overflows
        i8 | shl nsw i8 -1, 7 | -128
        i8 | shl nsw i8 1, 7 | poison: 1 << 7 overflows
        i8 | lshr i8 1, 8 | poison: shifts by 8
        i8 | ashr exact i8 -3, 1 | poison: shifts out a set bit
        i8 | or disjoint i8 3, 1 | poison: in common
        i8 | srem i8 -7, 2 | -1
        i8 | srem i8 -128, -1 | undefined: overflows
        i8 | udiv i8 1, poison | undefined: the divisor is poison
        i8 | udiv i8 poison, 0 | undefined: divides by zero
        i8 | sdiv i8 poison, -1 | undefined: dividend is poison
        i128 | udiv i128 -1, 3 | 113427455640312821154458202477256070485
        i200 | %a = shl i200 1, 199; ashr i200 %a, 198 | -2
        i1 | icmp samesign ult i8 1, -1 | poison: differ in sign
        i8 | trunc nsw i16 128 to i8 | poison: does not fit
        i16 | zext nneg i8 -1 to i16 | poison: negative
        i8 | select i1 true, i8 1, i8 poison | 1
        i8 | freeze i8 poison | 0
    ",
    );
}

#[test]
fn integer_intrinsics() {
    check_table(
        "declare i32 @ffs(i32)",
        "
        {i8, i1} | call {i8, i1} @llvm.smul.with.overflow.i8(i8 -128, i8 -1) | {-128, true}
        i8 | call i8 @llvm.sshl.sat.i8(i8 -65, i8 1) | -128
        i8 | call i8 @llvm.usub.sat.i8(i8 1, i8 2) | 0
        i8 | call i8 @llvm.abs.i8(i8 -128, i1 true) | poison: absolute value
        i8 | call i8 @llvm.cttz.i8(i8 0, i1 false) | 8
        i8 | call i8 @llvm.fshr.i8(i8 1, i8 0, i8 9) | -128
        i16 | call i16 @llvm.bswap.i16(i16 1) | 256
        i2 | call i2 @llvm.ucmp.i2.i8(i8 1, i8 -1) | -1
        i8 | call range(i8 0, 4) i8 @llvm.ctpop.i8(i8 15) | poison: outside the promised range
        i8 | call noundef i8 @llvm.ctlz.i8(i8 0, i1 true) | undefined: noundef result is poison
        i8 | call void @llvm.assume(i1 false); add i8 0, 0 | undefined: assumed condition is false
        i32 | call i32 @ffs(i32 8) | 4
    ",
    );
}

#[test]
fn floats() {
    check_table("", "
        double | fadd double 0.1, 0.2 | 0.30000000000000004
        half | fadd half 2048.0, 1.0 | 2048.0
        float | frem float -5.5, 2.0 | -1.5
        float | fdiv float 0.0, 0.0 | nan
        float | fdiv ninf float 1.0, 0.0 | poison: is ninf
        float | fmul nsz float -0.0, 1.0 | 0.0
        i1 | fcmp ueq float 0x7FF8000000000000, 1.0 | true
        i8 | fptoui float -0.5 to i8 | 0
        i8 | fptosi float 128.0 to i8 | poison: out of the range
        half | uitofp i200 -1 to half | inf
        double | %a = sitofp i8 2 to fp128; %b = call fp128 @llvm.sqrt.f128(fp128 %a); fptrunc fp128 %b to double | 1.4142135623730951
        float | call float @llvm.round.f32(float -2.5) | -3.0
        float | call float @llvm.minimum.f32(float 0.0, float -0.0) | -0.0
        float | call float @llvm.maxnum.f32(float 0x7FF8000000000000, float 1.0) | 1.0
        float | call float @llvm.ldexp.f32.i32(float 1.5, i32 -149) | 3e-45
        {float, i32} | call {float, i32} @llvm.frexp.f32.i32(float 12.0) | {0.75, 4}
        i8 | call i8 @llvm.fptosi.sat.i8.f32(float 0xFFF0000000000000) | -128
        i1 | call i1 @llvm.is.fpclass.f32(float -0.0, i32 32) | true
    ");
}

#[test]
fn vectors_and_aggregates() {
    check_table("", "
        <2 x i8> | add nuw <2 x i8> <i8 1, i8 -1>, splat (i8 1) | <2, poison>
        <3 x i8> | shufflevector <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>, <3 x i32> <i32 3, i32 poison, i32 0> | <4, poison, 1>
        i8 | extractelement <2 x i8> zeroinitializer, i32 2 | poison: beyond the 2 lanes
        <2 x i6> | bitcast <3 x i4> <i4 1, i4 1, i4 poison> to <2 x i6> | <17, poison>
        i8 | call i8 @llvm.vector.reduce.smin.v2i8(<2 x i8> <i8 1, i8 -1>) | -1
        {i8, [2 x i1]} | insertvalue {i8, [2 x i1]} zeroinitializer, i1 true, 1, 1 | {0, [false, true]}
    ");
    check_table(
        "target datalayout = \"E\"",
        "
        i16 | bitcast <2 x i8> <i8 1, i8 0> to i16 | 256
        i8 | %p = alloca i16; store i16 258, ptr %p; load i8, ptr %p | 1
    ",
    );
}
