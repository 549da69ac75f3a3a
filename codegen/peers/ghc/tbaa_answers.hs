-- ! GHC's TBAA tags alone let LLVM tell a load from a store elsewhere; an analysis that ignores them cannot.
-- !
-- ! The checks read the report of LLVM's alias evaluator.
-- @ targets: host
-- @ revisions: tags ignored
-- @ compile-flags: -optlo-passes=mem2reg,aa-eval -optlo-evaluate-aa-metadata
-- @ compile-flags: -optlo-print-all-alias-modref-info -optlo-disable-output
-- @[tags] compile-flags: -optlo-aa-pipeline=tbaa
-- @[ignored] compile-flags: -optlo-aa-pipeline=scoped-noalias-aa
module Case (swap) where

-- MODULE-IR[tags]:        NoAlias: {{.*}} load {{.*}} <-> store
-- MODULE-IR-NOT[ignored]: NoAlias:
-- MODULE-IR[ignored]:     MayAlias: {{.*}} load {{.*}} <-> store
-- MODULE-IR-NOT[ignored]: NoAlias:
swap :: (a, b) -> (b, a)
swap (a, b) = (b, a)
