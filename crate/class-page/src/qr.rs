//! A link as a QR code, or the reason why a phone could not use it.

use leptos::prelude::*;
use qrcode::{Color, EcLevel, QrCode};

/// Past this, the modules are too fine to scan across a room.
const LONGEST_SCANNABLE: usize = 850;
const QUIET_ZONE: usize = 4;

fn picture(url: &str) -> Option<String> {
    let code = QrCode::with_error_correction_level(url, EcLevel::L)
        .ok()
        .filter(|_| url.len() <= LONGEST_SCANNABLE)?;
    let (width, side) = (code.width(), code.width() + 2 * QUIET_ZONE);
    let dark = code.to_colors().into_iter().enumerate().filter(|(_, colour)| *colour == Color::Dark);
    let path: String = dark
        .map(|(index, _)| format!("M{} {}h1v1h-1z", index % width + QUIET_ZONE, index / width + QUIET_ZONE))
        .collect();
    Some(format!(
        r#"<svg viewBox="0 0 {side} {side}" shape-rendering="crispEdges"><path d="M0 0h{side}v{side}H0z" fill="white"/><path d="{path}"/></svg>"#
    ))
}

fn is_local() -> bool {
    let host = location().hostname().unwrap_or_default();
    ["", "localhost", "[::1]", "0.0.0.0"].contains(&host.as_str())
        || host.starts_with("127.")
        || host.ends_with(".localhost")
}

#[component]
pub fn Qr(url: Signal<String>) -> impl IntoView {
    let code = move || match picture(&url.read()) {
        Some(svg) => {
            view! { <div role="img" aria-label="QR code of this experiment's link" inner_html=svg></div> }
                .into_any()
        }
        None => view! { <p class="refusal">"This link is too long to scan. Copy it instead."</p> }.into_any(),
    };
    view! {
        <div class="qr">
            {code}
            {is_local().then(|| view! { <p class="refusal">"This address is local to this computer, so phones cannot open it."</p> })}
        </div>
    }
}
