;! LLVM's back end goes by the constraints: it deletes an unused block without `sideeffect` only if `~{memory}` is absent.
;!
;! This is why a block that touches memory needs the clobber, whatever its attributes say.
;@ targets: x86_64-linux aarch64-none

;@ function: with_clobber
; ASM: nop
define void @with_clobber() {
  %unused = call i32 asm "nop", "=r,~{memory}"()
  ret void
}

;@ function: without_clobber
; ASM-NOT: nop
; ASM: {{retq?}}
define void @without_clobber() {
  %unused = call i32 asm "nop", "=r"()
  ret void
}
