//! Finds where the digits of tidy numbers are, without reading their values.

/// A whole number of up to eight digits; absent if it has none.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub(super) end: usize,
    pub(super) digits: usize,
    pub(super) is_negative: bool,
}

impl Field {
    /// The bits that hold its digits, in the eight bytes before its end.
    pub(super) fn mask(self) -> u64 {
        0x0F0F_0F0F_0F0F_0F0F_u64.unbounded_shl(64 - 8 * self.digits as u32)
    }

    pub(super) fn sign(self) -> i8 {
        i8::from(self.digits > 0) - 2 * i8::from(self.is_negative)
    }
}

/// A decimal number. Each offset is where that part would be, if the number lacks it.
#[derive(Clone, Copy, Default)]
pub(super) struct Number {
    /// Of the first digit or the dot, after any sign.
    pub(super) start: usize,
    pub(super) dot: usize,
    pub(super) exponent: usize,
    pub(super) end: usize,
    pub(super) is_negative: bool,
}

/// Every step returns `None` for text that is not tidy.
pub(super) struct Lexer<'a> {
    /// It goes on for at least eight bytes after a line end.
    pub(super) text: &'a [u8],
    pub(super) at: usize,
}

impl Lexer<'_> {
    #[inline(always)]
    fn accept(&mut self, byte: u8) -> bool {
        let is_there = self.text.get(self.at) == Some(&byte);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline(always)]
    fn digits(&mut self) -> usize {
        let start = self.at;
        while let Some(&eight) = self.text[self.at..].first_chunk() {
            let count = super::words::non_digits(eight).trailing_zeros() as usize / 8;
            self.at += count;
            if count < 8 {
                break;
            }
        }
        self.at - start
    }

    /// Moves to the next word, or to the line end and returns false.
    #[inline(always)]
    pub(super) fn next_word(&mut self) -> Option<bool> {
        let start = self.at;
        while self.accept(b' ') {}
        match self.text.get(self.at)? {
            b'\n' | b'\r' => Some(false),
            _ => (self.at > start).then_some(true),
        }
    }

    pub(super) fn number(&mut self) -> Option<Number> {
        let is_negative = self.accept(b'-');
        let start = self.at;
        let (whole, dot) = (self.digits(), self.at);
        let decimals = if self.accept(b'.') { self.digits() } else { 0 };
        let exponent = self.at;
        if self.accept(b'e') || self.accept(b'E') {
            _ = self.accept(b'-') || self.accept(b'+');
            (self.digits() > 0).then_some(())?;
        }
        (whole + decimals > 0).then_some(Number { start, dot, exponent, end: self.at, is_negative })
    }

    #[inline(always)]
    fn field(&mut self) -> Option<Field> {
        let (is_negative, digits) = (self.accept(b'-'), self.digits());
        let field = Field { end: self.at, digits, is_negative };
        (usize::from(is_negative)..=8).contains(&digits).then_some(field)
    }

    /// The indices of a position, a texture coordinate and a normal, and whether a slash was met.
    #[inline(always)]
    pub(super) fn corner(&mut self) -> Option<([Field; 3], bool)> {
        let position = self.field().filter(|it| it.digits > 0)?;
        let (mut fields, has_slashes) =
            ([position, Field::default(), Field::default()], self.accept(b'/'));
        if has_slashes {
            fields[1] = self.field()?;
            if self.accept(b'/') {
                fields[2] = self.field()?;
            }
        }
        Some((fields, has_slashes))
    }
}
