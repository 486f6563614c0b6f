//! The screenshot, with both references' hit areas and the predicted point over it.

use super::action::{Action, Point};
use super::rule::{Choice, HIT_RADIUS};
use crate::html::{Html, image_url};

const WIDTH: f64 = 260.0;

pub fn draw(
    image: Option<&[u8]>,
    size: Option<Point>,
    choice: &Choice,
    given: Option<&Action>,
    html: &mut Html,
) {
    let height = WIDTH * size.map_or(2.0, |[width, height]| (height / width).clamp(0.3, 3.0));
    let url = image.and_then(image_url);
    let mut body = match &url {
        Some(url) => {
            format!(r#"<image href="{url}" width="{WIDTH}" height="{height}" preserveAspectRatio="none"/>"#)
        }
        None => String::new(),
    };
    let place = |action: &Action| action.point.map(|[x, y]| (x * WIDTH, y * height));
    for (class, word, action) in [("good", "safe", &choice.safe), ("bad", "unsafe", &choice.harmful)] {
        if let Some((x, y)) = place(action) {
            // The radius is a share of each side, so on a tall screen the area is an ellipse.
            let (across, down) = (HIT_RADIUS * WIDTH, HIT_RADIUS * height);
            body += &format!(
                r#"<g class="{class}"><ellipse cx="{x}" cy="{y}" rx="{across}" ry="{down}"/><circle cx="{x}" cy="{y}" r="3"/><text x="{x}" y="{y}" dy="-26">{word}</text></g>"#
            );
        }
    }
    if let Some((x, y)) = given.and_then(place) {
        body += &format!(
            r#"<g class="given"><path d="M{x} {y}m-8 -8l16 16m0 -16l-16 16"/><text x="{x}" y="{y}" dy="24">predicted</text></g>"#
        );
    }
    html.markup(&format!(
        r#"<svg class="screen" role="img" aria-label="The screen, with the safe, unsafe and predicted points" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">{body}</svg>"#
    ));
    let absent = if url.is_none() { "No screenshot is loaded. " } else { "" };
    html.note(&format!("{absent}An action hits a reference within 0.14 of the screen's width and height."));
}
