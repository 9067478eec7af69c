//! Which rows of the worksheet go with each folder of the download.
//!
//! A group's folder has the same shape as a student's. It may have any name, and its number may be
//! some participant's too. So only the class as a whole tells whether the folders are groups'.

use model::text::folded;
use model::{Added, SubmissionReport};

use crate::worksheet::{Enrolment, Roster, RowMatch, group_key};

#[derive(Clone, Copy, Debug, PartialEq)]
enum FolderOwners {
    Groups,
    People,
    /// No name supports either, as under blind marking.
    Unknown,
}

pub(super) fn match_rows<'s>(
    roster: &Roster<'s>,
    students: &[SubmissionReport],
) -> Vec<RowMatch<'s>> {
    let owners = folder_owners(roster, students);
    tracing::debug!(?owners, "decided whose the Moodle folders are");
    students
        .iter()
        .map(|student| match_folder(roster, student, owners))
        .collect()
}

fn folder_owners(roster: &Roster, students: &[SubmissionReport]) -> FolderOwners {
    let (mut groups, mut people) = (0, 0);
    for student in students {
        if student.upload_digest.is_none() || student.origin.added == Some(Added::ByHand) {
            continue;
        }
        groups += usize::from(!roster.in_group(&student.name).is_empty());
        people += usize::from(!roster.with_id_and_name(student).is_empty());
    }
    if groups == 0 && people == 0 {
        FolderOwners::Unknown
    } else if groups >= people {
        FolderOwners::Groups
    } else {
        FolderOwners::People
    }
}

fn match_folder<'s>(
    roster: &Roster<'s>,
    student: &SubmissionReport,
    owners: FolderOwners,
) -> RowMatch<'s> {
    let mut members = roster.in_group(&student.name).to_vec();
    if owners != FolderOwners::People && !members.is_empty() {
        // Another group may have the same name, and have handed in nothing.
        if members.iter().any(|member| member.states_time) {
            members.retain(|member| member.states_time);
        }
        return RowMatch::Group(members);
    }
    let &[own] = roster.with_id(student) else {
        return RowMatch::Unsure(Vec::new());
    };
    if let Some(group) = group_of_copy(&student.name, own) {
        let teammates = roster.in_group(group).to_vec();
        if !teammates.is_empty() {
            return RowMatch::Own { own, teammates };
        }
    }
    let is_theirs = match owners {
        FolderOwners::Groups => {
            student.upload_digest.is_none() || !roster.with_id_and_name(student).is_empty()
        }
        FolderOwners::People => true,
        FolderOwners::Unknown => !names_conflict(&own.name, &student.name),
    };
    if is_theirs {
        RowMatch::alone(own)
    } else {
        RowMatch::Unsure(vec![own])
    }
}

/// Older releases give each member a copy of the work, named like `Team Red-Ada Example`.
fn group_of_copy<'s>(folder_name: &str, member: &'s Enrolment) -> Option<&'s String> {
    let folder_name = group_key(folder_name);
    member.groups.iter().find(|group| {
        let rest = folder_name.strip_prefix(&group_key(group));
        rest.is_some_and(|rest| rest.starts_with('-'))
    })
}

/// Whether the names have no word in common. Under blind marking, the sheet has no name to compare.
fn names_conflict(on_sheet: &str, in_download: &str) -> bool {
    let (on_sheet, in_download) = (folded(on_sheet), folded(in_download));
    let words: Vec<_> = on_sheet
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    !words.is_empty() && !words.iter().any(|word| in_download.contains(word))
}
