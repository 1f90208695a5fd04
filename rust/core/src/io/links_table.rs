//! The file of links that stands beside a depth table, and the digest that ties it to that table.

use twox_hash::XxHash3_64;

use super::chunks::{Chunk, Chunks};
use super::headers::is_any;
use super::rows::{self, Row};
use super::text::Source;
use crate::links::{Kind, Link, end_of};
use crate::{Control, Error, Result};

const HEADINGS: [&str; 6] = ["contig", "end", "other_contig", "other_end", "kind", "support"];

#[derive(Default)]
pub struct LinksTable {
    /// What the file states as its depth table's [`digest`].
    pub table_digest: String,
    /// The contigs that `links` count, each followed by a line feed.
    pub names: String,
    pub links: Vec<Link>,
}

/// Of a table's lines, whatever their line ends and compression.
pub fn digest(table: Source, control: &Control) -> Result<String> {
    let (mut chunks, mut chunk) = (Chunks::open(table, rows::FRAMING, control)?, Chunk::default());
    let mut digest = 0;
    while chunks.read(&mut chunk, control)? {
        digest = rows::lines(&chunk)
            .map(|(_, line)| line.trim_ascii())
            .fold(digest, XxHash3_64::oneshot_with_seed);
    }
    Ok(format!("xxh3:{digest:016x}"))
}

pub fn read(source: Source, control: &Control) -> Result<LinksTable> {
    let (mut table, mut stated, mut in_rows) = (LinksTable::default(), None, false);
    let mut numbers = foldhash::HashMap::<String, u32>::default();
    rows::for_each_row(source, control, |row| {
        if !in_rows {
            in_rows = row.len() == HEADINGS.len() && row.fields().zip(HEADINGS).all(|(a, b)| is_any(a, &[b]));
            match row.field(0) {
                b"#depth_table" => table.table_digest = row.text(1).into_owned(),
                b"#links" => stated = row.text(1).parse::<usize>().ok(),
                _ => {}
            }
            return Ok(());
        }
        let number = |name: &str| {
            numbers.get(name).copied().unwrap_or_else(|| {
                let next = numbers.len() as u32;
                table.names.extend([name, "\n"]);
                numbers.insert(name.into(), next);
                next
            })
        };
        let link = parse(row, number).map_err(|cause| Error::at_line(source.name, row.line, cause))?;
        table.links.push(link);
        Ok(())
    })?;
    match stated {
        Some(count) if in_rows && count == table.links.len() => Ok(table),
        Some(count) => {
            Err(source
                .error(format_args!("truncated or edited: it has {} of {count} links", table.links.len())))
        }
        None => Err(source.error("not a file of links")),
    }
}

fn parse(row: &Row, mut number: impl FnMut(&str) -> u32) -> std::result::Result<Link, &'static str> {
    let mut end = |column: usize| {
        let side = ["start", "end"].iter().position(|side| is_any(row.field(column + 1), &[side]));
        let contig = number(&row.text(column));
        side.map(|side| end_of(contig, side == 1)).ok_or("expected start or end after each contig")
    };
    let ends = [end(0)?, end(2)?];
    let kinds = ["overlap", "graph", "pair", "long_read"];
    let kind = kinds.iter().position(|kind| is_any(row.field(4), &[kind])).ok_or("unknown kind of link")?;
    let support = row.text(5).parse().ok().filter(|&reads| reads > 0);
    Ok(Link::new(ends, Kind::ALL[kind], support.ok_or("the support is not a whole number above 0")?))
}
