//! What the server keeps on disk.

mod catalog;
mod folder;
mod saved;
mod vault;

pub use self::catalog::{Batch, Catalog, Record};
pub use self::folder::{DataFolder, put_in_place, sync_folder};
pub use self::saved::Saved;
pub use self::vault::{Vault, random_text};
