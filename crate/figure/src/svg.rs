//! Writes strokes as SVG. Every piece of text is escaped here.

use crate::{
    Anchor, Figure, Geometry, Ink, Layout, Mark, Panel, Point, Raster, Shape, Stroke, Theme, number,
};

const FONT: &str = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";
const DOCUMENT_WIDTH: f32 = 880.0;

/// A panel. With no `phase`, the moving marks are left for a canvas to paint.
pub fn panel(panel: &Panel, layout: &Layout, phase: Option<f32>) -> String {
    let [left, top, width, height] = layout.plot();
    let shown = panel.marks.iter().filter(|mark| phase.is_some() || !mark.moves());
    let marks: Vec<Stroke> = shown.flat_map(|mark| layout.strokes(mark, phase.unwrap_or(0.0))).collect();
    // A nested viewport clips without needing an id that is unique on the page.
    let body = format!(
        r#"{}<svg x="{left}" y="{top}" width="{width}" height="{height}" viewBox="{left} {top} {width} {height}">{}</svg>"#,
        elements(&layout.frame(panel)),
        elements(&marks),
    );
    root(layout.width, layout.height, &body)
}

/// The small picture beside a mark's label.
pub fn swatch(mark: &Mark, theme: Theme) -> String {
    let mut sample = Mark { points: Vec::new(), size: mark.size.clamp(1.5, 5.0), ..mark.clone() };
    sample.opacity = mark.opacity.max(0.3);
    let points = match &mut sample.shape {
        Shape::Area => vec![[1.0, 1.0], [21.0, 1.0], [21.0, 13.0], [1.0, 13.0]],
        Shape::Dots | Shape::Rings | Shape::Text { .. } => vec![[11.0, 7.0]],
        Shape::Raster(raster) => {
            let values = (0..11).map(|cell| cell as f32).collect();
            *raster = Raster { columns: 11, values, range: [0.0, 10.0], log: false, ..*raster };
            vec![[0.0, 13.0], [22.0, 1.0]]
        }
        _ => vec![[1.0, 7.0], [21.0, 7.0]],
    };
    root(22.0, 14.0, &elements(&Stroke::of(&sample, vec![points], theme)))
}

/// A mark's label, with the range of its colours if it has one.
pub fn legend_text(mark: &Mark) -> String {
    match &mark.shape {
        Shape::Raster(Raster { range: [low, high], .. }) => {
            format!("{}, {} to {}", mark.label, number((*low).into()), number((*high).into()))
        }
        _ => mark.label.clone(),
    }
}

/// A whole figure as a file of its own, carrying the `link` that reproduces it.
pub fn document(figure: &Figure, title: &str, link: &str, theme: Theme) -> String {
    let text =
        |at, size, text: &str| element(&Stroke::text(theme.colour(Ink::Text), at, Anchor::Start, size, text));
    let placed = |[x, y]: Point, svg: String| format!(r#"<g transform="translate({x} {y})">{svg}</g>"#);
    let (mut body, mut top) = (text([16.0, 22.0], 17.0, title), 42.0);
    let rows = figure.panels.chunk_by(|a, b| !a.wide && !b.wide).flat_map(|run| run.chunks(2));
    for row in rows {
        let width = (DOCUMENT_WIDTH - 32.0) / if row[0].wide { 1.0 } else { 2.0 };
        let mut tallest = 0f32;
        for (column, each) in row.iter().enumerate() {
            let layout = Layout::new(each, width, theme);
            body += &placed([16.0 + column as f32 * width, top], panel(each, &layout, Some(1.0)));
            tallest = tallest.max(layout.height);
        }
        top += tallest + 8.0;
    }
    for row in figure.legend().chunks(3) {
        for (column, mark) in row.iter().enumerate() {
            let left = 24.0 + column as f32 * 280.0;
            body += &placed([left, top], swatch(mark, theme));
            body += &text([left + 28.0, top + 7.0], 12.0, &legend_text(mark));
        }
        top += 20.0;
    }
    let paper = theme.colour(Ink::Paper);
    let head = format!(r#"<title>{}</title><desc>{}</desc>"#, escape(title), escape(link));
    root(
        DOCUMENT_WIDTH,
        top + 10.0,
        &format!(r#"{head}<rect width="100%" height="100%" fill="{paper}"/>{body}"#),
    )
}

fn root(width: f32, height: f32, body: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{FONT}" stroke-linecap="round" stroke-linejoin="round">{body}</svg>"#
    )
}

fn elements(strokes: &[Stroke]) -> String {
    strokes.iter().map(element).collect()
}

fn element(Stroke { geometry, colour, opacity }: &Stroke) -> String {
    let outline = |path: String, width: f32, extra: &str| {
        format!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-opacity="{opacity}" stroke-width="{width}"{extra}/>"#
        )
    };
    match geometry {
        Geometry::Lines { pieces, width, dashed } => {
            outline(path(pieces, ""), *width, if *dashed { r#" stroke-dasharray="4 5""# } else { "" })
        }
        Geometry::Dots { centres, radius } => outline(path(centres.chunks(1), "h0"), 2.0 * radius, ""),
        Geometry::Areas { pieces, crisp } => {
            let edges = if *crisp { r#" shape-rendering="crispEdges""# } else { "" };
            format!(r#"<path d="{}" fill="{colour}" fill-opacity="{opacity}"{edges}/>"#, path(pieces, "z"))
        }
        Geometry::Text { text, .. } if text.is_empty() => String::new(),
        Geometry::Text { at: [x, y], text, anchor, size, turned } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            let turn = if *turned { " rotate(-90)" } else { "" };
            format!(
                r#"<text transform="translate({x:.1} {y:.1}){turn}" dy="0.35em" font-size="{size}" text-anchor="{anchor}" fill="{colour}">{}</text>"#,
                escape(text)
            )
        }
    }
}

fn path(pieces: impl IntoIterator<Item = impl AsRef<[Point]>>, ending: &str) -> String {
    let mut data = String::new();
    for piece in pieces {
        let Some((first, rest)) = piece.as_ref().split_first() else { continue };
        push_point(&mut data, 'M', *first);
        rest.iter().for_each(|&point| push_point(&mut data, ' ', point));
        data += ending;
    }
    data
}

/// Writes tenths of a pixel as integers, which is several times faster than formatting floats.
fn push_point(data: &mut String, before: char, point: Point) {
    for (before, pixel) in [before, ','].into_iter().zip(point) {
        let tenths = (pixel.clamp(-1e5, 1e5) * 10.0).round() as i32;
        data.push(before);
        if tenths < 0 {
            data.push('-');
        }
        data.push_str(&(tenths.abs() / 10).to_string());
        data.extend(['.', char::from(b'0' + (tenths.abs() % 10) as u8)]);
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
