//! Named registers. Each flag is a register of one bit.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u16);

impl Register {
    /// Its position among all the registers of its processor.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The register so many further on, for a pair or a range that lies within one bank.
    pub const fn plus(self, count: u16) -> Self {
        Self(self.0 + count)
    }
}

/// The width of the registers of a bank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Size {
    /// That of a general register, which differs between the members of a family.
    Word,
    Bits(u8),
}

/// Registers of one size. A processor's banks are chained, so that no two share an index:
///
/// ```text
/// const X: Bank = Bank::START.numbered("x", 31, Size::Word);
/// const FLAGS: Bank = X.listed(&["n", "z", "c", "v"], Size::Bits(1));
/// const CARRY: Register = FLAGS.at(2);
/// ```
#[derive(Debug, Clone, Copy, Hash)]
pub struct Bank {
    first: u16,
    count: u16,
    names: Names,
    pub size: Size,
}

#[derive(Debug, Clone, Copy, Hash)]
enum Names {
    Numbered { prefix: &'static str },
    Listed(&'static [&'static str]),
}

impl Bank {
    /// The empty bank with which a chain starts.
    pub const START: Self =
        Self { first: 0, count: 0, names: Names::Listed(&[]), size: Size::Word };

    /// The bank after this one, whose registers are `prefix` and a number from 0.
    pub const fn numbered(self, prefix: &'static str, count: u16, size: Size) -> Self {
        Self { first: self.first + self.count, count, names: Names::Numbered { prefix }, size }
    }

    /// The bank after this one, with a name for each register.
    pub const fn listed(self, names: &'static [&'static str], size: Size) -> Self {
        let count = names.len() as u16;
        Self { first: self.first + self.count, count, names: Names::Listed(names), size }
    }

    /// For a number that the lifter itself supplies. `get` is for one that comes from a listing.
    pub const fn at(self, number: usize) -> Register {
        self.get(number).expect("the bank has the register")
    }

    pub const fn get(self, number: usize) -> Option<Register> {
        if number < self.count as usize { Some(Register(self.first + number as u16)) } else { None }
    }

    /// The inverse of `get`.
    pub fn number(self, register: Register) -> Option<usize> {
        register.0.checked_sub(self.first).filter(|&number| number < self.count).map(usize::from)
    }

    pub fn all(self) -> impl Iterator<Item = Register> + Clone {
        (self.first..self.first + self.count).map(Register)
    }

    pub fn each(self, numbers: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Register> {
        numbers.into_iter().map(move |number| self.at(number))
    }

    pub fn find(self, name: &str) -> Option<Register> {
        match self.names {
            Names::Numbered { prefix } => {
                let digits = name.strip_prefix(prefix).filter(|rest| !rest.starts_with('+'))?;
                self.get(digits.parse().ok()?)
            }
            Names::Listed(names) => self.get(names.iter().position(|own| *own == name)?),
        }
    }

    pub fn name(self, register: Register) -> Option<String> {
        let number = self.number(register)?;
        Some(match self.names {
            Names::Numbered { prefix } => format!("{prefix}{number}"),
            Names::Listed(names) => names[number].to_owned(),
        })
    }
}
