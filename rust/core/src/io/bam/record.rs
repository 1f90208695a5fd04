//! A BAM record as a borrowed view, with its lengths checked.

/// What is wrong with a record.
pub type Fault = &'static str;

pub const FIXED_BYTES: usize = 32;
const BAD_TAG: Fault = "a tag is malformed";

pub mod flag {
    pub const PAIRED: u16 = 0x1;
    /// With the flag for "paired", which it presumes.
    pub const PROPER_PAIR: u16 = 0x3;
    pub const UNMAPPED: u16 = 0x4;
    pub const MATE_UNMAPPED: u16 = 0x8;
    pub const REVERSE: u16 = 0x10;
    pub const MATE_REVERSE: u16 = 0x20;
    pub const FIRST_MATE: u16 = 0x40;
    pub const SECONDARY: u16 = 0x100;
    pub const QC_FAILED: u16 = 0x200;
    pub const DUPLICATE: u16 = 0x400;
    pub const SUPPLEMENTARY: u16 = 0x800;
}

/// The CIGAR operations `MIDNSHP=X`.
pub mod op {
    pub const ALIGNED: u32 = 0;
    pub const INSERTION: u32 = 1;
    pub const DELETION: u32 = 2;
    pub const SKIP: u32 = 3;
    pub const SOFT_CLIP: u32 = 4;
    pub const HARD_CLIP: u32 = 5;
    pub const PADDING: u32 = 6;
    pub const MATCH: u32 = 7;
    pub const MISMATCH: u32 = 8;
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// A row of the header, or -1.
    pub contig: i32,
    /// From 0, or -1.
    pub position: i32,
    mate_contig: i32,
    pub mate_position: i32,
    pub mapping_quality: u8,
    pub flags: u16,
    cigar: &'a [[u8; 4]],
    /// Two bases a byte; see [`base_at`].
    pub sequence: &'a [u8],
    /// One for each stored base, all 255 if the read has none.
    pub qualities: &'a [u8],
    tags: &'a [u8],
}

/// The outline of one of a read's alignments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub position: u32,
    pub contig_bases: u32,
    pub reverse: bool,
    /// In the read as it was sequenced.
    pub read_start: u32,
    pub mapping_quality: u8,
}

impl Part {
    fn new(
        position: u32,
        reverse: bool,
        mapping_quality: u8,
        cigar: impl Iterator<Item = (u32, u32)>,
    ) -> Self {
        let (mut clips, mut contig_bases) = ([0u32; 2], 0u32);
        for (operation, size) in cigar {
            let sum = match operation {
                op::SOFT_CLIP | op::HARD_CLIP => &mut clips[usize::from(contig_bases > 0)],
                op::INSERTION | op::PADDING => continue,
                _ => &mut contig_bases,
            };
            *sum = sum.saturating_add(size);
        }
        Self { position, contig_bases, reverse, read_start: clips[usize::from(reverse)], mapping_quality }
    }

    /// An entry of the SA tag, such as `contig,101,+,50S100M,60,0`, and its contig's name.
    fn parse(entry: &[u8]) -> Option<(&[u8], Self)> {
        let mut fields = str::from_utf8(entry).ok()?.rsplitn(6, ',').skip(1);
        let [quality, cigar, strand, position, name] = std::array::from_fn(|_| fields.next());
        let operations = cigar?.split_inclusive(|letter: char| !letter.is_ascii_digit()).map(|text| {
            let (size, letter) = text.split_at_checked(text.len() - 1)?;
            Some(("MIDNSHP=X".find(letter)? as u32, size.parse().ok()?))
        });
        let operations: Vec<_> = operations.collect::<Option<_>>()?;
        let position = position?.parse::<u32>().ok()?.checked_sub(1)?;
        let part = Self::new(position, strand? == "-", quality?.parse().ok()?, operations.into_iter());
        Some((name?.as_bytes(), part))
    }
}

/// The code of a base in a packed sequence: its place in `=ACMGRSVTWYHKDBN`.
pub fn base_at(sequence: &[u8], at: usize) -> u8 {
    sequence[at / 2] >> (4 - 4 * (at % 2)) & 15
}

impl<'a> Record<'a> {
    /// `bytes` is a record without its leading size.
    #[inline(always)]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut record = Self::split(bytes).ok_or("its fields are longer than the record")?;
        // A CIGAR of more than 65,535 operations stands in a tag, behind a clip of the whole read.
        if record.cigar.len() == 2
            && record.cigar().next() == Some((op::SOFT_CLIP, record.qualities.len() as u32))
            && let Some([b'B', b'I' | b'i', _, _, _, _, operations @ ..]) = record.tag(*b"CG")?
        {
            record.cigar = operations.as_chunks().0;
        }
        Ok(record)
    }

    #[inline(always)]
    fn split(bytes: &'a [u8]) -> Option<Self> {
        let (fixed, rest) = bytes.split_first_chunk::<FIXED_BYTES>()?;
        let word = |index: usize| u32::from_le_bytes(fixed.as_chunks().0[index]);
        let (name_bytes, mapping_quality) = (fixed[8], fixed[9]);
        let (operations, flags, bases) = (word(3) as u16, (word(3) >> 16) as u16, word(4) as usize);
        let (cigar, rest) = rest.get(name_bytes.into()..)?.split_at_checked(4 * usize::from(operations))?;
        let (sequence, rest) = rest.split_at_checked(bases.div_ceil(2))?;
        let (qualities, tags) = rest.split_at_checked(bases)?;
        let (contig, position, cigar) = (word(0) as i32, word(1) as i32, cigar.as_chunks().0);
        let (mate_contig, mate_position) = (word(5) as i32, word(6) as i32);
        Some(Self {
            contig,
            position,
            mate_contig,
            mate_position,
            mapping_quality,
            flags,
            cigar,
            sequence,
            qualities,
            tags,
        })
    }

    pub fn is_mapped(&self) -> bool {
        self.flags & flag::UNMAPPED == 0 && self.contig >= 0 && self.position >= 0 && !self.cigar.is_empty()
    }

    /// The row of the header, if the read has a mate that is mapped.
    #[inline(always)]
    pub fn mates_contig(&self) -> Option<usize> {
        let is_mapped = self.flags & (flag::PAIRED | flag::MATE_UNMAPPED) == flag::PAIRED;
        (is_mapped && self.mate_contig >= 0 && self.mate_position >= 0).then_some(self.mate_contig as usize)
    }

    pub fn letters_as_sequenced(&self) -> impl Iterator<Item = u8> {
        let letters = if self.flags & flag::REVERSE == 0 { b"NACNGNNNTNNNNNNN" } else { b"NTGNCNNNANNNNNNN" };
        self.as_sequenced(self.qualities.len()).map(|at| letters[usize::from(base_at(self.sequence, at))])
    }

    /// As in FASTQ; empty if the read has none.
    pub fn qualities_as_sequenced(&self) -> impl Iterator<Item = u8> {
        let count = if self.qualities.first() == Some(&255) { 0 } else { self.qualities.len() };
        self.as_sequenced(count).map(|at| self.qualities[at].saturating_add(b'!'))
    }

    fn as_sequenced(&self, count: usize) -> impl Iterator<Item = usize> {
        let is_reverse = self.flags & flag::REVERSE != 0;
        (0..count).map(move |at| if is_reverse { count - 1 - at } else { at })
    }

    pub fn part(&self) -> Part {
        Part::new(self.position as u32, self.flags & flag::REVERSE != 0, self.mapping_quality, self.cigar())
    }

    /// Those that the SA tag lists, with their contigs' names. Depth needs none, so a bad one is passed over.
    pub fn other_parts(&self) -> impl Iterator<Item = (&'a [u8], Part)> + use<'a> {
        let listed = if let Ok(Some([b'Z', text @ .., 0])) = self.tag(*b"SA") { text } else { &[] };
        listed.split(|&byte| byte == b';').filter_map(Part::parse)
    }

    /// Each [operation](op) and its length.
    #[inline(always)]
    pub fn cigar(&self) -> impl DoubleEndedIterator<Item = (u32, u32)> + use<'a> {
        self.cigar.iter().map(|bytes| u32::from_le_bytes(*bytes)).map(|packed| (packed & 15, packed >> 4))
    }

    /// The NM tag, unless it is absent, negative or no integer.
    #[inline(always)]
    pub fn edit_distance(&self) -> Result<Option<u64>, Fault> {
        Ok(match self.tag(*b"NM")? {
            Some(&[b'C', value] | &[b'c', value @ ..0x80]) => Some(value.into()),
            Some(&[b'S', a, b] | &[b's', a, b @ ..0x80]) => Some(u16::from_le_bytes([a, b]).into()),
            Some(&[b'I', a, b, c, d] | &[b'i', a, b, c, d @ ..0x80]) => {
                Some(u32::from_le_bytes([a, b, c, d]).into())
            }
            _ => None,
        })
    }

    /// The substitutions that the MD tag lists.
    pub fn listed_substitutions(&self) -> Result<Option<u64>, Fault> {
        let Some([b'Z', text @ ..]) = self.tag(*b"MD")? else { return Ok(None) };
        let runs = text.split(u8::is_ascii_digit).filter(|run| !run.starts_with(b"^"));
        Ok(Some(runs.flatten().filter(|letter| letter.is_ascii_alphabetic()).count() as u64))
    }

    /// A tag's type and value.
    #[inline(always)]
    fn tag(&self, name: [u8; 2]) -> Result<Option<&'a [u8]>, Fault> {
        let mut rest = self.tags;
        while let Some((found, typed)) = rest.split_first_chunk() {
            let value;
            (value, rest) =
                value_bytes(typed).and_then(|size| typed.split_at_checked(size)).ok_or(BAD_TAG)?;
            if *found == name {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}

/// The size of a tag's value, with the letter that gives its type.
#[inline(always)]
fn value_bytes(typed: &[u8]) -> Option<usize> {
    let width = |kind| match kind {
        b'A' | b'c' | b'C' => Some(1),
        b's' | b'S' => Some(2),
        b'i' | b'I' | b'f' => Some(4),
        b'd' => Some(8),
        _ => None,
    };
    match *typed {
        [b'Z' | b'H', ..] => Some(memchr::memchr(0, typed)? + 1),
        [b'B', kind, a, b, c, d, ..] => Some(6 + width(kind)? * u32::from_le_bytes([a, b, c, d]) as usize),
        [kind, ..] => Some(1 + width(kind)?),
        [] => None,
    }
}
