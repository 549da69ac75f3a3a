;! On wasm, LLVM returns a pair as two results only with both the multivalue feature and the `experimental-mv` ABI.
;@ targets: wasm32-plain
;@ revisions: feature abi
;@ compile-flags: -mattr=+multivalue
;@[abi] compile-flags: -target-abi=experimental-mv

;@ function: pair
; ASM[feature]: .functype pair (i32, i32, i32) -> ()
; ASM[abi]:     .functype pair (i32, i32) -> (i32, i32)
define { i32, i32 } @pair(i32 %a, i32 %b) {
  %half = insertvalue { i32, i32 } poison, i32 %b, 0
  %whole = insertvalue { i32, i32 } %half, i32 %a, 1
  ret { i32, i32 } %whole
}
