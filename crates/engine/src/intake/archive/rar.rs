//! Rar archives.

use std::fs::File;

use model::Obstacle;
use rars::rar50::Block;
use rars::{
    Archive, ArchiveMember, ArchiveMemberDetail, ArchiveReadOptions, ArchiveReader, AttrSource,
    Error, ErrorKind, ExtractionDecision,
};

use super::limits::{DECODER_MEMORY, UnpackLimits};
use super::sink::{EntryKind, Sink};
use crate::intake::obstacle;

/// RAR 5's redirection types for a hard link and a copy. The lower ones are symbolic links.
const HARD_LINK_TYPES: [u64; 2] = [4, 5];

pub fn unpack(file: File, sink: &mut Sink) -> Result<(), Obstacle> {
    let options = ArchiveReadOptions::new()
        .with_max_header_count(UnpackLimits::CLASS.entries as u64)
        .with_max_reader_workspace_bytes(DECODER_MEMORY.0)
        .with_max_total_output_bytes(sink.limits().bytes.0);
    let archive = ArchiveReader::read_reader_with_options(file, options).map_err(to_obstacle)?;
    check_whole(&archive)?;
    let members: Vec<_> = archive.members().map(|member| member.meta).collect();
    if members.iter().any(|member| member.is_encrypted) {
        return Err(obstacle::encrypted());
    }
    let listing: Vec<_> = members
        .iter()
        .map(|member| (member.name_bytes(), member.unpacked_size))
        .collect();
    sink.check_listing(&listing)?;
    // The callback cannot return our kind of error, so it is kept here.
    let mut refusal = None;
    let decoded = archive.extract_with_control(options, |member| match start_entry(member, sink) {
        Ok(decision) => Ok(decision),
        Err(error) => {
            refusal = Some(error);
            Ok(ExtractionDecision::Stop)
        }
    });
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    decoded.map_err(to_obstacle)?;
    Ok(())
}

/// The library accepts an archive that stops between two files.
fn check_whole(archive: &Archive) -> Result<(), Obstacle> {
    let multi_volume = || obstacle::unsupported("it is one of several parts");
    match archive {
        Archive::Rar50Plus(rar) if rar.main.is_volume() => Err(multi_volume()),
        Archive::Rar15To40(rar) if rar.main.is_volume() => Err(multi_volume()),
        Archive::Rar50Plus(rar) if !matches!(rar.blocks.last(), Some(Block::End(_))) => {
            Err(obstacle::damaged("its end is missing"))
        }
        _ => Ok(()),
    }
}

fn start_entry(member: &ArchiveMember, sink: &mut Sink) -> Result<ExtractionDecision, Obstacle> {
    let meta = &member.meta;
    if let ArchiveMemberDetail::Rar50Plus {
        redirection: Some(link),
        ..
    } = &member.detail
    {
        if HARD_LINK_TYPES.contains(&link.redirection_type) {
            sink.add_hard_link(&meta.name, &link.target_name)?;
        } else {
            sink.add_symlink(&meta.name, &link.target_name)?;
        }
        return Ok(ExtractionDecision::Skip);
    }
    let mode = match meta.attr_source() {
        AttrSource::Unix => meta.file_attr as u32,
        _ => 0,
    };
    let writer = sink.open(&meta.name, EntryKind::new(meta.is_directory, mode))?;
    // Litter is decoded too: in a solid archive the next file builds on it.
    Ok(if meta.is_directory {
        ExtractionDecision::Skip
    } else {
        ExtractionDecision::Extract(Box::new(writer))
    })
}

fn to_obstacle(error: Error) -> Obstacle {
    match (error.root_cause(), error.kind()) {
        // Encryption is the only feature of the library that is switched off.
        (Error::FeatureDisabled { .. } | Error::Rar50Crypto(_), _)
        | (_, ErrorKind::PasswordRequired | ErrorKind::BadPassword) => obstacle::encrypted(),
        (_, ErrorKind::UnsupportedFeature | ErrorKind::ResourceLimit) => {
            obstacle::unsupported(error)
        }
        _ => obstacle::damaged(error),
    }
}
