//! A lab's explanation as HTML and MathML. `@key@` becomes an element that the page fills with a setting.

use anyhow::{Result, anyhow};
use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use pulldown_cmark::{Event, Options, Parser, html};

pub fn to_html(markdown: &str) -> Result<String> {
    let converter = LatexToMathML::new(MathCoreConfig::default()).map_err(|error| anyhow!("{error:?}"))?;
    let maths = |latex: &str, display| {
        let marked = replace_keys(latex, |key| format!(r"{{\text{{@{}@}}}}", key.replace('_', "-")));
        let converted = converter.convert_with_local_state(&marked, display);
        let mathml = converted.map_err(|error| anyhow!("in ${latex}$: {error}"))?.mathml;
        let slot = |key: &str| format!(r#"<mn data-setting="{}"></mn>"#, key.replace('-', "_"));
        Ok(Event::InlineHtml(
            replace_keys(&mathml.replace("<mtext>@", "@").replace("@</mtext>", "@"), slot).into(),
        ))
    };
    let events =
        Parser::new_ext(markdown, Options::ENABLE_MATH | Options::ENABLE_TABLES).map(|event| match event {
            Event::InlineMath(latex) => maths(&latex, MathDisplay::Inline),
            Event::DisplayMath(latex) => maths(&latex, MathDisplay::Block),
            other => Ok(other),
        });
    let mut page = String::new();
    html::push_html(&mut page, events.collect::<Result<Vec<_>>>()?.into_iter());
    Ok(replace_keys(&page, |key| format!(r#"<span data-setting="{key}"></span>"#)))
}

fn replace_keys(text: &str, slot: impl Fn(&str) -> String) -> String {
    let parts = text.split('@').enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { slot(part) } else { part.into() }).collect()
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
