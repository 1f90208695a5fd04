//! Six-frame translation.
//!
//! A residue is five bits. The low four are its class in the seed alphabet, which merges DE, FY,
//! IV, KR and LM. TGA has a residue of its own, because genetic codes 4 and 25 read through it.

use crate::simd::{self, seeds};

/// The letter of each residue: `*` is TAA or TAG, `U` is TGA and `X` has an ambiguous base.
pub const LETTERS: &[u8; 32] = b"ACDFGHIKLNPQSTW*??EYU?VRM??????X";
pub const UNKNOWN: u8 = residue(b'X');
/// Unknown residues on each side of a frame, so that windows need no care at the ends.
pub const PAD: usize = 64;

/// Codons in the order AAA, AAC, AAG, AAT, ACA and so on.
pub const GENETIC_CODE: &[u8; 64] = b"KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSSUCWCLFLF";
const FORWARD: [u8; 64] = codon_table(false);
const REVERSE: [u8; 64] = codon_table(true);

pub const fn residue(letter: u8) -> u8 {
    let mut residue = 0;
    while LETTERS[residue] != letter {
        residue += 1;
    }
    residue as u8
}

const fn codon_table(reverse: bool) -> [u8; 64] {
    let mut table = [0; 64];
    let mut codon = 0;
    while codon < 64 {
        let opposite = 63 - ((codon & 3) << 4 | codon & 12 | codon >> 4);
        table[codon] = residue(GENETIC_CODE[if reverse { opposite } else { codon }]);
        codon += 1;
    }
    table
}

/// The three frames of one strand. Residue `PAD + i` of frame `f` starts at its base `3 * i + f`.
pub type Strand = [Vec<u8>; 3];

pub fn translate(codes: &[u8], [forward, reverse]: &mut [Strand; 2]) {
    for (frame, ahead) in forward.iter_mut().enumerate() {
        let codons = codes.get(frame..).unwrap_or_default().as_chunks::<3>().0;
        let back = &mut reverse[(codes.len() + 3 - frame) % 3];
        let inside = PAD..PAD + codons.len();
        for residues in [&mut *ahead, &mut *back] {
            residues.resize(inside.end + PAD, UNKNOWN);
            residues[inside.end..].fill(UNKNOWN);
        }
        let (ahead, back) = (&mut ahead[inside.clone()], &mut back[inside]);
        simd::dispatch(
            #[inline(always)]
            || {
                for (number, &[a, b, c]) in ahead.iter_mut().zip(codons) {
                    *number = a << 4 | b << 2 | c | ((a | b | c) & 4) << 4;
                }
                for (copy, number) in back.iter_mut().zip(ahead.iter().rev()) {
                    *copy = *number;
                }
            },
        );
        seeds::substitute(ahead, &FORWARD, UNKNOWN);
        seeds::substitute(back, &REVERSE, UNKNOWN);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::bases::code;

    #[test]
    fn translates_both_strands() {
        let mut strands = <_>::default();
        translate(&[3; 500], &mut strands);
        translate(&b"ATGTGANCCTAAGT".map(code), &mut strands);
        let text = |frame: &Vec<u8>| -> String {
            frame[PAD..=frame.len() - PAD].iter().map(|&r| char::from(LETTERS[usize::from(r)])).collect()
        };
        assert_eq!(strands[0].each_ref().map(text), ["MUX*X", "CXPKX", "VXLSX"]);
        assert_eq!(strands[1].each_ref().map(text), ["T*XHX", "LRXTX", "LXSHX"]);
    }
}
