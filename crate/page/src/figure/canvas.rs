//! Paints a panel's moving marks.

use js_sys::Array;
use leptos::prelude::window;
use safelab_figure::{Anchor, Geometry, Layout, Panel, Point, Stroke};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d as Context, HtmlCanvasElement};

/// Past this many, dots are small and squares are several times faster to fill than discs.
const MOST_ROUND_DOTS: usize = 400;

pub fn paint(canvas: &HtmlCanvasElement, panel: &Panel, layout: &Layout, phase: f32) {
    let Ok(Some(context)) = canvas.get_context("2d") else { return };
    let (context, density): (Context, f64) =
        (context.unchecked_into(), window().device_pixel_ratio().min(2.0));
    let [width, height] =
        [layout.width, layout.height].map(|size| (f64::from(size) * density).round() as u32);
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    context.clear_rect(0.0, 0.0, width.into(), height.into());
    context.save();
    _ = context.scale(density, density);
    let [left, top, width, height] = layout.plot().map(f64::from);
    context.begin_path();
    context.rect(left, top, width, height);
    context.clip();
    context.set_line_cap("round");
    context.set_line_join("round");
    for mark in panel.marks.iter().filter(|mark| mark.moves()) {
        layout.strokes(mark, phase).iter().for_each(|stroke| draw(&context, stroke));
    }
    context.restore();
}

fn trace(context: &Context, piece: &[Point]) {
    for (index, &[x, y]) in piece.iter().enumerate() {
        (if index == 0 { Context::move_to } else { Context::line_to })(context, x.into(), y.into());
    }
}

fn draw(context: &Context, Stroke { geometry, colour, opacity }: &Stroke) {
    context.set_global_alpha((*opacity).into());
    context.set_fill_style_str(colour);
    context.set_stroke_style_str(colour);
    context.begin_path();
    match geometry {
        Geometry::Lines { pieces, width, dashed } => {
            context.set_line_width((*width).into());
            let dashes = if *dashed { Array::of2(&4.into(), &5.into()) } else { Array::new() };
            _ = context.set_line_dash(&dashes);
            // One long path that crosses itself is far slower to stroke than its pieces.
            for piece in pieces {
                context.begin_path();
                trace(context, piece);
                context.stroke();
            }
        }
        Geometry::Areas { pieces, .. } => {
            pieces.iter().for_each(|piece| trace(context, piece));
            context.fill();
        }
        Geometry::Dots { centres, radius } => {
            let (radius, side) = (f64::from(*radius), 1.77 * f64::from(*radius));
            for [x, y] in centres.iter().map(|centre| centre.map(f64::from)) {
                if centres.len() > MOST_ROUND_DOTS {
                    context.fill_rect(x - side / 2.0, y - side / 2.0, side, side);
                } else {
                    context.begin_path();
                    _ = context.arc(x, y, radius, 0.0, std::f64::consts::TAU);
                    context.fill();
                }
            }
        }
        Geometry::Text { at: [x, y], text, anchor, size, .. } => {
            context.set_font(&format!("{size}px system-ui, sans-serif"));
            context.set_text_baseline("middle");
            context.set_text_align(match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "center",
                Anchor::End => "end",
            });
            _ = context.fill_text(text, (*x).into(), (*y).into());
        }
    }
}
