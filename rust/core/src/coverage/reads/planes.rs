//! Sequence at two bits a base, in two bit planes, so that one operation compares 64 bases.

/// Bases in a [`Word`].
pub const WORD: usize = 64;

/// The first base is the lowest bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// C or T. Complementing flips it.
    pub pyrimidine: u64,
    /// C or G. Complementing leaves it.
    pub strong: u64,
}

impl Word {
    /// A bit for each base that differs.
    #[inline(always)]
    pub fn differences(self, other: Self) -> u64 {
        (self.pyrimidine ^ other.pyrimidine) | (self.strong ^ other.strong)
    }

    #[inline(always)]
    pub fn skip(self, bases: usize) -> Self {
        Self { pyrimidine: self.pyrimidine >> bases, strong: self.strong >> bases }
    }

    #[inline(always)]
    pub fn reversed(self) -> Self {
        Self { pyrimidine: self.pyrimidine.reverse_bits(), strong: self.strong.reverse_bits() }
    }

    /// Bits 1 and 2 of a letter tell A, C, G and T apart in either case. Any other letter passes
    /// for one of the four (N for G), and so mostly counts as a mismatch.
    #[inline(always)]
    fn pack(letters: &[u8; WORD]) -> Self {
        let [second, third] = crate::simd::masks::bits_1_and_2(letters);
        Self { pyrimidine: second ^ third, strong: second }
    }
}

/// Appends `letters`, filling the last word up with A.
#[inline(always)]
pub fn pack(letters: &[u8], words: &mut Vec<Word>) {
    let (whole, rest) = letters.as_chunks::<WORD>();
    words.extend(whole.iter().map(Word::pack));
    if rest.is_empty() {
        return;
    }
    words.push(match letters.last_chunk::<WORD>() {
        Some(last) => Word::pack(last).skip(WORD - rest.len()),
        None => Word::pack(&std::array::from_fn(|at| rest.get(at).copied().unwrap_or(b'A'))),
    });
}

/// The 64 bases from `start` on. The word after the one that holds `start` must exist.
#[inline(always)]
pub fn window(words: &[Word], start: usize) -> Word {
    let pair = &words[start / WORD..start / WORD + 2];
    let join = |low: u64, high: u64| ((u128::from(high) << WORD | u128::from(low)) >> (start % WORD)) as u64;
    Word {
        pyrimidine: join(pair[0].pyrimidine, pair[1].pyrimidine),
        strong: join(pair[0].strong, pair[1].strong),
    }
}

/// Appends the reverse complement of the `length` bases from `start`, which a word must precede.
#[inline(always)]
pub fn append_reverse_complement(words: &mut Vec<Word>, start: usize, length: usize) {
    for done in (0..length).step_by(WORD) {
        let word = window(words, start + length - done - WORD).reversed();
        words.push(Word { pyrimidine: !word.pyrimidine, ..word });
    }
}
