//! LLVM IR.

pub struct Module<'a> {
    pub raw: &'a str,
}

impl<'a> Module<'a> {
    pub fn parse(raw: &'a str) -> Self {
        Self { raw }
    }
    /// The cleaned text of a function, following aliases.
    pub fn function_text(&self, _symbol: &str) -> Option<String> {
        None
    }
    /// The cleaned text of the whole module.
    pub fn text(&self) -> String {
        String::new()
    }
}
