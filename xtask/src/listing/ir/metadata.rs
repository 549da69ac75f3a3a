//! The metadata that is worth reading: source lines and alias information.

use super::{Function, Instruction, LONGEST_CHAIN, Module, syntax};
use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceLine {
    /// The file name, joined to the directory that the compiler recorded.
    pub file: PathBuf,
    /// Counted from 1; 0 where the optimiser merged code from several lines.
    pub line: usize,
}

/// One link of an inlined-at chain: a place in the source of `function`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Frame<'a> {
    /// Its symbol, or its bare name where it has none.
    pub function: &'a str,
    pub source: SourceLine,
    /// Counted from 1; 0 where it is not known.
    pub column: u32,
}

/// A function that left code in a module, under its own symbol or inlined.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subprogram<'a> {
    pub symbol: &'a str,
    /// From the crate down to the function's name, which may end in generic arguments.
    pub path: Vec<&'a str>,
    pub source: SourceLine,
}

impl<'a> Function<'a> {
    /// Where the function was written. Needs debug information.
    pub fn source_line(&self) -> Option<SourceLine> {
        self.module.source_line(self.module.debug_node(self.header)?)
    }

    /// Where `instruction` was written, then each call that it was inlined through.
    /// The last is a line of this function. Empty without debug information.
    pub fn source_lines(&self, instruction: Instruction) -> Vec<SourceLine> {
        self.locations(instruction).filter_map(|at| self.module.source_line(at)).collect()
    }

    /// The same chain, with the function that each line is of.
    pub fn origin(&self, instruction: Instruction) -> Vec<Frame<'a>> {
        self.locations(instruction).filter_map(|location| self.frame(location)).collect()
    }

    /// For one of `locations`.
    pub fn frame(&self, location: &'a str) -> Option<Frame<'a>> {
        let module = self.module;
        let scopes = std::iter::successors(Some(location), |at| module.node(field(at, "scope")?));
        let function = scopes.take(LONGEST_CHAIN).find(|at| at.starts_with("!DISubprogram("))?;
        Some(Frame {
            function: symbol(function)?,
            source: module.source_line(location)?,
            column: number(location, "column"),
        })
    }

    /// The symbol of the function whose source this code is of. Needs debug information.
    pub fn written_as(&self) -> Option<&'a str> {
        symbol(self.module.debug_node(self.header)?)
    }

    /// The same chain as lines and columns, which is all that the assembly repeats of it.
    pub fn lines_and_columns(
        &self,
        instruction: Instruction,
    ) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        self.locations(instruction).map(|at| (number(at, "line"), number(at, "column")))
    }

    /// The same chain as the texts of its `!DILocation`s.
    pub fn locations(&self, instruction: Instruction) -> impl Iterator<Item = &'a str> + use<'a> {
        let module = self.module;
        // `invoke` and `callbr` have their metadata on the line after.
        let start = instruction.line.as_ptr().addr().wrapping_sub(self.body.as_ptr().addr());
        let next_line = || self.body.get(start..)?.lines().nth(1);
        let line = match instruction.opcode {
            "invoke" | "callbr" => next_line().unwrap_or_default(),
            _ => instruction.line,
        };
        let outer = move |location: &&'a str| module.node(field(location, "inlinedAt")?);
        std::iter::successors(module.debug_node(line), outer).take(LONGEST_CHAIN)
    }
}

impl<'a> Module<'a> {
    /// What `!N` stands for.
    fn node(&self, reference: &str) -> Option<&'a str> {
        let node = self.metadata.get(&reference.strip_prefix('!')?.parse().ok()?)?;
        Some(node.trim_start_matches("distinct "))
    }

    /// The members of `!N = !{..}`.
    pub(super) fn members(&self, reference: &str) -> Vec<&'a str> {
        let tuple = self.node(reference).and_then(|node| node.strip_prefix('!'));
        syntax::fields(syntax::inside(tuple.unwrap_or_default())).collect()
    }

    fn debug_node(&self, line: &str) -> Option<&'a str> {
        let (_, rest) = line.rsplit_once(" !dbg ")?;
        self.node(rest.split([',', ' ']).next()?)
    }

    fn source_line(&self, node: &'a str) -> Option<SourceLine> {
        let scopes = std::iter::successors(Some(node), |node| self.node(field(node, "scope")?));
        let file = self.node(scopes.take(LONGEST_CHAIN).find_map(|node| field(node, "file"))?)?;
        let text = |name| field(file, name).map(syntax::unquote).unwrap_or_default();
        Some(SourceLine {
            file: PathBuf::from(text("directory")).join(text("filename")),
            line: number(node, "line") as usize,
        })
    }

    /// In no particular order. Needs debug information.
    pub fn subprograms(&self) -> impl Iterator<Item = Subprogram<'a>> {
        let nodes = self.metadata.values().map(|node| node.trim_start_matches("distinct "));
        nodes.filter(|node| node.starts_with("!DISubprogram(")).filter_map(|node| {
            let text = |node, name| Some(field(node, name)?.trim_matches('"'));
            let scopes = std::iter::successors(Some(node), |node| self.node(field(node, "scope")?));
            let mut path: Vec<_> =
                scopes.take(LONGEST_CHAIN).filter_map(|node| text(node, "name")).collect();
            path.reverse();
            let symbol = text(node, "linkageName").or(path.last().copied())?;
            Some(Subprogram { symbol, path, source: self.source_line(node)? })
        })
    }

    /// The type that a `!tbaa` tag accesses, as its path from the root: `root/top/heap`.
    pub(super) fn tbaa_path(&self, tag: &str) -> String {
        let mut node = self.members(tag);
        // clang's tags are (base, access, offset); GHC's are the type itself.
        if let [base, access, ..] = node[..]
            && !base.starts_with("!\"")
        {
            node = self.members(access);
        }
        let types = std::iter::successors(Some(node), |node| Some(self.members(node.get(1)?)));
        let names = types.take(LONGEST_CHAIN).filter_map(|node| node.first()?.strip_prefix('!'));
        let mut names: Vec<_> = names.map(|name| name.trim_matches('"')).collect();
        names.reverse();
        names.join("/")
    }
}

/// Of a `!DISubprogram`, which has only a name if that is not mangled.
fn symbol(subprogram: &str) -> Option<&str> {
    Some(field(subprogram, "linkageName").or(field(subprogram, "name"))?.trim_matches('"'))
}

/// LLVM leaves out a field that is 0.
fn number(node: &str, name: &str) -> u32 {
    field(node, name).and_then(|number| number.parse().ok()).unwrap_or(0)
}

/// The value of `name: value` in `!DILocation(..)` and its like.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let (fields, _) = syntax::parenthesised(&node[node.find('(')?..])?;
    syntax::fields(fields).find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
}
