//! Keeps a file in a shared folder from choosing where `AUTOGRADE_TOKEN` goes.
//!
//! The address of the last pull lies in the assignment folder, which others may write to. So that
//! token goes to a remembered address only if this user has once named its site for this token.
//! Only a digest of the pair is kept, in a folder of the user's own.

use std::fs::File;
use std::path::PathBuf;

use lms::api::{Address, Token};
use model::log::OrLog;
use model::storage::{create_private_folder, folder_of, state_folder};

fn marker(address: &Address, token: &Token) -> Option<PathBuf> {
    let name = token.fingerprint(address.site());
    Some(state_folder()?.join("known-sites").join(name))
}

pub fn is_token_known(address: &Address, token: &Token) -> bool {
    marker(address, token).is_some_and(|path| path.exists())
}

/// Notes that the user has chosen to send this token there.
pub fn remember_token_site(address: &Address, token: &Token) {
    if let Some(path) = marker(address, token) {
        create_private_folder(folder_of(&path))
            .and_then(|()| File::create(&path))
            .or_log("remember the token's site");
    }
}
