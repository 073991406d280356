//! Who may call the server.

use std::net::IpAddr;

use axum::http::{HeaderMap, StatusCode, header, uri::Authority};

/// Why a request is refused, if it is.
pub fn refusal(headers: &HeaderMap, token: Option<&str>) -> Option<(StatusCode, &'static str)> {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    // A browser adds one of these to whatever a page asks for. `none` is an address that the user typed.
    if headers.contains_key(header::ORIGIN) || text("sec-fetch-site").is_some_and(|it| it != "none") {
        return Some((StatusCode::FORBIDDEN, "A web page may not call this server."));
    }
    let Some(token) = token else {
        // A page can give its own site's name the address of this machine.
        let is_foreign = headers.contains_key(header::HOST) && !text("host").is_some_and(is_loopback);
        return is_foreign
            .then_some((StatusCode::FORBIDDEN, "Without a token, the server must be called as localhost."));
    };
    let given =
        text("authorization").and_then(|it| it.split_once(' ')).filter(|it| it.0.eq_ignore_ascii_case("bearer"));
    // Digests are compared in constant time.
    let is_right =
        given.is_some_and(|(_, given)| blake3::hash(given.trim().as_bytes()) == blake3::hash(token.as_bytes()));
    (!is_right).then_some((StatusCode::UNAUTHORIZED, "The request must have the header `Authorization: Bearer TOKEN`."))
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|own| {
        let name = own.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(headers: &[(&'static str, &str)], token: Option<&str>) -> u16 {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        refusal(&headers, token).map_or(200, |it| it.0.as_u16())
    }

    #[test]
    fn with_no_token_only_programs_of_this_machine_are_answered() {
        let hosts = ["localhost:80", "127.0.0.1:80", "[::1]:80", "localhost.example:80", "127.0.0.1.example"];
        assert_eq!(hosts.map(|it| status(&[("host", it)], None)), [200, 200, 200, 403, 403]);
        let marks = [("origin", "null"), ("sec-fetch-site", "same-site"), ("sec-fetch-site", "none")];
        assert_eq!(marks.map(|it| status(&[("host", "localhost"), it], None)), [403, 403, 200]);
    }

    #[test]
    fn a_token_lets_in_any_host_and_no_page() {
        let given = ["Bearer right", "bearer right", "Bearer righ", "right"];
        assert_eq!(
            given.map(|it| status(&[("host", "box"), ("authorization", it)], Some("right"))),
            [200, 200, 401, 401]
        );
        assert_eq!(status(&[("origin", "null"), ("authorization", "Bearer right")], Some("right")), 403);
    }
}
