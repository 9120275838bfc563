use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

/// A project's folder, beside a folder that is not the project's.
struct Disk(TempDir);

impl Disk {
    fn new(files: &[&str]) -> Self {
        let disk = Self(TempDir::new().unwrap());
        for file in files.iter().chain(&["data/a.csv", "../other/secret.csv"]) {
            let path = disk.base().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        disk
    }

    fn base(&self) -> PathBuf {
        self.0.path().canonicalize().unwrap().join("project")
    }

    fn link(self, name: &str, to: &str) -> Self {
        symlink(to, self.base().join(name)).unwrap();
        self
    }

    fn grant(&self, ceiling: &Ceiling, access: Access, text: &str) -> Result<Granted, String> {
        let mut granted = Granted::new(&self.base(), ceiling);
        match access {
            Access::Url => granted.add_host(text)?,
            _ => granted.add_path(access, text).map_err(|report| report.message)?,
        }
        Ok(granted)
    }

    fn reading(&self, text: &str) -> Granted {
        self.grant(&Ceiling::OwnRights, Access::Read, text).unwrap()
    }

    fn ceiling(&self) -> Ceiling {
        Ceiling::Within { folders: vec![self.base()], hosts: vec!["api.example:443".parse().unwrap()] }
    }
}

#[test]
fn no_grant_passes_the_ceiling() {
    let disk = Disk::new(&[]).link("out", "../other").link("dangling", "../other/new.csv");
    let grant = |access, text| disk.grant(&disk.ceiling(), access, text);
    for path in ["data/a.csv", "data", "data/*.csv", "new.csv"] {
        grant(Access::Read, path).unwrap();
    }
    let outside =
        ["../other", "../other/*", "out/secret.csv", "dangling", "no/../../other", "-", "/dev/fd/3"];
    for path in outside {
        assert!(grant(Access::Read, path).unwrap_err().contains("the operator allows"), "{path}");
    }
    for pattern in ["*/../../other/*", "o*/*"] {
        assert_eq!(grant(Access::Read, pattern).unwrap().glob(pattern).unwrap_err().code, "not-found");
    }
    grant(Access::Url, "https://API.example/orders").unwrap();
    for host in ["api.example:80", "https://other.example/"] {
        assert!(grant(Access::Url, host).unwrap_err().contains("the operator allows"));
    }
}

#[test]
fn patterns_match_as_in_a_shell() {
    let disk = Disk::new(&["data/b.txt", "data/.hidden.csv", "data/x/y/c.csv", "data/.git/d.csv", "-"]);
    let found = |pattern| disk.reading(pattern).glob(pattern).unwrap();
    assert_eq!(found("data/*.csv"), ["data/a.csv"]);
    assert_eq!(found("data/.*.csv"), ["data/.hidden.csv"]);
    assert_eq!(found("data/**/*.csv"), ["data/a.csv", "data/x/y/c.csv"]);
    assert_eq!(found("data/**"), ["data/a.csv", "data/b.txt", "data/x/y/c.csv"]);
    assert_eq!(found("d?ta/[x-z]/y/c.csv"), ["data/x/y/c.csv"]);
    assert_eq!(found("*"), ["./-"]);
}

#[test]
fn a_guests_pattern_stays_in_its_folder_and_ends() {
    let disk = Disk::new(&[]).link("data/out", "../../other").link("data/p", ".").link("data/q", ".");
    let granted = disk.reading("data");
    assert_eq!(granted.glob("data/**/**/**/*").unwrap(), ["data/a.csv"]);
    for pattern in ["data/.*/.*/other/*", "data/o*/*", "data/*/secret.csv"] {
        assert_eq!(granted.glob(pattern).unwrap_err().code, "not-found");
    }
    for pattern in ["data/out/*", "data/*/../../*", "*"] {
        assert!(granted.glob(pattern).unwrap_err().is_denial());
    }
}

#[test]
fn a_long_or_deep_path_costs_the_host_little() {
    let granted = Disk::new(&[]).reading("data");
    assert_eq!(granted.readable(&"data/".repeat(1 << 20)).unwrap_err().code, "bad-path");
    assert!(granted.readable(&format!("data/{}../x", "a/".repeat(2000))).unwrap_err().is_denial());
}
