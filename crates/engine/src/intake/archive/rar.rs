//! Rar archives.

use std::fs::File;

use model::Obstacle;
use rars::rar50::Block;
use rars::{
    Archive, ArchiveMember, ArchiveMemberDetail, ArchiveReadOptions, ArchiveReader, AttrSource,
    Error, ErrorKind, ExtractionDecision,
};

use super::limits::{DECODER_MEMORY, UnpackLimits, unsupported};
use super::sink::{Kind, Sink};
use crate::intake::obstacle;

/// RAR 5's redirection types for a hard link and a copy. The lower ones are symbolic links.
const COPIES: [u64; 2] = [4, 5];

pub fn unpack(file: File, sink: &mut Sink) -> Result<(), Obstacle> {
    let options = ArchiveReadOptions::new()
        .with_max_header_count(UnpackLimits::CLASS.entries as u64)
        .with_max_reader_workspace_bytes(DECODER_MEMORY.0)
        .with_max_total_output_bytes(sink.limits().bytes.0);
    let archive = ArchiveReader::read_reader_with_options(file, options).map_err(explain)?;
    check_whole(&archive)?;
    let members: Vec<_> = archive.members().map(|member| member.meta).collect();
    if members.iter().any(|member| member.is_encrypted) {
        return Err(obstacle::encrypted());
    }
    let listing: Vec<_> = members
        .iter()
        .map(|member| (member.name_bytes(), member.unpacked_size))
        .collect();
    sink.expect(&listing)?;
    let mut refusal = None;
    let decoded = archive.extract_with_control(options, |member| {
        Ok(start(member, sink).unwrap_or_else(|error| {
            refusal = Some(error);
            ExtractionDecision::Stop
        }))
    });
    refusal.map_or(decoded.map(drop).map_err(explain), Err)
}

/// The library accepts an archive that stops between two files.
fn check_whole(archive: &Archive) -> Result<(), Obstacle> {
    let in_parts = || unsupported("it is one of several parts");
    match archive {
        Archive::Rar50Plus(rar) if rar.main.is_volume() => Err(in_parts()),
        Archive::Rar15To40(rar) if rar.main.is_volume() => Err(in_parts()),
        Archive::Rar50Plus(rar) if !matches!(rar.blocks.last(), Some(Block::End(_))) => {
            Err(obstacle::damaged("its end is missing"))
        }
        _ => Ok(()),
    }
}

fn start(member: &ArchiveMember, sink: &mut Sink) -> Result<ExtractionDecision, Obstacle> {
    let meta = &member.meta;
    if let ArchiveMemberDetail::Rar50Plus {
        redirection: Some(link),
        ..
    } = &member.detail
    {
        if COPIES.contains(&link.redirection_type) {
            sink.copy_of(&meta.name, &link.target_name)?;
        } else {
            sink.link(&meta.name, &link.target_name)?;
        }
        return Ok(ExtractionDecision::Skip);
    }
    let mode = match meta.attr_source() {
        AttrSource::Unix => meta.file_attr as u32,
        _ => 0,
    };
    let output = sink.open(&meta.name, Kind::new(meta.is_directory, mode))?;
    // Litter is decoded too: in a solid archive the next file builds on it.
    Ok(if meta.is_directory {
        ExtractionDecision::Skip
    } else {
        ExtractionDecision::Extract(Box::new(output))
    })
}

fn explain(error: Error) -> Obstacle {
    match (error.root_cause(), error.kind()) {
        // Encryption is the one feature of the library's that a reader can miss.
        (Error::FeatureDisabled { .. } | Error::Rar50Crypto(_), _)
        | (_, ErrorKind::PasswordRequired | ErrorKind::BadPassword) => obstacle::encrypted(),
        (_, ErrorKind::UnsupportedFeature | ErrorKind::ResourceLimit) => unsupported(error),
        _ => obstacle::damaged(error),
    }
}
