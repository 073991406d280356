//! Keeps a user's text from being read as markup.

/// For HTML and XML, in text or in a quoted attribute.
pub(crate) fn markup(text: &str) -> String {
    let is_forbidden =
        |letter: char| (letter.is_control() && letter != '\n') || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
