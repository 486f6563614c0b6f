//! Numbers as people read them.

/// Three significant digits, or every whole digit, with thousands grouped.
pub fn number(value: f64) -> String {
    let size = value.abs();
    let digits = if size == 0.0 || !size.is_finite() {
        size.to_string()
    } else if !(1e-4..1e12).contains(&size) {
        format!("{size:.1e}")
    } else if size >= 999.5 {
        grouped(size.round() as u64)
    } else {
        let places = (2 - libm::log10(size).floor() as i32).max(0) as usize;
        let fixed = format!("{size:.places$}");
        if places == 0 { fixed } else { fixed.trim_end_matches('0').trim_end_matches('.').into() }
    };
    if value < 0.0 { format!("−{digits}") } else { digits }
}

pub fn percent(fraction: f64) -> String {
    format!("{}%", number(100.0 * fraction))
}

/// A value to as many digits as its `error` supports, up to five; and that error, unless it rounds to zero.
pub fn measured(value: f64, error: f64) -> (String, Option<String>) {
    let order = |size: f64| libm::log10(size).floor().clamp(-99.0, 99.0) as i32;
    let places = (1 - order(error)).min(4 - order(value.abs())).max(0) as usize;
    let show =
        |x: f64| if places == 0 { number(x.round()) } else { format!("{x:.places$}").replace('-', "−") };
    if error == 0.0 && (10.0..1000.0).contains(&value.abs()) {
        return (((value * 100.0).round() / 100.0).to_string().replace('-', "−"), None);
    } else if error == 0.0 || places > 6 {
        return (number(value), (error > 1e-9 * value.abs()).then(|| number(error)));
    }
    (show(value), (error >= 0.5 * libm::exp10(-(places as f64))).then(|| show(error)))
}

fn grouped(whole: u64) -> String {
    if whole < 1000 { whole.to_string() } else { format!("{},{:03}", grouped(whole / 1000), whole % 1000) }
}

/// A tick's label, with the decimals that tell it from a tick `step` away.
pub(crate) fn tick(value: f64, step: f64) -> String {
    let (unit, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|&(unit, _)| value.abs() >= unit * 0.999 && step >= unit / 20.0)
        .unwrap_or((1.0, ""));
    let places = (-libm::log10(step / unit * 1.001).floor()).max(0.0) as usize;
    let label = match value {
        0.0 => "0".into(),
        _ if places > 4 || value.abs() >= 1e12 => format!("{value:.0e}"),
        _ => format!("{:.places$}{suffix}", value / unit),
    };
    label.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_naturally() {
        let cases = [(0.0, "0"), (100.0, "100"), (102.77, "103"), (0.296_29, "0.296"), (-2.5, "−2.5")];
        for (value, text) in cases.into_iter().chain([(999.7, "1,000"), (16_777_216.0, "16,777,216")]) {
            assert_eq!(number(value), text);
        }
        assert_eq!(measured(102.7712, 0.0337), ("102.77".into(), Some("0.03".into())));
        assert_eq!(measured(132_271.4, 3310.0), ("132,271".into(), Some("3,310".into())));
        assert_eq!([tick(1.5e6, 5e5), tick(0.3, 0.1), tick(-2000.0, 1000.0)], ["1.5M", "0.3", "−2k"]);
    }
}
