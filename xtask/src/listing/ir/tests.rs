use super::*;
use crate::model::atomic::{Ordering, Width};

const TODAY: &str = r#"; ModuleID = 'batch'
source_filename = "batch"
target datalayout = "e-m:e-p:32:32-i64:64"
target triple = "aarch64-unknown-none"

module asm "\09nop"

@alloc_0123456789abcdef0123456789abcdef = private unnamed_addr constant [7 x i8] c"alias @"
@twin = unnamed_addr alias i32 (ptr), ptr @probe

; Function Attrs: nounwind
define noundef i32 @probe(ptr noalias noundef readonly align 4 captures(none) dereferenceable(4) %p) unnamed_addr #0 !dbg !5 {
start:
  call void @llvm.lifetime.start.p0(ptr %p)
  %0 = tail call { i32, i64 } asm alignstack "a; \22*\22 #1", "={w0},={x1},{x1},~{cc}"(i64 1) #1, !dbg !7, !srcloc !3
; call core::panicking::panic
  call void @_ZN4core9panicking5panic17h0123456789abcdefE(ptr @alloc_0123456789abcdef0123456789abcdef)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 48, i1 false), !noalias !10
    #dbg_value(ptr %p, !1, !DIExpression(), !2)
  br label %end

end:                                              ; preds = %start
  ret i32 0
}

define noundef i32 @thunk(ptr %0) unnamed_addr #0 {
  %2 = tail call noundef i32 @probe(ptr %0) #0
  ret i32 %2
}

define i32 @forwards(ptr %p) {
start:
  %0 = tail call i32 @probe(ptr %p)
  ret i32 %0
}

attributes #0 = { nounwind memory(argmem: read) uwtable "target-cpu"="generic" }
attributes #1 = { nounwind willreturn memory(none) }

!4 = !DIFile(filename: "src/caf\C3\A9, x.rs", directory: "/crate")
!5 = distinct !DISubprogram(name: "probe", scope: !6, file: !4, line: 3)
!6 = !DIFile(filename: "/core/atomic.rs", directory: "/elsewhere")
!7 = !DILocation(line: 90, column: 9, scope: !8, inlinedAt: !9)
!8 = distinct !DILexicalBlock(scope: !5, file: !6, line: 88)
!9 = !DILocation(line: 4, column: 5, scope: !5)
!10 = !{!11}
!11 = distinct !{!11, !12, !"name: %p"}
"#;

const LLVM_14: &str = r#"target triple = "aarch64-unknown-none"
define noundef i32 @probe(i32* noalias nocapture noundef readonly align 4 dereferenceable(4) %p) unnamed_addr #7 {
start:
  %field = getelementptr inbounds %T, %T* %p, i64 0, i32 0, !dbg !4
  %q = bitcast i32* %field to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %q)
  %0 = tail call { i32, i64 } asm alignstack "a; \22*\22 #1", "={x0},={x1},1,~{cc}"(i64 1) #9, !srcloc !3
  call void @_ZN4core9panicking5panic17hfedcba9876543210E(%"core::panic::Location<'_>"* @alloc12)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %q, void ([2 x i8]*, { i8 })** %q, i64 48, i1 false), !noalias !1
  br label %end
end:
  ret i32 0
}
attributes #7 = { argmemonly nounwind readonly uwtable "target-cpu"="generic" }
attributes #9 = { nounwind readnone willreturn }
!1 = !{!2}
"#;

const CLEAN: &str = r#"define noundef i32 @probe(ptr noalias noundef readonly align 4 captures(none) dereferenceable(4) %p) nounwind memory(argmem: read) uwtable {
start:
  call void @llvm.lifetime.start.p0(ptr %p)
  %0 = tail call { i32, i64 } asm alignstack "a; \22*\22 #1", "={w0},={x1},{x1},~{cc}"(i64 1) nounwind willreturn memory(none)
  call void @"core::panicking::panic"(ptr @anon.0)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p, i64 48, i1 false), !noalias !{scope0}
  br label %end
end:
  ret i32 0
}
"#;

#[test]
fn every_spelling_cleans_to_the_same_text() {
    let saved_on_windows = format!("\u{feff}{}", TODAY.replace('\n', "\r\n"));
    for raw in [TODAY, LLVM_14, CLEAN, &saved_on_windows] {
        assert_eq!(Module::parse(raw).function_text("probe").unwrap(), CLEAN);
    }
    let whole = Module::parse(TODAY).text();
    assert!(whole.contains(CLEAN) && whole.contains("module asm") && !whole.contains("batch"));
}

#[test]
fn aliases_and_thunks_are_followed_but_a_written_call_is_not() {
    let module = Module::parse(TODAY);
    let found: Vec<_> = module.functions().map(|f| (f.name, f.defined_as)).collect();
    let expected =
        [("probe", "probe"), ("thunk", "probe"), ("forwards", "forwards"), ("twin", "probe")];
    assert_eq!(found, expected);
    assert_eq!(module.function_text("twin").unwrap(), CLEAN.replace("@probe", "@twin"));
    assert!(
        Module::parse("@a = alias i8, ptr @b\n@b = alias i8, ptr @a\n").function("a").is_none()
    );
    assert!(Module::parse("define void @cut() {\nstart:\n").function("cut").is_none());
}

#[test]
fn accessors_agree_across_spellings() {
    for raw in [TODAY, LLVM_14, CLEAN] {
        let module = Module::parse(raw);
        let function = module.function("probe").unwrap();
        let [asm] = &function.asm_calls()[..] else { panic!() };
        assert!(asm.align_stack && !asm.side_effect && !asm.diverges);
        assert_eq!((asm.template.as_str(), asm.memory()), ("a; \"*\" #1", Some("none")));
        assert_eq!(
            asm.output_registers().chain(asm.clobbers()).collect::<Vec<_>>(),
            ["w0", "x1", "cc"]
        );
        assert_eq!(function.calls().filter(|call| !call.is_intrinsic()).count(), 1);
        assert_eq!(function.memcpys().map(|copy| copy.bytes).collect::<Vec<_>>(), [Some(48)]);
        let blocks: Vec<_> =
            function.blocks().into_iter().map(|b| (b.label, b.successors)).collect();
        assert_eq!(blocks, [("start", vec!["end"]), ("end", vec![])]);
        let signature = function.signature();
        assert_eq!(
            signature.result,
            Value { type_name: "i32".into(), attributes: vec!["noundef".into()] }
        );
        let attributes = "noalias,noundef,readonly,align 4,captures(none),dereferenceable(4)";
        assert_eq!(signature.parameters[0].attributes.join(","), attributes);
        assert_eq!(signature.attributes[1], "memory(argmem: read)");
    }
}

#[test]
fn source_lines_run_from_the_instruction_out_to_the_function() {
    let module = Module::parse(TODAY);
    let function = module.function("probe").unwrap();
    let at = |file: &str, line| SourceLine { file: file.into(), line };
    assert_eq!(function.source_line(), Some(at("/crate/src/café, x.rs", 3)));
    let lines = function.source_lines(function.asm_calls()[0].instruction);
    assert_eq!(lines, [at("/core/atomic.rs", 90), at("/crate/src/café, x.rs", 4)]);
}

#[test]
fn other_front_ends_keep_their_type_tags() {
    let module = Module::parse(
        r#"@T_f_info = alias i8, i8* bitcast (void (i64*)* @T_f_info$def to i8*)
define ghccc void @T_f_info$def(i64* noalias nocapture %Sp_Arg) align 8 nounwind prefix <{i64}><{i64 0}>
{
c1:
  store i64 1, i64 addrspace(1)* %Sp_Arg, !tbaa !1
  store i32 1, ptr %Sp_Arg, align 4, !tbaa !2
  call void @d(ptr nocapture sret(%source.Big) align 8 %x)
  ret void
}
!0 = !{!"root"}
!1 = !{!"stack", !0}
!2 = !{!3, !3, i64 0}
!3 = !{!"int", !0, i64 0}
"#,
    );
    let function = module.function("T_f_info").unwrap();
    assert!(function.text().contains("ptr addrspace(1) %Sp_Arg, !tbaa !\"root/stack\"\n"));
    assert!(function.text().contains("align 4, !tbaa !\"root/int\"\n"));
    assert!(function.text().contains("(ptr sret(%source.Big) align 8 captures(none) %x)"));
    assert_eq!(function.signature().convention.as_deref(), Some("ghccc"));
    assert!(function.signature().parameters[0].has("captures"));
}

#[test]
fn a_printed_atomic_reads_back() {
    use {AtomicKind::*, Ordering::*};
    let mut random = fastrand::Rng::with_seed(1);
    let orderings = [
        ("monotonic", Relaxed),
        ("acquire", Acquire),
        ("release", Release),
        ("acq_rel", AcqRel),
        ("seq_cst", SeqCst),
    ];
    for _ in 0..2000 {
        let kind = random.choice([Load, Store, Rmw, CompareExchange, Fence]).unwrap();
        let (ty, width) = random
            .choice([
                ("i8", Width::W8),
                ("i128", Width::W128),
                ("ptr", Width::W32),
                ("i8*", Width::W32),
            ])
            .unwrap();
        let pointer = random.choice(["%a", "%\"a, b\"", "@release", "%acquire"]).unwrap();
        let [(success, ordering), (fails, failure)] =
            [(); 2].map(|()| random.choice(orderings).unwrap());
        let mut maybe = |text| if random.bool() { text } else { "" };
        let (weak, volatile, scope) =
            (maybe("weak "), maybe("volatile "), maybe("syncscope(\"one thread\") "));
        let line = match kind {
            Load => {
                format!("%r = load atomic {volatile}{ty}, ptr {pointer} {scope}{success}, align 4")
            }
            Store => {
                format!("store atomic {volatile}{ty} %v, ptr {pointer} {scope}{success}, align 4")
            }
            Rmw => format!(
                "%r = atomicrmw {volatile}umax ptr {pointer}, {ty} %v {scope}{success}, align 4"
            ),
            CompareExchange => format!(
                "%r = cmpxchg {weak}{volatile}ptr {pointer}, {ty} 0, {ty} %v {scope}{success} {fails}, align 4"
            ),
            Fence => format!("fence {scope}{success}"),
        };
        let raw = format!(
            "target datalayout = \"e-p:32:32\"\ndefine void @f() {{\n  %plain = load i8, ptr %a\n  {line}{}\n}}",
            maybe(", !dbg !1")
        );
        let module = Module::parse(&raw);
        let [atomic] = module.function("f").unwrap().atomics().collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (accesses, exchanges) = (kind != Fence, kind == CompareExchange);
        let expected = Atomic {
            kind,
            operation: if kind == Rmw { "umax" } else { "" },
            width: accesses.then_some(width),
            is_of_pointer: accesses && ty == "ptr",
            ordering: Some(ordering),
            failure: exchanges.then_some(failure),
            weak: exchanges && !weak.is_empty(),
            volatile: accesses && !volatile.is_empty(),
            sync_scope: (!scope.is_empty()).then_some("one thread"),
            align: accesses.then_some(4),
            pointer: if accesses { pointer } else { "" },
            value: if accesses && kind != Load { "%v" } else { "" },
            expected: if exchanges { "0" } else { "" },
            instruction: atomic.instruction,
        };
        assert_eq!(atomic, expected);
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..1000 {
        let mut characters: Vec<_> = random.choice([TODAY, LLVM_14]).unwrap().chars().collect();
        for _ in 0..random.usize(1..30) {
            let index = random.usize(..characters.len());
            characters[index] =
                random.choice("\"(){}[]<>*@%!#\\,; \né0".chars().collect::<Vec<_>>()).unwrap();
        }
        let raw: String = characters.into_iter().collect();
        let module = Module::parse(&raw);
        let whole = module.text();
        for function in module.functions() {
            assert!(function.text().ends_with("\n}\n") && whole.contains("\n}\n"));
            let _ = (function.signature(), function.asm_calls(), function.source_line());
            let _ = (function.atomics().count(), function.memcpys().count(), function.blocks());
            function
                .instructions()
                .for_each(|instruction| drop(function.source_lines(instruction)));
        }
    }
}
