//! Numbers as tools and spreadsheets spell them.

/// What a comma inside a number means in this table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comma {
    Unknown,
    Decimal,
    Thousands,
}

impl Comma {
    /// One sure decimal point settles it, so that a mistyped comma cannot rescale the other numbers.
    pub fn detect<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut found = Self::Unknown;
        for field in
            fields.filter(|field| field.first().is_some_and(u8::is_ascii_digit) && looks_numeric(field))
        {
            match field.iter().rfind(|byte| matches!(byte, b',' | b'.')) {
                Some(b',') if !is_grouped(field, b',') => found = Self::Decimal,
                Some(b'.') if !is_grouped(field, b'.') => return Self::Thousands,
                _ => {}
            }
        }
        found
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
    let spaced = String::from_utf8_lossy(field).replace(['\u{a0}', '\u{202f}'], " ");
    let field = spaced.as_bytes();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_is_read_as_the_rest_of_the_table_uses_it() {
        let read = |other: &'static str| parse(b"1,234", Comma::detect([other.as_bytes()].into_iter()));
        assert_eq!(read("0,5"), Ok(1.234));
        assert_eq!(read("0.5"), Ok(1234.0));
        assert!(read("7").is_err());
    }
}
