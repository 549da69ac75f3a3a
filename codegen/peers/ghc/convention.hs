-- ! GHC's functions use `ghccc`, and the base, stack and heap pointers arrive as `noalias` arguments.
-- @ targets: host
module Case (double) where

-- @ function: Case_double_info$def as double
-- IR:      define ghccc void
-- IR-SAME: (ptr noalias captures(none) %Base_Arg, ptr noalias captures(none) %Sp_Arg, ptr noalias captures(none) %Hp_Arg,
-- IR-SAME: i64 %R1_Arg,
-- IR-NOT:  noalias
-- IR:      alloca
-- IR:      tail call ghccc void
double :: Int -> Int
double n = n + n
