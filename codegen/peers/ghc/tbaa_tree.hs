-- ! GHC tags each access with a node of a small TBAA tree: stack, heap and base lie under top, and rx under heap.
-- @ targets: host
module Case (swap) where

-- MODULE-IR-DAG: store {{.*}} !tbaa !"root/top/stack"
-- MODULE-IR-DAG: store {{.*}} !tbaa !"root/top/heap"
-- MODULE-IR-DAG: load {{.*}} !tbaa !"root/top/heap/rx"
-- MODULE-IR-DAG: load {{.*}} !tbaa !"root/top/base"
swap :: (a, b) -> (b, a)
swap (a, b) = (b, a)
