//! Where a record came from, and how that decides its run.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    /// Passes through archives as through folders.
    pub path: String,
    /// The folder or archive that the user gave. Empty for a file given by itself.
    pub root: String,
}

/// A file's name without its folders and known endings. Model names hold dots, so other endings stay.
pub fn stem(path: &str) -> &str {
    const ENDINGS: [&str; 14] = [
        "gz", "zst", "zip", "tgz", "tar", "jsonl", "ndjson", "json", "traj", "eval", "csv", "tsv", "txt",
        "parquet",
    ];
    let mut name = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
    while let Some((start, end)) = name.rsplit_once('.')
        && !start.is_empty()
        && ENDINGS.contains(&end.to_lowercase().as_str())
    {
        name = start;
    }
    name
}

impl Place {
    pub fn stem(&self) -> &str {
        stem(&self.path)
    }

    pub fn parts(&self) -> Vec<&str> {
        self.path.split('/').collect()
    }

    pub fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn ending(&self) -> String {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        name.rsplit_once('.').map_or(String::new(), |(_, ending)| ending.to_lowercase())
    }

    /// The name of a run that spans several files and names no model.
    pub fn root_name(&self) -> &str {
        if self.root.is_empty() { "files" } else { stem(&self.root) }
    }
}

/// What decides the run of one result.
pub struct Membership<'a> {
    pub place: &'a Place,
    /// Empty when the file names none.
    pub model: &'a str,
    pub id: String,
}

/// Results go by their model, or else by the path that the user gave. Where different files under that
/// path answer the same instances, they are several runs, told apart by a folder or file name.
/// Gives each run's name, and the places of its results.
pub fn into_runs<'a>(results: impl Iterator<Item = Membership<'a>>) -> Vec<(String, Vec<usize>)> {
    let members = &results.collect::<Vec<_>>();
    let mut groups: BTreeMap<(&str, &str), Vec<usize>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        let root = if member.model.is_empty() { member.place.root.as_str() } else { "" };
        groups.entry((member.model, root)).or_default().push(index);
    }
    let mut runs = Vec::new();
    for ((model, _), group) in groups {
        let first = members[group[0]].place;
        match split(members, &group) {
            Some(parts) => runs.extend(parts.into_iter().map(|(part, indices)| {
                (
                    if model.is_empty() { stem(part).into() } else { format!("{model} · {}", stem(part)) },
                    indices,
                )
            })),
            None if !model.is_empty() => runs.push((model.into(), group)),
            None if group.iter().all(|&index| members[index].place == first) => {
                runs.push((first.stem().into(), group))
            }
            None => runs.push((first.root_name().into(), group)),
        }
    }
    runs
}

fn split<'a>(members: &[Membership<'a>], group: &[usize]) -> Option<BTreeMap<&'a str, Vec<usize>>> {
    let overlaps = |indices: &[usize]| {
        let mut files = BTreeMap::new();
        let mut members = indices.iter().map(|&index| &members[index]);
        members.any(|member| *files.entry(&member.id).or_insert(member.place) != member.place)
    };
    if !overlaps(group) {
        return None;
    }
    let is_one_instance = group.iter().all(|&index| members[index].id == members[group[0]].id);
    let depth = group.iter().map(|&index| members[index].place.path.split('/').count()).max()?;
    (0..depth).find_map(|level| {
        let mut parts: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &index in group {
            let path = &members[index].place.path;
            parts.entry(path.split('/').nth(level).unwrap_or_default()).or_default().push(index);
        }
        // One run for each result would mean that a stray copy had split the folder.
        let is_plausible = is_one_instance || parts.len() < group.len();
        (is_plausible && !parts.values().any(|part| overlaps(part))).then_some(parts)
    })
}
