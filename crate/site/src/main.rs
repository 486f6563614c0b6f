//! Finishes the site in the folder that Trunk has staged: adds the manifest, modules and gallery pictures,
//! then moves everything but `index.html` into a folder named after its contents, so that no cache can
//! mix two builds. Given the word `package`, it builds the npm package's module instead.

mod markdown;
mod modules;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use safelab_engine::native;
use safelab_experiment::protocol::encode;
use safelab_experiment::{LabSpec, Timing};
use safelab_figure::{Axis, Layout, Panel, Theme, svg};
use safelab_inspect::samples::{self, Sample};
use safelab_inspect::{Session, View};
use safelab_labs::LABS;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

/// The masthead names these, and the gallery has the rest.
const HEADLINE_LABS: usize = 3;

fn main() -> Result<()> {
    if std::env::args().any(|word| word == "package") {
        return modules::build_package();
    }
    let site = PathBuf::from(std::env::var_os("TRUNK_STAGING_DIR").context("Trunk runs this after a build")?);
    let mut manifest = Vec::new();
    for spec in safelab_labs::catalogue() {
        let explanation =
            markdown::to_html(&spec.explanation).with_context(|| format!("{}'s explanation", spec.id))?;
        manifest.push(LabSpec { explanation, ..spec.clone() });
        fs::copy(&spec.source, site.join(format!("{}-source.txt", spec.id)))
            .with_context(|| spec.source.clone())?;
        if modules::is_wanted(&spec.id) {
            write_pictures(&site, &spec.id, picture(spec)?)?;
        }
    }
    write_pictures(&site, "inspect", safelab_inspect::picture())?;
    fs::write(site.join("findings.json"), findings()?)?;
    fs::write(site.join("manifest.bin"), encode(&manifest))?;
    for spec in &manifest {
        fs::write(site.join(format!("manifest-{}.bin", spec.id)), encode(&vec![spec]))?;
    }
    let ids: Vec<&str> = manifest.iter().map(|spec| spec.id.as_str()).collect();
    modules::build_all(&manifest, &site)?;

    let links = manifest[..HEADLINE_LABS]
        .iter()
        .map(|spec| format!(r##"<a href="#/{}">{}</a>"##, spec.id, spec.title));
    let index = site.join("index.html");
    let page = fs::read_to_string(&index)?
        .replace("LABS", &ids.join(" "))
        .replace("HEAVY", &manifest.iter().flat_map(heavy_pairs).collect::<Vec<_>>().join(" "))
        .replace("NAVIGATION", &links.collect::<String>());
    let (folder, files) = version(&site)?;
    let offline = fs::read_to_string("www/offline.js")?.replace("FILE_NAMES", &files.join(" "));
    fs::write(site.join("offline.js"), offline.replace("BUILD/", &folder))?;
    Ok(fs::write(&index, page.replace("BUILD/", &folder))?)
}

/// The parts of a lab's links that call for its full module, each as `lab?key=value`.
fn heavy_pairs(spec: &LabSpec) -> Vec<String> {
    let heavy =
        spec.settings.iter().filter_map(|setting| Some((setting.key.clone(), setting.heavy.clone()?)));
    let presets =
        spec.presets.iter().filter(|preset| heavy.clone().any(|pair| preset.values.contains(&pair)));
    let pairs = heavy.clone().chain(presets.map(|preset| ("preset".into(), preset.id.clone())));
    pairs.map(|(key, value)| format!("{}?{key}={value}", spec.id)).collect()
}

/// For the claims board: each benchmark's title, the link to its sample, and its paper's claims on that sample.
fn findings() -> Result<String> {
    let judge = |sample: &Sample| {
        let (link, mut session) =
            (format!("inspect?sample={}&{}", sample.id, sample.query), Session::default());
        session.load(samples::inputs(sample.id)?, &mut |_, _| ());
        let claims = session.report(&View::parse(&link)?)?.claims;
        Ok((sample.title, link, claims))
    };
    Ok(serde_json::to_string(&samples::ALL.iter().map(judge).collect::<Result<Vec<_>>>()?)?)
}

/// The first panel of a lab's default view.
fn picture(spec: &LabSpec) -> Result<Panel> {
    let (first, link) = (&spec.figures[0], format!("{}?seeds=1", spec.id));
    let mut figure = match first.timing {
        Timing::Report => native::report(LABS, &link)?.figures.remove(0),
        _ => native::scene(LABS, &link, &first.id)?,
    };
    Ok(figure.panels.remove(0))
}

/// A panel without its axes, in both themes.
fn write_pictures(site: &Path, id: &str, panel: Panel) -> Result<()> {
    let bare = |axis: Axis| Axis { title: String::new(), names: Vec::new(), ..axis };
    let panel = Panel { title: String::new(), x: bare(panel.x), y: bare(panel.y), aspect: 1.0, ..panel };
    for (theme, name) in [(Theme::Light, "light"), (Theme::Dark, "dark")] {
        let image = svg::panel(&panel, &Layout::new(&panel, 340.0, theme), Some(1.0));
        fs::write(site.join(format!("{id}-{name}.svg")), image)?;
    }
    Ok(())
}

/// Moves the build into its folder, and gives the folder's name and its files.
fn version(site: &Path) -> Result<(String, Vec<String>)> {
    let (mut hash, mut files) = (Xxh3::new(), Vec::new());
    for entry in WalkDir::new(site).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hash.update(&fs::read(entry.path())?);
            files.push(entry.path().strip_prefix(site)?.to_string_lossy().replace('\\', "/"));
        }
    }
    let folder = format!("build-{:012x}/", hash.digest() >> 16);
    let names = fs::read_dir(site)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    fs::create_dir(site.join(&folder))?;
    for name in names.iter().filter(|name| *name != "index.html") {
        fs::rename(site.join(name), site.join(&folder).join(name))?;
    }
    files.retain(|file| file != "index.html");
    Ok((folder, files))
}
