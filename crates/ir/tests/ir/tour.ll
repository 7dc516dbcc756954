; One of nearly everything that the grammar has.
source_filename = "tour.c"
target datalayout = "e-m:e-p1:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
$shared = comdat any

%pair = type { i8, %inner }
%inner = type <{ i16, [2 x float] }>
%hidden = type opaque

@text = private unnamed_addr constant [4 x i8] c"a\0A\22\00", align 1
@pair = dso_local global %pair { i8 -1, %inner <{ i16 7, [2 x float] [float 1.5, float 0x7FF4000000000000] }> }, section "data"
@"odd name" = external thread_local(initialexec) addrspace(1) global %hidden
@shared = linkonce_odr global i64 add (i64 ptrtoint (ptr getelementptr inbounds nuw (i8, ptr @text, i64 2) to i64), i64 1), comdat
@floats = constant { half, bfloat, x86_fp80, fp128 } { half 0xH3C00, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000 }
@other = alias %pair, ptr @pair

declare noalias noundef ptr @allocate(i64 noundef, i64 allocalign) allockind("alloc,aligned") allocsize(0) "alloc-family"="mine"
declare void @effect(ptr byval(%pair) align 4, ptr captures(address_is_null, ret: address, provenance) readonly, ...) #0
declare i32 @personality(...)

define range(i8 -3, 9) i8 @integers(i8 noundef signext %x, i8, i128 %wide) #1 {
  %2 = add nuw nsw i8 %x, %0
  %"a b" = udiv exact i8 %2, 3
  %or = or disjoint i8 %"a b", -128
  %less = icmp samesign ult i128 %wide, 170141183460469231731687303715884105727
  %long = zext nneg i8 %or to i32
  %sum = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %long, i32 1)
  %bit = extractvalue { i32, i1 } %sum, 1
  %again = insertvalue { i32, i1 } poison, i1 %bit, 1
  switch i8 %x, label %loop [
    i8 1, label %done
    i8 2, label %done
  ]
loop:
  %i = phi i8 [ 0, %1 ], [ %next, %loop ]
  %next = select i1 %less, i8 %i, i8 undef
  %frozen = freeze i1 %bit
  br i1 %frozen, label %loop, label %done, !llvm.loop !0
done:
  %result = phi i8 [ %or, %1 ], [ %or, %1 ], [ %next, %loop ]
  ret i8 %result
}

define fastcc <2 x float> @vectors(<4 x float> nofpclass(nan ninf) %v, <vscale x 2 x i32> %s, double %d) "denormal-fp-math"="preserve-sign,ieee" {
  %sum = fadd fast <4 x float> %v, splat (float 2.5e-01)
  %negated = fneg nnan nsz double %d
  %short = fptrunc double %negated to float
  %set = insertelement <4 x float> %sum, float %short, i64 3
  %lane = extractelement <4 x float> %set, i32 0
  %ordered = fcmp ord float %lane, -0.0
  %same = shufflevector <vscale x 2 x i32> %s, <vscale x 2 x i32> poison, <vscale x 4 x i32> zeroinitializer
  %half = shufflevector <4 x float> %set, <4 x float> zeroinitializer, <2 x i32> <i32 7, i32 poison>
  ret <2 x float> %half
}

define void @memory(ptr noalias dereferenceable(16) initializes((0, 4), (8, 12)) %p, i32 %n) personality ptr @personality {
entry:
  %local = alloca %pair, i32 %n, align 16
  call void @llvm.lifetime.start.p0(ptr %local)
  %field = getelementptr inbounds %pair, ptr %p, i64 0, i32 1, i32 1, i32 %n
  %old = load volatile i32, ptr %field, align 1, !range !2, !tbaa !3, !alias.scope !6
  store atomic i32 %old, ptr %p syncscope("singlethread") release, align 4, !noalias !6
  %swapped = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic
  %added = atomicrmw volatile umax ptr %p, i32 2 seq_cst, align 8
  fence acquire
  %argument = va_arg ptr %p, i32
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "nonnull"(ptr %p) ]
  invoke void (ptr, ptr, ...) @effect(ptr byval(%pair) %local, ptr @other, i32 1) to label %jump unwind label %pad
jump:
  %read = tail call i32 asm sideeffect "nop", "=r,r"(i32 %n) nounwind
  indirectbr ptr blockaddress(@memory, %stop), [label %stop]
stop:
  unreachable
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @personality {
  invoke void @funclets() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %clean
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
clean:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
done:
  ret void
}

define i32 @debugged(i32 %x) !dbg !12 {
    #dbg_value(i32 %x, !13, !DIExpression(DW_OP_plus_uconst, 1), !14)
  ret i32 %x, !dbg !14
}

attributes #0 = { nofree willreturn memory(read, argmem: readwrite, errnomem: none) "no-builtin-memcpy" }
attributes #1 = { mustprogress noinline uwtable(sync) alignstack=16 "frame-pointer"="all" }

!llvm.dbg.cu = !{!10}
!llvm.module.flags = !{!9}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = !{i32 0, i32 5, i32 10, i32 20}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"root"}
!6 = !{!7}
!7 = distinct !{!7, !8}
!8 = distinct !{!8, !"domain"}
!9 = !{i32 2, !"Debug Info Version", i32 3}
!10 = distinct !DICompileUnit(language: DW_LANG_C11, file: !11, emissionKind: FullDebug)
!11 = !DIFile(filename: "tour.c", directory: ".")
!12 = distinct !DISubprogram(name: "debugged", file: !11, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !10)
!13 = !DILocalVariable(name: "count", arg: 1, scope: !12)
!14 = !DILocation(line: 41, column: 3, scope: !12)
