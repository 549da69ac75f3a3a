;! LLVM's IR passes go by a block's memory attribute and ignore `~{memory}`.
;!
;! This is why `nomem` must set an attribute, and not merely drop the clobber.
;@ targets: x86_64-linux aarch64-none

;@ function: clobber_with_attribute
; IR-NOT: load
; IR: ret i32 7
define i32 @clobber_with_attribute(ptr %p) {
  store i32 7, ptr %p
  call void asm sideeffect "nop", "~{memory}"() memory(none)
  %value = load i32, ptr %p
  ret i32 %value
}

;@ function: neither
; IR: asm sideeffect
; IR-NEXT: load i32
define i32 @neither(ptr %p) {
  store i32 7, ptr %p
  call void asm sideeffect "nop", ""()
  %value = load i32, ptr %p
  ret i32 %value
}
