//! Numbers as tools and spreadsheets spell them.

/// What a comma inside a number means in this table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comma {
    Unknown,
    Decimal,
    Thousands,
}

impl Comma {
    pub fn detect<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Self {
        for field in
            fields.filter(|field| field.first().is_some_and(u8::is_ascii_digit) && looks_numeric(field))
        {
            match field.iter().rfind(|byte| matches!(byte, b',' | b'.')) {
                Some(b',') if !is_grouped(field, b',') => return Self::Decimal,
                Some(b'.') if !is_grouped(field, b'.') => return Self::Thousands,
                _ => {}
            }
        }
        Self::Unknown
    }
}

/// True for a whole number with `mark` between its thousands.
fn is_grouped(digits: &[u8], mark: u8) -> bool {
    let mut groups = digits.split(|&byte| byte == mark);
    let first = groups.next().unwrap_or_default();
    digits.iter().all(|&byte| byte == mark || byte.is_ascii_digit())
        && matches!(first, [b'1'..=b'9', ..] if first.len() <= 3)
        && groups.all(|group| group.len() == 3)
}

/// True for a number, and for the marks that stand where one is missing.
pub fn looks_numeric(field: &[u8]) -> bool {
    [Comma::Decimal, Comma::Thousands].into_iter().any(|comma| parse(field, comma).is_ok())
        || ["na", "n/a", "#n/a", "null", "none"]
            .iter()
            .any(|mark| field.eq_ignore_ascii_case(mark.as_bytes()))
}

/// The error completes a sentence that starts with the field.
pub fn parse(field: &[u8], comma: Comma) -> Result<f64, &'static str> {
    const NO_NUMBER: &str = "is not a number";
    let (thousands, decimal) = if comma == Comma::Decimal { (b'.', b',') } else { (b',', b'.') };
    if comma != Comma::Decimal
        && let Ok(value) = fast_float2::parse(field)
    {
        return Ok(value);
    }
    let (whole, fraction) = field.split_at(memchr::memchr(decimal, field).unwrap_or(field.len()));
    let mark =
        [thousands, b' ', b'\''].into_iter().find(|&mark| whole.contains(&mark) && is_grouped(whole, mark));
    if comma == Comma::Unknown && mark == Some(b',') && fraction.is_empty() {
        return Err("is ambiguous; write numbers with a decimal point and no thousands separator");
    }
    let mut plain: Vec<u8> = whole.iter().copied().filter(|&byte| Some(byte) != mark).collect();
    plain.extend(fraction.iter().map(|&byte| if byte == decimal { b'.' } else { byte }));
    fast_float2::parse(plain).map_err(|_| NO_NUMBER)
}

/// A length is whole, so a mark before three digits can only separate thousands.
pub fn parse_length(field: &[u8], comma: Comma) -> Result<i64, &'static str> {
    let comma = match () {
        _ if is_grouped(field, b',') => Comma::Thousands,
        _ if is_grouped(field, b'.') => Comma::Decimal,
        _ => comma,
    };
    let length = parse(field, comma)?;
    if (0.0..1e12).contains(&length) && length.fract() == 0.0 {
        Ok(length as i64)
    } else {
        Err("is not a length")
    }
}

const ONES: u64 = u64::MAX / 255;

/// Reads up to eight bytes of digits with at most one point, the first `length` of `word`, without a
/// branch for each byte. Dividing two exact doubles rounds as a full parser does.
#[inline(always)]
pub fn parse_short(word: u64, length: usize) -> Option<f64> {
    const SCALES: [f64; 9] = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1.0, 1.0];
    if length.wrapping_sub(1) >= 8 {
        return None;
    }
    // The last digit moves to the top byte, and zeros fill in before the first.
    let digits = (word ^ (ONES * 0x30)) << (64 - 8 * length);
    let others = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80);
    let point = others >> 7;
    let is_point = digits & point.wrapping_mul(0xff) == point.wrapping_mul(u64::from(b'.' ^ 0x30));
    if !is_point | (others & others.wrapping_sub(1) != 0) | ((length == 1) & (others != 0)) {
        return None;
    }
    let before = point.saturating_sub(1);
    let packed = (digits & before) << 8 | digits & !(before | point.wrapping_mul(0xff));
    let pairs = (packed.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let value = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
    Some(f64::from(value) / SCALES[others.trailing_zeros() as usize / 8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_numbers_agree_with_the_full_parser() {
        let alphabet = b"0019.5e-/:\xff\xba";
        for seed in 0..300_000u64 {
            let bits = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let choices = if seed % 4 == 0 { alphabet.len() } else { 6 };
            let text = bits.to_le_bytes().map(|byte| alphabet[byte as usize % choices]);
            let field = &text[..(seed / 4 % 9) as usize];
            let is_plain = field.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
            let expected = fast_float2::parse::<f64, _>(field).ok().filter(|_| is_plain);
            assert_eq!(
                parse_short(u64::from_le_bytes(text), field.len()),
                expected,
                "{}",
                field.escape_ascii()
            );
        }
    }

    #[test]
    fn a_comma_is_read_as_the_rest_of_the_table_uses_it() {
        let read = |other: &'static str| parse(b"1,234", Comma::detect([other.as_bytes()].into_iter()));
        assert_eq!(read("0,5"), Ok(1.234));
        assert_eq!(read("0.5"), Ok(1234.0));
        assert!(read("7").is_err());
    }
}
