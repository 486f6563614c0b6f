//! Writes instances and overviews as HTML, for the page and for exported files alike.
//!
//! Everything from a file passes through [`escape`], or is an image that has been recognised and re-encoded.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;
use safelab_figure::{Figure, Layout, Panel, Theme, svg};

use crate::input::Json;
use crate::sheet::Tone;
use crate::view::query;

const TEXT_BYTES: usize = 200_000;
/// Indenting can make deep JSON a hundred times larger.
const INDENTED_BYTES: usize = 1 << 20;
const PAGE_BYTES: usize = 64 << 20;
const TABLE_ROWS: usize = 500;

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn clipped(text: &str) -> String {
    match text.len() > TEXT_BYTES {
        true => format!(
            "{}\n… {} more bytes are in the file",
            &text[..text.floor_char_boundary(TEXT_BYTES)],
            text.len() - TEXT_BYTES
        ),
        false => text.into(),
    }
}

/// The attribute that makes a click change these keys of the link.
pub fn sets(pairs: &[(&str, &str)]) -> String {
    format!(r#"data-set="{}""#, escape(&query(pairs.iter().copied())))
}

/// Absent unless the bytes are a PNG, JPEG, GIF or WebP image.
pub fn image_url(bytes: &[u8]) -> Option<String> {
    let kind = match imagesize::image_type(bytes).ok()? {
        ImageType::Png => "png",
        ImageType::Jpeg => "jpeg",
        ImageType::Gif => "gif",
        ImageType::Webp => "webp",
        _ => return None,
    };
    Some(format!("data:image/{kind};base64,{}", STANDARD.encode(bytes)))
}

/// A table's cell, already escaped.
pub struct Cell(String);

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self(escape(&clipped(text.as_ref())))
    }
}

impl Cell {
    pub fn badge(tone: Tone, text: &str) -> Self {
        Self(format!(r#"<span class="badge {}">{}</span>"#, tone.class(), escape(text)))
    }

    pub fn aside(self, text: &str) -> Self {
        Self(format!("{} <small>{}</small>", self.0, escape(text)))
    }

    pub fn sets(self, pairs: &[(&str, &str)]) -> Self {
        Self(format!(r#"<button class="link" {}>{}</button>"#, sets(pairs), self.0))
    }

    pub fn filters(self, filter: &str) -> Self {
        self.sets(&[("q", filter), ("item", "")])
    }
}

pub struct Html {
    pub text: String,
    pub width: f32,
    pub theme: Theme,
}

impl Html {
    pub fn new(width: f32, theme: Theme) -> Self {
        Self { text: String::new(), width: width.max(240.0), theme }
    }

    /// A small transcript can name one large attachment any number of times.
    pub fn is_full(&self) -> bool {
        self.text.len() > PAGE_BYTES
    }

    /// Markup written by this crate, in which any text is already escaped.
    pub fn markup(&mut self, markup: &str) {
        self.text += markup;
    }

    pub fn heading(&mut self, text: &str) {
        self.text += &format!("<h3>{}</h3>", escape(text));
    }

    pub fn note(&mut self, text: &str) {
        self.text += &format!(r#"<p class="help">{}</p>"#, escape(text));
    }

    pub fn badge(&mut self, tone: Tone, text: &str) {
        self.text += &Cell::badge(tone, text).0;
    }

    pub fn prose(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.text += &format!(r#"<div class="passage">{}</div>"#, escape(&clipped(text.trim())));
        }
    }

    /// Code or output. A unified diff gets its colours.
    pub fn code(&mut self, text: &str) {
        let text = clipped(text.trim_matches(['\n', '\r']));
        let is_diff = text.contains("\n@@ ") && (text.contains("\n+++ ") || text.starts_with("diff "));
        let line = |line: &str| match line.chars().next().filter(|_| is_diff) {
            Some('+') => format!("<ins>{}</ins>", escape(line)),
            Some('-') => format!("<del>{}</del>", escape(line)),
            _ => escape(line),
        };
        if !text.is_empty() {
            self.text += &format!(
                r#"<pre tabindex="0">{}</pre>"#,
                text.split_inclusive('\n').map(line).collect::<String>()
            );
        }
    }

    /// A value under a heading, unless it is empty.
    pub fn field(&mut self, title: &str, value: Json) {
        if !value.text().trim().is_empty() && !matches!(value.raw(), b"[]" | b"{}") {
            self.heading(title);
            self.value(value);
        }
    }

    pub fn value(&mut self, value: Json) {
        let text = value.text();
        if value.is_list() || value.is_object() {
            let tree = Some(&text).filter(|text| text.len() <= INDENTED_BYTES);
            let tree = tree.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
            self.code(&tree.map_or(text.to_string(), |tree| format!("{tree:#}")));
        } else if text.contains("\n@@ ") {
            self.code(&text);
        } else if !(text.starts_with("data:image/") && self.encoded_image(&text)) {
            self.prose(&text);
        }
    }

    /// Shows base64, bare or in a data URL. False if it is not an image.
    pub fn encoded_image(&mut self, text: &str) -> bool {
        let bytes = STANDARD.decode(text.rsplit(',').next().unwrap_or_default());
        let url = bytes.ok().and_then(|bytes| image_url(&bytes));
        url.inspect(|url| self.text += &format!(r#"<img alt="An image from the record" src="{url}">"#))
            .is_some()
    }

    pub fn folded(&mut self, title: &str, content: impl FnOnce(&mut Self)) {
        self.text += &format!("<details><summary>{}</summary>", escape(title));
        content(self);
        self.text += "</details>";
    }

    pub fn table(&mut self, columns: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) {
        let head: String =
            columns.iter().map(|name| format!(r#"<th scope="col">{}</th>"#, escape(name))).collect();
        let row = |cells: Vec<Cell>| {
            format!(
                "<tr>{}</tr>",
                cells.iter().map(|cell| format!("<td>{}</td>", cell.0)).collect::<String>()
            )
        };
        let mut rows = rows.into_iter();
        let body: String = rows.by_ref().take(TABLE_ROWS).map(row).collect();
        if !body.is_empty() {
            self.text += &format!(
                r#"<div class="scroller" tabindex="0"><table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"#
            );
        }
        if rows.next().is_some() {
            self.note(&format!("Only the first {TABLE_ROWS} rows are shown."));
        }
    }

    /// Panels side by side where they fit, over one legend.
    pub fn figure(&mut self, panels: Vec<Panel>) {
        let across = if self.width >= 640.0 { panels.len().clamp(1, 2) } else { 1 };
        let width = (self.width / across as f32 - 12.0).min(620.0).floor();
        let figure = Figure::new("", panels);
        self.text += r#"<div class="plots">"#;
        for panel in &figure.panels {
            let picture = svg::panel(panel, &Layout::new(panel, width, self.theme), Some(1.0));
            self.text +=
                &format!(r#"<div role="img" aria-label="{}">{picture}</div>"#, escape(&panel.summary()));
        }
        self.text += r#"</div><ul class="legend">"#;
        for mark in figure.legend() {
            let swatch = svg::swatch(mark, self.theme);
            self.text +=
                &format!(r#"<li><span aria-hidden="true">{swatch}</span>{}</li>"#, escape(&mark.label));
        }
        self.text += "</ul>";
    }
}
