//! A lab's explanation as HTML, in which each `@key@` is an element that the page fills with a setting.

use anyhow::Result;

pub fn to_html(markdown: &str) -> Result<String> {
    // A long number passes unchanged through both Markdown and maths.
    let token = |index: usize| format!("90210{index:04}");
    let parts: Vec<&str> = markdown.split('@').collect();
    let marked = parts
        .iter()
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { token(index) } else { (*part).into() });
    let mut html = safelab_lesson::markdown::to_html(&marked.collect::<String>(), 1)?;
    for (index, key) in parts.iter().enumerate().skip(1).step_by(2) {
        html = html
            .replace(&format!("<mn>{}</mn>", token(index)), &format!(r#"<mn data-setting="{key}"></mn>"#));
        html = html.replace(&token(index), &format!(r#"<span data-setting="{key}"></span>"#));
    }
    Ok(html)
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_become_slots_in_prose_and_in_maths() {
        let html = super::to_html("At @v_max@: $v \\le @v_max@^2$").unwrap();
        assert!(html.contains(r#"At <span data-setting="v_max"></span>:"#), "{html}");
        assert!(html.contains(r#"<msup><mn data-setting="v_max"></mn><mn>2</mn></msup>"#), "{html}");
    }
}
