//! The mutants that are not rejected, and why. The reasons are model-labelled.

/// A pattern for the description of a mutant, and the reason.
pub const EXPLANATIONS: &[(&str, &str)] = &[
    (
        r": (raise|lower) .* past (own|private-\w+) ",
        "it passes only the stack, a literal or `noalias` memory",
    ),
    (
        r": (lower (relaxed|release)-\w+ .* past plain-|raise (relaxed|acquire)-\w+ .* past plain-)",
        "an ordinary access has moved into the stretch that the atomic guards",
    ),
    (
        r": (lower relaxed-\w+ .* past (acquire|relaxed)-|raise (acquire|relaxed)-\w+ .* past relaxed-)",
        "a Relaxed atomic of another address has moved past one that does not order it",
    ),
    (
        r": (\w+ (barrier-of-[\w-]+ `isb`|block `\.option)|(raise|lower) .* past (barrier-of-[\w-]+ `isb`|block `\.option))",
        "it is the hint of a spinning loop, which orders nothing",
    ),
    (
        r": (delete|weaken|lower) barrier-of-\S+ .* \[after (`dmb sy`|`sync`|`fence rw, rw`)\] \[before [^]]*\]$",
        "a full barrier comes just before it on every path",
    ),
    (
        r": (delete|weaken|lower) barrier-of-(release|acqrel)-\S+ .* \[after (`lwsync`|`sync`)( \| `sync`)?\] \[before [^]]*\]$",
        "another `lwsync` comes just before it on every path",
    ),
    (
        r": raise \S+ .* past barrier-of-\S+ .* \[which is after (`dmb sy`|`sync`|`fence rw, rw`)\]|: raise release-store .* \[which is after `lwsync`\]",
        "the barrier that it passes comes just after another that serves",
    ),
    (
        r": (delete|weaken) barrier-of-\S+ .* \[before (`dmb sy`|`sync`|`fence rw, rw`)\]$|: (raise|lower) barrier-of-\S+ .* past barrier-",
        "a full barrier comes just after it on every path, or two barriers have changed places",
    ),
    (r"to `fence w, w` \[after `fence r, rw`\]", "the barrier before it orders the loads"),
    (
        r": weaken barrier-of-\w+-(rmw|compareexchange) `lwsync` to `isync` (\[after \w+-(rmw|compareexchange)[^]]*\]|.*\[before [^]]*(end|acquire-load)[^]]*\]$)",
        "after the loop, its branch and `isync` acquire",
    ),
    (
        r": delete \w+-rmw `movq ",
        "it is the first guess of a compare-and-swap loop, which may be anything",
    ),
    (
        r"take_turns #\d+: (lower seqcst-store .* past barrier|raise barrier-of-seqcst-store .* past seqcst-store)",
        "the SeqCst load after the store has a full barrier of its own",
    ),
    (
        r"^arm \w+ (locked|ticketed|start_transfer|<spin::once.*) #\d+: delete \w+-load `ldr\w* r[12], |^arm \w+ closable_push #37: delete acquire-load",
        "one load of an unrolled spinning loop is gone, and the value that has just failed its test only makes the loop go on",
    ),
    (
        r"^x86_64 \w+ segment_pop #18: delete acquire-load",
        "the first load of a spinning loop is gone, and its register holds a value that makes the loop go on",
    ),
    (
        r"^arm \w+ copy #\d+: delete acquire-compareexchange `ldrex r2",
        "one attempt of an unrolled loop always gives up, as a weak compare-exchange may",
    ),
];
