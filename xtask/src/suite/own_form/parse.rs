//! Reads a file from top to bottom, and gives each run of check lines to the function below it.

use super::condition::{self, Condition, Span, Vocabulary};
use super::directives::{Directive, Setting, Written};
use super::head::{self, Reach};
use super::outline::{self, Line, Outline};
use super::{Conditional, Located, OwnCase, Subject};
use crate::model::checks::{About, Output};
use crate::model::{FrontEnd, Problem};
use crate::suite::check_line::{self, Reading};
use crate::suite::file::CaseFile;
use crate::suite::mistake::Mistake;
use crate::suite::workspace::Workspace;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The most revisions, `targets` lines, or triples from outside the registry in one file.
const MAX_LISTED: usize = 256;
/// How much of a function an excerpt keeps, in lines and in bytes.
const MAX_EXCERPT: (usize, usize) = (200, 16 << 10);

impl OwnCase {
    pub fn parse(file: CaseFile, workspace: &Workspace) -> Result<Self, Problem> {
        let outline = Outline::of(&file);
        let mut parser = Parser::new(&file, &outline);
        parser.read().map_err(|(line, mistake)| file.problem(line, mistake))?;
        let Parser { vocabulary, targets, settings, subjects, .. } = parser;
        for (subject, output) in subjects.iter().cartesian_product([Output::Ir, Output::Asm]) {
            let lines = subject.lines.iter().filter(|line| line.output == output);
            check_line::validate(&file, lines.map(|line| &*line.line), std::iter::empty())?;
        }
        let named = subjects.iter().filter_map(|subject| subject.symbol.as_deref());
        let symbols = outline.symbols.iter().map(String::as_str).chain(named);
        let workspace = workspace.used_by(&outline.code);
        Ok(Self {
            symbols: symbols.sorted().dedup().map(str::to_owned).collect(),
            // How a generic function is inlined depends on how many callers it has in the crate.
            needs_own_crate: outline.is_intrusive
                || workspace.is_some()
                || subjects.iter().any(|subject| subject.symbol.is_none()),
            triples: vocabulary.triples,
            revisions: vocabulary.revisions,
            targets,
            settings,
            subjects,
            workspace,
            file,
        })
    }
}

struct Parser<'a> {
    file: &'a CaseFile,
    outline: &'a Outline<'a>,
    vocabulary: Vocabulary,
    claim: Arc<str>,
    targets: Vec<Condition>,
    settings: Vec<(Condition, Setting)>,
    subjects: Vec<Subject>,
    taken_names: FxHashSet<String>,
    block: Block<'a>,
    module_lines: Vec<Conditional>,
    /// Exported functions that have no check lines.
    helpers: Vec<usize>,
}

/// What the comments since the last line of code have said.
#[derive(Default)]
struct Block<'a> {
    /// The first line that needs a function.
    start: Option<usize>,
    /// The line, symbol and name from a `function` directive.
    named: Option<(usize, String, String)>,
    lines: Vec<Conditional>,
    only: Vec<Condition>,
    draft: Option<usize>,
    prose: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn new(file: &'a CaseFile, outline: &'a Outline<'a>) -> Self {
        let directives = outline.lines.iter().filter_map(|line| line.comment?.strip_prefix('@'));
        let mut vocabulary = Vocabulary::default();
        for written in directives.map(Written::split) {
            let words = condition::terms(written.value.unwrap_or_default());
            match written.name {
                "revisions" => vocabulary.revisions.extend(words.map(str::to_owned)),
                "targets" => {
                    vocabulary.triples.extend(words.filter(|w| is_triple(w)).map(str::to_owned))
                }
                _ => {}
            }
        }
        let claim = outline
            .lines
            .iter()
            .filter(|line| !line.has_code)
            .filter_map(|line| line.comment?.strip_prefix('!'));
        let claim = claim.map(|text| text.strip_prefix(' ').unwrap_or(text).trim_end()).join("\n");
        Self {
            file,
            outline,
            vocabulary,
            claim: claim.trim().into(),
            targets: Vec::new(),
            settings: Vec::new(),
            subjects: Vec::new(),
            taken_names: FxHashSet::default(),
            block: Block::default(),
            module_lines: Vec::new(),
            helpers: Vec::new(),
        }
    }

    fn read(&mut self) -> Result<(), Located> {
        self.check_frame()?;
        for (number, line) in (1..).zip(&self.outline.lines) {
            if let Some(comment) = line.comment {
                self.read_comment(number, line, comment)?;
            }
            if line.has_code {
                self.end_block(number)?;
            } else if line.text.trim().is_empty() && self.block.start.is_none() {
                self.block.prose.clear();
            }
        }
        self.end_block(self.outline.lines.len() + 1)?;
        if let Some(first) = self.module_lines.first().map(|first| first.line.location.line) {
            let block = Block { lines: std::mem::take(&mut self.module_lines), ..Block::default() };
            self.add_subject(block, None, "module", first, first, self.file.text.clone())?;
        }
        if self.subjects.is_empty() {
            for number in std::mem::take(&mut self.helpers) {
                self.block = Block { start: Some(number), ..Block::default() };
                self.end_block(number)?;
            }
        }
        if self.subjects.is_empty() {
            let help = "write `// IR:` or `// ASM:` lines above a `#[no_mangle]` function";
            return Err((1, Mistake::new("the file has no check line", help)));
        }
        self.check_liveness()
    }

    /// What must be so of the file as a whole.
    fn check_frame(&self) -> Result<(), Located> {
        if self.claim.is_empty() {
            let (_, marker) = outline::markers(self.file.front_end);
            let help = format!("open it with `{marker}!` and a sentence that says what it proves");
            return Err((1, Mistake::new("the file states no claim", help)));
        }
        if self.vocabulary.revisions.len().max(self.vocabulary.triples.len()) > MAX_LISTED {
            return Err((1, too_many()));
        }
        if let Some(line) = self.outline.crate_attribute {
            let message = "a crate attribute has no effect here, since the file becomes a module";
            let help = "remove it; `//@ features:` and `//@ library:` set up the crate";
            return Err((line, Mistake::new(message, help)));
        }
        Ok(())
    }

    fn read_comment(
        &mut self,
        number: usize,
        line: &Line,
        comment: &'a str,
    ) -> Result<(), Located> {
        let at = |mistake| (number, mistake);
        if line.has_code || comment.starts_with(['/', '!']) {
            // A check line here would never be applied, and its author would not know.
            let text = comment.trim_start_matches(['/', '!']);
            if super::is_check_line(text) || (line.has_code && comment.starts_with('@')) {
                let help = "give it a plain comment line of its own, above the function";
                return Err(at(Mistake::new("a check line or directive is out of place", help)));
            }
            if !line.has_code && comment.starts_with('/') {
                self.block.prose.push(text.trim());
            }
        } else if let Some(directive) = comment.strip_prefix('@') {
            let (condition, directive) =
                Written::split(directive).parse(&self.vocabulary).map_err(at)?;
            self.apply(number, condition, directive)?;
        } else if let Some(head) = head::parse(comment).map_err(at)? {
            let condition = head.condition.map(|text| Condition::parse(text, &self.vocabulary));
            let condition = condition.transpose().map_err(at)?.unwrap_or_default();
            let location = self.file.location(number, line.text);
            let line = check_line::parse(
                head.written,
                head.kind,
                head.pattern,
                Reading::Pattern,
                location,
            );
            let line =
                Conditional { condition, output: head.output, line: Arc::new(line.map_err(at)?) };
            if head.reach == Reach::Module {
                self.module_lines.push(line);
            } else {
                self.block.start.get_or_insert(number);
                self.block.lines.push(line);
            }
        } else if let Some(spaced) = comment.trim_start().strip_prefix('@')
            && Written::split(spaced).parse(&self.vocabulary).is_ok()
        {
            return Err(at(Mistake::new("a space precedes the `@` of a directive", "remove it")));
        } else {
            self.block.prose.push(comment.trim());
        }
        Ok(())
    }

    fn apply(
        &mut self,
        number: usize,
        condition: Condition,
        directive: Directive,
    ) -> Result<(), Located> {
        match directive {
            Directive::Revisions => return Ok(()),
            Directive::Targets(_) if self.targets.len() == MAX_LISTED => {
                return Err((number, too_many()));
            }
            Directive::Targets(targets) => {
                self.targets.push(targets);
                return Ok(());
            }
            Directive::Setting(setting) => {
                if self.file.front_end != FrontEnd::Rustc && !matches!(setting, Setting::Flags(_)) {
                    let mistake =
                        Mistake::new("this directive is for Rust files", "use `compile-flags:`");
                    return Err((number, mistake));
                }
                self.settings.push((condition, setting));
                return Ok(());
            }
            Directive::Only(only) => self.block.only.push(only),
            Directive::Draft => self.block.draft = Some(number),
            Directive::Function { symbol, name } => {
                if self.block.named.is_some() {
                    self.end_block(number)?;
                }
                self.block.named = Some((number, symbol, name));
            }
        }
        self.block.start.get_or_insert(number);
        Ok(())
    }

    /// Gives the block to its function. `number` is the line that ends it.
    fn end_block(&mut self, number: usize) -> Result<(), Located> {
        let mut block = std::mem::take(&mut self.block);
        let lines = &self.outline.lines;
        let exported = lines.get(number - 1).and_then(|line| line.function.as_ref());
        let Some(start) = block.start else {
            self.helpers.extend(exported.map(|_| number));
            return Ok(());
        };
        let excerpt = |first: usize, count: usize| -> Arc<str> {
            let code = lines.iter().skip(first - 1).take(count.min(MAX_EXCERPT.0)).filter(|line| {
                line.has_code
                    || line.has_attribute
                    || !line.comment.is_some_and(super::is_check_line)
            });
            let mut size = 0;
            let fits = |text: &&str| {
                size += text.len();
                size <= MAX_EXCERPT.1
            };
            code.map(|line| line.text).take_while(fits).join("\n").into()
        };
        match (block.named.take(), exported) {
            (Some((line, symbol, name)), _) => {
                let code = lines[number - 1..].iter().take(MAX_EXCERPT.0);
                let paragraph = code.take_while(|line| line.has_code).count();
                self.add_subject(
                    block,
                    Some(&symbol),
                    &name,
                    line,
                    line + 1,
                    excerpt(number, paragraph),
                )
            }
            (None, Some(function)) => {
                let (first, last) = (*function.lines.start(), *function.lines.end());
                let excerpt = excerpt(first, last + 1 - first);
                self.add_subject(
                    block,
                    Some(function.symbol),
                    function.name,
                    number,
                    first,
                    excerpt,
                )
            }
            (None, None) => {
                let help = "put them directly above a `#[no_mangle]` function, or name one with `function: SYMBOL`";
                Err((start, Mistake::new("no exported function follows these lines", help)))
            }
        }
    }

    fn add_subject(
        &mut self,
        block: Block,
        symbol: Option<&str>,
        name: &str,
        line: usize,
        anchor: usize,
        excerpt: Arc<str>,
    ) -> Result<(), Located> {
        if !self.taken_names.insert(name.to_owned()) {
            let help =
                "put all its lines in one place, or rename it with `function: SYMBOL as NAME`";
            return Err((line, Mistake::new(format!("a second check is named `{name}`"), help)));
        }
        let name = format!("{}/{name}", self.file.name);
        let names = match &self.vocabulary.revisions[..] {
            [] => vec![name.into()],
            revisions => {
                revisions.iter().map(|revision| format!("{name}#{revision}").into()).collect()
            }
        };
        let about = About {
            claim: self.claim.clone(),
            comment: block.prose.join("\n").trim().to_owned(),
            excerpt,
            location: self.file.location(line, self.outline.lines[line - 1].text),
        };
        let Block { lines, only, draft, .. } = block;
        let (symbol, about) = (symbol.map(Arc::from), Arc::new(about));
        self.subjects.push(Subject { names, symbol, only, lines, about, draft, anchor });
        Ok(())
    }

    /// A line that can never apply is a claim that nothing checks.
    fn check_liveness(&self) -> Result<(), Located> {
        let span = Span::of(&self.targets);
        for subject in &self.subjects {
            let only = subject.only.iter().map(|only| (only, &subject.about.location));
            let lines = subject.lines.iter().map(|line| (&line.condition, &line.line.location));
            if let Some((_, location)) = only.chain(lines).find(|(own, _)| span.excludes(own)) {
                let help = "add its target to `targets:`, or change the condition";
                return Err((
                    location.line,
                    Mistake::new("this applies on none of the file's targets", help),
                ));
            }
        }
        Ok(())
    }
}

fn too_many() -> Mistake {
    Mistake::new(format!("the file lists more than {MAX_LISTED} revisions or targets"), "split it")
}

/// A triple outside the registry is for the compiler to accept or refuse.
fn is_triple(word: &str) -> bool {
    let has_shape = word.matches('-').count() >= 2
        || word.starts_with("wasm32-wasi")
        || word.ends_with("-none");
    has_shape && !word.contains(['=', '!']) && !condition::is_selector(word)
}
