//! Markdown with maths as HTML that is safe to show, whoever wrote it.
//!
//! Raw HTML stays text, an image becomes a link so that no other host is contacted, and a link keeps
//! its target only if that is a web or mail address or a route of this site.

use math_core::{LatexToMathML, MathCoreConfig, MathDisplay};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html};
use safelab_experiment::Error;

pub(crate) const OPTIONS: Options = Options::ENABLE_MATH.union(Options::ENABLE_TABLES);
/// The converter recurses on nested groups, so length bounds its depth.
const LONGEST_FORMULA: usize = 1000;

pub(crate) fn at_line(line: usize, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("line {line}: {cause}"))
}

pub(crate) fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// `first_line` is the number that errors give to the text's first line.
pub fn to_html(text: &str, first_line: usize) -> Result<String, Error> {
    let converter =
        LatexToMathML::new(MathCoreConfig::default()).expect("the default has no macros to get wrong");
    let mut events = Vec::new();
    for (event, range) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        let maths = |latex: &str, display| {
            let refuse = |cause: String| {
                at_line(first_line + line_breaks(&text[..range.start]), format!("in a formula: {cause}"))
            };
            if latex.len() > LONGEST_FORMULA || latex.matches('{').count() > 100 {
                return Err(refuse(format!("it has over {LONGEST_FORMULA} bytes or 100 groups")));
            }
            let converted = converter
                .convert_with_local_state(latex, display)
                .map_err(|error| refuse(error.to_string()))?;
            Ok(Event::InlineHtml(converted.mathml.into()))
        };
        events.push(match event {
            Event::InlineMath(latex) => maths(&latex, MathDisplay::Inline)?,
            Event::DisplayMath(latex) => maths(&latex, MathDisplay::Block)?,
            Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
            Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let allowed =
                    ["https://", "http://", "mailto:", "#/"].iter().any(|start| dest_url.starts_with(start));
                let allowed = allowed || link_type == pulldown_cmark::LinkType::Email;
                Event::Start(Tag::Link {
                    link_type,
                    dest_url: if allowed { dest_url } else { "#/".into() },
                    title,
                    id,
                })
            }
            Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
            // Alignment would need a style attribute, which the site's content policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![pulldown_cmark::Alignment::None; columns.len()]))
            }
            other => other,
        });
    }
    let mut page = String::new();
    html::push_html(&mut page, events.into_iter());
    Ok(page)
}
