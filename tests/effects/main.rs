//! The tables of effects that `audit` uses: how they are generated, and whether they are true.

mod renew;
