//! Finds in a document the snippets that the embedding script would turn into checkers.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use pulldown_cmark::{Event, Parser, Tag};

/// A comment that tells the scanner on which line of the Markdown the HTML after it began.
const LINE_MARK: &str = "lockstep-line:";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    pub line: usize,
    /// One module, or the source and the target.
    pub texts: Vec<String>,
    pub expect: Option<String>,
    pub flags: String,
}

/// Renders the Markdown first, as a book's generator would, so that the same text counts as code.
pub fn in_markdown(text: &str) -> Vec<Snippet> {
    let line_starts = line_starts(text);
    let events = Parser::new(text).into_offset_iter().flat_map(|(event, range)| {
        let starts_block =
            matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::Paragraph));
        let mark = starts_block.then(|| {
            format!(
                "<!--{LINE_MARK}{}-->",
                line_starts.partition_point(|&start| start <= range.start)
            )
        });
        // The renderer starts a block on a line of its own, so a mark ends its line and the scanner counts from the next.
        mark.map(|mark| Event::Html(format!("{mark}\n").into())).into_iter().chain([event])
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    in_html(&html)
}

pub fn in_html(html: &str) -> Vec<Snippet> {
    let line_starts = line_starts(html);
    let line_at = |offset| line_starts.partition_point(|&start| start <= offset);
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let (mut snippets, mut open) = (Vec::new(), None::<OpenSnippet>);
    // A line of the HTML, and the line of the document that it stands for.
    let mut anchor = (1, 1);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match (token, &mut open) {
            (Token::Comment(comment), _) => {
                if let Some(line) =
                    text_of(&comment).strip_prefix(LINE_MARK).and_then(|line| line.parse().ok())
                {
                    anchor = (line_at(comment.span.start) + 1, line);
                }
            }
            (Token::StartTag(tag), None) => {
                open = OpenSnippet::at(
                    &tag,
                    (line_at(tag.span.start) + anchor.1).saturating_sub(anchor.0),
                )
            }
            (Token::StartTag(tag), Some(snippet)) => snippet.enter(&tag),
            (Token::String(text), Some(snippet)) => snippet.add_text(&text_of(&text)),
            (Token::EndTag(tag), Some(snippet)) => {
                snippet.leave(&text_of(&tag.name));
                snippets.extend(
                    open.take_if(|snippet| snippet.elements.is_empty()).map(OpenSnippet::close),
                );
            }
            _ => {}
        }
    }
    snippets.extend(open.map(OpenSnippet::close));
    snippets
}

/// Sphinx's `code-block` with the class `lockstep`, and whatever `raw:: html` holds.
pub fn in_restructured_text(text: &str) -> Vec<Snippet> {
    let lines: Vec<&str> = text.lines().collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (mut snippets, mut next) = (Vec::new(), 0);
    while let Some(line) = lines.get(next) {
        next += 1;
        let directive = line.trim().strip_prefix(".. ").and_then(|rest| rest.split_once("::"));
        let Some((name @ ("code-block" | "code" | "sourcecode" | "raw"), _)) = directive else {
            continue;
        };
        let length = lines[next..]
            .iter()
            .take_while(|inner| inner.trim().is_empty() || indent(inner) > indent(line))
            .count();
        let block = &lines[next..next + length];
        let (options, body) = block
            .split_at(block.iter().take_while(|line| line.trim_start().starts_with(':')).count());
        let classes = options
            .iter()
            .find_map(|option| option.trim().strip_prefix(":class:"))
            .unwrap_or_default();
        if name == "raw" {
            let found = in_html(&body.join("\n")).into_iter();
            snippets.extend(
                found.map(|snippet| Snippet {
                    line: snippet.line + next + options.len(),
                    ..snippet
                }),
            );
        } else if class_names(classes).any(|class| class == "lockstep") {
            snippets.push(Snippet {
                line: next,
                texts: vec![body.join("\n")],
                expect: expected_by(classes),
                flags: String::new(),
            });
        }
        next += length;
    }
    snippets
}

/// A snippet whose end tag has not come yet.
struct OpenSnippet {
    snippet: Snippet,
    /// The open elements from the snippet's own inwards, and whether each holds line numbers rather than code.
    elements: Vec<(String, bool)>,
    /// The text outside any `<pre>`, which is the code if there is none.
    own_text: String,
}

impl OpenSnippet {
    fn at(tag: &StartTag<usize>, line: usize) -> Option<Self> {
        let classes = attribute(tag, "class").unwrap_or_default();
        let (expect, flags) = if text_of(&tag.name) == "lockstep-check" {
            (attribute(tag, "expect"), attribute(tag, "flags"))
        } else if class_names(&classes).any(|class| class == "lockstep") {
            (expected_by(&classes), attribute(tag, "data-flags"))
        } else {
            return None;
        };
        let snippet = Snippet { line, texts: Vec::new(), expect, flags: flags.unwrap_or_default() };
        let mut open = Self { snippet, elements: Vec::new(), own_text: String::new() };
        open.enter(tag);
        Some(open)
    }

    fn enter(&mut self, tag: &StartTag<usize>) {
        let name = text_of(&tag.name);
        let numbers = class_names(&attribute(tag, "class").unwrap_or_default())
            .any(|class| class == "linenos");
        if name == "br" {
            return self.add_text("\n");
        } else if name == "pre" && !self.is_in_line_numbers() {
            self.snippet.texts.push(String::new());
        }
        self.elements.push((name, numbers));
    }

    /// Also ends the elements inside it that have no end tag.
    fn leave(&mut self, name: &str) {
        if let Some(position) = self.elements.iter().rposition(|(open, _)| open == name) {
            self.elements.truncate(position);
        }
    }

    fn is_in_line_numbers(&self) -> bool {
        self.elements.iter().any(|&(_, numbers)| numbers)
    }

    fn add_text(&mut self, text: &str) {
        if !self.is_in_line_numbers() {
            let in_pre = self.elements.iter().any(|(name, _)| name == "pre");
            self.snippet
                .texts
                .last_mut()
                .filter(|_| in_pre)
                .unwrap_or(&mut self.own_text)
                .push_str(text);
        }
    }

    fn close(mut self) -> Snippet {
        if self.snippet.texts.is_empty() {
            self.snippet.texts.push(self.own_text);
        }
        self.snippet
    }
}

/// mdBook turns the commas of a fence such as `llvm,lockstep` into spaces.
fn class_names(classes: &str) -> impl Iterator<Item = &str> {
    classes.split(|c: char| c == ',' || c.is_whitespace())
}

fn expected_by(classes: &str) -> Option<String> {
    class_names(classes).find_map(|class| class.strip_prefix("expect-")).map(Into::into)
}

fn attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| text_of(value))
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(snippets: &[Snippet]) -> Vec<(usize, Vec<&str>, Option<&str>, &str)> {
        snippets
            .iter()
            .map(|it| {
                (
                    it.line,
                    it.texts.iter().map(|text| text.trim()).collect(),
                    it.expect.as_deref(),
                    &*it.flags,
                )
            })
            .collect()
    }

    #[test]
    fn html_is_read_as_a_browser_reads_it() {
        let html = "<script>'<lockstep-check>no</lockstep-check>'</script><!-- <pre class=lockstep>no</pre> -->\n\
            <lockstep-check expect=incorrect flags='--src-unroll=2'><pre>&lt;2 x <b>i8</b>&gt;</pre> and <pre>b</pre></lockstep-check>\n\
            <div class='lockstep expect-unknown'><div><pre><span class=linenos>1</span>c</pre></div></div><pre>no</pre>\n\
            <lockstep-check>d<br>e</lockstep-check>";
        let expected = [
            (2, vec!["<2 x i8>", "b"], Some("incorrect"), "--src-unroll=2"),
            (3, vec!["c"], Some("unknown"), ""),
            (4, vec!["d\ne"], None, ""),
        ];
        assert_eq!(summary(&in_html(html)), expected);
    }

    #[test]
    fn markdown_keeps_its_lines_and_its_examples_of_markup() {
        let text = "# Title\n\n```llvm,lockstep,expect-incorrect\n<4 x i1>\n```\n\n```html\n<lockstep-check>no</lockstep-check>\n```\n\n\
            Use `<lockstep-check>`.\n\n<lockstep-check>\n\n```llvm\na\n```\n\n```llvm\nb\n```\n\n</lockstep-check>\n";
        assert_eq!(
            summary(&in_markdown(text)),
            [(3, vec!["<4 x i1>"], Some("incorrect"), ""), (13, vec!["a", "b"], None, "")]
        );
    }

    #[test]
    fn restructured_text_has_two_forms() {
        let text = ".. code-block:: llvm\n   :class: lockstep expect-error\n\n   a\n\n.. code-block:: llvm\n\n   no\n\n\
            .. raw:: html\n\n   <lockstep-check>b</lockstep-check>\n";
        assert_eq!(
            summary(&in_restructured_text(text)),
            [(1, vec!["a"], Some("error"), ""), (12, vec!["b"], None, "")]
        );
    }
}
