//! Splits the block-style YAML that the server writes into runs to colour. Nothing is dropped.

/// Beyond this, a span for each token would make the page slow, and the rest stays plain.
const MOST_LINES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Plain,
    Key,
    Text,
    /// A number, a boolean or null.
    Literal,
    /// Indentation, punctuation and comments.
    Mark,
}

impl Token {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Key => "key",
            Self::Text => "text",
            Self::Literal => "literal",
            Self::Mark => "mark",
        }
    }
}

pub fn highlight(yaml: &str) -> Vec<(Token, &str)> {
    let mut runs = Vec::new();
    // Within a block scalar: the column that its lines lie to the right of.
    let mut block = None;
    let mut read = 0;
    for line in yaml.split_inclusive('\n').take(MOST_LINES) {
        read += line.len();
        let indent = line.len() - line.trim_start_matches(' ').len();
        if block.is_some_and(|column| indent > column || line.trim().is_empty()) {
            runs.push((Token::Text, line));
            continue;
        }
        let mut rest = &line[indent..];
        while let Some(item) = rest.strip_prefix("- ") {
            rest = item;
        }
        let column = line.len() - rest.len();
        let (key, value) = rest.split_at(key_length(rest).unwrap_or(0));
        let (colon, value) = value.split_at(usize::from(!key.is_empty()));
        let opens_block = value.trim_start().starts_with(['|', '>']);
        block =
            opens_block.then_some(if key.is_empty() { column.saturating_sub(2) } else { column });
        let token = if opens_block { Token::Mark } else { scalar(value.trim()) };
        runs.extend([
            (Token::Mark, &line[..column]),
            (Token::Key, key),
            (Token::Mark, colon),
            (token, value),
        ]);
    }
    runs.push((Token::Plain, &yaml[read..]));
    runs.retain(|(_, text)| !text.is_empty());
    runs
}

fn key_length(text: &str) -> Option<usize> {
    let quoted = match text.chars().next()? {
        '#' => return None,
        quote @ ('"' | '\'') => text[1..].find(quote)? + 2,
        _ => 0,
    };
    let ends_key = |at: &usize| text[at + 1..].chars().next().is_none_or(char::is_whitespace);
    let colon = text[quoted..].match_indices(':').map(|(at, _)| at + quoted).find(ends_key)?;
    (quoted == 0 || colon == quoted).then_some(colon)
}

fn scalar(value: &str) -> Token {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let digits = value.strip_prefix('-').unwrap_or(value);
    match value {
        "" | "{}" | "[]" | "---" => Token::Mark,
        "true" | "false" | "null" | "~" => Token::Literal,
        _ if digits.chars().all(is_digit) && digits.matches('.').count() < 2 => Token::Literal,
        _ if value.starts_with('#') => Token::Mark,
        _ if value.starts_with(['"', '\'']) => Token::Text,
        _ => Token::Plain,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs_of(yaml: &str, wanted: Token) -> Vec<&str> {
        let runs = highlight(yaml);
        assert_eq!(runs.iter().map(|(_, text)| *text).collect::<String>(), yaml);
        runs.into_iter().filter(|it| it.0 == wanted).map(|it| it.1.trim()).collect()
    }

    #[test]
    fn a_colon_inside_a_value_makes_no_key() {
        let yaml = "- image: app:1\n- http://x\n- \"a: b\"\n\"é: k\": 3\nip: 10.0.0.1\nend:";
        assert_eq!(runs_of(yaml, Token::Key), ["image", "\"é: k\"", "ip", "end"]);
        assert_eq!(runs_of(yaml, Token::Literal), ["3"]);
    }

    #[test]
    fn a_block_scalar_is_text_until_it_ends() {
        let yaml = "- script: |-\n    a: 1\n\n    b\n  next: true\n";
        assert_eq!(runs_of(yaml, Token::Key), ["script", "next"]);
        assert_eq!(runs_of(yaml, Token::Text), ["a: 1", "", "b"]);
    }

    #[test]
    fn a_long_document_is_kept_whole() {
        assert_eq!(runs_of(&"a: 1\n".repeat(3 * MOST_LINES), Token::Key).len(), MOST_LINES);
    }
}
