//! What assemblers say about a contig in its FASTA header.

use super::depth_table::MAX_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Linear,
    /// myloasm's `possibly`, and metaMDBG's rescued circles.
    Unsure,
    Circular,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stated {
    /// Only SPAdes' and MEGAHIT's, since polishing changes a long-read contig and keeps its header.
    pub length: Option<usize>,
    /// In the assembler's own unit, which is proportional to the depth in bases.
    pub depth: Option<f32>,
    pub topology: Option<Topology>,
}

/// The tests show each assembler's header.
pub fn stated(header: &[u8]) -> Stated {
    let both = |length: &[u8], depth: &[u8]| {
        Some((number(after(header, length)?)? as usize, depth_in(after(header, depth)?)?))
    };
    let mut words = header.split(|byte| matches!(byte, b' ' | b'\t'));
    let name = words.next().unwrap_or_default();
    let mut stated = match both(b"_length_", b"_cov_").or_else(|| both(b"len=", b"multi=")) {
        Some((length, depth)) => Stated { length: Some(length), depth: Some(depth), topology: None },
        None => in_name(name),
    };
    for word in words {
        let Some(at) = word.iter().rposition(|byte| matches!(byte, b'=' | b':')) else { continue };
        let (key, value) = (word[..at].strip_prefix(b"[").unwrap_or(&word[..at]), &word[at + 1..]);
        if is_any(key, &["coverage", "cov", "depth", "dp:f", "dp:i", "rd:i"]) {
            stated.depth = stated.depth.or(depth_in(value));
        } else if is_any(key, &["circular", "suggestCircular", "topology", "XO:i", "type:s"]) {
            stated.topology = topology(value).or(stated.topology);
        }
    }
    stated
}

/// Pipelines put a sample's name before a contig's, so no pattern needs the name's start.
fn in_name(name: &[u8]) -> Stated {
    if let Some(rest) = after(name, b"_circular-") {
        return Stated {
            length: None,
            depth: after(rest, b"_depth-").and_then(depth_in),
            topology: topology(rest),
        };
    }
    let Some(numbered) = memchr::memrchr_iter(b'g', name).find(|&at| name[..at].ends_with(b"t")) else {
        return Stated::default();
    };
    let rest = &name[numbered + 1..];
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (depth, mark) = match &rest[digits..] {
        [b'_', fields @ ..] if digits > 0 => (depth_in(fields), after(fields, b"x_")),
        mark => (None, (digits >= 6).then_some(mark)),
    };
    let topology = match mark {
        Some(b"c") => Topology::Circular,
        Some(b"rc") => Topology::Unsure,
        Some(b"l") => Topology::Linear,
        _ => return Stated::default(),
    };
    Stated { length: None, depth, topology: Some(topology) }
}

/// Reads the word with which `value` starts.
pub fn topology(value: &[u8]) -> Option<Topology> {
    let word = &value[..value.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()];
    if is_any(word, &["yes", "y", "true", "1", "circular", "loop"]) {
        Some(Topology::Circular)
    } else if is_any(word, &["no", "n", "false", "0", "linear"]) {
        Some(Topology::Linear)
    } else {
        is_any(word, &["possibly"]).then_some(Topology::Unsure)
    }
}

pub(super) fn is_any(word: &[u8], choices: &[&str]) -> bool {
    choices.iter().any(|choice| word.eq_ignore_ascii_case(choice.as_bytes()))
}

fn after<'a>(text: &'a [u8], label: &[u8]) -> Option<&'a [u8]> {
    memchr::memchr_iter(label[0], text).find_map(|at| text[at..].strip_prefix(label))
}

fn number(text: &[u8]) -> Option<f64> {
    Some(fast_float2::parse_partial(text).ok()?.0)
}

fn depth_in(text: &[u8]) -> Option<f32> {
    number(text).map(|depth| depth as f32).filter(|depth| (0.0..=MAX_DEPTH).contains(depth))
}

#[cfg(test)]
mod tests {
    use super::Topology::*;
    use super::*;

    #[test]
    fn reads_short_read_assemblers() {
        let expected = Stated { length: Some(900), depth: Some(7.5), topology: None };
        assert_eq!(stated(b"S1_NODE_1_length_900_cov_7.500000_ID_1"), expected);
        assert_eq!(stated(b"k141_1 flag=1 multi=7.5000 len=900"), expected);
    }

    #[test]
    fn reads_long_read_assemblers() {
        for (assembler, header, depth, topology) in [
            ("metaMDBG", "ctg7 length=900 coverage=7.50 circular=no", Some(7.5), Linear),
            ("metaMDBG 0.3", "S1_ctg2_678x_c", Some(678.0), Circular),
            ("metaMDBG 0.3", "ctg3_14x_rc", Some(14.0), Unsure),
            (
                "myloasm",
                "u2ctg_len-900_circular-yes_depth-10-9-9_duplicated-no mult=1.00",
                Some(10.0),
                Circular,
            ),
            ("myloasm", "u2ctg_len-900_circular-possibly_depth-3.5-3-3_mult-1.00", Some(3.5), Unsure),
            ("hifiasm-meta", "s0.ctg000001c", None, Circular),
            ("hifiasm", "ptg000002l LN:i:900 rd:i:31", Some(31.0), Linear),
            ("Canu", "tig00000001 len=900 reads=7 suggestRepeat=no suggestCircular=yes", None, Circular),
            ("Unicycler", "2 length=900 depth=1.25x circular=true", Some(1.25), Circular),
            ("Raven", "Utg1074 LN:i:900 RC:i:3 XO:i:1", None, Circular),
            ("NextDenovo", "ctg000010 type:s:loop length:i:900", None, Circular),
            ("Dragonflye", "contig00001 len=900 cov=40.0 circular=N", Some(40.0), Linear),
            ("NCBI", "chr [topology=circular] [gcode=11]", None, Circular),
        ] {
            let expected = Stated { length: None, depth, topology: Some(topology) };
            assert_eq!(stated(header.as_bytes()), expected, "{assembler}");
        }
    }

    #[test]
    fn reads_nothing_else() {
        for header in
            ["NODE_1_length_900_cov_nan", "sars_cov_2", "ctg1c", "ctg1_2", "a noncircular=yes cov=-1", ""]
        {
            assert_eq!(stated(header.as_bytes()), Stated::default(), "{header}");
        }
    }
}
