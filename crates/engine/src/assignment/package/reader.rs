//! Walks the folders below `data/`, handing settings down from folder to case.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::data::{Data, GroupFormat};
use super::keys::DataKeys;
use super::templates::TemplateMaker;
use crate::assignment::companions::StemIndex;
use crate::assignment::document::read_yaml;
use crate::assignment::inventory::Draft;
use crate::assignment::layout::METADATA_FILE;
use crate::assignment::listing::{ListedFile, Listing};
use crate::assignment::patterns::CasePattern;
use crate::assignment::template::{GroupTemplate, Template, Templates};

/// All that `data/` holds.
pub(super) struct DataTree<'a> {
    pub top: DataFolder,
    pub drafts: Vec<Draft>,
    pub templates: Templates,
    /// The settings of folders that have no case.
    unread_group_files: Vec<&'a ListedFile>,
}

impl DataTree<'_> {
    /// The points of such a group would be lost silently.
    pub fn refuse_empty_groups(&self) -> Result<()> {
        let unread = self.unread_group_files.iter();
        let scored = unread.filter(|file| file.folder().starts_with("secret/"));
        if let Some(path) = scored.map(|file| &file.path).min() {
            bail!(
                "{}: this group has points and no case; add one, or remove it",
                path.display()
            );
        }
        Ok(())
    }
}

/// A folder that has cases below it.
pub(super) struct DataFolder {
    /// Its path below `data/`, and so empty for that folder itself.
    pub name: String,
    /// Where its settings are, or would be.
    pub file: PathBuf,
    pub has_file: bool,
    /// With what it inherits.
    pub keys: DataKeys,
    pub children: Vec<Child>,
    /// The indices of all cases below it.
    pub cases: Range<usize>,
}

pub(super) enum Child {
    Case(usize),
    Folder(Box<DataFolder>),
}

impl DataFolder {
    pub fn subfolders(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter_map(|child| match child {
            Child::Folder(folder) => Some(&**folder),
            Child::Case(_) => None,
        })
    }

    /// It and the folders below it at any depth, each before those that it holds.
    pub fn with_descendants(&self) -> Vec<&Self> {
        let mut folders = vec![self];
        folders.extend(self.subfolders().flat_map(Self::with_descendants));
        folders
    }
}

/// `inputs` must be in the order of [`Data::inputs`].
pub(super) fn read<'a>(
    data: &'a Data,
    inputs: &'a [&'a ListedFile],
    format: GroupFormat,
    maker: &mut TemplateMaker,
) -> Result<DataTree<'a>> {
    let mut reader = Reader {
        data: &data.path,
        format,
        inputs,
        stems: StemIndex::of(&data.listing),
        maker,
        unread_group_files: data
            .group_files(format)
            .map(|file| (file.folder(), file))
            .collect(),
        drafts: Vec::with_capacity(inputs.len()),
        groups: Vec::new(),
    };
    let top = reader.read_folder("", 0..inputs.len(), &DataKeys::default())?;

    // A case of any other name, such as one that `stress` makes, is judged as a secret one.
    let mut templates = reader.groups.iter().map(|group| &group.template);
    let ungrouped = match templates.find(|template| template.group.as_deref() == Some("secret")) {
        Some(template) => template.clone(),
        None => Arc::new(reader.maker.template("secret", &top.keys)?),
    };
    Ok(DataTree {
        top,
        drafts: reader.drafts,
        templates: Templates {
            groups: reader.groups,
            ungrouped,
        },
        unread_group_files: reader.unread_group_files.into_values().collect(),
    })
}

struct Reader<'a, 'm, 'p> {
    data: &'a Path,
    format: GroupFormat,
    inputs: &'a [&'a ListedFile],
    stems: StemIndex<'a>,
    maker: &'m mut TemplateMaker<'p>,
    /// By folder.
    unread_group_files: HashMap<&'a str, &'a ListedFile>,
    drafts: Vec<Draft>,
    /// Inner folders come first, so that the first match is the closest.
    groups: Vec<GroupTemplate>,
}

impl Reader<'_, '_, '_> {
    fn read_folder(
        &mut self,
        name: &str,
        cases: Range<usize>,
        outer: &DataKeys,
    ) -> Result<DataFolder> {
        let group_file = self.unread_group_files.remove(name);
        let (own_keys, source) = match group_file {
            Some(file) => (self.read_group_keys(&file.path)?, file.path.as_path()),
            None => (DataKeys::default(), Path::new(METADATA_FILE)),
        };
        let keys = own_keys.within(outer);
        let template = self.template(name, &keys, source)?;

        let inputs = self.inputs;
        let mut children = Vec::new();
        let mut next = cases.start;
        while next < cases.end {
            if let Some(prefix) = subfolder_prefix(&inputs[next].name, name) {
                let rest = &inputs[next..cases.end];
                let end = next + rest.partition_point(|input| input.name.starts_with(prefix));
                let inner = self.read_folder(prefix.trim_end_matches('/'), next..end, &keys)?;
                children.push(Child::Folder(Box::new(inner)));
                next = end;
            } else {
                self.add_case(inputs[next], &keys, &template)?;
                children.push(Child::Case(next));
                next += 1;
            }
        }
        self.groups.push(GroupTemplate {
            patterns: vec![CasePattern::new(name)],
            template,
        });
        Ok(DataFolder {
            name: name.to_owned(),
            file: self.data.join(name).join(self.format.file_name()),
            has_file: group_file.is_some(),
            keys,
            children,
            cases,
        })
    }

    fn add_case(
        &mut self,
        input: &ListedFile,
        folder_keys: &DataKeys,
        folder_template: &Arc<Template>,
    ) -> Result<()> {
        let companions = self.stems.companions(input, &self.stems);
        let mut template = folder_template.clone();
        if let Some(file) = companions.with_ending("yaml")
            && file.file_name() != self.format.file_name()
        {
            let keys = read_case_keys(&file.path)?.within(folder_keys);
            template = self.template(input.folder(), &keys, &file.path)?;
        }
        if let Some(folder) = companions.with_ending("files") {
            Arc::make_mut(&mut template).add_files(Listing::contents(&folder.path)?);
        }
        self.drafts.push(Draft {
            name: input.stem().to_owned(),
            input: template.text_file(&input.path),
            expected: companions
                .with_ending("ans")
                .map(|file| template.text_file(&file.path)),
            template,
        });
        Ok(())
    }

    /// An error names `source`, the file that the keys come from.
    fn template(&mut self, folder: &str, keys: &DataKeys, source: &Path) -> Result<Arc<Template>> {
        let template = self.maker.template(folder, keys);
        Ok(Arc::new(
            template.with_context(|| source.display().to_string())?,
        ))
    }

    fn read_group_keys(&self, path: &Path) -> Result<DataKeys> {
        let keys = read_keys(path)?;
        let misplaced = match self.format {
            GroupFormat::Legacy => keys.current_scoring_key(),
            GroupFormat::Current => keys.legacy_scoring_key(),
        };
        refuse_misplaced(path, misplaced)?;
        Ok(keys)
    }
}

/// For `secret/a/b/1.in` in the folder `secret`, this is `secret/a/`. None for the folder's own file.
fn subfolder_prefix<'a>(file_name: &'a str, folder: &str) -> Option<&'a str> {
    let start = if folder.is_empty() {
        0
    } else {
        folder.len() + 1
    };
    let slash = start + file_name[start..].find('/')?;
    Some(&file_name[..=slash])
}

fn read_case_keys(path: &Path) -> Result<DataKeys> {
    let keys = read_keys(path)?;
    refuse_misplaced(
        path,
        keys.legacy_scoring_key().or(keys.current_scoring_key()),
    )?;
    Ok(keys)
}

fn read_keys(path: &Path) -> Result<DataKeys> {
    let keys: DataKeys = read_yaml(path)?;
    keys.refuse_unsupported()
        .with_context(|| path.display().to_string())?;
    Ok(keys)
}

fn refuse_misplaced(path: &Path, key: Option<&str>) -> Result<()> {
    if let Some(key) = key {
        bail!(
            "{}: the format has no `{key}` in this file; remove it",
            path.display()
        );
    }
    Ok(())
}
